"""Features in the form that the loop reads: x(s) for each state, so that V(s) = x(s)·w."""

from typing import NamedTuple

import numpy as np

from tdlab.compilable import compilable, signed
from tdlab.envs.world import Floats
from tdlab.learning.alias_tables import Indices
from tdlab.learning.arrays import read_only


@compilable
class Features(NamedTuple):
    """A sparse matrix with a row x(s) for each entry. Only the features that are not 0 are listed."""

    row_starts: Indices  # by entry: where its row begins in the two lists below
    feature: Indices  # in ascending order within a row
    amount: Floats

    def row(self, entry: int) -> range:
        """Return the positions of an entry's features in `feature` and `amount`."""
        return range(self.row_starts[entry], self.row_starts[entry + 1])

    def only_feature(self, entry: int) -> int:
        """Return the feature of an entry that has only one, as in a group, or -1 if it has none."""
        if self.row_starts[entry] == self.row_starts[entry + 1]:
            return -1
        return signed(self.feature[self.row_starts[entry]])

    def dot(self, entry: int, vector: Floats) -> float:
        """Return x(entry)·vector."""
        total = 0.0
        for position in self.row(entry):
            total += self.amount[position] * vector[self.feature[position]]
        return float(total)

    def overlap(self, entry: int, other: int) -> float:
        """Return x(entry)·x(other), which is how much of an update of the one reaches the other."""
        total = 0.0
        other_position = signed(self.row_starts[other])
        other_stop = signed(self.row_starts[other + 1])
        for position in self.row(entry):
            while other_position < other_stop and self.feature[other_position] < self.feature[position]:
                other_position += 1
            if other_position < other_stop and self.feature[other_position] == self.feature[position]:
                total += self.amount[position] * self.amount[other_position]
        return total


_NO_INDICES = read_only(np.zeros(0, np.uint32))
NO_FEATURES = Features(_NO_INDICES, _NO_INDICES, read_only(np.zeros(0)))
