"""The recorder, which is told of each reset and step, and looks at the program's variables each time."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

from tdlab.watching.recording.lines import LineMonitor, Lines
from tdlab.watching.recording.names import parameter_named
from tdlab.watching.recording.spaces import could_be_indexed_by_state
from tdlab.watching.recording.tables import NotATableError, key_of, shape_of
from tdlab.watching.recording.tracker import Tracker
from tdlab.watching.recording.variables import Scopes, Variable, constants_in
from tdlab.watching.run import Key

# These limits keep the memory the same however long the program runs.
MAX_STEPS = 30_000
MAX_CHANGES = 3_000_000
MAX_TRACKERS = 30
# New variables are looked for at each of the first steps and episodes, and then at intervals.
FIRST_SEARCHES = 4
STEPS_BETWEEN_SEARCHES = 250


class Transition(NamedTuple):
    env: int  # This is an index into the recorder's `envs`.
    episode: int
    state: Key
    action: Key
    reward: float
    next_state: Key
    terminated: bool
    truncated: bool


class Recorder:
    """It serves all of a program's environments. `when_full` is called at each step past a limit."""

    def __init__(self, when_full: Callable[[], None] = lambda: None, max_steps: int = MAX_STEPS) -> None:
        self.scopes = Scopes()
        self.envs: list[Any] = []
        self.transitions: list[Transition] = []
        self.lines: list[Lines] = []  # These are the lines that ran after each step.
        self.trackers: dict[Variable, Tracker] = {}
        self.parameters: dict[Variable, list[float]] = {}  # Each has a value for each step.
        self.numbers: set[float] = set()
        self.is_full = False
        self._when_full = when_full
        self._max_steps = max_steps
        self._monitor = LineMonitor()
        self._rejected: set[Variable] = set()
        self._episode_count = 0
        self._change_count = 0
        self._search_at_next_step = True

    def add_env(self, env: Any) -> int:
        """Return the number of an environment. Those that were made in the same way share one."""
        for index, known in enumerate(self.envs):
            if known is env or _recipe(known) == _recipe(env) is not None:
                return index
        self.envs.append(env)
        return len(self.envs) - 1

    def begin_episode(self) -> int:
        self._episode_count += 1
        self._search_at_next_step |= self._episode_count <= FIRST_SEARCHES
        return self._episode_count

    def before_step(self, env: int) -> None:
        """Note what the program has done since the last step."""
        if not self.is_full:
            self.scopes.look_at_callers()
            self._look_at_tables()
            if len(self.transitions) >= self._max_steps or self._change_count >= MAX_CHANGES:
                self.is_full = True
                self._monitor.stop()
        if self.is_full:
            self._when_full()
            return

        step = len(self.transitions)
        if step == 0:
            self._monitor.start()
        if self._search_at_next_step or step < FIRST_SEARCHES or step % STEPS_BETWEEN_SEARCHES == 0:
            self._search_at_next_step = False
            self._find_variables(self.envs[env])
        for variable, values in self.parameters.items():
            values.append(_as_number(self.scopes.value_of(variable)))

    def after_step(
        self, env: int, episode: int, state: Any, action: Any, outcome: tuple[Any, float, bool, bool]
    ) -> None:
        if not self.is_full:
            next_state, reward, terminated, truncated = outcome
            self.transitions.append(
                Transition(
                    env,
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
        """Take a last look, since the program's last update comes after its last step."""
        if not self.is_full:
            self._look_at_tables()
            if self.transitions:
                self._find_variables(self.envs[self.transitions[-1].env])
        self._monitor.stop()
        for code in self.scopes.codes:
            self.numbers.update(filter(_is_fraction, constants_in(code)))

    def _look_at_tables(self) -> None:
        if len(self.lines) < len(self.transitions):
            self.lines.append(self._monitor.take())
        for variable, tracker in list(self.trackers.items()):
            table = self.scopes.value_of(variable)
            if table is None:
                continue
            try:
                self._change_count += tracker.look(table, len(self.transitions) - 1)
            except NotATableError:
                del self.trackers[variable]
                self._rejected.add(variable)

    def _find_variables(self, env: Any) -> None:
        """Start to follow any parameters and tables that have come into being."""
        followed = {id(tracker.table): tracker for tracker in self.trackers.values()}
        for variable, value in self.scopes:
            if isinstance(value, Real):
                self._consider_number(variable, value)
            elif tracker := followed.get(id(value)):
                tracker.names.add(variable.last_name)
            elif tracker := self._start_tracker(variable, value, env):
                followed[id(value)] = self.trackers[variable] = tracker

    def _consider_number(self, variable: Variable, value: Real) -> None:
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
        except NotATableError:
            pass
        return None


def _recipe(env: Any) -> object:
    """Return the id and the options with which Gymnasium made an environment, or None if it did not."""
    spec = getattr(env, "spec", None)
    return (spec.id, repr(spec.kwargs)) if spec else None


def _as_number(value: Any) -> float:
    return float(value) if isinstance(value, Real) else math.nan


def _is_fraction(value: Any) -> bool:
    return isinstance(value, float) and 0 < value <= 1
