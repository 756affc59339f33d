"""Curves in braille dots, and bars in blocks, on axes whose ticks are evenly spaced.

The plotting widgets for Textual take 7 to 14 ms for one small plot, more than a whole frame may.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import SPACE, Canvas, Rect
from tdlab.tui.drawing.glyphs import clip, width_of
from tdlab.tui.drawing.numbers import brief, count

BRAILLE = 0x2800
BEST = "◆"
_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint32)
_EIGHTHS = np.array([ord(block) for block in " ▁▂▃▄▅▆▇█"], np.uint32)
_DRAWN: dict[object, tuple[Canvas, bool]] = {}


@dataclass(frozen=True)
class Line:
    x: Floats
    y: Floats  # a point that is not finite breaks the line
    style: int
    name: str = ""  # written at its end, so that colour is not the only cue
    band: Floats | None = None  # half the height of a band around it
    dotted: bool = False
    best: int | None = None  # a point to mark

    @property
    def key(self) -> object:
        arrays = (a if a is None else a.tobytes() for a in (self.x, self.y, self.band))
        return self.style, self.name, self.dotted, self.best, *arrays


@dataclass(frozen=True)
class Span:
    """What an axis must cover."""

    low: float
    high: float
    log: bool = False
    whole: bool = False  # its ticks are whole numbers
    spell: Callable[[float], str] = brief


@dataclass(frozen=True)
class Axis:
    """Ticks a whole number of cells apart, each in the middle of its cell."""

    ticks: tuple[float, ...]
    apart: int
    log: bool = False

    @classmethod
    def fitted(cls, span: Span, cells: int, least_apart: int) -> Axis:
        """The one that gives the data the most of these cells."""
        low, high = (math.log10(span.low), math.log10(span.high)) if span.log else (span.low, span.high)
        if high - low <= 1e-12 * abs(high):
            high = low + (1.0 if span.log else abs(low) or 1.0)
        power = 10.0 ** math.floor(math.log10(high - low) - 1)
        steps = [power * factor for factor in (1, 2, 2.5, 5, 10, 20, 25, 50, 100)]
        if span.log:
            steps = [1, 2, 3, 6, 12] + ([math.log10(2), math.log10(4), math.log10(8)] if span.whole else [])
        elif span.whole:
            steps = [step for step in steps if step >= 1 and step % 1 == 0] or [1.0]
        found = []
        for step in steps:
            first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
            apart = max(cells - 1, 1) // max(last - first, 1)
            used = apart * (high - low) / step / max(cells - 1, 1)
            merit = (
                apart >= least_apart,
                round(used + 0.04 * min(last - first, 4) - 0.1 * (step / power in (2.5, 25)), 6),
            )
            found.append((merit if merit[0] else (False, apart), step, first, max(last, first + 1), apart))
        _, step, first, last, apart = max(found, key=lambda option: option[0])
        ticks = (index * step for index in range(first, last + 1))
        return cls(tuple(10**tick if span.log else tick for tick in ticks), max(apart, 1), span.log)

    @property
    def cells(self) -> int:
        return self.apart * (len(self.ticks) - 1) + 1

    def place(self, values: Floats) -> Floats:
        """In cells from the near edge of the first tick's."""
        low, high = self.ticks[0], self.ticks[-1]
        share = (
            np.log(np.maximum(values, low * 1e-3) / low) / math.log(high / low)
            if self.log
            else (values - low) / (high - low)
        )
        return share * (self.cells - 1) + 0.5


def span_of(lines: Sequence[Line], log: bool = False, zero: bool = True) -> Span:
    values = np.concatenate([np.zeros(0), *(line.y for line in lines)])
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    if not len(values):
        return Span(0.1, 1.0, log) if log else Span(0.0, 1.0)
    low, high = float(values.min()), float(values.max())
    if log:
        return Span(max(low, high * 1e-6), high, log)
    return Span(min(low, 0.0), max(high, 0.0)) if zero else Span(low, high)


