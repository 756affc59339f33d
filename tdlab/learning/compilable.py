"""Marks the functions that also run compiled, without importing the compiler.

A marked function is plain Python over numbers, arrays and named tuples. It must not allocate, and
it uses loops in place of `**` and `sum`, whose compiled forms round differently. It only indexes its
arrays: the plain loop passes memoryviews, which Python indexes several times as fast.
"""

from collections.abc import Callable

MARKED: list[Callable[..., object]] = []


def compilable[Function: Callable[..., object]](function: Function) -> Function:
    MARKED.append(function)
    return function


def unsigned(number: int) -> int:
    """Modulo 2⁶⁴. Compiled, it is a cast; and an unsigned index is not tested for being negative."""
    return int(number) & 0xFFFFFFFFFFFFFFFF


def signed(number: int) -> int:
    """Compiled, a cast that keeps a sum of signed and unsigned numbers from becoming a float."""
    return int(number)
