"""A package called `gym`, made out of Gymnasium, for programs that were written before it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any
from unittest.mock import patch

import gymnasium
import numpy as np

from tdlab.watching.running.environments import OldProgramEnv

# numpy has removed these names, which programs of that age use.
OLD_NUMPY_NAMES = {
    **{"float": float, "int": int, "object": object, "str": str, "bool8": np.bool_, "float_": np.float64},
    **{"Inf": np.inf, "infty": np.inf, "NINF": -np.inf, "NaN": np.nan, "product": np.prod},
}


def _in_gymnasium(name: str) -> str:
    return "gymnasium" + name.removeprefix("gym") if name.partition(".")[0] == "gym" else name


def _register(id: str, entry_point: Any = None, **options: Any) -> None:
    if isinstance(entry_point, str):
        entry_point = _in_gymnasium(entry_point)
    gymnasium.register(id, entry_point, **options)


class _RewardWrapper(gymnasium.RewardWrapper[Any, Any]):
    """Unlike Gymnasium's, it takes four values from `step` as well as five."""

    def step(self, action: Any) -> Any:
        state, reward, *rest = self.env.step(action)
        return state, self.reward(reward), *rest


class _ObservationWrapper(gymnasium.ObservationWrapper[Any, Any, Any]):
    """Unlike Gymnasium's, it works with either API."""

    def reset(self, **options: Any) -> Any:
        if isinstance(self.unwrapped, OldProgramEnv):
            return self.observation(self.env.reset(**options))
        return super().reset(**options)

    def step(self, action: Any) -> Any:
        state, *rest = self.env.step(action)
        return self.observation(state), *rest


class _GymFinder(MetaPathFinder, Loader):
    """Gives each module of `gym` the contents of Gymnasium's, apart from a few replacements."""

    def __init__(self, replacements: dict[str, Any]) -> None:
        self._replacements = replacements

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] == "gym" and find_spec(_in_gymnasium(name)):
            return ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        original = import_module(_in_gymnasium(module.__name__))

        def attribute(name: str) -> Any:
            if name in self._replacements:
                return self._replacements[name]
            value = getattr(original, name)
            is_submodule = isinstance(value, ModuleType) and value.__name__ == f"{original.__name__}.{name}"
            return import_module(f"{module.__name__}.{name}") if is_submodule else value

        vars(module)["__getattr__"] = attribute


@contextmanager
def old_gym(make: Callable[..., Any]) -> Iterator[None]:
    """Let `import gym` work, with this function as its `make`."""
    replacements = {
        "make": make,
        "register": _register,
        "RewardWrapper": _RewardWrapper,
        "ObservationWrapper": _ObservationWrapper,
        "Monitor": lambda env, *arguments, **options: env,
        "set_level": lambda level: None,
    }
    with patch.object(sys, "meta_path", [_GymFinder(replacements), *sys.meta_path]):
        vars(np).update(OLD_NUMPY_NAMES)
        try:
            yield
        finally:
            for name in OLD_NUMPY_NAMES:
                vars(np).pop(name, None)
            for name in [name for name in sys.modules if name.partition(".")[0] == "gym"]:
                del sys.modules[name]
