"""Reading text files, writing files whole or not at all, and tables whose names stay text."""

import csv
import math
import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tdlab.errors import InputError, quote

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
MOST_BYTES = 200_000_000


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in any complaint about it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ends."""
    from bs4.dammit import UnicodeDammit

    if path.stat().st_size > MOST_BYTES or not path.is_file():
        raise InputError(f"It must be an ordinary file of up to {MOST_BYTES // 10**6} MB.")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("It is not a text file. From a spreadsheet, save it as CSV.")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def data_folder() -> Path:
    """The user's own, for the host key and the like."""
    import platformdirs

    folder = platformdirs.user_data_path("tdlab")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A new file to write, which takes the place of `path` only once it is complete."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{secrets.token_hex(6)}.part"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {quote(path)}: it is not an ordinary file.")
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {quote(path)}: {error.strerror}.") from error
    finally:
        if os.path.exists(draft):
            draft.unlink()


def as_text(name: str) -> str:
    """A name that a spreadsheet will not take for a formula."""
    return "'" + name if name.startswith(FORMULA_STARTS) else name


def cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    return "" if isinstance(value, float) and not math.isfinite(value) else value


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Rows whose cells are already fit to write."""
    csv.writer(file, lineterminator="\n").writerows(rows)


def write_csv(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """Names stay text, and a number that is not finite is left empty."""
    write_rows(file, (map(cell, row) for row in rows))
