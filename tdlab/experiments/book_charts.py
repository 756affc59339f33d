"""The charts that belong to particular figures and examples in Sutton and Barto."""

from dataclasses import replace

import numpy as np

from tdlab.envs.world import Floats
from tdlab.experiments.charts import ChartMaker, Curves, Series, Surface, Surfaces, method_labels
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.comparison_charts import mean_curves
from tdlab.experiments.result import ESTIMATE, LENGTH, RMS, Result
from tdlab.lab import feature_limits
from tdlab.lab.colours import Colour, curve_colours
from tdlab.lab.lab import Lab

FINAL = -1  # the index of the last measurement
LATE_MEASUREMENTS = 50  # how many measurements count as the end of a run
BAIRD_SIMILAR_WEIGHTS = 6  # Baird's counterexample has eight weights, and the first six stay close together.
BAIRD_ERROR_COLOUR = 3  # The weights take the first three colours.


def _first_run_snapshots(result: Result, size: int) -> Floats:
    """Return the first run's `size` weights or estimates at each measurement, or NaNs until it is over."""
    if len(result.snapshots):
        return result.snapshots
    return np.full((len(result.experiment.measurement_points), size), np.nan)


def _first_run_estimates(result: Result, measurement: int = FINAL) -> Floats:
    """Return the first run's estimate of every state, at the measurement with this index."""
    world = result.experiment.setup.world
    basis = result.setting.spec.basis(world)
    if basis:
        return basis.values(_first_run_snapshots(result, basis.size)[measurement])
    estimates: Floats = _first_run_snapshots(result, len(world.states))[measurement]
    return estimates


# Chapter 5: Monte Carlo methods.


def blackjack_surfaces(episodes: int | None) -> ChartMaker:
    """Return a maker of figure 5.1: the estimates after this many episodes, or the true values for None."""

    def make_blackjack_chart(comparison: Comparison) -> Surfaces:
        """Return the values with and without a usable ace, at the first measurement from `episodes` on."""
        result = comparison.results[0]
        if episodes is None:
            title = "The true values"
            values = result.setting.task.truth
        else:
            points = comparison.experiment.measurement_points
            measurement = min(int(np.searchsorted(points, episodes)), len(points) - 1)
            title = f"After {points[measurement]:,} episodes"
            values = _first_run_estimates(result, measurement)

        layout = comparison.experiment.setup.world.layout
        pages = []
        for page_title, cells, row_labels in zip(layout.titles, layout.cells, layout.row_labels, strict=True):
            short_title = page_title.split(", ")[-1]
            pages.append(Surface(short_title, values[cells], row_labels))
        pages.reverse()  # The book has the usable ace on top.
        return Surfaces(title, "dealer's card", "player's sum", pages, layout.column_labels, (-1.0, 1.0))

    return make_blackjack_chart


def squared_error_curves(comparison: Comparison) -> Curves:
    """Return figure 5.3: each method's mean square error in the chosen state, over time."""
    experiment = comparison.experiment
    episodes = experiment.measurement_points[1:].astype(np.float64)
    series = []
    for label, result in zip(method_labels(experiment.setup.specs), comparison.results, strict=True):
        bias = result.means[1:, ESTIMATE] - result.truth
        variance = result.sums_of_squares[1:, ESTIMATE] / max(result.runs, 1)
        series.append(Series(label, episodes, bias**2 + variance))
    state_name = experiment.setup.world.label(experiment.state)
    return Curves(f"Error in V{state_name}", "episodes (log scale)", "mean square error", series, x_log=True)


def individual_runs(comparison: Comparison) -> Curves:
    """Return figure 5.4: the chosen state's estimate over time, with a line for each run."""
    experiment = comparison.experiment
    result = comparison.results[0]
    episodes = experiment.measurement_points[1:].astype(np.float64)
    series = [Series("", episodes, curve[1:]) for curve in result.estimate_curves]
    series.append(Series("true value", episodes, np.full(len(episodes), result.truth), reference=True))
    return Curves(
        title="Ordinary sampling",
        x_label="episodes (log scale)",
        y_label=f"V({experiment.setup.world.label(experiment.state)})",
        series=series,
        y_range=(0, 3),
        x_log=True,
        note="Each line is one run. However long it goes on, a rare episode can still throw it.",
    )


