"""The recorder, which is told of each reset and step, and looks at the program's variables each time."""

import math
from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple, SupportsFloat

from tdlab.watching.recording import budget
from tdlab.watching.recording.discretising import StateVariables, is_continuous
from tdlab.watching.recording.lines import LineMonitor, Lines
from tdlab.watching.recording.names import parameter_named, suggests_bookkeeping, suggests_estimates
from tdlab.watching.recording.spaces import could_be_indexed_by_state
from tdlab.watching.recording.tables import NUMBERS, key_of, shape_of
from tdlab.watching.recording.tracker import Tracker
from tdlab.watching.recording.transitions import Transition
from tdlab.watching.recording.variables import Scopes, Variable, constants_in
from tdlab.watching.run import Key

MAX_STEPS = 100_000
MAX_TRACKERS = 30
# New variables are looked for in the first steps and episodes, in each new function, and at intervals.
FIRST_SEARCHES = 4
STEPS_BETWEEN_SEARCHES = 250
STEPS_BETWEEN_CHECKPOINTS = 1000


class Progress(NamedTuple):
    """How far the program had come at a checkpoint."""

    step_count: int
    episode: int
    parameters: dict[Variable, float]


def _never_raises[**P](
    method: Callable[Concatenate[Recorder, P], None],
) -> Callable[Concatenate[Recorder, P], None]:
    """Keep an error in the recording from reaching the program, which would then be blamed for it."""

    def guarded(recorder: Recorder, /, *arguments: P.args, **options: P.kwargs) -> None:
        try:
            if not recorder.failure:
                method(recorder, *arguments, **options)
        except Exception as error:
            recorder.failure = error

    return guarded


