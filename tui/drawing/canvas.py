"""A screenful of cells, held in two arrays so that maps are drawn and frames compared in bulk."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, get_character_cell_size

from tdlab.tui.drawing.styles import LEVELS, LINE, SHADE, TEXT

Cells = NDArray[np.uint32]
Span = tuple[str, int]
SPACE = ord(" ")
COVERED = 0  # the second cell of a wide character
NO_SHADES = {SHADE + level: " " for level in range(-LEVELS, LEVELS + 1)} | {COVERED: ""}
_NARROW = re.compile(r"[ -~¡-¬®-˿Α-ω…−←-↕─-╿▴▸▾◂⠀-⣿]*")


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

    def cut_top(self, rows: int) -> tuple["Rect", "Rect"]:
        rows = max(0, min(rows, self.height))
        return self._replace(height=rows), self._replace(y=self.y + rows, height=self.height - rows)

    def cut_left(self, columns: int) -> tuple["Rect", "Rect"]:
        columns = max(0, min(columns, self.width))
        return self._replace(width=columns), self._replace(x=self.x + columns, width=self.width - columns)

    def inset(self, columns: int) -> "Rect":
        return self._replace(x=self.x + columns, width=max(0, self.width - 2 * columns))


class Spot(NamedTuple):
    """What a click here means: a key, the state that `states` holds under it, or a row of a list."""

    area: Rect
    key: str = ""
    states: NDArray[np.int64] | None = None
    row: int | None = None

    def state_at(self, x: int, y: int) -> int:
        assert self.states is not None
        (rows, columns), area = self.states.shape, self.area
        return int(self.states[(y - area.y) * rows // area.height, (x - area.x) * columns // area.width])


def harmless(text: str) -> str:
    """Text with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else "?" for c in unicodedata.normalize("NFC", text))


@lru_cache(maxsize=4096)
def spaced(text: str) -> str:
    """Harmless text with exactly one character for each cell that it takes."""
    if _NARROW.fullmatch(text):
        return text
    return "".join((c + chr(COVERED))[: get_character_cell_size(c)] for c in harmless(text))


def clip(text: str, width: int) -> str:
    """Text shortened with an ellipsis, if need be, to `width` cells."""
    if len(cells := spaced(text)) <= max(width, 0):
        return text
    kept = cells[: max(width - 1, 0)]
    kept = kept[:-1] if cells[len(kept)] == chr(COVERED) else kept
    return (kept.replace(chr(COVERED), "") + "…")[: max(width, 0)]


def fitting(width: int, *choices: str) -> str:
    """The first wording that fits, or the last one clipped."""
    return next((text for text in choices if len(spaced(text)) <= width), None) or clip(choices[-1], width)


def wrap(text: str, width: int) -> list[str]:
    narrowing = len(text) / max(cell_len(text), 1)  # for text in wide characters
    return textwrap.wrap(text, max(1, int(width * min(narrowing, 1) if text else 1)), break_on_hyphens=False)


def glyphs_of(cells: str) -> Cells:
    return np.frombuffer(cells.encode("utf-32-le"), np.uint32)


def text_of(glyphs: Cells) -> str:
    return glyphs.tobytes().decode("utf-32-le")


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.area = Rect(0, 0, width, height)
        self.glyphs: Cells = np.full((height, width), SPACE, np.uint32)
        self.styles: Cells = np.zeros((height, width), np.uint32)
        self.spots: list[Spot] = []

    def write(self, x: int, y: int, text: str, style: int = TEXT, limit: int | None = None) -> int:
        """Write text, clipped at column `limit`, and return the column after it."""
        room = min(self.width if limit is None else limit, self.width) - x
        if x < 0 or room <= 0 or not 0 <= y < self.height:
            return x
        cells = spaced(text)
        if len(cells) > room:
            cells = spaced(clip(text, room))
        self.glyphs[y, x : x + len(cells)] = glyphs_of(cells)
        self.styles[y, x : x + len(cells)] = style
        return x + len(cells)

    def spans(self, x: int, y: int, spans: Iterable[Span], limit: int | None = None) -> int:
        for text, style in spans:
            x = self.write(x, y, text, style, limit)
        return x

    def lines(self, area: Rect, lines: Sequence[Sequence[Span]]) -> None:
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

    def paste(self, x: int, y: int, glyphs: Cells, styles: Cells) -> None:
        height, width = min(len(glyphs), self.height - y), min(glyphs.shape[1], self.width - x)
        if min(height, width) > 0 and min(x, y) >= 0:
            self.glyphs[y : y + height, x : x + width] = glyphs[:height, :width]
            self.styles[y : y + height, x : x + width] = styles[:height, :width]

    def rule(self, area: Rect, *title: Span) -> Rect:
        """A titled line along the top of `area`. Returns the rest."""
        if area.height > 0:
            self.fill(area._replace(height=1), "─", LINE)
            if title:
                self.spans(area.x + 1, area.y, [(" ", TEXT), *title, (" ", TEXT)], area.right)
        return area.cut_top(1)[1]

    def divider(self, x: int, top: int, bottom: int) -> None:
        """An upright line, joined to the rule at its top."""
        self.fill(Rect(x, top, 1, bottom - top), "│", LINE)
        self.write(x, top, "┬", LINE)

    def join_lines(self) -> None:
        """Make a junction wherever an upright line comes down on a rule."""
        upright, below = (self.glyphs[:-1] == ord("│")) & (self.styles[:-1] == LINE), self.glyphs[1:]
        below[upright & (below == ord("─"))] = ord("┴")
        below[upright & (below == ord("┬"))] = ord("┼")

    def looks_like(self, other: "Canvas | None") -> bool:
        return (
            other is not None
            and np.array_equal(self.glyphs, other.glyphs)
            and np.array_equal(self.styles, other.styles)
        )

    def spot_at(self, x: int, y: int) -> Spot | None:
        return next((spot for spot in reversed(self.spots) if spot.area.holds(x, y)), None)

    def __str__(self) -> str:
        return "\n".join(text_of(row).translate(NO_SHADES).rstrip() for row in self.glyphs)
