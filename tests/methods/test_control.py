import numpy as np
import pytest
from helpers import assert_same, driven, fresh, learn, table_world
from pytest import approx

from tdlab import InputError, Lab, compare, open_lab
from tdlab.experiments.figures import find_figure
from tdlab.lab.greedy import from_start, greedy_curve, greedy_route, policy_value
from tdlab.learning.agents import EpsilonGreedy
from tdlab.learning.chance import Chance, stream_of
from tdlab.learning.policies import frozen
from tdlab.methods import METHODS

CONTROL = [name for name, method in METHODS.items() if method.purpose.chooses_actions]
FORK = (("A", "on", "B", 1, 0), ("B", "good", "end", 1, 4), ("B", "bad", "end", 1, 1))


@pytest.mark.parametrize(
    ("world", "value"), [("cliff", -13), ("windy", -15), ("maze", 0.95**13), ("maxbias", 0), ("taxi", 6.3275)]
)
def test_optimal_values(world, value):
    task = Lab(world).learners[0].task
    assert from_start(task, task.truth) == approx(value, abs=5e-5)


def test_a_fall_costs_100_and_does_not_end_the_episode():
    move = driven("cliff", "sarsa", "right").report.move
    assert (move.reward, move.landed, move.ending) == (-100, 36, 0)


@pytest.mark.parametrize(
    ("control", "prediction"),
    [("mc-control", "mc"), ("sarsa", "td0"), ("nstep-sarsa", "nstep"), ("sarsa-lambda", "tdlambda")],
)
def test_with_only_one_action_control_is_the_same_as_prediction(control, prediction):
    episodes = [["A", 0, "B", 2, "A", 0, "C", 1, "B", 0, "C", 3], ["B", 2, "A", 0, "B"], ["C", 1]]
    assert learn(control, episodes, gamma=0.9) == learn(prediction, episodes, gamma=0.9)


def test_each_target_by_hand():
    """After two episodes Q(B, ·) is 4 and 1; the third moves Q(A) all the way to its target."""
    actions, world = "on good on bad on", table_world(*FORK)
    assert driven(world, "q-learning:alpha=1,epsilon=1", actions).q[0] == 4
    assert driven(world, "expected-sarsa:alpha=1,epsilon=.2", actions).q[0] == approx(0.9 * 4 + 0.1 * 1)
    assert driven(world, "sarsa:alpha=1,epsilon=0", actions).q[0] == 4
    assert {driven(world, "sarsa:alpha=1,epsilon=1", actions, seed=seed).q[0] for seed in range(9)} == {1, 4}


def test_sarsa_takes_the_action_that_its_target_used():
    lab = Lab("cliff", "sarsa:epsilon=.5")
    for _ in range(60):
        used = lab.step().learners[0].report.rows[-1]["bootstrap_entry"]
        assert used in (-1, lab.step().learners[0].report.move.pair)


def test_first_visit_control_is_keyed_on_the_pair():
    world = table_world(("A", "left", "A", 1, 0), ("A", "right", "end", 1, 1))
    assert driven(world, "mc-control:alpha=1/n", "left right").q.tolist() == [1, 1]


def test_watkins_cut_keeps_an_explored_reward_from_earlier_pairs():
    world, method = table_world(*FORK), "q-lambda:alpha=.5,lambda=1"
    before = driven(world, method, "on good on").q[0]
    assert driven(world, method, "on good on bad").q[0] == before
    assert driven(world, method, "on good on good").q[0] == before + 0.5 * (4 - 2)


def test_ties_are_broken_among_the_tied():
    Q = Lab("room", "sarsa").learners[0].workspace.values
    Q.weights[:4] = [2, 2, 0, 0]
    picks = [EpsilonGreedy().choose(Q, 0, 0.1, Chance(stream_of(0, 0), step)).action for step in range(6000)]
    assert np.bincount(picks) / 6000 == approx([0.475, 0.475, 0.025, 0.025], abs=0.015)


