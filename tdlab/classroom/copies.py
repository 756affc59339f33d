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
from tdlab.classroom.messages import (
    Answered,
    Done,
    Failed,
    FromCopy,
    Hello,
    Ping,
    Progress,
    Size,
    Solved,
    Start,
)
from tdlab.classroom.wire import Inbox, packed, start_helper

News = Progress | Answered | Solved | Failed | Done | None  # None: it has died, frozen or talked nonsense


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
    """One student's process, on a pty."""

    def __init__(
        self,
        fork_server: ForkServer,
        start: Start,
        size: Size,
        on_output: Callable[[bytes], None],
        on_news: Callable[[News], None],
    ) -> None:
        self._loop, self._on_output, self._on_news = asyncio.get_running_loop(), on_output, on_news
        self._inbox = Inbox(FromCopy, limits.LARGEST_WORK + (1 << 16))
        self._pid = 0
        self._watchdog: asyncio.TimerHandle | None = None
        self._open = True
        self._terminal, inner = os.openpty()
        self._link, theirs = socket.socketpair()
        try:
            tty.setraw(inner)
            termios.tcsetwinsize(self._terminal, size[::-1])
            fork_server.fork(theirs, inner)
        except OSError:
            os.close(self._terminal)
            self._link.close()
            raise
        finally:
            os.close(inner)
            theirs.close()
        os.set_blocking(self._terminal, False)
        self._link.setblocking(False)
        self.resume()
        self._loop.add_reader(self._link, self._hear)
        self._starting = self._loop.create_task(self._send_start(packed(start)))

    async def _send_start(self, data: bytes) -> None:
        with suppress(OSError):  # it has died, which `_hear` finds out
            await self._loop.sock_sendall(self._link, data)

    def _hear(self) -> bool:
        """Deal with what it has said. False if there is no more for now."""
        try:
            data = self._link.recv(1 << 18)
            said = self._inbox.feed(data)
        except BlockingIOError:
            return False
        except OSError, ValueError:
            self._fail()
            return False
        for message in said:
            if isinstance(message, Hello):
                self._pid = self._pid or message.pid
            elif isinstance(message, Ping):
                self._calm()
            elif self._open or not isinstance(message, Done):
                self._on_news(message)
        if not data:
            self._pid = 0  # it has died, and its number may be reused
            self._fail()
        return bool(data)

    def type(self, data: bytes) -> None:
        with suppress(OSError):
            os.write(self._terminal, data)
        if not self._watchdog:
            self._ask(Ping())

    def resize(self, size: Size) -> None:
        termios.tcsetwinsize(self._terminal, size[::-1])
        self._ask(Ping(resized=True))

    def _ask(self, ping: Ping) -> None:
        if self._starting.done():
            with suppress(OSError):
                self._link.send(packed(ping))
            self._watchdog = self._watchdog or self._loop.call_later(limits.FROZEN_SECONDS, self._fail)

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
        if data:
            self._on_output(data)
        else:
            self.pause()

    def _fail(self) -> None:
        if self._open:
            self._on_news(None)

    def close(self) -> None:
        """End it, and hear what it had still to say, so that all that its student saw is kept."""
        if not self._open:
            return
        self._open = False
        if self._pid > 1:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        while self._hear():
            pass
        self._calm()
        self.pause()
        os.close(self._terminal)
        self._loop.remove_reader(self._link)
        self._starting.cancel()
        self._starting.add_done_callback(lambda _: self._link.close())
