"""Compiling the loop with numba. This is the only module that imports it."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

import numba
import numpy as np
from numba.extending import overload, register_jitable

from tdlab.envs.loading import load_world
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


@cache
def _inline(function: Callable[..., object]) -> None:
    """A method's own indexes are checked. The machinery's come from a world's tables, which are already."""
    checked = not function.__module__.startswith(__package__)
    register_jitable(forceinline=True, **OPTIONS | {"boundscheck": checked})(function)


def _sources(algorithm: Algorithm) -> str:
    """numba notices an edit only to the file that holds the loop, so the loop closes over this."""
    folders = {Path(__file__).parent, Path(inspect.getfile(algorithm.rule)).parent}
    paths = sorted(path for folder in folders for path in folder.glob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()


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


def load_without_blas() -> None:
    """numba spends a fifth of a second importing scipy's BLAS, which the loop does not use.

    Hiding it also hides it from any other user of numba, so this is for tdlab's own commands.
    """
    probe = "scipy.linalg.cython_blas"
    if probe not in sys.modules:
        sys.modules[probe] = None  # type: ignore[assignment]
        try:
            import numba.np.arraymath  # noqa: F401
        finally:
            del sys.modules[probe]


def compile_loop(algorithm: Algorithm) -> Loop:
    """From the cache if that is sound, and into it if there is room. Neither is needed."""
    for function in MARKED:
        _inline(function)
    sources, signature = _sources(algorithm), _signature(algorithm)
    loop = make_loop(algorithm, sources, _inline)
    # A cache file for each method: two processes that write one index can mix its entries up.
    loop.__qualname__ = name = "loop_" + re.sub(r"\W", "_", algorithm.key)
    dispatcher: Any = None
    with suppress(OSError, RuntimeError):  # the second is for nowhere to keep a cache
        dispatcher = numba.njit(loop, cache=True, nogil=not algorithm.calls_out, **OPTIONS)
        with _sealed(Path(dispatcher.stats.cache_path), name, sources):
            dispatcher.compile(signature)
    if not (dispatcher and dispatcher.signatures):
        dispatcher = numba.njit(loop, nogil=not algorithm.calls_out, **OPTIONS)
        dispatcher.compile(signature)
    dispatcher.disable_compile()  # an argument of another type is a bug, not a reason to compile again
    compiled: Loop = dispatcher
    return compiled


@contextmanager
def _sealed(folder: Path, name: str, sources: str) -> Iterator[None]:
    """numba would run damaged machine code. So its files are kept only while they match their checksum."""
    stem = f"{name}-*.py{sys.version_info.major}{sys.version_info.minor}"
    seal = folder / f"{stem.replace('-*', '')}.sha256"

    def files() -> list[Path]:
        return sorted(folder.glob(f"*{stem}.*nb[ic]"))

    def checksum() -> bytes:
        return hashlib.sha256(b"".join([sources.encode(), *map(Path.read_bytes, files())])).digest()

    sealed = seal.read_bytes() if seal.exists() else b""
    if sealed != checksum():
        for file in files():
            file.unlink(missing_ok=True)
    yield
    if sealed != (now := checksum()):
        seal.write_bytes(now)
