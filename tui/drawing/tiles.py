"""Drawing a map as tiles, one for each state.

Tiles that hold numbers are separated by gaps: a column to the right, and half a row below. The upper half
of that row is the tile's *foot*, which turns violet when its estimate is updated. Tiles that are too small
for numbers touch instead, and form a heat map.
"""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import SPACE, Canvas, Cells, ClickTarget, Rect, glyphs_of
from tdlab.tui.drawing.colour_scale import ColourScale
from tdlab.tui.drawing.glyphs import centred
from tdlab.tui.drawing.numbers import NOTHING, in_width
from tdlab.tui.drawing.tile_numbers import digits_needed, number_texts, without_false_zero
from tdlab.tui.drawing.window import Window

UP = "▲"
DOWN = "▼"
_IS_WALL = np.isin(np.arange(s.INK_BITS + 1), (s.WALL, s.DIM_WALL))  # This is indexed by colour.
_ROOM_FOR_AMOUNT = (7, 3)  # A tile of this width and height also says by how much its estimate moved.


@dataclass
class Tiles:
    """What each cell of a window shows. Every array is indexed by cell."""

    colours: Ints
    inks: Ints  # The style of the text, without its paper.
    lines: dict[int, list[str]] = field(default_factory=dict)  # For a row of the tile, each cell's text.
    shades: Ints | None = None  # The colour levels, if the tiles have no numbers.
    change: Floats | None = None  # How far each estimate moved. It is NaN where no update is to be marked.
    borrowed: Flags | None = None  # Whether the target of this step's update used the cell's estimate.
    chosen: int | None = None  # The cell that the user has selected.
    foot_labels: dict[int, str] = field(default_factory=dict)  # Text that takes the place of a cell's foot.
    banners: list[tuple[range, str]] = field(default_factory=list)  # Text across neighbouring cells.

    @classmethod
    def plain(cls, window: Window, colour: int = s.TILE) -> Tiles:
        """Return blank tiles of one colour, for the cells that hold a state."""
        return cls(np.where(window.has_state, colour, s.BACK), np.zeros(len(window.states), np.int64))

    def copy(self) -> Tiles:
        """Return tiles with the same colours and texts, which can be changed freely. They have no marks."""
        lines = {row: list(texts) for row, texts in self.lines.items()}
        shades = None if self.shades is None else self.shades.copy()
        return Tiles(self.colours.copy(), self.inks.copy(), lines, shades)

    def put(
        self, window: Window, cell: int | None, text: str, ink: int | None = None, row: int | None = None
    ) -> None:
        """Centre text in a row of a cell, by default the middle one. A cell of None is ignored."""
        if cell is None:
            return
        if row is None:
            row = window.middle
        if row not in self.lines:
            self.lines[row] = [" " * window.tile_width] * len(self.colours)
        self.lines[row][cell] = centred(text, window.tile_width)
        if ink is not None:
            self.inks[cell] = ink

    def text(self, window: Window, cell: int) -> str:
        """Return the text in the middle row of a cell."""
        line = self.lines.get(window.middle)
        return line[cell].strip() if line else ""


def heat_tiles(
    window: Window,
    values: Floats,
    live: Flags,
    scale: ColourScale,
    missing: str = "",
    zero: int = s.HEAT,
    finer: int = 0,
) -> Tiles:
    """Return tiles that show each state's value as a colour, and as a number if that fits.

    Only the states that are `live` have a value. `zero` is the colour of 0, and so picks the ramp of colours.
    NaN is written as `missing`.
    """
    has_value = window.has_state & live[window.states]
    cell_values = np.where(has_value, values[window.states], np.nan)
    heat = scale.levels(cell_values)
    tiles = Tiles.plain(window, s.END)
    tiles.colours[has_value] = zero + heat[has_value]
    tiles.inks[cell_values == 0] = s.FAINT
    if not window.touching and window.tile_width >= digits_needed(scale.largest):
        texts = number_texts(cell_values, window.tile_width, scale.largest, missing, finer)
        blank = " " * window.tile_width
        tiles.lines[window.middle] = [
            without_false_zero(text, value) if is_shown else blank
            for text, value, is_shown in zip(texts, cell_values.tolist(), has_value.tolist(), strict=True)
        ]
        return tiles
    tiles.shades = heat
    if missing:
        for cell in np.flatnonzero(has_value & np.isnan(cell_values)).tolist():
            tiles.put(window, cell, "?")
    return tiles


