"""The one kind of error that is the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause and the fix, and is shown without a traceback."""


class EndlessError(InputError):
    """Waiting for the end of an episode that may have none."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Count in steps (--steps), or cut episodes short (--max-steps).")
        self.cause = cause


class MethodError(InputError):
    """A method is written in a way that tdlab cannot run. The message says what to change."""


class PrivateError(InputError):
    """An error whose message may quote the user's code or paths. A class is shown only its summary."""

    def __init__(self, message: str, summary: str = "Something has gone wrong.") -> None:
        super().__init__(message)
        self.summary = summary


class LineError(InputError):
    """A fault at one line of a file."""

    line: int


def at_line(line: int, cause: str) -> LineError:
    error = LineError(f"Line {line}: {cause}")
    error.line = line
    return error


def quote(text: object) -> str:
    """Somebody's words, short and with control characters spelled out."""
    words = str(text)
    return repr(words if len(words) <= 60 else words[:57] + "...")


def unknown(kind: str, name: str, known: Iterable[str], advice: str = "") -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    names = list(known)
    nearest = get_close_matches(name[:60].lower(), names[:1000])
    nearest = [known for known in names if known in nearest and known.startswith(name.lower())] or nearest
    guess = f" Did you mean {quote(nearest[0])}?" if nearest else ""
    shown = ", ".join(names[:24]) + (", ..." if len(names) > 24 else "")
    choices = f" Choose from: {shown}." if names else " There are none."
    return InputError(f"Unknown {kind} {quote(name)}.{guess}{choices} {advice}".strip())


def expect(name: str, value: object, kind: Any, words: str) -> None:
    """Refuse an argument of the wrong type, by name. True and False do not pass for numbers."""
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise InputError(f"{name} must be {words}, not the {type(value).__name__} {quote(value)}.")
