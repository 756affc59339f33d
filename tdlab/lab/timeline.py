"""Moving one learner to any step of its setup, forward or back, a short slice of time at a time.

Going back restores the nearest earlier checkpoint and replays from there. The last step of any move is
taken with the log on, so that it can be explained.
"""

import copy
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from time import perf_counter
from typing import Self

import numpy as np

from tdlab.engine.engine import Engine
from tdlab.envs.world import Ints
from tdlab.errors import EndlessError
from tdlab.explain.step import Report
from tdlab.lab.checkpoints import Checkpoints
from tdlab.lab.setup import LAST_STEP, Phase, Setup
from tdlab.learning.chance import OUTCOME, random_bits, stream_of
from tdlab.learning.environment import NO_SCRIPT, Script
from tdlab.learning.episodes import MAX_EPISODE_LENGTH
from tdlab.learning.loop import NEVER, Limits
from tdlab.learning.method import Method
from tdlab.learning.records import MAIN_TABLE, MOVE, UPDATE, Rows, as_move
from tdlab.learning.task import task_for
from tdlab.learning.workspace import Measuring, Workspace

SLICE_SECONDS = 0.003  # how long one call of the loop should take
FIRST_SLICE_STEPS = 8
MIN_STEPS_TO_JUDGE_SPEED = 64
WORK_PER_CHECKPOINT = (
    5  # There is at least this many times as much work between checkpoints as in saving one.
)
REPLAY_LOG_ROWS = 1 << 14
ALL_ENTRIES = range(NEVER)
NO_ENTRIES = range(0)


def episode_too_long(method: Method) -> EndlessError:
    name = method.name if method.is_built_in else "your method"
    return EndlessError(f"An episode of {name} has run for {MAX_EPISODE_LENGTH:,} steps without an end.")


