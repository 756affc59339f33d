"""The gateway's side of a student's copy: starting it, relaying its input and output, and ending it."""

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
from tdlab.classroom.transport import MessageDecoder, encode_message, start_process

# The largest message is a `Progress`, which holds the work and a little text.
MAX_MESSAGE_BYTES = limits.MAX_WORK_BYTES + (1 << 16)
LINK_READ_BYTES = 1 << 18
PTY_READ_BYTES = 1 << 15


class Stopped:
    """The copy could not start, or has died, frozen or sent an invalid message."""


type CopyEvent = Progress | Answered | Solved | Failed | Done | Stopped


class ForkServer:
    """A handle on the process that runs `fork_server.py`."""

    def __init__(self, methods_to_compile_first: Sequence[str]) -> None:
        self._methods_to_compile_first = methods_to_compile_first
        self._start_process()

    def _start_process(self) -> None:
        self._process, self._link = start_process("tdlab.classroom.fork_server")
        self._link.sendall(encode_message(self._methods_to_compile_first))
        self._link.setblocking(False)

    def fork(self, copy_link: socket.socket, pty_descriptor: int) -> None:
        """Ask for a copy that uses this socket and pty. Restart the fork server first if it has died."""
        if self._process.poll() is not None:
            self._link.close()
            self._start_process()
        socket.send_fds(self._link, [b"."], [copy_link.fileno(), pty_descriptor])

    def close(self) -> None:
        """Kill the fork server and all the copies, which share its process group."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


class CopyProcess:
    """A handle on one student's copy. Keys and output go through a pty, and messages through a socket."""

    def __init__(
        self,
        fork_server: ForkServer,
        start: Start,
        size: Size,
        on_output: Callable[[bytes], None],
        on_event: Callable[[CopyEvent], None],
    ) -> None:
        """Fork a copy and send it `start`. Raise OSError if it cannot be forked."""
        self._loop = asyncio.get_running_loop()
        self._on_output = on_output
        self._on_event = on_event
        self._decoder = MessageDecoder(FromCopy, MAX_MESSAGE_BYTES)
        self._pid = 0  # It is 0 until the copy says hello, and again once it has died.
        self._watchdog: asyncio.TimerHandle | None = None
        self._is_open = True

        self._pty, child_pty = os.openpty()
        self._link, child_link = socket.socketpair()
        try:
            tty.setraw(child_pty)
            self._set_pty_size(size)
            fork_server.fork(child_link, child_pty)
        except OSError:
            os.close(self._pty)
            self._link.close()
            raise
        finally:
            os.close(child_pty)
            child_link.close()

        os.set_blocking(self._pty, False)
        self._link.setblocking(False)
        self.resume_output()
        self._loop.add_reader(self._link, self._read_messages)
        self._sending_start = self._loop.create_task(self._send_start(encode_message(start)))

    async def _send_start(self, encoded_start: bytes) -> None:
        """Send the first message. If the copy has died already, `_read_messages` will find that out."""
        with suppress(OSError):
            await self._loop.sock_sendall(self._link, encoded_start)

    def _read_messages(self) -> bool:
        """Read from the copy's socket once and handle its messages. Return whether there may be more."""
        try:
            data = self._link.recv(LINK_READ_BYTES)
            messages = self._decoder.feed(data)
        except BlockingIOError:
            return False
        except OSError, ValueError:
            self._report_stopped()
            return False
        for message in messages:
            self._handle_message(message)
        if not data:
            self._pid = 0  # The copy has died, and another process may be given its number.
            self._report_stopped()
        return bool(data)

    def _handle_message(self, message: FromCopy) -> None:
        """Deal with a hello or a ping here, and pass any other message from the copy to `on_event`."""
        match message:
            case Hello():
                # Only the first is believed, so that a copy cannot have another process killed.
                if not self._pid:
                    self._pid = message.pid
            case Ping():
                self._cancel_watchdog()
            case Done() if not self._is_open:
                pass  # The copy is being closed already.
            case _:
                self._on_event(message)

    def send_input(self, data: bytes) -> None:
        """Pass the student's keys to the copy, and check that it is still responding."""
        with suppress(OSError):
            os.write(self._pty, data)
        if not self._watchdog:
            self._send_ping(Ping())

    def resize(self, size: Size) -> None:
        """Resize the copy's pty, and tell the copy."""
        self._set_pty_size(size)
        self._send_ping(Ping(resized=True))

    def _set_pty_size(self, size: Size) -> None:
        columns, rows = size
        termios.tcsetwinsize(self._pty, (rows, columns))

    def _send_ping(self, ping: Ping) -> None:
        """Ping the copy, and report it as stopped unless it answers in time."""
        if not self._sending_start.done():
            return  # The ping would land in the middle of the first message.
        with suppress(OSError):
            self._link.send(encode_message(ping))
        if not self._watchdog:
            self._watchdog = self._loop.call_later(limits.PING_TIMEOUT_SECONDS, self._report_stopped)

    def _cancel_watchdog(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        self._watchdog = None

    def pause_output(self) -> None:
        """Stop reading the copy's output, so that a slow connection holds up only that student's app."""
        self._loop.remove_reader(self._pty)

    def resume_output(self) -> None:
        self._loop.add_reader(self._pty, self._read_output)

    def _read_output(self) -> None:
        """Pass what the copy has drawn to `on_output`, or stop reading if its pty has closed."""
        try:
            data = os.read(self._pty, PTY_READ_BYTES)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data:
            self._on_output(data)
        else:
            self.pause_output()

    def _report_stopped(self) -> None:
        """Tell `on_event` that the copy has stopped, unless it was closed on purpose."""
        if self._is_open:
            self._on_event(Stopped())

    def close(self) -> None:
        """Kill the copy, then handle its unread messages, so that everything its student saw is kept."""
        if not self._is_open:
            return
        self._is_open = False
        if self._pid > 1:  # Lower numbers would signal init or a whole group of processes.
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        while self._read_messages():
            pass
        self._cancel_watchdog()
        self.pause_output()
        os.close(self._pty)
        self._loop.remove_reader(self._link)
        self._sending_start.cancel()
        self._sending_start.add_done_callback(lambda _: self._link.close())
