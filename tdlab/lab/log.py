"""The log of a lab's updates, as columns of arrays or as a CSV file.

There is a row for each update, with the transition that caused it. A transition that caused no update has a
row too. The log is not stored: it is made by replaying the learners from step 0.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from msgspec import json
from numpy.typing import NDArray

from tdlab.envs.world import CUT, TERMINAL, Ints
from tdlab.errors import InputError
from tdlab.explain.building import ORIGINS
from tdlab.files import as_text, csv_file
from tdlab.lab.learner import Learner
from tdlab.learning.records import MOVE, NO_ENTRY, UPDATE, Rows, UpdateKind

MAX_LOGGED_STEPS = 10_000_000  # A log of this length already takes gigabytes.
ROWS_PER_BATCH = 2000  # Writing can be stopped between batches.
BLANK = -1  # As an index into a _Vocabulary, this picks the blank at its end.
BOOLEAN_CELLS = np.array(["False", "True"], object)


class _Vocabulary:
    """The names that a column can hold, followed by a blank, both as Python objects and as CSV cells."""

    def __init__(self, names: Sequence[str]) -> None:
        self.objects = np.array([*names, None], object)
        self.csv_cells = np.array([*_quote_for_csv(names), ""], object)


class _NameColumn(NamedTuple):
    """A column of names, stored as indices so that each name is quoted only once."""

    vocabulary: _Vocabulary
    indices: Ints


type _Column = _NameColumn | NDArray[Any]


def log_columns(learners: Sequence[Learner]) -> dict[str, NDArray[Any]]:
    """Return the whole log of these learners, as an array for each column."""
    batches_by_column = defaultdict(list)
    for log in _logs_of(learners):
        # The empty batch gives every column its type, even if no step has been taken.
        for batch in (log.empty_batch(), *log.batches()):
            for name, column in batch.items():
                batches_by_column[name].append(_as_array(column))
    return {name: np.concatenate(arrays) for name, arrays in batches_by_column.items()}


def write_log(learners: Sequence[Learner], path: Path) -> Iterator[float]:
    """Write the log as CSV, yielding the fraction done. The file appears only if this is run to its end."""
    logs = _logs_of(learners)
    with csv_file(path) as file:
        column_names = logs[0].empty_batch().keys()
        file.write(",".join(column_names) + "\n")
        for logs_done, log in enumerate(logs):
            for batch in log.batches():
                file.write(_as_csv_lines(batch))
                steps = _as_array(batch["step"])
                fraction_of_log = int(steps[-1]) / log.learner.steps
                yield (logs_done + fraction_of_log) / len(logs)


def _logs_of(learners: Sequence[Learner]) -> list[_LearnerLog]:
    """Return a log for a copy of each learner, so that the lab may move on while they are read."""
    if max(learner.steps for learner in learners) > MAX_LOGGED_STEPS:
        raise InputError(f"A log holds up to {MAX_LOGGED_STEPS:,} steps. Jump to an earlier one first.")
    return [_LearnerLog(panel, learner.copy()) for panel, learner in enumerate(learners, 1)]


class _LearnerLog:
    """One learner's part of the log."""

    def __init__(self, panel: int, learner: Learner) -> None:
        world = learner.setup.world
        self.learner = learner
        self._panel = panel
        self._state_names = _Vocabulary(world.states)
        self._action_names = _Vocabulary(world.actions)
        self._method_name = _Vocabulary([learner.method.name])
        self._kind_names = _Vocabulary([ORIGINS[kind] for kind in UpdateKind])

        driven_moves = np.array(learner.setup.moves, np.int64).reshape(-1, 2)
        self._driven_move_keys = self._move_keys(driven_moves[:, 0], driven_moves[:, 1])

        if learner.method.estimates.are_per_action:
            states = world.state_of
            actions = world.action_of
        else:
            states = np.arange(len(world.states))
            actions = np.full(len(states), BLANK)
        # NO_ENTRY is -1, so it picks the blank at the end of these.
        self._state_of_entry = np.append(states, BLANK)
        self._action_of_entry = np.append(actions, BLANK)

    def batches(self) -> Iterator[dict[str, _Column]]:
        """Replay the learner from step 0, and yield its rows in batches, each as named columns."""
        for moves, updates in self.learner.replay(0, self.learner.steps):
            updates_so_far = np.searchsorted(updates["step"], moves["step"], side="right")
            updates_per_move = np.diff(updates_so_far, prepend=0)

            # A move has a row for each of its updates. If it has none, it has one row with a blank update.
            move_of_row = np.repeat(np.arange(len(moves)), np.maximum(updates_per_move, 1))
            update_of_row = np.repeat(_blank_update(), len(move_of_row))
            update_of_row[updates_per_move[move_of_row] > 0] = updates

            for first_row in range(0, len(move_of_row), ROWS_PER_BATCH):
                rows = slice(first_row, first_row + ROWS_PER_BATCH)
                yield self._move_columns(moves[move_of_row[rows]]) | self._update_columns(update_of_row[rows])

    def empty_batch(self) -> dict[str, _Column]:
        """Return a batch with every column and no rows."""
        return self._move_columns(np.zeros(0, MOVE)) | self._update_columns(np.zeros(0, UPDATE))

    def _move_columns(self, moves: Rows) -> dict[str, _Column]:
        """Return the columns that identify the learner and describe each row's transition."""
        setup = self.learner.setup
        row_count = len(moves)
        actions = setup.world.action_of[moves["pair"]]
        are_actions_named = bool(setup.action_name(0))
        shown_actions = actions if are_actions_named else np.full(row_count, BLANK)
        return {
            "panel": np.full(row_count, self._panel),
            "method": _NameColumn(self._method_name, np.zeros(row_count, np.int64)),
            "step": moves["step"],
            "episode": moves["episode"],
            "state": _NameColumn(self._state_names, setup.world.state_of[moves["pair"]]),
            "action": _NameColumn(self._action_names, shown_actions),
            "reward": moves["reward"],
            "next_state": _NameColumn(self._state_names, moves["landed"]),
            "terminated": moves["ending"] == TERMINAL,
            "truncated": moves["ending"] == CUT,
            "driven": np.isin(self._move_keys(moves["step"] - 1, actions), self._driven_move_keys),
        }

    def _update_columns(self, updates: Rows) -> dict[str, _Column]:
        """Return the columns that describe each row's update."""
        entries = updates["entry"]
        bootstrap_entries = updates["bootstrap_entry"]
        return {
            "updated_state": _NameColumn(self._state_names, self._state_of_entry[entries]),
            "updated_action": _NameColumn(self._action_names, self._action_of_entry[entries]),
            "time": np.where(entries == NO_ENTRY, np.nan, updates["time"]),
            "old": updates["old"],
            "target": updates["target"],
            "error": updates["error"],
            "alpha": updates["alpha"],
            "trace": updates["share"],
            "new": updates["new"],
            "bootstrap_state": _NameColumn(self._state_names, self._state_of_entry[bootstrap_entries]),
            "bootstrap_action": _NameColumn(self._action_names, self._action_of_entry[bootstrap_entries]),
            "bootstrap_value": np.where(bootstrap_entries == NO_ENTRY, np.nan, updates["bootstrap_value"]),
            "kind": _NameColumn(self._kind_names, updates["kind"]),
            "ratio": updates["ratio"],
        }

    def _move_keys(self, steps_before: Ints, actions: Ints) -> Ints:
        """Encode each (step, action) as one integer, so that `np.isin` can look for it."""
        return steps_before * len(self.learner.setup.world.actions) + actions


