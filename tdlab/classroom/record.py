"""The record of a class's answers: a CSV file that only the teacher can read. Rows are only ever added."""

import csv
import io
import os
import re
from codecs import BOM_UTF8
from collections import Counter
from datetime import datetime
from pathlib import Path

from tdlab.errors import InputError, quote
from tdlab.files import as_text, check_writable, data_folder, write_csv
from tdlab.options import number
from tdlab.tui.drawing.glyphs import printable
from tdlab.tui.questions import Question

COLUMNS = ("time", "name", "seat", "asked_in", "question", "right_answer", "answer", "is_right", "attempt")
HEADER = ",".join(COLUMNS).encode()
MAX_HEADER_BYTES = 1000
MAX_CELL_LENGTH = 2000


def record_path(given: str | None) -> Path:
    """Return the path of the record: the one given, or else a new one in the data folder.

    A given file is created and read at once, so that a problem shows while it is easy to name another.
    """
    if given is None:
        return data_folder() / "classes" / f"{datetime.now():%Y-%m-%d-%H%M%S}-{os.getpid()}.csv"
    path = Path(given).expanduser().absolute()
    try:
        check_writable(path)
        if path.exists():
            _check_header(path)
        _append(path, b"")
        _read_rows(path)
    except csv.Error as error:
        raise InputError(f"{quote(path.name)} cannot be read as CSV: {error}. Name a new file.") from error
    except OSError as error:
        raise InputError(f"Cannot write {quote(path)}: {error.strerror}.") from error
    return path


def _check_header(path: Path) -> None:
    """Raise InputError unless the file is empty or starts with the header of a record."""
    with path.open("rb") as file:
        first_line = file.readline(MAX_HEADER_BYTES).removeprefix(BOM_UTF8)
    if first_line and first_line.rstrip() != HEADER:
        raise InputError(f"{quote(path.name)} holds something other than a class's answers. Name a new file.")


def _append(path: Path, rows: bytes) -> None:
    """Add encoded rows to the record, with the header if it is empty, and make it private to its owner.

    The file is opened afresh each time, because a spreadsheet may have saved over it.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
    with open(descriptor, "rb+") as file:
        os.fchmod(file.fileno(), 0o600)
        size = file.seek(0, os.SEEK_END)
        if size == 0:
            # The byte order mark tells a spreadsheet that the file is UTF-8.
            file.write(BOM_UTF8 + HEADER + b"\n" + rows)
            return
        file.seek(size - 1)
        ends_with_newline = file.read(1) == b"\n"
        file.write(rows if ends_with_newline else b"\n" + rows)


def _clean_cell(text: str) -> str:
    """Return the text on one line, cut to the length of a cell and without control characters."""
    return printable(" ".join(text[:MAX_CELL_LENGTH].split()))


def _read_rows(path: Path) -> list[dict[str, str]]:
    """Return the rows of a record, each by column name. A missing file has none."""
    if not path.exists():
        return []
    # A spreadsheet may have saved the file in another encoding.
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def _whole_number(text: str) -> int:
    """Read a seat or an attempt. A cell that the teacher has changed to anything else counts as 0."""
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else 0


def _attempt_key(name: str, asked_in: str) -> tuple[str, str]:
    """Spell a name and a lesson's page as the file does, so that earlier rows match new answers."""
    return as_text(name).casefold(), as_text(_clean_cell(asked_in))


class Record:
    """The file of answers. Seats and attempts are numbered on from the rows that it already has."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._unwritten_rows = b""
        rows = _read_rows(path)
        self.last_seat = max((_whole_number(row["seat"]) for row in rows), default=0)
        self._attempts = Counter[tuple[str, str]]()
        for row in rows:
            key = (row["name"].casefold(), row["asked_in"])
            self._attempts[key] = max(self._attempts[key], _whole_number(row["attempt"]))

    def count_attempt(self, name: str, asked_in: str) -> int:
        """Count an attempt at a lesson's question, and return its number.

        Attempts are counted by name and not by seat, so that reconnecting does not reset them.
        """
        key = _attempt_key(name, asked_in)
        self._attempts[key] += 1
        return self._attempts[key]

    def note_solution_shown(self, name: str, asked_in: str) -> None:
        """Use up the first attempt of a student who has seen the solution without being asked."""
        key = _attempt_key(name, asked_in)
        self._attempts[key] = max(self._attempts[key], 1)

    def add(self, name: str, seat: int, asked_in: str, question: Question, typed: str, attempt: int) -> None:
        """Mark a typed answer, and hold its row until `flush` is called."""
        right_answer: str | float
        answer: str | float | None
        if question.choices:
            right_answer = _clean_cell(question.solution)
            answer = _clean_cell(question.choice(typed))
        else:
            right_answer = question.answer
            answer = number(typed)
        is_right = int(question.is_right(typed)) if question.solution else ""
        now = f"{datetime.now():%Y-%m-%d %H:%M:%S}"
        wording = _clean_cell(f"{question.prompt} {question.given}")
        row = (now, name, seat, _clean_cell(asked_in), wording, right_answer, answer, is_right, attempt)

        buffer = io.StringIO()
        write_csv(buffer, [row])
        self._unwritten_rows += buffer.getvalue().encode()

    def flush(self) -> None:
        """Append the rows that are held to the file. If that raises OSError, they are held for next time."""
        if self._unwritten_rows:
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
            _append(self.path, self._unwritten_rows)
            self._unwritten_rows = b""
