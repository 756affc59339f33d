"""The part of the Textual app that opens dialogs for a session."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from textual.app import App
from textual.screen import Screen

from tdlab.tui.asking import Choice, Field
from tdlab.tui.session import Session
lazy from tdlab.tui.dialogs import Form, Picker

# A key travels up the widgets three times: as itself, as its action, and as that action's message.
TRIPS_PER_KEY = 3
WIDGET_TIMEOUT_SECONDS = 0.05  # A widget that is closing never answers.


class DialogHost(App[None]):
    """An app that provides what `asking.Dialogs` describes."""

    def __init__(self, session: Session) -> None:
        super().__init__(ansi_color=True)
        self.session = session
        session.use_dialogs(self)
        self._dialog_opened: asyncio.Event | None = None  # This exists while a dialog is on its way.

    def changed(self) -> None:
        """Have the screen drawn again, since the session has changed."""
        raise NotImplementedError

    @property
    def shows_dialog(self) -> bool:
        return len(self.screen_stack) > 1

    def pick(
        self,
        title: str,
        choices: Sequence[Choice],
        then: Callable[[str], object],
        current: str = "",
        free_text_hint: str = "",
        explanation: str = "",
    ) -> None:
        def on_close(value: str | None) -> None:
            if value is not None:
                with self.session.guarded():
                    then(value)
            self.changed()

        self._open_dialog(Picker(title, choices, current, free_text_hint, explanation), on_close)

    def form(self, title: str, fields: Sequence[Field], then: Callable[[dict[str, str]], object]) -> None:
        def submit(values: dict[str, str]) -> None:
            then(values)
            self.session.finish_action()
            form.dismiss()
            self.changed()

        form = Form(title, fields, submit)
        self._open_dialog(form)

    def screen_size(self) -> tuple[int, int]:
        return self.size

    def repaint(self) -> None:
        for screen in self.screen_stack:
            screen.refresh(layout=True)

    def leave(self) -> None:
        self.exit()

    def _open_dialog(self, dialog: Screen[Any], on_close: Callable[[Any], None] | None = None) -> None:
        """Open a dialog from the app's message queue, so that one dialog may ask for another as it closes."""
        opened = asyncio.Event()
        self._dialog_opened = opened

        async def push() -> None:
            await self.push_screen(dialog, on_close)
            opened.set()

        self.call_later(push)

    async def wait_for_opening_dialog(self) -> None:
        """If a dialog has been asked for, wait until it is ready for keys."""
        if self._dialog_opened:
            await self._dialog_opened.wait()
            await self.wait_for_dialog_messages()
            self._dialog_opened = None

    async def wait_for_dialog_messages(self) -> None:
        """Wait until the dialog has dealt with all that follows from the last key."""
        for _ in range(TRIPS_PER_KEY):
            for widget in (self.focused or self.screen).ancestors_with_self:
                caught_up = asyncio.Event()
                if widget.call_later(caught_up.set):
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(caught_up.wait(), WIDGET_TIMEOUT_SECONDS)
