"""The gateway's hold on students' own copies."""

import asyncio
import os
import signal
import socket
import termios
import tty
from collections.abc import Callable, Sequence
from contextlib import suppress

from tdlab.classroom import limits
from tdlab.classroom.wire import FOLLOW, PING, QUIT, RESIZE, Handout, Size, packed, start_helper
from tdlab.tui.drawing.palette import Palette


class ForkServer:
    def __init__(self, methods: Sequence[str]) -> None:
        self._methods = methods
        self._start()

    def _start(self) -> None:
        self._process, self._link = start_helper("tdlab.classroom.fork_server")
        self._link.sendall(packed(self._methods))
        self._link.setblocking(False)

    def fork(self, link: socket.socket, terminal: int) -> None:
        if self._process.poll() is not None:
            self._link.close()
            self._start()
        socket.send_fds(self._link, [b"."], [link.fileno(), terminal])

    def close(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


class Copy:
    """One student's process. `on_end` gets FOLLOW, QUIT, or nothing if it died."""

    def __init__(
        self,
        fork_server: ForkServer,
        start: tuple[Handout, Palette, bool],
        size: Size,
        on_output: Callable[[bytes], None],
        on_end: Callable[[bytes], None],
    ) -> None:
        self._loop, self._on_output, self._on_end = asyncio.get_running_loop(), on_output, on_end
        self._pid = 0
        self._writer: asyncio.StreamWriter | None = None
        self._watchdog: asyncio.TimerHandle | None = None
        self._open = True
        self._terminal, inner = os.openpty()
        link, theirs = socket.socketpair()
        try:
            tty.setraw(inner)
            termios.tcsetwinsize(self._terminal, size[::-1])
            fork_server.fork(theirs, inner)
        except OSError:
            os.close(self._terminal)
            link.close()
            raise
        finally:
            os.close(inner)
            theirs.close()
        os.set_blocking(self._terminal, False)
        self.resume()
        self._task = self._loop.create_task(self._attend(link, packed(*start)))

    async def _attend(self, link: socket.socket, start: bytes) -> None:
        reader, writer = await asyncio.open_connection(sock=link)
        said = b""
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            pid = int.from_bytes(await reader.readexactly(4))
            if self._open:
                self._pid, self._writer = pid, writer
                writer.write(start)
            while self._open and (said := await reader.read(1)) == PING:
                self._calm()
        writer.close()
        self._pid = self._pid if said else 0  # it has died, and its number may be reused
        self._end(said if said in (FOLLOW, QUIT) else b"")

    def type(self, data: bytes) -> None:
        with suppress(OSError):
            os.write(self._terminal, data)
        self._ask(PING)

    def resize(self, size: Size) -> None:
        termios.tcsetwinsize(self._terminal, size[::-1])
        self._ask(RESIZE)

    def _ask(self, byte: bytes) -> None:
        if self._writer and not self._writer.is_closing() and (byte == RESIZE or not self._watchdog):
            self._writer.write(byte)
            self._watchdog = self._watchdog or self._loop.call_later(limits.FROZEN_SECONDS, self._end, b"")

    def _calm(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        self._watchdog = None

    def pause(self) -> None:
        """While the student's connection is backed up. Only their own app waits."""
        self._loop.remove_reader(self._terminal)

    def resume(self) -> None:
        self._loop.add_reader(self._terminal, self._read)

    def _read(self) -> None:
        try:
            data = os.read(self._terminal, 1 << 15)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        self._on_output(data) if data else self.pause()

    def _end(self, said: bytes) -> None:
        if self._open:
            self.close()
            self._on_end(said)

    def close(self) -> None:
        if self._open:
            self._open = False
            self._calm()
            self.pause()
            os.close(self._terminal)
            if self._pid:
                with suppress(ProcessLookupError):
                    os.kill(self._pid, signal.SIGKILL)
