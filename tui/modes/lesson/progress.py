"""The page of a lesson that is showing, and whether the lab is still as that page describes it."""

import math
from dataclasses import dataclass, field

from tdlab.tui.pages.page import Page
from tdlab.tui.questions import Guess
from tdlab.tui.session import Session
from tdlab.tui.session.history import Snapshot
from tdlab.tui.session.jobs import TURNING_PAGE
lazy from tdlab.lessons.script import Lesson, LessonPage


@dataclass
class Progress:
    """A new one is made each time that a page is turned. Only the fields before `text` carry over."""

    session: Session
    lesson: Lesson
    page: int = 0
    stages: dict[int, Snapshot] = field(default_factory=dict)  # The lab of each page that has been reached.
    # These are the pages whose questions have been answered on the screen, or jumped past.
    solved: set[int] = field(default_factory=set)
    # The page that is being left hid these, and they stay hidden for as long as its lab is on the screen.
    still_hidden: frozenset[str] = frozenset()
    text: str = ""  # This has its numbers filled in. It is empty until the page is ready.
    guess: Guess | None = None  # This is for the page's question, whose answer is known on the next page.
    verdict: str = ""  # This is about the guess that was made on the page before.
    previous_answer: float = math.nan  # This is the right answer to any question on the page before.
    is_following_suggestion: bool = False  # The last key was one that the page tells the student to press.
    suggested_lab: Snapshot | None = None  # This is where such keys have led.
    view: Page | None = None  # The page opened this view, and the student opened any other.
    is_playing: bool = False  # The page's steps are being played, so its text has no numbers yet.
    shows_notes: bool = False
    scrolled: int = 0  # This many lines of a long text are above the top of its box.
    hidden_rows: int = 0  # This many lines did not fit in the box, when it was last drawn.
    visible_rows: int = 0  # This many did.

    @property
    def current_page(self) -> LessonPage:
        return self.lesson.pages[self.page]

    @property
    def is_last_page(self) -> bool:
        return self.page + 1 == len(self.lesson.pages)

    @property
    def hidden(self) -> frozenset[str]:
        """The names of what may not be shown, as a page's `hide` gives them."""
        return self.still_hidden.union(self.current_page.hide)

    def forget_earlier_lab(self) -> None:
        self.still_hidden = frozenset()

    def fit_text(self, visible_rows: int, hidden_rows: int) -> None:
        """Take note of how much of the text its box can show, which limits the scrolling."""
        self.visible_rows = visible_rows
        self.hidden_rows = hidden_rows
        self.scrolled = min(self.scrolled, hidden_rows)

    def scroll(self, by: int) -> bool:
        """Scroll the text by up to this many lines, and return whether it moved."""
        before = self.scrolled
        self.scrolled = max(0, min(before + by, self.hidden_rows))
        return self.scrolled != before

    @property
    def is_turning(self) -> bool:
        """Whether the page is still being set up, or its steps played."""
        return self.is_playing or (self.session.jobs.is_running(TURNING_PAGE) and not self.text)

    @property
    def is_as_staged(self) -> bool:
        """Whether the lab is exactly as the page set it up."""
        return self.stages.get(self.page) == self._present_lab

    @property
    def has_wandered(self) -> bool:
        """Whether the student has taken the lab somewhere that the page neither set up nor suggested."""
        if self.is_turning:
            return False
        if not self.text:  # The setting up was stopped.
            return True
        return not (
            self.is_following_suggestion or self.is_as_staged or self.suggested_lab == self._present_lab
        )

    @property
    def _present_lab(self) -> Snapshot:
        return self.session.snapshot
