"""Running an experiment on every core.

Runs are split into batches by the experiment alone, and joined in that order, so the results do not
depend on the number of cores. Run r has the same draws for every method and setting.
"""

import math
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from time import perf_counter

import numpy as np

from tdlab.engine.engine import Engine
from tdlab.errors import InputError
from tdlab.experiments.experiment import LIVE_COST, OWN_COST, Experiment, Setting
from tdlab.experiments.result import Result
from tdlab.experiments.uncertainty import means_differ
from tdlab.lab.on_policy import scoring_note
from tdlab.lab.timeline import episode_too_long
from tdlab.learning.episodes import MAX_EPISODE_LENGTH
from tdlab.learning.loop import NEVER, Limits
from tdlab.learning.records import MEASUREMENT
from tdlab.learning.workspace import Measuring

PLAIN_RATE = 100_000  # steps a second, roughly, before a method is compiled
# In steps: a first curve soon, even from the plain loop, and then little overhead.
FIRST_BATCH, USUAL_BATCH, LARGEST_BATCH = 2e3, 3e5, 1e7
FEW_SETTINGS = 12  # with more, nothing could be soon
BATCH_MARKS = 50_000  # runs × marks


class Comparison:
    """`results` holds a Result for each method and swept value, and fills in as runs finish."""

    def __init__(self, experiment: Experiment, engine: Engine | None = None) -> None:
        for spec in experiment.setup.specs:
            spec.method.check_world(experiment.setup.world)
        self.experiment, self.engine = experiment, engine or Engine()
        nothing = np.zeros((0, len(experiment.marks)), MEASUREMENT)
        self.results = [
            Result.of(experiment, setting, nothing, np.zeros((0, 0), np.float32))
            for setting in experiment.settings
        ]
        self._stopped, self._error = threading.Event(), list[BaseException]()
        self._under_way: dict[tuple[int, int], float] = {}
        self._algorithms = experiment.setup.algorithms
        self._work = experiment.runs * sum(map(experiment.work, experiment.settings))
        self._plain_turn = threading.Lock()  # plain loops on two threads would only get in each other's way
        self._began = perf_counter()
        self._ask_for_speed()
        self._thread = threading.Thread(target=self._manage)
        self._thread.start()

    def __repr__(self) -> str:
        results = "".join(f"\n  {result!r}" for result in self.leaders)
        swept = ", the best of each sweep" if self.experiment.sweep else ""
        if note := self.scoring_note():
            results += f"\n  {note}"
        return f"<Comparison on {self.heading}{swept}{results}>"

    @property
    def heading(self) -> str:
        return f"{self.experiment.setup.world.name}: {self.experiment.extent}"

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def stopped(self) -> bool:
        return self._stopped.is_set()

    @property
    def complete(self) -> bool:
        return self.results[-1].runs == self.experiment.runs

    @property
    def progress(self) -> float:
        done = sum(result.runs for result in self.results) + sum(list(self._under_way.values()))
        return min(1.0, done / (self.experiment.runs * len(self.results)))

    def wait(self, seconds: float | None = None) -> bool:
        """True once the work has ended. A run that could not finish raises here, once."""
        try:
            self._thread.join(seconds)
        except KeyboardInterrupt:
            self.stop()
            raise
        if self._error:
            raise self._error.pop()
        return not self.running

    def stop(self) -> None:
        """Keep the runs that have finished, and do no more."""
        self._stopped.set()

    def score(self, result: Result) -> float:
        """What a sweep plots: the error, averaged over the whole run; for control, the return."""
        return float((result.returns if self.by_return else result.rms).mean())

    @property
    def by_return(self) -> bool:
        return self.experiment.setup.all_control

    def best(self, learner: int | None = None) -> Result | None:
        """The best swept setting, of one learner or of all: never one that diverged, nor α = 0."""
        rivals = self._candidates(learner)
        return (max if self.by_return else min)(rivals, key=self.score) if rivals else None

    def tied_with_best(self, learner: int | None = None) -> list[Result]:
        """Return the other swept settings whose scores are within sampling noise of the best one's."""
        best = self.best(learner)
        if best is None:
            return []
        others = [result for result in self._candidates(learner) if result.setting is not best.setting]
        return [result for result in others if not means_differ(result.scores, best.scores)]

    def _candidates(self, learner: int | None) -> list[Result]:
        return [
            result
            for result in self.results
            if learner in (None, result.setting.learner) and result.setting.value is not None
            if not result.diverged and math.isfinite(self.score(result))
            if result.parameters.get("alpha") != 0
        ]

    @property
    def leaders(self) -> list[Result]:
        """A result for each method: in a sweep, its best."""
        firsts = {result.setting.learner: result for result in reversed(self.results)}
        return [self.best(learner) or firsts[learner] for learner in sorted(firsts)]

    @property
    def caveat(self) -> str:
        """What must be said beside these results."""
        return " ".join(dict.fromkeys(filter(None, (result.caveat for result in self.leaders))))

    def scoring_note(self, measure: str = "RMS") -> str:
        """Explain why `measure` is high for any on-policy control method here."""
        if not self.experiment.setup.world.has_model:
            return ""
        return scoring_note((result.setting.spec for result in self.leaders), measure)

    def _manage(self) -> None:
        experiment = self.experiment
        waiting: deque[tuple[tuple[int, int], Future[Result | None]]] = deque()

        def collect() -> None:
            key, future = waiting.popleft()
            if (result := future.result()) and not self._stopped.is_set():
                self.results[key[0]] = self.results[key[0]].joined(result)
            self._under_way.pop(key, None)

        in_python = experiment.setup.runs_python or not experiment.setup.world.has_model
        with ThreadPoolExecutor(1 if in_python else self.engine.cores) as threads:
            try:
                for index, runs in self._batches():
                    if self._halted():
                        break
                    key = index, runs.start
                    waiting.append((key, threads.submit(self._run, key, experiment.settings[index], runs)))
                    if len(waiting) > 3 * self.engine.cores:
                        collect()
                while waiting:
                    collect()
            except Exception as error:  # handed to whoever waits
                self._error.append(error)
                self.stop()

    def _ask_for_speed(self) -> None:
        setup = self.experiment.setup
        cost = LIVE_COST if not setup.world.has_model else OWN_COST if setup.runs_python else 1
        done, spent = self.progress, perf_counter() - self._began
        guessed = (1 - done) * self._work / cost / PLAIN_RATE
        # A step of a planner, or of Dyna, may cost thousands of the usual ones.
        measured = spent * (1 - done) / max(done, 0.01) if spent > 0.1 and setup.world.has_model else 0.0
        self.engine.expect_work(self._algorithms, max(guessed, measured))

    def _halted(self, pause: float = 0.0) -> bool:
        return self._stopped.wait(pause) or not threading.main_thread().is_alive()

    def _batches(self) -> Iterator[tuple[int, range]]:
        experiment, first = self.experiment, 0
        steps = FIRST_BATCH if len(experiment.settings) <= FEW_SETTINGS else USUAL_BATCH
        cost = max(map(experiment.work, experiment.settings))
        while first < experiment.runs:
            size = max(1, min(int(steps / cost), BATCH_MARKS // len(experiment.marks)))
            size = 1 if experiment.detailed and not first else size  # the run that is kept
            runs = range(first, min(first + size, experiment.runs))
            yield from ((index, runs) for index in range(len(experiment.settings)))
            first, steps = runs.stop, min(steps * (2 if steps >= USUAL_BATCH else 3), LARGEST_BATCH)

    def _run(self, key: tuple[int, int], setting: Setting, runs: range) -> Result | None:
        experiment, setup = self.experiment, self.experiment.setup
        measuring = Measuring(
            at=experiment.marks,
            counts_steps=experiment.by_step,
            runs=runs,
            probe_state=experiment.state,
            keeps_snapshots=experiment.detailed and runs.start == 0,
        )
        workspace = setup.workspace(setting.learner, setting.spec, setting.task, measuring)
        place, marks = workspace.progress, len(experiment.marks)
        goal = Limits(
            NEVER,
            experiment.length,
            NEVER if setup.max_steps else MAX_EPISODE_LENGTH,
            4096 if self.engine.is_compiled(workspace.algorithm) and not workspace.feed else 1,
        )
        if experiment.by_step:
            goal = goal._replace(steps=experiment.length, episodes=NEVER, episode_length=NEVER)
        while not self._halted():
            is_fast = self.engine.is_compiled(workspace.algorithm)
            with nullcontext() if is_fast else self._plain_turn:
                began = perf_counter()
                self.engine.run(workspace, goal)
                spent = perf_counter() - began
                if not is_fast:
                    self._ask_for_speed()
                    self._halted(0.02 if self.engine.is_loading else 0.0)
            if workspace.caller and (failure := workspace.caller.failure):
                raise InputError(failure.message)
            self._halted(self.engine.rest * spent)
            self._under_way[key] = place["run"] + place["begun"] * place["measurements"] / marks
            if self._under_way[key] == len(runs):
                return Result.of(
                    experiment, setting, workspace.curves.measurements, workspace.curves.snapshots
                )
            if place["time"] >= goal.episode_length:
                raise episode_too_long(workspace.method)
            goal = goal._replace(
                steps_in_call=max(1, min(int(goal.steps_in_call * min(32, 0.02 / spent)), 1 << 40))
            )
        return None
