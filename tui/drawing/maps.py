"""Drawing one number or mark for each state, under a world's layout."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tdlab.envs.world import VOID, WALL, Flags, Floats, Ints, Layout
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import SPACE, Canvas, Rect, Spot, clip, glyphs_of, spaced
from tdlab.tui.drawing.numbers import brief, in_width

TRIMMABLE = 4  # from this width on, a map may do without the gap before its first cell


@dataclass(frozen=True)
class Window:
    """The part of a layout that is on view, and the size of its cells."""

    layout: Layout
    cell_width: int
    cell_height: int
    page: int
    rows: range
    columns: range
    trim: int = 0  # 1 if the outermost gap between cells is left out, for want of room

    @classmethod
    def around(
        cls, layout: Layout, state: int, width: int, height: int, cell_width: int, cell_height: int
    ) -> "Window":
        """As much as fits, holding `state`. It pans half a window at a time, so it is mostly still."""

        def span(place: int, total: int, fits: int) -> range:
            fits = max(1, min(fits, total))
            stride = max(1, fits // 2)
            first = max(0, min(place // stride * stride - (fits - stride) // 2, total - fits))
            return range(first, first + fits)

        page, row, column = layout.places.get(state, (0, 0, 0))
        _, rows, columns = layout.cells.shape
        trim = int(cell_width >= TRIMMABLE and width + 1 == columns * cell_width)
        shown = span(row, rows, height // cell_height), span(column, columns, (width + trim) // cell_width)
        return cls(layout, cell_width, cell_height, page, *shown, trim)

    @cached_property
    def grid(self) -> Ints:
        return self.layout.cells[
            self.page, self.rows.start : self.rows.stop, self.columns.start : self.columns.stop
        ]

    @cached_property
    def states(self) -> Ints:
        """The state in each cell on view, in reading order; negative where there is none."""
        return self.grid.ravel()

    @property
    def width(self) -> int:
        return len(self.columns) * self.cell_width - self.trim

    @property
    def height(self) -> int:
        return len(self.rows) * self.cell_height

    @property
    def is_whole(self) -> bool:
        return self.grid.shape == self.layout.cells.shape[1:]

    @property
    def inner_width(self) -> int:
        """Wide cells are set apart by a gap."""
        return self.cell_width - (self.cell_width >= 7)

    @property
    def inner_height(self) -> int:
        return self.cell_height - (self.cell_height >= 4 and len(self.rows) > 1)

    def cell_of(self, state: int) -> int | None:
        page, row, column = self.layout.places.get(state, (-1, 0, 0))
        if page != self.page or row not in self.rows or column not in self.columns:
            return None
        return (row - self.rows.start) * len(self.columns) + column - self.columns.start


@dataclass
class Content:
    """For each cell on view: its style, its text, and lines above (-1) and below (+1) that."""

    styles: Ints
    texts: list[str] | None = None
    emphasis: Ints | None = None  # for the text alone
    shades: Ints | None = None  # for cells with no text
    extra: dict[int, list[str]] = field(default_factory=dict)
    marks: dict[int, str] = field(default_factory=dict)  # text for a few cells, in place of theirs


def levels(values: Floats, scale: float) -> Ints:
    """Heat, by square root so that small values still show."""
    ratio = np.where(np.isnan(values), 0.0, values / scale)
    found: Ints = np.copysign(
        np.floor(np.sqrt(np.minimum(np.abs(ratio), 1.0)) * (s.LEVELS - 0.4) + 0.8), ratio
    ).astype(np.int64)
    return found


def number_width(cell_width: int, scale: float, signed: bool) -> int:
    """How wide numbers may be in such a cell, or 0 if they would say too little."""
    width = cell_width - 1
    needed = (len(f"{scale:.0f}") + signed if scale < 1e3 else 4) if scale > 1 else 2 if scale >= 0.8 else 3
    return min(width, 8) if width >= needed else 0


def heat_content(
    window: Window,
    values: Floats,
    live: Flags,
    scale: float,
    *,
    signed: bool = True,
    missing: str = "",
    glow: bool = False,
    whole: bool = False,
    prefixes: Mapping[int, str] | None = None,
) -> Content:
    """Values by state as heat, with numbers where they fit. NaN is written as `missing`."""
    states = window.states
    shown, here = (states >= 0) & live[states], values[states]
    heat = np.where(shown, levels(here, scale), 0)
    content = Content(np.where(shown, (s.GLOW if glow else s.HEAT) + (heat << 8), s.BACK))
    width = number_width(window.cell_width, scale, signed)
    if not width:
        content.shades = heat
        if missing:
            content.marks = dict.fromkeys(np.flatnonzero(shown & np.isnan(here)).tolist(), "?")
        return content

    narrow = width < 4  # then a minus may take the gap: it sets numbers apart just as well
    lead = (len(str(int(scale * 0.99))) if scale > 1 else 0) + (signed and not narrow)
    lead = max(lead, scale > 0.5 and not narrow)  # places before the point
    decimals = 0 if whole else max(min(width - 1 - lead, 3 if width < 8 and scale > 0.5 else 4), 1)
    used = width if whole else min(width, lead + 1 + decimals)
    room = window.inner_width - (window.inner_width - used) // 2
    missing = missing if len(missing) <= width else missing[:3] if width >= 3 else "?" * bool(missing)
    content.texts = texts = []
    gaps = narrow & ~((np.arange(len(states)) % len(window.columns) == 0) & bool(window.trim))
    for state, value, wanted, gap in zip(*(a.tolist() for a in (states, here, shown, gaps)), strict=True):
        fits = min(width + (value < 0 and gap), room)
        text = missing if math.isnan(value) else in_width(value, fits, decimals)
        if prefixes and len(text) < fits:
            text = prefixes.get(state, "") + text
        texts.append(text.rjust(room) if wanted else "")
    return content


def draw_map(canvas: Canvas, x: int, y: int, window: Window, content: Content) -> None:
    rows, columns = window.grid.shape
    width, height, states = window.inner_width, window.inner_height, window.states
    walls = states == WALL
    style = np.where(walls, s.WALL, np.where(states == VOID, s.BACK, content.styles))

    # Indexed by cell, then line and column within it.
    glyphs = np.full((len(states), window.cell_height, window.cell_width), SPACE, np.uint32)
    styles = np.zeros(glyphs.shape, np.uint32)
    styles[:, :height, :width] = style[:, None, None]
    if content.shades is not None:
        glyphs[:, :height, :width] = (s.SHADE + content.shades)[:, None, None]
    middle = height // 2
    for offset, texts in ({0: content.texts} | content.extra).items():
        if texts and 0 <= middle + offset < height:
            line = "".join([text.ljust(width)[:width] for text in texts])
            glyphs[:, middle + offset, :width] = glyphs_of(line).reshape(-1, width)
    for cell, mark in content.marks.items():
        gap = window.trim * (width == window.cell_width)
        glyphs[cell, middle, :width] = glyphs_of(" " * gap + centred(mark, width - gap))
    glyphs[walls, :height, :width] = ord("#")
    if content.emphasis is not None:
        inked = (glyphs[:, middle] != SPACE) & (style != s.BACK)[:, None]
        styles[:, middle] |= (content.emphasis[:, None] * inked).astype(np.uint32)
    for row, column in window.layout.fences:
        if row in window.rows and column in window.columns and window.cell_width > 1:
            cell = (row - window.rows.start) * columns + column - window.columns.start
            free = (glyphs[cell, :, -1] == SPACE) | (content.shades is not None and cell not in content.marks)
            glyphs[cell, free, -1] = ord("│")

    shape, size = (rows, columns, *glyphs.shape[1:]), (window.height, window.width + window.trim)
    first = window.trim * (width == window.cell_width)
    blocks = (cells.reshape(shape).swapaxes(1, 2).reshape(size) for cells in (glyphs, styles))
    canvas.paste(x, y, *(block[:, first : first + window.width] for block in blocks))
    canvas.spots.append(Spot(Rect(x, y, window.width, window.height), states=window.grid))


def centred(text: str, width: int) -> str:
    """Exactly `width` cells."""
    cells = spaced(text[:width] if width < 3 and text.isascii() else clip(text, width))
    return (" " * ((width - len(cells) + 1) // 2) + cells).ljust(width)


def corner_labels(window: Window, labels: Sequence[str]) -> list[str]:
    gap = " " * (TRIMMABLE <= window.cell_width == window.inner_width)
    fitted = (gap + labels[state] if state >= 0 else "" for state in window.states.tolist())
    return [spaced(text) if len(spaced(text)) <= window.inner_width else "" for text in fitted]


def draw_legend(canvas: Canvas, x: int, y: int, low: float, high: float, cells: int = 12) -> int:
    """The heat scale from `low` to `high`. Returns the column after it."""
    x = canvas.write(x, y, f" {brief(float(f'{low:.3g}'))} ", s.DIM)
    heat = levels(np.linspace(low, high, cells), max(-low, high))[None, :]
    canvas.paste(x, y, (s.SHADE + heat).astype(np.uint32), (s.HEAT + (heat << 8)).astype(np.uint32))
    return canvas.write(x + cells, y, f" {brief(float(f'{high:.3g}'))} ", s.DIM)
