"""Line charts: named curves on two axes, with error bands and arrows.

The plotting widgets for Textual take 7 to 14 ms for one small plot, which is more than a whole frame may.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.axes import Axis, Span, draw_x_axis, draw_y_axis
from tdlab.tui.drawing.braille import DOTS_ACROSS, DOTS_DOWN, overlay_line, trace_line
from tdlab.tui.drawing.canvas import SPACE, Canvas, Rect
from tdlab.tui.drawing.glyphs import clip, width_of
from tdlab.tui.drawing.numbers import count

BEST_MARK = "◆"

# The dimensions of a plot, in cells.
MIN_WIDTH = 16
MIN_HEIGHT = 4
X_AXIS_ROWS = 2
X_TICK_SPACING = 6
SPACED_TICKS_HEIGHT = 11  # From this height, a blank row separates the labels of the y axis.
THINNEST_BAND = 0.75  # A band that is usually thinner than this would come out ragged, so it is left out.
NAME_SHIFT_TO_CLEAR_DOTS = 1.5  # A name moves up to this many rows so as not to cover a curve.

MOST_ALTERNATING_COLOURS = 3  # Curves that share cells take turns at colouring them.
LOG_RANGE = 1e6  # A log scale shows values down to this many times smaller than the largest.
SHORTEST_TIME_AXIS = 5.0
ROUND_TIME_FACTORS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)
MAX_CACHED_PLOTS = 12


@dataclass(frozen=True)
class Line:
    """One curve of a plot."""

    x: Floats
    y: Floats  # A point that is not finite breaks the line.
    style: int
    name: str = ""  # It is written at the line's end, so that colour is not the only cue.
    band: Floats | None = None  # Half the height of an error band around the line.
    dotted: bool = False
    best: int | None = None  # The index of a point to mark.
    arrows_from: Floats | None = None  # If given, each point is the tip of an arrow from this height instead.

    @property
    def cache_key(self) -> object:
        arrays = (self.x, self.y, self.band, self.arrows_from)
        contents = [None if array is None else array.tobytes() for array in arrays]
        return self.style, self.name, self.dotted, self.best, *contents


class _Frame(NamedTuple):
    """The area between a plot's axes, which turns values into positions in cells."""

    area: Rect
    x_axis: Axis
    y_axis: Axis

    def across(self, x: Floats) -> Floats:
        """Return each x value's distance from the area's left edge."""
        return self.x_axis.place(x)

    def down(self, y: Floats) -> Floats:
        """Return each y value's distance from the area's top edge."""
        return self.area.height - self.y_axis.place(y)


class _DrawnPlot(NamedTuple):
    canvas: Canvas
    shows_band: bool


class _Label(NamedTuple):
    """A line's name, at the place where it is to be written."""

    column: int
    row: int
    text: str
    style: int


_cached_plots: dict[object, _DrawnPlot] = {}


def span_of(lines: Sequence[Line], log: bool = False, zero: bool = True) -> Span:
    """Return the span that covers the lines' heights. A linear one also covers 0, if `zero` is set."""
    values = np.concatenate([np.zeros(0), *(line.y for line in lines)])
    values = values[np.isfinite(values)]
    if log:
        values = values[values > 0]
    if not len(values):
        return Span(0.1, 1.0, log=True) if log else Span(0.0, 1.0)
    low = float(values.min())
    high = float(values.max())
    if log:
        return Span(max(low, high / LOG_RANGE), high, log=True)
    if zero:
        return Span(min(low, 0.0), max(high, 0.0))
    return Span(low, high)


def time_span(lines: Sequence[Line]) -> Span:
    """Return a span of episodes or steps that ends on a round number, so that it seldom has to grow."""
    last_times = [float(line.x[-1]) for line in lines if len(line.x)]
    latest = max([SHORTEST_TIME_AXIS, *last_times])
    power_of_ten = 10 ** math.floor(math.log10(latest))
    round_times = [power_of_ten * factor for factor in ROUND_TIME_FACTORS]
    end = min(time for time in round_times if time >= latest)
    return Span(0, end, whole=True, spell=count)


def draw_plot(canvas: Canvas, area: Rect, lines: Sequence[Line], x: Span, y: Span) -> bool:
    """Draw lines with their axes and names, and return whether any error band is thick enough to show.

    Most steps change no curve, so recent plots are cached.
    """
    if area.width < MIN_WIDTH or area.height < MIN_HEIGHT:
        return False
    key = (area.width, area.height, x, y, *(line.cache_key for line in lines))
    if key not in _cached_plots:
        if len(_cached_plots) >= MAX_CACHED_PLOTS:
            oldest_key = next(iter(_cached_plots))
            del _cached_plots[oldest_key]
        _cached_plots[key] = _render(Canvas(area.width, area.height), _merge_coinciding(lines), x, y)
    plot = _cached_plots[key]
    canvas.paste(area.x, area.y, plot.canvas.glyphs, plot.canvas.styles)
    return plot.shows_band


