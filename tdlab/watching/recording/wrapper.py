"""The wrapper that tells a recorder of each reset and step."""

from collections.abc import Callable
from copy import copy
from typing import Any

import gymnasium

from tdlab.watching.recording.recorder import Recorder

# This is given a step's state, action, reward and next state, and returns the reward to pass on.
type Rewards = Callable[[Any, Any, float, Any], float]


class Recorded(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Passes every call on to the environment, and records it."""

    def __init__(
        self, env: gymnasium.Env[Any, Any], recorder: Recorder, rewards: Rewards | None = None
    ) -> None:
        super().__init__(env)
        self.recorder = recorder
        self._rewards = rewards
        self._number = recorder.add_env(env)
        self._episode = 0
        self._state: Any = None

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        state, info = self.env.reset(**options)
        self._episode = self.recorder.begin_episode()
        self._state = copy(state)
        return state, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        self.recorder.before_step(self._number)
        next_state, reward, terminated, truncated, info = self.env.step(action)
        if self._rewards:
            reward = self._rewards(self._state, action, float(reward), next_state)
        outcome = (next_state, reward, terminated, truncated)
        self.recorder.after_step(self._number, self._episode, self._state, action, outcome)
        self._state = copy(next_state)  # An environment may change the same list or array at its next step.
        return next_state, reward, terminated, truncated, info
