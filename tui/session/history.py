"""The labs that undo can bring back."""

from collections import deque
from typing import NamedTuple

from tdlab.lab.setup import Setup

MAX_UNDO_STEPS = 50


class Snapshot(NamedTuple):
    """A lab at one step. This is enough to rebuild it, because a lab is a pure function of its setup."""

    setup: Setup
    step: int


class UndoHistory:
    def __init__(self) -> None:
        self._snapshots: deque[Snapshot] = deque(maxlen=MAX_UNDO_STEPS)

    @property
    def latest(self) -> Snapshot | None:
        return self._snapshots[-1] if self._snapshots else None

    def record(self, setup: Setup, step: int) -> None:
        """Let undo return to this step of this setup."""
        snapshot = Snapshot(setup, step)
        if snapshot != self.latest:
            self._snapshots.append(snapshot)

    def drop_latest(self) -> None:
        self._snapshots.pop()
