"""The beats of a step: played in a quarter of a second, or held one at a time for a lecture."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from time import perf_counter
from typing import NamedTuple

import numpy as np

from tdlab.lab.learner import Learner

SECONDS = 0.24  # so that it is over before the next of four steps a second
LATE = 0.02  # seconds
FASTEST = 4  # steps a second; any faster, and there is no motion
MAX_FLOWS, MAX_HELD_FLOWS = 6, 12
ALL_THE_WAY = 1 << 30


class Beat(IntEnum):
    MOVE = 0
    REWARD = 1
    TARGET = 2
    FLOW = 3
    CHANGE = 4


class Moment(NamedTuple):
    beat: Beat
    part: int = 0  # of the move, which has two; or how many credited visits back the flow has come


def runs_back(learner: Learner) -> bool:
    """Whether this step gave each visit of an episode a return of its own."""
    workings = learner.explain().workings
    return learner.method.schedule.waits_for_episode and any(working.origin == "real" for working in workings)


@cache
def _flow_stops(visits: int) -> tuple[int, ...]:
    """Return how many visits back the flow of credit has come in each of its frames, evenly spaced."""
    return tuple(np.linspace(0, visits - 1, min(visits, MAX_FLOWS)).round().astype(int).tolist())


class Motion:
    def __init__(self) -> None:
        self.enabled = True
        self.before: list[Learner] = []  # the learners as they were, while a step is held
        self.moments: list[Moment] = []
        self.index = 0
        self.due: float | None = None

    @property
    def moment(self) -> Moment | None:
        return self.moments[self.index] if self.moments else None

    @property
    def held(self) -> bool:
        return bool(self.before)

    def cut(self) -> None:
        self.before, self.moments, self.index, self.due = [], [], 0, None

    def play(self, learners: Sequence[Learner]) -> None:
        """Over the finished step, whose numbers and marks are all there from the first frame."""
        self.cut()
        if self.enabled:
            reach = max(len(x.explain().credited) for x in learners)
            self.moments = [Moment(Beat.MOVE), Moment(Beat.MOVE, 1), Moment(Beat.REWARD), Moment(Beat.TARGET)]
            self.moments += [Moment(Beat.FLOW, back) for back in _flow_stops(reach)]
            self.due = perf_counter() + SECONDS / len(self.moments)

    def hold(self, before: list[Learner], learners: Sequence[Learner]) -> None:
        """A return runs back one visit at a time. An error reaches all its traces at once."""
        returns = max((len(x.explain().credited) for x in learners if runs_back(x)), default=0)
        backs = [
            *range(min(returns, MAX_HELD_FLOWS)),
            *([ALL_THE_WAY] if not 0 < returns <= MAX_HELD_FLOWS else []),
        ]
        self.cut()
        self.before = before
        self.moments = [Moment(Beat.MOVE, 2), Moment(Beat.REWARD), Moment(Beat.TARGET)]
        self.moments += [*(Moment(Beat.FLOW, back) for back in backs), Moment(Beat.CHANGE)]

    def advance(self, by_clock: bool = True) -> None:
        """To the next moment. Motion that has fallen behind gives up, for the machine has better to do."""
        self.index += 1
        late = by_clock and self.due is not None and perf_counter() > self.due + LATE
        if late or self.index >= len(self.moments):
            self.cut()
        elif self.due is not None:
            self.due += SECONDS / len(self.moments)
