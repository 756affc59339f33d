"""Experience that is not drawn from the world's table: recorded episodes, or a live environment.

A feed writes transitions after the world's own outcomes, and has the usual loop read them from there.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from tdlab.envs.recording import Recording
from tdlab.envs.world import Ints
from tdlab.learning.dynamics import Dynamics, extended
from tdlab.learning.loop import Goal

if TYPE_CHECKING:
    from tdlab.learning.workspace import Workspace

Run = Callable[[Goal], None]


class Feed(Protocol):
    def extend(self, dynamics: Dynamics) -> Dynamics: ...

    def run(self, workspace: Workspace, goal: Goal, loop: Run) -> None:
        """Go toward the goal, and leave the agent's place at the state that comes next."""

    def save(self) -> Ints: ...

    def restore(self, saved: Ints) -> None: ...


class Tape:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    def extend(self, dynamics: Dynamics) -> Dynamics:
        r = self._recording
        return extended(dynamics, r.pair, r.reward, r.next_state, r.ending)

    def run(self, workspace: Workspace, goal: Goal, loop: Run) -> None:
        r, place, first = self._recording, workspace.place, len(workspace.world.pair_of)
        loop(
            goal._replace(
                steps=min(goal.steps, len(r)),
                script_from=first + int(place["steps"]),
                script_to=first + len(r),
            )
        )
        place["state"] = r.world.state_of[r.pair[min(place["steps"], len(r) - 1)]]

    def save(self) -> Ints:
        return np.zeros(0, np.int64)

    def restore(self, saved: Ints) -> None:
        """The step alone says where a tape is."""
