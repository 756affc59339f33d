"""Identifying the learning rule that a program follows, and any mistake inside it."""

from tdlab.watching.findings import Identification
from tdlab.watching.run import Run


def identify(run: Run, against: str | None = None) -> Identification | None:
    """Return the method that explains a run's updates, or None if none does.

    `against` names the method that the program is meant to be, which settles a tie between methods.
    """
    return None
