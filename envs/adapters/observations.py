"""Naming and drawing the states of a finite observation space, by flattening it into whole numbers."""

import math
from collections.abc import Iterable, Iterator
from itertools import product
from numbers import Integral
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from tdlab.envs.description import Page, Picture
from tdlab.envs.grid import text_of
from tdlab.errors import InputError

DISCRETE_SPACES_ADVICE = (
    "tdlab needs discrete states and actions, as in FrozenLake-v1, Taxi-v4 or Blackjack-v1"
)
WHOLE_NUMBER_KINDS = "iub"  # These are numpy's codes for signed, unsigned and boolean types.
MIN_PAGE_SIDE = 3  # A picture of many pages is of no use if each has fewer rows or columns than this.


def unsupported_space_error(subject: str, space: gym.Space[Any]) -> InputError:
    """Make the error for a space that is not discrete. `subject` is a phrase such as "actions of Car-v0"."""
    return InputError(
        f"The {subject} are a {type(space).__name__} space. "
        f"{DISCRETE_SPACES_ADVICE}, or a wrapper that bins them."
    )


def find_axes(space: gym.Space[Any], env_name: str) -> list[range]:
    """Return the range of each number in a flattened observation. Raise InputError if one is not finite."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        subspaces = space.values() if isinstance(space, spaces.Dict) else space
        return [axis for subspace in subspaces for axis in find_axes(subspace, env_name)]

    lows: Any
    highs: Any
    if isinstance(space, spaces.Discrete):
        lows = space.start
        highs = space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        lows = space.start
        highs = space.start + (space.nvec - 1)
    elif isinstance(space, spaces.MultiBinary):
        lows = np.zeros(space.shape)
        highs = np.ones(space.shape)
    elif isinstance(space, spaces.Box) and _holds_bounded_integers(space):
        lows = space.low
        highs = space.high
    else:
        raise unsupported_space_error(f"observations of {env_name}", space)
    return [range(int(low), int(high) + 1) for low, high in zip(np.ravel(lows), np.ravel(highs), strict=True)]


def _holds_bounded_integers(box: spaces.Box) -> bool:
    return np.dtype(box.dtype).kind in WHOLE_NUMBER_KINDS and box.is_bounded()


def count_states(axes: list[range]) -> int:
    """Return the number of combinations of the axes' values. `len` would overflow on a very long axis."""
    return math.prod(axis.stop - axis.start for axis in axes)


def name_all_states(axes: list[range]) -> tuple[str, ...]:
    """Return a name for each combination of the axes' values, with the last axis varying fastest."""
    return tuple(_format_state(numbers) for numbers in product(*axes))


def name_observation(space: gym.Space[Any], observation: Any) -> str:
    """Return the name of the state that an observation shows, such as `3` or `(0,4)`."""
    if type(observation) is int:
        return str(observation)
    return _format_state(_flatten(space, observation))


def _flatten(space: gym.Space[Any], observation: Any) -> Iterator[Any]:
    """Yield every number in an observation, however deeply it is nested, in the order of its space."""
    if isinstance(space, spaces.Dict):
        for key, subspace in space.items():
            yield from _flatten(subspace, observation[key])
    elif isinstance(space, spaces.Tuple):
        for subspace, element in zip(space.spaces, observation, strict=True):
            yield from _flatten(subspace, element)
    elif isinstance(observation, int):
        yield observation
    else:
        yield from np.ravel(observation).tolist()


def _format_state(numbers: Iterable[Any]) -> str:
    """Write numbers as a state's name: `3`, or `(0,4)`. A fraction keeps its point, and so names no state."""
    parts = [str(int(number) if number == int(number) else number) for number in numbers]
    if len(parts) == 1:
        return parts[0]
    return f"({','.join(parts)})"


def draw_states(space: gym.Space[Any], axes: list[range], states: tuple[str, ...]) -> Picture | None:
    """Lay out the states with the first two axes as rows and columns, and a page for each value of the rest.

    Return None if there is only one axis, or if there would be many tiny pages.
    """
    if len(axes) < 2:
        return None
    row_axis, column_axis, *page_axes = axes
    if page_axes and min(len(row_axis), len(column_axis)) < MIN_PAGE_SIDE:
        return None

    cells = np.array(states).reshape(len(row_axis), len(column_axis), -1)
    page_subject = _name_page_axes(space)
    pages = []
    for index, page_values in enumerate(product(*page_axes)):
        title = f"{page_subject} {','.join(map(str, page_values))}" if page_axes else ""
        rows = text_of(cells[:, :, index].tolist())
        pages.append(Page(rows=rows, title=title, row_labels=tuple(map(str, row_axis))))
    return Picture(pages=tuple(pages), column_labels=tuple(map(str, column_axis)))


def declared_shape(env: gym.Env[Any, Any], state_count: int) -> tuple[int, int] | None:
    """Return the rows and columns of the grid that an environment says its numbered states form, or None.

    It may say so with `shape`, with `nrow` and `ncol`, or with a map in `desc`. A shape counts only if it has
    one square for each state, since these attributes may mean something else.
    """
    unwrapped = env.unwrapped
    is_numbered = isinstance(env.observation_space, spaces.Discrete)
    if not is_numbered or env.observation_space != unwrapped.observation_space:
        return None
    candidates = (
        getattr(unwrapped, "shape", None),
        (getattr(unwrapped, "nrow", None), getattr(unwrapped, "ncol", None)),
        _size_of_map(getattr(unwrapped, "desc", None)),
    )
    for candidate in candidates:
        match candidate.tolist() if isinstance(candidate, np.ndarray) else candidate:
            case [Integral() as rows, Integral() as columns] if int(rows) > 0:
                if int(rows) * int(columns) == state_count:
                    return int(rows), int(columns)
    return None


def _size_of_map(rows: object) -> tuple[int, ...] | None:
    """Return the height and width of a map that is an array, or a list of rows. Return None for any other."""
    if isinstance(rows, np.ndarray):
        rows = rows.tolist()
    match rows:
        case [str() | bytes() | list() | tuple() as first_row, *other_rows]:
            return 1 + len(other_rows), len(first_row)
    return None


def _name_page_axes(space: gym.Space[Any]) -> str:
    """Return a name for the part of an observation that follows its row and column.

    For a Dict of a position and one other part, such as `agent` and `target`, it is the second key.
    """
    if isinstance(space, spaces.Dict) and len(space) == 2:
        first_key, second_key = space.keys()
        if len(find_axes(space[first_key], env_name="")) == 2:
            return str(second_key)
    return "the rest"
