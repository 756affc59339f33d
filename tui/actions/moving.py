"""Moving through time."""

from tdlab.lab.setup import EPISODES, STEPS
from tdlab.tui.desk import Choice, Desk, Field
from tdlab.tui.view import SPEEDS, Motion


def step(desk: Desk) -> None:
    desk.view.motion = "paused"
    desk.lab.step()


def back(desk: Desk) -> None:
    desk.view.motion = "paused"
    if not desk.lab.steps:
        desk.tell("This is the start: there is no step to take back.")
    desk.lab.back()


def finish_episode(desk: Desk) -> None:
    desk.view.motion = "paused"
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
    desk.lab.restart((desk.lab.setup.seed + new_seed) % 2**32)


def pick_destination(desk: Desk) -> None:
    def ask(what: str) -> None:
        now = desk.lab.steps if what == "step" else desk.lead.episode
        hint = "earlier or later" if what == "step" else "you arrive at its end"
        desk.dialogs.form("Go to", [Field(what, what, str(now), hint)], lambda typed: go(what, typed[what]))

    def go(what: str, text: str) -> None:
        desk.view.motion = "paused"
        if what == "step":
            desk.lab.go_to(int(STEPS.read(text)))
        else:
            desk.lab.go_to_episode(int(EPISODES.read(text)), desk.lead_index)

    desk.dialogs.pick(
        "Jump to", [Choice("step", "step", "by number"), Choice("episode", "episode", "by number")], ask
    )
