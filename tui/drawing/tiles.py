"""A map as tiles: one for each state, with gutters both ways, and a foot that marks what a step did to it."""

import math
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints, Layout
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import SPACE, Canvas, Cells, Rect, Spot, glyphs_of
from tdlab.tui.drawing.colour_scale import levels
from tdlab.tui.drawing.glyphs import centred
from tdlab.tui.drawing.numbers import NOTHING, brief, in_width

UP, DOWN = "▲", "▼"


@dataclass(frozen=True)
class Window:
    """The part of a layout that is on view, and the columns and rows from one tile to the next."""

    layout: Layout
    pitch_x: int
    pitch_y: int
    page: int
    rows: range
    columns: range

    @classmethod
    @lru_cache(maxsize=16)
    def around(
        cls, layout: Layout, state: int, width: int, height: int, pitch_x: int, pitch_y: int
    ) -> Window:
        """As much as fits, holding `state`. It pans half a window at a time, so it is mostly still."""

        def span(place: int, total: int, fits: int) -> range:
            fits = max(1, min(fits, total))
            stride = max(1, fits // 2)
            first = max(0, min(place // stride * stride - (fits - stride) // 2, total - fits))
            return range(first, first + fits)

        page, row, column = layout.places.get(state, (0, 0, 0))
        _, rows, columns = layout.cells.shape
        shown = span(row, rows, height // pitch_y), span(column, columns, (width + 1) // pitch_x)
        return cls(layout, pitch_x, pitch_y, page, *shown)

    @cached_property
    def grid(self) -> Ints:
        return self.layout.cells[
            self.page, self.rows.start : self.rows.stop, self.columns.start : self.columns.stop
        ]

    @cached_property
    def states(self) -> Ints:
        """The state in each cell on view, in reading order; negative where there is none."""
        return self.grid.ravel()

    @cached_property
    def tile_width(self) -> int:
        return max(1, self.pitch_x - 1)

    @cached_property
    def tile_height(self) -> int:
        """Its rows of text. The foot, in the upper half of one more, leaves the gutter."""
        return max(1, self.pitch_y - 1)

    @cached_property
    def middle(self) -> int:
        return self.tile_height // 2

    @property
    def width(self) -> int:
        return len(self.columns) * self.pitch_x - 1

    @property
    def height(self) -> int:
        return len(self.rows) * self.pitch_y

    @property
    def is_whole(self) -> bool:
        return self.grid.shape == self.layout.cells.shape[1:]

    def cell_of(self, state: int) -> int | None:
        page, row, column = self.layout.places.get(state, (-1, 0, 0))
        if page != self.page or row not in self.rows or column not in self.columns:
            return None
        return (row - self.rows.start) * len(self.columns) + column - self.columns.start

    def tile(self, x: int, y: int, cell: int) -> Rect:
        """Its rows of text, on a map drawn at x, y."""
        row, column = divmod(cell, len(self.columns))
        return Rect(x + column * self.pitch_x, y + row * self.pitch_y, self.tile_width, self.tile_height)


@dataclass
class Tiles:
    """What each cell on view shows."""

    colours: Ints
    inks: Ints  # with attributes
    lines: dict[int, list[str]] = field(
        default_factory=dict
    )  # by row of the tile: as many cells as it is wide
    shades: Ints | None = None  # levels, for tiles with no text
    change: Floats | None = None  # NaN where there was no update
    planned: Flags | None = None
    aside: Flags | None = None  # what moved is not the number on the tile
    borrowed: Flags | None = None
    chosen: int | None = None

    @classmethod
    def plain(cls, window: Window, colour: int = s.TILE) -> Tiles:
        return cls(np.where(window.states >= 0, colour, s.BACK), np.zeros(len(window.states), np.int64))

    def put(
        self, window: Window, cell: int | None, text: str, ink: int | None = None, row: int | None = None
    ) -> None:
        """Centred text for one cell, if it is on view."""
        if cell is not None:
            blank = [" " * window.tile_width] * len(self.colours)
            self.lines.setdefault(window.middle if row is None else row, blank)[cell] = centred(
                text, window.tile_width
            )
            self.inks[cell] = self.inks[cell] if ink is None else ink


def digits_needed(scale: float) -> int:
    """The narrowest tile in which numbers of this size say enough."""
    return 3 if 0.3 <= scale < 100 else 4


@lru_cache(maxsize=4096)
def tile_number(value: float, width: int, decimals: int, missing: str = "?") -> str:
    """Only zero reads as 0."""
    places = max(decimals, 1) if abs(value) < 0.95 else decimals
    return missing if value != value else in_width(value, width, places) if value else "0"


def number_texts(values: Floats, width: int, scale: float, missing: str = "", finer: int = 0) -> list[str]:
    """One for each value, lined up on their points, with `finer` more places than a screen needs."""
    whole = len(str(int(scale * 0.99))) if scale > 1 else 0
    wanted = max(0, 3 - whole) if whole else 2 + max(0, min(2, -math.floor(math.log10(scale * 3))))
    wanted += finer or (1 if width >= wanted + 6 and not whole else 0)
    decimals = max(0, min(wanted, width - whole - 1 - (1 if whole and width > 3 else 0)))
    room = width - (width - min(width, whole + decimals + 2)) // 2
    missing = missing if len(missing) <= width else "?"
    texts = (tile_number(value, width, decimals, missing) for value in values.tolist())
    return [text.rjust(room).ljust(width) for text in texts]


def heat_tiles(
    window: Window,
    values: Floats,
    live: Flags,
    scale: float,
    missing: str = "",
    zero: int = s.HEAT,
    finer: int = 0,
) -> Tiles:
    """Values by state as colour, with numbers where they fit. NaN is written as `missing`."""
    states = window.states
    shown = (states >= 0) & live[states]
    here = np.where(shown, values[states], np.nan)
    heat = levels(here, scale)
    tiles = Tiles.plain(window, s.END)
    tiles.colours[shown], tiles.inks[here == 0] = zero + heat[shown], s.FAINT
    if window.tile_width >= digits_needed(scale):
        texts, blank = number_texts(here, window.tile_width, scale, missing, finer), " " * window.tile_width
        tiles.lines[window.middle] = [
            text if wanted else blank for text, wanted in zip(texts, shown.tolist(), strict=True)
        ]
    else:
        tiles.shades = heat
        for cell in np.flatnonzero(shown & np.isnan(here)).tolist() if missing else ():
            tiles.put(window, cell, "?")
    return tiles


def draw_tiles(canvas: Canvas, x: int, y: int, window: Window, tiles: Tiles) -> None:
    width, height, there = window.tile_width, window.tile_height, tiles.colours != s.BACK

    # Indexed by cell, then row and column within it.
    glyphs = np.full((len(there), window.pitch_y, window.pitch_x), SPACE, np.uint32)
    styles = np.zeros(glyphs.shape, np.uint32)
    styles[:, :height, :width] = (s.on(tiles.colours) | tiles.inks)[:, None, None]
    for row, texts in tiles.lines.items():
        if 0 <= row < height:
            glyphs[:, row, :width] = glyphs_of("".join(texts)).reshape(-1, width)
    bare = there & (glyphs[:, :height, :width] == SPACE).all(axis=(1, 2))
    shades = np.zeros(len(there), np.int64) if tiles.shades is None else tiles.shades
    if window.pitch_y > 1:
        glyphs[bare, :height, :width] = (s.SHADE + shades[bare])[:, None, None]
        glyphs[there, height, :width], styles[:, height, :width] = ord(s.FOOT), tiles.colours[:, None]
    else:
        _flatten(window, tiles, glyphs[:, 0], styles[:, 0], bare, shades)

    rows, columns = window.grid.shape
    shape, size = (rows, columns, *glyphs.shape[1:]), (window.height, columns * window.pitch_x)
    canvas.paste(
        x,
        y,
        *(
            cells.reshape(shape).swapaxes(1, 2).reshape(size)[:, : size[1] - (1 if window.pitch_x > 2 else 0)]
            for cells in (glyphs, styles)
        ),
    )
    for row, column in window.layout.fences:
        if row in window.rows and column in window.columns[:-1]:
            tile = window.tile(x, y, (row - window.rows.start) * columns + column - window.columns.start)
            canvas.fill(Rect(tile.right, tile.y, 1, window.pitch_y), "┃", s.DIM)
    draw_marks(canvas, x, y, window, tiles)
    canvas.spots.append(Spot(Rect(x, y, window.width + 1, window.height), states=window.grid))


def _flatten(window: Window, tiles: Tiles, glyphs: Cells, styles: Cells, bare: Flags, shades: Ints) -> None:
    """One row has no foot. Low blocks leave the gutter, and text has no grey, which would form bars."""
    width, grey = window.tile_width, np.isin(tiles.colours, (s.TILE, s.END, s.HEAT, s.GLOW))
    if width == 1:  # the smallest square is two cells wide, and leaves no gutter
        glyphs[bare], styles[:, 1] = (s.SHADE + shades[bare])[:, None], styles[:, 0]
    else:
        glyphs[bare, :width], styles[bare, :width] = (
            (s.BLOCK + shades[bare])[:, None],
            tiles.colours[bare, None],
        )
    if tiles.shades is None or width == 1:
        glyphs[grey & bare, :width] = glyphs_of(centred("·", width))
        styles[grey & bare] = (
            s.LINE if tiles.shades is None else s.on(tiles.colours[grey & bare, None]) | s.LINE
        )
    if tiles.shades is None:
        styles[grey & ~bare] = tiles.inks[grey & ~bare, None]


def draw_marks(canvas: Canvas, x: int, y: int, window: Window, tiles: Tiles) -> None:
    if tiles.chosen is not None:
        frame(canvas, window.tile(x, y, tiles.chosen))
    if tiles.change is None:
        return
    nowhere = np.zeros(len(tiles.colours), np.bool_)
    change = tiles.change
    planned, borrowed, aside = (
        nowhere if flags is None else flags for flags in (tiles.planned, tiles.borrowed, tiles.aside)
    )
    updated = np.isfinite(change) & ~(planned & (change == 0))
    if window.pitch_y == 1 and updated.sum() > len(updated) / 2:  # marks on all would only hide the map
        updated = nowhere
    for cell in np.flatnonzero(updated | borrowed).tolist():
        moved = float(change[cell]) if updated[cell] else None
        if window.pitch_y > 1:
            _mark_foot(canvas, window.tile(x, y, cell), moved, planned[cell], borrowed[cell], aside[cell])
        else:
            _mark_whole(canvas, window.tile(x, y, cell), moved)


def direction(change: float) -> str:
    return UP if change > NOTHING else DOWN if change < -NOTHING else ""


def _mark_whole(canvas: Canvas, tile: Rect, change: float | None) -> None:
    """A tile with no foot turns violet if it was updated, and else white."""
    colour = s.AGENT if change is None else s.CREDIT
    text = canvas.text_at(tile).strip(" ·") or direction(change or 0)
    canvas.paste_text(tile.x, tile.y, centred(text, tile.width), s.on(colour) | s.BOLD)
    if tile.width == 1:
        canvas.write(tile.right, tile.y, " ", s.on(colour))


def _mark_foot(
    canvas: Canvas, tile: Rect, change: float | None, planned: bool, borrowed: bool, aside: bool
) -> None:
    """Violet under what was updated, with the way that it went, and white under what was borrowed from."""
    way = direction(change or 0)
    foot = Rect(tile.x, tile.bottom, tile.width, 1)
    if borrowed:
        canvas.fill(foot, s.BORROWED, s.AGENT)
    if change is None:
        return
    own = foot._replace(width=(foot.width + 1) // 2) if borrowed else foot
    canvas.fill(own, s.PLANNED if planned else s.UPDATED, s.CREDIT | s.BOLD)
    if way and aside:
        canvas.fill(own.inset((own.width - 1) // 2) if planned else own, way, s.CREDIT | s.BOLD)
    elif tile.height >= 3 and tile.width >= 7 and not planned:
        size = abs(change)
        amount = f"{way} {in_width(size, 5, 3) if size >= 5e-4 else brief(float(f'{size:.0e}'))}"
        canvas.paste_text(
            tile.x, tile.bottom - 1, centred(amount if way else "same", tile.width), s.on(s.CREDIT) | s.BOLD
        )
    elif way and not _write_beside(canvas, tile, way):
        canvas.fill(own, way, s.CREDIT | s.BOLD)


def _write_beside(canvas: Canvas, tile: Rect, way: str) -> bool:
    """Beside the tile's number, if there is room. Beside an arrow it would read as another."""
    row = tile.y + tile.height // 2
    text = canvas.text_at(tile._replace(y=row))
    if not any(map(str.isdigit, text)):
        return False
    if text[0] == " ":
        canvas.restyle(tile.right - len(text.lstrip()) - 1, row, way, s.BOLD)
    elif text[-1] == " ":
        canvas.restyle(tile.x + len(text.rstrip()), row, way, s.BOLD)
    return " " in text


def frame(canvas: Canvas, tile: Rect) -> None:
    """Beside the tile, so that its colour still shows."""
    canvas.fill(Rect(tile.x - 1, tile.y, 1, tile.height), "▐", s.CHOSEN)
    canvas.fill(Rect(tile.right, tile.y, 1, tile.height), "▌", s.CHOSEN)


def draw_scale(canvas: Canvas, x: int, y: int, low: float, high: float, cells: int) -> int:
    """The colours from `low` to `high`. Returns the column after them."""
    x = canvas.write(x, y, f"{brief(float(f'{low:.2g}'))} ", s.DIM)
    heat = levels(np.linspace(low, high, cells), max(-low, high))[None, :]
    canvas.paste(x, y, (s.BLOCK + heat).astype(np.uint32), (s.HEAT + heat).astype(np.uint32))
    return canvas.write(x + cells, y, f" {brief(float(f'{high:.2g}'))}", s.DIM)
