"""Setting up a lesson's page: its lab, its view, its text and its question.

Each page's lab follows from the pages before it, so any page can be returned to.
"""

import math
from collections.abc import Callable, Iterator

from tdlab.errors import InputError, quote
from tdlab.tui.drawing.numbers import in_prose
from tdlab.tui.modes.lesson.playing import MAX_PLAYED_STEPS, PlayingSteps
from tdlab.tui.modes.lesson.progress import Progress
from tdlab.tui.modes.lesson.text_page import TextPage
from tdlab.tui.pages.compare import Compare
from tdlab.tui.pages.forward import Forward
from tdlab.tui.pages.inspector import Inspector
from tdlab.tui.pages.page import Page
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.pages.simulator.scene import Display
from tdlab.tui.pages.targets import Targets
from tdlab.tui.questions import Guess, Question
from tdlab.tui.session import Session
from tdlab.tui.session.history import Snapshot
lazy from tdlab.experiments.figures import Study, find_figure
lazy from tdlab.lessons.facts import Facts, evaluate, fill, without_numbers
lazy from tdlab.lessons.script import Lesson, LessonPage
lazy from tdlab.lessons.staging import COMPARISON_POLL_SECONDS, answer_of, catch_up, perform, study_for

VIEWS: dict[str, type[Page]] = {"inspector": Inspector, "targets": Targets, "forward": Forward}


def prepare_page(progress: Progress, previous_guess: Guess | None, plays_steps: bool) -> Iterator[float]:
    """Set up the page, mark any guess from the page before, and fill in `progress`. Yield the share done."""
    session = progress.session
    page = progress.current_page
    yield from _stage_lab(progress)
    _show_view(progress)

    study = study_for(session.lab, page)
    if study and page.compare:
        _show_charts(progress, study, page.compare.chart)
        while not study.comparison.wait(COMPARISON_POLL_SECONDS):
            yield study.comparison.progress

    facts = Facts(session.lab, study.comparison if study else None)
    _check_claims(progress, facts)
    verdict = _answer_previous_question(progress, previous_guess, facts)
    _pass_earlier_questions(progress)
    text = fill(page.text, facts, in_prose) or " "
    choices = tuple(" ".join(fill(choice, facts, in_prose).split()) for choice in page.choices)

    def show_results() -> None:
        progress.is_playing = False
        progress.text = text
        progress.verdict = verdict
        if page.ask:
            progress.guess = Guess(Question(text, math.nan, choices=choices))

    if plays_steps and _is_worth_playing(progress):
        yield from _rewind_and_play(progress, show_results)
    else:
        show_results()


def _first_step(progress: Progress) -> int:
    """Return the step from which the page's `do` takes the lab onward."""
    if any(action.startswith("restart") for action in progress.current_page.do):
        return 0
    if progress.page in progress.lesson.labs:
        return int(progress.lesson.labs[progress.page]["step"])
    return progress.stages[progress.page - 1].step


def _is_worth_playing(progress: Progress) -> bool:
    """Return whether the page's steps are few enough to watch, and the user is there to watch them."""
    session = progress.session
    if not (session.animation.enabled and session.pages.shows_first) or session.jobs.waiting_keys:
        return False
    return 0 < session.lab.steps - _first_step(progress) <= MAX_PLAYED_STEPS


def _rewind_and_play(progress: Progress, on_end: Callable[[], None]) -> Iterator[float]:
    """Take the lab back to before the page's steps, and start to play them beside a text with no numbers."""
    session = progress.session
    yield from catch_up(session.lab.go_to(_first_step(progress)))
    progress.is_playing = True
    progress.text = without_numbers(progress.current_page.text) or " "
    session.modes.enter(PlayingSteps(session, progress.stages[progress.page], on_end))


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
    progress.forget_earlier_lab()
    lab = session.lab
    yield from catch_up(lab)
    for page in range(first_to_perform, progress.page + 1):
        yield from perform(lab, lesson.pages[page])
        progress.stages[page] = Snapshot(lab.setup, lab.steps)
    session.autosave.mark_saved(lab.setup)  # The lesson's own driven moves need no saving.


def _show_view(progress: Progress) -> None:
    """Open the view that the page asks for, with its panel in focus and its state selected."""
    session = progress.session
    page = progress.current_page
    world = session.lab.world
    if page.focus is not None and not 1 <= page.focus <= len(session.lab.learners):
        raise InputError(f"There is no panel {page.focus} to focus.")
    session.pages.return_to_first()
    simulator_of(session).show(Display(page.layer, page.maps, page.zoom, page.curves))

    options = session.options
    options.show_truth(page.truth)
    options.focus_on(None if page.focus is None else page.focus - 1)
    options.select(None if page.highlight is None else world.find_state(page.highlight))
    if page.view in VIEWS:
        if options.selected is not None and not world.nonterminal[options.selected]:
            options.select(None)  # A terminal state has no estimate to look into.
        session.pages.open(_view_of_lab(session, page))
    elif page.view == "text":
        session.pages.open(TextPage(progress))
    elif page.figure is not None:  # Its charts fill in as it runs, and the text does not wait for them.
        _show_charts(progress, find_figure(page.figure).start(engine=session.lab.engine), page.chart)
    progress.view = session.page


def _view_of_lab(session: Session, page: LessonPage) -> Page:
    """Return the page's view, which is one of `VIEWS`, with its update or its time chosen."""
    if page.view == "inspector":
        return Inspector(session, cursor=page.update - 1)
    if page.view == "forward":
        return Forward(session, page.time)
    return VIEWS[page.view](session)


def _show_charts(progress: Progress, study: Study, chart_number: int) -> None:
    view = Compare(progress.session, study, chart_number - 1)
    if progress.current_page.log_scale:
        view.toggle_log_scale()
    progress.session.pages.open(view)
    progress.view = view


def _check_claims(progress: Progress, facts: Facts) -> None:
    for claim in progress.current_page.claims:
        if not evaluate(facts, claim):
            message = f"Page {progress.page + 1} claims {quote(claim)}, which is not so."
            progress.session.tell(message, alarm=True)
            return


def _answer_previous_question(progress: Progress, guess: Guess | None, facts: Facts) -> str:
    """If the page before asked a question, answer it from this page's lab, and return any guess's verdict."""
    previous = progress.page - 1
    if previous < 0 or not progress.lesson.pages[previous].ask:
        return ""
    answer = answer_of(progress.lesson.pages[previous], facts)
    progress.previous_answer = answer
    _report_solution(progress, previous, answer)
    if guess and guess.typed:
        return guess.question._replace(answer=answer).verdict(guess.typed)
    return ""


def _pass_earlier_questions(progress: Progress) -> None:
    """Use up the first attempt at each question that was jumped past, since this page may give it away."""
    for index, page in enumerate(progress.lesson.pages[: progress.page]):
        if page.ask and index not in progress.solved:
            _report_solution(progress, index, math.nan)


def _report_solution(progress: Progress, page: int, answer: float) -> None:
    progress.solved.add(page)
    if guest := progress.session.guest:
        guest.report_solution(question_name(progress.lesson, page), answer)
