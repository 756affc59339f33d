"""The legitimate choices that a program makes for itself, which its twin must make too."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.recording.program import NOT_RECORDED
from tdlab.envs.world import Flags, Floats, Ints
from tdlab.lab.spec import Spec, read_spec
from tdlab.watching import families
from tdlab.watching.findings import Identification
from tdlab.watching.run import Run

SAMPLE_AVERAGE = "1/N"
ONE_STEP_METHODS = families.ONE_STEP | {"double-q"}


class Conventions(NamedTuple):
    spec: Spec
    also_terminal: Flags  # These steps cut an episode short, and the program takes them as its end.
    by_step: dict[str, Any]  # These are arrays for a RecordedProgram.
    remarks: list[str]  # Each completes a sentence that starts with the twin's name.


def possible_conventions(run: Run, identification: Identification, wrong_step: int) -> Iterator[Conventions]:
    """Yield each way in which the identified method might be run on these steps, the plainest first."""
    spec = _spec_of(run, identification)
    if identification.alpha_in_words == SAMPLE_AVERAGE and _takes_sample_averages(spec):
        yield from _conventions_of(
            spec.with_settings({"alpha": "1/n"}), None, run, identification, wrong_step
        )
        if spec.method.schedule.waits_for_episode:
            return  # It updates many entries in one step, each with its own step size.
    yield from _conventions_of(*_with_step_sizes(spec, identification), run, identification, wrong_step)


def _conventions_of(
    spec: Spec, step_sizes: Floats | None, run: Run, identification: Identification, wrong_step: int
) -> Iterator[Conventions]:
    """Yield each way of treating episodes that are cut short, and those in which nothing is learned."""
    steps = run.steps
    by_step: dict[str, Any] = {}
    remarks = []
    if step_sizes is not None:
        by_step["alpha_factor"] = step_sizes / float(spec.settings["alpha"])
        remarks.append(f"takes the program's α ({identification.alpha_in_words})")
    epsilon = _declared_epsilon(run)
    if spec.method.name == "expected-sarsa" and epsilon is not None and np.ptp(epsilon):
        by_step["epsilon_factor"] = epsilon / epsilon.max()
        remarks.append("takes the program's ε")
    if len(run.tables) == 2:
        by_step["coin"] = np.isin(np.arange(len(steps)), run.tables[1].changes.step).astype(np.int64)
        # Where neither table changed, the coin cannot be seen.
        by_step["alpha_factor"] = by_step.get("alpha_factor", 1.0) * _has_changes(run)
        remarks.append("takes the program's coin")

    is_cut = steps.is_last & ~steps.terminated
    is_idle = ~np.isin(steps.episode, steps.episode[_has_changes(run)])
    if wrong_step < len(steps):
        # From the episode of the first mistake on, failing to learn may be that mistake.
        is_idle &= steps.episode < steps.episode[wrong_step]
    nowhere = np.zeros(len(steps), np.bool_)

    for skipped, also_terminal in product(
        _distinct(nowhere, is_idle), _distinct(nowhere, is_cut & steps.truncated, is_cut)
    ):
        conventions = Conventions(spec, also_terminal, dict(by_step), list(remarks))
        if skipped.any():
            conventions.by_step["alpha_factor"] = by_step.get("alpha_factor", 1.0) * ~skipped
            conventions.remarks.append("skips the episodes in which the program did not learn")
        if also_terminal.any():
            conventions.remarks.append("takes a time limit as the end")
        if spec.method.purpose.agent().chooses_before_update() and (is_cut & ~also_terminal).any():
            conventions.by_step["next_action"] = _unplayed_actions(
                run, identification, is_cut & ~also_terminal
            )
        yield conventions


def unseen_first_value(run: Run, identification: Identification | None) -> float:
    """Return what an entry is worth before it exists, as in `Q.get(key, 5.0)`, or 0 if that cannot be told.

    In a correct one-step method's first update, both the old estimate and the next one have that value.
    """
    changes = run.tables[0].changes
    if not identification or identification.errors or identification.method not in ONE_STEP_METHODS:
        return 0.0
    if not len(changes) or not np.isnan(changes.old[0]):
        return 0.0
    step = changes.step[0]
    alpha = _filled_in(identification.alpha)[step]
    discount = 0.0 if run.steps.terminated[step] else identification.gamma
    with np.errstate(all="ignore"):
        value = (changes.new[0] - alpha * run.steps.reward[step]) / (1 - alpha + alpha * discount)
    return round(float(value), 6) if np.isfinite(value) and identification.rewards is None else 0.0


def _distinct(*masks: Flags) -> list[Flags]:
    return list({mask.tobytes(): mask for mask in masks}.values())


def _has_changes(run: Run) -> Flags:
    """Return whether any table changed at each step."""
    changed = np.concatenate([table.changes.step for table in run.tables])
    return np.bincount(changed, minlength=len(run.steps)) > 0


def _spec_of(run: Run, identification: Identification) -> Spec:
    """Return the identified method, with every setting but α."""
    spec = read_spec(identification.method)
    settings: dict[str, object] = {"lambda": identification.lam, "n": identification.n}
    settings |= identification.options
    if (epsilon := _declared_epsilon(run)) is not None:
        settings.setdefault("epsilon", float(epsilon.max()))
    given = {name: value for name, value in settings.items() if value is not None and name in spec.settings}
    return spec.with_settings(given)


def _with_step_sizes(spec: Spec, identification: Identification) -> tuple[Spec, Floats | None]:
    """Return the method with the program's largest α, and the step size at each step if that varies."""
    known = identification.alpha[np.isfinite(identification.alpha)]
    if not (known > 0).any():
        return spec, None
    largest = min(float(f"{known.max():.6g}"), 1.0)
    is_constant = np.allclose(known, largest, rtol=1e-6, atol=0)
    step_sizes = None if is_constant else np.maximum(_filled_in(identification.alpha), 0.0)
    return spec.with_settings({"alpha": largest}), step_sizes


