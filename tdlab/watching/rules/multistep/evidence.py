"""From a wrong variant that fits to a finding, with the first update that the mistake made wrong."""

import re

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.findings import Finding
from tdlab.watching.rules.multistep.fitting import Fit, fit
from tdlab.watching.run import Key

MIN_AFFECTED = 2  # The mistake must explain this many changes that the right rule does not.
SPELLED_OUT = str.maketrans({"γ": "gamma", "λ": "lambda", "δ": "delta"})


def finding_of(wrong: Fit) -> Finding | None:
    """Return the finding for a variant's mistake, or None if the right rule would have done the same."""
    history, fault = wrong.history, wrong.variant.fault
    assert fault
    # A step size that depends on counts is worked out afresh, since the mistake may have changed them.
    alpha = None if "1/N" in wrong.alpha_in_words else _fill_gaps(alpha_by_step(wrong))
    right = fit(history, wrong.variant.corrected(), wrong.targets.stop, alpha)
    affected = np.setdiff1d(right.wrong, wrong.wrong)
    if len(affected) < MIN_AFFECTED:
        return None

    step, entry = divmod(int(affected[0]), history.table.first.size)
    sums = (f"Should be: {_sum(right, step, entry)}", f"Yours:     {_sum(wrong, step, entry)}")
    lines = history.table.lines
    line = lines[step] or next(filter(None, lines), None)
    kind = re.sub(r"\W+", "-", fault.label.translate(SPELLED_OUT))
    return Finding(fault.severity, kind, fault.explanation, step, line, sums)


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


def _fill_gaps(values: Floats) -> Floats:
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known])


def _sum(fit: Fit, step: int, entry: int) -> str:
    """Write out the last update that a variant makes to an entry after a step."""
    history, updates = fit.history, fit.updates
    state, action = divmod(entry, history.width)
    place = history.run.states[state] + (history.run.actions[action] if history.table.per_action else ())
    name = _name(history.table.name, place)
    rows = np.flatnonzero((updates.step == step) & (updates.state == state) & (updates.action == action))
    if not len(rows):
        return f"{name} stays at {history.before(np.array([step]), np.array([entry]))[0]:.4g}"

    row = rows[-1]
    working = fit.targets.working(int(fit.rows[row]))
    old, target, alpha = updates.old[row], updates.target[row], fit.alpha[row]
    if fit.variant.stores_averages:
        return f"{name} = {working} = {target:.4g}"
    error = f"{target:.4g} − {old:.4g}" if old >= 0 else f"{target:.4g} + {-old:.4g}"
    return f"{working}; {name} = {old:.4g} + {alpha:.4g} × ({error}) = {old + alpha * (target - old):.4g}"


def _name(table: str, place: Key) -> str:
    return f"{table}({', '.join(map(str, place))})"
