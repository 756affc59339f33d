"""The views that look inside: the inspector, the targets and the forward view."""

import numpy as np

from tdlab.errors import InputError
from tdlab.lab.searching import HELD_MOVES
from tdlab.tui.actions.looking import neighbour
from tdlab.tui.desk import Desk
from tdlab.tui.pages.inspector import listed_updates
from tdlab.tui.view import Page


def show(desk: Desk, page: Page) -> None:
    """Open a page, or go back from it."""
    view = desk.view
    view.page, view.cursor = "simulator" if view.page == page else page, 0
    if view.page in ("inspector", "targets"):
        view.selected = desk.inspected
    elif view.page == "forward":
        view.motion = "paused"
    else:
        view.selected = None


def inspect(desk: Desk, state: int) -> None:
    """A click on a state."""
    if desk.lab.world.live[state]:
        desk.view.selected, desk.view.cursor = state, 0
        desk.view.page = "targets" if desk.view.page == "targets" else "inspector"


def move_selection(desk: Desk, direction: str) -> None:
    desk.view.selected, desk.view.cursor = neighbour(desk.lab.world, desk.inspected, direction), 0


def move_cursor(desk: Desk, by: int) -> None:
    desk.view.cursor = int(np.clip(desk.view.cursor + by, 0, max(len(listed_updates(desk)) - 1, 0)))


def move_time(desk: Desk, direction: str) -> None:
    length = len(desk.lead.recent(HELD_MOVES).pairs)
    by = {"left": -1, "right": 1, "up": -10, "down": 10}[direction]
    desk.view.cursor = max(0, min(desk.view.cursor + by, length - 1))


def go_to_update(desk: Desk, row: int | None = None) -> None:
    """To the step that made the update under the cursor, with its state still selected."""
    updates, row = listed_updates(desk), desk.view.cursor if row is None else row
    if row >= len(updates):
        raise InputError("This state has had no update yet.")
    was, desk.view.page, desk.view.motion = desk.lab.steps, "simulator", "paused"
    desk.lab.go_to(updates[row][1].step)
    if was != desk.lab.steps:
        desk.remember(desk.lab.setup, was)
        desk.tell(f"This is the step that made it. ctrl+z returns to step {was:,}.")
