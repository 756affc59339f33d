"""Stepping a user's Gymnasium environment, with named states, repeatable randomness and clear errors."""

import inspect
import math
import random
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from tdlab.envs.adapters.making import environment_error, make_copy, old_api_error, parse_argument
from tdlab.envs.adapters.observations import name_observation, unsupported_space_error
from tdlab.errors import InputError

RESET_PREFIX = "reset."  # `--set reset.KEY=VALUE` goes into the options of `reset`.
MASK_KEY = "action_mask"
MASK_OPTION = f"info.{MASK_KEY}"

Mask = tuple[bool, ...]  # Whether each action is available.


class StepResult(NamedTuple):
    next_state: str
    reward: float
    terminated: bool
    truncated: bool


class Live:
    """A copy of an environment that repeats itself whenever it is given the same seeds.

    States are returned by name, and actions are numbered from 0.
    """

    def __init__(self, name: str, arguments: Mapping[str, str], global_chance: bool, masked: bool) -> None:
        """Make the environment called `name`, with `arguments` as `--set` gives them.

        With `global_chance`, `random` and `np.random` are seeded before every call to the environment.
        With `masked`, any action mask that the environment provides is recorded.
        """
        make_arguments = {}
        self._reset_options = {}
        for key, text in arguments.items():
            if key.startswith(RESET_PREFIX):
                self._reset_options[key.removeprefix(RESET_PREFIX)] = parse_argument(text)
            elif key != MASK_OPTION:
                make_arguments[key] = parse_argument(text)

        self.name = name
        self.env = make_copy(name, make_arguments)
        self.global_chance = global_chance
        self.masked = masked
        self.masks: dict[str, Mask] = {}  # The mask of each state that has been seen with one.
        self.latest_mask: Mask | None = None  # The mask that came with the latest observation.
        self._state_names: dict[object, str] = {}  # A cache, since naming costs a tenth of a step.

        self._check_interface()
        action_space = self.env.action_space
        if not isinstance(action_space, spaces.Discrete):
            raise unsupported_space_error(f"actions of {name}", action_space)
        self.action_count = int(action_space.n)
        self._first_action = int(action_space.start)
        self.state_space = self._find_state_space()

    def reset(self, seed: int) -> str:
        """Begin an episode, and return the name of its first state."""
        try:
            self._seed_global_generators(seed)
            result = self.env.reset(seed=seed, options=dict(self._reset_options) or None)
            if not _is_observation_and_info(result):
                raise old_api_error(self.name, "its reset returns only the observation")
            observation, info = result
            return self._observe(observation, info, terminated=False)
        except InputError:
            raise
        except Exception as error:
            message = f"{self.name} failed in reset: {type(error).__name__}: {error}"
            raise environment_error(message) from error

    def step(self, action: int, seed: int) -> StepResult:
        """Take an action. The seed is used only if the environment draws from the global generators."""
        try:
            self._seed_global_generators(seed)
            observation, reward, terminated, truncated, info = self.env.step(action + self._first_action)
            next_state = self._observe(observation, info, terminated)
            result = StepResult(next_state, float(reward), bool(terminated), bool(truncated))
        except InputError:
            raise
        except Exception as error:
            # The result may fail to unpack inside a wrapper, and then only Python's message shows the cause.
            if "expected 5, got 4" in str(error):
                raise old_api_error(self.name, "its step returns four values") from error
            message = f"{self.name} failed in step: {type(error).__name__}: {error}"
            raise environment_error(message) from error
        if not math.isfinite(result.reward):
            raise InputError(f"{self.name} paid a reward of {result.reward}; rewards must be finite.")
        return result

    def available_actions(self, state: str) -> list[int]:
        """Return the actions that the state's mask allows, or all of them if it has shown no mask."""
        if state not in self.masks:
            return list(range(self.action_count))
        return [action for action, is_available in enumerate(self.masks[state]) if is_available]

    def _check_interface(self) -> None:
        """Raise InputError unless the environment has both spaces, and Gymnasium's form of `reset`."""
        unwrapped = self.env.unwrapped
        if not (hasattr(unwrapped, "action_space") and hasattr(unwrapped, "observation_space")):
            raise InputError(f"{self.name} must set self.action_space and self.observation_space.")
        try:
            inspect.signature(unwrapped.reset).bind_partial(seed=0, options=None)
        except TypeError as error:
            raise old_api_error(self.name, "its reset does not take seed and options") from error

    def _find_state_space(self) -> spaces.Space[Any]:
        """Return the observation space without its action mask, which is not part of the state."""
        space = self.env.observation_space
        if self.masked and isinstance(space, spaces.Dict) and len(space) > 1:
            return spaces.Dict([(key, subspace) for key, subspace in space.items() if key != MASK_KEY])
        return space

    def _observe(self, observation: Any, info: Any, terminated: bool) -> str:
        """Return the name of the observed state, and record any action mask that came with it."""
        try:
            state = self._state_names[observation]
        except KeyError:
            state = name_observation(self.state_space, observation)
            self._state_names[observation] = state
        except TypeError:  # An array or a dict cannot be a key of the cache.
            state = name_observation(self.state_space, observation)

        self.latest_mask = None
        if self.masked and not terminated:
            self.latest_mask = _find_mask(observation, info)
        if self.latest_mask is not None:
            self._record_mask(state, self.latest_mask)
        return state

    def _record_mask(self, state: str, mask: Mask) -> None:
        """Store a state's mask. Raise InputError if it is malformed, or differs from the state's last one."""
        if len(mask) != self.action_count or not any(mask):
            problem = f"it needs a flag for each of the {self.action_count} actions, and at least one set"
        elif self.masks.get(state, mask) != mask:
            problem = "it differs from one visit to the next, so the observation is not the whole state"
        else:
            self.masks[state] = mask
            return
        raise InputError(
            f"The {MASK_KEY} of {self.name} in {state} cannot be used: {problem}. "
            f"--set {MASK_OPTION}=false leaves every action open."
        )

    def _seed_global_generators(self, seed: int) -> None:
        """Seed `random` and `np.random`, if the environment draws from them."""
        if self.global_chance:
            random.seed(seed)
            np.random.seed(seed)


def _is_observation_and_info(result: object) -> bool:
    """Return whether the result of `reset` is a pair whose second element is a dict or None."""
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        return False
    return result[1] is None or isinstance(result[1], dict)


def _find_mask(observation: object, info: object) -> Mask | None:
    """Return the action mask in the observation, or else the one in the info, or else None."""
    for container in (observation, info):
        if isinstance(container, dict) and MASK_KEY in container:
            return tuple(map(bool, container[MASK_KEY]))
    return None
