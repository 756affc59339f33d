"""Registering the built-in worlds with Gymnasium, whichever of the two is imported first.

Importing Gymnasium only to register would add a third to the time before the first frame.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


def register_worlds() -> None:
    if "gymnasium" in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


def _register() -> None:
    import gymnasium

    from tdlab.envs.catalogue import WORLDS

    for row in WORLDS.values():
        gymnasium.register(
            f"tdlab/{row.gymnasium_name}-v0",
            "tdlab.envs.adapters.environment:WorldEnv",
            kwargs={"world": row.name},
        )


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _register()


class _AfterGymnasium:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "gymnasium" else None
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec
