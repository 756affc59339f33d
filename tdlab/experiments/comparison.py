"""Running an experiment in the background on every core, and ranking its results.

How the runs are split into batches depends only on the experiment, and batches are merged in order, so the
results do not depend on the number of cores. Run r has the same random draws for every method and setting.
"""

import math
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from time import perf_counter
from typing import NamedTuple

from tdlab.engine.engine import Engine
from tdlab.errors import InputError
from tdlab.experiments.experiment import LIVE_STEP_COST, USER_STEP_COST, Experiment
from tdlab.experiments.result import Result
from tdlab.experiments.uncertainty import means_differ
from tdlab.lab.on_policy import scoring_note
from tdlab.lab.timeline import episode_too_long
from tdlab.learning.episodes import MAX_EPISODE_LENGTH
from tdlab.learning.loop import NEVER, Limits
from tdlab.learning.workspace import Measuring, Workspace

PLAIN_STEPS_PER_SECOND = 100_000  # the rough speed of a method that is not compiled
MIN_SECONDS_TO_JUDGE_SPEED = 0.1

# Batches start small, so that a first curve appears soon, and grow to keep the overhead low.
FIRST_BATCH_STEPS = 2e3
MEDIUM_BATCH_STEPS = 3e5
MAX_BATCH_STEPS = 1e7
MAX_SETTINGS_FOR_SMALL_BATCHES = 12  # With more settings than this, no first curve could appear soon.
MAX_BATCH_MEASUREMENTS = 50_000  # This limits a batch's runs × measurement points.
QUEUED_BATCHES_PER_CORE = 3

# A batch is run in short calls of the loop, so that it can report its progress and be stopped.
SECONDS_PER_CALL = 0.02
FIRST_COMPILED_CALL_STEPS = 4096
MAX_CALL_GROWTH = 32
MAX_CALL_STEPS = 1 << 40
SECONDS_TO_PAUSE_WHILE_LOADING = 0.02


class Batch(NamedTuple):
    """Some consecutive runs of one setting."""

    setting_index: int
    runs: range


