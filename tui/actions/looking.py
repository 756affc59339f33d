"""Changing what is shown, and not what is learned."""

from tdlab.tui.desk import Desk
from tdlab.tui.view import LAYERS


def focus(desk: Desk, panel: int | None) -> None:
    if panel is not None and panel >= len(desk.lab.learners):
        desk.tell(f"There is no panel {panel + 1}. M adds one.")
    else:
        desk.view.focus = panel


def focus_next(desk: Desk, by: int = 1) -> None:
    order = [None, *range(len(desk.lab.learners))]
    desk.view.focus = order[(order.index(desk.view.focus) + by) % len(order)]


def next_layer(desk: Desk) -> None:
    desk.view.layer = LAYERS[(LAYERS.index(desk.view.layer) + 1) % len(LAYERS)]


def toggle_truth(desk: Desk) -> None:
    desk.view.truth = not desk.view.truth


def toggle_dark(desk: Desk) -> None:
    desk.view.dark = not desk.view.dark


def toggle_help(desk: Desk) -> None:
    view = desk.view
    if view.page == "help":
        view.page = view.under_help
    else:
        view.under_help, view.page = view.page, "help"
    view.scroll = 0


def scroll(desk: Desk, by: int) -> None:
    desk.view.scroll = max(0, desk.view.scroll + by)


def select(desk: Desk, state: int) -> None:
    desk.view.selected = None if state == desk.view.selected else state


def escape(desk: Desk) -> None:
    """Stop what is running, or else close one thing."""
    view = desk.view
    if view.page == "help":
        toggle_help(desk)
    elif view.motion != "paused" or desk.lab.busy:
        view.motion = "paused"
        desk.lab.stop()
    else:
        view.selected = view.focus = None
