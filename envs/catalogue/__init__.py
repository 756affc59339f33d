"""The built-in worlds, with their names, summaries and options."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tdlab.envs.catalogue import classics, toy_text
from tdlab.envs.catalogue.blackjack import blackjack
from tdlab.envs.description import Description
from tdlab.options import LARGEST_NUMBER, Option

STEP = Option("step", 0.0, "reward for every move", low=-LARGEST_NUMBER)
SLIP = Option("slip", 0.0, "chance of going sideways", low=0, high=1)
LAKE_SLIP = replace(SLIP, default=toy_text.DEFAULT_LAKE_SLIP)
PAY = Option("pay", "entry", "when an end pays", words=("entry", "exit"))
ALIAS = Option("alias", "", "states that share an estimate, as in '1+3 5+6'")


@dataclass(frozen=True)
class BuiltIn:
    """One world of the catalogue."""

    name: str
    gymnasium_name: str  # It is registered as `tdlab/NAME-v0`.
    summary: str  # The line that `tdlab list` and the world picker show.
    describe: Callable[..., Description]  # It takes the value of each of `options` by keyword.
    options: tuple[Option, ...] = ()

    @property
    def all_options(self) -> tuple[Option, ...]:
        """The world's options, followed by `alias`, which every world accepts."""
        return (*self.options, ALIAS)


_BUILT_INS = (
    BuiltIn(
        name="gridworld",
        gymnasium_name="Gridworld",
        summary="Russell and Norvig's 4×3 grid, with a +1 and a -1 exit",
        describe=classics.gridworld,
        options=(replace(STEP, default=-0.04), replace(SLIP, default=0.2), PAY),
    ),
    BuiltIn(
        name="corridor",
        gymnasium_name="Corridor",
        summary="A row of cells; the door at the far right pays a prize",
        describe=classics.corridor,
        options=(
            Option("length", 10, "cells, the door included", low=2, high=1000, whole=True),
            Option("prize", 10.0, "reward for entering the door", low=-LARGEST_NUMBER),
            STEP,
            replace(SLIP, meaning="chance of staying put"),
        ),
    ),
    BuiltIn(
        name="walk",
        gymnasium_name="Walk",
        summary="Five-state random walk; right end pays 1 (example 6.2)",
        describe=classics.walk,
    ),
    BuiltIn(
        name="walk19",
        gymnasium_name="Walk19",
        summary="19-state random walk; ends pay -1 and +1 (example 7.1)",
        describe=classics.walk19,
    ),
    BuiltIn(
        name="driving",
        gymnasium_name="Driving",
        summary="One trip home; a reward is the minutes it took (example 6.1)",
        describe=classics.driving,
    ),
    BuiltIn(
        name="frozenlake",
        gymnasium_name="FrozenLake",
        summary="Gymnasium's slippery 4×4 lake: holes, and a +1 goal",
        describe=toy_text.frozenlake,
        options=(LAKE_SLIP,),
    ),
    BuiltIn(
        name="frozenlake8x8",
        gymnasium_name="FrozenLake8x8",
        summary="Gymnasium's slippery 8×8 lake",
        describe=toy_text.frozenlake8x8,
        options=(LAKE_SLIP,),
    ),
    BuiltIn(
        name="room",
        gymnasium_name="Room",
        summary="An empty square, with a +1 goal in the far corner",
        describe=classics.room,
        options=(Option("size", 8, "cells a side", low=2, high=100, whole=True), STEP, SLIP),
    ),
    BuiltIn(
        name="corners",
        gymnasium_name="Corners",
        summary="4×4 grid, ends in two corners, -1 a move (figure 4.1)",
        describe=classics.corners,
        options=(replace(STEP, default=-1.0), SLIP),
    ),
    BuiltIn(
        name="jumps",
        gymnasium_name="Jumps",
        summary="5×5 grid that never ends; two jumps pay (figure 3.2)",
        describe=classics.jumps,
        options=(SLIP,),
    ),
    BuiltIn(
        name="aliased",
        gymnasium_name="Aliased",
        summary="Two lanes whose last cells look alike: MC beats TD(0)",
        describe=classics.aliased,
    ),
    BuiltIn(
        name="cliff",
        gymnasium_name="Cliff",
        summary="A fall costs 100 and returns to the start (example 6.6)",
        describe=classics.cliff,
        options=(SLIP,),
    ),
    BuiltIn(
        name="windy",
        gymnasium_name="Windy",
        summary="Wind pushes the agent up, by column (example 6.5)",
        describe=classics.windy,
        options=(SLIP,),
    ),
    BuiltIn(
        name="maze",
        gymnasium_name="Maze",
        summary="A small maze with a +1 goal (example 8.1)",
        describe=classics.maze,
        options=(SLIP,),
    ),
    BuiltIn(
        name="maxbias",
        gymnasium_name="MaxBias",
        summary="Ten noisy, losing bets that fool a maximum (example 6.7)",
        describe=classics.maxbias,
    ),
    BuiltIn(
        name="taxi",
        gymnasium_name="Taxi",
        summary="Gymnasium's Taxi: fetch a passenger, and deliver them",
        describe=toy_text.taxi,
    ),
    BuiltIn(
        name="blackjack",
        gymnasium_name="Blackjack",
        summary="Blackjack as an exact table, from a sum of 12 (example 5.1)",
        describe=blackjack,
        options=(Option("start", "deal", "deal, or one hand such as 13,2,1"),),
    ),
    BuiltIn(
        name="oneloop",
        gymnasium_name="OneLoop",
        summary="A loop that gives ordinary sampling infinite variance (ex. 5.5)",
        describe=classics.oneloop,
    ),
    BuiltIn(
        name="walk1000",
        gymnasium_name="Walk1000",
        summary="1,000-state walk with jumps of up to 100 (example 9.1)",
        describe=classics.walk1000,
    ),
    BuiltIn(
        name="doubling",
        gymnasium_name="Doubling",
        summary="w to 2w: TD(0) diverges, unless one of three causes goes",
        describe=classics.doubling,
    ),
    BuiltIn(
        name="baird",
        gymnasium_name="Baird",
        summary="Baird's counterexample: off-policy TD diverges (figure 11.1)",
        describe=classics.baird,
    ),
)
WORLDS = {world.name: world for world in _BUILT_INS}

# The headings under which the worlds are listed.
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
