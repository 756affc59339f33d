"""Choosing what to show of a run, so that every difference on the screen is a mistake of the program's.

The twin is tried on the steps before it is shown. Only a stretch that it can follow is put beside the table.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdlab.engine.engine import Engine
from tdlab.envs.documents import MAX_TOML
from tdlab.envs.recording import Recording
from tdlab.errors import InputError
from tdlab.lab.lab import Lab
from tdlab.lab.saved_program import MAX_TEXT_LENGTH
from tdlab.lab.saving import lab_text
from tdlab.lab.setup import Setup, make_setup
from tdlab.lab.spec import Spec, read_spec
from tdlab.lab.twins import first_departure
from tdlab.learning.parameters import ALPHA
from tdlab.learning.recorded_program import RECORDED_TABLES
from tdlab.options import Value
from tdlab.watching.findings import Finding, Identification
from tdlab.watching.run import Parameter, Run
from tdlab.watching.showing.conventions import ONE_STEP_METHODS, possible_conventions, unseen_first_value
from tdlab.watching.showing.stretches import History
from tdlab.watching.showing.worlds import place_run

MIN_CHANGES_FOLLOWED = 100  # A twin that departs sooner than this, through no mistake, is not worth showing.
SPARE_CHARACTERS = 50_000  # A file keeps this much room for the note, and for what the user changes later.


class Showing(NamedTuple):
    """A stretch of a run, and any method that is put beside the program's table."""

    stretch: range
    recording: Recording
    twin: Spec | None = None
    remarks: Sequence[str] = ()  # These sentences go in the lab's note.


def stage_run(
    run: Run, identification: Identification | None, findings: Sequence[Finding] = (), against: str = ""
) -> tuple[Setup, int]:
    """Return a lab's setup that replays the run, and the step to open it at: the first wrong one, or else 0.

    `against` is a method as `-m` takes it. It is shown if the program was not identified as that method.
    """
    if not (run.tables and len(run.steps)):
        raise InputError("No table of estimates was found in the program, so there is nothing to show.")
    rewards = identification.rewards if identification else None
    history = History(run, place_run(run), rewards, unseen_first_value(run, identification))
    gamma = (
        identification.gamma if identification else _declared(run, "gamma", history.world.description.gamma)
    )
    gamma = float(np.clip(gamma, 0, 1))
    reported_step = _first_step([finding for finding in findings if finding.severity == "error"])
    step_in_rule = _first_step(identification.errors if identification else ())
    wrong_step = reported_step if step_in_rule is None else step_in_rule

    if identification and (not against or read_spec(against).method.name == identification.method):
        remark = f"tdlab's {identification.method} cannot follow this variant exactly, so it is left out."
        showing = _beside_twin(history, identification, gamma, wrong_step)
        showing = showing or _as_recorded(history, wrong_step)._replace(remarks=[remark])
    elif against:
        other = read_spec(against, _settings_of(run, identification))
        remark = f"{other.method.title} is shown as asked, and may differ merely in its settings."
        showing = _as_recorded(history, wrong_step)._replace(twin=other, remarks=[remark])
    else:
        showing = _as_recorded(history, wrong_step)

    showing = _within_file_limit(showing, gamma)
    assert showing.recording.program
    program = replace(showing.recording.program, note=_note(history, showing))
    setup = _setup(replace(showing.recording, program=program), showing.twin, gamma)
    for step in (reported_step, wrong_step):
        if step is not None and step in showing.stretch:
            return setup, step - showing.stretch.start + 1
    return setup, 0


def _as_recorded(history: History, wrong_step: int | None) -> Showing:
    stretch = _stretches_reaching(history, wrong_step)[0]
    return Showing(stretch, history.recording(stretch))


def _settings_of(run: Run, identification: Identification | None) -> dict[str, Value]:
    """Return the program's settings, for a method that it was not found to follow."""
    if identification is None:
        return {"alpha": _declared(run, "alpha", float(ALPHA.default))}
    settings = next(possible_conventions(run, identification, 0)).spec.settings
    return {name: value for name, value in settings.items() if value != "1/n"}


def _first_step(findings: Sequence[Finding]) -> int | None:
    return min((int(finding.step) for finding in findings if finding.step is not None), default=None)


def _declared(run: Run, parameter: Parameter, default: float) -> float:
    """Return the first value from 0 to 1 of a variable that has one of the parameter's usual names."""
    values = (value for variable in run.declared_as(parameter) for value in variable.values)
    return float(next((value for value in values if 0 <= value <= 1), default))


