"""Choosing which of a program's tables holds its estimates. Counts, sums and traces look like tables too."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tdlab.errors import InputError, quote
from tdlab.watching.recording.names import suggests_bookkeeping, suggests_estimates
from tdlab.watching.recording.tracker import Tracker
from tdlab.watching.run import Table

MIN_TURNS = 4  # The two tables of double learning take turns at least this often.


class SeveralTablesError(InputError):
    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"The estimates could be in {' or '.join(names)}. Say which, as in --table {names[0]}."
        )
        self.names = names


class Candidate(NamedTuple):
    tracker: Tracker
    table: Table


def choose_estimates(candidates: list[Candidate], name: str | None = None) -> list[Candidate]:
    """Return the table of estimates, or the two of double learning, or none. Raise if there is a choice."""
    if name:
        return _named(candidates, name)
    candidates = [candidate for candidate in candidates if not _is_bookkeeping(candidate)]
    preferences: list[Callable[[Candidate], bool]] = [
        lambda candidate: len(candidate.table.changes) > 0,
        lambda candidate: candidate.table.per_action,  # A V that is kept beside a Q is derived from it.
        lambda candidate: candidate.tracker.times_replaced == 0,  # Otherwise it may be a copy or a sum.
        lambda candidate: any(map(suggests_estimates, candidate.tracker.names)),
    ]
    for is_preferred in preferences:
        candidates = list(filter(is_preferred, candidates)) or candidates
    if len(candidates) > 1 and not _are_double(candidates):
        raise SeveralTablesError([candidate.table.name for candidate in candidates])
    return candidates


def _named(candidates: list[Candidate], name: str) -> list[Candidate]:
    """Return the table with this name, and any that takes turns with it."""
    exact = [candidate for candidate in candidates if candidate.table.name == name]
    matches = exact or [candidate for candidate in candidates if name in candidate.tracker.names]
    if not matches:
        found = ", ".join(candidate.table.name for candidate in candidates) or "none"
        raise InputError(f"No table called {quote(name)} is indexed by the states. Those that are: {found}.")
    if len(matches) > 1 and not _are_double(matches):
        raise SeveralTablesError([candidate.table.name for candidate in matches])
    partners = [
        other for other in candidates if not _is_bookkeeping(other) and _are_double([matches[0], other])
    ]
    return [matches[0], *partners[:1]]


def _is_bookkeeping(candidate: Candidate) -> bool:
    """Return whether a table's name or its numbers show that it holds counts, traces, sums or a policy."""
    names = candidate.tracker.names
    if any(map(suggests_estimates, names)):
        return False
    table = candidate.table
    changes = table.changes
    counts_up = len(changes) > 0 and bool(np.all(changes.new - changes.old == 1))
    updated_rows = table.last[np.unique(changes.state)] if len(changes) else table.last
    holds_probabilities = table.per_action and np.allclose(updated_rows.sum(axis=1), 1)
    return any(map(suggests_bookkeeping, names)) or counts_up or bool(holds_probabilities)


def _are_double(candidates: list[Candidate]) -> bool:
    """Return whether these are two tables of Q that are updated in turn."""
    if len(candidates) != 2 or not all(candidate.table.per_action for candidate in candidates):
        return False
    first, second = (candidate.table.changes.step for candidate in candidates)
    if candidates[0].tracker is candidates[1].tracker:
        return False
    if not len(first) and not len(second):  # Neither has learned anything, so only their names can tell.
        return candidates[0].table.name[:-1] == candidates[1].table.name[:-1]
    owners = np.repeat([0, 1], [len(first), len(second)])[
        np.argsort(np.concatenate([first, second]), kind="stable")
    ]
    return int(np.count_nonzero(np.diff(owners))) >= MIN_TURNS
