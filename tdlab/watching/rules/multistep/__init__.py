"""Identifying the rules that span steps: Monte Carlo, n-step methods, and methods with traces.

Each family lists its variants, right and wrong. A variant predicts the targets of the updates from the steps
and from the program's own table, and the one that explains the most changes is the program's.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from tdlab.envs.world import Ints
from tdlab.watching.findings import Finding, Identification
from tdlab.watching.rules.multistep import faults, importance_sampling, monte_carlo, n_step, traces
from tdlab.watching.rules.multistep.evidence import (
    Evidence,
    alpha_by_step,
    evidence_of_mistake,
    evidence_of_misused_parameter,
    evidence_of_wrong_entry,
)
from tdlab.watching.rules.multistep.fitting import Fit, best_fit
from tdlab.watching.rules.multistep.history import History
from tdlab.watching.rules.multistep.shaping import shaping_like, with_own_rewards
from tdlab.watching.rules.multistep.variants import Variant
from tdlab.watching.rules.source import discounts_reward, mistake_or_shaping
from tdlab.watching.rules.unexplained import find_unexplained_class
from tdlab.watching.run import Run

FAMILIES = (monte_carlo, n_step, traces)
MIN_CONFIRMED = 5
MIN_SHARE_OF_RIGHT_RULE = 0.95
MIN_SHARE_OF_MISTAKE = 0.99
MIN_SHARE_OF_WRONG_ENTRY = 0.9  # Some of the entries can only be guessed.


def identify_multistep(run: Run) -> Identification | None:
    """Return the method that explains a run's updates, with any known mistake in it, or None if none does."""
    if len(run.tables) != 1 or not len(run.tables[0].changes):
        return None
    history = History(run, run.tables[0])

    if found := _identify(history):
        return found
    sampling = best_fit(history, importance_sampling.right_variants(history))
    if sampling and _fits(sampling, MIN_SHARE_OF_MISTAKE):
        return _identification(sampling, None)
    shaped = with_own_rewards(history, chain(_right_variants(history), _wrong_variants(history)))
    if shaped and (found := _identify(shaped)):
        return found if found.rewards is not None else replace(found, rewards=shaped.steps.reward)
    return None


def identify_misdirected(history: History, entries: Ints, finding: Finding) -> Identification | None:
    """Return the method, with this finding, if a right rule fits when `entries` get the steps' credit."""
    misdirected = history.crediting(entries)
    if misdirected.share_credited() < history.share_credited():
        return None
    fit = best_fit(misdirected, _right_variants(misdirected))
    if fit is None or not _fits(fit, MIN_SHARE_OF_WRONG_ENTRY):
        return None
    evidence = evidence_of_wrong_entry(finding, fit, history)
    if evidence is None:
        return None
    explained = len(evidence.affected)
    is_decisive = explained >= max(MIN_CONFIRMED, MIN_SHARE_OF_WRONG_ENTRY * (explained + len(fit.wrong)))
    return _identification(fit, evidence) if is_decisive else None


def _right_variants(history: History) -> Iterator[Variant]:
    return chain.from_iterable(family.right_variants(history) for family in FAMILIES)


def _wrong_variants(history: History) -> Iterator[Variant]:
    return chain.from_iterable(family.wrong_variants(history) for family in FAMILIES)


def _identify(history: History) -> Identification | None:
    right = best_fit(history, _right_variants(history))
    if right is None or not right.is_beyond_doubt:
        wrong = best_fit(history, _wrong_variants(history))
        is_better = wrong and (right is None or wrong.rank < right.rank)
        if wrong and is_better and _fits(wrong, MIN_SHARE_OF_MISTAKE):
            evidence = evidence_of_mistake(wrong)
            if evidence:
                return replace(_unless_shaped(wrong, evidence), is_ambiguous=_has_rival(wrong))
    if right is None or not right.is_average:
        miscounted = best_fit(history, monte_carlo.miscounting_variants(history))
        if (
            miscounted
            and _fits(miscounted, MIN_SHARE_OF_MISTAKE)
            and (evidence := evidence_of_mistake(miscounted))
        ):
            return _identification(miscounted, evidence)
    if right and _fits(right, MIN_SHARE_OF_RIGHT_RULE):
        return _identification(right, evidence_of_misused_parameter(right))
    return None


def _has_rival(wrong: Fit) -> bool:
    """Return whether rewards are so sparse that another mistake explains the updates just as well."""
    history = wrong.history
    if not history.steps.has_sparse_rewards:
        return False
    others = (variant for variant in _wrong_variants(history) if variant.fault != wrong.variant.fault)
    rival = best_fit(history, others)
    return rival is not None and rival.share >= wrong.share


def _unless_shaped(wrong: Fit, evidence: Evidence) -> Identification:
    """Return a mistake, or the right rule if the program may get the same numbers by shaping its rewards."""
    # No bonus would match a terminal state's own estimate by chance.
    may_be_shaping = (
        evidence.finding.severity == "error" and wrong.variant.fault != faults.BOOTSTRAPS_PAST_END
    )
    if may_be_shaping and (rival := shaping_like(wrong)):
        shaped, scale = rival
        sign = discounts_reward if scale else None
        finding = mistake_or_shaping(wrong.history.run, evidence.finding, sign, scale)
        if finding is None or finding.severity == "warning":
            found = _identification(shaped, None)
            return replace(found, rewards=shaped.history.steps.reward, errors=(finding,) if finding else ())
    return _identification(wrong, evidence)


def _fits(fit: Fit, share: float) -> bool:
    return fit.share >= share and len(fit.confirmed) >= MIN_CONFIRMED


def _identification(fit: Fit, evidence: Evidence | None) -> Identification:
    variant = fit.variant
    size = fit.history.table.first.size
    wrong = fit.wrong
    if evidence and evidence.finding.severity == "error":
        wrong = np.union1d(wrong, evidence.affected)
    tested = np.union1d(fit.confirmed, wrong)
    if variant.lam is not None:  # All the changes that one δ makes count as one update.
        tested, wrong = (np.unique(keys // size) for keys in (tested, wrong))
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
        errors=(evidence.finding,)
        if evidence
        else find_unexplained_class(fit.history.run, fit.confirmed // size, fit.wrong // size),
    )
