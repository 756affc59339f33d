"""A comparison as charts: plain data that the terminal and matplotlib both draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.result import ESTIMATE, LENGTH, RETURN, RMS, Result
from tdlab.experiments.uncertainty import standard_error, with_error
from tdlab.lab.lab import Lab
from tdlab.lab.spec import Spec
from tdlab.options import spell

BAND_NOTE = "The band is one standard error."
MAX_TIES_LISTED = 4


@dataclass(frozen=True)
class Series:
    label: str
    x: Floats
    y: Floats
    band: Floats | None = None  # one standard error
    best: int | None = None
    reference: bool = False  # drawn dotted and plain, like the truth
    diverged: str = ""  # how many runs did, in words
    group: int | None = None  # those of one group have one colour


@dataclass(frozen=True)
class Curves:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    y_range: tuple[float, float] | None = None
    x_log: bool = False
    x_names: Sequence[str] = ()  # for x = 0, 1, 2...
    note: str = ""
    warning: str = ""  # what the chart must not be read without


@dataclass(frozen=True)
class Spread:
    """Each method's final estimates of one state."""

    title: str
    labels: Sequence[str]
    results: Sequence[Result]
    warning: str = ""  # what the chart must not be read without


class Surface(NamedTuple):
    title: str
    values: Floats  # by row, from the top, and by column
    row_labels: Sequence[str]


@dataclass(frozen=True)
class Surfaces:
    """Values over two dimensions, on a few pages."""

    title: str
    x_label: str
    y_label: str
    pages: Sequence[Surface]
    column_labels: Sequence[str]
    range: tuple[float, float]


def bin_edges(samples: Sequence[Floats], bins: int) -> Floats:
    """One set of bins that holds them all."""
    known = np.concatenate(samples)
    known = known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 1.0)
    pad = (high - low) * 0.02 if high - low > 1e-9 * abs(high) + 1e-200 else abs(high) * 0.1 + 1e-3
    return np.linspace(low - pad, high + pad, bins + 1)


Chart = Curves | Spread | Surfaces
Maker = Callable[[Comparison], Chart]


def labels_of(specs: Sequence[Spec], without: str = "") -> list[str]:
    """Each method's name, with those parameters that tell it from others of its kind."""

    def label(spec: Spec) -> str:
        kin = [other for other in specs if other.method is spec.method]
        shown = list(spec.kinds) if len(kin) == 1 or any(other.kinds != spec.kinds for other in kin) else []
        for option, value in spec.chosen:
            notable = option.symbol or option.name == "visit" or value != option.default
            differs = any(other.settings.get(option.name, value) != value for other in kin)
            said = option not in spec.method.options and not option.symbol
            if option.name != without and not said and (differs or (len(kin) == 1 and notable)):
                shown.append(
                    str(value) if option.low is None else f"{option.symbol or option.name}={spell(value)}"
                )
        alone = len(kin) == len(specs) > 1 and shown
        return " ".join(shown if alone else [spec.method.title, *shown]).replace("=0.", "=.")

    return [label(spec) for spec in specs]


def _leaders(comparison: Comparison) -> tuple[list[str], list[Result]]:
    experiment = comparison.experiment
    results = comparison.leaders
    labels = labels_of([result.setting.spec for result in results])
    if experiment.sweep and experiment.sweep.option.name == "gamma":
        labels = [
            f"{label} γ={result.setting.task.gamma:g}" for label, result in zip(labels, results, strict=True)
        ]
    return labels, results


def _over_time(comparison: Comparison, quantity: int, title: str, y_label: str) -> Curves:
    experiment, start = comparison.experiment, int(quantity != RMS)
    x = experiment.marks[start:].astype(np.float64)
    series = [
        Series(
            label,
            x,
            result.means[start:, quantity],
            result.standard_error(quantity)[start:],
            diverged=f"{result.diverged:,} of {result.runs:,} diverged" if result.diverged else "",
        )
        for label, result in zip(*_leaders(comparison), strict=True)
    ]
    best = ", at each method's best" if experiment.sweep else ""
    return Curves(title + best, experiment.unit, y_label, series)


def error_curves(comparison: Comparison) -> Curves:
    chart = _over_time(comparison, RMS, "Learning curves", "RMS error")
    why = comparison.results[0].setting.task.no_value
    if why and not any(np.isfinite(series.y).any() for series in chart.series):
        return replace(chart, note=f"There is {why}.")
    return replace(chart, y_range=_capped(comparison, chart.series, 4.0), warning=comparison.scoring_note())


