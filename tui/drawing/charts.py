"""Drawing a comparison's charts in the terminal: curves, surfaces, and the spread of final estimates."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from tdlab.experiments.charts import BAND_NOTE, Chart, Curves, Series, Spread, Surface, Surfaces
from tdlab.experiments.smoothing import smoothed
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.axes import Span
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.colour_scale import levels
from tdlab.tui.drawing.glyphs import clip, fitting, width_of
from tdlab.tui.drawing.histograms import Sample, draw_histograms
from tdlab.tui.drawing.numbers import count, in_width
from tdlab.tui.drawing.plot import BEST_MARK, Line, draw_plot, span_of
from tdlab.tui.drawing.spread_table import spread_table

# The dimensions of the charts' parts, in cells.
HEADING_MARGINS = 6
MOST_WARNING_ROWS = 2
WRAPPING_ALLOWANCE = 10  # About this much of each row may be lost when text is wrapped.
ROW_LABEL_WIDTH = 4
SURFACE_HEADING_ROWS = 2
MAX_TILE_WIDTH = 7


def draw_chart(canvas: Canvas, area: Rect, chart: Chart, log: bool = False) -> None:
    """Draw a chart of any kind. With `log`, a chart of curves has a logarithmic y axis."""
    match chart:
        case Curves():
            _draw_curves(canvas, area, smoothed(chart), log)
        case Surfaces():
            _draw_surfaces(canvas, area, chart)
        case Spread():
            _draw_spread(canvas, area, chart)


def _draw_curves(canvas: Canvas, area: Rect, chart: Curves, log: bool) -> None:
    """Draw a line chart, with its heading and any warning above it, and its notes below."""
    lines = [_line_for(series, index) for index, series in enumerate(chart.series)]
    has_positive_values = any((line.y > 0).any() for line in lines)
    log = log and has_positive_values
    marks_best = any(line.best is not None for line in lines)

    y_label = f"{chart.y_label} (log scale)" if log else chart.y_label
    room = area.width - width_of(chart.title) - HEADING_MARGINS
    subtitle = fitting(room, f"{y_label}, by {chart.x_label}", y_label)
    inside = canvas.rule(area, (chart.title, s.BOLD), (f"  {subtitle}", s.DIM))
    if warning := _warning_for(chart, room=MOST_WARNING_ROWS * (inside.width - WRAPPING_ALLOWANCE)):
        inside = canvas.paragraph(inside.inset(1), warning, s.WARNING).inset(-1)

    plot, footer = inside.cut_bottom(1)
    y_span = Span(*chart.y_range) if chart.y_range and not log else span_of(lines, log, zero=not marks_best)
    shows_band = draw_plot(canvas, plot, lines, _x_span(chart), y_span)

    notes = [chart.note] if chart.note else []
    if marks_best:
        notes.append(f"{BEST_MARK} marks each curve's best.")
    if shows_band:
        notes.append(BAND_NOTE)
    _draw_footer(canvas, footer, notes, chart.x_label)


def _line_for(series: Series, index: int) -> Line:
    """Return the line that draws a series. Unless it has a colour of its own, its index chooses one."""
    colour = s.series(index if series.colour is None else series.colour)
    return Line(
        series.x,
        series.y,
        style=s.TRUTH if series.reference else colour,
        name=series.label,
        band=series.band,
        dotted=series.reference,
        best=series.best,
        arrows_from=series.arrows_from,
    )


def _warning_for(chart: Curves, room: int) -> str:
    """Return a chart's warning, and then how many runs of each curve diverged, in at most `room` characters.

    If the counts do not fit, those curves are only named.
    """
    diverged = [series for series in chart.series if series.divergence_note]
    if not diverged:
        return clip(chart.warning, room)
    counts = " ".join(f"{series.label}: {series.divergence_note}." for series in diverged)
    names = f"Some runs diverged for {', '.join(series.label for series in diverged)}."
    return fitting(room, f"{chart.warning} {counts}".strip(), f"{chart.warning} {names}".strip())


def _x_span(chart: Curves) -> Span:
    """Return the span of a chart's x values. One that counts episodes or steps starts from 0."""
    xs = np.concatenate([series.x for series in chart.series])
    low, high = (float(xs.min()), float(xs.max())) if len(xs) else (0.0, 1.0)
    is_count = bool(np.all(xs % 1 == 0)) and high > 1
    return Span(
        low=min(low, 0) if is_count and not chart.x_log else low,
        high=max(high, low + 1e-9),
        log=chart.x_log and high > low,
        whole=is_count,
        spell=_tick_namer(tuple(chart.x_names)) if chart.x_names else count,
    )


