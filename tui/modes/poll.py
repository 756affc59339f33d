"""A poll: the class is answering a question, so the lab must stay as it is until the teacher reveals it."""

from collections.abc import Callable

from tdlab.tui.keys import at_once
from tdlab.tui.modes.lesson.mode import lesson_progress
from tdlab.tui.questions import Question
from tdlab.tui.session import Session
from tdlab.tui.session.classroom import Poll
from tdlab.tui.session.mode import Mode

POLL_IS_OPEN = "The class is still answering. Space ends the poll, and reveals the answer."


class Polling(Mode):
    TITLE = "A poll"
    IS_TEMPORARY = True

    def __init__(self, session: Session, poll: Poll, show_answer: Callable[[Poll], object]) -> None:
        super().__init__(session)
        self._poll = poll
        self._show_answer = show_answer

    def reveal(self) -> None:
        self.session.modes.leave(self)
        self._show_answer(self._poll)

    def intercept(self, key_name: str) -> bool:
        """Let PgDn show the rest of a lesson's long text, as its box promises, before it ends the poll."""
        progress = lesson_progress(self.session)
        if key_name == "pagedown" and progress and self.session.page.shows_mode:
            return progress.scroll(progress.visible_rows)
        return False

    def close(self) -> None:
        self._poll.reveal()

    def refusal(self) -> str:
        return POLL_IS_OPEN

    def footer_keys(self) -> dict[str, str]:
        return {"space": ""}

    KEYS = [  # noqa: RUF012
        at_once(
            dict.fromkeys(("space", "enter", "pagedown"), reveal),
            "End the poll, and reveal the answer",
            "reveal",
            "space",
            keeps_mode=True,
        )
    ]


def start_poll(
    session: Session,
    question: Question,
    show_answer: Callable[[Poll], object],
    step: int | None = None,
    in_lesson: bool = False,
) -> None:
    """Put a question to the class. Its answer can be seen at `step`, which is the present one by default."""
    assert session.classroom
    lab = session.lab
    poll = session.classroom.start_poll(question, lab.setup, lab.steps if step is None else step, in_lesson)
    session.modes.enter(Polling(session, poll, show_answer))
