"""How values become colours."""

from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.tui.drawing import styles as s

FAINTEST_LEVEL = 2  # The lowest level that can be told from an empty tile.
OUTLIER_RATIO = 3  # A value is an outlier if it is this many times the size of nine values in ten.
FEWEST_TO_HAVE_OUTLIERS = 10


def levels(values: Floats, scale: float, brightest: int = s.LEVELS) -> Ints:
    """Return each value's level, from `-brightest` at `-scale` to `brightest` at `scale`. NaN is 0."""
    shares = np.minimum(np.maximum(values / scale, -1.0), 1.0)
    shares[np.isnan(shares)] = 0.0
    result: Ints = np.rint(shares * brightest).astype(np.int64)
    return result


class ColourScale(NamedTuple):
    """The range of values that the colours of a map span. Values beyond it take the colour of its end."""

    low: float
    high: float
    largest: float  # The size of the largest value, outliers included. It decides how numbers are rounded.
    brightest: int = s.LEVELS  # The level of the colour at the scale's end.

    @classmethod
    def up_to(cls, size: float) -> ColourScale:
        """Return the scale from `-size` to `size`."""
        return cls(-size, size, size)

    @classmethod
    def spanning(cls, values: Floats, fallback: float = 1.0) -> ColourScale:
        """Return the scale that covers zero and `values`, except for outliers, which would flatten the rest.

        If every value is zero or unknown, the scale runs from 0 to `fallback`.
        """
        values = values[np.isfinite(values) & (values != 0)]
        if len(values) == 0:
            return cls(0.0, fallback, fallback)
        low = min(float(values.min()), 0.0)
        high = max(float(values.max()), 0.0)
        largest = max(-low, high)
        if len(values) < FEWEST_TO_HAVE_OUTLIERS:
            return cls(low, high, largest)
        rank = (len(values) - 1) * 9 // 10
        limit = OUTLIER_RATIO * float(np.partition(np.abs(values), rank)[rank])
        return cls(max(low, -limit), min(high, limit), largest)

    def levels(self, values: Floats) -> Ints:
        """Return the level of each value's colour, to be added to `styles.HEAT`.

        Positive values are teal and negative ones are salmon. On a scale with no positive values, all are
        teal instead, so that the better value still has the lighter colour. There, salmon is kept for values
        far below the scale, and an estimate of exactly 0, which has learned nothing yet, stays grey.
        """
        if self.high > 0:
            return levels(values, max(-self.low, self.high), self.brightest)
        shares = np.minimum(np.maximum(1 - values / self.low, 0.0), 1.0)
        exact = FAINTEST_LEVEL + shares * (self.brightest - FAINTEST_LEVEL)
        exact[values < 2 * self.low] = -s.LEVELS / 2
        exact[np.isnan(values) | (values == 0)] = 0
        result: Ints = np.rint(exact).astype(np.int64)
        return result
