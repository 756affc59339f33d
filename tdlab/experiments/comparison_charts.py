"""The charts that any comparison can have: learning curves, a sweep, and the spread of final estimates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tdlab.experiments.charts import ChartMaker, Curves, Series, Spread, method_labels, return_range
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.experiment import Sweep
from tdlab.experiments.result import ESTIMATE, RETURN, RMS, Result
from tdlab.experiments.uncertainty import standard_error, with_error
from tdlab.lab.colours import curve_colours
from tdlab.options import spell
from tdlab.words import plural

MAX_TIES_LISTED = 4
MIN_RATIO_FOR_LOG_AXIS = 16  # A sweep of n is on a log scale if its last value is over this times its first.
MIN_OVERSHOOT_TO_CAP = 1.3  # An axis is capped only if the curves go this many times as high as the cap.


def default_charts(comparison: Comparison) -> tuple[ChartMaker, ...]:
    """Return the functions that make the charts which suit this comparison, in the order to show them."""
    setup = comparison.experiment.setup
    makers: list[ChartMaker] = []
    if comparison.experiment.sweep:
        makers.append(sweep_curves)
    if setup.world.has_model:
        if comparison.ranks_by_return:
            makers.append(return_curves)
        makers.append(error_curves)
    elif setup.any_control:
        makers.append(return_curves)
    else:
        # There are no true values, and methods that follow the same policy all earn the same returns.
        makers.append(estimate_curves)
    return (*makers, spread)


# Learning curves.


def mean_curves(comparison: Comparison, quantity: int, title: str, y_label: str) -> Curves:
    """Return a chart of each method's mean of a quantity over time. In a sweep, each is at its best value."""
    experiment = comparison.experiment
    first = 0 if quantity == RMS else 1  # Only the error is plotted from before the first episode.
    x = experiment.measurement_points[first:].astype(np.float64)
    results = comparison.leaders
    labels = _result_labels(comparison, results)
    colours = curve_colours([result.setting.spec for result in results])
    series = []
    for label, colour, result in zip(labels, colours, results, strict=True):
        y = result.means[first:, quantity]
        band = result.standard_error(quantity)[first:]
        note = f"{result.diverged:,} of {result.runs:,} diverged" if result.diverged else ""
        series.append(Series(label, x, y, band, divergence_note=note, colour=colour))
    if experiment.sweep:
        title += ", at each method's best"
    return Curves(title, experiment.unit, y_label, series)


def _result_labels(comparison: Comparison, results: Sequence[Result]) -> list[str]:
    """Return a legend label for each result, which includes its γ if the comparison sweeps γ."""
    labels = method_labels([result.setting.spec for result in results])
    sweep = comparison.experiment.sweep
    if sweep and sweep.option.name == "gamma":
        gammas = [result.setting.task.gamma for result in results]
        return [f"{label} γ={gamma:g}" for label, gamma in zip(labels, gammas, strict=True)]
    return labels


def error_curves(comparison: Comparison) -> Curves:
    """Return a chart of the RMS error over time. If there are no true values, its note says why."""
    chart = mean_curves(comparison, RMS, "Learning curves", "RMS error")
    reason_for_no_values = comparison.results[0].setting.task.no_value
    has_points = any(np.isfinite(series.y).any() for series in chart.series)
    if reason_for_no_values and not has_points:
        return replace(chart, note=f"There is {reason_for_no_values}.")
    y_range = _capped_error_range(comparison, chart.series, multiple=4.0, from_zero=True)
    return replace(chart, y_range=y_range, warning=comparison.scoring_note())


def estimate_curves(comparison: Comparison) -> Curves:
    """Return a chart of the chosen state's mean estimate over time."""
    experiment = comparison.experiment
    state_name = experiment.setup.world.label(experiment.state).strip("()")
    return mean_curves(comparison, ESTIMATE, "Learning curves", f"mean V({state_name})")


def return_curves(comparison: Comparison) -> Curves:
    """Return a chart of the reward that each method earned while it learned."""
    experiment = comparison.experiment
    y_label = "return"
    if experiment.by_step:
        y_label = f"reward in each {experiment.measurement_points[1]:,} steps"
    chart = mean_curves(comparison, RETURN, "Earned while learning", y_label)
    return replace(chart, y_range=return_range([series.y for series in chart.series]), is_noisy=True)


def _capped_error_range(
    comparison: Comparison, series: Sequence[Series], multiple: float, from_zero: bool
) -> tuple[float, float] | None:
    """Return a y range that stops huge errors from flattening the rest, or None if there are none.

    The range ends at `multiple` times the error before learning, or higher if that would hide every curve.
    """
    errors = np.concatenate([line.y for line in series])
    errors = errors[np.isfinite(errors)]
    initial_errors = np.array([result.means[0, RMS] for result in comparison.results])
    if not len(errors) or not np.isfinite(initial_errors).any():
        return None
    typical_error = np.nanmax(initial_errors) or np.median(errors)
    top = multiple * max(typical_error, 2 * errors.min())
    if top <= 0 or errors.max() <= top * MIN_OVERSHOOT_TO_CAP:
        return None
    bottom = 0.0 if from_zero else float(errors.min())
    return bottom, float(top)


# Bias and variance.


