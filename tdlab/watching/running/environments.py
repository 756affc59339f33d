"""The environments that a program is given: recorded, never drawn, and with the API that it expects."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import ENV_ID_RE, find_highest_version, get_env_id, parse_env_id

from tdlab.errors import unknown
from tdlab.watching.recording.wrapper import Recorded

BLANK_FRAME_SHAPE = (8, 8, 3)


def current_id(env_id: Any) -> Any:
    """Return today's id in place of a retired one, such as FrozenLake-v1 for FrozenLake-v0."""
    if not isinstance(env_id, str) or env_id in gymnasium.registry:
        return env_id
    namespace, name, _ = parse_env_id(env_id)
    version = find_highest_version(namespace, name)
    return env_id if version is None else get_env_id(namespace, name, version)


def check_env_id(env_id: str) -> None:
    if not (ENV_ID_RE.fullmatch(env_id) and current_id(env_id) in gymnasium.registry):
        raise unknown("environment", env_id, gymnasium.registry)


class ProgramEnv(gymnasium.Env[Any, Any]):
    """A recorded environment. As in the old gym, the attributes of the innermost one show through.

    Programs step `env.env` or `env.unwrapped` to escape the time limit, so those are recorded too.
    """

    def __init__(self, recorded: Recorded, inner: Any, render_mode: str | None, seed: int | None) -> None:
        vars(self).update(_recorded=recorded, _inner=inner, _seed=seed, render_mode=render_mode)
        vars(self).update(spec=inner.spec, metadata=inner.metadata)

    @property
    def unwrapped(self) -> ProgramEnv:
        return type(self)(self._recorded, self._inner.unwrapped, self.render_mode, seed=None)

    env = unwrapped

    @property  # type: ignore[misc]
    def np_random(self) -> Any:
        return self._inner.np_random

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._recorded.env = self._inner
        seed = self._seed if seed is None else seed
        vars(self)["_seed"] = None
        return self._recorded.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        self._recorded.env = self._inner
        return self._recorded.step(action)

    def render(self, mode: str | None = None, **options: Any) -> Any:
        return np.zeros(BLANK_FRAME_SHAPE, np.uint8) if "rgb_array" in (mode, self.render_mode) else ""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_inner":  # A copy is asked for these before it is filled in.
            raise AttributeError(name)
        return self._inner.get_wrapper_attr(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._inner.set_wrapper_attr(name, value)
        if name == "s":  # This is how a program chooses its own start in Gymnasium's text worlds.
            self._recorded._state = value


class OldProgramEnv(ProgramEnv):
    """It has the API of gym before 0.26, in which `reset` gives one value and `step` gives four."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return super().reset(seed=seed, options=options)[0]

    def step(self, action: Any) -> Any:
        state, reward, terminated, truncated, info = super().step(action)
        if truncated:
            info = info | {"TimeLimit.truncated": not terminated}
        return state, reward, terminated or truncated, info

    def seed(self, seed: int | None = None) -> list[int | None]:
        vars(self)["_seed"] = seed
        return [seed]

    @property
    def nS(self) -> int:
        return int(self._inner.observation_space.n)

    @property
    def nA(self) -> int:
        return int(self._inner.action_space.n)
