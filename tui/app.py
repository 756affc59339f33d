"""The Textual app: it carries keys to the session, and the session's picture to the terminal."""

import asyncio
import contextlib
import signal
import sys
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from rich.console import Console
from textual import events
from textual.app import App, ComposeResult
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer

from tdlab.errors import InputError
from tdlab.tui import dispatch, terminal
from tdlab.tui.actions.opening import offer_kept
from tdlab.tui.actions.own_methods import has_own
from tdlab.tui.actions.reloading import reload_saved_files
from tdlab.tui.asking import Choice, Field
from tdlab.tui.drawing.glyphs import printable
from tdlab.tui.drawing.palette import RICH_DEPTHS, Palette
from tdlab.tui.frame import draw_frame
from tdlab.tui.session import Session
from tdlab.tui.session.clock import seconds_until_due, tick
from tdlab.tui.session.playback import FRAME, SLICE
from tdlab.tui.themes import theme_for
from tdlab.tui.widget import CanvasWidget

PATIENCE_WITH_KEYS = 0.5  # seconds; until then, an escape is taken to be typed ahead like any other key


def _name(event: events.Key | events.Paste) -> str:
    if isinstance(event, events.Paste):
        return ""
    return event.character or "" if event.is_printable and event.key != "space" else event.key


class TdlabApp(App[None]):
    TITLE = "tdlab"
    CSS_PATH = Path(__file__).with_suffix(".tcss")
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(
        self, session: Session, palette: Palette | None = None, first: Callable[[], None] | None = None
    ) -> None:
        """`first` is done once there is a screen, and so may ask something."""
        palette = palette or Palette()
        super().__init__(ansi_color=True)
        self.driver_class = terminal.mended(self.driver_class, palette.ascii, self.end_unasked)
        # Textual paints the first frame and we send the later ones, so both must go by one depth of colour.
        self.console = Console(
            color_system=RICH_DEPTHS[palette.depth],
            file=self.console.file,
            force_terminal=True,
            legacy_windows=False,
        )
        self.session = session
        session.use_dialogs(self)
        session.options.use_dark_theme(palette.dark)
        self.view = CanvasWidget(partial(draw_frame, session), palette)
        self.animation_level = "none"
        self._stirred = asyncio.Event()
        self._typed: deque[events.Key | events.Paste] = deque()
        self._progressed = asyncio.Event()  # a key has come, or a slice of work is done
        self._opening: asyncio.Event | None = None
        self._file_timer: Timer | None = None
        self._ending = self._draw_is_due = self._is_stale = False
        self._drawn_at, self._first = 0.0, first
        self._use_theme(palette)

    def compose(self) -> ComposeResult:
        yield self.view

    def on_mount(self) -> None:
        self.run_worker(self._keep_time())
        self.run_worker(self._serve_keys())
        self._watch_files()
        self.call_after_refresh(self.session.compile_ahead)
        if self._first:
            self._first()
        if not self.is_headless and sys.platform != "win32":
            for ending in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(ending, self.end_unasked)
            asyncio.get_running_loop().add_signal_handler(signal.SIGCONT, self._resume)

    def _resume(self) -> None:
        terminal.take_over(self)
        self.repaint()

    def end_unasked(self) -> None:
        """On a signal or a hang-up."""
        if not self._ending:
            self._ending = True
            self.exit()

    def on_unmount(self) -> None:
        self.session.notify_autosave()
        self.session.jobs.stop()
        self.session.pages.return_to_first()

    def post_message(self, message: Message) -> bool:
        """Put what is typed in our own queue of keys, and any other message in Textual's."""
        if not isinstance(message, events.Key | events.Paste) or message.is_forwarded:
            return super().post_message(message)
        if not terminal.is_modifier(_name(message)):
            self._typed.append(message)
            self._progressed.set()
        return True

    async def _serve_keys(self) -> None:
        """In the order typed, so that keys typed ahead of a replay or a dialog land where they should."""
        while True:
            await self._next_turn()
            event = self._typed.popleft()
            if _name(event) == "ctrl+l":
                self.repaint()
            elif len(self.screen_stack) > 1 and _name(event) in ("ctrl+c", "ctrl+q"):
                await self.pop_screen()  # or Textual would quit at once, and ask nothing
                self.press_key("ctrl+c" if _name(event) == "ctrl+c" else "")
            elif len(self.screen_stack) > 1:
                await self.on_event(event)
                await self._let_dialog_finish()
            elif isinstance(event, events.Paste):
                dispatch.paste(self.session, event.text)
                self.changed()
            else:
                began = perf_counter()
                self.press_key(_name(event))
                if self.session.lab.engine.rest and (spent := perf_counter() - began) > SLICE:
                    await asyncio.sleep(self.session.lab.engine.rest * spent)
                if not self._typed and seconds_until_due(self.session) != 0:
                    self._draw_if_due()  # Nothing else is waiting, so the frame need not queue.

    async def _next_turn(self) -> None:
        """Returns when the first key in line may act. An escape behind it ends a wait that proves long."""
        began = None
        while True:
            if self._opening:
                await self._opening.wait()
                await self._let_dialog_finish()
                self._opening = None
            self._progressed.clear()
            names = [_name(event) for event in self._typed]
            if names and (len(self.screen_stack) > 1 or not dispatch.must_wait(self.session, names[0])):
                self.session.jobs.count_waiting_keys(0)
                return
            began = began or (perf_counter() if names else None)
            stops = [place for place, name in enumerate(names) if name in ("escape", "ctrl+c")]
            if began and stops and perf_counter() - began > PATIENCE_WITH_KEYS:
                for _ in range(stops[0]):
                    self._typed.popleft()
                continue
            self.session.jobs.count_waiting_keys(len(names))
            await self._progressed.wait()

    async def _let_dialog_finish(self) -> None:
        """A key goes up the widgets, then as an action, then as that action's message."""
        for _ in range(3):
            for node in (self.focused or self.screen).ancestors_with_self:
                heard = asyncio.Event()
                if node.call_later(heard.set):
                    with contextlib.suppress(TimeoutError):  # a widget that is closing never answers
                        await asyncio.wait_for(heard.wait(), 0.05)

    def press_key(self, key: str | None) -> None:
        dispatch.press(self.session, key or "")
        self.changed()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self.view and not dispatch.must_wait(self.session, "space"):
            dispatch.click(self.session, self.view.canvas, event.screen_x, event.screen_y)
            self.changed()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._drag(event)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._drag(event)

    def _drag(self, event: events.MouseEvent) -> None:
        if event.button and len(self.screen_stack) == 1:
            dispatch.drag(self.session, self.view.canvas, event.screen_x, event.screen_y)
            self.changed()

    def on_mouse_scroll_down(self) -> None:
        self._scroll(1)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-1)

    def _scroll(self, by: int) -> None:
        if len(self.screen_stack) == 1:
            self.session.page.scroll(by)
            self.changed()

    def changed(self) -> None:
        """Draw once, after all the keys that are waiting."""
        self._stirred.set()
        if not self._draw_is_due:
            self._draw_is_due = True
            self.call_later(self._draw_if_due)

    def _draw_if_due(self) -> None:
        if self._draw_is_due:
            self._draw()

    def _draw(self) -> None:
        self._draw_is_due, self._is_stale, self._drawn_at = False, False, perf_counter()
        palette = self.view.palette
        if palette.dark != self.session.options.dark:
            palette = replace(palette, dark=self.session.options.dark)
            self._use_theme(palette)
        self.drawing()
        self.view.redraw(palette)
        self._watch_files()
        self.session.compile_ahead()
        if seconds_until_due(self.session) == 0:  # a page has asked for something to be worked out
            self._stirred.set()

    def _watch_files(self) -> None:
        """Only while a panel has a file of its own, so that an idle app otherwise does nothing at all."""
        if has_own(self.session) and not self._file_timer:
            self._look_at_files()
            self._file_timer = self.set_interval(0.25, self._look_at_files)
        elif self._file_timer and not has_own(self.session):
            self._file_timer.stop()
            self._file_timer = None

    def _look_at_files(self) -> None:
        if reload_saved_files(self.session):
            self.changed()

    def drawing(self) -> None:
        """Called before each frame."""

    def _use_theme(self, palette: Palette) -> None:
        self.register_theme(theme := theme_for(palette))
        self.theme = theme.name

    async def _keep_time(self) -> None:
        """Work in slices while something is going on, and sleep outright when nothing is."""
        while True:
            self._stirred.clear()
            wait = seconds_until_due(self.session)
            if wait == 0:
                began = perf_counter()
                self._is_stale |= tick(self.session)
                self._progressed.set()
                if seconds_until_due(self.session) != 0 or (
                    self._is_stale and perf_counter() - self._drawn_at > 1.5 * FRAME
                ):
                    self._draw()
                # A real pause, so that keys get through and a thread that loads the compiler gets its turn.
                await asyncio.sleep(
                    max(
                        0.02 if self.session.lab.engine.is_loading else 0.0005,
                        self.session.lab.engine.rest * (perf_counter() - began),
                    )
                )
            else:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._stirred.wait(), wait)

    # What the session asks of its app. Dialogs load when first used, to keep the first frame quick.

    def pick(
        self,
        title: str,
        choices: Sequence[Choice],
        then: Callable[[str], object],
        current: str = "",
        free_text_hint: str = "",
        explanation: str = "",
    ) -> None:
        from tdlab.tui.dialogs import Picker

        def picked(value: str | None) -> None:
            if value is not None:
                with self.session.guarded():
                    then(value)
            self.changed()

        self._open(Picker(title, choices, current, free_text_hint, explanation), picked)

    def form(self, title: str, fields: Sequence[Field], then: Callable[[dict[str, str]], object]) -> None:
        from tdlab.tui.dialogs import Form

        def submit(values: dict[str, str]) -> None:
            then(values)
            self.session.notify_autosave()
            form.dismiss()
            self.changed()

        form = Form(title, fields, submit)
        self._open(form)

    def _open(self, dialog: Screen[Any], then: Callable[[Any], None] | None = None) -> None:
        """From the app's own queue, so that one dialog may ask for the next as it closes."""
        self._opening = opened = asyncio.Event()

        async def push() -> None:
            await self.push_screen(dialog, then)
            opened.set()

        self.call_later(push)

    def screen_size(self) -> tuple[int, int]:
        return self.size

    def repaint(self) -> None:
        for screen in self.screen_stack:
            screen.refresh(layout=True)

    def leave(self) -> None:
        self.exit()


def run_app(app: TdlabApp) -> int:
    sys.setswitchinterval(0.001)  # so that the input thread is not kept waiting by work in this one
    if app.session.trusted:
        offer_kept(app.session)
    try:
        app.run()
    finally:
        _say_what_is_kept(app.session)
    return app.return_code or 0


def _say_what_is_kept(session: Session) -> None:
    lines = []
    try:
        session.autosave_now()
    except InputError as error:
        lines.append(str(error))
    kept = [work for work in session.autosave.work if work.path and work.path.exists()]
    lines += [f"Kept {work.about}: {work.path}" for work in kept[-5:]]
    lines += ["K opens kept work, the next time."] if kept else []
    with contextlib.suppress(OSError):  # the terminal may be gone
        for line in lines:
            print(printable(line), file=sys.stderr)
