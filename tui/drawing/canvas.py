"""The canvas on which every frame is drawn, and the rectangles that lay it out.

A canvas is two arrays, of characters and of styles, so that numpy can draw maps and compare frames in bulk.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.glyphs import COVERED, IN_COLOUR, as_cells, clip, width_of, with_clusters, wrap
from tdlab.tui.drawing.styles import LINE, TEXT

Cells = NDArray[np.uint32]  # A character code or a style for each cell.
Run = tuple[str, int]  # A piece of text, and its style.
SPACE = ord(" ")
_PLACEHOLDERS_TO_SPACES = {code: " " for code in IN_COLOUR if code != COVERED}
_BLOCK_ELEMENTS = range(0x2580, 0x25A0)  # Unicode has its full and partial blocks here.
_SHAPE_CODES = (*_BLOCK_ELEMENTS, *_PLACEHOLDERS_TO_SPACES)


class Rect(NamedTuple):
    """A rectangle of cells, whose top left cell is at column `x` of row `y`."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        """The first column beyond the rectangle."""
        return self.x + self.width

    @property
    def bottom(self) -> int:
        """The first row below the rectangle."""
        return self.y + self.height

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and the columns, for indexing a canvas's arrays."""
        return slice(max(self.y, 0), max(self.bottom, 0)), slice(max(self.x, 0), max(self.right, 0))

    def holds(self, x: int, y: int) -> bool:
        """Return whether this cell is inside the rectangle."""
        return self.x <= x < self.right and self.y <= y < self.bottom

    def cut_top(self, rows: int) -> tuple[Rect, Rect]:
        """Split the rectangle into its top `rows` rows and the part below them."""
        rows = max(0, min(rows, self.height))
        x, y, width, height = self
        return Rect(x, y, width, rows), Rect(x, y + rows, width, height - rows)

    def cut_left(self, columns: int) -> tuple[Rect, Rect]:
        """Split the rectangle into its first `columns` columns and the part to their right."""
        columns = max(0, min(columns, self.width))
        x, y, width, height = self
        return Rect(x, y, columns, height), Rect(x + columns, y, width - columns, height)

    def cut_bottom(self, rows: int) -> tuple[Rect, Rect]:
        """Split off the last `rows` rows. Return the part above them, and then those rows."""
        return self.cut_top(self.height - rows)

    def inset(self, columns: int) -> Rect:
        """Return the rectangle without this many columns on its left and on its right."""
        return self._replace(x=self.x + columns, width=max(0, self.width - 2 * columns))


class Parameter(NamedTuple):
    """A parameter that is shown on the screen, such as the second panel's α."""

    name: str
    panel: int | None  # This is None for γ, which all the panels share.


class ClickTarget(NamedTuple):
    """An area where a click presses `key`, picks one of `states`, calls `action` or edits `parameter`."""

    area: Rect
    key: str = ""
    states: NDArray[np.int64] | None = None  # A grid of states, which is stretched to cover the area.
    action: Callable[[], object] | None = None
    parameter: Parameter | None = None
    scroll: Callable[[int], object] | None = None  # The mouse wheel calls this with a number of lines.

    def state_at(self, x: int, y: int) -> int:
        """Return the state that is drawn at this position on the screen."""
        assert self.states is not None
        rows, columns = self.states.shape
        row = (y - self.area.y) * rows // self.area.height
        column = (x - self.area.x) * columns // self.area.width
        return int(self.states[row, column])


def length_of(runs: Iterable[Run]) -> int:
    """Return the number of cells that these runs of text take, side by side."""
    return sum([width_of(text) for text, _ in runs])


def flow(items: Sequence[Sequence[Run]], width: int, gap: int = 3) -> list[list[Run]]:
    """Arrange items side by side, `gap` cells apart, and start a new line when the next would not fit."""
    separator = (" " * gap, TEXT)
    lines: list[list[Run]] = [[]]
    for item in items:
        if lines[-1] and length_of((*lines[-1], *item)) > width:
            lines.append([])
        lines[-1] += [*item, separator]
    return [line[:-1] for line in lines]  # A line needs no separator at its end.


def glyphs_of(cells: str) -> Cells:
    """Return the code of each character, as an array."""
    return np.frombuffer(cells.encode("utf-32-le"), np.uint32)


def text_of(glyphs: Cells) -> str:
    """Return the string that has these character codes."""
    return glyphs.tobytes().decode("utf-32-le")


@lru_cache(maxsize=4096)
def _cells_for_text(text: str, style: int) -> tuple[memoryview, memoryview]:
    """Return the character code and the style of each cell that the text takes."""
    return _styled_cells(as_cells(text), style)


@lru_cache(maxsize=4096)
def _styled_cells(cells: str, style: int) -> tuple[memoryview, memoryview]:
    """Return the codes and styles for text that has exactly one character for each cell."""
    glyphs = glyphs_of(cells)
    styles = np.full(len(glyphs), style, np.uint32)
    return glyphs.data, styles.data


