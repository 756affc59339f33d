"""Checking the names that a user gives for output files, so that writing them destroys nothing.

Files are compared by identity and not by name, so links and other spellings of a path are covered.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tdlab.errors import InputError, quote
from tdlab.files import check_replaceable, data_folder, files_being_written, files_read, real_path

STANDARD_OUTPUTS = (1, 2)  # The file descriptors of stdout and stderr.


def check_outputs(*paths: Path | None, is_earlier_version: Callable[[Path], bool] | None = None) -> None:
    """Raise InputError for any output that would replace an input, a class's record or another output.

    Call it once the inputs have been read. A path that is None is an output that was not asked for.
    A document may be saved back to the file that it was opened from, if `is_earlier_version` of that file.
    """
    # The set is copied because another thread may be changing it.
    output_names = {_comparable_name(path) for path in files_being_written.copy()}
    for path in paths:
        if path is None:
            continue
        name = _comparable_name(path)
        if name in output_names:
            raise _overwrite_error(path, "another output")
        output_names.add(name)

        if not os.path.exists(path):
            continue
        check_replaceable(path)
        check_not_redirected_to(path)
        protected_file = _describe_if_protected(path)
        if protected_file is None:
            continue
        if is_earlier_version is None or not is_earlier_version(path):
            raise _overwrite_error(path, protected_file)


def check_not_redirected_to(path: Path) -> None:
    """Raise InputError if the shell is sending this command's output to the file, as in `> FILE`."""
    for descriptor in STANDARD_OUTPUTS:
        with suppress(OSError):  # The file may not exist yet, and the stream may be closed.
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                raise _overwrite_error(path, "what this command prints")


def _describe_if_protected(path: Path) -> str | None:
    """Return a phrase such as "an input" if an existing file must not be overwritten, or else None."""
    if any(os.path.exists(source) and path.samefile(source) for source in files_read.copy()):
        return "an input"
    target = real_path(path)
    if target.suffix.lower() == ".py":  # A user's method or environment may import it.
        return "a Python file"
    folder = data_folder(create=False)
    if os.path.exists(folder) and any(folder.samefile(parent) for parent in target.parents):
        return "a file in tdlab's data folder"
    return None


def _comparable_name(path: Path) -> str:
    """Return a name by which to compare files that may not exist yet.

    Links are followed, and case is ignored, as it is on macOS and Windows.
    """
    return str(real_path(path)).casefold()


def _overwrite_error(path: Path, contents: str) -> InputError:
    """Make the error that refuses to write a file. `contents` is a phrase for what would be lost."""
    return InputError(f"Writing {quote(path)} would write over {contents}. Choose another name.")
