"""The value of the next state, as each method estimates it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.rules.one_step.observations import UNKNOWN, Observations
from tdlab.watching.rules.one_step.parameters import possible_values
from tdlab.watching.run import Run

BISECTIONS = 48
EXPECTATION = "Σ π Q(S′,·)"


class Bootstrap(NamedTuple):
    method: str
    symbol: str
    values: Floats  # There is one for each update, even at a terminal state. It is NaN where not known.


def bootstraps(run: Run, seen: Observations) -> Iterator[Bootstrap]:
    """Yield the next state's value according to each method that could have these tables."""
    row = seen.next_row
    if not run.tables[0].per_action:
        yield Bootstrap("td0", "V(S′)", row[:, 0])
        return
    if len(run.tables) > 1:
        yield Bootstrap("double-q", "Q_other(S′,best)", at_best_action(seen.other_next_row, judged_by=row))
        return
    yield Bootstrap("q-learning", "max Q(S′,·)", row.max(axis=1))
    yield Bootstrap("sarsa", "Q(S′,A′)", at_action(row, seen.next_action))
    for epsilon in possible_values(run, "epsilon"):
        yield Bootstrap("expected-sarsa", EXPECTATION, epsilon_greedy_mean(row, epsilon[seen.step]))
        # Some programs explore among the other actions only.
        wider = epsilon[seen.step] * row.shape[1] / max(row.shape[1] - 1, 1)
        yield Bootstrap("expected-sarsa", EXPECTATION, epsilon_greedy_mean(row, wider))
    if not seen.is_ever_taken.all():  # The program may know that some actions are not allowed.
        allowed = best_taken(seen)
        yield Bootstrap("q-learning", "max Q(S′,·)", np.where(np.isfinite(allowed), allowed, np.nan))


def best_taken(seen: Observations) -> Floats:
    return np.where(seen.is_ever_taken, seen.next_row, -np.inf).max(axis=1)


def at_action(rows: Floats, action: Ints) -> Floats:
    return np.where(action == UNKNOWN, np.nan, rows[np.arange(len(rows)), action])


def at_best_action(rows: Floats, judged_by: Floats) -> Floats:
    """Return each row's value for the best action in `judged_by`, or NaN if a tie leaves that in doubt."""
    is_best = judged_by == judged_by.max(axis=1, keepdims=True)
    highest = np.where(is_best, rows, -np.inf).max(axis=1)
    lowest = np.where(is_best, rows, np.inf).min(axis=1)
    return np.where(highest == lowest, highest, np.nan)


def epsilon_greedy_mean(rows: Floats, epsilon: Floats) -> Floats:
    """Return the expected value under an ε-greedy policy, which is the same however ties are broken."""
    return (1 - epsilon) * rows.max(axis=1) + epsilon * rows.mean(axis=1)


def softmax_mean(rows: Floats, randomness: Floats) -> Floats:
    """Return the expected value under a softmax policy. As with ε, 0 is greedy and 1 is uniform."""
    temperature = randomness / (1 - randomness)
    weights = np.exp((rows - rows.max(axis=1, keepdims=True)) / temperature[:, None])
    mean: Floats = (weights * rows).sum(axis=1) / weights.sum(axis=1)
    return mean


def fitted_expectation(
    run: Run, seen: Observations, implied: Floats, mean: Callable[[Floats, Floats], Floats]
) -> Bootstrap:
    """Return the expected values under a policy whose ε or temperature is worked out for each episode.

    One update in each episode gives that number, from the value that it `implied`. The rest can test it.
    """
    episode = run.steps.episode[seen.step]
    spread = np.where(seen.is_testable & ~seen.is_terminal, np.ptp(seen.next_row, axis=1), 0)
    widest_first = np.lexsort((-spread, episode))
    _, starts, group = np.unique(episode, return_index=True, return_inverse=True)
    chosen = widest_first[starts]
    randomness = np.full(len(chosen), 0.5)
    for halving in range(2, BISECTIONS):
        is_too_greedy = mean(seen.next_row[chosen], randomness) > implied[chosen]
        randomness += np.where(is_too_greedy, 1, -1) / 2**halving
    values = mean(seen.next_row, randomness[group])
    values[chosen] = np.nan
    return Bootstrap("expected-sarsa", EXPECTATION, values)
