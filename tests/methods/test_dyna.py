"""Dyna-Q, which follows each real step with planned updates from a learned model."""

import numpy as np
from helpers import driven, table_world
from pytest import approx

from tdlab import Lab, compare
from tdlab.experiments.figures import find_figure


def test_dyna_q_with_no_planning_is_q_learning():
    dyna, q_learning = Lab("gridworld", ["dyna-q:planning=0", "q-learning"]).step(500).learners
    assert np.array_equal(dyna.q, q_learning.q)


def test_each_planned_update_halves_the_remaining_error_of_the_only_known_pair():
    world = table_world(("A", "go", "end", 1, 8))
    learner = driven(world, "dyna-q:alpha=.5,planning=2", "go")
    updates = [(working.origin, working.new) for working in learner.explain(every=True).workings]
    assert updates == [("real", 4), ("planned", 6), ("planned", 7)]


def test_the_model_holds_each_pairs_last_outcome():
    world = table_world(("A", "go", "end", 0.5, 0), ("A", "go", "end", 0.5, 8))
    lab = Lab(world, "dyna-q:alpha=1,planning=1")
    rewards_and_estimates = set()
    for _ in range(20):
        learner = lab.step().learners[0]
        rewards_and_estimates.add((learner.report.move.reward, learner.q[0]))
    assert rewards_and_estimates == {(0, 0), (8, 8)}


def test_planning_updates_earlier_states_before_the_agent_revisits_them():
    learner = Lab("corridor", "dyna-q:planning=1000,alpha=1").run(episodes=1).learners[0]
    assert learner.values == approx(learner.true_values)
    assert learner.explain().planned[:9].tolist() == [True] * 8 + [False]


def test_more_planning_shortens_the_third_episode_in_the_maze():
    methods = [f"dyna-q:planning={steps}" for steps in (0, 5, 50)]
    results = compare("maze", methods, runs=300, episodes=3).results
    third_episode_lengths = [result.lengths[2] for result in results]
    assert third_episode_lengths == approx([600, 60, 18], rel=0.2)


def test_figure_8_2_shows_planning_learn_sooner_and_reach_the_same_episode_length():
    study = find_figure("8.2").start()
    study.comparison.wait()
    curves = study.charts[0].series
    no_planning, five_steps, fifty_steps = curves
    assert fifty_steps.x[0] == 2
    assert no_planning.y[:10].mean() > 5 * five_steps.y[:10].mean()
    assert five_steps.y[:10].mean() > fifty_steps.y[:10].mean()
    for curve in curves:
        assert curve.y[-10:].mean() == approx(17, abs=2.5)
