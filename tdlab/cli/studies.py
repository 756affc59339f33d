"""What `compare` and `figure` print and write."""

import sys
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tdlab.cli import output
from tdlab.cli.reports import heading
from tdlab.cli.shared import Results, say
from tdlab.experiments.charts import MAX_TIES_LISTED, Curves, Spread, Surfaces, labels_of
from tdlab.experiments.figures import Study
from tdlab.experiments.pictures import figure_of, save
from tdlab.experiments.result import ESTIMATE, RMS
from tdlab.experiments.uncertainty import standard_error, with_error
from tdlab.files import write_csv
from tdlab.options import spell
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.charts import draw_chart
from tdlab.tui.drawing.numbers import statistic
from tdlab.tui.drawing.palette import Palette


def deliver(start: Callable[[], Study], results: Results, palette: Palette) -> None:
    with output.progress("running") as show:
        study = start()
        while not study.comparison.wait(0.1):
            show(study.comparison.progress)
    title = f"{study.title or heading(study.experiment.setup)}: {study.experiment.extent}"
    if results.json:
        output.print_json(study_data(study))
    elif results.csv:
        write_csv(sys.stdout, _rows(study))
    else:
        _print(output.Printer(palette), study, title, results.log_scale)
    if caveat := study.comparison.caveat:
        if results.json or results.csv:
            say(caveat)
        else:
            output.Printer(palette).line(caveat)
    if results.plot:
        with figure_of(study.charts, title, caveat, results.log_scale) as figure:
            save(figure, results.plot)
        say(f"Saved {results.plot}.")


def study_data(study: Study) -> dict[str, object]:
    experiment = study.experiment
    return {
        "state": experiment.setup.world.states[experiment.state],
        "runs": experiment.runs,
        f"{experiment.unit}s": experiment.marks[1:].tolist(),
        "learners": [
            {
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
            for result in study.comparison.results
        ],
        **(
            {"charts": [_chart_data(c) for c in study.charts if not isinstance(c, Spread)]}
            if study.title
            else {}
        ),
    }


def _chart_data(chart: Curves | Surfaces) -> dict[str, object]:
    if isinstance(chart, Surfaces):
        pages = [{"title": p.title, "rows": p.row_labels, "values": p.values.tolist()} for p in chart.pages]
        return {"title": chart.title, "columns": chart.column_labels, "pages": pages}
    series = [{"label": one.label, "x": one.x.tolist(), "y": one.y.tolist()} for one in chart.series]
    return {"title": chart.title, "x_label": chart.x_label, "y_label": chart.y_label, "series": series}


def _rows(study: Study) -> Iterator[Sequence[object]]:
    """A row for each setting and episode."""
    experiment, results = study.experiment, study.comparison.results
    names = list(dict.fromkeys(name for result in results for name in result.parameters))
    state = experiment.setup.world.states[experiment.state]
    measures = ["rms", "rms_standard_error", "return", "length", "state", "mean", "bias", "variance", "mse"]
    yield ["method", *names, "runs", "diverged", experiment.unit, *measures, "bias_standard_error"]
    for result in results:
        fixed = [
            result.method,
            *(result.parameters.get(name, "") for name in names),
            result.runs,
            result.diverged,
        ]
        means, variance = result.means, result.squares[:, ESTIMATE] / result.runs
        columns = (
            experiment.marks,
            means[:, RMS],
            result.standard_error(RMS),
            np.append(0.0, result.returns),
            np.append(0.0, result.lengths),
        )
        of_state = (means[:, ESTIMATE], variance, result.standard_error(ESTIMATE))
        for *curve, mean, spread, bias_error in zip(
            *(column[1:].tolist() for column in (*columns, *of_state)), strict=True
        ):
            bias = mean - result.truth
            yield [*fixed, *curve, state, mean, bias, spread, bias * bias + spread, bias_error]


def _print(out: output.Printer, study: Study, title: str, log: bool) -> None:
    out.line(title, "bold")
    for chart in study.charts:
        rows = len(chart.results) if isinstance(chart, Spread) else 0
        canvas = Canvas(
            min(out.console.width, 120), 14 if isinstance(chart, Surfaces) else max(22, 8 + 3 * rows)
        )
        draw_chart(canvas, canvas.area, chart, log)
        out.line()
        out.canvas(canvas)
        if isinstance(chart, Curves) and any(series.best is not None for series in chart.series):
            _print_best(out, study)
        if isinstance(chart, Spread):
            _print_on_policy_biases(out, chart)


def _print_on_policy_biases(out: output.Printer, chart: Spread) -> None:
    for number, result in enumerate(chart.results, 1):
        if result.on_policy_value is None or result.diverged:
            continue
        aim = statistic(result.on_policy_value)
        bias = with_error(result.mean - result.on_policy_value, result.bias_standard_error, statistic)
        out.line(f" Against the best ε-greedy value, {aim}, the bias of {number} is {bias}.")


def _print_best(out: output.Printer, study: Study) -> None:
    comparison, sweep = study.comparison, study.experiment.sweep
    assert sweep
    rows = []
    for learner, label in enumerate(labels_of(study.experiment.setup.specs, without=sweep.option.name)):
        own = [result for result in comparison.results if result.setting.learner == learner]
        best = comparison.leaders[learner]
        value = "-" if best is not comparison.best(learner) else spell(best.setting.value or 0)
        tied = [spell(result.setting.value or 0) for result in comparison.tied_with_best(learner)]
        if len(tied) > MAX_TIES_LISTED:
            tied = [f"{len(tied)} others"]
        best_score = with_error(comparison.score(best), standard_error(best.scores), statistic)
        diverged = sum(result.diverged for result in own)
        rows.append((label, value, ", ".join(tied) or "-", best_score, f"{diverged:,}"))
    out.line()
    score = "mean return" if comparison.by_return else "mean RMS error"
    out.table(("method", f"best {sweep.option.symbol}", "within noise", score, "diverged runs"), rows)
