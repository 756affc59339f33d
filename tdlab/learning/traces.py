"""Eligibility traces. They are stored sparsely, so a step costs only as much as the traces that are not 0."""

from typing import NamedTuple

from tdlab.compilable import compilable, signed
from tdlab.envs.world import Flags, Floats, Ints
from tdlab.learning.alias_tables import Indices
from tdlab.learning.features import Features

SMALLEST_TRACE = 1e-12  # A trace that decays below this is set to 0.


@compilable
class Traces(NamedTuple):
    """The vector z, with one trace for each weight. As it stands, it is for a table."""

    z: Floats
    active: Indices  # The indices of the traces that are not 0 are listed at the front of this array.
    active_count: Ints  # one number: how many are listed
    is_active: Flags  # by index: whether it is listed
    latest: Ints  # one number: the entry that was last visited
    features: Features

    def at(self, entry: int) -> float:
        """Return z(entry)."""
        return float(self.z[entry])

    def clear(self) -> None:
        """z ← 0"""
        for position in range(self.active_count[0]):
            self.drop(self.active[position])
        self.active_count[0] = 0

    def decay(self, factor: float) -> None:
        """z ← factor × z"""
        for position in range(self.active_count[0]):
            self.z[self.active[position]] *= factor

    def add(self, entry: int, amount: float = 1.0) -> None:
        """z(entry) ← z(entry) + amount, which makes an accumulating trace."""
        self.replace(entry, self.z[entry] + amount)

    def replace(self, entry: int, amount: float = 1.0) -> None:
        """z(entry) ← amount, which makes a replacing trace."""
        self.activate(entry)
        self.z[entry] = amount
        self.latest[0] = entry

    def activate(self, index: int) -> None:
        """Add a trace to the list of active ones, unless it is there."""
        if not self.is_active[index]:
            self.is_active[index] = True
            self.active[self.active_count[0]] = index
            self.active_count[0] += 1

    def drop(self, index: int) -> None:
        """Set a trace to 0. The caller takes it off the list of active ones."""
        self.z[index] = 0.0
        self.is_active[index] = False


@compilable
class FeatureTraces(Traces):
    """Traces for linear features, where a visit marks each feature of the state."""

    __slots__ = ()

    def at(self, entry: int) -> float:
        """Return x(entry)·z."""
        return self.features.dot(entry, self.z)

    def decay(self, factor: float) -> None:
        """z ← factor × z"""
        kept = 0
        for position in range(self.active_count[0]):
            feature = self.active[position]
            self.z[feature] *= factor
            if abs(self.z[feature]) >= SMALLEST_TRACE:
                self.active[kept] = feature
                kept += 1
            else:
                self.drop(feature)
        self.active_count[0] = kept

    def add(self, entry: int, amount: float = 1.0) -> None:
        """z ← z + amount × x(entry)"""
        self._mark(entry, amount, True)

    def replace(self, entry: int, amount: float = 1.0) -> None:
        """Set z to amount × x(entry), for each feature of the entry that is not 0."""
        self._mark(entry, amount, False)

    def _mark(self, entry: int, amount: float, accumulates: bool) -> None:
        x = self.features
        for position in x.row(entry):
            feature = signed(x.feature[position])
            if x.amount[position] == 0.0:  # A cosine can be 0, and must not replace anything then.
                continue
            self.activate(feature)
            kept = self.z[feature] if accumulates else 0.0
            self.z[feature] = kept + amount * x.amount[position]
        self.latest[0] = entry
