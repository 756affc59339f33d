"""Helpers for the nested tuples of arrays that the loop works on."""

import math
import mmap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tdlab.envs.world import Ints


def read_only[Array: NDArray[Any]](array: Array) -> Array:
    """Return a view of the array that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def lazy_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros that take up memory only as they are written to, which `np.zeros` does not promise."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype).reshape(shape)


def leaves(nested: Any) -> Iterator[Any]:
    """Yield everything in a nested tuple that is not itself a tuple."""
    if isinstance(nested, tuple):
        for part in nested:
            yield from leaves(part)
    else:
        yield nested


def rebuilt(nested: Any, replace: Callable[[Any], Any]) -> Any:
    """Return a copy of a nested tuple, with each part passed through `replace`, from the inside out."""
    if isinstance(nested, tuple):
        parts = [rebuilt(part, replace) for part in nested]
        nested = tuple.__new__(type(nested), parts)
    return replace(nested)


def with_memoryviews(nested: Any) -> Any:
    """Return a copy with a memoryview for each flat array, which Python indexes several times as fast."""

    def view(part: Any) -> Any:
        is_flat_array = isinstance(part, np.ndarray) and part.ndim == 1 and not part.dtype.names
        return part.data if is_flat_array else part

    return rebuilt(nested, view)


def pack(nested: Any, left_out: Sequence[NDArray[Any]]) -> tuple[Ints, Any]:
    """Move the arrays of a nested tuple into one block, so that a single copy saves or restores them all.

    Read-only arrays never change, so they stay where they are, as do those in `left_out`. It returns the
    block, and a copy of the tuple that holds views of the block.
    """
    arrays = {id(part): part for part in leaves(nested) if isinstance(part, np.ndarray)}
    for array in left_out:
        arrays.pop(id(array), None)
    movable = [array for array in arrays.values() if array.flags.writeable and array.size]

    word_counts = [math.ceil(array.nbytes / 8) for array in movable]
    block = np.zeros(sum(word_counts), np.int64)
    views = {}
    start = 0
    for array, words in zip(movable, word_counts, strict=True):
        view = np.ndarray(array.shape, array.dtype, buffer=block, offset=8 * start)
        view[...] = array
        views[id(array)] = view
        start += words
    return block, rebuilt(nested, lambda part: views.get(id(part), part))
