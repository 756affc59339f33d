"""What an environment's spaces say about its tables. A home-made environment may have no spaces at all."""

import math
from typing import Any

MAX_SPARE_ROWS = 2  # A table may have rows for one or two terminal states of its own.
MAX_ENTRIES = 500_000


def count_of(env: Any, space_name: str) -> int | None:
    """Return the size of the environment's `observation_space` or `action_space`, if it is Discrete."""
    size = getattr(getattr(env, space_name, None), "n", None)
    return int(size) if size is not None and not hasattr(size, "__len__") else None


def could_be_indexed_by_state(shape: tuple[int, ...] | None, env: Any) -> bool:
    """Return whether an array of this shape could hold V or Q. Any dictionary could, and it has no shape."""
    if shape is None:
        return True
    size = math.prod(shape)
    states = count_of(env, "observation_space")
    if states is None:
        return 1 < size <= MAX_ENTRIES
    columns = (1, count_of(env, "action_space") or 1)
    return any(size == (states + spare) * width for width in columns for spare in range(MAX_SPARE_ROWS + 1))
