"""Setting up a lesson's page: its lab, its view, its text and its question.

Each page's lab follows from the pages before it, so any page can be returned to.
"""

import math
from collections.abc import Iterator

from tdlab.errors import InputError, quote
from tdlab.tui.drawing.numbers import in_prose
from tdlab.tui.modes.lesson.progress import Progress
from tdlab.tui.pages.compare import show_study
from tdlab.tui.pages.forward import Forward
from tdlab.tui.pages.inspector import Inspector
from tdlab.tui.pages.page import Page
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.pages.simulator.scene import Display
from tdlab.tui.pages.targets import Targets
from tdlab.tui.questions import Guess, Question
from tdlab.tui.session import Session
from tdlab.tui.session.history import Snapshot
lazy from tdlab.lessons.facts import Facts, evaluate, fill
lazy from tdlab.lessons.script import Lesson, LessonPage
lazy from tdlab.lessons.staging import COMPARISON_POLL_SECONDS, answer_of, catch_up, perform, study_for

VIEWS: dict[str, type[Page]] = {"inspector": Inspector, "targets": Targets, "forward": Forward}


def prepare_page(progress: Progress, previous_guess: Guess | None) -> Iterator[float]:
    """Set up the page, mark any guess from the page before, and fill in `progress`. Yield the share done."""
    session = progress.session
    page = progress.lesson.pages[progress.page]
    yield from _stage_lab(progress)
    _show_view(session, page)

    study = study_for(session.lab, page)
    if study and page.compare:
        show_study(session, study, page.compare.chart - 1)
        while not study.comparison.wait(COMPARISON_POLL_SECONDS):
            yield study.comparison.progress

    facts = Facts(session.lab, study.comparison if study else None)
    _check_claims(progress, facts)
    _answer_previous_question(progress, previous_guess, facts)
    progress.text = fill(page.text, facts, in_prose) or " "
    if page.ask:
        choices = tuple(" ".join(fill(choice, facts, in_prose).split()) for choice in page.choices)
        progress.guess = Guess(Question(progress.text, math.nan, choices=choices))


def question_name(lesson: Lesson, page: int) -> str:
    """Return the name by which a class's record matches a student's answer with the right one."""
    return f"{lesson.title}, page {page + 1}"


def _stage_lab(progress: Progress) -> Iterator[float]:
    """Bring the lab to this page, starting from the latest page whose lab is known."""
    session = progress.session
    lesson = progress.lesson
    start = max(page for page in (*lesson.labs, *progress.stages) if page <= progress.page)
    if start in progress.stages:
        setup, step = progress.stages[start]
        first_to_perform = start + 1
    else:
        setup, step = lesson.lab(start)
        first_to_perform = start

    session.open(setup, step, undoable=False)
    lab = session.lab
    yield from catch_up(lab)
    for page in range(first_to_perform, progress.page + 1):
        yield from perform(lab, lesson.pages[page])
        progress.stages[page] = Snapshot(lab.setup, lab.steps)
    session.autosave.mark_saved(lab.setup)  # The lesson's own driven moves need no saving.


def _show_view(session: Session, page: LessonPage) -> None:
    """Open the view that the page asks for, with its panel in focus and its state selected."""
    world = session.lab.world
    if page.focus is not None and not 1 <= page.focus <= len(session.lab.learners):
        raise InputError(f"There is no panel {page.focus} to focus.")
    session.pages.return_to_first()
    simulator_of(session).show(Display(page.layer, page.maps, page.zoom))

    options = session.options
    options.show_truth(page.truth)
    options.focus_on(None if page.focus is None else page.focus - 1)
    options.select(None if page.highlight is None else world.find_state(page.highlight))
    if page.view in VIEWS:
        if options.selected is not None and not world.nonterminal[options.selected]:
            options.select(None)  # A terminal state has no estimate to look into.
        session.pages.open(VIEWS[page.view](session))


def _check_claims(progress: Progress, facts: Facts) -> None:
    for claim in progress.lesson.pages[progress.page].claims:
        if not evaluate(facts, claim):
            message = f"Page {progress.page + 1} claims {quote(claim)}, which is not so."
            progress.session.tell(message, alarm=True)
            return


def _answer_previous_question(progress: Progress, guess: Guess | None, facts: Facts) -> None:
    """If the page before asked a question, work out its answer from this page's lab."""
    previous = progress.page - 1
    if previous < 0 or not progress.lesson.pages[previous].ask:
        return
    answer = answer_of(progress.lesson.pages[previous], facts)
    if guess and guess.typed:
        progress.verdict = guess.question._replace(answer=answer).verdict(guess.typed)
    if guest := progress.session.guest:
        guest.report_solution(question_name(progress.lesson, previous), answer)
