"""Reading any table of numbers in one way, be it an array, nested lists or nested dictionaries.

A table is read as a flat array of its numbers and, less often, as the place of each one. A place is a `Key`,
so `Q[3][1]`, `Q[3, 1]` and `Q["3"][1]` are all at (3, 1).
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.run import Key

MAX_ENTRIES = 200_000
_NUMPY_TYPE_NAME = re.compile(r"np\.(?:u?int|float)\d+|np\.(?=True|False)")  # As in "(np.int64(3), 1)".
_WORD_OR_NUMBER = re.compile(r"-?\d+|[^\W\d_]+")
_TRUTH_VALUES = {"True": 1, "False": 0}


class NotATableError(Exception):
    pass


def key_of(value: Any) -> Key:
    """Return a state, an action or a dictionary's key as a flat tuple of plain numbers and words."""
    if isinstance(value, int | np.integer | np.bool):
        return (int(value),)
    if isinstance(value, str):
        return _key_of_text(value)
    if isinstance(value, np.ndarray):
        return key_of(value.tolist())
    if isinstance(value, tuple | list):
        return tuple(part for item in value for part in key_of(item))
    if isinstance(value, Real):
        return (float(value),)
    return _key_of_text(str(value))


@lru_cache(maxsize=1 << 14)
def _key_of_text(text: str) -> Key:
    words = _WORD_OR_NUMBER.findall(_NUMPY_TYPE_NAME.sub("", text))
    return tuple(int(word) if word[-1].isdigit() else _TRUTH_VALUES.get(word, word) for word in words)


def numbers_in(table: Any) -> Floats:
    """Return a copy of a table's numbers, in the order of `places_in`, or raise NotATableError."""
    if not isinstance(table, Mapping):
        return _as_array(table).astype(float).ravel()
    items = list(table.values())
    if items and isinstance(items[0], Mapping):
        return np.concatenate([numbers_in(item) for item in items])
    rows = _as_array(items)
    if rows.ndim > 2:  # This is something like a model, with a list of outcomes for each key.
        raise NotATableError
    return rows.astype(float).ravel()


def places_in(table: Any) -> list[Key]:
    """Return the place of each of a table's numbers."""
    if isinstance(table, Mapping):
        return [key_of(key) + place for key, item in table.items() for place in places_in(item)]
    if isinstance(table, Real):
        return [()]
    return list(product(*map(range, np.shape(table))))


def shape_of(table: Any) -> tuple[int, ...] | None:
    """Return the shape of an array or of nested lists, or None for a dictionary."""
    return None if isinstance(table, Mapping) else _as_array(table).shape


def holds_integers(table: Any) -> bool:
    """Return whether a table would round a float that is stored in it. Python's own containers never do."""
    if isinstance(table, np.ndarray):
        return table.dtype.kind in "iub"
    if isinstance(table, Mapping | list) and table:
        items = table.values() if isinstance(table, Mapping) else table
        return holds_integers(next(iter(items)))
    return False


def _as_array(value: Any) -> np.ndarray[Any, Any]:
    if not isinstance(value, np.ndarray | list):
        raise NotATableError
    try:
        array = np.asarray(value)
    except (ValueError, TypeError) as error:  # Its rows differ in length.
        raise NotATableError from error
    if array.dtype.kind not in "iubf" or array.size > MAX_ENTRIES:
        raise NotATableError
    return array
