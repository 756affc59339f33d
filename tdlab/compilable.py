"""The decorator that lets a function be compiled. Importing it does not load the compiler.

Compiling is optional: a rule without the decorator is ordinary Python. A rule with it runs some hundreds of
times as fast on long jobs, and must follow the compiler's rules in docs/architecture.md.
"""

from collections.abc import Callable
from functools import partial

LOW_64_BITS = 0xFFFFFFFFFFFFFFFF

FUNCTIONS: set[Callable[..., object]] = set()
CLASSES: list[type] = []


def compilable[Marked: Callable[..., object]](marked: Marked) -> Marked:
    """Allow a function, or the methods of a named tuple, to be compiled. It is returned unchanged."""
    if isinstance(marked, type):
        CLASSES.append(marked)
    else:
        FUNCTIONS.add(marked)
    return marked


def is_compilable(marked: Callable[..., object]) -> bool:
    return marked in FUNCTIONS or marked in CLASSES


def unsigned(number: int) -> int:
    """Return the number modulo 2⁶⁴, as an unsigned 64-bit integer would hold it. Compiled, this is a cast."""
    return int(number) & LOW_64_BITS


# These two do nothing in Python, and are casts when compiled. They are partials because Python calls those
# much faster than functions.
# Without `signed`, numba would make a float of the sum of a signed and an unsigned integer.
signed: Callable[[int], int] = partial(int)
# `non_negative` saves numba from testing whether an index counts from the end of its array.
non_negative: Callable[[int], int] = partial(int)
