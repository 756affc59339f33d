"""Bringing a lab to the moment that a page is about."""

from collections.abc import Iterator

from tdlab.experiments.experiment import plan
from tdlab.experiments.figures import Study
from tdlab.lab.lab import Lab
from tdlab.lab.setup import EPISODES, STEPS
from tdlab.lessons.script import ACTION, Page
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
