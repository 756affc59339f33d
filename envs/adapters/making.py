"""Making copies of a user's Gymnasium environment, from its id or from an instance."""

import ast
import copy
import os
import sys
import warnings
from typing import Any

import gymnasium as gym

from tdlab.envs.adapters.observations import DISCRETE_SPACES_ADVICE
from tdlab.envs.adapters.seeding import fixed_randomness
from tdlab.errors import InputError, PrivateError, quote

# Gymnasium has no exception types for these failures, so they are recognised by their text.
OLD_GYM_MESSAGES = ("No module named 'gym'", "Gym is incompatible")

_instances: dict[str, gym.Env[Any, Any]] = {}  # The environments that were passed in as objects, by name.


def parse_argument(text: str) -> object:
    """Convert the text of a `--set` value to a Python value. Text that is not a literal stays as it is."""
    word = text.lower()
    if word in ("true", "yes", "on"):
        return True
    if word in ("false", "no", "off"):
        return False
    if word == "none":
        return None
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        return text


def old_api_error(name: str, evidence: str) -> InputError:
    """Make the error for an environment that is written for `gym`, with the evidence that it is."""
    return InputError(
        f"{name} is written for the old gym API: {evidence}. "
        "In Gymnasium's, the class extends gymnasium.Env, "
        "reset(seed=None, options=None) returns (observation, info), "
        "and step returns (observation, reward, terminated, truncated, info)."
    )


def environment_error(message: str) -> PrivateError:
    """Make the error for an exception from the environment's own code, whose text may name any file."""
    return PrivateError(message, "The environment has failed.")


def register_instance(env: gym.Env[Any, Any]) -> str:
    """Store a copy of an environment as it is now, and return a name by which `make_copy` can copy it.

    The caller's instance is therefore never stepped.
    """
    kind = env.spec.id if env.spec else type(env.unwrapped).__name__
    name = f"{kind} (object {len(_instances) + 1})"
    try:
        _instances[name] = copy.deepcopy(env)
    except Exception as error:
        raise InputError(
            f"Each learner needs a copy of the environment, and it cannot be copied: {error}"
        ) from error
    return name


def make_copy(name: str, arguments: dict[str, Any]) -> gym.Env[Any, Any]:
    """Return a new environment, given a Gymnasium id or a name from `register_instance`."""
    if name in _instances:
        return copy.deepcopy(_instances[name])
    names_a_module = ":" in name
    if names_a_module and os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        with warnings.catch_warnings(action="ignore"):
            return _make_seeded(name, arguments)
    except Exception as error:  # The user's code may raise anything.
        raise _creation_error(name, error) from error


def _make_seeded(name: str, arguments: dict[str, Any]) -> gym.Env[Any, Any]:
    """Make the environment from fixed random draws, so that a random layout is always the same one."""
    make = fixed_randomness()(gym.make)
    arguments = arguments | {"disable_env_checker": True}
    module_count = len(sys.modules)
    env = make(name, **arguments)
    if len(sys.modules) != module_count:
        # An import may have drawn random numbers, and it will not do so for the next copy.
        env = make(name, **arguments)
    return env


def _creation_error(name: str, error: Exception) -> InputError:
    """Turn an exception from `gymnasium.make` into an error that tells the user its cause."""
    registered_with_old_gym = isinstance(error, gym.error.UnregisteredEnv) and "gym" in sys.modules
    if registered_with_old_gym or any(message in str(error) for message in OLD_GYM_MESSAGES):
        return old_api_error(name, "it imports gym, and not gymnasium")
    cause, _, _ = str(error).partition(" was raised from the environment creator")
    message = f"Gymnasium could not make {quote(name)}: {cause.replace('`', '')}"
    if isinstance(error, gym.error.DependencyNotInstalled):
        message += f" {DISCRETE_SPACES_ADVICE}."
    return environment_error(message)
