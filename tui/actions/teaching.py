"""The teacher's hold on the class, and a guest's keys."""

from tdlab.lab.lab import Lab
from tdlab.lab.setup import Setup
from tdlab.tui.look import Look
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.pages.simulator.scene import Display
from tdlab.tui.room import Visit
from tdlab.tui.session import Session


def call_back(session: Session) -> None:
    assert session.room
    session.room.call_back("The teacher has called everyone back. Your lab is kept: y returns to it.")
    session.tell("Everyone is following you again. Their labs are kept.")


def visit(session: Session, seat: int, setup: Setup, step: int, look: Look, display: Display) -> None:
    """Put a student's lab on the screen for all. The teacher's own is set aside as it is."""
    room, simulator = session.room, simulator_of(session)
    assert room
    lab = Lab(setup, engine=session.lab.engine)
    session.stop_job()
    session.pop(down_to=1)
    own = session.lab, session.look, simulator.display, session.course, session.past, session.path

    def come_back() -> None:
        dark, room.visit = session.look.dark, None
        session.stop_job()
        session.pop(down_to=1)
        session.put(own[0], undoable=False)
        _, session.look, simulator.display, session.course, session.past, session.path = own
        session.look.dark = dark

    room.visit = Visit(seat, room.visit.come_back if room.visit else come_back)
    look.dark, session.look = session.look.dark, Look()
    session.keeper.on_file(setup)  # it is the student's to keep
    session.put(lab, undoable=False)
    session.look, simulator.display, session.course, session.past, session.path = (
        look,
        display,
        None,
        [],
        None,
    )
    room.call_back("The teacher is showing a student's lab. Yours is kept: y returns to it.")
    lab.go_to(step)


def end_visit(session: Session) -> None:
    assert session.room and session.room.visit
    session.room.visit.come_back()


def follow(session: Session) -> None:
    assert session.guest and session.guest.follow
    session.guest.follow()


def toggle_offer(session: Session) -> None:
    guest = session.guest
    assert guest
    guest.offers = not guest.offers
    offered = f"Offered, as seat {guest.seat}: the teacher can now show your lab to all. Y takes that back."
    session.tell(offered if guest.offers else "Your lab is no longer on offer.")
