"""What the loop writes down: a move, an update, a measurement, and how far the agent has got.

Each is a named tuple. The loop keeps them in arrays whose fields have the same names.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from numpy.typing import NDArray

from tdlab.learning.compilable import compilable

Rows = NDArray[np.void]
NO_ENTRY = -1
ESTIMATES = 0  # the table that a learner is judged by; a method numbers its own from 1


class Kind(IntEnum):
    """How an update came about."""

    REAL = 0  # toward a target made of experience
    PLANNED = 1  # toward a target made from a model
    BY_TRACE = 2  # a share of another visit's error
    SKIPPED = 3  # a target that was known, and not used
    CORRECTION = 4  # taking back part of another update
    DERIVED = 5  # following from an update of the method's own tables
    SHARED = 6  # following from an update of a state with features in common


class Move(NamedTuple):
    """One transition."""

    step: int  # counted from 1
    episode: int  # counted from 1
    time: int
    pair: int
    reward: float
    landed: int
    ending: int  # GOES_ON, TERMINAL or CUT
    greedy: bool


class Update(NamedTuple):
    """new = old + alpha × error × share"""

    step: int
    time: int  # of the visit that is being updated
    kind: Kind
    table: int
    entry: int
    old: float
    target: float  # NaN if the error came from elsewhere
    error: float
    alpha: float
    share: float  # of the error: its trace, or the product of `ratio` and `overlap`
    new: float
    borrowed: int  # the entry that the target rests on, or NO_ENTRY
    borrowed_value: float
    ratio: float = math.nan  # ρ, or a product of them, if the update was corrected by one
    overlap: float = math.nan  # x·x, with features


class Mark(NamedTuple):
    """A run, measured at one moment."""

    error: float  # RMS: infinite if it has diverged, and NaN if there is no truth
    earned: float  # the sum of the episodes' returns
    steps: float
    episodes: float
    cut_episodes: float
    probe: float  # one state's estimate


class Place(NamedTuple):
    """How far the agent has got."""

    run: int
    begun: bool
    steps: int
    episodes: int
    cut_episodes: int
    time: int
    state: int
    next_pair: int  # chosen already, as SARSA does; else NO_ENTRY
    next_is_greedy: bool
    marks: int
    earned: float
    discount: float  # on the next reward


class Cursor(NamedTuple):
    """What the log's next row will have in common with the last."""

    step: int
    written: int
    borrowed: int
    borrowed_value: float
    ratio: float
    overlap: float


def dtype_of(record: type[Any]) -> np.dtype[np.void]:
    """Every field has eight bytes, and a flag is 0 or 1."""
    fields = get_type_hints(record).items()
    return np.dtype([(name, np.float64 if kind is float else np.int64) for name, kind in fields], align=True)


MOVE, UPDATE, MARK, PLACE, CURSOR = map(dtype_of, (Move, Update, Mark, Place, Cursor))


def as_move(row: np.void) -> Move:
    return Move._make(row.item())._replace(greedy=bool(row["greedy"]))


def as_update(row: np.void) -> Update:
    return Update._make(row.item())._replace(kind=Kind(row["kind"]))


class Log(NamedTuple):
    """The latest moves, and updates of the entries from `first` up to `stop`. Both wrap round."""

    moves: Rows
    updates: Rows
    cursor: np.void
    first: int
    stop: int  # 0 when nobody is watching


@compilable
def write_move(log: Log, move: Move) -> None:
    """Before the updates that it causes."""
    log.cursor["step"], log.cursor["borrowed"], log.cursor["borrowed_value"] = move.step, NO_ENTRY, 0.0
    log.cursor["ratio"] = log.cursor["overlap"] = math.nan
    row = log.moves[(move.step - 1) % len(log.moves)]
    row["step"], row["episode"], row["time"], row["pair"] = move.step, move.episode, move.time, move.pair
    row["reward"], row["landed"], row["ending"], row["greedy"] = (
        move.reward,
        move.landed,
        move.ending,
        move.greedy,
    )


@compilable
def borrow(log: Log, entry: int, estimate: float) -> float:
    """`estimate`, noted as what the next target rests on."""
    if log.stop:
        log.cursor["borrowed"], log.cursor["borrowed_value"] = entry, estimate
    return estimate


@compilable
def write_update(
    log: Log,
    kind: Kind,
    table: int,
    entry: int,
    time: int,
    old: float,
    target: float,
    error: float,
    alpha: float,
    share: float,
    new: float,
) -> None:
    """Nothing is written unless somebody is watching this entry."""
    if entry < log.stop and entry >= log.first:
        cursor = log.cursor
        row = log.updates[cursor["written"] % len(log.updates)]
        cursor["written"] += 1
        row["step"], row["time"], row["kind"], row["table"] = cursor["step"], time, kind.value, table
        row["entry"], row["old"], row["target"], row["error"] = entry, old, target, error
        row["alpha"], row["share"], row["new"] = alpha, share, new
        row["borrowed"], row["borrowed_value"] = cursor["borrowed"], cursor["borrowed_value"]
        row["ratio"], row["overlap"] = cursor["ratio"], cursor["overlap"]
