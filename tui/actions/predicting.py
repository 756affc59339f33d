"""Taking a step whose updates come later: after a guess, or beat by beat."""

from collections.abc import Callable

from tdlab.errors import InputError
from tdlab.explain.explanation import Role, Term
from tdlab.lab.learner import Learner
from tdlab.tui.drawing.numbers import figure
from tdlab.tui.questions import Question
from tdlab.tui.session import END_OF_RECORDING, Session
from tdlab.tui.wording import title


def toggle_hiding(session: Session) -> None:
    guessing = session.guessing
    guessing.hiding = not guessing.hiding
    on = "Space now shows a move with its updates hidden, and space again reveals them."
    session.tell(on if guessing.hiding else "Updates show at once again.")


def _take(session: Session, move: Callable[[], object], keep_old: bool) -> list[Learner]:
    """Make one move. With `keep_old`, returns the learners as they were."""
    lab = session.lab
    session.playback.pause()
    if lab.steps == lab.setup.last_step:
        raise InputError(END_OF_RECORDING)
    before = [learner.twin(still=True) for learner in lab.learners] if keep_old and not lab.busy else []
    move()
    if before:
        lab.work()
        session.unmask()
    return before


def advance(session: Session, move: Callable[[], object], hide: bool = False) -> None:
    """Make one move, with its updates hidden if the student is predicting."""
    guessing = session.guessing
    if before := _take(session, move, (hide or guessing.hiding) and session.page is session.pages[0]):
        guessing.before, guessing.question, guessing.typed = before, _question(session, before), ""
    else:
        session.animate()


def next_beat(session: Session) -> None:
    motion = session.motion
    if motion.held and motion.index + 1 < len(motion.moments):
        motion.advance()
    elif before := session.guessing.before or _take(session, session.lab.step, keep_old=True):
        session.unmask(keep_poll=True)
        motion.hold(before, session.lab.learners)


def reveal(session: Session) -> None:
    question, typed = session.guessing.question, session.guessing.typed
    session.unmask(keep_poll=True)
    if question and typed:
        session.tell(question.verdict(typed), public=True)


def _question(session: Session, before: list[Learner]) -> Question:
    """About the state just left: for the focused panel, or else the first that has moved it."""
    learners = session.lab.learners
    panels = list(range(len(learners))) if session.look.focus is None else [session.look.focus]
    panels.sort(key=lambda panel: learners[panel].method.whole_episodes)
    panel = next(
        (p for p in panels if abs(learners[p].explain().change[learners[p].departed]) > 0), panels[0]
    )
    learner, told = learners[panel], learners[panel].explain()
    visit = told.visits[-1]
    name = learner.name_of(visit.pair)
    parts = told.workings[0].sums[0].parts if told.workings and told.workings[0].sums else ()
    given = {name: before[panel].q[visit.pair]}
    given |= {
        p.symbol: p.number for p in parts if isinstance(p, Term) and p.role is Role.BORROWED and told.sources
    }
    known = ", ".join(f"{symbol} = {figure(value, 4)}" for symbol, value in given.items())
    prompt = f"What is {name} now, for {title(learner.spec, short=True)}?"
    return Question(prompt, float(learner.q[visit.pair]), f"Before this step, {known}.")
