"""A comparison gives standard errors, and claims no difference that sampling noise could explain."""

import re

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tdlab import compare
from tdlab.experiments.bias_variance import WITHIN_NOISE, error_ratios
from tdlab.experiments.comparison_charts import spread, sweep_curves
from tdlab.experiments.uncertainty import SIGNIFICANCE_LEVEL, means_differ, ratio_of_means
from tdlab.tui.drawing.spread_table import spread_table


def table_of(comparison):
    """Return the comparison's table of bias and variance as plain text."""
    styled_lines = spread_table(spread(comparison), 78)
    lines = ["".join(text for text, _style in line) for line in styled_lines]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(4))
def test_two_biases_that_are_zero_have_no_ratio(seed):
    comparison = compare("walk", ["mc", "td0"], seed=seed)
    mc, td = comparison.results
    assert mc.bias_standard_error == approx(stats.sem(mc.estimates))
    assert td.mse_standard_error == approx(stats.sem((td.estimates - 0.5) ** 2))
    bias_ratio, variance_ratio, _ = error_ratios(mc, td)
    assert bias_ratio == WITHIN_NOISE
    assert variance_ratio.value == approx(mc.variance / td.variance)
    assert re.search(r"ratio 1 / 2 +within noise +\d\.\d+× ±", table_of(comparison))
    assert "No bias shows above the noise in method 1 or 2." in " ".join(table_of(comparison).split())
    assert "±" in repr(mc)


def test_a_real_bias_is_not_divided_by_one_that_may_be_zero():
    mc, td = compare("walk", ["mc:alpha=1/n", "td0"], init=0, episodes=20).results
    assert mc.bias_is_significant is False
    assert td.bias_is_significant is True
    mc_over_td_bias, _, _ = error_ratios(mc, td)
    td_over_mc_bias, _, _ = error_ratios(td, mc)
    assert mc_over_td_bias == "below 1"
    assert td_over_mc_bias == "above 1"


def test_exact_results_have_exact_ratios():
    slow, fast = compare("corridor", ["mc:alpha=0.25", "mc:alpha=0.5"], runs=7, episodes=1).results
    bias_ratio, variance_ratio, mse_ratio = error_ratios(slow, fast)
    assert bias_ratio.value == approx(1.5)
    assert variance_ratio == "equal"
    assert mse_ratio.value == approx(2.25)


def test_one_run_gives_no_ratio():
    table = table_of(compare("walk", ["mc", "td0"], runs=1))
    assert "×" not in table
    assert "One run cannot tell bias from noise." in table


@pytest.mark.parametrize("runs", [2, 5, 100])
def test_means_differ_agrees_with_scipys_paired_t_test(runs):
    random = np.random.default_rng(0)
    for shift in np.geomspace(0.01, 1000, 60):
        first, second = random.normal(size=(2, runs))
        expected = stats.ttest_rel(first + shift, second).pvalue < SIGNIFICANCE_LEVEL
        assert means_differ(first + shift, second) == expected


def test_a_ratios_standard_error_is_its_spread_over_repeats():
    random = np.random.default_rng(0)
    repeats = 1000
    denominators, extras = random.exponential(size=(2, repeats, 200))
    numerators = denominators + extras  # The two are correlated, as runs with the same random draws are.
    ratios = [ratio_of_means(first, second) for first, second in zip(numerators, denominators, strict=True)]
    mean_standard_error = np.mean([ratio.standard_error for ratio in ratios])
    assert mean_standard_error == approx(np.std([ratio.value for ratio in ratios]), rel=0.1)


@pytest.mark.parametrize(("world", "method"), [("walk", "td0"), ("gridworld", "sarsa")])
def test_a_settings_score_is_the_mean_of_its_runs_scores(world, method):
    comparison = compare(world, method, runs=30, episodes=20, sweep="alpha=.1,.5")
    for result in comparison.results:
        assert len(result.scores) == 30
        assert result.scores.mean() == approx(comparison.score(result))


def test_a_sweep_names_the_settings_within_noise_of_its_best():
    comparison = compare("walk", "td0", runs=20, episodes=30, sweep="alpha=.01,.15,.18,.9")
    (tied,) = comparison.tied_with_best()
    assert {tied.setting.value, comparison.best().setting.value} == {0.15, 0.18}
    assert stats.ttest_rel(tied.scores, comparison.best().scores).pvalue > SIGNIFICANCE_LEVEL
    assert f"Within noise of the best: TD(0) at α={tied.setting.value}." in sweep_curves(comparison).warning
