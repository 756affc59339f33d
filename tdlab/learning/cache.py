"""Where compiled loops are kept, and whether one is there. Asking does not load the compiler."""

import hashlib
import inspect
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time

from tdlab.learning.algorithm import Algorithm

_HERE = Path(__file__).resolve().parent
CHECKSUM = "checksum"
DRAFT = "draft-"
DAY = 24 * 60 * 60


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


def entry_for(algorithm: Algorithm) -> Path:
    """Return the folder that holds this version of the algorithm's compiled loop."""
    return folder() / f"{name_of(algorithm)}-{sources(algorithm)[:16]}"


def has(algorithm: Algorithm) -> bool:
    return (entry_for(algorithm) / CHECKSUM).exists()


def _checksum(entry: Path) -> bytes:
    files = sorted(entry.glob("*/*.nb[ic]"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest().encode()


@contextmanager
def opened(algorithm: Algorithm) -> Iterator[Path]:
    """Yield a folder for numba to load the loop from, or else to compile it into.

    A new loop is compiled in a private folder, which is then renamed into place. So there is no lock, and
    a process that is suspended or killed holds nobody up. numba would run damaged code, so an entry is
    used only while it matches its checksum.
    """
    entry = entry_for(algorithm)
    if has(algorithm) and (entry / CHECKSUM).read_bytes() == _checksum(entry):
        yield entry
        return
    _remove_outdated(algorithm)
    with TemporaryDirectory(prefix=DRAFT, dir=folder(), ignore_cleanup_errors=True) as draft:
        yield Path(draft)
        Path(draft, CHECKSUM).write_bytes(_checksum(Path(draft)))
        with suppress(OSError):  # Another process may have finished first.
            Path(draft).rename(entry)


def _remove_outdated(algorithm: Algorithm) -> None:
    """Remove every entry for this algorithm, and any draft that a killed process left a day ago or more."""
    abandoned = [path for path in folder().glob(f"{DRAFT}*") if time() - path.stat().st_mtime > DAY]
    for path in (*folder().glob(f"{name_of(algorithm)}-*"), *abandoned):
        shutil.rmtree(path, ignore_errors=True)
