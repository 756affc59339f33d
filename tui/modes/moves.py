"""Making one move while keeping copies of the learners, so that a mode can withhold its updates."""

from collections.abc import Callable

from tdlab.errors import InputError
from tdlab.lab.learner import Learner
from tdlab.tui.session import Session
from tdlab.tui.session.session import END_OF_RECORDING

type Move = Callable[[], object]  # This takes one step of the lab, by the policy or by a driven action.


def make_move(session: Session, move: Move) -> None:
    """Pause any playback and make the move, unless a recording has no more."""
    session.playback.pause()
    if session.lab.steps == session.lab.setup.last_step:
        raise InputError(END_OF_RECORDING)
    move()


def make_move_keeping_copies(session: Session, move: Move) -> list[Learner]:
    """Make the move, and return the learners as they were before it.

    The list is empty if the lab was still replaying, because then they had not reached that step.
    """
    lab = session.lab
    if lab.busy:
        make_move(session, move)
        return []
    earlier_learners = [learner.copy(shares_curves=True) for learner in lab.learners]
    make_move(session, move)
    lab.work()
    session.show_whole_step()
    return earlier_learners