def test_double_q_reports_the_mean_of_its_tables():
    learner = Lab("maxbias", "double-q", init=1).step(200).learners[0]
    Q1, Q2 = (table.weights for table in learner.workspace.memory)
    assert learner.q == approx((Q1 + Q2) / 2)
    assert not np.array_equal(Q1, Q2)


def test_epsilon_can_decay():
    assert Lab("cliff", "sarsa:epsilon=.5,decay=.1").run(episodes=10).learners[0].epsilon == 0.25


@pytest.mark.parametrize("world", ["gridworld", "cliff", "frozenlake", "jumps"])
def test_planners_reach_the_optimal_values(world):
    value, policy = Lab(world, ["value-iteration", "policy-iteration"]).step(3000).learners
    assert max(value.rms, policy.rms) < 1e-6
    assert policy.explain().figures["stable"]
    assert policy_value(policy.task, policy.greedy) == approx(from_start(policy.task, policy.true_values))


def test_policy_iteration_takes_turns():
    lab = Lab("corners", "policy-iteration:sweeps=3").step(3)
    assert set(lab.learners[0].greedy) == {0.25}
    assert lab.learners[0].q.reshape(-1, 4)[0].mean() == -2.4375
    assert lab.step().learners[0].explain().figures["improvements"] == 1
    assert lab.learners[0].greedy[:4].tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("name", CONTROL)
def test_back_tuning_driving_and_saving_work(name):
    lab = (
        Lab("gridworld", ["td0", name])
        .step(90)
        .drive("left", lead=1)
        .tune(gamma=0.9, from_now=True)
        .step(70)
        .back(20)
    )
    assert_same(lab, fresh(lab))
    lab.save("lab.toml")
    assert_same(open_lab("lab.toml"), lab)
    assert np.array_equal(Lab(lab.setup.only(1)).go_to(lab.steps).learners[0].q, lab.learners[1].q)


def test_q_learning_walks_the_edge_and_its_policy_can_be_evaluated():
    learner = Lab("cliff", "q-learning:alpha=.5").run(episodes=500).learners[0]
    route = greedy_route(learner)
    assert (len(route.pairs), route.ending) == (13, "ends")
    *_, (episodes, worth) = greedy_curve(learner)
    assert (episodes[-1], worth[-1]) == (500, -13)
    assert worth[0] == approx(Lab("cliff", "td0", policy="uniform").true_values[36])
    policy = str(frozen(learner.setup.world, learner.greedy))
    assert Lab("cliff", "mc:alpha=1", policy=policy).run(episodes=1).learners[0].values[36] == -13


def test_an_agent_that_never_finds_the_goal_does_not_hang():
    world = table_world(("A", "stay", "A", 1, 1), ("A", "leave", "end", 1, -1), gamma=0.5)
    with pytest.raises(InputError, match="without an end"):
        Lab(world, "q-learning:epsilon=0").run(episodes=50)
    with pytest.raises(InputError, match="without an end"):
        compare(world, "q-learning:epsilon=0", runs=2, episodes=50)


def results_of(name):
    study = find_figure(name).start()
    study.comparison.wait()
    return study.comparison.results


def test_example_6_5():
    assert results_of("example-6.5")[0].lengths[-60:].mean() == approx(23, abs=2)


def test_example_6_6():
    assert [result.returns[400:].mean() for result in results_of("example-6.6")] == approx([-27, -50], abs=2)
    labs = (Lab("cliff", "sarsa:alpha=.5", seed=seed).run(episodes=500) for seed in range(140))
    assert 10 <= sum(greedy_route(lab.learners[0]).ending == "loops" for lab in labs) <= 32


def test_figure_6_5():
    single, double = (result.lengths - 1 for result in results_of("figure-6.5"))
    assert (single.max(), single[-1], double[-1]) == approx((0.94, 0.12, 0.07), abs=0.015)
