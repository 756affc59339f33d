"""The Textual app, which carries keys and clicks to the session, and its picture to the terminal."""

import asyncio
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter

from rich.console import Console
from textual import events
from textual.app import ComposeResult
from textual.message import Message
from textual.timer import Timer

from tdlab.tui import dispatch, terminal
from tdlab.tui.actions.own_methods import has_own
from tdlab.tui.actions.reloading import reload_saved_files
from tdlab.tui.clock_loop import ClockLoop
from tdlab.tui.dialog_host import DialogHost
from tdlab.tui.drawing.palette import RICH_DEPTHS, Palette
from tdlab.tui.frame import draw_frame
from tdlab.tui.key_queue import KeyQueue, Typed, key_name
from tdlab.tui.session import Session
from tdlab.tui.session.clock import seconds_until_due
from tdlab.tui.session.playback import SLICE
from tdlab.tui.themes import theme_for
from tdlab.tui.widget import CanvasWidget

SECONDS_BETWEEN_FILE_CHECKS = 0.25


class TdlabApp(DialogHost):
    """The app for one session. `on_start` is called once there is a screen, so it may open a dialog."""

    TITLE = "tdlab"
    CSS_PATH = Path(__file__).with_suffix(".tcss")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(
        self, session: Session, palette: Palette | None = None, on_start: Callable[[], None] | None = None
    ) -> None:
        super().__init__(session)
        palette = palette or Palette()
        self.driver_class = terminal.patched_driver(self.driver_class, palette.ascii, self._exit_once)
        # Textual paints the first frame and the widget sends the later ones, so they need one colour depth.
        self.console = Console(
            color_system=RICH_DEPTHS[palette.depth],
            file=self.console.file,
            force_terminal=True,
            legacy_windows=False,
        )
        self.animation_level = "none"
        self.view = CanvasWidget(partial(draw_frame, session), palette)
        self._key_queue = KeyQueue(self)
        self._clock_loop = ClockLoop(session, self._draw, after_slice=self._key_queue.recheck)
        self._start_action = on_start
        self._file_timer: Timer | None = None
        self._is_exiting = False
        self._needs_drawing = False
        session.options.use_dark_theme(palette.dark)
        self._use_theme(palette)

    # Starting and ending.

    def compose(self) -> ComposeResult:
        yield self.view

    def on_mount(self) -> None:
        self.run_worker(self._clock_loop.run())
        self.run_worker(self._handle_keys())
        self._start_or_stop_file_timer()
        self.call_after_refresh(self.session.compile_ahead)
        if self._start_action:
            self._start_action()
        if not self.is_headless and sys.platform != "win32":
            loop = asyncio.get_running_loop()
            for exit_signal in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                loop.add_signal_handler(exit_signal, self._exit_once)
            loop.add_signal_handler(signal.SIGCONT, self._resume)

    def _resume(self) -> None:
        """Take the terminal back, after the process has been stopped and continued."""
        terminal.restore_application_mode(self)
        self.repaint()

    def _exit_once(self) -> None:
        """Exit with no questions, on a signal or a hang-up. Several of those may arrive together."""
        if not self._is_exiting:
            self._is_exiting = True
            self.exit()

    def on_unmount(self) -> None:
        self.session.notify_autosave()
        self.session.jobs.stop()
        self.session.pages.return_to_first()

    # The keyboard.

    def post_message(self, message: Message) -> bool:
        """Put what is typed in the queue of keys, and any other message in Textual's queue."""
        if isinstance(message, events.Key | events.Paste) and not message.is_forwarded:
            self._key_queue.add(message)
            return True
        return super().post_message(message)

    async def _handle_keys(self) -> None:
        while True:
            event = await self._key_queue.take()
            if key_name(event) == "ctrl+l":
                self.repaint()
            elif self.shows_dialog:
                await self._send_to_dialog(event)
            elif isinstance(event, events.Paste):
                dispatch.paste(self.session, event.text)
                self.changed()
            else:
                await self._press_and_draw(key_name(event))

    async def _send_to_dialog(self, event: Typed) -> None:
        """Pass on a key, except one on which Textual would quit without asking about unsaved work."""
        name = key_name(event)
        if name in ("ctrl+c", "ctrl+q"):
            await self.pop_screen()
            self._press(name if name == "ctrl+c" else "")  # In a dialog, ctrl+q only closes it.
        else:
            await self.on_event(event)
            await self.wait_for_dialog_messages()

    async def _press_and_draw(self, name: str) -> None:
        """Carry out a key. If nothing else is waiting, draw now, which is quicker than queueing a frame."""
        began = perf_counter()
        self._press(name)
        seconds_spent = perf_counter() - began
        rest_ratio = self.session.lab.engine.rest  # On a shared machine, long work is followed by a rest.
        if rest_ratio and seconds_spent > SLICE:
            await asyncio.sleep(rest_ratio * seconds_spent)
        if self._key_queue.is_empty and seconds_until_due(self.session) != 0:
            self._draw_if_needed()

    def _press(self, name: str) -> None:
        dispatch.press(self.session, name)
        self.changed()

    # The mouse.

    def on_click(self, event: events.Click) -> None:
        # A click may change the lab, so it is ignored whenever a step would have to wait.
        if event.widget is self.view and not dispatch.must_wait(self.session, "space"):
            dispatch.click(self.session, self.view.canvas, event.screen_x, event.screen_y)
            self.changed()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._drag(event)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._drag(event)

    def _drag(self, event: events.MouseEvent) -> None:
        if event.button and not self.shows_dialog:
            dispatch.drag(self.session, self.view.canvas, event.screen_x, event.screen_y)
            self.changed()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._scroll(event, by=1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._scroll(event, by=-1)

    def _scroll(self, event: events.MouseEvent, by: int) -> None:
        if not self.shows_dialog:
            dispatch.scroll(self.session, self.view.canvas, event.screen_x, event.screen_y, by)
            self.changed()

    # Drawing.

    def changed(self) -> None:
        """Have the screen drawn once, after all the keys that are waiting."""
        self._clock_loop.wake()
        if not self._needs_drawing:
            self._needs_drawing = True
            self.call_later(self._draw_if_needed)

    def before_frame(self) -> None:
        """Do whatever a subclass needs done before each frame is drawn."""

    def _draw_if_needed(self) -> None:
        if self._needs_drawing:
            self._draw()

    def _draw(self) -> None:
        self._needs_drawing = False
        self._clock_loop.record_frame()
        palette = self.view.palette
        if palette.dark != self.session.options.dark:
            palette = replace(palette, dark=self.session.options.dark)
            self._use_theme(palette)
        self.before_frame()
        self.view.redraw(palette)
        self._start_or_stop_file_timer()
        self.session.compile_ahead()
        if seconds_until_due(self.session) == 0:  # A page has asked for a calculation as it was drawn.
            self._clock_loop.wake()

    def _use_theme(self, palette: Palette) -> None:
        theme = theme_for(palette)
        self.register_theme(theme)
        self.theme = theme.name

    # Reloading a user's method when its file is saved.

    def _start_or_stop_file_timer(self) -> None:
        """Check files only while a panel's method comes from one, so that an idle app does nothing at all."""
        has_method_file = has_own(self.session)
        if has_method_file and not self._file_timer:
            self._reload_saved_files()
            self._file_timer = self.set_interval(SECONDS_BETWEEN_FILE_CHECKS, self._reload_saved_files)
        elif self._file_timer and not has_method_file:
            self._file_timer.stop()
            self._file_timer = None

    def _reload_saved_files(self) -> None:
        if reload_saved_files(self.session):
            self.changed()
