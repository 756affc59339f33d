"""Asking where to write a file."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from tdlab.errors import InputError
from tdlab.files import check_writable
from tdlab.tui.asking import Choice, Field
from tdlab.tui.session import Session


def ask_for_file(session: Session, title: str, suggested: str, write: Callable[[Path], object]) -> None:
    ask_for_file_and(session, title, suggested, [], lambda path, _: write(path))


def ask_for_file_and(
    session: Session,
    title: str,
    suggested: str,
    more: Sequence[Field],
    write: Callable[[Path, dict[str, str]], object],
) -> None:
    """Ask for a name and for `more`, and ask again before replacing a file."""

    def named(typed: dict[str, str]) -> None:
        if not typed["file"]:
            raise InputError("Type a name for the file.")
        path = Path(os.path.expanduser(typed["file"]))
        path = path if path.suffix or not path.name else path.with_suffix(Path(suggested).suffix)
        if not os.path.lexists(path):
            write(path, typed)
            return
        check_writable(path)
        choices = [Choice("no", "no", "choose another name"), Choice("yes", "yes", "replace it")]

        def answered(answer: str) -> None:
            if answer == "yes":
                write(path, typed)
            else:
                as_typed = [field._replace(value=typed[field.name]) for field in more]
                ask_for_file_and(session, title, str(path), as_typed, write)

        session.dialogs.pick(f"{path.name} exists. Replace it?", choices, answered)

    where = f"in {Path.cwd()}, unless you give a folder"
    session.dialogs.form(title, [Field("file", "file", suggested, where), *more], named)


def stem(session: Session) -> str:
    return re.sub(r"[^\w.-]+", "-", session.lab.world.name)[:40].strip("-.") or "world"
