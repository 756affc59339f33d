"""Pages that are about one state, which the arrows or a click choose."""

from tdlab.envs.world import DIRECTIONS, World
from tdlab.tui.keys import arrows
from tdlab.tui.pages.page import Page
from tdlab.tui.session import Session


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
        if (found := int(cells[page + turned, y, x])) >= 0 and world.nonterminal[found]:
            return found
    return state


class AboutAState(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        session.look.selected = session.inspected

    def click(self, state: int) -> None:
        if self.session.lab.world.nonterminal[state]:
            self.session.look.selected = state

    def move_selection(self, direction: str) -> None:
        self.click(neighbour(self.session.lab.world, self.session.inspected, direction))

    def close(self) -> None:
        if not any(isinstance(page, AboutAState) for page in self.session.pages):
            self.session.look.selected = None


CHOOSE_STATE = arrows(AboutAState.move_selection, "Choose the state", "state")
