"""Moving through time."""

from collections.abc import Callable, Iterator

from tdlab.envs.world import DIRECTIONS
from tdlab.errors import InputError
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.lab.searching import (
    HORIZON,
    Event,
    error_event,
    next_event,
    reward_event,
    usual_reward,
    visit_event,
)
from tdlab.lab.setup import EPISODES, STEPS
from tdlab.options import Option
from tdlab.tui.actions.predicting import advance
from tdlab.tui.desk import END_OF_RECORDING, Choice, Desk, Field
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.view import SPEEDS, Motion

SEARCHING = "searching"


def step(desk: Desk) -> None:
    advance(desk, desk.lab.step)


def drive(desk: Desk, direction: str) -> None:
    names = _open_actions(desk)
    if direction in names:
        _drive(desk, direction)
    elif set(names) <= set(DIRECTIONS):
        raise InputError(f"The agent can only go {' or '.join(names)} here.")
    else:
        pick_action(desk)


def pick_action(desk: Desk) -> None:
    title = f"Action in {desk.lab.world.label(desk.lead.state)}"
    desk.dialogs.pick(
        title, [Choice(name, name) for name in _open_actions(desk)], lambda name: _drive(desk, name)
    )


def _open_actions(desk: Desk) -> list[str]:
    world = desk.lab.world
    return [world.action_name(pair) for pair in world.open_pairs(desk.lead.state)]


def _drive(desk: Desk, action: str) -> None:
    old, step = desk.lab.setup, desk.lab.steps
    advance(desk, lambda: desk.lab.drive(action, lead=desk.lead_index))
    if not set(old.moves) <= set(desk.lab.setup.moves):
        desk.remember(old, step)
        desk.tell("This is a new branch. ctrl+z brings back the moves driven before.")


def back(desk: Desk) -> None:
    desk.view.motion = "paused"
    if not desk.lab.steps:
        desk.tell("This is the start: there is no step to take back.")
    desk.lab.back()


def finish_episode(desk: Desk) -> None:
    desk.view.motion = "paused"
    if desk.lab.steps == desk.lab.setup.last_step:
        raise InputError(END_OF_RECORDING)
    desk.lab.finish_episode(desk.lead_index)


def toggle(desk: Desk, motion: Motion) -> None:
    desk.view.motion = "paused" if desk.view.motion == motion else motion
    desk.start_clock()


def change_speed(desk: Desk, by: int) -> None:
    view = desk.view
    view.speed = SPEEDS[max(0, min(SPEEDS.index(view.speed) + by, len(SPEEDS) - 1))]
    desk.start_clock()
    if view.motion != "playing":
        desk.tell(f"Speed {view.speed:,} a second. Press p to play.")


def restart(desk: Desk, new_seed: bool = False) -> None:
    desk.view.motion = "paused"
    if desk.lab.steps:
        desk.remember(desk.lab.setup, desk.lab.steps)
    if desk.lab.setup.moves:
        desk.tell("Restarted without the driven moves. ctrl+z brings them back.")
    desk.lab.restart((desk.lab.setup.seed + new_seed) % 2**32)


def undo(desk: Desk) -> None:
    if not desk.past:
        raise InputError(
            "There is nothing to undo. It takes back a restart, a branch, a jump or a change of world."
        )
    *earlier, (setup, step) = desk.past
    desk.put(Lab(setup) if setup.world is not desk.lab.world else desk.lab.adopt(setup, step))
    desk.lab.go_to(step)
    desk.past = earlier


def pick_destination(desk: Desk) -> None:
    lab, lead, state = desk.lab, desk.lead, desk.inspected
    usual, name = usual_reward(lab.world), lab.world.label(state)

    def ask(label: str, value: object, hint: str, then: Callable[[str], object]) -> None:
        desk.dialogs.form(
            "Jump to", [Field("number", label, str(value), hint)], lambda typed: then(typed["number"])
        )

    def chosen(what: str) -> None:
        desk.view.motion = "paused"
        if what == "step":
            ask(what, lab.steps, "earlier or later", lambda text: lab.go_to(int(STEPS.read(text))))
        elif what == "episode":
            hint = "you arrive at its end"
            ask(
                what,
                lead.episode,
                hint,
                lambda text: lab.go_to_episode(int(EPISODES.read(text)), desk.lead_index),
            )
        elif what == "reward":
            desk.begin(SEARCHING, _search(desk, lead, reward_event(lab.world), "reward"))
        elif what == "visit":
            desk.begin(SEARCHING, _search(desk, lead, visit_event(state), f"visit to {name}"))
        else:
            ask(
                "an error of at least",
                f"{lead.task.scale / 4:.2g}",
                f"in size, for {watched.method.title}",
                large_error,
            )

    def large_error(text: str) -> None:
        size = float(Option("The size", 0.0, "", 0).read(text))
        desk.begin(SEARCHING, _search(desk, watched, error_event(size), "error so large"))

    prompt = [learner for learner in lab.learners if not learner.method.waits]
    watched = prompt[0] if prompt and desk.view.focus is None else lead
    choices = [
        Choice("step", "step", "by number"),
        Choice("episode", "episode", "by number"),
        Choice("reward", "reward", f"the next one other than {brief(usual)}"),
        Choice("visit", "visit", f"the next arrival at {name}"),
        Choice("error", "error", f"the next large one of {watched.method.title}"),
    ]
    desk.dialogs.pick("Jump to", choices, chosen)


def _search(desk: Desk, learner: Learner, event: Event, what: str) -> Iterator[float]:
    lab, setup, began = desk.lab, desk.lab.setup, desk.lab.steps
    for step, found in next_event(learner, event):
        if (desk.lab.setup, desk.lab.steps) != (setup, began):
            return  # the student has moved on
        if found:
            lab.go_to(step)
            return
        yield (step - began) / HORIZON
    desk.tell(f"There is no {what} in the next {min(HORIZON, setup.last_step - began):,} steps.")
