"""Reading an estimate, and moving it: the few steps that all methods are made of.

A method updates *entries*. An entry is a state, a group of states that look alike, or a state and
an action; the rules neither know nor care which. Each change made here is recorded.
"""

import math
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.learning.chance import Index
from tdlab.learning.compilable import compilable
from tdlab.learning.dynamics import Dynamics, Entries
from tdlab.learning.records import ESTIMATES, NO_ENTRY, Kind, Log, borrow, write_update


class StepSize(NamedTuple):
    """α"""

    constant: float
    averaging: bool  # it is 1/n instead


class Transition(NamedTuple):
    """S, R, S′ as a rule sees them."""

    time: int  # t, counted from 0 in each episode
    pair: int
    entry: int
    reward: float
    next_entry: int
    next_state: int
    terminal: bool
    last: bool  # the episode is over: it ended, or was cut short
    greedy: bool  # no action looked better than the one taken
    epsilon: float  # the chance of exploring, now
    bits: np.uint64  # for a rule that needs chance


class Episode(NamedTuple):
    """By time. These wrap round, and their lengths are powers of two."""

    pairs: Index
    rewards: Floats
    greedy: Flags


class Values(NamedTuple):
    """V or Q, by entry, with what a rule may consult in moving it."""

    estimates: Floats
    counts: Ints  # the n of α = 1/n
    targets: Floats  # the latest target that each was given
    errors: Floats  # and the latest error
    entries: Entries
    episode: Episode
    dynamics: Dynamics
    policy: Floats  # by pair: the one whose values are the truth
    task: int  # a number that changes whenever that policy or γ does
    log: Log


@compilable
def reward_at(V: Values, t: int) -> float:
    """R_{t+1}, the reward that followed time t."""
    return float(V.episode.rewards[np.uint64(t & (len(V.episode.rewards) - 1))])


@compilable
def entry_at(V: Values, t: int) -> int:
    return int(V.entries.of_pair[V.episode.pairs[np.uint64(t & (len(V.episode.pairs) - 1))]])


@compilable
def remembers_episode(V: Values, step: Transition) -> bool:
    return step.time < len(V.episode.pairs)


@compilable
def value(V: Values, entry: int) -> float:
    return float(V.estimates[entry])


@compilable
def value_after(V: Values, step: Transition) -> float:
    """V(S′), which is 0 when the transition ends the episode."""
    if step.terminal:
        return borrow(V.log, NO_ENTRY, 0.0)
    return borrow(V.log, step.next_entry, value(V, step.next_entry))


@compilable
def td_error(V: Values, entry: int, target: float) -> float:
    """target − V(entry)"""
    error = target - value(V, entry)
    V.targets[entry], V.errors[entry] = target, error
    return error


@compilable
def step_size(alpha: StepSize, counts: Ints, entry: int) -> float:
    return 1.0 / float(counts[entry]) if alpha.averaging else alpha.constant


@compilable
def _move(V: Values, entry: int, target: float, alpha: StepSize, t: int, kind: Kind) -> float:
    V.counts[entry] += 1
    old, error, size = value(V, entry), td_error(V, entry, target), step_size(alpha, V.counts, entry)
    V.estimates[entry] = new = old + size * error
    write_update(V.log, kind, ESTIMATES, entry, t, old, target, error, size, 1.0, new)
    return error


@compilable
def move_toward(V: Values, entry: int, target: float, alpha: StepSize, t: int) -> float:
    """V ← V + α [target − V], for the visit at time t. Returns the error."""
    return _move(V, entry, target, alpha, t, Kind.REAL)


@compilable
def plan_toward(V: Values, entry: int, target: float, alpha: StepSize, t: int) -> float:
    """The same, for a target that came from a model."""
    return _move(V, entry, target, alpha, t, Kind.PLANNED)


@compilable
def replace_value(V: Values, entry: int, target: float, t: int) -> float:
    """V ← target, from a model. Returns the size of the change."""
    old, error = value(V, entry), td_error(V, entry, target)
    V.estimates[entry] = target
    write_update(V.log, Kind.PLANNED, ESTIMATES, entry, t, old, target, error, 1.0, 1.0, target)
    return abs(error)


@compilable
def give_credit(V: Values, entry: int, error: float, z: float, alpha: StepSize, t: int) -> None:
    """V ← V + α δ z"""
    old, size = value(V, entry), step_size(alpha, V.counts, entry)
    V.estimates[entry] = new = old + size * error * z
    write_update(V.log, Kind.BY_TRACE, ESTIMATES, entry, t, old, math.nan, error, size, z, new)


@compilable
def take_back(V: Values, entry: int, excess: float, alpha: float, t: int) -> None:
    """V ← V − α × excess. Nothing is recorded when there is no excess."""
    old = value(V, entry)
    V.estimates[entry] = new = old - alpha * excess
    if V.log.stop and excess != 0.0:
        write_update(V.log, Kind.CORRECTION, ESTIMATES, entry, t, old, math.nan, -excess, alpha, 1.0, new)


@compilable
def skip(V: Values, entry: int, target: float, t: int) -> None:
    """Record a target that is not used."""
    old = value(V, entry)
    write_update(V.log, Kind.SKIPPED, ESTIMATES, entry, t, old, target, target - old, 0.0, 0.0, old)
