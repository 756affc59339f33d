"""Choosing actions from a learner's own values, and valuing the choice that comes next."""

import math

import numpy as np

from tdlab.envs.world import Floats
from tdlab.learning.chance import ACTION, EXPLORE, below, random_bits, scramble, uniform
from tdlab.learning.compilable import compilable
from tdlab.learning.tables import STEP, TABLE, Model, Parameters, Tables, Transition, bootstrap, report


@compilable
def _scan(values: Floats, first: int, count: int) -> tuple[float, int, int]:
    """The largest of `count` values, the first place that has it, and how many do."""
    best, chosen, ties = -math.inf, 0, 0
    for action in range(count):
        value = values[np.uint32(first + action)]
        ties = 1 if value > best else ties + (1 if value == best else 0)
        chosen = action if value > best else chosen
        best = value if value > best else best
    return best, chosen, ties


@compilable
def _is_open(model: Model, state: int, action: int) -> bool:
    return len(model.closed) == 0 or not model.closed[model.first_pair[state] + action]


@compilable
def _scan_open(model: Model, values: Floats, state: int) -> tuple[float, int, int]:
    """The same, over the actions that a mask leaves open."""
    best, chosen, ties = -math.inf, 0, 0
    for action in range(np.int64(model.entry_count[state])):
        value = values[model.first_entry[state] + action]
        if _is_open(model, state, action) and value >= best:
            chosen, ties = (action, 1) if value > best else (chosen, ties + 1)
            best = value
    return best, chosen, ties


@compilable
def _any_action(model: Model, state: int, bits: np.uint64) -> int:
    action = below(model.entry_count[state], bits)
    while not _is_open(model, state, action):
        bits = scramble(bits + np.uint64(1))
        action = below(model.entry_count[state], bits)
    return action


@compilable
def _best(model: Model, values: Floats, state: int) -> tuple[float, int, int]:
    first, count = (
        int(np.int64(model.first_entry[np.uint32(state)])),
        int(np.int64(model.entry_count[np.uint32(state)])),
    )
    if len(model.closed):
        return _scan_open(model, values, state)
    # Most worlds have four actions, and a loop of known length compiles to no loop at all.
    return _scan(values, first, 4) if count == 4 else _scan(values, first, count)


@compilable
def best_value(model: Model, values: Floats, state: int) -> float:
    """max over a of Q(s, a), or just V(s) where entries are states."""
    return _best(model, values, state)[0]


@compilable
def best_action(model: Model, values: Floats, state: int, bits: np.uint64) -> int:
    """argmax over a of Q(s, a), with ties broken at random."""
    best, chosen, ties = _best(model, values, state)
    if ties > 1:
        for _ in range(below(ties, bits)):
            chosen += 1
            while values[model.first_entry[state] + chosen] != best or not _is_open(model, state, chosen):
                chosen += 1
    return chosen


@compilable
def exploration(p: Parameters, episodes: int) -> float:
    """ε after this many episodes."""
    return p.epsilon / (1.0 + p.decay * episodes)


@compilable
def is_greedy(model: Model, values: Floats, pair: int) -> bool:
    return bool(values[model.entry_of[pair]] == best_value(model, values, model.state_of[pair]))


@compilable
def epsilon_greedy(
    model: Model, values: Floats, state: int, epsilon: float, stream: np.uint64, step: int
) -> tuple[int, bool]:
    """The pair to take, any with chance ε and else one of the best; and whether it is one of the best."""
    first, bits = int(np.int64(model.first_pair[np.uint32(state)])), random_bits(stream, step, ACTION)
    if uniform(random_bits(stream, step, EXPLORE)) < epsilon:
        pair = first + _any_action(model, state, bits)
        return pair, is_greedy(model, values, pair)
    return first + best_action(model, values, state, bits), True


@compilable
def _resting_on(learner: Tables, state: int, estimate: float) -> float:
    """`estimate`, with the best action noted for the report. Only then is it worth finding."""
    if learner.watch_to:
        best = learner.model.first_entry[state] + best_action(
            learner.model, learner.values, state, np.uint64(0)
        )
        bootstrap(learner, best, estimate)
    return estimate


@compilable
def best_after(learner: Tables, step: Transition) -> float:
    """max over a of Q(S′, a), which is 0 when the transition ends the episode."""
    if step.terminal:
        return bootstrap(learner, -1, 0.0)
    return _resting_on(learner, step.next_state, best_value(learner.model, learner.values, step.next_state))


@compilable
def expected_after(learner: Tables, step: Transition) -> float:
    """Σ π(a|S′) Q(S′, a), for the ε-greedy π."""
    if step.terminal:
        return bootstrap(learner, -1, 0.0)
    model, state, total, count = learner.model, step.next_state, 0.0, 0
    for action in range(model.entry_count[state]):
        if _is_open(model, state, action):
            total, count = total + learner.values[model.first_entry[state] + action], count + 1
    best, mean = best_value(model, learner.values, state), total / float(count)
    return _resting_on(learner, state, (1 - step.epsilon) * best + step.epsilon * mean)


@compilable
def judged_by_other(learner: Tables, step: Transition, table: int) -> float:
    """The other table's value for the action in S′ that this table thinks best."""
    if learner.counters[STEP] == 1:  # both tables start from the first estimates
        for entry in range(len(learner.work)):
            learner.work[entry] = learner.values[entry % len(learner.values)]
    if step.terminal:
        return bootstrap(learner, -1, 0.0)
    size = len(learner.values)  # the two tables lie end to end
    action = best_action(learner.model, learner.work[table * size :], step.next_state, scramble(step.bits))
    chosen = learner.model.first_entry[step.next_state] + action
    return bootstrap(learner, chosen, learner.work[(1 - table) * size + chosen])


@compilable
def move_table_toward(learner: Tables, table: int, entry: int, target: float, p: Parameters, t: int) -> None:
    """Q1 ← Q1 + α [target − Q1]. The mean of the tables moves half as far, and is reported so."""
    own, other = (
        learner.work[table * len(learner.values) :],
        learner.work[(1 - table) * len(learner.values) :],
    )
    counts = learner.seen if table else learner.counts
    counts[entry] += 1
    alpha = 1.0 / float(counts[entry]) if p.averaging else p.alpha
    old, error = learner.values[entry], target - own[entry]
    own[entry] += alpha * error
    learner.values[entry] = (own[entry] + other[entry]) / 2
    learner.targets[entry], learner.errors[entry], learner.counters[TABLE] = target, error, table
    report(learner, entry, t, old, target, error, alpha, 0.5)
