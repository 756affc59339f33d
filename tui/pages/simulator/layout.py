"""Sharing out the room. The maps come first, then who learns, then the sums, and last a curve."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from tdlab.envs.world import Layout
from tdlab.tui.drawing.canvas import Rect
from tdlab.tui.pages.simulator.scene import Maps

Card = Literal["world", "truth"]
NARROWEST_CARD = 15
CURVE_ROWS = 9  # a curve in fewer cannot be read


class Needs(NamedTuple):
    """All that the layout depends on. None of it changes from step to step, so the screen holds still."""

    panels: int
    name: int  # the longest of theirs
    acting: bool  # every panel has an agent of its own
    digits: int  # the narrowest tile that holds a number
    maps: Maps
    has_truth: bool
    diagram: int  # rows, for every panel
    sums: int  # rows, at the least
    curve: int  # rows that are asked for, or 0
    has_note: bool = False  # a note at the bottom takes the place of the blank row under the diagram


class Grid(NamedTuple):
    """Columns of one map or two, with the same tiles in each."""

    references: tuple[Card, ...]  # what stands before the panels
    paired: bool
    across: int
    down: int
    header: int  # rows above a column's first map
    pitch_x: int
    pitch_y: int
    upper_pitch_y: int  # for the first of a pair
    map_width: int
    map_rows: int  # of tiles
    left: int  # room for row labels
    top: int  # and for column labels
    gap: int = 0  # rows between a pair

    @property
    def column_height(self) -> int:
        upper = self.top + self.map_rows * self.upper_pitch_y + self.gap + 1 if self.paired else 0
        return self.header + upper + self.top + self.map_rows * self.pitch_y

    @property
    def height(self) -> int:
        return self.down * self.column_height

    def column(self, area: Rect, index: int) -> Rect:
        row, column = divmod(index, self.across)
        start, stop = ((area.width + 1) * edge // self.across for edge in (column, column + 1))
        return Rect(area.x + start, area.y + row * self.column_height, stop - start - 1, self.column_height)


class Below(NamedTuple):
    """Rows for what goes under the maps."""

    diagram: int
    sums: int
    curve: int

    @property
    def height(self) -> int:
        return 1 + self.diagram + self.sums + self.curve


def belows(needs: Needs, worth: float = 1.0) -> Iterator[tuple[Below, float]]:
    """Each way to fill the bottom, with its merit. `worth` is that of the diagram."""
    both = needs.maps == "both"
    for diagram, merit in ((needs.diagram, 0.0), (2, -1.5 if both else -0.4), (0, -2.0 if both else -0.3)):
        yield Below(diagram, needs.sums, needs.curve), worth * merit
    gap = 0 if needs.has_note else 1
    roomy = Below(needs.diagram + gap, min(needs.panels, 2) * needs.sums, needs.curve)
    if both:
        yield roomy, 0.3
        yield roomy._replace(curve=needs.curve or CURVE_ROWS), 0.3 if needs.curve else 0.45


def with_spare(below: Below, needs: Needs, spare: int) -> Below:
    """Rows that the maps cannot use go to more sums, and to a curve if it would have enough."""
    gap = min(spare, 1) if below.diagram == needs.diagram else 0
    curved = below.curve or (spare - gap >= CURVE_ROWS and needs.maps == "both")
    floor = 0 if below.curve or not curved else CURVE_ROWS
    more = min(
        (spare - gap - floor) // 2 * 2,
        max(0, (needs.panels if curved else min(needs.panels, 2)) * needs.sums - below.sums),
    )
    return Below(below.diagram + gap, below.sums + more, below.curve + spare - gap - more if curved else 0)


def _contents(needs: Needs) -> Iterator[tuple[tuple[Card, ...], bool, float]]:
    """What may stand beside the panels, whether maps are paired, and the merit of that."""
    if needs.maps != "both":
        yield from ((("world",), False, 0.15), ((), False, 0.0))
    elif needs.acting:
        yield from (
            (("world",), True, 0.7),
            (("truth" if needs.has_truth else "world",), False, 0.3),
            ((), False, 0.0),
        )
    else:
        yield from (
            (("world",), True, 1.9),
            (("world", "truth"), False, 1.1),
            (("world",), False, 0.6),
            (("truth",), False, 0.2),
            ((), False, 0.0),
        )


def _merit(grid: Grid, layout: Layout, needs: Needs) -> float:
    rows, columns = map(int, layout.cells.shape[1:])
    shown = grid.map_rows * min(columns, (grid.map_width + 1) // grid.pitch_x) / (rows * columns)
    if shown < 1:
        return 2 * shown - 3
    width, size = grid.pitch_x - 1, math.log2(min(grid.pitch_x, 12) * min(grid.pitch_y, 6))
    if grid.pitch_y == 1:
        return (-0.4 if needs.acting else 0.4) + 0.3 * size
    numbers = width >= needs.digits + (2 if needs.acting and grid.pitch_y == 2 else 0)
    return 1.7 + (1.0 if numbers else 0) + (0.3 if width > needs.digits else 0) + 0.3 * size


def _grids(layout: Layout, needs: Needs, width: int, height: int) -> Iterator[tuple[Grid, float]]:
    _, rows, columns = layout.cells.shape
    left = max((len(label) + 1 for labels in layout.row_labels for label in labels), default=0)
    top = 1 if layout.column_labels else 0
    for references, paired, merit in _contents(needs):
        count = len(references) + needs.panels
        for across, header in ((across, header) for across in range(count, 0, -1) for header in (2, 1)):
            down, map_width = -(-count // across), (width + 1) // across - 1 - left
            room = height // down - header - top - (1 + top if paired else 0)
            if map_width + left < (NARROWEST_CARD if header == 2 else 2 * NARROWEST_CARD) and across > 1:
                continue
            pitch_x = max(2, min((map_width + (1 if map_width < 6 * columns else 0)) // columns, 16))
            pitch_y = max(
                1, min(room // (rows * (2 if paired else 1)), (pitch_x + 2) // 2 if pitch_x > 2 else 1, 7)
            )
            upper = pitch_y
            if paired and pitch_y == 1 and room >= 3 * rows and pitch_x > needs.digits:
                pitch_y = 2  # a signal has few numbers, and can do without its gutters
            pitch_x = min(pitch_x, 3 if pitch_y == 1 else 3 * pitch_y + 1 + needs.acting)
            map_rows = min(rows, room // (pitch_y + (upper if paired else 0)))
            if map_rows > 0 and map_width > 0:
                sizes = pitch_x, pitch_y, upper, map_width, map_rows, left, top
                grid = Grid(references, paired, across, down, header, *sizes)
                faults = 0.05 * (header == 1) + 0.5 * (upper < pitch_y) + 0.1 * (across * down - count)
                yield grid, merit + _merit(grid, layout, needs) - faults


@lru_cache(maxsize=64)
def arrange(layout: Layout, needs: Needs, width: int, height: int) -> tuple[Grid, Below]:
    """A whole map counts first, then tiles with gutters, then numbers in them, then their size."""
    found = [
        (merit + more, grid, below)
        for below, merit in belows(needs)
        for grid, more in _grids(layout, needs, width, height - below.height)
    ]
    if not found:
        return Grid(
            (), False, needs.panels, 1, 1, 2, 1, 1, max(width // needs.panels - 1, 1), 1, 0, 0
        ), Below(0, 2, 0)
    _, grid, below = max(found, key=lambda option: option[0])
    if grid.paired and height - grid.height - below.height >= grid.down:
        grid = grid._replace(gap=1)
    return grid, with_spare(below, needs, height - grid.height - below.height)
