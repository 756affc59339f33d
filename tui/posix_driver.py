"""Textual's driver for Linux and macOS, with its faults fixed. Textual's version is pinned for this file.

The stock driver polls while idle, spins on a closed input, and crashes on a byte that is not UTF-8.
"""

import contextlib
import os
import select
import sys
from codecs import getincrementaldecoder
from collections.abc import Callable
from threading import Event
from time import monotonic
from typing import Any

from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

DEFAULT_COLUMNS = 80
DEFAULT_ROWS = 24
READ_SIZE = 4096
# A lone escape key is recognised by the silence after it, so the parser is polled for a while after input.
POLL_INTERVAL_SECONDS = 0.02
SECONDS_OF_POLLING_AFTER_INPUT = 0.5
REPORT_CLICKS_AND_DRAGS = "\x1b[?1000h\x1b[?1002h\x1b[?1006h"
STOP_MOUSE_REPORTS = "\x1b[?1000l\x1b[?1002l\x1b[?1006l\x1b[?1016l"


class SelectableEvent(Event):
    """An event that `select` can wait for, because setting it makes `read_descriptor` readable."""

    def __init__(self) -> None:
        super().__init__()
        self.read_descriptor, self._write_descriptor = os.pipe()

    def set(self) -> None:
        super().set()
        os.write(self._write_descriptor, b".")


class TerminalOutput:
    """An unbuffered stream that discards what is written after a hang-up, so its writer never gets stuck."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def write(self, text: str) -> None:
        unwritten = memoryview(text.encode(errors="replace"))
        with contextlib.suppress(OSError):
            while unwritten:
                written_count = os.write(self._descriptor, unwritten)
                unwritten = unwritten[written_count:]

    def flush(self) -> None:
        """Do nothing, since nothing is buffered."""


class PosixDriver(LinuxDriver):
    on_hang_up: Callable[[], None]

    @staticmethod
    def with_hang_up_handler(handler: Callable[[], None]) -> type[PosixDriver]:
        """Return a subclass that calls `handler` when the terminal closes. Textual makes the instance."""

        class DriverWithHandler(PosixDriver):
            on_hang_up = staticmethod(handler)

        return DriverWithHandler

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._stop = SelectableEvent()
        self.exit_event = self._stop
        self._file = TerminalOutput(sys.stdout.fileno())  # type: ignore[assignment]

    def _get_terminal_size(self) -> tuple[int, int]:
        """Ask the terminal itself. The stock driver trusts COLUMNS and LINES, which a resize outdates."""
        columns, rows = os.get_terminal_size(self.fileno)
        return columns or DEFAULT_COLUMNS, rows or DEFAULT_ROWS

    def _enable_mouse_support(self) -> None:
        """Ask for clicks and drags only. The stock driver asks for every movement, which nothing uses."""
        self.write(REPORT_CLICKS_AND_DRAGS)

    def _disable_mouse_support(self) -> None:
        self.write(STOP_MOUSE_REPORTS)

    def send_message(self, message: Message) -> None:
        """Post a message directly. The stock driver makes a task for each, which delays every key."""
        self._loop.call_soon_threadsafe(self._app.post_message, message)

    def run_input_thread(self) -> None:
        """Turn the terminal's input into Textual's events, until the driver stops or the terminal closes."""
        parser = XTermParser()
        decoder = getincrementaldecoder("utf-8")(errors="replace")
        last_input_time = monotonic()
        while not self._stop.is_set():
            is_polling = monotonic() - last_input_time < SECONDS_OF_POLLING_AFTER_INPUT
            timeout = POLL_INTERVAL_SECONDS if is_polling else None
            readable, _, _ = select.select([self.fileno, self._stop.read_descriptor], [], [], timeout)
            if self._stop.read_descriptor in readable:
                os.read(self._stop.read_descriptor, READ_SIZE)
                continue

            events: list[Message] = []
            if readable:
                data = self._read_input()
                if not data:
                    self._loop.call_soon_threadsafe(self.on_hang_up)
                    return
                last_input_time = monotonic()
                if text := decoder.decode(data):
                    events += parser.feed(text)
            events += parser.tick()
            for event in events:
                self.process_message(event)

    def _read_input(self) -> bytes:
        """Return the bytes that are waiting, or none if the terminal has closed."""
        try:
            return os.read(self.fileno, READ_SIZE)
        except OSError:
            return b""
