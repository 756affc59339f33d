"""The best policy among those that are ε-greedy (Sutton and Barto, section 5.4)."""

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.exact.bellman import action_values, evaluate
from tdlab.exact.policies import TIE, best_values, greedy, softened


def best_action_values(
    world: World, gamma: float, epsilon: float, first_policy: Floats, value_scale: float
) -> Floats:
    """Return the action values of the best ε-greedy policy, by policy iteration from `first_policy`.

    `value_scale` is the typical size of a value, which decides how small a gain is put down to rounding.
    """
    greedy_policy = first_policy
    while True:
        values = evaluate(world, softened(world, greedy_policy, epsilon), gamma)
        q = action_values(world, values, gamma)
        best_q = best_values(world, q)
        chosen_q = np.bincount(world.state_of, greedy_policy * q, len(best_q))
        # A state changes its action only for a gain beyond rounding, so the iteration ends.
        can_improve = best_q - chosen_q > TIE * (value_scale + np.abs(best_q))
        if not can_improve.any():
            return q
        greedy_policy = np.where(can_improve[world.state_of], greedy(world, q), greedy_policy)
