"""A lab, a view of it, and the passing of time. No Textual here: keys and pages work on this."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple, Protocol

from tdlab.errors import EndlessError, InputError
from tdlab.experiments.figures import Study
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.lab.setup import MOST_STEPS
from tdlab.learning.engine import ENGINE
from tdlab.tui.view import MOST_PANELS, View

SLICE = 0.008  # seconds of work between looks at the keyboard
PATIENCE = 0.025  # and in answer to a key, before showing progress
FRAME = 1 / 30


class Choice(NamedTuple):
    value: str
    label: str
    detail: str = ""


class Field(NamedTuple):
    name: str
    label: str
    value: str
    hint: str = ""


class Dialogs(Protocol):
    """How the app asks. An InputError from `then` is shown, and a form stays open to mend it."""

    def pick(
        self,
        title: str,
        choices: Sequence[Choice],
        then: Callable[[str], object],
        current: str = "",
        other: str = "",
    ) -> None:
        """With `other`, which says what else may be typed, any text is accepted."""

    def form(self, title: str, fields: Sequence[Field], then: Callable[[dict[str, str]], object]) -> None: ...

    def palette(self) -> None: ...

    def leave(self) -> None: ...


class Desk:
    dialogs: Dialogs

    def __init__(self, lab: Lab, view: View | None = None) -> None:
        self.view = view or View()
        self.study: Study | None = None
        self._study_is_running = False
        self._stride, self._due = 1, 0.0
        self.put(lab)

    def put(self, lab: Lab) -> None:
        """Work on this lab from now on."""
        if len(lab.learners) > MOST_PANELS:
            raise InputError(f"The screen holds up to {MOST_PANELS} methods, not {len(lab.learners)}.")
        self.lab, lab.patience = lab, PATIENCE
        self.view.focus, self.view.selected, self.view.motion = None, None, "paused"

    @property
    def lead_index(self) -> int:
        return self.view.focus or 0

    @property
    def lead(self) -> Learner:
        """The learner whose agent and episode are shown."""
        return self.lab.learners[self.lead_index]

    def open_study(self, study: Study, chart: int = 0) -> None:
        self.close_study()
        self.study, self._study_is_running = study, True
        self.view.page, self.view.chart, self.view.motion = "compare", chart, "paused"

    def close_study(self) -> None:
        if self.study:
            self.study.comparison.stop()
        self.study, self._study_is_running, self.view.page = None, False, "simulator"

    def tell(self, notice: str, alarm: bool = False) -> None:
        self.view.notice, self.view.alarm = notice, alarm

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn a mistake into a notice."""
        try:
            yield
        except InputError as error:
            self.view.motion = "paused"
            advice = " Press f to run on, or s to set max-steps."
            self.tell(error.cause + advice if isinstance(error, EndlessError) else str(error), alarm=True)

    def start_clock(self) -> None:
        self._stride, self._due = 1, perf_counter()

    @property
    def wait(self) -> float | None:
        """Seconds until `tick` has something to do, or None when all is still."""
        if self.lab.busy or self.view.motion == "fast":
            return 0.0
        timed = self.view.motion == "playing" or self._study_is_running
        return max(0.0, self._due - perf_counter()) if timed else None

    def tick(self) -> None:
        """Do a slice of whatever is going on."""
        lab, view, began = self.lab, self.view, perf_counter()
        with self.guarded():
            if lab.busy:
                lab.work(SLICE)
                self._stride = max(1, self._stride // 2)
            elif self.study and self._study_is_running:
                self._due = began + 2 * FRAME
                self._study_is_running = not self.study.comparison.wait(0)
            elif view.motion == "fast":
                ENGINE.compile(*(learner.method for learner in lab.learners))
                lab.step(min(self._stride, MOST_STEPS - lab.steps))
                self._stride = max(1, int(self._stride * min(2.0, SLICE / (perf_counter() - began)) + 0.5))
            elif view.motion == "playing" and began >= self._due:
                steps = max(1, round(view.speed * FRAME))
                self._due = max(self._due + steps / view.speed, began)
                lab.step(steps)
