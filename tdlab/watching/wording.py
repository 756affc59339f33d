"""How a report writes numbers and the names of methods."""

import re

from tdlab.methods import METHODS


def short(number: float, digits: int = 4) -> str:
    """Write a number as the textbook does, with no zero before the point, such as -.5."""
    return re.sub(r"^(-?)0\.", r"\1.", f"{number + 0:.{digits}g}")


def title_of(method: str) -> str:
    """Return the title of the method of this name, such as "TD(0)" for "td0"."""
    return METHODS[method].title if method in METHODS else method
