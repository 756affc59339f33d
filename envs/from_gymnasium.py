"""Any discrete Gymnasium environment as a world: by its table where that can be trusted, else live."""

import ast
import math
import os
import random
import sys
import warnings
from collections.abc import Mapping
from itertools import product
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces, wrappers

from tdlab.envs import toy_text
from tdlab.envs.description import Page, Picture, Table, Unmodelled
from tdlab.envs.grid import text_of
from tdlab.envs.world import check_size
from tdlab.errors import InputError, quote

PASSIVE = (
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.TimeLimit,
    wrappers.RecordEpisodeStatistics,
)
WOULD_WORK = "tdlab needs discrete states and actions, as in FrozenLake-v1, Taxi-v4 or Blackjack-v1"
PROBE_STEPS = 2000
Probed = list[tuple[str, int, str, float, bool]]


def _literal(text: str) -> object:
    """`--set` text as the Python value that an environment expects."""
    if text.lower() in ("yes", "on", "no", "off"):  # as text, all four would count as true
        return text.lower() in ("yes", "on")
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def make(name: str, arguments: Mapping[str, str]) -> gym.Env[Any, Any]:
    if ":" in name and os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    values: dict[str, Any] = {key: _literal(text) for key, text in arguments.items()}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return gym.make(name, disable_env_checker=True, **values)
    except Exception as error:  # the environment is somebody else's code
        cause = str(error).split(" was raised from the environment creator")[0].replace("`", "")
        advice = f" {WOULD_WORK}." if isinstance(error, gym.error.DependencyNotInstalled) else ""
        raise InputError(f"Gymnasium could not make {quote(name)}: {cause}{advice}") from error


def name_of(observation: Any) -> str:
    if isinstance(observation, int | np.integer):
        return str(int(observation))
    # A fraction keeps its point, and so names no state.
    values = observation if isinstance(observation, tuple) else np.ravel(observation)
    parts = [str(int(part) if part == int(part) else part) for part in values]
    return parts[0] if len(parts) == 1 else f"({','.join(parts)})"


class Live:
    """An environment behind `reset` and `step`, made to repeat itself whenever it is given the same seeds."""

    def __init__(self, name: str, arguments: Mapping[str, str], global_chance: bool) -> None:
        self.env, self._name, self._global_chance = make(name, arguments), name, global_chance
        if not all(hasattr(self.env.unwrapped, space) for space in ("action_space", "observation_space")):
            raise InputError(f"{name} must set self.action_space and self.observation_space.")
        self._first_action = int(getattr(self.env.action_space, "start", 0))

    def reset(self, seed: int) -> str:
        try:
            self._seed(seed)
            return name_of(self.env.reset(seed=seed)[0])
        except Exception as error:
            raise InputError(f"{self._name} failed in reset: {type(error).__name__}: {error}") from error

    def step(self, action: int, seed: int) -> tuple[str, float, bool, bool]:
        try:
            self._seed(seed)
            observation, reward, terminated, truncated, _ = self.env.step(action + self._first_action)
            result = name_of(observation), float(reward), bool(terminated), bool(truncated)
        except Exception as error:
            raise InputError(f"{self._name} failed in step: {type(error).__name__}: {error}") from error
        if not math.isfinite(result[1]):
            raise InputError(f"{self._name} paid a reward of {result[1]}; rewards must be finite.")
        return result

    def _seed(self, seed: int) -> None:
        if self._global_chance:
            random.seed(seed)
            np.random.seed(seed)

    def probe(self, actions: int, steps: int) -> Probed:
        chance, seen, state = random.Random(0), [], self.reset(0)
        for count in range(1, steps):
            action = chance.randrange(actions)
            onward, reward, terminated, truncated = self.step(action, count)
            seen.append((state, action, onward, reward, terminated))
            state = self.reset(count) if terminated or truncated else onward
        return seen


