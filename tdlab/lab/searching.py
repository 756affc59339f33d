"""Searching a learner's past for updates and episodes, and its future for events.

Each search replays a copy of the learner, which may take a long time. So each is a generator that yields
often, and the screen can stay responsive.
"""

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
from tdlab.learning.records import UPDATE, Move, Rows, Update, UpdateKind, as_move, as_update

HELD_MOVES = 1024  # The forward view shows only this many of the latest moves of an episode.
HORIZON = 20_000_000  # A search for an event looks this many steps ahead.
WINDOW_GROWTH = 4  # A search for updates replays windows of steps, each this many times as long as the last.


# Looking back.


def latest_updates(learner: Learner, state: int, limit: int) -> Iterator[list[Working]]:
    """Search for the latest `limit` updates of a state. Each yield lists those found so far, newest first."""
    workings: list[Working] = []
    past = learner.copy()
    entries = learner.workspace.entries_of(state)
    window_end = learner.steps
    window_length = WINDOW_GROWTH * limit

    while entries and window_end > 0 and len(workings) < limit and _may_have_updated(past, state):
        window_start = max(window_end - window_length, 0)
        while not past.seek_briefly(window_start):
            yield workings

        wanted_count = limit - len(workings)
        latest_rows = np.zeros(0, UPDATE)
        for _, updates in past.replay(window_start, window_end, entries):
            latest_rows = np.concatenate([latest_rows, updates])[-wanted_count:]
            yield workings
        workings = workings + [_explain_update(learner, as_update(row)) for row in latest_rows[::-1]]

        window_end = window_start
        window_length *= WINDOW_GROWTH
    yield workings


def _may_have_updated(learner: Learner, state: int) -> bool:
    """Return whether the learner can have changed this state's estimate yet.

    Planning or features can change any state. Otherwise the state, or one that looks the same, needs a visit.
    """
    if learner.method.schedule.uses_model or learner.workspace.basis:
        return True
    alias = learner.setup.world.alias
    return bool(learner.visits[alias == alias[state]].any())


def _explain_update(learner: Learner, update: Update) -> Working:
    """Return the equations of an earlier update, with the parameters that were in force at the time."""
    spec = next(phase.spec for phase in reversed(learner.phases) if phase.step < update.step)
    settings = spec.tuning(1.0, learner.workspace.is_off_policy).settings
    return work_out_past_update(explainer_for(spec.method), learner.workspace, update, settings)


def explained_at(learner: Learner, step: int, state: int) -> Iterator[Explanation | None]:
    """Yield None while replaying to an earlier step, and then the explanation of what it did to a state."""
    past = learner.copy()
    while not past.seek_briefly(step):
        yield None
    yield past.explain(state, every=True)


def trace_history(learner: Learner, state: int, step_count: int) -> Iterator[Curve | None]:
    """Yield None while replaying, and then a state's eligibility trace over the latest `step_count` steps.

    If the state has a trace for each action, the curve shows the largest.
    """
    first_step = max(learner.steps - step_count, 0)
    traces = np.zeros(learner.steps - first_step + 1)
    entries = learner.workspace.entries_of(state)
    for _, updates in learner.replay(max(first_step - 1, 0), learner.steps, entries):
        trace_updates = updates[updates["kind"] == UpdateKind.BY_TRACE]
        np.maximum.at(traces, trace_updates["step"] - first_step, trace_updates["share"])
        yield None
    steps = np.arange(first_step, learner.steps + 1, dtype=np.float64)
    yield Curve(steps, traces)


def held_episode(learner: Learner, lam: float) -> Iterator[HeldEpisode | None]:
    """Yield None while replaying, and then the current episode with the estimates from its start."""
    assert learner.report
    workspace = learner.workspace
    last_move = learner.report.move
    first_time, pairs, rewards = workspace.recent_moves(learner.episode_length, HELD_MOVES)
    entries = workspace.entry_of_pair[pairs].astype(np.int64)
    names = Names(workspace)

    past = learner.copy()
    while not past.seek_briefly(learner.steps - len(pairs)):
        yield None

    has_ended = last_move.ending == TERMINAL
    final_value = 0.0 if has_ended else past.values[last_move.landed]
    values = np.append(past.q[pairs], final_value)
    # An entry's name is "V(s)" or "Q(s, a)", and its label is what is between the brackets.
    labels = {entry: names.entry(entry)[len("V(") : -len(")")] for entry in set(entries.tolist())}
    yield HeldEpisode(entries, rewards, values, learner.task.gamma, lam, first_time, has_ended, labels)


def first_moves(learner: Learner, count: int) -> list[Move]:
    """Return the first `count` moves that the learner makes, counting from step 0."""
    return [as_move(row) for moves, _ in learner.replay(0, count) for row in moves]


# Looking ahead.


class Event(NamedTuple):
    """Something to search for. Given moves and updates, `find_steps` returns the steps where it occurs."""

    find_steps: Callable[[Rows, Rows], Ints]
    needs_updates: bool = False


def usual_reward(world: World) -> float:
    """Return the reward that is too common to stop for: the most frequent one, or 0 if all are the same."""
    rewards, counts = np.unique(world.reward, return_counts=True)
    return float(rewards[counts.argmax()]) if len(rewards) > 1 else 0.0


def reward_event(world: World) -> Event:
    """Return the event of receiving any reward but the world's usual one."""
    ignored_reward = usual_reward(world)
    return Event(lambda moves, _updates: moves["step"][moves["reward"] != ignored_reward])


def visit_event(state: int) -> Event:
    """Return the event of arriving in this state."""
    return Event(lambda moves, _updates: moves["step"][moves["landed"] == state])


def error_event(min_size: float) -> Event:
    """Return the event of an update whose error is at least this large, in either direction."""

    def steps_with_large_errors(_moves: Rows, updates: Rows) -> Ints:
        is_large = np.abs(updates["error"]) >= min_size
        was_applied = updates["kind"] != UpdateKind.SKIPPED
        steps: Ints = updates["step"][is_large & was_applied]
        return steps

    return Event(steps_with_large_errors, needs_updates=True)


def next_event(learner: Learner, event: Event) -> Iterator[tuple[int, bool]]:
    """Search ahead for an event. Yield the step that has been reached, and whether the event is there."""
    start = learner.steps
    logged_entries = ALL_ENTRIES if event.needs_updates else NO_ENTRIES
    for moves, updates in learner.replay(start, start + HORIZON, logged_entries):
        event_steps = event.find_steps(moves, updates)
        if len(event_steps):
            yield int(event_steps[0]), True
        elif len(moves):
            yield int(moves["step"][-1]), False
        else:
            yield start, False
