"""Opening a lab that was saved in format 1, in which `optimal` could mean another policy.

That format's solver spread evenly over all tied actions, and stopped after 100 improvements. Where this gives
another policy than the present solver's, the lab is given that policy explicitly, and so replays as it was
saved. The arithmetic and the constants here must not change.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.exact import TIE, action_values, best_values, evaluate, greedy
from tdlab.lab.setup import Change, Setup
from tdlab.learning.policies import OPTIMAL, Policy, frozen, probabilities

NOTE = "This lab keeps the policy that it was saved with, which is not today's optimal one."

ALMOST_ONE = 1 - 1e-7
MAX_IMPROVEMENTS = 100
SOLVER_TOLERANCE = 1e-7  # It is relative to the largest value.


def migrated(setup: Setup) -> Setup:
    """Return the setup with each use of the optimal policy replaced by the one that format 1 meant."""
    world = setup.world
    if not world.has_model or OPTIMAL.name in world.policies:
        return setup
    old_optimal_for = cache(partial(_old_optimal_policy, world))

    # A control method that starts from the true values starts from those of the optimal policy.
    if setup.init.rest == "true" and setup.any_control:
        init_policy = old_optimal_for(setup.gamma)
        if init_policy != OPTIMAL:
            setup = replace(setup, init_policy=init_policy)
    if setup.all_control:
        return setup

    policies = _policies_by_step(setup, old_optimal_for)
    if all(policy == setup.at(step).policy for step, policy in policies.items()):
        return setup
    world.note = NOTE
    for step, policy in policies.items():
        setup = setup.changed(Change(step, "policy", str(policy)))
    return setup


def _policies_by_step(setup: Setup, old_optimal_for: Callable[[float], Policy]) -> dict[int, Policy]:
    """Return the policy that format 1 followed from the start, and from each change to the whole lab.

    `old_optimal_for` gives format 1's optimal policy for a value of γ.
    """
    change_steps = {change.step for change in setup.changes if change.learner is None}
    policies = {}
    for step in sorted({0, *change_steps}):
        settings = setup.at(step)
        if settings.policy.name == OPTIMAL.name:
            policies[step] = replace(old_optimal_for(settings.gamma), epsilon=settings.policy.epsilon)
        else:
            policies[step] = settings.policy
    return policies


def _old_optimal_policy(world: World, gamma: float) -> Policy:
    """Return the policy that `optimal` meant in format 1, which is OPTIMAL if the two solvers agree."""
    old_probabilities = _solve_as_format1(world, gamma)
    if np.array_equal(old_probabilities, probabilities(world, OPTIMAL, gamma)):
        return OPTIMAL
    return frozen(world, old_probabilities)


def _solve_as_format1(world: World, gamma: float) -> Floats:
    """Return format 1's optimal policy, from some sweeps of value iteration and then policy iteration."""
    discount = min(gamma, ALMOST_ONE)
    values = np.zeros(len(world.states))
    max_sweeps = min(len(world.states), 2 * sum(world.layout.cells.shape))
    for _ in range(max_sweeps):
        old_values = values
        values = best_values(world, action_values(world, old_values, discount))
        if np.array_equal(values, old_values):
            break

    policy = greedy(world, action_values(world, values, discount), TIE)
    policy = _iterate_policy(world, policy, discount)
    if gamma > discount:
        policy = _iterate_policy(world, policy, gamma)
    return policy


def _iterate_policy(world: World, policy: Floats, gamma: float) -> Floats:
    """Return the policy after improving it until it settles, would get worse, or runs out of rounds."""
    values = evaluate(world, policy, gamma)
    for _ in range(MAX_IMPROVEMENTS):
        q = action_values(world, values, gamma)
        has_no_value = np.isnan(values)[world.state_of]
        new_policy = np.where(has_no_value, policy, greedy(world, q, TIE))
        if np.array_equal(new_policy, policy):
            return policy

        new_values = evaluate(world, new_policy, gamma)
        tolerance = SOLVER_TOLERANCE * np.nanmax(np.abs(values), initial=0.0)
        is_as_good = new_values >= values - tolerance
        if np.any(np.isfinite(values) & ~is_as_good):
            return policy
        if np.allclose(new_values, values, rtol=TIE, atol=0, equal_nan=True):
            return new_policy
        policy = new_policy
        values = new_values
    return policy