def time_span(lines: Sequence[Line]) -> Span:
    """Episodes or steps, with room to grow into."""
    latest = max([5.0, *(float(line.x[-1]) for line in lines if len(line.x))])
    power = 10 ** math.floor(math.log10(latest))
    return Span(
        0,
        next(power * times for times in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if power * times >= latest),
        whole=True,
        spell=count,
    )


def draw_x_axis(
    canvas: Canvas, x: int, y: int, axis: Axis, spell: Callable[[float], str], limits: Rect
) -> None:
    """A line at row y from column x, with its labels on the next."""
    canvas.write(x, y, "─" * axis.cells, s.LINE)
    free = limits.x
    for index, tick in enumerate(axis.ticks):
        column, label = x + index * axis.apart, spell(float(f"{tick:.12g}"))
        left = min(column - width_of(label) // 2, limits.right - width_of(label))
        canvas.write(column, y, "┬", s.LINE)
        if left >= free:
            free = canvas.write(left, y + 1, label, s.DIM) + 1


def draw_plot(canvas: Canvas, area: Rect, lines: Sequence[Line], x: Span, y: Span) -> bool:
    """Returns whether a band is wide enough to be seen. Most steps change no curve, so plots are kept."""
    if min(area.width, area.height) < 1:
        return False
    key = (area.width, area.height, x, y, *(line.key for line in lines))
    if key not in _DRAWN:
        if len(_DRAWN) >= 12:
            del _DRAWN[next(iter(_DRAWN))]
        plot = Canvas(area.width, area.height)
        _DRAWN[key] = plot, _draw_lines(plot, _merged(lines), x, y)
    plot, banded = _DRAWN[key]
    canvas.paste(area.x, area.y, plot.glyphs, plot.styles)
    return banded


def _merged(lines: Sequence[Line]) -> list[Line]:
    """Curves that coincide become one, which says so."""
    kept: list[Line] = []
    for line in lines:
        for index, other in enumerate(kept):
            alike = (
                line.name and other.name and line.dotted == other.dotted and np.array_equal(line.x, other.x)
            )
            if (
                alike
                and np.isfinite(line.y).any()
                and np.allclose(line.y, other.y, rtol=1e-6, atol=0, equal_nan=True)
            ):
                kept[index] = replace(other, name=f"{other.name} = {line.name}")
                break
        else:
            kept.append(line)
    return kept


def _draw_lines(canvas: Canvas, lines: Sequence[Line], x_span: Span, y_span: Span) -> bool:
    if canvas.height < 4 or canvas.width < 16:
        return False
    y = Axis.fitted(y_span, canvas.height - 2, 2 if canvas.height > 10 else 1)
    labels = [brief(float(f"{tick:.12g}")) for tick in y.ticks]
    margin = max(map(len, labels)) + 2
    names = min(max([0, *(width_of(line.name) for line in lines)]) + 1, canvas.width // 4)
    x = Axis.fitted(x_span, canvas.width - margin - max(names, 2), 6)
    inside = Rect(margin, canvas.height - 2 - y.cells, x.cells, y.cells)
    if inside.y < 0 or inside.right > canvas.width:
        return False
    canvas.fill(Rect(margin - 1, inside.y, 1, inside.height), "│", s.LINE)
    canvas.write(margin - 1, inside.bottom, "└", s.LINE)
    for index, label in enumerate(labels):
        canvas.spans(
            0, inside.bottom - 1 - index * y.apart, [(label.rjust(margin - 1), s.DIM), ("┤", s.LINE)]
        )
    draw_x_axis(canvas, inside.x, inside.bottom, x, x_span.spell, canvas.area)

    placed = [
        (x.place(line.x), inside.height - y.place(line.y)) for line in lines
    ]  # in cells, from the top left
    banded = [_draw_band(canvas, inside, line, x, y) for line in lines if line.band is not None]
    solid = 0
    for line, (across, down) in sorted(zip(lines, placed, strict=True), key=lambda pair: not pair[0].dotted):
        dots = _trace(across * 2 - 0.5, down * 4 - 0.5, inside.width * 2, inside.height * 4)
        if line.dotted:
            dots[:, 1::2] = False
        _paint(canvas, inside, dots, line.style, turn=0 if line.dotted else min(solid, 2))
        solid += 0 if line.dotted else 1
    for line, (across, down) in zip(lines, placed, strict=True):
        if line.best is not None and 0 <= down[line.best] < inside.height:
            canvas.write(
                inside.x + int(across[line.best]), inside.y + int(down[line.best]), BEST, line.style | s.BOLD
            )
    _name_lines(canvas, inside, lines, placed)
    return any(banded)


def _draw_band(canvas: Canvas, inside: Rect, line: Line, x: Axis, y: Axis) -> bool:
    assert line.band is not None
    known = np.isfinite(line.y) & np.isfinite(line.band)
    if known.sum() < 2:
        return False
    columns, rows = np.arange(inside.width) + 0.5, np.arange(inside.height)[:, None] + 0.5
    top, bottom = (
        np.interp(columns, x.place(line.x[known]), inside.height - y.place(edge[known]), np.nan, np.nan)
        for edge in (line.y + line.band, line.y - line.band)
    )
    if (
        not np.nanmedian(np.append(bottom - top, 0.0)) >= 0.75
    ):  # of a row; a thinner one would come out ragged
        return False
    where, within = np.s_[inside.y : inside.bottom, inside.x : inside.right], (rows >= top) & (rows <= bottom)
    canvas.glyphs[where][within], canvas.styles[where][within] = ord(s.STIPPLE), s.on(s.BAND)
    return True


def _name_lines(
    canvas: Canvas, inside: Rect, lines: Sequence[Line], placed: Sequence[tuple[Floats, Floats]]
) -> None:
    """Each at the last point that is in sight, or as near to it as is free."""
    ends = []
    for line, (across, down) in zip(lines, placed, strict=True):
        if line.name and len(seen := np.flatnonzero((down >= 0) & (down < inside.height))):
            ends.append((float(down[seen[-1]]), inside.x + int(across[seen[-1]]) + 1, line))
    taken = np.zeros(canvas.glyphs.shape, np.bool_)
    named: list[tuple[int, int, str, int]] = []
    for height, column, line in sorted(ends, key=lambda end: end[0]):
        name, own = clip(line.name, canvas.width - column), inside.y + int(height)
        cells = np.s_[column : column + width_of(name) + 1]
        rows = inside.bottom + 1 if column >= inside.right else inside.bottom  # the axis ends there
        free = [row for row in range(rows) if not taken[row, cells].any()]
        if free:
            row = min(
                free,
                key=lambda row: (abs(row - own) + (canvas.glyphs[row, cells] != SPACE).any() * 1.5, -row),
            )
            taken[row, cells] = True
            named.append((column, row, name, line.style))
    # Names that crowd one column swap rows, so that they stand in the order of their lines.
    by_column = sorted(named, key=lambda one: one[0])
    for (column, row, *_), (_, _, name, style) in zip(sorted(named), by_column, strict=True):
        canvas.write(column, row, name, style | s.BOLD)


def _trace(across: Floats, down: Floats, wide: int, high: int) -> Flags:
    """The dots along a line through these points."""
    dots = np.zeros((high, wide), np.bool_)
    if len(across) > 4 * wide:  # thin first: the mean of each dot's column
        column = np.rint(across).astype(np.int64).clip(0)
        counts = np.bincount(column)
        across, down = (
            np.flatnonzero(counts).astype(float),
            np.bincount(column, down)[counts > 0] / counts[counts > 0],
        )
    if len(across):
        down = np.where(np.isfinite(down), np.clip(down, -4 * high, 5 * high), np.nan)
        lengths = np.fmax(np.maximum(np.abs(np.diff(across)), np.abs(np.diff(down))), 1e-9)
        along = np.concatenate([[0.0], np.cumsum(lengths)])
        samples = np.concatenate([np.arange(0, along[-1], 0.9), along])
        xs, ys = np.rint(np.interp(samples, along, across)), np.rint(np.interp(samples, along, down))
        seen = (xs >= 0) & (xs < wide) & (ys >= 0) & (ys < high)
        dots[ys[seen].astype(np.int64), xs[seen].astype(np.int64)] = True
    return dots


def _bits(dots: Flags, area: Rect) -> Any:
    return np.einsum("aibj,ij->ab", dots.reshape(area.height, 4, area.width, 2).astype(np.uint32), _DOTS)


def _paint(canvas: Canvas, area: Rect, dots: Flags, ink: int, turn: int) -> None:
    """Two dots across and four down to a cell. Curves that share cells take turns at their one colour."""
    where = np.s_[area.y : area.bottom, area.x : area.right]
    glyphs, styles = canvas.glyphs[where], canvas.styles[where]
    bits = _bits(dots, area)
    shared = (glyphs >> 8 == BRAILLE >> 8) & (styles & s.INK_BITS != s.TRUTH)
    inked = (bits > 0) & ~(shared & (np.arange(area.width) % (turn + 1) != 0))
    glyphs[bits > 0] = (np.where(shared, glyphs, BRAILLE) | bits)[bits > 0]
    styles[inked] = styles[inked] & s.PAPER_BITS | ink


def draw_bars(canvas: Canvas, area: Rect, shares: Floats, colours: Ints | int, down: bool = False) -> None:
    """A bar in each column, this share of the height: up from the bottom, or `down` from the top."""
    if min(area.width, area.height) < 1:
        return
    eighths = np.rint(np.nan_to_num(shares[: area.width]).clip(0, 1) * area.height * 8).astype(np.int64)
    filled = (eighths - 8 * np.arange(area.height)[:, None]).clip(0, 8)
    inks = np.broadcast_to(colours, shares.shape)[: area.width]
    if down:  # blocks grow only upward, so these are what is left of the cell, reversed
        glyphs, styles = (
            np.where(filled == 8, ord("█"), _EIGHTHS[8 - filled]),
            np.where(filled == 8, inks, inks | s.REVERSE),
        )
    else:
        filled = filled[::-1]
        glyphs, styles = _EIGHTHS[filled], np.broadcast_to(inks, filled.shape)
    canvas.paste(area.x, area.y, glyphs.astype(np.uint32), styles.astype(np.uint32), where=filled > 0)


def draw_signed_bars(
    canvas: Canvas, area: Rect, heights: Floats, inks: Ints, low: float, high: float, thin: Flags
) -> None:
    """Up and down from a zero that lies between two rows. `thin` ones can be told apart without colour."""
    below = round(area.height * -low / (high - low))
    below = min(max(below, 1), area.height - 1) if low < -0.05 * high and high > -0.05 * low else below
    upper, lower = area.cut_bottom(below)
    per_row = max(high / upper.height if upper.height else 0, -low / lower.height if lower.height else 0) or 1
    draw_bars(canvas, upper, heights / (per_row * max(upper.height, 1)), inks)
    draw_bars(canvas, lower, -heights / (per_row * max(lower.height, 1)), inks, down=True)
    glyphs = canvas.glyphs[area.y : area.bottom, area.x : area.x + min(len(thin), area.width)]
    glyphs[(glyphs == ord("█")) & thin[: glyphs.shape[1]]] = ord(s.TRUTH_BAR)


def draw_dots(
    canvas: Canvas, area: Rect, shares: Floats, inks: Ints | int, dotted: bool = False, stepped: bool = False
) -> None:
    """A curve across the whole area, at these shares of its height. It covers whatever was in its cells."""
    wide, high = 2 * area.width, 4 * area.height
    if stepped and len(shares) < wide:
        shares = shares[np.arange(wide) * len(shares) // wide]
    across = (np.arange(len(shares)) + 0.5) * wide / len(shares) - 0.5
    dots = _trace(across, (1 - shares) * (high - 1), wide, high)
    if dotted:
        dots[:, 1::2] = False
    bits = _bits(dots, area)
    styles = np.broadcast_to(inks, bits.shape).astype(np.uint32)
    canvas.paste(area.x, area.y, (BRAILLE | bits).astype(np.uint32), styles, where=bits > 0)
