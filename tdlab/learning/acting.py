"""Choosing among a state's actions by their scores, which for most methods are Q."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from tdlab.envs.world import Floats, World
from tdlab.learning import exact
from tdlab.learning.chance import ACTION, EXPLORE, below, random_bits, scramble, uniform
from tdlab.learning.compilable import compilable, signed, unsigned
from tdlab.learning.dynamics import Dynamics
from tdlab.learning.records import NO_ENTRY, borrow
from tdlab.learning.values import Values


class Exploration(NamedTuple):
    epsilon: float
    decay: float


@compilable
def epsilon_after(exploration: Exploration, episodes: int) -> float:
    return exploration.epsilon / (1.0 + exploration.decay * episodes)


@compilable
def is_open(world: Dynamics, state: int, action: int) -> bool:
    return len(world.closed) == 0 or not world.closed[world.first_pair[state] + action]


@compilable
def _scan(scores: Floats, first: int, count: int) -> tuple[float, int, int]:
    """The largest of `count` scores, the first place that has it, and how many do."""
    best, chosen, ties = -math.inf, 0, 0
    for action in range(count):
        score = scores[unsigned(first + action)]
        ties = 1 if score > best else ties + (1 if score == best else 0)
        chosen = action if score > best else chosen
        best = score if score > best else best
    return best, chosen, ties


@compilable
def _scan_open(world: Dynamics, scores: Floats, state: int, first: int, count: int) -> tuple[float, int, int]:
    """The same, over the actions that a mask leaves open."""
    best, chosen, ties = -math.inf, 0, 0
    for action in range(count):
        score = scores[first + action]
        if is_open(world, state, action) and score >= best:
            chosen, ties = (action, 1) if score > best else (chosen, ties + 1)
            best = score
    return best, chosen, ties


@compilable
def _best(world: Dynamics, scores: Floats, state: int) -> tuple[float, int, int]:
    first = signed(world.actions.first[unsigned(state)])
    count = signed(world.actions.many[unsigned(state)])
    if len(world.closed):
        return _scan_open(world, scores, state, first, count)
    # Most worlds have four actions, and a loop of known length compiles to no loop at all.
    return _scan(scores, first, 4) if count == 4 else _scan(scores, first, count)


@compilable
def best_score(world: Dynamics, scores: Floats, state: int) -> float:
    """max over a of Q(s, a)"""
    return _best(world, scores, state)[0]


@compilable
def best_action(world: Dynamics, scores: Floats, state: int, bits: int) -> int:
    """argmax over a of Q(s, a), with ties broken at random."""
    best, chosen, ties = _best(world, scores, state)
    if ties > 1:
        for _ in range(below(ties, bits)):
            chosen += 1
            while scores[world.actions.first[state] + chosen] != best or not is_open(world, state, chosen):
                chosen += 1
    return chosen


@compilable
def is_greedy(world: Dynamics, scores: Floats, pair: int) -> bool:
    return bool(scores[world.actions.of_pair[pair]] == best_score(world, scores, world.state_of[pair]))


@compilable
def _any_action(world: Dynamics, state: int, bits: int) -> int:
    action = below(world.actions.many[state], bits)
    while not is_open(world, state, action):
        bits = scramble(unsigned(bits + unsigned(1)))
        action = below(world.actions.many[state], bits)
    return action


@compilable
def epsilon_greedy(
    world: Dynamics, scores: Floats, state: int, epsilon: float, stream: int, step: int
) -> tuple[int, bool]:
    """The pair to take, any with chance ε and else one of the best; and whether it is one of the best."""
    first, bits = signed(world.first_pair[unsigned(state)]), random_bits(stream, step, ACTION)
    if uniform(random_bits(stream, step, EXPLORE)) < epsilon:
        pair = first + _any_action(world, state, bits)
        return pair, is_greedy(world, scores, pair)
    return first + best_action(world, scores, state, bits), True


@compilable
def resting_on(Q: Values, state: int, estimate: float) -> float:
    """`estimate`, noted as borrowed from the state's best action. Only a watcher needs that found."""
    if Q.log.stop:
        borrow(
            Q.log,
            Q.entries.first[state] + best_action(Q.dynamics, Q.estimates, state, unsigned(0)),
            estimate,
        )
    return estimate


@compilable
def best_after(Q: Values, state: int, terminal: bool) -> float:
    """max over a of Q(S′, a), which is 0 when the transition ends the episode."""
    if terminal:
        return borrow(Q.log, NO_ENTRY, 0.0)
    return resting_on(Q, state, best_score(Q.dynamics, Q.estimates, state))


def _softened_greedy(world: World, scores: Floats, epsilon: float) -> Floats:
    return exact.softened(world, exact.greedy(world, scores), epsilon)


@dataclass(frozen=True)
class Actor:
    """How a method that acts for itself chooses. By default, ε-greedily on its estimates."""

    scores: Callable[[Any], Floats] | None = None  # finds others in its own state, by action entry
    choose: Callable[[Dynamics, Floats, int, float, int, int], tuple[int, bool]] = epsilon_greedy
    chances: Callable[[World, Floats, float], Floats] = _softened_greedy  # of those choices, all by pair
    looks_ahead: bool = False  # it chooses A′ before it updates


EPSILON_GREEDY = Actor()
CHOOSING_FIRST = Actor(looks_ahead=True)
