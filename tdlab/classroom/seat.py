"""One guest's SSH session: it holds them to the limits, and is their connection to the lecture."""

import asyncio
import select
import socket
from collections.abc import Mapping
from typing import Any

import asyncssh

from tdlab.classroom import limits
from tdlab.classroom.door import Bucket
from tdlab.classroom.follower import Follower
from tdlab.classroom.lecture import Lecture
from tdlab.classroom.messages import Size
from tdlab.classroom.student import Student
from tdlab.tui.drawing.palette import Palette, depth_of


class Seat(asyncssh.SSHServerSession[bytes]):
    """A shell request opens the simulator. Commands, subsystems and the rest are refused by default."""

    def __init__(self, lecture: Lecture) -> None:
        self._lecture, self._size = lecture, (80, 24)
        self._student: Student | None = None
        self._allowance, self._dropped = Bucket(limits.INPUT_BURST, limits.INPUT_RATE), 0
        self._resizing: asyncio.TimerHandle | None = None
        self._poll = select.poll()

    def connection_made(self, chan: asyncssh.SSHServerChannel[bytes]) -> None:
        self._channel = chan

    def pty_requested(
        self, term_type: str, term_size: tuple[int, int, int, int], term_modes: Mapping[int, int]
    ) -> bool:
        self._size = _within_limits(*term_size[:2])
        return True

    def shell_requested(self) -> bool:
        return True

    def session_started(self) -> None:
        channel, lecture = self._channel, self._lecture
        if (term := channel.get_terminal_type()) is None:
            self._refuse("tdlab needs a terminal: join with ssh -t.")
        elif len(lecture.students) >= limits.SEATS:
            self._refuse(f"The class is full: it has {limits.SEATS} seats.")
        else:
            # So that a guest who stops reading is noticed before the system has queued megabytes.
            link: Any = channel.get_extra_info("socket")
            link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, limits.HELD_BYTES)
            self._poll.register(link, select.POLLOUT)
            follower = Follower(self, _palette(channel.get_environment(), term, lecture), self._size)
            name, address = channel.get_extra_info("username"), channel.get_extra_info("peername")[0]
            self._student = lecture.join(name, address, follower)

    def _refuse(self, why: str) -> None:
        self.write(f"{why}\r\n".encode())
        self._channel.exit(1)

    def connection_lost(self, exc: Exception | None) -> None:
        self._dismiss("")

    def eof_received(self) -> bool:
        self._dismiss("")
        return False

    def _dismiss(self, why: str) -> None:
        student, self._student = self._student, None
        if student:
            self._lecture.dismiss(student, why)

    def terminal_size_changed(self, width: int, height: int, pixwidth: int, pixheight: int) -> None:
        if self._affords(40):
            self._size = _within_limits(width, height)
            # A window being dragged sends dozens.
            self._resizing = self._resizing or asyncio.get_running_loop().call_later(0.02, self._resize)

    def _resize(self) -> None:
        self._resizing = None
        if self._student:
            self._lecture.resize(self._student, self._size)

    def data_received(self, data: bytes, datatype: int | None) -> None:
        if self._affords(len(data)) and self._student:
            self._lecture.type(self._student, data)

    def _affords(self, cost: int) -> bool:
        if self._allowance.level >= cost:
            self._allowance.spend(cost)
            return True
        self._dropped += cost
        if self._dropped > limits.INPUT_FLOOD and self._student:
            self._dismiss("That is more input than a keyboard can send.")
            self._channel.get_connection().close()
        return False

    # As a follower's connection.

    @property
    def is_backed_up(self) -> bool:
        """The client's SSH window is full, or else the socket is."""
        return self._channel.get_write_buffer_size() > limits.HELD_BYTES or not self._poll.poll(0)

    def write(self, data: bytes) -> None:
        if data and not self._channel.is_closing():
            self._channel.write(data)

    def hang_up(self) -> None:
        self._channel.exit(0)


def _palette(sent: Mapping[str, str], term: str, lecture: Lecture) -> Palette:
    usual = lecture.settings.palette
    charset = (sent.get("LC_ALL") or sent.get("LANG") or "").lower().partition(".")[2]
    return Palette(
        depth_of({**sent, "TERM": term}), usual.dark, usual.ascii or bool(charset and "utf" not in charset)
    )


def _within_limits(columns: int, rows: int) -> Size:
    most_columns, most_rows = limits.LARGEST_TERMINAL
    return max(20, min(columns or 80, most_columns)), max(5, min(rows or 24, most_rows))
