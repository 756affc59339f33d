"""Checking the names that a user gives for output files, so that writing them destroys nothing.

Files are compared by identity and not by name, so links and other spellings of a path are covered.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tdlab.errors import InputError, quote
from tdlab.files import check_replaceable, data_folder, files_being_written, files_read, real_path

STANDARD_OUTPUTS = (1, 2)  # file descriptors


def check_outputs(*paths: Path | None, is_earlier_version: Callable[[Path], bool] | None = None) -> None:
    """Refuse any output that would replace an input, a class's record or another output.

    Call it once the inputs have been read. A path that is None is an output that was not asked for.
    A document may be saved back to the file that it was opened from, if `is_earlier_version` of that file.
    """
    taken = set(map(_portable_name, files_being_written.copy()))
    for path in filter(None, paths):
        if _portable_name(path) in taken:
            raise _refusal(path, "another output")
        taken.add(_portable_name(path))
        if not os.path.exists(path):
            continue
        check_replaceable(path)
        check_not_redirected_to(path)
        if (loss := _what_would_be_lost(path)) and not (is_earlier_version and is_earlier_version(path)):
            raise _refusal(path, loss)


def check_not_redirected_to(path: Path) -> None:
    """Refuse a file that the shell is sending this command's output to, as in `> FILE`."""
    for descriptor in STANDARD_OUTPUTS:
        with suppress(OSError):  # the file may not exist yet, and the stream may be closed
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                raise _refusal(path, "what this command prints")


def _what_would_be_lost(path: Path) -> str | None:
    if any(os.path.exists(source) and path.samefile(source) for source in files_read.copy()):
        return "an input"
    target = real_path(path)
    if target.suffix.lower() == ".py":  # a method or an environment may import it
        return "a Python file"
    folder = data_folder(create=False)
    if os.path.exists(folder) and any(folder.samefile(parent) for parent in target.parents):
        return "a file in tdlab's data folder"
    return None


def _portable_name(path: Path) -> str:
    """Return a name for a file that may not exist yet. Case is ignored, as it is on macOS and Windows."""
    return str(real_path(path)).casefold()


def _refusal(path: Path, loss: str) -> InputError:
    return InputError(f"Writing {quote(path)} would write over {loss}. Choose another name.")
