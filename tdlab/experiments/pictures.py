"""Drawing charts with matplotlib, and saving them as PNG, SVG or PDF."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib import rc_context
lazy from matplotlib.figure import Figure
lazy from matplotlib.rcsetup import cycler
lazy from matplotlib.ticker import FormatStrFormatter, NullFormatter

from tdlab.errors import InputError, quote
from tdlab.experiments.charts import BAND_NOTE, Chart, Curves, Series, Spread, Surfaces, bin_edges
from tdlab.experiments.result import Result
from tdlab.experiments.smoothing import smoothed
from tdlab.experiments.uncertainty import with_error
from tdlab.files import check_folder, replacing

FORMATS = (".png", ".svg", ".pdf")
CAPTION_WIDTH = 75  # how many characters fit under one chart
HISTOGRAM_BINS = 60
# These sizes are in inches.
DEFAULT_SIZE = (8, 4.6)
CHART_WIDTH = 6.4
SURFACE_WIDTH = 4.2
SURFACE_HEIGHT = 3.6
# These are in the same order as on the screen.
SERIES_COLOURS = ("orange", "blue", "green", "pink", "olive", "cyan", "brown", "purple", "red", "gray")
STYLE = {
    "text.parse_math": False,  # A $ in a user's name for a state is just a character.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
}


def check_plottable(path: Path) -> None:
    """Raise an InputError if a plot cannot be saved here. Call it first, so that no work is wasted."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"A plot's name must end in .png, .svg or .pdf, unlike {quote(path)}.")
    check_folder(path)


@contextmanager
def new_figure(heading: str, caveat: str) -> Iterator[Any]:
    """Yield an empty matplotlib figure with a heading, and with any caveat at its foot.

    Draw and save the figure inside the block, because the style applies only there.
    """
    colour_cycle = cycler(color=[f"tab:{name}" for name in SERIES_COLOURS])
    with rc_context(STYLE | {"axes.prop_cycle": colour_cycle}):  # type: ignore[arg-type]
        figure = Figure(DEFAULT_SIZE, layout="constrained")
        figure.suptitle(heading)
        if caveat:
            figure.supxlabel(caveat, fontsize="small", color="firebrick", wrap=True)
        yield figure


def save_figure(figure: Any, path: Path) -> None:
    """Save a matplotlib figure in the format that the path's suffix names."""
    with replacing(path) as temporary_file:
        figure.savefig(temporary_file, format=path.suffix[1:].lower(), dpi=100)


@contextmanager
def figure_of(charts: Sequence[Chart], heading: str, caveat: str, log_scale: bool = False) -> Iterator[Any]:
    """Yield a matplotlib figure with the charts side by side. Save it inside the block."""
    with new_figure(heading, caveat) as figure:
        chart_width = SURFACE_WIDTH if isinstance(charts[0], Surfaces) else CHART_WIDTH
        figure.set_figwidth(chart_width * len(charts))
        for column, chart in enumerate(charts, 1):
            if isinstance(chart, Surfaces):
                figure.set_figheight(SURFACE_HEIGHT * len(chart.pages))
                _draw_surfaces(figure, chart, column, len(charts))
                continue
            axes = figure.add_subplot(1, len(charts), column)
            if isinstance(chart, Curves):
                _draw_curves(axes, smoothed(chart), log_scale)
            else:
                _draw_spread(axes, chart)
            axes.set_title(chart.title, fontsize="medium")
            axes.legend(fontsize="small")
        yield figure


def _caption(*paragraphs: str) -> str:
    """Return the paragraphs that are not empty, wrapped to fit under a chart."""
    return "\n".join(textwrap.fill(paragraph, CAPTION_WIDTH) for paragraph in paragraphs if paragraph)


def _draw_curves(axes: Any, chart: Curves, log_scale: bool) -> None:
    """Draw a line chart, and label and scale its axes. `log_scale` is for the y axis."""
    for series in chart.series:
        _draw_series(axes, series)

    note = chart.note
    if any(series.band is not None for series in chart.series):
        note = f"{note} {BAND_NOTE}".strip()
    axes.set(xlabel=_caption(chart.x_label, note, chart.warning), ylabel=chart.y_label)

    if chart.x_log:
        axes.set_xscale("log")
        _use_plain_tick_labels(axes.xaxis)
    if log_scale:
        axes.set_yscale("log")
        _use_plain_tick_labels(axes.yaxis)
    elif chart.y_range:
        low, high = chart.y_range
        margin = 0.05 * (high - low) if low else 0
        axes.set_ylim(low - margin, high)
    if chart.x_names:
        axes.set_xticks(range(len(chart.x_names)), chart.x_names)


