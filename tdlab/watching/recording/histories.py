"""From what a tracker saw of a variable to a `Table`, indexed by state and action."""

from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.watching.recording.indexing import UNKNOWN, Indexing, indexings
from tdlab.watching.recording.tables import holds_integers
from tdlab.watching.recording.tracker import Tracker
from tdlab.watching.run import Changes, Key, SourceLine, Steps, Table

MIN_SHARE_OF_PLACES = 0.95  # This share of the changes must be at places that name a state.


class Experience(NamedTuple):
    states: list[Key]
    actions: list[Key]
    steps: Steps
    # For each step of the whole recording, this is the index in `steps` of the latest one so far, or -1.
    step_index: Ints


class Writes(NamedTuple):
    """Each value that an entry was seen to take, in order. That includes the value it was first seen with."""

    step: Ints
    entry: Ints
    value: Floats

    def where(self, chosen: Flags) -> Writes:
        return Writes(self.step[chosen], self.entry[chosen], self.value[chosen])


def writes_of(tracker: Tracker) -> Writes:
    differences = tracker.differences
    if not differences:
        return Writes(np.empty(0, int), np.empty(0, int), np.empty(0))
    sizes = [len(difference.entries) for difference in differences]
    return Writes(
        np.repeat([difference.step for difference in differences], sizes),
        np.concatenate([difference.entries for difference in differences]),
        np.concatenate([difference.values for difference in differences]),
    )


def table_of(
    tracker: Tracker, name: str, experience: Experience, lines: list[SourceLine | None], last_step: int
) -> Table | None:
    """Return a tracked variable as a table of V or Q, or None if it is not indexed by these states.

    Changes after `last_step`, which counts all the recorded steps, are left out.
    """
    writes = writes_of(tracker)
    writes = writes.where(writes.step <= last_step)
    indexing = _find_indexing(tracker, writes, experience)
    if indexing is None:
        return None
    writes = writes.where(indexing.state[writes.entry] != UNKNOWN)
    is_original = writes.step < tracker.first_step
    step = np.where(writes.step < 0, -1, experience.step_index[writes.step])
    state = indexing.state[writes.entry]
    action = indexing.action[writes.entry]

    # An entry of a dictionary that appears before it has been visited shows its first value.
    first_visit = _first_visits(experience, indexing.per_action)
    is_appearance = np.zeros(len(step), bool)
    is_appearance[np.unique(writes.entry, return_index=True)[1]] = True
    shows_first_value = is_appearance & (step < first_visit[state, action])
    if tracker.first_step <= last_step:  # Otherwise it was made from the finished episodes.
        shows_first_value |= is_original
    first = np.full(first_visit.shape, _default_value(tracker, writes.value[shows_first_value]))
    first[state[shows_first_value], action[shows_first_value]] = writes.value[shows_first_value]

    later = ~shows_first_value
    changes = _changes(first, np.maximum(step[later], 0), state[later], action[later], writes.value[later])
    return Table(name, indexing.per_action, holds_integers(tracker.table), first, changes, lines)


def _find_indexing(tracker: Tracker, writes: Writes, experience: Experience) -> Indexing | None:
    """Return the first way of indexing under which the entries that changed, or most entries, name states."""
    if not tracker.places:
        return None
    changed = writes.entry[writes.step >= tracker.first_step]
    visited = np.unique(experience.steps.state)
    for indexing in indexings(list(tracker.places), tracker.shape, experience.states, experience.actions):
        if len(changed):
            share = np.mean(indexing.state[changed] != UNKNOWN)
        else:
            share = np.mean(np.isin(visited, indexing.state))
        if share >= MIN_SHARE_OF_PLACES:
            return indexing
    return None


def _first_visits(experience: Experience, per_action: bool) -> Ints:
    """Return the step at which each state was first left, or each pair first taken. It is late if never."""
    steps = experience.steps
    first_visit = np.full((len(experience.states), len(experience.actions) if per_action else 1), len(steps))
    columns = steps.action if per_action else np.zeros_like(steps.action)
    np.minimum.at(first_visit, (steps.state, columns), np.arange(len(steps)))
    return first_visit


def _default_value(tracker: Tracker, first_values: Floats) -> float:
    """Return the first value of a dictionary's entries that were not seen until after they were updated."""
    if tracker.default is not None:
        return tracker.default
    distinct = np.unique(first_values)
    if len(distinct) > 1:  # They are random, or some were updated without being visited.
        values, counts = np.unique(first_values, return_counts=True)
        return float(values[counts.argmax()]) if counts.max() > len(first_values) / 2 else np.nan
    return float(distinct[0]) if len(distinct) else 0.0


def _changes(first: Floats, step: Ints, state: Ints, action: Ints, new: Floats) -> Changes:
    """Pair each new value with the one that it replaced, and leave out those that changed nothing."""
    entry = np.ravel_multi_index((state, action), first.shape)
    order = np.argsort(entry, kind="stable")
    old = np.empty(len(new))
    follows_same_entry = np.diff(entry[order], prepend=-1) == 0
    old[order] = np.where(follows_same_entry, np.roll(new[order], 1), first.ravel()[entry[order]])
    differs = old != new
    return Changes(step[differs], state[differs], action[differs], old[differs], new[differs])