# Chapters 6 and 8: temporal differences and planning.


def trip_predictions(learner: int) -> ChartMaker:
    """Return a maker of figure 6.1, driving home, for the method with this index."""

    def make_trip_chart(comparison: Comparison) -> Curves:
        """Return the total travel time that is predicted at each place, before and after one trip."""
        world = comparison.experiment.setup.world
        result = comparison.results[learner]
        minutes_elapsed = np.append(0.0, np.cumsum(world.reward))
        to_go_before = np.where(world.nonterminal, _first_run_estimates(result, 0), 0.0)
        to_go_after = np.where(world.nonterminal, _first_run_estimates(result, FINAL), 0.0)
        places = np.arange(len(world.states), dtype=np.float64)
        method_title = result.setting.spec.method.title
        before = minutes_elapsed + to_go_before
        after = minutes_elapsed + to_go_after
        colour = curve_colours(comparison.experiment.setup.specs)[learner]
        learns_from_returns = result.setting.spec.method.schedule.learns_from_returns
        target = "the actual outcome" if learns_from_returns else "the next prediction"
        return Curves(
            title=f"What {method_title} changes",
            x_label="place",
            y_label="predicted minutes in all",
            series=[
                Series("first predictions", places, before, colour=Colour.YELLOW),
                Series(f"after {method_title}", places, after, colour=colour, arrows_from=before),
                Series("the outcome", places, np.full(len(places), minutes_elapsed[-1]), reference=True),
            ],
            y_range=(28, 45),
            note=f"Each arrow moves a prediction to its target: {target}.",
            x_names=[name.strip("()") for name in world.states],
        )

    return make_trip_chart


def values_after(*episode_counts: int) -> ChartMaker:
    """Return a maker of a chart of one run's estimates of every state, as in example 6.2.

    Given one number of episodes, it has a line for each method. Given several, it has a line for each number,
    and shows only the first method.
    """

    def make_values_chart(comparison: Comparison) -> Curves:
        """Replay the first run in a lab, and return its estimates at `episode_counts` beside the truth."""
        setup = comparison.experiment.setup
        compares_methods = len(episode_counts) == 1
        specs = setup.specs if compares_methods else setup.specs[:1]
        labels = method_labels(specs)
        lab = Lab(replace(setup, specs=specs), engine=comparison.engine)
        states = np.flatnonzero(setup.world.nonterminal)
        x = np.arange(len(states), dtype=np.float64)

        series = []
        for count in episode_counts:
            lab.go_to_episode(count)
            if compares_methods:
                for label, colour, learner in zip(labels, curve_colours(specs), lab.learners, strict=True):
                    series.append(Series(label, x, learner.values[states], colour=colour))
            else:
                series.append(Series(f"after {count}", x, lab.learners[0].values[states]))
        series.append(Series("true value", x, lab.true_values[states], reference=True))

        if compares_methods:
            title = f"One run's estimates after {episode_counts[0]:,} episodes"
        else:
            title = f"One run's estimates of {labels[0]}, by episodes"
        state_names = [setup.world.states[state] for state in states]
        return Curves(title, "state", "value", series, x_names=state_names)

    return make_values_chart


def episodes_finished(comparison: Comparison) -> Curves:
    """Return example 6.5's chart of the episodes finished so far. The experiment must count steps."""
    chart = mean_curves(comparison, LENGTH, "Episodes finished", "episodes")
    cumulative_series = [replace(line, y=np.cumsum(line.y), band=None) for line in chart.series]
    late_lengths = [
        f"{np.nanmean(result.lengths[-LATE_MEASUREMENTS:]):.0f}"
        for result in comparison.results
        if np.isfinite(result.lengths[-1])
    ]
    note = f"By the end, about {', '.join(late_lengths)} steps an episode." if late_lengths else ""
    return replace(chart, series=cumulative_series, note=note)


