"""Playing a page's steps one at a time, so that the class sees how the lab got to where the page has it."""

from collections.abc import Callable
from time import perf_counter

from tdlab.tui.session import Session
from tdlab.tui.session.animation import SECONDS as STEP_ANIMATION_SECONDS
from tdlab.tui.session.history import Snapshot
from tdlab.tui.session.mode import Mode

MAX_PLAYED_STEPS = 60
MAX_SECONDS_PER_STEP = 0.5
MAX_SECONDS_IN_ALL = 5.0
# These keys do nothing but skip, or else they would leave a page whose numbers have not been seen.
KEYS_THAT_ONLY_SKIP = ("enter", "pagedown", "space", "escape")


class PlayingSteps(Mode):
    """Steps the lab by the clock until it reaches `end`. However the mode is left, it calls `on_end`."""

    TITLE = "Playing a page's steps"
    IS_TEMPORARY = True

    def __init__(self, session: Session, end: Snapshot, on_end: Callable[[], None]) -> None:
        super().__init__(session)
        self._end = end
        self._on_end = on_end
        step_count = end.step - session.lab.steps
        self._seconds_per_step = min(MAX_SECONDS_PER_STEP, MAX_SECONDS_IN_ALL / step_count)
        self._next_step_time = perf_counter() + MAX_SECONDS_PER_STEP

    @property
    def due(self) -> float:
        return self._next_step_time

    def tick(self) -> None:
        session = self.session
        self._next_step_time = perf_counter() + self._seconds_per_step
        session.lab.step()
        if session.lab.steps >= self._end.step:
            session.modes.leave(self)
        if self._seconds_per_step >= STEP_ANIMATION_SECONDS:
            session.animate_step()

    def intercept(self, key_name: str) -> bool:
        self.session.modes.leave(self)
        return key_name in KEYS_THAT_ONLY_SKIP

    def close(self) -> None:
        """Skip to the last step, unless another lab has taken this one's place."""
        lab = self.session.lab
        if lab.setup == self._end.setup:
            lab.go_to(self._end.step).work()
        self._on_end()

    def footer_keys(self) -> dict[str, str]:
        return {"enter": "skip"}
