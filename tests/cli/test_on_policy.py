"""On-policy control is scored against the optimal values, and every display of the score says so."""

import numpy as np
import pytest
from pytest import approx
from student import Student

from tdlab import Lab, compare, exact
from tdlab.experiments.comparison_charts import error_curves, spread
from tdlab.lab.on_policy import best_epsilon_greedy_q, learns_exploring_policy, scoring_note
from tdlab.methods import METHODS

ON_POLICY = ["mc-control", "sarsa", "expected-sarsa", "nstep-sarsa", "sarsa-lambda", "actor-critic"]
AIM_AT_OPTIMAL = [
    "prioritised-sweeping",
    "q-learning",
    "double-q",
    "q-lambda",
    "dyna-q",
    "value-iteration",
    "policy-iteration",
]
SCORING_NOTE = "an exploring policy, so"


def test_every_control_method_is_classified_as_on_policy_or_as_aiming_at_optimal():
    control = [name for name, method in METHODS.items() if method.purpose.chooses_actions]
    assert sorted(control) == sorted(ON_POLICY + AIM_AT_OPTIMAL)
    specs = {name: Lab("gridworld", name).learners[0].spec for name in control}
    assert {name for name in control if learns_exploring_policy(specs[name])} == set(ON_POLICY)


@pytest.mark.parametrize("world", ["cliff", "gridworld", "jumps"])
def test_the_best_epsilon_greedy_values_agree_with_value_iteration(world):
    task = Lab(world, "sarsa").learners[0].task
    q = np.zeros(len(task.world.state_of))
    for _ in range(1000):
        policy = exact.softened(task.world, exact.greedy(task.world, q), 0.1)
        values = np.bincount(task.world.state_of, policy * q, len(task.world.states))
        q = exact.action_values(task.world, values, task.gamma)
    assert best_epsilon_greedy_q(task, 0.1) == approx(q)


def test_a_converged_method_is_near_what_it_aims_at_and_far_from_optimal(tdlab):
    line = "run corridor -m expected-sarsa:epsilon=0.5 -m q-learning:epsilon=0.5 --alpha 1 --episodes 500"
    on_policy, off_policy = tdlab(line + " --json")["learners"]
    assert on_policy["rms"] > 1
    assert on_policy["on_policy_rms"] == approx(0, abs=1e-6)
    assert off_policy["rms"] == approx(0, abs=1e-6)
    assert on_policy["on_policy_values"] == approx(on_policy["values"])
    assert "on_policy_rms" not in off_policy


@pytest.mark.parametrize("method", ON_POLICY)
def test_the_score_is_explained_wherever_it_is_shown(tdlab, method):
    assert SCORING_NOTE in tdlab(f"run gridworld -m {method} --episodes 2")
    assert SCORING_NOTE in Student("gridworld", method).words
    comparison = compare("gridworld", method, runs=2, episodes=2)
    assert SCORING_NOTE in error_curves(comparison).warning
    assert SCORING_NOTE in spread(comparison).warning
    assert SCORING_NOTE in repr(comparison)


def test_the_note_fits_one_row_and_names_the_methods_that_it_can():
    specs = {name: Lab("gridworld", name).learners[0].spec for name in ON_POLICY}
    for first in specs.values():
        assert first.method.title in scoring_note([first])
        for second in specs.values():
            assert len(scoring_note([first, second])) <= 80
    assert scoring_note([specs["sarsa"]]) == (
        "SARSA learns the values of an exploring policy, so RMS error may stay above 0."
    )
    assert "SARSA and SARSA(λ)" in scoring_note([specs["sarsa"], specs["sarsa-lambda"]])


def test_compare_gives_the_value_that_sarsa_aims_at(tdlab):
    line = "compare cliff -m sarsa -m q-learning --runs 2 --episodes 2 --state 28"
    sarsa, q_learning = tdlab(line + " --json")["learners"]
    assert sarsa["on_policy_value"] == approx(-11.974, abs=1e-3)
    assert q_learning["on_policy_value"] is None
    assert "Against the best ε-greedy value, -12.0, the bias of 1" in tdlab(line)


@pytest.mark.parametrize("method", ["q-learning", "sarsa:epsilon=0", "td0"])
def test_a_method_that_aims_at_the_truth_needs_no_note(tdlab, method):
    assert SCORING_NOTE not in tdlab(f"run gridworld -m {method} --steps 20")
    assert SCORING_NOTE not in Student("gridworld", method).words
