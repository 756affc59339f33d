"""A student's terminal, which shows pictures from the gateway or the output of the student's copy."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

from tdlab.classroom.broadcast import Picture
from tdlab.classroom.messages import Size
from tdlab.tui.drawing import styles
from tdlab.tui.drawing.ansi import RESET, encode, pen
from tdlab.tui.drawing.canvas import Canvas, Run
from tdlab.tui.drawing.palette import Palette

# The first switches to the alternate screen, hides the cursor and stops lines wrapping. The second undoes it.
ENTER_FULL_SCREEN = "\x1b[?1049h\x1b[?25l\x1b[?7l"
LEAVE_FULL_SCREEN = f"{RESET}\x1b[?7h\x1b[?25h\x1b[?1049l\r"
CLEAR_SCREEN = "\x1b[2J"

# A copy is killed, so it cannot undo what it turned on. Its modes are synchronised output, mouse reports
# (three modes), focus reports, bracketed paste, resize reports and mouse positions in pixels.
APP_MODES = (2026, 1000, 1002, 1006, 1004, 2004, 2048, 1016)
CANCEL_HALF_SENT_SEQUENCE = "\x18"
LEAVE_KITTY_KEYBOARD = "\x1b[<u"
RESET_APP_MODES = (
    CANCEL_HALF_SENT_SEQUENCE + LEAVE_KITTY_KEYBOARD + "".join(f"\x1b[?{mode}l" for mode in APP_MODES)
)

BACKLOG_CHECK_SECONDS = 0.2


class Connection(Protocol):
    """What a terminal needs from the network connection that reaches it."""

    @property
    def is_backed_up(self) -> bool: ...

    def write(self, data: bytes) -> None: ...

    def hang_up(self) -> None: ...


@lru_cache(maxsize=64)
def _encode_status_line(palette: Palette, size: Size, status_line: tuple[Run, ...]) -> bytes:
    """Return the bytes that draw a status line on the last row of a terminal of this size."""
    columns, rows = size
    canvas = Canvas(columns, 1)
    canvas.fill(canvas.area, style=styles.on(styles.BAR))
    canvas.spans(1, 0, status_line)
    move_to_first_row = "\x1b[1;1H"
    move_to_last_row = f"\x1b[{rows};1H"
    return encode(palette, canvas).replace(move_to_first_row, move_to_last_row).encode()


class StudentTerminal:
    """Remembers what a student's terminal shows, so that only the changes need to be sent."""

    def __init__(self, connection: Connection, palette: Palette, size: Size) -> None:
        self.palette = palette
        self.size = size
        self._connection = connection
        self._shown_canvas: Canvas | None = None
        self._shown_status_line: tuple[Run, ...] | None = None
        self._backlog_timer: asyncio.TimerHandle | None = None
        connection.write(ENTER_FULL_SCREEN.encode())

    def show(self, picture: Picture | None, status_line: tuple[Run, ...], retry: Callable[[], None]) -> None:
        """Draw a picture and a status line.

        If the connection is backed up, nothing is drawn, and `retry` is called once it has cleared.
        """
        if self._connection.is_backed_up:
            self._call_when_clear(retry)
            return
        output = b""
        if picture and picture.canvas is not self._shown_canvas:
            if self._shown_canvas is None or self._shown_canvas.area != picture.canvas.area:
                output = (pen(self.palette, styles.TEXT) + CLEAR_SCREEN).encode()
                self._shown_status_line = None
            output += picture.bytes_for(self.palette, self._shown_canvas)
            self._shown_canvas = picture.canvas
        if status_line != self._shown_status_line:
            output += _encode_status_line(self.palette, self.size, status_line)
            self._shown_status_line = status_line
        self._connection.write(output)

    def invalidate(self) -> None:
        """Forget what the terminal shows, so that the next picture is sent whole, and cancel any retry."""
        self._shown_canvas = None
        self._shown_status_line = None
        if self._backlog_timer:
            self._backlog_timer.cancel()
        self._backlog_timer = None

    def relay(self, output: bytes, pause: Callable[[], None], resume: Callable[[], None]) -> None:
        """Pass on a copy's output. If that backs the connection up, pause the copy until it has cleared."""
        self._connection.write(output)
        if self._connection.is_backed_up:
            pause()
            self._call_when_clear(resume)

    def reset_after_copy(self) -> None:
        """Undo the terminal modes that a copy turned on, ready to show pictures again."""
        self._connection.write((RESET_APP_MODES + ENTER_FULL_SCREEN).encode())
        self.invalidate()

    def close(self, farewell_lines: list[str]) -> None:
        """Restore the ordinary screen, print these lines on it, and hang up."""
        self.invalidate()
        farewell = "".join(f"{line}\r\n" for line in farewell_lines)
        self._connection.write((LEAVE_FULL_SCREEN + farewell).encode())
        self._connection.hang_up()

    def _call_when_clear(self, callback: Callable[[], None]) -> None:
        """Call `callback` once the connection is no longer backed up, unless another is waiting already."""

        def check_backlog() -> None:
            self._backlog_timer = None
            if self._connection.is_backed_up:
                self._call_when_clear(callback)
            else:
                callback()

        if not self._backlog_timer:
            self._backlog_timer = asyncio.get_running_loop().call_later(BACKLOG_CHECK_SECONDS, check_backlog)
