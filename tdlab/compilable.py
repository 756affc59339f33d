"""The decorator that lets a function be compiled. Importing it does not load the compiler.

Compiling is optional: a rule without the decorator is ordinary Python. A rule with it runs some hundreds of
times as fast on long jobs, and must follow the compiler's rules in docs/architecture.md.
"""

from collections.abc import Callable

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
    """Return the number modulo 2⁶⁴, as an unsigned 64-bit integer would hold it.

    Compiled, this is a cast. It also speeds up indexing, since the index need not be tested for a minus sign.
    """
    return int(number) & 0xFFFFFFFFFFFFFFFF


def signed(number: int) -> int:
    """Return the number as an ordinary integer.

    Compiled, this is a cast. Without it, numba makes a float of a signed plus an unsigned integer.
    """
    return int(number)
