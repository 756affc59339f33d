"""The teacher's keys, and the guest's."""

from tdlab.errors import InputError
from tdlab.tui.actions.predicting import advance
from tdlab.tui.desk import Desk
from tdlab.tui.room import Poll
from tdlab.tui.view import Page


def toggle_code(desk: Desk) -> None:
    under: Page = "compare" if desk.study else "simulator"
    desk.view.page = under if desk.view.page == "code" else "code"


def ask_class(desk: Desk) -> None:
    """About the masked step; if there is none, take one."""
    assert desk.room
    if not desk.masked:
        desk.close_study()
        advance(desk, desk.lab.step, mask=True)
    if not desk.question:
        raise InputError("The lab is still replaying. Ask when it has caught up.")
    desk.room.poll = desk.room.poll or Poll(desk.question)


def call_back(desk: Desk) -> None:
    assert desk.room
    desk.room.call_back()
    desk.tell("Everyone is following you again.")


def rejoin(desk: Desk) -> None:
    assert desk.rejoin
    desk.rejoin()
