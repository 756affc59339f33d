"""Predicting: the agent has moved, and the updates stay hidden until the user has guessed one of them."""

from tdlab.lab.learner import Learner
from tdlab.tui.keys import at_once
from tdlab.tui.modes.moves import Move, make_move, make_move_keeping_copies
from tdlab.tui.modes.prediction_questions import question_about_step
from tdlab.tui.questions import Guess, Question
from tdlab.tui.session import Session
from tdlab.tui.session.mode import Mode, WithheldStep

TOO_SMALL = "This step's change is too small to see, so there is nothing to predict."


class Predicting(Mode):
    TITLE = "Predicting"
    IS_TEMPORARY = True

    def __init__(self, session: Session, earlier_learners: list[Learner], question: Question) -> None:
        super().__init__(session)
        self.earlier_learners = earlier_learners
        self._guess = Guess(question)

    @property
    def withheld_step(self) -> WithheldStep:
        return WithheldStep(self.earlier_learners)

    @property
    def guess(self) -> Guess:
        return self._guess

    def ask_instead(self, question: Question) -> None:
        self._guess = Guess(question)

    def reveal(self) -> None:
        """Show the updates, and say how any guess compares."""
        self.session.modes.leave(self)
        if self.guess.typed:
            self.session.tell(self.guess.question.verdict(self.guess.typed), public=True)

    def footer_keys(self) -> dict[str, str]:
        return {"space": "reveal (type a guess first, if you like)", "b": "", "h": ""}

    KEYS = [  # noqa: RUF012
        at_once(
            {"space": reveal, "enter": reveal},
            "Reveal the hidden updates",
            "reveal",
            "space",
            keeps_mode=True,
        )
    ]


def toggle_hiding(session: Session) -> None:
    options = session.options
    options.hide_updates(not options.hides_updates)
    if options.hides_updates:
        session.tell("Space now shows a move with its updates hidden, and space again reveals them.")
    else:
        session.tell("Updates show at once again.")


def move_and_show(session: Session, move: Move) -> None:
    """Make one move. Its updates are animated, or hidden if the user has asked to predict them."""
    if session.options.hides_updates and session.pages.shows_first:
        move_and_ask(session, move)
    else:
        make_move(session, move)
        session.animate_step()


def move_and_ask(session: Session, move: Move) -> Predicting | None:
    """Make a move with its updates hidden, and return the new mode, or None if there is nothing to ask."""
    earlier_learners = make_move_keeping_copies(session, move)
    if not earlier_learners:
        return None
    question = question_about_step(session.lab.learners, earlier_learners, session.options.focus)
    if question is None:
        session.animate_step()
        session.tell(TOO_SMALL)
        return None
    mode = Predicting(session, earlier_learners, question)
    session.modes.enter(mode)
    return mode
