"""The session, which holds the lab and the parts of the app's state, and keeps them consistent."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tdlab.errors import EndlessError, InputError
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.lab.setup import Setup
from tdlab.options import Value
from tdlab.tui.asking import Dialogs
from tdlab.tui.session.animation import Animation
from tdlab.tui.session.autosave import Autosave
from tdlab.tui.session.classroom import Classroom, Guest, Poll
from tdlab.tui.session.documents import Documents
from tdlab.tui.session.history import Snapshot, UndoHistory, describe_change
from tdlab.tui.session.jobs import (
    SOLVING,
    TURNING_PAGE,
    Calculation,
    CalculationCache,
    JobKind,
    JobRunner,
    run_in_thread,
)
from tdlab.tui.session.mode import Mode, ModeStack
from tdlab.tui.session.options import MAX_PANELS, DisplayOptions
from tdlab.tui.session.page_stack import PageStack
from tdlab.tui.session.playback import SLICE, Playback

if TYPE_CHECKING:
    from tdlab.tui.pages.page import Page

SECONDS_BEFORE_PROGRESS = 0.02  # A key's work is shown as progress if it takes longer than this.
# Above these sizes, solving a world or making its tables takes long enough to need a thread.
MANY_OUTCOMES = 5000
MANY_STATES = 10_000
HURRIED_SLICE = SLICE / 8
END_OF_RECORDING = "That is the last recorded step. b goes back, and r starts again."

type Moves = tuple[tuple[int, int], ...]  # The step and the action of each driven move.


class Notice(NamedTuple):
    text: str = ""
    alarm: bool = False  # It reports a mistake.
    public: bool = False  # The class may see it. Other notices may name the teacher's files.


class SuspendedWork(NamedTuple):
    """Everything that belongs to the teacher's own lab, while a student's lab is on the screen."""

    lab: Lab
    options: DisplayOptions
    modes: list[Mode]
    history: UndoHistory
    lab_path: Path | None


class Session:
    """One user's state. An untrusted session, such as a student's in a class, may not use files or import."""

    dialogs: Dialogs

    def __init__(
        self, lab: Lab, first_page: type[Page], first_mode: type[Mode], trusted: bool = True
    ) -> None:
        _check_panel_count(lab.setup)
        self.lab = lab
        self.trusted = trusted
        self.notice = Notice()
        self.options = DisplayOptions()
        self.history = UndoHistory()
        self.playback = Playback()
        self.animation = Animation()
        self.jobs = JobRunner()
        self.calculations = CalculationCache()
        self.autosave = Autosave()
        self.documents = Documents()
        self.scripted_moves: Moves = ()  # These were driven by the last lesson that ended.
        self.classroom: Classroom | None = None  # Only a teacher has this.
        self.guest: Guest | None = None  # Only a student in a class has this.
        self.modes = ModeStack(first_mode(self))
        self.pages = PageStack(first_page(self))
        self._reported_failures: set[object] = set()
        self._was_turning_page = False

        self.autosave.mark_saved(lab.setup)
        self._use_lab(lab)
        self.history.skip_to(self.snapshot)

    def remember_scripted_moves(self, moves: Moves) -> None:
        """Remember which moves a lesson drove, so that they are never taken for the user's."""
        self.scripted_moves = moves

    # Connecting the session to its surroundings.

    def use_dialogs(self, dialogs: Dialogs) -> None:
        self.dialogs = dialogs

    def host(self, classroom: Classroom) -> None:
        self.classroom = classroom

    def join(self, guest: Guest) -> None:
        self.guest = guest

    def distrust(self) -> None:
        self.trusted = False

    # What is on the screen.

    @property
    def page(self) -> Page:
        return self.pages.top

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.lab.setup, self.lab.steps)

    @property
    def lead_index(self) -> int:
        """The index of the focused panel, or else of the first."""
        return self.options.focus or 0

    @property
    def lead(self) -> Learner:
        """The learner whose agent and episode are shown."""
        return self.lab.learners[self.lead_index]

    @property
    def inspected(self) -> int:
        """The selected state, or else the one that the agent has just left."""
        return self.lead.departed if self.options.selected is None else self.options.selected

    @property
    def open_poll(self) -> Poll | None:
        return self.classroom.open_poll if self.classroom else None

    def parameter(self, name: str) -> Value:
        """Return λ or n for a view that needs one: a panel's if any has it, and otherwise a fallback."""
        for learner in (self.lead, *self.lab.learners):
            if name in learner.spec.settings:
                return learner.spec.settings[name]
        return self.options.fallbacks[name]

    def use_options(self, options: DisplayOptions) -> None:
        self.options = options

    def tell(self, text: str, alarm: bool = False, public: bool = False) -> None:
        """Show a notice until the next key."""
        self.notice = Notice(text, alarm, public)

    def animate_step(self) -> None:
        """Animate the step that was just taken, if the simulator is showing it."""
        if self.pages.shows_first and not self.lab.busy:
            self.animation.play(self.lab.learners)

    def show_whole_step(self) -> None:
        """End any prediction, slow step, poll or animation, so that the step is seen as it finished."""
        self.modes.leave_temporary_modes()
        self.animation.stop()
        if self.classroom:
            self.classroom.show_poll(None)

    # Changing the lab.

    def open(self, setup: Setup, step: int = 0, undoable: bool = True) -> None:
        """Go to a step of any setup, reusing whatever the present lab has already worked out for it."""
        _check_panel_count(setup)
        before = self.snapshot
        if setup.world is self.lab.world:
            self._use_lab(self.lab.adopt(setup, step))
        else:
            self._use_lab(Lab(setup, engine=self.lab.engine))
            self.lab.go_to(step)
        if undoable:
            self.history.record(*before)
        else:
            self.history.skip_to(self.snapshot)

    def change(self, setup: Setup, notice: str = "") -> None:
        """Give the lab another setup in the same world, and then show the notice."""
        lab = self.lab

        def adopt(learners: list[Learner]) -> None:
            lab.adopt(setup, learners=learners)
            self.tell(notice, public=True)

        self.solve(lambda: lab.learners_for(setup.solved()), adopt, _is_slow_to_adopt(setup, lab.setup))

    def record_for_undo(self) -> None:
        """Let undo come back to this step. A change of setup needs no such call: see `finish_action`."""
        self.history.record(*self.snapshot)

    def suspend(self, lab: Lab, options: DisplayOptions) -> SuspendedWork:
        """Start afresh with someone else's lab, and return the present work for `resume`."""
        work = SuspendedWork(
            self.lab, self.options, self.modes.suspend(), self.history, self.documents.lab_path
        )
        self.autosave.mark_saved(lab.setup)  # It is its owner's to keep.
        self.resume(SuspendedWork(lab, options, [], UndoHistory(), None))
        return work

    def resume(self, work: SuspendedWork) -> None:
        """Drop the present lab, and carry on with other work. Only the theme stays as it is."""
        self.jobs.stop()
        self.pages.return_to_first()
        self.modes.suspend()
        work.options.use_dark_theme(self.options.dark)
        self.options = (
            DisplayOptions()
        )  # The next line clears the selection, and must spare the suspended one.
        self._use_lab(work.lab)
        self.options = work.options
        self.history = work.history
        self.history.skip_to(self.snapshot)
        self.documents.set_lab_path(work.lab_path)
        for mode in work.modes:
            self.modes.enter(mode)

    def _use_lab(self, lab: Lab) -> None:
        self.lab = lab
        lab.patience = SECONDS_BEFORE_PROGRESS
        lab.shows_failures = True
        self.options.clear_selection()
        self.playback.pause()
        self.show_whole_step()

    # Work that takes time.

    def start_job(self, kind: JobKind, steps: Iterator[float]) -> None:
        """Begin long work that yields the fraction done. Escape stops it."""
        self.jobs.start(kind, steps)
        self.playback.pause()

    def solve[Result](
        self, work: Callable[[], Result], then: Callable[[Result], object], is_slow: bool
    ) -> None:
        """Pass the result of `work` to `then`. Slow work is done by a thread, so that escape can stop it."""

        def steps() -> Iterator[float]:
            result = yield from run_in_thread(work, meanwhile=0.0)
            then(result)

        if is_slow:
            self.start_job(SOLVING, steps())
        else:
            then(work())

    def calculate[Result](
        self, key: Hashable, start: Callable[[], Iterator[Result]], is_quick: bool = False
    ) -> Calculation[Result]:
        """Return a calculation that a page needs. While the lab is racing, only a quick one is started."""
        is_racing = self.lab.busy or self.playback.state == "fast"
        if is_racing and not is_quick:
            return Calculation(iter(()))
        subject = (self.lab.setup, self.lab.steps, self.page, self.options.selected, self.options.focus)
        return self.calculations.get(subject, key, start, HURRIED_SLICE if is_quick else SLICE)

    @property
    def is_running(self) -> bool:
        """Whether there is a job, playback or a replay for escape to stop."""
        return bool(self.jobs.current or not self.playback.is_paused or self.lab.busy)

    def stop_running(self) -> None:
        """Stop the job if there is one, and otherwise any playback or replay."""
        if self.jobs.current:
            self.jobs.stop()
            return
        was_replaying = self.playback.is_paused
        target = self.lab.steps
        self.playback.pause()
        self.lab.stop()
        if was_replaying and self.lab.steps < target:
            self.history.record(self.lab.setup, target)
            self.tell(f"Stopped at step {self.lab.steps:,}. ctrl+z goes on to step {target:,}.")

    def compile_ahead(self) -> None:
        """Have the methods on the screen compiled in the background, and those that a lesson will need."""
        algorithms = [learner.algorithm for learner in self.lab.learners]
        for mode in self.modes:
            algorithms += mode.coming_algorithms
        self.lab.engine.prepare(algorithms)

    # Errors, and unsaved work.

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Show any InputError from the block as a notice, and then take note of what has changed."""
        self._record_change_of_setup()
        try:
            yield
        except InputError as error:
            self._report(error)
        self._go_to_new_failure()
        self.finish_action()

    def finish_action(self) -> None:
        """Let undo, the open pages and the autosave see whatever an action has done to the lab."""
        if before := self._record_change_of_setup():
            if not self.notice.text:
                self.tell(describe_change(before, self.lab.setup))
            self.pages.follow_setup()
        self.notify_autosave()

    def _record_change_of_setup(self) -> Snapshot | None:
        """Record the earlier lab for undo and return it, if the user, and not a lesson, changed the setup."""
        is_turning_page = self.jobs.is_running(TURNING_PAGE)
        if is_turning_page or self._was_turning_page:
            self.history.skip_to(self.snapshot)
        self._was_turning_page = is_turning_page
        return self.history.observe(self.snapshot)

    def notify_autosave(self) -> None:
        """Show the autosave the present work. A guest has no folder, and a lesson can redo its pages."""
        if self.trusted and not self.jobs.is_running(TURNING_PAGE):
            self.autosave.observe(self.lab.setup, self.lab.steps, self.documents.draft)

    def autosave_now(self) -> None:
        self.notify_autosave()
        self.autosave.write()

    def _report(self, error: InputError) -> None:
        self.playback.pause()
        if self.lab.busy and not self.lab.world.has_model:
            # The environment has failed, so the learners can go no further.
            self.lab.steps = min(learner.steps for learner in self.lab.learners)
        if isinstance(error, EndlessError):
            self.tell(f"{error.cause} Press f to run on, or s to set max-steps.", alarm=True)
        else:
            self.tell(str(error), alarm=True)

    def _go_to_new_failure(self) -> None:
        """Go to the step at which a user's method raised an error, the first time that it does."""
        for learner in self.lab.learners:
            failure = learner.failure
            if failure and (learner.method, failure) not in self._reported_failures:
                self._reported_failures.add((learner.method, failure))
                self.playback.pause()
                self.lab.go_to(failure.step)


def _check_panel_count(setup: Setup) -> None:
    if len(setup.specs) > MAX_PANELS:
        raise InputError(f"The screen holds up to {MAX_PANELS} methods, not {len(setup.specs)}.")


def _is_slow_to_adopt(new: Setup, old: Setup) -> bool:
    """Return whether changing from one setup to another needs a large world solved, or large tables made."""
    world = new.world
    if not world.has_model or len(world.pair_of) <= MANY_OUTCOMES:
        return False
    old_tasks = {old.task(spec) for spec in old.specs}
    new_tasks = {new.task(spec) for spec in new.specs}
    is_solved_already = old_tasks >= new_tasks and (old.changes, old.weighting) == (
        new.changes,
        new.weighting,
    )
    return not is_solved_already or len(world.states) > MANY_STATES
