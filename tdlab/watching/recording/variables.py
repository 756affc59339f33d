"""Finding a running program's variables, by looking at the frames that have called the environment."""

import sys
import sysconfig
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FrameType, FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tdlab.watching.recording.tables import NUMBERS

MAX_DEPTH = 3  # This reaches `trainer.agent.config.alpha`.
MAX_ITEMS = 20  # A dictionary with no more items than this may be a group of settings or of tables.
_LIBRARY_FOLDERS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    str(Path(__file__).parents[2]),  # This is tdlab itself.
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
        self._innermost: FrameType | None = None
        self.codes: dict[int, CodeType] = {}  # These are keyed by id, since hashing code is slow.

    def look_at_callers(self) -> int:
        """Note the user's functions that are running, and return a number for the place of the last call."""
        frame = sys._getframe(1).f_back
        while frame and not is_users_file(frame.f_code.co_filename):
            frame = frame.f_back
        place = hash((id(frame.f_code), frame.f_lasti)) if frame else 0
        if frame is self._innermost:
            return place
        self._innermost = frame
        while frame:
            code = frame.f_code
            if is_users_file(code.co_filename):
                self._scopes[f"<{frame.f_globals.get('__name__')}>"] = frame.f_globals
                if frame.f_locals is not frame.f_globals:
                    self._scopes[code.co_qualname] = frame.f_locals
                self.codes[id(code)] = code
            frame = frame.f_back
        return place

    def value_of(self, variable: Variable) -> Any:
        """Return the variable's value, or None if it does not exist just now."""
        value = self._scopes[variable.scope].get(str(variable.route[0]))
        for name in variable.route[1:]:
            value = _part_of(value, name)
        return value

    def __iter__(self) -> Iterator[tuple[Variable, Any]]:
        """Yield every variable with its value, and the parts of those that are the user's own objects.

        The outermost scopes come first, because their variables last longest. An object that has several
        names gives its parts only under the first.
        """
        opened: dict[int, Any] = {}
        outermost_first = list(self._scopes)[::-1]
        for scope in sorted(outermost_first, key=lambda name: not _is_module(name)):
            for name, value in list(self._scopes[scope].items()):
                if not _is_hidden(name):
                    yield from _with_parts(Variable(scope, (name,)), value, opened)


def _is_hidden(name: object) -> bool:
    """Return whether a name is Python's own, or a notebook's for an earlier result, such as `_` or `_3`."""
    return not isinstance(name, str) or name.startswith("__") or not name.strip("_0123456789")


def _with_parts(variable: Variable, value: Any, opened: dict[int, Any]) -> Iterator[tuple[Variable, Any]]:
    try:
        names = _names_of_parts(value)
    except Exception:  # An object can make even `isinstance` fail. It is not a table or a parameter.
        return
    yield variable, value
    if names and len(variable.route) <= MAX_DEPTH and id(value) not in opened:
        opened[id(value)] = value
        for name in names:
            part = Variable(variable.scope, (*variable.route, name))
            yield from _with_parts(part, _part_of(value, name), opened)


def _names_of_parts(value: Any) -> list[Any]:
    """Return the names of a value's parts that could be settings or tables in their own right."""
    if isinstance(value, NUMBERS):
        return []
    if _is_pair_of_tables(value):
        return [0, 1]
    if isinstance(value, dict):
        keys = list(value) if len(value) <= MAX_ITEMS else []
        return [key for key in keys if isinstance(key, str) and key.isidentifier()]
    if isinstance(value, FunctionType):
        return list(value.__code__.co_freevars) if is_users_file(value.__code__.co_filename) else []
    if isinstance(value, Namespace | SimpleNamespace) or is_users_object(value):
        return [name for name in _attributes_of(value) if not _is_hidden(name)]
    return []


def _is_pair_of_tables(value: Any) -> bool:
    """Return whether a value could hold both tables of double learning, as `Q[0]` and `Q[1]`."""
    if isinstance(value, np.ndarray):
        return value.ndim > 2 and len(value) == 2
    if isinstance(value, dict):
        return value.keys() == {0, 1} and isinstance(value[0], np.ndarray) and value[0].ndim > 1
    return type(value) in (list, tuple) and len(value) == 2 and isinstance(value[0], dict | list | np.ndarray)


def _attributes_of(value: Any) -> list[str]:
    """Return the names of an object's attributes, slots and fields."""
    names = list(getattr(type(value), "_fields", ()))
    with suppress(AttributeError):
        names += object.__getattribute__(value, "__dict__")
    for kind in type(value).__mro__:
        names += [name for name, member in vars(kind).items() if isinstance(member, MemberDescriptorType)]
    return names


def _part_of(value: Any, name: Any) -> Any:
    """Return an item, an attribute or a closure's variable, or None. No `__getattr__` or factory is run."""
    try:
        if isinstance(value, dict):
            return dict.get(value, name)
        if isinstance(name, int):
            return value[name] if isinstance(value, list | tuple | np.ndarray) else None
        if isinstance(value, FunctionType) and value.__closure__:
            return value.__closure__[value.__code__.co_freevars.index(name)].cell_contents
        return vars(value)[name] if isinstance(value, type) else object.__getattribute__(value, name)
    except AttributeError, LookupError, ValueError:
        return None


def is_users_object(value: Any) -> bool:
    """Return whether this is a module or a class that the user wrote, or an instance of such a class."""
    if isinstance(value, ModuleType):
        file = vars(value).get("__file__")
        return isinstance(file, str) and is_users_file(file)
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
