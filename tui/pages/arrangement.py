"""Fitting the panels to the terminal: how many across, and how large their cells."""

from functools import lru_cache
from typing import NamedTuple

from tdlab.envs.world import Layout
from tdlab.tui.drawing.canvas import Rect
from tdlab.tui.drawing.maps import TRIMMABLE

NARROWEST_PANEL = 14


class Arrangement(NamedTuple):
    across: int
    down: int
    beside: bool  # a panel's two maps stand side by side, not one above the other
    cell_width: int
    cell_height: int
    map_width: int  # what each map may use
    map_height: int
    panel_height: int
    left: int  # room for row labels
    top: int  # and for column labels

    @property
    def height(self) -> int:
        return self.down * self.panel_height

    def panel(self, area: Rect, index: int) -> Rect:
        row, column = divmod(index, self.across)
        start, stop = ((area.width + 1) * edge // self.across for edge in (column, column + 1))
        return Rect(area.x + start, area.y + row * self.panel_height, stop - start - 1, self.panel_height)

    def halves(self, panel: Rect) -> tuple[Rect, Rect]:
        """Each map's place, with the caption above it."""
        body = panel.cut_top(1)[1]
        if not self.beside:
            return body.cut_top(body.height // 2)
        first, rest = body.cut_left((body.width - 1) // 2)
        return first, rest.cut_left(1)[1]


@lru_cache(maxsize=64)
def arrange(layout: Layout, panels: int, width: int, usual: int, most: int, legible: int) -> Arrangement:
    """The best arrangement within `usual` rows, or within `most` if that shows much more.

    A whole map counts first, then cells `legible` wide, which hold numbers, then their size.
    """
    _, rows, columns = layout.cells.shape
    left = max((len(label) for labels in layout.row_labels for label in labels), default=0)
    top = 1 if layout.column_labels else 0
    found = []
    for height in (usual, most):
        for across in range(panels, 0, -1):
            down, panel_width = -(-panels // across), (width + 1) // across - 1
            for beside in (True,) if layout.is_list else (False, True):  # a list is a table, a state a line
                map_width = ((panel_width - 1) // 2 if beside else panel_width) - left
                map_height = (height // down - 1) // (1 if beside else 2) - 1 - top
                if map_height < 1 or map_width < 1:
                    continue
                trim = (map_width + 1) // columns >= TRIMMABLE
                cell_width = max(1, min((map_width + trim) // columns, 24 if layout.is_list else 16))
                cell_width = 2 if map_width < columns else cell_width
                cell_height = (
                    1 if layout.is_list else max(1, min(map_height // rows, (cell_width + 1) * 2 // 5))
                )
                if not layout.is_list:
                    cell_width = min(cell_width, 5 * cell_height + 4)
                shown_rows = min(rows, map_height // cell_height)
                shown_columns = min(columns, (map_width + trim) // cell_width)
                whole = (shown_rows, shown_columns) == (rows, columns)
                panel_height = 1 + (1 if beside else 2) * (1 + top + shown_rows * cell_height)
                score = (
                    panel_width >= NARROWEST_PANEL,
                    whole,
                    layout.is_list and down == 1,
                    min(cell_width, legible)
                    if whole
                    else min(shown_rows, shown_columns if columns > 1 else rows),
                    not whole and shown_columns,
                    height == usual,
                    min(cell_width, 2.5 * cell_height + 3)
                    * (1 if beside or down > 1 else 1.3)
                    * panels
                    / (across * down),
                )
                sizes = cell_width, cell_height, map_width, shown_rows * cell_height, panel_height
                found.append((score, Arrangement(across, down, beside, *sizes, left, top)))
    cramped = Arrangement(panels, 1, True, 1, 1, 1, 1, 3, 0, 0)
    return max(found, key=lambda pair: pair[0])[1] if found else cramped
