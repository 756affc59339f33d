"""Choosing a layout for a world that has a map.

The layouts are listed from the roomiest to the most cramped, and the first that fits is used. The returns,
TD errors and traces are the point of the tool, so they are kept longer than the numbers are.
"""

from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache
from typing import Literal, NamedTuple

from tdlab.envs.world import Layout
from tdlab.tui.drawing.canvas import Rect
from tdlab.tui.pages.simulator.layout import (
    Below,
    Needs,
    brief_explanation,
    explanation_and_curve,
    full_explanation,
    roomy_explanation,
    short_explanation,
    with_spare,
)

NARROWEST_COLUMN = 15  # A title needs this many columns.
NARROWEST_TALL_TILE = 6
WIDEST_TILE = 16
TALLEST_TILE = 7
WIDEST_TOUCHING_TILE = 10
ROOM_FOR_FENCE = 2  # A fence takes a tile's last column, and a blank one keeps the text in the middle.

type Reference = Literal["world", "truth"]


class TileStyle(Enum):
    NUMBERS = auto()  # Tiles hold numbers, and have gaps between them.
    TALL_NUMBERS = auto()  # They also have a second row, such as for the best action.
    FLAT_NUMBERS = auto()  # They hold numbers in one row, with no gap below.
    LARGE_COLOURS = auto()  # They touch, and are at least two rows high.
    COLOURS = auto()  # They touch, and may be as small as two columns by one row.


TOUCHING = (TileStyle.COLOURS, TileStyle.LARGE_COLOURS)


class Plan(NamedTuple):
    """A named layout, before it is fitted to a terminal."""

    name: str
    references: tuple[Reference, ...]  # The columns that stand before the panels.
    paired: bool  # Each column has two maps: a signal above the estimates, or the world above the truth.
    tiles: TileStyle
    explanation: Callable[[Needs], Below] = full_explanation
    flat_upper: bool = False  # The upper map's tiles are only one row high.
    header: int = 2  # The rows above a column's first map. In one, the title and the caption share a row.


WORLD: tuple[Reference, ...] = ("world",)
TRUTH: tuple[Reference, ...] = ("truth",)

PREDICTION_PLANS = (
    Plan("everything", WORLD, True, TileStyle.TALL_NUMBERS, explanation_and_curve),
    Plan("numbers and more sums", WORLD, True, TileStyle.NUMBERS, roomy_explanation),
    Plan("numbers", WORLD, True, TileStyle.NUMBERS),
    Plan("numbers under flat signals", WORLD, True, TileStyle.NUMBERS, flat_upper=True),
    Plan("flat numbers", WORLD, True, TileStyle.FLAT_NUMBERS),
    Plan("heat maps", WORLD, True, TileStyle.COLOURS),
    Plan("heat maps, briefly explained", WORLD, True, TileStyle.COLOURS, brief_explanation),
    Plan("heat maps with short titles", WORLD, True, TileStyle.COLOURS, brief_explanation, header=1),
    Plan("estimates beside the world", WORLD, False, TileStyle.COLOURS),
    Plan("estimates beside the world, briefly explained", WORLD, False, TileStyle.COLOURS, brief_explanation),
    Plan("estimates alone", (), False, TileStyle.COLOURS, brief_explanation),
)
# A lesson's text takes its rows from the explanation, so that the maps stay as they were without it.
LESSON_PLANS = (
    Plan("everything", WORLD, True, TileStyle.TALL_NUMBERS, explanation_and_curve),
    Plan("numbers and more sums", WORLD, True, TileStyle.NUMBERS, roomy_explanation),
    Plan("numbers", WORLD, True, TileStyle.NUMBERS),
    Plan("numbers and only the sums", WORLD, True, TileStyle.NUMBERS, short_explanation),
    Plan("flat numbers", WORLD, True, TileStyle.FLAT_NUMBERS),
    Plan("flat numbers and only the sums", WORLD, True, TileStyle.FLAT_NUMBERS, short_explanation),
    *PREDICTION_PLANS,
)
CONTROL_PLANS = (
    Plan("everything", WORLD, True, TileStyle.TALL_NUMBERS, explanation_and_curve),
    Plan("numbers and signals", WORLD, True, TileStyle.TALL_NUMBERS),
    Plan("numbers under flat signals", WORLD, True, TileStyle.TALL_NUMBERS, flat_upper=True),
    Plan("numbers beside the truth", TRUTH, False, TileStyle.TALL_NUMBERS),
    Plan("routes and a curve", (), True, TileStyle.LARGE_COLOURS, explanation_and_curve, flat_upper=True),
    Plan("routes under flat signals", (), True, TileStyle.LARGE_COLOURS, flat_upper=True),
    Plan("numbers", (), False, TileStyle.TALL_NUMBERS),
    Plan("routes", (), False, TileStyle.LARGE_COLOURS),
    Plan("routes, with fewer sums", (), False, TileStyle.LARGE_COLOURS, short_explanation),
    Plan("small routes", (), False, TileStyle.COLOURS),
    Plan("small routes, briefly explained", (), False, TileStyle.COLOURS, brief_explanation),
)
# These are for a user who has asked for only the estimates, or only the signals.
ONE_MAP_PLANS = (
    Plan("numbers beside the world", WORLD, False, TileStyle.NUMBERS),
    Plan("numbers", (), False, TileStyle.NUMBERS),
    Plan("numbers, briefly explained", (), False, TileStyle.NUMBERS, brief_explanation),
    Plan("heat maps", (), False, TileStyle.COLOURS, brief_explanation),
)