def _takes_sample_averages(spec: Spec) -> bool:
    return any("1/n" in option.words for option in spec.method.options)


def _declared_epsilon(run: Run) -> Floats | None:
    """Return ε at each step. Of several variables with such a name, one that changes is the one in use."""
    candidates = [_filled_in(variable.values) for variable in run.declared_as("epsilon")]
    probabilities = [values for values in candidates if ((values >= 0) & (values <= 1)).all()]
    return max(probabilities, key=lambda values: float(np.ptp(values)), default=None)


def _filled_in(values: Floats) -> Floats:
    """Replace each NaN with the latest number before it, or else with the first one after it."""
    is_known = np.isfinite(values)
    latest_known = np.maximum.accumulate(np.where(is_known, np.arange(len(values)), is_known.argmax()))
    return values[latest_known]


def _unplayed_actions(run: Run, identification: Identification, is_cut: Flags) -> Ints:
    """Return the A′ that SARSA chose at each cut. It was never taken, so it is inferred from the update."""
    steps = run.steps
    table = run.tables[0]
    rewards = steps.reward if identification.rewards is None else identification.rewards
    alpha = _filled_in(identification.alpha)
    actions = np.full(len(steps), NOT_RECORDED)
    for step, (Q, part) in enumerate(table.replay(len(steps))):
        if is_cut[step]:
            state, action = steps.state[step], steps.action[step]
            is_this_pair = (table.changes.state[part] == state) & (table.changes.action[part] == action)
            change = (table.changes.new[part] - Q[state, action])[is_this_pair].sum()
            errors = rewards[step] + identification.gamma * Q[steps.next_state[step]] - Q[state, action]
            actions[step] = np.abs(alpha[step] * errors - change).argmin()
    return actions
