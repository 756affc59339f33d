"""The map that is being edited, with its cursor, its brush and its earlier versions."""

from collections import deque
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
MAX_UNDO_STEPS = 500
FLOOR = "."
BLANK = ". . . . G\n. . . . .\n. . . . .\nS . . . .\n"
BRUSHES = {"#": "wall", ".": "floor", "S": "start", "G": "goal", "H": "hole", "C": "cliff"}


def grid_of(world: World) -> Grid | None:
    """Return the world as a map that can be edited, or None if it is not one."""
    if isinstance(world.description, Grid):
        return world.description
    return _frozen_lake_grid(world) if _is_frozen_lake(world) else None


def _is_frozen_lake(world: World) -> bool:
    """Return whether a world is a single map with holes and four moves, as Gymnasium's FrozenLake is."""
    layout = world.layout
    has_holes = "H" in layout.marks.values()
    return world.has_model and len(layout.cells) == 1 and has_holes and len(world.actions) == len(ARROWS)


def _frozen_lake_grid(world: World) -> Grid:
    """Return a lake as a map. Its slip comes from a move's middle outcome, which is the intended one."""
    marks = world.layout.marks
    cells = [[marks.get(state, FLOOR) for state in row] for row in world.layout.cells[0].tolist()]
    first_move = world.pairs(int(world.start.argmax()))[0]
    outcomes = world.outcomes(first_move)
    intended = outcomes[len(outcomes) // 2]
    return Grid(map=text_of(cells), name=world.name, slip=1 - float(world.probability[intended]))


@lru_cache(maxsize=2)
def setup_of(grid: Grid) -> Setup:
    """Return a map's default setup. This raises an InputError if the map is not a valid world."""
    return make_setup(build(grid))


class Draft:
    """A map in the editor. It may be invalid while it is being drawn."""

    def __init__(self, grid: Grid, is_saved: bool = True) -> None:
        self.grid = grid
        self.saved = grid if is_saved else None  # This is the version that is in a file, if any.
        self.row = 0
        self.column = 0
        self.brush = "#"
        self._earlier_grids: deque[Grid] = deque(maxlen=MAX_UNDO_STEPS)

    @property
    def cells(self) -> list[list[str]]:
        """The symbol in each cell, row by row."""
        return cells_of(self.grid.map)

    @property
    def arrows(self) -> list[list[str]]:
        """The policy's arrows in each cell, row by row."""
        return cells_of(self.grid.arrows) or [[FLOOR] * len(row) for row in self.cells]

    @property
    def unsaved(self) -> bool:
        return self.grid != self.saved

    @property
    def text(self) -> str:
        """The map as a world file. The default slip and γ depend on how it is drawn, so both are written."""
        grid = self.grid
        always_written = {"name": grid.name, "gamma": grid.gamma, "slip": grid.slip, "policy": grid.policy}
        return toml_of(always_written | to_builtins(grid))

    def change(self, **fields: object) -> None:
        """Replace some of the map's fields, as one edit that can be undone."""
        grid = structs.replace(self.grid, **fields)
        if grid != self.grid:
            self._earlier_grids.append(self.grid)
            self.grid = grid

    def undo(self) -> None:
        if not self._earlier_grids:
            raise InputError("There is nothing to undo.")
        self.grid = self._earlier_grids.pop()
        self.move(0, 0)  # The map may have shrunk from under the cursor.

    def move(self, down: int, right: int) -> None:
        """Move the cursor, and keep it on the map."""
        cells = self.cells
        self.row = max(0, min(self.row + down, len(cells) - 1))
        self.column = max(0, min(self.column + right, len(cells[0]) - 1))

    def paint(self, brush: str, toggle: bool = True) -> None:
        """Put a symbol under the cursor. With `toggle`, an arrow is added to those there, or removed."""
        self.brush = brush
        if brush in ARROWS:
            self._paint_arrow(brush, toggle)
        else:
            self._paint_cell(brush)

    def _paint_cell(self, symbol: str) -> None:
        """Replace the cell under the cursor, and remove any jump that starts or ends there."""
        cells = self.cells
        cells[self.row][self.column] = symbol
        state = self.row * len(cells[0]) + self.column
        other_jumps = tuple(jump for jump in self.grid.jumps if state not in (jump.origin, jump.to))
        self.change(map=text_of(cells), jumps=other_jumps)

    def _paint_arrow(self, arrow: str, toggle: bool) -> None:
        arrows = self.arrows
        chosen = {arrow}
        if toggle:
            chosen ^= set(arrows[self.row][self.column])
        arrows[self.row][self.column] = "".join(symbol for symbol in ARROWS if symbol in chosen) or FLOOR
        self.change(arrows=text_of(arrows), policy="arrows")

    def resized(self, rows: int, columns: int) -> Mapping[str, object]:
        """Return the fields to change for another size.

        Any field that names cells by number is reset, because the numbers change.
        """
        if (rows, columns) == (len(self.cells), len(self.cells[0])):
            return {}
        if not (1 <= rows <= LARGEST_SIDE and 1 <= columns <= LARGEST_SIDE):
            raise InputError(f"A side must have from 1 to {LARGEST_SIDE} cells.")
        grid = self.grid
        wind = _with_length(list(grid.wind), columns, filler=0) if grid.wind else []
        has_init_by_state = isinstance(grid.init, dict) or "=" in str(grid.init)
        return {
            "map": _resized_text(self.cells, rows, columns),
            "arrows": _resized_text(self.arrows, rows, columns) if grid.arrows else "",
            "wind": tuple(min(strength, rows) for strength in wind),
            "init": 0.0 if has_init_by_state else grid.init,
            "jumps": (),
            "alias": "",
            "features": {},
            "weights": (),
        }


def _resized_text(cells: list[list[str]], rows: int, columns: int) -> str:
    """Return cells as a map's text, cropped or extended with floor to this size."""
    return text_of([_with_length(row, columns, FLOOR) for row in _with_length(cells, rows, filler=[])])


def _with_length[Item](items: list[Item], length: int, filler: Item) -> list[Item]:
    return (items + [filler] * length)[:length]
