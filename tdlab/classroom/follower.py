"""A student's terminal, whatever it is connected by: it shows pictures, or passes on a copy's output."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

from tdlab.classroom.broadcast import Picture
from tdlab.classroom.messages import Size
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.ansi import RESET, encode, pen
from tdlab.tui.drawing.canvas import Canvas, Run
from tdlab.tui.drawing.palette import Palette

ENTER, LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l", f"{RESET}\x1b[?7h\x1b[?25h\x1b[?1049l\r"
# Undoes what an app turned on: it is killed, and gets no chance to. The first cancels a half-sent sequence.
AFTER_COPY = "\x18\x1b[<u" + "".join(
    f"\x1b[?{mode}l" for mode in (2026, 1000, 1002, 1006, 1004, 2004, 2048, 1016)
)
PATIENCE = 0.2  # seconds between looks at a connection that is backed up


class Connection(Protocol):
    @property
    def is_backed_up(self) -> bool: ...

    def write(self, data: bytes) -> None: ...

    def hang_up(self) -> None: ...


@lru_cache(maxsize=64)
def _bottom_line(palette: Palette, size: Size, spans: tuple[Run, ...]) -> bytes:
    canvas = Canvas(size[0], 1)
    canvas.fill(canvas.area, style=s.on(s.BAR))
    canvas.spans(1, 0, spans)
    return encode(palette, canvas).replace("\x1b[1;1H", f"\x1b[{size[1]};1H").encode()


class Follower:
    def __init__(self, connection: Connection, palette: Palette, size: Size) -> None:
        self._connection, self.palette, self.size = connection, palette, size
        self._shown: Canvas | None = None
        self._words: tuple[Run, ...] | None = None
        self._timer: asyncio.TimerHandle | None = None
        connection.write(ENTER.encode())

    def show(self, picture: Picture | None, words: tuple[Run, ...], again: Callable[[], None]) -> None:
        """Bring it up to date. If it has stopped reading, this is skipped, and `again` is called later."""
        if self._connection.is_backed_up:
            self._when_clear(again)
            return
        data = b""
        if picture and picture.canvas is not self._shown:
            if self._shown is None or self._shown.area != picture.canvas.area:
                data, self._words = f"{pen(self.palette, s.TEXT)}\x1b[2J".encode(), None
            data += picture.bytes_for(self.palette, self._shown)
            self._shown = picture.canvas
        if words != self._words:
            data, self._words = data + _bottom_line(self.palette, self.size, words), words
        self._connection.write(data)

    def forget(self) -> None:
        """What it shows is no longer known, so the next picture is sent whole."""
        self._shown = self._words = None
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def relay(self, data: bytes, pause: Callable[[], None], resume: Callable[[], None]) -> None:
        self._connection.write(data)
        if self._connection.is_backed_up:
            pause()
            self._when_clear(resume)

    def take_back(self) -> None:
        """From a copy."""
        self._connection.write((AFTER_COPY + ENTER).encode())
        self.forget()

    def leave(self, farewell: list[str]) -> None:
        self.forget()
        self._connection.write((LEAVE + "".join(f"{line}\r\n" for line in farewell)).encode())
        self._connection.hang_up()

    def _when_clear(self, then: Callable[[], None]) -> None:
        def look() -> None:
            self._timer = None
            if self._connection.is_backed_up:
                self._when_clear(then)
            else:
                then()

        self._timer = self._timer or asyncio.get_running_loop().call_later(PATIENCE, look)
