"""What to run, and whether it is within reason."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Ints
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
SWEPT = {o.name: o for method in METHODS.values() for o in (*method.options, GAMMA) if o.symbol}
MAX_VALUES = 500
MAX_POINTS = 4_000_000  # settings × episodes, and settings × runs
MAX_WORK = 1e11  # steps in all: some twenty minutes on two cores
STEP_MARKS, MARKS_A_DECADE = 1000, 40
LIVE_COST, OWN_COST = 2000, 50  # a step of a live environment, and of a user's function, in usual steps


class Sweep(NamedTuple):
    option: Option
    values: tuple[Value, ...]
    text: str


def read_sweep(text: str) -> Sweep:
    """From `alpha=0:1:21` (first, last, how many) or `n=1,2,4,8`."""
    name, equals, values = (part.strip() for part in text.partition("="))
    if name.lower() not in SWEPT:
        raise unknown("parameter to sweep", name, SWEPT)
    option, parts = replace(SWEPT[name.lower()], words=()), values.split(":")
    if not equals or len(parts) not in (1, 3):
        raise InputError(
            f"Write a sweep as alpha=0:1:21 (first, last, how many) or n=1,2,4, not {quote(text)}."
        )
    many = Option("A sweep's length", 2, "", 1, MAX_VALUES, whole=True)
    if len(parts) == 1:
        many.read(values.count(",") + 1)
        found = [option.read(value) for value in values.split(",")]
    else:
        spaced = np.linspace(
            float(option.read(parts[0])), float(option.read(parts[1])), int(many.read(parts[2]))
        )
        found = [option.read(number(f"{value:.0f}" if option.whole else f"{value:.12g}")) for value in spaced]
    return Sweep(option, tuple(sorted(set(found), key=float)), text)


class Setting(NamedTuple):
    """One method at one value of the swept parameter."""

    learner: int
    spec: Spec
    task: Task
    value: Value | None = None  # None where nothing is swept, or the method lacks the parameter


@dataclass(frozen=True)
class Experiment:
    setup: Setup
    runs: int
    length: int  # of each run
    by_step: bool
    state: int  # whose final estimates are kept
    sweep: Sweep | None = None
    spaced: bool = False  # it is measured ever less often, as a log scale wants
    detailed: bool = False  # the first run's weights or estimates are kept, and the first few runs' curves

    @property
    def unit(self) -> str:
        return "step" if self.by_step else "episode"

    @property
    def extent(self) -> str:
        return f"{plural(self.runs, 'run')} of {plural(self.length, self.unit)}"

    @cached_property
    def marks(self) -> Ints:
        """When each run is measured, starting before it has learned anything."""
        if self.spaced:
            powers = np.arange(0, np.log10(self.length), 1 / MARKS_A_DECADE)
            return np.unique(np.r_[0, np.rint(10**powers), self.length]).astype(np.int64)
        count = min(self.length, STEP_MARKS) if self.by_step else self.length
        return np.arange(count + 1) * self.length // count

    @cached_property
    def settings(self) -> Sequence[Setting]:
        setup, found = self.setup, []
        for index, spec in enumerate(setup.specs):
            name, values = (self.sweep.option.name, self.sweep.values) if self.sweep else ("", ())
            if name == "gamma":
                tasks = (replace(setup, gamma=float(value)).task(spec) for value in values)
                found += [Setting(index, spec, task, task.gamma) for task in tasks]
            elif name in spec.settings:
                found += [
                    Setting(index, spec.with_settings({name: value}), setup.task(spec), value)
                    for value in values
                ]
            else:
                found.append(Setting(index, spec, setup.task(spec)))
        return found

    def work(self, setting: Setting) -> float:
        """Roughly what one run costs, in steps. Measuring the error counts too."""
        task, states = self.setup.task(setting.spec), len(self.setup.world.states)
        steps = (
            self.length
            if self.by_step
            else self.length * min(task.episode_length, self.setup.max_steps or np.inf)
        )
        cost = (
            LIVE_COST
            if not self.setup.world.has_model
            else 1
            if setting.spec.method.is_built_in
            else OWN_COST
        )
        return float(steps * cost + len(self.marks) * states / 8)


def plan(
    setup: Setup,
    runs: int | str | None = None,
    episodes: int | str | None = None,
    steps: int | str | None = None,
    state: int | str | None = None,
    sweep: str | None = None,
    spaced: bool = False,
    detailed: bool = False,
) -> Experiment:
    """A checked experiment. With no length given, a world that never ends is counted in steps."""
    if setup.recording:
        raise InputError(
            "Recorded episodes are one run, and a comparison needs many. Use a world that can be sampled."
        )
    if episodes is not None and steps is not None:
        raise InputError("Give either episodes or steps, not both.")
    world, by_step = setup.world, steps is not None or (episodes is None and setup.endless)
    option, length = (RUN_STEPS, steps) if by_step else (RUN_EPISODES, episodes)
    chosen = int(np.argmax(world.start)) if state is None else world.find_state(str(state))
    if not world.nonterminal[chosen]:
        raise InputError(
            f"{world.label(chosen)} is a wall or an end, so it has no estimate. Choose another state."
        )
    experiment = Experiment(
        setup,
        runs=int(RUNS.read(RUNS.default if runs is None else runs)),
        length=int(option.read(option.default if length is None else length)),
        by_step=by_step,
        state=chosen,
        sweep=read_sweep(sweep) if sweep else None,
        spaced=spaced,
        detailed=detailed,
    )
    _check(experiment)
    return experiment


def _check(experiment: Experiment) -> None:
    setup, settings = experiment.setup, experiment.settings
    if experiment.sweep and all(setting.value is None for setting in settings):
        raise InputError(f"None of these methods has {experiment.sweep.option.name} to sweep.")
    if experiment.sweep and not setup.world.has_model and not setup.all_control:
        raise InputError(
            f"A sweep ranks settings by their error, and {setup.world.name} has no truth to judge by."
        )
    for spec in () if experiment.by_step else setup.specs:
        check_episodes_end(setup, spec)
    for count, things in ((len(experiment.marks) - 1, "episodes"), (experiment.runs, "runs")):
        if len(settings) * count > MAX_POINTS:
            raise InputError(
                f"{len(settings):,} settings × {count:,} {things} is over the limit of {MAX_POINTS:,}."
            )
    work = experiment.runs * sum(map(experiment.work, settings))
    if not work <= MAX_WORK:
        about = f"about {work:.0e}" if np.isfinite(work) else "too many"
        raise InputError(
            f"This would take {about} steps; the limit is {MAX_WORK:.0e}. Ask for fewer runs or episodes."
        )
