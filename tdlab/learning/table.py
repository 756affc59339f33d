"""A value function with a separate estimate for each entry."""

import math

from tdlab.compilable import compilable, non_negative, signed
from tdlab.learning.log import NOW
from tdlab.learning.records import UpdateKind
from tdlab.learning.traces import SMALLEST_TRACE, Traces
from tdlab.learning.values import StepSize, ValueFunction


@compilable
class Table(ValueFunction):
    """A tabular V or Q, whose weights are the estimates themselves. ValueFunction describes the methods."""

    __slots__ = ()

    def at(self, entry: int) -> float:
        return float(self.weights[non_negative(entry)])

    def add(self, entry: int, amount: float) -> None:
        self.weights[entry] += amount

    def move_along(self, z: Traces, alpha: StepSize, delta: float) -> None:
        """V(s) ← V(s) + α δ z(s), for every s whose trace is not 0.

        The same pass tidies the list of active traces: it drops the faint ones, and puts the latest last.
        """
        latest = z.latest[0]
        self.counts[latest] += 1
        kept = 0
        for position in range(z.active_count[0]):
            entry = signed(z.active[position])
            if entry == latest:
                continue
            if z.z[entry] < SMALLEST_TRACE:
                z.drop(entry)
                continue
            z.active[kept] = entry
            kept += 1
            size = alpha.after(self.counts[entry])
            self._shift(UpdateKind.BY_TRACE, entry, NOW, math.nan, delta, size, z.z[entry])

        z.is_active[latest] = True
        z.active[kept] = latest
        z.active_count[0] = kept + 1
        size = alpha.after(self.counts[latest])
        self._shift(UpdateKind.BY_TRACE, latest, NOW, math.nan, delta, size, z.z[latest])

    def _count_update(self, entry: int, alpha: StepSize) -> float:
        index = non_negative(entry)
        self.counts[index] += 1
        return alpha.after(self.counts[index])

    def _shift(
        self, kind: UpdateKind, entry: int, time: int, target: float, error: float, size: float, share: float
    ) -> None:
        index = non_negative(entry)
        old = self.weights[index]
        new = old + size * error * share
        self.weights[index] = new
        if self.log.is_on:
            self.log.write_update(kind, self.table_number, entry, time, old, target, error, size, share, new)

    # What only a table can do.

    def assign(self, entry: int, target: float) -> float:
        """V(entry) ← target, where the target comes from a model. It returns the size of the change."""
        old = self.weights[entry]
        error = self.error(entry, target)
        self.weights[entry] = target
        kind = UpdateKind.PLANNED
        self.log.write_update(kind, self.table_number, entry, NOW, old, target, error, 1.0, 1.0, target)
        return abs(error)

    def move_by(self, entry: int, size: float, delta: float, share: float) -> None:
        """V(entry) ← V(entry) + size × δ × share, where δ is the error of some other estimate."""
        self._shift(UpdateKind.REAL, entry, NOW, math.nan, delta, size, share)

    def average(self, entry: int, updated: Table, other: Table, alpha: StepSize) -> None:
        """Set the entry to the mean of two tables, just after the first of them was updated with this α."""
        old = self.weights[entry]
        new = (updated.at(entry) + other.at(entry)) / 2
        target = updated.targets[entry]
        error = updated.errors[entry]
        self.weights[entry] = new
        self.targets[entry] = target
        self.errors[entry] = error
        if self.log.is_on:
            size = alpha.after(updated.counts[entry])
            kind = UpdateKind.DERIVED
            self.log.write_update(kind, self.table_number, entry, NOW, old, target, error, size, 0.5, new)

    def store(self, entry: int, number: float) -> None:
        """Set an entry without logging it, in a table that holds something other than estimates."""
        self.weights[entry] = number

    def count_visit(self, entry: int) -> None:
        """Count a visit to the entry, for a method that has no step size."""
        self.counts[entry] += 1

    def visits(self, entry: int) -> int:
        """Return how many visits or updates of the entry have been counted."""
        return int(self.counts[entry])
