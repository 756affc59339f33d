"""Compiling the loop with numba. This is the only module that imports it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache as cached
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

import numba
import numpy as np
from numba.extending import overload, register_jitable

from tdlab.envs.loading import load_world
from tdlab.learning import cache
from tdlab.learning.acting import Exploration
from tdlab.learning.algorithm import Algorithm
from tdlab.learning.calling import Arguments
from tdlab.learning.compilable import MARKED, signed, unsigned
from tdlab.learning.features import basis_of
from tdlab.learning.function import Function
from tdlab.learning.loop import Goal, Loop, make_loop
from tdlab.learning.policies import Policy
from tdlab.learning.task import task_for
from tdlab.learning.values import StepSize
from tdlab.learning.workspace import Tuning, Workspace

# `_nrt` is private. It turns off reference counting, which costs 20× on tuples of arrays.
OPTIONS = {"_nrt": False, "boundscheck": True, "error_model": "numpy", "no_cfunc_wrapper": True}

overload(unsigned, jit_options=OPTIONS | {"forceinline": True})(
    lambda number: lambda number: np.uint64(number)
)
overload(signed, jit_options=OPTIONS | {"forceinline": True})(lambda number: lambda number: np.int64(number))


@cached
def _inline(function: Callable[..., object]) -> None:
    """A method's own indexes are checked. The machinery's come from a world's tables, which are already."""
    checked = not function.__module__.startswith(__package__)
    register_jitable(forceinline=True, **OPTIONS | {"boundscheck": checked})(function)


def _signature(algorithm: Algorithm) -> tuple[Any, ...]:
    function, parameters = None, Arguments(1.0)
    if algorithm.calls_out:
        function = Function((lambda Q: None) if algorithm.on_pairs else (lambda V: None), "")
    else:
        kinds = get_type_hints(algorithm.parameters).values()
        parameters = algorithm.parameters(
            *(StepSize(0.0, False) if kind is StepSize else kind() for kind in kinds)
        )
    task = task_for(load_world("walk"), Policy("uniform"), 1.0)
    basis = basis_of(task.world, "groups", 2) if algorithm.form == "features" else None
    example = Workspace(
        algorithm, task, Tuning(parameters, Exploration(0.0, 0.0)), basis=basis, function=function
    )
    return tuple(map(numba.typeof, example.arguments(Goal(0, 0, 0, 0))))


def compile_loop(algorithm: Algorithm) -> Loop:
    """From the cache if that is sound, and into it if there is room. Neither is needed."""
    for function in MARKED:
        _inline(function)
    # numba notices an edit only to the file that holds the loop, so the loop closes over a hash of them all.
    loop, signature = make_loop(algorithm, cache.sources(algorithm), _inline), _signature(algorithm)
    loop.__qualname__ = cache.name_of(algorithm)  # which names its files
    jit = partial(numba.njit, loop, nogil=not algorithm.calls_out, **OPTIONS)
    dispatcher: Any = None
    with suppress(OSError, RuntimeError):  # the second is for nowhere to keep a cache
        if cache.is_usable():
            with cache.opened(algorithm) as folder:
                with _cache_in(folder):
                    dispatcher = jit(cache=True)
                dispatcher.compile(signature)
    if not (dispatcher and dispatcher.signatures):
        dispatcher = jit()
        dispatcher.compile(signature)
    dispatcher.disable_compile()  # an argument of another type is a bug, not a reason to compile again
    compiled: Loop = dispatcher
    return compiled


@contextmanager
def _cache_in(folder: Path) -> Iterator[None]:
    """For a function that is declared meanwhile. Other users of numba keep their own place."""
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        yield
    finally:
        numba.config.CACHE_DIR = usual
