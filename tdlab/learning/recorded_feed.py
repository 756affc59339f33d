"""Experience that is read from recorded episodes."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from tdlab.envs.world import Ints
from tdlab.learning.environment import OutcomeTable, Script, outcome_table
from tdlab.learning.loop import Limits
from tdlab.learning.workspace import Workspace
lazy from tdlab.envs.recording import Recording


class RecordedFeed:
    """Plays a recording. The step count alone says where it is, so there is nothing to save."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.outcomes = _outcomes_with(recording)

    def run(
        self, workspace: Workspace, limits: Limits, script: Script, loop: Callable[[Limits, Script], None]
    ) -> None:
        recording = self._recording
        world = recording.world
        whole_recording = Script(first_step=0, first_outcome=len(world.pair_of), length=len(recording))
        loop(limits._replace(steps=min(limits.steps, len(recording))), whole_recording)

        next_step = min(workspace.progress["steps"], len(recording) - 1)
        workspace.progress["state"] = world.state_of[recording.pair[next_step]]

    def save(self) -> Ints:
        return np.zeros(0, np.int64)

    def restore(self, saved: Ints) -> None:
        return


@lru_cache(maxsize=2)
def _outcomes_with(recording: Recording) -> OutcomeTable:
    """Return the world's outcomes, followed by the recorded ones. All learners share this table."""
    table = outcome_table(recording.world)
    return table.extended(recording.pair, recording.reward, recording.next_state, recording.ending)
