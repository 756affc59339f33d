"""What the teacher's session knows of the class, and what a student's session knows of its seat."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from tdlab.lab.setup import Setup
from tdlab.tui.questions import Question


class Vote(NamedTuple):
    poll: int
    seat: int  # Each connection has a number, because anyone may type any name.
    name: str
    typed: str


class Explorer(NamedTuple):
    """A student who is working in their own copy of the app."""

    seat: int
    name: str
    about: str  # This says where they are, such as "cliff at step 20".
    offers: bool  # They have offered their lab for the teacher to show.


@dataclass(eq=False)
class Poll:
    number: int  # Polls count from 1.
    question: Question
    setup: Setup
    step: int  # The answer can be seen at this step of the setup.
    in_lesson: bool = False
    votes: dict[int, Vote] = field(default_factory=dict)  # This has the latest vote of each seat.
    revealed: bool = False

    def reveal(self) -> None:
        self.revealed = True


class Visit(NamedTuple):
    """A student's lab is on the teacher's screen."""

    seat: int
    come_back: Callable[[], None]  # This puts the teacher's own lab back.


@dataclass
class Classroom:
    join_command: str  # This is what students type.
    code: str
    fingerprint: str
    private: bool  # The server listens only on this computer.
    watching: int = 0
    exploring: int = 0
    explorers: list[Explorer] = field(default_factory=list)
    polls: list[Poll] = field(default_factory=list)
    poll: Poll | None = None  # This is the poll on the screen, whether open or revealed.
    visit: Visit | None = None
    call_back: Callable[[str], None] = lambda reason: None  # This makes everyone follow the teacher again.
    fetch: Callable[[int], None] = lambda seat: None  # This asks for a seat's lab, which arrives later.

    @property
    def offers(self) -> int:
        return sum(explorer.offers for explorer in self.explorers)

    @property
    def open_poll(self) -> Poll | None:
        """The poll that is still taking votes, if any."""
        return self.poll if self.poll and not self.poll.revealed else None

    @property
    def join_command_with_alias(self) -> str:
        """The command for a student whose ssh remembers another teacher's key at this address."""
        alias = sha256(self.fingerprint.encode()).hexdigest()[:4]
        return self.join_command.replace("ssh ", f"ssh -o HostKeyAlias=td{alias} ", 1)

    def connect(self, call_back: Callable[[str], None], fetch: Callable[[int], None]) -> None:
        """Say how to reach the server that the students are connected to."""
        self.call_back = call_back
        self.fetch = fetch

    def set_attendance(self, watching: int, exploring: int, explorers: list[Explorer]) -> None:
        self.watching = watching
        self.exploring = exploring
        self.explorers = explorers

    def start_poll(self, question: Question, setup: Setup, step: int, in_lesson: bool) -> Poll:
        poll = Poll(len(self.polls) + 1, question, setup, step, in_lesson)
        self.polls.append(poll)
        self.show_poll(poll)
        return poll

    def record_votes(self, votes: Iterable[Vote]) -> None:
        for vote in votes:
            self.polls[vote.poll - 1].votes[vote.seat] = vote

    def show_poll(self, poll: Poll | None) -> None:
        self.poll = poll

    def set_visit(self, visit: Visit | None) -> None:
        self.visit = visit


@dataclass
class Guest:
    """A student's seat in a class."""

    seat: int
    # This is given a lesson's page, its question, and what was typed, which is empty if it was skipped.
    report_answer: Callable[[str, Question, str], None]
    # This is given a lesson's page and its right answer, which is known only on the next page.
    report_solution: Callable[[str, float], None]
    follow: Callable[[], None] | None  # This returns to the teacher's screen, if there is one.
    offers: bool = False

    def toggle_offer(self) -> None:
        self.offers = not self.offers
