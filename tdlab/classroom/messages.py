"""All that the teacher's process, the gateway and the students' copies say to each other."""

from typing import Annotated

from msgspec import Meta, Struct

from tdlab.tui.drawing.palette import Palette
from tdlab.tui.questions import Question
from tdlab.tui.room import Explorer, Vote

Size = tuple[int, int]  # columns, rows
Line = Annotated[str, Meta(max_length=2000)]


class Message(Struct, frozen=True, tag=True):
    """Its class's name goes with it."""


class Handout(Message, frozen=True):
    """What a copy starts from. The gateway only stores these bytes; `work.py` reads them."""

    materials: bytes  # always the teacher's
    work: bytes  # the teacher's, or a student's


# From the teacher to the gateway.


class Settings(Message, frozen=True):
    code: str
    palette: Palette
    copies: int
    methods: list[str]  # to compile first
    record: bytes  # its path, as the system spells it
    own_lab: Handout | None  # with this, there is no teacher


class Frame(Message, frozen=True):
    size: Size  # of the terminals that it is for
    glyphs: bytes
    styles: bytes
    clusters: dict[int, str]


class Asking(Message, frozen=True):
    poll: int = 0
    question: Question | None = None
    revealed: bool = False


class Recall(Message, frozen=True):
    why: str


class Fetch(Message, frozen=True):
    seat: int


ToGateway = Frame | Asking | Handout | Recall | Fetch

# From the gateway to the teacher.


class Ready(Message, frozen=True):
    fingerprint: str


class Trouble(Message, frozen=True):
    why: str


class Report(Message, frozen=True):
    watching: int
    exploring: int
    explorers: list[Explorer]
    votes: list[Vote]  # since the last report
    sizes: set[Size]  # to draw
    missing: set[Size]  # of those, the ones that the gateway has no frame of
    wants_handout: bool


class Fetched(Message, frozen=True):
    seat: int
    handout: Handout | None  # None if it is no longer on offer


ToTeacher = Ready | Trouble | Report | Fetched

# From the gateway to a copy.


class Start(Message, frozen=True):
    handout: Handout
    palette: Palette
    seat: int
    can_follow: bool
    greeting: str


class Ping(Message, frozen=True):
    """A copy sends it back, to show that it is alive."""

    resized: bool = False


# From a copy to the gateway, which trusts none of it.


class Hello(Message, frozen=True):
    """Its first message, sent before it has read anything of the student's."""

    pid: int


class Progress(Message, frozen=True):
    work: bytes
    about: Line
    command: Line  # that opens it at home, if any does
    changed: bool  # since the copy began
    offered: bool


class Answered(Message, frozen=True):
    where: Line  # the lesson and its page
    question: Question  # with no answer yet
    typed: Line  # empty if it was passed by


class Solved(Message, frozen=True):
    where: Line
    answer: float


class Failed(Message, frozen=True):
    why: Line  # for the teacher alone, since it may quote their code


class Done(Message, frozen=True):
    follows: bool  # or else leaves


FromCopy = Hello | Ping | Progress | Answered | Solved | Failed | Done
