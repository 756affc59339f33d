"""Letting a user's method file import the files beside it, without mixing them up with anyone else's.

Python keeps one module for each name, so two students who each have a `helper.py` would share the first
one. Here each method file gets a private package, and `import helper` is redirected into it.
"""

import builtins
import sys
from collections.abc import Mapping, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, module_from_spec
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

PREFIX = "tdlab_user_folder_"
_package_numbers = count()


def builtins_for_folder(folder: Path) -> dict[str, Any]:
    """Return the built-in names for code whose `import` statements should look in this folder first."""
    spec = ModuleSpec(f"{PREFIX}{next(_package_numbers)}", None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    package = sys.modules[spec.name] = module_from_spec(spec)

    def import_module(
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        top_name = name.partition(".")[0]
        if level or not _is_in_folder(top_name, folder):
            return builtins.__import__(name, globals, locals, fromlist or (), level)
        module = builtins.__import__(f"{spec.name}.{name}", globals, locals, fromlist or (), 0)
        return module if fromlist else sys.modules[f"{spec.name}.{top_name}"]

    names = vars(builtins) | {"__import__": import_module}
    vars(package)["__builtins__"] = names
    if _Finder not in map(type, sys.meta_path):
        sys.meta_path.insert(0, _Finder())
    return names


def _is_in_folder(name: str, folder: Path) -> bool:
    if name in sys.stdlib_module_names:
        return False
    spec = PathFinder.find_spec(name, [str(folder)])
    if spec is None:
        return False
    # As in Python itself, a folder with no __init__.py gives way to an installed package of that name.
    return spec.origin is not None or find_spec(name) is None


class _Loader(SourceFileLoader):
    """Runs a file of the private package with the redirected `import`, so it finds its neighbours too."""

    def exec_module(self, module: ModuleType) -> None:
        package = sys.modules[module.__name__.partition(".")[0]]
        vars(module)["__builtins__"] = vars(package)["__builtins__"]
        super().exec_module(module)


class _Finder(MetaPathFinder):
    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not fullname.startswith(PREFIX):
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(fullname, spec.loader.path)
        return spec
