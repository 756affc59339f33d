"""The optimal policy, by policy iteration (Sutton and Barto, section 4.3) until no action can improve it.

Each improvement carries the value of a distant reward back by only one state, and costs a linear solve. So
between improvements, value iteration carries it further, through only the states whose values rise.

Saved labs depend on the exact policy that is found, and so on the order of the arithmetic here.
"""

from functools import cached_property

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints, World
from tdlab.exact.bellman import evaluate, next_values
from tdlab.exact.chain import UNREACHABLE, outcome_states, shortest_distances
from tdlab.exact.policies import TIE, best_values, greedy, uniform_over

ALMOST_ONE = 1 - 1e-7  # With this discount in place of 1, every policy has finite values to compare.
SWEEPS_PER_IMPROVEMENT = 24  # Between improvements, value iteration may do the work of this many full sweeps.
SWEEP_OVERHEAD = 1000  # The fixed cost of a sweep, counted in outcomes.
SOLVER_TOLERANCE = 1e-8  # How far a linear solve may be off, relative to the largest value.
MIN_ROUNDING_ERROR = 1e-300


def optimal_policy(world: World, gamma: float) -> Floats:
    """Return an optimal policy. Among tied actions, it is uniform over those that end the episode soonest."""
    solver = _PolicyIteration(world, world.reward, min(gamma, ALMOST_ONE))
    policy, values = solver.solve(_policy_toward_an_end(world))
    if gamma > ALMOST_ONE:
        solver = _PolicyIteration(world, world.reward, gamma)
        policy, values = solver.solve(policy)

    has_no_value = np.isnan(values)[world.state_of]
    optimal_pairs = np.where(has_no_value, policy > 0, solver.best_pairs(values))
    has_ties = optimal_pairs.sum() != world.nonterminal.sum()
    if not has_ties:
        return uniform_over(world, optimal_pairs)

    quickest = _quickest_policy(world, optimal_pairs, policy)
    if gamma < 1 or np.array_equal(quickest, policy):
        return quickest

    # Without discounting, mixing tied actions can close a loop that never collects the reward.
    quickest_values = evaluate(world, quickest, gamma)
    loses_its_value = np.isfinite(values) & np.isnan(quickest_values)
    is_worse = loses_its_value | _is_clearly_lower(quickest_values, values)
    return np.where(is_worse[world.state_of], policy, quickest)


def _quickest_policy(world: World, allowed_pairs: Flags, first_policy: Floats) -> Floats:
    """Return the policy that is uniform over those allowed actions that end the episode soonest.

    They are the optimal actions when the only reward is 1 for ending, and there is a slight discount.
    """
    reward_for_ending = world.terminal.astype(np.float64)
    solver = _PolicyIteration(world, reward_for_ending, ALMOST_ONE, allowed_pairs)
    _, values = solver.solve(first_policy)
    return uniform_over(world, solver.best_pairs(values))


def _is_clearly_lower(values: Floats, others: Floats) -> Flags:
    """Return where `values` is below `others` by more than rounding can explain."""
    largest = float(np.nanmax(np.abs(others), initial=0.0))
    return values < others - SOLVER_TOLERANCE * largest


def _policy_toward_an_end(world: World) -> Floats:
    """Return the policy whose actions leave the fewest moves to the end of the episode, on average."""
    origins = outcome_states(world)
    state_count = len(world.states)
    can_end_at_once = np.bincount(origins[world.terminal], minlength=state_count) > 0
    continues = ~world.terminal
    distances = shortest_distances(can_end_at_once, world.next_state[continues], origins[continues])
    moves_to_end = np.where(distances == UNREACHABLE, state_count, distances + 1).astype(float)
    moves_after_pair = np.bincount(world.pair_of, world.probability * next_values(world, moves_to_end))
    return greedy(world, -moves_after_pair.astype(float), TIE)


