"""A student's own app, in a forked process, on a pty that the gateway holds the other end of."""

import asyncio
import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tdlab.classroom import limits
from tdlab.classroom.wire import FOLLOW, PING, QUIT, RESIZE, Handout, receive
from tdlab.lab.lab import Lab
from tdlab.lab.saving import read_lab
from tdlab.learning.engine import ENGINE
from tdlab.tui.actions.lessons import begin
from tdlab.tui.actions.predicting import advance
from tdlab.tui.app import TdlabApp, run_app
from tdlab.tui.desk import Desk
from tdlab.tui.drawing.palette import Palette


class GuestApp(TdlabApp):
    def __init__(self, desk: Desk, palette: Palette, link: socket.socket, can_follow: bool) -> None:
        super().__init__(desk, palette)
        self._link = link
        desk.rejoin = self._rejoin if can_follow else None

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


def guest_desk(handout: Handout) -> Desk:
    setup, step = read_lab(handout.lab, allow_import=True)  # the teacher chose it
    desk, view = Desk(Lab(setup), trusted=False), handout.view
    shown = view.page if view.page in ("inspector", "targets", "forward") else "simulator"
    desk.view = replace(view, page=shown, motion="paused", notice="", typed="")
    desk.lab.go_to(step - handout.masked)
    if handout.masked:
        desk.lab.work()
        advance(desk, desk.lab.step, mask=True)
    elif handout.lesson:
        begin(desk, *handout.lesson)
    return desk


def live(link: socket.socket, terminal: int) -> None:
    """All that a forked child does."""
    link.sendall(os.getpid().to_bytes(4))
    for descriptor in (0, 1):  # errors stay where the nursery's go: nowhere
        os.dup2(terminal, descriptor)
    os.close(terminal)
    _confine()
    handout, palette, can_follow = receive(link)
    os.environ.clear()
    os.environ["TERM"] = "xterm" if palette.depth == "16" else "xterm-256color"
    if palette.depth == "none":
        os.environ["NO_COLOR"] = "1"
    desk = guest_desk(handout)
    desk.tell(
        "This is your own copy: step and tune as you like. y follows the teacher again." if can_follow else ""
    )
    run_app(GuestApp(desk, palette, link, can_follow))


def _confine() -> None:
    os.nice(19)
    ENGINE.cores, ENGINE.rest, ENGINE.uses_helper = 1, limits.COPY_REST, False
    wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: limits.COPY_CPU_SECONDS}
    if sys.platform == "linux":
        pages = int(Path("/proc/self/statm").read_text().split()[5])
        wanted[resource.RLIMIT_DATA] = pages * resource.getpagesize() + limits.COPY_MEMORY
    for limit, most in wanted.items():
        with suppress(ValueError):  # it is lower already
            resource.setrlimit(limit, (most, most))
