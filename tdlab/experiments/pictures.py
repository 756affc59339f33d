"""Charts as PNG, SVG or PDF, through the optional matplotlib."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from tdlab.errors import InputError, quote
from tdlab.experiments.charts import BAND_NOTE, Curves, Spread, bin_edges
from tdlab.experiments.figures import Study
from tdlab.files import check_writable, replacing

FORMATS = (".png", ".svg", ".pdf")


def check_plottable(path: Path) -> None:
    """Before the work, so that none of it is wasted."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"A plot's name must end in .png, .svg or .pdf, unlike {quote(path)}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {quote(path)}: there is no such folder.")
    check_writable(path)
    if not find_spec("matplotlib"):
        raise InputError(
            "Saving a plot needs matplotlib. In tdlab's folder, use: uv run --extra plot tdlab ..., "
            "or: pip install '.[plot]'"
        )


def save_picture(study: Study, heading: str, path: Path, log: bool = False) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    charts = study.charts
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure((6.4 * len(charts), 4.6), layout="constrained")
        figure.suptitle(heading)
        if caveat := study.comparison.caveat:
            figure.supxlabel(caveat, fontsize="small", color="firebrick", wrap=True)
        for axes, chart in zip(figure.subplots(1, len(charts), squeeze=False)[0], charts, strict=True):
            _draw_curves(axes, chart, log) if isinstance(chart, Curves) else _draw_spread(axes, chart)
            axes.set_title(chart.title, fontsize="medium")
            axes.legend(fontsize="small")
        with replacing(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower(), dpi=100)


def _draw_curves(axes: Any, chart: Curves, log: bool) -> None:
    from matplotlib.ticker import FormatStrFormatter, NullFormatter

    for series in chart.series:
        label = series.label + (f" ({series.diverged})" if series.diverged else "")
        (line,) = axes.plot(series.x, series.y, "k:" if series.reference else "-", label=label)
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
        xlabel="\n".join(filter(None, (chart.x_label, chart.note or band, chart.warning))),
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
        axes.set_ylim(low - 0.05 * (high - low) * bool(low), high)
    if chart.x_names:
        axes.set_xticks(range(len(chart.x_names)), chart.x_names)


def _draw_spread(axes: Any, chart: Spread) -> None:
    edges = bin_edges([np.append(result.estimates, result.truth) for result in chart.results], 60)
    for label, result in zip(chart.labels, chart.results, strict=True):
        figures = f"bias {result.bias:.2g}, variance {result.variance:.2g}, MSE {result.mse:.2g}"
        figures = f"{result.diverged} of {result.runs} runs diverged" if result.diverged else figures
        axes.hist(
            result.estimates[np.isfinite(result.estimates)], edges, alpha=0.6, label=f"{label}: {figures}"
        )
    for truth in {result.truth for result in chart.results if np.isfinite(result.truth)}:
        axes.axvline(truth, color="black", linestyle=":", label=f"true value {truth:.4g}")
    axes.set(xlabel="final estimate", ylabel="runs")
