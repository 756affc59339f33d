"""The messages that pass between the teacher's process, the gateway and the students' copies."""

from typing import Annotated

from msgspec import Meta, Struct

from tdlab.tui.drawing.palette import Palette
from tdlab.tui.questions import Question
from tdlab.tui.session.classroom import Explorer, Vote

MAX_TEXT_LENGTH = 2000

Size = tuple[int, int]  # This is (columns, rows).
ShortText = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]


class Message(Struct, frozen=True, tag=True):
    """A message is encoded with the name of its class, so that the receiver can tell which kind it is."""


class Handout(Message, frozen=True):
    """What a copy starts from. The gateway only stores these bytes, and `work.py` decodes them.

    The materials always come from the teacher. The work may be the teacher's or a student's.
    """

    materials: bytes
    work: bytes


# From the teacher to the gateway.


class Settings(Message, frozen=True):
    """How to run the class. This is the first message that the gateway receives."""

    join_code: str
    palette: Palette
    max_copies: int
    methods_to_compile_first: list[str]
    record_path: bytes  # The path is encoded with `os.fsencode`.
    self_paced_handout: Handout | None  # If this is given, there is no teacher to follow.


class Frame(Message, frozen=True):
    """The cells of the teacher's screen, drawn for terminals of one size."""

    size: Size
    glyphs: bytes
    styles: bytes
    clusters: dict[int, str]  # Some glyph codes stand for a letter with combining marks, given here.


class PollState(Message, frozen=True):
    """The poll on the teacher's screen. With the default values, there is none."""

    number: int = 0
    question: Question | None = None
    revealed: bool = False


class Recall(Message, frozen=True):
    """Close every copy, so that all the students follow the teacher again."""

    reason: str


class FetchLab(Message, frozen=True):
    """Send the teacher the lab that the student in this seat is offering."""

    seat: int


ToGateway = Frame | PollState | Handout | Recall | FetchLab

# From the gateway to the teacher.


class Ready(Message, frozen=True):
    """The SSH server is listening, with the host key that has this fingerprint."""

    fingerprint: str


class Problem(Message, frozen=True):
    """Something has gone wrong that the teacher should read about."""

    text: str


class ClassStatus(Message, frozen=True):
    """Who is in the class, and what the gateway needs from the teacher."""

    watching: int
    exploring: int
    explorers: list[Explorer]
    new_votes: list[Vote]
    sizes_to_draw: set[Size]
    sizes_without_frame: set[Size]
    wants_handout: bool


class FetchedLab(Message, frozen=True):
    """The reply to `FetchLab`. The handout is None if the lab is no longer on offer."""

    seat: int
    handout: Handout | None


ToTeacher = Ready | Problem | ClassStatus | FetchedLab

# From the gateway to a copy.


class Start(Message, frozen=True):
    """What a copy needs to start its app. This is the first message that it receives."""

    handout: Handout
    palette: Palette
    seat: int
    can_follow: bool
    greeting: str


class Ping(Message, frozen=True):
    """A copy sends this back, to show that it is not frozen."""

    resized: bool = False


# From a copy to the gateway, which trusts none of it.


class Hello(Message, frozen=True):
    """A copy's first message, sent before it has read anything from the student."""

    pid: int


class Progress(Message, frozen=True):
    """The present state of a student's lab."""

    work: bytes
    summary: ShortText
    command: ShortText  # This opens the lab's setup at home. It is empty if no command can.
    changed: bool  # The lab differs from the one that the copy started with.
    offered: bool  # The student has offered it to the class.


class Answered(Message, frozen=True):
    """The student has answered a lesson's question, or skipped it if `typed` is empty.

    The question has no right answer yet. That comes in `Solved`, once the next page has worked it out.
    """

    asked_in: ShortText  # This names the lesson and its page.
    question: Question
    typed: ShortText


class Solved(Message, frozen=True):
    """The student has reached the page that shows the right answer to a lesson's question."""

    asked_in: ShortText
    answer: float


class Failed(Message, frozen=True):
    """An error whose text is for the teacher alone, because it may quote the teacher's code."""

    error: ShortText


class Done(Message, frozen=True):
    """The student has finished with the copy, and either follows the teacher again or leaves the class."""

    follows: bool


FromCopy = Hello | Ping | Progress | Answered | Solved | Failed | Done
