"""Looking back for updates or an episode, and ahead for the next event, a slice at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import TERMINAL, Floats, World
from tdlab.lab.learner import Learner
from tdlab.lab.timeline import as_update
from tdlab.learning.tables import Update
from tdlab.learning.views import HeldEpisode

HELD_MOVES = 1024  # of a longer episode, the forward view shows the latest
HORIZON = 20_000_000  # steps to look ahead


def latest_updates(learner: Learner, state: int, most: int) -> Iterator[list[Update]]:
    """Up to `most` updates of a state, newest first. Each list that it yields has all found so far."""
    found: list[Update] = []
    past, stop, span = learner.twin(), learner.steps, 4 * most
    entries = learner.entries_of(state)
    visited = np.isin(past.memory.tables.model.entry_of, entries)
    while entries and stop > 0 and len(found) < most:
        if not learner.method.plans and not past.memory.agent.visits[visited].any():
            break  # nothing can have updated it before its first visit
        start, rows = max(stop - span, 0), np.zeros((0, len(Update._fields)))
        while not past.seek_briefly(start):
            yield found
        for _, updates in past.replay(start, stop, entries):
            rows = np.concatenate([rows, updates])[len(found) - most :]
            yield found
        found = found + [as_update(row) for row in rows[::-1]]
        stop, span = start, span * 4
    yield found


def held_episode(learner: Learner, lam: float) -> Iterator[HeldEpisode | None]:
    """The episode on view, with the values that the learner had as it began."""
    assert learner.report
    _, pairs, rewards = learner.recent(HELD_MOVES)
    move, past = learner.report.move, learner.twin()
    entries = learner.memory.tables.model.entry_of[pairs].astype(np.int64)
    while not past.seek_briefly(learner.steps - len(pairs)):
        yield None
    last = 0.0 if move.ending == TERMINAL else past.values[move.landed]
    yield HeldEpisode(entries, rewards, np.append(past.entries[entries], last), learner.task.gamma, lam)


class Event(NamedTuple):
    """Given rows of moves and of updates, `steps` picks out the steps at which it happens."""

    steps: Callable[[Floats, Floats], Floats]
    needs_updates: bool = False


def usual_reward(world: World) -> float:
    """What most moves pay, if some pay otherwise; that is not worth stopping for."""
    rewards, counts = np.unique(world.reward, return_counts=True)
    return float(rewards[counts.argmax()]) if len(rewards) > 1 else 0.0


def reward_event(world: World) -> Event:
    usual = usual_reward(world)
    return Event(lambda moves, _: moves[moves[:, 4] != usual, 0])


def visit_event(state: int) -> Event:
    return Event(lambda moves, _: moves[moves[:, 5] == state, 0])


def error_event(size: float) -> Event:
    return Event(lambda _, updates: updates[(np.abs(updates[:, 5]) >= size) & (updates[:, 7] != 0), 0], True)


def next_event(learner: Learner, event: Event) -> Iterator[tuple[int, bool]]:
    """The step that the search has reached, and whether the event is there."""
    here = learner.steps
    nothing = range(len(learner.entries), len(learner.entries))
    for moves, updates in learner.replay(here, here + HORIZON, None if event.needs_updates else nothing):
        hits = event.steps(moves, updates)
        yield (int(hits[0]), True) if len(hits) else (int(moves[-1, 0]) if len(moves) else here, False)
