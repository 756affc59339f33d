"""Reading an estimate, and moving it: the few steps that all methods are made of.

A method updates *entries*. An entry is a state, a group of states that look alike, or a state and
an action. Its estimate is a cell of a table, or x·w over features. The rules neither know nor care
which. Each change made here is recorded.
"""

import math
from typing import NamedTuple

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.learning.chance import Index
from tdlab.learning.compilable import compilable, unsigned
from tdlab.learning.dynamics import Dynamics, Entries
from tdlab.learning.features import Features, add, dot, overlap
from tdlab.learning.ratios import Ratios, corrects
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
    bits: int  # for a rule that needs chance
    rho: float  # π(A|S) / b(A|S), or 1 if there is nothing to correct


class Episode(NamedTuple):
    """By time. These wrap round, and their lengths are powers of two."""

    pairs: Index
    rewards: Floats
    greedy: Flags


class Values(NamedTuple):
    """V or Q, by entry, with what a rule may consult in moving it."""

    estimates: Floats  # with features, these only follow the weights, between calls of the loop
    counts: Ints  # the n of α = 1/n
    targets: Floats  # the latest target that each was given
    errors: Floats  # and the latest error
    entries: Entries
    episode: Episode
    dynamics: Dynamics
    policy: Floats  # by pair: the one whose values are the truth
    task: int  # a number that changes whenever that policy or γ does
    log: Log
    features: Features | None
    ratios: Ratios | None


@compilable
def reward_at(V: Values, t: int) -> float:
    """R_{t+1}, the reward that followed time t."""
    return float(V.episode.rewards[unsigned(t & (len(V.episode.rewards) - 1))])


@compilable
def entry_at(V: Values, t: int) -> int:
    return int(V.entries.of_pair[V.episode.pairs[unsigned(t & (len(V.episode.pairs) - 1))]])


@compilable
def remembers_episode(V: Values, step: Transition) -> bool:
    return step.time < len(V.episode.pairs)


@compilable
def _estimate(x: Features | None, estimates: Floats, entry: int) -> float:
    if x is None:
        return float(estimates[entry])
    return dot(x, x.weights, entry)


@compilable
def value(V: Values, entry: int) -> float:
    return _estimate(V.features, V.estimates, entry)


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
def count_visit(x: Features | None, V: Values, entry: int, alpha: StepSize) -> float:
    """Returns the step size. With features, 1/n counts the visits to the entry's whole group."""
    V.counts[entry] += 1
    if x is None:
        return step_size(alpha, V.counts, entry)
    if not alpha.averaging or x.first[entry] == x.first[entry + 1]:
        return alpha.constant
    x.counts[x.feature[x.first[entry]]] += 1
    return step_size(alpha, x.counts, x.feature[x.first[entry]])


@compilable
def note_ratio(V: Values, ratio: float) -> None:
    """For the record of the next update."""
    if V.log.stop and corrects(V.ratios):
        V.log.cursor["ratio"] = ratio


@compilable
def _shift(
    x: Features | None,
    V: Values,
    entry: int,
    kind: Kind,
    t: int,
    old: float,
    target: float,
    error: float,
    size: float,
    share: float,
) -> None:
    """w ← w + size × error × share × x(entry)"""
    log, amount = V.log, size * error * share
    if x is None:
        V.estimates[entry] = new = old + amount
        write_update(log, kind, ESTIMATES, entry, t, old, target, error, size, share, new)
        return
    # An inspector watches one entry, and is also told what reaches it from the others.
    seen = log.first if log.stop == log.first + 1 else int(entry)
    was = value(V, seen) if log.stop else old
    add(x, x.weights, entry, amount)
    if log.stop:
        log.cursor["overlap"] = common = overlap(x, entry, seen)
        if seen == entry:
            write_update(
                log, kind, ESTIMATES, seen, t, was, target, error, size, share * common, value(V, seen)
            )
        elif common:
            new = value(V, seen)
            write_update(
                log, Kind.SHARED, ESTIMATES, seen, t, was, math.nan, error, size, share * common, new
            )


@compilable
def _move(V: Values, entry: int, target: float, alpha: StepSize, t: int, kind: Kind, W: float) -> float:
    size = count_visit(V.features, V, entry, alpha)
    old = value(V, entry)
    V.targets[entry], V.errors[entry] = target, target - old
    _shift(V.features, V, entry, kind, t, old, target, target - old, size, W)
    return target - old


@compilable
def move_toward(V: Values, entry: int, target: float, alpha: StepSize, t: int, W: float = 1.0) -> float:
    """V ← V + α W [target − V], for the visit at time t. Returns the error.

    With features that is w ← w + α W [target − V] x. W corrects for a policy that is not the one followed.
    """
    return _move(V, entry, target, alpha, t, Kind.REAL, W)


@compilable
def plan_toward(V: Values, entry: int, target: float, alpha: StepSize, t: int) -> float:
    """The same, for a target that came from a model."""
    return _move(V, entry, target, alpha, t, Kind.PLANNED, 1.0)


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
    """V ← V − α × excess. With features, w ← w − α × excess × x."""
    if excess != 0.0:
        _shift(V.features, V, entry, Kind.CORRECTION, t, value(V, entry), math.nan, -excess, alpha, 1.0)


@compilable
def skip(V: Values, entry: int, target: float, t: int) -> None:
    """Record a target that is not used."""
    old = value(V, entry)
    write_update(V.log, Kind.SKIPPED, ESTIMATES, entry, t, old, target, target - old, 0.0, 0.0, old)
