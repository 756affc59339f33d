"""The plan of an experiment: which settings to run, how many times, and when to measure each run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Ints, World
from tdlab.errors import InputError, quote, unknown
from tdlab.lab.setup import EPISODES, GAMMA, STEPS, Setup, check_episodes_end
from tdlab.lab.spec import Spec
from tdlab.learning.task import Task
from tdlab.methods import METHODS
from tdlab.options import Option, Value, number
from tdlab.words import plural

RUNS = Option("runs", 100, "independent runs", 1, 1_000_000, whole=True)
RUN_EPISODES = replace(EPISODES, default=100, low=1, high=1_000_000, meaning="in each run")
RUN_STEPS = replace(STEPS, default=1000, low=1, meaning="in each run")
# A sweep can vary γ, and any option of a method that the textbook has a symbol for.
SWEEPABLE_OPTIONS = {
    option.name: option for method in METHODS.values() for option in (*method.options, GAMMA) if option.symbol
}
SWEEP_LENGTH = Option("A sweep's length", default=2, meaning="", low=1, high=500, whole=True)
MAX_STORED_POINTS = 4_000_000  # This limits both settings × measurements and settings × runs.
MAX_TOTAL_STEPS = 1e11  # This many take about twenty minutes on two cores.
MAX_MEASUREMENTS_BY_STEP = 1000
MEASUREMENTS_PER_DECADE = 40

# Costs are estimated in units of one step of a built-in method in a world that has a model.
LIVE_STEP_COST = 2000  # a step of a live environment
USER_STEP_COST = 50  # a step of a user's update function
STATES_MEASURED_PER_STEP = 8  # Measuring the error of this many states costs as much as one step.


class Sweep(NamedTuple):
    """A parameter, and the values to try for it."""

    option: Option
    values: tuple[Value, ...]  # in increasing order
    text: str  # as the user typed it


def read_sweep(text: str) -> Sweep:
    """Parse a sweep that is written as `alpha=0:1:21` (first, last, how many) or as `n=1,2,4,8`."""
    name, equals_sign, values_text = (part.strip() for part in text.partition("="))
    if name.lower() not in SWEEPABLE_OPTIONS:
        raise unknown("parameter to sweep", name, SWEEPABLE_OPTIONS)
    option = replace(SWEEPABLE_OPTIONS[name.lower()], words=())  # A word such as 1/n has no place on an axis.

    range_parts = values_text.split(":")
    if not equals_sign or len(range_parts) not in (1, 3):
        raise InputError(
            f"Write a sweep as alpha=0:1:21 (first, last, how many) or n=1,2,4, not {quote(text)}."
        )
    if len(range_parts) == 3:
        values = _evenly_spaced_values(option, *range_parts)
    else:
        SWEEP_LENGTH.read(values_text.count(",") + 1)  # This raises an error if there are too many.
        values = [option.read(value) for value in values_text.split(",")]
    return Sweep(option, tuple(sorted(set(values), key=float)), text)


def _evenly_spaced_values(option: Option, first: str, last: str, count: str) -> list[Value]:
    """Return `count` values of the option from `first` to `last`, rounded so that they print neatly."""
    points = np.linspace(float(option.read(first)), float(option.read(last)), int(SWEEP_LENGTH.read(count)))
    rounding = ".0f" if option.whole else ".12g"
    return [option.read(number(format(point, rounding))) for point in points]


class Setting(NamedTuple):
    """One method at one value of the swept parameter."""

    learner: int  # the method's index in the setup
    spec: Spec
    task: Task
    value: Value | None = None  # This is None if nothing is swept, or if the method lacks the parameter.


@dataclass(frozen=True)
class Experiment:
    """A description of many independent runs of a setup. `plan` makes one, and a Comparison runs it."""

    setup: Setup
    runs: int
    length: int  # of each run, in episodes or steps
    by_step: bool  # whether the length counts steps
    state: int  # the state whose bias and variance are measured
    sweep: Sweep | None = None
    log_spaced: bool = False  # whether to measure at points that are evenly spaced on a log scale
    keeps_first_runs: bool = False  # whether to keep a Result's `snapshots` and `estimate_curves`

    @property
    def unit(self) -> str:
        """What the length of a run is counted in."""
        return "step" if self.by_step else "episode"

    @property
    def extent(self) -> str:
        """The size of the experiment in words, such as "100 runs of 50 episodes"."""
        return f"{plural(self.runs, 'run')} of {plural(self.length, self.unit)}"

    @cached_property
    def measurement_points(self) -> Ints:
        """The episodes or steps after which each run is measured. The first is 0, before any learning."""
        if self.log_spaced:
            exponents = np.arange(0, np.log10(self.length), 1 / MEASUREMENTS_PER_DECADE)
            points = np.concatenate([[0], np.rint(10**exponents), [self.length]])
            return np.unique(points).astype(np.int64)
        intervals = min(self.length, MAX_MEASUREMENTS_BY_STEP) if self.by_step else self.length
        return np.arange(intervals + 1) * self.length // intervals

    @cached_property
    def settings(self) -> Sequence[Setting]:
        """Every combination of a method and a swept value, ordered by method and then by value."""
        settings = []
        for learner, spec in enumerate(self.setup.specs):
            settings += self._settings_of_method(learner, spec)
        return settings

    def _settings_of_method(self, learner: int, spec: Spec) -> list[Setting]:
        """Return a setting for each swept value, or a single one if the sweep does not affect this method."""
        sweep = self.sweep
        if sweep and sweep.option.name == "gamma":
            tasks = [replace(self.setup, gamma=float(gamma)).task(spec) for gamma in sweep.values]
            return [Setting(learner, spec, task, task.gamma) for task in tasks]
        task = self.setup.task(spec)
        if sweep and sweep.option.name in spec.settings:
            name = sweep.option.name
            return [
                Setting(learner, spec.with_settings({name: value}), task, value) for value in sweep.values
            ]
        return [Setting(learner, spec, task)]

    @property
    def total_cost(self) -> float:
        """Roughly how many steps' worth of work all the runs of all the settings take."""
        return self.runs * sum(self.cost_of_run(setting) for setting in self.settings)

    def cost_of_run(self, setting: Setting) -> float:
        """Return roughly how many steps' worth of work one run takes, including its measurements."""
        setup = self.setup
        steps: float = self.length
        if not self.by_step:
            steps *= min(setup.task(setting.spec).episode_length, setup.max_steps or np.inf)

        if not setup.world.has_model:
            step_cost = LIVE_STEP_COST
        elif setting.spec.method.is_built_in:
            step_cost = 1
        else:
            step_cost = USER_STEP_COST
        states_measured = len(self.measurement_points) * len(setup.world.states)
        return float(steps * step_cost + states_measured / STATES_MEASURED_PER_STEP)


