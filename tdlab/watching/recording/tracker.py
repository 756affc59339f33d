"""Following one variable that may be a table of estimates, and noting how it changes."""

import math
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.watching.recording import budget, tables
from tdlab.watching.recording.variables import Variable
from tdlab.watching.run import Key


class Difference(NamedTuple):
    step: int  # This is the latest step before the change.
    entries: Ints  # These are indices into the tracker's `places`.
    values: Floats  # An entry that has been removed is NaN.


class Writes(NamedTuple):
    """Each value that an entry was seen to take, in order. That includes the value it was first seen with."""

    step: Ints
    entry: Ints
    value: Floats

    def where(self, chosen: Flags) -> Writes:
        return Writes(self.step[chosen], self.entry[chosen], self.value[chosen])

    def is_appearance(self) -> Flags:
        """Return whether each value is the first that was seen of its entry."""
        is_first = np.zeros(len(self.step), bool)
        is_first[np.unique(self.entry, return_index=True)[1]] = True
        return is_first


class Tracker:
    """Follows a variable until its table has been changed in place, and from then on follows that table.

    So a second run, or a rounded copy for printing, is not taken for an update when it takes over the name.
    """

    def __init__(self, variable: Variable, table: Any, step: int) -> None:
        """Start to follow a table that is first seen after this step. Raise NotATableError if it is not."""
        self.variable = variable
        self.names = {variable.last_name}  # These are all the names that the table has had.
        self.table = table
        self.shape = tables.shape_of(table)
        self.first_step = step + 1
        self.is_rebound = False  # The variable has been given new tables, as by `V = V + alpha * error`.
        self.is_changed_in_place = False
        self.abandoned_at: int | None = None  # After this step, the variable held some other table.
        self.places: dict[Key, int] = {}
        self.differences: list[Difference] = []
        self._keys: list[Any] = []
        self._entries_at: dict[Any, list[int]] = {}  # This has the entries of the block at each key.
        self._numbers = np.empty(0)
        self._entries = np.empty(0, int)  # This has the entry of each of `_numbers`.
        self._block_shape: tuple[int, ...] = ()
        self._read(step, may_have_new_keys=True)

    def look(self, value: Any, step: int, may_abandon: bool) -> float:
        """Note how the table has changed, given the variable's value. Return the work that this took."""
        is_replaced = value is not self.table and self._follow(value, step, may_abandon)
        count = len(self.differences)
        work = self._read(step, may_have_new_keys=is_replaced and self.shape is None)
        if len(self.differences) > count and not is_replaced:
            self.is_changed_in_place = True
            if self.abandoned_at != step:  # It is still in use, as when double learning swaps two names.
                self.abandoned_at = None
        return work

    def writes(self) -> Writes:
        if not self.differences:
            return Writes(np.empty(0, int), np.empty(0, int), np.empty(0))
        steps, entries, values = zip(*self.differences, strict=True)
        return Writes(
            np.repeat(steps, list(map(len, entries))), np.concatenate(entries), np.concatenate(values)
        )

    def _follow(self, value: Any, step: int, may_abandon: bool) -> bool:
        """Change over to the variable's new value if it carries on from the table, and return whether so."""
        if self.abandoned_at is not None or _is_same_view(value, self.table):
            return False
        try:
            if tables.shape_of(value) != self.shape:
                return False
            numbers = tables.numbers_in(value)
        except tables.NotATableError:
            return False
        if may_abandon and self.is_changed_in_place and not self.is_rebound:
            current = tables.numbers_in(self.table)
            if not np.array_equal(numbers[: len(current)], current):
                self.abandoned_at = step
                return False
        self.table = value
        self.is_rebound = True
        return True

    def _read(self, step: int, may_have_new_keys: bool) -> float:
        old = self._numbers
        new = self._numbers = tables.numbers_in(self.table)
        entries = self._entries
        work = budget.work_to_read(self.table, len(new))
        if may_have_new_keys or len(new) != len(old):
            self._find_entries()
            old = self._in_order_of_places(entries, old)
            new = self._in_order_of_places(self._entries, new)
            entries = np.arange(len(new))
            work += budget.work_to_find_entries(len(self._keys))
        (changed,) = (new.view(np.int64) != old.view(np.int64)).nonzero()  # As integers, NaN equals NaN.
        if len(changed):
            self.differences.append(Difference(step, entries[changed], new[changed]))
        return work + budget.WORK_PER_CHANGE * len(changed)

    def _in_order_of_places(self, entries: Ints, numbers: Floats) -> Floats:
        values = np.full(len(self.places), np.nan)
        values[entries] = numbers
        return values

    def _find_entries(self) -> None:
        try:
            keys, block_shape = tables.blocks_in(self.table)
        except (TypeError, ValueError) as error:  # Its items are not all of one kind.
            raise tables.NotATableError from error
        has_grown_rows = bool(self._keys and keys) and block_shape != self._block_shape  # So it is a log.
        if has_grown_rows or len(keys) * math.prod(block_shape) != len(self._numbers):
            raise tables.NotATableError

        # A dictionary usually grows at its end, and then the earlier entries stay as they are.
        kept = len(self._keys) if keys[: len(self._keys)] == self._keys else 0
        entries: list[int] = []
        for key in keys[kept:]:
            entries += self._entries_at.get(key) or self._add_block(key, block_shape)
        self._entries = np.concatenate(
            [self._entries[: kept * math.prod(block_shape)], np.array(entries, int)]
        )
        self._keys = keys
        self._block_shape = block_shape

    def _add_block(self, key: Any, shape: tuple[int, ...]) -> list[int]:
        places = tables.places_at(key, shape)
        self._entries_at[key] = [self.places.setdefault(place, len(self.places)) for place in places]
        return self._entries_at[key]


def _is_same_view(first: Any, second: Any) -> bool:
    """Return whether these are views of one part of an array. Each `Q[0]` makes a new one."""
    are_arrays = isinstance(first, np.ndarray) and isinstance(second, np.ndarray)
    return are_arrays and first.base is not None and first.base is second.base