class Canvas:
    """One frame: a character and a style for each cell of the screen, and the areas that can be clicked."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.area = Rect(0, 0, width, height)
        self.glyphs: Cells = np.full((height, width), SPACE, np.uint32)
        self.styles: Cells = np.zeros((height, width), np.uint32)
        self.click_targets: list[ClickTarget] = []
        # A frame has hundreds of short texts. A memoryview copies those three times as fast as numpy does.
        self._flat_glyphs = self.glyphs.ravel().data
        self._flat_styles = self.styles.ravel().data

    def write(self, x: int, y: int, text: str, style: int = TEXT, limit: int | None = None) -> int:
        """Write text, clipped so that it ends before column `limit`, and return the column after it."""
        right = self.width if limit is None or limit > self.width else limit
        if not (0 <= x < right and 0 <= y < self.height):
            return x
        glyphs, styles = _cells_for_text(text, style)
        if len(glyphs) > right - x:
            glyphs, styles = _cells_for_text(clip(text, right - x), style)
        start = y * self.width + x
        stop = start + len(glyphs)
        self._flat_glyphs[start:stop] = glyphs
        self._flat_styles[start:stop] = styles
        return x + len(glyphs)

    def paste_text(self, x: int, y: int, cells: str, style: int) -> None:
        """Write text that already has exactly one character for each cell."""
        if 0 <= x < self.width and 0 <= y < self.height:
            glyphs, styles = _styled_cells(cells[: self.width - x], style)
            start = y * self.width + x
            stop = start + len(glyphs)
            self._flat_glyphs[start:stop] = glyphs
            self._flat_styles[start:stop] = styles

    def text_at(self, area: Rect) -> str:
        """Return the text in an area's first row, with spaces in place of shading and other marks."""
        if not 0 <= area.y < self.height:
            return " " * area.width
        cells = text_of(self.glyphs[area.y, area.x : area.right])
        return cells.translate(_PLACEHOLDERS_TO_SPACES).ljust(area.width)

    def paper_at(self, x: int, y: int) -> int:
        """Return the colour behind the character at this position, or the background's if it is outside."""
        return s.paper_of(int(self.styles[y, x])) if self.area.holds(x, y) else s.BACK

    def holds_glyph(self, x: int, y: int, glyph: str) -> bool:
        """Return whether this character is drawn at this position."""
        return self.area.holds(x, y) and self.glyphs[y, x] == ord(glyph)

    def restyle(self, x: int, y: int, text: str, ink: int) -> None:
        """Write text in this ink, keeping the background colour that its first cell already has."""
        if 0 <= x < self.width and 0 <= y < self.height:
            background = int(self.styles[y, x]) & s.PAPER_BITS
            self.write(x, y, text, background | ink)

    def spans(self, x: int, y: int, spans: Iterable[Run], limit: int | None = None) -> int:
        """Write runs of styled text one after another, and return the column after the last."""
        for text, style in spans:
            x = self.write(x, y, text, style, limit)
        return x

    def lines(self, area: Rect, lines: Sequence[Sequence[Run]]) -> None:
        """Write one line of styled text in each row of an area. Lines that do not fit are left out."""
        for y, spans in zip(range(area.y, area.bottom), lines, strict=False):
            self.spans(area.x, y, spans, area.right)

    def paragraph(self, area: Rect, text: str, style: int = TEXT) -> Rect:
        """Write text, wrapped to the area's width, and return the part of the area below it."""
        lines = wrap(text, area.width)
        self.lines(area, [[(line, style)] for line in lines])
        _, below = area.cut_top(len(lines))
        return below

    def fill(self, area: Rect, glyph: str = " ", style: int = TEXT) -> None:
        """Set every cell of an area to one character and style."""
        cells = area.slices
        self.glyphs[cells] = ord(glyph)
        self.styles[cells] = style

    def paste(
        self, x: int, y: int, glyphs: Cells, styles: Cells, where: NDArray[np.bool_] | None = None
    ) -> None:
        """Copy a block of cells, with its top left at (x, y). With `where`, copy only the cells it marks."""
        height = min(len(glyphs), self.height - y)
        width = min(glyphs.shape[1], self.width - x)
        if x < 0 or y < 0 or height <= 0 or width <= 0:
            return
        source = np.s_[:height, :width]
        target = np.s_[y : y + height, x : x + width]
        if where is None:
            self.glyphs[target] = glyphs[source]
            self.styles[target] = styles[source]
        else:
            np.copyto(self.glyphs[target], glyphs[source], where=where[source])
            np.copyto(self.styles[target], styles[source], where=where[source])

    def paste_canvas(self, y: int, other: Canvas) -> None:
        """Copy a canvas of the same width to row `y`. Its click targets are added as they are."""
        self.paste(0, y, other.glyphs, other.styles)
        self.click_targets += other.click_targets

    def rule(self, area: Rect, *title: Run) -> Rect:
        """Draw a horizontal line with a title along the top of an area, and return the part below it."""
        top_row, below = area.cut_top(1)
        if top_row.height:
            self.fill(top_row, "─", LINE)
            if title:
                self.spans(area.x + 1, area.y, [(" ", TEXT), *title, (" ", TEXT)], area.right)
        return below

    def dim(self, area: Rect, except_for: Iterable[Rect]) -> None:
        """Fade what has been drawn in an area, apart from some rectangles."""
        is_dimmed = np.zeros(self.styles.shape, np.bool_)
        is_dimmed[area.slices] = True
        for bright_area in except_for:
            is_dimmed[bright_area.slices] = False
        self.styles[is_dimmed] |= s.DIMMED
        self.styles[is_dimmed] &= ~np.uint32(s.BOLD)  # Many terminals brighten bold text.
        self.styles[is_dimmed & np.isin(self.glyphs, _SHAPE_CODES)] |= s.SHAPE

    def looks_like(self, other: Canvas | None) -> bool:
        """Return whether the other canvas has the same character and style in every cell."""
        return (
            other is not None
            and np.array_equal(self.glyphs, other.glyphs)
            and np.array_equal(self.styles, other.styles)
        )

    def click_target_at(self, x: int, y: int) -> ClickTarget | None:
        """Return the clickable area at this position. Where several overlap, the last one added wins."""
        return next((target for target in reversed(self.click_targets) if target.area.holds(x, y)), None)

    def __str__(self) -> str:
        rows = (with_clusters(text_of(row).translate(IN_COLOUR)) for row in self.glyphs)
        return "\n".join(row.rstrip() for row in rows)