def _merge_coinciding(lines: Sequence[Line]) -> list[Line]:
    """Replace lines that would hide each other with one line, named as in "MC = TD(λ)"."""
    merged: list[Line] = []
    for line in lines:
        for index, earlier in enumerate(merged):
            if _coincide(line, earlier):
                merged[index] = replace(earlier, name=f"{earlier.name} = {line.name}")
                break
        else:
            merged.append(line)
    return merged


def _coincide(first: Line, second: Line) -> bool:
    """Return whether two named lines of the same kind pass through the same points."""
    if not (first.name and second.name) or first.dotted != second.dotted:
        return False
    if first.arrows_from is not None or second.arrows_from is not None:
        return False
    if not np.array_equal(first.x, second.x) or not np.isfinite(first.y).any():
        return False
    return np.allclose(first.y, second.y, rtol=1e-6, atol=0, equal_nan=True)


def _render(canvas: Canvas, lines: Sequence[Line], x_span: Span, y_span: Span) -> _DrawnPlot:
    """Draw a whole plot on a blank canvas, from the back to the front."""
    frame = _fit_frame(canvas, lines, x_span, y_span)
    if frame.area.y < 0 or frame.area.right > canvas.width:
        return _DrawnPlot(canvas, shows_band=False)
    draw_y_axis(canvas, frame.area, frame.y_axis)
    draw_x_axis(canvas, frame.area.x, frame.area.bottom, frame.x_axis, x_span.spell, canvas.area)
    bands_drawn = [_draw_band(canvas, frame, line) for line in lines]
    _draw_curves(canvas, frame, [line for line in lines if line.arrows_from is None])
    for line in lines:
        _draw_arrows(canvas, frame, line)
        _mark_best_point(canvas, frame, line)
    _write_names(canvas, frame, lines)
    return _DrawnPlot(canvas, shows_band=any(bands_drawn))


