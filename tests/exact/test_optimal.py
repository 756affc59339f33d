"""The optimal policy's values agree with plain value iteration, and ties are broken safely."""

import random

import numpy as np
import pytest
from helpers import table_world
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tdlab import Lab, exact
from tdlab.envs.description import Grid
from tdlab.envs.loading import build
from tdlab.exact.optimal import optimal_policy


def winding_lane(width, turns, near_reward, far_reward, **settings):
    """Return a map with one long, winding lane, which has an exit beside the start and one at its far end."""
    rows = [["."] * width]
    for turn in range(turns):
        wall = ["#"] * width
        gap_column = -1 if turn % 2 == 0 else 0
        wall[gap_column] = "."
        rows.append(wall)
        rows.append(["."] * width)
    rows[0][0] = str(near_reward)
    rows[0][1] = "S"
    far_column = -1 if turns % 2 == 0 else 0
    rows[-1][far_column] = str(far_reward)
    return grid_world(rows, **settings)


def grid_world(rows, **settings):
    """Return the world whose map has these rows of symbols."""
    lines = [" ".join(row) for row in rows]
    return build(Grid(map="\n".join(lines), **settings))


def value_iteration(world, gamma):
    """Return the optimal state values by plain value iteration, as an independent reference."""
    values = np.zeros(len(world.states))
    for _ in range(100_000):
        old_values = values
        values = exact.best_values(world, exact.action_values(world, old_values, gamma))
        if np.abs(values - old_values).max() < 1e-13:
            return values
    raise AssertionError("value iteration did not settle")


def optimal_values(world, gamma):
    """Return the state values of the policy that `optimal_policy` finds."""
    return exact.evaluate(world, optimal_policy(world, gamma), gamma)


def test_a_large_distant_reward_beats_a_small_near_one():
    world = winding_lane(width=21, turns=10, near_reward=1, far_reward=100)
    start = 1
    assert optimal_values(world, gamma=0.99)[start] == approx(100 * 0.99**238)


@given(
    st.integers(12, 30),
    st.integers(5, 12),
    st.sampled_from([2, 30, 1000]),
    st.sampled_from([0.9, 0.99, 0.999, 1]),
    st.sampled_from([0, 0.2]),
    st.sampled_from([0, -0.01]),
)
def test_long_lanes_with_two_exits_match_value_iteration(width, turns, far_reward, gamma, slip, step):
    world = winding_lane(width, turns, near_reward=1, far_reward=far_reward, slip=slip, step=step)
    assert optimal_values(world, gamma) == approx(value_iteration(world, gamma), rel=1e-8, abs=1e-9)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.99, 1]), st.sampled_from([0, 0.2, 2 / 3]))
def test_random_maps_match_value_iteration(seed, gamma, slip):
    generator = random.Random(seed)
    symbols = [*"........#", "-1", "3", "H"]
    rows = [[generator.choice(symbols) for _ in range(7)] for _ in range(7)]
    rows[0][0] = "S"
    rows[-1][-1] = "10"
    world = grid_world(rows, slip=slip)
    assert optimal_values(world, gamma) == approx(value_iteration(world, gamma), abs=1e-7)


@pytest.mark.parametrize(("world", "steps"), [("room", 14), ("maze", 14), ("corridor", 9)])
def test_without_discounting_ties_go_to_the_action_that_ends_sooner(world, steps):
    task = Lab(world, "td0", gamma=1, policy="optimal").learners[0].task
    assert task.episode_length == approx(steps)


def test_a_gain_is_found_that_the_slightest_discount_would_hide():
    lane = [(str(cell), "on", str(cell + 1), 1, 0) for cell in range(100)]
    world = table_world(
        ("A", "now", "end", 1, 1), ("A", "on", "0", 1, 0), *lane, ("100", "on", "end", 1, 1.000001)
    )
    assert optimal_values(world, gamma=1)[0] == 1.000001


def test_never_ending_can_be_optimal():
    world = table_world(("A", "stay", "A", 1, 0), ("A", "leave", "end", 1, -1))
    assert optimal_values(world, gamma=1)[0] == 0


def test_a_loop_with_a_positive_reward_has_no_optimal_value():
    world = table_world(("A", "stay", "A", 1, 1e-3), ("A", "leave", "end", 1, 1e6))
    assert np.isnan(optimal_values(world, gamma=1)[0])


def test_tied_actions_are_not_mixed_into_a_loop_with_no_value():
    world = table_world(("A", "on", "B", 1, 1), ("B", "back", "A", 1, -1), ("B", "rest", "B", 1, 0))
    assert optimal_values(world, gamma=1).tolist() == [1, 0]
