"""Pages that are about one state, which the arrows or a click choose."""

from tdlab.envs.world import DIRECTIONS, World
from tdlab.tui.keys import arrows
from tdlab.tui.pages.page import Page
from tdlab.tui.session import Session


def neighbour(world: World, state: int, direction: str) -> int:
    """Return the nearest nonterminal state in a direction on the map, or `state` itself if there is none.

    Going off the top or the bottom of a map with several pages continues on the page before or after it.
    """
    cells = world.layout.cells
    page_count, height, width = cells.shape
    page, row, column = world.layout.places[state]
    down, right = DIRECTIONS[direction]
    # In a single row or column, both pairs of arrow keys move along it.
    if height == 1:
        down, right = 0, down + right
    elif width == 1:
        down, right = down + right, 0

    for distance in range(1, max(height, width) * page_count):
        pages_turned, next_row = divmod(row + down * distance, height)
        next_page = page + pages_turned
        next_column = column + right * distance
        if not (0 <= next_page < page_count and 0 <= next_column < width):
            break
        cell = int(cells[next_page, next_row, next_column])
        if cell >= 0 and world.nonterminal[cell]:
            return cell
    return state


class AboutAState(Page):
    """A page that keeps one state selected for as long as it, or another such page, is open."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        session.options.select(session.inspected)

    def click(self, state: int) -> None:
        if self.session.lab.world.nonterminal[state]:
            self.session.options.select(state)

    def move_selection(self, direction: str) -> None:
        self.click(neighbour(self.session.lab.world, self.session.inspected, direction))

    def close(self) -> None:
        if not any(isinstance(page, AboutAState) for page in self.session.pages):
            self.session.options.select(None)


CHOOSE_STATE = arrows(AboutAState.move_selection, "Choose the state", "state")
