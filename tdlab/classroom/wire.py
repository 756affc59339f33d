"""Messages between tdlab's own processes. Nothing from a guest is ever unpickled."""

import asyncio
import pickle
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from tdlab.lessons.script import Lesson
from tdlab.tui.look import Look
from tdlab.tui.pages.simulator.scene import Display

Size = tuple[int, int]
# One byte each, between the gateway and a copy. The copy answers a PING or a RESIZE with a PING.
PING, RESIZE, FOLLOW, QUIT = b"?", b"#", b"f", b"q"


@dataclass(frozen=True)
class Handout:
    """All that a student's own copy starts from."""

    lab: dict[str, Any]  # as in a saved file
    look: Look
    display: Display
    view: str = ""  # one that looks inside the lab, by a lesson's name for it
    masked: bool = False
    lesson: tuple[Lesson, int] | None = None  # and the page


def packed(*message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(4) + data


def receive(link: socket.socket) -> tuple[Any, ...]:
    """The next message, waiting for it; empty if the other end has gone."""

    def exactly(count: int) -> bytes:
        data = bytearray()
        while len(data) < count and (more := link.recv(count - len(data))):
            data += more
        return bytes(data)

    data = exactly(int.from_bytes(exactly(4)))
    return tuple(pickle.loads(data)) if data else ()


async def messages(reader: asyncio.StreamReader) -> AsyncIterator[tuple[Any, ...]]:
    try:
        while True:
            yield pickle.loads(await reader.readexactly(int.from_bytes(await reader.readexactly(4))))
    except (asyncio.IncompleteReadError, ConnectionError):
        return


def start_helper(module: str, *shared: int) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """A process of our own, and a link to it. It is in a group of its own, out of reach of ctrl+c."""
    ours, theirs = socket.socketpair()
    with theirs:
        descriptors = (theirs.fileno(), *shared)
        command = [sys.executable, "-P", "-m", module, *map(str, descriptors)]
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, pass_fds=descriptors, process_group=0
        )
    return process, ours
