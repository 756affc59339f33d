"""Running the study of a `compare` or `figure` command, and reporting it as charts, JSON or CSV."""

import sys
from collections.abc import Callable, Iterator, Sequence

from tdlab.cli import output
from tdlab.cli.reports import describe_setup
from tdlab.cli.shared import ResultOptions, say
from tdlab.files import write_csv
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.numbers import statistic
from tdlab.tui.drawing.palette import Palette
lazy from tdlab.experiments.charts import Chart, Curves, Spread, Surfaces, method_labels
lazy from tdlab.experiments.comparison import Comparison
lazy from tdlab.experiments.comparison_charts import MAX_TIES_LISTED, swept_value_text
lazy from tdlab.experiments.figures import Study
lazy from tdlab.experiments.pictures import figure_of, save_figure
lazy from tdlab.experiments.result import ESTIMATE, RMS, Result
lazy from tdlab.experiments.uncertainty import standard_error, with_error
lazy from tdlab.tui.drawing.charts import draw_chart

SECONDS_BETWEEN_PROGRESS_UPDATES = 0.1
# The sizes of a printed chart are in characters.
MAX_CHART_WIDTH = 120
CHART_HEIGHT = 22
SURFACES_HEIGHT = 14
SPREAD_FRAME_HEIGHT = 8
SPREAD_HEIGHT_PER_METHOD = 3
CSV_STATISTICS = (
    "rms",
    "rms_standard_error",
    "return",
    "length",
    "state",
    "mean",
    "bias",
    "variance",
    "mse",
    "bias_standard_error",
)


def run_study(start_study: Callable[[], Study]) -> Study:
    """Start a study, show a progress bar until its runs are over, and return it.

    It is started here so that whatever a user's environment prints goes to standard error from the first.
    """
    with output.progress("running") as show_progress:
        study = start_study()
        while not study.comparison.wait(SECONDS_BETWEEN_PROGRESS_UPDATES):
            show_progress(study.comparison.progress)
    return study


def report_study(study: Study, options: ResultOptions, palette: Palette) -> None:
    """Print a finished study in the format that the options choose, and save its plot if they ask for one."""
    subject = study.title or describe_setup(study.experiment.setup)
    title = f"{subject}: {study.experiment.extent}"
    printer = output.Printer(palette)
    if options.json:
        output.print_json(_study_as_json(study))
    elif options.csv:
        write_csv(sys.stdout, _csv_rows(study))
    else:
        _print_charts(printer, study, title, options.log_scale)

    caveat = study.comparison.caveat
    if caveat:
        print_caveat = say if options.json or options.csv else printer.print_line
        print_caveat(caveat)

    if options.plot:
        with figure_of(study.charts, title, caveat, options.log_scale) as figure:
            save_figure(figure, options.plot)
        say(f"Saved {options.plot}.")


def _study_as_json(study: Study) -> dict[str, object]:
    """Return the statistics of every setting. For a named figure, include the data of its charts too."""
    experiment = study.experiment
    data: dict[str, object] = {
        "state": experiment.setup.world.states[experiment.state],
        "runs": experiment.runs,
        f"{experiment.unit}s": experiment.measurement_points[1:].tolist(),
        "learners": [_result_as_json(result) for result in study.comparison.results],
    }
    if study.title:
        data["charts"] = [_chart_as_json(chart) for chart in study.charts if not isinstance(chart, Spread)]
    return data


def _result_as_json(result: Result) -> dict[str, object]:
    return {
        "method": result.method,
        "parameters": result.parameters,
        "rms": result.rms.tolist(),
        "rms_standard_error": result.standard_error(RMS)[1:].tolist(),
        "returns": result.returns.tolist(),
        "lengths": result.lengths.tolist(),
        "diverged": result.diverged,
        "cut_episodes": result.cut_episodes,
        "true_value": result.truth,
        "on_policy_value": result.on_policy_value,
        "mean": result.mean,
        "bias": result.bias,
        "variance": result.variance,
        "mse": result.mse,
        "bias_standard_error": result.bias_standard_error,
        "bias_is_significant": result.bias_is_significant,
        "variance_standard_error": result.variance_standard_error,
        "mse_standard_error": result.mse_standard_error,
    }


def _chart_as_json(chart: Curves | Surfaces) -> dict[str, object]:
    if isinstance(chart, Surfaces):
        pages = [
            {"title": page.title, "rows": page.row_labels, "values": page.values.tolist()}
            for page in chart.pages
        ]
        return {"title": chart.title, "columns": chart.column_labels, "pages": pages}
    lines = [{"label": line.label, "x": line.x.tolist(), "y": line.y.tolist()} for line in chart.series]
    return {"title": chart.title, "x_label": chart.x_label, "y_label": chart.y_label, "series": lines}