class Timeline:
    def __init__(self, setup: Setup, index: int, engine: Engine) -> None:
        """Start learner number `index` of the setup, at step 0."""
        self.setup = setup
        self.engine = engine
        self.phases = setup.phases(index)
        self.phase = self.phases[0]  # the settings in force for the next step
        self.by_step = setup.endless  # True if its curves count steps, because episodes may never end
        self._index = index
        self.workspace = self._new_workspace(keeps_snapshots=True)
        self.workspace.begin()
        if self.workspace.feed:
            engine.run(self.workspace, Limits(steps=0, steps_in_call=0))  # This finds the first state.
        self.checkpoints = Checkpoints()
        self.checkpoints.add(0, self.workspace.save())
        self._report: Report | None = None
        self._steps_per_slice = FIRST_SLICE_STEPS
        self._seconds_until_checkpoint = SLICE_SECONDS / 2

    @property
    def steps(self) -> int:
        return int(self.workspace.progress["steps"])

    @property
    def episodes(self) -> int:
        """How many episodes are over."""
        return int(self.workspace.progress["episodes"])

    @property
    def report(self) -> Report | None:
        """What the last step did, or None before the first. If that step was not logged, it is replayed."""
        if self._report is None and self.steps:
            step = self.steps
            self._restore_before(step)
            self.seek(step)
        return self._report

    # Changing the setup.

    def can_follow(self, setup: Setup, index: int) -> bool:
        """Return whether learner `index` of another setup starts out exactly as this one did."""
        return _starting_conditions(setup, index) == _starting_conditions(self.setup, self._index)

    def follow(self, setup: Setup, index: int) -> None:
        """Take up a setup that it can follow, and keep the steps that the two have in common."""
        phases = setup.phases(index)
        differing_steps = [phase.step for phase in set(phases) ^ set(self.phases)]
        differing_steps += [step for step, _ in set(setup.moves) ^ set(self.setup.moves)]
        last_common_step = min(differing_steps, default=NEVER)

        self.setup = setup
        self.phases = phases
        self._index = index
        self.checkpoints.forget_after(last_common_step)
        if self.steps > last_common_step:
            self._restore_before(last_common_step)
        self._apply_phase()

    # Moving.

    def seek(self, target: int, deadline: float = math.inf) -> bool:
        """Move to step `target`, and return whether it got there before the deadline."""
        is_checkpoint_nearer = target > self.steps + 1 and self.checkpoints.before(target).step > self.steps
        if target < self.steps or is_checkpoint_nearer:
            self._restore_before(target)
        while self.steps < target - 1:
            self._run_one_slice(Limits(steps=target - 1))
            if perf_counter() > deadline and self.steps < target - 1:
                return False
        if self.steps < target:
            self._take_reported_step()
        return True

    def seek_briefly(self, target: int) -> bool:
        """Do one slice of `seek`, and return whether it has arrived."""
        return self.seek(target, perf_counter() + SLICE_SECONDS)

    def rewind_to_episode(self, episodes: int) -> None:
        """Go back, if need be, to a checkpoint at which fewer than this many episodes were over."""
        if self.episodes >= episodes:
            earlier = [
                checkpoint.step
                for checkpoint in self.checkpoints.kept
                if checkpoint.saved.episodes < episodes
            ]
            self._restore_before(max(earlier, default=0) + 1)

    def finish(self, episodes: int, deadline: float = math.inf) -> bool:
        """Go on until this many episodes are over, and return whether they were before the deadline."""
        is_sure_to_end = self.setup.max_steps or self.setup.recording
        longest = NEVER if is_sure_to_end else MAX_EPISODE_LENGTH
        while self.episodes < episodes:
            if self.workspace.progress["time"] >= longest:
                raise episode_too_long(self.workspace.method)
            self._run_one_slice(Limits(episodes=episodes, episode_length=longest))
            if perf_counter() > deadline:
                break
        return self.episodes >= episodes

    # Looking at other steps, without moving.

    def copy(self, shares_curves: bool = False) -> Self:
        """Return a copy at this step. One that `shares_curves` can draw this one's, but must not be moved."""
        duplicate = copy.copy(self)
        duplicate.workspace = self._new_workspace(keeps_snapshots=False)
        duplicate.phase = self.phases[0]
        duplicate.checkpoints = Checkpoints(self.checkpoints.kept)
        if shares_curves:
            duplicate.workspace.curves = self.workspace.curves
        duplicate.workspace.restore(self.workspace.save())
        # Explaining a step reads scratch arrays, which are not copied, so the copy must replay that step.
        duplicate._report = None
        duplicate._apply_phase()
        return duplicate

    def replay(self, start: int, stop: int, entries: range = ALL_ENTRIES) -> Iterator[tuple[Rows, Rows]]:
        """Yield the moves and the updates of the steps after `start`, up to `stop`, in batches.

        It works on a copy, and gives only the updates of these `entries`. A batch may be empty.
        """
        duplicate = self.copy()
        duplicate.workspace.curves.measure_at[:] = NEVER  # Measuring can take longer than learning.
        stop = min(stop, self.setup.last_step)
        while not duplicate.seek_briefly(start):
            yield np.zeros(0, MOVE), np.zeros(0, UPDATE)

        workspace = duplicate.workspace
        workspace.resize_log(REPLAY_LOG_ROWS, REPLAY_LOG_ROWS)
        batch_steps = 32
        while duplicate.steps < stop:
            first_step = duplicate.steps
            saved = workspace.save()
            began = perf_counter()
            update_count = duplicate._run_with_log(min(first_step + batch_steps, stop), entries)
            log = workspace.values.log

            if update_count > len(log.updates):  # The log has overflowed, so try again with fewer steps.
                workspace.restore(saved)
                duplicate._apply_phase()
                if batch_steps == 1:
                    workspace.resize_log(REPLAY_LOG_ROWS, update_count)
                batch_steps = max(1, batch_steps // 4)
                continue

            if perf_counter() - began < SLICE_SECONDS and update_count < REPLAY_LOG_ROWS // 4:
                batch_steps = min(batch_steps * 2, REPLAY_LOG_ROWS)
            self.engine.expect_work([workspace.algorithm], None)
            moves = log.moves[np.arange(first_step, duplicate.steps) % REPLAY_LOG_ROWS]
            updates = log.updates[:update_count]
            yield moves, updates[updates["table"] == MAIN_TABLE]

    # The details.

    def _new_workspace(self, keeps_snapshots: bool) -> Workspace:
        world = self.setup.world
        phase = self.phases[0]
        points = _measurement_points(phase.spec.method.estimates.count(world))
        measuring = Measuring(at=points, counts_steps=self.by_step, keeps_snapshots=keeps_snapshots)
        return self.setup.workspace(self._index, phase.spec, phase.task(world), measuring)

    def _restore_before(self, step: int) -> None:
        """Go back to the latest checkpoint that is short of this step."""
        self.workspace.restore(self.checkpoints.before(step).saved)
        self._report = None
        self._seconds_until_checkpoint = max(self._seconds_until_checkpoint, SLICE_SECONDS / 2)
        self._apply_phase()

    def _apply_phase(self) -> None:
        """Put the settings for the next step in force."""
        phase = self.phases[bisect_right(self.phases, self.steps, key=lambda phase: phase.step) - 1]
        if phase != self.phase:
            tuning = phase.spec.tuning(phase.gamma, self.workspace.is_off_policy)
            self.workspace.configure(phase.task(self.setup.world), tuning)
            self.phase = phase
            self._steps_per_slice = FIRST_SLICE_STEPS

    def _run_one_slice(self, limits: Limits) -> None:
        """Go toward the limits for about one slice of time, and learn how many steps fit in one."""
        first_step = self.steps
        began = perf_counter()
        self._run(limits._replace(steps=min(limits.steps, first_step + self._steps_per_slice)))
        seconds = perf_counter() - began
        steps_taken = max(self.steps - first_step, 1)

        # A live environment makes few steps in a slice, so it gets a longer one.
        wanted_seconds = SLICE_SECONDS if self.setup.world.has_model else 3 * SLICE_SECONDS
        if steps_taken == self._steps_per_slice or seconds > wanted_seconds:
            steps_that_fit = int(steps_taken * wanted_seconds / seconds)
            self._steps_per_slice = max(1, min(steps_that_fit, steps_taken * 8))

        # Compiling would not save the time that a feed takes, so that time is not extrapolated.
        seconds_to_come = None
        if limits.steps != NEVER and not self.workspace.feed and steps_taken >= MIN_STEPS_TO_JUDGE_SPEED:
            seconds_to_come = (limits.steps - self.steps) * seconds / steps_taken
        self._account_for_work(seconds, seconds_to_come)

    def _account_for_work(self, seconds: float, seconds_to_come: float | None = None) -> None:
        """Tell the engine how much work there is, and save a checkpoint if enough has been done."""
        is_single_key = self.engine.in_background and seconds <= SLICE_SECONDS / 2
        if not is_single_key:
            self.engine.expect_work([self.workspace.algorithm], seconds_to_come)

        self._seconds_until_checkpoint -= seconds
        if self._seconds_until_checkpoint < 0:
            began = perf_counter()
            self.checkpoints.add(self.steps, self.workspace.save())
            seconds_to_save = perf_counter() - began
            self._seconds_until_checkpoint = max(SLICE_SECONDS / 2, WORK_PER_CHECKPOINT * seconds_to_save)

    def _take_reported_step(self) -> None:
        """Take one step with the log on, and keep a Report of it."""
        workspace = self.workspace
        began = perf_counter()
        # The step may be followed by a change of settings, so those in force are read before it.
        task = workspace.task
        settings = workspace.settings
        memory = workspace.memory
        corrects = workspace.corrects
        estimates_before = workspace.estimates.copy()
        weights_before = workspace.weights.copy() if workspace.basis else estimates_before

        count = self._run_with_log(self.steps + 1, ALL_ENTRIES)

        log = workspace.values.log
        capacity = len(log.updates)
        rows = log.updates[np.arange(max(count - capacity, 0), count) % capacity]
        move = as_move(log.moves[(self.steps - 1) % len(log.moves)])
        self._account_for_work(perf_counter() - began)
        self._report = Report(
            move, task, settings, memory, corrects, estimates_before, weights_before, rows, count
        )

    def _run_with_log(self, stop: int, entries: range) -> int:
        """Run to step `stop`, logging the moves and the updates of these entries. Return how many updates."""
        self.workspace.watch(entries)
        try:
            while self.steps < stop:
                self._run(Limits(steps=stop))
            return int(self.workspace.values.log.cursor[0]["written"])
        finally:
            self.workspace.stop_watching()

    def _run(self, limits: Limits) -> None:
        """Go toward the limits, as far as the next change of settings or driven move, or make that move."""
        now = self.steps
        stops = [limits.steps, *(phase.step for phase in self.phases if phase.step > now)]
        script = NO_SCRIPT
        moves = self.setup.moves
        next_move = bisect_left(moves, (now, 0))
        if next_move < len(moves):
            step, action = moves[next_move]
            stops.append(max(step, now + 1))
            if step == now:
                script = self._script_for(action)

        self._report = None
        try:
            self.engine.run(self.workspace, limits._replace(steps=min(stops)), script)
        except KeyboardInterrupt:  # The plain loop may be halfway through a step.
            self._restore_before(now + 1)
            raise
        self._apply_phase()

    def _script_for(self, action: int) -> Script:
        """Return a script of one step in which the user drives this action, with its outcome drawn.

        If the agent's state lacks the action, there is no script, and it chooses as usual.
        """
        setup = self.setup
        pair = setup.world.pair(int(self.workspace.progress["state"]), action)
        if pair is None:
            return NO_SCRIPT
        sampler_by_pair = task_for(setup.world, None, self.phases[0].gamma).sampler
        outcome = sampler_by_pair.draw(pair, random_bits(stream_of(setup.seed, 0), self.steps, OUTCOME))
        return Script(first_step=self.steps, first_outcome=outcome, length=1)


def _measurement_points(entry_count: int) -> Ints:
    """Return every episode at first, and then a fixed number for each doubling, so memory stays flat.

    Each measurement keeps a snapshot of the estimates, so a learner with many entries gets fewer.
    """
    if entry_count <= 1000:
        per_doubling = 64
    elif entry_count <= 4000:
        per_doubling = 16
    else:
        per_doubling = 4
    doublings = int(math.log2(LAST_STEP / per_doubling)) + 1
    later = [np.arange(per_doubling, 2 * per_doubling) << doubling for doubling in range(doublings)]
    return np.concatenate([np.arange(per_doubling), *later])


def _starting_conditions(setup: Setup, index: int) -> tuple[object, ...]:
    """Return everything that a learner's first step depends on."""
    first_phase: Phase = setup.phases(index)[0]
    return (
        setup.world,
        setup.seed,
        setup.init,
        setup.init_policy,
        setup.max_steps,
        setup.recording,
        setup.weighting,
        setup.endless,
        setup.is_off_policy(index),
        first_phase,
    )
