"""Stepping by the clock: playing at a set speed, or fast-forwarding."""

from time import perf_counter
from typing import Literal

from tdlab.lab.lab import Lab

SLICE = 0.008  # seconds of work between looks at the keyboard
FRAME = 1 / 30
SPEEDS = (1, 2, 4, 10, 30, 100, 300, 1000, 10_000)  # steps a second
Mode = Literal["paused", "playing", "fast"]


class Playback:
    def __init__(self) -> None:
        self.mode: Mode = "paused"
        self.speed = 4
        self._stride, self._next = 1, 0.0

    def pause(self) -> None:
        self.mode = "paused"

    def toggle(self, mode: Mode) -> None:
        self.mode = "paused" if self.mode == mode else mode
        self._stride, self._next = 1, perf_counter()

    def change_speed(self, by: int) -> None:
        self.speed = SPEEDS[max(0, min(SPEEDS.index(self.speed) + by, len(SPEEDS) - 1))]
        self._next = perf_counter()

    def fell_behind(self) -> None:
        self._stride = max(1, self._stride // 2)

    @property
    def due(self) -> float | None:
        return {"paused": None, "playing": self._next, "fast": 0.0}[self.mode]

    def advance(self, lab: Lab) -> None:
        began = perf_counter()
        if self.mode == "fast":
            lab.engine.request([learner.algorithm for learner in lab.learners])
            lab.step(self._stride)
            self._stride = max(1, int(self._stride * min(2.0, SLICE / (perf_counter() - began)) + 0.5))
        else:
            steps = max(1, round(self.speed * FRAME))
            self._next = max(self._next + steps / self.speed, began)
            lab.step(steps)
