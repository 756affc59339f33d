"""Moving a lab forward and back, changing its settings, and checking the arguments of its methods."""

import doctest
import itertools

import numpy as np
import pytest
from helpers import assert_same, fresh
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import tdlab.api.lab
from tdlab import InputError, Lab
from tdlab.engine.engine import Engine, Loops
from tdlab.lab import checkpoints
from tdlab.learning.alias_tables import AliasTable
from tdlab.learning.records import as_update

PREDICTION_METHODS = ["mc", "td0", "nstep", "lambda-return", "tdlambda", "true-online", "dp"]


def test_the_example_in_the_labs_docstring_runs():
    failed, attempted = doctest.testmod(tdlab.api.lab)
    assert (failed, attempted) == (0, 2)


@given(st.lists(st.integers(0, 120), min_size=1, max_size=5))
def test_any_route_to_a_step_gives_the_same_lab(route):
    lab = Lab("gridworld", PREDICTION_METHODS)
    for step in route:
        lab.go_to(step)
    assert_same(lab, fresh(lab))


def test_learners_share_one_trajectory_whoever_else_is_there():
    lab = Lab("frozenlake", PREDICTION_METHODS).step(300)
    alone = Lab("frozenlake", "tdlambda").step(300).learners[0]
    assert all(np.array_equal(learner.visits, alone.visits) for learner in lab.learners)
    assert np.array_equal(lab.learners[4].values, alone.values)


def test_tuning_and_adding_a_method_replay_the_same_experience():
    changed_later = Lab("walk", ["td0", "tdlambda"]).step(200)
    changed_later.tune(alpha=0.3).tune(1, lambda_=0.5).set_method(2, "mc")
    set_from_start = Lab("walk", ["td0:alpha=.3", "tdlambda:alpha=.3,lambda=.5", "mc"]).step(200)
    assert_same(changed_later, set_from_start)


def test_a_change_from_now_on_keeps_the_past():
    lab = Lab("corridor", "td0").run(episodes=1).tune(alpha=0.5, from_now=True)
    assert lab.learners[0].values[8] == 1
    assert lab.run(episodes=1).learners[0].values[8] == 5.5
    assert lab.back(10).now.specs[0].settings == {"alpha": 0.1}
    assert_same(lab.step(30), fresh(lab))


def test_the_true_values_follow_gamma_and_the_policy():
    lab = Lab("corridor").step(3)
    assert lab.tune(gamma=0.5).true_values[7] == 5
    assert lab.tune(policy="left", from_now=True).true_values[7] == 0
    assert lab.back().true_values[7] == 5


def test_shortening_n_in_mid_episode_loses_no_visit():
    lab = Lab("corridor", "nstep:n=8").step(6).tune(n=2, from_now=True).run(episodes=1)
    updates_per_state = lab.learners[0].workspace.values.counts
    assert updates_per_state[:9].tolist() == [1] * 9


def test_a_refused_change_leaves_the_lab_alone():
    lab = Lab("walk", ["td0", "true-online"]).step(20)
    with pytest.raises(InputError, match="alpha must be"):
        lab.tune(alpha="1/n")
    assert_same(lab, Lab("walk", ["td0", "true-online"]).step(20))


def test_the_report_of_a_step_has_every_term_of_each_update():
    learner = Lab("corridor", "tdlambda:alpha=.5,lambda=.5", gamma=1).run(episodes=1).learners[0]
    update = as_update(learner.report.rows[7])
    assert (update.old, update.error, update.alpha, update.share, update.new) == (0, 10, 0.5, 0.5, 2.5)
    assert learner.traces[6:9].tolist() == [0.25, 0.5, 1]
    assert (learner.episode, learner.position, learner.state) == (1, 9, 0)


def test_monte_carlo_shows_the_partial_return_of_each_visit_before_the_episode_ends():
    learner = Lab("corridor", "mc", gamma=0.5, options={"step": -1}).step(3).learners[0]
    signal = learner.explain().signal
    assert signal.values[signal.waiting].tolist() == [-1.75, -1.5, -1]


def test_the_curve_ends_at_the_present_error_over_reachable_states():
    learner = Lab("gridworld", "td0", policy="optimal", options={"slip": 0}).run(episodes=20).learners[0]
    assert learner.measurements[-1]["error"] == approx(learner.rms)
    assert not learner.task.scored[11]


