"""The features x(s) of each state, so that V(s) = x(s)·w. A table is the case where x is one-hot."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse.linalg import lsqr

from tdlab.envs.world import Floats, Ints, World
from tdlab.errors import InputError
from tdlab.learning.arrays import read_only
from tdlab.learning.features import Features

MAX_ACTIVE = 2_000_000  # The most nonzero features that there may be, over all the states.
MAX_WEIGHTS = 40_000

# Results are rounded, so that they do not differ in the last bit from one maths library to another.
FEATURE_DECIMALS = 9
WEIGHT_DECIMALS = 10

# Each tiling is shifted from the last by this many units down and across (Sutton and Barto, section 9.5.4).
ASYMMETRIC_OFFSETS = (3, 1)


@dataclass(frozen=True, eq=False)
class Basis:
    """The features of every state, as a sparse matrix whose elements are ordered by state, then feature."""

    states: int  # The number of states.
    size: int  # The number of features.

    # These give the row, column and value of each element.
    state: Ints
    index: Ints
    amount: Floats

    @cached_property
    def features(self) -> Features:
        """The same matrix, in the compressed-row form that the learning loop reads."""
        row_starts = np.searchsorted(self.state, np.arange(self.states + 1)).astype(np.uint32)
        indices = self.index.astype(np.uint32)
        return Features(read_only(row_starts), read_only(indices), read_only(self.amount))

    @cached_property
    def is_grouping(self) -> bool:
        """Whether no state has more than one feature, as in state aggregation."""
        features_per_state = np.diff(self.features.row_starts)
        return bool(features_per_state.max() <= 1)

    def features_of(self, state: int) -> tuple[Ints, Floats]:
        """Return the indices and the values of the state's nonzero features."""
        row_starts = self.features.row_starts
        row = slice(row_starts[state], row_starts[state + 1])
        return self.index[row], self.amount[row]

    def overlap(self, state: int, other: int) -> float:
        """Return x(s)·x(s′), the dot product of two states' feature vectors."""
        indices, amounts = self.features_of(state)
        x = np.zeros(self.size)
        x[indices] = amounts
        other_indices, other_amounts = self.features_of(other)
        return float(x[other_indices] @ other_amounts)

    def values(self, weights: Floats) -> Floats:
        """Return the estimate x(s)·w of each state."""
        with np.errstate(all="ignore"):  # The weights may have overflowed.
            terms = self.amount * weights[self.index]
            return np.bincount(self.state, terms, self.states).astype(np.float64)

    def squared_lengths(self) -> Floats:
        """Return x(s)·x(s) for each state that has a feature, or a single 0 if none has."""
        lengths = np.bincount(self.state, self.amount**2, self.states).astype(np.float64)
        return lengths[lengths > 0] if lengths.any() else np.zeros(1)

    def dense(self) -> Floats:
        """Return the features as a dense matrix, with a row for each state."""
        matrix = np.zeros((self.states, self.size))
        matrix[self.state, self.index] = self.amount
        return matrix

    def weights_for(self, values: Floats) -> Floats:
        """Return the smallest weights whose estimates are nearest to these state values, in least squares."""
        element_values = values[self.state]
        if not element_values.any():
            return np.zeros(self.size)
        if self.is_grouping:  # No two features share a state, so each weight can be fitted alone.
            products = np.bincount(self.index, self.amount * element_values, self.size)
            squares = np.bincount(self.index, self.amount * self.amount, self.size)
            return np.divide(products, squares, out=np.zeros(self.size), where=squares > 0)

        matrix = sparse.csr_array((self.amount, (self.state, self.index)), shape=(self.states, self.size))
        solution = lsqr(matrix, values, atol=1e-14, btol=1e-14, iter_lim=500)[0]
        weights: Floats = solution.round(WEIGHT_DECIMALS) + 0.0  # Adding zero turns -0.0 into 0.0.
        return weights


class _Coordinates(NamedTuple):
    """Where some states are on a world's map."""

    pages: Ints  # The page of each state.
    positions: Ints  # The row and column of each state, counting from the first that is used.
    sides: Ints  # The number of rows and of columns that the states span.


