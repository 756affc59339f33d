"""Compiling the loop with numba. This is the only module that imports numba."""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache as run_once
from functools import wraps
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.errors import TypingError
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, overload, overload_method, register_jitable

from tdlab import compilable, learning
from tdlab.engine import cache
from tdlab.envs.loading import load_world
from tdlab.errors import MethodError
from tdlab.learning.basis import basis_of
from tdlab.learning.environment import NO_SCRIPT
from tdlab.learning.loop import Limits, Loop, make_loop
from tdlab.learning.method import Algorithm
from tdlab.learning.policies import Policy
from tdlab.learning.task import task_for
from tdlab.learning.values import StepSize
from tdlab.learning.workspace import Tuning, Workspace

# `_nrt` is private. It turns off reference counting, which makes tuples of arrays twenty times as slow.
# Without reference counting, compiled code cannot allocate memory.
OPTIONS = {"_nrt": False, "boundscheck": True, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = OPTIONS | {"forceinline": True}


# Compiled, these functions become casts. `overload` takes a function that returns the new version.
overload(compilable.unsigned, jit_options=INLINED)(lambda number: lambda number: np.uint64(number))
overload(compilable.non_negative, jit_options=INLINED)(lambda number: lambda number: np.uint64(number))
overload(compilable.signed, jit_options=INLINED)(lambda number: lambda number: np.int64(number))


def compile_loop(algorithm: Algorithm) -> Loop:
    """Return the algorithm's compiled loop. It uses the cache where it can, and works without one."""
    _register_marked_code()
    loop = make_loop(algorithm, inline=_register_function)
    loop.__qualname__ = cache.name_of(algorithm)  # numba names its files after this.
    signature = _signature(algorithm)
    calls_python = _example_workspace(algorithm).caller is not None
    options = OPTIONS | {"nogil": not calls_python}

    dispatcher: Any = None
    try:
        with suppress(OSError, RuntimeError):  # numba raises the second if it has nowhere to keep a cache.
            if cache.is_usable():
                with cache.opened(algorithm) as folder:
                    with _numba_caching_in(folder):
                        dispatcher = numba.njit(loop, cache=True, **options)
                    dispatcher._cache._index_key = _cache_key
                    dispatcher.compile(signature)
        if not (dispatcher and dispatcher.signatures):
            dispatcher = numba.njit(loop, **options)
            dispatcher.compile(signature)
    except TypingError as error:
        raise MethodError(_describe(error, algorithm)) from error
    dispatcher.disable_compile()  # An argument of another type is a bug, and not a reason to compile again.
    compiled: Loop = dispatcher
    return compiled


def _cache_key(signature: Any, code_generator: Any) -> tuple[Any, Any]:
    """Return the key of a loop within its folder, whose name already says which source it was made from.

    numba's own key includes a pickle of the loop's closure. That differs between a process that compiled
    loop.py and one that read its bytecode, so the one would not find what the other had cached.
    """
    return signature, code_generator.magic_tuple()


def _register_marked_code() -> None:
    """Tell numba about all that is marked `compilable`. Each part is compiled only if it is called."""
    for function in compilable.FUNCTIONS:
        _register_function(function)
    for marked_class in compilable.CLASSES:
        for name, member in vars(marked_class).items():
            if inspect.isfunction(member) and not name.startswith("__"):
                _register_method(member)


def _checks_indices(function: Callable[..., object]) -> bool:
    """A rule's own indices are checked. Those in tdlab.learning come from tables that are known to fit."""
    return not function.__module__.startswith(learning.__name__)


@run_once
def _register_function[Function: Callable[..., object]](function: Function) -> Function:
    register_jitable(**INLINED | {"boundscheck": _checks_indices(function)})(function)
    return function


@run_once
def _register_method(method: Callable[..., object]) -> None:
    """Give numba this method of a named tuple, under a name that no other method has."""

    @wraps(method)  # numba requires the same signature.
    def get_implementation(*arguments: Any, **keywords: Any) -> Callable[..., object]:
        return method

    options = INLINED | {"boundscheck": _checks_indices(method)}
    overload_method(numba.types.BaseNamedTuple, _full_name(method), jit_options=options)(get_implementation)


def _full_name(method: Callable[..., object]) -> str:
    return f"{method.__module__}.{method.__qualname__}"


class _MethodLookup(AttributeTemplate):  # type: ignore[misc]
    """Lets compiled code call the methods of a named tuple, which it finds by Python's own inheritance."""

    key = numba.types.BaseNamedTuple

    def generic_resolve(self, tuple_type: Any, name: str) -> Any:
        method = getattr(tuple_type.instance_class, name, None)
        if not inspect.isfunction(method):
            return None
        return self.context.resolve_getattr(tuple_type, _full_name(method))


infer_getattr(_MethodLookup)


@run_once
def _example_workspace(algorithm: Algorithm) -> Workspace:
    """Return a small workspace for the algorithm. The types of its arrays are the same in every world."""
    rule = algorithm.rule
    blanks = [StepSize(0.0) if kind is StepSize else kind() for kind in rule.parameter_types.values()]
    task = task_for(load_world("walk"), Policy("uniform"), 1.0)
    return Workspace(
        algorithm.method,
        task,
        Tuning(rule, rule.parameters(*blanks)),
        basis=basis_of(task.world, "groups", 2) if algorithm.has_features else None,
        is_off_policy=algorithm.is_off_policy,
    )


def _signature(algorithm: Algorithm) -> tuple[Any, ...]:
    arguments = (*_example_workspace(algorithm).arguments(), Limits(), NO_SCRIPT)
    return tuple(numba.typeof(argument) for argument in arguments)


def _describe(error: TypingError, algorithm: Algorithm) -> str:
    """Pick out the innermost cause and place from numba's report, which is many pages long."""
    report = str(error)
    causes = re.findall(r"Failed in nopython mode pipeline.*\n\s*(.+)", report)
    places = re.findall(r'File "(.+)", line (\d+)', report)
    name = algorithm.rule.function.__name__
    where = f" at {Path(places[0][0]).name} line {places[0][1]}" if places else ""
    cause = causes[-1][:200] if causes else "numba could not work out its types"
    advice = "Fix that, or remove the decorator."
    return f"{name} is marked @compilable, but cannot be compiled{where}: {cause}. {advice}"


@contextmanager
def _numba_caching_in(folder: Path) -> Iterator[None]:
    """Make numba use this folder for the functions that are declared meanwhile, and for no others."""
    usual_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = usual_folder
