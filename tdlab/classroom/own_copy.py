"""A student's own app, in a forked process, on a pty that the gateway holds the other end of."""

import asyncio
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

from tdlab.classroom import limits
from tdlab.classroom.wire import FOLLOW, PING, QUIT, RESIZE, Handout, receive
from tdlab.lab.lab import Lab
from tdlab.lab.saving import read_lab
from tdlab.learning.engine import Engine
from tdlab.tui.actions.lessons import VIEWS, begin
from tdlab.tui.actions.predicting import advance
from tdlab.tui.app import TdlabApp, run_app
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session


class GuestApp(TdlabApp):
    def __init__(self, session: Session, palette: Palette, link: socket.socket, can_follow: bool) -> None:
        super().__init__(session, palette)
        self._link = link
        session.rejoin = self._rejoin if can_follow else None

    def on_mount(self) -> None:
        asyncio.get_running_loop().add_reader(self._link, self._hear)

    def _hear(self) -> None:
        asked = b""
        with suppress(OSError):
            asked = self._link.recv(4096)
        if not asked:
            os._exit(0)
        if RESIZE in asked:
            signal.raise_signal(signal.SIGWINCH)
        self._link.send(PING)

    def _rejoin(self) -> None:
        self._link.send(FOLLOW)

    def leave(self) -> None:
        self._link.send(QUIT)


def guest_session(handout: Handout) -> Session:
    setup, step = read_lab(handout.lab, allow_import=True)  # the teacher chose it
    engine = Engine(in_background=True, uses_helper=False, rest=limits.COPY_REST, cores=1)
    session = Session(Lab(setup, engine=engine), Simulator, trusted=False)
    simulator, session.look = session.page, handout.look
    assert isinstance(simulator, Simulator)
    simulator.display = handout.display
    session.motion.enabled = False  # ten frames a key, for a whole class, would keep everyone's keys waiting
    session.lab.go_to(step - handout.masked)
    if handout.masked:
        session.lab.work()
        advance(session, session.lab.step, hide=True)
    elif handout.lesson:
        begin(session, *handout.lesson)
    elif handout.view:
        session.push(VIEWS[handout.view](session))
    return session


def live(link: socket.socket, terminal: int) -> None:
    """All that a forked child does."""
    link.sendall(os.getpid().to_bytes(4))
    for descriptor in (0, 1):  # errors stay where the fork server's go: nowhere
        os.dup2(terminal, descriptor)
    os.close(terminal)
    _confine()
    handout, palette, can_follow = receive(link)
    os.environ.clear()
    os.environ["TERM"] = "xterm" if palette.depth == "16" else "xterm-256color"
    if palette.depth == "none":
        os.environ["NO_COLOR"] = "1"
    session = guest_session(handout)
    session.tell(
        "This is your own copy: step and tune as you like. y follows the teacher again." if can_follow else ""
    )
    run_app(GuestApp(session, palette, link, can_follow))


def _confine() -> None:
    os.nice(19)
    wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: limits.COPY_CPU_SECONDS}
    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[5])
        wanted[resource.RLIMIT_DATA] = pages * resource.getpagesize() + limits.COPY_MEMORY
    for limit, most in wanted.items():
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(limit, (most, most))
