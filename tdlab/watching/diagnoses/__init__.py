"""What can be wrong around the update rule: in the table, the exploration, the loop and the parameters.

`diagnose` gives the findings, and `describe_result` compares what was learned with the exact answer. A
program that plans from the model is judged by `planning.check_planning`.
"""

from collections.abc import Callable

from tdlab.watching.diagnoses import table
from tdlab.watching.diagnoses.result import describe_result
from tdlab.watching.findings import Finding, Identification
from tdlab.watching.run import Run

__all__ = ["DIAGNOSES", "describe_result", "diagnose"]

type Diagnosis = Callable[[Run, Identification | None], Finding | None]

DIAGNOSES: list[Diagnosis] = [table.holds_integers]


def diagnose(run: Run, identification: Identification | None) -> list[Finding]:
    """Return all the findings, with those of `identification`, but none that merely follows from another."""
    findings = [finding for diagnosis in DIAGNOSES if (finding := diagnosis(run, identification))]
    return findings or list(identification.errors if identification else ())
