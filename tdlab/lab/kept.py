"""The folder of work that was left without being saved."""

import re
import secrets
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tdlab.errors import InputError
from tdlab.files import data_folder, write_text

MOST_FILES, MOST_BYTES = 200, 50_000_000


class Kept(NamedTuple):
    path: Path
    about: str
    time: float
    size: int


def _folder() -> Path:
    try:
        (folder := data_folder() / "kept").mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use tdlab's data folder: {error.strerror}.") from error
    return folder


def new_path(name: str) -> Path:
    stem = re.sub(r"[^\w-]+", "-", name)[:40].strip("-")
    return _folder() / f"{stem}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.toml"


def keep(path: Path, about: str, text: str) -> None:
    """Write one file, with a first line that says what it is. The oldest make room for it."""
    write_text(path, f"# {''.join(filter(str.isprintable, about))}\n{text}")
    total = 0
    for count, older in enumerate(kept for kept in listed() if kept.path.parent == path.parent):
        total += older.size
        if (count >= MOST_FILES or total > MOST_BYTES) and older.path != path:
            forget(older.path)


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
