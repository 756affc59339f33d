"""Making a method from a user's file or function. Loading a file runs it."""

import inspect
import io
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from tdlab.errors import InputError
from tdlab.files import read_text, reading
from tdlab.user_methods.function import UserFunction, describe_error
from tdlab.user_methods.method import UserMethod, method_of
from tdlab.user_methods.neighbours import builtins_for_folder
from tdlab.user_methods.repeatability import check_repeatable
from tdlab.user_methods.watchdog import time_limit

# It matches text such as "mine.py:alpha=0.5". The groups are the file's name and any settings.
METHOD_FILE = re.compile(r"(?is)\s*(.+\.py)\s*(?::(.*))?")
SECONDS_TO_LOAD = 10.0  # The file's own imports may be slow.
MAX_FILE_LENGTH = 200_000  # characters


def method_from_file(name: str) -> UserMethod:
    with reading(Path(name)):
        text = read_text(Path(name))
    return method_from_text(name, text)


def method_from_text(name: str, text: str) -> UserMethod:
    """Run this text as the file of that name. The same text in the same folder gives the same method."""
    return _load(name, text, Path(name).resolve().parent)


@lru_cache(maxsize=16)
def method_from_function(update: Callable[..., object]) -> UserMethod:
    wrapped = inspect.unwrap(getattr(update, "func", update))  # It may be decorated, or a partial.
    code = getattr(wrapped, "__code__", None)
    function = UserFunction(update, code.co_filename if code else "")
    check_repeatable(function)
    return method_of(function, getattr(update, "__name__", "update"))


@lru_cache(maxsize=16)
def _load(name: str, text: str, folder: Path) -> UserMethod:
    if len(text) > MAX_FILE_LENGTH:
        raise InputError(
            f"{name} has {len(text):,} characters; the limit for a method is {MAX_FILE_LENGTH:,}."
        )
    module = _run_as_module(name, text, folder)
    with reading(Path(name)):
        update = vars(module).get("update")
        if not callable(update):
            raise InputError("It has no function named update. tdlab starter writes one to fill in.")
        function = UserFunction(update, name, text)
        check_repeatable(function)
        return method_of(function, name)


def _run_as_module(name: str, text: str, folder: Path) -> ModuleType:
    """Run a file's text as a module that is not `__main__`, and hide what it prints."""
    module = ModuleType(f"tdlab_user_{Path(name).stem}")
    vars(module).update(
        __file__=name, __builtins__=builtins_for_folder(folder), input=_refuse_input, breakpoint=_refuse_input
    )
    del module.__spec__  # If it is None, Python warns whenever it reads the file for a traceback.
    del module.__loader__
    sys.modules[module.__name__] = module  # A dataclass looks its module up there.
    try:
        with time_limit(name, SECONDS_TO_LOAD), redirect_stdout(io.StringIO()):
            exec(compile(text, name, "exec", dont_inherit=True), vars(module))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # The user's code can raise anything.
        raise InputError(f"{describe_error(error, name, text)}.") from error
    return module


def _refuse_input(*_: object) -> NoReturn:
    raise RuntimeError("tdlab has the keyboard, so a method cannot ask for input")
