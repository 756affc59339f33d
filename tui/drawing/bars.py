"""Bars made of block characters. A vertical one is a column wide, and divides a cell into eighths."""

import math

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect

EIGHTHS = 8
BLOCKS = np.array([ord(block) for block in " ▁▂▃▄▅▆▇█"], np.uint32)  # by the eighths that they fill
FULL_BLOCK = ord("█")
HEADROOM = 1.2  # A doubling span is at least this many times its largest number.
SMALLEST_SIDE = 0.05  # One side of zero is sure of a row if it reaches this fraction of the other side.


def draw_bars(canvas: Canvas, area: Rect, shares: Floats, colours: Ints | int, down: bool = False) -> None:
    """Draw a bar in each column, as a fraction of the area's height. They rise, or with `down` they hang."""
    if min(area.width, area.height) < 1:
        return
    fractions = np.nan_to_num(shares[: area.width]).clip(0, 1)
    lengths = np.rint(fractions * area.height * EIGHTHS).astype(np.int64)
    rows_from_base = np.arange(area.height)[:, None]
    filled = (lengths - EIGHTHS * rows_from_base).clip(0, EIGHTHS)
    inks = np.broadcast_to(colours, shares.shape)[: area.width]
    if down:
        # Block characters grow only upward, so a tip is drawn as the rest of its cell in reverse video.
        is_full = filled == EIGHTHS
        glyphs = np.where(is_full, FULL_BLOCK, BLOCKS[EIGHTHS - filled])
        styles = np.where(is_full, inks, inks | s.REVERSE)
    else:
        filled = filled[::-1]
        glyphs = BLOCKS[filled]
        styles = np.broadcast_to(inks, filled.shape)
    canvas.paste(area.x, area.y, glyphs.astype(np.uint32), styles.astype(np.uint32), where=filled > 0)


def draw_signed_bars(
    canvas: Canvas, area: Rect, heights: Floats, inks: Ints, low: float, high: float, thin: Flags
) -> None:
    """Draw bars up and down from a zero that lies between two rows, on a scale from `low` to `high`.

    The bars that are marked as `thin` are drawn as lines on a terminal that cannot tell them apart by colour.
    """
    rows_below = round(area.height * -low / (high - low))
    has_both_signs = -low > SMALLEST_SIDE * high and high > SMALLEST_SIDE * -low
    if has_both_signs:
        rows_below = min(max(rows_below, 1), area.height - 1)
    upper, lower = area.cut_bottom(rows_below)

    per_row_above = high / upper.height if upper.height else 0
    per_row_below = -low / lower.height if lower.height else 0
    rows = heights / (max(per_row_above, per_row_below) or 1)
    draw_bars(canvas, upper, rows / max(upper.height, 1), inks)
    draw_bars(canvas, lower, -rows / max(lower.height, 1), inks, down=True)

    glyphs = canvas.glyphs[area.y : area.bottom, area.x : area.x + min(len(thin), area.width)]
    glyphs[(glyphs == FULL_BLOCK) & thin[: glyphs.shape[1]]] = ord(s.TRUTH_BAR)


def doubling_span(numbers: Floats, least: float) -> tuple[float, float]:
    """Return a range for bars that doubles when a number outgrows it, so that growth can be seen."""
    largest = np.nanmax(np.abs(numbers), initial=least)
    high = float(2.0 ** math.ceil(math.log2(largest * HEADROOM)))
    return (-high if (numbers < 0).any() else 0.0), high


def draw_horizontal_bar(canvas: Canvas, row: Rect, value: float, span: tuple[float, float], ink: int) -> None:
    """Draw a line at zero, and a bar that points right from it, or left if the value is negative."""
    if row.width < 1 or math.isnan(value):
        return
    low, high = span
    cells_per_unit = (row.width - 1) / (high - low)
    zero = row.x + int(-low * cells_per_unit)
    canvas.write(zero, row.y, "│", s.LINE)
    length = math.ceil(round(min(abs(value), high) * cells_per_unit, 1))
    if value < 0:
        length = min(length, zero - row.x)
        canvas.write(zero - length, row.y, "▆" * length, ink)
    else:
        canvas.write(zero + 1, row.y, "▆" * length, ink, row.right)
