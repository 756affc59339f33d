"""The records that the loop writes: a move, an update, a measurement, and how far a run has got.

Each record is declared as a named tuple. The loop keeps them in structured arrays with the same fields,
because compiled code cannot make Python objects.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.void]
NO_ENTRY = -1
MAIN_TABLE = 0  # The number of the V or Q that a learner is scored by. A method's other tables count from 1.


class UpdateKind(IntEnum):
    """How an update came about."""

    REAL = 0  # toward a target made from experience
    PLANNED = 1  # toward a target made from a model
    BY_TRACE = 2  # a share of another visit's error
    SKIPPED = 3  # a target that was known, but not used
    CORRECTION = 4  # taking back part of another update
    DERIVED = 5  # following from an update of one of the method's other tables
    SHARED = 6  # following from an update of a state that has features in common


class Move(NamedTuple):
    """One transition, with the states that the agent was really in."""

    step: int  # counted from 1
    episode: int  # counted from 1
    time: int  # counted from 0 in each episode
    pair: int
    reward: float
    landed: int  # the next state
    ending: int  # GOES_ON, TERMINAL or CUT
    greedy: bool


class Update(NamedTuple):
    """One change to one estimate: new = old + alpha × error × share."""

    step: int
    time: int  # of the visit that is being updated
    kind: UpdateKind
    table: int
    entry: int
    old: float
    target: float  # NaN if the error came from another entry
    error: float
    alpha: float
    share: float  # the entry's trace, or the product of `ratio` and `overlap`
    new: float
    bootstrap_entry: int  # the entry whose estimate is part of the target, or NO_ENTRY
    bootstrap_value: float
    ratio: float = math.nan  # ρ, or a product of several, if the update was corrected by one
    overlap: float = math.nan  # x·x, with features


class Measurement(NamedTuple):
    """A point on a run's learning curves."""

    error: float  # RMS; infinite if it has diverged, and NaN if there are no true values
    earned: float  # the sum of the episodes' returns so far
    steps: float
    episodes: float
    cut_episodes: float
    probe: float  # the estimate of one chosen state


class Progress(NamedTuple):
    """How far the loop has got, which is where its next call goes on from."""

    run: int
    begun: bool
    steps: int
    episodes: int
    cut_episodes: int
    time: int
    state: int
    next_action: int  # if it is chosen already, as in SARSA; otherwise NO_ACTION
    next_is_greedy: bool
    measurements: int
    earned: float
    discount: float  # γ ** time, which the next reward is multiplied by


class LogCursor(NamedTuple):
    """How many updates a log has written, and what it will copy into the next one."""

    written: int
    step: int
    time: int
    bootstrap_entry: int
    bootstrap_value: float
    ratio: float
    overlap: float


def _dtype_of(record: type[Any]) -> np.dtype[np.void]:
    """Return the structured type for a record. Every field takes eight bytes, and a flag is 0 or 1."""
    fields = get_type_hints(record).items()
    return np.dtype([(name, np.float64 if kind is float else np.int64) for name, kind in fields], align=True)


MOVE = _dtype_of(Move)
UPDATE = _dtype_of(Update)
MEASUREMENT = _dtype_of(Measurement)
PROGRESS = _dtype_of(Progress)
LOG_CURSOR = _dtype_of(LogCursor)


def as_move(row: np.void) -> Move:
    return Move._make(row.item())._replace(greedy=bool(row["greedy"]))


def as_update(row: np.void) -> Update:
    return Update._make(row.item())._replace(kind=UpdateKind(row["kind"]))
