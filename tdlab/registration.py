"""Registering the built-in worlds with Gymnasium, whichever of tdlab and Gymnasium is imported first.

Importing Gymnasium only to register would add a third to the time before the first frame.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

lazy import gymnasium

lazy from tdlab.envs.adapters.environment import WorldEnv
lazy from tdlab.envs.catalogue import WORLDS
lazy from tdlab.envs.loading import load_world


def register_worlds() -> None:
    """Register the built-in worlds now if Gymnasium has been imported, or else as soon as it is."""
    if "gymnasium" in sys.modules:
        _register_now()
    else:
        sys.meta_path.insert(0, _GymnasiumFinder())


def make_environment(world: str, render_mode: None = None, **options: object) -> WorldEnv:
    """Return a built-in world as a Gymnasium environment. `gymnasium.make` calls this with its keywords."""
    return WorldEnv(load_world(world, options))


def _register_now() -> None:
    """Register each built-in world under an id such as `tdlab/Gridworld-v0`."""
    for built_in in WORLDS.values():
        gymnasium.register(
            f"tdlab/{built_in.gymnasium_name}-v0",
            entry_point="tdlab.registration:make_environment",
            kwargs={"world": built_in.name},
        )


class _RegisteringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        """Run Gymnasium's module as usual, and then register the built-in worlds with it."""
        super().exec_module(module)
        _register_now()


class _GymnasiumFinder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Give Gymnasium a loader that also registers the worlds. Other imports go to the next finder."""
        if name != "gymnasium":
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _RegisteringLoader(name, spec.origin)
        return spec
