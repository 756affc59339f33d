"""The optimal policy, held to plain value iteration."""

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


def winding(width, turns, near, far, **settings):
    """One long lane, with a prize beside the start and another at its far end."""
    rows = [["."] * width if row % 2 == 0 else ["#"] * width for row in range(2 * turns + 1)]
    for row in range(1, len(rows), 2):
        rows[row][-1 if row % 4 == 1 else 0] = "."
    rows[0][:2], rows[-1][0 if turns % 2 else -1] = [str(near), "S"], str(far)
    return build(Grid(map="\n".join(map(" ".join, rows)), **settings))


def value_iteration(world, gamma):
    values = np.zeros(len(world.states))
    for _ in range(100_000):
        values, old = exact.best_values(world, exact.action_values(world, values, gamma)), values
        if np.abs(values - old).max() < 1e-13:
            return values
    raise AssertionError("value iteration did not settle")


def solved(world, gamma):
    return exact.evaluate(world, optimal_policy(world, gamma), gamma)


def test_a_far_prize_beats_a_near_one():
    assert solved(winding(21, 10, 1, 100), 0.99)[1] == approx(100 * 0.99**238)


@given(
    st.integers(12, 30),
    st.integers(5, 12),
    st.sampled_from([2, 30, 1000]),
    st.sampled_from([0.9, 0.99, 0.999, 1]),
    st.sampled_from([0, 0.2]),
    st.sampled_from([0, -0.01]),
)
def test_long_routes_and_rival_prizes(width, turns, far, gamma, slip, step):
    world = winding(width, turns, 1, far, slip=slip, step=step)
    assert solved(world, gamma) == approx(value_iteration(world, gamma), rel=1e-8, abs=1e-9)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.99, 1]), st.sampled_from([0, 0.2, 2 / 3]))
def test_random_maps(seed, gamma, slip):
    chance = random.Random(seed)
    cells = [[chance.choice([*"........#", "-1", "3", "H"]) for _ in range(7)] for _ in range(7)]
    cells[0][0], cells[-1][-1] = "S", "10"
    world = build(Grid(map="\n".join(map(" ".join, cells)), slip=slip))
    assert solved(world, gamma) == approx(value_iteration(world, gamma), abs=1e-7)


@pytest.mark.parametrize(("world", "steps"), [("room", 14), ("maze", 14), ("corridor", 9)])
def test_without_discounting_ties_go_to_what_ends_sooner(world, steps):
    assert Lab(world, "td0", gamma=1, policy="optimal").learners[0].task.episode_length == approx(steps)


def test_a_gain_that_the_slightest_discount_would_hide():
    lane = [(str(cell), "on", str(cell + 1), 1, 0) for cell in range(100)]
    world = table_world(
        ("A", "now", "end", 1, 1), ("A", "on", "0", 1, 0), *lane, ("100", "on", "end", 1, 1.000001)
    )
    assert solved(world, 1)[0] == 1.000001


def test_never_ending_can_be_best_and_a_paying_loop_has_no_value():
    assert solved(table_world(("A", "stay", "A", 1, 0), ("A", "leave", "end", 1, -1)), 1)[0] == 0
    assert np.isnan(solved(table_world(("A", "stay", "A", 1, 1e-3), ("A", "leave", "end", 1, 1e6)), 1)[0])


def test_tied_actions_are_not_mixed_into_a_loop_with_no_value():
    rows = [("A", "on", "B", 1, 1), ("B", "back", "A", 1, -1), ("B", "rest", "B", 1, 0)]
    assert solved(table_world(*rows), 1).tolist() == [1, 0]
