"""The class's answers, as a CSV file that only the teacher can read. Rows are only ever added."""

import csv
import io
import os
import re
from collections import Counter
from datetime import datetime
from pathlib import Path

from tdlab.errors import InputError, quote
from tdlab.files import as_text, check_writable, data_folder, write_csv
from tdlab.options import number
from tdlab.tui.drawing.glyphs import harmless
from tdlab.tui.questions import Question

COLUMNS = ("time", "name", "seat", "asked_in", "question", "right_answer", "answer", "is_right", "attempt")
HEADER = ",".join(COLUMNS).encode()
MARK = "\ufeff".encode()  # by which a spreadsheet knows UTF-8
LONGEST_TEXT = 2000


def record_path(given: str | None) -> Path:
    """Where to record. A file that is named is tried at once, while it is still easy to name another."""
    if given is None:
        return data_folder() / "classes" / f"{datetime.now():%Y-%m-%d-%H%M%S}-{os.getpid()}.csv"
    path = Path(given).expanduser().absolute()
    try:
        check_writable(path)
        if path.exists():
            with path.open("rb") as file:
                first = file.readline(1000).removeprefix(MARK)
            if first and first.rstrip() != HEADER:
                raise InputError(
                    f"{quote(path.name)} holds something other than a class's answers. Name a new file."
                )
        _append(path, b"")
        _read_rows(path)
    except csv.Error as error:
        raise InputError(f"{quote(path.name)} cannot be read as CSV: {error}. Name a new file.") from error
    except OSError as error:
        raise InputError(f"Cannot write {quote(path)}: {error.strerror}.") from error
    return path


def _append(path: Path, rows: bytes) -> None:
    """It is opened afresh each time, since a spreadsheet may have saved over it."""
    with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "rb+") as file:
        os.fchmod(file.fileno(), 0o600)
        if size := file.seek(0, os.SEEK_END):
            file.seek(size - 1)
            file.write(rows if file.read(1) == b"\n" else b"\n" + rows)
        else:
            file.write(MARK + HEADER + b"\n" + rows)


def _text(words: str) -> str:
    return harmless(" ".join(words[:LONGEST_TEXT].split()))


def _read_rows(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        return []
    # A spreadsheet may have saved the file in another encoding.
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def _whole_number(text: str) -> int:
    """Read a seat or an attempt. A cell that the teacher has changed to anything else counts as 0."""
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else 0


def _attempt_key(name: str, where: str) -> tuple[str, str]:
    """Spell a name and a lesson's page as the file does, so that earlier rows match new answers."""
    return as_text(name).casefold(), as_text(_text(where))


class Record:
    """The file of answers. Seats and attempts are numbered on from the rows that it already has."""

    def __init__(self, path: Path) -> None:
        self.path, self._unwritten = path, b""
        rows = _read_rows(path)
        self.last_seat = max((_whole_number(row["seat"]) for row in rows), default=0)
        self._attempts = Counter[tuple[str, str]]()
        for row in rows:
            key = row["name"].casefold(), row["asked_in"]
            self._attempts[key] = max(self._attempts[key], _whole_number(row["attempt"]))

    def count_attempt(self, name: str, where: str) -> int:
        """Count an attempt at a lesson's question, and return its number.

        Attempts are counted by name and not by seat, so that reconnecting does not reset them.
        """
        key = _attempt_key(name, where)
        self._attempts[key] += 1
        return self._attempts[key]

    def note_solution_shown(self, name: str, where: str) -> None:
        """Use up the first attempt of a student who has seen the solution without being asked."""
        key = _attempt_key(name, where)
        self._attempts[key] = max(self._attempts[key], 1)

    def add(self, name: str, seat: int, where: str, question: Question, typed: str, attempt: int) -> None:
        right: str | float = question.answer
        given: str | float | None = number(typed)
        if question.choices:
            right, given = _text(question.solution), _text(question.choice(typed))
        when, asked = f"{datetime.now():%Y-%m-%d %H:%M:%S}", _text(f"{question.prompt} {question.given}")
        is_right = int(question.is_right(typed)) if question.solution else ""
        row = io.StringIO()
        write_csv(row, [(when, name, seat, _text(where), asked, right, given, is_right, attempt)])
        self._unwritten += row.getvalue().encode()

    def write(self) -> None:
        """Rows that cannot be written are held, and go with the next."""
        if self._unwritten:
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
            _append(self.path, self._unwritten)
            self._unwritten = b""
