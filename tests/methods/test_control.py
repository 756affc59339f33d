"""The control methods match hand calculations and the textbook's examples."""

import numpy as np
import pytest
from helpers import assert_same, driven, fresh, learn, table_world
from pytest import approx

from tdlab import InputError, Lab, compare, open_lab
from tdlab.envs.world import GOES_ON
from tdlab.experiments.figures import find_figure
from tdlab.lab.greedy import from_start, greedy_curve, greedy_route, policy_value
from tdlab.learning.agents import EpsilonGreedy
from tdlab.learning.chance import Chance, stream_of
from tdlab.learning.policies import frozen
from tdlab.learning.records import NO_ENTRY
from tdlab.methods import METHODS

CONTROL_METHODS = [name for name, method in METHODS.items() if method.purpose.chooses_actions]
CLIFF_START = 36
FORK = (("A", "on", "B", 1, 0), ("B", "good", "end", 1, 4), ("B", "bad", "end", 1, 1))


@pytest.mark.parametrize(
    ("world", "value"), [("cliff", -13), ("windy", -15), ("maze", 0.95**13), ("maxbias", 0), ("taxi", 6.3275)]
)
def test_the_optimal_value_from_the_start_of_each_world(world, value):
    task = Lab(world).learners[0].task
    assert from_start(task, task.truth) == approx(value, abs=5e-5)


def test_a_fall_from_the_cliff_costs_100_and_does_not_end_the_episode():
    move = driven("cliff", "sarsa", "right").report.move
    assert move.reward == -100
    assert move.landed == CLIFF_START
    assert move.ending == GOES_ON


@pytest.mark.parametrize(
    ("control", "prediction"),
    [("mc-control", "mc"), ("sarsa", "td0"), ("nstep-sarsa", "nstep"), ("sarsa-lambda", "tdlambda")],
)
def test_with_only_one_action_control_is_the_same_as_prediction(control, prediction):
    episodes = [["A", 0, "B", 2, "A", 0, "C", 1, "B", 0, "C", 3], ["B", 2, "A", 0, "B"], ["C", 1]]
    assert learn(control, episodes, gamma=0.9) == learn(prediction, episodes, gamma=0.9)


def test_each_one_step_target_matches_a_hand_calculation():
    """After two episodes, Q(B, ·) is 4 and 1. With α = 1, the third sets Q(A, on) to its target."""
    world = table_world(*FORK)

    def target_of(method, **settings):
        """Return Q(A, on) after the first step of the third episode."""
        return driven(world, method, "on good on bad on", **settings).q[0]

    assert target_of("q-learning:alpha=1,epsilon=1") == 4
    assert target_of("expected-sarsa:alpha=1,epsilon=.2") == approx(0.9 * 4 + 0.1 * 1)
    assert target_of("sarsa:alpha=1,epsilon=0") == 4
    exploring_targets = {target_of("sarsa:alpha=1,epsilon=1", seed=seed) for seed in range(9)}
    assert exploring_targets == {1, 4}


def test_sarsa_takes_the_action_that_its_target_used():
    lab = Lab("cliff", "sarsa:epsilon=.5")
    for _ in range(60):
        pair_in_target = lab.step().learners[0].report.rows[-1]["bootstrap_entry"]
        next_pair_taken = lab.step().learners[0].report.move.pair
        assert pair_in_target in (NO_ENTRY, next_pair_taken)


def test_first_visit_control_counts_visits_to_pairs_and_not_to_states():
    world = table_world(("A", "left", "A", 1, 0), ("A", "right", "end", 1, 1))
    assert driven(world, "mc-control:alpha=1/n", "left right").q.tolist() == [1, 1]


def test_watkins_q_lambda_does_not_pass_an_exploratory_actions_error_to_earlier_pairs():
    world = table_world(*FORK)
    method = "q-lambda:alpha=.5,lambda=1"
    before = driven(world, method, "on good on").q[0]
    after_exploring = driven(world, method, "on good on bad").q[0]
    after_greedy_action = driven(world, method, "on good on good").q[0]
    assert after_exploring == before
    assert after_greedy_action == before + 0.5 * (4 - 2)


def test_epsilon_greedy_breaks_ties_evenly_among_the_best_actions():
    Q = Lab("room", "sarsa").learners[0].workspace.values
    Q.weights[:4] = [2, 2, 0, 0]
    state = 0
    epsilon = 0.1
    actions = []
    for step in range(6000):
        chance = Chance(stream_of(0, 0), step)
        actions.append(EpsilonGreedy().choose(Q, state, epsilon, chance).action)
    assert np.bincount(actions) / len(actions) == approx([0.475, 0.475, 0.025, 0.025], abs=0.015)


