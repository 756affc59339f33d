"""The queue of typed keys, which holds each one back until the session or a dialog is ready for it."""

import asyncio
from collections import deque
from time import perf_counter

from textual import events

from tdlab.tui import dispatch, terminal
from tdlab.tui.dialog_host import DialogHost

type Typed = events.Key | events.Paste

STOP_KEYS = ("escape", "ctrl+c")
# For this long, a stop key waits its turn like any other. After that, it discards the keys ahead of it.
SECONDS_BEFORE_STOP_KEY_JUMPS_QUEUE = 0.5


def key_name(event: Typed) -> str:
    """Return the name that the key table uses, such as "?", "space" or "ctrl+z". A paste has none."""
    if isinstance(event, events.Paste):
        return ""
    if event.is_printable and event.key != "space":
        return event.character or ""
    return event.key


class KeyQueue:
    """Keys in the order typed, so that those typed ahead of a replay or a dialog land where they should."""

    def __init__(self, app: DialogHost) -> None:
        self._app = app
        self._events: deque[Typed] = deque()
        self._should_recheck = asyncio.Event()

    @property
    def is_empty(self) -> bool:
        return not self._events

    def add(self, event: Typed) -> None:
        if not terminal.is_modifier(key_name(event)):
            self._events.append(event)
            self.recheck()

    def recheck(self) -> None:
        """Look again at whether the first key may act, since the work that delayed it may be done."""
        self._should_recheck.set()

    async def take(self) -> Typed:
        """Wait until there is a key that may act, and return it."""
        jobs = self._app.session.jobs
        waiting_since = None
        while True:
            await self._app.wait_for_opening_dialog()
            self._should_recheck.clear()
            if self._events:
                if self._first_may_act():
                    jobs.count_waiting_keys(0)
                    return self._events.popleft()
                waiting_since = waiting_since or perf_counter()
                is_long_wait = perf_counter() - waiting_since > SECONDS_BEFORE_STOP_KEY_JUMPS_QUEUE
                if is_long_wait and self._has_stop_key():
                    self._discard_up_to_stop_key()
                    continue
            jobs.count_waiting_keys(len(self._events))
            await self._should_recheck.wait()

    def _first_may_act(self) -> bool:
        return self._app.shows_dialog or not dispatch.must_wait(self._app.session, key_name(self._events[0]))

    def _has_stop_key(self) -> bool:
        return any(key_name(event) in STOP_KEYS for event in self._events)

    def _discard_up_to_stop_key(self) -> None:
        while key_name(self._events[0]) not in STOP_KEYS:
            self._events.popleft()
