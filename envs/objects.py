"""A world that is handed over in Python: arrays, a table, or an environment."""

import sys
from collections.abc import Mapping

from tdlab.envs.description import Description
from tdlab.envs.readers.arrays import ARRAYS, TABLE, from_arrays, from_table, is_listed_table
from tdlab.envs.readers.readings import WORLD_FILES
from tdlab.envs.table import with_ends
from tdlab.errors import InputError, quote


def describe_object(given: object) -> tuple[Description, str, int | None]:
    """With what it was taken for, and any time limit."""
    if "gymnasium" in sys.modules and isinstance(given, sys.modules["gymnasium"].Env):
        from tdlab.envs.adapters.from_gymnasium import describe
        from tdlab.envs.adapters.live import lent

        return describe(lent(given), {})
    if isinstance(given, Mapping) and given.keys() == {"P", "R"}:
        given = given["P"], given["R"]
    if is_listed_table(given):
        given = dict(enumerate(given))
    if isinstance(given, tuple | list) and len(given) == 2 and not isinstance(given[0], str):
        return with_ends(from_arrays(*given)), ARRAYS, None
    if isinstance(given, Mapping):
        return with_ends(from_table(given)), TABLE, None
    raise InputError(
        "A world must be a Gymnasium environment, its P, or arrays (P, R); or else its name must be text or "
        f"a path. This is the {type(given).__name__} {quote(given)}. {WORLD_FILES}"
    )
