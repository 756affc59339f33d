"""Which colour stands for which method, both on the screen and in saved plots."""

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

from tdlab.lab.spec import Spec


class Colour(IntEnum):
    """A place in the list of colours for curves, which the terminal and matplotlib each have."""

    ORANGE = 0
    BLUE = 1
    GREEN = 2
    PINK = 3
    YELLOW = 4
    CYAN = 5
    BROWN = 6
    PURPLE = 7


# Methods that are often compared with each other have different colours.
METHOD_COLOURS = {
    "mc": Colour.ORANGE,
    "td0": Colour.BLUE,
    "tdlambda": Colour.GREEN,
    "nstep": Colour.PINK,
    "lambda-return": Colour.YELLOW,
    "true-online": Colour.CYAN,
    "batch-td": Colour.BLUE,
    "tdc": Colour.GREEN,
    "dp": Colour.YELLOW,
    "sarsa": Colour.ORANGE,
    "q-learning": Colour.BLUE,
    "expected-sarsa": Colour.GREEN,
    "double-q": Colour.GREEN,
    "sarsa-lambda": Colour.GREEN,
    "q-lambda": Colour.CYAN,
    "nstep-sarsa": Colour.PINK,
    "mc-control": Colour.YELLOW,
    "dyna-q": Colour.GREEN,
    "prioritised-sweeping": Colour.PINK,
    "actor-critic": Colour.CYAN,
    "policy-iteration": Colour.ORANGE,
    "value-iteration": Colour.YELLOW,
}
COLOUR_COUNT = 10  # The last two are only spares, and look different in each list.
# A method that has no colour, or whose colour is taken, gets the first of these that is free.
SPARE_COLOURS = (
    Colour.PINK,
    Colour.GREEN,
    Colour.ORANGE,
    Colour.BLUE,
    *range(Colour.YELLOW, COLOUR_COUNT),
)
MOST_UNGROUPED_CURVES = 4


def distinct_colours(specs: Sequence[Spec]) -> list[int]:
    """Return a different colour for each spec: its method's usual one, unless an earlier spec has that."""
    colours: dict[int, int] = {}
    for index, spec in enumerate(specs):
        colour = METHOD_COLOURS.get(spec.method.name)
        if colour is not None and colour not in colours.values():
            colours[index] = colour
    for index in range(len(specs)):
        if index not in colours:
            # The least used colour is a free one, unless there are more specs than colours.
            uses = Counter(colours.values())
            colours[index] = min(SPARE_COLOURS, key=uses.__getitem__)
    return [colours[index] for index in range(len(specs))]


def curve_colours(specs: Sequence[Spec]) -> list[int]:
    """Return a colour for each spec's curve in a comparison.

    Where there are many curves of several methods, those of one method share its colour, so that the methods
    can be compared at a glance. Otherwise every curve has its own.
    """
    spec_of_method = {spec.method: spec for spec in specs}
    if len(specs) <= MOST_UNGROUPED_CURVES or len(spec_of_method) == 1:
        return distinct_colours(specs)
    colours = distinct_colours(list(spec_of_method.values()))
    colour_of_method = dict(zip(spec_of_method, colours, strict=True))
    return [colour_of_method[spec.method] for spec in specs]
