"""How far a student is through a lesson."""

from dataclasses import dataclass, field

from tdlab.lab.setup import Setup
from tdlab.lessons.script import Lesson


@dataclass
class Course:
    lesson: Lesson
    page: int = 0
    text: str = ""  # with its numbers filled in; empty while the page is being prepared
    verdict: str = ""  # on the guess made on the page before
    stages: dict[int, tuple[Setup, int]] = field(default_factory=dict)  # each page's recipe and step

    @property
    def asking(self) -> bool:
        return bool(self.text and self.lesson.pages[self.page].ask)
