"""Recorded episodes, expressed in the states and actions of a world."""

from tdlab.envs.recording.episodes import Recording
from tdlab.envs.recording.inferred_world import own_world, with_estimated_states
from tdlab.envs.recording.matching import from_csv, record

__all__ = ["Recording", "from_csv", "own_world", "record", "with_estimated_states"]
