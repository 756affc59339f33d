"""Keys for a class: the teacher calls students back or shows one's lab, and a student offers theirs."""

from tdlab.lab.lab import Lab
from tdlab.lab.setup import Setup
from tdlab.tui.modes.exploring import ExploringDuringLesson
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.pages.simulator.scene import Display
from tdlab.tui.session import Session
from tdlab.tui.session.classroom import Visit
from tdlab.tui.session.options import DisplayOptions


def call_back(session: Session) -> None:
    assert session.classroom
    session.classroom.call_back("The teacher has called everyone back. Your lab is kept: y returns to it.")
    session.tell("Everyone is following you again. Their labs are kept.")


def visit(
    session: Session, seat: int, setup: Setup, step: int, options: DisplayOptions, display: Display
) -> None:
    """Put a student's lab on the screen for all to see. The teacher's own work is set aside as it is."""
    classroom = session.classroom
    assert classroom
    lab = Lab(setup, engine=session.lab.engine)
    if classroom.visit:
        classroom.visit.come_back()
    simulator = simulator_of(session)
    teachers_display = simulator.display
    lessons_guidance = session.modes.guidance
    teachers_work = session.suspend(lab, options)
    if lessons_guidance is not None:
        session.modes.enter(ExploringDuringLesson(session, lessons_guidance))
    simulator.show(display)

    def come_back() -> None:
        classroom.set_visit(None)
        session.resume(teachers_work)
        simulator.show(teachers_display)

    classroom.set_visit(Visit(seat, come_back))
    classroom.call_back("The teacher is showing a student's lab. Yours is kept: y returns to it.")
    lab.go_to(step)


def end_visit(session: Session) -> None:
    assert session.classroom and session.classroom.visit
    session.classroom.visit.come_back()


def follow(session: Session) -> None:
    assert session.guest and session.guest.follow
    session.guest.follow()


def toggle_offer(session: Session) -> None:
    guest = session.guest
    assert guest
    guest.toggle_offer()
    if guest.offers:
        session.tell(
            f"Offered, as seat {guest.seat}: the teacher can now show your lab to all. ^ takes that back."
        )
    else:
        session.tell("Your lab is no longer on offer.")
