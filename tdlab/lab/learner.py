"""What can be read off a learner: its tables by state, its curve and its episode."""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from tdlab.envs.world import GOES_ON, Flags, Floats, Ints
from tdlab.lab.timeline import Timeline
from tdlab.learning import exact
from tdlab.learning.acting import exploration
from tdlab.learning.catalogue import Method, Spec
from tdlab.learning.loop import AT_EPISODE, AT_STEP, CUTS, MARKS, STATE, TIME
from tdlab.learning.memory import RECENT
from tdlab.learning.task import Task

PENDING_WINDOW = 1 << 14
Array = TypeVar("Array", Floats, Ints)


class Episode(NamedTuple):
    """The latest part of an episode."""

    first: int  # the time of its first move here
    pairs: Ints
    rewards: Floats


def _read_only(array: Array) -> Array:
    """Writing to a copy would do nothing, and is better refused."""
    array.flags.writeable = False
    return array


class Learner(Timeline):
    """A method, its parameters and its tables. Arrays are read-only copies, by state unless they say."""

    @property
    def spec(self) -> Spec:
        return self.memory.spec

    @property
    def method(self) -> Method:
        return self.memory.method

    @property
    def task(self) -> Task:
        return self.memory.task

    @property
    def entries(self) -> Floats:
        """The estimate of each entry, NaN where it has diverged."""
        return _read_only(self.sane(self.memory.tables.values))

    @property
    def values(self) -> Floats:
        """V, or max Q. It is 0 at an end and NaN where it has diverged."""
        return _read_only(self.memory.by_state(self.entries))

    @property
    def true_values(self) -> Floats:
        """What `values` should become; NaN where there is no finite answer."""
        return _read_only(self.task.truth.copy())

    @property
    def q(self) -> Floats:
        """A control learner's action values, by pair (see World.state_of); NaN for a masked action."""
        return _read_only(
            np.where(self.setup.world.closed, np.nan, self.entries[self.memory.tables.model.entry_of])
        )

    @property
    def true_q(self) -> Floats:
        return exact.action_values(self.setup.world, self.task.truth, self.task.gamma)

    @property
    def epsilon(self) -> float:
        """A control learner's chance of exploring, now."""
        return exploration(self.memory.parameters, self.episodes)

    @property
    def behaviour(self) -> Floats:
        """By pair: the chance that its agent takes each action."""
        if not self.method.control:
            return self.task.probabilities
        return exact.softened(self.setup.world, self.greedy, self.epsilon)

    @property
    def greedy(self) -> Floats:
        """By pair: the chance that a control learner's greedy policy takes each action."""
        marks = (
            self.memory.tables.work[: len(self.setup.world.state_of)] if self.method.keeps_policy else self.q
        )
        return exact.greedy(
            self.setup.world, np.where(self.setup.world.closed, -np.inf, marks), exact.TIE * self.method.plans
        )

    @property
    def diverged(self) -> bool:
        return bool(np.isnan(self.entries).any())

    @property
    def rms(self) -> float:
        """The root mean squared error over the states that the policy can reach, or NaN."""
        errors = (self.values - self.task.truth)[self.task.judged]
        return math.sqrt(errors @ errors / len(errors))

    @property
    def cut_episodes(self) -> int:
        """How many of its episodes were cut short."""
        return int(self.memory.agent.place[CUTS])

    @property
    def caveat(self) -> str:
        """Why its estimates will not settle on the true values, if cut episodes bias them."""
        return self.method.caveat(self.cut_episodes, self.episodes)

    @property
    def traces(self) -> Floats:
        return _read_only(self.memory.by_state(self.memory.tables.traces))

    @property
    def errors(self) -> Floats:
        """The latest error (δ, for TD methods), NaN where there has been none."""
        return _read_only(self.memory.by_state(self.memory.tables.errors))

    @property
    def targets(self) -> Floats:
        """The latest target (the return, for MC), NaN where there has been none."""
        return _read_only(self.memory.by_state(self.memory.tables.targets))

    @property
    def visits(self) -> Ints:
        world = self.setup.world
        return _read_only(
            np.bincount(world.state_of, self.memory.agent.visits, len(world.states)).astype(np.int64)
        )

    @property
    def state(self) -> int:
        """Where the next move starts from."""
        return int(self.memory.agent.place[STATE])

    @property
    def position(self) -> int:
        """Where the agent is seen: it rests on an end until the next step."""
        return self.report.move.landed if self.report else self.state

    @property
    def departed(self) -> int:
        """The state that the last step left; before the first, the one that it will leave."""
        return int(self.setup.world.state_of[self.report.move.pair]) if self.report else self.state

    @property
    def last_entry(self) -> int:
        """The entry that the last step visited."""
        assert self.report
        return int(self.memory.tables.model.entry_of[self.report.move.pair])

    @property
    def episode(self) -> int:
        """The number of the episode on view, from 1."""
        return self.episodes + (1 if self.memory.agent.place[TIME] or not self.steps else 0)

    @property
    def just_ended(self) -> bool:
        return bool(self.report and self.report.move.ending != GOES_ON)

    @property
    def changed(self) -> Flags:
        """By entry: whether the last step moved it."""
        values = self.memory.tables.values
        return (
            (values != self.report.before) & ~np.isnan(values)
            if self.report
            else np.zeros(len(values), np.bool_)
        )

    @property
    def figures(self) -> Floats:
        """A row for each mark so far; `loop.py` names the columns."""
        rows: Floats = self.memory.history.figures[0, : self.memory.agent.place[MARKS]]
        return rows

    @property
    def was_driven(self) -> bool:
        return self.report is not None and self.drove(self.steps, self.report.move.pair)

    def drove(self, step: int, pair: int) -> bool:
        """Whether the move that made this step, taking this pair, was dictated."""
        return (step - 1, self.setup.world.action_of[pair]) in self.setup.moves

    def history_of(self, state: int) -> tuple[Floats, Floats]:
        """Episodes (or steps), and the state's estimate after each, up to the present."""
        figures = self.figures
        past = self.memory.history.snapshots[: len(figures), self.entries_of(state)].astype(np.float64)
        now = (
            self.steps
            if self.by_step
            else self.episodes + (self.episode > self.episodes and self.steps > 0) / 2
        )
        x = np.append(figures[:, AT_STEP if self.by_step else AT_EPISODE], now)
        return x, np.append(self.sane(past).max(axis=1, initial=-math.inf), self.values[state])

    def sane(self, estimates: Floats) -> Floats:
        return np.where(np.abs(estimates) <= self.memory.history.diverged_beyond, estimates, np.nan)

    def entries_of(self, state: int) -> range:
        model = self.memory.tables.model
        return range(int(model.first_entry[state]), int(model.first_entry[state] + model.entry_count[state]))

    def recent(self, most: int) -> Episode:
        """Up to `most` of the latest moves of the episode on view."""
        length = self.report.move.time + 1 if self.report else 0
        tables = self.memory.tables
        kept = length if length <= len(tables.pairs) else RECENT
        first = length - min(most, kept)
        slots = np.arange(first, length) % len(tables.pairs)
        return Episode(first, tables.pairs[slots].astype(np.int64), tables.rewards[slots])

    def returns_so_far(self) -> tuple[Floats, Flags]:
        """By entry: the return so far from the visit that MC will use last, and whether one waits.

        In a very long episode, a first visit may be too far back to add up; its return is NaN.
        """
        first, pairs, returns = self.recent(PENDING_WINDOW)
        span, discount = 1, self.report.phase.gamma if self.report else 1.0
        while span < len(returns):  # each pass doubles the rewards that a return covers
            returns[:-span] += discount * returns[span:]
            span, discount = span * 2, discount * discount
        entries = self.memory.tables.model.entry_of[pairs]
        found = np.full(len(self.memory.tables.values), np.nan)
        if self.spec.settings.get("visit") != "first":
            found[entries] = returns
        elif first == 0:
            found[entries[::-1]] = returns[::-1]
        return found, np.bincount(entries, minlength=len(found)) > 0
