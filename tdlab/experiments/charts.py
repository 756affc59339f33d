"""Charts as plain data, which both the terminal and matplotlib draw, with their labels and ranges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.result import Result
from tdlab.lab.colours import curve_colours
from tdlab.lab.spec import Spec
from tdlab.options import Option, Value, spell

BAND_NOTE = "The band is one standard error."
POOR_RETURN_PERCENTILE = 10


@dataclass(frozen=True)
class Series:
    """One line of a chart."""

    label: str
    x: Floats
    y: Floats
    band: Floats | None = None  # one standard error of each y
    best: int | None = None  # the index of the point to mark as the best
    reference: bool = False  # A reference line, such as the true value, is dotted and has no colour.
    divergence_note: str = ""  # how many runs diverged, in words
    colour: int | None = None  # See tdlab.lab.colours. By default, each line takes the next colour.
    arrows_from: Floats | None = None  # If given, it is drawn as arrows from these heights to its points.


@dataclass(frozen=True)
class Curves:
    """A line chart."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    y_range: tuple[float, float] | None = None
    x_log: bool = False
    x_names: Sequence[str] = ()  # the labels of the ticks at x = 0, 1, 2...
    note: str = ""
    warning: str = ""  # This must always be shown, because the chart would mislead without it.
    is_noisy: bool = False  # If so, it is smoothed when it is drawn.


@dataclass(frozen=True)
class Spread:
    """A histogram of each method's final estimates of one state."""

    title: str
    labels: Sequence[str]
    results: Sequence[Result]
    warning: str = ""  # This must always be shown, because the chart would mislead without it.
    explanation: str = ""  # This says why a surprising result is right.

    @property
    def colours(self) -> list[int]:
        """The colour of each result, which is the same as that of its learning curve."""
        return curve_colours([result.setting.spec for result in self.results])


class Surface(NamedTuple):
    """The values of one page of a world's grid."""

    title: str
    values: Floats  # by row, from the top, and by column
    row_labels: Sequence[str]


@dataclass(frozen=True)
class Surfaces:
    """A chart of values over two dimensions, with a surface for each page of the world."""

    title: str
    x_label: str
    y_label: str
    pages: Sequence[Surface]
    column_labels: Sequence[str]
    value_range: tuple[float, float]


type Chart = Curves | Spread | Surfaces
type ChartMaker = Callable[[Comparison], Chart]


def bin_edges(samples: Sequence[Floats], bins: int) -> Floats:
    """Return the edges of equal histogram bins that cover every finite sample, with a small margin."""
    values = np.concatenate(samples)
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    values_differ = high - low > 1e-9 * abs(high) + 1e-200  # The difference is more than rounding.
    margin = (high - low) * 0.02 if values_differ else abs(high) * 0.1 + 1e-3
    return np.linspace(low - margin, high + margin, bins + 1)


def return_range(curves: Sequence[Floats]) -> tuple[float, float] | None:
    """Return a y range that cuts off very negative early returns, or None if there is no need.

    Early episodes can be a hundred times worse than the rest, and would flatten the curves.
    """
    after_first_quarter = np.concatenate([curve[len(curve) // 4 :] for curve in curves])
    if not np.isfinite(after_first_quarter).any():
        return None
    all_returns = np.concatenate(curves)
    top = max(np.nanmax(all_returns), 0.0)
    poor_late_return = np.nanpercentile(after_first_quarter, POOR_RETURN_PERCENTILE)
    bottom = top - 2 * (top - poor_late_return)
    if np.nanmin(all_returns) < bottom < 0:
        return bottom, top
    return None


def method_labels(specs: Sequence[Spec], without: str = "") -> list[str]:
    """Return a short legend label for each method. `without` names an option to leave out."""
    return [_method_label(spec, specs, without) for spec in specs]


def _method_label(spec: Spec, all_specs: Sequence[Spec], without: str) -> str:
    """Return the method's title, with the parameters that tell it from the others in a legend.

    If all are the same method, the title is left out.
    """
    same_method = [other for other in all_specs if other.method is spec.method]
    details = []
    if len(same_method) == 1 or any(other.kinds != spec.kinds for other in same_method):
        details += spec.kinds
    for option, value in spec.chosen:
        if option.name != without and _belongs_in_label(option, value, spec, same_method):
            is_word = option.low is None
            details.append(str(value) if is_word else f"{option.symbol or option.name}={spell(value)}")

    all_are_same_method = len(all_specs) > 1 and len(same_method) == len(all_specs)
    words = details if all_are_same_method and details else [spec.method.title, *details]
    return " ".join(words).replace("=0.", "=.")


def _belongs_in_label(option: Option, value: Value, spec: Spec, same_method: Sequence[Spec]) -> bool:
    """Return whether a spec's label should give this option. `same_method` includes the spec itself."""
    is_covered_by_kinds = option not in spec.method.options and not option.symbol
    if is_covered_by_kinds:
        return False
    if len(same_method) == 1:
        return bool(option.symbol) or option.name == "visit" or value != option.default
    return any(other.settings.get(option.name, value) != value for other in same_method)
