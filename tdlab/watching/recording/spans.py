"""Finding the steps in which a table was learned, among demonstrations, further runs and other methods."""

from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.recording.histories import History
from tdlab.watching.recording.recorder import Recorder
from tdlab.watching.recording.transitions import Experience
from tdlab.watching.run import Steps, Table

MIN_ENTRIES_FOR_RESTART = 3


class Span(NamedTuple):
    start: int
    stop: int
    is_restarted: bool


def training_steps(recorder: Recorder) -> Ints:
    """Return the steps of the environment in which tables change, except any that interrupt an episode."""
    envs = np.array([transition.env for transition in recorder.transitions])
    episodes = np.array([transition.episode for transition in recorder.transitions])
    changed = [
        difference.step
        for tracker in recorder.trackers.values()
        for difference in tracker.differences
        if tracker.first_step <= difference.step < len(envs)
    ]
    (steps,) = np.nonzero(envs == np.bincount(envs[changed] if changed else envs).argmax())
    earliest_still_to_come = np.minimum.accumulate(episodes[steps][::-1])[::-1]
    return np.extract(episodes[steps] == earliest_still_to_come, steps)


def learning_span(
    chosen: list[History], others: list[History], experience: Experience, callers: Ints
) -> Span:
    """Return the part of the experience that belongs to the first run of the chosen tables."""
    steps = experience.steps
    changed = np.sort(np.concatenate([each.table.changes.step for each in chosen]))
    if not len(changed):
        return Span(0, len(steps), is_restarted=False)
    restart = min(_restart_step(each, experience) for each in chosen)
    changed = changed[changed < restart] if changed[0] < restart else changed

    start = _start_of_training(steps, changed, callers)
    first_seen = int(np.searchsorted(experience.kept, max(each.tracker.first_step for each in chosen)))
    if first_seen < len(steps):  # Otherwise it was made from the finished episodes.
        start = max(start, _next_start(steps, first_seen))
    stop = restart
    for other in others:
        other_changed = other.table.changes.step
        is_learned = other.tracker.is_changed_in_place and len(np.unique(other_changed)) > 1
        if is_learned and other_changed[-1] < changed[0]:
            start = max(start, _next_start(steps, other_changed[-1] + 1))
        elif is_learned and other_changed[0] > changed[-1]:
            other_start = _start_of_training(steps, other_changed, callers)
            stop = min(stop, max(other_start, _next_start(steps, changed[-1] + 1)))
    return Span(start if start < stop else 0, stop, is_restarted=stop == restart < len(steps))


def count_learned(table: Table, values: Floats) -> int:
    """Return the number of entries that are not at their first values."""
    return int(np.count_nonzero(_differs(values, table.first)))


def _differs(values: Floats, first: Floats) -> Ints:
    return np.where((values != first) & ~np.isnan(values), 1, 0)


def _next_start(steps: Steps, step: int) -> int:
    """Return the first step from this one on that begins an episode, or else the number of steps."""
    return int(np.searchsorted(steps.episode, steps.episode[step - 1], side="right")) if step else 0


def _start_of_training(steps: Steps, changed: Ints, callers: Ints) -> int:
    """Return the start of the first episode that the training loop plays, or that changes the table."""
    training_loop = callers[changed[len(changed) // 2]]
    first = min(np.argmax(callers == training_loop), changed[0])
    return steps.episodes[int(steps.episode[first])].start


def _restart_step(history: History, experience: Experience) -> int:
    """Return the first step of a second run, which starts the table afresh, or else the number of steps."""
    steps = experience.steps
    abandoned_at = history.tracker.abandoned_at
    if abandoned_at is not None and abandoned_at < experience.stop:
        return _next_start(steps, int(np.searchsorted(experience.kept, abandoned_at, side="right")))

    table = history.table
    changes = table.changes
    first = table.first[changes.state, changes.action]
    gained = _differs(changes.new, first) - _differs(changes.old, first)
    learned = np.cumsum(np.bincount(changes.step, gained, minlength=len(steps)))
    learned_before = np.concatenate([[0], learned[:-1]])
    is_restart = steps.is_last & (learned_before >= MIN_ENTRIES_FOR_RESTART) & (learned <= learned_before / 4)
    episodes = steps.episode[:-1][is_restart[:-1]]
    if not len(episodes) or episodes[0] == 0:  # A restart after one episode is a fault, and must be seen.
        return len(steps)
    # The restart hid the last update, so that episode is left out.
    return steps.episodes[int(episodes[0])].start
