"""Taking a step whose updates come later: after a guess, or beat by beat."""

from collections.abc import Callable

from tdlab.errors import InputError
from tdlab.explain.explanation import Equation, Role, Term
from tdlab.lab.learner import Learner
from tdlab.tui.drawing.numbers import NOTHING, brief, last_place, with_figures
from tdlab.tui.drawing.sums import columns_of, exactly
from tdlab.tui.questions import Question
from tdlab.tui.session import END_OF_RECORDING, Session
from tdlab.tui.wording import current_spec, title

GIVEN_PLACES = 4  # of the numbers that a question gives
TOO_SMALL = "This step's change is too small to see, so there is nothing to predict."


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
    before = (
        [learner.copy(shares_curves=True) for learner in lab.learners] if keep_old and not lab.busy else []
    )
    move()
    if before:
        lab.work()
        session.unmask()
    return before


def advance(session: Session, move: Callable[[], object], hide: bool = False) -> None:
    """Make one move, with its updates hidden if the student is predicting."""
    guessing = session.guessing
    before = _take(session, move, (hide or guessing.hiding) and session.page is session.pages[0])
    if not before:
        session.animate()
    elif question := _question(session, before):
        guessing.before, guessing.question, guessing.typed = before, question, ""
    else:
        session.animate()
        session.tell(TOO_SMALL)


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


def _question(session: Session, before: list[Learner]) -> Question | None:
    """Ask about the focused panel, or else the first that has moved an estimate.

    Returns None if every panel that could be asked about has made a change too small to see.
    """
    learners = session.lab.learners
    panels = list(range(len(learners))) if session.look.focus is None else [session.look.focus]
    panels.sort(
        key=lambda panel: (not _has_moved(learners[panel]), learners[panel].method.schedule.waits_for_episode)
    )
    questions = (_question_for(learners[panel], before[panel], panel) for panel in panels)
    return next(filter(None, questions), None)


def _has_moved(learner: Learner) -> bool:
    return any(working.new != working.old for working in learner.explain().workings[:1])


def _is_too_small(question: Question, update: Equation) -> bool:
    """Whether the estimate changes by too little for the question's numbers, or the revealed sum, to show."""
    if not question.is_right(columns_of(update)[0].number):
        return True
    if abs(question.before) < NOTHING:  # the question gives it exactly
        return False
    change = abs(question.answer - question.before)
    return NOTHING <= change < last_place(with_figures(question.before, GIVEN_PLACES))


def _question_for(learner: Learner, before: Learner, panel: int) -> Question | None:
    explanation = learner.explain()
    whose, visit = title(current_spec(learner), short=True), explanation.visits[-1]
    if not explanation.workings or not explanation.workings[0].equations:  # it waits, or has diverged
        name, old = learner.name_of(visit.pair), before.q[visit.pair]
        given = f"R = {brief(visit.reward)}. Before this step, {name} = {with_figures(old, GIVEN_PLACES)}."
        return Question(f"What is {name} now, for {whose}?", float(learner.q[visit.pair]), given, panel)

    # The answer is one that the sums will show, and the question gives every number that they start from.
    first, *more = explanation.workings
    corrected = (w for w in more if (w.name, w.origin) == (first.name, "correction"))
    sums = next(corrected, first).equations
    asked = next(one.result.symbol for one in sums if one.result.role is Role.UPDATED)
    sums = sums[: 1 + max(index for index, one in enumerate(sums) if one.result.symbol == asked)]
    name, old = asked.removeprefix("new "), first.old
    when = "before any planning" if any(w.origin == "planned" != first.origin for w in more) else "now"
    question = Question(
        f"What is {name} {when}, for {whose}?", sums[-1].result.number, _givens(sums, name), panel, before=old
    )
    return None if _is_too_small(question, sums[-1]) else question


def _givens(sums: tuple[Equation, ...], name: str) -> str:
    worked, terms = {one.result.symbol for one in sums}, dict[str, Term]()
    for term in (part for one in sums for part in one.parts if isinstance(part, Term)):
        on_screen = term.role is Role.PARAMETER and not term.fraction
        if (
            term.symbol not in worked
            and not on_screen
            and "(end)" not in term.symbol
            and term.symbol != "so far"
        ):
            terms.setdefault(name if term.symbol == "old" else term.symbol, term)
    said = {
        symbol: f"{symbol} = {exactly(term) or with_figures(term.number, GIVEN_PLACES)}"
        for symbol, term in terms.items()
    }
    rewards = [said.pop(symbol) for symbol, term in terms.items() if term.role is Role.REWARD]
    parts = ", ".join(rewards), "Before the update, " + ", ".join(said.values()) if said else ""
    return " ".join(f"{part}." for part in parts if part)
