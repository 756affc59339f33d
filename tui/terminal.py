"""Every use of Textual's private interface, apart from `posix_driver`. Its version is pinned for these."""

from collections.abc import Callable
from typing import Any

from textual._keyboard_protocol import MODIFIER_FUNCTIONAL_KEYS
from textual.app import App
from textual.driver import Driver

from tdlab.tui.drawing.palette import ASCII
lazy from tdlab.tui.posix_driver import PosixDriver  # This cannot be imported on Windows.

# A terminal that knows these sequences shows everything between them at once, with no flicker.
BEGIN_SYNCHRONISED_UPDATE = "\x1b[?2026h"
END_SYNCHRONISED_UPDATE = "\x1b[?2026l"


def send(app: App[Any], sequences: str) -> None:
    """Write to the terminal at once, without waiting for Textual to paint the screen."""
    if not (sequences and app._driver and app.is_running) or app._exit:
        return
    if app._sync_available:
        sequences = BEGIN_SYNCHRONISED_UPDATE + sequences + END_SYNCHRONISED_UPDATE
    app._driver.write(sequences)


def restore_application_mode(app: App[Any]) -> None:
    """Set the terminal's modes again, since a shell may reset them while the process is stopped."""
    if app._driver and app._driver.can_suspend and not app._exit:
        app._driver.stop_application_mode()
        app._driver.start_application_mode()


def is_modifier(key: str) -> bool:
    """Return whether this is a bare Shift, Caps Lock or the like, which some terminals report as a key."""
    name = key.rpartition("+")[2]
    return name in MODIFIER_FUNCTIONAL_KEYS or name.endswith("_lock")


def patched_driver(chosen: type[Driver], ascii_only: bool, on_hang_up: Callable[[], None]) -> type[Driver]:
    """Return the driver class to use in place of the one that Textual has chosen.

    The driver for Linux and macOS is replaced by `PosixDriver`, which calls `on_hang_up` if the terminal
    closes. With `ascii_only`, any driver is made to write nothing but ASCII.
    """
    driver = chosen
    if chosen.__name__ == "LinuxDriver":
        driver = PosixDriver.with_hang_up_handler(on_hang_up)
    if not ascii_only:
        return driver

    class AsciiDriver(driver):  # type: ignore[misc, valid-type]
        """A driver that replaces the characters of the dialogs' borders, which Textual draws."""

        def write(self, data: str) -> None:
            super().write(data.translate(ASCII))

    return AsciiDriver
