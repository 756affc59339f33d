"""A lab, the stack of pages that look at it, and the passing of time. No Textual here."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

from tdlab.errors import EndlessError, InputError
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.lab.setup import Setup
from tdlab.learning.method import Method
from tdlab.options import Value
from tdlab.tui.asking import Dialogs
from tdlab.tui.course import Course
from tdlab.tui.draft import Draft
from tdlab.tui.jobs import Findings, Job, aside
from tdlab.tui.look import MAX_PANELS, Look
from tdlab.tui.motion import FASTEST, Motion
from tdlab.tui.playback import SLICE, Playback
from tdlab.tui.questions import Guessing, Question
from tdlab.tui.room import Guest, Poll, Room
from tdlab.tui.unsaved import Keeper

if TYPE_CHECKING:
    from tdlab.tui.pages.page import Page

PATIENCE = 0.02  # seconds of work in answer to a key, before showing progress
LARGE = 5000  # outcomes, above which a solve may be felt
MANY_STATES = 10_000  # and states, above which laying out new tables is
SOLVING, DRAWING = "solving", "drawing"  # jobs that keys wait for
END_OF_RECORDING = "That is the last recorded step. b goes back, and r starts again."


class Notice(NamedTuple):
    text: str = ""
    alarm: bool = False  # it is about a mistake
    public: bool = False  # the class may see it; others may name the teacher's files


class Session:
    dialogs: Dialogs

    def __init__(self, lab: Lab, first_page: Callable[[Session], Page], trusted: bool = True) -> None:
        self.lab, self.trusted = lab, trusted  # a guest may not touch files, or import by a Gymnasium id
        self.look, self.notice = Look(), Notice()
        self.playback, self.motion, self.guessing = Playback(), Motion(), Guessing()
        self.job: Job[float] | None = None
        self.findings, self.keeper = Findings(), Keeper()
        self.past: list[tuple[Setup, int]] = []  # labs that undo can bring back
        self.path: Path | None = None  # where the lab was last saved
        self.draft: Draft | None = None
        self.course: Course | None = None
        self.room: Room | None = None  # a teacher's class
        self.guest: Guest | None = None  # a student's place in one
        self.waiting_keys = 0
        self.file_stamps: dict[Method, tuple[int, int]] = {}  # the time and size of each version's file
        self._failures: set[object] = set()  # those that have been stopped for
        self.pages = [first_page(self)]
        self.keeper.on_file(lab.setup)
        self.put(lab)

    # Pages.

    @property
    def page(self) -> Page:
        return self.pages[-1]

    def push(self, page: Page) -> None:
        self.pages.append(page)

    def pop(self, down_to: int | None = None) -> None:
        """Close the top page, or all but the first so many."""
        keep = max(1, len(self.pages) - 1 if down_to is None else down_to)
        while len(self.pages) > keep:
            self.pages.pop().close()

    def toggle(self, kind: Callable[[Session], Page]) -> None:
        """Open a page, come back to it, or go back from it."""
        kinds: list[object] = [type(page) for page in self.pages]
        if kind not in kinds:
            self.push(kind(self))
        else:
            self.pop(None if kinds[-1] is kind else kinds.index(kind) + 1)

    # The lab.

    def put(self, lab: Lab, undoable: bool = True) -> None:
        """Work on this lab from now on."""
        if len(lab.learners) > MAX_PANELS:
            raise InputError(f"The screen holds up to {MAX_PANELS} methods, not {len(lab.learners)}.")
        if undoable and lab is not self.lab:
            self.remember(self.lab.setup, self.lab.steps)
        self.lab, lab.patience, lab.shows_failures = lab, PATIENCE, True
        self.look.focus = self.look.selected = None
        self.playback.pause()
        self.unmask()

    def open(self, setup: Setup, step: int = 0, undoable: bool = True) -> None:
        """Work on the lab of this recipe, keeping what the present one has worked out for it."""
        if setup.world is self.lab.world and len(setup.specs) <= MAX_PANELS:
            if undoable:
                self.remember(self.lab.setup, self.lab.steps)
            self.put(self.lab.adopt(setup, step))
        else:
            self.put(Lab(setup, engine=self.lab.engine), undoable)
            self.lab.go_to(step)

    def make[Result](
        self, work: Callable[[], Result], then: Callable[[Result], object], is_large: bool
    ) -> None:
        """A large world is built and solved by a thread, while keys wait their turn and escape stops it."""

        def solving() -> Iterator[float]:
            then((yield from aside(work, 0.0)))

        if is_large:
            self.begin(SOLVING, solving())
        else:
            then(work())

    def change(self, setup: Setup, notice: str = "", then: Callable[[], None] | None = None) -> None:
        """Give the lab this recipe, in the same world, and then tell everyone."""
        lab, old, world = self.lab, self.lab.setup, setup.world

        def adopt(learners: list[Learner]) -> None:
            lab.adopt(setup, learners=learners)
            self.tell(notice, public=True)
            if then:
                then()

        same_task = {old.task(spec) for spec in old.specs} >= {setup.task(spec) for spec in setup.specs}
        same_task &= (old.changes, old.weighting) == (setup.changes, setup.weighting)
        is_large = len(world.pair_of) > LARGE and (not same_task or len(world.states) > MANY_STATES)
        self.make(lambda: lab.learners_for(setup.solved()), adopt, is_large and world.has_model)

    def remember(self, setup: Setup, step: int) -> None:
        if self.past[-1:] != [(setup, step)]:
            self.past = [*self.past[-9:], (setup, step)]

    def watch(self) -> None:
        """Show the keeper the work in hand. A guest has no folder, and a lesson can stage its pages again."""
        if self.trusted and not self.turning_page:
            self.keeper.watch(self.lab.setup, self.lab.steps, self.draft)

    def keep(self) -> None:
        self.watch()
        self.keeper.write()

    @property
    def lead_index(self) -> int:
        return self.look.focus or 0

    @property
    def lead(self) -> Learner:
        """The learner whose agent and episode are shown."""
        return self.lab.learners[self.lead_index]

    @property
    def inspected(self) -> int:
        """The selected state, or else the one that the agent has just left."""
        return self.lead.departed if self.look.selected is None else self.look.selected

    def dial(self, name: str) -> Value:
        """λ or n for the views that need one: a panel's, if any has it."""
        settings = (learner.spec.settings for learner in (self.lead, *self.lab.learners))
        return next((known[name] for known in settings if name in known), self.look.dials[name])

    def unmask(self, keep_poll: bool = False) -> None:
        """Show the step in hand whole, if it was hidden or half told."""
        if self.room and self.room.poll:
            self.room.poll.revealed = True
            self.room.poll = self.room.poll if keep_poll else None
        guessing = self.guessing
        guessing.typed = "" if guessing.question else guessing.typed
        guessing.before, guessing.question = [], None
        self.motion.cut()

    def animate(self) -> None:
        """The step just taken, if it can be seen."""
        if self.page is self.pages[0] and not self.lab.busy:
            self.motion.play(self.lab.learners)

    # Lessons.

    @property
    def turning_page(self) -> bool:
        """Whether a lesson's page is still being prepared."""
        return bool(self.course and self.job and not self.course.text)

    @property
    def is_as_staged(self) -> bool:
        return bool(
            self.course and self.course.stages.get(self.course.page) == (self.lab.setup, self.lab.steps)
        )

    @property
    def off_script(self) -> bool:
        """Whether the student has moved the lab from where the lesson put it."""
        course = self.course
        if not course or self.turning_page:
            return False
        allowed = course.stages.get(course.page), course.suggested
        return not course.text or not (course.trying or (self.lab.setup, self.lab.steps) in allowed)

    @property
    def question(self) -> Question | None:
        """What is being asked at this keyboard: of a hidden step, or by a lesson's page."""
        if self.page.SCOPE == "general":
            return None
        return self.guessing.question or (
            self.course.question if self.course and not self.off_script else None
        )

    # Work that takes time.

    def find[Result](
        self, key: Hashable, start: Callable[[], Iterator[Result]], hurry: bool = False
    ) -> Job[Result]:
        """What a page needs, worked out in slices. While the lab races, only in a `hurry`."""
        if not hurry and (self.lab.busy or self.playback.mode == "fast"):
            return Job(iter(()))
        about = (self.lab.setup, self.lab.steps, self.page, self.look.selected, self.look.focus)
        return self.findings.ask(about, key, start, SLICE / 8 if hurry else SLICE)

    def begin(self, label: str, shares: Iterator[float]) -> None:
        """Long work that yields the share done. Escape stops it."""
        if self.job:
            raise InputError(f"Still {self.job.label}. Wait for it, or press escape to stop.")
        self.job = Job(shares, label)
        self.playback.pause()

    def stop_job(self) -> None:
        if self.job:
            self.job.stop()
        self.job = None

    def stop_work(self) -> bool:
        """Stop one thing that is running. False if nothing is."""
        if self.job:
            self.stop_job()
            return True
        if self.playback.mode == "paused" and not self.lab.busy:
            return False
        was_replaying, target = self.playback.mode == "paused", self.lab.steps
        self.playback.pause()
        self.lab.stop()
        if was_replaying and self.lab.steps < target:
            self.remember(self.lab.setup, target)
            self.tell(f"Stopped at step {self.lab.steps:,}. ctrl+z goes on to step {target:,}.")
        return True

    @property
    def open_poll(self) -> Poll | None:
        return self.room.open_poll if self.room else None

    def warm(self) -> None:
        """Have compiled, while the user reads, what is on the screen and what the lesson will need."""
        coming = self.course.lesson.algorithms if self.course else []
        self.lab.engine.prepare([*(learner.algorithm for learner in self.lab.learners), *coming])

    def tell(self, text: str, alarm: bool = False, public: bool = False) -> None:
        self.notice = Notice(text, alarm, public)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn a mistake into a notice."""
        try:
            yield
        except InputError as error:
            self.playback.pause()
            if self.lab.busy and not self.lab.world.has_model:
                # Its environment has failed, so the learners can go no further.
                self.lab.steps = min(learner.steps for learner in self.lab.learners)
            advice = " Press f to run on, or s to set max-steps."
            self.tell(error.cause + advice if isinstance(error, EndlessError) else str(error), alarm=True)
        self._stop_for_failure()
        self.watch()

    def _stop_for_failure(self) -> None:
        """The first time that a user's function fails, go to that step."""
        for learner in self.lab.learners:
            if (failure := learner.failure) and (learner.method, failure) not in self._failures:
                self._failures.add((learner.method, failure))
                self.playback.pause()
                self.lab.go_to(failure.step)

    @property
    def wait(self) -> float | None:
        """Seconds until `tick` has something to do, or None when all is still."""
        if self.lab.busy or self.job or self.findings.unfinished:
            return 0.0
        dues = [
            part.due for part in (self.playback, self.motion, self.keeper, self.page) if part.due is not None
        ]
        return max(0.0, min(dues) - perf_counter()) if dues else None

    def tick(self) -> bool:
        """Do a slice of whatever is going on. False if it has changed nothing that could be drawn."""
        lab, playback, now, is_news = self.lab, self.playback, perf_counter(), True

        def is_due(due: float | None) -> bool:
            return due is not None and now >= due

        with self.guarded():
            if is_due(self.keeper.due):
                self.keeper.write()
            elif playback.mode != "paused" and not lab.busy and lab.steps == lab.setup.last_step:
                playback.pause()
                self.tell(END_OF_RECORDING)
            elif lab.busy:
                lab.work(SLICE)
                playback.fell_behind()
            elif is_due(self.motion.due):
                self.motion.advance()
            elif self.job:
                job, self.job = self.job, None
                is_news = job.work(SLICE)
                self.job = None if job.done else job
            elif is_due(playback.due):
                playback.advance(lab)
                if playback.mode == "playing" and playback.speed <= FASTEST:
                    self.animate()
            elif finding := self.findings.unfinished:
                is_news = finding.work(SLICE)
            elif is_due(self.page.due):
                self.page.tick()
        return is_news
