"""The axes of a chart: choosing round ticks that fall exactly on cells, and drawing them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import width_of
from tdlab.tui.drawing.numbers import brief

# The step between ticks is one of these times a power of ten.
STEP_FACTORS = (1, 2, 2.5, 5, 10, 20, 25, 50, 100)
AWKWARD_FACTORS = (2.5, 25)
# On a log scale the step is in powers of ten, or for whole numbers, in powers of two as well.
LOG_STEPS = (1, 2, 3, 6, 12)
DOUBLING_STEPS = (math.log10(2), math.log10(4), math.log10(8))

# Ticks are chosen to give the data the largest share of the axis. These adjust that share.
BONUS_PER_INTERVAL = 0.04
MOST_INTERVALS_WITH_BONUS = 4
AWKWARD_STEP_PENALTY = 0.1

ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Span:
    """The range of values that an axis must cover, and how to label them."""

    low: float
    high: float
    log: bool = False
    whole: bool = False  # The ticks must be whole numbers.
    spell: Callable[[float], str] = brief  # It turns a tick's value into its label.


class _TickChoice(NamedTuple):
    """Ticks at `first` × `step`, and at each further multiple up to `last` × `step`."""

    step: float
    first: int
    last: int
    cells_apart: int
    merit: float


@dataclass(frozen=True)
class Axis:
    """An axis whose ticks are a whole number of cells apart, each in the middle of its cell."""

    ticks: tuple[float, ...]
    apart: int  # The number of cells from one tick to the next.
    log: bool = False

    @classmethod
    def fitted(cls, span: Span, cells: int, least_apart: int) -> Axis:
        """Return the axis that gives the data most of `cells`, with ticks at least `least_apart` apart.

        If no ticks can be that far apart, those that are furthest apart are used.
        """
        choices = _tick_choices(span, cells)
        roomy_choices = [choice for choice in choices if choice.cells_apart >= least_apart]
        if roomy_choices:
            best = max(roomy_choices, key=lambda choice: choice.merit)
        else:
            best = max(choices, key=lambda choice: choice.cells_apart)
        ticks = [multiple * best.step for multiple in range(best.first, best.last + 1)]
        if span.log:
            ticks = [10**exponent for exponent in ticks]
        return cls(tuple(ticks), max(best.cells_apart, 1), span.log)

    @property
    def cells(self) -> int:
        """The length of the axis, from the first tick's cell to the last one's."""
        return self.apart * (len(self.ticks) - 1) + 1

    def place(self, values: Floats) -> Floats:
        """Return each value's distance along the axis, in cells. The first tick is at 0.5."""
        low = self.ticks[0]
        high = self.ticks[-1]
        if self.log:
            positive_values = np.maximum(values, low * 1e-3)  # Zero is put well off the end of the axis.
            fraction = np.log(positive_values / low) / math.log(high / low)
        else:
            fraction = (values - low) / (high - low)
        return fraction * (self.cells - 1) + 0.5

    def labels(self, spell: Callable[[float], str] = brief) -> list[str]:
        """Return each tick's label, with rounding errors such as that of 3 × 0.1 removed."""
        return [spell(float(f"{tick:.12g}")) for tick in self.ticks]


def _tick_choices(span: Span, cells: int) -> list[_TickChoice]:
    """Return each way to cover a span with round ticks. On a log scale, they are given as exponents."""
    low, high = span.low, span.high
    if span.log:
        low, high = math.log10(low), math.log10(high)
    if high - low <= 1e-12 * abs(high):  # A single value still needs an axis of some length.
        high = low + (1.0 if span.log or not low else abs(low))

    power_of_ten = 10.0 ** math.floor(math.log10(high - low) - 1)
    length = max(cells - 1, 1)
    choices = []
    for step in _possible_steps(span, power_of_ten):
        first = math.floor(low / step + ROUNDING_ERROR)
        last = math.ceil(high / step - ROUNDING_ERROR)
        intervals = last - first
        cells_apart = length // max(intervals, 1)
        merit = cells_apart * (high - low) / step / length
        merit += BONUS_PER_INTERVAL * min(intervals, MOST_INTERVALS_WITH_BONUS)
        if step / power_of_ten in AWKWARD_FACTORS:
            merit -= AWKWARD_STEP_PENALTY
        choices.append(_TickChoice(step, first, max(last, first + 1), cells_apart, round(merit, 6)))
    return choices


def _possible_steps(span: Span, power_of_ten: float) -> list[float]:
    """Return the round distances between ticks that suit this kind of span."""
    if span.log:
        return [*LOG_STEPS, *DOUBLING_STEPS] if span.whole else [*LOG_STEPS]
    steps = [power_of_ten * factor for factor in STEP_FACTORS]
    if span.whole:
        return [step for step in steps if step >= 1 and step % 1 == 0] or [1.0]
    return steps


def draw_x_axis(
    canvas: Canvas, x: int, y: int, axis: Axis, spell: Callable[[float], str], limits: Rect
) -> None:
    """Draw a horizontal axis from (x, y), with labels on the row below that stay within `limits`.

    A label that would touch the one before it is left out.
    """
    canvas.write(x, y, "─" * axis.cells, s.LINE)
    first_free_column = limits.x
    for index, label in enumerate(axis.labels(spell)):
        column = x + index * axis.apart
        canvas.write(column, y, "┬", s.LINE)
        left = min(column - width_of(label) // 2, limits.right - width_of(label))
        if left >= first_free_column:
            first_free_column = canvas.write(left, y + 1, label, s.DIM) + 1


def draw_y_axis(canvas: Canvas, plot: Rect, axis: Axis) -> None:
    """Draw a vertical axis just left of `plot`, with its labels further left."""
    column = plot.x - 1
    canvas.fill(Rect(column, plot.y, 1, plot.height), "│", s.LINE)
    canvas.write(column, plot.bottom, "└", s.LINE)
    for index, label in enumerate(axis.labels()):
        row = plot.bottom - 1 - index * axis.apart
        canvas.spans(column - len(label), row, [(label, s.DIM), ("┤", s.LINE)])
