"""Running a lab to the moment that a lesson's page is about.

The generators here yield the fraction done as they work, so that the screen can stay responsive.
"""

from collections.abc import Generator, Iterator

from tdlab.engine.engine import Engine
from tdlab.errors import InputError, quote
from tdlab.experiments.experiment import plan
from tdlab.experiments.figures import Study
from tdlab.lab.lab import Lab
from tdlab.lab.setup import EPISODES, STEPS, Setup
from tdlab.lessons.facts import Facts, evaluate
from tdlab.lessons.script import ACTION, Lesson, LessonPage
from tdlab.options import Option, assignments

LAB_SLICE_SECONDS = 0.01
COMPARISON_POLL_SECONDS = 0.002


def perform(lab: Lab, page: LessonPage) -> Iterator[float]:
    """Carry out the actions in a page's `do` list on the lab, yielding progress."""
    for action in page.do:
        match = ACTION.fullmatch(action)
        assert match  # It was checked when the lesson was loaded.
        verb, argument = match.groups()
        # "drive left up" is short for "drive left" and then "drive up".
        arguments = argument.split() if verb == "drive" else [argument]
        for argument in arguments:
            _start_action(lab, verb, argument)
            yield from catch_up(lab)


def _start_action(lab: Lab, verb: str, argument: str) -> None:
    """Start one action of a lesson, such as "step 5". A long one leaves the lab busy."""
    match verb:
        case "step":
            lab.step(int(STEPS.read(argument or 1)))
        case "episode" | "episodes":
            lab.run(episodes=int(EPISODES.read(argument or 1)))
        case "drive":
            lab.drive(argument)
        case "restart":
            lab.restart()
        case "tune" | "from now":
            settings = assignments(argument.split())
            learner = _learner_index(lab, settings.pop("panel", None))
            lab.adopt(lab.tuned(lab.setup, settings, learner, from_now=verb == "from now"))


def _learner_index(lab: Lab, panel: str | None) -> int | None:
    """Return the index of the learner whose panel has this number, or None if no panel is named."""
    if panel is None:
        return None
    panel_number = Option("panel", default=1, meaning="", low=1, high=len(lab.learners), whole=True)
    return int(panel_number.read(panel)) - 1


def catch_up(lab: Lab) -> Iterator[float]:
    """Let the lab work until it is no longer busy, yielding progress."""
    while not lab.work(lab.patience):
        yield lab.progress


def study_for(lab: Lab, page: LessonPage) -> Study | None:
    """Start the many runs that a page's `compare` asks for, or return None if it has none."""
    request = page.compare
    if not request:
        return None
    experiment = plan(lab.now, request.runs, request.episodes, request.steps, page.highlight, request.sweep)
    return Study(experiment, lab.engine)


def answer_of(page: LessonPage, facts: Facts) -> float:
    """Return the answer to a page's question. `facts` must come from the lab of the page after it."""
    answer = evaluate(facts, str(page.ask))
    # True would pass for 1, but a comparison was surely not meant as the number of a choice.
    is_number_of_choice = not isinstance(answer, bool) and answer in range(1, len(page.choices) + 1)
    if page.choices and not is_number_of_choice:
        raise InputError(f"{quote(page.ask)} gives {answer}, which is not the number of a choice.")
    return float(answer)


def answer_to(
    lesson: Lesson, page_index: int, setup: Setup, step: int, engine: Engine
) -> Generator[float, None, float]:
    """Yield progress, and then return the answer to a page's question, without turning the page.

    `setup` and `step` describe that page's lab. The next page is played on a separate copy of it.
    """
    next_index = page_index + 1
    next_page = lesson.pages[next_index]
    if next_index in lesson.labs:
        setup, step = lesson.lab(next_index)
    lab = Lab(setup, engine=engine)
    lab.patience = LAB_SLICE_SECONDS
    yield from catch_up(lab.go_to(step))
    yield from perform(lab, next_page)

    study = study_for(lab, next_page)
    comparison = study.comparison if study else None
    try:
        while comparison and not comparison.wait(COMPARISON_POLL_SECONDS):
            yield comparison.progress
        return answer_of(lesson.pages[page_index], Facts(lab, comparison))
    finally:
        if comparison:
            comparison.stop()
