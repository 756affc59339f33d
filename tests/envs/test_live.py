"""Gymnasium environments that have no reliable table, and so are run through `reset` and `step`."""

import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import assert_same, fresh
from pytest import approx
from student import Student

from tdlab import InputError, Lab, compare, load_world, open_lab
from tdlab.envs.adapters.live import Live

HOMEWORK_MODULE = """
import random
import gymnasium as gym

class Line(gym.Env):
    '''A row of cells with one action, which moves right.

    With no `table_error`, there is no table, and a step pays 1 or 3, drawn from the global generator.
    Otherwise a step pays 2, and the table claims that it pays 2 + table_error.
    '''

    def __init__(self, size=3, table_error=None, fail=False):
        self.size = size
        self.fail = fail
        self.observation_space = gym.spaces.Discrete(size)
        self.action_space = gym.spaces.Discrete(1)
        self.is_noisy = table_error is None
        if table_error is not None:
            self.P = {}
            for cell in range(size):
                terminated = cell + 1 == size - 1
                self.P[cell] = {0: [(1.0, cell + 1, 2.0 + table_error, terminated)]}

    def reset(self, seed=None, options=None):
        self.cell = 0
        return 0, {}

    def step(self, action):
        print("chatter")
        self.cell += 1
        if self.fail:
            raise KeyError("oops")
        reward = random.choice([1, 3]) if self.is_noisy else 2
        return self.cell, reward, self.cell == self.size - 1, False, {}

def make_lake_with_doubled_rewards():
    lake = gym.make("FrozenLake-v1", desc=["SG"], is_slippery=False)
    return gym.wrappers.TransformReward(lake, lambda reward: 2 * reward)

gym.register("Line-v0", Line)
gym.register("Doubled-v0", make_lake_with_doubled_rewards)
"""


@pytest.fixture
def homework(monkeypatch):
    """Write a student's module of environments, and undo its import afterwards."""
    Path("homework.py").write_text(HOMEWORK_MODULE)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("homework", None)
    for name in ("Line-v0", "Doubled-v0"):
        gym.registry.pop(name, None)


def test_an_environment_that_uses_the_global_generator_can_be_rewound_and_saved(homework):
    lab = Lab("homework:Line-v0", ["mc:alpha=1/n", "td0"], options={"size": "4"}, gamma=1).run(episodes=300)
    assert lab.learners[0].values[:3] == approx([6, 4, 2], abs=0.3)
    assert np.isnan(lab.true_values[:3]).all()

    lab.back(4).tune(1, alpha=0.3)
    assert_same(lab, fresh(lab))

    lab.save("lab.toml")
    with pytest.raises(InputError, match="would run the Python module 'homework'"):
        open_lab("lab.toml")
    assert_same(open_lab("lab.toml", allow_import=True), lab)


def test_a_table_is_used_only_if_it_matches_what_step_does(homework):
    assert Lab("homework:Line-v0", options={"table_error": 0}, gamma=1).true_values[0] == 4
    assert not load_world("homework:Line-v0", {"table_error": 1}).has_model
    assert not load_world("Taxi-v4", {"fickle_passenger": "true"}).has_model
    assert load_world("Taxi-v4", {"is_rainy": "true"}).has_model

    wrapped = Lab("homework:Doubled-v0", "mc:alpha=1", gamma=1).run(episodes=1)
    assert wrapped.learners[0].values[0] == 2


def test_blackjack_values_under_stick_on_20_are_high_only_at_20_and_21():
    lab = Lab("Blackjack-v1", "mc:alpha=1/n").run(episodes=6000)
    learner = lab.learners[0]

    def mean_value(player_sum):
        """Return the estimate of a sum with no usable ace, averaged over its visits."""
        states = [lab.world.find_state(f"({player_sum}, {card}, False)") for card in range(1, 11)]
        return np.average(learner.values[states], weights=learner.visits[states])

    assert mean_value(21) > 0.8
    assert 0.4 < mean_value(20) < 0.8
    assert mean_value(16) < -0.5


