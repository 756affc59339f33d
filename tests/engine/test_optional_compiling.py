"""A rule without the decorator is ordinary Python. One with it gets a clear error if it breaks a rule."""

import heapq
from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np
import pytest
from helpers import assert_same, fresh

from tdlab import Lab, compare
from tdlab.compilable import compilable
from tdlab.engine.engine import Engine, Loops
from tdlab.errors import MethodError
from tdlab.lab.spec import Spec
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import ALPHA, GammaAndAlpha
from tdlab.learning.purposes import Prediction
from tdlab.methods import METHODS


def spec_of(function, memory=None):
    rule = Rule(function=function, parameters=GammaAndAlpha, equation="", memory=memory)
    about = {"name": "trial", "title": "Trial", "summary": "", "section": ()}
    return Spec.with_defaults(Method(**about, purpose=Prediction(), options=(ALPHA,), rule=rule))


def with_a_dict(V, counts, step, p):
    counts[step.state] += 1
    V.move_toward(step.state, counts[step.state], p.alpha)


def with_old_steps(V, buffer, step, p):
    buffer.append(step)
    old = buffer[step.chance.pick(len(buffer), 0)]
    V.move_toward(old.state, old.reward + p.gamma * V.after(old), p.alpha)


def with_a_mask(V, latest, step, p):
    latest[:] = np.roll(latest, 1)
    latest[0] = step.state
    V.move_toward(step.state, (latest == step.state).sum(), p.alpha)


@pytest.mark.parametrize(
    ("function", "memory"),
    [
        (with_a_dict, lambda build: defaultdict(lambda: 0)),
        (with_old_steps, lambda build: deque(maxlen=50)),
        (with_a_mask, lambda build: np.zeros(8, np.int64)),
    ],
)
def test_any_memory_is_rewound_reset_between_runs_and_explained(function, memory):
    spec = spec_of(function, memory)
    lab = Lab("walk", spec).step(1500).back(321)
    assert_same(lab, fresh(lab))
    assert lab.learners[0].explain().workings[0].equations

    # Each run of a comparison starts from an empty memory, however the runs are shared out.
    few, many = (compare("walk", [spec], runs=runs, episodes=3).results[0] for runs in (1, 6))
    assert few.estimates[0] == many.estimates[0]
    assert many.estimates.max() < 30


def test_a_mask_counts_what_it_should():
    lab = Lab("corridor", spec_of(with_a_mask, lambda build: np.full(8, -1)), alpha=1)
    lab.tune(alpha=1).drive("left").drive("left").drive("left")
    assert lab.learners[0].values[0] == 3


def test_a_memory_that_cannot_be_copied_is_refused():
    with pytest.raises(MethodError, match="cannot be copied for going back: it holds a value function"):
        Lab("walk", spec_of(with_a_dict, lambda build: {"V": build.table(1, build.first_weights)}))


class Recent(NamedTuple):
    states: np.ndarray


def recent_states(build):
    return Recent(np.zeros(4, np.int64))


@compilable
def compares_an_array(V, memory, step, p):
    states = memory.states
    if states == step.state:
        V.move_toward(step.state, 1.0, p.alpha)


@compilable
def makes_a_list(V, memory, step, p):
    V.move_toward(step.state, max([step.reward, 0.0]), p.alpha)


@compilable
def calls_numpy(V, memory, step, p):
    V.move_toward(step.state, np.sum(memory.states), p.alpha)


@compilable
def calls_an_array_method(V, memory, step, p):
    V.move_toward(step.state, total_of(memory.states), p.alpha)


@compilable
def total_of(numbers):
    return numbers.sum()


@compilable
def calls_plain_python(V, memory, step, p):
    heapq.heappush(memory.states, step.state)


@compilable
def uses_a_power(V, memory, step, p):
    V.move_toward(step.state, p.gamma**step.time, p.alpha)


@pytest.mark.parametrize(
    ("function", "fault"),
    [
        (compares_an_array, "works on a whole array"),
        (makes_a_list, "makes a list"),
        (calls_numpy, "calls np.sum, which is not compilable"),
        (calls_an_array_method, "works on a whole array"),
        (calls_plain_python, "calls heapq.heappush, which is not compilable"),
        (uses_a_power, r"uses \*\*"),
    ],
)
def test_a_broken_rule_is_named_at_the_first_step(function, fault):
    with pytest.raises(
        MethodError, match=rf"test_optional_compiling.py line \d+ {fault}.*remove the decorator"
    ):
        Lab("walk", spec_of(function, recent_states)).step()


def test_a_compilable_rule_cannot_have_a_list_in_its_memory():
    with pytest.raises(MethodError, match="its memory holds a list"):
        Lab("walk", spec_of(makes_a_list, lambda build: Recent([])))


@compilable
def mixes_types(V, step, p):
    target = step.reward if step.is_terminal else "none"
    V.move_toward(step.state, target, p.alpha)


def test_what_only_the_compiler_can_find_is_an_error_too():
    with pytest.raises(
        MethodError, match=r"mixes_types is marked @compilable, but cannot be compiled.*unify"
    ):
        Engine(loops=Loops()).compile(spec_of(mixes_types).method.algorithm())


def test_a_rule_without_the_decorator_never_goes_to_the_compiler():
    assert not Engine().can_be_compiled(METHODS["prioritised-sweeping"].algorithm())
