"""The folder of work that was left without being saved."""

import re
import secrets
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tdlab.errors import InputError
from tdlab.files import data_folder, write_text

# Maps and labs each have these limits, so that no amount of driving can evict a map.
MAX_FILES = 200
MAX_BYTES = 50_000_000
FILES_PER_LAUNCH = 20  # In a full folder, a launch of tdlab that has kept more than this evicts its own.
EDITED_MAP = "the edited map"  # The description of every map starts with this.


class Kept(NamedTuple):
    path: Path
    about: str
    time: float
    size: int

    @property
    def is_map(self) -> bool:
        return self.about.startswith(EDITED_MAP)

    @property
    def launch(self) -> str:
        """The token that ends the file's name, and is shared by all that one launch of tdlab has kept."""
        return self.path.stem.rpartition("-")[2]


def _folder() -> Path:
    try:
        (folder := data_folder() / "kept").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use tdlab's data folder: {error.strerror}.") from error
    return folder


def new_path(name: str, launch: str) -> Path:
    stem = re.sub(r"[^\w-]+", "-", name)[:40].strip("-")
    return _folder() / f"{stem}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}-{launch}.toml"


def keep(path: Path, about: str, text: str) -> None:
    """Write one file, with a first line that says what it is. Others are evicted if the folder is full."""
    write_text(path, f"# {''.join(filter(str.isprintable, about))}\n{text}")
    files = [file for file in listed() if file.path.parent == path.parent]
    _evict([file for file in files if file.is_map], spare=path)
    _evict([file for file in files if not file.is_map], spare=path)


def _evict(files: list[Kept], spare: Path) -> None:
    """Delete some of these files, which are listed newest first, until the rest are within the limits.

    Driving leaves a file for every abandoned branch. So the surplus of a launch that has kept many goes
    first, and only then the oldest of the rest.
    """
    per_launch = Counter[str]()
    surplus: list[Kept] = []
    others: list[Kept] = []
    for file in files:
        per_launch[file.launch] += 1
        if per_launch[file.launch] > FILES_PER_LAUNCH:
            surplus.append(file)
        else:
            others.append(file)

    count = len(files)
    size = sum(file.size for file in files)
    for file in reversed(others + surplus):
        if count <= MAX_FILES and size <= MAX_BYTES:
            return
        if file.path != spare:
            forget(file.path)
            count -= 1
            size -= file.size


def forget(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def listed() -> list[Kept]:
    """Newest first, with what version 0.1 rescued after a hang-up."""
    found = []
    with suppress(InputError):
        for path in (*_folder().glob("*.toml"), *_folder().parent.glob("rescued-*.toml")):
            with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
                about = file.readline(200).strip("# \n") if path.parent.name == "kept" else path.stem
                if (facts := path.stat()).st_size:
                    found.append(Kept(path, about, facts.st_mtime, facts.st_size))
    return sorted(found, key=lambda kept: -kept.time)


def not_yet_offered() -> list[Kept]:
    """What was kept since this was last asked."""
    found = listed()
    with suppress(InputError, OSError):
        stamp = _folder() / ".offered"
        offered = stamp.read_text("utf-8", "replace").splitlines() if stamp.exists() else []
        names, found = (
            [kept.path.name for kept in found],
            [kept for kept in found if kept.path.name not in offered],
        )
        if found:
            stamp.write_text("\n".join(names), "utf-8", "replace")
    return found
