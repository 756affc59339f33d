"""The animation of a step, which plays its five beats in a quarter of a second."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from time import perf_counter
from typing import NamedTuple

import numpy as np

from tdlab.lab.learner import Learner

SECONDS = 0.24  # At four steps a second, it must be over before the next step.
MAX_LATENESS = 0.02  # In seconds.
MAX_ANIMATED_SPEED = 4  # In steps a second.
MAX_FLOW_FRAMES = 6
ALL_THE_WAY = 1 << 30  # As a moment's `part`, this means that credit has reached every visit.


class Beat(IntEnum):
    """One stage in the telling of a step."""

    MOVE = 0  # The agent moves.
    REWARD = 1  # The reward appears.
    TARGET = 2  # The target is looked up.
    FLOW = 3  # Credit flows back along the episode.
    CHANGE = 4  # The estimates change.


class Moment(NamedTuple):
    """One frame of a beat."""

    beat: Beat
    part: int = 0  # For the move, how far the agent has come. For the flow, how many visits back it is.


def runs_back(learner: Learner) -> bool:
    """Return whether this step gave each visit of an episode a return of its own."""
    if not learner.method.schedule.waits_for_episode:
        return False
    return any(working.origin == "real" for working in learner.explain().workings)


@cache
def _flow_stops(visits: int) -> tuple[int, ...]:
    """Return how many visits back the flow of credit has come in each of its frames, evenly spaced."""
    return tuple(np.linspace(0, visits - 1, min(visits, MAX_FLOW_FRAMES)).round().astype(int).tolist())


class Animation:
    """Plays over a finished step, whose numbers and marks are all there from the first frame."""

    def __init__(self) -> None:
        self.enabled = True
        self.due: float | None = None  # The time of the next frame, or None if nothing is playing.
        self._moments: list[Moment] = []
        self._index = 0

    @property
    def moment(self) -> Moment | None:
        return self._moments[self._index] if self._moments else None

    @property
    def is_past_first_frame(self) -> bool:
        return self._index > 0

    def enable(self, enabled: bool) -> None:
        self.enabled = enabled

    def stop(self) -> None:
        self._moments = []
        self._index = 0
        self.due = None

    def play(self, learners: Sequence[Learner]) -> None:
        """Start to animate the step that these learners have just taken."""
        self.stop()
        if not self.enabled:
            return
        visits = max(len(learner.explain().credited) for learner in learners)
        self._moments = [Moment(Beat.MOVE), Moment(Beat.MOVE, 1), Moment(Beat.REWARD), Moment(Beat.TARGET)]
        self._moments += [Moment(Beat.FLOW, part) for part in _flow_stops(visits)]
        self.due = perf_counter() + SECONDS / len(self._moments)

    def advance(self, by_clock: bool = True) -> None:
        """Go to the next frame. If it is late by the clock, stop, because the machine must be busy."""
        assert self.due is not None
        self._index += 1
        is_late = by_clock and perf_counter() > self.due + MAX_LATENESS
        if is_late or self._index >= len(self._moments):
            self.stop()
        else:
            self.due += SECONDS / len(self._moments)
