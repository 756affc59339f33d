"""What a key, a paste or a click does, given what is on the screen."""

from tdlab.options import number
from tdlab.tui.actions import predicting
from tdlab.tui.actions.moving import SEARCHING
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.keymap import find_key
from tdlab.tui.questions import edited
from tdlab.tui.session import Session

_SYNONYMS = {"=": "+", "_": "-", "f1": "?"}


def must_wait(session: Session, name: str) -> bool:
    """Whether this key has to wait its turn, behind the work in hand."""
    if name in ("escape", "q", "ctrl+c", "ctrl+q") or not (session.job or session.lab.busy):
        return False
    if session.turning_page:
        return True
    found = find_key(session, _SYNONYMS.get(name, name))
    if found is None or found[0].turn == "at once":
        return False
    if session.job and session.job.label == SEARCHING:
        return True
    return session.lab.busy if found[0].turn == "waits" else session.lab.finishing


def _is_guessing(session: Session) -> bool:
    asked = session.guessing.question or (session.course and session.course.asking and not session.off_script)
    return bool(asked) and session.page.SCOPE != "general"


def paste(session: Session, text: str) -> None:
    """Outside a dialog, only a guess takes text. It is never taken for keys."""
    if _is_guessing(session) and number(text.strip()) is not None:
        session.guessing.typed = text.strip()[:14]


def press(session: Session, name: str) -> None:
    """Do what this key does on the page that is showing."""
    name, guessing = _SYNONYMS.get(name, name), session.guessing
    session.tell("")
    if _is_guessing(session) and (typed := edited(guessing.typed, name)) is not None:
        guessing.typed = typed
        return
    if _is_guessing(session) and guessing.question and name in ("space", "enter"):
        predicting.reveal(session)
        return
    if session.turning_page:
        session.stop_job()  # the page cannot be prepared while the lab is moved by hand
    if not session.motion.held:
        session.motion.cut()
    if found := find_key(session, name):
        key, subject = found
        if not key.discreet and not session.page.OVERLAY:
            session.unmask()
        with session.guarded():
            key.actions[name](subject)


def click(session: Session, canvas: Canvas, x: int, y: int) -> None:
    spot = canvas.spot_at(x, y)
    if spot is None or spot.key:
        press(session, spot.key if spot else "")
        return
    session.tell("")
    session.unmask()
    with session.guarded():
        if spot.action:
            spot.action()
        elif (state := spot.state_at(x, y)) >= 0:
            session.page.click(state)


def drag(session: Session, canvas: Canvas, x: int, y: int) -> None:
    spot = canvas.spot_at(x, y)
    if spot and spot.states is not None and (state := spot.state_at(x, y)) >= 0:
        with session.guarded():
            session.page.drag(state)
