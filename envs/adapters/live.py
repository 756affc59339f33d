"""Somebody's Gymnasium environment, behind `reset` and `step`."""

import ast
import copy
import inspect
import math
import os
import random
import sys
import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from tdlab.envs.adapters.observations import WOULD_WORK, name_of, not_finite
from tdlab.envs.adapters.seeding import fixed_randomness
from tdlab.errors import InputError, PrivateError, quote

RESET = "reset."  # `--set reset.KEY=VALUE` goes into reset's options
MASK_KEY = "action_mask"
MASK_OPTION = f"info.{MASK_KEY}"
Mask = tuple[bool, ...]
_PAIR, _INFO = (tuple, list), (dict, type(None))
LENT: dict[str, gym.Env[Any, Any]] = {}


def literal(text: str) -> object:
    """`--set` text as the Python value that an environment expects."""
    if text.lower() in ("yes", "on", "no", "off"):  # as text, all four would count as true
        return text.lower() in ("yes", "on")
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        return text


def _old_api(name: str, sign: str) -> InputError:
    return InputError(
        f"{name} is written for the old gym API: {sign}. In Gymnasium's, the class extends gymnasium.Env, "
        "reset(seed=None, options=None) returns (observation, info), "
        "and step returns (observation, reward, terminated, truncated, info)."
    )


def _failed(message: str) -> PrivateError:
    """Make the error for an exception from the environment's own code, whose text may name any file."""
    return PrivateError(message, "The environment has failed.")


def lent(env: gym.Env[Any, Any]) -> str:
    """A name by which to make copies of this environment, as it is now. The caller's own is never stepped."""
    name = f"{env.spec.id if env.spec else type(env.unwrapped).__name__} (object {len(LENT) + 1})"
    try:
        LENT[name] = copy.deepcopy(env)
    except Exception as error:
        raise InputError(
            f"Each learner needs a copy of the environment, and it cannot be copied: {error}"
        ) from error
    return name


def _make_seeded(name: str, values: dict[str, Any]) -> gym.Env[Any, Any]:
    """Make the environment from fixed random draws, so that a random layout is always the same one."""
    make = fixed_randomness()(gym.make)
    arguments = values | {"disable_env_checker": True}
    modules = len(sys.modules)
    env = make(name, **arguments)
    if len(sys.modules) != modules:  # an import may have drawn numbers, and will not do so for the next copy
        env = make(name, **arguments)
    return env


def _make(name: str, values: dict[str, Any]) -> gym.Env[Any, Any]:
    if name in LENT:
        return copy.deepcopy(LENT[name])
    if ":" in name and os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _make_seeded(name, values)
    except Exception as error:  # the environment is somebody else's code
        unregistered = isinstance(error, gym.error.UnregisteredEnv) and "gym" in sys.modules
        if unregistered or any(
            sign in str(error) for sign in ("No module named 'gym'", "Gym is incompatible")
        ):
            raise _old_api(name, "it imports gym, and not gymnasium") from error
        cause = str(error).split(" was raised from the environment creator")[0].replace("`", "")
        advice = f" {WOULD_WORK}." if isinstance(error, gym.error.DependencyNotInstalled) else ""
        raise _failed(f"Gymnasium could not make {quote(name)}: {cause}{advice}") from error


class Live:
    """It repeats itself whenever it is given the same seeds. States go by their names."""

    def __init__(self, name: str, arguments: Mapping[str, str], global_chance: bool, masked: bool) -> None:
        values = {key: literal(text) for key, text in arguments.items() if key != MASK_OPTION}
        self._options = {
            key.removeprefix(RESET): values.pop(key) for key in list(values) if key.startswith(RESET)
        }
        self.env, self.name = _make(name, values), name
        self.global_chance, self.masked = global_chance, masked
        self.masks: dict[str, Mask] = {}  # the open actions of each state seen, where it says
        self.latest_mask: Mask | None = None  # the one that came with the latest observation
        self._names: dict[object, str] = {}  # by observation, since naming one costs a tenth of a step
        inner = self.env.unwrapped
        if not all(hasattr(inner, space) for space in ("action_space", "observation_space")):
            raise InputError(f"{name} must set self.action_space and self.observation_space.")
        try:
            inspect.signature(inner.reset).bind_partial(seed=0, options=None)
        except TypeError as error:
            raise _old_api(name, "its reset does not take seed and options") from error
        if not isinstance(actions := self.env.action_space, spaces.Discrete):
            raise not_finite(f"actions of {name}", actions)
        self.actions, self._first_action = int(actions.n), int(actions.start)
        self.space = self.env.observation_space
        if masked and isinstance(self.space, spaces.Dict) and len(self.space) > 1:  # a mask is not a state
            self.space = spaces.Dict([(key, part) for key, part in self.space.items() if key != MASK_KEY])

    def reset(self, seed: int) -> str:
        try:
            self._seed(seed)
            result = self.env.reset(seed=seed, options=dict(self._options) or None)
            if not (isinstance(result, _PAIR) and len(result) == 2 and isinstance(result[1], _INFO)):
                raise _old_api(self.name, "its reset returns only the observation")
            return self._seen(*result, over=False)
        except InputError:
            raise
        except Exception as error:
            raise _failed(f"{self.name} failed in reset: {type(error).__name__}: {error}") from error

    def step(self, action: int, seed: int) -> tuple[str, float, bool, bool]:
        try:
            self._seed(seed)
            observation, reward, terminated, truncated, info = self.env.step(action + self._first_action)
            result = (
                self._seen(observation, info, terminated),
                float(reward),
                bool(terminated),
                bool(truncated),
            )
        except InputError:
            raise
        except Exception as error:
            if "expected 5, got 4" in str(error):  # from here, or from a wrapper
                raise _old_api(self.name, "its step returns four values") from error
            raise _failed(f"{self.name} failed in step: {type(error).__name__}: {error}") from error
        if not math.isfinite(result[1]):
            raise InputError(f"{self.name} paid a reward of {result[1]}; rewards must be finite.")
        return result

    def open_actions(self, state: str) -> list[int]:
        return [
            action for action, is_open in enumerate(self.masks.get(state, [True] * self.actions)) if is_open
        ]

    def _seen(self, observation: Any, info: Any, over: bool) -> str:
        try:
            state = self._names[observation]
        except KeyError:
            state = self._names[observation] = name_of(self.space, observation)
        except TypeError:  # an array or a dict cannot be looked up
            state = name_of(self.space, observation)
        self.latest_mask = None
        if self.masked and not over:
            holder = observation if isinstance(observation, dict) and MASK_KEY in observation else info
            if isinstance(holder, dict) and MASK_KEY in holder:
                self.latest_mask = tuple(map(bool, holder[MASK_KEY]))
                self._note_mask(state, self.latest_mask)
        return state

    def _note_mask(self, state: str, mask: Mask) -> None:
        if len(mask) != self.actions or not any(mask):
            trouble = f"it needs a flag for each of the {self.actions} actions, and at least one set"
        elif self.masks.setdefault(state, mask) != mask:
            trouble = "it differs from one visit to the next, so the observation is not the whole state"
        else:
            return
        raise InputError(
            f"The {MASK_KEY} of {self.name} in {state} cannot be used: {trouble}. "
            f"--set {MASK_OPTION}=false leaves every action open."
        )

    def _seed(self, seed: int) -> None:
        if self.global_chance:
            random.seed(seed)
            np.random.seed(seed)
