"""Smoothing a noisy chart for drawing. The chart itself keeps the measured numbers, which are exported."""

from dataclasses import replace

import numpy as np

from tdlab.envs.world import Floats
from tdlab.experiments.charts import Curves, Series

WINDOWS_PER_CURVE = 10  # About this many windows would fit side by side along a curve.
EARLY_WINDOW_GROWTH = 4  # Near the start, a window reaches one point further each way for this many points.


def smoothed(chart: Curves) -> Curves:
    """Return a chart as it is to be drawn: if it is noisy, with moving averages and a note that says so."""
    if not chart.is_noisy:
        return chart
    times = chart.series[0].x
    reach = len(times) // WINDOWS_PER_CURVE // 2
    if not reach:
        return chart
    window = (2 * reach + 1) * (times[-1] - times[-2])
    note = f"Smoothed over {window:,.0f} {chart.x_label}s. {chart.note}".strip()
    return replace(chart, series=[_smoothed_series(series, reach) for series in chart.series], note=note)


def _smoothed_series(series: Series, reach: int) -> Series:
    """Smooth a series and its band. The band is still that of single points, so it errs on the wide side."""
    band = None if series.band is None else moving_average(series.band, reach)
    return replace(series, y=moving_average(series.y, reach), band=band)


def moving_average(values: Floats, reach: int) -> Floats:
    """Return the mean of each value with up to `reach` neighbours on each side.

    The window starts narrow and widens, because learning is fastest at first, and a wide window would blur
    that. A value that is not finite stays as a gap, and is left out of its neighbours' means.
    """
    positions = np.arange(len(values))
    reaches = np.minimum(reach, positions // EARLY_WINDOW_GROWTH)
    starts = positions - reaches
    stops = np.minimum(positions + reaches + 1, len(values))

    def sum_in_each_window(terms: Floats) -> Floats:
        running_totals = np.append(0.0, np.cumsum(terms))
        sums: Floats = running_totals[stops] - running_totals[starts]
        return sums

    is_finite = np.isfinite(values)
    totals = sum_in_each_window(np.where(is_finite, values, 0.0))
    counts = sum_in_each_window(is_finite.astype(np.float64))
    return np.where(is_finite, totals / np.maximum(counts, 1), np.nan)
