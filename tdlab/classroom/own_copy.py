"""A student's own app, in a forked process, on a pty that the gateway holds the other end of."""

import asyncio
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import msgpack

from tdlab.classroom import limits
from tdlab.classroom.guest_session import GuestSession
from tdlab.classroom.messages import (
    Answered,
    Done,
    Failed,
    FromCopy,
    Handout,
    Hello,
    Ping,
    Progress,
    Solved,
    Start,
)
from tdlab.classroom.transport import encode_message, receive_message
from tdlab.classroom.work import Materials, lesson_at, open_handout, work_of
from tdlab.errors import InputError
from tdlab.lab.lab import Lab
from tdlab.learning.engine import Engine
from tdlab.tui.actions import lessons
from tdlab.tui.actions.predicting import advance
from tdlab.tui.actions.saving import command_for
from tdlab.tui.app import TdlabApp, run_app
from tdlab.tui.asking import Field
from tdlab.tui.draft import Draft
from tdlab.tui.drawing.glyphs import clip
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.questions import Question
from tdlab.tui.room import Guest
from tdlab.tui.session import Session
from tdlab.tui.wording import title


def guest_session(handout: Handout) -> tuple[GuestSession, Materials]:
    materials, work, setup = open_handout(handout)
    engine = Engine(in_background=True, uses_helper=False, rest=limits.COPY_REST_RATIO, cores=1)
    session = GuestSession(Lab(setup, engine=engine))
    session.motion.enabled = False  # ten frames a key, for a whole class, would keep everyone's keys waiting
    session.look.dark = work.look.dark
    if work.draft:
        session.draft = Draft(work.draft, is_saved=False)

    def take_up() -> None:
        if work.masked or not (work.place and work.place.is_untouched and session.is_as_staged):
            session.open(setup, work.step - 1 if work.masked else work.step, undoable=False)
        session.look, simulator_of(session).display = work.look, work.display
        if work.masked:
            session.lab.work()
            advance(session, session.lab.step, hide=True)
        elif work.view and session.page is session.pages[0]:
            session.push(lessons.VIEWS[work.view](session))

    if place := work.place:
        session.lab.go_to(work.step)  # in case the page is given up before it has begun
        lessons.begin(session, lesson_at(place, materials), place.page, take_up if place.is_ready else None)
        assert session.course
        session.course.suggested = None if place.off_script else (setup, work.step)
    else:
        take_up()
    return session, materials


def _about(session: Session) -> str:
    lab, course = session.lab, session.course
    if course and not session.off_script:
        return f"page {course.page + 1} of the lesson: {course.lesson.title}"
    methods = ", ".join(title(spec, short=True) for spec in lab.now.specs)
    return f"{lab.world.name} at step {lab.steps:,}: {methods}"


class Reporter:
    """Tells the gateway of each change before it is drawn, so that no copy ends with anything unsaid."""

    def __init__(self, session: Session, materials: Materials, send: Callable[[FromCopy], None]) -> None:
        self._session, self._materials, self._send = session, materials, send
        self._first: bytes | None = None
        self._last: tuple[bytes, bool] | None = None

    def send_changes(self) -> None:
        session = self._session
        if session.turning_page or not session.guest:
            return
        work, offered = msgpack.encode(work_of(session, self._materials)), session.guest.offers
        self._first = self._first or work
        if (work, offered) == self._last:
            return
        self._last, command = (work, offered), ""
        with suppress(InputError):
            command = command_for(session)
        if len(work) > limits.MAX_WORK_BYTES:
            session.tell("This lab has grown too large to keep or to offer.", alarm=True)
        else:
            command = command if len(command) <= 2000 else ""
            self._send(Progress(work, clip(_about(session), 200), command, work != self._first, offered))


class GuestApp(TdlabApp):
    def __init__(self, start: Start, link: socket.socket) -> None:
        session, materials = guest_session(start.handout)
        super().__init__(session, start.palette)
        self._link, self._reporter = link, Reporter(session, materials, self._send)
        session.guest = Guest(
            start.seat, self._answered, self._solved, self._follow if start.can_follow else None
        )
        self._redacted = session.redacted
        self._reported_errors: set[str] = set()
        session.report_error = self._report_error
        session.tell(start.greeting)

    def on_mount(self) -> None:
        asyncio.get_running_loop().add_reader(self._link, self._hear)
        self._reporter.send_changes()

    def drawing(self) -> None:
        self._reporter.send_changes()

    def form(self, title: str, fields: Sequence[Field], then: Callable[[dict[str, str]], object]) -> None:
        """Open a form. It shows its own errors, so they are redacted here."""
        super().form(title, fields, self._redacted()(then))

    def _report_error(self, text: str) -> None:
        if text not in self._reported_errors and len(self._reported_errors) < limits.MAX_ERRORS_PER_COPY:
            self._reported_errors.add(text)
            self._send(Failed(text[:2000]))

    def _send(self, message: FromCopy) -> None:
        self._link.sendall(encode_message(message))

    def _hear(self) -> None:
        if (ping := receive_message(self._link, Ping)) is None:
            os._exit(0)
        if ping.resized:
            signal.raise_signal(signal.SIGWINCH)
        self._send(ping)

    def _answered(self, where: str, question: Question, typed: str) -> None:
        self._send(Answered(where[-2000:], question, typed))

    def _solved(self, where: str, answer: float) -> None:
        self._send(Solved(where[-2000:], answer))

    def _follow(self) -> None:
        self._reporter.send_changes()
        self._send(Done(follows=True))

    def leave(self) -> None:
        self._reporter.send_changes()
        self._send(Done(follows=False))


def live(link: socket.socket, terminal: int) -> None:
    """All that a forked child does."""
    link.sendall(encode_message(Hello(os.getpid())))
    for descriptor in (0, 1):  # errors stay where the fork server's go: nowhere
        os.dup2(terminal, descriptor)
    os.close(terminal)
    _confine()
    start = receive_message(link, Start)
    os.environ.clear()
    os.environ["TERM"] = "xterm" if start.palette.depth == "16" else "xterm-256color"
    if start.palette.depth == "none":
        os.environ["NO_COLOR"] = "1"
    run_app(GuestApp(start, link))


def _confine() -> None:
    os.nice(19)
    wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: limits.COPY_CPU_SECONDS}
    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[5])
        wanted[resource.RLIMIT_DATA] = pages * resource.getpagesize() + limits.COPY_MEMORY_BYTES
    for limit, most in wanted.items():
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(limit, (most, most))
