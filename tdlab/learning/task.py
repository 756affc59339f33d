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
from tdlab.learning.policies import OPTIMAL, Policy, probabilities

_SERIALS = count(1)


class Task:
    """Evaluating `policy`, or with None, finding the best one. The agent may follow another, `behaviour`."""

    def __init__(
        self, world: World, policy: Policy | None, gamma: float, behaviour: Policy | None = None
    ) -> None:
        self.world, self.policy, self.gamma, self.behaviour = world, policy, gamma, behaviour
        self.serial = next(_SERIALS)

    def solved(self, by_visits: bool = False) -> Self:
        """With all that a learner and its screen will ask of it already worked out."""
        _ = self.scale, self.scored, self.trap, self.sampler, self.no_value, self.error_weights(by_visits)
        return self

    @cached_property
    def behaviour_probabilities(self) -> Floats:
        """b(a|s)"""
        return probabilities(self.world, self.behaviour, self.gamma) if self.behaviour else self.probabilities

    @cached_property
    def ratios(self) -> Floats:
        """ρ, by pair. A move that b never makes can only be driven; it counts for nothing, unless b is π."""
        pi, b = self.probabilities, self.behaviour_probabilities
        ratios = np.full(len(b), float(np.array_equal(pi, b)))
        ratios[b > 0] = pi[b > 0] / b[b > 0]
        return ratios

    @cached_property
    def uncovered(self) -> int | None:
        """A pair that π may take, in a state that the agent can reach, and b never does."""
        missed = (self.probabilities > 0) & (self.behaviour_probabilities == 0)
        if missed.any():
            missed &= self.scored[self.world.state_of]
        return int(missed.argmax()) if missed.any() else None

    @cached_property
    def visit_shares(self) -> Floats:
        """μ(s): the share of the agent's steps that start in each state."""
        visits = np.maximum(np.nan_to_num(exact.visits(self.world, self.behaviour_probabilities)), 0.0)
        shares: Floats = visits / visits.sum() if visits.any() else self.scored / self.scored.sum()
        return shares

    def error_weights(self, by_visits: bool) -> Floats:
        """The weight in the error of each state that is judged. Their mean is 1."""
        count = int(self.scored.sum())
        return (
            self.visit_shares[self.scored] * count if by_visits and self.world.has_model else np.ones(count)
        )

    def error_of(self, values: Floats, by_visits: bool = False) -> float:
        """The root mean square, or NaN."""
        errors = (values - self.truth)[self.scored]
        return math.sqrt((self.error_weights(by_visits) * errors) @ errors / len(errors))

    @cached_property
    def probabilities(self) -> Floats:
        """π(a|s) of the policy whose values are the truth."""
        best = OPTIMAL if self.world.has_model else Policy("uniform")
        return probabilities(self.world, self.policy or best, self.gamma)

    @cached_property
    def truth(self) -> Floats:
        """Each state's true value, NaN where it has none."""
        if not self.world.has_true_values:
            return np.where(self.world.nonterminal, np.nan, 0.0)
        return exact.evaluate(self.world, self.probabilities, self.gamma)

    @cached_property
    def chain(self) -> exact.Chain:
        """Where the agent can go. One that explores can take any action."""
        taken = self.behaviour_probabilities if self.policy else np.ones(len(self.world.state_of))
        return exact.Chain(self.world, taken)

    @cached_property
    def scored(self) -> Flags:
        """The states that the RMS error is taken over: those the agent can reach."""
        return self.chain.reachable() if self.world.has_model else self.world.nonterminal

    @cached_property
    def trapped(self) -> Flags:
        return self.chain.trapped()

    @cached_property
    def trap(self) -> int | None:
        """A state that an episode can reach and never end from, if there is one."""
        trapped = np.flatnonzero(self.trapped)
        return int(trapped[0]) if len(trapped) else None

    @cached_property
    def episode_length(self) -> float:
        """On average. With no table, or for an agent that is finding its own way, this is only a guess."""
        if not self.world.has_model:
            return 20.0
        if self.policy:
            return exact.episode_length(self.world, self.behaviour_probabilities)
        return float(self.scored.sum())

    @cached_property
    def scale(self) -> float:
        """How large values are here."""
        largest = np.nanmax(np.abs(self.truth), initial=0.0)
        return float(largest or np.abs(self.world.reward).max() or 1.0)

    @cached_property
    def sampler(self) -> AliasTable:
        """The next outcome: by state under a policy, or by pair for an agent that acts for itself."""
        world = self.world
        if self.policy is None:
            return make_alias_table(len(world.state_of), world.pair_of, world.probability)
        origins = world.state_of[world.pair_of]
        return make_alias_table(
            len(world.states), origins, exact.chances(world, self.behaviour_probabilities)
        )

    @cached_property
    def _favoured(self) -> Floats:
        """The policy, before any ε."""
        assert self.policy
        return probabilities(self.world, replace(self.policy, epsilon=0.0), self.gamma)

    def draw_among(self, pairs: list[int], bits: int) -> int:
        """The policy's pair, among those that a live environment's mask leaves open."""
        assert self.policy
        epsilon = self.policy.epsilon
        favoured = self._favoured[pairs] if self._favoured[pairs].any() else np.ones(len(pairs))
        chances = (1 - epsilon) * favoured / favoured.sum() + epsilon / len(pairs)
        return pairs[int(np.searchsorted(np.cumsum(chances)[:-1], uniform(bits), side="right"))]

    @cached_property
    def no_value(self) -> str:
        """Why some states have no true value, or nothing if all have."""
        if not self.world.has_model:
            return "no true value: this world has no table to solve"
        if not self.world.has_true_values:
            return "no true value: this is one trip, and a true value is the mean over all trips"
        if not np.isnan(self.truth).any():
            return ""
        if (
            exact.Chain(self.world, self.probabilities)
            .able_to(self.world.terminal)[self.world.nonterminal]
            .all()
        ):
            return "no true value: with γ 1, episodes here run too long (over 1e12 steps) to solve"
        return "no finite value: with γ 1, the rewards go on for ever; lower γ"


_task = lru_cache(maxsize=16)(Task)


def task_for(world: World, policy: Policy | None, gamma: float, behaviour: Policy | None = None) -> Task:
    """The same one each time, so that it is solved once."""
    return _task(world, policy, gamma, behaviour if policy else None)
