"""One guest's terminal: following the teacher, or running a copy of their own."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import asyncssh

from tdlab.classroom import limits
from tdlab.classroom.copies import Copy
from tdlab.classroom.door import Bucket
from tdlab.classroom.transport import held_bytes, streamline
from tdlab.classroom.wire import FOLLOW, QUIT, Handout, Size
from tdlab.options import number
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.ansi import RESET, encode, pen
from tdlab.tui.drawing.canvas import Canvas, Run
from tdlab.tui.drawing.palette import Palette, depth_of
from tdlab.tui.questions import edited

if TYPE_CHECKING:
    from tdlab.classroom.gateway import Gateway

ENTER, LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l", f"{RESET}\x1b[?7h\x1b[?25h\x1b[?1049l\r"
# Undoes what an app turned on: it is killed, and gets no chance to. The first cancels a half-sent sequence.
AFTER_COPY = "\x18\x1b[<u" + "".join(
    f"\x1b[?{mode}l" for mode in (2026, 1000, 1002, 1006, 1004, 2004, 2048, 1016)
)
SEQUENCES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|O.)?")


@lru_cache(maxsize=256)
def _bottom_line(palette: Palette, size: Size, spans: tuple[Run, ...]) -> bytes:
    canvas = Canvas(size[0], 1)
    canvas.fill(canvas.area, style=s.on(s.BAR))
    canvas.spans(1, 0, spans)
    return encode(palette, canvas).replace("\x1b[1;1H", f"\x1b[{size[1]};1H").encode()


class Seat(asyncssh.SSHServerSession[bytes]):
    """A shell request opens the simulator. Commands, subsystems and the rest are refused by default."""

    def __init__(self, gateway: "Gateway") -> None:
        self.gateway, self.size = gateway, (80, 24)
        self.copy: Copy | None = None
        self.wants_copy = False
        self.typed = self.answer = self.message = ""
        self._shown: Canvas | None = None
        self._line: bytes | None = None
        self._allowance, self._dropped = Bucket(limits.INPUT_BURST, limits.INPUT_RATE), 0
        self._timer: asyncio.TimerHandle | None = None
        self._seated = self._resized = False

    def connection_made(self, chan: asyncssh.SSHServerChannel[bytes]) -> None:
        self.channel = chan

    def pty_requested(
        self, term_type: str, term_size: tuple[int, int, int, int], term_modes: Mapping[int, int]
    ) -> bool:
        self.size = _within_limits(*term_size[:2])
        return True

    def shell_requested(self) -> bool:
        return True

    def session_started(self) -> None:
        gateway, term = self.gateway, self.channel.get_terminal_type()
        if term is None:
            self.send_away("tdlab needs a terminal: join with ssh -t.")
        elif len(gateway.seats) >= limits.SEATS:
            self.send_away(f"The class is full: it has {limits.SEATS} seats.")
        else:
            sent = self.channel.get_environment()
            charset = (sent.get("LC_ALL") or sent.get("LANG") or "").lower().partition(".")[2]
            plain = gateway.palette.ascii or bool(charset and "utf" not in charset)
            self.palette = Palette(depth_of({**sent, "TERM": term}), gateway.palette.dark, plain)
            streamline(self.channel)
            self._seated = True
            self._write(ENTER.encode())
            gateway.arrive(self)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        if self.copy:
            self.copy.close()
        self.copy, self._seated = None, False
        self.gateway.depart(self)

    def eof_received(self) -> bool:
        self.send_away("")
        return False

    def send_away(self, why: str) -> None:
        restore = (AFTER_COPY if self.copy else "") + LEAVE if self._seated else ""
        self._write(f"{restore}{why}\r\n".encode() if why else restore.encode())
        self.channel.exit(0 if self._seated else 1)
        self.connection_lost(None)

    def terminal_size_changed(self, width: int, height: int, pixwidth: int, pixheight: int) -> None:
        if self._affords(40):
            self.size, self._resized = _within_limits(width, height), True
            self._later(0.02)  # a window being dragged sends dozens

    def data_received(self, data: bytes, datatype: int | None) -> None:
        if not (self._seated and self._affords(len(data))):
            return
        if self.copy:
            self.copy.type(data)
            return
        for key in SEQUENCES.sub("", data.decode(errors="replace")):
            if self._seated and not self.wants_copy:
                self._press(key)
        self.paint()

    def _affords(self, cost: int) -> bool:
        if self._allowance.level >= cost:
            self._allowance.spend(cost)
            return True
        self._dropped += cost
        if self._dropped > limits.INPUT_FLOOD and self._seated:
            self.send_away("That is more input than a keyboard can send.")
            self.channel.get_connection().close()
        return False

    def _press(self, key: str) -> None:
        self.message = ""
        asking = self.gateway.question and not self.gateway.revealed
        if key in "q\x03\x04":
            self.send_away("")
        elif key == "y":
            self.gateway.request_copy(self)
        elif key == "d":
            self.palette, self._shown = replace(self.palette, dark=not self.palette.dark), None
        elif asking and (typed := edited(self.typed, "backspace" if key in "\x7f\x08" else key)) is not None:
            self.typed = typed
        elif asking and key in "\r\n" and self.typed:
            if number(self.typed) is None:
                self.message = f"{self.typed} is not a number. Write it as .5 or 1/2."
            else:
                self.answer = self.typed
                self.gateway.report_soon()
            self.typed = ""

    # Following.

    def paint(self, only_picture: bool = False) -> None:
        """Bring the terminal up to date, unless it has stopped reading."""
        if self.copy or not self._seated or self._resized:
            return
        if held_bytes(self.channel) > limits.HELD_BYTES:
            self._later(0.2)
            return
        data, picture = b"", self.gateway.picture_for(self.size)
        if picture and picture.canvas is not self._shown:
            if self._shown is None or self._shown.area != picture.canvas.area:
                data, self._line = f"{pen(self.palette, s.TEXT)}\x1b[2J".encode(), None
            data += picture.bytes_for(self.palette, self._shown)
            self._shown = picture.canvas
        line = (
            self._line
            if only_picture and self._line
            else _bottom_line(self.palette, self.size, self._words())
        )
        if line != self._line:
            data, self._line = data + line, line
        self._write(data)

    def _words(self) -> tuple[Run, ...]:
        key, plain, gateway = s.on(s.BAR) | s.KEY, s.on(s.BAR), self.gateway
        if self.wants_copy or self.message:
            return ((self.message or "Opening your own copy...", key),)
        if gateway.question and not gateway.revealed:
            sent = (
                f"  sent {self.answer}; you may change it" if self.answer else "  type a number, then enter"
            )
            return (
                ("Your answer: ", key),
                (f" {self.typed}_".ljust(9), s.on(s.CHOSEN) | s.BOLD),
                (sent, plain),
            )
        if gateway.question and self.answer:
            return (gateway.question.verdict(self.answer) + "   ", key), ("y", key), (" your own copy", plain)
        keys = (("y", "your own copy"), ("d", "light" if self.palette.dark else "dark"), ("q", "leave"))
        lead = "Following the teacher   " if self.size[0] >= 62 else ""
        return (lead, plain | s.BOLD), *(
            span for name, word in keys for span in ((name, key), (f" {word}  ", plain))
        )

    def _later(self, seconds: float) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(seconds, self._look_again)

    def _look_again(self) -> None:
        self._timer = None
        if self._resized:
            self._resized, self._shown = False, None
            self.copy.resize(self.size) if self.copy else self.gateway.regroup()
        if self.copy:
            self.copy.resume() if held_bytes(self.channel) <= limits.HELD_BYTES else self._later(0.2)
        self.paint()

    def _write(self, data: bytes) -> None:
        if data and not self.channel.is_closing():
            self.channel.write(data)

    # Exploring.

    def explore(self, handout: Handout) -> None:
        self.wants_copy = False
        try:
            start = handout, self.palette, not self.gateway.self_paced
            self.copy = Copy(self.gateway.fork_server, start, self.size, self._relay, self.follow)
        except OSError:
            self.follow(b"")

    def _relay(self, data: bytes) -> None:
        self._write(data)
        if self.copy and held_bytes(self.channel) > limits.HELD_BYTES:
            self.copy.pause()
            self._later(0.2)

    def follow(self, said: bytes = FOLLOW, message: str = "") -> None:
        """Leave one's own copy: by choice, when called back, or because it has stopped."""
        if said == QUIT or self.gateway.self_paced:
            self.send_away("" if said else "Your lab has stopped. Join again for a new one.")
            return
        if self.copy:
            self.copy.close()
            self._write((AFTER_COPY + ENTER).encode())
        self.copy, self.wants_copy, self._shown = None, False, None
        self.message = (
            message if said else "Your copy has stopped, so you are following again. y takes a new one."
        )
        self.gateway.regroup()
        self.paint()


def _within_limits(columns: int, rows: int) -> Size:
    return max(20, min(columns or 80, limits.LARGEST_TERMINAL[0])), max(
        5, min(rows or 24, limits.LARGEST_TERMINAL[1])
    )
