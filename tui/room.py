"""What the teacher's screen knows of the class, and a guest's screen of its place in one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from tdlab.lab.setup import Setup
from tdlab.tui.questions import Question


class Vote(NamedTuple):
    poll: int
    seat: int  # a number for each connection, since anyone may type any name
    name: str
    typed: str


class Explorer(NamedTuple):
    seat: int
    name: str
    about: str
    offers: bool


@dataclass(eq=False)
class Poll:
    number: int  # from 1
    question: Question
    setup: Setup
    step: int  # at which the answer can be seen
    in_lesson: bool = False
    votes: dict[int, Vote] = field(default_factory=dict)  # each seat's latest
    revealed: bool = False


class Visit(NamedTuple):
    """A student's lab is on the screen."""

    seat: int
    come_back: Callable[[], None]


@dataclass
class Room:
    line: str  # what students type
    code: str
    fingerprint: str
    private: bool  # it listens on loopback
    watching: int = 0
    exploring: int = 0
    explorers: list[Explorer] = field(default_factory=list)
    polls: list[Poll] = field(default_factory=list)
    poll: Poll | None = None  # the one on the screen
    visit: Visit | None = None
    call_back: Callable[[str], None] = lambda why: None
    fetch: Callable[[int], None] = lambda seat: None  # the lab comes later

    @property
    def offers(self) -> int:
        return sum(explorer.offers for explorer in self.explorers)

    @property
    def open_poll(self) -> Poll | None:
        return self.poll if self.poll and not self.poll.revealed else None

    @property
    def other_line(self) -> str:
        """For a student whose ssh knows another teacher's key at this address: it files this one apart."""
        alias = sha256(self.fingerprint.encode()).hexdigest()[:4]
        return self.line.replace("ssh ", f"ssh -o HostKeyAlias=td{alias} ", 1)


@dataclass
class Guest:
    seat: int
    answered: Callable[[str, Question, str], None]  # where, what, and as typed; nothing, if passed by
    solved: Callable[[str, float], None]  # where, and its right answer, which is known only on the next page
    follow: Callable[[], None] | None  # the way back to the teacher, if there is one
    offers: bool = False
