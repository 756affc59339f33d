"""The best policy, by policy iteration (Sutton & Barto, 4.3) that runs until no action can improve it.

An improvement moves news of a far prize by one state, and each costs a linear solve. So between
improvements, value iteration carries the news on, through only the states that it reaches.
"""

from functools import cached_property

import numpy as np

from tdlab import exact
from tdlab.envs.world import Flags, Floats, Ints, World

ALMOST_ONE = 1 - 1e-7
SWEEPS = 24  # between improvements, value iteration may do the work of this many full sweeps
SWEEP_COST = 1000  # what a sweep of no states costs, in outcomes


def optimal_policy(world: World, gamma: float) -> Floats:
    """Among tied actions it prefers those that end the episode soonest, and spreads evenly over those."""
    rewarded = _Problem(world, world.reward, min(gamma, ALMOST_ONE))  # every policy has values to compare
    policy, values = rewarded.solve(_toward_an_end(world))
    if gamma > ALMOST_ONE:
        rewarded = _Problem(world, world.reward, gamma)
        policy, values = rewarded.solve(policy)
    tied = np.where(np.isnan(values)[world.state_of], policy > 0, rewarded.best(values))
    if tied.sum() == world.nonterminal.sum():
        return exact.evenly(world, tied)

    # With a prize of 1 for ending and a slight discount, the best actions are those that end soonest.
    hurried = _Problem(world, world.terminal.astype(np.float64), ALMOST_ONE, tied)
    soonest = exact.evenly(world, hurried.best(hurried.solve(policy)[1]))
    if gamma < 1 or np.array_equal(soonest, policy):
        return soonest
    # Without discounting, mixing tied actions can close a loop that never collects the prize.
    found = exact.evaluate(world, soonest, gamma)
    spoilt = (np.isfinite(values) & np.isnan(found)) | _fall_short(found, values)
    return np.where(spoilt[world.state_of], policy, soonest)


def _fall_short(values: Floats, others: Floats) -> Flags:
    """By more than rounding can explain."""
    return values < others - 1e-8 * float(np.nanmax(np.abs(others), initial=0.0))


def _toward_an_end(world: World) -> Floats:
    """A first policy: the actions that come nearest to an end, on average."""
    origin, size = world.state_of[world.pair_of], len(world.states)
    last = np.bincount(origin[world.terminal], minlength=size) > 0
    moves = exact.distances(last, world.next_state[~world.terminal], origin[~world.terminal])
    left = np.where(world.terminal, 0.0, np.where(moves < 0, size, moves + 1)[world.next_state])
    return exact.greedy(world, -np.bincount(world.pair_of, world.probability * left).astype(float), exact.TIE)


def _members(first: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """All members of these groups, and where each group begins among them. `first` bounds the groups."""
    sizes = first[groups + 1] - first[groups]
    begins = np.cumsum(sizes) - sizes
    return np.repeat(first[groups] - begins, sizes) + np.arange(sizes.sum()), begins


class _Problem:
    """Earning the most of `paid`, which is by outcome, with only the `allowed` pairs."""

    def __init__(self, world: World, paid: Floats, gamma: float, allowed: Flags | None = None) -> None:
        self.world, self.paid, self.gamma = world, paid, gamma
        self.rewards = np.bincount(world.pair_of, world.probability * paid)
        if allowed is not None:
            self.rewards[~allowed] = -np.inf
        self.reward_sizes = np.bincount(world.pair_of, world.probability * np.abs(paid))
        self.weights = gamma * world.probability * ~world.terminal

    def _ahead(self, values: Floats) -> Floats:
        """γ Σ p(s′|s, a) v(s′)"""
        after = np.where(self.world.terminal, 0.0, values[self.world.next_state])
        return np.bincount(self.world.pair_of, self.weights * after).astype(np.float64, copy=False)

    def _judge(self, values: Floats) -> tuple[Floats, Floats]:
        """Each pair's q, and how much of that may be rounding. One that risks having no value is worst."""
        q = self.rewards + self._ahead(values)
        doubt = exact.TIE * (self.reward_sizes + self._ahead(np.abs(values))) + 1e-300
        return np.where(np.isnan(q), -np.inf, q), np.nan_to_num(doubt)

    def best(self, values: Floats) -> Flags:
        """The pairs that no other in their state beats."""
        q, doubt = self._judge(values)
        return q + doubt >= exact.best_values(self.world, q)[self.world.state_of]

    def solve(self, policy: Floats) -> tuple[Floats, Floats]:
        """An optimal policy and its values, starting from `policy`.

        A state changes its action only for a better one, so that at γ 1 no loop of tied actions forms.
        Each round raises a value by more than rounding, so the rounds come to an end.
        """
        world = self.world
        values = exact.evaluate(world, policy, self.gamma, self.paid)
        while True:
            q, doubt = self._judge(values)
            gaining = np.bincount(world.state_of, q - doubt > values[world.state_of], len(values)) > 0
            if not gaining.any():
                return policy, values
            raised = values.copy()
            if self.gamma < 1:  # at γ 1 the swept values are those of tied loops too
                self._carry(raised, np.flatnonzero(gaining))
                q, gaining = self._judge(raised)[0], raised > values
            better = np.where(gaining[world.state_of], exact.greedy(world, q), policy)
            gains = exact.evaluate(world, better, self.gamma, self.paid)
            if (worse := _fall_short(gains, values)).any():  # rounding made a tied loop look better
                better = np.where(worse[world.state_of], policy, better)
                gains = exact.evaluate(world, better, self.gamma, self.paid)
            if np.array_equal(better, policy) or np.all((gains <= values) | np.isnan(values)):
                return policy, values  # what looked like a gain was rounding
            policy, values = better, np.maximum(gains, values)

    @cached_property
    def _predecessors(self) -> tuple[Ints, Ints]:
        """The states that lead to each state, in one array, with the bounds of each state's part."""
        world, size = self.world, len(self.world.states)
        edges = np.unique((world.next_state * size + world.state_of[world.pair_of])[~world.terminal])
        return edges % size, np.searchsorted(edges // size, np.arange(size + 1))

    def _carry(self, values: Floats, states: Ints) -> None:
        """Raise `values` by value iteration, outward from `states`."""
        world, (before, first_before) = self.world, self._predecessors
        budget = SWEEPS * (len(world.pair_of) + SWEEP_COST)
        while len(states) and budget > 0:
            pairs, state_begins = _members(world.first_pair, states)
            outcomes, pair_begins = _members(world.first_outcome, pairs)
            ahead = np.add.reduceat(self.weights[outcomes] * values[world.next_state[outcomes]], pair_begins)
            new, old = np.maximum.reduceat(self.rewards[pairs] + ahead, state_begins), values[states]
            values[states] = np.maximum(new, old)
            risen = states[new - old > exact.TIE * np.abs(new)]
            states = np.flatnonzero(np.bincount(before[_members(first_before, risen)[0]]))
            budget -= len(outcomes) + SWEEP_COST