@lru_cache(maxsize=8)
def basis_of(world: World, kind: str, count: int = 0, tilings: int = 1) -> Basis:
    """Return the world's features of one kind: `own`, `groups`, `tiles` or `fourier`.

    `count` is the number of groups, tiles or frequencies along each side of the map. Each page of a map has
    separate features. Groups are the same as tiles with one tiling.
    """
    states = np.flatnonzero(world.nonterminal)
    if kind == "own":
        return _basis_from_world(world, states)

    pages, positions, sides = _coordinates(world, states)
    if kind == "fourier":
        features_per_state = int(np.prod(np.minimum(count, sides)))
        _check_active_features(len(states), features_per_state, option_to_lower="count")
        codes, amounts = _fourier_features(positions, sides, count)
    else:
        features_per_state = tilings
        _check_active_features(len(states), features_per_state, option_to_lower="tilings")
        codes, amounts = _tile_features(positions, sides, count, tilings)

    # Only the features that some state has are given a weight.
    codes_with_page = pages[:, None] * (codes.max() + 1) + codes
    used_codes, indices = np.unique(codes_with_page, return_inverse=True)
    size = len(used_codes)
    if size > MAX_WEIGHTS:
        raise InputError(f"That makes {size:,} weights; the limit is {MAX_WEIGHTS:,}. Lower count.")
    rows = np.repeat(states, features_per_state)
    return Basis(len(world.states), size, rows, indices.ravel(), amounts.ravel())


def _basis_from_world(world: World, states: Ints) -> Basis:
    """Return the features that the world itself defines for these states, or raise InputError."""
    if world.features is None:
        raise InputError(f"{world.name} has no features of its own. Use groups, tiles or fourier.")
    matrix = world.features[world.alias[states]]
    rows, indices = np.nonzero(matrix)
    return Basis(len(world.states), matrix.shape[1], states[rows], indices, matrix[rows, indices])


def _check_active_features(state_count: int, features_per_state: int, option_to_lower: str) -> None:
    """Raise InputError if the feature matrix would have too many nonzero elements."""
    if state_count * features_per_state > MAX_ACTIVE:
        raise InputError(
            f"{state_count:,} states × {features_per_state:,} features is over the limit of {MAX_ACTIVE:,}. "
            f"Lower {option_to_lower}."
        )


def _coordinates(world: World, states: Ints) -> _Coordinates:
    """Return where these states are on the map. States that look alike are given the same place."""
    places = np.array([world.layout.places[state] for state in world.alias[states].tolist()])
    rows_and_columns = places[:, 1:]
    positions = rows_and_columns - rows_and_columns.min(axis=0)
    return _Coordinates(pages=places[:, 0], positions=positions, sides=positions.max(axis=0) + 1)


def _tile_features(positions: Ints, sides: Ints, count: int, tilings: int) -> tuple[Ints, Floats]:
    """Return a code for the tile that holds each position in each tiling, and the features' values, all 1.

    A tiling has `count` tiles along a side, and is shifted by a multiple of 1/tilings of a tile.
    """
    tiles_per_side = np.minimum(count, sides)
    tile_rows, tile_columns = tiles_per_side + 1  # A shifted tiling needs one more tile to cover a side.
    # If the number of tilings were a multiple of the offset, their shifts would repeat.
    is_asymmetric = sides.min() > 1 and tilings % ASYMMETRIC_OFFSETS[0] != 0
    offsets = np.array(ASYMMETRIC_OFFSETS if is_asymmetric else (1, 1))
    codes = []
    for tiling in range(tilings):
        shift = tiling * offsets % tilings
        tiles = (positions * tiles_per_side * tilings + shift * sides) // (sides * tilings)
        row, column = tiles.T
        codes.append((tiling * tile_rows + row) * tile_columns + column)
    return np.column_stack(codes), np.ones((len(positions), tilings))


def _fourier_features(positions: Ints, sides: Ints, count: int) -> tuple[Ints, Floats]:
    """Return the codes and the values of each position's Fourier features (Sutton and Barto, section 9.5.2).

    They are cos(π s·c), where s is the position scaled to [0, 1], and each part of c is from 0 to count − 1.
    """
    frequencies_by_side = [range(min(count, side)) for side in sides.tolist()]
    frequencies = np.array(list(product(*frequencies_by_side)))
    scaled_positions = positions / np.maximum(sides - 1, 1)
    angles = np.pi * scaled_positions @ frequencies.T
    codes = np.tile(np.arange(len(frequencies)), (len(positions), 1))
    return codes, np.cos(angles).round(FEATURE_DECIMALS)
