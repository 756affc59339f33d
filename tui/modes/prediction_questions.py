"""Choosing the question to ask about a step whose updates are hidden."""

from tdlab.explain.explanation import Equation, Role, Term, Working
from tdlab.lab.learner import Learner
from tdlab.tui.drawing.numbers import NOTHING, brief, last_place, with_figures
from tdlab.tui.drawing.sums import columns_of, exactly
from tdlab.tui.questions import Question
from tdlab.tui.wording import current_spec, title

GIVEN_FIGURES = 4  # A question gives its numbers to this many significant figures.


def question_about_step(
    learners: list[Learner], earlier_learners: list[Learner], focus: int | None
) -> Question | None:
    """Ask about the focused panel, or else about the first that has changed an estimate.

    Returns None if every panel that could be asked about has made a change too small to see.
    """

    def drawbacks(panel: int) -> tuple[bool, bool]:
        learner = learners[panel]
        return not _has_changed_an_estimate(learner), learner.method.schedule.waits_for_episode

    panels = sorted(range(len(learners)), key=drawbacks) if focus is None else [focus]
    for panel in panels:
        if question := _question_for(learners[panel], earlier_learners[panel], panel):
            return question
    return None


def _has_changed_an_estimate(learner: Learner) -> bool:
    workings = learner.explain().workings
    return bool(workings) and workings[0].new != workings[0].old


def _question_for(learner: Learner, earlier: Learner, panel: int) -> Question | None:
    """Return a question whose answer the revealed equations will show, or None if it is too small to see."""
    workings = learner.explain().workings
    method = title(current_spec(learner), short=True)
    if not workings or not workings[0].equations:  # The method is waiting, or has diverged.
        return _question_without_an_update(learner, earlier, method, panel)

    first, *others = workings
    equations = _equations_up_to_new_value(first, others)
    new_value = equations[-1].result
    has_planned_too = first.origin != "planned" and any(working.origin == "planned" for working in others)
    when = "before any planning" if has_planned_too else "now"
    prompt = f"What is {new_value.estimate} {when}, for {method}?"
    question = Question(prompt, new_value.number, _given_numbers(equations), panel, before=first.old)
    return None if _is_too_small(question, equations[-1]) else question


def _question_without_an_update(learner: Learner, earlier: Learner, method: str, panel: int) -> Question:
    """Ask for the estimate of the state just left, to see whether the student knows that it stays put."""
    visit = learner.explain().visits[-1]
    name = learner.name_of(visit.pair)
    old_value = with_figures(earlier.q[visit.pair], GIVEN_FIGURES)
    given = f"R = {brief(visit.reward)}. Before this step, {name} = {old_value}."
    return Question(f"What is {name} now, for {method}?", float(learner.q[visit.pair]), given, panel)


def _equations_up_to_new_value(first: Working, others: list[Working]) -> tuple[Equation, ...]:
    """Return the equations that end in the final value of the first estimate that was updated."""
    corrections = (other for other in others if other.name == first.name and other.origin == "correction")
    equations = next(corrections, first).equations
    estimate = next(equation.result.estimate for equation in equations if equation.result.estimate)
    last = max(index for index, equation in enumerate(equations) if equation.result.estimate == estimate)
    return equations[: last + 1]


def _is_too_small(question: Question, update: Equation) -> bool:
    """Return whether the change is too small for the given numbers, or the revealed equation, to show."""
    if not question.is_right(columns_of(update)[0].number):
        return True
    if abs(question.before) < NOTHING:  # The question gives this exactly.
        return False
    change = abs(question.answer - question.before)
    return NOTHING <= change < last_place(with_figures(question.before, GIVEN_FIGURES))


def _given_numbers(equations: tuple[Equation, ...]) -> str:
    """Say the value of every term that the student can neither work out nor read from the screen."""
    results = {equation.result.symbol for equation in equations}
    terms: dict[str, Term] = {}
    for equation in equations:
        for term in equation.parts:
            if isinstance(term, Term) and term.symbol not in results and not _is_on_screen(term):
                terms.setdefault(term.estimate or term.symbol, term)

    rewards: list[str] = []
    others: list[str] = []
    for name, term in terms.items():
        value = exactly(term) or with_figures(term.number, GIVEN_FIGURES)
        group = rewards if term.role is Role.REWARD else others
        group.append(f"{name} = {value}")

    sentences = []
    if rewards:
        sentences.append(f"{', '.join(rewards)}.")
    if others:
        sentences.append(f"Before the update, {', '.join(others)}.")
    return " ".join(sentences)


def _is_on_screen(term: Term) -> bool:
    """Return whether a term is a parameter that the panel's heading shows. A step size of 1/n is not."""
    return term.role is Role.PARAMETER and not term.fraction
