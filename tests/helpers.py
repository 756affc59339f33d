"""Feeding written-out episodes to a method, and holding one lab to another."""

import numpy as np

from tdlab.engine.engine import Engine
from tdlab.envs.description import Outcome, Table
from tdlab.envs.loading import build
from tdlab.explain.explanation import Term
from tdlab.lab.lab import Lab
from tdlab.lab.spec import read_spec
from tdlab.learning.environment import OutcomeTable, Script
from tdlab.learning.loop import Limits
from tdlab.learning.policies import Policy
from tdlab.learning.task import Task
from tdlab.learning.workspace import Workspace


def table_world(*rows, start="A", **settings):
    """Each row is from, action, to, p, reward."""
    outcomes = tuple(Outcome(origin=s, action=a, to=to, p=p, reward=r) for s, a, to, p, r in rows)
    return build(Table(start=start, transitions=outcomes, **settings))


def learn(method, episodes, gamma=1.0, init=None):
    """Values after episodes such as ["A", 0, "B", 1]. One that stops on a state is cut short."""
    steps = [
        (episode[i], episode[i + 1], episode[i + 2] if i + 2 < len(episode) else "end", i + 3 == len(episode))
        for episode in episodes
        for i in range(0, len(episode) - 1, 2)
    ]
    names = sorted({name for episode in episodes for name in episode[::2]})
    world = table_world(*((name, "go", "end", 1, 0) for name in names), start=names[0])
    spec = read_spec(method)
    workspace = Workspace(spec.method, Task(world, Policy("uniform"), gamma), spec.tuning(gamma))
    outcomes = OutcomeTable(
        pair=np.array([world.index[step[0]] for step in steps], np.uint32),
        reward=np.array([step[1] for step in steps], float),
        next_state=np.array([world.index[step[2]] for step in steps], np.uint32),
        ending=np.array([1 if step[2] == "end" else 2 * step[3] for step in steps], np.uint8),
        noise=np.zeros(0),
    )
    workspace.runs = workspace.runs._replace(
        environment=workspace.runs.environment._replace(outcomes=outcomes)
    )
    workspace.begin()
    for name, value in (init or {}).items():
        workspace.estimates[world.index[name]] = value
    Engine().run(workspace, Limits(steps=len(steps)), Script(length=len(steps)))
    return {name: float(workspace.estimates[world.index[name]]) for name in names}


def driven(world, method, actions, **settings):
    lab = Lab(world, method, **settings)
    for action in actions.split():
        lab.drive(action)
    return lab.learners[0]


def added_up(one):
    """What an Equation's right side comes to."""
    signs = {"×": "*", "÷": "/"}
    return eval(
        " ".join(
            f"({part.number!r})" if isinstance(part, Term) else signs.get(part, part) for part in one.parts
        )
    )


def assert_same(lab, other):
    assert lab.steps == other.steps
    for one, two in zip(lab.learners, other.learners, strict=True):
        assert (one.steps, one.episodes, one.state, one.position) == (
            two.steps,
            two.episodes,
            two.state,
            two.position,
        )
        for table in ("weights", "counts", "errors", "targets"):
            np.testing.assert_array_equal(
                getattr(one.workspace.values, table), getattr(two.workspace.values, table)
            )
        np.testing.assert_array_equal(one.traces, two.traces)
        np.testing.assert_array_equal(one.behaviour, two.behaviour)
        assert one.measurements.tobytes() == two.measurements.tobytes()
        assert one.explain().visits == two.explain().visits


def fresh(lab):
    return Lab(lab.setup).go_to(lab.steps)
