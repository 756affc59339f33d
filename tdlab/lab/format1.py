"""Opening a lab of format 1, in which `optimal` could mean another policy.

Its solver spread evenly over all tied actions, and stopped after 100 improvements. Where that gives
another policy than today's, the lab is given that policy outright, and so replays as it was saved.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.exact import TIE, action_values, best_values, evaluate, greedy
from tdlab.lab.setup import Change, Setup
from tdlab.learning.policies import OPTIMAL, Policy, frozen, probabilities

NOTE = "This lab keeps the policy that it was saved with, which is not today's optimal one."


def migrated(setup: Setup) -> Setup:
    world = setup.world
    if not world.has_model or OPTIMAL.name in world.policies:
        return setup
    meant = cache(partial(_meant, world))
    if setup.init.rest == "true" and setup.any_control and (best := meant(setup.gamma)) != OPTIMAL:
        setup = replace(setup, init_policy=best)
    if setup.all_control:
        return setup
    steps = sorted({0, *(change.step for change in setup.changes if change.learner is None)})
    followed = {}
    for step in steps:
        now = setup.at(step)
        is_optimal = now.policy.name == OPTIMAL.name
        followed[step] = replace(meant(now.gamma), epsilon=now.policy.epsilon) if is_optimal else now.policy
    if any(policy != setup.at(step).policy for step, policy in followed.items()):
        world.note = NOTE
        for step, policy in followed.items():
            setup = setup.changed(Change(step, "policy", str(policy)))
    return setup


def _meant(world: World, gamma: float) -> Policy:
    old = _solve(world, gamma)
    return OPTIMAL if np.array_equal(old, probabilities(world, OPTIMAL, gamma)) else frozen(world, old)


def _solve(world: World, gamma: float) -> Floats:
    discount = min(gamma, 1 - 1e-7)
    values = np.zeros(len(world.states))
    for _ in range(min(len(values), 2 * sum(world.layout.cells.shape))):
        values, old = best_values(world, action_values(world, values, discount)), values
        if np.array_equal(values, old):
            break
    policy = _improve(world, greedy(world, action_values(world, values, discount), TIE), discount)
    return _improve(world, policy, gamma) if gamma > discount else policy


def _improve(world: World, policy: Floats, gamma: float) -> Floats:
    values = evaluate(world, policy, gamma)
    for _ in range(100):
        q = action_values(world, values, gamma)
        better = np.where(np.isnan(values)[world.state_of], policy, greedy(world, q, TIE))
        if np.array_equal(better, policy):
            break
        gains = evaluate(world, better, gamma)
        slack = 1e-7 * np.nanmax(np.abs(values), initial=0.0)
        if np.any(np.isfinite(values) & ~(gains >= values - slack)):
            break
        settled = np.allclose(gains, values, rtol=TIE, atol=0, equal_nan=True)
        policy, values = better, gains
        if settled:
            break
    return policy
