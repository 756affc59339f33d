"""Standard errors, and tests of whether a difference between runs is more than sampling noise.

Every function takes one sample for each run. Run r has the same random draws for every method, so two methods
are compared run by run (a paired test).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtrit

from tdlab.envs.world import Floats

# The chance that a normal variable lies three standard deviations from its mean. It is stricter than the
# usual 5%, because one table or sweep makes many comparisons.
SIGNIFICANCE_LEVEL = 0.0027
ROUNDING = 1e-12  # A relative difference this small is put down to floating-point rounding.


class Statistic(NamedTuple):
    """A number that is computed from the runs, with its uncertainty."""

    value: float
    standard_error: float  # NaN with fewer than two runs


def standard_error(samples: Floats) -> float:
    """Return the standard error of the samples' mean, or NaN if there are fewer than two."""
    if len(samples) < 2:
        return math.nan
    return float(samples.std(ddof=1)) / math.sqrt(len(samples))


def with_error(value: float, error: float, format_number: Callable[[float], str] = "{:.3g}".format) -> str:
    """Return "value ±error", or the value alone if its standard error is NaN or too small to show."""
    is_above_rounding = error > ROUNDING * abs(value)  # This is false for NaN.
    if is_above_rounding and format_number(error) != format_number(0.0):
        return f"{format_number(value)} ±{format_number(error)}"
    return format_number(value)


def means_differ(first: Floats, second: Floats) -> bool:
    """Return whether the means differ significantly, by a paired t-test over the runs that both have."""
    first, second = _paired(first, second)
    if len(first) < 2:
        return False
    differences = first - second
    critical_t = stdtrit(len(differences) - 1, 1 - SIGNIFICANCE_LEVEL / 2)
    noise = critical_t * standard_error(differences)
    rounding = ROUNDING * np.abs(second).mean()
    return bool(abs(differences.mean()) > noise + rounding)


def differs_from(samples: Floats, value: float) -> bool:
    """Return whether the samples' mean differs significantly from an exact value."""
    return means_differ(samples, np.full(len(samples), value))


def ratio_of_means(first: Floats, second: Floats) -> Statistic:
    """Return mean(first) / mean(second), with its standard error by the delta method."""
    first, second = _paired(first, second)
    ratio = float(first.mean() / second.mean())
    return Statistic(ratio, standard_error(first - ratio * second) / abs(float(second.mean())))


def _paired(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Keep the runs that both have. While a comparison is running, one method may be ahead."""
    runs = min(len(first), len(second))
    return first[:runs], second[:runs]
