"""Following one variable that may be a table of estimates, and noting how it changes."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.recording import tables
from tdlab.watching.recording.variables import Variable
from tdlab.watching.run import Key


class Difference(NamedTuple):
    step: int  # This is the latest step before the change.
    entries: Ints  # These are indices into the tracker's `places`.
    values: Floats  # An entry that has been removed is NaN.


class Tracker:
    def __init__(self, variable: Variable, table: Any, step: int) -> None:
        """Start to follow a table that is first seen after this step. Raise NotATableError if it is not."""
        self.variable = variable
        self.names = {variable.last_name}  # These are all the names that the table has had.
        self.table = table
        self.shape = tables.shape_of(table)
        self.default = _default_of(table)
        self.first_step = step + 1
        self.times_replaced = 0
        self.places: dict[Key, int] = {}
        self.differences: list[Difference] = []
        self._numbers = np.empty(0)
        self._entries = np.empty(0, int)  # This has the entry of each of `_numbers`.
        self._values = np.empty(0)
        self.look(table, step)

    def look(self, table: Any, step: int) -> int:
        """Note how the variable has changed since the last look, and return the number of changed entries."""
        numbers = tables.numbers_in(table)
        is_replaced = table is not self.table
        self.times_replaced += is_replaced
        self.table = table
        if numbers.tobytes() == self._numbers.tobytes():
            return 0
        if numbers.size != self._numbers.size or (is_replaced and self.shape is None):
            self._find_entries(table)
        self._numbers = numbers

        values = np.full(len(self.places), np.nan)
        values[self._entries] = numbers
        changed = np.flatnonzero(values.view(np.int64) != self._values.view(np.int64))  # NaN equals NaN so.
        self._values = values
        self.differences.append(Difference(step, changed, values[changed]))
        return len(changed)

    def _find_entries(self, table: Any) -> None:
        if tables.shape_of(table) != self.shape:  # A list that grows is a log of something.
            raise tables.NotATableError
        entries = [self.places.setdefault(place, len(self.places)) for place in tables.places_in(table)]
        self._entries = np.array(entries, int)
        new_entries = np.full(len(self.places) - len(self._values), np.nan)
        self._values = np.concatenate([self._values, new_entries])


def _default_of(table: Any) -> float | None:
    """Return the number with which a defaultdict fills a new entry, or None if that is not known."""
    if not (isinstance(table, defaultdict) and table.default_factory):
        return None
    item = table.default_factory()
    if isinstance(item, defaultdict):
        return _default_of(item)
    numbers = np.unique(tables.numbers_in({0: item}))
    return float(numbers[0]) if len(numbers) == 1 else None