def estimate_curves(comparison: Comparison) -> Curves:
    experiment = comparison.experiment
    return _over_time(
        comparison,
        ESTIMATE,
        "Learning curves",
        f"mean V({experiment.setup.world.label(experiment.state).strip('()')})",
    )


def return_curves(comparison: Comparison) -> Curves:
    experiment = comparison.experiment
    label = f"reward in each {experiment.marks[1]:,} steps" if experiment.by_step else "return"
    chart = _over_time(comparison, RETURN, "Earned while learning", label)
    return replace(chart, y_range=return_range([series.y for series in chart.series]))


def return_range(curves: Sequence[Floats]) -> tuple[float, float] | None:
    """Early episodes can be a hundred times worse than the rest, and would flatten them."""
    late = np.concatenate([curve[len(curve) // 4 :] for curve in curves])
    if not np.isfinite(late).any():
        return None
    typical, highest = np.nanpercentile(late, 10), max(np.nanmax(np.concatenate(curves)), 0.0)
    floor = highest - 2 * (highest - typical)
    return (floor, highest) if np.nanmin(np.concatenate(curves)) < floor < min(highest, 0) else None


def episodes_finished(comparison: Comparison) -> Curves:
    """For an experiment that is counted in steps."""
    chart = _over_time(comparison, LENGTH, "Episodes finished", "episodes")
    late = ", ".join(
        f"{np.nanmean(result.lengths[-50:]):.0f}"
        for result in comparison.results
        if np.isfinite(result.lengths[-1])
    )
    series = [replace(one, y=np.cumsum(one.y), band=None) for one in chart.series]
    return replace(chart, series=series, note=f"By the end, about {late} steps an episode." if late else "")


def episode_lengths(comparison: Comparison) -> Curves:
    """From the second episode on. The first is the same for all, since nothing is learned before it ends."""
    chart = _over_time(comparison, LENGTH, "Steps an episode", "steps")
    series = [
        replace(one, x=one.x[1:], y=one.y[1:], band=None if one.band is None else one.band[1:])
        for one in chart.series
    ]
    return replace(chart, series=series)


def share_going_left(comparison: Comparison) -> Curves:
    """In `maxbias`, an episode has a second step exactly when it went left."""
    chart = _over_time(comparison, LENGTH, "Going left from A", "% of runs")
    series = [
        replace(one, y=100 * (one.y - 1), band=None if one.band is None else 100 * one.band)
        for one in chart.series
    ]
    least = 50 * float(comparison.results[0].parameters["epsilon"])
    best = Series("the least that ε allows", series[0].x, np.full(len(series[0].x), least), reference=True)
    return replace(chart, series=[*series, best], y_range=(0, 100))


def spread(comparison: Comparison) -> Spread:
    experiment = comparison.experiment
    name = experiment.setup.world.label(experiment.state)
    title = f"V({name}) after {experiment.length:,} {experiment.unit}s"
    return Spread(title, *_leaders(comparison), warning=comparison.scoring_note("Bias"))


def sweep_curves(comparison: Comparison) -> Curves:
    experiment = comparison.experiment
    assert experiment.sweep
    option, x = experiment.sweep.option, np.array(experiment.sweep.values, np.float64)
    labels, overall, series = labels_of(experiment.setup.specs, without=option.name), comparison.best(), []
    for learner, label in enumerate(labels):
        results = [result for result in comparison.results if result.setting.learner == learner]
        best, lost = comparison.best(learner), [result for result in results if result.diverged]
        onset = (
            f", from {option.symbol}={spell(lost[0].setting.value or 0)}" if lost and len(results) > 1 else ""
        )
        series.append(
            Series(
                label,
                x,
                np.resize(
                    [comparison.score(result) for result in results], len(x)
                ),  # level, if it lacks the parameter
                band=np.resize([standard_error(result.scores) for result in results], len(x)),
                best=next((index for index, result in enumerate(results) if result is best), None),
                diverged=f"{sum(result.diverged for result in lost):,} diverged{onset}" if lost else "",
            )
        )
    note = warning = ""
    if overall:
        where = f"{option.symbol}={spell(overall.setting.value or 0)}"
        score = with_error(comparison.score(overall), standard_error(overall.scores))
        note = f"Best: {labels[overall.setting.learner]} at {where}, {score}."
        doubts = _doubts(comparison, [labels[result.setting.learner] for result in _at_edge(comparison)])
        warning = f"{_ties(comparison, labels, option.symbol)} {doubts}".strip()
    if option.name == "gamma":  # a smaller γ makes the task easier, not the method better
        note, warning = "", "Each γ has true values of its own, so these figures do not rank them."
        series = [replace(one, best=None) for one in series]
    if not comparison.by_return:
        warning = f"{warning} {comparison.scoring_note()}".strip()
    what = "mean return" if comparison.by_return else "mean RMS error"
    return Curves(
        f"Sweep of {option.symbol}",
        option.symbol,
        f"{what} over {experiment.length:,} {experiment.unit}s",
        series,
        y_range=None if comparison.by_return else _capped(comparison, series, 1.0, from_zero=False),
        x_log=option.name == "n" and x[-1] > 16 * x[0],
        note=note,
        warning=warning,
    )


def _ties(comparison: Comparison, labels: Sequence[str], symbol: str) -> str:
    """Name the settings that the runs cannot tell from the best, so that it is not read as a clear winner."""
    tied = comparison.tied_with_best()
    if not tied:
        return ""
    if len(tied) > MAX_TIES_LISTED:
        return f"{len(tied)} other settings are within noise of the best."
    values: dict[str, list[str]] = {}
    for result in tied:
        values.setdefault(labels[result.setting.learner], []).append(spell(result.setting.value or 0))
    names = [f"{label} at {symbol}={', '.join(tried)}" for label, tried in values.items()]
    return f"Within noise of the best: {'; '.join(names)}."


def _at_edge(comparison: Comparison) -> list[Result]:
    """The methods whose best value is the lowest or highest tried, where the parameter could go further."""
    sweep = comparison.experiment.sweep
    assert sweep
    tried = [value for value in sweep.values if value or sweep.option.name != "alpha"]
    edges = {*tried[:1], *tried[-1:]} - {sweep.option.low, sweep.option.high}
    return [result for result in comparison.leaders if result.setting.value in edges and not result.diverged]


def _doubts(comparison: Comparison, at_edge: list[str]) -> str:
    best = comparison.best()
    if best and not comparison.by_return and comparison.score(best) > best.means[0, RMS] > 0:
        return f"None of these beats learning nothing, which scores {best.means[0, RMS]:.3g}."
    return f"For {', '.join(at_edge)}, a better value may lie beyond those tried." if at_edge else ""


def _capped(
    comparison: Comparison, series: Sequence[Series], times: float, from_zero: bool = True
) -> tuple[float, float] | None:
    """A range that keeps settings on their way to diverging from flattening the rest."""
    y = np.concatenate([one.y for one in series])
    y, start = y[np.isfinite(y)], np.array([result.means[0, RMS] for result in comparison.results])
    if not len(y) or not np.isfinite(start).any():
        return None
    top = times * max(np.nanmax(start) or np.median(y), 2 * y.min())
    return (0.0 if from_zero else float(y.min()), float(top)) if y.max() > top * 1.3 > 0 else None


def values_after(*episodes: int) -> Maker:
    """A chart of one run's estimates of every state, after each of these numbers of episodes."""

    def make(comparison: Comparison) -> Curves:
        setup = comparison.experiment.setup
        specs = setup.specs if len(episodes) == 1 else setup.specs[:1]
        lab, states = (
            Lab(replace(setup, specs=specs), engine=comparison.engine),
            np.flatnonzero(setup.world.nonterminal),
        )
        x, series = np.arange(len(states), dtype=np.float64), []
        for count in episodes:
            lab.go_to_episode(count)
            for label, learner in zip(labels_of(specs), lab.learners, strict=True):
                series.append(
                    Series(label if len(episodes) == 1 else f"after {count}", x, learner.values[states])
                )
        series.append(Series("true value", x, lab.true_values[states], reference=True))
        whose = (
            f"after {episodes[0]:,} episodes"
            if len(episodes) == 1
            else f"of {labels_of(specs)[0]}, by episodes"
        )
        names = [setup.world.states[state] for state in states]
        return Curves(f"One run's estimates {whose}", "state", "value", series, x_names=names)

    return make


def usual_charts(comparison: Comparison) -> tuple[Maker, ...]:
    curves: tuple[Maker, ...] = (return_curves, error_curves) if comparison.by_return else (error_curves,)
    if not comparison.experiment.setup.world.has_model:  # followers of one policy all earn the same
        curves = (return_curves,) if comparison.experiment.setup.any_control else (estimate_curves,)
    return (*([sweep_curves] if comparison.experiment.sweep else []), *curves, spread)
