"""From what a tracker saw of a variable to a `Table`, indexed by state and action."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.recording.indexing import UNKNOWN, Indexing, find_indexing
from tdlab.watching.recording.source import default_in_calls_of_get
from tdlab.watching.recording.tables import default_of, holds_integers, shares_rows
from tdlab.watching.recording.tracker import Tracker, Writes
from tdlab.watching.recording.transitions import Experience
from tdlab.watching.run import Changes, Table


class History(NamedTuple):
    tracker: Tracker
    table: Table  # Its `lines` are left empty.
    indexing: Indexing
    later: Writes | None  # These were seen at checkpoints. Their steps count the whole recording.

    def values_after(self, step_count: int) -> Floats:
        """Return the table as it was at a checkpoint."""
        assert self.later
        writes = self.later.where(self.later.step < step_count)
        values = self.table.last.copy()
        values[self.indexing.state[writes.entry], self.indexing.action[writes.entry]] = writes.value
        return values


def history_of(tracker: Tracker, name: str, experience: Experience, files: Iterable[str]) -> History | None:
    """Return a tracked variable as a table of V or Q, or None if it is not indexed by these states."""
    writes = tracker.writes()
    indexing = find_indexing(tracker, writes.where(writes.step < experience.stop), experience)
    if indexing is None:
        return None
    writes = writes.where(indexing.state[writes.entry] != UNKNOWN)
    later = writes.where(writes.step >= experience.stop)
    writes = writes.where(writes.step < experience.stop)
    step = experience.index_of(writes.step)
    state = indexing.state[writes.entry]
    action = indexing.action[writes.entry]

    # An entry of a dictionary that appears before it has been visited shows its first value.
    first_visit = _first_visits(experience, indexing.per_action)
    is_appearance = writes.is_appearance()
    is_first_value = (step < 0) | (is_appearance & (step < first_visit[state, action]))
    if tracker.first_step <= experience.kept[-1]:  # Otherwise it was made from the finished episodes.
        is_first_value |= writes.step < tracker.first_step
    default = _default_value(tracker, writes.value[is_first_value & is_appearance], files)
    first = np.full(first_visit.shape, default)
    if tracker.shape:  # An array may leave out some states, such as Blackjack's totals below 12.
        first[np.setdiff1d(experience.steps.state, indexing.state)] = np.nan
    first[state[is_first_value], action[is_first_value]] = writes.value[is_first_value]

    rest = ~is_first_value
    changes = _changes(first, step[rest], state[rest], action[rest], writes.value[rest])
    table = Table(
        name,
        indexing.per_action,
        holds_integers(tracker.table),
        first,
        changes,
        [],
        shares_rows(tracker.table),
        frozenset(tracker.names),
    )
    return History(tracker, table, indexing, later)


def means_of(sums: History, counts: History) -> History:
    """Return the estimates of a program that keeps sums and counts, and divides them only at the end."""
    visits = counts.table.changes
    totals = np.empty(len(visits))
    step_count = int(visits.step[-1]) + 2
    for (values, _), (_, part) in zip(
        islice(sums.table.replay(step_count), 1, None), counts.table.replay(step_count), strict=False
    ):
        if part.stop > part.start:  # The sums are read one step later, when they include this step's returns.
            totals[part] = values[visits.state[part], visits.action[part]]
    first = np.where(np.isnan(sums.table.first), np.nan, 0.0)
    table = replace(
        sums.table,
        name=f"{sums.table.name} / {counts.table.name}",
        holds_integers=False,
        first=first,
        changes=_changes(first, visits.step, visits.state, visits.action, totals / visits.new),
    )
    return History(sums.tracker, table, sums.indexing, later=None)


def _first_visits(experience: Experience, per_action: bool) -> Ints:
    """Return the step at which each state was first left, or each pair first taken. It is late if never."""
    steps = experience.steps
    first_visit = np.full((len(experience.states), len(experience.actions) if per_action else 1), len(steps))
    columns = steps.action if per_action else np.zeros_like(steps.action)
    np.minimum.at(first_visit, (steps.state, columns), np.arange(len(steps)))
    return first_visit


def _default_value(tracker: Tracker, first_values: Floats, files: Iterable[str]) -> float:
    """Return the first value of a dictionary's entries that were not seen until after they were updated."""
    if tracker.shape:
        return 0.0
    default = default_of(tracker.table)
    if default is None:
        default = default_in_calls_of_get(files, tracker.names)
    if default is not None and not (np.isnan(default) and len(first_values)):
        return default
    values, counts = np.unique(first_values, return_counts=True)
    if not len(values):
        return 0.0
    # They may be random, or a few may have been updated without being visited.
    return float(values[counts.argmax()]) if counts.max() > len(first_values) / 2 else np.nan


def _changes(first: Floats, step: Ints, state: Ints, action: Ints, new: Floats) -> Changes:
    """Pair each new value with the one that it replaced, and leave out those that changed nothing."""
    entry = np.ravel_multi_index((state, action), first.shape)
    order = np.argsort(entry, kind="stable")
    old = np.empty(len(new))
    follows_same_entry = np.diff(entry[order], prepend=-1) == 0
    old[order] = np.where(follows_same_entry, np.roll(new[order], 1), first.ravel()[entry[order]])
    differs = old != new
    return Changes(step[differs], state[differs], action[differs], old[differs], new[differs])
