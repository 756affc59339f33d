"""Identifying the learning rule that a program follows, and any mistake inside it."""

import numpy as np

from tdlab.watching.findings import Identification
from tdlab.watching.rules.multistep import identify_multistep
from tdlab.watching.rules.one_step.identifying import identify_one_step
from tdlab.watching.rules.one_step.replay import identify_replay
from tdlab.watching.rules.wrong_entry import identify_wrong_entry
from tdlab.watching.run import Run


def identify(run: Run, against: str | None = None) -> Identification | None:
    """Return the method that explains a run's updates, or None if none does.

    `against` names the method that the program is meant to be, which settles a tie between methods.
    """
    if not any(len(table.changes) and not table.holds_integers for table in run.tables):
        return None
    with np.errstate(all="ignore"):  # Estimates may diverge, and whatever is not known is NaN.
        # A rule that spans steps is quickly ruled out, and could be mistaken for a wrong one-step rule.
        found = identify_multistep(run)
        if found and (
            found.confirmed == found.tested or any(each.severity == "error" for each in found.errors)
        ):
            return found
        return (
            identify_wrong_entry(run, against)
            or found
            or identify_one_step(run, against)
            or identify_replay(run)
        )
