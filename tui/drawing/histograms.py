"""Histograms that share one axis, with the true value marked and a table of bias and variance below."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.axes import Axis, Span, draw_x_axis
from tdlab.tui.drawing.bars import EIGHTHS, draw_bars
from tdlab.tui.drawing.canvas import Canvas, Rect, Run
from tdlab.tui.drawing.glyphs import clip, width_of
from tdlab.tui.drawing.numbers import brief, statistic

# The dimensions of the histograms and their table, in cells.
MIN_WIDTH = 30
HEADING_AND_AXIS_ROWS = 3
SPACED_HISTOGRAM_HEIGHT = 3  # From this height, a histogram leaves its top row blank.
TICK_SPACING = 7
RIGHT_MARGIN = 3
COLUMN_WIDTH = 10
NARROWEST_NAME = 6

HEADINGS = ("mean", "bias", "variance", "MSE")
ON_POLICY_HEADING = "   variance on-policy"


class Sample(NamedTuple):
    """The values in one histogram, with the statistics of the distribution that they come from."""

    label: str
    style: int
    values: Floats
    truth: float
    mean: float
    variance: float
    warning: str = ""  # It is shown in place of the statistics.
    on_policy_variance: float | None = None  # The variance that there would be with no behaviour policy.


def draw_samples(canvas: Canvas, area: Rect, samples: Sequence[Sample], show_truth: bool = True) -> None:
    """Draw histograms of samples whose means and variances are known exactly, with a table of those."""
    if show_truth:
        table = _statistics_table(samples, area.width - 2)
    else:
        table = [[("Bias and variance are hidden with the truth: t shows them.", s.DIM)]]
    draw_histograms(canvas, area, samples, table, show_truth)


def draw_histograms(
    canvas: Canvas, area: Rect, samples: Sequence[Sample], table: list[list[Run]], show_truth: bool = True
) -> None:
    """Draw the lines of `table` at the bottom, and above them a histogram of each sample if there is room."""
    table = table[: max(area.height - 2, 0)]
    plots, table_area = area.cut_bottom(len(table))
    canvas.lines(table_area.inset(1), table)
    rows_each = (plots.height - HEADING_AND_AXIS_ROWS) // len(samples)
    if rows_each < 1 or plots.width < MIN_WIDTH:
        return

    label_width = min(max(width_of(sample.label) for sample in samples) + 2, area.width // 4)
    count_width = len(f"{max(len(sample.values) for sample in samples):,}") + 2
    left = area.x + label_width + count_width
    axis = Axis.fitted(_span_of(samples, show_truth), area.right - RIGHT_MARGIN - left, TICK_SPACING)
    top = plots.y + 1
    draw_x_axis(canvas, left, top + rows_each * len(samples), axis, brief, area)
    canvas.write(left - len("count "), plots.y, "count", s.FAINT)

    for index, sample in enumerate(samples):
        strip = Rect(left, top + index * rows_each, axis.cells, rows_each)
        canvas.write(area.x + 1, strip.bottom - 1, sample.label, sample.style | s.BOLD, limit=left - 3)
        _draw_histogram(canvas, strip, axis, sample)
        if show_truth and math.isfinite(sample.truth):
            column = left + int(axis.place(np.array([sample.truth]))[0])
            _draw_truth_line(canvas, column, strip, sample.style)
            if index == 0:
                label = f"true {statistic(sample.truth)}"
                canvas.write(max(left, min(column - 2, area.right - len(label))), plots.y, label, s.BOLD)


def _span_of(samples: Sequence[Sample], show_truth: bool) -> Span:
    """Return the span of all the samples' finite values, and of their true values if those are shown."""
    truths = [sample.truth for sample in samples] if show_truth else []
    values = np.concatenate([*(sample.values for sample in samples), truths])
    values = values[np.isfinite(values)]
    if not len(values):
        return Span(0.0, 1.0)
    return Span(float(values.min()), float(values.max()))


def _draw_histogram(canvas: Canvas, area: Rect, axis: Axis, sample: Sample) -> None:
    """Draw one sample with a bin for each column, and write the tallest bin's count on the left."""
    if area.height >= SPACED_HISTOGRAM_HEIGHT:
        _, area = area.cut_top(1)
    finite_values = sample.values[np.isfinite(sample.values)]
    counts = np.bincount(axis.place(finite_values).astype(np.int64))
    if not counts.any():
        return
    smallest_visible = 1 / (EIGHTHS * area.height)
    heights = np.where(counts > 0, np.maximum(counts / counts.max(), smallest_visible), 0)
    draw_bars(canvas, area, heights, sample.style)
    canvas.fill(Rect(area.x - 1, area.y, 1, area.height), "│", s.LINE)
    tallest = f"{counts.max():,}"
    canvas.write(area.x - 1 - len(tallest), area.y, tallest, s.FAINT)


def _draw_truth_line(canvas: Canvas, column: int, area: Rect, bar_colour: int) -> None:
    """Draw a vertical line through a histogram. It skips the tip of a bar, whose height it would hide."""
    for row in range(area.y, area.bottom):
        beneath = canvas.text_at(Rect(column, row, 1, 1))
        if beneath == " ":
            canvas.write(column, row, "│", s.BOLD)
        elif beneath == "█":
            canvas.write(column, row, "│", s.BOLD | s.on(bar_colour))


def _statistics_table(samples: Sequence[Sample], width: int) -> list[list[Run]]:
    """Return the lines of a table of each sample's mean, bias, variance and mean squared error.

    Variance is never given without bias, since a method can be steady and still far from the truth.
    """
    headings = "".join(heading.rjust(COLUMN_WIDTH) for heading in HEADINGS)
    if samples[0].on_policy_variance is not None:
        headings += ON_POLICY_HEADING
    longest_name = max(len(sample.label) for sample in samples)
    name_width = max(NARROWEST_NAME, min(longest_name + 1, width - len(headings)))

    lines: list[list[Run]] = [[(" " * name_width + headings, s.DIM)]]
    for sample in samples:
        name = (clip(sample.label, name_width - 1).ljust(name_width), sample.style)
        if sample.warning:
            lines.append([name, (f"  {sample.warning}", s.WARNING)])
        else:
            lines.append([name, (_statistics_row(sample), s.TEXT)])
    return lines


def _statistics_row(sample: Sample) -> str:
    """Return a sample's statistics, aligned under the table's headings."""
    bias = sample.mean - sample.truth
    mean_squared_error = bias**2 + sample.variance
    row = ""
    for value in (sample.mean, bias, sample.variance, mean_squared_error):
        text = "infinite" if value == math.inf else statistic(value)
        row += text.rjust(COLUMN_WIDTH)
    if sample.on_policy_variance is not None:
        row += statistic(sample.on_policy_variance).rjust(len(ON_POLICY_HEADING))
    return row
