"""How far a student is through a lesson."""

from dataclasses import dataclass, field

from tdlab.lab.setup import Setup
from tdlab.tui.questions import Question
lazy from tdlab.lessons.script import Lesson


@dataclass
class Course:
    lesson: Lesson
    page: int = 0
    text: str = ""  # with its numbers filled in; empty while the page is being prepared
    question: Question | None = None  # the page's, whose answer is not known until the next
    verdict: str = ""  # on the guess made on the page before
    stages: dict[int, tuple[Setup, int]] = field(default_factory=dict)  # each page's recipe and step
    trying: bool = False  # the last key was one that the page suggests, so whatever it does is on the script
    suggested: tuple[Setup, int] | None = None  # where such keys have led
    scrolled: int = 0  # lines of a text that is too long for its box
