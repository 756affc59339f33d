"""A screenful of cells, held in two arrays so that maps are drawn and frames compared in bulk."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.glyphs import IN_COLOUR, clip, spaced, width_of, with_clusters, wrap
from tdlab.tui.drawing.styles import LINE, TEXT

Cells = NDArray[np.uint32]
Run = tuple[str, int]  # text, and its style
SPACE = ord(" ")
_COLOUR_ONLY = {code: " " for code in IN_COLOUR if code}


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    def holds(self, x: int, y: int) -> bool:
        return self.x <= x < self.right and self.y <= y < self.bottom

    def cut_top(self, rows: int) -> tuple[Rect, Rect]:
        rows = max(0, min(rows, self.height))
        x, y, width, height = self
        return Rect(x, y, width, rows), Rect(x, y + rows, width, height - rows)

    def cut_left(self, columns: int) -> tuple[Rect, Rect]:
        columns = max(0, min(columns, self.width))
        x, y, width, height = self
        return Rect(x, y, columns, height), Rect(x + columns, y, width - columns, height)

    def cut_bottom(self, rows: int) -> tuple[Rect, Rect]:
        """What is above, and then those rows."""
        return self.cut_top(self.height - rows)

    def inset(self, columns: int) -> Rect:
        return self._replace(x=self.x + columns, width=max(0, self.width - 2 * columns))


class Spot(NamedTuple):
    """What a click here means: a key, the state that `states` holds under it, or something to do."""

    area: Rect
    key: str = ""
    states: NDArray[np.int64] | None = None
    action: Callable[[], object] | None = None

    def state_at(self, x: int, y: int) -> int:
        assert self.states is not None
        (rows, columns), area = self.states.shape, self.area
        return int(self.states[(y - area.y) * rows // area.height, (x - area.x) * columns // area.width])


def length_of(runs: Iterable[Run]) -> int:
    return sum([width_of(text) for text, _ in runs])


def flow(items: Sequence[Sequence[Run]], width: int, gap: int = 3) -> list[list[Run]]:
    """Items side by side, on as many lines as they need."""
    lines: list[list[Run]] = [[]]
    for item in items:
        if lines[-1] and length_of((*lines[-1], *item)) > width:
            lines.append([])
        lines[-1] += [*item, (" " * gap, TEXT)]
    return [line[:-1] for line in lines]


def glyphs_of(cells: str) -> Cells:
    return np.frombuffer(cells.encode("utf-32-le"), np.uint32)


def text_of(glyphs: Cells) -> str:
    return glyphs.tobytes().decode("utf-32-le")


@lru_cache(maxsize=4096)
def _typeset(text: str, style: int) -> tuple[memoryview, memoryview]:
    glyphs = glyphs_of(spaced(text))
    return glyphs.data, np.full(len(glyphs), style, np.uint32).data


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.area = Rect(0, 0, width, height)
        self.glyphs: Cells = np.full((height, width), SPACE, np.uint32)
        self.styles: Cells = np.zeros((height, width), np.uint32)
        self.spots: list[Spot] = []
        # A frame has hundreds of short texts, which a memoryview takes three times as fast as numpy.
        self._flat_glyphs, self._flat_styles = self.glyphs.ravel().data, self.styles.ravel().data

    def write(self, x: int, y: int, text: str, style: int = TEXT, limit: int | None = None) -> int:
        """Write text, clipped at column `limit`, and return the column after it."""
        room = min(self.width if limit is None else limit, self.width) - x
        if x < 0 or room <= 0 or not 0 <= y < self.height:
            return x
        glyphs, styles = _typeset(text, style)
        if len(glyphs) > room:
            glyphs, styles = _typeset(clip(text, room), style)
        start = y * self.width + x
        self._flat_glyphs[start : start + len(glyphs)] = glyphs
        self._flat_styles[start : start + len(glyphs)] = styles
        return x + len(glyphs)

    def paste_text(self, x: int, y: int, cells: str, style: int) -> None:
        """Text that has one character for each cell already."""
        self.paste(x, y, glyphs_of(cells)[None, :], np.full((1, len(cells)), style, np.uint32))

    def text_at(self, area: Rect) -> str:
        """The cells of its first row, with blanks for whatever is only colour."""
        cells = text_of(self.glyphs[area.y, area.x : area.right]) if 0 <= area.y < self.height else ""
        return cells.translate(_COLOUR_ONLY).ljust(area.width)

    def paper_at(self, x: int, y: int) -> int:
        """Return the colour behind the character at this position, or the background's if it is outside."""
        return (int(self.styles[y, x]) & s.PAPER_BITS) >> 8 if self.area.holds(x, y) else s.BACK

    def holds_glyph(self, x: int, y: int, glyph: str) -> bool:
        return self.area.holds(x, y) and self.glyphs[y, x] == ord(glyph)

    def restyle(self, x: int, y: int, text: str, ink: int) -> None:
        """Write on whatever paper is there."""
        if 0 <= x < self.width and 0 <= y < self.height:
            self.write(x, y, text, int(self.styles[y, x]) & s.PAPER_BITS | ink)

    def spans(self, x: int, y: int, spans: Iterable[Run], limit: int | None = None) -> int:
        for text, style in spans:
            x = self.write(x, y, text, style, limit)
        return x

    def lines(self, area: Rect, lines: Sequence[Sequence[Run]]) -> None:
        for y, spans in zip(range(area.y, area.bottom), lines, strict=False):
            self.spans(area.x, y, spans, area.right)

    def paragraph(self, area: Rect, text: str, style: int = TEXT) -> Rect:
        """Write wrapped text, and return what is left below it."""
        lines = wrap(text, area.width)
        self.lines(area, [[(line, style)] for line in lines])
        return area.cut_top(len(lines))[1]

    def fill(self, area: Rect, glyph: str = " ", style: int = TEXT) -> None:
        where = np.s_[max(area.y, 0) : max(area.bottom, 0), max(area.x, 0) : max(area.right, 0)]
        self.glyphs[where], self.styles[where] = ord(glyph), style

    def paste(
        self, x: int, y: int, glyphs: Cells, styles: Cells, where: NDArray[np.bool_] | None = None
    ) -> None:
        height, width = min(len(glyphs), self.height - y), min(glyphs.shape[1], self.width - x)
        if min(height, width) > 0 and min(x, y) >= 0:
            part, place = np.s_[:height, :width], np.s_[y : y + height, x : x + width]
            if where is None:
                self.glyphs[place], self.styles[place] = glyphs[part], styles[part]
            else:
                np.copyto(self.glyphs[place], glyphs[part], where=where[part])
                np.copyto(self.styles[place], styles[part], where=where[part])

    def rule(self, area: Rect, *title: Run) -> Rect:
        """A titled line along the top of `area`. Returns the rest."""
        if area.height > 0:
            self.fill(area._replace(height=1), "─", LINE)
            if title:
                self.spans(area.x + 1, area.y, [(" ", TEXT), *title, (" ", TEXT)], area.right)
        return area.cut_top(1)[1]

    def looks_like(self, other: Canvas | None) -> bool:
        return (
            other is not None
            and np.array_equal(self.glyphs, other.glyphs)
            and np.array_equal(self.styles, other.styles)
        )

    def spot_at(self, x: int, y: int) -> Spot | None:
        return next((spot for spot in reversed(self.spots) if spot.area.holds(x, y)), None)

    def __str__(self) -> str:
        return "\n".join(with_clusters(text_of(row).translate(IN_COLOUR)).rstrip() for row in self.glyphs)
