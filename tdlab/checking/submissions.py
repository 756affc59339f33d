"""Finding the files to check, and accounting for every one that is left out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tdlab.errors import InputError, quote

HIDDEN_PREFIXES = (".", "__")  # as in .git, __pycache__ and __MACOSX
SUFFIXES = (".py", ".ipynb")


class Submission(NamedTuple):
    """A file to check, or a file or folder with the reason why it is not checked."""

    file: str
    why_not_checked: str | None = None
    is_hidden: bool = False


def find_submissions(names: Sequence[str]) -> list[Submission]:
    """Return the named files and all that the named folders contain, so that no student goes missing."""
    submissions: dict[str, Submission] = {}
    for path in map(Path, names):
        if path.is_dir():
            for submission in _walk_folder(path):
                # A file that is also named by itself is checked, even if it is hidden.
                submissions.setdefault(submission.file, submission)
        elif not path.exists():
            raise InputError(f"There is no file {quote(str(path))}.")
        elif path.suffix.lower() not in SUFFIXES:
            raise InputError(
                f"{quote(str(path))} is not a .py file or a notebook. To name a method, use --against."
            )
        else:
            submissions[str(path)] = Submission(str(path))
    return list(submissions.values())


def _walk_folder(folder: Path) -> Iterator[Submission]:
    """Yield everything in the folder and its subfolders, in order of name."""
    try:
        paths = sorted(folder.iterdir())
        if not paths:
            yield Submission(str(folder), "It is an empty folder.")
        for path in paths:
            if path.name.startswith(HIDDEN_PREFIXES):
                yield Submission(str(path), "Its name starts with . or __.", is_hidden=True)
            elif path.is_dir() and not path.is_symlink():
                yield from _walk_folder(path)
            else:
                yield Submission(str(path), _why_not_checked(path))
    except OSError as error:
        yield Submission(str(folder), f"The folder cannot be read: {error.strerror}.")


def _why_not_checked(path: Path) -> str | None:
    """Return the reason why this path cannot be checked, or None if it is a Python file or a notebook."""
    if path.is_dir():
        return "It is a link to a folder. Name it on the command line to check it."
    if not path.is_file():
        return "It is a broken link, or not an ordinary file."
    if path.suffix.lower() not in SUFFIXES:
        return "It is not a .py file or a notebook."
    return None