class Comparison:
    """An experiment that is running or finished.

    `results` has a Result for each method and swept value, and is updated as runs finish.
    """

    def __init__(self, experiment: Experiment, engine: Engine | None = None) -> None:
        """Start the experiment's runs on a background thread."""
        for spec in experiment.setup.specs:
            spec.method.check_world(experiment.setup.world)
        self.experiment = experiment
        self.engine = engine or Engine()
        self.results = [Result.empty(experiment, setting) for setting in experiment.settings]
        self._stop_event = threading.Event()
        self._errors: list[Exception] = []
        self._unmerged_runs: dict[Batch, float] = {}  # how many runs each started batch has done
        self._algorithms = experiment.setup.algorithms
        self._total_cost = experiment.total_cost
        self._plain_loop_lock = threading.Lock()  # Plain loops on two threads would only slow each other.
        self._start_time = perf_counter()
        self._tell_engine_remaining_time()
        self._thread = threading.Thread(target=self._run_all_batches)
        self._thread.start()

    def __repr__(self) -> str:
        heading = f"Comparison on {self.heading}"
        if self.experiment.sweep:
            heading += ", the best of each sweep"
        lines = [heading, *(repr(result) for result in self.leaders)]
        if note := self.scoring_note():
            lines.append(note)
        return "<" + "\n  ".join(lines) + ">"

    @property
    def heading(self) -> str:
        return f"{self.experiment.setup.world.name}: {self.experiment.extent}"

    # Following the work.

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def stopped(self) -> bool:
        """Whether the work was told to stop, by `stop` or by an error."""
        return self._stop_event.is_set()

    @property
    def complete(self) -> bool:
        """Whether every run has finished. Batches are merged in order, so the last result tells."""
        return self.results[-1].runs == self.experiment.runs

    @property
    def progress(self) -> float:
        """The fraction of the work that is done, from 0 to 1."""
        merged_runs = sum(result.runs for result in self.results)
        unmerged_runs = sum(
            list(self._unmerged_runs.values())
        )  # Other threads may change it, so it is copied.
        total_runs = self.experiment.runs * len(self.results)
        return min(1.0, (merged_runs + unmerged_runs) / total_runs)

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for up to this many seconds, and return whether the work has ended.

        If a run has failed, its error is raised here, once.
        """
        try:
            self._thread.join(seconds)
        except KeyboardInterrupt:
            self.stop()
            raise
        if self._errors:
            raise self._errors.pop()
        return not self.running

    def stop(self) -> None:
        """Keep the runs that have finished, and do no more."""
        self._stop_event.set()

    # Ranking the results.

    @property
    def ranks_by_return(self) -> bool:
        """Whether a setting's score is its return, as it is for control, and not its RMS error."""
        return self.experiment.setup.all_control

    @property
    def score_name(self) -> str:
        return "mean return" if self.ranks_by_return else "mean RMS error"

    def score(self, result: Result) -> float:
        """Return what a sweep plots: the RMS error averaged over the whole run, or for control the return."""
        curve = result.returns if self.ranks_by_return else result.rms
        return float(curve.mean())

    def best(self, learner: int | None = None) -> Result | None:
        """Return the swept setting with the best score, for the method with this index or among all."""
        candidates = self._candidates_for_best(learner)
        if self.ranks_by_return:
            return max(candidates, key=self.score, default=None)
        return min(candidates, key=self.score, default=None)

    def tied_with_best(self, learner: int | None = None) -> list[Result]:
        """Return the other swept settings whose scores are within sampling noise of the best one's."""
        best = self.best(learner)
        if best is None:
            return []
        others = [
            result for result in self._candidates_for_best(learner) if result.setting is not best.setting
        ]
        return [result for result in others if not means_differ(result.scores, best.scores)]

    def _candidates_for_best(self, learner: int | None) -> list[Result]:
        """Return the swept results of one method, or of all, except any that diverged or have α = 0."""
        candidates = []
        for result in self.results:
            is_wanted_method = learner is None or result.setting.learner == learner
            is_swept = result.setting.value is not None
            if not is_wanted_method or not is_swept or result.diverged:
                continue
            if math.isfinite(self.score(result)) and result.parameters.get("alpha") != 0:
                candidates.append(result)
        return candidates

    @property
    def leaders(self) -> list[Result]:
        """One result for each method: its best in a sweep, and otherwise its first."""
        first_results: dict[int, Result] = {}
        for result in self.results:
            first_results.setdefault(result.setting.learner, result)
        return [self.best(learner) or first_result for learner, first_result in first_results.items()]

    @property
    def caveat(self) -> str:
        """The warnings that must be shown with these results, without repeats."""
        caveats = [result.caveat for result in self.leaders if result.caveat]
        return " ".join(dict.fromkeys(caveats))

    def scoring_note(self, measure: str = "RMS error") -> str:
        """Explain why `measure` is high for any on-policy control method here."""
        if not self.experiment.setup.world.has_model:
            return ""
        return scoring_note((result.setting.spec for result in self.leaders), measure)

    # Doing the work, on background threads.

    def _run_all_batches(self) -> None:
        """Run the batches on a pool of threads, and merge them in order. Keep any error for `wait`."""
        setup = self.experiment.setup
        calls_python = setup.runs_python or not setup.world.has_model
        thread_count = 1 if calls_python else self.engine.cores
        queue: deque[tuple[Batch, Future[Result | None]]] = deque()
        with ThreadPoolExecutor(thread_count) as threads:
            try:
                for batch in _split_into_batches(self.experiment):
                    if self._should_stop():
                        break
                    queue.append((batch, threads.submit(self._run_batch, batch)))
                    if len(queue) > QUEUED_BATCHES_PER_CORE * self.engine.cores:
                        self._merge_when_done(*queue.popleft())
                while queue:
                    self._merge_when_done(*queue.popleft())
            except Exception as error:
                self._errors.append(error)
                self.stop()

    def _merge_when_done(self, batch: Batch, future: Future[Result | None]) -> None:
        """Wait for a batch, and add its runs to its setting's result unless the comparison has stopped."""
        batch_result = future.result()
        if batch_result and not self.stopped:
            index = batch.setting_index
            self.results[index] = self.results[index].merged_with(batch_result)
        self._unmerged_runs.pop(batch, None)

    def _should_stop(self) -> bool:
        """Return whether the comparison was stopped, or the program is exiting."""
        return self.stopped or not threading.main_thread().is_alive()

    def _pause(self, seconds: float) -> None:
        """Sleep for this long, or until the comparison is stopped."""
        self._stop_event.wait(seconds)

    def _run_batch(self, batch: Batch) -> Result | None:
        """Do a batch's runs, and return their statistics, or None if the comparison is stopped first."""
        experiment = self.experiment
        setting = experiment.settings[batch.setting_index]
        measuring = Measuring(
            at=experiment.measurement_points,
            counts_steps=experiment.by_step,
            runs=batch.runs,
            probe_state=experiment.state,
            keeps_snapshots=experiment.keeps_first_runs and batch.runs.start == 0,
        )
        workspace = experiment.setup.workspace(setting.learner, setting.spec, setting.task, measuring)
        is_fast = self.engine.is_compiled(workspace.algorithm) and not workspace.feed
        limits = _run_limits(experiment, steps_in_call=FIRST_COMPILED_CALL_STEPS if is_fast else 1)

        while not self._should_stop():
            seconds = self._call_loop(workspace, limits)
            runs_done = _count_runs_done(workspace, len(experiment.measurement_points))
            self._unmerged_runs[batch] = runs_done
            if runs_done == len(batch.runs):
                curves = workspace.curves
                return Result.from_measurements(experiment, setting, curves.measurements, curves.snapshots)
            if workspace.progress["time"] >= limits.episode_length:
                raise episode_too_long(workspace.method)
            limits = limits._replace(steps_in_call=_steps_for_next_call(limits.steps_in_call, seconds))
        return None

    def _call_loop(self, workspace: Workspace, limits: Limits) -> float:
        """Call the learning loop once, rest if the engine asks for that, and return the call's seconds."""
        is_compiled = self.engine.is_compiled(workspace.algorithm)
        with nullcontext() if is_compiled else self._plain_loop_lock:
            began = perf_counter()
            self.engine.run(workspace, limits)
            seconds = perf_counter() - began
            if not is_compiled:
                self._tell_engine_remaining_time()
                if self.engine.is_loading:  # Let the thread that loads the compiled loop get on.
                    self._pause(SECONDS_TO_PAUSE_WHILE_LOADING)
        if workspace.caller and workspace.caller.failure:
            raise InputError(workspace.caller.failure.message)
        self._pause(self.engine.rest * seconds)
        return seconds

    def _tell_engine_remaining_time(self) -> None:
        """Estimate how long the rest would take uncompiled, so that the engine can decide about compiling."""
        setup = self.experiment.setup
        if not setup.world.has_model:
            step_cost = LIVE_STEP_COST
        elif setup.runs_python:
            step_cost = USER_STEP_COST
        else:
            step_cost = 1
        fraction_done = self.progress
        remaining_steps = (1 - fraction_done) * self._total_cost / step_cost
        remaining_seconds = remaining_steps / PLAIN_STEPS_PER_SECOND

        # A step of a planner, or of Dyna, can cost thousands of ordinary ones, so the clock is checked too.
        elapsed = perf_counter() - self._start_time
        if elapsed > MIN_SECONDS_TO_JUDGE_SPEED and setup.world.has_model:
            extrapolated_seconds = elapsed * (1 - fraction_done) / max(fraction_done, 0.01)
            remaining_seconds = max(remaining_seconds, extrapolated_seconds)
        self.engine.expect_work(self._algorithms, remaining_seconds)


