"""Identifying the rules that span steps: Monte Carlo, n-step methods, and methods with traces.

Each family lists its variants, right and wrong. A variant predicts the targets of the updates from the steps
and from the program's own table, and the one that explains the most changes is the program's.
"""

import numpy as np

from tdlab.watching.findings import Finding, Identification
from tdlab.watching.rules.multistep import monte_carlo, n_step, traces
from tdlab.watching.rules.multistep.evidence import alpha_by_step, finding_of
from tdlab.watching.rules.multistep.fitting import Fit, best_fit
from tdlab.watching.rules.multistep.history import History
from tdlab.watching.run import Run

FAMILIES = (monte_carlo, n_step, traces)
MIN_CONFIRMED = 5
MIN_SHARE_OF_RIGHT_RULE = 0.95
MIN_SHARE_OF_MISTAKE = 0.99


def identify_multistep(run: Run) -> Identification | None:
    """Return the method that explains a run's updates, with any known mistake in it, or None if none does."""
    if len(run.tables) != 1 or not len(run.tables[0].changes):
        return None
    history = History(run, run.tables[0])

    right = best_fit(history, (each for family in FAMILIES for each in family.right_variants(history)))
    if right is None or right.share < 1 or right.unwritten_parameters:
        wrong = best_fit(history, (each for family in FAMILIES for each in family.wrong_variants(history)))
        is_better = wrong and (right is None or wrong.rank < right.rank)
        if wrong and is_better and _fits(wrong, MIN_SHARE_OF_MISTAKE) and (finding := finding_of(wrong)):
            return _identification(wrong, (finding,))
    return _identification(right) if right and _fits(right, MIN_SHARE_OF_RIGHT_RULE) else None


def _fits(fit: Fit, share: float) -> bool:
    return fit.share >= share and len(fit.confirmed) >= MIN_CONFIRMED


def _identification(fit: Fit, errors: tuple[Finding, ...] = ()) -> Identification:
    variant = fit.variant
    tested = np.union1d(fit.confirmed, fit.wrong)
    wrong = fit.wrong
    if variant.lam is not None:  # All the changes that one δ makes count as one update.
        tested, wrong = (np.unique(keys // fit.history.table.first.size) for keys in (tested, wrong))
    return Identification(
        method=variant.method(fit.history.table.per_action),
        gamma=variant.gamma,
        alpha=alpha_by_step(fit),
        alpha_in_words=fit.alpha_in_words,
        tested=len(tested),
        confirmed=len(tested) - len(wrong),
        lam=variant.lam,
        n=variant.n,
        options=variant.options,
        errors=errors,
    )