def spread(comparison: Comparison) -> Spread:
    """Return a chart of how each method's final estimate of the chosen state varies from run to run."""
    experiment = comparison.experiment
    state_name = experiment.setup.world.label(experiment.state)
    title = f"V({state_name}) after {plural(experiment.length, experiment.unit)}"
    results = comparison.leaders
    return Spread(title, _result_labels(comparison, results), results, comparison.scoring_note("bias"))


# Sweeps.


def sweep_curves(comparison: Comparison) -> Curves:
    """Return a chart of each method's score against the swept parameter, with the best settings marked."""
    experiment = comparison.experiment
    sweep = experiment.sweep
    assert sweep
    option = sweep.option
    labels = method_labels(experiment.setup.specs, without=option.name)
    series = [_sweep_series(comparison, sweep, learner, label) for learner, label in enumerate(labels)]

    note = ""
    warnings = []
    best = comparison.best()
    if option.name == "gamma":  # A smaller γ makes the task easier, not the method better.
        series = [replace(line, best=None) for line in series]
        warnings.append("Each γ has true values of its own, so these figures do not rank them.")
    elif best:
        score = with_error(comparison.score(best), standard_error(best.scores))
        note = f"Best: {labels[best.setting.learner]} at {option.symbol}={swept_value_text(best)}, {score}."
        warnings.append(_describe_ties(comparison, labels, option.symbol))
        warnings.append(_warn_of_poor_sweep(comparison, sweep, best, labels))

    y_range = None
    if not comparison.ranks_by_return:
        warnings.append(comparison.scoring_note())
        y_range = _capped_error_range(comparison, series, multiple=1.0, from_zero=False)
    is_wide_sweep = float(sweep.values[-1]) > MIN_RATIO_FOR_LOG_AXIS * float(sweep.values[0])
    return Curves(
        title=f"Sweep of {option.symbol}",
        x_label=option.symbol,
        y_label=f"{comparison.score_name} over {plural(experiment.length, experiment.unit)}",
        series=series,
        y_range=y_range,
        x_log=option.name == "n" and is_wide_sweep,
        note=note,
        warning=" ".join(warning for warning in warnings if warning),
    )


def swept_value_text(result: Result) -> str:
    """Return the value that the swept parameter has in this result, as text."""
    return spell(result.setting.value or 0)


def _sweep_series(comparison: Comparison, sweep: Sweep, learner: int, label: str) -> Series:
    """Return the line of one method's scores over the swept values."""
    results = [result for result in comparison.results if result.setting.learner == learner]
    best = comparison.best(learner)
    best_index = next((index for index, result in enumerate(results) if result is best), None)

    diverged_results = [result for result in results if result.diverged]
    note = ""
    if diverged_results:
        note = f"{sum(result.diverged for result in diverged_results):,} diverged"
        if len(results) > 1:
            note += f", from {sweep.option.symbol}={swept_value_text(diverged_results[0])}"

    # A method that lacks the parameter has a single result, which `resize` repeats to make a level line.
    x = np.array(sweep.values, np.float64)
    scores = np.resize([comparison.score(result) for result in results], len(x))
    band = np.resize([standard_error(result.scores) for result in results], len(x))
    colour = curve_colours(comparison.experiment.setup.specs)[learner]
    return Series(label, x, scores, band, best=best_index, divergence_note=note, colour=colour)


def _describe_ties(comparison: Comparison, labels: Sequence[str], symbol: str) -> str:
    """Name the settings that the runs cannot tell from the best, so that it is not read as a clear winner."""
    tied = comparison.tied_with_best()
    if not tied:
        return ""
    if len(tied) > MAX_TIES_LISTED:
        return f"{len(tied)} other settings are within noise of the best."
    values_by_label: dict[str, list[str]] = {}
    for result in tied:
        label = labels[result.setting.learner]
        values_by_label.setdefault(label, []).append(swept_value_text(result))
    phrases = [f"{label} at {symbol}={', '.join(values)}" for label, values in values_by_label.items()]
    return f"Within noise of the best: {'; '.join(phrases)}."


def _warn_of_poor_sweep(comparison: Comparison, sweep: Sweep, best: Result, labels: Sequence[str]) -> str:
    """Return a warning if even the best setting made the error worse, or if the sweep may be too narrow."""
    initial_error = best.means[0, RMS]
    if not comparison.ranks_by_return and comparison.score(best) > initial_error > 0:
        return f"None of these beats learning nothing, which scores {initial_error:.3g}."
    methods = [labels[result.setting.learner] for result in _leaders_at_end_of_sweep(comparison, sweep)]
    if methods:
        return f"For {', '.join(methods)}, a better value may lie beyond those tried."
    return ""


def _leaders_at_end_of_sweep(comparison: Comparison, sweep: Sweep) -> list[Result]:
    """Return the methods' best results that have the lowest or highest value tried, unless it is a limit."""
    tried = list(sweep.values)
    if sweep.option.name == "alpha":
        tried = [alpha for alpha in tried if alpha != 0]  # α = 0 learns nothing, so it is never the best.
    if not tried:
        return []
    open_ends = {tried[0], tried[-1]} - {sweep.option.low, sweep.option.high}
    return [
        result for result in comparison.leaders if result.setting.value in open_ends and not result.diverged
    ]
