"""How values become colours."""

from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.tui.drawing import styles as s

FAINTEST_LEVEL = 2  # The lowest level that can be told from an empty tile.


def levels(values: Floats, scale: float) -> Ints:
    """Return each value's level, from -LEVELS at `-scale` to LEVELS at `scale`. NaN has level 0."""
    shares = np.where(np.isnan(values), 0.0, values / scale)
    shares = np.minimum(np.maximum(shares, -1.0), 1.0)
    result: Ints = np.rint(shares * s.LEVELS).astype(np.int64)
    return result


class ColourScale(NamedTuple):
    """The range of values that the colours of a map span. Values beyond it take the colour of its end."""

    low: float
    high: float

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    def levels(self, values: Floats) -> Ints:
        """Return the level of each value's colour, to be added to `styles.HEAT`.

        Positive values are teal and negative ones are salmon. If no value is positive, all are teal instead,
        so that the better value still has the lighter colour. An estimate of exactly 0 has learned nothing
        yet, and keeps the grey of an empty tile.
        """
        if self.high > 0:
            return levels(values, self.magnitude)
        shares = np.minimum(np.maximum(1 - values / self.low, 0.0), 1.0)
        teal = FAINTEST_LEVEL + shares * (s.LEVELS - FAINTEST_LEVEL)
        is_grey = np.isnan(values) | (values == 0)
        result: Ints = np.rint(np.where(is_grey, 0.0, teal)).astype(np.int64)
        return result
