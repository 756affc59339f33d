"""Driving the agent, searching a learner's past and future, and examining its targets."""

import numpy as np
import pytest
from helpers import assert_same, fresh, table_world
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tdlab import InputError, Lab
from tdlab.exact.targets import Targets
from tdlab.lab.held_episode import HeldEpisode
from tdlab.lab.searching import error_event, latest_updates, next_event, reward_event, visit_event
from tdlab.methods import METHODS


def final_result(search):
    """Run a generator to its end, and return the last thing that it yields."""
    *_, result = search
    return result


def test_after_three_moves_left_td_has_updated_one_state_and_mc_three():
    mc, td = Lab("walk", ["mc", "td0"]).drive("left").drive("left").drive("left").learners
    assert td.values[1:6].tolist() == [0.45, 0.5, 0.5, 0.5, 0.5]
    assert mc.values[1:6].tolist() == [0.45, 0.45, 0.45, 0.5, 0.5]
    assert td.explain().visits[-1].driven


def test_going_back_and_driving_another_way_drops_the_later_moves_and_changes():
    lab = Lab("walk").drive("left").drive("left").tune(alpha=0.5, from_now=True).back(2)
    assert len(lab.drive("left").setup.moves) == 2
    lab.drive("right").step(20)
    assert (lab.setup.moves, lab.setup.changes) == (((0, 0), (1, 1)), ())
    assert_same(lab, fresh(lab))
    with pytest.raises(InputError, match="Unknown action"):
        lab.drive("up")


def test_states_that_look_alike_mislead_td_more_than_mc():
    mc, td = Lab("aliased", ["mc", "td0"], alpha=0.001).run(episodes=100_000).learners
    assert mc.values[2] == mc.values[10]
    assert (mc.rms, td.rms) == approx((3**-0.5, 1), abs=0.01)
    assert Lab("walk", options={"alias": "A+e"}).world.alias[5] == 1


def test_each_of_the_latest_updates_starts_from_the_result_of_the_one_before():
    learner = Lab("frozenlake", "tdlambda").step(50_000).learners[0]
    updates = final_result(latest_updates(learner, 14, 30))
    assert len(updates) == 30
    assert updates[0].new == learner.values[14]
    assert [update.old for update in updates[:-1]] == [update.new for update in updates[1:]]
    assert learner.steps == 50_000


def test_mc_lists_the_returns_it_averaged_and_those_it_skipped():
    learner = Lab("walk", "mc:alpha=1/n").run(episodes=12).learners[0]
    updates = final_result(latest_updates(learner, 3, 400))
    used = [update.target for update in updates if update.origin != "skipped"]
    assert (len(updates), len(used)) == (learner.visits[3], 12)
    assert np.mean(used) == approx(learner.values[3])


def test_the_next_event_is_found_without_moving_the_lab():
    lab = Lab("corridor", "td0", options={"step": -1}).step(2)
    (learner,) = lab.learners

    def step_of_next(event):
        return next(step for step, is_found in next_event(learner, event) if is_found)

    assert step_of_next(reward_event(lab.world)) == 9
    assert step_of_next(visit_event(1)) == 10
    assert step_of_next(error_event(5)) == 9
    assert learner.steps == 2


def test_the_n_step_returns_and_the_lambda_return_match_a_calculation_by_hand():
    states = np.array([0, 1, 0])
    rewards = np.array([0.0, 2, 1])
    values = np.array([1.0, 4, 1, 0])
    gamma = lam = 0.5
    episode = HeldEpisode(states, rewards, values, gamma, lam)
    assert episode.n_step_returns(0).tolist() == [2, 1.25, 1.25]
    assert episode.weights(0).tolist() == [0.5, 0.25, 0.25]
    assert episode.lambda_return(0) == 1.625


@given(
    st.lists(st.integers(0, 2), min_size=1, max_size=12), st.floats(0, 1), st.floats(0, 1), st.integers(0, 99)
)
def test_the_forward_and_backward_views_give_each_state_the_same_total(visited, gamma, lam, seed):
    random = np.random.default_rng(seed)
    states = np.array(visited)
    final_state = 3
    value_of_state = random.normal(size=4)
    rewards = random.normal(size=len(states))
    episode = HeldEpisode(states, rewards, value_of_state[np.append(states, final_state)], gamma, lam)

    backward_totals = [episode.credits(state).sum() for state in range(3)]
    forward_totals = [episode.forward_total(state) for state in range(3)]
    assert backward_totals == approx(forward_totals, abs=1e-9)


def targets_of(lab, state):
    """Return the distribution of the first learner's targets from a state, under its current estimates."""
    learner = lab.learners[0]
    return Targets(lab.world, learner.task.probabilities, learner.task.gamma, learner.values, state)


def test_with_true_values_td_has_no_bias_and_mc_keeps_its_spread():
    targets = targets_of(Lab("walk", init="true"), 3)
    assert targets.lambda_moments(1) == approx((0.5, 0.25))
    assert targets.n_step_moments(1) == approx((0.5, 1 / 36))
    assert targets.lambda_moments(0) == approx((0.5, 1 / 36))


def test_a_wrong_value_biases_only_what_bootstraps():
    world = table_world(("A", "go", "B", 1, 0), ("B", "go", "end", 0.5, 2), ("B", "go", "end", 0.5, 0))
    targets = targets_of(Lab(world, init=5), 0)
    assert [targets.n_step_moments(n) for n in (1, 2)] == [(5, 0), (1, 1)]
    assert targets.lambda_moments(0.5) == approx((3, 0.25))


def test_sampled_targets_match_their_exact_moments():
    lab = Lab("gridworld", "td0", gamma=0.9).run(episodes=30)
    targets = targets_of(lab, 8)
    n = 3
    lam = 0.7
    exact_moments = [
        targets.lambda_moments(1),
        targets.n_step_moments(1),
        targets.n_step_moments(n),
        targets.lambda_moments(lam),
    ]
    samples = final_result(targets.sample(n, lam, lab.learners[0].task.truth))
    for sample, (mean, variance) in zip(samples, exact_moments, strict=True):
        standard_error = (variance / len(sample)) ** 0.5
        assert sample.mean() == approx(mean, abs=4 * standard_error)
        assert sample.var() == approx(variance, rel=0.25)


@pytest.mark.parametrize("shares_curves", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_a_copy_of_a_learner_explains_its_last_step_as_the_original_does(method, shares_curves):
    (learner,) = Lab("walk", method, gamma=0.9).run(episodes=2).learners
    workings = learner.explain(every=True).workings
    assert str(learner.copy(shares_curves).explain(every=True).workings) == str(workings)
