"""The result of checking one file, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tdlab.explain.explanation import Equation
from tdlab.options import Value
from tdlab.watching.report import Report


@dataclass(frozen=True)
class Verdict:
    file: str
    agrees: bool = False
    method: str | None = None  # the built-in method that the file was compared with
    convention: str | None = None  # how a correct file differs from that method
    mistake: str | None = None  # the name of its mistake, if that is a known one
    advice: str = ""
    error: str | None = None  # why the file gave no numbers
    program_report: Report | None = None  # all that was found, if the file was run as a whole program

    # The smallest case in which the file differs or fails.
    episodes: list[str] | None = None
    settings: Mapping[str, Value] = field(default_factory=dict)
    first_estimates: Mapping[str, float] = field(default_factory=dict)  # only those that are not 0
    step: int | None = None  # counted from 1
    command: str | None = None  # It opens the case at that step.

    # The estimate that goes wrong at that step.
    state: str | None = None
    action: str | None = None
    entry: str = ""  # such as V(A)
    got: float | None = None
    expected: float | None = None
    equations: tuple[Equation, ...] = ()  # the arithmetic that gives `expected`
