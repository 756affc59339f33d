"""Marks the functions that also run compiled, without importing the compiler.

A marked function is plain Python over numbers, arrays and named tuples. It must not allocate, and
it uses loops in place of `**` and `sum`, whose compiled forms round differently.
"""

from collections.abc import Callable
from typing import TypeVar

Function = TypeVar("Function", bound=Callable[..., object])

MARKED: list[Callable[..., object]] = []


def compilable(function: Function) -> Function:
    MARKED.append(function)
    return function
