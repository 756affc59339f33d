"""Every built-in world, one row each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import msgspec

from tdlab.envs import classics
from tdlab.envs.blackjack import blackjack
from tdlab.envs.description import Description, Table
from tdlab.options import LARGEST_NUMBER, Option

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
    options = {"map_name": map_name}
    if slip != LAKE_SLIP.default:
        options["success_rate"] = repr(1 - slip)
    return _toy("FrozenLake-v1", options)


def frozenlake8x8(slip: float) -> Table:
    """Gymnasium's slippery 8×8 lake."""
    return frozenlake(slip, "8x8")


def taxi() -> Table:
    """Gymnasium's Taxi: fetch a passenger, and deliver them."""
    methods = ("q-learning:alpha=0.5", "sarsa:alpha=0.5")
    return msgspec.structs.replace(_toy("Taxi-v4", {}), policy="optimal", methods=methods)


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
        BuiltIn("driving", "Driving", classics.driving),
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
        BuiltIn(
            "blackjack",
            "Blackjack",
            blackjack,
            (Option("start", "deal", "deal, or one hand such as 13,2,1"),),
        ),
        BuiltIn("oneloop", "OneLoop", classics.oneloop),
        BuiltIn("walk1000", "Walk1000", classics.walk1000),
        BuiltIn("doubling", "Doubling", classics.doubling),
        BuiltIn("baird", "Baird", classics.baird),
    )
}
TOPICS = {
    "To begin with": ("gridworld", "corridor", "walk", "driving"),
    "Prediction: MC against TD, n and λ": (
        "walk19",
        "frozenlake",
        "frozenlake8x8",
        "room",
        "jumps",
        "blackjack",
    ),
    "Control and planning": ("cliff", "windy", "maze", "corners", "maxbias", "taxi"),
    "Off-policy, and features": ("oneloop", "aliased", "walk1000", "doubling", "baird"),
}


def _toy(name: str, arguments: Mapping[str, str]) -> Table:
    from tdlab.envs.adapters.from_gymnasium import describe  # Gymnasium takes a tenth of a second to load

    table = describe(name, arguments).description
    assert isinstance(table, Table)
    return table
