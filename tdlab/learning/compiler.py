"""Compiling the loop with numba. This is the only module that imports it.

`python -m tdlab.learning.compiler METHOD...` fills the cache, which is how the app gets a method
compiled without stalling its own keys.
"""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

from tdlab.envs.loading import load_world
from tdlab.learning.catalogue import METHODS, Method, read_spec
from tdlab.learning.compilable import MARKED
from tdlab.learning.loop import Goal, Loop, make_loop
from tdlab.learning.memory import Memory
from tdlab.learning.policies import Policy
from tdlab.learning.task import task_for

# `_nrt` is private. It turns off reference counting, which costs 20× on tuples of arrays.
OPTIONS = {"_nrt": False, "boundscheck": True, "error_model": "numpy"}

_inline = register_jitable(forceinline=True, **OPTIONS)
for _function in MARKED:
    _inline(_function)


@cache
def _sources() -> str:
    """numba notices an edit only to the file that holds the loop, so the loop closes over this."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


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


def compile_loop(method: Method) -> Loop:
    """From the cache if that is sound, and into it if there is room. Neither is needed."""
    loop = make_loop(method, _sources(), _inline)
    # A cache file for each method: two processes that write one index can mix its entries up.
    loop.__qualname__ = name = f"loop_{method.name.replace('-', '_')}"
    example = Memory(
        task_for(load_world("walk"), Policy("uniform"), 1.0), read_spec(method.name), seed=0, init=0.0
    )
    signature = tuple(map(numba.typeof, example.arguments(Goal(0, 0, 0, 0))))
    dispatcher: Any = None
    with suppress(OSError, RuntimeError):  # the second is for nowhere to keep a cache
        dispatcher = numba.njit(loop, cache=True, nogil=True, **OPTIONS)
        with _sealed(Path(dispatcher.stats.cache_path), name):
            dispatcher.compile(signature)
    if not (dispatcher and dispatcher.signatures):
        dispatcher = numba.njit(loop, nogil=True, **OPTIONS)
        dispatcher.compile(signature)
    dispatcher.disable_compile()  # an argument of another type is a bug, not a reason to compile again
    compiled: Loop = dispatcher
    return compiled


@contextmanager
def _sealed(folder: Path, name: str) -> Iterator[None]:
    """numba would run damaged machine code. So its files are kept only while they match their checksum."""
    stem = f"{name}-*.py{sys.version_info.major}{sys.version_info.minor}"
    seal = folder / f"{stem.replace('-*', '')}.sha256"

    def files() -> list[Path]:
        return sorted(folder.glob(f"*{stem}.*nb[ic]"))

    def checksum() -> bytes:
        return hashlib.sha256(b"".join([_sources().encode(), *map(Path.read_bytes, files())])).digest()

    sealed = seal.read_bytes() if seal.exists() else b""
    if sealed != checksum():
        for file in files():
            file.unlink(missing_ok=True)
    yield
    if sealed != (now := checksum()):
        seal.write_bytes(now)


if __name__ == "__main__":
    load_without_blas()
    for _name in sys.argv[1:]:
        with suppress(Exception):  # whoever asked will try too, and report it
            compile_loop(METHODS[_name])
        print(_name, flush=True)
