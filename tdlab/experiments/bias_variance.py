"""Ratios between two methods' bias, variance and MSE, given only where the runs support them."""

import numpy as np

from tdlab.envs.world import Floats
from tdlab.experiments.result import Result
from tdlab.experiments.uncertainty import Statistic, differs_from, means_differ, ratio_of_means

Ratio = Statistic | str  # Text stands in for a ratio that would mislead.
WITHIN_NOISE = "within noise"


def error_ratios(first: Result, second: Result) -> list[Ratio]:
    """Return the first's absolute bias, variance and MSE, each divided by the second's."""
    comparable = all(result.runs > 1 and np.isfinite(result.variance) for result in (first, second))
    if not comparable:
        return ["-", "-", "-"]
    return [
        _ratio(_errors_toward_bias(first), _errors_toward_bias(second)),
        _ratio(first.squared_deviations, second.squared_deviations),
        _ratio(first.errors**2, second.errors**2),
    ]


def _errors_toward_bias(result: Result) -> Floats:
    """Return each run's error, signed so that their mean is the absolute bias."""
    return -result.errors if result.bias < 0 else result.errors


def _ratio(first: Floats, second: Floats) -> Ratio:
    """Return mean(first) / mean(second), or words if the runs leave it too uncertain."""
    if not np.isfinite(first.mean() + second.mean()):
        return "-"
    if np.array_equal(first, second):
        return "equal"
    first_is_positive = differs_from(first, 0.0)
    second_is_positive = differs_from(second, 0.0)
    if not (first_is_positive or second_is_positive) or not means_differ(first, second):
        return WITHIN_NOISE
    if first_is_positive and second_is_positive:
        return ratio_of_means(first, second)
    # One of the two may be 0, so the runs give their order but not their ratio.
    return "above 1" if first.mean() > second.mean() else "below 1"
