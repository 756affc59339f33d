"""How often an episode visits each state under a policy, and how long it lasts."""

import math

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.exact.chain import Chain, outcome_probabilities
from tdlab.exact.linear_systems import MIN_VALID_STEPS, LinearSystem

TINY_STOP_PROBABILITY = 1e-9


def expected_visits(world: World, policy: Floats) -> Floats:
    """Return the expected number of visits to each state in one episode.

    They solve η(s) = h(s) + Σ η(s′) p(s|s′) (Sutton and Barto, equation 9.2). An episode that may never end
    is stopped with a tiny probability at each step, so that the counts are finite and reflect the long run.
    """
    chain = Chain(world, policy)
    is_reachable = chain.reachable()
    survival = 1 - TINY_STOP_PROBABILITY if chain.trapped().any() else 1.0
    is_link = chain.is_possible & ~world.terminal & is_reachable[chain.origins]
    weights = survival * outcome_probabilities(world, policy)[is_link]
    system = LinearSystem(is_reachable, world.next_state[is_link], chain.origins[is_link], weights)

    visits = np.zeros(len(world.states))
    visits[is_reachable] = system.solve(world.start[is_reachable])
    return visits


def episode_length(world: World, policy: Floats) -> float:
    """Return the expected number of steps in an episode, which is infinite if it may never end."""
    if Chain(world, policy).trapped().any():
        return math.inf
    length = float(expected_visits(world, policy).sum())
    return length if length > MIN_VALID_STEPS else math.inf
