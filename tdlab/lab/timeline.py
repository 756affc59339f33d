"""Moving one learner to any step of its recipe, forward or back, a slice of time at a time."""

import copy
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Self

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.lab.checkpoints import Checkpoints
from tdlab.lab.setup import MOST_STEPS, Phase, Setup
from tdlab.learning.chance import OUTCOME, draw, random_bits, stream_of
from tdlab.learning.engine import ENGINE
from tdlab.learning.loop import EPISODES, STATE, STEPS, TIME, Goal, Move, begin_run
from tdlab.learning.memory import LONGEST_EPISODE, NEVER, Memory, too_long
from tdlab.learning.tables import REPORTED, Update
from tdlab.learning.task import task_for

SLICE = 0.003  # seconds in one call of the loop, and so between checkpoints
MOST_ROWS = 1 << 14


@dataclass(frozen=True)
class Report:
    """All that one step did to one learner."""

    move: Move
    phase: Phase
    before: Floats  # the values before it
    rows: Floats  # its latest updates, oldest first
    count: int  # how many it made in all

    def update_of(self, entry: int) -> Update | None:
        """The last update that moved this entry."""
        rows = self.rows[(self.rows[:, 2] == entry) & (self.rows[:, 7] != 0)]
        return as_update(rows[-1]) if len(rows) else None


def as_update(row: Floats) -> Update:
    step, time, entry, old, target, error, alpha, trace, new, ahead, ahead_value = row.tolist()
    return Update(
        int(step), int(time), int(entry), old, target, error, alpha, trace, new, int(ahead), ahead_value
    )


def as_move(row: Floats) -> Move:
    step, episode, time, pair, reward, landed, ending, greedy = row.tolist()
    return Move(int(step), int(episode), int(time), int(pair), reward, int(landed), int(ending), int(greedy))


def _marks(entries: int) -> Ints:
    """Every episode at first, then a fixed number for each doubling: flat memory however long it runs."""
    each = 64 if entries <= 1000 else 16 if entries <= 4000 else 4
    spans = [
        np.arange(each, 2 * each) << doubling for doubling in range(int(math.log2(MOST_STEPS / each)) + 1)
    ]
    return np.concatenate([np.arange(each), *spans])


def _outset(setup: Setup, first: Phase, by_step: bool) -> tuple[object, ...]:
    """All that a learner's first step depends on."""
    return (
        setup.world,
        setup.seed,
        setup.init,
        setup.init_policy,
        setup.max_steps,
        setup.recording,
        first,
        by_step,
    )