def percent_going_left(comparison: Comparison) -> Curves:
    """Return figure 6.5: the percentage of runs that go left from A in each episode of `maxbias`."""
    chart = mean_curves(comparison, LENGTH, "Going left from A", "% of runs")
    series = []
    for lengths in chart.series:
        # An episode has two steps if it goes left, and one if it does not.
        band = None if lengths.band is None else 100 * lengths.band
        series.append(replace(lengths, y=100 * (lengths.y - 1), band=band))

    epsilon = float(comparison.results[0].parameters["epsilon"])
    lowest_percent = 50 * epsilon  # Half of the random actions go left.
    x = series[0].x
    series.append(Series("the least that ε allows", x, np.full(len(x), lowest_percent), reference=True))
    return replace(chart, series=series, y_range=(0, 100))


def episode_lengths(comparison: Comparison) -> Curves:
    """Return figure 8.2: the steps per episode, from the second episode on.

    The first is the same for every method, since nothing is learned before it ends.
    """
    chart = mean_curves(comparison, LENGTH, "Steps an episode", "steps")
    series = []
    for line in chart.series:
        band = None if line.band is None else line.band[1:]
        series.append(replace(line, x=line.x[1:], y=line.y[1:], band=band))
    return replace(chart, series=series)


# Chapters 9 and 11: function approximation.


def estimates_beside_truth(comparison: Comparison) -> Curves:
    """Return figure 9.1 or 9.2: one run's final estimates, with a note of the errors its features allow."""
    setup = comparison.experiment.setup
    estimates = _first_run_estimates(comparison.results[0])
    learner = Lab(setup.only(0), engine=comparison.engine).learners[0]  # This supplies the exact answers.
    states = np.flatnonzero(setup.world.nonterminal)
    x = states.astype(np.float64)
    series = [
        Series(learner.method.title, x, estimates[states]),
        Series("true value", x, learner.true_values[states], reference=True),
    ]

    best_fit = learner.best_fit
    fixed_point = learner.fixed_point
    note = ""
    if best_fit:
        note = f"Error by visits: {learner.error_of(estimates):.4f}."
        note += f" The best fit's is {learner.error_of(best_fit.values):.4f}"
        if fixed_point:
            note += f", and the fixed point's {learner.error_of(fixed_point.values):.4f}"
        note += "."
    return Curves("Estimates beside the truth", "state", "value", series, note=note)


def state_distribution(comparison: Comparison) -> Curves:
    """Return a chart of μ, the percentage of its time that the agent spends in each state."""
    task = comparison.results[0].setting.task
    states = np.flatnonzero(task.world.nonterminal)
    series = [Series("μ", states.astype(np.float64), 100 * task.visit_shares[states])]
    return Curves("Where the agent spends its time", "state", "% of visits", series)


def baird_weight_curves(learner: int, with_errors: bool = False) -> ChartMaker:
    """Return a maker of figure 11.2, or 11.5 `with_errors`, for the method with this index."""

    def make_weights_chart(comparison: Comparison) -> Curves:
        """Return the first run's weights over time, with its RMS and projected Bellman errors if wanted."""
        experiment = comparison.experiment
        result = comparison.results[learner]
        method = result.setting.spec.method
        basis = result.setting.spec.basis(experiment.setup.world)
        assert basis
        weights = _first_run_snapshots(result, basis.size)
        x = experiment.measurement_points.astype(np.float64)
        series = _baird_weight_series(x, weights)
        if with_errors:
            projected_errors = feature_limits.projected_error(result.setting.task, basis, weights)
            series.append(Series("RMS error", x, result.means[:, RMS], colour=BAIRD_ERROR_COLOUR))
            series.append(Series("projected Bellman error", x, projected_errors, reference=True))
        x_label = "sweep" if method.schedule.uses_model else experiment.unit
        return Curves(f"The weights of {method.title}", x_label, "weight", series)

    return make_weights_chart


def _baird_weight_series(x: Floats, weights: Floats) -> list[Series]:
    """Return a line for each column of weights. The first six share one colour and one label."""
    series = []
    for number, curve in enumerate(weights.T, 1):
        if number <= BAIRD_SIMILAR_WEIGHTS:
            label = f"w1 to w{BAIRD_SIMILAR_WEIGHTS}" if number == 1 else ""
            series.append(Series(label, x, curve, colour=0))
        else:
            series.append(Series(f"w{number}", x, curve, colour=number - BAIRD_SIMILAR_WEIGHTS))
    return series
