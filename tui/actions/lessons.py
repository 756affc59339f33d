"""Choosing a lesson."""

from tdlab.errors import unknown
from tdlab.tui.asking import Choice
from tdlab.tui.catalogue import lesson_choices
from tdlab.tui.modes.lesson.mode import TakingLesson, begin_lesson
from tdlab.tui.session import Session
lazy from tdlab.lessons.script import BUILT_IN, load_lesson

CLOSE = " close"  # No name that is typed can begin with a space.


def pick_lesson(session: Session) -> None:
    current = session.modes.find(TakingLesson)

    def choose(name: str) -> None:
        if current and name == CLOSE:
            current.leave()
        else:
            open_lesson(session, name)

    choices = [Choice(CLOSE, "close", "leave this lesson, and keep its lab")] if current else []
    choices += lesson_choices()
    session.dialogs.pick(
        "Choose a lesson", choices, choose, free_text_hint="or a lesson file" if session.trusted else ""
    )


def open_lesson(session: Session, name: str) -> None:
    """Begin the built-in lesson with this name or, for a user who may read files, the lesson in this file."""
    if not session.trusted and name not in BUILT_IN:
        raise unknown("lesson", name, BUILT_IN)
    begin_lesson(session, load_lesson(name))
