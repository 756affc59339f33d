"""What a method works with, and the few moves that all methods are made of.

A method updates *entries*. An entry is a state, a group of states that look alike, or a state and
an action; the methods neither know nor care which. Every change to a value goes through
a function here, which is how each one can be reported.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.world import Floats, Ints
from tdlab.learning.chance import Index
from tdlab.learning.compilable import compilable

TRACE_CUTOFF = 1e-12  # a fainter trace is dropped, so a step costs only what is still lit

# Places in Tables.counters.
STEP, TRACED, UPDATED, REPORTED, AHEAD, SWEEPS, ROUNDS, STALE, STABLE, TABLE = range(10)
COUNTERS = 10
# Places in Tables.notes.
AHEAD_VALUE, OLD_VALUE, CHANGE = range(3)


class Parameters(NamedTuple):
    gamma: float
    alpha: float
    averaging: bool  # α is 1/n
    lam: float
    n: int
    every_visit: bool
    replacing: bool
    epsilon: float
    decay: float
    sweeps: int


class Transition(NamedTuple):
    """S, R, S′ as a learner sees them."""

    time: int  # t, counted from 0 in each episode
    entry: int
    reward: float
    next_entry: int
    next_state: int
    terminal: bool
    last: bool  # the episode is over: it ended, or was cut short
    greedy: bool  # no action looked better than the one taken
    epsilon: float  # the chance of exploring, now
    bits: np.uint64  # for a method that needs chance


class Model(NamedTuple):
    """The world's table, as World describes it, and which entries belong to each state and pair."""

    first_pair: Index
    state_of: Index
    first_outcome: Index
    probability: Floats
    pair_of: Index
    next_state: Index
    reward: Floats
    noise: Floats
    ending: NDArray[np.uint8]
    policy: Floats
    first_entry: Index  # by state
    entry_count: Index  # by state
    entry_of: Index  # by pair
    closed: NDArray[np.bool_]  # by pair, where a live environment masks actions; else empty


class Tables(NamedTuple):
    """A learner's memory."""

    # By entry.
    values: Floats
    counts: Ints  # the n of α = 1/n
    targets: Floats  # the latest target that each was given
    errors: Floats  # and the latest error
    traces: Floats
    traced: Index  # the entries whose trace is lit
    seen: Ints
    work: Floats  # for a method's own use
    # By time in the episode. These wrap round, and their length is a power of two.
    pairs: Index
    rewards: Floats
    returns: Floats
    # Bookkeeping.
    counters: Ints
    notes: Floats
    model: Model
    report: Floats  # the latest updates to the entries from `watch_from` up to `watch_to`
    watch_from: int
    watch_to: int


class Update(NamedTuple):
    """One row of a report: new = old + alpha × error × trace."""

    step: int
    time: int  # of the visit that is being updated
    entry: int
    old: float
    target: float  # NaN when the error came from another entry, along a trace
    error: float
    alpha: float
    trace: float  # 0 for a return that first-visit MC skips, and .5 for Double Q
    new: float
    ahead: int  # the entry that the target bootstrapped from, or -1
    ahead_value: float


@compilable
def reward_at(learner: Tables, t: int) -> float:
    """R_{t+1}, the reward that followed time t."""
    return float(learner.rewards[np.uint64(t & (len(learner.rewards) - 1))])


@compilable
def entry_at(learner: Tables, t: int) -> int:
    return int(learner.model.entry_of[learner.pairs[np.uint64(t & (len(learner.pairs) - 1))]])


@compilable
def remembers_episode(learner: Tables, step: Transition) -> bool:
    return step.time < len(learner.returns)


@compilable
def value(learner: Tables, entry: int) -> float:
    return float(learner.values[entry])


@compilable
def bootstrap(learner: Tables, entry: int, estimate: float) -> float:
    """`estimate`, noted as what the next target rests on."""
    if learner.watch_to:
        learner.counters[AHEAD], learner.notes[AHEAD_VALUE] = entry, estimate
    return estimate


@compilable
def value_after(learner: Tables, step: Transition) -> float:
    """V(S′), which is 0 when the transition ends the episode."""
    if step.terminal:
        return bootstrap(learner, -1, 0.0)
    return bootstrap(learner, step.next_entry, value(learner, step.next_entry))


