"""A lab's numbers as tidy tables."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tdlab.envs.world import CUT, TERMINAL
from tdlab.errors import InputError
from tdlab.explain.building import ORIGINS
from tdlab.files import as_text, csv_file, write_csv, write_rows
from tdlab.lab.learner import Learner
from tdlab.learning.records import NO_ENTRY, Move, Update

LOG_COLUMNS = (
    *(
        "panel",
        "method",
        "step",
        "episode",
        "state",
        "action",
        "reward",
        "next_state",
        "terminated",
        "truncated",
    ),
    *("driven", "updated_state", "updated_action", "time", "old", "target", "error", "alpha", "trace", "new"),
    *("bootstrap_state", "bootstrap_action", "bootstrap_value", "kind", "ratio"),
)
MOST_LOGGED_STEPS = 10_000_000  # gigabytes already
BATCH = 500  # rows between chances to stop


def estimate_rows(learners: Sequence[Learner]) -> Iterator[Sequence[object]]:
    """A row for each learner and state, or for control, each state and action."""
    yield "panel", "method", "state", "action", "estimate", "true_value", "visits"
    for panel, learner in enumerate(learners, 1):
        world, who = learner.setup.world, (panel, str(learner.spec))
        if learner.method.on_pairs:
            columns = (
                world.state_of,
                world.action_of,
                learner.q,
                learner.true_q,
                learner.workspace.agent.visits,
            )
            for state, action, *numbers in zip(
                *(column[~world.closed].tolist() for column in columns), strict=True
            ):
                yield *who, world.states[state], world.actions[action], *numbers
        else:
            live = np.flatnonzero(world.live)
            values = learner.values[live], learner.true_values[live], learner.visits[live]
            for state, *numbers in zip(*(column.tolist() for column in (live, *values)), strict=True):
                yield *who, world.states[state], "", *numbers


def write_estimates(learners: Sequence[Learner], path: Path) -> None:
    with csv_file(path) as file:
        write_csv(file, estimate_rows(learners))


def write_log(learners: Sequence[Learner], path: Path) -> Iterator[float]:
    """Every update with the transition that caused it, and a row for a transition that caused none.

    It yields the share done. The file appears only if it is run to the end.
    """
    if max(learner.steps for learner in learners) > MOST_LOGGED_STEPS:
        raise InputError(f"A log holds up to {MOST_LOGGED_STEPS:,} steps. Jump to an earlier one first.")
    twins = [learner.twin() for learner in learners]
    with csv_file(path) as file:
        write_csv(file, [LOG_COLUMNS])
        for index, twin in enumerate(twins):
            for step, rows in _log_batches(index + 1, twin):
                write_rows(file, rows)
                yield (index + step / max(twin.steps, 1)) / len(twins)


def _log_batches(panel: int, learner: Learner) -> Iterator[tuple[int, list[Sequence[object]]]]:
    world, driven = learner.setup.world, dict(learner.setup.moves)
    named = bool(learner.setup.action_name(0))
    states = [as_text(name) for name in world.states]
    pairs = [
        (states[s], as_text(world.actions[a])) for s, a in zip(world.state_of, world.action_of, strict=True)
    ]
    entries = [*(pairs if learner.method.on_pairs else ((name, "") for name in states)), ("", "")]
    for moves, updates in learner.replay(0, learner.steps):
        edges = [0, *np.searchsorted(updates["step"], moves["step"], side="right").tolist()]
        rows: list[Sequence[object]] = []
        for index, move in enumerate(map(Move._make, moves.tolist())):
            state, action = pairs[move.pair]
            head = (
                *(panel, learner.method.name, move.step, move.episode),
                *(state, action if named else "", move.reward, states[move.landed]),
                *(
                    move.ending == TERMINAL,
                    move.ending == CUT,
                    bool(driven.get(move.step - 1) == world.action_of[move.pair]),
                ),
            )
            own = updates[edges[index] : edges[index + 1]].tolist()
            rows += [(*head, *_update_cells(Update._make(update), entries)) for update in own]
            if not own:
                rows.append((*head, *[""] * (len(LOG_COLUMNS) - len(head))))
            if len(rows) >= BATCH or index + 1 == len(moves):
                yield move.step, rows
                rows = []


def _update_cells(u: Update, entries: Sequence[tuple[str, str]]) -> tuple[object, ...]:
    """The last of `entries` is blank, for NO_ENTRY."""
    borrowed = math.nan if u.borrowed == NO_ENTRY else u.borrowed_value
    numbers = u.old, u.target, u.error, u.alpha, u.share, u.new, borrowed, u.ratio
    *cells, last, ratio = [number if number - number == 0 else "" for number in numbers]
    return *entries[u.entry], u.time, *cells, *entries[u.borrowed], last, ORIGINS[u.kind], ratio
