"""The mode for taking a lesson, with the keys that turn its pages."""

from collections.abc import Callable, Iterator

from tdlab.errors import InputError, PrivateError
from tdlab.learning.method import Algorithm
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.keys import Key, at_once
from tdlab.tui.modes.lesson.box import draw_lesson
from tdlab.tui.modes.lesson.contents import page_choices
from tdlab.tui.modes.lesson.guidance import guidance_for
from tdlab.tui.modes.lesson.notes import draw_notes
from tdlab.tui.modes.lesson.preparing import prepare_page, question_name
from tdlab.tui.modes.lesson.progress import Progress
from tdlab.tui.modes.lesson.text_page import TextPage
from tdlab.tui.pages.compare import Compare
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.questions import Guess
from tdlab.tui.session import Session
from tdlab.tui.session.documents import Bookmark
from tdlab.tui.session.history import Snapshot
from tdlab.tui.session.jobs import TURNING_PAGE
from tdlab.tui.session.mode import Guidance, Mode
lazy from tdlab.lessons.script import Lesson, load_lesson

PAGE_LIST_KEY = ":"
NOTES_KEY = "ctrl+t"
END_OF_LESSON = "That is the end of the lesson. Explore from here, or press H for more lessons."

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

    def turn_to(
        self, page: int, previous_guess: Guess | None = None, then: Callback = None, plays_steps: bool = False
    ) -> None:
        """Start to set up a page. `previous_guess` is the answer that was given on the page before it."""
        session = self.session
        self.record_experiment()
        session.jobs.stop()
        session.show_whole_step()
        earlier = self.progress
        self.progress = Progress(session, self.lesson, page, earlier.stages, earlier.solved, earlier.hidden)
        steps = prepare_page(self.progress, previous_guess, plays_steps)
        session.start_job(TURNING_PAGE, self._prepare(page, steps, then))

    def record_experiment(self) -> None:
        """Let undo bring back the lab, if the user has changed it since the page set it up."""
        progress = self.progress
        if progress.text and not (progress.is_turning or progress.is_as_staged):
            self.session.record_for_undo()

    def _prepare(self, page: int, steps: Iterator[float], then: Callback) -> Iterator[float]:
        """Carry out the steps that set up a page. If they fail, the lesson ends."""
        try:
            yield from steps
        except InputError as error:
            self.end()
            place = f"Page {page + 1} of the lesson"
            raise PrivateError(f"{place}: {error}", f"{place} could not be prepared.") from error
        finally:
            if then:
                then()

    def go_on(self, then: Callback = None) -> None:
        """Go to the next page, or back to this page's lab if the student has wandered from it."""
        progress = self.progress
        if progress.has_wandered:
            self.turn_to(progress.page)
        elif not progress.is_last_page:
            # A poll's results come with the page, and they would not match a lab that was still on its way.
            self._turn_to_next(then, plays_steps=then is None)
        elif next_name := self.lesson.next_name:
            begin_lesson(self.session, load_lesson(next_name), plays_steps=True)
        else:
            self.end()
            self.session.tell(END_OF_LESSON, public=True)

    def _turn_to_next(self, then: Callback = None, plays_steps: bool = True) -> None:
        self._hand_in_answer()
        self.turn_to(self.progress.page + 1, self.progress.guess, then, plays_steps)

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

    def page_down(self) -> None:
        """Show the rest of a long text, or else go to the next page, wherever the lab has been taken."""
        progress = self.progress
        if progress.scroll(progress.visible_rows):
            return
        if progress.is_last_page:
            self.session.tell("This is the last page.")
        else:
            self._turn_to_next()

    def page_up(self) -> None:
        """Scroll a long text back up, or else go to the page before."""
        if self.progress.scroll(-self.progress.visible_rows):
            return
        if refusal := self.session.modes.active.refusal():
            self.session.tell(refusal)
        else:
            self.go_back()

    def pick_page(self) -> None:
        current = str(self.progress.page + 1)
        self.session.dialogs.pick("Go to page", page_choices(self.progress), self._jump_to, current)

    def _jump_to(self, page_number: str) -> None:
        """Go to any page. A guess is handed in only if that page is the one that marks it."""
        page = int(page_number) - 1
        if page == self.progress.page + 1:
            self._turn_to_next(plays_steps=False)
        else:
            self.turn_to(page)

    def toggle_notes(self) -> None:
        self.progress.shows_notes = not self.progress.shows_notes

    @property
    def has_something_to_close(self) -> bool:
        """Whether escape must first stop some work, or close something that the student has opened."""
        session = self.session
        if session.modes.active is not self or self._has_work_to_stop:
            return True
        if session.pages.shows_first:
            return simulator_of(session).display.zoomed and not self.progress.current_page.zoom
        return session.page is not self.progress.view

    @property
    def _has_work_to_stop(self) -> bool:
        view = self.session.page
        if isinstance(view, Compare) and view.study.comparison.running and not view.study.comparison.stopped:
            return True
        return self.session.is_running

    def escape(self) -> None:
        """Close the notes, or else leave the lesson and say how to come back."""
        progress = self.progress
        if progress.shows_notes:
            self.toggle_notes()
            return
        self.end()
        self.session.documents.set_bookmark(Bookmark(self.lesson, progress.page))
        self.session.tell(
            f"You left the lesson. To return to page {progress.page + 1}, press H and then enter."
        )

    def end(self) -> None:
        """End the lesson, and keep its lab."""
        session = self.session
        session.jobs.stop()
        session.modes.leave(self)
        if any(isinstance(view, TextPage) for view in session.pages):
            session.pages.return_to_first()

    def close(self) -> None:
        self.session.remember_scripted_moves(self.guidance.scripted_moves)

    def accept_lab(self, lab: Snapshot) -> None:
        """Treat this lab as one that the page suggested, so that enter goes on from it."""
        self.progress.suggested_lab = lab

    def before_key(self, key: Key) -> None:
        """Let the student press the keys that the page suggests without that counting as wandering."""
        progress = self.progress
        lab = self.session.lab
        if progress.current_page.suggested_keys & key.actions.keys():
            progress.is_following_suggestion = not progress.has_wandered
        elif progress.is_following_suggestion and self.session.playback.is_paused and not lab.finishing:
            progress.is_following_suggestion = False
            self.accept_lab(Snapshot(lab.setup, lab.steps))

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> Rect:
        progress = self.progress
        if progress.shows_notes and not audience:
            area = draw_notes(canvas, area, progress.current_page.notes)
        if isinstance(self.session.page, TextPage):
            return area
        return draw_lesson(canvas, area, progress, audience)

    def footer_keys(self) -> dict[str, str]:
        words = {"enter": self._meaning_of_enter, NOTES_KEY: "", "pageup": "", PAGE_LIST_KEY: ""}
        if self.progress.has_wandered and not self.progress.is_last_page:
            words = {"pagedown": ""} | words
        if not self.progress.current_page.notes:
            del words[NOTES_KEY]
        return words | {"escape": self._meaning_of_escape}

    @property
    def _meaning_of_escape(self) -> str:
        if self._has_work_to_stop:
            return "stop"
        return "close" if self.has_something_to_close or self.progress.shows_notes else "leave"

    @property
    def _meaning_of_enter(self) -> str:
        if self.progress.has_wandered:
            return "this page"
        if self.guess:
            return "check your answer" if self.guess.typed else "skip the question"
        if not self.progress.is_last_page:
            return "next"
        next_name = self.lesson.next_name
        return f"next lesson: {next_name}" if next_name else "finish"

    KEYS = [  # noqa: RUF012
        Key({"enter": go_on}, "Next page, or back to this one after experimenting", "next"),
        at_once(
            {"pagedown": page_down},
            "Next page, even after experimenting; a long page scrolls first",
            "next",
            "PgDn",
            keeps_mode=True,
        ),
        at_once(
            {"pageup": page_up}, "The page before; a long page scrolls first", "back", "PgUp", keeps_mode=True
        ),
        Key({"backspace": go_back}, "The page before", "back"),
        Key({PAGE_LIST_KEY: pick_page}, "Go to any page of the lesson", "page list"),
        at_once(
            {NOTES_KEY: toggle_notes},
            "Show or hide the page's notes, which students are never sent",
            "notes",
            is_available=lambda session: session.modes.find(TakingLesson).progress.current_page.notes,
            keeps_mode=True,
        ),
        at_once(
            {"escape": escape},
            "Leave the lesson, and keep its lab",
            "leave",
            "esc",
            is_available=lambda session: not session.modes.find(TakingLesson).has_something_to_close,
        ),
    ]


def begin_lesson(
    session: Session,
    lesson: Lesson,
    page: int = 0,
    then: Callback = None,
    plays_steps: bool = False,
    undoable: bool = False,
) -> TakingLesson:
    """Start a lesson at a page, in place of any lesson that is under way.

    If `undoable`, undo brings back the present lab. That is not wanted where the app opens with the lesson.
    """
    if session.classroom and session.classroom.visit:
        session.classroom.visit.come_back()
    session.show_whole_step()
    if earlier_lesson := session.modes.find(TakingLesson):
        earlier_lesson.record_experiment()
        earlier_lesson.end()
    elif undoable:
        session.record_for_undo()
    session.documents.set_bookmark(None)
    mode = TakingLesson(session, lesson if session.trusted else lesson.without_notes())
    session.modes.enter(mode)
    mode.turn_to(page, then=then, plays_steps=plays_steps)
    return mode


def lesson_progress(session: Session) -> Progress | None:
    """Return how far the session is through a lesson, or None if it is not in one."""
    mode = session.modes.find(TakingLesson)
    return mode.progress if mode else None