class Recorder:
    """It serves all of a program's environments, and its memory does not grow with the program's length.

    It records every step until it has done `max_work`, and then takes checkpoints for a while. After that,
    or after `max_steps`, it has seen enough, and calls `when_full` at each further step.
    """

    def __init__(
        self,
        when_full: Callable[[], None] = lambda: None,
        max_steps: int = MAX_STEPS,
        max_work: float = budget.MAX_WORK,
    ) -> None:
        self.scopes = Scopes()
        self.envs: list[Any] = []
        self.transitions: list[Transition] = []
        self.lines: list[Lines] = []  # These are the assignments that ran after each step.
        self.trackers: dict[Variable, Tracker] = {}
        self.parameters: dict[Variable, list[float]] = {}  # Each has a value for each step.
        self.numbers: set[float] = set()
        # These are dropped at the first step, unless its observation is continuous.
        self.state_variables: StateVariables | None = StateVariables(self.scopes)
        self.checkpoints: list[Progress] = []
        self.is_recording_steps = True
        self.is_full = False
        self.failure: Exception | None = None  # Nothing more is recorded after an error.
        self._when_full = when_full
        self._max_steps = max_steps
        self._max_work = max_work
        self._recording_work = 0.0
        self._work_per_step = budget.WORK_PER_STEP
        self._monitor = LineMonitor()
        self._rejected: set[Variable] = set()
        self._step_count = 0
        self._episode_count = 0
        self._caller = 0
        self._function_count = 0
        self._search_at_next_step = True

    def add_env(self, env: Any) -> int:
        """Return the number of an environment. Those that were made in the same way share one."""
        for index, known in enumerate(self.envs):
            if known is env or _recipe(known) == _recipe(env) is not None:
                return index
        self.envs.append(env)
        return len(self.envs) - 1

    def begin_episode(self) -> int:
        self._end_episode()
        self._episode_count += 1
        self._search_at_next_step |= self._episode_count <= FIRST_SEARCHES
        return self._episode_count

    @_never_raises
    def before_step(self, env: int) -> None:
        """Note what the program has done since the last step."""
        if self.is_recording_steps:
            self._caller = self.scopes.look_at_callers()
            self._look_after_step()
            if self._has_recorded_enough():
                self._stop_recording_steps()
            else:
                self._look_before_step(self.envs[env])
        elif not self.is_full and self._is_checkpoint_due():
            self.scopes.look_at_callers()
            self._take_checkpoint()
        self.is_full = self._step_count >= self._max_steps
        if self.is_full:
            self._when_full()
        else:
            self._step_count += 1

    @_never_raises
    def after_step(
        self, env: int, episode: int, state: Any, action: Any, outcome: tuple[Any, SupportsFloat, bool, bool]
    ) -> None:
        if self.is_recording_steps:
            next_state, reward, terminated, truncated = outcome
            if not self.transitions and not is_continuous(next_state):
                self.state_variables = None
            self.transitions.append(
                Transition(
                    env,
                    self._caller,
                    episode,
                    key_of(state),
                    key_of(action),
                    float(reward),
                    key_of(next_state),
                    bool(terminated),
                    bool(truncated),
                )
            )

    def finish(self) -> None:
        self._take_last_look()
        self._end_episode()
        self._monitor.stop()

    @_never_raises
    def _end_episode(self) -> None:
        if self.state_variables:
            self.state_variables.after_episode()

    @_never_raises
    def _take_last_look(self) -> None:
        """Look once more, since the program's last update comes after its last step."""
        if self.is_recording_steps:
            self._look_after_step()
            if self.transitions:
                self._find_variables(self.envs[self.transitions[-1].env])
        elif not self.is_full:
            self._take_checkpoint()
        for code in self.scopes.codes.values():
            self.numbers.update(float(value) for value in constants_in(code) if _is_fraction(value))

    def _program_work(self) -> float:
        return (
            self._work_per_step * self._step_count
            + budget.WORK_PER_EPISODE * self._episode_count
            + budget.WORK_PER_ASSIGNMENT * self._monitor.count
        )

    def _has_recorded_enough(self) -> bool:
        limit = self._max_work if self._episode_count > budget.MIN_EPISODES else 2 * self._max_work
        return self._step_count >= self._max_steps or self._program_work() + self._recording_work >= limit

    def _stop_recording_steps(self) -> None:
        """Change over to checkpoints, for as many steps as the program's pace allows."""
        self.is_recording_steps = False
        self._monitor.stop()
        later_steps = budget.LATER_SHARE * self._max_work * self._step_count / max(self._program_work(), 1)
        self._max_steps = min(self._max_steps, self._step_count + int(later_steps))

    def _is_checkpoint_due(self) -> bool:
        return self._step_count % STEPS_BETWEEN_CHECKPOINTS == 0 or self._step_count == self._max_steps

    def _take_checkpoint(self) -> None:
        self._look_at_tables()
        parameters = {variable: _as_number(self.scopes.value_of(variable)) for variable in self.parameters}
        self.checkpoints.append(Progress(self._step_count, self._episode_count, parameters))

    def _look_before_step(self, env: Any) -> None:
        step = self._step_count
        if step == 0:
            self._monitor.start()
        is_due = step < FIRST_SEARCHES or step % STEPS_BETWEEN_SEARCHES == 0
        if is_due or self._search_at_next_step or self._function_count < len(self.scopes.codes):
            self._search_at_next_step = False
            self._function_count = len(self.scopes.codes)
            self._find_variables(env)

        for variable, values in self.parameters.items():
            values[step:] = [_as_number(self.scopes.value_of(variable))]
        variable_count = len(self.parameters)
        if self.state_variables:
            self.state_variables.before_step()
            variable_count += 2 * len(self.state_variables.variables)
        self._recording_work += budget.WORK_PER_RECORDED_STEP + budget.WORK_PER_VARIABLE * variable_count

    def _look_after_step(self) -> None:
        self._step_count = len(self.transitions)  # A step that raised an exception does not count.
        if len(self.lines) < len(self.transitions):
            self.lines.append(self._monitor.take())
        self._look_at_tables()

    def _look_at_tables(self) -> None:
        # A table that is made anew for the second episode is made inside the loop, and not for a second run.
        episodes = {transition.episode for transition in self.transitions[:1] + self.transitions[-1:]}
        may_abandon = not (self.is_recording_steps and episodes == {self._episode_count - 1})
        for variable, tracker in list(self.trackers.items()):
            try:
                value = self.scopes.value_of(variable)
                self._recording_work += tracker.look(value, self._step_count - 1, may_abandon)
            except Exception:  # A variable can hold anything, and must not make the program fail.
                self._reject(variable)

    def _reject(self, variable: Variable) -> None:
        del self.trackers[variable]
        self._rejected.add(variable)

    def _find_variables(self, env: Any) -> None:
        """Start to follow any parameters and tables that have come into being."""
        self._drop_bookkeeping()
        self._drop_records()
        self._work_per_step = budget.work_per_step(
            [tracker.table for tracker in self.trackers.values()], self.state_variables is not None
        )
        followed = {id(self.scopes.value_of(variable)): each for variable, each in self.trackers.items()}
        followed |= {id(tracker.table): tracker for tracker in self.trackers.values()}
        followed.pop(id(None), None)
        for variable, value in self.scopes:
            self._recording_work += budget.WORK_PER_SEARCHED_VARIABLE
            if self.state_variables:
                self.state_variables.consider(variable, value)
            if isinstance(value, NUMBERS):
                self._consider_number(variable, value)
            elif tracker := followed.get(id(value)):
                tracker.names.add(variable.last_name)
            elif tracker := self._start_tracker(variable, value, env):
                followed[id(value)] = self.trackers[variable] = tracker

    def _drop_bookkeeping(self) -> None:
        """Stop following counts, sums and traces once the estimates are known, since reading is costly."""
        estimates = [each for each in self.trackers.values() if any(map(suggests_estimates, each.names))]
        if any(tracker.is_changed_in_place and len(tracker.differences) > 2 for tracker in estimates):
            for variable, tracker in list(self.trackers.items()):
                if tracker not in estimates and any(map(suggests_bookkeeping, tracker.names)):
                    self._reject(variable)

    def _drop_records(self) -> None:
        """Stop following dictionaries such as `info`, whose keys are words while the states are numbers."""
        if self.transitions and not _has_words(self.transitions[0].state):
            for variable, tracker in list(self.trackers.items()):
                if _has_words(next(iter(tracker.places), ())):
                    self._reject(variable)

    def _consider_number(self, variable: Variable, value: Any) -> None:
        if isinstance(value, bool):
            return
        if parameter_named(variable.last_name) and variable not in self.parameters:
            self.parameters[variable] = [math.nan] * len(self.transitions)
        is_early = len(self.transitions) < STEPS_BETWEEN_SEARCHES  # Later numbers are results, not settings.
        if is_early and _is_fraction(value):
            self.numbers.add(float(value))

    def _start_tracker(self, variable: Variable, value: Any, env: Any) -> Tracker | None:
        if variable in self._rejected or variable in self.trackers or len(self.trackers) >= MAX_TRACKERS:
            return None
        try:
            if could_be_indexed_by_state(shape_of(value), env):
                return Tracker(variable, value, len(self.transitions) - 1)
        except Exception:  # A variable can hold anything, and must not make the program fail.
            pass
        return None


def _recipe(env: Any) -> object:
    """Return the id and the options with which Gymnasium made an environment, or None if it did not."""
    spec = getattr(env, "spec", None)
    return (spec.id, repr(spec.kwargs)) if spec else None


def _has_words(key: Key) -> bool:
    return any(isinstance(part, str) for part in key)


def _as_number(value: Any) -> float:
    return float(value) if isinstance(value, NUMBERS) else math.nan


def _is_fraction(value: Any) -> bool:
    return isinstance(value, NUMBERS) and bool(0 < value <= 1)
