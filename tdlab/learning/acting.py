"""Choosing actions from a learner's own values."""

import math

import numpy as np

from tdlab.envs.world import Floats
from tdlab.learning.chance import ACTION, EXPLORE, below, random_bits, uniform
from tdlab.learning.compilable import compilable
from tdlab.learning.tables import Model, Parameters


@compilable
def best_value(model: Model, values: Floats, state: int) -> float:
    """max over a of Q(s, a), or just V(s) where entries are states."""
    first = model.first_entry[state]
    best = -math.inf
    for action in range(model.entry_count[state]):
        best = max(best, values[first + action])
    return best


@compilable
def best_action(model: Model, values: Floats, state: int, bits: np.uint64) -> int:
    """argmax over a of Q(s, a), with ties broken at random."""
    first, best = model.first_entry[state], best_value(model, values, state)
    ties, chosen = 0, 0
    for action in range(model.entry_count[state]):
        tied = values[first + action] == best
        ties += 1 if tied else 0
        chosen = action if tied else chosen
    if ties > 1:
        lucky = below(ties, bits)
        for action in range(model.entry_count[state]):
            if values[first + action] == best:
                chosen = action if lucky == 0 else chosen
                lucky -= 1
    return chosen


@compilable
def exploration(p: Parameters, episodes: int) -> float:
    """ε after this many episodes."""
    return p.epsilon / (1.0 + p.decay * episodes)


@compilable
def epsilon_greedy(
    model: Model, values: Floats, state: int, epsilon: float, stream: np.uint64, step: int
) -> int:
    """The pair to take: any with chance ε, else one of the best."""
    bits = random_bits(stream, step, ACTION)
    if uniform(random_bits(stream, step, EXPLORE)) < epsilon:
        return int(model.first_pair[state]) + below(model.entry_count[state], bits)
    return int(model.first_pair[state]) + best_action(model, values, state, bits)
