"""Jumping to a step, to an episode, or to the next event of some kind."""

from collections.abc import Callable, Iterator

from tdlab.lab.learner import Learner
from tdlab.lab.setup import EPISODES, STEPS
from tdlab.options import Option
from tdlab.tui.asking import Choice, Field
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import SEARCHING
lazy from tdlab.lab.searching import (
    HORIZON,
    Event,
    error_event,
    next_event,
    reward_event,
    usual_reward,
    visit_event,
)

TITLE = "Jump to"
ERROR_SIZE = Option("The size", 0.0, "", 0)
LARGE_ERROR_SHARE = 0.25  # The size that is suggested for a large error, as a share of the values' scale.


def pick_destination(session: Session) -> None:
    """Ask what kind of place to jump to, and then go there."""
    world = session.lab.world
    choices = [
        Choice("step", "step", "by number"),
        Choice("episode", "episode", "by number"),
        Choice("reward", "reward", f"the next one other than {brief(usual_reward(world))}"),
        Choice("visit", "visit", f"the next arrival at {world.label(session.inspected)}"),
        Choice("error", "error", f"the next large one of {_learner_with_errors(session).method.title}"),
    ]
    state = session.inspected

    def jump(kind: str) -> None:
        session.playback.pause()
        session.record_for_undo()
        match kind:
            case "step":
                _ask_for_step(session)
            case "episode":
                _ask_for_episode(session)
            case "reward":
                _start_search(session, session.lead, reward_event(world), "reward")
            case "visit":
                _start_search(session, session.lead, visit_event(state), f"visit to {world.label(state)}")
            case "error":
                _ask_for_error(session)

    session.dialogs.pick(TITLE, choices, jump)


def _learner_with_errors(session: Session) -> Learner:
    """Return the focused learner, or else the first that learns during an episode, if there is one."""
    if session.options.focus is None:
        for learner in session.lab.learners:
            if not learner.method.schedule.waits_for_episode:
                return learner
    return session.lead


def _ask_for_number(session: Session, label: str, value: str, hint: str, then: Callable[[str], None]) -> None:
    session.dialogs.form(TITLE, [Field("number", label, value, hint)], lambda typed: then(typed["number"]))


def _ask_for_step(session: Session) -> None:
    def go(text: str) -> None:
        session.lab.go_to(int(STEPS.read(text)))

    _ask_for_number(session, "step", str(session.lab.steps), "earlier or later", go)


def _ask_for_episode(session: Session) -> None:
    def go(text: str) -> None:
        session.lab.go_to_episode(int(EPISODES.read(text)), session.lead_index)

    _ask_for_number(session, "episode", str(session.lead.episode), "you arrive at its end", go)


def _ask_for_error(session: Session) -> None:
    learner = _learner_with_errors(session)

    def search(text: str) -> None:
        _start_search(session, learner, error_event(float(ERROR_SIZE.read(text))), "error so large")

    suggested_size = f"{session.lead.task.scale * LARGE_ERROR_SHARE:.2g}"
    hint = f"in size, for {learner.method.title}"
    _ask_for_number(session, "an error of at least", suggested_size, hint, search)


def _start_search(session: Session, learner: Learner, event: Event, event_name: str) -> None:
    session.start_job(SEARCHING, _search(session, learner, event, event_name))


def _search(session: Session, learner: Learner, event: Event, event_name: str) -> Iterator[float]:
    """Go to the learner's next such event, yielding the fraction of the search that is done."""
    start = session.snapshot
    for step, is_event in next_event(learner, event):
        if session.snapshot != start:
            return  # The user has moved on.
        if is_event:
            session.lab.go_to(step)
            return
        yield (step - start.step) / HORIZON
    steps_searched = min(HORIZON, start.setup.last_step - start.step)
    session.tell(f"There is no {event_name} in the next {steps_searched:,} steps.")
