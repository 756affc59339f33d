"""What a key or a click does, given what is on the screen."""

from tdlab.options import number
from tdlab.tui.actions import (
    editing,
    inspecting,
    predicting,
)
from tdlab.tui.actions.moving import SEARCHING
from tdlab.tui.desk import Desk
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.keys import COMPARE, LAB, keys_on
from tdlab.tui.questions import edited

_SYNONYMS = {"=": "+", "_": "-", "f1": "?"}


def must_wait(desk: Desk, name: str) -> bool:
    """Whether this key has to wait its turn, behind the work in hand."""
    name = _SYNONYMS.get(name, name)
    key = next((key for key in keys_on(desk, desk.view.page) if name in key.actions), None)
    if name in ("escape", "q", "ctrl+c", "ctrl+q") or not (desk.job or desk.lab.busy):
        return False
    if desk.turning_page:
        return True
    if key is None or key.turn == "at once":
        return False
    if desk.job and desk.job.label == SEARCHING:
        return True
    return desk.lab.busy if key.turn == "waits" else desk.lab.finishing


def paste(desk: Desk, text: str) -> None:
    """Outside a dialog, only a guess takes text. It is never taken for keys."""
    if _guessing(desk) and number(text.strip()) is not None:
        desk.view.typed = text.strip()[:14]


def _guessing(desk: Desk) -> bool:
    asked = desk.question or (desk.course and desk.course.asking and not desk.off_script)
    return bool(asked) and desk.view.page in (*LAB, *COMPARE)


def press(desk: Desk, name: str) -> None:
    """Do what this key does on the page that is showing."""
    name, view = _SYNONYMS.get(name, name), desk.view
    desk.tell("")
    lab_is_shown = view.page in (*LAB, *COMPARE)
    if _guessing(desk) and (typed := edited(view.typed, name)) is not None:
        view.typed = typed
        return
    if lab_is_shown and desk.question and name in ("space", "enter"):
        predicting.reveal(desk)
        return
    if desk.turning_page:
        desk.stop_job()  # the page cannot be prepared while the lab is moved by hand
    if key := next((key for key in keys_on(desk, view.page) if name in key.actions), None):
        if not key.discreet and view.page not in ("help", "code"):
            desk.unmask()
        with desk.guarded():
            key.actions[name](desk)


def click(desk: Desk, canvas: Canvas, x: int, y: int) -> None:
    spot = canvas.spot_at(x, y)
    if spot and spot.key.startswith("brush "):
        editing.choose_brush(desk, spot.key[-1])
        return
    if spot is None or (spot.states is None and spot.row is None):
        press(desk, spot.key if spot else "")
        return
    desk.tell("")
    desk.unmask()
    with desk.guarded():
        if spot.states is None:
            inspecting.go_to_update(desk, spot.row)
        elif (state := spot.state_at(x, y)) >= 0:
            (editing.paint_at if desk.view.page == "editor" else inspecting.inspect)(desk, state)