def _draw_series(axes: Any, series: Series) -> None:
    """Draw one line, with any arrows, band of standard errors, and star at its best point."""
    label = series.label
    if series.divergence_note:
        label += f" ({series.divergence_note})"
    if series.reference:
        line_format = "k:"  # This is black and dotted.
    elif series.colour is not None:
        line_format = f"C{series.colour}-"  # This is solid, in the colour with that number.
    else:
        line_format = "-"
    (line,) = axes.plot(series.x, series.y, line_format, label=label)

    colour = line.get_color()
    if series.arrows_from is not None:
        line.set(linestyle="none", marker="_", markersize=14)  # Only a tick marks each arrow's tip.
        arrow_style = {"arrowstyle": "-|>", "color": colour, "linewidth": 1.5, "shrinkA": 0, "shrinkB": 0}
        for x, tail, tip in zip(series.x, series.arrows_from, series.y, strict=True):
            if not np.isclose(tail, tip):
                axes.annotate("", xy=(x, tip), xytext=(x, tail), arrowprops=arrow_style)
    if series.band is not None:
        lower = series.y - series.band
        upper = series.y + series.band
        axes.fill_between(series.x, lower, upper, color=colour, alpha=0.2, linewidth=0)
    if series.best is not None:
        axes.plot(series.x[series.best], series.y[series.best], "*", color=colour, markersize=10)


def _use_plain_tick_labels(axis: Any) -> None:
    """Label a logarithmic axis with ordinary numbers, since the style turns off typeset powers."""
    axis.set_major_formatter(FormatStrFormatter("%g"))
    axis.set_minor_formatter(NullFormatter())


def _draw_surfaces(figure: Any, chart: Surfaces, column: int, column_count: int) -> None:
    """Draw a wire frame for each page of the chart, down one column of the figure. Columns count from 1."""
    low, high = chart.value_range
    for row, page in enumerate(chart.pages):
        position = row * column_count + column
        axes = figure.add_subplot(len(chart.pages), column_count, position, projection="3d")
        y, x = np.indices(page.values.shape)
        axes.plot_wireframe(x, y, page.values[::-1], linewidth=0.7)  # The bottom row goes at y = 0.
        axes.set(xlabel=chart.x_label, ylabel=chart.y_label, zlim=(low, high), zticks=[low, 0, high])
        axes.set_xticks([0, x.max()], [chart.column_labels[0], chart.column_labels[-1]])
        axes.set_yticks([0, y.max()], [page.row_labels[-1], page.row_labels[0]])
        axes.set_box_aspect((1, 1, 0.45))
        axes.set_title(f"{chart.title}: {page.title}", fontsize="medium")


def _draw_spread(axes: Any, chart: Spread) -> None:
    """Draw a histogram of each method's final estimates, and a dotted line at the true value."""
    values_to_cover = [np.append(result.estimates, result.truth) for result in chart.results]
    edges = bin_edges(values_to_cover, HISTOGRAM_BINS)
    for label, colour, result in zip(chart.labels, chart.colours, chart.results, strict=True):
        finite_estimates = result.estimates[np.isfinite(result.estimates)]
        legend = f"{label}: {_describe_errors(result)}"
        axes.hist(finite_estimates, edges, color=f"C{colour}", alpha=0.6, label=legend)
    for truth in {result.truth for result in chart.results if np.isfinite(result.truth)}:
        axes.axvline(truth, color="black", linestyle=":", label=f"true value {truth:.4g}")
    axes.margins(y=0.2 * len(chart.results))  # This leaves room for the legend.
    caption = _caption("final estimate", "± is one standard error.", chart.warning, chart.explanation)
    axes.set(xlabel=caption, ylabel="runs")


def _describe_errors(result: Result) -> str:
    """Return a result's bias, variance and MSE for a legend, or else how many of its runs diverged."""
    if result.diverged:
        return f"{result.diverged} of {result.runs} runs diverged"
    bias = with_error(result.bias, result.bias_standard_error)
    if result.bias_is_within_noise:
        bias += " (within noise of 0)"
    variance = with_error(result.variance, result.variance_standard_error)
    mse = with_error(result.mse, result.mse_standard_error)
    return f"bias {bias},\nvariance {variance}, MSE {mse}"
