"""Bringing a lab to the moment that a page is about."""

from collections.abc import Generator, Iterator

from tdlab.engine.engine import Engine
from tdlab.errors import InputError, quote
from tdlab.experiments.experiment import plan
from tdlab.experiments.figures import Study
from tdlab.lab.lab import Lab
from tdlab.lab.setup import EPISODES, STEPS, Setup
from tdlab.lessons.facts import Facts, evaluate
from tdlab.lessons.script import ACTION, Lesson, Page
from tdlab.options import assignments


def perform(lab: Lab, page: Page) -> Iterator[float]:
    """Take the page's steps, yielding progress while each takes time."""
    for action in page.do:
        found = ACTION.fullmatch(action)
        assert found
        verb, rest = found.groups()
        for word in rest.split() if verb == "drive" else [rest]:
            if verb == "step":
                lab.step(int(STEPS.read(word or 1)))
            elif verb.startswith("episode"):
                lab.run(episodes=int(EPISODES.read(word or 1)))
            elif verb == "drive":
                lab.drive(word)
            elif verb == "restart":
                lab.restart()
            else:
                lab.adopt(lab.tuned(lab.setup, assignments(word.split()), None, verb == "from now"))
            yield from catch_up(lab)


def catch_up(lab: Lab) -> Iterator[float]:
    while not lab.work(lab.patience):
        yield lab.progress


def study_for(lab: Lab, page: Page) -> Study | None:
    if not (many := page.compare):
        return None
    return Study(plan(lab.now, many.runs, many.episodes, state=page.highlight, sweep=many.sweep), lab.engine)


def answer_of(page: Page, facts: Facts) -> float:
    """To this page's question, from the facts of the page after it."""
    answer = evaluate(facts, str(page.ask))
    if page.choices and (isinstance(answer, bool) or answer not in range(1, len(page.choices) + 1)):
        raise InputError(f"{quote(page.ask)} gives {answer}, which is not the number of a choice.")
    return float(answer)


def answer_to(
    lesson: Lesson, page: int, setup: Setup, step: int, engine: Engine
) -> Generator[float, None, float]:
    """Without turning the page: the next one is staged on a lab of its own, from this one's."""
    if page + 1 in lesson.labs:
        setup, step = lesson.lab(page + 1)
    lab = Lab(setup, engine=engine)
    lab.patience = 0.01
    yield from catch_up(lab.go_to(step))
    yield from perform(lab, lesson.pages[page + 1])
    study = study_for(lab, lesson.pages[page + 1])
    try:
        while study and not study.comparison.wait(0.002):
            yield study.comparison.progress
        return answer_of(lesson.pages[page], Facts(lab, study.comparison if study else None))
    finally:
        if study:
            study.comparison.stop()
