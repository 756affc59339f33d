"""Stepping the lab by the clock: playing at a set speed, or fast-forwarding."""

from time import perf_counter
from typing import Literal

from tdlab.lab.lab import Lab

SLICE = 0.008  # The seconds of work between two looks at the keyboard.
FRAME = 1 / 30  # The seconds between frames.
SPEEDS = (1, 2, 4, 10, 30, 100, 300, 1000, 10_000)  # In steps a second.
MAX_BATCH_GROWTH = 2.0

type PlaybackState = Literal["paused", "playing", "fast"]


class Playback:
    def __init__(self) -> None:
        self.state: PlaybackState = "paused"
        self.speed = 4
        self._batch_size = 1  # The steps that fast-forwarding takes in one slice.
        self._next_step_time = 0.0

    @property
    def is_paused(self) -> bool:
        return self.state == "paused"

    @property
    def due(self) -> float | None:
        """The time at which `advance` should next be called, or None while paused."""
        if self.is_paused:
            return None
        return self._next_step_time if self.state == "playing" else 0.0

    def pause(self) -> None:
        self.state = "paused"

    def toggle(self, state: PlaybackState) -> None:
        """Start playing or fast-forwarding, or pause if that is already happening."""
        self.state = "paused" if self.state == state else state
        self._batch_size = 1
        self._next_step_time = perf_counter()

    def change_speed(self, by: int) -> None:
        """Move this many places along `SPEEDS`."""
        index = SPEEDS.index(self.speed) + by
        self.speed = SPEEDS[max(0, min(index, len(SPEEDS) - 1))]
        self._next_step_time = perf_counter()

    def slow_down(self) -> None:
        """Take fewer steps at once, because the last batch did not fit in a slice."""
        self._batch_size = max(1, self._batch_size // 2)

    def advance(self, lab: Lab) -> None:
        if self.state == "fast":
            self._fast_forward(lab)
        else:
            self._play(lab)

    def _play(self, lab: Lab) -> None:
        """Take one frame's worth of steps. If the lab has fallen behind, it does not hurry to catch up."""
        steps = max(1, round(self.speed * FRAME))
        self._next_step_time = max(self._next_step_time + steps / self.speed, perf_counter())
        lab.step(steps)

    def _fast_forward(self, lab: Lab) -> None:
        """Take a batch of steps, and size the next batch to fill a slice."""
        began = perf_counter()
        lab.engine.request([learner.algorithm for learner in lab.learners])
        lab.step(self._batch_size)
        growth = min(MAX_BATCH_GROWTH, SLICE / (perf_counter() - began))
        self._batch_size = max(1, int(self._batch_size * growth + 0.5))