@compilable
def td_error(learner: Tables, entry: int, target: float) -> float:
    """target − V(entry)"""
    error = target - value(learner, entry)
    learner.targets[entry], learner.errors[entry] = target, error
    return error


@compilable
def step_size(learner: Tables, entry: int, p: Parameters) -> float:
    return 1.0 / float(learner.counts[entry]) if p.averaging else p.alpha


@compilable
def move_toward(learner: Tables, entry: int, target: float, p: Parameters, t: int) -> None:
    """V ← V + α [target − V], for the visit at time t."""
    learner.counts[entry] += 1
    old, error, alpha = value(learner, entry), td_error(learner, entry, target), step_size(learner, entry, p)
    learner.values[entry] = old + alpha * error
    report(learner, entry, t, old, target, error, alpha, 1.0)


@compilable
def replace_value(learner: Tables, entry: int, target: float, t: int) -> float:
    """V ← target. Returns the size of the change."""
    old, error = value(learner, entry), td_error(learner, entry, target)
    learner.values[entry] = target
    report(learner, entry, t, old, target, error, 1.0, 1.0)
    return abs(error)


@compilable
def give_credit(learner: Tables, entry: int, error: float, z: float, p: Parameters, t: int) -> None:
    """V ← V + α δ z"""
    old, alpha = value(learner, entry), step_size(learner, entry, p)
    learner.values[entry] = old + alpha * error * z
    report(learner, entry, t, old, math.nan, error, alpha, z)


@compilable
def take_back(learner: Tables, entry: int, excess: float, p: Parameters, t: int) -> None:
    """V ← V − α × excess. Nothing is reported when there is no excess."""
    old = value(learner, entry)
    learner.values[entry] = old - p.alpha * excess
    if learner.watch_to and excess != 0.0:
        report(learner, entry, t, old, math.nan, -excess, p.alpha, 1.0)


@compilable
def first_visit(learner: Tables, entry: int) -> bool:
    """True the first time that it is asked about an entry during one step."""
    first = learner.seen[entry] != learner.counters[STEP]
    learner.seen[entry] = learner.counters[STEP]
    return bool(first)


@compilable
def skip(learner: Tables, entry: int, target: float, t: int) -> None:
    """Report a return that is not used."""
    report(learner, entry, t, value(learner, entry), target, target - value(learner, entry), 0.0, 0.0)


@compilable
def trace(learner: Tables, entry: int) -> float:
    return float(learner.traces[entry])


@compilable
def credit_traces(
    learner: Tables, step: Transition, fade: float, visited: float, error: float, p: Parameters
) -> None:
    """z ← fade × z, except that z(S) ← visited;  then V(s) ← V(s) + α × error × z(s), for every s.

    It is one pass over the lit traces, since each pass costs as much as the rest of a step.
    """
    lit = 0
    for slot in range(learner.counters[TRACED]):
        entry = learner.traced[slot]
        z = learner.traces[entry] * fade
        if entry == step.entry or z < TRACE_CUTOFF:
            learner.traces[entry] = 0.0
        else:
            learner.traces[entry], learner.traced[np.uint32(lit)] = z, entry
            lit += 1
            give_credit(learner, entry, error, z, p, step.time)
    learner.traces[step.entry], learner.traced[lit] = visited, step.entry
    learner.counters[TRACED] = lit + 1
    learner.counts[step.entry] += 1
    give_credit(learner, step.entry, error, visited, p, step.time)


@compilable
def report(
    learner: Tables, entry: int, t: int, old: float, target: float, error: float, alpha: float, z: float
) -> None:
    """Write the fields of an Update, if anyone is watching this entry."""
    if entry < learner.watch_to and entry >= learner.watch_from:
        rows, row = learner.report, learner.counters[REPORTED] % len(learner.report)
        learner.counters[REPORTED] += 1
        rows[row, 0], rows[row, 1], rows[row, 2] = learner.counters[STEP], t, entry
        rows[row, 3], rows[row, 4], rows[row, 5] = old, target, error
        rows[row, 6], rows[row, 7], rows[row, 8] = alpha, z, learner.values[entry]
        rows[row, 9], rows[row, 10] = learner.counters[AHEAD], learner.notes[AHEAD_VALUE]
