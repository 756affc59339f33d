"""Choosing which of a program's tables holds its estimates. Counts, sums and traces look like tables too."""

from collections.abc import Callable

import numpy as np

from tdlab.errors import InputError, quote
from tdlab.watching.recording.histories import History, means_of
from tdlab.watching.recording.names import suggests_bookkeeping, suggests_estimates, suggests_sums

MIN_TURNS = 4  # The two tables of double learning take turns at least this often.
MAX_SHARE_TOGETHER = 0.9  # They seldom both change after one step, except when a row is added to each.
MIN_CHANGES_TO_JUDGE = 10
MAX_ACTIONS = 10


class SeveralTablesError(InputError):
    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"The estimates could be in {' or '.join(names)}. Say which, as in --table {names[0]}."
        )


def choose_estimates(histories: list[History], name: str | None = None) -> list[History]:
    """Return the table of estimates, or the two of double learning, or none. Raise if there is a choice."""
    candidates = possible_estimates(histories)
    if name:
        return _named(histories, candidates, name)
    if not any(len(each.table.changes) for each in candidates):
        # A table that never changes could be anything, such as a map, unless its name says otherwise.
        candidates = _means(histories) or list(filter(_is_named_as_estimates, candidates))
    preferences: list[Callable[[History], bool]] = [
        lambda each: len(each.table.changes) > 0,
        lambda each: each.tracker.is_changed_in_place or each.tracker.is_rebound,  # It is not just a result.
        lambda each: each.table.per_action,  # A V that is kept beside a Q is derived from it.
        lambda each: any(_are_double(each, other) for other in candidates),  # Their sum may be kept too.
        _is_named_as_estimates,
        lambda each: not _decays(each),
        lambda each: not each.tracker.is_rebound,  # Otherwise it may be a sum of others.
    ]
    for is_preferred in preferences:
        candidates = list(filter(is_preferred, candidates)) or candidates
    return _unless_ambiguous(candidates)


def possible_estimates(histories: list[History]) -> list[History]:
    """Leave out the counts, sums, traces, policies, logs and copies."""
    tables = [each for each in histories if not _is_bookkeeping(each)]
    return [each for each in tables if not any(_is_copy(each, other) for other in tables)]


def _unless_ambiguous(candidates: list[History]) -> list[History]:
    if len(candidates) > 1 and not (len(candidates) == 2 and _are_double(*candidates)):
        raise SeveralTablesError([each.table.name for each in candidates])
    return candidates


def _named(histories: list[History], candidates: list[History], name: str) -> list[History]:
    """Return the table with this name, and any that takes turns with it."""
    exact = [each for each in histories if each.table.name == name]
    matches = _unless_ambiguous(exact or [each for each in histories if name in each.tracker.names])
    if not matches:
        found = ", ".join(each.table.name for each in histories) or "none"
        raise InputError(f"No table called {quote(name)} is indexed by the states. Those that are: {found}.")
    partners = [other for other in candidates if _are_double(matches[0], other)]
    return [matches[0], *partners[:1]]


def _means(histories: list[History]) -> list[History]:
    """Return the quotient of a table of sums and one of counts, if the program has just one such pair."""
    sums = [each for each in histories if any(map(suggests_sums, each.tracker.names))]
    counts = [each for each in histories if _counts_up(each) and not any(each is other for other in sums)]
    if len(sums) == len(counts) == 1 and sums[0].table.per_action == counts[0].table.per_action:
        return [means_of(sums[0], counts[0])]
    return []


def _is_named_as_estimates(history: History) -> bool:
    return any(map(suggests_estimates, history.tracker.names))


def _is_bookkeeping(history: History) -> bool:
    if _is_named_as_estimates(history):
        return False
    table = history.table
    changes = table.changes
    updated_rows = table.last[np.unique(changes.state)] if len(changes) else table.last
    holds_probabilities = table.per_action and np.allclose(updated_rows.sum(axis=1), 1)
    has_changed = len(changes) >= MIN_CHANGES_TO_JUDGE
    holds_actions = has_changed and not table.per_action and np.isin(changes.new, range(MAX_ACTIONS)).all()
    is_log = has_changed and (np.diff(changes.state) > 0).all() and changes.step[0] < changes.step[-1]
    has_telling_name = any(map(suggests_bookkeeping, history.tracker.names))
    return bool(has_telling_name or _counts_up(history) or holds_probabilities or holds_actions or is_log)


def _counts_up(history: History) -> bool:
    changes = history.table.changes
    is_whole = changes.new == np.round(changes.new)
    is_increase = (changes.new > changes.old) & (changes.old >= 0)
    return bool(np.all(is_whole & is_increase) and np.any(changes.new == changes.old + 1))


def _decays(history: History) -> bool:
    """Return whether most changes multiply an entry by one factor, as they do to traces."""
    changes = history.table.changes
    with np.errstate(all="ignore"):
        factors = np.round(changes.new / changes.old, 5)
    _, counts = np.unique(factors[(factors > 0) & (factors < 1)], return_counts=True)
    return bool(counts.max(initial=0) > len(changes) / 2)


def _is_copy(copy: History, original: History) -> bool:
    """Return whether a table only takes values that the other has had, and lags behind it."""
    first, second = copy.table.changes, original.table.changes
    if copy is original or not len(first) or not len(second) or first.step[0] < second.step[0]:
        return False
    lags = len(first) < len(second) or first.step.sum() > second.step.sum()
    follows_on = first.step[0] > second.step[-1]  # Then it may belong to another method, with equal results.
    is_twin = _differ_in_one_letter(copy.table.name, original.table.name) and copy.table.per_action
    return bool(lags and not follows_on and not is_twin and np.isin(first.new, second.new).all())


def _are_double(first: History, second: History) -> bool:
    """Return whether these are two tables of Q that are updated in turn."""
    if first is second or not (first.table.per_action and second.table.per_action):
        return False
    first_steps = np.unique(first.table.changes.step)
    second_steps = np.unique(second.table.changes.step)
    if (
        min(len(first_steps), len(second_steps)) < MIN_TURNS
    ):  # So little was learned that only names can tell.
        return _differ_in_one_letter(first.table.name, second.table.name)
    steps = np.concatenate([first_steps, second_steps])
    owners = np.repeat([0, 1], [len(first_steps), len(second_steps)])[np.argsort(steps, kind="stable")]
    shared = len(np.intersect1d(first_steps, second_steps))
    are_separate = shared < MAX_SHARE_TOGETHER * min(len(first_steps), len(second_steps))
    return int(np.count_nonzero(np.diff(owners))) >= MIN_TURNS and (
        are_separate or _differ_in_one_letter(first.table.name, second.table.name)
    )


def _differ_in_one_letter(first: str, second: str) -> bool:
    return len(first) == len(second) and sum(a != b for a, b in zip(first, second, strict=True)) == 1
