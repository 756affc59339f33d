"""Feeding written-out episodes to a method, and driving a desk without an app."""

import time

import numpy as np

from tdlab.envs.description import Outcome, Table
from tdlab.envs.loading import build
from tdlab.lab.lab import Lab
from tdlab.learning.catalogue import read_spec
from tdlab.learning.engine import ENGINE
from tdlab.learning.loop import Goal, begin_run
from tdlab.learning.memory import NEVER, Memory
from tdlab.learning.policies import Policy
from tdlab.learning.task import Task
from tdlab.tui import pressing
from tdlab.tui.desk import Desk
from tdlab.tui.pages.frame import draw_frame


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
    memory = Memory(Task(world, Policy("uniform"), gamma), read_spec(method), seed=0, init=0.0)
    script = memory.tables.model._replace(
        pair_of=np.array([world.index[step[0]] for step in steps], np.uint32),
        reward=np.array([step[1] for step in steps], float),
        next_state=np.array([world.index[step[2]] for step in steps], np.uint32),
        ending=np.array([1 if step[2] == "end" else 2 * step[3] for step in steps], np.uint8),
    )
    memory.tables = memory.tables._replace(model=script)
    with np.errstate(all="ignore"):
        begin_run(memory.tables, memory.agent)
    for name, value in (init or {}).items():
        memory.tables.values[world.index[name]] = value
    ENGINE.run(memory, Goal(len(steps), NEVER, NEVER, NEVER // 2, 0, len(steps)))
    return {name: float(memory.tables.values[world.index[name]]) for name in names}


def assert_same(lab, other):
    assert lab.steps == other.steps
    for one, two in zip(lab.learners, other.learners, strict=True):
        assert (one.steps, one.episodes, one.state, one.position) == (
            two.steps,
            two.episodes,
            two.state,
            two.position,
        )
        for table in ("values", "traces", "counts", "errors", "targets"):
            np.testing.assert_array_equal(
                getattr(one.memory.tables, table), getattr(two.memory.tables, table)
            )
        np.testing.assert_array_equal(one.figures, two.figures)
        np.testing.assert_array_equal(one.recent(50).pairs, two.recent(50).pairs)


def fresh(lab):
    return Lab(lab.setup).go_to(lab.steps)


class Student:
    """Presses keys on a desk, answers its dialogs, and reads its screen."""

    def __init__(self, *arguments, size=(80, 24), **settings):
        self.desk, self.size = Desk(Lab(*arguments, **settings)), size
        self.desk.dialogs, self.asked, self.left = self, None, False

    @property
    def lab(self):
        return self.desk.lab

    @property
    def view(self):
        return self.desk.view

    @property
    def canvas(self):
        return draw_frame(self.desk, *self.size)

    @property
    def screen(self):
        return str(self.canvas)

    def press(self, names):
        for name in names.split():
            pressing.press(self.desk, name)
            self.wait()
        return self

    def wait(self):
        draw_frame(self.desk, *self.size)  # pages ask for their work as they draw
        self.desk.watch()
        while self.view.motion == "paused":
            self.desk.keeper.due = self.desk.keeper.due and 0.0  # as if the student had paused for thought
            if (wait := self.desk.wait) is None:
                break
            time.sleep(wait)
            self.desk.tick()

    def click(self, text, occurrence=0):
        places = [(line.index(text), y) for y, line in enumerate(self.screen.splitlines()) if text in line]
        pressing.click(self.desk, self.canvas, *places[occurrence])
        self.wait()
        return self

    def choose(self, value):
        (_, _, then), self.asked = self.asked, None
        with self.desk.guarded():
            then(value)
        self.wait()
        return self

    def fill(self, values):
        (_, fields, then), self.asked = self.asked, None
        then({field.name: field.value for field in fields} | values)
        self.wait()
        return self

    def pick(self, title, choices, then, current="", other=""):
        self.asked = title, choices, then

    def form(self, title, fields, then):
        self.asked = title, fields, then

    def palette(self):
        pass

    def leave(self):
        self.left = True
