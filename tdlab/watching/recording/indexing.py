"""Working out how a table is indexed: which part of each place is the state, and which the action."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Ints
from tdlab.watching.run import Key

UNKNOWN = -1


class Indexing(NamedTuple):
    """The state and the action of each of a table's places. The state is UNKNOWN if the place has none."""

    per_action: bool
    state: Ints
    action: Ints


def indexings(
    places: Sequence[Key], shape: tuple[int, ...] | None, states: Sequence[Key], actions: Sequence[Key]
) -> Iterator[Indexing]:
    """Yield each way in which these places could be made of states and actions, the most usual first."""
    state_index = {key: index for index, key in enumerate(states)}
    action_index = {key: index for index, key in enumerate(actions)}
    action_length = len(actions[0])

    def split_with(split: Callable[[Key], tuple[Key, Key]], per_action: bool) -> Indexing:
        state_of = np.full(len(places), UNKNOWN)
        action_of = np.zeros(len(places), int)
        for entry, place in enumerate(places):
            state, action = split(place)
            if state in state_index and (action in action_index or not per_action):
                state_of[entry] = state_index[state]
                action_of[entry] = action_index[action] if per_action else 0
        return Indexing(per_action, state_of, action_of)

    yield split_with(lambda place: (place[:-action_length], place[-action_length:]), per_action=True)
    yield split_with(lambda place: (place, ()), per_action=False)
    yield split_with(lambda place: (place[action_length:], place[:action_length]), per_action=True)

    # An array may be laid out like the map, with a row and a column for each numbered state.
    if shape and len(states[0]) == 1:
        if math.prod(shape) == len(states):
            yield split_with(lambda place: (_flat_index(place, shape), ()), per_action=False)
        elif math.prod(shape[:-1]) == len(states):
            yield split_with(lambda place: (_flat_index(place[:-1], shape), place[-1:]), per_action=True)


def _flat_index(place: Key, shape: tuple[int, ...]) -> Key:
    index = 0
    for coordinate, size in zip(place, shape, strict=False):
        index = index * size + int(coordinate)
    return (index,)
