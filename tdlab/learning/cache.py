"""Where compiled loops are kept, and whether one is there. Asking does not load the compiler."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tdlab.learning.algorithm import Algorithm

_HERE = Path(__file__).resolve().parent


@cache
def compiler_file() -> Path | None:
    """None where numba is not installed."""
    spec = find_spec("numba")
    return Path(spec.origin) if spec and spec.origin else None


@cache
def folder() -> Path:
    """One for each install and each Python."""
    import platformdirs

    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tdlab")
    return Path(root, "loops-" + hashlib.sha256(os.fsencode(f"{_HERE} {sys.version}")).hexdigest()[:12])


def is_usable() -> bool:
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder(), os.W_OK)


def name_of(algorithm: Algorithm) -> str:
    return "loop_" + re.sub(r"\W", "_", algorithm.key)


@cache
def _digest(*folders: Path) -> str:
    paths = sorted({path for folder in folders for path in folder.glob("*.py")})
    installed = [file.stat().st_mtime for file in (_HERE / "loop.py", compiler_file()) if file]
    return hashlib.sha256(b"".join([repr(installed).encode(), *map(Path.read_bytes, paths)])).hexdigest()


def sources(algorithm: Algorithm) -> str:
    """A hash of all that its loop is made from."""
    return _digest(_HERE, Path(inspect.getfile(algorithm.rule)).resolve().parent)


def _seal(algorithm: Algorithm) -> Path:
    return folder() / f"{name_of(algorithm)}.seal"


def _sealed_with(algorithm: Algorithm) -> bytes:
    try:
        return _seal(algorithm).read_bytes()
    except OSError:
        return b""


def has(algorithm: Algorithm) -> bool:
    return _sealed_with(algorithm).startswith(sources(algorithm).encode())


@contextmanager
def sealed(algorithm: Algorithm) -> Iterator[None]:
    """One process at a time. numba would run damaged code, so its files stay only while they match."""
    from filelock import FileLock

    def files() -> list[Path]:
        return sorted(folder().glob(f"*/*{name_of(algorithm)}-*.nb[ic]"))

    def checksum() -> bytes:
        found = hashlib.sha256(b"".join(map(Path.read_bytes, files())))
        return (sources(algorithm) + found.hexdigest()).encode()

    with FileLock(_seal(algorithm).with_suffix(".lock")):
        if _sealed_with(algorithm) != checksum():
            for file in (_seal(algorithm), *files()):
                file.unlink(missing_ok=True)
        yield
        if _sealed_with(algorithm) != (now := checksum()):
            _seal(algorithm).write_bytes(now)
