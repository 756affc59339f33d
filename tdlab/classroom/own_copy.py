"""A student's own copy of the app. It runs in a forked process, on a pty that the gateway holds."""

import asyncio
import os
import resource
import signal
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import msgpack

from tdlab.classroom import limits
from tdlab.classroom.guest_session import GuestSession
from tdlab.classroom.messages import (
    MAX_TEXT_LENGTH,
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
from tdlab.classroom.work import Materials, Work, lesson_at, open_handout, work_of
from tdlab.engine.engine import Engine
from tdlab.errors import InputError
from tdlab.lab.lab import Lab
from tdlab.lab.setup import Setup
from tdlab.tui.actions.saving import command_for
from tdlab.tui.app import TdlabApp
from tdlab.tui.asking import Field
from tdlab.tui.draft import Draft
from tdlab.tui.drawing.glyphs import clip
from tdlab.tui.modes.lesson.mode import begin_lesson, lesson_progress
from tdlab.tui.modes.lesson.preparing import VIEWS
from tdlab.tui.modes.predicting import move_and_ask
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.questions import Question
from tdlab.tui.running import run_app
from tdlab.tui.session import Session
from tdlab.tui.session.classroom import Guest
from tdlab.tui.session.documents import Bookmark
from tdlab.tui.session.history import Snapshot
from tdlab.tui.session.jobs import TURNING_PAGE
from tdlab.tui.wording import title

MAX_SUMMARY_COLUMNS = 200
LOWEST_PRIORITY = 19
STDIN = 0
STDOUT = 1
# This field of /proc/self/statm is the size of the data and the stack, in pages.
STATM_DATA_FIELD = 5


def restore_session(handout: Handout) -> tuple[GuestSession, Materials]:
    """Return a student's session that carries on from a handout, and the handout's materials."""
    materials, work, setup = open_handout(handout)
    engine = Engine(in_background=True, uses_compiler_process=False, rest=limits.COPY_REST_RATIO, cores=1)
    session = GuestSession(Lab(setup, engine=engine))
    # Animation takes about ten frames a key, which for a whole class would keep everyone's keys waiting.
    session.animation.enable(False)
    session.options.use_dark_theme(work.options.dark)
    if work.draft:
        session.documents.start_draft(Draft(work.draft, is_saved=False))
    if work.bookmark:
        session.documents.set_bookmark(Bookmark(lesson_at(work.bookmark, materials), work.bookmark.page))

    place = work.place
    if place is None:
        _restore_lab_and_view(session, work, setup)
        return session, materials

    # Go to the step now, so that the lab is not lost if the lesson's page is cancelled before it loads.
    session.lab.go_to(work.step)
    on_page_loaded = partial(_restore_lab_and_view, session, work, setup) if place.is_ready else None
    lesson = begin_lesson(session, lesson_at(place, materials), place.page, on_page_loaded)
    if not place.has_wandered:
        lesson.accept_lab(Snapshot(setup, work.step))
    return session, materials


def _restore_lab_and_view(session: Session, work: Work, setup: Setup) -> None:
    """Bring the session to the work's step, with its display options and any view that was open."""
    if work.masked:
        # Stop one step short. That step is taken below, with its updates hidden.
        session.open(setup, work.step - 1, undoable=False)
    else:
        progress = lesson_progress(session)
        lesson_has_set_lab = work.place and work.place.is_untouched and progress and progress.is_as_staged
        if not lesson_has_set_lab:
            session.open(setup, work.step, undoable=False)

    session.use_options(work.options)
    simulator_of(session).show(work.display)
    if work.masked:
        session.lab.work()
        move_and_ask(session, session.lab.step)
    elif work.view and session.pages.shows_first:
        session.pages.open(VIEWS[work.view](session))


def _summarise(session: Session) -> str:
    """Describe in one line where a student is: on a lesson's page, or at a step in a world."""
    progress = lesson_progress(session)
    if progress and not progress.has_wandered:
        return f"page {progress.page + 1} of the lesson: {progress.lesson.title}"
    lab = session.lab
    methods = ", ".join(title(spec, short=True) for spec in lab.now.specs)
    return f"{lab.world.name} at step {lab.steps:,}: {methods}"


def _command_for_home(session: Session) -> str:
    """Return the command that opens the lab's setup, or an empty string if there is none short enough."""
    try:
        command = command_for(session)
    except InputError:
        return ""
    return command if len(command) <= MAX_TEXT_LENGTH else ""


class ProgressReporter:
    """Tells the gateway of each change before it is drawn, so that killing the copy loses nothing."""

    def __init__(self, session: Session, materials: Materials, send: Callable[[FromCopy], None]) -> None:
        self._session = session
        self._materials = materials
        self._send = send
        self._first_work: bytes | None = None
        self._last_work: bytes | None = None
        self._last_offered = False

    def send_changes(self) -> None:
        """Send the student's progress if their work, or whether they offer it, has changed."""
        session = self._session
        if session.jobs.is_running(TURNING_PAGE) or not session.guest:
            return
        work = msgpack.encode(work_of(session, self._materials))
        offered = session.guest.offers
        if self._first_work is None:
            self._first_work = work
        if work == self._last_work and offered == self._last_offered:
            return
        self._last_work = work
        self._last_offered = offered

        command = _command_for_home(session)
        if len(work) > limits.MAX_WORK_BYTES:
            session.tell("This lab has grown too large to keep or to offer.", alarm=True)
            return
        summary = clip(_summarise(session), MAX_SUMMARY_COLUMNS)
        self._send(Progress(work, summary, command, changed=work != self._first_work, offered=offered))


class GuestApp(TdlabApp):
    """The app in a student's copy, which keeps the gateway informed of their work and their answers."""

    def __init__(self, start: Start, gateway_link: socket.socket) -> None:
        session, materials = restore_session(start.handout)
        super().__init__(session, start.palette)
        self._gateway_link = gateway_link
        self._reporter = ProgressReporter(session, materials, self._send_to_gateway)
        self._redacted = session.redacted
        self._reported_errors: set[str] = set()
        follow = self._follow_teacher if start.can_follow else None
        session.join(Guest(start.seat, self._report_answer, self._report_solution, follow))
        session.report_errors_to(self._report_error)
        session.tell(start.greeting)

    def on_mount(self) -> None:
        asyncio.get_running_loop().add_reader(self._gateway_link, self._answer_ping)
        self._reporter.send_changes()

    def before_frame(self) -> None:
        """Report any change to the gateway before the frame that shows it is drawn."""
        self._reporter.send_changes()

    def form(self, title: str, fields: Sequence[Field], then: Callable[[dict[str, str]], object]) -> None:
        """Open a form that passes its values to `then`. It shows its own errors, so redact them here."""
        redact_errors = self._redacted()
        super().form(title, fields, redact_errors(then))

    def leave(self) -> None:
        """Tell the gateway that the student is leaving the class. The gateway then ends this process."""
        self._reporter.send_changes()
        self._send_to_gateway(Done(follows=False))

    def _follow_teacher(self) -> None:
        """Tell the gateway that the student wants to follow again. The gateway then ends this process."""
        self._reporter.send_changes()
        self._send_to_gateway(Done(follows=True))

    def _send_to_gateway(self, message: FromCopy) -> None:
        self._gateway_link.sendall(encode_message(message))

    def _answer_ping(self) -> None:
        """Send the gateway's ping back, after any resize that it announces. Exit if the gateway has gone."""
        ping = receive_message(self._gateway_link, Ping)
        if ping is None:
            os._exit(0)
        if ping.resized:
            signal.raise_signal(signal.SIGWINCH)
        self._send_to_gateway(ping)

    def _report_error(self, text: str) -> None:
        """Send an error's text for the teacher to read, unless it is a repeat or enough have been sent."""
        if text not in self._reported_errors and len(self._reported_errors) < limits.MAX_ERRORS_PER_COPY:
            self._reported_errors.add(text)
            self._send_to_gateway(Failed(text[:MAX_TEXT_LENGTH]))

    def _report_answer(self, asked_in: str, question: Question, typed: str) -> None:
        """Send the student's answer to a lesson's question. The end of `asked_in`, with the page, is kept."""
        self._send_to_gateway(Answered(asked_in[-MAX_TEXT_LENGTH:], question, typed))

    def _report_solution(self, asked_in: str, right_answer: float) -> None:
        """Send the right answer to a lesson's question, now that the student has been shown it."""
        self._send_to_gateway(Solved(asked_in[-MAX_TEXT_LENGTH:], right_answer))


def run_copy(gateway_link: socket.socket, pty_descriptor: int) -> None:
    """Run a student's app in this newly forked process, with limited resources and a bare environment."""
    gateway_link.sendall(encode_message(Hello(os.getpid())))
    # Standard error stays on the null device, so that the student sees no traceback.
    os.dup2(pty_descriptor, STDIN)
    os.dup2(pty_descriptor, STDOUT)
    os.close(pty_descriptor)
    _limit_resources()

    start = receive_message(gateway_link, Start)
    os.environ.clear()
    os.environ["TERM"] = "xterm" if start.palette.depth == "16" else "xterm-256color"
    if start.palette.depth == "none":
        os.environ["NO_COLOR"] = "1"
    run_app(GuestApp(start, gateway_link))


def _limit_resources() -> None:
    """Give this process the lowest priority, no core dumps, and limits on CPU time and, on Linux, memory."""
    os.nice(LOWEST_PRIORITY)
    maxima = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: limits.COPY_CPU_SECONDS}
    if sys.platform == "linux":
        data_pages = int(Path("/proc/self/statm").read_text().split()[STATM_DATA_FIELD])
        maxima[resource.RLIMIT_DATA] = data_pages * resource.getpagesize() + limits.COPY_MEMORY_BYTES
    for kind, maximum in maxima.items():
        with suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(kind, (maximum, maximum))
