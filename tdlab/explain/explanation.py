"""What a method did in one step, as plain data with no layout, colour or width.

The screen, the inspector, lessons and worksheets all read this, so they cannot disagree.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

from tdlab.envs.world import Flags, Floats

ARROWS = {"left": "←", "down": "↓", "right": "→", "up": "↑"}
SMALLEST_CHANGE = 1e-12  # Anything smaller is left over from rounding.

# How a move on a map went otherwise than it was aimed.
Mishap = Literal["", "slipped", "bumped", "fell", "blown", "jumped"]
# How an update came about. These are the names of UpdateKind's members, in the same order.
Origin = Literal["real", "planned", "by trace", "skipped", "correction", "derived", "shared"]
# What this step did for an earlier visit. A visit is "cut" off by a later move whose ρ is 0.
Standing = Literal["credited", "waiting", "skipped", "cut", "left alone"]
# What was done to some estimates. It is "changes" only if they did not all move the same way.
Verb = Literal["raises", "lowers", "changes"]


class Role(StrEnum):
    """The part that a number plays in an update."""

    PARAMETER = "parameter"
    REWARD = "reward"
    BOOTSTRAP = "bootstrap"  # an estimate that the target bootstraps from
    UPDATED = "updated"  # the estimate that moves, before or after
    CREDIT = "credit"  # a share of an error
    FACTOR = "factor"  # a ratio, or an amount of a feature
    RESULT = "result"  # an error or a return


class Term(NamedTuple):
    """A number in an equation, with the symbol that it stands for."""

    symbol: str
    number: float
    role: Role
    fraction: str = ""  # how to write it, where a decimal would hide that it is 1/n
    estimate: str = ""  # the name, such as V(s2), of the estimate that an "old" or a "new" is the value of


class Equation(NamedTuple):
    """result = parts, where the parts are terms and the signs + - × ÷ ( ), read in the usual way."""

    result: Term
    parts: tuple[Term | str, ...]


class Working(NamedTuple):
    """One update, with the arithmetic that led to it."""

    step: int
    time: int  # of the visit that was updated
    origin: Origin
    state: int
    pair: int | None
    name: str  # such as V(s2)
    old: float
    new: float  # NaN if it has diverged
    target: float  # NaN if its error came from another estimate
    equations: tuple[Equation, ...]  # One has `new` as its result. There are none if it has diverged.


class Visit(NamedTuple):
    """One move of the episode, and what this step did for it."""

    time: int
    state: int
    pair: int
    action: str  # empty if a recording does not say
    reward: float
    landed: int  # the next state
    mishap: Mishap
    driven: bool  # The user chose the action.
    standing: Standing
    share: float  # of this step's error or return, if it was credited; 1 is all of it
    ratio: float | None = None  # ρ, if there is a behaviour policy
    scripted: bool = False  # It was driven by a lesson, and not by the user.


class Source(NamedTuple):
    """An estimate that this step's target bootstrapped from."""

    state: int
    pair: int | None = None


class Wording(NamedTuple):
    """What a method did, in two lengths."""

    gist: str  # a few words that follow the method's name, such as "waits for the episode to end"
    sentence: str
    counts_states: bool = False  # True if its point is how many states changed.


@dataclass(frozen=True)
class Signal:
    """The quantity that a method learns by, such as its returns, TD errors or traces."""

    name: str
    symbol: str
    values: Floats  # by state; NaN where there is none
    kind: Literal["value", "credit", "chance"] = "value"
    fresh: Flags | None = None  # by state: whether its value is from this step. None means that all are.
    waiting: Flags | None = None  # by state: whether its value is still incomplete
    chances: Floats | None = None  # by pair, if the kind is "chance"


@dataclass(frozen=True)
class Explanation:
    rule: str  # the method's equation
    who: Wording  # which estimates this step changed, or why it changed none
    signal: Signal
    change: Floats  # by state: how far its estimates moved, or NaN if they were not updated
    planned: Flags  # by state: whether it was updated from a model, and not from experience
    pair_change: Floats | None = None  # by pair, for a method that keeps a number for each action
    weight_change: Floats | None = None  # by feature, for a method that has features
    visits: tuple[Visit, ...] = ()  # the latest of the episode, ending with this step's
    ending: Literal["", "ends", "cut"] = ""
    choice: str = ""  # how a control method chose its action: greedy, or exploring
    sources: tuple[Source, ...] = ()
    approach: str = ""  # what sets the method apart, to follow its name: "uses the best move there"
    planning: str = ""  # a sentence on what planning changed, for a method that also learns from real steps
    visibly_changed: Flags | None = None  # by state: whether it moved enough to be marked on a map
    changed_count: int = 0  # how many estimates really moved, leaving out those that were updated by 0
    verb: Verb = "changes"  # what the step did to those estimates
    workings: tuple[Working, ...] = ()  # The first is about the state that was asked about.
    essential: int = 2  # how many of their equations it takes to see what this method does
    figures: Mapping[str, float] = field(default_factory=dict)  # anything else that the method counts
    uses_next_action: bool = False  # True if the source is the action that the agent will take next

    @cached_property
    def credited(self) -> list[Visit]:
        """The visits that learn from this step, latest first."""
        return [visit for visit in reversed(self.visits) if visit.standing == "credited"]