def _split_into_batches(experiment: Experiment) -> Iterator[Batch]:
    """Yield batches of growing size. Every setting does one range of runs before any does the next."""
    has_few_settings = len(experiment.settings) <= MAX_SETTINGS_FOR_SMALL_BATCHES
    batch_steps = FIRST_BATCH_STEPS if has_few_settings else MEDIUM_BATCH_STEPS
    steps_per_run = max(experiment.cost_of_run(setting) for setting in experiment.settings)
    max_runs = MAX_BATCH_MEASUREMENTS // len(experiment.measurement_points)
    first_run = 0
    while first_run < experiment.runs:
        run_count = max(1, min(int(batch_steps / steps_per_run), max_runs))
        if experiment.keeps_first_runs and first_run == 0:
            run_count = 1  # The run that keeps snapshots needs a batch to itself.
        runs = range(first_run, min(first_run + run_count, experiment.runs))
        for setting_index in range(len(experiment.settings)):
            yield Batch(setting_index, runs)
        first_run = runs.stop
        growth = 3 if batch_steps < MEDIUM_BATCH_STEPS else 2
        batch_steps = min(batch_steps * growth, MAX_BATCH_STEPS)


def _run_limits(experiment: Experiment, steps_in_call: int) -> Limits:
    """Return the limits that make the loop end each run at the experiment's length."""
    if experiment.by_step:
        return Limits(steps=experiment.length, steps_in_call=steps_in_call)
    longest_episode = NEVER if experiment.setup.max_steps else MAX_EPISODE_LENGTH
    return Limits(episodes=experiment.length, episode_length=longest_episode, steps_in_call=steps_in_call)


def _count_runs_done(workspace: Workspace, measurements_per_run: int) -> float:
    """Return how many runs a workspace has done, counting a fraction for one that is under way."""
    progress = workspace.progress
    finished_runs = float(progress["run"])
    if not progress["begun"]:
        return finished_runs
    return finished_runs + int(progress["measurements"]) / measurements_per_run


def _steps_for_next_call(last_steps: int, last_seconds: float) -> int:
    """Return how many steps should take about SECONDS_PER_CALL, judging by the last call of the loop."""
    growth = min(MAX_CALL_GROWTH, SECONDS_PER_CALL / last_seconds)
    return max(1, min(int(last_steps * growth), MAX_CALL_STEPS))