def _concatenate_ranges(bounds: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Return `range(bounds[g], bounds[g + 1])` for each group g, joined up, and where each range begins."""
    lengths = bounds[groups + 1] - bounds[groups]
    offsets = np.cumsum(lengths) - lengths
    indices = np.repeat(bounds[groups] - offsets, lengths) + np.arange(lengths.sum())
    return indices, offsets


class _PolicyIteration:
    """A solver that maximises the return from `rewards`, one per outcome, with only the allowed pairs."""

    def __init__(
        self, world: World, rewards: Floats, gamma: float, allowed_pairs: Flags | None = None
    ) -> None:
        self._world = world
        self._rewards = rewards
        self._gamma = gamma
        self._pair_rewards = np.bincount(world.pair_of, world.probability * rewards)
        if allowed_pairs is not None:
            self._pair_rewards[~allowed_pairs] = -np.inf
        self._pair_reward_sizes = np.bincount(world.pair_of, world.probability * np.abs(rewards))
        self._discounted_probabilities = gamma * world.probability * ~world.terminal

    def solve(self, policy: Floats) -> tuple[Floats, Floats]:
        """Return an optimal policy and its state values, starting from `policy`.

        A state changes its action only for a better one, so that with γ = 1 no loop of tied actions forms.
        Each round raises a value by more than rounding, so the rounds come to an end.
        """
        state_of = self._world.state_of
        values = self._evaluate(policy)
        while True:
            new_policy = self._improve(policy, values)
            if new_policy is None:
                return policy, values
            new_values = self._evaluate(new_policy)

            got_worse = _is_clearly_lower(new_values, values)
            if got_worse.any():  # Rounding made a loop of tied actions look better.
                new_policy = np.where(got_worse[state_of], policy, new_policy)
                new_values = self._evaluate(new_policy)

            gained_nothing = np.all((new_values <= values) | np.isnan(values))
            if gained_nothing or np.array_equal(new_policy, policy):
                return policy, values  # What looked like a gain was rounding.
            policy = new_policy
            values = np.maximum(new_values, values)

    def best_pairs(self, values: Floats) -> Flags:
        """Return the pairs that no other action in their state beats by more than rounding."""
        q = self._action_values(values)
        best_q = best_values(self._world, q)[self._world.state_of]
        return q + self._rounding_errors(values) >= best_q

    def _evaluate(self, policy: Floats) -> Floats:
        return evaluate(self._world, policy, self._gamma, self._rewards)

    def _improve(self, policy: Floats, values: Floats) -> Floats | None:
        """Return the policy with greedy actions in the states that can gain, or None if none can."""
        world = self._world
        q = self._action_values(values)
        is_better_pair = q - self._rounding_errors(values) > values[world.state_of]
        can_gain = np.bincount(world.state_of, is_better_pair, len(values)) > 0
        if not can_gain.any():
            return None
        if self._gamma < 1:  # With γ = 1, value iteration would give loops of tied actions the same values.
            raised_values = self._raise_by_value_iteration(values, np.flatnonzero(can_gain))
            q = self._action_values(raised_values)
            can_gain = raised_values > values
        return np.where(can_gain[world.state_of], greedy(world, q), policy)

    def _discounted_next_values(self, values: Floats) -> Floats:
        """Return γ Σ p(s′|s, a) v(s′) for each pair."""
        terms = self._discounted_probabilities * next_values(self._world, values)
        return np.bincount(self._world.pair_of, terms).astype(np.float64, copy=False)

    def _action_values(self, values: Floats) -> Floats:
        """Return q for each pair, or -∞ for a pair that may lead to a state with no value."""
        q = self._pair_rewards + self._discounted_next_values(values)
        return np.where(np.isnan(q), -np.inf, q)

    def _rounding_errors(self, values: Floats) -> Floats:
        """Return how much of each pair's q may be due to rounding, judging by the size of its terms."""
        term_sizes = self._pair_reward_sizes + self._discounted_next_values(np.abs(values))
        errors: Floats = np.nan_to_num(TIE * term_sizes + MIN_ROUNDING_ERROR)
        return errors

    def _raise_by_value_iteration(self, values: Floats, states: Ints) -> Floats:
        """Return higher values, from a limited amount of value iteration that spreads back from `states`."""
        values = values.copy()
        budget = SWEEPS_PER_IMPROVEMENT * (len(self._world.pair_of) + SWEEP_OVERHEAD)
        while len(states) and budget > 0:
            pairs, state_offsets = _concatenate_ranges(self._world.first_pair, states)
            outcomes, pair_offsets = _concatenate_ranges(self._world.first_outcome, pairs)
            terms = self._discounted_probabilities[outcomes] * values[self._world.next_state[outcomes]]
            q = self._pair_rewards[pairs] + np.add.reduceat(terms, pair_offsets)

            old_values = values[states]
            new_values = np.maximum.reduceat(q, state_offsets)
            values[states] = np.maximum(new_values, old_values)

            has_risen = new_values - old_values > TIE * np.abs(new_values)
            states = self._predecessors_of(states[has_risen])
            budget -= len(outcomes) + SWEEP_OVERHEAD
        return values

    def _predecessors_of(self, states: Ints) -> Ints:
        """Return the states that can move to any of these in one step, in order and without repeats."""
        predecessors, bounds = self._predecessor_lists
        indices, _ = _concatenate_ranges(bounds, states)
        return np.flatnonzero(np.bincount(predecessors[indices]))

    @cached_property
    def _predecessor_lists(self) -> tuple[Ints, Ints]:
        """Every state's predecessors in one array, and the bounds of each state's part of that array."""
        world = self._world
        state_count = len(world.states)
        edge_codes = world.next_state * state_count + outcome_states(world)
        successors, predecessors = np.divmod(np.unique(edge_codes[~world.terminal]), state_count)
        return predecessors, np.searchsorted(successors, np.arange(state_count + 1))
