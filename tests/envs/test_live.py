"""Gymnasium environments that are driven through reset and step."""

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

HOMEWORK = """
import random
import gymnasium as gym

class Line(gym.Env):
    def __init__(self, size=3, lie=None, fail=False):
        self.size, self.fail = size, fail
        self.observation_space, self.action_space = gym.spaces.Discrete(size), gym.spaces.Discrete(1)
        self.noisy = lie is None
        if lie is not None:
            self.P = {s: {0: [(1.0, s + 1, 2.0 + lie, s + 2 == size)]} for s in range(size)}

    def reset(self, seed=None, options=None):
        self.at = 0
        return 0, {}

    def step(self, action):
        print("chatter")
        self.at += 1
        if self.fail:
            raise KeyError("oops")
        return self.at, random.choice([1, 3]) if self.noisy else 2, self.at + 1 == self.size, False, {}

gym.register("Line-v0", Line)
lake = lambda: gym.make("FrozenLake-v1", desc=["SG"], is_slippery=False)
gym.register("Doubled-v0", lambda: gym.wrappers.TransformReward(lake(), lambda r: 2 * r))
"""


@pytest.fixture
def homework(monkeypatch):
    Path("homework.py").write_text(HOMEWORK)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("homework", None)
    for name in ("Line-v0", "Doubled-v0"):
        gym.registry.pop(name, None)


def test_a_students_own_environment_rewinds_even_with_global_chance(homework):
    lab = Lab("homework:Line-v0", ["mc:alpha=1/n", "td0"], options={"size": "4"}, gamma=1).run(episodes=300)
    assert lab.learners[0].values[:3] == approx([6, 4, 2], abs=0.3)
    assert np.isnan(lab.true_values[:3]).all()
    assert_same(lab.back(4).tune(1, alpha=0.3), fresh(lab))
    lab.save("lab.toml")
    with pytest.raises(InputError, match="would run the Python module 'homework'"):
        open_lab("lab.toml")
    assert_same(open_lab("lab.toml", allow_import=True), lab)


def test_a_table_is_trusted_only_if_it_is_what_happens(homework):
    assert Lab("homework:Line-v0", options={"lie": 0}, gamma=1).true_values[0] == 4
    assert not load_world("homework:Line-v0", {"lie": 1}).has_model
    assert not load_world("Taxi-v4", {"fickle_passenger": "true"}).has_model
    assert load_world("Taxi-v4", {"is_rainy": "true"}).has_model
    assert Lab("homework:Doubled-v0", "mc:alpha=1", gamma=1).run(episodes=1).learners[0].values[0] == 2


def test_blackjack_under_stick_on_20():
    lab = Lab("Blackjack-v1", "mc:alpha=1/n").run(episodes=6000)
    values, visits = lab.learners[0].values, lab.learners[0].visits

    def mean(total):
        states = [lab.world.find_state(f"({total}, {card}, False)") for card in range(1, 11)]
        return np.average(values[states], weights=visits[states])

    assert mean(21) > 0.8 > mean(20) > 0.4 > -0.5 > mean(16)


@pytest.mark.parametrize("method", ["q-learning", "sarsa-lambda", "nstep"])
def test_back_driving_and_comparing_work_live(method):
    lab = Lab("Blackjack-v1", method).step(200).drive("hit").step(60).back(30)
    assert_same(lab, fresh(lab))
    (result,) = compare("Blackjack-v1", method, runs=3, episodes=20).results
    alone = Lab("Blackjack-v1", method).run(episodes=20).learners[0]
    assert (result.runs, result.estimates[0]) == (3, alone.values[result.experiment.state])


def test_blackjack_is_laid_out_by_sum_and_card():
    screen = Student("Blackjack-v1", size=(160, 56)).press("e e space").screen
    assert all(words in screen for words in ("sum by dealer", "12", " A ", " T", "no truth", "stick-on-20"))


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
def test_what_cannot_work_says_what_would(homework, name, settings, message):
    with pytest.raises(InputError, match=message):
        Lab(name, **settings)


def test_prediction_panels_step_the_environment_once_between_them(monkeypatch):
    steps, step = [], Live.step
    monkeypatch.setattr(Live, "step", lambda *given: steps.append(1) or step(*given))
    methods = ["mc", "td0", "tdlambda", "sarsa"]
    alone = [Lab("Blackjack-v1", [method], seed=4).step(300).drive("hit").step(300) for method in methods]
    lab = Lab("Blackjack-v1", methods[:3], seed=4)
    steps.clear()
    lab.step(300).drive("hit").step(300)
    assert len(steps) == 601
    lab.set_method(3, "sarsa").tune(policy="uniform").tune(policy=str(alone[0].setup.policy))
    assert [x.q.tolist() for x in lab.learners] == [one.learners[0].q.tolist() for one in alone]


def test_an_interrupted_lab_goes_on_as_if_nothing_had_happened(monkeypatch):
    calls, step = count(), Live.step

    def interrupted(*given):
        if next(calls) % 37 == 36:
            raise KeyboardInterrupt
        return step(*given)

    lab = Lab("Blackjack-v1", "td0")
    with monkeypatch.context() as patch:
        patch.setattr(Live, "step", interrupted)
        for _ in range(8):
            with suppress(KeyboardInterrupt):
                lab.go_to(100)
    lab.go_to(100)
    assert next(calls) > 37
    assert lab.learners[0].q.tolist() == Lab("Blackjack-v1", "td0").go_to(100).learners[0].q.tolist()


def test_a_long_live_run_is_compared_in_many_short_slices(monkeypatch):
    whole = compare("Blackjack-v1", "td0", runs=1, episodes=400).results[0]
    monkeypatch.setattr("tdlab.learning.live_feed.PATIENCE", 0.0)
    assert compare("Blackjack-v1", "td0", runs=1, episodes=400).results[0].mean == whole.mean
