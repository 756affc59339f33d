"""Reading and writing users' files safely: any usual encoding, atomic writes, and CSV with no formulas."""

import codecs
import csv
import io
import math
import os
import re
import secrets
import shutil
import stat
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

lazy import platformdirs
lazy from bs4.dammit import UnicodeDammit

from tdlab.errors import InputError, quote

# A spreadsheet treats a cell that begins with one of these as a formula, or drops the character.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
MAX_BYTES = 200_000_000
EMPTY_CONTENTS = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE)
ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
# The first columns of a class's record, however a spreadsheet has quoted or separated them.
RECORD_HEADER = re.compile(rb"\W*time\W+name\W+seat\W+asked_in\b")
RECORD_HEADER_BYTES = 100

# The real paths that tdlab.outputs protects from being written over.
files_read: set[Path] = set()
files_being_written: set[Path] = set()


def real_path(path: Path) -> Path:
    """Return the absolute path with every link followed. A loop of links does not raise an error."""
    return Path(os.path.realpath(path))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's path before any InputError from the block, and turn an OSError into an InputError."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError as error:
        error.args = (f"{path}: {error.args[0]}",)
        raise


def read_text(path: Path) -> str:
    """Return the text of a file in UTF-8, UTF-16 or Windows-1252, with its line ends and accents normalised.

    The file is also recorded as an input, so that no output will be written over it.
    """
    if path.stat().st_size > MAX_BYTES or not path.is_file():
        raise InputError(f"It must be an ordinary file of up to {MAX_BYTES // 10**6} MB.")
    files_read.add(real_path(path))
    data = path.read_bytes()
    if data in EMPTY_CONTENTS:
        raise InputError("It is empty.")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("It is not a text file. From a spreadsheet, save it as CSV.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def data_folder(create: bool = True) -> Path:
    """Return the user's private folder for tdlab's data, such as the SSH host key."""
    folder = platformdirs.user_data_path("tdlab")
    if create:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a binary file to write, which takes the place of `path` only if the block completes.

    The file has no name while the block runs, so a process that is killed leaves nothing behind.
    """
    target = real_path(path)
    staging_path = target.parent / f".{secrets.token_hex(6)}.part"
    try:
        check_replaceable(path)
        files_being_written.add(target)
        with tempfile.TemporaryFile(dir=target.parent) as unnamed_file:
            yield unnamed_file
            _copy_to_new_file(unnamed_file, staging_path)
        if target.exists():
            shutil.copymode(target, staging_path)
        staging_path.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {quote(path)}: {error.strerror}.") from error
    finally:
        files_being_written.discard(target)
        if os.path.exists(staging_path):
            staging_path.unlink()


def _copy_to_new_file(source: IO[bytes], path: Path) -> None:
    """Copy the whole of an open file to a path that does not exist yet, and wait until it is on the disk."""
    source.seek(0)
    with path.open("xb") as destination:
        shutil.copyfileobj(source, destination)
        destination.flush()
        os.fsync(destination.fileno())


def check_writable(path: Path) -> None:
    """Raise InputError if the path exists, but is read-only or is not an ordinary file.

    Renaming another file over it would succeed whatever its permissions, so they are checked here.
    """
    if not os.path.exists(path):
        return
    if not path.is_file():
        raise InputError(f"Cannot write {quote(path)}: it is not an ordinary file.")
    if not (os.access(path, os.W_OK) and path.stat().st_mode & ANY_WRITE_PERMISSION):
        raise InputError(f"Cannot write {quote(path)}: it is read-only.")


def check_replaceable(path: Path) -> None:
    """Raise InputError if a file cannot be written, or holds a class's answers, which are irreplaceable."""
    check_writable(path)
    if not os.access(path, os.R_OK):
        return
    with path.open("rb") as file:
        first_line = file.readline(RECORD_HEADER_BYTES)
    if RECORD_HEADER.match(first_line):
        raise InputError(f"Writing {quote(path)} would write over a class's record. Choose another name.")


def check_folder(path: Path) -> None:
    """Raise InputError unless the file's folder exists and the file may be replaced.

    Call it before slow work whose result will be written there.
    """
    if not os.path.isdir(path.parent):
        raise InputError(f"Cannot write {quote(path)}: there is no such folder.")
    check_replaceable(path)


def write_text(path: Path, text: str) -> None:
    """Write text to a file as UTF-8, either completely or not at all."""
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def csv_file(path: Path) -> Iterator[TextIO]:
    """Yield a text file for CSV, which takes the place of `path` only if the block completes.

    It begins with a byte order mark, by which spreadsheets recognise UTF-8.
    """
    with replacing(path) as binary_file:
        text_file = io.TextIOWrapper(binary_file, encoding="utf-8-sig", newline="")
        yield text_file
        text_file.detach()  # This flushes it, and leaves the binary file open.


def as_text(name: str) -> str:
    """Return the name, with an apostrophe before it if a spreadsheet would take it for a formula."""
    return "'" + name if name.startswith(FORMULA_STARTS) else name


def _csv_cell(value: object) -> object:
    """Prepare a value for CSV: escape text that looks like a formula, and blank out NaN and infinity."""
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, float) and not math.isfinite(value):
        return ""
    return value


def write_csv(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """Write rows as CSV. Text cannot become a formula, and a number that is not finite is left blank."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerows(map(_csv_cell, row) for row in rows)
