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

MAX_STEM_LENGTH = 40


def ask_for_file(
    session: Session,
    title: str,
    suggested: str,
    write: Callable[[Path], object],
    is_earlier_version: Callable[[Path], bool] | None = None,
) -> None:
    """Ask for a file's name, starting from the suggested one, and pass its path to `write`."""
    ask_for_file_and_options(session, title, suggested, [], lambda path, _: write(path), is_earlier_version)


def ask_for_file_and_options(
    session: Session,
    title: str,
    suggested: str,
    extra_fields: Sequence[Field],
    write: Callable[[Path, dict[str, str]], object],
    is_earlier_version: Callable[[Path], bool] | None = None,
) -> None:
    """Ask for a file's name and some other fields, and pass the path and all the answers to `write`.

    The user is asked before a file is replaced. A file that tdlab has read is refused, unless it
    `is_earlier_version` of the document that is being saved.
    """

    def submit(answers: dict[str, str]) -> None:
        path = _typed_path(answers["file"], default_suffix=Path(suggested).suffix)
        check_outputs(path, is_earlier_version=is_earlier_version)
        if os.path.lexists(path):
            confirm_replacing(path, answers)
        else:
            write(path, answers)

    def confirm_replacing(path: Path, answers: dict[str, str]) -> None:
        def replace_or_ask_again(answer: str) -> None:
            if answer == "yes":
                write(path, answers)
            else:
                filled_fields = [field._replace(value=answers[field.name]) for field in extra_fields]
                ask_for_file_and_options(session, title, str(path), filled_fields, write, is_earlier_version)

        choices = [Choice("no", "no", "choose another name"), Choice("yes", "yes", "replace it")]
        session.dialogs.pick(f"{path.name} exists. Replace it?", choices, replace_or_ask_again)

    file_field = Field("file", "file", suggested, f"in {Path.cwd()}, unless you give a folder")
    session.dialogs.form(title, [file_field, *extra_fields], submit)


def _typed_path(text: str, default_suffix: str) -> Path:
    """Return the path that the user has typed, with the default suffix if its name has none."""
    if not text:
        raise InputError("Type a name for the file.")
    path = Path(os.path.expanduser(text))
    if path.name and not path.suffix:
        return path.with_suffix(default_suffix)
    return path


def has_toml_key(key: str) -> Callable[[Path], bool]:
    """Return a test of whether a file is TOML with this top-level key, which tells a lab from a world."""

    def test(path: Path) -> bool:
        try:
            return key in parse_toml(read_text(path))
        except InputError, OSError:
            return False

    return test


def world_file_stem(session: Session) -> str:
    """Return the world's name in a form that is safe to suggest for a file, with no suffix."""
    safe_name = re.sub(r"[^\w.-]+", "-", session.lab.world.name)
    return safe_name[:MAX_STEM_LENGTH].strip("-.") or "world"
