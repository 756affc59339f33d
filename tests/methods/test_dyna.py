import numpy as np
from helpers import driven, table_world
from pytest import approx

from tdlab import Lab, compare
from tdlab.experiments.figures import find_figure


def test_with_no_planning_it_is_q_learning():
    dyna, plain = Lab("gridworld", ["dyna-q:planning=0", "q-learning"]).step(500).learners
    assert np.array_equal(dyna.q, plain.q)


def test_planning_by_hand():
    """With one pair known, each planned update goes half of the rest of the way again."""
    world = table_world(("A", "go", "end", 1, 8))
    workings = driven(world, "dyna-q:alpha=.5,planning=2", "go").explain(every=True).workings
    assert [(working.origin, working.new) for working in workings] == [
        ("real", 4),
        ("planned", 6),
        ("planned", 7),
    ]


def test_the_model_holds_each_pairs_last_outcome():
    world = table_world(("A", "go", "end", 0.5, 0), ("A", "go", "end", 0.5, 8))
    lab = Lab(world, "dyna-q:alpha=1,planning=1")
    seen = {(lab.step().learners[0].report.move.reward, lab.learners[0].q[0]) for _ in range(20)}
    assert seen == {(0, 0), (8, 8)}


def test_planning_carries_news_back_before_the_agent_returns():
    learner = Lab("corridor", "dyna-q:planning=1000,alpha=1").run(episodes=1).learners[0]
    assert learner.values == approx(learner.true_values)
    assert learner.explain().planned[:9].tolist() == [True] * 8 + [False]


def test_the_third_episode_in_the_maze():
    methods = [f"dyna-q:planning={steps}" for steps in (0, 5, 50)]
    lengths = [result.lengths[2] for result in compare("maze", methods, runs=300, episodes=3).results]
    assert lengths == approx([600, 60, 18], rel=0.2)


def test_figure_8_2():
    study = find_figure("8.2").start()
    study.comparison.wait()
    none, few, many = study.charts[0].series
    assert many.x[0] == 2
    assert none.y[:10].mean() > 5 * few.y[:10].mean() > 5 * many.y[:10].mean()
    assert [series.y[-10:].mean() for series in (none, few, many)] == approx([17] * 3, abs=2.5)
