"""Every update with the transition that caused it, and a row for a transition that caused none."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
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

MAX_LOGGED_STEPS = 10_000_000  # gigabytes already
BATCH = 2000  # rows between chances to stop
BLANK = -1


class Names:
    """A list of names, then a blank: as Python has them, and as a CSV file does."""

    def __init__(self, names: Sequence[str]) -> None:
        lines: list[str] = []
        rows = ([as_text(name), ""] for name in names)
        csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n").writerows(rows)
        self.plain = np.array([*names, None], object)
        self.quoted = np.array([*(line.removesuffix(",\n") for line in lines), ""], object)


class Named(NamedTuple):
    names: Names
    places: Ints


Columns = dict[str, Named | NDArray[Any]]
_FLAGS = np.array(["False", "True"], object)


class _Table:
    """One learner's records, as columns."""

    def __init__(self, panel: int, learner: Learner) -> None:
        self._panel, self._learner, world = panel, learner, learner.setup.world
        self._states, self._actions = Names(world.states), Names(world.actions)
        self._method, self._kinds = (
            Names([learner.method.name]),
            Names([ORIGINS[kind] for kind in UpdateKind]),
        )
        self._driven = np.array(learner.setup.moves, np.int64).reshape(-1, 2) @ [len(world.actions), 1]
        states = world.state_of if learner.method.estimates.are_per_action else np.arange(len(world.states))
        actions = world.action_of if learner.method.estimates.are_per_action else np.full(len(states), BLANK)
        self._state_of, self._action_of = np.append(states, BLANK), np.append(actions, BLANK)  # by entry

    def batches(self) -> Iterator[Columns]:
        for moves, updates in self._learner.replay(0, self._learner.steps):
            counts = np.diff(np.searchsorted(updates["step"], moves["step"], side="right"), prepend=0)
            move_of = np.repeat(np.arange(len(moves)), np.maximum(counts, 1))  # by row
            padded = np.repeat(_no_update(), len(move_of))
            padded[counts[move_of] > 0] = updates
            for first in range(0, len(move_of), BATCH):
                yield self.columns(moves[move_of[first : first + BATCH]], padded[first : first + BATCH])

    def columns(self, moves: Rows, updates: Rows) -> Columns:
        setup, count = self._learner.setup, len(moves)
        action = setup.world.action_of[moves["pair"]]
        return {
            "panel": np.full(count, self._panel),
            "method": Named(self._method, np.zeros(count, np.int64)),
            "step": moves["step"],
            "episode": moves["episode"],
            "state": Named(self._states, setup.world.state_of[moves["pair"]]),
            "action": Named(self._actions, action if setup.action_name(0) else np.full(count, BLANK)),
            "reward": moves["reward"],
            "next_state": Named(self._states, moves["landed"]),
            "terminated": moves["ending"] == TERMINAL,
            "truncated": moves["ending"] == CUT,
            "driven": np.isin((moves["step"] - 1) * len(setup.world.actions) + action, self._driven),
            "updated_state": Named(self._states, self._state_of[updates["entry"]]),
            "updated_action": Named(self._actions, self._action_of[updates["entry"]]),
            "time": np.where(updates["entry"] == NO_ENTRY, np.nan, updates["time"]),
            "old": updates["old"],
            "target": updates["target"],
            "error": updates["error"],
            "alpha": updates["alpha"],
            "trace": updates["share"],
            "new": updates["new"],
            "bootstrap_state": Named(self._states, self._state_of[updates["bootstrap_entry"]]),
            "bootstrap_action": Named(self._actions, self._action_of[updates["bootstrap_entry"]]),
            "bootstrap_value": np.where(
                updates["bootstrap_entry"] == NO_ENTRY, np.nan, updates["bootstrap_value"]
            ),
            "kind": Named(self._kinds, updates["kind"]),
            "ratio": updates["ratio"],
        }

    @property
    def empty(self) -> Columns:
        return self.columns(np.zeros(0, MOVE), np.zeros(0, UPDATE))


@lru_cache(maxsize=1)
def _no_update() -> Rows:
    return np.array(
        [tuple(np.nan if UPDATE[name].kind == "f" else BLANK for name in UPDATE.names or ())], UPDATE
    )


def _tables(learners: Sequence[Learner]) -> list[_Table]:
    if max(learner.steps for learner in learners) > MAX_LOGGED_STEPS:
        raise InputError(f"A log holds up to {MAX_LOGGED_STEPS:,} steps. Jump to an earlier one first.")
    return [_Table(panel, learner.copy()) for panel, learner in enumerate(learners, 1)]


def log_columns(learners: Sequence[Learner]) -> dict[str, NDArray[Any]]:
    parts = defaultdict(list)
    for table in _tables(learners):
        for columns in (table.empty, *table.batches()):
            for name, column in columns.items():
                parts[name].append(column.names.plain[column.places] if isinstance(column, Named) else column)
    return {name: np.concatenate(arrays) for name, arrays in parts.items()}


def write_log(learners: Sequence[Learner], path: Path) -> Iterator[float]:
    """It yields the share done. The file appears only if it is run to the end."""
    tables, steps = _tables(learners), [learner.steps for learner in learners]
    with csv_file(path) as file:
        file.write(",".join(tables[0].empty) + "\n")
        for index, table in enumerate(tables):
            for columns in table.batches():
                cells = [_cells(column, whole=name == "time") for name, column in columns.items()]
                file.write("\n".join(map(",".join, zip(*cells, strict=True))) + "\n")
                yield (index + int(columns["step"][-1]) / steps[index]) / len(tables)


def _cells(column: Named | NDArray[Any], whole: bool) -> list[str]:
    """JSON's encoder spells a float exactly, and much faster than `repr`. One that is not finite is blank."""
    if isinstance(column, Named):
        return list(column.names.quoted[column.places].tolist())
    if column.dtype == np.bool_:
        return list(_FLAGS[column.astype(np.int64)].tolist())
    text = json.encode(column.tolist()).decode()[1:-1].replace("null", "")
    return (text.replace(".0", "") if whole else text).split(",")
