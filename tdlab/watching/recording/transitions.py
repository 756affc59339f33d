"""The steps as they were recorded, and the same steps with their states and actions numbered."""

from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import Ints
from tdlab.watching.recording.spaces import count_of
from tdlab.watching.run import Key, Steps


class Transition(NamedTuple):
    env: int  # This is an index into the recorder's `envs`.
    caller: int  # This is the same for all steps that one place in the program takes.
    episode: int
    state: Key
    action: Key
    reward: float
    next_state: Key
    terminated: bool
    truncated: bool


class Experience(NamedTuple):
    states: list[Key]
    actions: list[Key]
    steps: Steps
    kept: Ints  # This is the index of each of `steps` in the whole recording.
    stop: int  # Changes that follow this step of the whole recording, or a later one, are left out.

    def index_of(self, recorded_steps: Ints) -> Ints:
        """Return the latest of `steps` at each of these steps of the whole recording, or -1."""
        return np.searchsorted(self.kept, recorded_steps, side="right") - 1


def experience_of(env: Any, transitions: list[Transition], kept: Ints, stop: int) -> Experience:
    chosen = [transitions[step] for step in kept.tolist()]
    _, _, episode, state, action, reward, next_state, terminated, truncated = zip(*chosen, strict=True)
    seen_states = [key for pair in zip(state, next_state, strict=True) for key in pair]
    states = _numbering(count_of(env, "observation_space"), seen_states)
    actions = _numbering(count_of(env, "action_space"), sorted(set(action), key=repr))
    steps = Steps(
        episode=np.cumsum(np.diff(episode, prepend=episode[0]) != 0),
        state=np.array([states[key] for key in state]),
        action=np.array([actions[key] for key in action]),
        reward=np.array(reward),
        next_state=np.array([states[key] for key in next_state]),
        terminated=np.array(terminated),
        truncated=np.array(truncated),
    )
    return Experience(list(states), list(actions), steps, kept, stop)


def _numbering(count: int | None, seen: list[Key]) -> dict[Key, int]:
    """Number all of a Discrete space's elements in their own order, and anything else as it was seen."""
    keys: list[Key] = [(index,) for index in range(count or 0)]
    return {key: index for index, key in enumerate(dict.fromkeys([*keys, *seen]))}
