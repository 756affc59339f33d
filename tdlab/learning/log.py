"""The log of moves and updates, from which a step is explained. It is off unless a step is being watched."""

import math
from typing import NamedTuple

from tdlab.compilable import compilable
from tdlab.learning.records import NO_ENTRY, Move, Rows, UpdateKind

NOW = -1  # In place of a time, this stands for the step that is being taken.


@compilable
class Log(NamedTuple):
    """The latest moves and updates. When an array is full, the oldest rows are overwritten."""

    moves: Rows
    updates: Rows
    cursor: Rows  # one LogCursor
    is_on: bool = False
    # Only the updates of the entries in range(first_entry, stop_entry) are written.
    first_entry: int = 0
    stop_entry: int = 0
    notes_ratios: bool = False  # True if the learner corrects for a behaviour policy

    def write_move(self, move: Move) -> None:
        """Write a transition. The updates that it causes are written after it."""
        cursor = self.cursor[0]
        cursor["step"] = move.step
        cursor["time"] = move.time
        cursor["bootstrap_entry"] = NO_ENTRY
        cursor["bootstrap_value"] = 0.0
        cursor["ratio"] = math.nan
        cursor["overlap"] = math.nan

        row = self.moves[(move.step - 1) % len(self.moves)]
        row["step"] = move.step
        row["episode"] = move.episode
        row["time"] = move.time
        row["pair"] = move.pair
        row["reward"] = move.reward
        row["landed"] = move.landed
        row["ending"] = move.ending
        row["greedy"] = move.greedy

    def note_bootstrap(self, entry: int, value: float) -> None:
        """Note the estimate that is part of the next update's target."""
        self.cursor[0]["bootstrap_entry"] = entry
        self.cursor[0]["bootstrap_value"] = value

    def note_ratio(self, ratio: float) -> None:
        """Note the importance-sampling ratio that corrects the next update."""
        if self.is_on and self.notes_ratios:
            self.cursor[0]["ratio"] = ratio

    def entry_to_report(self, updated: int) -> int:
        """Return the entry to write a row for, when an update moves several that share features.

        If only one entry is being watched, it is that one. Otherwise it is the one that was updated.
        """
        if self.stop_entry == self.first_entry + 1:
            return self.first_entry
        return updated

    def write_update(
        self,
        kind: UpdateKind,
        table: int,
        entry: int,
        time: int,
        old: float,
        target: float,
        error: float,
        alpha: float,
        share: float,
        new: float,
    ) -> None:
        """Write an update, if this entry is being watched. The arguments are the fields of an Update."""
        if not (self.is_on and self.first_entry <= entry < self.stop_entry):
            return
        cursor = self.cursor[0]
        row = self.updates[cursor["written"] % len(self.updates)]
        cursor["written"] += 1

        row["step"] = cursor["step"]
        row["time"] = cursor["time"] if time == NOW else time
        row["kind"] = kind.value
        row["table"] = table
        row["entry"] = entry
        row["old"] = old
        row["target"] = target
        row["error"] = error
        row["alpha"] = alpha
        row["share"] = share
        row["new"] = new
        row["bootstrap_entry"] = cursor["bootstrap_entry"]
        row["bootstrap_value"] = cursor["bootstrap_value"]
        row["ratio"] = cursor["ratio"]
        row["overlap"] = cursor["overlap"]
