"""Faults in the table of estimates itself."""

from tdlab.watching.findings import Finding, Identification
from tdlab.watching.run import Run


def holds_integers(run: Run, _: Identification | None) -> Finding | None:
    for table in run.tables:
        if table.holds_integers:
            return Finding(
                "error", "integer-table", f"{table.name} holds integers, so updates are rounded away."
            )
    return None
