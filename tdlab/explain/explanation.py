"""What a method did in one step, as plain data: no layout, colour or width.

The screen, the inspector, lessons and worksheets all read this, and so cannot disagree.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, NamedTuple

from tdlab.envs.world import Flags, Floats

ARROWS = {"left": "←", "down": "↓", "right": "→", "up": "↑"}
NEXT_MOVE = "its next move"  # how `why_borrowed` begins, where the target rests on the action that comes next
Mishap = Literal["", "slipped", "bumped", "fell", "blown", "jumped"]
Origin = Literal["real", "planned", "by trace", "skipped", "correction", "derived", "shared"]
Standing = Literal["credited", "waiting", "skipped", "cut", "left alone"]  # cut by a ρ of 0


class Role(Enum):
    """What a number is to the update."""

    PARAMETER = "parameter"
    REWARD = "reward"
    BORROWED = "borrowed"  # an estimate that the target rests on
    UPDATED = "updated"  # the estimate that moves, before or after
    CREDIT = "credit"  # a share of an error
    FACTOR = "factor"  # a ratio, or an amount of a feature
    RESULT = "result"  # an error or a return


class Term(NamedTuple):
    symbol: str
    number: float
    role: Role
    fraction: str = ""  # how to write it, where a decimal would hide what it is


class Equation(NamedTuple):
    """result = parts, which are terms and the signs + - × ÷ ( ), to be read in the usual way."""

    result: Term
    parts: tuple[Term | str, ...]


class Working(NamedTuple):
    """One update, worked out. The last of its sums gives `new`, unless more follow from it."""

    step: int
    time: int  # of the visit
    origin: Origin
    state: int
    pair: int | None
    name: str  # such as V(s2)
    old: float
    new: float  # NaN if it has diverged
    target: float  # NaN if it has none of its own
    sums: tuple[Equation, ...]


class Visit(NamedTuple):
    """One move of the episode, and what this step did for it."""

    time: int
    state: int
    pair: int
    action: str  # nothing, where a recording does not say
    reward: float
    landed: int
    mishap: Mishap
    driven: bool
    standing: Standing
    share: float  # of this step's error or return, if credited: 1 is all of it
    ratio: float | None = None  # ρ, with a behaviour policy


class Source(NamedTuple):
    """An estimate that this step's target borrowed."""

    state: int
    pair: int | None = None


class Wording(NamedTuple):
    gist: str  # a few words, to stand after the method's name
    sentence: str


@dataclass(frozen=True)
class Signal:
    """The method's own quantity, by state: NaN where there is none."""

    name: str
    symbol: str
    values: Floats
    kind: Literal["value", "credit", "chance"] = "value"
    fresh: Flags | None = None  # where it is this step's; with None, everywhere
    waiting: Flags | None = None  # where it is not yet complete
    chances: Floats | None = None  # by pair, for a signal of that kind


@dataclass(frozen=True)
class Explanation:
    rule: str
    who: Wording  # who learns from this step
    signal: Signal
    change: Floats  # by state: how far its estimates moved, and NaN if they were not updated
    planned: Flags  # by state: it was updated from a model, and not from experience
    pair_change: Floats | None = None  # by pair, for a method that keeps something for each action
    weight_change: Floats | None = None  # by feature, for a method that has them
    visits: tuple[
        Visit, ...
    ] = ()  # the latest of the episode, ending with this step's; none before the first
    ending: Literal["", "ends", "cut"] = ""
    choice: str = ""  # how an agent that acts for itself chose: greedy, or exploring
    sources: tuple[Source, ...] = ()
    why_borrowed: str = ""  # such as "the best action there"
    workings: tuple[Working, ...] = ()  # the first is about the state in question
    essential: int = 2  # how many of their sums it takes to see what this method does
    figures: Mapping[str, float] = field(default_factory=dict)  # whatever else the method counts

    @property
    def credited(self) -> list[Visit]:
        """The visits that learn from this step, latest first."""
        return [visit for visit in reversed(self.visits) if visit.standing == "credited"]
