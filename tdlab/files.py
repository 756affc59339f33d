"""Writing files whole or not at all, and tables that a spreadsheet reads as text."""

import csv
import math
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from tdlab.errors import InputError, quote

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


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


def write_csv(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """A number that is not finite is left empty."""
    csv.writer(file, lineterminator="\n").writerows(map(cell, row) for row in rows)
