"""Asking where to write a file."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from tdlab.envs.documents import parse_toml
from tdlab.errors import InputError
from tdlab.files import read_text
from tdlab.outputs import check_outputs
from tdlab.tui.asking import Choice, Field
from tdlab.tui.session import Session


def ask_for_file(
    session: Session,
    title: str,
    suggested: str,
    write: Callable[[Path], object],
    is_earlier_version: Callable[[Path], bool] | None = None,
) -> None:
    ask_for_file_and(session, title, suggested, [], lambda path, _: write(path), is_earlier_version)


def ask_for_file_and(
    session: Session,
    title: str,
    suggested: str,
    more: Sequence[Field],
    write: Callable[[Path, dict[str, str]], object],
    is_earlier_version: Callable[[Path], bool] | None = None,
) -> None:
    """Ask for a name and for `more`, and ask again before replacing a file.

    A file that tdlab has read is refused, unless it `is_earlier_version` of the document being saved.
    """

    def named(typed: dict[str, str]) -> None:
        if not typed["file"]:
            raise InputError("Type a name for the file.")
        path = Path(os.path.expanduser(typed["file"]))
        path = path if path.suffix or not path.name else path.with_suffix(Path(suggested).suffix)
        check_outputs(path, is_earlier_version=is_earlier_version)
        if not os.path.lexists(path):
            write(path, typed)
            return
        choices = [Choice("no", "no", "choose another name"), Choice("yes", "yes", "replace it")]

        def answered(answer: str) -> None:
            if answer == "yes":
                write(path, typed)
            else:
                as_typed = [field._replace(value=typed[field.name]) for field in more]
                ask_for_file_and(session, title, str(path), as_typed, write, is_earlier_version)

        session.dialogs.pick(f"{path.name} exists. Replace it?", choices, answered)

    where = f"in {Path.cwd()}, unless you give a folder"
    session.dialogs.form(title, [Field("file", "file", suggested, where), *more], named)


def has_toml_key(key: str) -> Callable[[Path], bool]:
    """Return a test of whether a file is TOML with this top-level key, which tells a lab from a world."""

    def test(path: Path) -> bool:
        try:
            return key in parse_toml(read_text(path))
        except InputError, OSError:
            return False

    return test


def stem(session: Session) -> str:
    return re.sub(r"[^\w.-]+", "-", session.lab.world.name)[:40].strip("-.") or "world"
