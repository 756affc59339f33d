"""Moving through time."""

from collections.abc import Callable, Iterator

from tdlab.envs.world import DIRECTIONS
from tdlab.errors import InputError
from tdlab.lab.learner import Learner
from tdlab.lab.setup import EPISODES, STEPS
from tdlab.options import Option
from tdlab.tui.actions.reloading import reload_saved_files
from tdlab.tui.asking import Choice, Field
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.modes.predicting import move_and_show
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import SEARCHING
from tdlab.tui.session.session import END_OF_RECORDING
lazy from tdlab.lab.searching import (
    HORIZON,
    Event,
    error_event,
    next_event,
    reward_event,
    usual_reward,
    visit_event,
)


def step(session: Session) -> None:
    move_and_show(session, session.lab.step)


def drive(session: Session, direction: str) -> None:
    names = _open_actions(session)
    if direction in names:
        _drive(session, direction)
    elif set(names) <= set(DIRECTIONS):
        raise InputError(f"The agent can only go {' or '.join(names)} here.")
    else:
        pick_action(session)


def pick_action(session: Session) -> None:
    title = f"Action in {session.lab.world.label(session.lead.state)}"
    session.dialogs.pick(
        title, [Choice(name, name) for name in _open_actions(session)], lambda name: _drive(session, name)
    )


def _open_actions(session: Session) -> list[str]:
    world = session.lab.world
    return [world.action_name(pair) for pair in session.lead.open_pairs(session.lead.state)]


def _drive(session: Session, action: str) -> None:
    old, step = session.lab.setup, session.lab.steps
    move_and_show(session, lambda: session.lab.drive(action, lead=session.lead_index))
    if not set(old.moves) <= set(session.lab.setup.moves):
        session.history.record(old, step)
        session.tell("This is a new branch. ctrl+z brings back the moves driven before.")


def back(session: Session) -> None:
    session.playback.pause()
    if not session.lab.steps:
        session.tell("This is the start: there is no step to take back.")
    session.lab.back()


def finish_episode(session: Session) -> None:
    session.playback.pause()
    if session.lab.steps == session.lab.setup.last_step:
        raise InputError(END_OF_RECORDING)
    session.lab.finish_episode(session.lead_index)


def change_speed(session: Session, by: int) -> None:
    session.playback.change_speed(by)


def restart(session: Session, new_seed: bool = False) -> None:
    session.playback.pause()
    if session.lab.steps:
        session.record_for_undo()
    if session.lab.setup.moves:
        session.tell("Restarted without the driven moves. ctrl+z brings them back.")
    session.lab.restart((session.lab.setup.seed + new_seed) % 2**32)


def undo(session: Session) -> None:
    snapshot = session.history.latest
    if snapshot is None:
        raise InputError(
            "There is nothing to undo. It takes back a restart, a branch, a jump or a change of world."
        )
    session.open(snapshot.setup, snapshot.step, undoable=False)
    session.history.drop_latest()
    reload_saved_files(session)


def pick_destination(session: Session) -> None:
    lab, lead, state = session.lab, session.lead, session.inspected
    usual, name = usual_reward(lab.world), lab.world.label(state)

    def ask(label: str, value: object, hint: str, then: Callable[[str], object]) -> None:
        session.dialogs.form(
            "Jump to", [Field("number", label, str(value), hint)], lambda typed: then(typed["number"])
        )

    def chosen(what: str) -> None:
        session.playback.pause()
        if what == "step":
            ask(what, lab.steps, "earlier or later", lambda text: lab.go_to(int(STEPS.read(text))))
        elif what == "episode":
            hint = "you arrive at its end"
            ask(
                what,
                lead.episode,
                hint,
                lambda text: lab.go_to_episode(int(EPISODES.read(text)), session.lead_index),
            )
        elif what == "reward":
            session.start_job(SEARCHING, _search(session, lead, reward_event(lab.world), "reward"))
        elif what == "visit":
            session.start_job(SEARCHING, _search(session, lead, visit_event(state), f"visit to {name}"))
        else:
            ask(
                "an error of at least",
                f"{lead.task.scale / 4:.2g}",
                f"in size, for {watched.method.title}",
                large_error,
            )

    def large_error(text: str) -> None:
        size = float(Option("The size", 0.0, "", 0).read(text))
        session.start_job(SEARCHING, _search(session, watched, error_event(size), "error so large"))

    prompt = [learner for learner in lab.learners if not learner.method.schedule.waits_for_episode]
    watched = prompt[0] if prompt and session.options.focus is None else lead
    choices = [
        Choice("step", "step", "by number"),
        Choice("episode", "episode", "by number"),
        Choice("reward", "reward", f"the next one other than {brief(usual)}"),
        Choice("visit", "visit", f"the next arrival at {name}"),
        Choice("error", "error", f"the next large one of {watched.method.title}"),
    ]
    session.dialogs.pick("Jump to", choices, chosen)


def _search(session: Session, learner: Learner, event: Event, what: str) -> Iterator[float]:
    lab, setup, began = session.lab, session.lab.setup, session.lab.steps
    for step, found in next_event(learner, event):
        if (session.lab.setup, session.lab.steps) != (setup, began):
            return  # the student has moved on
        if found:
            lab.go_to(step)
            return
        yield (step - began) / HORIZON
    session.tell(f"There is no {what} in the next {min(HORIZON, setup.last_step - began):,} steps.")
