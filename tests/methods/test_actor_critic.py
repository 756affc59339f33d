"""One-step actor-critic, with a softmax policy over action preferences."""

import math

import numpy as np
from helpers import driven, table_world
from pytest import approx

from tdlab import Lab, compare

GOOD_OR_BAD = (("A", "good", "end", 1, 4), ("A", "bad", "end", 1, 0))


def test_two_steps_match_a_hand_calculation():
    method = "actor-critic:alpha=.5,beta=.25"

    # On the first step, δ = 4 and both actions are equally likely.
    learner = driven(table_world(*GOOD_OR_BAD), method, "good")
    assert learner.values[0] == 2
    assert learner.workspace.memory.weights.tolist() == [0.5, -0.5]
    p_good = 1 / (1 + math.exp(-1))
    assert learner.behaviour == approx([p_good, 1 - p_good])
    assert learner.explain().pair_change == approx([p_good - 0.5, 0.5 - p_good])
    assert "from 50.0% to 73.1%" in learner.explain().who.sentence

    # On the second step, δ = -2.
    learner = driven(table_world(*GOOD_OR_BAD), method, "good bad")
    assert learner.values[0] == 1
    assert learner.workspace.memory.weights == approx([0.5 + 0.5 * p_good, -0.5 - 0.5 * p_good])


def test_actions_are_drawn_from_the_softmax():
    lab = Lab(table_world(*GOOD_OR_BAD), "actor-critic:beta=.25")
    lab.drive("good")  # This makes the preferences 0.5 and -0.5.
    lab.tune(beta=0, from_now=True)
    lab.step(5000)
    share_of_good = lab.learners[0].pair_visits[0] / 5000
    assert share_of_good == approx(1 / (1 + math.exp(-1)), abs=0.02)


def test_huge_preferences_do_not_overflow():
    world = table_world(("A", "good", "end", 1, 1e9), ("A", "bad", "end", 1, -1e9))
    learner = Lab(world, "actor-critic:beta=1").step(50).learners[0]
    assert np.array_equal(learner.behaviour, [1, 0])


def test_actor_critic_learns_a_near_optimal_return_on_the_cliff():
    (result,) = compare("cliff", "actor-critic", runs=100, episodes=500).results
    assert result.returns[400:].mean() == approx(-15.4, abs=0.4)
