"""The textbook figures agree with results that were computed independently."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from student import Student

from tdlab import InputError
from tdlab.cli.main import main
from tdlab.experiments.experiment import plan
from tdlab.experiments.figures import FIGURES, FROZENLAKE_EXPLANATION, Study, find_figure


def run_figure(name, runs=None):
    """Run the named figure's experiment to its end, and return its Study."""
    study = find_figure(name).start(runs)
    study.comparison.wait()
    return study


def test_example_6_2_has_the_books_errors_and_estimates():
    study = run_figure("example-6.2", runs=1000)
    final_errors = [result.rms[-1] for result in study.comparison.results]
    assert final_errors == approx([0.056, 0.036, 0.070, 0.100, 0.085, 0.096, 0.109], abs=0.006)
    initial, after_one_episode, *_, truth = study.charts[0].series
    assert initial.y.tolist() == [0.5] * 5
    assert sorted(abs(after_one_episode.y - 0.5)) == approx([0, 0, 0, 0, 0.05])
    assert truth.y == approx([sixths / 6 for sixths in range(1, 6)])


def test_batch_td_ends_with_less_error_than_batch_mc():
    batch_td, batch_mc = run_figure("6.2", runs=1000).comparison.results
    assert batch_td.rms[-1] == approx(0.038, abs=0.004)
    assert batch_mc.rms[-1] == approx(0.058, abs=0.004)


@pytest.mark.parametrize(
    ("name", "parameter", "best_value", "best_alpha", "best_error"),
    [
        ("7.2", "n", 4, 0.38, 0.264),
        ("12.3", "lambda", 0.8, None, 0.264),
        ("12.6", "lambda", 0.8, 0.32, 0.263),
        ("12.8", "lambda", 0.8, 0.4, 0.256),
    ],
)
def test_each_sweep_has_the_books_best_setting(name, parameter, best_value, best_alpha, best_error):
    comparison = run_figure(name, runs=300).comparison
    best = comparison.best()
    assert best.parameters[parameter] == best_value
    if best_alpha is not None:
        assert best.parameters["alpha"] == approx(best_alpha, abs=0.05)
    assert comparison.score(best) == approx(best_error, abs=0.008)

    # With α = 1 and λ = 0.9, only TD(λ) with accumulating traces diverges.
    extreme_results = [
        result
        for result in comparison.results
        if result.parameters["alpha"] == 1 and result.parameters.get("lambda") == 0.9
    ]
    assert any(result.diverged for result in extreme_results) == (name == "12.6")


@pytest.mark.parametrize("name", [name for name, figure in FIGURES.items() if figure.sweep])
def test_no_curve_has_its_best_alpha_at_an_end_of_the_sweep(name):
    study = run_figure(name)
    (chart,) = study.charts
    assert all(1 < series.best < len(series.x) - 1 for series in chart.series)
    if name == "figure-7.2":
        best = study.comparison.best(learner=8)
        assert best.parameters["n"] == 256
        assert best.parameters["alpha"] == approx(0.02, abs=1e-3)
        assert study.comparison.score(best) == approx(0.486, abs=1e-3)


def test_td_on_frozenlake_has_less_variance_and_more_bias_than_mc():
    mc, td = run_figure("frozenlake", runs=6000).comparison.results
    assert (mc.mean, mc.variance) == approx((0.0124, 2.8e-4), rel=0.1)
    assert (td.mean, td.variance, td.mse) == approx((0.0012, 7.9e-7, 1.2e-4), rel=0.1)