def draw_tiles(canvas: Canvas, x: int, y: int, window: Window, tiles: Tiles) -> None:
    """Draw a map with its top left corner at column `x` and row `y`, and let a click select its states."""
    canvas.paste(x, y, *_picture(_Appearance.of(window, tiles)))
    _draw_fences(canvas, x, y, window)
    for cells, text in tiles.banners:
        first = window.tile(x, y, cells[0])
        width = window.tile(x, y, cells[-1]).right - first.x
        style = s.on(int(tiles.colours[cells[0]])) | s.BOLD
        canvas.fill(first._replace(width=width), " ", style)
        if window.has_feet:
            canvas.fill(Rect(first.x, first.bottom, width, 1), s.FOOT, int(tiles.colours[cells[0]]))
        canvas.paste_text(first.x, first.y + window.middle, centred(text, width), style)
    for cell, text in tiles.foot_labels.items():
        tile = window.tile(x, y, cell)
        style = s.on(int(tiles.colours[cell])) | s.BOLD
        canvas.paste_text(tile.x, tile.bottom, centred(text, tile.width), style)
    draw_marks(canvas, x, y, window, tiles)
    area = Rect(x, y, len(window.columns) * window.pitch_x, window.height)
    canvas.click_targets.append(ClickTarget(area, states=window.grid))


@dataclass(frozen=True)
class _Appearance:
    """A map's tiles as the key of a cache. Two are equal if their pictures would be the same."""

    window: Window
    contents: tuple[object, ...]
    tiles: Tiles = field(compare=False)

    @classmethod
    def of(cls, window: Window, tiles: Tiles) -> _Appearance:
        shades = None if tiles.shades is None else tiles.shades.tobytes()
        lines = [(row, "".join(texts)) for row, texts in tiles.lines.items()]
        return cls(window, (tiles.colours.tobytes(), tiles.inks.tobytes(), shades, *lines), tiles)


@lru_cache(maxsize=32)
def _picture(appearance: _Appearance) -> tuple[Cells, Cells]:
    """Return a map's characters and styles. They are cached, as many maps stay the same between frames."""
    window = appearance.window
    glyphs, styles = _render(window, appearance.tiles)
    return _join(window, glyphs), _join(window, styles)


def _render(window: Window, tiles: Tiles) -> tuple[Cells, Cells]:
    """Return the tiles' characters and styles, indexed by cell and then by row and column within it."""
    width = window.tile_width
    height = window.tile_height
    colours = tiles.colours
    is_drawn = colours != s.BACK
    if window.touching:  # Two greys alternate, so that empty tiles can still be counted.
        colours = np.where(window.odd_cells & _is_empty_grey(colours), s.BAND, colours)

    glyphs = np.full((len(colours), window.pitch_y, window.pitch_x), SPACE, np.uint32)
    styles = np.zeros(glyphs.shape, np.uint32)
    styles[:, :height, :width] = (s.on(colours) | tiles.inks)[:, None, None]
    for row, texts in tiles.lines.items():
        if 0 <= row < height:
            glyphs[:, row, :width] = glyphs_of("".join(texts)).reshape(-1, width)

    # A tile with no text holds a character that stands for its colour, on terminals that have none.
    is_blank = is_drawn & (glyphs == SPACE).all(axis=(1, 2))
    shades = np.zeros(len(colours), np.int64) if tiles.shades is None else tiles.shades
    fillers = np.where(_IS_WALL[colours], ord(s.SOLID), s.SHADE + shades)
    np.copyto(glyphs[:, :height, :width], fillers[:, None, None], "unsafe", where=is_blank[:, None, None])
    if not (window.touching or window.has_feet):
        is_floor = is_blank & ~_IS_WALL[colours]  # Walls may join up.
        _separate_single_rows(window, tiles, glyphs[:, 0], styles[:, 0], is_floor, shades)
    if window.has_feet:
        np.copyto(glyphs[:, height, :width], ord(s.FOOT), where=is_drawn[:, None])
        styles[:, height, :width] = colours[:, None]
    return glyphs, styles


def _is_empty_grey(colours: Ints) -> Flags:
    """Return which of the colours are that of a tile with nothing to show."""
    is_grey: Flags = (colours == s.TILE) | (colours == s.HEAT) | (colours == s.GLOW)
    return is_grey


def _separate_single_rows(
    window: Window, tiles: Tiles, glyphs: Cells, styles: Cells, is_blank: Flags, shades: Ints
) -> None:
    """Keep tiles apart that are one row high, and so have no gap below them.

    In a map with no numbers, they become blocks that are a little lower than a row. In one with numbers,
    grey tiles lose their paper, which would join them into bars.
    """
    width = window.tile_width
    is_grey = _is_empty_grey(tiles.colours) | (tiles.colours == s.END)
    if width == 1:  # The smallest square is two columns wide, so it takes the gap as well.
        glyphs[is_blank] = (s.SHADE + shades[is_blank])[:, None]
        styles[:, 1] = styles[:, 0]
        return
    if tiles.shades is not None:
        glyphs[is_blank, :width] = (s.BLOCK + shades[is_blank])[:, None]
        styles[is_blank, :width] = tiles.colours[is_blank, None]
    else:
        glyphs[is_grey & is_blank, :width] = glyphs_of(centred("·", width))
        styles[is_grey & is_blank] = s.LINE
        styles[is_grey & ~is_blank] = tiles.inks[is_grey & ~is_blank, None]