def _setup(recording: Recording, twin: Spec | None, gamma: float) -> Setup:
    program = recording.program
    assert program
    table = Spec.with_defaults(RECORDED_TABLES[program.per_action])
    specs = [table, twin] if twin else [table]
    setup = make_setup(recording.world, specs, gamma=gamma, init=program.common_first_estimate)
    return replace(setup, recording=recording)


def _stretches_reaching(history: History, wrong_step: int | None) -> list[range]:
    """Return the stretches that hold the wrong step: from the run's start, and from its own episode's."""
    if wrong_step is None:
        return [history.stretch_from(0)]
    steps = history.run.steps
    starts = dict.fromkeys([0, steps.episodes[steps.episode[wrong_step]].start])
    stretches = [history.stretch_from(start, wrong_step) for start in starts]
    return [stretch for stretch in stretches if wrong_step in stretch] or stretches[:1]


def _beside_twin(
    history: History, identification: Identification, gamma: float, wrong_step: int | None
) -> Showing | None:
    """Return the most that can be shown beside the identified method, or None if it cannot follow the run."""
    steps = history.run.steps
    # The twin must agree with the table until the first mistake in the rule.
    agreed_until = len(steps)
    if identification.errors:
        agreed_until = wrong_step or 0
    stretches = _stretches_reaching(history, wrong_step)
    if agreed_until < len(steps) and identification.method in ONE_STEP_METHODS:
        stretches += filter(None, [history.stretch_from(agreed_until, agreed_until)])

    furthest = None
    for stretch in stretches:
        for conventions in possible_conventions(history.run, identification, agreed_until):
            spec = conventions.spec
            remembers_earlier_episodes = spec.settings.get("alpha") == "1/n" or len(history.run.tables) > 1
            if stretch.start and (remembers_earlier_episodes or not identification.errors):
                continue
            recording = history.recording(stretch, conventions.also_terminal, **conventions.by_step)
            remarks = (
                [f"{spec.method.title} {' and '.join(conventions.remarks)}."] if conventions.remarks else []
            )
            showing = Showing(stretch, recording, spec, remarks)
            twin = Lab(_setup(recording, spec, gamma), engine=Engine(may_compile=False)).learners[1]
            departure = first_departure(twin, min(agreed_until, stretch.stop) - stretch.start)
            if departure is None:
                return showing
            followed = history.whole_episodes(stretch[:departure])
            if followed and (furthest is None or len(followed) > len(furthest.stretch)):
                remark = f"After that, {spec.method.title} cannot follow this variant exactly."
                furthest = _shortened(showing, len(followed))._replace(remarks=[remark, *remarks])

    if furthest is None or (wrong_step is not None and wrong_step not in furthest.stretch):
        return None
    assert furthest.recording.program
    return furthest if len(furthest.recording.program.change_step) >= MIN_CHANGES_FOLLOWED else None


def _shortened(showing: Showing, step_count: int) -> Showing:
    return showing._replace(
        stretch=showing.stretch[:step_count], recording=showing.recording.first_steps(step_count)
    )


def _within_file_limit(showing: Showing, gamma: float) -> Showing:
    """Drop episodes from the end until the lab is small enough to be saved."""
    while (
        size := len(lab_text(_setup(showing.recording, showing.twin, gamma), 0))
    ) > MAX_TOML - SPARE_CHARACTERS:
        step_count = int(0.9 * len(showing.stretch) * MAX_TOML / size)
        if not step_count:
            raise InputError("The program's world is too large for a saved lab.")
        last_steps = np.flatnonzero(showing.recording.ending[:step_count])
        showing = _shortened(showing, int(last_steps[-1]) + 1 if len(last_steps) else step_count)
    return showing


def _note(history: History, showing: Showing) -> str:
    """Say which steps are shown if some are left out, and how the twin was made to follow them."""
    stretch = showing.stretch
    sentences = list(showing.remarks)
    if stretch.start:
        sentences.insert(0, f"Step 1 here is step {stretch.start + 1:,} in the program and its report.")
    elif stretch.stop < history.run.steps.episodes[-1].start:
        sentences.insert(0, f"These are the program's first {stretch.stop:,} steps.")
    if (history.reward != history.run.steps.reward).any():
        sentences.append("The rewards are the program's own, and any true values are for the world's.")
    if len(history.run.tables) > 1:
        sentences.append("Q is the mean of two tables.")
    return " ".join(sentences)[:MAX_TEXT_LENGTH]