@pytest.mark.parametrize("method", ["q-learning", "sarsa-lambda", "nstep"])
def test_a_live_environment_can_be_driven_rewound_and_compared(method):
    lab = Lab("Blackjack-v1", method).step(200).drive("hit").step(60).back(30)
    assert_same(lab, fresh(lab))

    (result,) = compare("Blackjack-v1", method, runs=3, episodes=20).results
    single_run = Lab("Blackjack-v1", method).run(episodes=20).learners[0]
    assert result.runs == 3
    assert result.estimates[0] == single_run.values[result.experiment.state]


def test_blackjack_is_laid_out_by_sum_and_card():
    screen = Student("Blackjack-v1", size=(160, 56)).press("e e space").screen
    for text in ("your hands", "12", " A ", " T", "no truth", "H is hit, and S is stick"):
        assert text in screen


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("CartPole-v1", {}, "Box space. tdlab needs discrete"),
        ("Taxi-v3", {}, "use Taxi-v4"),
        ("nowhere:Line-v0", {}, "No module named 'nowhere'"),
        ("homework:Line-v0", {"options": {"fail": True}}, "failed in step: KeyError"),
        ("Blackjack-v1", {"methods": "dp"}, "works from a table"),
        ("Blackjack-v1", {"policy": "optimal"}, "Unknown policy"),
        ("Blackjack-v1", {"init": "true"}, "true values of Blackjack-v1 are not known"),
    ],
)
def test_an_unusable_environment_or_setting_is_refused_with_its_cause(homework, name, settings, message):
    with pytest.raises(InputError, match=message):
        Lab(name, **settings)


def test_prediction_learners_share_each_step_of_the_environment(monkeypatch):
    calls = []
    real_step = Live.step

    def counted_step(*arguments):
        calls.append(arguments)
        return real_step(*arguments)

    monkeypatch.setattr(Live, "step", counted_step)
    prediction_methods = ["mc", "td0", "tdlambda"]
    separate_labs = [
        Lab("Blackjack-v1", [method], seed=4).step(300).drive("hit").step(300)
        for method in [*prediction_methods, "sarsa"]
    ]
    lab = Lab("Blackjack-v1", prediction_methods, seed=4)
    calls.clear()
    lab.step(300).drive("hit").step(300)
    assert len(calls) == 601

    # Adding a learner, and changing the policy and back, both replay the run.
    original_policy = str(separate_labs[0].setup.policy)
    lab.set_method(3, "sarsa").tune(policy="uniform").tune(policy=original_policy)
    shared_estimates = [learner.q.tolist() for learner in lab.learners]
    separate_estimates = [separate.learners[0].q.tolist() for separate in separate_labs]
    assert shared_estimates == separate_estimates


def test_an_interrupted_lab_reaches_the_same_estimates_as_an_uninterrupted_one(monkeypatch):
    calls_per_interrupt = 37
    call_numbers = count(1)
    real_step = Live.step

    def interrupted_step(*arguments):
        if next(call_numbers) % calls_per_interrupt == 0:
            raise KeyboardInterrupt
        return real_step(*arguments)

    lab = Lab("Blackjack-v1", "td0")
    with monkeypatch.context() as patch:
        patch.setattr(Live, "step", interrupted_step)
        for _ in range(8):
            with suppress(KeyboardInterrupt):
                lab.go_to(100)
    lab.go_to(100)

    call_count = next(call_numbers) - 1
    assert call_count > calls_per_interrupt
    uninterrupted = Lab("Blackjack-v1", "td0").go_to(100)
    assert lab.learners[0].q.tolist() == uninterrupted.learners[0].q.tolist()


def test_a_live_comparison_has_the_same_result_when_it_runs_in_short_slices(monkeypatch):
    (in_one_piece,) = compare("Blackjack-v1", "td0", runs=1, episodes=400).results
    monkeypatch.setattr("tdlab.learning.live_feed.SECONDS_PER_CALL", 0.0)
    (in_slices,) = compare("Blackjack-v1", "td0", runs=1, episodes=400).results
    assert in_slices.mean == in_one_piece.mean
