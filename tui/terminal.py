"""The one place that reaches into Textual's driver. Its version is pinned for this file.

The stock driver polls while idle, spins on a closed input, and dies of a byte that is not UTF-8.
"""

import os
import select
import sys
from codecs import getincrementaldecoder
from collections.abc import Callable
from threading import Event
from time import monotonic
from typing import Any

from textual._keyboard_protocol import MODIFIER_FUNCTIONAL_KEYS
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.message import Message

from tdlab.tui.drawing.palette import ASCII


def send(app: App[Any], sequences: str) -> None:
    """Write to the terminal at once, ahead of the compositor's next pass."""
    if sequences and app._driver and app.is_running and not app._exit:
        begin, end = ("\x1b[?2026h", "\x1b[?2026l") if app._sync_available else ("", "")
        app._driver.write(begin + sequences + end)


def take_over(app: App[Any]) -> None:
    """After the process was stopped, when the shell may have put the terminal's modes back."""
    if app._driver and app._driver.can_suspend and not app._exit:
        app._driver.stop_application_mode()
        app._driver.start_application_mode()


def is_modifier(key: str) -> bool:
    """Terminals with kitty's keyboard protocol report a bare Shift as a key."""
    name = key.rpartition("+")[2]
    return name in MODIFIER_FUNCTIONAL_KEYS or name.endswith("_lock")


def mended(chosen: type[Driver], ascii_only: bool, on_hang_up: Callable[[], None]) -> type[Driver]:
    """Textual's own choice of driver, with these faults mended if it is the one that has them."""
    driver = _quiet(on_hang_up) if chosen.__name__ == "LinuxDriver" else chosen
    if not ascii_only:
        return driver

    class AsciiDriver(driver):  # type: ignore[misc, valid-type]
        """For dialogs, which Textual draws."""

        def write(self, data: str) -> None:
            super().write(data.translate(ASCII))

    return AsciiDriver


def _quiet(on_hang_up: Callable[[], None]) -> type[Driver]:
    from textual.drivers.linux_driver import LinuxDriver

    class WakingEvent(Event):
        """An event that `select` can wait for."""

        def __init__(self) -> None:
            super().__init__()
            self.reader, self._writer = os.pipe()

        def set(self) -> None:
            super().set()
            os.write(self._writer, b".")

    class QuietDriver(LinuxDriver):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **keywords)
            self.exit_event = self._stop = WakingEvent()
            self._file = _Output(sys.stdout.fileno())  # type: ignore[assignment]

        def _get_terminal_size(self) -> tuple[int, int]:
            """The stock one believes COLUMNS and LINES, which go stale on a resize."""
            columns, rows = os.get_terminal_size(self.fileno)
            return columns or 80, rows or 24

        def _enable_mouse_support(self) -> None:
            """Clicks and drags. The stock one asks for every movement too, which nothing here uses."""
            self.write("\x1b[?1000h\x1b[?1002h\x1b[?1006h")

        def _disable_mouse_support(self) -> None:
            self.write("\x1b[?1000l\x1b[?1002l\x1b[?1006l\x1b[?1016l")

        def send_message(self, message: Message) -> None:
            """The stock one makes a task and a future for each message, which delays every key."""
            self._loop.call_soon_threadsafe(self._app.post_message, message)

        def run_input_thread(self) -> None:
            parser, decode = XTermParser(), getincrementaldecoder("utf-8")("replace").decode
            heard = monotonic()
            while not self._stop.is_set():
                # A lone escape is known by the silence after it. Otherwise there is nothing to wake for.
                timeout = 0.02 if monotonic() - heard < 0.5 else None
                ready = select.select([self.fileno, self._stop.reader], [], [], timeout)[0]
                if self._stop.reader in ready:
                    os.read(self._stop.reader, 64)
                    continue
                text = ""
                if ready:
                    try:
                        data = os.read(self.fileno, 4096)
                    except OSError:
                        data = b""
                    if not data:
                        self._loop.call_soon_threadsafe(on_hang_up)
                        return
                    heard, text = monotonic(), decode(data)
                for event in (*(parser.feed(text) if text else ()), *parser.tick()):
                    self.process_message(event)

    return QuietDriver


class _Output:
    """The terminal, where a write after a hang-up is lost and does not wedge the writer's thread."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def write(self, text: str) -> None:
        data = memoryview(text.encode(errors="replace"))
        try:
            while data:
                data = data[os.write(self._descriptor, data) :]
        except OSError:
            pass

    def flush(self) -> None:
        """Nothing is held back."""
