"""A scratch folder for a program to run in, so that what it saves never replaces the user's files.

This guards against accidents. It is not a sandbox: a program that means to get out can do so.
"""

import builtins
import io
import os
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

# Files past these limits are not copied, but `open` still finds them.
MAX_COPIED_FILES = 300
MAX_COPIED_BYTES = 20_000_000
# Each of these audit events changes the files that its first arguments name. The number says how many.
_CHANGING_EVENTS = {"os.remove": 1, "os.rename": 2, "os.truncate": 1, "shutil.rmtree": 1}

_real_open = open
_guarded_roots: list[Path] = []  # While a program runs, this holds the only folder that it may change.


@contextmanager
def scratch_folder(home: Path) -> Iterator[Path]:
    """Work in a temporary copy of the folder `home`, and divert any writing elsewhere into it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        root = Path(name).resolve()
        folder = root / "work" / (home.name or "files")
        _copy_nearest_files(home, folder)

        def diverted_open(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
            if isinstance(file, str | os.PathLike) and not options.get("opener"):
                file = _divert(Path(file), mode, root, home)
            return _real_open(file, mode, *arguments, **options)

        _install_guard()
        with (
            chdir(folder),
            patch.object(builtins, "open", diverted_open),
            patch.object(io, "open", diverted_open),
            patch.object(tempfile, "tempdir", str(root)),
            patch.object(sys, "dont_write_bytecode", True),
        ):
            _guarded_roots.append(root)
            try:
                yield folder
            finally:
                _guarded_roots.pop()


def _copy_nearest_files(home: Path, folder: Path) -> None:
    """Copy the files of `home`, and then those of its subfolders, until a limit is reached."""
    folder.mkdir(parents=True)
    waiting = deque([home])
    files_left = MAX_COPIED_FILES
    bytes_left = MAX_COPIED_BYTES
    while waiting and files_left:
        with suppress(OSError):
            for path in sorted(waiting.popleft().glob("[!.]*"))[:files_left]:
                files_left -= 1
                copy = folder / path.relative_to(home)
                if path.is_dir() and not folder.is_relative_to(path):
                    copy.mkdir()
                    waiting.append(path)
                elif path.is_file() and path.stat().st_size <= bytes_left:
                    bytes_left -= path.stat().st_size
                    shutil.copyfile(path, copy)


def _divert(path: Path, mode: str, root: Path, home: Path) -> Path:
    """Return the file to open in place of `path`."""
    original = home / path  # This is what the program would open if it ran in its own folder.
    private = path.resolve()
    if private == Path(os.devnull):
        return path
    if not private.is_relative_to(root):
        private = root.joinpath("elsewhere", *private.parts[1:])
    if private.exists():
        return private
    if not set(mode) & set("wax+"):
        return original if original.exists() else path
    private.parent.mkdir(parents=True, exist_ok=True)
    if "w" not in mode and original.is_file():
        with _real_open(original, "rb") as source, _real_open(private, "wb") as copy:
            shutil.copyfileobj(source, copy)
    return private


@cache
def _install_guard() -> None:
    sys.addaudithook(_refuse_changes_elsewhere)  # A hook cannot be removed, so this is done once.


def _refuse_changes_elsewhere(event: str, arguments: tuple[Any, ...]) -> None:
    """Refuse the ways of changing a file that do not go through `open`, and so cannot be diverted."""
    if event == "open":
        paths = arguments[:1] if arguments[2] & (os.O_WRONLY | os.O_RDWR) else ()
    elif event in _CHANGING_EVENTS:
        paths = arguments[: _CHANGING_EVENTS[event]]
    else:
        return
    for path in paths:
        if _guarded_roots and not isinstance(path, int):
            target = Path(os.fsdecode(path)).resolve()
            if not target.is_relative_to(_guarded_roots[-1]) and target != Path(os.devnull):
                raise PermissionError(f"tdlab check does not let a program change {target}")
