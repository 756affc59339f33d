"""The teacher's keys, and the guest's."""

from tdlab.errors import InputError
from tdlab.tui.actions.predicting import advance
from tdlab.tui.room import Poll
from tdlab.tui.session import Session


def ask_class(session: Session) -> None:
    """About the masked step; if there is none, take one."""
    assert session.room
    if not session.guessing.before:
        session.pop(down_to=1)
        advance(session, session.lab.step, hide=True)
    if not session.guessing.question:
        raise InputError("The lab is still replaying. Ask when it has caught up.")
    session.room.poll = session.room.poll or Poll(session.guessing.question)


def call_back(session: Session) -> None:
    assert session.room
    session.room.call_back()
    session.tell("Everyone is following you again.")


def rejoin(session: Session) -> None:
    assert session.rejoin
    session.rejoin()
