"""The right answers: Bellman's equations, solved from the world's table.

A policy here is an array with the chance of each pair, given its state. A value with no finite
answer is NaN.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints, World

DENSE_STATES = 500  # up to here a dense solve is done before scipy would have loaded
TIE = 1e-11  # relative; actions this close are equally good


def chances(world: World, policy: Floats) -> Floats:
    """The chance of each outcome, given its state."""
    return policy[world.pair_of] * world.probability


def distances(seeds: Flags, sources: Ints, targets: Ints) -> Ints:
    """The fewest edges, from `sources` to `targets`, that lead from a seed to each state; -1 if none do."""
    order = np.argsort(sources, kind="stable")
    first = np.searchsorted(sources[order], np.arange(len(seeds) + 1)).tolist()
    onward, found = targets[order].tolist(), np.where(seeds, 0, -1).tolist()
    queue = np.flatnonzero(seeds).tolist()
    for state in queue:
        for target in onward[first[state] : first[state + 1]]:
            if found[target] < 0:
                found[target] = found[state] + 1
                queue.append(target)
    return np.array(found, dtype=np.int64)


class Chain:
    """Where a policy can go."""

    def __init__(self, world: World, policy: Floats) -> None:
        self.world = world
        self.origin = world.state_of[world.pair_of]
        self.possible = chances(world, policy) > 0
        onward = self.possible & ~world.terminal
        self.sources, self.targets = self.origin[onward], world.next_state[onward]

    def reachable(self) -> Flags:
        return distances(self.world.start > 0, self.sources, self.targets) >= 0

    def leading_to(self, states: Flags) -> Flags:
        return distances(states, self.targets, self.sources) >= 0

    def able_to(self, outcomes: Flags) -> Flags:
        """The states from which one of these outcomes can happen, sooner or later."""
        origins = self.origin[self.possible & outcomes]
        return self.leading_to(np.bincount(origins, minlength=len(self.world.states)) > 0)

    def trapped(self) -> Flags:
        """The states that an episode can reach and then never end from."""
        return self.reachable() & ~self.able_to(self.world.terminal)


def evaluate(world: World, policy: Floats, gamma: float, paid: Floats | None = None) -> Floats:
    """v(s) = Σ π(a|s) p(s′, r|s, a) [r + γ v(s′)]   (Sutton & Barto, 4.4)

    `paid` gives other rewards than the world's, by outcome.
    """
    paid = world.reward if paid is None else paid
    values = np.zeros(len(world.states))
    unknown = world.nonterminal
    if gamma == 1:
        # Without discounting, a loop with no way out is worth 0 if it pays nothing and has no
        # value if it pays. A solver would answer either with noise, so settle them first.
        chain = Chain(world, policy)
        pays = chain.able_to((np.abs(paid) > 1e-20) | (world.noise > 0))
        stuck = ~(chain.able_to(world.terminal) | chain.leading_to(~pays))
        values[chain.leading_to(stuck)] = np.nan
        unknown = pays & np.isfinite(values)

    size = int(unknown.sum())
    number = np.cumsum(unknown) - 1
    origin, chance = world.state_of[world.pair_of], chances(world, policy)
    rewards = np.bincount(origin, chance * paid, len(values))[unknown].astype(float)
    onward = unknown[origin] & unknown[world.next_state] & ~world.terminal & (chance > 0)
    rows, columns = number[origin[onward]], number[world.next_state[onward]]
    solve = _solver(size, rows, columns, gamma * chance[onward])
    values[unknown] = solve(rewards)
    if gamma == 1:
        # Where the way out takes some 1e12 steps to find, rounding swamps the answer.
        steps = solve(np.ones(size))
        values[np.flatnonzero(unknown)[~((steps > 0.5) & (steps < 1e12))]] = np.nan
    return values + 0.0


def episode_length(world: World, policy: Floats) -> float:
    """The expected number of steps in an episode; infinite if it may never end."""
    if Chain(world, policy).trapped().any():
        return math.inf
    length = float(visits(world, policy).sum())
    return length if length > 0.5 else math.inf


def visits(world: World, policy: Floats) -> Floats:
    """η(s) = h(s) + Σ η(s′) p(s|s′): how often an episode is in each state   (9.2)

    One that may never end is stopped with a tiny chance at each step, so that the long run counts.
    """
    chain, counts = Chain(world, policy), np.zeros(len(world.states))
    reached, going_on = chain.reachable(), 1 - 1e-9 if chain.trapped().any() else 1.0
    number = np.cumsum(reached) - 1
    onward = chain.possible & ~world.terminal & reached[chain.origin]
    rows, columns = number[world.next_state[onward]], number[chain.origin[onward]]
    solve = _solver(int(reached.sum()), rows, columns, going_on * chances(world, policy)[onward])
    counts[reached] = solve(world.start[reached])
    return counts


def accumulated(world: World, growth: Floats, paid: Floats) -> Floats:
    """y(s) = paid(s) + Σ growth × y(s′), with growth by outcome. It may pass 1, and y be infinite."""
    origin, onward = world.state_of[world.pair_of], (growth > 0) & ~world.terminal

    def leading_to(states: Flags) -> Flags:
        return distances(states, world.next_state[onward], origin[onward]) >= 0

    infinite = leading_to(~np.isfinite(paid))
    unknown, totals = leading_to(paid != 0) & ~infinite, np.zeros(len(paid))
    number, inner = np.cumsum(unknown) - 1, onward & unknown[origin] & unknown[world.next_state]
    solve = _solver(int(unknown.sum()), number[origin[inner]], number[world.next_state[inner]], growth[inner])
    totals[unknown], runaway = solve(paid[unknown]), np.zeros(len(paid), np.bool_)
    runaway[unknown] = ~(solve(np.ones(unknown.sum())) > 0.5)  # a sum of positive terms that is not positive
    totals[infinite | leading_to(runaway)] = np.inf
    return totals


def is_dense(size: int, entries: int) -> bool:
    """Whether a square matrix is best held whole: it is small, or well filled."""
    return size <= DENSE_STATES or (size <= 3 * DENSE_STATES and 10 * entries > size * size)


def _solver(size: int, rows: Ints, columns: Ints, weights: Floats) -> Callable[[Floats], Floats]:
    """Given rewards, it solves x = rewards + W x, for the matrix W with these entries."""

    @cache
    def factors() -> Any:
        from scipy import sparse
        from scipy.sparse.linalg import splu

        system = sparse.eye_array(size) - sparse.coo_array((weights, (rows, columns)), shape=(size, size))
        # The diagonal dominates, so there is no need to search for pivots, which is ten times slower.
        return splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True})

    def solve(rewards: Floats) -> Floats:
        try:
            if not is_dense(size, len(weights)):
                return np.asarray(factors().solve(rewards), dtype=np.float64)
            matrix = np.eye(size)
            np.subtract.at(matrix.ravel(), rows * size + columns, weights)
            return np.asarray(np.linalg.solve(matrix, rewards), dtype=np.float64)
        except np.linalg.LinAlgError, RuntimeError:  # singular, to the precision of a float
            return np.full(size, np.nan)

    return solve


def action_values(world: World, values: Floats, gamma: float) -> Floats:
    """q(s, a) = Σ p(s′, r|s, a) [r + γ v(s′)]"""
    after = np.where(world.terminal, 0.0, values[world.next_state])
    totals = np.bincount(
        world.pair_of, world.probability * (world.reward + gamma * after), len(world.state_of)
    )
    return totals.astype(np.float64, copy=False)


def best_values(world: World, q: Floats) -> Floats:
    """max over a of q(s, a), and 0 where there is no action."""
    values = np.zeros(len(world.states))
    values[world.nonterminal] = np.maximum.reduceat(q, world.first_pair[:-1][world.nonterminal])
    return values


def evenly(world: World, chosen: Flags) -> Floats:
    """The policy that picks among the chosen pairs, or among all where none is chosen."""
    chosen = chosen | (np.bincount(world.state_of, chosen) == 0)[world.state_of]
    policy: Floats = chosen / np.bincount(world.state_of, chosen)[world.state_of]
    return policy


def softened(world: World, policy: Floats, epsilon: float) -> Floats:
    """The policy, but for a random action with chance ε."""
    soft: Floats = (1 - epsilon) * policy + epsilon / world.action_counts[world.state_of]
    return soft


def greedy(world: World, q: Floats, tie: float = 0.0) -> Floats:
    """The policy that takes the best action, and breaks ties at random."""
    q = np.where(np.isfinite(q), q, -1e300)
    best = best_values(world, q)[world.state_of]
    return evenly(world, q >= best - tie * np.abs(best))
