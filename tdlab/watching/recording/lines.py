"""Noting which of the user's assignments run between steps, so that each change can be traced to its line."""

import sys
from collections.abc import Collection
from types import CodeType

from tdlab.watching.recording.source import assignments_in
from tdlab.watching.recording.variables import is_users_file
from tdlab.watching.run import SourceLine

_TOOL_ID = 4  # Python reserves 0, 1, 2 and 5 for debuggers, coverage, profilers and optimisers.

type Lines = tuple[tuple[str, int], ...]  # Each is a file's name and a line's number, in the order they ran.


class LineMonitor:
    """Only one monitor listens at a time. Starting another stops it."""

    _listening: LineMonitor | None = None

    def __init__(self) -> None:
        self.count = 0  # This many assignments have run.
        self._lines: dict[tuple[str, int], None] = {}
        self._assignments: set[tuple[str, int]] = set()
        self._distinct: dict[Lines, Lines] = {}  # Most steps run the same lines, and so share one tuple.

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
        """Return the assignments that have run since the last call."""
        lines = tuple(self._lines)
        self._lines.clear()
        return self._distinct.setdefault(lines, lines)

    def _note_line(self, code: CodeType, number: int) -> object:
        line = (code.co_filename, number)
        if line not in self._assignments:
            try:
                if not is_users_file(code.co_filename) or number not in assignments_in(code.co_filename):
                    return sys.monitoring.DISABLE
            except Exception:  # It would be raised in the program. Without its line, a change is still seen.
                return sys.monitoring.DISABLE
            self._assignments.add(line)
        self._lines[line] = None
        self.count += 1
        return None


def line_that_wrote(lines: Lines, names: Collection[str], other_names: Collection[str]) -> SourceLine | None:
    """Return the first of these lines to update a table with one of `names`, if any did.

    `other_names` are those of the program's other tables.
    """
    assignments = [assignments_in(file)[number] for file, number in lines if number in assignments_in(file)]
    named = [each for each in assignments if not each.names.isdisjoint(names)]
    # A function may know the table, or one of its rows, by a name that was never seen.
    unknown = [
        each for each in assignments if each.is_indexed and each.scales and each.names.isdisjoint(other_names)
    ]
    best = [each for each in named if each.is_indexed] or named or (unknown if len(unknown) == 1 else [])
    return best[0].line if best else None
