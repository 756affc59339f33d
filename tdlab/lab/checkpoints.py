"""Saved copies of a learner's workspace, from which any step can be reached by a short replay."""

from bisect import bisect_left, insort
from typing import NamedTuple

from tdlab.learning.workspace import Saved

MAX_CHECKPOINTS = 48
MIN_CHECKPOINTS = 3  # This many are kept even if they take more than MAX_BYTES.
MAX_BYTES = 6 * 2**20


class Checkpoint(NamedTuple):
    step: int
    saved: Saved


class Checkpoints:
    """Checkpoints in order of step, within a limit on memory. They are densest near the one added last."""

    def __init__(self, kept: list[Checkpoint] | None = None) -> None:
        self.kept = list(kept or [])

    def before(self, step: int) -> Checkpoint:
        """Return the latest checkpoint that is earlier than `step`, or else the one at step 0."""
        earlier_count = bisect_left(self.kept, step, key=lambda checkpoint: checkpoint.step)
        return self.kept[max(earlier_count - 1, 0)]

    def add(self, step: int, saved: Saved) -> None:
        """Add a checkpoint unless this step has one, and then drop others until the limits are met."""
        if any(checkpoint.step == step for checkpoint in self.kept):
            return
        insort(self.kept, Checkpoint(step, saved), key=lambda checkpoint: checkpoint.step)

        while self._is_over_limit():
            # The first checkpoint and the new one always stay.
            droppable = [index for index in range(1, len(self.kept)) if self.kept[index].step != step]
            least_useful = min(droppable, key=lambda index: self._cost_of_dropping(index, step))
            del self.kept[least_useful]

    def forget_after(self, step: int) -> None:
        self.kept = [checkpoint for checkpoint in self.kept if checkpoint.step <= step]

    def _is_over_limit(self) -> bool:
        if len(self.kept) > MAX_CHECKPOINTS:
            return True
        total_bytes = sum(checkpoint.saved.size for checkpoint in self.kept)
        return len(self.kept) > MIN_CHECKPOINTS and total_bytes > MAX_BYTES

    def _cost_of_dropping(self, index: int, current_step: int) -> float:
        """Return the gap that dropping a checkpoint would leave, divided by its distance from this step."""
        previous = self.kept[index - 1]
        following = self.kept[min(index + 1, len(self.kept) - 1)]
        distance = abs(self.kept[index].step - current_step)
        return (following.step - previous.step) / distance
