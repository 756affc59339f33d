"""The teacher's side: opening the port, and an app that sends its picture to the gateway."""

import asyncio
import errno
import ipaddress
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

from tdlab.classroom.door import check_code, new_code
from tdlab.classroom.wire import Handout, Size, messages, packed, receive, start_helper
from tdlab.errors import InputError, quote
from tdlab.lab.saving import lab_data
from tdlab.tui.actions.lessons import VIEWS
from tdlab.tui.app import TdlabApp
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.frame import draw_frame
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.room import Room
from tdlab.tui.session import Session

FRAME_GAP = 0.04  # seconds between frames to the class


def _listen(address: str, port: int) -> socket.socket:
    try:
        family = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((address, port), family=family, backlog=1024)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", 0) == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is already in use. Choose another, as in --port {port % 65535 + 1}."
            ) from error
        if isinstance(error, PermissionError):
            raise InputError(f"Port {port} needs root. Choose one above 1023 with --port.") from error
        raise InputError(
            f"Cannot listen on {quote(address)}: it is not an address of this machine."
        ) from error


def handout_of(session: Session) -> Handout:
    lesson = (
        (session.course.lesson, session.course.page) if session.course and not session.off_script else None
    )
    simulator, view = (
        session.pages[0],
        next((name for name, kind in VIEWS.items() if type(session.page) is kind), ""),
    )
    assert isinstance(simulator, Simulator)
    lab, look, display = (
        lab_data(session.lab.setup, session.lab.steps),
        deepcopy(session.look),
        replace(simulator.display),
    )
    return Handout(lab, look, display, view, bool(session.guessing.before), lesson)


class Class:
    """A running gateway. Use it in a `with` block, which ends the class."""

    def __init__(
        self,
        session: Session,
        palette: Palette,
        address: str,
        port: int,
        code: str | None,
        copies: int,
        self_paced: bool,
    ) -> None:
        if sys.platform == "win32":
            raise InputError(
                "Hosting needs Linux or macOS; on Windows, use WSL. Students can join from anything."
            )
        code = new_code() if code is None else check_code(code)
        with _listen(address, port) as listener:
            bound, port = listener.getsockname()[:2]
            self._gateway, self.link = start_helper("tdlab.classroom.gateway", listener.fileno())
        methods = [spec.method.name for spec in session.lab.setup.specs]
        self.link.sendall(packed(code, palette, copies, methods, handout_of(session) if self_paced else None))
        kind, detail = receive(self.link) or ("error", "The SSH server could not start.")
        if kind == "error":
            raise InputError(detail)
        where = ipaddress.ip_address(bound)
        name = socket.gethostname() if where.is_unspecified else bound
        self.room = Room(f"ssh -p {port} class@{name}", code, detail, where.is_loopback)

    def __enter__(self) -> "Class":
        return self

    def __exit__(self, *_: object) -> None:
        self.link.close()
        self._gateway.terminate()
        try:
            self._gateway.wait(5)
        except subprocess.TimeoutExpired:
            self._gateway.kill()

    def serve_unattended(self, say: Callable[[str], None]) -> None:
        """Until ctrl+c or a signal."""
        for ending in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(ending) != signal.SIG_IGN:  # nohup
                signal.signal(ending, signal.default_int_handler)
        working = 0
        with suppress(KeyboardInterrupt):
            while report := receive(self.link):
                if report[1] != working:
                    working = report[1]
                    say(f"{working} working")
            raise InputError("The SSH server has stopped.")


class TeacherApp(TdlabApp):
    def __init__(self, session: Session, palette: Palette, hosted: Class) -> None:
        super().__init__(session, palette)
        self._room, self._link = hosted.room, hosted.link
        self._sizes: set[Size] = set()
        self._sent: dict[Size, Canvas] = {}
        self._stale = asyncio.Event()
        session.room = self._room

    def on_mount(self) -> None:
        self.run_worker(self._hear_class())

    def drawn(self) -> None:
        self._stale.set()

    async def _hear_class(self) -> None:
        reader, self._gateway = await asyncio.open_connection(sock=self._link)
        room = self._room
        room.call_back = lambda: self._gateway.write(packed("recall"))
        broadcasting = self.run_worker(self._broadcast())
        async for room.watching, room.exploring, answers, self._sizes, missing, wanted in messages(reader):
            if room.poll and not room.poll.revealed:
                room.poll.answers = answers
            self._sent = {
                size: canvas for size, canvas in self._sent.items() if size in self._sizes - missing
            }
            if wanted:
                self._gateway.write(packed("handout", handout_of(self.session)))
            self.changed()
        broadcasting.cancel()
        room.watching = room.exploring = 0
        self.session.tell("The SSH server has stopped. Save the lab, and start tdlab host again.", alarm=True)
        self.changed()

    async def _broadcast(self) -> None:
        """After the teacher's own frame, and one size at a time, so that the teacher's keys come first."""
        room, asked = self._room, (None, False)
        while await self._stale.wait():
            self._stale.clear()
            if (poll := (room.poll, bool(room.poll and room.poll.revealed))) != asked:
                asked = poll  # type: ignore[assignment]
                self._gateway.write(packed("question", room.poll and room.poll.question, poll[1]))
            for size in sorted(self._sizes):
                await asyncio.sleep(0)
                canvas = draw_frame(self.session, *size, audience=True)
                if not canvas.looks_like(self._sent.get(size)):
                    self._sent[size] = canvas
                    self._gateway.write(packed("frame", size, canvas))
            with suppress(ConnectionError):
                await self._gateway.drain()
            await asyncio.sleep(FRAME_GAP)