@cache
def _tick_namer(names: tuple[str, ...]) -> Callable[[float], str]:
    """Return a function that labels the ticks 0, 1, 2... with these names.

    It is cached so that the same names give the same function, which is part of a cached plot's key.
    """

    def name_of_tick(x: float) -> str:
        return names[int(x)] if x == int(x) and x < len(names) else ""

    return name_of_tick


def _draw_footer(canvas: Canvas, area: Rect, notes: list[str], x_label: str) -> None:
    """Write the x axis's label on the right, and as many of the notes as fit on the left."""
    label_column = area.right - width_of(x_label) - 1
    canvas.write(label_column, area.y, x_label, s.DIM)
    if notes:
        wordings = [" ".join(notes[:kept]) for kept in range(len(notes), 0, -1)]
        canvas.write(area.x + 1, area.y, fitting(label_column - area.x - 3, *wordings), s.DIM)


def _draw_surfaces(canvas: Canvas, area: Rect, chart: Surfaces) -> None:
    """Draw a chart's pages side by side."""
    inside = canvas.rule(area, (chart.title, s.BOLD), (f"  {chart.y_label} by {chart.x_label}", s.DIM))
    page_width = inside.width // len(chart.pages)
    for page in chart.pages:
        page_area, inside = inside.cut_left(page_width)
        _draw_surface(canvas, page_area, page, chart)


def _draw_surface(canvas: Canvas, area: Rect, page: Surface, chart: Surfaces) -> None:
    """Draw one page as a labelled grid of tiles, each in the colour of its value."""
    rows, columns = page.values.shape
    left = area.x + ROW_LABEL_WIDTH
    rows_for_tiles = max(0, area.height - SURFACE_HEADING_ROWS)
    tile_width = max(1, min((area.right - left - 1) // columns, MAX_TILE_WIDTH))
    tile_height = max(1, min(rows_for_tiles // rows, (tile_width + 1) // 2))
    largest_size = max(map(abs, chart.value_range))

    canvas.write(left, area.y, page.title, s.TEXT)
    for column, label in enumerate(chart.column_labels):
        canvas.write(left + column * tile_width + (tile_width - 1) // 2, area.y + 1, label, s.DIM)
    for row, values in enumerate(page.values[: rows_for_tiles // tile_height]):
        top = area.y + SURFACE_HEADING_ROWS + row * tile_height
        middle = top + (tile_height - 1) // 2
        canvas.write(area.x, middle, page.row_labels[row].rjust(ROW_LABEL_WIDTH - 1), s.DIM)
        for column, level in enumerate(levels(values, largest_size).tolist()):
            tile = Rect(left + column * tile_width, top, tile_width, tile_height)
            paper = s.on(s.HEAT + level)
            text = _tile_text(values[column], tile_width)
            canvas.fill(tile, " ", paper)
            canvas.write(tile.right - len(text), middle, text, paper)


def _tile_text(value: float, tile_width: int) -> str:
    """Return a value with the digits that fit in a tile, leaving a gap if there is room for one."""
    if math.isnan(value):
        return ""
    if tile_width >= len(" -.25"):
        return in_width(value, tile_width - 1, decimals=2)
    return in_width(value, min(tile_width, len("-.2")), decimals=1)


def _draw_spread(canvas: Canvas, area: Rect, chart: Spread) -> None:
    """Draw a histogram of each method's final estimates, above a table of their bias and variance."""
    samples = []
    for index, result in enumerate(chart.results):
        label = f"{index + 1} {chart.labels[index]}"
        colour = s.series(chart.colours[index])
        samples.append(Sample(label, colour, result.estimates, result.truth, result.mean, result.variance))
    inside = canvas.rule(area, (chart.title, s.BOLD), ("  where the runs ended up", s.DIM))
    draw_histograms(canvas, inside, samples, spread_table(chart, inside.width - 2))
