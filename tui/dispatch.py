"""What a key, a paste or a click does, given what is on the screen."""

from tdlab.tui.actions import lessons, polling, predicting
from tdlab.tui.actions.moving import SEARCHING
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.keymap import find_key
from tdlab.tui.session import DRAWING, SOLVING, Session

_SYNONYMS = {"=": "+", "_": "-", "f1": "?"}
_HARMLESS_TO_A_POLL = ("q", "ctrl+c", "ctrl+q", "ctrl+s", "ctrl+p", "C")
POLL_IS_OPEN = "The class is still answering. Space ends the poll, and reveals the answer."


def must_wait(session: Session, name: str) -> bool:
    """Whether this key has to wait its turn, behind the work in hand."""
    if name in ("escape", "q", "ctrl+c", "ctrl+q") or not (session.job or session.lab.busy):
        return False
    if session.turning_page:
        return True
    found = find_key(session, _SYNONYMS.get(name, name))
    if session.job and session.job.label == DRAWING:  # any key might change the picture
        return True
    if found is None or found[0].turn == "at once":
        return False
    if session.job and session.job.label in (SEARCHING, SOLVING):
        return True
    return session.lab.busy if found[0].turn == "waits" else session.lab.finishing


def paste(session: Session, text: str) -> None:
    """Outside a dialog, only a guess takes text. It is never taken for keys."""
    if session.question and session.question.accepts(text.strip()):
        session.guessing.typed = text.strip()[:14]


def press(session: Session, name: str) -> None:
    """Do what this key does on the page that is showing."""
    name, guessing, question = _SYNONYMS.get(name, name), session.guessing, session.question
    session.tell("")
    if question and (typed := question.edited(guessing.typed, name)) is not None:
        guessing.typed = typed
        return
    if name in ("space", "enter") and session.page.SCOPE != "general":
        if guessing.question:
            predicting.reveal(session)
            return
        if session.open_poll:
            with session.guarded():
                polling.reveal(session)
            return
    if session.turning_page:
        session.stop_job()  # the page cannot be prepared while the lab is moved by hand
    if not session.motion.held:
        session.motion.cut()
    if found := find_key(session, name):
        key, subject = found
        if not (key.discreet or session.page.OVERLAY):
            if not session.open_poll:
                session.unmask()
            elif name not in _HARMLESS_TO_A_POLL:
                session.tell(POLL_IS_OPEN)
                return
        lessons.note_key(session, key)
        with session.guarded():
            key.actions[name](subject)


def click(session: Session, canvas: Canvas, x: int, y: int) -> None:
    target = canvas.click_target_at(x, y)
    if target is None or target.key:
        press(session, target.key if target else "")
        return
    session.tell("")
    if not session.page.OVERLAY:
        if session.open_poll:
            session.tell(POLL_IS_OPEN)
            return
        session.unmask()
    with session.guarded():
        if target.action:
            target.action()
        elif (state := target.state_at(x, y)) >= 0:
            session.page.click(state)


def drag(session: Session, canvas: Canvas, x: int, y: int) -> None:
    target = canvas.click_target_at(x, y)
    if target and target.states is not None and (state := target.state_at(x, y)) >= 0:
        with session.guarded():
            session.page.drag(state)
