"""Moving one learner to any step of its recipe, forward or back, a slice of time at a time."""

import copy
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from time import perf_counter
from typing import Self

import numpy as np

from tdlab.envs.world import Ints
from tdlab.explain.step import Report
from tdlab.lab.checkpoints import Checkpoints
from tdlab.lab.setup import LAST_STEP, Phase, Setup
from tdlab.learning.algorithm import Algorithm
from tdlab.learning.chance import OUTCOME, draw, random_bits, stream_of
from tdlab.learning.engine import Engine
from tdlab.learning.loop import Goal
from tdlab.learning.records import ESTIMATES, MOVE, UPDATE, Rows, as_move
from tdlab.learning.task import task_for
from tdlab.learning.workspace import LONGEST_EPISODE, NEVER, Workspace, too_long

__all__ = ["EVERYTHING", "LONGEST_EPISODE", "Timeline"]
SLICE = 0.003  # seconds in one call of the loop, and so between checkpoints
MAX_ROWS = 1 << 14
EVERYTHING = range(NEVER)


def _marks(entries: int) -> Ints:
    """Every episode at first, then a fixed number for each doubling: flat memory however long it runs."""
    each = 64 if entries <= 1000 else 16 if entries <= 4000 else 4
    spans = [
        np.arange(each, 2 * each) << doubling for doubling in range(int(math.log2(LAST_STEP / each)) + 1)
    ]
    return np.concatenate([np.arange(each), *spans])


def _outset(setup: Setup, algorithm: Algorithm, first: Phase, by_step: bool) -> tuple[object, ...]:
    """All that a learner's first step depends on."""
    return (
        setup.world,
        setup.seed,
        setup.init,
        setup.init_policy,
        setup.max_steps,
        setup.recording,
        setup.weighting,
        algorithm,
        first,
        by_step,
    )


