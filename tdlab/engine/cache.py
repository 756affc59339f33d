"""The folder of compiled loops. Asking what it holds does not load the compiler."""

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

lazy import platformdirs

from tdlab.learning.method import Algorithm

PACKAGE = Path(__file__).resolve().parent.parent
CHECKSUM_FILE = "checksum"
DRAFT_PREFIX = "draft-"
SECONDS_IN_A_DAY = 24 * 60 * 60


@cache
def numba_file() -> Path | None:
    """Return the path of numba's `__init__.py`, or None if numba is not installed."""
    spec = find_spec("numba")
    return Path(spec.origin) if spec and spec.origin else None


@cache
def folder() -> Path:
    """Return the cache's folder. Each install of tdlab has its own, for each version of Python."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tdlab")
    install = hashlib.sha256(os.fsencode(f"{PACKAGE} {sys.version}")).hexdigest()[:12]
    return Path(root, f"loops-{install}")


def is_usable() -> bool:
    """Make the cache's folder if need be, and return whether it can be written to."""
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder(), os.W_OK)


def name_of(algorithm: Algorithm) -> str:
    """Return a name for the algorithm's loop that suits both a function and a file."""
    return "loop_" + re.sub(r"\W", "_", algorithm.key)


def entry_for(algorithm: Algorithm) -> Path:
    """Return the folder for the algorithm's loop. Its name changes whenever the loop's source does."""
    rule_folder = Path(inspect.getfile(algorithm.rule.function)).resolve().parent
    return folder() / f"{name_of(algorithm)}-{_source_hash(rule_folder)}"


def has(algorithm: Algorithm) -> bool:
    return (entry_for(algorithm) / CHECKSUM_FILE).exists()


@contextmanager
def opened(algorithm: Algorithm) -> Iterator[Path]:
    """Yield a folder for numba to load the loop from, or else to compile it into.

    A new loop is compiled in a private folder, which is then renamed into place. So there is no lock, and
    a process that is suspended or killed holds nobody up. numba would run damaged code, so an entry is
    used only while it matches its checksum.
    """
    entry = entry_for(algorithm)
    if has(algorithm) and (entry / CHECKSUM_FILE).read_bytes() == _checksum(entry):
        yield entry
        return
    _remove_outdated(algorithm)
    with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder(), ignore_cleanup_errors=True) as name:
        draft = Path(name)
        yield draft
        (draft / CHECKSUM_FILE).write_bytes(_checksum(draft))
        with suppress(OSError):  # Another process may have finished first.
            draft.rename(entry)


@cache
def _source_hash(rule_folder: Path) -> str:
    """Hash all that a loop is made from. numba itself would notice an edit only to the loop's own file."""
    sources = [PACKAGE / "compilable.py", PACKAGE / "engine" / "compiler.py"]
    sources += sorted((PACKAGE / "learning").glob("*.py")) + sorted(rule_folder.glob("*.py"))
    # numba rejects its files if either of these has been reinstalled, even with the same contents.
    install_times = [
        file.stat().st_mtime for file in (PACKAGE / "learning" / "loop.py", numba_file()) if file
    ]
    contents = [repr(install_times).encode(), *map(Path.read_bytes, sources)]
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]


def _checksum(entry: Path) -> bytes:
    files = sorted(entry.glob("*/*.nb[ic]"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest().encode()


def _remove_outdated(algorithm: Algorithm) -> None:
    """Remove every entry for this algorithm, and any draft that a killed process left a day ago or more."""
    outdated = list(folder().glob(f"{name_of(algorithm)}-*"))
    for draft in folder().glob(f"{DRAFT_PREFIX}*"):
        with suppress(FileNotFoundError):  # Its owner may have just renamed it.
            if time() - draft.stat().st_mtime > SECONDS_IN_A_DAY:
                outdated.append(draft)
    for path in outdated:
        shutil.rmtree(path, ignore_errors=True)
