"""One-step actor-critic: the critic's TD error also tells the actor what to do more of (section 13.5).

The critic V and the actor's preferences h are tables. The book's factor γ^t on the actor's step is left out.
"""

import math

import numpy as np

from tdlab import exact
from tdlab.compilable import compilable
from tdlab.envs.world import Floats, World
from tdlab.learning.agents import Agent, Choice
from tdlab.learning.chance import ACTION, Chance, random_bits, uniform
from tdlab.learning.episodes import Transition
from tdlab.learning.estimates import STATE_VALUES
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import ALPHA, BETA
from tdlab.learning.purposes import OnPolicyControl
from tdlab.learning.table import Table
from tdlab.learning.values import ValueFunction
from tdlab.methods.tdc import TwoStepSizes

PREFERENCES = 1  # the number of the actor's table in the log


@compilable
def actor_critic(V: ValueFunction, h: Table, step: Transition, p: TwoStepSizes) -> None:
    """Update the critic as TD(0) does, and move the preferences along the gradient of ln π(A|S)."""
    target = step.reward + p.gamma * V.after(step)
    delta = V.move_toward(step.state, target, p.alpha)

    highest = h.best(step.state)
    total = total_weight(h, step.state, highest)
    for pair in h.actions.pairs(step.state):
        was_taken = 1.0 if pair == step.pair else 0.0
        probability = softmax_weight(h, pair, highest) / total
        h.move_by(pair, p.beta, delta, was_taken - probability)


@compilable
def softmax_weight(h: ValueFunction, pair: int, highest: float) -> float:
    """Return e^h for a pair (13.2). The state's highest preference is taken off, so it cannot overflow."""
    return math.exp(h.at(pair) - highest) if h.actions.is_allowed(pair) else 0.0


@compilable
def total_weight(h: ValueFunction, state: int, highest: float) -> float:
    total = 0.0
    for pair in h.actions.pairs(state):
        total += softmax_weight(h, pair, highest)
    return total


@compilable
class SoftmaxActor(Agent):
    """Takes each action with a probability in proportion to e^h. It has no ε."""

    __slots__ = ()

    def scores(self, V: ValueFunction, h: Table) -> ValueFunction:
        return h

    def choose(self, h: ValueFunction, state: int, epsilon: float, chance: Chance) -> Choice:
        highest = h.best(state)
        # Lay the weights end to end, and find the one that a random point falls in.
        point = uniform(random_bits(chance.stream, chance.step, ACTION)) * total_weight(h, state, highest)
        chosen = 0
        for action, pair in enumerate(h.actions.pairs(state)):
            weight = softmax_weight(h, pair, highest)
            if point >= 0 and weight > 0:
                chosen = action
                point -= weight
        return Choice(chosen, h.is_greedy(state, chosen))

    def probabilities(self, world: World, h: Floats, epsilon: float) -> Floats:
        weights = np.exp(h - exact.best_values(world, h)[world.state_of])
        policy: Floats = weights / np.bincount(world.state_of, weights)[world.state_of]
        return policy


METHOD = Method(
    name="actor-critic",
    title="Actor-critic",
    summary="One δ moves a critic's values and an actor's chances",
    section=(13, 5),
    purpose=OnPolicyControl(estimates=STATE_VALUES, agent=SoftmaxActor),
    options=(ALPHA, BETA),
    rule=Rule(
        function=actor_critic,
        parameters=TwoStepSizes,
        memory=lambda build: build.table(PREFERENCES, np.zeros(build.pair_count)),
        equation="V(S) ← V(S) + α δ;  h(S,a) ← h(S,a) + β δ (1[a=A] − π(a|S)), where π = softmax(h)",
    ),
)
