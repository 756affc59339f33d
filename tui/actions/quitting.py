"""Quitting, with a question first if that would lose something."""

from typing import NamedTuple

from tdlab.errors import InputError
from tdlab.tui.asking import Choice
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import EXPORTING
from tdlab.words import plural


class _Objection(NamedTuple):
    """A reason not to quit without asking."""

    question: str
    reason_to_stay: str


def quit_app(session: Session) -> None:
    """Quit. Unsaved work is kept automatically, so there is a question only if something would be lost."""
    objection = _keep_unsaved_work(session)
    objection = _work_in_progress(session) or objection
    if objection is None:
        session.dialogs.leave()
        return

    def answered(answer: str) -> None:
        if answer == "quit":
            session.dialogs.leave()

    choices = [Choice("stay", "stay", objection.reason_to_stay), Choice("quit", "quit", "quit all the same")]
    session.dialogs.pick(objection.question, choices, answered)


def _keep_unsaved_work(session: Session) -> _Objection | None:
    """Write the autosave, and return an objection if that fails."""
    try:
        session.autosave_now()
    except InputError as error:
        session.tell(str(error), alarm=True)
        return _Objection("Your unsaved work could not be kept. Quit?", "ctrl+s saves it somewhere else")
    return None


def _work_in_progress(session: Session) -> _Objection | None:
    """Return an objection if quitting would end a class or cut an export short."""
    classroom = session.classroom
    students = classroom.watching + classroom.exploring if classroom else 0
    if students:
        return _Objection(f"End the class for {plural(students, 'student')}?", "go on teaching")
    if session.jobs.is_running(EXPORTING):
        return _Objection("An export is still being written. Quit?", "let it finish")
    if classroom:  # A teacher may have meant Q, which asks the class, and a new class has a new join code.
        return _Objection("Stop hosting the class?", "go on teaching")
    return None
