"""A lab's numbers as tidy tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tdlab.envs.world import CUT, TERMINAL
from tdlab.errors import InputError
from tdlab.files import as_text, csv_file, write_csv, write_rows
from tdlab.lab.learner import Learner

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
    *("bootstrap_state", "bootstrap_action", "bootstrap_value"),
)
MOST_LOGGED_STEPS = 10_000_000  # gigabytes already
BATCH = 500  # rows between chances to stop


def estimate_rows(learners: Sequence[Learner]) -> Iterator[Sequence[object]]:
    """A row for each learner and state, or for control, each state and action."""
    yield "panel", "method", "state", "action", "estimate", "true_value", "visits"
    for panel, learner in enumerate(learners, 1):
        world, who = learner.setup.world, (panel, str(learner.spec))
        if learner.method.control:
            columns = world.state_of, world.action_of, learner.q, learner.true_q, learner.memory.agent.visits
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
    entries = [*(pairs if learner.method.control else ((name, "") for name in states)), ("", "")]
    for moves, updates in learner.replay(0, learner.steps):
        edges = np.searchsorted(updates[:, 0], moves[:, 0], side="right").tolist()
        rows: list[Sequence[object]] = []
        for index, move in enumerate(moves):
            step, episode, _, pair, reward, landed, ending, _ = move.tolist()
            was_driven = driven.get(int(step) - 1) == world.action_of[int(pair)]
            head = (
                panel,
                learner.method.name,
                int(step),
                int(episode),
                pairs[int(pair)][0],
                pairs[int(pair)][1] if named else "",
                reward,
                states[int(landed)],
            )
            flags = (ending == TERMINAL, ending == CUT, bool(was_driven))
            own = updates[edges[index - 1] if index else 0 : edges[index]].tolist()
            for _, time, entry, *numbers, ahead, ahead_value in own:
                cells = [number if number - number == 0 else "" for number in (*numbers, ahead_value)]
                rows.append(
                    (
                        *head,
                        *flags,
                        *entries[int(entry)],
                        int(time),
                        *cells[:-1],
                        *entries[int(ahead)],
                        cells[-1] if ahead >= 0 else "",
                    )
                )
            if not own:
                rows.append((*head, *flags, *[""] * 12))
            if len(rows) >= BATCH or index + 1 == len(moves):
                yield int(step), rows
                rows = []
