"""Looking back for updates or an episode, and ahead for the next event, a slice at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import TERMINAL, Ints, World
from tdlab.explain.building import work_out_past_update
from tdlab.explain.explanation import Explanation, Working
from tdlab.explain.families import explainer_for
from tdlab.explain.names import Names
from tdlab.lab.held_episode import HeldEpisode
from tdlab.lab.learner import Curve, Learner
from tdlab.lab.timeline import ALL_ENTRIES, NO_ENTRIES
from tdlab.learning.records import UPDATE, Move, Rows, UpdateKind, as_move, as_update

HELD_MOVES = 1024  # of a longer episode, the forward view shows the latest
HORIZON = 20_000_000  # steps to look ahead


def latest_updates(learner: Learner, state: int, most: int) -> Iterator[list[Working]]:
    """Up to `most` updates of a state, newest first. Each list that it yields has all found so far."""
    found: list[Working] = []
    past, stop, span = learner.copy(), learner.steps, 4 * most
    entries, world = learner.workspace.entries_of(state), learner.setup.world
    while entries and stop > 0 and len(found) < most:
        by_visits = not (learner.method.schedule.uses_model or learner.workspace.basis)
        if by_visits and not past.visits[world.alias == world.alias[state]].any():
            break  # nothing can have updated it before its first visit
        start, rows = max(stop - span, 0), np.zeros(0, UPDATE)
        while not past.seek_briefly(start):
            yield found
        for _, updates in past.replay(start, stop, entries):
            rows = np.concatenate([rows, updates])[len(found) - most :]
            yield found
        found = found + [_worked(learner, row) for row in rows[::-1]]
        stop, span = start, span * 4
    yield found


def _worked(learner: Learner, row: np.void) -> Working:
    update = as_update(row)
    spec = next(phase.spec for phase in reversed(learner.phases) if phase.step < update.step)
    return work_out_past_update(
        explainer_for(spec.method),
        learner.workspace,
        update,
        spec.tuning(1.0, learner.workspace.is_off_policy).settings,
    )


def explained_at(learner: Learner, step: int, state: int) -> Iterator[Explanation | None]:
    """What an earlier step did to a state."""
    past = learner.copy()
    while not past.seek_briefly(step):
        yield None
    yield past.explain(state, every=True)


def trace_history(learner: Learner, state: int, span: int) -> Iterator[Curve | None]:
    """The state's trace at each of the latest steps: the largest, where it has one for each action."""
    start = max(learner.steps - span, 0)
    traces = np.zeros(learner.steps - start + 1)
    for _, updates in learner.replay(max(start - 1, 0), learner.steps, learner.workspace.entries_of(state)):
        lit = updates[updates["kind"] == UpdateKind.BY_TRACE]
        np.maximum.at(traces, lit["step"] - start, lit["share"])
        yield None
    yield Curve(np.arange(start, learner.steps + 1, dtype=np.float64), traces)


def held_episode(learner: Learner, lam: float) -> Iterator[HeldEpisode | None]:
    """The episode on view, with the values that the learner had as it began."""
    assert learner.report
    workspace, move, past = learner.workspace, learner.report.move, learner.copy()
    first, pairs, rewards = workspace.recent_moves(learner.episode_length, HELD_MOVES)
    entries, names = workspace.entry_of_pair[pairs].astype(np.int64), Names(workspace)
    while not past.seek_briefly(learner.steps - len(pairs)):
        yield None
    ended = move.ending == TERMINAL
    values = np.append(past.q[pairs], 0.0 if ended else past.values[move.landed])
    labels = {entry: names.entry(entry)[2:-1] for entry in set(entries.tolist())}
    yield HeldEpisode(entries, rewards, values, learner.task.gamma, lam, first, ended, labels)


def first_moves(learner: Learner, count: int) -> list[Move]:
    return [as_move(row) for moves, _ in learner.replay(0, count) for row in moves]


class Event(NamedTuple):
    """Given moves and updates, `steps` picks out the steps at which it happens."""

    steps: Callable[[Rows, Rows], Ints]
    needs_updates: bool = False


def usual_reward(world: World) -> float:
    """What most moves pay, if some pay otherwise; that is not worth stopping for."""
    rewards, counts = np.unique(world.reward, return_counts=True)
    return float(rewards[counts.argmax()]) if len(rewards) > 1 else 0.0


def reward_event(world: World) -> Event:
    usual = usual_reward(world)
    return Event(lambda moves, _: moves["step"][moves["reward"] != usual])


def visit_event(state: int) -> Event:
    return Event(lambda moves, _: moves["step"][moves["landed"] == state])


def error_event(size: float) -> Event:
    def steps(_: Rows, updates: Rows) -> Ints:
        found: Ints = updates["step"][
            (np.abs(updates["error"]) >= size) & (updates["kind"] != UpdateKind.SKIPPED)
        ]
        return found

    return Event(steps, needs_updates=True)


def next_event(learner: Learner, event: Event) -> Iterator[tuple[int, bool]]:
    """The step that the search has reached, and whether the event is there."""
    here, nothing = learner.steps, NO_ENTRIES
    for moves, updates in learner.replay(
        here, here + HORIZON, ALL_ENTRIES if event.needs_updates else nothing
    ):
        hits = event.steps(moves, updates)
        yield (int(hits[0]), True) if len(hits) else (int(moves["step"][-1]) if len(moves) else here, False)
