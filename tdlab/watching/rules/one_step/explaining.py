"""Explaining updates that no method fits, by finding a wrong formula that gives the same numbers."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats
from tdlab.watching.findings import Finding, Identification
from tdlab.watching.rules.one_step.fitting import (
    NEARLY_ALL,
    SAMPLE_SIZE,
    Fit,
    best_fit,
    fit_with,
    implied_target,
    least_squares,
    likely_parameters,
)
from tdlab.watching.rules.one_step.formulas import RIGHT, Formula, Quantity, right_formula, sums_of_update
from tdlab.watching.rules.one_step.mistakes import (
    RESCALINGS,
    TERMINAL_BOOTSTRAP,
    Mistake,
    known_mistakes,
)
from tdlab.watching.rules.one_step.observations import Observations
from tdlab.watching.rules.one_step.parameters import declared_values, misused_parameters
from tdlab.watching.rules.one_step.targets import Bootstrap, at_action, best_taken, bootstraps
from tdlab.watching.rules.source import mistake_or_shaping
from tdlab.watching.rules.step_sizes import range_in_words
from tdlab.watching.run import Run
from tdlab.watching.wording import short

MAX_SHAPED_REWARDS = 10
MIN_WRONG = 3  # A mistake must show in this many updates.
CLEAR_DIFFERENCE = 100  # A mistake shows if it changes the result by this many times the rounding error.


class Supposition(NamedTuple):
    """A method and parameters that a program may have been meant to use."""

    bootstrap: Bootstrap
    alpha: Floats
    gamma: float
    formula: Formula


def _suppositions(run: Run, nearest: Fit) -> list[Supposition]:
    seen = nearest.seen
    return [
        Supposition(bootstrap, alpha, gamma, right_formula(seen, bootstrap, alpha, gamma))
        for bootstrap, (alpha, gamma) in product(
            islice(bootstraps(run, seen), 4), likely_parameters(run, nearest)
        )
    ]


def find_known_mistake(run: Run, nearest: Fit) -> Identification | None:
    """Return the likeliest mistake that explains the updates, noting whether another does so too."""
    explanations = _known_explanations(run, nearest)
    found = next(explanations, None)
    if found is None or not found.errors or not run.steps.has_sparse_rewards:
        return found
    kind = found.errors[0].kind
    has_rival = any(error.kind != kind for other in explanations for error in other.errors)
    return replace(found, is_ambiguous=has_rival)


def _known_explanations(run: Run, nearest: Fit) -> Iterator[Identification]:
    seen = nearest.seen
    suppositions = _suppositions(run, nearest)
    for mistake in known_mistakes(run, seen):
        scope = np.ones(len(seen), bool) if mistake.scope is None else mistake.scope
        # A program may change an episode's last reward, so most mistakes are judged without that step.
        includes_ends = mistake.scope is seen.is_terminal or mistake.formula in RESCALINGS
        judged = seen.is_testable & (includes_ends | ~seen.is_terminal)
        unexplained = np.flatnonzero(scope & judged & nearest.step_sizes.is_wrong)
        if not len(unexplained) and mistake.formula != RIGHT and mistake.scope is None:
            # Where rewards are 0, a wrong formula can equal the right one with another α and γ.
            unexplained = np.flatnonzero(judged & seen.has_changed)
        if not len(unexplained):
            continue
        sample = unexplained[:: len(unexplained) // SAMPLE_SIZE + 1]
        for meant in suppositions:
            if mistake.method not in (None, meant.bootstrap.method):
                continue
            yours = Formula(mistake.formula, meant.formula.quantities | (mistake.replaced or {}))
            if mistake.kind == TERMINAL_BOOTSTRAP:
                yours.quantities["later"] = _terminal_value(seen, meant)
            distance = np.abs(yours.result(sample) - seen.new[sample])
            is_promising = (distance <= seen.slack[sample]).sum() > 0.9 * np.isfinite(distance).sum()
            if is_promising and (found := _confirm(run, seen, mistake, meant, yours, scope, judged)):
                yield _unless_rescaled(run, seen, mistake, meant, found)
                break


def find_mistake_despite_shaping(run: Run, nearest: Fit) -> Identification | None:
    """Find a known mistake in a program that also changes its rewards, unless those explain its updates.

    Its rewards are taken from the early updates in which every estimate involved was still 0. There, most
    wrong formulas give α times the reward, as the right one does.
    """
    seen = nearest.seen
    is_fresh = seen.is_testable & (seen.old == 0) & ~seen.next_row.any(axis=1)
    for alpha in declared_values(run, "alpha")[:1]:
        implied = seen.new / alpha[seen.step]
        rewards = seen.reward.copy()
        for reward in np.unique(seen.reward)[:MAX_SHAPED_REWARDS]:
            for is_terminal in (False, True):
                is_alike = (seen.reward == reward) & (seen.is_terminal == is_terminal)
                examples = implied[is_alike & is_fresh]
                if len(examples) and np.allclose(examples, examples[0]):
                    rewards[is_alike] = examples[0]
        if not np.allclose(rewards, seen.reward):
            shaped = replace(best_fit(run, replace(seen, reward=rewards)), is_shaped=True)
            if shaped.step_sizes.share >= NEARLY_ALL:
                return shaped.identification(run)
            found = find_known_mistake(run, shaped)
            # A program that turns rewards into costs is right to take the smallest value.
            return found if found and found.errors and found.errors[0].kind != "min-for-max" else None
    return None


def _unless_rescaled(
    run: Run, seen: Observations, mistake: Mistake, meant: Supposition, found: Identification
) -> Identification:
    """Return the mistake that was found, or the right rule if the program may be scaling its rewards."""
    rescaling = RESCALINGS.get(mistake.formula)
    if rescaling is None or mistake.scope is not None:
        return found
    scales = Formula(rescaling.scale, meant.formula.quantities).result()
    scale = float(np.nanmax(scales))
    if np.nanmin(scales) != scale:
        return found
    finding = mistake_or_shaping(run, found.errors[0], rescaling.sign, scale)
    if finding and finding.severity == "error":
        return found
    scaled = fit_with(run, replace(seen, reward=scale * seen.reward), meant.bootstrap, meant.gamma)
    return replace(replace(scaled, is_shaped=True).identification(run), errors=(finding,) if finding else ())


def _terminal_value(seen: Observations, meant: Supposition) -> Quantity:
    """Return the terminal state's value. SARSA never takes an action there, so it may have used any."""
    is_sarsa = meant.bootstrap.method == "sarsa"
    values = _nearest_entry(seen, meant) if is_sarsa else meant.bootstrap.values
    return Quantity(meant.bootstrap.symbol, values)