class Timeline:
    def __init__(self, setup: Setup, index: int, engine: Engine) -> None:
        self.setup, self.phases, self.engine = setup, setup.phases(index), engine
        self.by_step, self.phase, self._index = setup.endless, self.phases[0], index
        self.workspace = self._new_workspace(snapshots=True)
        self.workspace.begin()
        if self.workspace.feed:
            engine.run(self.workspace, Goal(0, NEVER, NEVER, 0))  # which finds the first state
        self.checkpoints = Checkpoints()
        self.checkpoints.add(0, self.workspace.save())
        self._report: Report | None = None
        self._stride = 8  # steps that fit in a slice
        self._unsaved = 0.0  # seconds of work since the last checkpoint

    @property
    def steps(self) -> int:
        return int(self.workspace.place["steps"])

    @property
    def episodes(self) -> int:
        """How many are over."""
        return int(self.workspace.place["episodes"])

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
        own = _outset(self.setup, self.workspace.algorithm, self.phases[0], self.by_step)
        return _outset(setup, setup.algorithm(index), setup.phases(index)[0], setup.endless) == own

    def follow(self, setup: Setup, index: int) -> None:
        """Take up such a recipe, keeping the steps that the two have in common."""
        old, phases = self.setup, setup.phases(index)
        differences = [phase.step for phase in set(phases) ^ set(self.phases)]
        parting = min(differences + [step for step, _ in set(setup.moves) ^ set(old.moves)], default=NEVER)
        self.setup, self.phases, self._index = setup, phases, index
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
            earlier = [c.step for c in self.checkpoints.kept if c.saved.episodes < episodes]
            self._restore(max(earlier, default=0) + 1)

    def finish(self, episodes: int, deadline: float = math.inf) -> bool:
        """Go on until this many episodes are over. False if the deadline comes first."""
        longest = NEVER if self.setup.max_steps or self.setup.recording else LONGEST_EPISODE
        while self.episodes < episodes:
            if self.workspace.place["time"] >= longest:
                raise too_long(self.workspace.algorithm)
            self._stride_toward(Goal(NEVER, episodes, longest, 0))
            if perf_counter() > deadline:
                break
        return self.episodes >= episodes

    def replay(self, start: int, stop: int, entries: range = EVERYTHING) -> Iterator[tuple[Rows, Rows]]:
        """The moves and the updates of the steps after `start`, up to `stop`, in batches.

        It works on a copy. Only the updates of these `entries` of the estimates are given.
        """
        twin, stop = self.twin(), min(stop, self.setup.last_step)
        while not twin.seek_briefly(start):
            yield np.zeros(0, MOVE), np.zeros(0, UPDATE)
        workspace, stride = twin.workspace, 32
        workspace.resize_log(MAX_ROWS, MAX_ROWS)
        while (began := twin.steps) < stop:
            saved, clock = workspace.save(), perf_counter()
            count = twin._watch(min(began + stride, stop), entries)
            log = workspace.values.log
            if count > len(log.updates):  # too many to hold: take a shorter stride, or make room
                workspace.restore(saved)
                twin._aim()
                if stride == 1:
                    workspace.resize_log(MAX_ROWS, count)
                stride = max(1, stride // 4)
                continue
            quick = perf_counter() - clock < SLICE and count < MAX_ROWS // 4
            self.engine.expect([workspace.algorithm], None)
            stride = min(stride * 2, MAX_ROWS) if quick else stride
            updates = log.updates[:count]
            yield log.moves[np.arange(began, twin.steps) % MAX_ROWS], updates[updates["table"] == ESTIMATES]

    def twin(self, still: bool = False) -> Self:
        """A copy at this step, free to wander; or if it will stay `still`, sharing this one's history."""
        twin = copy.copy(self)
        twin.workspace, twin.phase = self._new_workspace(snapshots=False), self.phases[0]
        twin.checkpoints = Checkpoints(self.checkpoints.kept)
        if still:
            twin.workspace.history = self.workspace.history
        twin.workspace.restore(self.workspace.save())
        # Explaining a step reads scratch arrays, which are not copied, so the copy must replay that step.
        twin._report = None
        twin._aim()
        return twin

    def _new_workspace(self, snapshots: bool) -> Workspace:
        setup, phase = self.setup, self.phases[0]
        world, method = setup.world, phase.spec.method
        marks = _marks(len(world.state_of) if method.on_pairs else len(world.states))
        return setup.workspace(
            self._index, phase.spec, phase.task(world), marks=marks, by_step=self.by_step, snapshots=snapshots
        )

    def _restore(self, before: int) -> None:
        self.workspace.restore(self.checkpoints.before(before).saved)
        self._report, self._unsaved = None, 0.0
        self._aim()

    def _aim(self) -> None:
        """Put the settings for the next step in force."""
        phase = self.phases[bisect_right(self.phases, self.steps, key=lambda phase: phase.step) - 1]
        if phase != self.phase:
            self.workspace.aim(phase.task(self.setup.world), phase.spec.tuning(phase.gamma))
            self.phase, self._stride = phase, 8

    def _stride_toward(self, goal: Goal) -> None:
        began, clock = self.steps, perf_counter()
        self._run(goal._replace(steps=min(goal.steps, began + self._stride)))
        spent, done = perf_counter() - clock, max(self.steps - began, 1)
        usual = (
            SLICE if self.setup.world.has_model else 3 * SLICE
        )  # a live environment makes few steps in one
        if done == self._stride or spent > usual:
            self._stride = max(1, min(done * 8, int(done * usual / spent)))
        foreseen = goal.steps != NEVER and not self.workspace.feed  # an environment's time is not the loop's
        self._spend(spent, (goal.steps - self.steps) * spent / done if foreseen and done >= 64 else None)

    def _spend(self, seconds: float, to_come: float | None = None) -> None:
        if seconds > SLICE / 2 or not self.engine.in_background:  # a key's single step is never a reason
            self.engine.expect([self.workspace.algorithm], to_come)
        self._unsaved += seconds
        if self._unsaved > SLICE / 2:
            self.checkpoints.add(self.steps, self.workspace.save())
            self._unsaved = 0.0

    def _watch_one_step(self) -> None:
        workspace, clock = self.workspace, perf_counter()
        log, before = workspace.values.log, workspace.values.estimates.copy()
        in_force = workspace.task, workspace.parameters, workspace.corrects
        weights = workspace.weights.copy() if workspace.basis else before
        count = self._watch(self.steps + 1, EVERYTHING)
        rows = log.updates[np.arange(max(count - len(log.updates), 0), count) % len(log.updates)]
        move = as_move(log.moves[(self.steps - 1) % len(log.moves)])
        self._spend(perf_counter() - clock)
        self._report = Report(move, *in_force, before, weights, rows, count)

    def _watch(self, stop: int, entries: range) -> int:
        """Run to step `stop`, logging the moves and the updates of `entries`. Returns the updates' number."""
        self.workspace.watch(entries)
        try:
            while self.steps < stop:
                self._run(Goal(stop, NEVER, NEVER, 0))
            return int(self.workspace.values.log.cursor["written"])
        finally:
            self.workspace.watch(range(0))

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
        try:
            self.engine.run(self.workspace, goal._replace(steps=min(stops), budget=NEVER // 2))
        except KeyboardInterrupt:  # the plain loop may be halfway through a step
            self._restore(here + 1)
            raise
        self._aim()

    def _driven(self, goal: Goal, action: int) -> Goal:
        """The goal with the action's outcome scripted. An agent that lacks the action goes its own way."""
        setup = self.setup
        pair = setup.world.pair(int(self.workspace.place["state"]), action)
        if pair is None:
            return goal
        bits = random_bits(stream_of(setup.seed, 0), self.steps, OUTCOME)
        outcome = draw(task_for(setup.world, None, self.phases[0].gamma).outcomes, pair, bits)
        return goal._replace(script_from=outcome, script_to=outcome + 1)