def test_the_frozenlake_figure_explains_its_variance_ratio_truthfully():
    chart = run_figure("frozenlake").charts[0]
    mc, td = chart.results
    assert "in the hundreds" in chart.explanation
    assert 200 < mc.variance / td.variance < 1000
    assert "about a tenth" in chart.explanation
    assert td.mean / td.truth == approx(0.1, rel=0.1)

    longer_study = replace(FIGURES["frozenlake"], episodes=10_000).start(runs=500)
    longer_study.comparison.wait()
    longer_chart = longer_study.charts[0]
    mc, td = longer_chart.results
    assert "After 10,000 episodes it has caught up, and MC's variance is about 30 times" in chart.explanation
    assert td.bias_is_within_noise
    assert mc.variance / td.variance == approx(30, rel=0.25)
    assert not longer_chart.explanation


def test_the_frozenlake_explanation_is_left_out_for_another_state():
    figure_study = run_figure("frozenlake", runs=2)
    experiment = plan(figure_study.experiment.setup, runs=2, episodes=500, state="14")
    study = Study(experiment, chart_makers=figure_study.chart_makers)
    study.comparison.wait()
    assert not study.charts[0].explanation


def test_the_frozenlake_explanation_is_in_the_app_the_output_and_the_plot(tmp_path, capsys):
    student = Student(size=(80, 24)).press("B").choose("frozenlake")
    assert FROZENLAKE_EXPLANATION in student.words

    plot = tmp_path / "lake.svg"
    with pytest.raises(SystemExit, match="0"):
        main(["figure", "frozenlake", "--runs", "50", "--plot", str(plot)])
    assert FROZENLAKE_EXPLANATION in " ".join(capsys.readouterr().out.split())
    assert "is not a mistake" in plot.read_text()


def test_mc_and_dp_agree_on_the_corridor():
    mc, dp, truth = run_figure("corridor").charts[0].series
    assert dp.y[[0, 8]] == approx([0.989, 7.635], abs=5e-4)
    assert mc.y == approx(truth.y, abs=0.5)


def test_names_may_be_typed_loosely():
    assert find_figure("Fig 7.2") is FIGURES["figure-7.2"]
    with pytest.raises(InputError, match="Unknown figure"):
        find_figure("9.9")


def test_blackjack_estimates_approach_the_true_surface():
    surfaces = [np.array([page.values for page in chart.pages]) for chart in run_figure("5.1").charts]
    early, late, truth = surfaces
    assert np.abs(early - truth).mean() > 0.06
    assert np.abs(late - truth).mean() < 0.02
    # This is the state of example 5.4: a usable ace and a sum of 13, with the dealer showing 2.
    assert truth[0, 8, 1] == approx(-0.277204, abs=1e-6)


def test_weighted_sampling_starts_far_better_and_both_end_well():
    ordinary, weighted = run_figure("5.3").charts[0].series
    assert ordinary.y[:3].mean() > 5 * weighted.y[:3].mean()
    assert max(ordinary.y[-1], weighted.y[-1]) < 0.005


def test_ordinary_sampling_has_not_settled_after_a_million_episodes():
    *runs, truth = run_figure("5.4").charts[0].series
    assert len(runs) == 10
    assert truth.y[0] == approx(1)
    assert np.std([run.y[-1] for run in runs]) > 0.05


def test_with_state_aggregation_mc_finds_the_best_fit_and_td_a_flatter_one():
    mc_estimates = run_figure("9.1").charts[0].series[0].y
    td_estimates = run_figure("9.2").charts[0].series[0].y
    assert mc_estimates[0] == approx(-0.8301, abs=0.02)
    assert td_estimates[0] == approx(-0.6932, abs=0.02)


def test_bairds_weights_diverge_under_td_and_dp_but_not_under_tdc():
    td_chart, dp_chart = run_figure("11.2").charts
    eighth_weight = 7
    assert dp_chart.series[eighth_weight].y[-1] == approx(335.001, abs=1e-3)
    assert td_chart.series[eighth_weight].y[-1] > 150
    *_, rms_error, projected_error = run_figure("11.5").charts[0].series
    assert rms_error.y[-1] == approx(1.94, abs=0.05)
    assert projected_error.y[-1] == approx(0, abs=0.1)
