"""Building a `World` from any kind of description, with the user's options applied."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from tdlab.envs.catalogue import ALIAS, PAY, SLIP, STEP
from tdlab.envs.description import Description, Grid, LongWalk, Table, Unmodelled
from tdlab.envs.grid import build_grid
from tdlab.envs.long_walk import build_long_walk
from tdlab.envs.table import build_table
from tdlab.envs.unmodelled import build_unmodelled
from tdlab.envs.world import World
from tdlab.errors import expect
from tdlab.options import read_options
lazy from tdlab.envs.shape import SHAPE, parse_shape, with_shape

GOAL = replace(STEP, name="goal", default=1.0, meaning="what G pays")
BUMP = replace(STEP, name="bump", meaning="extra reward for moving into a wall")
MAP_OPTIONS = (STEP, SLIP, PAY, GOAL, BUMP)


def build(description: Description) -> World:
    """Build the world that a description defines, or raise InputError if the description is invalid."""
    match description:
        case Grid():
            return build_grid(description)
        case LongWalk():
            return build_long_walk(description)
        case Table():
            return build_table(description)
        case _:
            return build_unmodelled(description)


def check_options(options: Mapping[str, object] | None) -> None:
    """Raise InputError unless `options` is None or a mapping whose keys are strings."""
    expect("options", options, Mapping | None, "a dict")
    for key in options or {}:
        expect("Each key of options", key, str, "text")


def with_options(description: Description, options: Mapping[str, object]) -> Description:
    """Return a copy of the description in which each option replaces the field of the same name.

    Every world accepts `alias`, and a grid also accepts MAP_OPTIONS. A world of named states accepts `shape`,
    which replaces its picture. Any other option raises InputError.
    """
    accepted = [ALIAS]
    if isinstance(description, Grid):
        accepted = [*MAP_OPTIONS, ALIAS]
    elif isinstance(description, Table | Unmodelled):
        accepted = [ALIAS, SHAPE]
    values = read_options(description.name, accepted, options)
    changes = {key.lower(): values[key.lower()] for key in options}
    if SHAPE.name in changes and isinstance(description, Table | Unmodelled):
        description = with_shape(description, *parse_shape(str(changes.pop(SHAPE.name))))
    return structs.replace(description, **changes)
