"""Copies of a learner's workspace, from which any step is a short replay away."""

from bisect import bisect_left, insort
from typing import NamedTuple

from tdlab.learning.workspace import Saved

MOST = 48
MAX_BYTES = 6 << 20


class Checkpoint(NamedTuple):
    step: int
    saved: Saved


class Checkpoints:
    """Dense near the newest and sparse far from it, within a fixed amount of memory."""

    def __init__(self, kept: list[Checkpoint] | None = None) -> None:
        self.kept = list(kept or [])

    def before(self, step: int) -> Checkpoint:
        """The latest one short of `step`, or the one at 0."""
        return self.kept[max(bisect_left(self.kept, step, key=lambda c: c.step) - 1, 0)]

    def add(self, step: int, saved: Saved) -> None:
        kept = self.kept
        if any(checkpoint.step == step for checkpoint in kept):
            return
        insort(kept, Checkpoint(step, saved), key=lambda c: c.step)

        def loss(i: int) -> float:
            """The gap that dropping one would leave, for its distance from here."""
            gap = kept[min(i + 1, len(kept) - 1)].step - kept[i - 1].step
            return gap / abs(kept[i].step - step)

        while len(kept) > MOST or (len(kept) > 3 and sum(c.saved.size for c in kept) > MAX_BYTES):
            del kept[min((i for i in range(1, len(kept)) if kept[i].step != step), key=loss)]

    def forget_after(self, step: int) -> None:
        self.kept = [checkpoint for checkpoint in self.kept if checkpoint.step <= step]