class Grid(NamedTuple):
    """A layout that has been fitted to a terminal: columns of one map or two, all with the same tiles."""

    plan: Plan
    across: int  # The number of columns side by side.
    down: int  # The number of rows of columns.
    pitch_x: int
    pitch_y: int
    map_width: int  # The room for each map, in columns of the terminal.
    map_rows: int  # The rows of tiles in each map.
    left: int  # The room for row labels.
    top: int  # The room for column labels.
    gap: int = 0  # The blank rows between a pair of maps.

    @property
    def touching(self) -> bool:
        return self.plan.tiles in TOUCHING

    @property
    def upper_pitch_y(self) -> int:
        return 1 if self.plan.flat_upper else self.pitch_y

    @property
    def column_height(self) -> int:
        height = self.plan.header + self.top + self.map_rows * self.pitch_y
        if self.plan.paired:  # This adds the upper map, and the lower one's caption.
            height += self.top + self.map_rows * self.upper_pitch_y + self.gap + 1
        return height

    @property
    def height(self) -> int:
        return self.down * self.column_height

    def column(self, area: Rect, index: int) -> Rect:
        """Return the part of `area` that belongs to a column."""
        row, column = divmod(index, self.across)
        start = (area.width + 1) * column // self.across
        stop = (area.width + 1) * (column + 1) // self.across
        return Rect(area.x + start, area.y + row * self.column_height, stop - start - 1, self.column_height)


@lru_cache(maxsize=64)
def arrange(layout: Layout, needs: Needs, width: int, height: int) -> tuple[Grid, Below, int]:
    """Return the grid of maps, the rows for the explanation, and the rows for a key (0 or 1) between them."""
    grid = _first_that_fits(layout, needs, width, height) or _part_of_the_map(layout, needs, width, height)
    below = grid.plan.explanation(needs)
    spare = max(0, height - grid.height - below.height)
    key_rows = min(spare, 1)
    spare -= key_rows
    if grid.plan.paired and spare >= grid.down:
        grid = grid._replace(gap=1)
        spare -= grid.down
    return grid, with_spare(below, needs, spare), key_rows


