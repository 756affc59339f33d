"""Every built-in world, one row each, and how a name becomes a World."""

import ast
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import msgspec

from tdlab.envs import classics
from tdlab.envs.description import Description, Grid, Table
from tdlab.envs.grid import build_grid, cells_of, text_of
from tdlab.envs.table import build_table
from tdlab.envs.world import World
from tdlab.errors import InputError, unknown
from tdlab.options import LARGEST_NUMBER, Option, read_options

STEP = Option("step", 0.0, "reward for every move", -LARGEST_NUMBER)
SLIP = Option("slip", 0.0, "chance of going sideways", 0, 1)
PAY = Option("pay", "entry", "when an end pays", words=("entry", "exit"))
ALIAS = Option("alias", "", "states that share an estimate, as in '1+3 5+6'")


@dataclass(frozen=True)
class BuiltIn:
    name: str
    gymnasium_name: str
    describe: Callable[..., Description]
    options: tuple[Option, ...] = ()

    @property
    def all_options(self) -> tuple[Option, ...]:
        return (*self.options, ALIAS)

    @property
    def summary(self) -> str:
        return (self.describe.__doc__ or "").splitlines()[0].rstrip(".")


def frozenlake(slip: float, map_name: str = "4x4") -> Table:
    """Gymnasium's slippery 4×4 lake: holes, and a +1 goal."""
    options: dict[str, object] = {"map_name": map_name}
    if slip != LAKE_SLIP.default:
        options["success_rate"] = 1 - slip
    return from_gymnasium("FrozenLake-v1", options)


def frozenlake8x8(slip: float) -> Table:
    """Gymnasium's slippery 8×8 lake."""
    return frozenlake(slip, "8x8")


def taxi() -> Table:
    """Gymnasium's Taxi: fetch a passenger, and deliver them."""
    methods = ("q-learning:alpha=0.5", "sarsa:alpha=0.5")
    return msgspec.structs.replace(from_gymnasium("Taxi-v4", {}), policy="optimal", methods=methods)


LAKE_SLIP = replace(SLIP, default=2 / 3)
WORLDS = {
    world.name: world
    for world in (
        BuiltIn(
            "gridworld",
            "Gridworld",
            classics.gridworld,
            (replace(STEP, default=-0.04), replace(SLIP, default=0.2), PAY),
        ),
        BuiltIn(
            "corridor",
            "Corridor",
            classics.corridor,
            (
                Option("length", 10, "cells, the door included", 2, 1000, whole=True),
                Option("prize", 10.0, "reward for entering the door", -LARGEST_NUMBER),
                STEP,
                replace(SLIP, meaning="chance of staying put"),
            ),
        ),
        BuiltIn("walk", "Walk", classics.walk),
        BuiltIn("walk19", "Walk19", classics.walk19),
        BuiltIn("frozenlake", "FrozenLake", frozenlake, (LAKE_SLIP,)),
        BuiltIn("frozenlake8x8", "FrozenLake8x8", frozenlake8x8, (LAKE_SLIP,)),
        BuiltIn(
            "room", "Room", classics.room, (Option("size", 8, "cells a side", 2, 100, whole=True), STEP, SLIP)
        ),
        BuiltIn("corners", "Corners", classics.corners, (replace(STEP, default=-1.0), SLIP)),
        BuiltIn("jumps", "Jumps", classics.jumps, (SLIP,)),
        BuiltIn("aliased", "Aliased", classics.aliased),
        BuiltIn("cliff", "Cliff", classics.cliff, (SLIP,)),
        BuiltIn("windy", "Windy", classics.windy, (SLIP,)),
        BuiltIn("maze", "Maze", classics.maze, (SLIP,)),
        BuiltIn("maxbias", "MaxBias", classics.maxbias),
        BuiltIn("taxi", "Taxi", taxi),
    )
}


def build(description: Description) -> World:
    return build_grid(description) if isinstance(description, Grid) else build_table(description)


def is_file_name(name: str) -> bool:
    """A built-in name comes first, then a file, then a Gymnasium id."""
    if name.strip().lower() in WORLDS:
        return False
    return os.path.isfile(name) or (not re.search(r"-v\d+$", name) and bool(re.search(r"[./\\]", name)))


def load_world(name: str, options: Mapping[str, object] | None = None) -> World:
    """The world with this built-in name or Gymnasium id."""
    given = dict(options or {})
    alias = given.pop(ALIAS.name, None)
    description: Description
    if row := WORLDS.get(name.strip().lower()):
        values = read_options(row.name, row.all_options, given)
        del values[ALIAS.name]
        description = msgspec.structs.replace(row.describe(**values), name=row.name)
        if isinstance(description, Grid):
            description = msgspec.structs.replace(description, map=text_of(cells_of(description.map)))
    elif "-v" in name:
        description = from_gymnasium(name, {key: _literal(value) for key, value in given.items()})
    else:
        raise unknown("world", name, WORLDS, "A Gymnasium id such as FrozenLake-v1 works too.")
    world = build(description if alias is None else msgspec.structs.replace(description, alias=str(alias)))
    world.options = dict(options or {})
    return world


def from_gymnasium(name: str, options: Mapping[str, object]) -> Table:
    from tdlab.envs import toy_text  # Gymnasium takes a tenth of a second to load

    env = toy_text.make(name, options)
    if not hasattr(env.unwrapped, "P"):
        raise InputError(f"{name} has no transition table.")
    return toy_text.describe(env, name)


def _literal(value: object) -> object:
    """`--set` text as the Python value that an environment expects."""
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval(value.capitalize() if value.lower() in ("true", "false", "none") else value)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value
