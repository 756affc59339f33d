"""Reading text files, writing files whole or not at all, and tables whose names stay text."""

import codecs
import csv
import io
import math
import os
import re
import secrets
import shutil
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

from tdlab.errors import InputError, quote

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
MAX_BYTES = 200_000_000
# The first columns of a class's record, however a spreadsheet has quoted or separated them.
RECORD_HEADER = re.compile(rb"\W*time\W+name\W+seat\W+asked_in\b")

# The real paths that tdlab.outputs protects from being written over.
files_read: set[Path] = set()
files_being_written: set[Path] = set()


def real_path(path: Path) -> Path:
    """Follow every link. Unlike Path.resolve, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in any complaint about it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError as error:
        error.args = (f"{path}: {error.args[0]}",)
        raise


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252, with any line ends."""
    from bs4.dammit import UnicodeDammit

    if path.stat().st_size > MAX_BYTES or not path.is_file():
        raise InputError(f"It must be an ordinary file of up to {MAX_BYTES // 10**6} MB.")
    files_read.add(real_path(path))
    if (data := path.read_bytes()) in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        raise InputError("It is empty.")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("It is not a text file. From a spreadsheet, save it as CSV.")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def data_folder(create: bool = True) -> Path:
    """The user's own, for the host key and the like."""
    import platformdirs

    folder = platformdirs.user_data_path("tdlab")
    if create:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file to write, which takes the place of `path` only once it is complete.

    It has no name meanwhile, so that a process that is killed leaves nothing behind.
    """
    target = real_path(path)
    draft = target.parent / f".{secrets.token_hex(6)}.part"
    try:
        check_replaceable(path)
        files_being_written.add(target)
        with tempfile.TemporaryFile(dir=target.parent) as nameless:
            yield nameless
            nameless.seek(0)
            with draft.open("xb") as written:
                shutil.copyfileobj(nameless, written)
                written.flush()
                os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {quote(path)}: {error.strerror}.") from error
    finally:
        files_being_written.discard(target)
        if os.path.exists(draft):
            draft.unlink()


def check_writable(path: Path) -> None:
    """Renaming over a file asks nothing of the file itself, so its owner's wishes are checked here."""
    if not os.path.exists(path):
        return
    if not path.is_file():
        raise InputError(f"Cannot write {quote(path)}: it is not an ordinary file.")
    if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise InputError(f"Cannot write {quote(path)}: it is read-only.")


def check_replaceable(path: Path) -> None:
    """Refuse a file that cannot be written, or is a class's record, whose answers cannot be made again."""
    check_writable(path)
    if os.access(path, os.R_OK):
        with path.open("rb") as file:
            if RECORD_HEADER.match(file.readline(100)):
                raise InputError(
                    f"Writing {quote(path)} would write over a class's record. Choose another name."
                )


def check_folder(path: Path) -> None:
    """That it could be written, before the work of making it."""
    if not os.path.isdir(path.parent):
        raise InputError(f"Cannot write {quote(path)}: there is no such folder.")
    check_replaceable(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def csv_file(path: Path) -> Iterator[TextIO]:
    """With the mark by which a spreadsheet knows UTF-8."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
        yield text
        text.detach()


def as_text(name: str) -> str:
    """A name that a spreadsheet will not take for a formula."""
    return "'" + name if name.startswith(FORMULA_STARTS) else name


def cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    return "" if isinstance(value, float) and not math.isfinite(value) else value


def write_csv(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """Names stay text, and a number that is not finite is left empty."""
    csv.writer(file, lineterminator="\n").writerows(map(cell, row) for row in rows)