def plan(
    setup: Setup,
    runs: int | str | None = None,
    episodes: int | str | None = None,
    steps: int | str | None = None,
    state: int | str | None = None,
    sweep: str | None = None,
    log_spaced: bool = False,
    keeps_first_runs: bool = False,
) -> Experiment:
    """Return the experiment that a user's options describe, or raise an InputError if it cannot be run.

    If no length is given, a world whose episodes may never end is counted in steps.
    """
    if setup.recording:
        raise InputError(
            "Recorded episodes are one run, and a comparison needs many. Use a world that can be sampled."
        )
    if episodes is not None and steps is not None:
        raise InputError("Give either episodes or steps, not both.")
    measured_state = _choose_state(setup.world, state)
    by_step = steps is not None or (episodes is None and setup.endless)
    experiment = Experiment(
        setup,
        runs=_read_count(RUNS, runs),
        length=_read_count(RUN_STEPS, steps) if by_step else _read_count(RUN_EPISODES, episodes),
        by_step=by_step,
        state=measured_state,
        sweep=read_sweep(sweep) if sweep else None,
        log_spaced=log_spaced,
        keeps_first_runs=keeps_first_runs,
    )
    _check_sweep(experiment)
    if not by_step:
        for spec in setup.specs:
            check_episodes_end(setup, spec)
    _check_size(experiment)
    return experiment


def _read_count(option: Option, value: int | str | None) -> int:
    """Return the value as a checked integer, or the option's default if it is None."""
    return int(option.read(option.default if value is None else value))


def _choose_state(world: World, name: int | str | None) -> int:
    """Return the index of the named state, or of the likeliest start state. It must have an estimate."""
    state = int(np.argmax(world.start)) if name is None else world.find_state(str(name))
    if not world.nonterminal[state]:
        raise InputError(
            f"{world.label(state)} is a wall or a terminal state, so it has no estimate. "
            "Choose another state."
        )
    return state


def _check_sweep(experiment: Experiment) -> None:
    """Raise an InputError if the experiment has a sweep that affects no method, or that cannot be scored."""
    setup = experiment.setup
    if not experiment.sweep:
        return
    if all(setting.value is None for setting in experiment.settings):
        raise InputError(f"None of these methods has {experiment.sweep.option.name} to sweep.")
    if not setup.world.has_model and not setup.all_control:
        raise InputError(
            f"A sweep ranks settings by their error, and {setup.world.name} has no truth to judge by."
        )


def _check_size(experiment: Experiment) -> None:
    """Raise an InputError if the experiment would take too much memory or too much time."""
    setting_count = len(experiment.settings)
    counts = {"episodes": len(experiment.measurement_points) - 1, "runs": experiment.runs}
    for noun, count in counts.items():
        if setting_count * count > MAX_STORED_POINTS:
            raise InputError(
                f"{setting_count:,} settings × {count:,} {noun} is over the limit of {MAX_STORED_POINTS:,}."
            )
    steps = experiment.total_cost
    if not np.isfinite(steps) or steps > MAX_TOTAL_STEPS:
        amount = f"about {steps:.0e}" if np.isfinite(steps) else "too many"
        raise InputError(
            f"This would take {amount} steps; the limit is {MAX_TOTAL_STEPS:.0e}. "
            "Ask for fewer runs or episodes."
        )
