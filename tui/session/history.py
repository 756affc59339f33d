"""The labs that undo can bring back."""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

from tdlab.lab.setup import Setup

MAX_UNDO_STEPS = 200


class Snapshot(NamedTuple):
    """A lab at one step. This is enough to rebuild it, because a lab is a pure function of its setup."""

    setup: Setup
    step: int


class UndoHistory:
    """Earlier labs. It is shown the lab after every action, and so records each change of setup by itself."""

    def __init__(self) -> None:
        self._snapshots: deque[Snapshot] = deque(maxlen=MAX_UNDO_STEPS)
        self._last_seen: Snapshot | None = None

    def observe(self, present: Snapshot) -> Snapshot | None:
        """Record the lab that was last seen and return it, if the setup has changed since."""
        before = self._last_seen
        self._last_seen = present
        if before is None or _is_continuation(before.setup, present.setup):
            return None
        self.record(*before)
        return before

    def skip_to(self, present: Snapshot) -> None:
        """Take note of a change that undo should not take back."""
        self._last_seen = present

    def record(self, setup: Setup, step: int) -> None:
        """Let undo return to this step of this setup."""
        snapshot = Snapshot(setup, step)
        if not self._snapshots or snapshot != self._snapshots[-1]:
            self._snapshots.append(snapshot)

    def latest_other_than(self, present: Snapshot) -> Snapshot | None:
        """Return the lab that undo would bring back, dropping any that would change nothing."""
        while self._snapshots and self._snapshots[-1] == present:
            self._snapshots.pop()
        return self._snapshots[-1] if self._snapshots else None

    def drop_latest(self) -> None:
        self._snapshots.pop()


def describe_change(before: Snapshot, setup: Setup) -> str:
    """Say what a change of setup has taken away and how to get it back, or return "" if it took nothing."""
    old = before.setup
    if setup.world is not old.world:
        return "ctrl+z goes back to the lab that you left." if before.step else ""
    if len(setup.specs) < len(old.specs):
        return "Removed the panel. ctrl+z brings it back."
    if setup.seed != old.seed:
        return f"The seed is now {setup.seed}. ctrl+z undoes that."
    return "Changed. ctrl+z undoes that."


def _is_continuation(old: Setup, new: Setup) -> bool:
    """Return whether a setup is the same as before, apart from more driven moves, which lose nothing."""
    if new is old:
        return True
    return set(old.moves) <= set(new.moves) and replace(new, moves=old.moves) == old
