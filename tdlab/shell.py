"""Command lines that a user can paste."""

import re
import shlex
import sys
from collections.abc import Iterable


def command(words: Iterable[object], for_anyone: bool = False) -> str:
    """For this machine's shell; or `for_anyone`, such as a guest, for Windows' and Unix's alike.

    Neither cmd nor PowerShell takes single quotes as Unix does, and PowerShell reads a bare comma as a list.
    """
    if sys.platform != "win32" and not for_anyone:
        return shlex.join(map(str, words))
    return " ".join(map(_double_quoted, map(str, words)))


def _double_quoted(word: str) -> str:
    if sys.platform != "win32" and re.search(r'[$`\\"!]', word):  # no quoting of these suits every shell
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w+=:./\\-]+", word) else '"' + word.replace('"', '""') + '"'