def describe(name: str, arguments: Mapping[str, str]) -> Table | Unmodelled:
    live = Live(name, arguments, global_chance=False)
    env, actions = live.env, live.env.action_space
    axes = _axes(env.observation_space)
    if axes is None or not isinstance(actions, spaces.Discrete):
        what, space = ("observations", env.observation_space) if axes is None else ("actions", actions)
        raise InputError(
            f"The {what} of {name} are a {type(space).__name__} space. "
            f"{WOULD_WORK}, or a wrapper that bins them."
        )
    check_size(math.prod(map(len, axes)), 0, int(actions.n))
    if table := _trusted_table(live, name, int(actions.n)):
        return table

    seen = live.probe(int(actions.n), 200)
    global_chance = seen != live.probe(int(actions.n), 200)
    if global_chance:  # it draws from `random` or `np.random`, and not from its own generator
        live = Live(name, arguments, global_chance)
        if (seen := live.probe(int(actions.n), 200)) != live.probe(int(actions.n), 200):
            raise InputError(
                f"{name} does not repeat itself from one seed. "
                "Call super().reset(seed=seed), and draw from self.np_random."
            )
    states = tuple(name_of(values) for values in product(*axes))
    known: dict[str, Any] = {"states": states, "gamma": 0.99, "picture": _grid_picture(axes, states)}
    return Unmodelled(
        name=name,
        actions=toy_text.action_names(env, int(actions.n)),
        start=seen[0][0],
        environment=name,
        arguments=dict(arguments),
        global_chance=global_chance,
        **known | toy_text.known_of(env),
    )


def _axes(space: gym.Space[Any]) -> list[range] | None:
    """The values of each part of an observation, if there are only so many."""
    if isinstance(space, spaces.Discrete):
        return [range(int(space.start), int(space.start + space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return [
            range(int(start), int(start + size))
            for start, size in zip(space.start.flat, space.nvec.flat, strict=True)
        ]
    if (
        isinstance(space, spaces.Box)
        and np.issubdtype(space.dtype, np.integer)
        and space.low.size <= 8
        and space.is_bounded()
    ):
        return [
            range(int(low), int(high) + 1) for low, high in zip(space.low.flat, space.high.flat, strict=True)
        ]
    if isinstance(space, spaces.Tuple) and all(isinstance(part, spaces.Discrete) for part in space.spaces):
        return [axis for part in space.spaces for axis in _axes(part) or ()]
    return None


def _grid_picture(axes: list[range], states: tuple[str, ...]) -> Picture | None:
    if len(axes) != 2:
        return None
    rows = np.array(states).reshape(len(axes[0]), -1).tolist()
    return Picture(
        pages=(Page(rows=text_of(rows), row_labels=tuple(map(str, axes[0]))),),
        column_labels=tuple(map(str, axes[1])),
    )


def _trusted_table(live: Live, name: str, actions: int) -> Table | None:
    """`P` is not the truth under a wrapper that may change things, or where `step` does more than read it."""
    env: Any = live.env
    while isinstance(env, gym.Wrapper):
        if type(env) not in PASSIVE:
            return None
        env = env.env
    space = env.observation_space
    if (
        not hasattr(env, "P")
        or not isinstance(space, spaces.Discrete)
        or space.start
        or getattr(env, "fickle_passenger", False)
    ):
        return None
    if (
        type(env).step.__module__.startswith(("gymnasium.envs.toy_text", "tdlab."))
        and type(env).reset.__module__ == type(env).step.__module__
    ):
        return toy_text.describe(env, name, env.initial_state_distrib)
    if isinstance(env, tuple(toy_text.ACTION_NAMES)):
        return None
    starts = {live.reset(seed) for seed in range(200)}
    try:
        start: Any = getattr(env, "initial_state_distrib", None)
        start = np.eye(1, int(space.n), int(min(starts)))[0] if start is None and len(starts) == 1 else start
        table = toy_text.describe(env, name, start)
    except (LookupError, TypeError, ValueError):  # its P is not in the usual form
        return None
    listed = {(o.origin, int(o.action), o.to, o.reward, o.ends) for o in table.transitions}
    return table if starts <= set(table.start) and listed >= set(live.probe(actions, PROBE_STEPS)) else None
