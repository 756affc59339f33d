"""A lab, a view of it, and the passing of time. No Textual here: keys and pages work on this."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import NamedTuple, Protocol

from tdlab.errors import EndlessError, InputError
from tdlab.experiments.figures import Study
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.lab.setup import Setup
from tdlab.learning.engine import ENGINE
from tdlab.options import Value
from tdlab.tui.course import Course
from tdlab.tui.draft import Draft
from tdlab.tui.jobs import Findings, Job, Result
from tdlab.tui.questions import Question
from tdlab.tui.room import Room
from tdlab.tui.unsaved import Keeper
from tdlab.tui.view import MOST_PANELS, View

SLICE = 0.008  # seconds of work between looks at the keyboard
PATIENCE = 0.025  # and in answer to a key, before showing progress
FRAME = 1 / 30
END_OF_RECORDING = "That is the last recorded step. b goes back, and r starts again."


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

    def __init__(self, lab: Lab, view: View | None = None, trusted: bool = True) -> None:
        self.view = view or View()
        self.trusted = trusted  # a guest may not touch files, or import by a Gymnasium id
        self.room: Room | None = None  # a teacher's class
        self.rejoin: Callable[[], None] | None = None  # a guest's way back to it
        self.study: Study | None = None
        self.course: Course | None = None
        self.draft: Draft | None = None
        self.question: Question | None = None
        self.masked: list[Learner] = []  # the learners as they were, while a step's updates are hidden
        self.job: Job[float] | None = None
        self.findings = Findings()
        self.past: list[tuple[Setup, int]] = []  # labs that undo can bring back
        self.keeper = Keeper()
        self.keeper.on_file(lab.setup)
        self.path: Path | None = None
        self.waiting_keys = 0
        self._study_is_running = False
        self._stride, self._due = 1, 0.0
        self.lab = lab
        self.put(lab)

    def put(self, lab: Lab, undoable: bool = True) -> None:
        """Work on this lab from now on."""
        if len(lab.learners) > MOST_PANELS:
            raise InputError(f"The screen holds up to {MOST_PANELS} methods, not {len(lab.learners)}.")
        if undoable and lab is not self.lab:
            self.remember(self.lab.setup, self.lab.steps)
        self.lab, lab.patience = lab, PATIENCE
        self.view.focus, self.view.selected, self.view.motion = None, None, "paused"
        self.unmask()

    def remember(self, setup: Setup, step: int) -> None:
        self.past = [*self.past[-9:], (setup, step)]

    def watch(self) -> None:
        """Show the keeper the work in hand. A guest has no folder, and a lesson can stage its pages again."""
        if self.trusted and not self.turning_page:
            self.keeper.watch(self.lab.setup, self.lab.steps, self.draft)

    def keep(self) -> None:
        self.watch()
        self.keeper.write()

    @property
    def turning_page(self) -> bool:
        """Whether a lesson's page is still being prepared."""
        return bool(self.course and self.job and not self.course.text)

    @property
    def off_script(self) -> bool:
        """Whether the student has moved the lab from where the lesson put it."""
        course = self.course
        if not course or self.turning_page:
            return False
        return not course.text or course.stages.get(course.page) != (self.lab.setup, self.lab.steps)

    @property
    def shown(self) -> list[Learner]:
        """The learners whose numbers may be seen."""
        return self.masked or self.lab.learners

    def mask(self, before: list[Learner], question: Question) -> None:
        self.masked, self.question, self.view.typed = before, question, ""

    def unmask(self, keep_poll: bool = False) -> None:
        if self.room and self.room.poll:
            self.room.poll.revealed = True
            self.room.poll = self.room.poll if keep_poll else None
        self.view.typed = "" if self.question else self.view.typed
        self.masked, self.question = [], None

    @property
    def inspected(self) -> int:
        """The selected state, or else the one that the agent has just left."""
        return self.lead.departed if self.view.selected is None else self.view.selected

    def dial(self, name: str) -> Value:
        """λ or n for the views that need one: a panel's, if any has it."""
        settings = (learner.spec.settings for learner in (self.lead, *self.lab.learners))
        return next((known[name] for known in settings if name in known), self.view.dials[name])

    def find(
        self, key: Hashable, start: Callable[[], Iterator[Result]], hurry: bool = False, patient: bool = False
    ) -> Job[Result]:
        """What a page needs, worked out in slices. While the lab races, only in a `hurry`."""
        if not hurry and (self.lab.busy or self.view.motion == "fast"):
            return Job(iter(()))
        about = (
            self.lab.setup,
            self.lab.steps,
            self.view.page,
            self.view.selected,
            self.view.focus,
            self.draft and self.draft.grid,
        )
        return self.findings.ask(about, key, start, 0 if patient else SLICE / 8 if hurry else SLICE)

    def begin(self, label: str, shares: Iterator[float]) -> None:
        """Long work that yields the share done. Escape stops it."""
        if self.job:
            raise InputError(f"Still {self.job.label}. Wait for it, or press escape to stop.")
        self.job, self.view.motion = Job(shares, label), "paused"

    def stop_job(self) -> None:
        if self.job:
            self.job.stop()
        self.job = None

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

    def tell(self, notice: str, alarm: bool = False, public: bool = False) -> None:
        self.view.notice, self.view.alarm, self.view.public = notice, alarm, public

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn a mistake into a notice."""
        try:
            yield
        except InputError as error:
            self.view.motion = "paused"
            if self.lab.busy and not self.lab.world.modelled:
                # Its environment has failed, so the learners can go no further.
                self.lab.steps = min(learner.steps for learner in self.lab.learners)
            advice = " Press f to run on, or s to set max-steps."
            self.tell(error.cause + advice if isinstance(error, EndlessError) else str(error), alarm=True)
        self.watch()

    def start_clock(self) -> None:
        self._stride, self._due = 1, perf_counter()

    @property
    def wait(self) -> float | None:
        """Seconds until `tick` has something to do, or None when all is still."""
        if self.lab.busy or self.view.motion == "fast" or self.job or self.findings.unfinished:
            return 0.0
        timed = self.view.motion == "playing" or self._study_is_running
        dues = [due for due in (self._due if timed else None, self.keeper.due) if due is not None]
        return max(0.0, min(dues) - perf_counter()) if dues else None

    def tick(self) -> None:
        """Do a slice of whatever is going on."""
        lab, view, began = self.lab, self.view, perf_counter()
        playing = view.motion == "playing" and began >= self._due
        with self.guarded():
            if self.keeper.due is not None and began >= self.keeper.due:
                self.keeper.write()
            elif view.motion != "paused" and not lab.busy and lab.steps == lab.setup.last_step:
                view.motion = "paused"
                self.tell(END_OF_RECORDING)
            elif lab.busy:
                lab.work(SLICE)
                self._stride = max(1, self._stride // 2)
            elif self.job:
                job, self.job = self.job, None
                job.work(SLICE)
                self.job = None if job.done else job
            elif (finding := self.findings.unfinished) and view.motion != "fast" and not playing:
                finding.work(SLICE)
            elif self.study and self._study_is_running:
                self._due = began + 2 * FRAME
                self._study_is_running = not self.study.comparison.wait(0)
            elif view.motion == "fast":
                ENGINE.compile(*(learner.method for learner in lab.learners))
                lab.step(min(self._stride, lab.setup.last_step - lab.steps))
                self._stride = max(1, int(self._stride * min(2.0, SLICE / (perf_counter() - began)) + 0.5))
            elif playing:
                steps = max(1, round(view.speed * FRAME))
                self._due = max(self._due + steps / view.speed, began)
                lab.step(steps)
