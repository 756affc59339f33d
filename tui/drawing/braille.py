"""Lines made of braille dots, which divide each cell into two columns and four rows."""

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Cells, Rect

BLANK_PATTERN = 0x2800  # The code of a braille character is this, plus a bit for each of its dots.
DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint32)
DOTS_DOWN, DOTS_ACROSS = DOT_BITS.shape

MOST_POINTS_PER_DOT = 4  # A line with more points than this is averaged before it is traced.
SAMPLE_SPACING = 0.9  # In dots. It is under one, so that a line has no gaps.


def trace_line(xs: Floats, ys: Floats, area: Rect, dotted: bool = False) -> Cells:
    """Return the bits of the dots, in each cell of `area`, of a line through these points.

    The points are measured in dots from the area's top left. One that is not finite breaks the line.
    """
    width = area.width * DOTS_ACROSS
    height = area.height * DOTS_DOWN
    dots = np.zeros((height, width), np.bool_)
    if len(xs) > MOST_POINTS_PER_DOT * width:
        xs, ys = _mean_in_each_column(xs, ys)
    if len(xs):
        # A point that is very far out of sight would need very many samples, so it is brought nearer.
        ys = np.where(np.isfinite(ys), np.clip(ys, -4 * height, 5 * height), np.nan)
        columns, rows = _sample_along(xs, ys)
        in_sight = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        dots[rows[in_sight].astype(np.int64), columns[in_sight].astype(np.int64)] = True
    if dotted:
        dots[:, 1::2] = False
    return _pack_into_cells(dots, area)


def _mean_in_each_column(xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
    """Replace the points in each column of dots with one point at their mean height."""
    columns = np.rint(xs).astype(np.int64).clip(0)
    counts = np.bincount(columns)
    occupied = np.flatnonzero(counts)
    return occupied.astype(np.float64), np.bincount(columns, ys)[occupied] / counts[occupied]


def _sample_along(xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
    """Return the column and row of every dot that a line through these points passes through."""
    lengths = np.maximum(np.abs(np.diff(xs)), np.abs(np.diff(ys)))
    lengths = np.fmax(lengths, 1e-9)  # A broken segment's length is NaN, which counts as nothing.
    distances = np.concatenate([[0.0], np.cumsum(lengths)])
    samples = np.concatenate([np.arange(0, distances[-1], SAMPLE_SPACING), distances])
    return np.rint(np.interp(samples, distances, xs)), np.rint(np.interp(samples, distances, ys))


def _pack_into_cells(dots: Flags, area: Rect) -> Cells:
    """Add up the bits of the dots that are set in each cell."""
    dots_by_cell = dots.reshape(area.height, DOTS_DOWN, area.width, DOTS_ACROSS).astype(np.uint32)
    bits: Cells = np.einsum("aibj,ij->ab", dots_by_cell, DOT_BITS)
    return bits


def overlay_line(canvas: Canvas, area: Rect, bits: Cells, ink: int, colour_every: int) -> None:
    """Add a traced line to the dots that are already in `area`.

    A cell has only one colour. Where this line shares cells with an earlier one, it colours only one column
    in `colour_every`, so that both stay visible. It simply covers the grey line of the true values.
    """
    region = np.s_[area.y : area.bottom, area.x : area.right]
    glyphs = canvas.glyphs[region]
    styles = canvas.styles[region]
    on_line = bits > 0
    has_dots = glyphs >> 8 == BLANK_PATTERN >> 8
    is_shared = has_dots & (styles & s.INK_BITS != s.TRUTH)
    glyphs[on_line] = (np.where(is_shared, glyphs, BLANK_PATTERN) | bits)[on_line]

    has_turn = np.arange(area.width) % colour_every == 0
    to_colour = on_line & (has_turn | ~is_shared)
    styles[to_colour] = styles[to_colour] & s.PAPER_BITS | ink


def draw_dots(
    canvas: Canvas, area: Rect, shares: Floats, inks: Ints | int, dotted: bool = False, stepped: bool = False
) -> None:
    """Draw a curve across the whole area, at these fractions of its height, over whatever was there.

    If it is `stepped`, each value is a level stretch instead of a point that is joined to the next.
    """
    width = area.width * DOTS_ACROSS
    height = area.height * DOTS_DOWN
    if stepped and len(shares) < width:
        shares = shares[np.arange(width) * len(shares) // width]
    xs = (np.arange(len(shares)) + 0.5) * width / len(shares) - 0.5
    ys = (1 - shares) * (height - 1)
    bits = trace_line(xs, ys, area, dotted)
    styles = np.broadcast_to(inks, bits.shape).astype(np.uint32)
    canvas.paste(area.x, area.y, (BLANK_PATTERN | bits).astype(np.uint32), styles, where=bits > 0)
