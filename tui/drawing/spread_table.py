"""The table under a comparison's histograms: bias, variance and MSE, each with its standard error."""

from typing import NamedTuple

from tdlab.experiments.bias_variance import Ratio, error_ratios
from tdlab.experiments.charts import Spread
from tdlab.experiments.result import Result
from tdlab.experiments.uncertainty import with_error
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run
from tdlab.tui.drawing.glyphs import clip, wrap
from tdlab.tui.drawing.numbers import statistic

HEADINGS = ["mean", "bias", "variance", "MSE"]
MAX_METHODS_WITH_RATIOS = 4
COLUMN_GAP = 2
NARROWEST_NAME = 6


class Row(NamedTuple):
    """A row of the table, before its columns are aligned."""

    name: str
    name_style: int
    cells: list[str]
    cell_style: int
    warning: str = ""  # It is shown in place of the cells.


def spread_table(chart: Spread, width: int) -> list[list[Run]]:
    """Return the lines of the table, and of the note that says how to read it."""
    rows = [Row("", s.DIM, HEADINGS, s.DIM)]
    for index, (label, result) in enumerate(zip(chart.labels, chart.results, strict=True)):
        warning = f"{result.diverged:,} of {result.runs:,} runs diverged" if result.diverged else ""
        colour = s.series(chart.colours[index])
        rows.append(Row(f"{index + 1} {label}", colour, _figures(result), s.TEXT, warning))
    if len(chart.results) <= MAX_METHODS_WITH_RATIOS:
        for number, other in enumerate(chart.results[1:], 2):
            ratios = [_ratio_text(ratio) for ratio in error_ratios(chart.results[0], other)]
            rows.append(Row(f"ratio 1 / {number}", s.DIM, ["", *ratios], s.DIM))
    lines = _aligned(rows, width)
    lines += [[(line, s.DIM)] for line in wrap(_note(chart), width)]
    if chart.warning:
        lines += [[(line, s.WARNING)] for line in wrap(chart.warning, width)]
    if chart.explanation:
        lines += [[(line, s.TEXT)] for line in wrap(chart.explanation, width)]
    return lines


def _figures(result: Result) -> list[str]:
    """Return a result's cells, in the order of HEADINGS."""
    return [
        statistic(result.mean),
        with_error(result.bias, result.bias_standard_error, statistic),
        with_error(result.variance, result.variance_standard_error, statistic),
        with_error(result.mse, result.mse_standard_error, statistic),
    ]


def _ratio_text(ratio: Ratio) -> str:
    """Return a ratio with its standard error, or the words that stand in for one that cannot be measured."""
    if isinstance(ratio, str):
        return ratio
    return with_error(ratio.value, ratio.standard_error, lambda value: f"{statistic(value)}×")


def _note(chart: Spread) -> str:
    """Return the note that explains ±, and says which methods show no significant bias."""
    if min(result.runs for result in chart.results) < 2:
        return "One run cannot tell bias from noise."
    note = "MSE is bias² + variance, and ± is one standard error."
    numbers = [str(number) for number, result in enumerate(chart.results, 1) if result.bias_is_within_noise]
    if numbers:
        note += f" No bias shows above the noise in method {' or '.join(numbers)}."
    return note


def _aligned(rows: list[Row], width: int) -> list[list[Run]]:
    """Return the rows as lines with right-aligned columns. Names are shortened if `width` requires it."""
    columns = zip(*(row.cells for row in rows), strict=True)
    widths = [max(map(len, column)) + COLUMN_GAP for column in columns]
    longest_name = max(len(row.name) for row in rows)
    name_width = max(NARROWEST_NAME, min(longest_name, width - sum(widths)))
    lines = []
    for row in rows:
        name = (clip(row.name, name_width).ljust(name_width), row.name_style)
        if row.warning:
            lines.append([name, (" " * COLUMN_GAP + row.warning, s.WARNING)])
        else:
            cells = "".join(cell.rjust(size) for cell, size in zip(row.cells, widths, strict=True))
            lines.append([name, (cells, row.cell_style)])
    return lines
