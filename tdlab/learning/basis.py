"""Features: x(s) for each state, so that V(s) = x(s)·w. A table is the case where x is one-hot."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product

import numpy as np

from tdlab.envs.world import Floats, Ints, World
from tdlab.errors import InputError
from tdlab.learning.arrays import read_only
from tdlab.learning.features import Features

MAX_ACTIVE = 2_000_000  # features that are not 0, over all the states
MAX_WEIGHTS = 40_000


@dataclass(frozen=True, eq=False)
class Basis:
    """The features of every state, as a sparse matrix. It is ordered by state, and then by feature."""

    states: int
    size: int
    state: Ints
    index: Ints
    amount: Floats

    @cached_property
    def features(self) -> Features:
        """The same matrix, in the form that the loop reads."""
        row_starts = np.searchsorted(self.state, np.arange(self.states + 1)).astype(np.uint32)
        return Features(
            read_only(row_starts), read_only(self.index.astype(np.uint32)), read_only(self.amount)
        )

    @cached_property
    def is_grouping(self) -> bool:
        """Whether no state has more than one feature."""
        return bool(np.diff(self.features.row_starts).max() <= 1)

    def features_of(self, state: int) -> tuple[Ints, Floats]:
        """Its features that are not 0, and their amounts."""
        own = slice(*self.features.row_starts[state : state + 2])
        return self.index[own], self.amount[own]

    def overlap(self, state: int, other: int) -> float:
        """x(s)·x(s′)"""
        (index, amount), x = self.features_of(state), np.zeros(self.size)
        x[index] = amount
        index, amount = self.features_of(other)
        return float(x[index] @ amount)

    def values(self, weights: Floats) -> Floats:
        """x(s)·w, by state."""
        with np.errstate(all="ignore"):  # weights may have overflowed
            return np.bincount(self.state, self.amount * weights[self.index], self.states).astype(np.float64)

    def squared_lengths(self) -> Floats:
        """Return x(s)·x(s) for each state that has a feature, or a single 0 if none has."""
        lengths = np.bincount(self.state, self.amount**2, self.states).astype(np.float64)
        return lengths[lengths > 0] if lengths.any() else np.zeros(1)

    def dense(self) -> Floats:
        matrix = np.zeros((self.states, self.size))
        matrix[self.state, self.index] = self.amount
        return matrix

    def weights_for(self, values: Floats) -> Floats:
        """The smallest weights whose estimates are nearest to these."""
        wanted = values[self.state]
        if not wanted.any():
            return np.zeros(self.size)
        if self.is_grouping:
            total, norm = (np.bincount(self.index, self.amount * y, self.size) for y in (wanted, self.amount))
            return np.divide(total, norm, out=np.zeros(self.size), where=norm > 0)
        from scipy import sparse
        from scipy.sparse.linalg import lsqr

        matrix = sparse.csr_array((self.amount, (self.state, self.index)), shape=(self.states, self.size))
        weights: Floats = lsqr(matrix, values, atol=1e-14, btol=1e-14, iter_lim=500)[0].round(10) + 0.0
        return weights


@lru_cache(maxsize=8)
def basis_of(world: World, kind: str, count: int = 0, tilings: int = 1) -> Basis:
    """On a map `count` is for each side, and each page has features of its own."""
    live = np.flatnonzero(world.nonterminal)
    if kind == "own":
        vectors = world.features
        if vectors is None:
            raise InputError(f"{world.name} has no features of its own. Use groups, tiles or fourier.")
        rows, index = np.nonzero(vectors[world.alias[live]])
        amount = vectors[world.alias[live][rows], index]
        return Basis(len(world.states), vectors.shape[1], live[rows], index, amount)
    page, place, sides = _coordinates(world, live)
    active = int(np.prod(np.minimum(count, sides))) if kind == "fourier" else tilings
    if len(live) * active > MAX_ACTIVE:
        raise InputError(
            f"{len(live):,} states × {active:,} features is over the limit of {MAX_ACTIVE:,}. "
            f"Lower {'count' if kind == 'fourier' else 'tilings'}."
        )
    codes, amounts = (
        _fourier(place, sides, count) if kind == "fourier" else _tiles(place, sides, count, tilings)
    )
    used, index = np.unique(page[:, None] * (codes.max() + 1) + codes, return_inverse=True)
    if len(used) > MAX_WEIGHTS:
        raise InputError(f"That makes {len(used):,} weights; the limit is {MAX_WEIGHTS:,}. Lower count.")
    return Basis(len(world.states), len(used), np.repeat(live, active), index.ravel(), amounts.ravel())


def _coordinates(world: World, live: Ints) -> tuple[Ints, Ints, Ints]:
    """Each state's page, its place from 0 along each side, and the lengths of the sides."""
    places = np.array([world.layout.places[state] for state in world.alias[live].tolist()])
    place = places[:, 1:] - places[:, 1:].min(axis=0)
    return places[:, 0], place, place.max(axis=0) + 1


def _tiles(place: Ints, sides: Ints, count: int, tilings: int) -> tuple[Ints, Floats]:
    """Tilings of `count` tiles a side, each shifted by a part of a tile (section 9.5.4). One gives groups."""
    counts, codes = np.minimum(count, sides), []
    for tiling in range(tilings):
        shift = tiling * np.array([3, 1]) % tilings if sides.min() > 1 and tilings % 3 else tiling
        tile = (place * counts * tilings + shift * sides) // (sides * tilings)
        codes.append((tiling * (counts[0] + 1) + tile[:, 0]) * (counts[1] + 1) + tile[:, 1])
    return np.column_stack(codes), np.ones((len(place), tilings))


def _fourier(place: Ints, sides: Ints, count: int) -> tuple[Ints, Floats]:
    """cos(π s·c), with s from 0 to 1 and each part of c from 0 to count − 1 (section 9.5.2)."""
    waves = np.array(list(product(*(range(min(count, side)) for side in sides.tolist()))))
    angles = np.pi * (place / np.maximum(sides - 1, 1)) @ waves.T
    # Rounded, so that maths libraries cannot differ in the last bit.
    return np.tile(np.arange(len(waves)), (len(place), 1)), np.cos(angles).round(9)
