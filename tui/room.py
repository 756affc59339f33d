"""What the teacher's screen knows of the class."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tdlab.tui.questions import Question


@dataclass(eq=False)
class Poll:
    question: Question
    answers: list[str] = field(default_factory=list)
    revealed: bool = False


@dataclass
class Room:
    line: str  # what students type
    code: str
    fingerprint: str
    private: bool  # it listens on loopback
    watching: int = 0
    exploring: int = 0
    poll: Poll | None = None
    call_back: Callable[[], None] = lambda: None