def _nearest_entry(seen: Observations, meant: Supposition) -> Floats:
    """Return the one of the next state's values that comes nearest to explaining each update."""
    implied = (implied_target(seen, meant.alpha) - seen.reward) / meant.gamma
    return at_action(seen.next_row, np.abs(seen.next_row - implied[:, None]).argmin(axis=1))


def find_untaken_action(run: Run, nearest: Fit) -> Identification | None:
    """Find a SARSA that learns from one next action, and then takes another."""
    seen = nearest.seen
    mistake = Mistake(
        "next-action-not-taken",
        "SARSA does not take its next action: the A′ in its target is not the action taken at the next step. "
        "Choose A′ once, use it in the update, and then carry it over, as in action = next_action.",
    )
    judged = seen.is_testable & ~seen.is_terminal
    for meant in _suppositions(run, nearest):
        if meant.bootstrap.method == "sarsa":
            used = _nearest_entry(seen, meant)
            yours = Formula(
                mistake.formula, meant.formula.quantities | {"later": Quantity("Q(S′,other)", used)}
            )
            is_explained = np.abs(yours.result() - seen.new) <= seen.slack
            is_not_q_learning = (
                judged & is_explained & (used < best_taken(seen) - CLEAR_DIFFERENCE * seen.slack)
            )
            if is_not_q_learning.sum() >= MIN_WRONG and (
                found := _confirm(run, seen, mistake, meant, yours, judged, judged)
            ):
                return found
    return None


