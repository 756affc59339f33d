"""Charts as PNG, SVG or PDF, through matplotlib."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tdlab.errors import InputError, quote
from tdlab.experiments.charts import BAND_NOTE, Chart, Curves, Spread, Surfaces, bin_edges
from tdlab.experiments.uncertainty import with_error
from tdlab.files import check_folder, replacing

FORMATS = (".png", ".svg", ".pdf")
LABEL_WIDTH = 75  # the characters that fit under one chart
# As on screen.
SERIES = ("orange", "blue", "green", "pink", "olive", "cyan", "brown", "purple", "red", "gray")
STYLE = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
}


def check_plottable(path: Path) -> None:
    """Before the work, so that none of it is wasted."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"A plot's name must end in .png, .svg or .pdf, unlike {quote(path)}.")
    check_folder(path)


@contextmanager
def new_figure(heading: str, caveat: str) -> Iterator[Any]:
    """Draw and save it within the block, where names are never read as mathematics."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    with rc_context(STYLE | {"axes.prop_cycle": cycler(color=[f"tab:{name}" for name in SERIES])}):  # type: ignore[arg-type]
        figure = Figure((8, 4.6), layout="constrained")
        figure.suptitle(heading)
        if caveat:
            figure.supxlabel(caveat, fontsize="small", color="firebrick", wrap=True)
        yield figure


def save(figure: Any, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=100)


@contextmanager
def figure_of(charts: Sequence[Chart], heading: str, caveat: str, log: bool = False) -> Iterator[Any]:
    with new_figure(heading, caveat) as figure:
        figure.set_figwidth((4.2 if isinstance(charts[0], Surfaces) else 6.4) * len(charts))
        for slot, chart in enumerate(charts, 1):
            if isinstance(chart, Surfaces):
                figure.set_figheight(3.6 * len(chart.pages))
                _draw_surfaces(figure, chart, slot, len(charts))
                continue
            axes = figure.add_subplot(1, len(charts), slot)
            if isinstance(chart, Curves):
                _draw_curves(axes, chart, log)
            else:
                _draw_spread(axes, chart)
            axes.set_title(chart.title, fontsize="medium")
            axes.legend(fontsize="small")
        yield figure


def _label(*paragraphs: str) -> str:
    return "\n".join(textwrap.fill(text, LABEL_WIDTH) for text in paragraphs if text)


def _draw_curves(axes: Any, chart: Curves, log: bool) -> None:
    from matplotlib.ticker import FormatStrFormatter, NullFormatter

    for series in chart.series:
        label = series.label + (f" ({series.diverged})" if series.diverged else "")
        style = "k:" if series.reference else "-" if series.group is None else f"C{series.group}-"
        (line,) = axes.plot(series.x, series.y, style, label=label)
        if series.band is not None:
            axes.fill_between(
                series.x,
                series.y - series.band,
                series.y + series.band,
                color=line.get_color(),
                alpha=0.2,
                lw=0,
            )
        if series.best is not None:
            axes.plot(
                series.x[series.best], series.y[series.best], "*", color=line.get_color(), markersize=10
            )
    band = BAND_NOTE if any(series.band is not None for series in chart.series) else ""
    axes.set(
        xlabel=_label(chart.x_label, chart.note or band, chart.warning),
        ylabel=chart.y_label,
    )
    for scale, axis, wanted in (
        (axes.set_xscale, axes.xaxis, chart.x_log),
        (axes.set_yscale, axes.yaxis, log),
    ):
        if wanted:
            scale("log")
            axis.set_major_formatter(FormatStrFormatter("%g"))
            axis.set_minor_formatter(NullFormatter())
    if chart.y_range and not log:
        low, high = chart.y_range
        axes.set_ylim(low - 0.05 * (high - low) if low else 0, high)
    if chart.x_names:
        axes.set_xticks(range(len(chart.x_names)), chart.x_names)


def _draw_surfaces(figure: Any, chart: Surfaces, slot: int, across: int) -> None:
    """A wire frame for each page, one above another."""
    for row, page in enumerate(chart.pages):
        axes = figure.add_subplot(len(chart.pages), across, row * across + slot, projection="3d")
        down, along = np.indices(page.values.shape)
        axes.plot_wireframe(along, down, page.values[::-1], linewidth=0.7)
        axes.set(
            xlabel=chart.x_label,
            ylabel=chart.y_label,
            zlim=chart.range,
            zticks=[chart.range[0], 0, chart.range[1]],
        )
        axes.set_xticks([0, along.max()], [chart.column_labels[0], chart.column_labels[-1]])
        axes.set_yticks([0, down.max()], [page.row_labels[-1], page.row_labels[0]])
        axes.set_box_aspect((1, 1, 0.45))
        axes.set_title(f"{chart.title}: {page.title}", fontsize="medium")


def _draw_spread(axes: Any, chart: Spread) -> None:
    edges = bin_edges([np.append(result.estimates, result.truth) for result in chart.results], 60)
    for label, result in zip(chart.labels, chart.results, strict=True):
        bias = with_error(result.bias, result.bias_standard_error)
        if result.bias_is_within_noise:
            bias += " (within noise of 0)"
        variance = with_error(result.variance, result.variance_standard_error)
        mse = with_error(result.mse, result.mse_standard_error)
        figures = f"bias {bias},\nvariance {variance}, MSE {mse}"
        figures = f"{result.diverged} of {result.runs} runs diverged" if result.diverged else figures
        axes.hist(
            result.estimates[np.isfinite(result.estimates)], edges, alpha=0.6, label=f"{label}: {figures}"
        )
    for truth in {result.truth for result in chart.results if np.isfinite(result.truth)}:
        axes.axvline(truth, color="black", linestyle=":", label=f"true value {truth:.4g}")
    axes.margins(y=0.2 * len(chart.results))  # room for the legend
    axes.set(xlabel=_label("final estimate", "± is one standard error.", chart.warning), ylabel="runs")