def _first_that_fits(layout: Layout, needs: Needs, width: int, height: int) -> Grid | None:
    """Return the first layout in which every map is whole. Columns wrap only if they must."""
    plans: tuple[Plan, ...] = PREDICTION_PLANS
    if needs.acting:
        plans = CONTROL_PLANS
    elif needs.prefers_maps:
        plans = LESSON_PLANS
    if needs.maps != "both":
        plans = tuple(plan for plan in plans if not plan.references and not plan.paired)
        if not needs.acting:
            plans = ONE_MAP_PLANS
    for plan in plans:
        if plan.references == TRUTH and not needs.has_truth:
            continue
        room = height - plan.explanation(needs).height
        if plan.tiles in TOUCHING and plan.explanation is not brief_explanation:
            room -= 1  # Colours with no numbers need their key.
        count = len(plan.references) + needs.panels
        for across in range(count, 0, -1):
            if count % across and plan.references:  # A hole among the columns is not worth a reference.
                continue
            if grid := _fit(plan, across, layout, needs, width, room):
                return grid
    return None


def _label_room(layout: Layout) -> tuple[int, int]:
    """Return the columns that the row labels take, and the rows that the column labels take."""
    left = max((len(label) + 1 for labels in layout.row_labels for label in labels), default=0)
    return left, 1 if layout.column_labels else 0


def _fit(plan: Plan, across: int, layout: Layout, needs: Needs, width: int, height: int) -> Grid | None:
    """Return the plan with the largest tiles that fit, or None if even its smallest do not."""
    _, rows, columns = layout.cells.shape
    left, top = _label_room(layout)
    column_width = (width + 1) // across - 1
    if across > 1 and column_width < NARROWEST_COLUMN:
        return None
    down = -(-(len(plan.references) + needs.panels) // across)
    map_width = column_width - left
    for pitch_y in range(TALLEST_TILE, 0, -1):
        pitch_x = _pitch_x(plan.tiles, pitch_y, map_width, columns, needs.digits)
        if pitch_x and layout.fences and plan.tiles in TOUCHING:
            pitch_x = min(pitch_x + ROOM_FOR_FENCE, map_width // columns)
        grid = Grid(plan, across, down, pitch_x, pitch_y, map_width, rows, left, top)
        key_rows = 1 if pitch_y > 2 else 0  # Large tiles can spare a row for the key.
        if pitch_x and grid.height + key_rows <= height:
            return grid
    return None


def _pitch_x(style: TileStyle, pitch_y: int, map_width: int, columns: int, digits: int) -> int:
    """Return the width of tiles of this style and height, or 0 if there can be none.

    A character is about twice as high as it is wide, so a square tile has twice as many columns as rows.
    """
    if style in TOUCHING:
        pitch_x = min(map_width // columns, 2 * pitch_y + 1, WIDEST_TOUCHING_TILE)
        least_height = 2 if style is TileStyle.LARGE_COLOURS else 1
        is_possible = pitch_y >= least_height and pitch_x >= 2 * pitch_y - 1 and pitch_x >= 2
        return pitch_x if is_possible else 0

    pitch_x = min((map_width + 1) // columns, max(3 * pitch_y + 2, digits + 3), WIDEST_TILE)
    if style is TileStyle.FLAT_NUMBERS:
        return pitch_x if pitch_y == 1 and pitch_x > digits else 0
    if style is TileStyle.TALL_NUMBERS and pitch_x < NARROWEST_TALL_TILE:
        return 0
    least_height = 3 if style is TileStyle.TALL_NUMBERS else 2
    is_possible = least_height <= pitch_y <= (pitch_x + 2) // 2
    return pitch_x if is_possible and pitch_x > digits else 0


def _part_of_the_map(layout: Layout, needs: Needs, width: int, height: int) -> Grid:
    """Return the last resort, in which each panel shows only the part of the map around its agent."""
    plan = Plan("part of the map", (), False, TileStyle.COLOURS, brief_explanation)
    left, top = _label_room(layout)
    map_width = max((width + 1) // needs.panels - 1 - left, 2)
    room = height - plan.explanation(needs).height - plan.header - top
    map_rows = max(1, min(layout.cells.shape[1], room))
    return Grid(plan, needs.panels, 1, 2, 1, map_width, map_rows, left, top)