def find_other_formula(run: Run, nearest: Fit) -> Identification | None:
    """Find any other fixed mixture of the old estimate, the reward and the next value."""
    seen = nearest.seen
    judged = seen.is_testable & ~seen.is_terminal
    for meant in _suppositions(run, nearest)[:: len(likely_parameters(run, nearest))]:
        weights = least_squares(seen, [seen.old, seen.reward, meant.bootstrap.values], seen.new)
        of_old, of_reward, of_later = weights
        if -1e-6 <= of_later <= 1 - of_old + 1e-6:  # Some α and γ give this, with rewards on another scale.
            continue
        coefficients = {
            name: Quantity(short(weight), np.full(len(seen), weight))
            for name, weight in zip("abc", weights, strict=True)
        }
        yours = Formula("a * old + b * R + c * later", meant.formula.quantities | coefficients)
        symbol = meant.bootstrap.symbol
        message = (
            f"Your update is {short(of_old)} × old + {short(of_reward)} × R + {short(of_later)} × {symbol}. "
            f"It should be old + α × (R + γ × {symbol} - old)."
        )
        if found := _confirm(run, seen, Mistake("wrong-update", message), meant, yours, judged, judged):
            return found
    return None


def _confirm(
    run: Run,
    seen: Observations,
    mistake: Mistake,
    meant: Supposition,
    yours: Formula,
    scope: Flags,
    judged: Flags,
) -> Identification | None:
    """Report a mistake if its formula explains the updates in its scope, and the right one all the rest."""
    right = meant.formula.result()
    wrong = np.where(scope, yours.result(), right)
    moves = (
        seen.has_changed | (np.abs(wrong - seen.old) > seen.slack) | (np.abs(right - seen.old) > seen.slack)
    )
    tested = judged & moves & np.isfinite(wrong) & np.isfinite(right)
    is_explained = np.abs(wrong - seen.new) <= seen.slack
    shows = tested & (np.abs(wrong - right) > CLEAR_DIFFERENCE * seen.slack)
    needed = 1 if mistake.formula in RESCALINGS else NEARLY_ALL
    if shows.sum() < MIN_WRONG or min(is_explained[tested].mean(), is_explained[shows].mean()) < needed:
        return None

    row = int(np.argmax(shows & is_explained))
    finding = _located(run, seen, row, Finding("error", mistake.kind, mistake.message), meant.formula, yours)
    alpha = np.full(len(run.steps), np.nan)
    alpha[seen.step] = meant.alpha
    is_average = np.array_equal(meant.alpha, 1 / seen.visits)
    return Identification(
        meant.bootstrap.method,
        meant.gamma,
        alpha,
        "1/N" if is_average else range_in_words(meant.alpha[tested]),
        tested=int(tested.sum()),
        confirmed=int((tested & is_explained & ~shows).sum()),
        errors=(finding,),
    )


def compare_parameters(run: Run, fit: Fit) -> tuple[Finding, ...]:
    """Return a finding if a right rule runs with other parameters than its variables hold."""
    seen = fit.seen
    alpha = fit.step_sizes.alpha
    constant = float(alpha[0]) if np.all(alpha == alpha[0]) else None
    yours = right_formula(seen, fit.bootstrap, alpha, fit.gamma)
    for finding, meant_alpha, meant_gamma in misused_parameters(run, constant, fit.gamma):
        step_sizes = alpha if constant is None else np.full(len(seen), meant_alpha)
        right = right_formula(seen, fit.bootstrap, step_sizes, meant_gamma)
        shows = fit.step_sizes.is_confirmed & (
            np.abs(right.result() - seen.new) > CLEAR_DIFFERENCE * seen.slack
        )
        if shows.sum() >= MIN_WRONG:
            return (_located(run, seen, int(shows.argmax()), finding, right, yours),)
    return ()


def _located(
    run: Run, seen: Observations, row: int, finding: Finding, right: Formula, yours: Formula
) -> Finding:
    step = int(seen.step[row])
    # An update that was skipped has no line of its own, so the line is that of one that was made.
    written = row if seen.has_changed[row] else int(seen.has_changed.argmax())
    line = run.tables[seen.table[written]].lines[seen.step[written]]
    return replace(finding, step=step, line=line, sums=sums_of_update(run, seen, row, right, yours))
