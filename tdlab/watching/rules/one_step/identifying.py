"""From a run to the one-step method that it follows, or to the mistake that keeps it from following one."""

from dataclasses import replace

import numpy as np

from tdlab.envs.world import Ints
from tdlab.watching.findings import Identification
from tdlab.watching.rules.one_step.explaining import (
    compare_parameters,
    find_known_mistake,
    find_mistake_despite_shaping,
    find_other_formula,
    find_untaken_action,
)
from tdlab.watching.rules.one_step.fitting import NEARLY_ALL, Fit, best_fit, fit_any_policy, fit_shaped
from tdlab.watching.rules.one_step.observations import changed_entries, observe, own_entries
from tdlab.watching.rules.one_step.parameters import constants, possible_gammas
from tdlab.watching.rules.unexplained import find_unexplained_class
from tdlab.watching.run import Run
from tdlab.watching.wording import short


def identify_one_step(run: Run, against: str | None = None) -> Identification | None:
    """Identify a method that changes one entry after each step."""
    if _share_at_own_entry(run, delay=0) > NEARLY_ALL:
        return _identify_arithmetic(run, best_fit(run, observe(run, *own_entries(run)), against))
    if _share_at_own_entry(run, delay=1) > NEARLY_ALL:
        fit = best_fit(run, observe(run, *own_entries(run), is_delayed=True), against)
        return _accept(run, fit)
    return None


def identify_at_entries(run: Run, state: Ints, action: Ints, against: str | None) -> Identification:
    """Identify a program that updates the wrong entries, from its arithmetic or else from its variables."""
    fit = best_fit(run, observe(run, state, action), against)
    meant = fit.identification(run)
    if fit.step_sizes.share < NEARLY_ALL:
        alpha = next(iter(constants(run, "alpha").values()), np.nan)
        meant = replace(
            meant,
            gamma=possible_gammas(run)[0],
            alpha=np.full(len(run.steps), alpha),
            alpha_in_words="unknown" if np.isnan(alpha) else short(alpha),
        )
    own_state, own_action = own_entries(run)
    is_own = (state == own_state) & (action == own_action)
    confirmed = int((fit.step_sizes.is_confirmed & is_own[fit.seen.step]).sum())
    return replace(meant, confirmed=confirmed)


def _share_at_own_entry(run: Run, delay: int) -> float:
    """Return the share of the changes that are to the entry of the step `delay` steps before."""
    step, state, action = changed_entries(run)
    own_state, own_action = own_entries(run)
    is_own = (state == own_state[step - delay]) & (action == own_action[step - delay])
    is_own_at_end = run.steps.is_last[step] & (state == own_state[step]) & (action == own_action[step])
    return float(np.mean(is_own | is_own_at_end))


def _identify_arithmetic(run: Run, nearest: Fit) -> Identification | None:
    if nearest.is_exact:
        return _accept(run, nearest)
    return (
        find_known_mistake(run, nearest)
        or _accept(run, fit_any_policy(run, nearest))
        or find_untaken_action(run, nearest)
        or _accept(run, fit_shaped(run, nearest))
        or find_other_formula(run, nearest)
        or _accept(run, nearest)
        or find_mistake_despite_shaping(run, nearest)
    )


def _accept(run: Run, fit: Fit | None) -> Identification | None:
    if fit is None or fit.step_sizes.share < NEARLY_ALL:
        return None
    step = fit.seen.step
    exceptions = find_unexplained_class(run, step[fit.step_sizes.is_confirmed], step[fit.step_sizes.is_wrong])
    return replace(fit.identification(run), errors=compare_parameters(run, fit) or exceptions)
