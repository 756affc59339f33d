"""Solving Bellman's equations for a fixed policy, from the world's model."""

import numpy as np

from tdlab.envs.world import Flags, Floats, World
from tdlab.exact.chain import Chain, outcome_probabilities, outcome_states, reachable_from
from tdlab.exact.linear_systems import MIN_VALID_STEPS, LinearSystem

NEGLIGIBLE_REWARD = 1e-20
MAX_SOLVABLE_STEPS = 1e12  # With γ = 1, rounding swamps the values of episodes that are longer than this.


def evaluate(world: World, policy: Floats, gamma: float, rewards: Floats | None = None) -> Floats:
    """Return the policy's state values, with NaN for a state that has no finite value.

    They solve v(s) = Σ π(a|s) p(s′, r|s, a) [r + γ v(s′)] (Sutton and Barto, equation 4.4).
    `rewards`, if given, has a reward for each outcome to use in place of the world's.
    """
    if rewards is None:
        rewards = world.reward
    values = np.zeros(len(world.states))
    is_unknown = world.nonterminal
    if gamma == 1:
        # A solver would answer an endless loop with noise, so those states are settled first.
        can_earn, earns_for_ever = _classify_undiscounted_states(world, policy, rewards)
        values[earns_for_ever] = np.nan
        is_unknown = can_earn & ~earns_for_ever

    origins = outcome_states(world)
    probabilities = outcome_probabilities(world, policy)
    expected_rewards = np.bincount(origins, probabilities * rewards, len(values)).astype(float)
    continues = ~world.terminal & (probabilities > 0)
    is_link = continues & is_unknown[origins] & is_unknown[world.next_state]
    weights = gamma * probabilities[is_link]
    system = LinearSystem(is_unknown, origins[is_link], world.next_state[is_link], weights)
    values[is_unknown] = system.solve(expected_rewards[is_unknown])

    if gamma == 1:
        steps = system.expected_steps()
        is_reliable = (steps > MIN_VALID_STEPS) & (steps < MAX_SOLVABLE_STEPS)
        values[np.flatnonzero(is_unknown)[~is_reliable]] = np.nan
    return values + 0.0  # Adding zero turns -0.0 into 0.0.


def _classify_undiscounted_states(world: World, policy: Floats, rewards: Floats) -> tuple[Flags, Flags]:
    """Return the states from which a reward can still come, and those from which rewards may never stop.

    Without discounting, a state outside the first set is worth 0, and one in the second has no value.
    """
    chain = Chain(world, policy)
    has_reward = (np.abs(rewards) > NEGLIGIBLE_REWARD) | (world.noise > 0)
    can_earn = chain.leading_to_outcomes(has_reward)
    can_stop_earning = chain.able_to_end() | chain.leading_to(~can_earn)
    return can_earn, chain.leading_to(~can_stop_earning)


def next_values(world: World, values: Floats, at_end: float = 0.0) -> Floats:
    """Return v(s′) for each outcome, or `at_end` for an outcome that ends the episode."""
    return np.where(world.terminal, at_end, values[world.next_state])


def action_values(world: World, values: Floats, gamma: float) -> Floats:
    """Return q(s, a) = Σ p(s′, r|s, a) [r + γ v(s′)] for each state-action pair."""
    targets = world.reward + gamma * next_values(world, values)
    q = np.bincount(world.pair_of, world.probability * targets, len(world.state_of))
    return q.astype(np.float64, copy=False)


def solve_weighted_sums(world: World, weights: Floats, amounts: Floats) -> Floats:
    """Return the y that solves y(s) = amount(s) + Σ weight × y(s′), where the sum is over s's outcomes.

    This is a Bellman equation whose weights may add up to more than 1, as squared importance sampling
    ratios do. Where the sum diverges, y is infinite.
    """
    origins = outcome_states(world)
    continues = (weights > 0) & ~world.terminal

    def leading_to(states: Flags) -> Flags:
        """Return these states, and those whose sums include one of them."""
        return reachable_from(states, sources=world.next_state[continues], targets=origins[continues])

    meets_infinity = leading_to(~np.isfinite(amounts))
    is_unknown = leading_to(amounts != 0) & ~meets_infinity
    is_link = continues & is_unknown[origins] & is_unknown[world.next_state]
    system = LinearSystem(is_unknown, origins[is_link], world.next_state[is_link], weights[is_link])
    sums = np.zeros(len(amounts))
    sums[is_unknown] = system.solve(amounts[is_unknown])

    # If a sum of positive terms solves to something that is not positive, then it diverges.
    converges = system.expected_steps() > MIN_VALID_STEPS
    diverges = np.zeros(len(amounts), np.bool_)
    diverges[is_unknown] = ~converges
    sums[meets_infinity | leading_to(diverges)] = np.inf
    return sums
