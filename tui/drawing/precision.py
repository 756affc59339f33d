"""Chooses the precision that all the estimates, errors and returns of one equation share."""

import math
from functools import lru_cache
from typing import NamedTuple

from tdlab.explain.explanation import Equation, Role, Term
from tdlab.tui.drawing.numbers import LARGEST_PLAIN, NOTHING, fixed, places_for

MULTIPLIERS = (Role.PARAMETER, Role.CREDIT, Role.FACTOR)  # These are not in units of reward.
MAX_PLACES = 5
SMALLEST_PLAIN = 1e-3  # An equation whose values are all smaller is written with a power of ten.


class Precision(NamedTuple):
    """A number of decimal places, and the power of ten that they count from."""

    places: int
    exponent: int = 0

    def write(self, value: float) -> str:
        digits = fixed(value / 10.0**self.exponent, self.places)
        return f"{digits}e{self.exponent}" if self.exponent else digits


def values_in(equation: Equation) -> list[float]:
    """Return an equation's estimates, rewards, errors and returns, without its multipliers."""
    terms = [part for part in (equation.result, *equation.parts) if isinstance(part, Term)]
    return [term.number for term in terms if term.role not in MULTIPLIERS]


@lru_cache(maxsize=64)
def precision_of(equation: Equation, decimals: int) -> Precision:
    """Start from `decimals` places, or fewer for large values, and add those that the result needs."""
    largest = max(map(abs, values_in(equation)))
    if largest < NOTHING or SMALLEST_PLAIN <= largest < LARGEST_PLAIN:
        exponent = 0
        fewest_places = places_for(largest, decimals)
    else:
        exponent = math.floor(math.log10(largest))
        fewest_places = max(decimals - 2, 1)
    for places in range(fewest_places, MAX_PLACES + 1):
        if _shows_result(equation, Precision(places, exponent)):
            return Precision(places, exponent)
    return Precision(fewest_places, exponent)


def _shows_result(equation: Equation, precision: Precision) -> bool:
    """Return whether this precision is enough to read the equation's result.

    An error must not look like zero. A new estimate must have two figures, and differ from the old one.
    """
    result = equation.result
    if abs(result.number) < NOTHING:
        return True
    last_place = 10.0 ** (precision.exponent - precision.places)
    if result.role is not Role.UPDATED:
        return abs(result.number) >= last_place
    if abs(result.number) < 10 * last_place:
        return False
    old = equation.parts[0]
    if not isinstance(old, Term) or old.role is not Role.UPDATED:
        return True
    change = abs(result.number - old.number)
    too_small_to_show = change < 10.0 ** (precision.exponent - MAX_PLACES)
    return too_small_to_show or precision.write(result.number) != precision.write(old.number)
