"""A map being edited."""

from collections.abc import Mapping
from functools import lru_cache

from msgspec import structs, to_builtins

from tdlab.envs.description import Grid
from tdlab.envs.documents import toml_of
from tdlab.envs.grid import ARROWS, cells_of, text_of
from tdlab.envs.loading import build
from tdlab.envs.world import World
from tdlab.errors import InputError
from tdlab.lab.setup import Setup, make_setup

LARGEST_SIDE = 200
BLANK = ". . . . G\n. . . . .\n. . . . .\nS . . . .\n"
BRUSHES = {"#": "wall", ".": "floor", "S": "start", "G": "goal", "H": "hole", "C": "cliff"}


def grid_of(world: World) -> Grid | None:
    """The world as a map that can be edited, if it is one."""
    if isinstance(world.description, Grid):
        return world.description
    marks, pages = world.layout.marks, len(world.layout.cells)
    if not (world.has_model and pages == 1 and "H" in marks.values() and len(world.actions) == 4):
        return None
    cells = [
        [marks.get(state, ".") for state in row] for row in world.layout.cells[0].tolist()
    ]  # a frozen lake
    start = world.pairs(int(world.start.argmax()))[0]
    aimed = world.outcomes(start)
    return Grid(
        map=text_of(cells), name=world.name, slip=1 - float(world.probability[aimed[len(aimed) // 2]])
    )


@lru_cache(maxsize=2)
def setup_of(grid: Grid) -> Setup:
    return make_setup(build(grid))


class Draft:
    def __init__(self, grid: Grid, is_saved: bool = True) -> None:
        self.grid, self.saved = grid, grid if is_saved else None
        self.past: list[Grid] = []
        self.row = self.column = 0
        self.brush = "#"

    @property
    def cells(self) -> list[list[str]]:
        return cells_of(self.grid.map)

    @property
    def arrows(self) -> list[list[str]]:
        return cells_of(self.grid.arrows) or [["."] * len(row) for row in self.cells]

    @property
    def unsaved(self) -> bool:
        return self.grid != self.saved

    @property
    def text(self) -> str:
        """As a world file. A map's usual slip and γ depend on how it is drawn, so both are spelt out."""
        grid = self.grid
        return toml_of(
            {"name": grid.name, "gamma": grid.gamma, "slip": grid.slip, "policy": grid.policy}
            | to_builtins(grid)
        )

    def change(self, **fields: object) -> None:
        if (grid := structs.replace(self.grid, **fields)) != self.grid:
            self.past, self.grid = [*self.past[-499:], self.grid], grid

    def undo(self) -> None:
        if not self.past:
            raise InputError("There is nothing to undo.")
        self.grid = self.past.pop()
        self.move(0, 0)

    def move(self, down: int, right: int) -> None:
        cells = self.cells
        self.row = max(0, min(self.row + down, len(cells) - 1))
        self.column = max(0, min(self.column + right, len(cells[0]) - 1))

    def paint(self, brush: str, toggle: bool = True) -> None:
        """Put a symbol under the cursor. A typed arrow joins those there, or leaves them."""
        self.brush = brush
        if brush not in ARROWS:
            cells = self.cells
            cells[self.row][self.column] = brush
            state = self.row * len(cells[0]) + self.column
            self.change(
                map=text_of(cells), jumps=tuple(j for j in self.grid.jumps if state not in (j.origin, j.to))
            )
            return
        arrows = self.arrows
        there = set(arrows[self.row][self.column]) ^ {brush} if toggle else {brush}
        arrows[self.row][self.column] = "".join(arrow for arrow in ARROWS if arrow in there) or "."
        self.change(arrows=text_of(arrows), policy="arrows")

    def resized(self, rows: int, columns: int) -> Mapping[str, object]:
        """The fields for another size. What names cells by number goes, since their numbers change."""
        if (rows, columns) == (len(self.cells), len(self.cells[0])):
            return {}
        if not (1 <= rows <= LARGEST_SIDE and 1 <= columns <= LARGEST_SIDE):
            raise InputError(f"A side must have from 1 to {LARGEST_SIDE} cells.")

        def fitted(cells: list[list[str]]) -> str:
            return text_of([(row + ["."] * columns)[:columns] for row in (cells + [[]] * rows)[:rows]])

        wind = (
            tuple(min(w, rows) for w in (*self.grid.wind, *[0] * columns)[:columns]) if self.grid.wind else ()
        )
        arrows = fitted(self.arrows) if self.grid.arrows else ""
        by_number = {"jumps": (), "alias": "", "features": {}, "weights": ()}
        init = 0.0 if isinstance(self.grid.init, dict) or "=" in str(self.grid.init) else self.grid.init
        return {"map": fitted(self.cells), "arrows": arrows, "wind": wind, "init": init, **by_number}
