"""The loop that does a session's work in slices, and sleeps when there is none."""

import asyncio
import contextlib
from collections.abc import Callable
from time import perf_counter

from tdlab.tui.session import Session
from tdlab.tui.session.clock import seconds_until_due, tick
from tdlab.tui.session.playback import FRAME

SECONDS_BETWEEN_FRAMES_WHILE_BUSY = 1.5 * FRAME
# A real pause between slices lets keys through. A thread that is loading the compiler needs a longer one.
PAUSE_SECONDS = 0.0005
PAUSE_SECONDS_WHILE_LOADING = 0.02


class ClockLoop:
    """It calls `after_slice` after each slice of work, and `draw` when the screen should show the result."""

    def __init__(self, session: Session, draw: Callable[[], None], after_slice: Callable[[], None]) -> None:
        self._session = session
        self._draw = draw
        self._after_slice = after_slice
        self._woken = asyncio.Event()
        self._has_undrawn_work = False
        self._drawn_at = 0.0

    def wake(self) -> None:
        """End any sleep, since the session may have new work."""
        self._woken.set()

    def record_frame(self) -> None:
        """Note that the screen is being drawn, whoever asked for it."""
        self._has_undrawn_work = False
        self._drawn_at = perf_counter()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            wait = seconds_until_due(self._session)
            if wait == 0:
                await self._work_and_pause()
            else:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), wait)

    async def _work_and_pause(self) -> None:
        began = perf_counter()
        self._has_undrawn_work |= tick(self._session)
        self._after_slice()

        is_finished = seconds_until_due(self._session) != 0
        is_frame_due = perf_counter() - self._drawn_at > SECONDS_BETWEEN_FRAMES_WHILE_BUSY
        if is_finished or (self._has_undrawn_work and is_frame_due):
            self._draw()

        engine = self._session.lab.engine
        shortest_pause = PAUSE_SECONDS_WHILE_LOADING if engine.is_loading else PAUSE_SECONDS
        await asyncio.sleep(max(shortest_pause, engine.rest * (perf_counter() - began)))
