import math

import numpy as np
from helpers import driven, table_world
from pytest import approx

from tdlab import Lab, compare

CHOICE = (("A", "good", "end", 1, 4), ("A", "bad", "end", 1, 0))


def test_two_steps_by_hand():
    method = "actor-critic:alpha=.5,beta=.25"
    learner = driven(table_world(*CHOICE), method, "good")  # δ = 4, and π is even
    assert (learner.values[0], learner.workspace.memory.weights.tolist()) == (2, [0.5, -0.5])
    good = 1 / (1 + math.exp(-1))
    assert learner.behaviour == approx([good, 1 - good])
    assert learner.explain().pair_change == approx([good - 0.5, 0.5 - good])
    assert "from 50.0% to 73.1%" in learner.explain().who.sentence
    learner = driven(table_world(*CHOICE), method, "good bad")  # δ = -2
    assert learner.values[0] == 1
    assert learner.workspace.memory.weights == approx([0.5 + 0.5 * good, -0.5 - 0.5 * good])


def test_actions_are_drawn_from_the_softmax():
    lab = (
        Lab(table_world(*CHOICE), "actor-critic:beta=.25")
        .drive("good")
        .tune(beta=0, from_now=True)
        .step(5000)
    )
    assert lab.learners[0].pair_visits[0] / 5000 == approx(1 / (1 + math.exp(-1)), abs=0.02)


def test_huge_preferences_do_not_overflow():
    world = table_world(("A", "good", "end", 1, 1e9), ("A", "bad", "end", 1, -1e9))
    assert np.array_equal(Lab(world, "actor-critic:beta=1").step(50).learners[0].behaviour, [1, 0])


def test_the_cliff():
    (result,) = compare("cliff", "actor-critic", runs=100, episodes=500).results
    assert result.returns[400:].mean() == approx(-15.4, abs=0.4)
