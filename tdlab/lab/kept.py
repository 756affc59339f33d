"""The autosave folder, which keeps the labs and edited maps that a user left without saving."""

import re
import secrets
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tdlab.errors import InputError
from tdlab.files import data_folder, write_text

# Maps and labs each have these limits, so that no number of autosaved labs can evict a map.
MAX_FILES = 200
MAX_BYTES = 50_000_000
FILES_PER_LAUNCH = 20  # In a full folder, a launch of tdlab that has kept more than this evicts its own.

EDITED_MAP = "the edited map"  # The description of every map starts with this.
FOLDER_NAME = "kept"
MAX_NAME_LENGTH = 40
MAX_DESCRIPTION_LENGTH = 200


class Kept(NamedTuple):
    """One autosaved file."""

    path: Path
    about: str  # a description for the user
    time: float  # when it was last written, as a Unix timestamp
    size: int  # in bytes

    @property
    def is_map(self) -> bool:
        return self.about.startswith(EDITED_MAP)

    @property
    def launch(self) -> str:
        """The token that ends the file's name, which all the files from one launch of tdlab share."""
        return self.path.stem.rpartition("-")[2]


def new_path(name: str, launch: str) -> Path:
    """Return a fresh path in the autosave folder, made from a world's name, the time and a launch's token."""
    safe_name = re.sub(r"[^\w-]+", "-", name)[:MAX_NAME_LENGTH].strip("-")
    timestamp = f"{datetime.now():%Y%m%d-%H%M%S}"
    return _autosave_folder() / f"{safe_name}-{timestamp}-{secrets.token_hex(2)}-{launch}.toml"


def keep(path: Path, about: str, text: str) -> None:
    """Write an autosave file with a description as its first line. Evict others if the folder is full."""
    description = "".join(filter(str.isprintable, about))
    write_text(path, f"# {description}\n{text}")

    files = [file for file in listed() if file.path.parent == path.parent]
    maps = [file for file in files if file.is_map]
    labs = [file for file in files if not file.is_map]
    _evict(maps, protected=path)
    _evict(labs, protected=path)


def forget(path: Path) -> None:
    """Delete an autosave file, if that is possible."""
    with suppress(OSError):
        path.unlink()


def listed() -> list[Kept]:
    """Return the autosaved files that can be read and are not empty, newest first."""
    try:
        folder = _autosave_folder()
    except InputError:
        return []

    # Version 0.1 saved a lab beside the folder when its terminal was closed.
    paths = [*folder.glob("*.toml"), *folder.parent.glob("rescued-*.toml")]
    files = []
    for path in paths:
        with suppress(OSError):
            description = _read_description(path)
            status = path.stat()
            if status.st_size:
                files.append(Kept(path, description, status.st_mtime, status.st_size))
    return sorted(files, key=lambda file: file.time, reverse=True)


def not_yet_offered() -> list[Kept]:
    """Return the autosaved files that no earlier call has returned, and record that they now have been."""
    all_files = listed()
    new_files = all_files
    with suppress(InputError, OSError):
        record = _autosave_folder() / ".offered"
        if record.exists():
            offered_names = record.read_text("utf-8", "replace").splitlines()
            new_files = [file for file in all_files if file.path.name not in offered_names]
        if new_files:
            record.write_text("\n".join(file.path.name for file in all_files), "utf-8", "replace")
    return new_files


def _autosave_folder() -> Path:
    """Return the autosave folder, creating it if need be."""
    try:
        folder = data_folder() / FOLDER_NAME
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use tdlab's data folder: {error.strerror}.") from error
    return folder


def _read_description(path: Path) -> str:
    """Return the comment on an autosave file's first line. A file from version 0.1 has only its name."""
    with path.open(encoding="utf-8", errors="replace") as file:
        if path.parent.name != FOLDER_NAME:
            return path.stem
        return file.readline(MAX_DESCRIPTION_LENGTH).strip("# \n")


def _evict(files: list[Kept], protected: Path) -> None:
    """Delete some of these files, which are listed newest first, until the rest are within the limits.

    A user who goes back and chooses another action leaves a file each time. So the surplus of a launch
    that has kept many goes first, and only then the oldest of the rest. `protected` is never deleted.
    """
    files_per_launch = Counter[str]()
    surplus: list[Kept] = []
    others: list[Kept] = []
    for file in files:
        files_per_launch[file.launch] += 1
        if files_per_launch[file.launch] > FILES_PER_LAUNCH:
            surplus.append(file)
        else:
            others.append(file)

    count = len(files)
    total_bytes = sum(file.size for file in files)
    for file in reversed(others + surplus):
        if count <= MAX_FILES and total_bytes <= MAX_BYTES:
            return
        if file.path != protected:
            forget(file.path)
            count -= 1
            total_bytes -= file.size