class Timeline:
    def __init__(self, setup: Setup, index: int) -> None:
        self.setup, self.phases = setup, setup.phases(index)
        self.by_step = setup.endless
        self.memory = self._new_memory(snapshots=True)
        with np.errstate(all="ignore"):
            begin_run(self.memory.tables, self.memory.agent)
        if self.memory.feed:
            ENGINE.run(self.memory, Goal(0, NEVER, NEVER, 0))  # which finds the first state
        self.checkpoints = Checkpoints()
        self.checkpoints.add(0, self.memory.save())
        self._report: Report | None = None
        self._stride = 8  # steps that fit in a slice
        self._unsaved = 0.0  # seconds of work since the last checkpoint

    @property
    def steps(self) -> int:
        return int(self.memory.agent.place[STEPS])

    @property
    def episodes(self) -> int:
        """How many are over."""
        return int(self.memory.agent.place[EPISODES])

    @property
    def report(self) -> Report | None:
        """What the last step did, or None before the first."""
        if self._report is None and self.steps:
            step = self.steps
            self._restore(step)
            self.seek(step)
        return self._report

    def can_follow(self, setup: Setup, index: int) -> bool:
        """Whether learner `index` of another recipe starts out just as this one did."""
        return _outset(setup, setup.phases(index)[0], setup.endless) == _outset(
            self.setup, self.phases[0], self.by_step
        )

    def follow(self, setup: Setup, index: int) -> None:
        """Take up such a recipe, keeping the steps that the two have in common."""
        old, phases = self.setup, setup.phases(index)
        differences = [phase.step for phase in set(phases) ^ set(self.phases)]
        parting = min(differences + [step for step, _ in set(setup.moves) ^ set(old.moves)], default=NEVER)
        self.setup, self.phases = setup, phases
        self.checkpoints.forget_after(parting)
        if self.steps > parting:
            self._restore(parting)
        self._aim()

    def seek(self, target: int, deadline: float = math.inf) -> bool:
        """Move to step `target`. False if the deadline comes first."""
        if target < self.steps or (
            target > self.steps + 1 and self.checkpoints.before(target).step > self.steps
        ):
            self._restore(target)
        while self.steps < target - 1:
            self._stride_toward(Goal(target - 1, NEVER, NEVER, 0))
            if perf_counter() > deadline and self.steps < target - 1:
                return False
        if self.steps < target:
            self._watch_one_step()
        return True

    def seek_briefly(self, target: int) -> bool:
        """One slice of `seek`."""
        return self.seek(target, perf_counter() + SLICE)

    def rewind_to_episode(self, episodes: int) -> None:
        """Go back, if need be, to somewhere short of the end of this many episodes."""
        if self.episodes >= episodes:
            earlier = [c.step for c in self.checkpoints.kept if c.arrays[0][EPISODES] < episodes]
            self._restore(max(earlier, default=0) + 1)

    def finish(self, episodes: int, deadline: float = math.inf) -> bool:
        """Go on until this many episodes are over. False if the deadline comes first."""
        longest = NEVER if self.setup.max_steps or self.setup.recording else LONGEST_EPISODE
        while self.episodes < episodes:
            if self.memory.agent.place[TIME] >= longest:
                raise too_long(self.memory.method)
            self._stride_toward(Goal(NEVER, episodes, longest, 0))
            if perf_counter() > deadline:
                break
        return self.episodes >= episodes

    def replay(self, start: int, stop: int, entries: range | None = None) -> Iterator[tuple[Floats, Floats]]:
        """The moves and the updates of the steps after `start`, up to `stop`, as rows, in batches.

        It works on a copy. With `entries`, only their updates are given.
        """
        twin, stop = self.twin(), min(stop, self.setup.last_step)
        while not twin.seek_briefly(start):
            yield np.zeros((0, len(Move._fields))), np.zeros((0, len(Update._fields)))
        memory, entries = twin.memory, range(len(twin.memory.tables.values)) if entries is None else entries
        memory.tables = memory.tables._replace(report=np.zeros((MOST_ROWS, len(Update._fields))))
        memory.agent = memory.agent._replace(diary=np.zeros((MOST_ROWS, len(Move._fields))))
        stride = 32
        while (began := twin.steps) < stop:
            saved, clock = memory.save(), perf_counter()
            count = twin._watch(min(began + stride, stop), entries)
            if count > len(memory.tables.report):  # too many to hold: take a shorter stride, or make room
                memory.restore(saved)
                twin._aim()
                if stride == 1:
                    memory.tables = memory.tables._replace(report=np.zeros((count, len(Update._fields))))
                stride = max(1, stride // 4)
                continue
            quick = perf_counter() - clock < SLICE and count < MOST_ROWS // 4
            ENGINE.expect(memory.method, perf_counter() - clock)
            stride = min(stride * 2, MOST_ROWS) if quick else stride
            yield (
                memory.agent.diary[np.arange(began, twin.steps) % MOST_ROWS],
                memory.tables.report[:count].copy(),
            )

    def twin(self, still: bool = False) -> Self:
        """A copy at this step, free to wander; or if it will stay `still`, sharing this one's history."""
        twin = copy.copy(self)
        twin.memory, twin.checkpoints = self._new_memory(snapshots=False), Checkpoints(self.checkpoints.kept)
        if still:
            twin.memory.history = self.memory.history
        twin.memory.restore(self.memory.save())
        twin._aim()
        return twin

    def _new_memory(self, snapshots: bool) -> Memory:
        setup, phase = self.setup, self.phases[0]
        world = setup.world
        task = task_for(world, phase.policy, phase.gamma)
        return Memory(
            task,
            phase.spec,
            seed=setup.seed,
            init=setup.first_estimates(task),
            max_steps=setup.max_steps,
            marks=_marks(len(world.state_of) if phase.spec.method.control else len(world.states)),
            by_step=self.by_step,
            snapshots=snapshots,
            recording=setup.recording,
        )

    def _restore(self, before: int) -> None:
        self.memory.restore(self.checkpoints.before(before).arrays)
        self._report, self._unsaved = None, 0.0
        self._aim()

    def _aim(self) -> Phase:
        """Put the settings for the next step in force."""
        phase = self.phases[bisect_right(self.phases, self.steps, key=lambda phase: phase.step) - 1]
        memory = self.memory
        if (phase.policy, phase.gamma, phase.spec) != (memory.task.policy, memory.task.gamma, memory.spec):
            memory.aim(task_for(self.setup.world, phase.policy, phase.gamma), phase.spec)
            self._stride = 8
        return phase

    def _stride_toward(self, goal: Goal) -> None:
        began, clock = self.steps, perf_counter()
        self._run(goal._replace(steps=min(goal.steps, began + self._stride)))
        spent, done = perf_counter() - clock, max(self.steps - began, 1)
        if done == self._stride or spent > SLICE:
            self._stride = max(1, min(done * 8, int(done * SLICE / spent)))
        self._spend(
            spent, 0.0 if goal.steps == NEVER or done < 8 else (goal.steps - self.steps) * spent / done
        )

    def _spend(self, seconds: float, to_come: float = 0.0) -> None:
        ENGINE.expect(
            self.memory.method, seconds if seconds > SLICE / 2 or not ENGINE.in_background else 0.0, to_come
        )
        self._unsaved += seconds
        if self._unsaved > SLICE / 2:
            self.checkpoints.add(self.steps, self.memory.save())
            self._unsaved = 0.0

    def _watch_one_step(self) -> None:
        memory, phase, clock = self.memory, self._aim(), perf_counter()
        before, report = memory.tables.values.copy(), memory.tables.report
        count = self._watch(self.steps + 1, range(len(before)))
        rows = report[np.arange(max(count - len(report), 0), count) % len(report)]
        move = as_move(memory.agent.diary[(self.steps - 1) % len(memory.agent.diary)])
        self._spend(perf_counter() - clock)
        self._report = Report(move, phase, before, rows, count)

    def _watch(self, stop: int, entries: range) -> int:
        """Run to step `stop`, keeping the diary and a report on `entries`. Returns the updates' number."""
        memory = self.memory
        memory.tables.counters[REPORTED] = 0
        memory.tables = memory.tables._replace(watch_from=entries.start, watch_to=entries.stop)
        try:
            while self.steps < stop:
                self._run(Goal(stop, NEVER, NEVER, 0))
        finally:
            memory.tables = memory.tables._replace(watch_from=0, watch_to=0)
        return int(memory.tables.counters[REPORTED])

    def _run(self, goal: Goal) -> None:
        """Go toward the goal as far as the next change or driven move, or make that move."""
        here, moves = self.steps, self.setup.moves
        stops = [goal.steps, *(phase.step for phase in self.phases if phase.step > here)]
        upcoming = bisect_left(moves, (here, 0))
        if upcoming < len(moves):
            step, action = moves[upcoming]
            stops.append(max(step, here + 1))
            if step == here:
                goal = self._driven(goal, action)
        self._report = None
        ENGINE.run(self.memory, goal._replace(steps=min(stops), budget=NEVER // 2))
        self._aim()

    def _driven(self, goal: Goal, action: int) -> Goal:
        """The goal with the action's outcome scripted. An agent that lacks the action goes its own way."""
        setup = self.setup
        pair = setup.world.pair(int(self.memory.agent.place[STATE]), action)
        if pair is None:
            return goal
        with np.errstate(all="ignore"):
            bits = random_bits(stream_of(setup.seed, 0), self.steps, OUTCOME)
            outcome = draw(task_for(setup.world, None, self.phases[0].gamma).lottery, pair, bits)
        return goal._replace(script_from=outcome, script_to=outcome + 1)
