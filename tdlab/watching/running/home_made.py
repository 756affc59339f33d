"""Recording an environment that the user wrote, which need not follow Gymnasium's API."""

from collections.abc import Callable
from copy import copy
from typing import Any

import gymnasium

from tdlab.errors import InputError
from tdlab.watching.recording.recorder import Recorder
from tdlab.watching.recording.wrapper import Rewards
from tdlab.watching.running.environments import ProgramEnv


class HomeMade(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Passes calls, results and attributes through as they are. `step` may give three, four or five values.

    A result that cannot be understood is still passed on, and becomes the recorder's `failure`.
    """

    def __init__(self, env: Any, recorder: Recorder, rewards: Rewards | None = None) -> None:
        placeholder: gymnasium.Env[Any, Any] = gymnasium.Env()
        vars(self).update(vars(gymnasium.Wrapper(placeholder)))  # A Wrapper accepts nothing but an Env.
        self.env = env
        is_recorded_already = isinstance(getattr(env, "unwrapped", env), ProgramEnv)
        number = None if is_recorded_already else recorder.add_env(env)
        vars(self).update(_recorder=recorder, _rewards=rewards, _number=number, _episode=0, _state=None)

    def reset(self, *arguments: Any, **options: Any) -> Any:
        result = self.env.reset(*arguments, **options)
        if self._is_recording():
            self._safely(self._note_reset, result)
        return result

    def step(self, action: Any, *arguments: Any, **options: Any) -> Any:
        if self._is_recording():
            self._recorder.before_step(self._number)
        result = self.env.step(action, *arguments, **options)
        if self._is_recording():
            return self._safely(self._note_step, action, result) or result
        return result

    def render(self, *arguments: Any, **options: Any) -> Any:
        return self.env.render(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "env":  # A copy is asked for these before it is filled in.
            raise AttributeError(name)
        return getattr(self.env, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            vars(self)[name] = value
        else:
            setattr(self.env, name, value)

    def _is_recording(self) -> bool:
        return not self._recorder.is_full and self._number is not None and not self._recorder.failure

    def _safely(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            self._recorder.failure = error
            return None

    def _note_reset(self, result: Any) -> None:
        has_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
        self._episode = self._recorder.begin_episode()
        self._state = copy(result[0] if has_info else result)

    def _note_step(self, action: Any, result: Any) -> Any:
        """Record a step, and return its result with any other reward in place."""
        next_state, reward, terminated, truncated = _outcome_of(result)
        if self._rewards:
            reward = self._rewards(self._state, action, reward, next_state)
            result = (next_state, reward, *result[2:])
        outcome = (next_state, reward, terminated, truncated)
        self._recorder.after_step(self._number, self._episode, self._state, action, outcome)
        self._state = copy(next_state)
        return result


def _outcome_of(result: Any) -> tuple[Any, float, bool, bool]:
    """Return the next state, the reward, and whether the episode has terminated or been truncated."""
    match result:
        case (next_state, reward, terminated, truncated, _):
            return next_state, float(reward), terminated, truncated
        case (next_state, reward, _, {"TimeLimit.truncated": True}):
            return next_state, float(reward), False, True
        case (next_state, reward, done, _) | (next_state, reward, done) if done in (True, False):
            return next_state, float(reward), done, False
    raise InputError("Its step must return the next state, the reward and whether the episode is over.")
