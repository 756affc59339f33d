"""Finding a running program's variables, by looking at the frames that have called the environment."""

import sys
import sysconfig
from argparse import Namespace
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import tdlab

MAX_DEPTH = 3  # This reaches `trainer.agent.config.alpha`.
MAX_ITEMS = 20  # A dictionary with no more items than this may be a group of settings or of tables.
_LIBRARY_FOLDERS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    str(Path(tdlab.__file__).parent),
    "<frozen",
)


@cache
def is_users_file(file: str) -> bool:
    return not file.startswith(_LIBRARY_FOLDERS)


def _is_module(scope: str) -> bool:
    return scope.startswith("<")


class Variable(NamedTuple):
    """The way to a value: the function that holds it, and a name there followed by any attributes or keys."""

    scope: str  # This is the name of a function, or that of a module in angle brackets.
    route: tuple[str | int, ...]

    @property
    def name(self) -> str:
        """How the program would write it, such as `agent.Q`."""
        first, *rest = self.route
        return str(first) + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in rest)

    @property
    def qualified_name(self) -> str:
        """Its name, after that of any function that it is local to."""
        return self.name if _is_module(self.scope) else f"{self.scope}.{self.name}"

    @property
    def last_name(self) -> str:
        return next(part for part in reversed(self.route) if isinstance(part, str))


class Scopes:
    """The latest local variables of each of the user's functions, which outlast the function's return."""

    def __init__(self) -> None:
        self._scopes: dict[str, Mapping[str, Any]] = {}
        self.codes: set[CodeType] = set()

    def add(self, name: str, variables: Mapping[str, Any]) -> None:
        self._scopes[name] = variables

    def look_at_callers(self) -> None:
        frame = sys._getframe(1).f_back
        while frame:
            code = frame.f_code
            if is_users_file(code.co_filename):
                self._scopes[f"<{frame.f_globals.get('__name__')}>"] = frame.f_globals
                if frame.f_locals is not frame.f_globals:
                    self._scopes[code.co_qualname] = frame.f_locals
                self.codes.add(code)
            frame = frame.f_back

    def value_of(self, variable: Variable) -> Any:
        """Return the variable's value, or None if it does not exist just now."""
        value: Any = self._scopes[variable.scope]
        try:
            for part in variable.route:
                is_item = isinstance(part, int) or not hasattr(value, "__dict__") or isinstance(value, dict)
                value = value[part] if is_item else vars(value)[part]
        except LookupError, TypeError:
            return None
        return value

    def __iter__(self) -> Iterator[tuple[Variable, Any]]:
        """Yield every variable with its value, and the parts of those that are the user's own objects.

        The outermost scopes come first, because their variables last longest.
        """
        outermost_first = list(self._scopes)[::-1]
        for scope in sorted(outermost_first, key=lambda name: not _is_module(name)):
            for name, value in list(self._scopes[scope].items()):
                if not name.startswith("_") and not isinstance(value, ModuleType | FunctionType):
                    yield from _with_parts(Variable(scope, (name,)), value)


def _with_parts(variable: Variable, value: Any) -> Iterator[tuple[Variable, Any]]:
    yield variable, value
    if len(variable.route) <= MAX_DEPTH:
        for name, part in _parts_of(value).items():
            yield from _with_parts(variable._replace(route=(*variable.route, name)), part)


def _parts_of(value: Any) -> Mapping[Any, Any]:
    """Return the parts of a value that could be settings or tables in their own right."""
    if isinstance(value, dict):
        has_named_items = len(value) <= MAX_ITEMS and all(isinstance(key, str) for key in value)
        return dict(value) if has_named_items else {}
    is_pair = isinstance(value, list | tuple) or (getattr(type(value), "ndim", None) and value.ndim == 3)
    if is_pair and len(value) == 2:  # Double learning may keep its two tables together.
        return dict(enumerate(value))
    if isinstance(value, Namespace | SimpleNamespace) or is_users_object(value):
        return dict(getattr(value, "__dict__", {}))
    return {}


def is_users_object(value: Any) -> bool:
    """Return whether this is a class that the user wrote, or an instance of one."""
    kind = value if isinstance(value, type) else type(value)
    if kind.__module__ in sys.stdlib_module_names:
        return False
    module = sys.modules.get(kind.__module__)
    return is_users_file(getattr(module, "__file__", None) or "")


def constants_in(code: CodeType) -> Iterator[Any]:
    """Yield the constants written in some code, and in the functions and classes that it defines."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from constants_in(constant)
        elif isinstance(constant, tuple):  # The defaults of a function's arguments are kept in one.
            yield from constant
        else:
            yield constant
