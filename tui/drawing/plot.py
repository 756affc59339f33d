"""Curves and bars in braille dots.

The plotting widgets for Textual take 7 to 14 ms for one small plot, more than a whole frame may.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tdlab.envs.world import Flags, Floats
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.numbers import brief, count

BRAILLE = 0x2800
_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint32)
_DRAWN: dict[object, Canvas] = {}


@dataclass(frozen=True)
class Line:
    x: Floats
    y: Floats  # a point that is not finite breaks the line
    style: int
    tag: str = ""  # written at its end, so that colour is not the only cue
    band: Floats | None = None  # half the height of a band around it
    dotted: bool = False
    best: int | None = None  # a point to mark

    @property
    def key(self) -> object:
        arrays = (self.x, self.y, self.band)
        return (
            self.style,
            self.tag,
            self.dotted,
            self.best,
            *(a if a is None else a.tobytes() for a in arrays),
        )


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    log: bool = False
    marks: tuple[float, ...] = ()  # where to put ticks, if not at round numbers

    @classmethod
    def over(cls, low: float, high: float, log: bool = False, ticks: int = 4) -> "Axis":
        """An axis that covers the range, and ends on round numbers."""
        if log:
            bottom = math.floor(math.log10(low))
            return cls(10.0**bottom, 10.0 ** max(math.ceil(math.log10(high)), bottom + 1), log)
        if high - low <= 1e-12 * abs(high):
            high = low + (abs(low) or 1.0)
        step = _round_step((high - low) / ticks)
        return cls(math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step)

    def fraction(self, values: Floats) -> Floats:
        if not self.log:
            return (values - self.low) / (self.high - self.low)
        logs: Floats = np.log(np.maximum(values, self.low * 1e-3) / self.low)
        return logs / math.log(self.high / self.low)

    def ticks(self, most: int) -> list[float]:
        if self.marks:
            return list(self.marks)
        if self.log:
            first, last = math.ceil(math.log10(self.low) - 1e-9), math.floor(math.log10(self.high) + 1e-9)
            powers = range(first, last + 1, max(1, math.ceil((last - first) / max(most, 1))))
            return [10.0**power for power in powers] if len(powers) > 1 else [self.low, self.high]
        step = _round_step((self.high - self.low) / max(most, 1))
        steps = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        return [index * step for index in steps] if len(steps) > 1 else [self.low, self.high]


def _round_step(rough: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(rough, 1e-300)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * (1 - 1e-9))


def y_axis_for(lines: Sequence[Line], log: bool = False, zero: bool = True) -> Axis:
    values = np.concatenate([np.zeros(0), *(line.y for line in lines)])
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    if not len(values):
        return Axis(0.1, 1.0, log) if log else Axis(0.0, 1.0)
    low, high = float(values.min()), float(values.max())
    if log:
        return Axis.over(max(low, high * 1e-6), high, log)
    return Axis.over(min(low, 0.0), max(high, 0.0)) if zero else Axis.over(low, high)


def draw_axes(canvas: Canvas, area: Rect, x: Axis, y: Axis, spell_x: Callable[[float], str] = count) -> Rect:
    """Ticks and labels along the left and the bottom. Returns the part inside them."""
    roomy = area.height >= 7  # else the labels stand in the axis line
    height = area.height - 1 - roomy
    y_ticks = y.ticks(max(2, height // 2)) if height > 5 else [y.low, y.high]
    margin = max(4, *(len(brief(tick)) for tick in y_ticks)) + 1
    inside = Rect(area.x + margin + 1, area.y, area.width - margin - 3, height)
    if min(inside.width, inside.height) < 1:
        return inside._replace(width=0, height=0)
    canvas.fill(Rect(inside.x - 1, inside.y, 1, height), "│", s.LINE)
    canvas.write(inside.x - 1, inside.bottom, "└", s.LINE)
    for tick, share in zip(y_ticks, y.fraction(np.array(y_ticks)).tolist(), strict=True):
        row = inside.y + round((1 - share) * (height * 4 - 1)) // 4
        canvas.spans(area.x, row, [(brief(tick).rjust(margin), s.DIM), ("┤", s.LINE)])
    draw_x_axis(canvas, inside, x, spell_x, roomy, area)
    return inside


def draw_x_axis(
    canvas: Canvas, inside: Rect, x: Axis, spell: Callable[[float], str], roomy: bool, limits: Rect
) -> None:
    """Under `inside`, with its labels on the next line if `roomy`."""
    canvas.write(inside.x, inside.bottom, "─" * inside.width, s.LINE)
    ticks, free = x.ticks(max(1, inside.width // 7)), limits.x
    for tick, share in zip(ticks, x.fraction(np.array(ticks)).tolist(), strict=True):
        column, label = inside.x + round(share * (inside.width * 2 - 1)) // 2, spell(tick)
        left = min(column - len(label) // 2, limits.right - len(label))
        if label and left >= free:
            canvas.write(column, inside.bottom, "┬", s.LINE)
            free = canvas.write(left, inside.bottom + roomy, label, s.DIM) + 1


def draw_plot(
    canvas: Canvas,
    area: Rect,
    lines: Sequence[Line],
    x: Axis,
    y: Axis,
    spell_x: Callable[[float], str] = count,
) -> None:
    """Axes and lines. Most steps change no curve, so the latest plots are kept."""
    if min(area.width, area.height) < 1:
        return
    key = (area.width, area.height, x, y, spell_x, *(line.key for line in lines))
    if key not in _DRAWN:
        if len(_DRAWN) >= 12:
            del _DRAWN[next(iter(_DRAWN))]
        _DRAWN[key] = plot = Canvas(area.width, area.height)
        _draw_lines(plot, plot.area, lines, x, y, spell_x)
    canvas.paste(area.x, area.y, _DRAWN[key].glyphs, _DRAWN[key].styles)


def _draw_lines(
    canvas: Canvas, area: Rect, lines: Sequence[Line], x: Axis, y: Axis, spell_x: Callable[[float], str]
) -> None:
    inside = draw_axes(canvas, area, x, y, spell_x)
    if not inside.width:
        return
    wide, high = inside.width * 2, inside.height * 4
    placed = [(x.fraction(line.x) * (wide - 1), (1 - y.fraction(line.y)) * (high - 1)) for line in lines]
    for line, (across, _) in zip(lines, placed, strict=True):
        if line.band is not None and (known := np.isfinite(line.y) & np.isfinite(line.band)).sum() > 1:
            top, bottom = (
                np.interp(np.arange(wide), across[known], edge[known], left=np.nan, right=np.nan)
                for edge in ((1 - y.fraction(line.y + sign * line.band)) * (high - 1) for sign in (1, -1))
            )
            rows = np.arange(high)[:, None]
            stipple = (rows + np.arange(wide)) % 2 == 0
            paint(canvas, inside, (rows >= top) & (rows <= bottom) & stipple, line.style)
    for line, (across, down) in zip(lines, placed, strict=True):
        dots = _trace(across, down, wide, high)
        if line.dotted:
            dots[:, 1::2] = False
        paint(canvas, inside, dots, line.style)

    taken = set()
    for line, (across, down) in zip(lines, placed, strict=True):
        seen = np.flatnonzero((down > -0.5) & (down < high - 0.5))
        if line.best is not None and line.best in seen:
            place = inside.x + round(across[line.best]) // 2, inside.y + round(down[line.best]) // 4
            canvas.write(*place, "*", line.style | s.BOLD | s.REVERSE)
        if line.tag and len(seen):
            column, row = inside.x + round(across[seen[-1]]) // 2 + 1, inside.y + round(down[seen[-1]]) // 4
            nearby = [
                (column, r)
                for r in (row, row - 1, row + 1, row - 2, row + 2)
                if inside.y <= r < inside.bottom
            ]
            nearby += [(column - 2 * left, row) for left in range(1, len(lines) + 1)]
            column, row = next(place for place in nearby if place not in taken)
            taken.add((column, row))
            canvas.write(max(column, inside.x), row, line.tag, line.style | s.BOLD, area.right)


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


def paint(canvas: Canvas, area: Rect, dots: Flags, style: int, solid: bool = False) -> None:
    """Add dots, two across and four down to a cell. With `solid`, a full cell is filled in."""
    where = np.s_[area.y : area.bottom, area.x : area.right]
    glyphs, styles = canvas.glyphs[where], canvas.styles[where]
    bits = np.einsum("aibj,ij->ab", dots.reshape(area.height, 4, area.width, 2).astype(np.uint32), _DOTS)
    bits = bits[: len(glyphs), : glyphs.shape[1]]
    inked = bits > 0
    under = np.where(glyphs >> 8 == BRAILLE >> 8, glyphs, BRAILLE)
    glyphs[inked], styles[inked] = (under | bits)[inked], style
    if solid:
        glyphs[bits == 0xFF], styles[bits == 0xFF] = ord(" "), style | s.SOLID


def draw_bars(
    canvas: Canvas, area: Rect, heights: Floats, axis: Axis, style: int, level: bool = False
) -> None:
    """A bar from zero in each column of cells, or with `level` only a line at its top. NaN has none."""
    if min(area.width, area.height) < 1:
        return
    high = area.height * 4
    zero, *_ = tops = np.rint(np.clip(1 - axis.fraction(np.append(0.0, heights)), 0, 1) * high)
    tops, rows = np.repeat(tops[1:], 2), np.arange(high)[:, None]
    if level:
        dots = rows == np.clip(tops - (tops > zero), 0, high - 1)
    else:
        dots = (rows >= np.minimum(tops, zero)) & (rows < np.maximum(tops, zero))
    paint(canvas, area, dots, style, solid=True)