def _fit_frame(canvas: Canvas, lines: Sequence[Line], x_span: Span, y_span: Span) -> _Frame:
    """Choose axes that leave room for the ticks' labels on the left, and the lines' names on the right."""
    rows = canvas.height - X_AXIS_ROWS
    y_axis = Axis.fitted(y_span, rows, least_apart=2 if canvas.height >= SPACED_TICKS_HEIGHT else 1)
    left_margin = max(map(len, y_axis.labels())) + 2
    longest_name = max((width_of(line.name) for line in lines), default=0)
    right_margin = min(longest_name + 2, canvas.width // 3)
    x_axis = Axis.fitted(x_span, canvas.width - left_margin - right_margin, X_TICK_SPACING)
    return _Frame(Rect(left_margin, rows - y_axis.cells, x_axis.cells, y_axis.cells), x_axis, y_axis)


def _draw_curves(canvas: Canvas, frame: _Frame, lines: Sequence[Line]) -> None:
    """Draw the dotted lines, and then the solid ones over them."""

    def draw(line: Line, colour_every: int) -> None:
        xs = frame.across(line.x) * DOTS_ACROSS - 0.5
        ys = frame.down(line.y) * DOTS_DOWN - 0.5
        bits = trace_line(xs, ys, frame.area, line.dotted)
        overlay_line(canvas, frame.area, bits, line.style, colour_every)

    for line in lines:
        if line.dotted:
            draw(line, colour_every=1)
    solid_lines = [line for line in lines if not line.dotted]
    for number, line in enumerate(solid_lines, 1):
        draw(line, colour_every=min(number, MOST_ALTERNATING_COLOURS))


def _draw_band(canvas: Canvas, frame: _Frame, line: Line) -> bool:
    """Shade a line's error band as one unbroken strip, and return whether it was thick enough to draw."""
    if line.band is None:
        return False
    is_finite = np.isfinite(line.y) & np.isfinite(line.band)
    if is_finite.sum() < 2:
        return False
    area = frame.area
    positions = frame.across(line.x[is_finite])

    def in_each_column(heights: Floats) -> Floats:
        centres = np.arange(area.width) + 0.5
        depths: Floats = np.interp(centres, positions, frame.down(heights[is_finite]), np.nan, np.nan)
        return depths

    top = in_each_column(line.y + line.band)
    bottom = in_each_column(line.y - line.band)
    usual_thickness = np.nanmedian(np.append(bottom - top, 0.0))
    if usual_thickness < THINNEST_BAND:
        return False

    # The cell that the line itself passes through is always shaded, so that the band has no gaps.
    rows = np.arange(area.height)[:, None]
    is_shaded = (top <= rows + 0.5) & (rows + 0.5 <= bottom)
    is_shaded |= rows == np.floor(in_each_column(line.y))
    region = np.s_[area.y : area.bottom, area.x : area.right]
    styles = canvas.styles[region]
    # The ink is for the dots that stand in for shading on a terminal with few colours.
    tint = s.LINE | s.on(s.tint(line.style))
    # Where bands of different colours overlap, the cell is grey, so that neither hides the other.
    has_other_band = (canvas.glyphs[region] == ord(s.STIPPLE)) & (styles != tint)
    styles[is_shaded] = np.where(has_other_band, s.LINE | s.on(s.BAND), tint)[is_shaded]
    canvas.glyphs[region][is_shaded] = ord(s.STIPPLE)
    return True


def _draw_arrows(canvas: Canvas, frame: _Frame, line: Line) -> None:
    """Draw a vertical arrow to each of a line's points, if it has `arrows_from`."""
    if line.arrows_from is None:
        return
    area = frame.area
    style = line.style | s.BOLD
    arrows = zip(frame.across(line.x), frame.down(line.arrows_from), frame.down(line.y), strict=True)
    for across, tail, tip in arrows:
        is_in_sight = 0 <= tail < area.height and 0 <= tip < area.height
        if not is_in_sight or math.isclose(tail, tip):
            continue
        column = area.x + int(across)
        top, bottom = sorted((int(tail), int(tip)))
        canvas.fill(Rect(column, area.y + top, 1, bottom - top + 1), "│", style)
        canvas.write(column, area.y + int(tail), "●", style)
        canvas.write(column, area.y + int(tip), "▲" if tip < tail else "▼", style)


def _mark_best_point(canvas: Canvas, frame: _Frame, line: Line) -> None:
    if line.best is None:
        return
    area = frame.area
    across = frame.across(line.x)[line.best]
    down = frame.down(line.y)[line.best]
    if 0 <= down < area.height:
        canvas.restyle(area.x + int(across), area.y + int(down), BEST_MARK, line.style | s.BOLD)


def _write_names(canvas: Canvas, frame: _Frame, lines: Sequence[Line]) -> None:
    """Write each line's name beside its last visible point, or on the nearest free row."""
    is_taken = np.zeros(canvas.glyphs.shape, np.bool_)
    labels = []
    for label in _labels_at_line_ends(canvas, frame, lines):
        columns = slice(label.column, label.column + width_of(label.text) + 1)
        # Beyond the end of the x axis, the axis's own row is free too.
        rows = frame.area.bottom + 1 if label.column >= frame.area.right else frame.area.bottom
        free_rows = np.flatnonzero(~is_taken[:rows, columns].any(axis=1))[::-1]  # A lower row wins a tie.
        if not len(free_rows):
            continue
        covers_dots = (canvas.glyphs[free_rows, columns] != SPACE).any(axis=1)
        shifts = np.abs(free_rows - label.row) + np.where(covers_dots, NAME_SHIFT_TO_CLEAR_DOTS, 0)
        row = int(free_rows[shifts.argmin()])
        is_taken[row, columns] = True
        labels.append(label._replace(row=row))

    # Names that crowd one column swap rows, so that they stand in the same order as their lines.
    places = sorted((label.column, label.row) for label in labels)
    labels.sort(key=lambda label: label.column)
    for (column, row), label in zip(places, labels, strict=True):
        canvas.write(column, row, label.text, label.style | s.BOLD)


def _labels_at_line_ends(canvas: Canvas, frame: _Frame, lines: Sequence[Line]) -> list[_Label]:
    """Return each line's name, placed just after its last visible point, from the highest line down."""
    area = frame.area
    labels_by_depth = []
    for line in lines:
        down = frame.down(line.y)
        visible_points = np.flatnonzero((down >= 0) & (down < area.height))
        if not line.name or not len(visible_points):
            continue
        last = visible_points[-1]
        column = area.x + int(frame.across(line.x)[last]) + 2
        text = clip(line.name, canvas.width - column)
        labels_by_depth.append((down[last], _Label(column, area.y + int(down[last]), text, line.style)))
    labels_by_depth.sort(key=lambda pair: pair[0])
    return [label for _, label in labels_by_depth]
