"""The mode for taking a lesson, with the keys that turn its pages."""

from collections.abc import Callable, Iterator
from functools import partial

from tdlab.errors import InputError, PrivateError
from tdlab.learning.method import Algorithm
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.keys import Key, at_once
from tdlab.tui.modes.lesson.box import draw_lesson
from tdlab.tui.modes.lesson.guidance import guidance_for
from tdlab.tui.modes.lesson.preparing import prepare_page, question_name
from tdlab.tui.modes.lesson.progress import Progress
from tdlab.tui.questions import Guess
from tdlab.tui.session import Session
from tdlab.tui.session.history import Snapshot
from tdlab.tui.session.jobs import TURNING_PAGE
from tdlab.tui.session.mode import Guidance, Mode
lazy from tdlab.lessons.script import Lesson

LINES_PER_SCROLL = 3

type Callback = Callable[[], object] | None  # This is called once a page is ready, or has been given up.


class TakingLesson(Mode):
    TITLE = "In a lesson"

    def __init__(self, session: Session, lesson: Lesson) -> None:
        super().__init__(session)
        self.lesson = lesson
        self.progress = Progress(session, lesson)

    @property
    def guess(self) -> Guess | None:
        return None if self.progress.has_wandered else self.progress.guess

    @property
    def guidance(self) -> Guidance:
        return guidance_for(self.progress)

    @property
    def coming_algorithms(self) -> list[Algorithm]:
        return self.lesson.algorithms

    def turn_to(self, page: int, previous_guess: Guess | None = None, then: Callback = None) -> None:
        session = self.session
        session.jobs.stop()
        self.progress = Progress(session, self.lesson, page, self.progress.stages)
        session.start_job(TURNING_PAGE, self._prepare(self.progress, previous_guess, then))

    def _prepare(self, progress: Progress, previous_guess: Guess | None, then: Callback) -> Iterator[float]:
        """Set up a page. If that fails, the lesson ends."""
        try:
            yield from prepare_page(progress, previous_guess)
        except InputError as error:
            self.session.modes.leave(self)
            place = f"Page {progress.page + 1} of the lesson"
            raise PrivateError(f"{place}: {error}", f"{place} could not be prepared.") from error
        finally:
            if then:
                then()

    def go_on(self, then: Callback = None) -> None:
        """Go to the next page, or back to this page's lab if the student has wandered from it."""
        progress = self.progress
        if progress.has_wandered:
            self.turn_to(progress.page)
        elif progress.page + 1 < len(self.lesson.pages):
            self._hand_in_answer()
            self.turn_to(progress.page + 1, progress.guess, then)
        else:
            self.leave()
            self.session.tell(
                "That is the end of the lesson. The lab is yours; H has more lessons.", public=True
            )

    def _hand_in_answer(self) -> None:
        """Report a student's answer now, since the next page may never be reached. A skip counts too."""
        guess = self.progress.guess
        if self.session.guest and guess:
            typed = guess.typed if guess.question.accepts(guess.typed) else ""
            self.session.guest.report_answer(
                question_name(self.lesson, self.progress.page), guess.question, typed
            )

    def go_back(self) -> None:
        self.turn_to(max(self.progress.page - 1, 0))

    def scroll(self, by: int) -> None:
        self.progress.scrolled = max(0, self.progress.scrolled + by)

    def leave(self) -> None:
        """End the lesson, and keep its lab."""
        self.session.jobs.stop()
        self.session.modes.leave(self)

    def accept_lab(self, lab: Snapshot) -> None:
        """Treat this lab as one that the page suggested, so that enter goes on from it."""
        self.progress.suggested_lab = lab

    def before_key(self, key: Key) -> None:
        """Let the student press the keys that the page suggests without that counting as wandering."""
        progress = self.progress
        lab = self.session.lab
        if self.lesson.pages[progress.page].suggested_keys & key.actions.keys():
            progress.is_following_suggestion = not progress.has_wandered
        elif progress.is_following_suggestion and self.session.playback.is_paused and not lab.finishing:
            progress.is_following_suggestion = False
            self.accept_lab(Snapshot(lab.setup, lab.steps))

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> Rect:
        return draw_lesson(canvas, area, self.progress, audience)

    def footer_keys(self) -> dict[str, str]:
        return {"enter": "back to the page" if self.progress.has_wandered else "go on"}

    KEYS = [  # noqa: RUF012
        Key({"enter": go_on}, "Next page, or back to this one after experimenting", "go on"),
        Key({"backspace": go_back}, "The page before", "page before"),
        at_once(
            {
                "pageup": partial(scroll, by=-LINES_PER_SCROLL),
                "pagedown": partial(scroll, by=LINES_PER_SCROLL),
            },
            "Scroll a page that is too long for its box",
            label="PgUp PgDn",
            keeps_mode=True,
        ),
    ]


def begin_lesson(session: Session, lesson: Lesson, page: int = 0, then: Callback = None) -> TakingLesson:
    """Start a lesson at a page, in place of any lesson that is under way."""
    if session.classroom and session.classroom.visit:
        session.classroom.visit.come_back()
    session.show_whole_step()
    if earlier_lesson := session.modes.find(TakingLesson):
        earlier_lesson.leave()
    elif session.lab.steps:
        session.record_for_undo()
    mode = TakingLesson(session, lesson)
    session.modes.enter(mode)
    mode.turn_to(page, then=then)
    return mode


def lesson_progress(session: Session) -> Progress | None:
    """Return how far the session is through a lesson, or None if it is not in one."""
    mode = session.modes.find(TakingLesson)
    return mode.progress if mode else None
