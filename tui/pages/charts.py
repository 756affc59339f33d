"""Charts in the terminal: curves with their legend, and histograms with bias beside variance."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.experiments.charts import Chart, Curves, Spread, bin_edges
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Span, clip, fitting, spaced
from tdlab.tui.drawing.numbers import brief, count, statistic
from tdlab.tui.drawing.plot import Axis, Line, draw_bars, draw_plot, draw_x_axis, y_axis_for

TAGS = "1234567890abcdefghijklmnopqrstuvwxyz"


class Sample(NamedTuple):
    """Values whose spread is to be shown."""

    label: str
    style: int
    values: Floats
    truth: float
    mean: float
    variance: float
    trouble: str = ""


def draw_chart(canvas: Canvas, area: Rect, chart: Chart, log: bool = False) -> None:
    if isinstance(chart, Curves):
        _draw_curves(canvas, area, chart, log)
    else:
        _draw_spread(canvas, area, chart)


def flow(items: Sequence[Sequence[Span]], width: int, gap: int = 3) -> list[list[Span]]:
    """Items side by side, on as many lines as they need."""
    lines: list[list[Span]] = [[]]
    for item in items:
        if lines[-1] and sum(len(spaced(text)) for text, _ in (*lines[-1], *item)) > width:
            lines.append([])
        lines[-1] += [*item, (" " * gap, s.TEXT)]
    return [line[:-1] for line in lines]


@cache
def _namer(names: tuple[str, ...]) -> Callable[[float], str]:
    return lambda x: names[int(x)] if x == int(x) else ""


def _draw_curves(canvas: Canvas, area: Rect, chart: Curves, log: bool) -> None:
    lines, keys = [], []
    for index, one in enumerate(chart.series):
        style, tag = (s.TEXT, "") if one.reference else (s.series(index), TAGS[index % len(TAGS)])
        lines.append(Line(one.x, one.y, style, tag, one.band, one.reference, one.best))
        trouble = [(f" ({one.diverged})", s.BAD)] if one.diverged else []
        keys.append([(f"{tag}: " if tag else "··· ", style | s.BOLD), (one.label, style), *trouble])
    log = log and any((line.y > 0).any() for line in lines)
    axes = f"{chart.y_label}{' (log scale)' * log} by {chart.x_label}"
    inside = canvas.rule(
        area,
        (chart.title, s.BOLD),
        (f"  {fitting(area.width - len(chart.title) - 6, axes, chart.y_label)}", s.DIM),
    )
    legend = flow(keys, area.width - 2)[: max(1, inside.height // 3)]
    if chart.warning:
        inside = canvas.paragraph(inside.inset(1), chart.warning, s.BAD).inset(-1)
    plot, under = inside.cut_top(inside.height - len(legend) - 1)
    label, under = under.inset(1).cut_top(1)
    marked = "  * marks each curve's best." if any(one.best is not None for one in chart.series) else ""
    room = label.width - len(chart.x_label) - 3
    canvas.write(label.x, label.y, fitting(room, chart.note + marked, chart.note), s.KEY if marked else s.DIM)
    canvas.write(label.right - len(chart.x_label) - 1, label.y, chart.x_label, s.DIM)
    canvas.lines(under, legend)

    xs = np.concatenate([line.x for line in lines])
    low, high = (float(xs.min()), float(xs.max())) if len(xs) else (0.0, 1.0)
    x = Axis(
        0 if low == 1 and not chart.x_log else low,
        high if high > low else low + 1,
        chart.x_log and high > low,
        tuple(np.unique(xs).tolist()) if chart.x_log else (),
    )
    y = (
        Axis.over(*chart.y_range, ticks=6)
        if chart.y_range and not log
        else y_axis_for(lines, log, zero=not marked)
    )
    draw_plot(canvas, plot, lines, x, y, _namer(tuple(chart.x_names)) if chart.x_names else count)


def _draw_spread(canvas: Canvas, area: Rect, chart: Spread) -> None:
    samples = [
        Sample(
            f"{TAGS[index % len(TAGS)]} {label}",
            s.series(index),
            result.estimates,
            result.truth,
            result.mean,
            result.variance,
            f"{result.diverged:,} of {result.runs:,} runs diverged" if result.diverged else "",
        )
        for index, (label, result) in enumerate(zip(chart.labels, chart.results, strict=True))
    ]
    inside = canvas.rule(area, (chart.title, s.BOLD), ("  where the runs ended up", s.DIM))
    draw_samples(canvas, inside, samples, ratios=True)


def draw_samples(
    canvas: Canvas, area: Rect, samples: Sequence[Sample], ratios: bool, truth: bool = True
) -> None:
    """A histogram for each on one axis, against the truth, and then their figures."""
    table = _table(samples, area.width - 2, ratios, truth)[: max(area.height - 2, 0)]
    plots, below = area.cut_top(area.height - len(table))
    canvas.lines(below.inset(1), table)
    each = (plots.height - 3) // len(samples)
    if each < 1:
        return
    margin = min(max(len(sample.label) for sample in samples) + 2, area.width // 4)
    inside = Rect(area.x + margin + 1, plots.y + 1, area.width - margin - 3, each * len(samples))
    truths = [sample.truth for sample in samples if truth and math.isfinite(sample.truth)]
    edges = bin_edges([*(sample.values for sample in samples), np.array(truths)], max(inside.width, 1))
    axis = Axis(float(edges[0]), float(edges[-1]))
    canvas.write(area.x + 1, inside.bottom, "√count", s.DIM, inside.x)  # the root keeps tails in sight
    draw_x_axis(canvas, inside, axis, brief, roomy=True, limits=area)
    for index, sample in enumerate(samples):
        place = Rect(inside.x, inside.y + index * each, inside.width, each)
        canvas.write(area.x + 1, place.bottom - 1, sample.label, sample.style | s.BOLD, inside.x - 1)
        canvas.fill(place._replace(y=place.bottom - 1, height=1), "⣀", s.LINE)
        if truth and math.isfinite(sample.truth):
            column = place.x + min(int(np.searchsorted(edges, sample.truth)) - 1, place.width - 1)
            canvas.fill(Rect(column, place.y, 1, each), "│", s.KEY)
            if index == 0:
                label = f"true {statistic(sample.truth)}"
                canvas.write(
                    max(area.x, min(column - 2, area.right - len(label))), place.y - 1, label, s.KEY | s.BOLD
                )
        counts = np.histogram(sample.values[np.isfinite(sample.values)], edges)[0]
        if counts.any():  # a bin with anything in it shows at least one dot
            heights = np.where(counts > 0, np.maximum(np.sqrt(counts / counts.max()), 1 / (4 * each)), np.nan)
            draw_bars(canvas, place, heights, Axis(0, 1), sample.style)


def _table(samples: Sequence[Sample], width: int, ratios: bool, truth: bool) -> list[list[Span]]:
    """Variance never stands without bias: a method can be steady and still far from the truth."""
    names = max(6, min(max(len(sample.label) for sample in samples) + 1, width - 40))
    figures = [(x.mean, x.mean - x.truth, x.variance, (x.mean - x.truth) ** 2 + x.variance) for x in samples]

    def row(name: str, style: int, cells: Sequence[str], ink: int = s.TEXT) -> list[Span]:
        return [(clip(name, names - 1).ljust(names), style), ("".join(cell.rjust(10) for cell in cells), ink)]

    if not truth:
        return [[("Bias and variance are hidden with the truth: t shows them.", s.DIM)]]
    lines = [row("", s.DIM, ("mean", "bias", "variance", "MSE"), s.DIM)]
    for sample, numbers in zip(samples, figures, strict=True):
        cells = ["  " + sample.trouble] if sample.trouble else [statistic(number) for number in numbers]
        lines.append(row(sample.label, sample.style, cells, s.BAD if sample.trouble else s.TEXT))
    for index in range(1, len(samples) if ratios and len(samples) <= 4 else 0):
        shares = (
            abs(a / b) if b else math.nan for a, b in zip(figures[0][1:], figures[index][1:], strict=True)
        )
        cells = ["", *(f"{statistic(share)}×" if math.isfinite(share) else "-" for share in shares)]
        lines.append(row(f"ratio 1 / {index + 1}", s.DIM, cells, s.DIM))
    return lines
