"""Which part of a map is on view, and where each of its tiles stands."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from tdlab.envs.world import Flags, Ints, Layout
from tdlab.tui.drawing.canvas import Rect


@dataclass(frozen=True)
class Window:
    """The part of a layout that is on view, and the size of its tiles.

    A *cell* is a place in the window, numbered in reading order.
    """

    layout: Layout
    pitch_x: int  # The columns from one tile to the next.
    pitch_y: int  # The rows from one tile to the next.
    page: int
    rows: range
    columns: range
    touching: bool = False  # There are no gaps between the tiles.

    @classmethod
    @lru_cache(maxsize=16)
    def around(
        cls,
        layout: Layout,
        state: int,
        width: int,
        height: int,
        pitch_x: int,
        pitch_y: int,
        touching: bool = False,
    ) -> Window:
        """Return the largest window that fits in `width` columns and `height` rows, and shows `state`."""
        page, row, column = layout.places.get(state, (0, 0, 0))
        _, row_count, column_count = layout.cells.shape
        if not touching:
            width += 1  # The last tile needs no gap after it.
        rows = _range_around(row, row_count, height // pitch_y)
        columns = _range_around(column, column_count, width // pitch_x)
        return _shared(cls(layout, pitch_x, pitch_y, page, rows, columns, touching))

    @cached_property
    def grid(self) -> Ints:
        """The states on view, by row and column."""
        rows = slice(self.rows.start, self.rows.stop)
        columns = slice(self.columns.start, self.columns.stop)
        return self.layout.cells[self.page, rows, columns]

    @cached_property
    def states(self) -> Ints:
        """The state in each cell. It is negative for a wall or an empty cell."""
        return self.grid.ravel()

    @cached_property
    def has_state(self) -> Flags:
        return self.states >= 0

    @cached_property
    def odd_cells(self) -> Flags:
        """Every second cell, as on a chessboard."""
        odd: Flags = (np.add.outer(self.rows, self.columns) % 2 == 1).ravel()
        return odd

    @cached_property
    def tile_width(self) -> int:
        return self.pitch_x if self.touching else max(1, self.pitch_x - 1)

    @cached_property
    def tile_height(self) -> int:
        """The rows of text in a tile, which do not include its foot."""
        return self.pitch_y if self.touching else max(1, self.pitch_y - 1)

    @cached_property
    def has_feet(self) -> bool:
        return self.tile_height < self.pitch_y

    @cached_property
    def middle(self) -> int:
        """The row of a tile that holds its main text."""
        return (self.tile_height - 1) // 2 if self.touching else self.tile_height // 2

    @cached_property
    def width(self) -> int:
        return len(self.columns) * self.pitch_x - (0 if self.touching else 1)

    @cached_property
    def height(self) -> int:
        return len(self.rows) * self.pitch_y

    @cached_property
    def is_whole(self) -> bool:
        """Whether all of the page is on view."""
        return self.grid.shape == self.layout.cells.shape[1:]

    def cell_at(self, row: int, column: int) -> int | None:
        """Return the cell at this row and column of the layout, or None if it is out of view."""
        if row not in self.rows or column not in self.columns:
            return None
        return (row - self.rows.start) * len(self.columns) + column - self.columns.start

    def cell_of(self, state: int) -> int | None:
        """Return the cell that shows a state, or None if it is out of view."""
        page, row, column = self.layout.places.get(state, (-1, 0, 0))
        return self.cell_at(row, column) if page == self.page else None

    def tile(self, x: int, y: int, cell: int) -> Rect:
        """Return the area of a cell's text, for a map that is drawn at column `x` and row `y`."""
        row, column = divmod(cell, len(self.columns))
        return Rect(x + column * self.pitch_x, y + row * self.pitch_y, self.tile_width, self.tile_height)


@lru_cache(maxsize=16)
def _shared(window: Window) -> Window:
    """Return the first of all equal windows, so that its cached properties last while the agent moves."""
    return window


def _range_around(position: int, total: int, length: int) -> range:
    """Return `length` of `total` positions, including `position`.

    The range moves half its length at a time, so that a map which follows the agent is mostly still.
    """
    length = max(1, min(length, total))
    stride = max(1, length // 2)
    first = position // stride * stride - (length - stride) // 2
    first = max(0, min(first, total - length))
    return range(first, first + length)
