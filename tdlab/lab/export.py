"""A lab's numbers as tidy tables."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from msgspec import json
from numpy.typing import NDArray

from tdlab.envs.world import CUT, TERMINAL
from tdlab.errors import InputError
from tdlab.explain.building import ORIGINS
from tdlab.files import as_text, csv_file, write_csv
from tdlab.lab.learner import Learner
from tdlab.learning.records import NO_ENTRY, Kind, Rows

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
BATCH = 2000  # rows between chances to stop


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
            for step, lines in _log_batches(index + 1, twin):
                file.write(lines)
                yield (index + step / max(twin.steps, 1)) / len(twins)


def _log_batches(panel: int, learner: Learner) -> Iterator[tuple[int, str]]:
    """Lines of the log, and the step that they reach. They are made a column at a time, for speed."""
    setup, world = learner.setup, learner.setup.world
    states, actions = _cells(world.states), _cells(world.actions)
    pairs = states[world.state_of] + "," + actions[world.action_of]
    moved = pairs if setup.action_name(0) else states[world.state_of] + ","
    entries = np.append(pairs if learner.method.on_pairs else states + ",", ",")  # the last is for NO_ENTRY
    kinds, flags = _cells([ORIGINS[kind] for kind in Kind]), _cells(["False", "True"])
    who, driven = (
        f"{panel},{_cells([learner.method.name])[0]}",
        np.array(setup.moves, np.int64).reshape(-1, 2),
    )

    def move_cells(moves: Rows) -> Iterable[Iterable[str]]:
        action, ending = world.action_of[moves["pair"]], moves["ending"]
        was_driven = np.isin((moves["step"] - 1) * len(actions) + action, driven @ [len(actions), 1])
        return (
            repeat(who),
            *(_numbers(moves["step"]), _numbers(moves["episode"]), moved[moves["pair"]]),
            *(_numbers(moves["reward"]), states[moves["landed"]]),
            *(flags[flag.astype(int)] for flag in (ending == TERMINAL, ending == CUT, was_driven)),
        )

    def update_cells(u: Rows) -> Iterable[Iterable[str]]:
        borrowed = np.where(u["borrowed"] == NO_ENTRY, np.nan, u["borrowed_value"])
        return (
            entries[u["entry"]],
            *(_numbers(u[name]) for name in ("time", "old", "target", "error", "alpha", "share", "new")),
            *(entries[u["borrowed"]], _numbers(borrowed), kinds[u["kind"]], _numbers(u["ratio"])),
        )

    no_update = "," * (len(LOG_COLUMNS) - LOG_COLUMNS.index("updated_state") - 1)
    for moves, updates in learner.replay(0, learner.steps):
        counts = np.diff(np.searchsorted(updates["step"], moves["step"], side="right"), prepend=0)
        move_of = np.repeat(np.arange(len(moves)), np.maximum(counts, 1))  # by row
        for first in range(0, len(move_of), BATCH):
            rows = move_of[first : first + BATCH]
            updated, done = counts[rows] > 0, np.count_nonzero(counts[move_of[:first]])
            tails = np.full(len(rows), no_update, object)
            tails[updated] = list(
                map(",".join, zip(*update_cells(updates[done:][: updated.sum()]), strict=True))
            )
            lines = map(",".join, zip(*move_cells(moves[rows]), tails, strict=False))
            yield int(moves["step"][rows[-1]]), "\n".join(lines) + "\n"


def _cells(names: Sequence[str]) -> NDArray[np.object_]:
    """Each name as a CSV file has it."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n").writerows(
        [as_text(x), ""] for x in names
    )
    return np.array([line.removesuffix(",\n") for line in lines], object)


def _numbers(column: NDArray[Any]) -> list[str]:
    """JSON's encoder spells a float exactly, and much faster than `repr`. One that is not finite is blank."""
    return json.encode(column.tolist()).decode()[1:-1].replace("null", "").split(",") if len(column) else []