def _csv_rows(study: Study) -> Iterator[Sequence[object]]:
    """Yield a header, and then a row for each setting at each measurement."""
    results = study.comparison.results
    parameter_names = list(dict.fromkeys(name for result in results for name in result.parameters))
    yield ["method", *parameter_names, "runs", "diverged", study.experiment.unit, *CSV_STATISTICS]
    for result in results:
        parameters = [result.parameters.get(name, "") for name in parameter_names]
        setting_cells = [result.method, *parameters, result.runs, result.diverged]
        for statistics in _statistics_by_measurement(result):
            yield [*setting_cells, *statistics]


def _statistics_by_measurement(result: Result) -> Iterator[tuple[object, ...]]:
    """Return a row for each measurement after the start: its episode or step, and then CSV_STATISTICS."""
    experiment = result.experiment
    points = experiment.measurement_points[1:].tolist()
    state_name = experiment.setup.world.states[experiment.state]
    means = result.means[1:, ESTIMATE]
    biases = means - result.truth
    variances = result.sums_of_squares[1:, ESTIMATE] / result.runs
    return zip(
        points,
        result.rms.tolist(),
        result.standard_error(RMS)[1:].tolist(),
        result.returns.tolist(),
        result.lengths.tolist(),
        [state_name] * len(points),
        means.tolist(),
        biases.tolist(),
        variances.tolist(),
        (biases * biases + variances).tolist(),
        result.standard_error(ESTIMATE)[1:].tolist(),
        strict=True,
    )


def _print_charts(printer: output.Printer, study: Study, title: str, log_scale: bool) -> None:
    """Print each of the study's charts as text, with any table or notes that go under it."""
    printer.print_line(title, "bold")
    for chart in study.charts:
        canvas = Canvas(min(printer.console.width, MAX_CHART_WIDTH), _chart_height(chart))
        draw_chart(canvas, canvas.area, chart, log_scale)
        printer.print_line()
        printer.print_canvas(canvas)
        if isinstance(chart, Curves) and any(series.best is not None for series in chart.series):
            _print_best_settings(printer, study)
        if isinstance(chart, Spread):
            _print_on_policy_biases(printer, chart)


def _chart_height(chart: Chart) -> int:
    """Return how many lines of text the chart is drawn in."""
    if isinstance(chart, Surfaces):
        return SURFACES_HEIGHT
    if isinstance(chart, Spread):
        return max(CHART_HEIGHT, SPREAD_FRAME_HEIGHT + SPREAD_HEIGHT_PER_METHOD * len(chart.results))
    return CHART_HEIGHT


def _print_on_policy_biases(printer: output.Printer, chart: Spread) -> None:
    """Print each on-policy control method's bias against the ε-greedy value that it converges to."""
    for number, result in enumerate(chart.results, 1):
        if result.on_policy_value is None or result.diverged:
            continue
        target = statistic(result.on_policy_value)
        bias = with_error(result.mean - result.on_policy_value, result.bias_standard_error, statistic)
        printer.print_line(f" Against the best ε-greedy value, {target}, the bias of {number} is {bias}.")


def _print_best_settings(printer: output.Printer, study: Study) -> None:
    """Print a table of each method's best value of the swept parameter."""
    comparison = study.comparison
    sweep = study.experiment.sweep
    assert sweep
    labels = method_labels(study.experiment.setup.specs, without=sweep.option.name)
    rows = [[label, *_best_setting_cells(comparison, learner)] for learner, label in enumerate(labels)]
    headings = (
        "method",
        f"best {sweep.option.symbol}",
        "within noise",
        comparison.score_name,
        "diverged runs",
    )
    printer.print_line()
    printer.print_table(headings, rows)


def _best_setting_cells(comparison: Comparison, learner: int) -> list[str]:
    """Return a method's best swept value, the values tied with it, its score, and how many runs diverged."""
    leader = comparison.leaders[learner]
    has_best_value = leader is comparison.best(learner)
    best_value = swept_value_text(leader) if has_best_value else "-"
    tied_values = [swept_value_text(result) for result in comparison.tied_with_best(learner)]
    if len(tied_values) > MAX_TIES_LISTED:
        ties = f"{len(tied_values)} others"
    else:
        ties = ", ".join(tied_values) or "-"
    score = with_error(comparison.score(leader), standard_error(leader.scores), statistic)
    diverged_runs = sum(result.diverged for result in comparison.results if result.setting.learner == learner)
    return [best_value, ties, score, f"{diverged_runs:,}"]
