"""Filling in a verdict with a case that shows the fault: its episodes, and the step that goes wrong."""

from dataclasses import replace
from hashlib import sha256
from itertools import accumulate
from pathlib import Path

import numpy as np

from tdlab import shell
from tdlab.checking.cases import ACTION_NAMES, SETTING_SYMBOLS, STATE_NAMES, Case
from tdlab.checking.verdict import Verdict
from tdlab.envs.world import Flags
from tdlab.explain.explanation import Equation, Explanation, Role
from tdlab.files import data_folder
from tdlab.lab.lab import Lab
from tdlab.lab.saving import lab_text, save_lab
from tdlab.lab.setup import Setup
from tdlab.lab.spec import Spec
from tdlab.lab.twins import differ

FILE_NAME_LENGTH = 8  # hexadecimal digits


def add_case(verdict: Verdict, case: Case, submitted: Spec, built_in: Spec, step: int) -> Verdict:
    """Return the verdict with the case described in it, and a command that opens both methods at `step`."""
    setup = case.make_setup(submitted, built_in)
    path = _save_case(case.make_setup(built_in))  # The saved lab does not hold the user's code.
    command = ["tdlab", "open", str(path)]
    settings = {"gamma": case.settings["gamma"]}
    for spec in setup.specs:
        command += ["-m", str(spec)]
        settings |= spec.settings

    estimates = built_in.method.estimates
    return replace(
        verdict,
        episodes=[episode.as_text(with_actions=estimates.are_per_action) for episode in case.episodes],
        settings={name: value for name, value in settings.items() if name in SETTING_SYMBOLS},
        first_estimates={
            f"{estimates.letter}({name.replace(':', ',')})": value for name, value in setup.init.named
        },
        step=step,
        command=shell.command([*command, "--steps", str(step)]),
    )


def add_difference(verdict: Verdict, case: Case, submitted: Spec, built_in: Spec) -> Verdict:
    """Return the verdict with the case, and with the first estimate in which the two methods differ."""
    lab = Lab(case.make_setup(submitted, built_in))
    step, pair = _find_lasting_difference(lab, case)
    lab.go_to(step)
    submitted_learner, built_in_learner = lab.learners
    entry = built_in_learner.name_of(pair)
    state, action = divmod(pair, len(lab.world.actions))
    return replace(
        add_case(verdict, case, submitted, built_in, step),
        state=STATE_NAMES[state],
        action=ACTION_NAMES[action] if built_in.method.estimates.are_per_action else None,
        entry=entry,
        got=float(submitted_learner.q[pair]),
        expected=float(built_in_learner.q[pair]),
        equations=_equations_for(entry, built_in_learner.explain(every=True)),
    )


def _find_lasting_difference(lab: Lab, case: Case) -> tuple[int, int]:
    """Step the lab until its two learners differ at an episode's end, and return where that began.

    The result is a step, counted from 1, and a pair. A correct method may make its updates late within an
    episode, so a difference counts only if it lasts until the episode is over.
    """
    last_steps = set(accumulate(len(episode.moves) for episode in case.episodes))
    differences: list[Flags] = []  # by step and pair
    while True:
        submitted_learner, built_in_learner = lab.step().learners
        differences.append(differ(submitted_learner.q, built_in_learner.q))
        if lab.steps in last_steps and differences[-1].any():
            break

    differs_from_then_on = np.logical_and.accumulate(differences[::-1])[::-1]
    step_index, pair = np.argwhere(differs_from_then_on)[0]
    return int(step_index) + 1, int(pair)


def _equations_for(entry: str, explanation: Explanation) -> tuple[Equation, ...]:
    """Return the equations of each update to this entry, with the one for its new estimate last."""
    equations: list[Equation] = []
    for working in explanation.workings:
        if working.name == entry:
            equations += sorted(working.equations, key=lambda equation: equation.result.role is Role.UPDATED)
    return tuple(equations)


def _save_case(setup: Setup) -> Path:
    """Save the setup as a lab in the data folder, named by a hash of its contents, and return its path."""
    digest = sha256(lab_text(setup, 0).encode()).hexdigest()
    path = data_folder() / "cases" / f"{digest[:FILE_NAME_LENGTH]}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    save_lab(setup, 0, path)
    return path
