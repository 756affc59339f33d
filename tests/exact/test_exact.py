"""The exact values of policies agree with published values, and with cases that are worked by hand."""

import numpy as np
import pytest
from helpers import table_world
from pytest import approx

from tdlab import Lab, exact

GRID_VALUES = {0: 0.812, 1: 0.868, 2: 0.918, 4: 0.762, 6: 0.660, 8: 0.705, 9: 0.655, 10: 0.611, 11: 0.388}


@pytest.mark.parametrize(
    ("world", "settings", "expected", "tolerance"),
    [
        ("gridworld", {"policy": "optimal"}, GRID_VALUES, 5e-4),
        ("gridworld", {}, {8: 0.6060}, 5e-5),
        (
            "gridworld",
            {"policy": "optimal", "gamma": 0.9, "options": {"step": 0, "pay": "exit"}},
            {8: 0.4907, 3: 1},
            5e-5,
        ),
        ("corridor", {}, {s: 10 * 0.95 ** (8 - s) for s in range(9)}, 1e-12),
        ("corridor", {"policy": "uniform"}, {0: 0.989, 8: 7.635}, 5e-4),
        ("corridor", {"gamma": 1, "options": {"step": -1, "prize": 0}}, {0: -9}, 1e-12),
        ("walk", {}, {s: s / 6 for s in range(1, 6)}, 1e-12),
        ("walk19", {}, {s: s / 10 - 1 for s in range(1, 20)}, 1e-12),
        ("frozenlake", {}, {0: 0.012356, 14: 0.433579}, 5e-7),
        ("FrozenLake-v1", {"policy": "optimal"}, {0: 0.542026}, 5e-7),
        ("frozenlake", {"policy": "optimal", "gamma": 1}, {0: 14 / 17}, 1e-9),
        ("frozenlake8x8", {"policy": "optimal"}, {0: 0.414640}, 5e-7),
        ("corners", {}, dict(enumerate([0, -14, -20, -22, -14, -18, -20, -20])), 1e-9),
        ("jumps", {}, dict(enumerate([3.309, 8.789, 4.428, 5.322, 1.492])), 5e-4),
        ("CliffWalking-v1", {"policy": "optimal"}, {36: -13}, 1e-9),
        ("room", {"policy": "optimal", "options": {"size": 100}}, {0: 0.95**197}, 1e-15),
        ("room", {"policy": "optimal", "gamma": 1, "options": {"size": 30}}, {0: 1}, 1e-9),
    ],
)
def test_true_values_match_published_and_computed_ones(world, settings, expected, tolerance):
    true_values = Lab(world, **settings).true_values
    actual = {state: true_values[state] for state in expected}
    assert actual == approx(expected, abs=tolerance)


def test_an_endless_loop_with_rewards_has_no_value_without_discounting():
    assert np.isnan(Lab("jumps", gamma=1).true_values).all()
    assert np.isnan(Lab("jumps", gamma=1, policy="optimal").true_values).all()

    # Only the top row reaches a corner by going left. The other rows walk into the wall for ever.
    values = Lab("corners", policy="left").true_values
    assert values[:4] == approx([0, -1, -2, -3])
    assert np.isnan(values[4:15]).all()


def test_an_endless_loop_with_no_rewards_is_worth_zero():
    assert not Lab("corridor", policy="left", gamma=1).true_values.any()
    world = table_world(("A", "go", "B", 0.5, 3), ("A", "go", "end", 0.5, 1), ("B", "go", "B", 1, 0))
    assert Lab(world).true_values[:2] == approx([2, 0])


def test_episodes_too_long_to_solve_accurately_have_no_value():
    lab = Lab("corridor", policy="left:epsilon=0.1", gamma=1, options={"length": 40, "step": -1})
    assert np.isnan(lab.true_values[:-1]).all()
    assert "too long" in lab.learners[0].task.no_value


def test_tied_optimal_actions_are_equally_likely():
    lab = Lab("room", policy="optimal:epsilon=0.1")
    assert lab.learners[0].task.probabilities[:4] == approx([0.025, 0.475, 0.475, 0.025])


def test_sparse_and_dense_solvers_agree(monkeypatch):
    task = Lab("frozenlake8x8").learners[0].task
    monkeypatch.setattr(exact.linear_systems, "DENSE_STATES", 0)
    assert exact.evaluate(task.world, task.probabilities, 0.99) == approx(task.truth, abs=1e-14)
