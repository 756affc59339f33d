"""Helpers that build small worlds, feed written episodes to a method, and compare labs."""

from typing import NamedTuple

import numpy as np

from tdlab.engine.engine import Engine
from tdlab.envs.description import Outcome, Table
from tdlab.envs.loading import build
from tdlab.envs.world import CUT, GOES_ON, TERMINAL
from tdlab.explain.explanation import Term
from tdlab.lab.lab import Lab
from tdlab.lab.spec import read_spec
from tdlab.learning.environment import OutcomeTable, Script
from tdlab.learning.loop import Limits
from tdlab.learning.policies import Policy
from tdlab.learning.task import Task
from tdlab.learning.workspace import Workspace


def table_world(*rows, start="A", **settings):
    """Return a world with these transitions, each given as (state, action, next state, p, reward)."""
    outcomes = tuple(
        Outcome(origin=state, action=action, to=next_state, p=probability, reward=reward)
        for state, action, next_state, probability, reward in rows
    )
    return build(Table(start=start, transitions=outcomes, **settings))


class WrittenStep(NamedTuple):
    state: str
    reward: float
    next_state: str
    ending: int


def steps_of(episode):
    """Yield the steps of an episode that alternates states and rewards, such as ["A", 0, "B", 1]."""
    states = episode[::2]
    rewards = episode[1::2]
    for time, reward in enumerate(rewards):
        if time + 1 == len(states):
            yield WrittenStep(states[time], reward, "end", TERMINAL)
        else:
            is_last = time + 1 == len(rewards)
            yield WrittenStep(states[time], reward, states[time + 1], CUT if is_last else GOES_ON)


def learn(method, episodes, gamma=1.0, init=None):
    """Return the estimates, by state name, after a method learns from episodes such as ["A", 0, "B", 1].

    An episode that stops on a state is truncated there. `init` has any initial estimates, by state name.
    """
    steps = [step for episode in episodes for step in steps_of(episode)]
    names = sorted({name for episode in episodes for name in episode[::2]})
    placeholder_rows = [(name, "go", "end", 1, 0) for name in names]
    world = table_world(*placeholder_rows, start=names[0])
    spec = read_spec(method)
    workspace = Workspace(spec.method, Task(world, Policy("uniform"), gamma), spec.tuning(gamma))

    # The steps replace the world's outcomes. Each state has one action, so its index is also its pair's.
    outcomes = OutcomeTable(
        pair=np.array([world.index[step.state] for step in steps], np.uint32),
        reward=np.array([step.reward for step in steps], float),
        next_state=np.array([world.index[step.next_state] for step in steps], np.uint32),
        ending=np.array([step.ending for step in steps], np.uint8),
        noise=np.zeros(0),
    )
    environment = workspace.runs.environment._replace(outcomes=outcomes)
    workspace.runs = workspace.runs._replace(environment=environment)

    workspace.begin()
    for name, value in (init or {}).items():
        workspace.estimates[world.index[name]] = value
    Engine().run(workspace, Limits(steps=len(steps)), Script(length=len(steps)))
    return {name: float(workspace.estimates[world.index[name]]) for name in names}


def driven(world, method, actions, **settings):
    """Return a new learner that has been made to take these actions, which are separated by spaces."""
    lab = Lab(world, method, **settings)
    for action in actions.split():
        lab.drive(action)
    return lab.learners[0]


def evaluate_equation(equation):
    """Return the number that the right side of an Equation comes to."""
    python_operators = {"×": "*", "÷": "/"}
    tokens = []
    for part in equation.parts:
        if isinstance(part, Term):
            tokens.append(f"({part.number!r})")
        else:
            tokens.append(python_operators.get(part, part))
    return eval(" ".join(tokens))


def assert_same(lab, other_lab):
    """Assert that two labs are at the same step, and that their learners are in exactly the same state."""
    assert lab.steps == other_lab.steps
    for learner, other in zip(lab.learners, other_lab.learners, strict=True):
        assert learner.steps == other.steps
        assert learner.episodes == other.episodes
        assert learner.state == other.state
        assert learner.position == other.position
        for field in ("weights", "counts", "errors", "targets"):
            np.testing.assert_array_equal(
                getattr(learner.workspace.values, field), getattr(other.workspace.values, field)
            )
        np.testing.assert_array_equal(learner.traces, other.traces)
        np.testing.assert_array_equal(learner.behaviour, other.behaviour)
        assert learner.measurements.tobytes() == other.measurements.tobytes()
        assert learner.explain().visits == other.explain().visits


def fresh(lab):
    """Return a new lab with the same setup, replayed from the start to the same step."""
    return Lab(lab.setup).go_to(lab.steps)
