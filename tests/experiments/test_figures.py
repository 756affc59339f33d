"""The textbook figures, held to independently computed results."""

import numpy as np
import pytest
from pytest import approx

from tdlab import InputError
from tdlab.experiments.figures import FIGURES, find_figure


def finished(name, runs=None):
    study = find_figure(name).start(runs)
    study.comparison.wait()
    return study


def test_example_6_2():
    study = finished("example-6.2", 1000)
    finals = [result.rms[-1] for result in study.comparison.results]
    assert finals == approx([0.056, 0.036, 0.070, 0.100, 0.085, 0.096, 0.109], abs=0.006)
    start, one, *_, truth = study.charts[0].series
    assert start.y.tolist() == [0.5] * 5
    assert sorted(abs(one.y - 0.5)) == approx([0, 0, 0, 0, 0.05])
    assert truth.y == approx([i / 6 for i in range(1, 6)])


def test_figure_6_2():
    assert [r.rms[-1] for r in finished("6.2", 1000).comparison.results] == approx([0.038, 0.058], abs=0.004)


@pytest.mark.parametrize(
    ("name", "key", "near", "alpha", "error"),
    [
        ("7.2", "n", (4,), 0.38, 0.264),
        ("12.3", "lambda", (0.8,), None, 0.264),
        ("12.6", "lambda", (0.8,), 0.32, 0.263),
        ("12.8", "lambda", (0.8,), 0.4, 0.256),
    ],
)
def test_the_best_setting_of_each_sweep(name, key, near, alpha, error):
    comparison = finished(name, 300).comparison
    best = comparison.best()
    assert best.parameters[key] in near
    assert alpha is None or best.parameters["alpha"] == approx(alpha, abs=0.05)
    assert comparison.score(best) == approx(error, abs=0.008)
    wild = [r for r in comparison.results if r.parameters["alpha"] == 1 and r.parameters.get("lambda") == 0.9]
    assert any(result.diverged for result in wild) == (name == "12.6")


@pytest.mark.parametrize("name", [name for name, figure in FIGURES.items() if figure.sweep])
def test_every_curves_best_lies_inside_its_grid(name):
    study = finished(name)
    (chart,) = study.charts
    assert all(1 < series.best < len(series.x) - 1 for series in chart.series)
    if name == "figure-7.2":
        best = study.comparison.best(8)
        assert best.parameters["n"] == 256
        assert (best.parameters["alpha"], study.comparison.score(best)) == approx((0.02, 0.486), abs=1e-3)


def test_td_on_frozenlake_is_steady_and_wrong():
    mc, td = finished("frozenlake", 6000).comparison.results
    assert (mc.mean, mc.variance) == approx((0.0124, 2.8e-4), rel=0.1)
    assert (td.mean, td.variance, td.mse) == approx((0.0012, 7.9e-7, 1.2e-4), rel=0.1)


def test_mc_and_dp_agree_on_the_corridor():
    mc, dp, truth = finished("corridor").charts[0].series
    assert dp.y[[0, 8]] == approx([0.989, 7.635], abs=5e-4)
    assert mc.y == approx(truth.y, abs=0.5)


def test_names_may_be_typed_loosely():
    assert find_figure("Fig 7.2") is FIGURES["figure-7.2"]
    with pytest.raises(InputError, match="Unknown figure"):
        find_figure("9.9")


def charts_of(name, **settings):
    study = find_figure(name).start(**settings)
    study.comparison.wait()
    return study.charts


def test_blackjack_from_samples_comes_to_its_true_surface():
    rough, fine, true = (np.array([page.values for page in chart.pages]) for chart in charts_of("5.1"))
    assert np.abs(fine - true).mean() < 0.02 < 0.06 < np.abs(rough - true).mean()
    assert true[0, 8, 1] == approx(-0.277204, abs=1e-6)


def test_weighted_sampling_starts_far_better_and_both_end_well():
    ordinary, weighted = charts_of("5.3")[0].series
    assert ordinary.y[:3].mean() > 5 * weighted.y[:3].mean()
    assert max(ordinary.y[-1], weighted.y[-1]) < 0.005


def test_ordinary_sampling_has_not_settled_after_a_million_episodes():
    *runs, truth = charts_of("5.4")[0].series
    assert (len(runs), truth.y[0]) == (10, approx(1))
    assert np.std([run.y[-1] for run in runs]) > 0.05


def test_mc_finds_the_best_staircase_and_td_a_flatter_one():
    assert charts_of("9.1")[0].series[0].y[0] == approx(-0.8301, abs=0.02)
    assert charts_of("9.2")[0].series[0].y[0] == approx(-0.6932, abs=0.02)


def test_bairds_weights_diverge_unless_corrected():
    sampled, swept = charts_of("11.2")
    assert swept.series[7].y[-1] == approx(335.001, abs=1e-3)
    assert sampled.series[7].y[-1] > 150
    *_, rms, projected = charts_of("11.5")[0].series
    assert (rms.y[-1], projected.y[-1]) == (approx(1.94, abs=0.05), approx(0, abs=0.1))
