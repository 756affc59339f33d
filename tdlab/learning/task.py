"""What there is to learn: a world, a policy and a discount, with the exact answer."""

import math
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import count
from typing import Self

import numpy as np

from tdlab import exact
from tdlab.envs.world import Flags, Floats, World
from tdlab.learning.alias_tables import AliasTable, make_alias_table
from tdlab.learning.chance import uniform
from tdlab.learning.policies import OPTIMAL, UNIFORM, Policy, probabilities

GUESSED_EPISODE_LENGTH = 20.0  # This is for a world that has no model.

_serial_numbers = count(1)


class Task:
    """The task of evaluating `policy`, or of finding the best policy if that is None.

    The agent follows `behaviour` if one is given. Each answer is worked out when it is first asked for.
    """

    def __init__(
        self, world: World, policy: Policy | None, gamma: float, behaviour: Policy | None = None
    ) -> None:
        self.world = world
        self.policy = policy
        self.gamma = float(gamma)  # A compiled loop would refuse an integer.
        self.behaviour = behaviour
        self.serial = next(_serial_numbers)

    def solved(self, by_visits: bool = False) -> Self:
        """Return this task, having filled the caches that a learner and its screen will read."""
        _ = self.scale, self.scored, self.trap, self.sampler, self.no_value
        self.error_weights(by_visits)
        return self

    # The policies.

    @cached_property
    def probabilities(self) -> Floats:
        """π(a|s) for each pair, where π is the policy whose values are to be learned."""
        if self.policy:
            policy = self.policy
        elif self.world.has_model:
            policy = OPTIMAL
        else:
            policy = UNIFORM  # Without a model, the optimal policy is not known.
        return probabilities(self.world, policy, self.gamma)

    @cached_property
    def behaviour_probabilities(self) -> Floats:
        """b(a|s) for each pair. With no behaviour policy, b is π."""
        if self.behaviour is None:
            return self.probabilities
        return probabilities(self.world, self.behaviour, self.gamma)

    @cached_property
    def ratios(self) -> Floats:
        """The importance sampling ratio ρ = π/b of each pair.

        The user can force an action that b never takes. Its ratio is 1 if b is π, and otherwise 0.
        """
        pi = self.probabilities
        b = self.behaviour_probabilities
        forced_action_ratio = 1.0 if np.array_equal(pi, b) else 0.0
        ratios = np.full(len(b), forced_action_ratio)
        is_taken = b > 0
        ratios[is_taken] = pi[is_taken] / b[is_taken]
        return ratios

    @cached_property
    def uncovered(self) -> int | None:
        """The first pair in a reachable state that π may take and b never does, or None if b covers π."""
        is_uncovered = (self.probabilities > 0) & (self.behaviour_probabilities == 0)
        if not is_uncovered.any():
            return None  # This saves the search for reachable states.
        return _first_true(is_uncovered & self.scored[self.world.state_of])

    # The true values, and the error against them.

    @cached_property
    def truth(self) -> Floats:
        """Each state's true value, or NaN where it has none."""
        if not self.world.has_true_values:
            return np.where(self.world.nonterminal, np.nan, 0.0)
        return exact.evaluate(self.world, self.probabilities, self.gamma)

    @cached_property
    def no_value(self) -> str:
        """A message that says why some states have no true value, or "" if they all have one."""
        world = self.world
        if not world.has_model:
            return "no true value: this world has no table to solve"
        if not world.has_true_values:
            return "no true value: that is a mean over all trips, and this is one trip"
        if not np.isnan(self.truth).any():
            return ""
        can_end = exact.Chain(world, self.probabilities).able_to_end()
        if can_end[world.nonterminal].all():
            return "no true value: with γ 1, episodes here run too long (over 1e12 steps) to solve"
        return "no finite value: with γ 1, the rewards go on for ever; lower γ"

    @cached_property
    def scale(self) -> float:
        """The size of the largest true value. If that is 0, it is the size of the largest reward, or 1."""
        largest_value = np.nanmax(np.abs(self.truth), initial=0.0)
        return float(largest_value or np.abs(self.world.reward).max() or 1.0)

    @cached_property
    def scored(self) -> Flags:
        """The states that the RMS error is taken over, which are those that the agent can reach."""
        return self.chain.reachable() if self.world.has_model else self.world.nonterminal

    def error_weights(self, by_visits: bool) -> Floats:
        """Return each scored state's weight in the RMS error. The weights have a mean of 1."""
        scored_count = int(self.scored.sum())
        if by_visits and self.world.has_model:
            return self.visit_shares[self.scored] * scored_count
        return np.ones(scored_count)

    def error_of(self, values: Floats, by_visits: bool = False) -> float:
        """Return the RMS error of these state values, or NaN if a scored state has no true value."""
        errors = (values - self.truth)[self.scored]
        weighted_errors = self.error_weights(by_visits) * errors
        return math.sqrt(weighted_errors @ errors / len(errors))

    # Where the agent goes.

    @cached_property
    def chain(self) -> exact.Chain:
        """The moves that the agent can make. One that chooses for itself can take any action."""
        if self.policy is None:
            every_action = np.ones(len(self.world.state_of))
            return exact.Chain(self.world, every_action)
        return exact.Chain(self.world, self.behaviour_probabilities)

    @cached_property
    def visit_shares(self) -> Floats:
        """μ(s), the share of the agent's steps that start in each state. It is even if the solve fails."""
        visits = exact.expected_visits(self.world, self.behaviour_probabilities)
        visits = np.maximum(np.nan_to_num(visits), 0.0)
        if not visits.any():
            visits = self.scored.astype(np.float64)
        shares: Floats = visits / visits.sum()
        return shares

    @cached_property
    def trapped(self) -> Flags:
        """The states that an episode can reach, and from which it can never end."""
        return self.chain.trapped()

    @cached_property
    def trap(self) -> int | None:
        """The first state from which an episode can never end, or None if it can reach no such state."""
        return _first_true(self.trapped)

    @cached_property
    def episode_length(self) -> float:
        """The mean number of steps in an episode. Without a model or a fixed policy, it is only a guess."""
        if not self.world.has_model:
            return GUESSED_EPISODE_LENGTH
        if self.policy:
            return exact.episode_length(self.world, self.behaviour_probabilities)
        return float(self.scored.sum())

    # Drawing experience.

    @cached_property
    def sampler(self) -> AliasTable:
        """The distribution of the next outcome: by state under a policy, or by pair if the agent chooses."""
        world = self.world
        if self.policy is None:
            return make_alias_table(len(world.state_of), world.pair_of, world.probability)
        outcome_probabilities = exact.outcome_probabilities(world, self.behaviour_probabilities)
        return make_alias_table(len(world.states), exact.outcome_states(world), outcome_probabilities)

    def draw_among(self, pairs: list[int], bits: int) -> int:
        """Return the pair that the policy takes, given random `bits`, when an action mask allows only these.

        If the mask rules out every action that the policy prefers, the choice is uniform.
        """
        assert self.policy
        epsilon = self.policy.epsilon
        preferences = self._probabilities_without_epsilon[pairs]
        if not preferences.any():
            preferences = np.ones(len(pairs))
        pair_probabilities = (1 - epsilon) * preferences / preferences.sum() + epsilon / len(pairs)
        thresholds = np.cumsum(pair_probabilities)[:-1]
        return pairs[int(np.searchsorted(thresholds, uniform(bits), side="right"))]

    @cached_property
    def _probabilities_without_epsilon(self) -> Floats:
        """π(a|s) for each pair, as it would be if the policy took no random actions."""
        assert self.policy
        return probabilities(self.world, replace(self.policy, epsilon=0.0), self.gamma)


def _first_true(flags: Flags) -> int | None:
    """Return the index of the first true flag, or None if there is none."""
    return int(flags.argmax()) if flags.any() else None


_cached_task = lru_cache(maxsize=16)(Task)


def task_for(world: World, policy: Policy | None, gamma: float, behaviour: Policy | None = None) -> Task:
    """Return a task that is shared by all callers with these arguments, so that it is solved only once."""
    if policy is None:
        behaviour = None  # A control method chooses its own actions.
    return _cached_task(world, policy, gamma, behaviour)
