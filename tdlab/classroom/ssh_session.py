"""One student's SSH session, which enforces the limits on input and connects the student to the lecture."""

import asyncio
import select
import socket
from collections.abc import Mapping
from typing import Any

import asyncssh

from tdlab.classroom import limits
from tdlab.classroom.broadcast import SMALLEST_SIZE
from tdlab.classroom.lecture import Lecture
from tdlab.classroom.messages import Size
from tdlab.classroom.student import Student
from tdlab.classroom.terminal import StudentTerminal
from tdlab.classroom.token_bucket import TokenBucket
from tdlab.tui.drawing.palette import Palette, depth_of

DEFAULT_COLUMNS = 80
DEFAULT_ROWS = 24
# A resize counts as this much input.
RESIZE_COST_BYTES = 40
RESIZE_DELAY_SECONDS = 0.02


class StudentSSHSession(asyncssh.SSHServerSession[bytes]):
    """Opens the simulator when a shell is requested. asyncssh refuses commands and subsystems by default."""

    def __init__(self, lecture: Lecture) -> None:
        self._lecture = lecture
        self._size = (DEFAULT_COLUMNS, DEFAULT_ROWS)
        self._student: Student | None = None
        self._input_allowance = TokenBucket(limits.INPUT_BURST_BYTES, limits.INPUT_BYTES_PER_SECOND)
        self._dropped_bytes = 0
        self._resize_timer: asyncio.TimerHandle | None = None
        self._socket_poller = select.poll()

    def connection_made(self, chan: asyncssh.SSHServerChannel[bytes]) -> None:
        self._channel = chan

    def pty_requested(
        self, term_type: str, term_size: tuple[int, int, int, int], term_modes: Mapping[int, int]
    ) -> bool:
        """Grant a terminal, and note its size."""
        columns, rows = term_size[:2]
        self._size = _clamp_size(columns, rows)
        return True

    def shell_requested(self) -> bool:
        return True

    def session_started(self) -> None:
        """Add the student to the lecture, unless they have no terminal or the class is full."""
        channel = self._channel
        terminal_type = channel.get_terminal_type()
        if terminal_type is None:
            self._refuse("tdlab needs a terminal: join with ssh -t.")
            return
        if len(self._lecture.students) >= limits.MAX_SEATS:
            self._refuse(f"The class is full: it has {limits.MAX_SEATS} seats.")
            return

        # With a small send buffer, a student who stops reading is noticed before megabytes are queued.
        client_socket: Any = channel.get_extra_info("socket")
        client_socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, limits.MAX_UNSENT_BYTES)
        self._socket_poller.register(client_socket, select.POLLOUT)

        palette = _choose_palette(channel.get_environment(), terminal_type, self._lecture.settings.palette)
        terminal = StudentTerminal(self, palette, self._size)
        name = channel.get_extra_info("username")
        address = channel.get_extra_info("peername")[0]
        self._student = self._lecture.join(name, address, terminal)

    def _refuse(self, reason: str) -> None:
        """Print the reason, and end the session with exit status 1."""
        self.write(f"{reason}\r\n".encode())
        self._channel.exit(1)

    def connection_lost(self, exc: Exception | None) -> None:
        self._leave_lecture()

    def eof_received(self) -> bool:
        """Leave the lecture when the student's input ends, and return False to close the output too."""
        self._leave_lecture()
        return False

    def _leave_lecture(self, reason: str = "") -> None:
        """Remove the student from the lecture, if they are still in it."""
        student = self._student
        self._student = None
        if student:
            self._lecture.dismiss(student, reason)

    def terminal_size_changed(self, width: int, height: int, pixwidth: int, pixheight: int) -> None:
        """Note the new size and apply it shortly, since a window that is being dragged sends dozens."""
        if not self._charge_for_input(RESIZE_COST_BYTES):
            return
        self._size = _clamp_size(width, height)
        if not self._resize_timer:
            self._resize_timer = asyncio.get_running_loop().call_later(RESIZE_DELAY_SECONDS, self._apply_size)

    def _apply_size(self) -> None:
        """Tell the lecture the latest size of the student's terminal."""
        self._resize_timer = None
        if self._student:
            self._lecture.resize(self._student, self._size)

    def data_received(self, data: bytes, datatype: int | None) -> None:
        """Pass the student's keys to the lecture, unless they exceed the limit on input."""
        if self._charge_for_input(len(data)) and self._student:
            self._lecture.handle_input(self._student, data)

    def _charge_for_input(self, byte_count: int) -> bool:
        """Spend some of the allowance for input and return True, or return False if too little is left.

        Input that is refused is dropped. Once too much has been, the student is disconnected.
        """
        if self._input_allowance.tokens >= byte_count:
            self._input_allowance.spend(byte_count)
            return True
        self._dropped_bytes += byte_count
        if self._dropped_bytes > limits.MAX_DROPPED_INPUT_BYTES and self._student:
            self._leave_lecture("That is more input than a keyboard can send.")
            self._channel.get_connection().close()
        return False

    # The rest is the `Connection` protocol that a `StudentTerminal` needs.

    @property
    def is_backed_up(self) -> bool:
        """Whether output is piling up, either behind the client's SSH window or in the socket."""
        if self._channel.get_write_buffer_size() > limits.MAX_UNSENT_BYTES:
            return True
        socket_is_writable = bool(self._socket_poller.poll(0))
        return not socket_is_writable

    def write(self, data: bytes) -> None:
        if data and not self._channel.is_closing():
            self._channel.write(data)

    def hang_up(self) -> None:
        self._channel.exit(0)


def _choose_palette(environment: Mapping[str, str], terminal_type: str, teacher_palette: Palette) -> Palette:
    """Return the teacher's palette, adapted to the colours and character set that a client reports."""
    locale = environment.get("LC_ALL") or environment.get("LANG") or ""
    _, _, charset = locale.lower().partition(".")
    lacks_unicode = bool(charset) and "utf" not in charset
    depth = depth_of({**environment, "TERM": terminal_type})
    return Palette(depth, teacher_palette.dark, teacher_palette.ascii or lacks_unicode)


def _clamp_size(columns: int, rows: int) -> Size:
    """Bring a terminal's size within the limits. A client that does not know its size sends zeros."""
    min_columns, min_rows = SMALLEST_SIZE
    columns = min(columns or DEFAULT_COLUMNS, limits.MAX_TERMINAL_COLUMNS)
    rows = min(rows or DEFAULT_ROWS, limits.MAX_TERMINAL_ROWS)
    return max(min_columns, columns), max(min_rows, rows)