def _join(window: Window, cells: Cells) -> Cells:
    """Lay out an array that is indexed by cell, row and column as one picture."""
    rows, columns = window.grid.shape
    by_row = cells.reshape(rows, columns, window.pitch_y, window.pitch_x).swapaxes(1, 2)
    picture = by_row.reshape(window.height, columns * window.pitch_x)
    return picture if window.pitch_x <= 2 else picture[:, : window.width]


def _draw_fences(canvas: Canvas, x: int, y: int, window: Window) -> None:
    """Draw the thin walls that stand between two tiles."""
    for row, column in window.layout.fences:
        cell = window.cell_at(row, column)
        if cell is None or column == window.columns[-1]:
            continue
        tile = window.tile(x, y, cell)
        for line in range(tile.y, tile.y + window.pitch_y):
            canvas.restyle(tile.x + window.pitch_x - 1, line, "█", s.WALL)


def inside_fence(window: Window, x: int, y: int, cell: int) -> Rect:
    """Return the area of a cell's text, without the column that a fence takes from a touching tile."""
    tile = window.tile(x, y, cell)
    row, column = divmod(cell, len(window.columns))
    has_fence = window.touching and (window.rows[row], window.columns[column]) in window.layout.fences
    return tile._replace(width=tile.width - 1) if has_fence else tile


def draw_marks(canvas: Canvas, x: int, y: int, window: Window, tiles: Tiles) -> None:
    """Mark the selected tile, the tiles that were updated, and those whose estimates the update used."""
    if tiles.chosen is not None:
        frame(canvas, window.tile(x, y, tiles.chosen))
    if tiles.borrowed is not None and window.has_feet:
        for cell in np.flatnonzero(tiles.borrowed).tolist():
            tile = window.tile(x, y, cell)
            if cell not in tiles.foot_labels:
                canvas.fill(Rect(tile.x, tile.bottom, tile.width, 1), s.BORROWED, s.AGENT)
    if tiles.change is None:
        return
    for cell in np.flatnonzero(np.isfinite(tiles.change)).tolist():
        tile = window.tile(x, y, cell)
        if window.touching:
            _mark_inside(canvas, tile)
        elif window.has_feet:
            _mark_foot(canvas, tile, float(tiles.change[cell]))
        else:
            text = canvas.text_at(tile).strip(" ·")
            canvas.paste_text(tile.x, tile.y, centred(text, tile.width), s.on(s.CREDIT) | s.BOLD)


def _mark_inside(canvas: Canvas, tile: Rect) -> None:
    """Draw a violet bar along the bottom of a tile that has no foot, or else mark the text that is there."""
    row = tile.bottom - 1
    left_margin = 1 if tile.width >= 3 else 0
    text = canvas.text_at(tile._replace(y=row))
    if tile.width >= 3 and not text.isspace():
        mark_centre(canvas, tile, row)
        return
    for offset in range(left_margin, tile.width - 1):  # The last column keeps neighbours' bars apart.
        if text[offset] == " ":
            canvas.restyle(tile.x + offset, row, s.UPDATED_INSIDE, s.CREDIT)


def mark_centre(canvas: Canvas, tile: Rect, row: int) -> None:
    """Mark an update where there is no room for a bar, by putting a row's middle character on violet."""
    centre = Rect(tile.x + tile.width // 2, row, 1, 1)
    canvas.paste_text(centre.x, row, canvas.text_at(centre), s.on(s.CREDIT) | s.BOLD | s.UNDERLINE)


def _mark_foot(canvas: Canvas, tile: Rect, change: float) -> None:
    """Turn a tile's foot violet. A large tile also says how far its estimate moved."""
    foot = Rect(tile.x, tile.bottom, tile.width, 1)
    label = canvas.text_at(foot)
    if label.isspace():
        canvas.fill(foot, s.UPDATED, s.CREDIT | s.BOLD)
    else:
        canvas.paste_text(foot.x, foot.y, label, s.on(s.CREDIT) | s.BOLD)

    least_width, least_height = _ROOM_FOR_AMOUNT
    if direction(change) and tile.width >= least_width and tile.height >= least_height:
        amount = in_width(abs(change), 5, 3) if abs(change) >= 0.001 else "<.001"
        text = centred(f"{direction(change)} {amount}", tile.width)
        canvas.paste_text(tile.x, tile.bottom - 1, text, s.on(s.CREDIT) | s.BOLD)


def direction(change: float) -> str:
    """Return a triangle that points the way that a number moved, or nothing if it did not move."""
    if change > NOTHING:
        return UP
    if change < -NOTHING:
        return DOWN
    return ""


def frame(canvas: Canvas, tile: Rect) -> None:
    """Show that a tile is selected, with a line on each side, so that its own colour stays visible."""
    for row in range(tile.y, tile.bottom):
        canvas.restyle(tile.x - 1, row, "▐", s.CHOSEN)
        canvas.restyle(tile.right, row, "▌", s.CHOSEN)