def test_init_true_starts_without_error():
    assert Lab("frozenlake", init="true").learners[0].rms == approx(0, abs=1e-15)


def test_episodes_that_may_never_end_are_refused_unless_cut():
    for lab in (Lab("jumps"), Lab("corridor", policy="left")):
        with pytest.raises(InputError, match="may never finish"):
            lab.run(episodes=1)
    assert Lab("jumps", max_steps=7).run(episodes=3).steps == 21


def test_an_end_that_is_possible_but_absurdly_far_does_not_hang():
    with pytest.raises(InputError, match="without an end"):
        Lab("corridor", "td0", policy="left:epsilon=0.1", options={"length": 40}).run(episodes=1)


def test_a_diverged_learner_has_an_error_of_nan_and_no_huge_values():
    learner = Lab("walk19", "tdlambda:alpha=1,lambda=1").run(episodes=40).learners[0]
    assert learner.diverged
    assert np.isnan(learner.rms)
    assert not (np.abs(learner.values) > 1e4).any()


def test_after_a_long_run_checkpoints_are_few_and_going_back_is_exact():
    lab = Lab("jumps", ["mc", "td0"])
    for _ in range(150):
        lab.step(200_000)
    assert all(len(learner.checkpoints.kept) <= checkpoints.MAX_CHECKPOINTS for learner in lab.learners)
    assert_same(lab.back(3), fresh(lab))


def test_long_work_comes_in_slices_and_can_be_stopped():
    lab = Lab("walk", "td0")
    lab.patience = 0
    assert lab.go_to(10**11).busy
    lab.stop()
    assert not lab.busy
    assert_same(lab, fresh(lab))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda lab: Lab(3), "world"),
        (lambda lab: Lab("walk", 3), "methods"),
        (lambda lab: Lab("walk", [len]), "methods"),
        (lambda lab: Lab("walk", options="size=3"), "options"),
        (lambda lab: Lab("walk", options={1: 2}), "options"),
        (lambda lab: Lab("walk", policy=1), "policy"),
        (lambda lab: Lab("walk", gamma=[1]), "gamma"),
        (lambda lab: Lab("walk", episodes_file=3), "episodes_file"),
        (lambda lab: lab.step("3"), "count"),
        (lambda lab: lab.back(None), "count"),
        (lambda lab: lab.go_to([]), "steps"),
        (lambda lab: lab.run(episodes=1, lead="td0"), "lead"),
        (lambda lab: lab.run(episodes=1, lead=7), "lead"),
        (lambda lab: lab.go_to_episode(None), "episodes"),
        (lambda lab: lab.drive(0), "action"),
        (lambda lab: lab.save(None), "path"),
        (lambda lab: lab.tune("td0", alpha=0.1), "learner"),
        (lambda lab: lab.tune(alpha=None), "alpha"),
        (lambda lab: lab.tune(from_now="no", alpha=0.1), "from_now"),
        (lambda lab: lab.set_method(0, 3), "method"),
        (lambda lab: lab.restart("x"), "seed"),
        (lambda lab: tdlab.open_lab(3), "path"),
        (lambda lab: tdlab.load_world(None), "name"),
        (lambda lab: tdlab.compare("walk", sweep={"alpha": [1]}), "sweep"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(call, name):
    with pytest.raises(InputError, match=f"{name} must be"):
        call(Lab("walk"))


@pytest.mark.parametrize("name", ["values", "q", "true_values", "traces", "errors", "targets", "visits"])
def test_a_learners_arrays_are_read_only(name):
    with pytest.raises(ValueError, match="read-only"):
        getattr(Lab("walk", "sarsa").learners[0], name)[1] = 1


def test_a_lab_that_is_interrupted_within_a_step_still_gives_the_right_numbers(monkeypatch):
    # With no compiled loops, the engine calls the patched method below.
    lab = Lab("walk", "td0", engine=Engine(loops=Loops()))
    draw_from = AliasTable.draw_from
    draws_so_far = itertools.count()

    def draw_or_interrupt(*arguments):
        if next(draws_so_far) == 250:
            raise KeyboardInterrupt
        return draw_from(*arguments)

    monkeypatch.setattr(AliasTable, "draw_from", draw_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        lab.go_to(400)
    monkeypatch.undo()
    assert_same(lab.go_to(400), fresh(lab))