def test_double_q_reports_the_mean_of_its_tables():
    learner = Lab("maxbias", "double-q", init=1).step(200).learners[0]
    Q1, Q2 = (table.weights for table in learner.workspace.memory)
    assert learner.q == approx((Q1 + Q2) / 2)
    assert not np.array_equal(Q1, Q2)


def test_epsilon_decays_with_the_number_of_episodes():
    learner = Lab("cliff", "sarsa:epsilon=.5,decay=.1").run(episodes=10).learners[0]
    assert learner.epsilon == 0.25


@pytest.mark.parametrize("world", ["gridworld", "cliff", "frozenlake", "jumps"])
def test_value_iteration_and_policy_iteration_reach_the_optimal_values(world):
    lab = Lab(world, ["value-iteration", "policy-iteration"]).step(3000)
    value_iteration, policy_iteration = lab.learners
    assert value_iteration.rms < 1e-6
    assert policy_iteration.rms < 1e-6
    assert policy_iteration.explain().figures["stable"]
    task = policy_iteration.task
    optimal_value = from_start(task, policy_iteration.true_values)
    assert policy_value(task, policy_iteration.greedy) == approx(optimal_value)


def test_policy_iteration_improves_the_policy_only_after_its_evaluation_sweeps():
    lab = Lab("corners", "policy-iteration:sweeps=3").step(3)
    assert set(lab.learners[0].greedy) == {0.25}
    assert lab.learners[0].q.reshape(-1, 4)[0].mean() == -2.4375
    assert lab.step().learners[0].explain().figures["improvements"] == 1
    assert lab.learners[0].greedy[:4].tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("name", CONTROL_METHODS)
def test_a_control_method_replays_exactly_after_driving_tuning_rewinding_and_saving(name):
    lab = Lab("gridworld", ["td0", name]).step(90)
    lab.drive("left", lead=1)
    lab.tune(gamma=0.9, from_now=True)
    lab.step(70).back(20)
    assert_same(lab, fresh(lab))

    lab.save("lab.toml")
    assert_same(open_lab("lab.toml"), lab)

    control_method_alone = Lab(lab.setup.only(1)).go_to(lab.steps).learners[0]
    assert np.array_equal(control_method_alone.q, lab.learners[1].q)


def test_q_learning_walks_the_cliffs_edge_and_its_policy_can_be_evaluated():
    learner = Lab("cliff", "q-learning:alpha=.5").run(episodes=500).learners[0]
    route = greedy_route(learner)
    assert len(route.pairs) == 13
    assert route.ending == "ends"

    episodes, policy_values = list(greedy_curve(learner))[-1]
    assert episodes[-1] == 500
    assert policy_values[-1] == -13
    assert policy_values[0] == approx(Lab("cliff", "td0", policy="uniform").true_values[CLIFF_START])

    policy = str(frozen(learner.setup.world, learner.greedy))
    evaluator = Lab("cliff", "mc:alpha=1", policy=policy).run(episodes=1).learners[0]
    assert evaluator.values[CLIFF_START] == -13


def test_an_agent_that_never_finds_the_goal_does_not_hang():
    world = table_world(("A", "stay", "A", 1, 1), ("A", "leave", "end", 1, -1), gamma=0.5)
    with pytest.raises(InputError, match="without an end"):
        Lab(world, "q-learning:epsilon=0").run(episodes=50)
    with pytest.raises(InputError, match="without an end"):
        compare(world, "q-learning:epsilon=0", runs=2, episodes=50)


def results_of(name):
    """Run the experiment behind one of the textbook's figures, and return each method's result."""
    study = find_figure(name).start()
    study.comparison.wait()
    return study.comparison.results


def test_sarsa_crosses_the_windy_gridworld_in_about_23_steps_in_example_6_5():
    sarsa = results_of("example-6.5")[0]
    assert sarsa.lengths[-60:].mean() == approx(23, abs=2)


def test_sarsa_earns_more_than_q_learning_on_the_cliff_in_example_6_6():
    late_returns = [result.returns[400:].mean() for result in results_of("example-6.6")]
    assert late_returns == approx([-27, -50], abs=2)


def test_sarsas_greedy_route_on_the_cliff_loops_in_a_minority_of_runs():
    endings = []
    for seed in range(140):
        learner = Lab("cliff", "sarsa:alpha=.5", seed=seed).run(episodes=500).learners[0]
        endings.append(greedy_route(learner).ending)
    assert 10 <= endings.count("loops") <= 32


def test_double_q_learning_avoids_maximisation_bias_in_figure_6_5():
    # An episode has two steps if it goes left, and otherwise one.
    q_learning_left, double_q_left = (result.lengths - 1 for result in results_of("figure-6.5"))
    assert q_learning_left.max() == approx(0.94, abs=0.015)
    assert q_learning_left[-1] == approx(0.12, abs=0.015)
    assert double_q_left[-1] == approx(0.07, abs=0.015)
