"""The page of a lesson that is showing, and whether the lab is still as that page describes it."""

from dataclasses import dataclass, field

from tdlab.tui.questions import Guess
from tdlab.tui.session import Session
from tdlab.tui.session.history import Snapshot
from tdlab.tui.session.jobs import TURNING_PAGE
lazy from tdlab.lessons.script import Lesson


@dataclass
class Progress:
    """A new one is made each time that a page is turned. Only `stages` carries over."""

    session: Session
    lesson: Lesson
    page: int = 0
    stages: dict[int, Snapshot] = field(default_factory=dict)  # The lab of each page that has been reached.
    text: str = ""  # This has its numbers filled in. It is empty until the page is ready.
    guess: Guess | None = None  # This is for the page's question, whose answer is known on the next page.
    verdict: str = ""  # This is about the guess that was made on the page before.
    is_following_suggestion: bool = False  # The last key was one that the page tells the student to press.
    suggested_lab: Snapshot | None = None  # This is where such keys have led.
    scrolled: int = 0  # This many lines of a long text are above the top of its box.

    @property
    def is_turning(self) -> bool:
        """Whether the page is still being set up."""
        return self.session.jobs.is_running(TURNING_PAGE) and not self.text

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
        return Snapshot(self.session.lab.setup, self.session.lab.steps)
