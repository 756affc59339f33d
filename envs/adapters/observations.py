"""Finite observation spaces, however they nest, as a flat list of whole numbers."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from tdlab.envs.description import Page, Picture
from tdlab.envs.grid import text_of
from tdlab.errors import InputError

WOULD_WORK = "tdlab needs discrete states and actions, as in FrozenLake-v1, Taxi-v4 or Blackjack-v1"


def not_finite(what: str, space: gym.Space[Any]) -> InputError:
    return InputError(
        f"The {what} are a {type(space).__name__} space. {WOULD_WORK}, or a wrapper that bins them."
    )


def axes_of(space: gym.Space[Any], owner: str) -> list[range]:
    """The values that each number of an observation can take."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [axis for part in parts for axis in axes_of(part, owner)]
    lows: Any
    highs: Any
    if isinstance(space, spaces.Discrete):
        lows, highs = space.start, space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        lows, highs = space.start, space.start + (space.nvec - 1)
    elif isinstance(space, spaces.MultiBinary):
        lows, highs = np.zeros(space.shape), np.ones(space.shape)
    elif isinstance(space, spaces.Box) and np.dtype(space.dtype).kind in "iub" and space.is_bounded():
        lows, highs = space.low, space.high
    else:
        raise not_finite(f"observations of {owner}", space)
    return [range(int(low), int(high) + 1) for low, high in zip(np.ravel(lows), np.ravel(highs), strict=True)]


def count_of(axes: list[range]) -> int:
    return math.prod(axis.stop - axis.start for axis in axes)


def _numbers(space: gym.Space[Any], observation: Any) -> Iterator[Any]:
    if isinstance(space, spaces.Dict):
        for key, part in space.items():
            yield from _numbers(part, observation[key])
    elif isinstance(space, spaces.Tuple):
        for part, value in zip(space.spaces, observation, strict=True):
            yield from _numbers(part, value)
    elif isinstance(observation, int):
        yield observation
    else:
        yield from np.ravel(observation).tolist()


def spelt(numbers: Any) -> str:
    """A state's name: `3`, or `(0,4)`. A fraction keeps its point, and so names no state."""
    parts = [str(int(number) if number == int(number) else number) for number in numbers]
    return parts[0] if len(parts) == 1 else f"({','.join(parts)})"


def name_of(space: gym.Space[Any], observation: Any) -> str:
    return str(observation) if type(observation) is int else spelt(_numbers(space, observation))


def picture_of(space: gym.Space[Any], axes: list[range], states: tuple[str, ...]) -> Picture | None:
    """The first two numbers as rows and columns, with a page for each value of the rest."""
    if len(axes) < 2 or (len(axes) > 2 and min(map(len, axes[:2])) < 3):
        return None
    cells = np.array(states).reshape(len(axes[0]), len(axes[1]), -1)
    keys = list(space) if isinstance(space, Mapping) else []
    rest = keys[1] if len(keys) == 2 and len(axes_of(space[keys[0]], "")) == 2 else "the rest"  # type: ignore[index]
    pages = (
        Page(
            rows=text_of(cells[:, :, page].tolist()),
            title=f"{rest} {','.join(cells[0, 0, page].strip('()').split(',')[2:])}" if len(axes) > 2 else "",
            row_labels=tuple(map(str, axes[0])),
        )
        for page in range(cells.shape[2])
    )
    return Picture(pages=tuple(pages), column_labels=tuple(map(str, axes[1])))
