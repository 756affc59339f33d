"""The class's answers, as a CSV file that only the teacher can read. Rows are only ever added."""

import io
import os
from datetime import datetime
from pathlib import Path

from tdlab.errors import InputError, quote
from tdlab.files import check_writable, data_folder, write_csv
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


class Record:
    def __init__(self, path: Path) -> None:
        self.path, self._unwritten = path, b""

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
