"""Finding the α and γ with which a method best explains a program's updates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.findings import Identification
from tdlab.watching.rules.one_step.observations import Observations
from tdlab.watching.rules.one_step.parameters import constants, possible_gammas, possible_values
from tdlab.watching.rules.one_step.targets import (
    Bootstrap,
    bootstraps,
    epsilon_greedy_mean,
    fitted_expectation,
    softmax_mean,
)
from tdlab.watching.rules.step_sizes import StepSizes, fit_step_sizes
from tdlab.watching.run import Run

SAMPLE_SIZE = 200
NEARLY_ALL = 0.98
MAX_POLICY_GUESSES = 4
MIN_SHAPED_REPEATS = 3
MIN_USUAL_GAMMA = 0.7


@dataclass(frozen=True)
class Fit:
    seen: Observations
    bootstrap: Bootstrap
    gamma: float
    step_sizes: StepSizes
    is_shaped: bool = False  # The rewards in `seen` are the program's own, and not the environment's.

    @property
    def is_exact(self) -> bool:
        return self.step_sizes.share == 1

    def identification(self, run: Run) -> Identification:
        alpha = np.full(len(run.steps), np.nan)
        alpha[self.seen.step] = self.step_sizes.alpha
        rewards = run.steps.reward.copy()
        rewards[self.seen.step] = self.seen.reward
        return Identification(
            self.bootstrap.method,
            self.gamma,
            alpha,
            self.step_sizes.in_words,
            self.step_sizes.tested,
            self.step_sizes.confirmed,
            rewards=rewards if self.is_shaped else None,
        )


def fit_with(run: Run, seen: Observations, bootstrap: Bootstrap, gamma: float) -> Fit:
    target = seen.reward + gamma * np.where(seen.is_terminal, 0, bootstrap.values)
    return Fit(seen, bootstrap, gamma, fit_step_sizes(run, seen.towards(target)))


def best_fit(run: Run, seen: Observations, against: str | None = None) -> Fit:
    """Return the method that explains the most updates. The one named by `against` wins a tie."""
    written = possible_gammas(run)
    fits: list[Fit] = []
    for bootstrap in sorted(bootstraps(run, seen), key=lambda each: each.method != against):
        trial = _fit_first_updates(run, seen, bootstrap)
        if trial.step_sizes.share > 0.5 or not fits:
            fits.append(fit_with(run, seen, bootstrap, trial.gamma))
            if fits[-1].is_exact and trial.gamma in written:
                break
    return max(fits, key=lambda fit: (fit.step_sizes.share, fit.gamma in written))


def _fit_first_updates(run: Run, seen: Observations, bootstrap: Bootstrap) -> Fit:
    """Try each likely γ on just enough updates to tell them apart."""
    shows_gamma = seen.has_changed & ~seen.is_terminal & (np.abs(bootstrap.values) > 0)
    first = slice(int(np.searchsorted(np.cumsum(shows_gamma), SAMPLE_SIZE)) + 1)
    sample = seen[first]
    bootstrap = bootstrap._replace(values=bootstrap.values[first])
    fits = []
    for gamma in [*possible_gammas(run), *_least_squares_gamma(sample, bootstrap.values)]:
        fits.append(fit_with(run, sample, bootstrap, gamma))
        if fits[-1].is_exact:
            break
    return max(fits, key=lambda fit: fit.step_sizes.share)


def _least_squares_gamma(seen: Observations, next_value: Floats) -> Iterator[float]:
    alpha, alpha_gamma = least_squares(seen, [seen.reward - seen.old, next_value], seen.new - seen.old)
    if 0.01 < alpha_gamma / alpha <= 1:
        yield round(float(alpha_gamma / alpha), 6)


def least_squares(seen: Observations, terms: list[Floats], result: Floats) -> Floats:
    """Return the terms' coefficients in the result, over the updates that are not at an episode's end."""
    table = np.column_stack([*terms, result])
    table = table[seen.is_testable & ~seen.is_terminal & np.isfinite(table).all(axis=1)][: 10 * SAMPLE_SIZE]
    table = table / (np.abs(table).max(axis=1, keepdims=True, initial=0) + 1e-300)  # Estimates may diverge.
    return np.linalg.lstsq(table[:, :-1], table[:, -1])[0]


def likely_parameters(run: Run, nearest: Fit) -> list[tuple[Floats, float]]:
    """Return likely pairs of α, at each update, and γ, for a program that no method explains as it stands."""
    seen = nearest.seen
    alphas = [values[seen.step] for values in possible_values(run, "alpha")]
    alphas += [nearest.step_sizes.alpha, 1 / seen.visits]
    gammas = list(dict.fromkeys(constants(run, "gamma").values())) or [
        gamma for gamma in possible_gammas(run) if gamma >= MIN_USUAL_GAMMA
    ]
    pairs = list(product(alphas, gammas))
    return pairs if nearest.gamma in gammas else [*pairs, (nearest.step_sizes.alpha, nearest.gamma)]


def implied_target(seen: Observations, alpha: Floats) -> Floats:
    return seen.old + (seen.new - seen.old) / alpha


def fit_any_policy(run: Run, nearest: Fit) -> Fit | None:
    """Return expected SARSA, if that fits with an ε or a softmax temperature that was not declared."""
    seen = nearest.seen
    if len(run.tables) > 1 or not run.tables[0].per_action or nearest.step_sizes.share >= NEARLY_ALL:
        return None
    lowest = seen.next_row.mean(axis=1)
    highest = seen.next_row.max(axis=1)
    rows = seen.is_testable & ~seen.is_terminal

    def plausible() -> Iterator[tuple[Floats, float]]:
        for alpha, gamma in likely_parameters(run, nearest):
            implied = (implied_target(seen, alpha) - seen.reward) / gamma
            is_between = np.abs(np.clip(implied, lowest, highest) - implied) * alpha <= seen.slack
            if is_between[rows].sum() > NEARLY_ALL * rows.sum():
                yield implied, gamma

    for implied, gamma in islice(plausible(), MAX_POLICY_GUESSES):
        for mean in (epsilon_greedy_mean, softmax_mean):
            fit = fit_with(run, seen, fitted_expectation(run, seen, implied, mean), gamma)
            if fit.step_sizes.share > NEARLY_ALL:
                return fit
    return None


def _transitions(run: Run, seen: Observations) -> Ints:
    """Number the updates so that those with the same state, action, reward and next state share a number."""
    steps = run.steps
    number = np.zeros(len(seen), int)
    for part in (steps.state, steps.action, steps.reward, steps.next_state, steps.terminated):
        distinct, index = np.unique(part[seen.step], return_inverse=True)
        number = number * len(distinct) + index
    return np.unique(number, return_inverse=True)[1]


def shaped_rewards(seen: Observations, transitions: Ints, implied: Floats, slack: Floats) -> Floats | None:
    """Return the program's own reward for each update, if it is the same whenever a transition recurs."""
    known = np.flatnonzero(seen.is_testable & np.isfinite(implied))
    first_of_each = np.full(transitions.max() + 1, -1)
    first_of_each[transitions[known[::-1]]] = known[::-1]  # The last of repeated assignments is kept.
    example = first_of_each[transitions]
    # A repeat shows nothing unless the estimates have moved since the first time.
    repeats = known[seen.old[known] != seen.old[example[known]]]
    is_same = np.abs(implied - implied[example]) <= slack + slack[example]
    is_unchanged = (example < 0) | (np.abs(implied[example] - seen.reward) <= slack[example])
    evidence = is_same[repeats][~is_unchanged[repeats] | ~is_same[repeats]]
    if len(evidence) < MIN_SHAPED_REPEATS or evidence.mean() < NEARLY_ALL:
        return None
    return np.where(is_unchanged, seen.reward, implied[example])


def fit_shaped(run: Run, nearest: Fit) -> Fit | None:
    """Return the method that fits best if the program changes the rewards before it learns from them."""
    seen = nearest.seen
    sample = slice(int(np.searchsorted(np.cumsum(seen.has_changed), 10 * SAMPLE_SIZE)) + 1)
    parameters = likely_parameters(run, nearest)
    first_updates = seen[sample]
    transitions = _transitions(run, seen)
    fits = []
    for bootstrap, (alpha, gamma) in product(islice(bootstraps(run, seen), 4), parameters):
        implied = implied_target(seen, alpha) - gamma * np.where(seen.is_terminal, 0, bootstrap.values)
        slack = seen.slack / alpha
        if shaped_rewards(first_updates, transitions[sample], implied[sample], slack[sample]) is None:
            continue
        if (rewards := shaped_rewards(seen, transitions, implied, slack)) is not None:
            fit = fit_with(run, replace(seen, reward=rewards), bootstrap, gamma)
            fits.append(replace(fit, is_shaped=not np.array_equal(rewards, seen.reward)))
            if fit.is_exact:
                break
    return max(fits, key=lambda fit: fit.step_sizes.share, default=None)
