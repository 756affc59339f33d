"""Choosing a lesson."""

from tdlab.errors import unknown
from tdlab.tui.asking import Choice
from tdlab.tui.catalogue import lesson_choices
from tdlab.tui.modes.lesson.mode import begin_lesson
from tdlab.tui.session import Session
lazy from tdlab.lessons.script import BUILT_IN, load_lesson

RESUME = " resume"  # No name that is typed can begin with a space.


def pick_lesson(session: Session) -> None:
    """Offer the built-in lessons, after any lesson that was left part of the way through."""
    bookmark = session.documents.bookmark

    def choose(name: str) -> None:
        if bookmark and name == RESUME:
            begin_lesson(session, bookmark.lesson, bookmark.page, undoable=True)
        else:
            open_lesson(session, name)

    choices = []
    if bookmark:
        choices.append(Choice(RESUME, "resume", f"page {bookmark.page + 1} of {bookmark.lesson.title}"))
    choices += lesson_choices()
    session.dialogs.pick(
        "Choose a lesson", choices, choose, free_text_hint="or a lesson file" if session.trusted else ""
    )


def open_lesson(session: Session, name: str) -> None:
    """Begin or resume a built-in lesson or, for a user who may read files, the lesson in a file."""
    if not session.trusted and name not in BUILT_IN:
        raise unknown("lesson", name, BUILT_IN)
    lesson = load_lesson(name)
    bookmark = session.documents.bookmark
    if bookmark and (bookmark.lesson.name, bookmark.lesson.title) == (lesson.name, lesson.title):
        last_page = len(lesson.pages) - 1  # The file may have been shortened since.
        begin_lesson(session, lesson, min(bookmark.page, last_page), undoable=True)
    else:
        begin_lesson(session, lesson, plays_steps=True, undoable=True)
