"""From a wrong variant that fits to a finding, with the first update that the mistake made wrong."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.findings import Finding
from tdlab.watching.rules.multistep.fitting import Fit, Schedule, fit, sample_average
from tdlab.watching.rules.multistep.history import History
from tdlab.watching.rules.multistep.variants import Variant
from tdlab.watching.rules.one_step.parameters import misused_parameters
from tdlab.watching.rules.sums import both_sums, entry_name, figure, written_update

MIN_AFFECTED = 2  # The mistake must explain this many changes that the right rule does not.
SPELLED_OUT = str.maketrans({"γ": "gamma", "λ": "lambda", "δ": "delta"})


class Evidence(NamedTuple):
    finding: Finding
    affected: Ints  # These are the keys of the changes that the right rule would have made differently.


def evidence_of_mistake(wrong: Fit) -> Evidence | None:
    """Return the evidence of a variant's mistake, or None if the right rule would have done the same."""
    fault = wrong.variant.fault
    assert fault
    kind = re.sub(r"\W+", "-", fault.label.translate(SPELLED_OUT))
    finding = Finding(fault.severity, kind, fault.explanation)
    return _compare(finding, wrong, wrong.history, wrong.variant.corrected(), _schedule_of(wrong))


def evidence_of_wrong_entry(finding: Finding, wrong: Fit, history: History) -> Evidence | None:
    """Return the evidence that a rule which fits other entries does not fit the ones in the real history."""
    return _compare(finding, wrong, history, wrong.variant, _schedule_of(wrong))


def evidence_of_misused_parameter(right: Fit) -> Evidence | None:
    """Return the evidence that a right rule runs with another α or γ than its variables hold, if it does."""
    is_constant = not right.variant.stores_averages and np.all(right.alpha == right.alpha[0])
    alpha = float(right.alpha[0]) if is_constant else None
    for finding, meant_alpha, gamma in misused_parameters(right.history.run, alpha, right.variant.gamma):
        schedule = _constant(meant_alpha) if is_constant else _schedule_of(right)
        if evidence := _compare(finding, right, right.history, replace(right.variant, gamma=gamma), schedule):
            return evidence
    return None


def _constant(alpha: float) -> Schedule:
    return lambda updates: np.full(len(updates.step), alpha)


def _schedule_of(fit: Fit) -> Schedule:
    """Return a fit's step sizes, for use by another variant. An average's depend on that variant's counts."""
    if fit.is_average:
        return sample_average
    alpha = alpha_by_step(fit)
    known = np.flatnonzero(np.isfinite(alpha))
    return lambda updates: np.interp(updates.step, known, alpha[known])


def _compare(
    finding: Finding, wrong: Fit, history: History, meant: Variant, schedule: Schedule
) -> Evidence | None:
    """Add to a finding the first step at which the meant variant differs, with its line and both sums."""
    right = fit(history, meant, wrong.targets.stop, schedule)
    affected = np.setdiff1d(right.wrong, wrong.wrong)
    if len(affected) < MIN_AFFECTED:
        return None

    steps, entries = np.divmod(affected, history.table.first.size)
    step = int(steps[0])
    # Of that step's wrong changes, the one that is furthest out shows the mistake best.
    distance = np.abs(_values_after(right, step) - _values_after(wrong, step))
    entry = max(entries[steps == step].tolist(), key=lambda entry: distance[entry])
    name = entry_name(history.run, *divmod(entry, history.width))
    sums = both_sums(name, _sum(right, step, entry), _sum(wrong, step, entry))
    lines = history.table.lines
    line = lines[step] or next(filter(None, lines), None)
    return Evidence(replace(finding, step=step, line=line, sums=sums), affected)


def alpha_by_step(fit: Fit) -> Floats:
    """Return the step size at each step of the run, or NaN where that is not known."""
    alpha = np.full(len(fit.history.steps), np.nan)
    if fit.variant.stores_averages:
        return alpha
    alpha[fit.updates.step] = fit.alpha
    known = np.unique(fit.alpha[np.isfinite(fit.alpha)])
    if len(known) == 1:
        alpha[:] = known[0]
    return alpha


def _values_after(fit: Fit, step: int) -> Floats:
    """Return the value that a variant gives to each entry after a step."""
    entries = np.arange(fit.history.table.first.size)
    values = fit.history.before(np.full(len(entries), step), entries)
    rows = np.flatnonzero(fit.updates.step == step)
    values[fit.targets.entry[fit.rows[rows]]] = fit.updates.expected(fit.alpha)[rows]
    return values


def _sum(fit: Fit, step: int, entry: int) -> list[str]:
    """Write out the last update that a variant makes to an entry after a step."""
    history, updates = fit.history, fit.updates
    state, action = divmod(entry, history.width)
    rows = np.flatnonzero((updates.step == step) & (updates.state == state) & (updates.action == action))
    if not len(rows):
        old = history.before(np.array([step]), np.array([entry]))[0]
        return [f"new = old = {figure(old)}, with no update"]

    row = rows[-1]
    working = fit.targets.working(int(fit.rows[row]))
    if fit.variant.stores_averages:
        return [f"new = {working} = {figure(updates.target[row])}"]
    if len(rows) > 1:
        working = f"In the last of {len(rows)} updates, {working}"
    alpha, old, target = fit.alpha[row], updates.old[row], updates.target[row]
    symbol = "G" if fit.variant.lam is None else "target"
    terms = {"old": ("old", old), "α": ("α", alpha), "G": (symbol, target)}
    return [working, *written_update("old + α * (G - old)", terms, old + alpha * (target - old))]
