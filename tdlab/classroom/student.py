"""What the gateway knows about one student."""

from collections import Counter
from dataclasses import dataclass, field

from tdlab.classroom.copies import CopyProcess
from tdlab.classroom.lab_store import Identity, KeptLab
from tdlab.classroom.messages import Answered, Progress
from tdlab.classroom.terminal import StudentTerminal
from tdlab.tui.drawing.canvas import Run


@dataclass
class LabMenu:
    """One page of the kept labs that a student may resume. Earlier pages hold `offset` labs."""

    labs: list[KeptLab]
    offset: int
    has_more: bool


@dataclass(eq=False)
class Student:
    """One connected student, who is following the teacher, choosing a kept lab or exploring in a copy."""

    identity: Identity
    terminal: StudentTerminal

    # The notice, if there is one, takes over the status line until the next key.
    status_line: tuple[Run, ...] = ()
    notice: str = ""

    # Answers and attempts are stored by the number of the poll.
    typed_answer: str = ""
    poll_answers: dict[int, str] = field(default_factory=dict)
    poll_attempts: Counter[int] = field(default_factory=Counter)
    # This counts the answers to polls and to lessons together.
    answer_count: int = 0
    # An answer in a lesson waits here until the next page has worked out the right one.
    unmarked_answer: Answered | None = None

    menu: LabMenu | None = None
    awaits_handout: bool = False
    copy: CopyProcess | None = None

    # These describe the student's copy, or the last one that they had.
    materials: bytes = b""
    progress: Progress | None = None
    kept_lab_id: int | None = None  # The copy began from this kept lab, or was last kept as it.

    @property
    def is_offering_lab(self) -> bool:
        return bool(self.progress and self.progress.offered)

    @property
    def uses_copy(self) -> bool:
        """Whether the student has a copy, or will have as soon as the teacher's handout arrives."""
        return self.copy is not None or self.awaits_handout
