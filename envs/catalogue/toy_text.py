"""The built-in worlds that are read from Gymnasium's toy-text environments."""

from collections.abc import Mapping

from msgspec import structs

from tdlab.envs.description import Table
lazy from tdlab.envs.adapters.from_gymnasium import describe_environment

DEFAULT_LAKE_SLIP = 2 / 3  # This is Gymnasium's default.


def frozenlake(slip: float, map_name: str = "4x4") -> Table:
    """Describe Gymnasium's FrozenLake: cross the ice from the top left to the bottom right.

    Actions: left, down, right and up. A move goes sideways with probability `slip`, half each way.
    Rewards: +1 for reaching the goal, and otherwise 0.
    Ending: the agent reaches the goal or falls into a hole.
    """
    arguments = {"map_name": map_name}
    if slip != DEFAULT_LAKE_SLIP:  # In floating point, 1 - 2/3 is not exactly Gymnasium's 1/3.
        arguments["success_rate"] = repr(1 - slip)
    return _read_table("FrozenLake-v1", arguments)


def frozenlake8x8(slip: float) -> Table:
    """Describe Gymnasium's FrozenLake on its 8×8 map.

    Actions: left, down, right and up. A move goes sideways with probability `slip`, half each way.
    Rewards: +1 for reaching the goal, and otherwise 0.
    Ending: the agent reaches the goal or falls into a hole.
    """
    return frozenlake(slip, map_name="8x8")


def taxi() -> Table:
    """Describe Gymnasium's Taxi: fetch a passenger from one of four stops, and deliver them to another.

    Actions: down, up, right, left, pickup and dropoff.
    Rewards: +20 for the delivery, -10 for an illegal pickup or dropoff, and -1 for any other step.
    Ending: the passenger is dropped off at the destination.
    """
    table = _read_table("Taxi-v4", {})
    return structs.replace(table, policy="optimal", methods=("q-learning:alpha=0.5", "sarsa:alpha=0.5"))


def _read_table(gymnasium_id: str, arguments: Mapping[str, str]) -> Table:
    """Return the transition table of a Gymnasium environment that is known to have one."""
    table = describe_environment(gymnasium_id, arguments).description
    assert isinstance(table, Table)
    return table
