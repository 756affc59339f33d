"""Reading any table of numbers in one way, be it an array, a DataFrame, or nested lists or dictionaries.

A table is read as a flat array of its numbers and, less often, as the place of each one. A place is a `Key`,
so `Q[3][1]`, `Q[3, 1]` and `Q["3"][1]` are all at (3, 1). Reading never adds an entry to a defaultdict.
"""

import dis
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, product
from typing import Any

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.run import Key

MAX_NESTING = 8  # A list or a dictionary may contain itself.
_NUMPY_TYPE_NAME = re.compile(r"np\.(?:u?int|float)\d+|np\.(?=True|False)")  # As in "(np.int64(3), 1)".
_WORD_OR_NUMBER = re.compile(r"-?\d+|[^\W\d_]+")
_WHOLE_NUMBERS = (int, np.integer, np.bool)
NUMBERS = (*_WHOLE_NUMBERS, float, np.floating)
_TRUTH_VALUES = {"True": 1, "False": 0}


class NotATableError(Exception):
    pass


def key_of(value: Any) -> Key:
    """Return a state, an action or a dictionary's key as a flat tuple of plain numbers and words."""
    if isinstance(value, _WHOLE_NUMBERS):
        return (int(value),)
    if isinstance(value, tuple | list):
        return tuple(chain.from_iterable(map(key_of, value)))
    if isinstance(value, str):
        return _key_of_text(value)
    if isinstance(value, np.ndarray):
        return key_of(value.tolist())
    if isinstance(value, float | np.floating):
        return (float(value),)
    return _key_of_text(str(value))


@lru_cache(maxsize=1 << 14)
def _key_of_text(text: str) -> Key:
    words = _WORD_OR_NUMBER.findall(_NUMPY_TYPE_NAME.sub("", text))
    return tuple(int(word) if word[-1].isdigit() else _TRUTH_VALUES.get(word, word) for word in words)


def numbers_in(table: Any) -> Floats:
    """Return a copy of a table's numbers, in the order of `blocks_in`, or raise NotATableError."""
    items = [table]
    try:
        for _ in range(MAX_NESTING):
            if not items or not isinstance(items[0], (dict, list)):
                break
            if isinstance(items[0], dict):
                items = list(chain.from_iterable(map(dict.values, items)))
            elif len(set(map(len, items))) == 1:
                items = list(chain.from_iterable(items))
            else:  # Lists of different lengths are logs, such as the returns that followed each state.
                raise NotATableError
        if not items or isinstance(items[0], NUMBERS):
            return np.fromiter(items, float, len(items))
        if isinstance(items[0], np.ndarray):
            return np.concatenate(items, axis=None, dtype=float)
        if is_data_frame(table):
            return np.array(table.to_numpy(), float).ravel()
    except (TypeError, ValueError, OverflowError) as error:
        raise NotATableError from error
    raise NotATableError


def blocks_in(table: Any) -> tuple[list[Any], tuple[int, ...]]:
    """Return the keys that lead to each block of a table's numbers, and the shape of every block.

    A block is what remains after looking up all the keys: one number, a row, or the whole of an array.
    """
    if is_data_frame(table):
        return list(table.index), table.shape[1:]
    if not _has_keys(table):
        return [()], _shape_of_block(table)
    keys = list(_keys_of(table))
    items = list(_items_of(table))
    while items and _has_keys(items[0]):
        keys = [(key, inner) for key, item in zip(keys, items, strict=True) for inner in _keys_of(item)]
        items = list(chain.from_iterable(map(_items_of, items)))
    return keys, _shape_of_block(items[0]) if items else ()


def places_at(key: Any, block_shape: tuple[int, ...]) -> list[Key]:
    start = key_of(key)
    return [start + index for index in product(*map(range, block_shape))]


def places_in(table: Any) -> list[Key]:
    """Return the place of each of a table's numbers."""
    keys, block_shape = blocks_in(table)
    return [place for key in keys for place in places_at(key, block_shape)]


def shape_of(table: Any) -> tuple[int, ...] | None:
    """Return the shape of an array or of nested lists, or None for a table that has keys."""
    if is_data_frame(table) or _has_keys(table):
        return None
    if not isinstance(table, np.ndarray | list):
        raise NotATableError
    return _shape_of_block(table)


def is_data_frame(table: Any) -> bool:
    return type(table).__name__ == "DataFrame"  # Importing pandas would take too long.


def holds_integers(table: Any) -> bool:
    """Return whether a table would round a float that is stored in it. Python's own containers never do."""
    innermost = _first_parts(table)[-1]
    return isinstance(innermost, np.ndarray) and innermost.dtype.kind in "iub"


def shares_rows(table: Any) -> bool:
    """Return whether a table has one object in several places, so that writing to one writes to all."""
    for part in _first_parts(table)[:-1]:
        rows = [id(item) for item in _items_of(part) if isinstance(item, dict | list | np.ndarray)]
        if len(rows) > 1 and len(set(rows)) == 1:
            return True
    return False


def default_of(table: Any) -> float | None:
    """Return the number with which a defaultdict fills a new entry, or None if that is not known.

    A factory that calls anything is left alone, because it may draw random numbers.
    """
    dictionaries = [part for part in _first_parts(table) if isinstance(part, dict)]
    factory: Any = getattr(dictionaries[-1], "default_factory", None) if dictionaries else None
    if factory in (float, int):
        return 0.0
    if getattr(factory, "__name__", None) != "<lambda>":
        return None
    if any(instruction.opname.startswith("CALL") for instruction in dis.get_instructions(factory)):
        return None
    try:
        value = factory()
    except Exception:  # It may use a variable that no longer exists.
        return None
    return float(value) if isinstance(value, NUMBERS) else None


def _first_parts(table: Any) -> list[Any]:
    """Return a table, its first item, the first item of that, and so on."""
    parts = [table]
    while isinstance(parts[-1], dict | list) and parts[-1] and len(parts) <= MAX_NESTING:
        parts.append(next(iter(_items_of(parts[-1]))))
    return parts


def _has_keys(table: Any) -> bool:
    return any(isinstance(part, dict) for part in _first_parts(table))


def _shape_of_block(block: Any) -> tuple[int, ...]:
    *lists, innermost = _first_parts(block)
    if not isinstance(innermost, (np.ndarray, *NUMBERS)):
        raise NotATableError
    return (*map(len, lists), *np.shape(innermost))


def _keys_of(container: Any) -> Iterable[Any]:
    return container if isinstance(container, dict) else range(len(container))


def _items_of(container: Any) -> Iterable[Any]:
    return dict.values(container) if isinstance(container, dict) else container
