"""Exact answers, worked out from a world's model: the values of policies, and the best policy.

Throughout this package, a policy is an array with the probability of each state-action pair, given its state.
A value that has no finite answer is NaN.
"""

from tdlab.exact.bellman import action_values, evaluate
from tdlab.exact.chain import Chain, outcome_probabilities, outcome_states
from tdlab.exact.policies import TIE, best_values, greedy, softened, uniform_over
from tdlab.exact.visits import episode_length, expected_visits

__all__ = [
    "TIE",
    "Chain",
    "action_values",
    "best_values",
    "episode_length",
    "evaluate",
    "expected_visits",
    "greedy",
    "outcome_probabilities",
    "outcome_states",
    "softened",
    "uniform_over",
]
