"""Predict, then reveal: a step shows its transition first, and its updates after."""

from collections.abc import Callable

from tdlab.errors import InputError
from tdlab.tui.desk import END_OF_RECORDING, Desk
from tdlab.tui.drawing.numbers import figure
from tdlab.tui.pages.story import entry_name, title
from tdlab.tui.questions import Question


def toggle_predicting(desk: Desk) -> None:
    desk.unmask()
    desk.view.predicting = not desk.view.predicting
    on = "Space now shows a move with its updates hidden, and space again reveals them."
    desk.tell(on if desk.view.predicting else "Updates show at once again.")


def advance(desk: Desk, move: Callable[[], object], mask: bool = False) -> None:
    """Make one move, with its updates masked if the student is predicting."""
    desk.view.motion = "paused"
    if desk.lab.steps == desk.lab.setup.last_step:
        raise InputError(END_OF_RECORDING)
    masking = (mask or desk.view.predicting) and desk.view.page == "simulator" and not desk.lab.busy
    before = [learner.twin(still=True) for learner in desk.lab.learners] if masking else []
    move()
    if masking:
        desk.lab.work()
        desk.unmask()
        desk.mask(before, _question(desk))


def reveal(desk: Desk) -> None:
    question, typed = desk.question, desk.view.typed
    desk.unmask(keep_poll=True)
    if question and typed:
        desk.tell(question.verdict(typed), public=True)


def _question(desk: Desk) -> Question:
    """About the state just left: for the focused panel, or else the first that has moved it."""
    learners = desk.lab.learners if desk.view.focus is None else [desk.lead]
    quick = [learner for learner in learners if not learner.method.waits] or learners
    learner = next((x for x in (*quick, *learners) if x.changed[x.last_entry]), quick[0])
    name = entry_name(learner, learner.last_entry)
    report = learner.report
    assert report
    update = report.update_of(learner.last_entry)
    known = [
        learner.last_entry,
        *([update.ahead] if update and update.ahead not in (-1, learner.last_entry) else []),
    ]
    given = ", ".join(f"{entry_name(learner, entry)} = {figure(report.before[entry], 4)}" for entry in known)
    prompt = f"What is {name} now, for {title(learner.spec, short=True)}?"
    return Question(prompt, float(learner.entries[learner.last_entry]), f"Before this step, {given}.")
