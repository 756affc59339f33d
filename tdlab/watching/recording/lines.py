"""Noting which of the user's lines run between steps, so that each change can be traced to its line."""

import linecache
import re
import sys
from collections.abc import Collection
from functools import cache
from types import CodeType

from tdlab.watching.recording.variables import is_users_file
from tdlab.watching.run import SourceLine

_TOOL_ID = 4  # Python reserves 0, 1, 2 and 5 for debuggers, coverage, profilers and optimisers.
_ASSIGNMENT = re.compile(
    r"\s*(?:(?:if|else|elif|for)\b[^:]*:\s*)?(?P<name>[\w.]+)(?P<index>\[.*?\])?\s*[-+*/]?=(?!=)"
)

type Lines = frozenset[tuple[str, int]]  # Each is a file's name and a line's number.


class LineMonitor:
    """Only one monitor listens at a time. Starting another stops it."""

    _listening: LineMonitor | None = None

    def __init__(self) -> None:
        self._lines: set[tuple[str, int]] = set()
        self._distinct: dict[Lines, Lines] = {}  # Most steps run the same lines, and so share one set.

    def start(self) -> None:
        if LineMonitor._listening:
            LineMonitor._listening.stop()
        LineMonitor._listening = self
        sys.monitoring.use_tool_id(_TOOL_ID, "tdlab")
        sys.monitoring.register_callback(_TOOL_ID, sys.monitoring.events.LINE, self._note_line)
        sys.monitoring.set_events(_TOOL_ID, sys.monitoring.events.LINE)

    def stop(self) -> None:
        if LineMonitor._listening is self:
            LineMonitor._listening = None
            sys.monitoring.free_tool_id(_TOOL_ID)

    def take(self) -> Lines:
        """Return the lines that have run since the last call."""
        lines = frozenset(self._lines)
        self._lines.clear()
        return self._distinct.setdefault(lines, lines)

    def _note_line(self, code: CodeType, number: int) -> object:
        if not is_users_file(code.co_filename):
            return sys.monitoring.DISABLE
        self._lines.add((code.co_filename, number))
        return None


def line_that_wrote(lines: Lines, names: Collection[str]) -> SourceLine | None:
    """Return the line that assigns to a table with one of these names, if only one such line has run."""
    return _line_that_wrote(lines, frozenset(names))


@cache
def _line_that_wrote(lines: Lines, names: frozenset[str]) -> SourceLine | None:
    named = []
    indexed = []
    for file, number in sorted(lines):
        text = linecache.getline(file, number)
        if assignment := _ASSIGNMENT.match(text):
            line = SourceLine(file, number, text.strip())
            if names & set(assignment["name"].split(".")):
                named.append(line)
            elif assignment["index"]:
                indexed.append(line)
    # A function may know the table by a name that was never seen. Other lines may create its rows.
    candidates = named or indexed
    with_arithmetic = [line for line in candidates if "*" in line.text or "/" in line.text]
    candidates = with_arithmetic or candidates
    return candidates[0] if len(candidates) == 1 else None
