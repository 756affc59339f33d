"""Charts in the terminal: curves with their legend, and histograms with bias beside variance."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.experiments.charts import BAND_NOTE, Chart, Curves, Spread, Surfaces
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run
from tdlab.tui.drawing.glyphs import clip, fitting, width_of
from tdlab.tui.drawing.numbers import brief, count, in_width, statistic
from tdlab.tui.drawing.plot import BEST, Axis, Line, Span, draw_bars, draw_plot, draw_x_axis, span_of
from tdlab.tui.drawing.spread_table import spread_table
from tdlab.tui.drawing.tiles import levels


class Sample(NamedTuple):
    """Values whose spread is to be shown."""

    label: str
    style: int
    values: Floats
    truth: float
    mean: float
    variance: float
    trouble: str = ""
    on_policy: float | None = None  # the variance that it would have with no behaviour policy


def draw_chart(canvas: Canvas, area: Rect, chart: Chart, log: bool = False) -> None:
    if isinstance(chart, Curves):
        _draw_curves(canvas, area, chart, log)
    elif isinstance(chart, Surfaces):
        _draw_surfaces(canvas, area, chart)
    else:
        _draw_spread(canvas, area, chart)


@cache
def _namer(names: tuple[str, ...]) -> Callable[[float], str]:
    return lambda x: names[int(x)] if x == int(x) and x < len(names) else ""


def _draw_curves(canvas: Canvas, area: Rect, chart: Curves, log: bool) -> None:
    lines = [
        Line(
            one.x,
            one.y,
            s.TRUTH if one.reference else s.series(index if one.group is None else one.group),
            one.label,
            one.band,
            one.reference,
            one.best,
        )
        for index, one in enumerate(chart.series)
    ]
    log, marked = (
        log and any((line.y > 0).any() for line in lines),
        any(line.best is not None for line in lines),
    )
    axes = f"{chart.y_label}{' (log scale)' if log else ''}, by {chart.x_label}"
    heading = fitting(area.width - len(chart.title) - 6, axes, chart.y_label)
    inside = canvas.rule(area, (chart.title, s.BOLD), (f"  {heading}", s.DIM))
    troubles = [f"{one.label}: {one.divergence_note}." for one in chart.series if one.divergence_note]
    if warning := " ".join(filter(None, (chart.warning, *troubles))):
        inside = canvas.paragraph(inside.inset(1), clip(warning, 2 * inside.width - 20), s.WARNING).inset(-1)
    plot, under = inside.cut_bottom(1)

    xs = np.concatenate([line.x for line in lines])
    low, high = (float(xs.min()), float(xs.max())) if len(xs) else (0.0, 1.0)
    spell = _namer(tuple(chart.x_names)) if chart.x_names else count
    whole = bool(np.all(xs % 1 == 0)) and high > 1
    x = Span(
        low if chart.x_log or not whole else min(low, 0),
        max(high, low + 1e-9),
        chart.x_log and high > low,
        whole,
        spell,
    )
    y = Span(*chart.y_range) if chart.y_range and not log else span_of(lines, log, zero=not marked)
    banded = draw_plot(canvas, plot, lines, x, y)
    notes = [chart.note, f"{BEST} marks each curve's best." if marked else "", BAND_NOTE if banded else ""]
    room = under.width - len(chart.x_label) - 4
    canvas.write(under.x + 1, under.y, fitting(room, "  ".join(filter(None, notes)), chart.note), s.DIM)
    canvas.write(under.right - len(chart.x_label) - 1, under.y, chart.x_label, s.DIM)


def _draw_surfaces(canvas: Canvas, area: Rect, chart: Surfaces) -> None:
    """The pages side by side, as tiles in the colours of their values."""
    inside = canvas.rule(area, (chart.title, s.BOLD), (f"  {chart.y_label} by {chart.x_label}", s.DIM))
    each, scale = inside.width // len(chart.pages), max(map(abs, chart.value_range))
    for slot, page in enumerate(chart.pages):
        rows, columns = page.values.shape
        x, pitch_x = inside.x + slot * each + 4, max(1, min((each - 5) // columns, 7))
        pitch_y = max(1, min((inside.height - 4) // rows, (pitch_x + 1) // 2))
        canvas.write(x, inside.y, page.title, s.TEXT)
        for column, label in enumerate(chart.column_labels):
            canvas.write(x + column * pitch_x + (pitch_x - 1) // 2, inside.y + 1, label, s.DIM)
        for row, values in enumerate(page.values[: max(0, inside.height - 2) // pitch_y]):
            y = inside.y + 2 + row * pitch_y
            canvas.write(x - 3, y + (pitch_y - 1) // 2, page.row_labels[row].rjust(2), s.DIM)
            for column, (value, level) in enumerate(zip(values, levels(values, scale).tolist(), strict=True)):
                tile, paper = Rect(x + column * pitch_x, y, pitch_x, pitch_y), s.on(s.HEAT + level)
                canvas.fill(tile, " ", paper)
                text = (
                    in_width(value, pitch_x - 1 if pitch_x > 3 else pitch_x, 2 if pitch_x > 4 else 1)
                    if value == value
                    else ""
                )
                canvas.write(tile.right - len(text), y + (pitch_y - 1) // 2, text, paper)


def _draw_spread(canvas: Canvas, area: Rect, chart: Spread) -> None:
    samples = [
        Sample(
            f"{index + 1} {label}",
            s.series(index),
            result.estimates,
            result.truth,
            result.mean,
            result.variance,
        )
        for index, (label, result) in enumerate(zip(chart.labels, chart.results, strict=True))
    ]
    inside = canvas.rule(area, (chart.title, s.BOLD), ("  where the runs ended up", s.DIM))
    _draw_histograms(canvas, inside, samples, spread_table(chart, inside.width - 2), truth=True)


def draw_samples(canvas: Canvas, area: Rect, samples: Sequence[Sample], truth: bool = True) -> None:
    """Draw samples whose means and variances are known exactly."""
    _draw_histograms(canvas, area, samples, _table(samples, area.width - 2, truth), truth)


def _draw_histograms(
    canvas: Canvas, area: Rect, samples: Sequence[Sample], table: list[list[Run]], truth: bool
) -> None:
    """Draw a histogram for each sample on one axis, against the truth, with the table below them."""
    table = table[: max(area.height - 2, 0)]
    plots, below = area.cut_top(area.height - len(table))
    canvas.lines(below.inset(1), table)
    each = (plots.height - 3) // len(samples)
    if each < 1 or plots.width < 30:
        return
    margin = min(max(width_of(sample.label) for sample in samples) + 2, area.width // 4)
    truths = [sample.truth for sample in samples if truth and math.isfinite(sample.truth)]
    known = np.concatenate([*(sample.values for sample in samples), truths])
    known = known[np.isfinite(known)] if np.isfinite(known).any() else np.array([0.0, 1.0])
    margin += len(f"{max(len(sample.values) for sample in samples):,}") + 2  # for the counts
    axis = Axis.fitted(Span(float(known.min()), float(known.max())), area.width - margin - 3, 7)
    inside = Rect(area.x + margin, plots.y + 1, axis.cells, each * len(samples))
    draw_x_axis(canvas, inside.x, inside.bottom, axis, brief, area)
    canvas.write(inside.x - 6, plots.y, "count", s.FAINT)
    for index, sample in enumerate(samples):
        band = Rect(inside.x, inside.y + index * each, inside.width, each)
        place = band.cut_top(1)[1] if each > 2 else band
        canvas.write(area.x + 1, place.bottom - 1, sample.label, sample.style | s.BOLD, inside.x - 3)
        counts = np.bincount(axis.place(sample.values[np.isfinite(sample.values)]).astype(np.int64))
        if counts.any():  # a bin with anything in it shows
            least, most = 1 / (8 * place.height), f"{counts.max():,}"
            draw_bars(
                canvas, place, np.where(counts, np.maximum(counts / counts.max(), least), 0), sample.style
            )
            canvas.fill(Rect(place.x - 1, place.y, 1, place.height), "│", s.LINE)
            canvas.write(place.x - 1 - len(most), place.y, most, s.FAINT)
        if truth and math.isfinite(sample.truth):
            column, label = (
                place.x + int(axis.place(np.array([sample.truth]))[0]),
                f"true {statistic(sample.truth)}",
            )
            for y in range(band.y, band.bottom):
                under = canvas.text_at(Rect(column, y, 1, 1))
                if under in " █":
                    canvas.write(column, y, "│", s.BOLD | (s.on(sample.style) if under == "█" else 0))
            if index == 0:
                canvas.write(max(inside.x, min(column - 2, area.right - len(label))), plots.y, label, s.BOLD)


def _statistic(value: float) -> str:
    return "infinite" if value == math.inf else statistic(value)


def _table(samples: Sequence[Sample], width: int, truth: bool) -> list[list[Run]]:
    """Variance never stands without bias: a method can be steady and still far from the truth."""
    corrected = samples[0].on_policy is not None
    names = max(
        6, min(max(len(sample.label) for sample in samples) + 1, width - 61 if corrected else width - 40)
    )
    figures = [(x.mean, x.mean - x.truth, x.variance, (x.mean - x.truth) ** 2 + x.variance) for x in samples]

    def row(name: str, style: int, cells: Sequence[str], ink: int = s.TEXT) -> list[Run]:
        return [(clip(name, names - 1).ljust(names), style), ("".join(cell.rjust(10) for cell in cells), ink)]

    if not truth:
        return [[("Bias and variance are hidden with the truth: t shows them.", s.DIM)]]
    lines = [
        row(
            "",
            s.DIM,
            ("mean", "bias", "variance", "MSE", "   variance on-policy" if corrected else ""),
            s.DIM,
        )
    ]
    for sample, numbers in zip(samples, figures, strict=True):
        cells = ["  " + sample.trouble] if sample.trouble else [_statistic(number) for number in numbers]
        cells += [] if sample.trouble or sample.on_policy is None else [statistic(sample.on_policy).rjust(21)]
        lines.append(row(sample.label, sample.style, cells, s.WARNING if sample.trouble else s.TEXT))
    return lines
