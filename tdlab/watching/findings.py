"""What can be concluded from a run: the method that it follows, and anything that is wrong with it."""

from dataclasses import dataclass
from typing import Literal

from tdlab.envs.world import Floats
from tdlab.watching.run import SourceLine


@dataclass(frozen=True)
class Finding:
    """An error is a mistake for certain. A warning is about something legal that is probably unwise."""

    severity: Literal["error", "warning"]
    kind: str  # This is a short name that does not change, such as "state-not-advanced".
    message: str  # It says what was seen, why that matters, and what to do.
    step: int | None = None  # This is the index in the run of the first step that shows it.
    line: SourceLine | None = None
    sums: tuple[str, ...] = ()  # These lines set the right arithmetic beside the program's.


@dataclass(frozen=True)
class Identification:
    """The textbook method that a program follows, or is meant to, with the parameters that it really uses."""

    method: str  # This is the name of a built-in method, such as "q-learning".
    gamma: float
    alpha: Floats  # This is the step size at each step of the run, or NaN where that is not known.
    alpha_in_words: str  # For example ".3", "1/N" or "falling from .5 to .01".
    tested: int  # This many updates could have shown a mistake.
    confirmed: int  # This many of them were what the method would do.
    lam: float | None = None
    n: int | None = None
    options: tuple[tuple[str, str], ...] = ()  # These choose its form, as ("visit", "every") does.
    rewards: Floats | None = None  # These are the rewards that it learns from, if it shapes them.
    errors: tuple[Finding, ...] = ()  # These are its mistakes inside the rule.
    is_ambiguous: bool = False  # Rewards are so sparse that another mistake would give the same numbers.