@cache
def _blank_update() -> Rows:
    """Return an array of one update, with NaN in its float fields and BLANK in the others."""
    assert UPDATE.names
    fields = tuple(np.nan if UPDATE[name].kind == "f" else BLANK for name in UPDATE.names)
    return np.array([fields], UPDATE)


def _as_array(column: _Column) -> NDArray[Any]:
    if isinstance(column, _NameColumn):
        return column.vocabulary.objects[column.indices]
    return column


def _as_csv_lines(batch: dict[str, _Column]) -> str:
    # `time` holds whole numbers, and is an array of floats only so that it can be blank.
    cells_by_column = [_as_csv_cells(column, as_integers=name == "time") for name, column in batch.items()]
    rows = zip(*cells_by_column, strict=True)
    return "\n".join(map(",".join, rows)) + "\n"


def _as_csv_cells(column: _Column, as_integers: bool) -> list[str]:
    """Return the text of each cell in a column. A number that is not finite is left blank."""
    if isinstance(column, _NameColumn):
        return list(column.vocabulary.csv_cells[column.indices].tolist())
    if column.dtype == np.bool_:
        return list(BOOLEAN_CELLS[column.astype(np.int64)].tolist())

    # The JSON encoder writes floats exactly, and is much faster than `repr`. It writes NaN as null.
    json_list = json.encode(column.tolist()).decode()
    text = json_list[1:-1].replace("null", "")
    if as_integers:
        text = text.replace(".0", "")
    return text.split(",")


def _quote_for_csv(names: Sequence[str]) -> list[str]:
    """Return each name as it would appear in a CSV cell."""
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n")
    # The csv module quotes an empty cell that is alone in its row, so each row gets a second cell.
    writer.writerows([as_text(name), ""] for name in names)
    return [line.removesuffix(",\n") for line in lines]
