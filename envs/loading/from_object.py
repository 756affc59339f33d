"""Building a world from a Python object: a Gymnasium environment, a table `P`, or arrays `(P, R)`."""

import sys
from collections.abc import Mapping

lazy import gymnasium

from tdlab.envs.description import Table
from tdlab.envs.loading.building import build, with_options
from tdlab.envs.loading.notes import table_note
from tdlab.envs.table import with_ends
from tdlab.envs.world import World
from tdlab.errors import InputError, quote
lazy from tdlab.envs.adapters.from_gymnasium import describe_environment
lazy from tdlab.envs.adapters.making import register_instance
lazy from tdlab.envs.readers.arrays import (
    ARRAYS_FORM,
    GYMNASIUM_FORM,
    from_arrays,
    from_table,
    is_listed_table,
)
lazy from tdlab.envs.readers.readings import WORLD_FILES


def load_object(source: object, options: Mapping[str, object]) -> World:
    """Build the world that an environment, a table `P` or a pair of arrays `(P, R)` defines."""
    # No object can be an environment before Gymnasium is imported, and importing it is slow.
    if "gymnasium" in sys.modules and isinstance(source, gymnasium.Env):
        imported = describe_environment(register_instance(source), {})
        world = build(with_options(imported.description, options))
        world.note = imported.note
        return world

    table, input_format = _read_table(source)
    table = with_ends(table)
    world = build(with_options(table, options))
    world.note = table_note(world, table, input_format)
    return world


def _read_table(source: object) -> tuple[Table, str]:
    """Convert arrays `(P, R)` or a table `P` to a `Table`, and return it with a phrase for which it was."""
    if isinstance(source, Mapping) and source.keys() == {"P", "R"}:
        source = (source["P"], source["R"])
    if is_listed_table(source):
        source = dict(enumerate(source))
    if isinstance(source, tuple | list) and len(source) == 2 and not isinstance(source[0], str):
        return from_arrays(*source), ARRAYS_FORM
    if isinstance(source, Mapping):
        return from_table(source), GYMNASIUM_FORM
    raise InputError(
        "A world must be a Gymnasium environment, its P, or arrays (P, R); or else its name must be text or "
        f"a path. This is the {type(source).__name__} {quote(source)}. {WORLD_FILES}"
    )
