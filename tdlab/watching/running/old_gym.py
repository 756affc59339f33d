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
        "Monitor": lambda env, *arguments, **options: env,
        "set_level": lambda level: None,
    }
    with (
        patch.object(sys, "meta_path", [_GymFinder(replacements), *sys.meta_path]),
        patch.dict(vars(np), OLD_NUMPY_NAMES),
    ):
        try:
            yield
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "gym"]:
                del sys.modules[name]
