"""The errors that are the user's to fix, and helpers for writing their messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

MAX_QUOTED_LENGTH = 60
MAX_NAMES_COMPARED = 1000  # The search for a similar name would be slow over many more.
MAX_NAMES_LISTED = 24


class InputError(ValueError):
    """Bad input. The message names the cause and the fix, and is shown without a traceback."""


class EndlessError(InputError):
    """A run would wait for the end of an episode that may never end."""

    def __init__(self, cause: str) -> None:
        """Follow `cause`, a sentence that says why the episode may not end, with the two ways to fix it."""
        super().__init__(f"{cause} Count in steps (--steps), or cut episodes short (--max-steps).")
        self.cause = cause


class MethodError(InputError):
    """A method is written in a way that tdlab cannot run. The message says what to change."""


class PrivateError(InputError):
    """An error whose message may quote the user's code or paths. Students are shown only its summary."""

    def __init__(self, message: str, summary: str = "Something has gone wrong.") -> None:
        super().__init__(message)
        self.summary = summary


class LineError(InputError):
    """A mistake at one line of a file."""

    line: int


def at_line(line: int, cause: str) -> LineError:
    """Make the error for a mistake at a line of a file. Its message is "Line N: " and then the cause."""
    error = LineError(f"Line {line}: {cause}")
    error.line = line
    return error


def quote(value: object) -> str:
    """Put a user's text in quotes for a message, shortened, and with its control characters escaped."""
    text = str(value)
    if len(text) > MAX_QUOTED_LENGTH:
        text = text[: MAX_QUOTED_LENGTH - len("...")] + "..."
    return repr(text)


def unknown(kind: str, name: str, valid_names: Iterable[str], advice: str = "") -> InputError:
    """Make the error for a name that is not among `valid_names`. It lists them, and suggests the closest.

    `kind` says what the name is of, such as "world". `advice` is a sentence to end the message with.
    """
    names = list(valid_names)
    sentences = [f"Unknown {kind} {quote(name)}."]
    closest = _find_closest(name, names)
    if closest is not None:
        sentences.append(f"Did you mean {quote(closest)}?")
    if names:
        listed = names[:MAX_NAMES_LISTED]
        if len(names) > MAX_NAMES_LISTED:
            listed.append("...")
        sentences.append(f"Choose from: {', '.join(listed)}.")
    else:
        sentences.append("There are none.")
    if advice:
        sentences.append(advice)
    return InputError(" ".join(sentences))


def _find_closest(name: str, candidates: list[str]) -> str | None:
    """Return the candidate that is most like `name`, or None. One that begins with `name` is preferred."""
    similar = get_close_matches(name[:MAX_QUOTED_LENGTH].lower(), candidates[:MAX_NAMES_COMPARED])
    for candidate in candidates:
        if candidate in similar and candidate.startswith(name.lower()):
            return candidate
    return similar[0] if similar else None


def expect(name: str, value: object, expected_type: Any, type_description: str) -> None:
    """Raise InputError unless the argument called `name` has the expected type. A bool is not a number.

    `type_description` is a phrase for the message, such as "a whole number".
    """
    is_unwanted_bool = isinstance(value, bool) and expected_type is not bool
    if is_unwanted_bool or not isinstance(value, expected_type):
        actual = f"{type(value).__name__} {quote(value)}"
        raise InputError(f"{name} must be {type_description}, not the {actual}.")
