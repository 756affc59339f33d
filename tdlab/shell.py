"""Quoting command lines, so that a user can paste them into a shell."""

import re
import shlex
import sys
from collections.abc import Iterable

NEEDS_NO_QUOTES = re.compile(r"[\w+=:./\\-]+")  # A comma needs them, since PowerShell reads it as a list.
SPECIAL_IN_UNIX_DOUBLE_QUOTES = re.compile(r'[$`\\"!]')


def command(words: Iterable[object], for_anyone: bool = False) -> str:
    """Join words into a command line, quoted for this machine's shell.

    With `for_anyone`, the quoting suits Windows and Unix alike where it can, for a reader on another machine.
    """
    texts = [str(word) for word in words]
    if sys.platform == "win32" or for_anyone:
        return " ".join(_quote_portably(text) for text in texts)
    return shlex.join(texts)


def _quote_portably(word: str) -> str:
    """Put a word in double quotes if it needs them, since Windows' shells treat single quotes differently."""
    if sys.platform != "win32" and SPECIAL_IN_UNIX_DOUBLE_QUOTES.search(word):
        return shlex.quote(word)  # No quoting of these characters suits every shell, so Unix's is used.
    if NEEDS_NO_QUOTES.fullmatch(word):
        return word
    escaped = word.replace('"', '""')
    return f'"{escaped}"'
