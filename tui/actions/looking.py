"""Changing what is shown, and not what is learned."""

from tdlab.envs.world import DIRECTIONS, World
from tdlab.tui.desk import Desk
from tdlab.tui.view import LAYERS


def focus(desk: Desk, panel: int | None) -> None:
    if panel is not None and panel >= len(desk.lab.learners):
        desk.tell(f"There is no panel {panel + 1}. M adds one.")
    else:
        desk.view.focus = panel
        desk.view.cursor *= desk.view.page != "inspector"


def focus_next(desk: Desk, by: int = 1) -> None:
    order = [None, *range(len(desk.lab.learners))]
    focus(desk, order[(order.index(desk.view.focus) + by) % len(order)])


def next_layer(desk: Desk) -> None:
    acting = desk.lab.setup.any_control
    following = (LAYERS * 2)[LAYERS.index(desk.view.layer) + 1 :]
    desk.view.layer = next(layer for layer in following if layer != "route" or acting)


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


def neighbour(world: World, state: int, direction: str) -> int:
    """The next state with an estimate in that direction, or this one if there is none."""
    cells, (down, right) = world.layout.cells, DIRECTIONS[direction]
    page, row, column = world.layout.places[state]
    if 1 in cells.shape[1:]:  # in a row or a list, both pairs of arrows work
        down, right = (0, down + right) if cells.shape[1] == 1 else (down + right, 0)
    for distance in range(1, max(cells.shape[1:]) * len(cells)):
        # Going off the top or the bottom turns the page.
        turned, y = divmod(row + down * distance, cells.shape[1])
        x = column + right * distance
        if not (0 <= page + turned < len(cells) and 0 <= x < cells.shape[2]):
            break
        if (found := int(cells[page + turned, y, x])) >= 0 and world.live[found]:
            return found
    return state


def escape(desk: Desk) -> None:
    """Stop what is running, or else close one thing."""
    view = desk.view
    if view.page == "help":
        toggle_help(desk)
    elif view.page == "code":
        view.page = "compare" if desk.study else "simulator"
    elif desk.study and desk.study.comparison.running and not desk.study.comparison.stopped:
        desk.study.comparison.stop()
    elif desk.study:
        desk.close_study()
    elif desk.job:
        desk.stop_job()
    elif view.motion != "paused" or desk.lab.busy:
        was_replaying, target = view.motion == "paused", desk.lab.steps
        view.motion = "paused"
        desk.lab.stop()
        if was_replaying and desk.lab.steps < target:
            desk.remember(desk.lab.setup, target)
            desk.tell(f"Stopped at step {desk.lab.steps:,}. ctrl+z goes on to step {target:,}.")
    elif view.page != "simulator":
        view.page, view.selected = "simulator", None
    else:
        view.selected = view.focus = None
