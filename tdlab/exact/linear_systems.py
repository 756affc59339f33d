"""Solving x = b + W x, which is the form of every Bellman equation for a fixed policy."""

from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse.linalg import splu

from tdlab.envs.world import Flags, Floats, Ints

DENSE_STATES = 500  # Up to this size, a dense solve is finished before scipy would have loaded.

# The solution for b = 1 counts steps, so it is at least 1. Below this, it has diverged or is noise.
MIN_VALID_STEPS = 0.5


def is_dense(size: int, entries: int) -> bool:
    """Return whether a square matrix with this many nonzero entries is best stored as a dense array."""
    if size <= DENSE_STATES:
        return True
    is_over_a_tenth_full = 10 * entries > size * size
    return size <= 3 * DENSE_STATES and is_over_a_tenth_full


class LinearSystem:
    """The equations x = b + W x, with one unknown for each of some states."""

    def __init__(self, is_unknown: Flags, row_states: Ints, column_states: Ints, weights: Floats) -> None:
        """W has `weights[i]` at `row_states[i]` and `column_states[i]`, and repeated entries add up.

        Those states must all be among the ones that `is_unknown` flags.
        """
        position = np.cumsum(is_unknown) - 1
        self._size = int(is_unknown.sum())
        self._rows = position[row_states]
        self._columns = position[column_states]
        self._weights = weights

    def solve(self, b: Floats) -> Floats:
        """Return x, or NaNs if the system is singular. Both b and x cover only the unknown states."""
        try:
            if is_dense(self._size, len(self._weights)):
                x = np.linalg.solve(self._dense_matrix(), b)
            else:
                x = self._sparse_factors.solve(b)
        except np.linalg.LinAlgError, RuntimeError:  # These are how numpy and scipy report a singular matrix.
            return np.full(self._size, np.nan)
        return np.asarray(x, dtype=np.float64)

    def expected_steps(self) -> Floats:
        """Return x for b = 1. If W holds probabilities, this counts the steps among the unknown states."""
        return self.solve(np.ones(self._size))

    def _dense_matrix(self) -> Floats:
        """Return I − W."""
        matrix = np.eye(self._size)
        np.subtract.at(matrix.ravel(), self._rows * self._size + self._columns, self._weights)
        return matrix

    @cached_property
    def _sparse_factors(self) -> Any:
        """The sparse LU factorisation of I − W."""
        W = sparse.coo_array((self._weights, (self._rows, self._columns)), shape=(self._size, self._size))
        matrix = sparse.eye_array(self._size) - W
        # The diagonal dominates, so there is no need to search for pivots, which is ten times slower.
        return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0.0, options={"SymmetricMode": True})
