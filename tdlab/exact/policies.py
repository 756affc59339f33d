"""Making policies: uniform over some actions, greedy for some action values, or ε-soft."""

import numpy as np

from tdlab.envs.world import Flags, Floats, World

TIE = 1e-11  # Actions whose values differ by less than this fraction are equally good.
_WORST_VALUE = -1e300  # It is finite, so that arithmetic on it gives no NaN.


def best_values(world: World, q: Floats) -> Floats:
    """Return each state's maximum over a of q(s, a), or 0 for a state with no actions."""
    first_pairs = world.first_pair[:-1][world.nonterminal]
    values = np.zeros(len(world.states))
    values[world.nonterminal] = np.maximum.reduceat(q, first_pairs)
    return values


def uniform_over(world: World, chosen_pairs: Flags) -> Floats:
    """Return the policy that picks uniformly among a state's chosen actions, or among all if none is."""
    state_has_no_choice = np.bincount(world.state_of, chosen_pairs) == 0
    is_taken = chosen_pairs | state_has_no_choice[world.state_of]
    actions_taken = np.bincount(world.state_of, is_taken)
    policy: Floats = is_taken / actions_taken[world.state_of]
    return policy


def softened(world: World, policy: Floats, epsilon: float) -> Floats:
    """Return the policy that takes a random action with probability ε, and otherwise follows `policy`."""
    soft_policy: Floats = (1 - epsilon) * policy + epsilon / world.action_counts[world.state_of]
    return soft_policy


def greedy(world: World, q: Floats, tolerance: float = 0.0) -> Floats:
    """Return the policy that takes the action with the highest q, and breaks ties at random.

    `tolerance` is the relative difference that still counts as a tie. A q that is not finite counts as worst.
    """
    q = np.where(np.isfinite(q), q, _WORST_VALUE)
    best = best_values(world, q)[world.state_of]
    return uniform_over(world, q >= best - tolerance * np.abs(best))
