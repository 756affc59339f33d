"""Recognising Q-learning that also learns from remembered steps, as Dyna-Q and experience replay do."""

from collections import defaultdict
from itertools import product

import numpy as np

from tdlab.watching.findings import Identification
from tdlab.watching.rules.one_step.parameters import constants, possible_gammas
from tdlab.watching.rules.past_values import PastValues
from tdlab.watching.rules.step_sizes import tolerance_of
from tdlab.watching.run import Run
from tdlab.watching.wording import short

SAMPLE_SIZE = 300
MAX_REPEATS = 8  # One entry may be updated this many times between two steps.
MIN_SHARE = 0.9


def identify_replay(run: Run) -> Identification | None:
    """Test a sample of changes against each outcome that their entry has had.

    The order of the updates between two steps is not seen. So a change is tested only if the values of its
    next state held still meanwhile.
    """
    table = run.tables[0]
    if len(run.tables) > 1 or not table.per_action:
        return None
    steps = run.steps
    changes = table.changes
    outcomes: defaultdict[tuple[int, int], set[tuple[float, int, bool]]] = defaultdict(set)
    columns = (steps.state, steps.action, steps.reward, steps.next_state, steps.terminated)
    for state, action, reward, next_state, is_terminal in zip(
        *(each.tolist() for each in columns), strict=True
    ):
        outcomes[state, action].add((reward, next_state, is_terminal))

    slack = tolerance_of(changes.new) * (np.abs(changes.old) + np.abs(changes.new))
    clear = np.flatnonzero(np.abs(changes.new - changes.old) > 100 * slack)
    cases = [
        (change, *outcome)
        for change in clear[:: len(clear) // SAMPLE_SIZE + 1]
        for outcome in outcomes[changes.state[change], changes.action[change]]
    ]
    if not cases:
        return None
    change, reward, next_state, is_terminal = map(np.array, zip(*cases, strict=True))
    history = PastValues(table, len(steps))
    before, after = (
        np.where(is_terminal, 0, history.rows(changes.step[change] + delay, next_state).max(axis=1))
        for delay in (0, 1)
    )
    tested = np.setdiff1d(change, change[before != after])
    is_replayed = changes.state[tested] != steps.state[changes.step[tested]]

    best = None
    repeats = np.arange(1, MAX_REPEATS + 1)[:, None]
    for alpha, gamma in product(constants(run, "alpha").values() or run.numbers, possible_gammas(run)):
        target = reward + gamma * before
        expected = target + (1 - alpha) ** repeats * (changes.old[change] - target)
        fits = (np.abs(expected - changes.new[change]) <= slack[change]).any(axis=0)
        is_confirmed = np.isin(tested, change[fits])
        count = int(is_confirmed.sum())
        is_likely = (is_confirmed & is_replayed).sum() > MIN_SHARE * is_replayed.sum()
        if is_likely and count > (best.confirmed if best else MIN_SHARE * len(tested)):
            best = Identification(
                "dyna-q", gamma, np.full(len(steps), alpha), short(alpha), len(tested), count
            )
    return best
