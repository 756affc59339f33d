"""Charts that belong to one figure of the book: the trip home, Blackjack, the long walk and Baird's star."""

from dataclasses import replace

import numpy as np

from tdlab.envs.world import Floats
from tdlab.experiments.charts import Curves, Maker, Series, Surface, Surfaces, labels_of
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.result import ESTIMATE, RMS, Result
from tdlab.lab import feature_limits
from tdlab.lab.lab import Lab


def _snapshots(result: Result, size: int) -> Floats:
    """By mark; NaN until the first run is over."""
    return (
        result.snapshots if len(result.snapshots) else np.full((len(result.experiment.marks), size), np.nan)
    )


def _estimates(result: Result, mark: int = -1) -> Floats:
    """The first run's, by state."""
    world = result.experiment.setup.world
    basis = result.setting.spec.basis(world)
    kept = _snapshots(result, basis.size if basis else len(world.states))[mark]
    return basis.values(kept) if basis else kept


def trip_predictions(learner: int) -> Maker:
    """In `driving`: the whole trip's time as foreseen at each stop, before and after one trip."""

    def make(comparison: Comparison) -> Curves:
        world, result = comparison.experiment.setup.world, comparison.results[learner]
        before, after = (np.where(world.nonterminal, _estimates(result, mark), 0.0) for mark in (0, -1))
        elapsed, x = np.append(0.0, np.cumsum(world.reward)), np.arange(len(before), dtype=np.float64)
        title = result.setting.spec.method.title
        series = [
            Series("first predictions", x, elapsed + before),
            Series(f"after {title}", x, elapsed + after),
            Series("the outcome", x, np.full(len(x), elapsed[-1]), reference=True),
        ]
        names = [name.strip("()") for name in world.states]
        return Curves(
            f"What {title} changes", "place", "predicted minutes in all", series, (28, 45), x_names=names
        )

    return make


def surfaces(episodes: int | None) -> Maker:
    """In `blackjack`: the estimates after so many episodes, or with None the truth, for each page."""

    def make(comparison: Comparison) -> Surfaces:
        experiment, result = comparison.experiment, comparison.results[0]
        layout = experiment.setup.world.layout
        mark = min(int(np.searchsorted(experiment.marks, episodes or 0)), len(experiment.marks) - 1)
        values = result.setting.task.truth if episodes is None else _estimates(result, mark)
        pages = [
            Surface(title.rpartition(", ")[2], values[cells], labels)
            for title, cells, labels in zip(layout.titles, layout.cells, layout.row_labels, strict=True)
        ]
        title = "The true values" if episodes is None else f"After {experiment.marks[mark]:,} episodes"
        return Surfaces(
            title, "dealer's card", "player's sum", pages[::-1], layout.column_labels, (-1.0, 1.0)
        )

    return make


def squared_errors(comparison: Comparison) -> Curves:
    """Of the one state's estimate, over the runs."""
    experiment, x = comparison.experiment, comparison.experiment.marks[1:].astype(np.float64)
    series = []
    for label, result in zip(labels_of(experiment.setup.specs), comparison.results, strict=True):
        variance = result.squares[1:, ESTIMATE] / max(result.runs, 1)
        series.append(Series(label, x, (result.means[1:, ESTIMATE] - result.truth) ** 2 + variance))
    name = experiment.setup.world.label(experiment.state)
    return Curves(f"Error in V{name}", "episodes (log scale)", "mean square error", series, x_log=True)


def single_runs(comparison: Comparison) -> Curves:
    experiment, result = comparison.experiment, comparison.results[0]
    x = experiment.marks[1:].astype(np.float64)
    series = [Series("", x, curve[1:]) for curve in result.curves]
    series.append(Series("true value", x, np.full(len(x), result.truth), reference=True))
    name = experiment.setup.world.label(experiment.state)
    note = "Each line is one run. However long it goes on, a rare episode can still throw it."
    return Curves(
        "Ordinary sampling", "episodes (log scale)", f"V({name})", series, (0, 3), x_log=True, note=note
    )


def against_truth(comparison: Comparison) -> Curves:
    """One run's final estimates of every state, with what its features allow."""
    setup, result = comparison.experiment.setup, comparison.results[0]
    learner, states = (
        Lab(setup.only(0), engine=comparison.engine).learners[0],
        np.flatnonzero(setup.world.nonterminal),
    )
    x, best, settled = states.astype(np.float64), learner.best_fit, learner.fixed_point
    series = [
        Series(learner.method.title, x, _estimates(result)[states]),
        Series("true value", x, learner.true_values[states], reference=True),
    ]
    note = ""
    if best:
        errors = (learner.error_of(values) for values in (_estimates(result), best.values))
        note = "Error by visits: {:.4f}. The best fit's is {:.4f}".format(*errors)
        note += f", and the fixed point's {learner.error_of(settled.values):.4f}." if settled else "."
    return Curves("Estimates beside the truth", "state", "value", series, note=note)


def visit_shares(comparison: Comparison) -> Curves:
    task = comparison.results[0].setting.task
    states = np.flatnonzero(task.world.nonterminal)
    series = [Series("μ", states.astype(np.float64), 100 * task.visit_shares[states])]
    return Curves("Where the agent spends its time", "state", "% of visits", series)


def weight_curves(learner: int, with_errors: bool = False) -> Maker:
    """One run's weights. Those that stay close together all the way are named together."""

    def make(comparison: Comparison) -> Curves:
        experiment, result = comparison.experiment, comparison.results[learner]
        spec, x = result.setting.spec, experiment.marks.astype(np.float64)
        basis = spec.basis(experiment.setup.world)
        assert basis
        weights = _snapshots(result, basis.size)
        series = [Series(f"w{index + 1}", x, curve) for index, curve in enumerate(weights.T)]
        series[:6] = [
            replace(one, label="w1 to w6" if not at else "", group=0) for at, one in enumerate(series[:6])
        ]
        series[6:] = [replace(one, group=at) for at, one in enumerate(series[6:], 1)]
        if with_errors:
            projected = feature_limits.projected_error(result.setting.task, basis, weights)
            series.append(Series("RMS error", x, result.means[:, RMS], group=3))
            series.append(Series("projected Bellman error", x, projected, reference=True))
        unit = "sweep" if spec.method.schedule.uses_model else experiment.unit
        return Curves(f"The weights of {spec.method.title}", unit, "weight", series)

    return make
