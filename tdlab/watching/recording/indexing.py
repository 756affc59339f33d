"""Working out how a table is indexed: which part of each place is the state, and which the action."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Ints
from tdlab.watching.recording.tracker import Tracker, Writes
from tdlab.watching.recording.transitions import Experience
from tdlab.watching.run import Key, Steps

UNKNOWN = -1
MIN_SHARE_OF_PLACES = 0.95  # This share of the changes must be at places that name a state.
MIN_SHARE_IN_EPISODE = 0.9
SAMPLE_SIZE = 2000
MAX_AXES_TO_REORDER = 3


class Indexing(NamedTuple):
    """The state and the action of each of a table's places. The state is UNKNOWN if the place has none."""

    per_action: bool
    state: Ints
    action: Ints


def find_indexing(tracker: Tracker, writes: Writes, experience: Experience) -> Indexing | None:
    """Return the way of indexing under which the entries that changed are those of the states just visited.

    If there is none, as with planning, return the most usual way that fits the table at all.
    """
    changes = writes.where(writes.step >= max(tracker.first_step, experience.kept[0]))
    stride = len(changes.step) // SAMPLE_SIZE + 1
    changed = changes.entry[::stride]
    steps = experience.steps
    episodes = steps.episode[experience.index_of(changes.step[::stride])]

    most_usual = best = None
    best_share = MIN_SHARE_IN_EPISODE
    for indexing in _indexings(tracker, experience):
        if not len(changed):
            if np.isin(np.unique(steps.state), indexing.state).mean() >= MIN_SHARE_OF_PLACES:
                return indexing
            continue
        states = indexing.state[changed]
        if np.mean(states != UNKNOWN) < MIN_SHARE_OF_PLACES:
            continue
        most_usual = most_usual or indexing
        share = _share_visited(steps, episodes, states)
        if share > best_share:
            best, best_share = indexing, share
        if share == 1:
            break
    return best or most_usual


def _share_visited(steps: Steps, episodes: Ints, states: Ints) -> float:
    """Return the share of these states that were visited in the episodes that go with them."""
    count = int(steps.episode[-1]) + 1
    visits = np.concatenate([steps.state * count + steps.episode, steps.next_state * count + steps.episode])
    return float(np.isin(states * count + episodes, visits).mean())


def _indexings(tracker: Tracker, experience: Experience) -> Iterator[Indexing]:
    """Yield each way in which a table's places could be made of states and actions, the most usual first."""
    places = tracker.places
    actions = experience.actions
    place_length = len(next(iter(places), ()))
    is_numbered = experience.states == [(index,) for index in range(len(experience.states))]

    for keys in _spellings(tracker.shape, experience, is_numbered):
        layouts: list[tuple[bool, Sequence[Key]]] = []
        if place_length == len(keys[0]) + len(actions[0]):
            layouts.append((True, [key + action for key in keys for action in actions]))
            layouts.append((True, [action + key for key in keys for action in actions]))
        elif place_length == len(keys[0]):
            layouts.append((False, keys))
        for per_action, wanted in layouts:
            entries = np.array([places.get(place, UNKNOWN) for place in wanted])
            if is_numbered and tracker.shape and UNKNOWN in entries:  # An array has room for every state.
                continue
            (found,) = np.nonzero(entries != UNKNOWN)
            state = np.full(len(places), UNKNOWN)
            action = np.zeros(len(places), int)
            state[entries[found]], action[entries[found]] = np.divmod(
                found, len(actions) if per_action else 1
            )
            yield Indexing(per_action, state, action)


def _spellings(
    shape: tuple[int, ...] | None, experience: Experience, is_numbered: bool
) -> Iterator[list[Key]]:
    """Yield the key of every state, for each way in which a program might write states."""
    states = experience.states
    yield states
    if is_numbered:
        yield from _as_coordinates(len(states), shape or ())
    elif shape and len(set(map(len, states))) == 1 and np.array(states).dtype.kind == "i":
        yield from _with_offsets(np.array(states), np.unique(experience.steps.state), shape)


def _as_coordinates(count: int, shape: tuple[int, ...]) -> Iterator[list[Key]]:
    """Yield the states as rows and columns of each possible map, and as columns and rows."""
    maps = [shape, shape[:-1], *((count // width, width) for width in range(2, count))]
    for sizes in dict.fromkeys(maps):
        if len(sizes) > 1 and math.prod(sizes) == count:
            coordinates: list[Key] = list(product(*map(range, sizes)))
            yield coordinates
            yield [key[::-1] for key in coordinates]


def _with_offsets(states: Ints, visited: Ints, shape: tuple[int, ...]) -> Iterator[list[Key]]:
    """Yield the states' parts in any order and counted from elsewhere, as in `V[total - 12, dealer - 1]`."""
    axes = range(states.shape[1])
    if not len(axes) <= min(len(shape), MAX_AXES_TO_REORDER):
        return
    for order in permutations(axes):
        parts = states[:, order]
        choices = [
            dict.fromkeys([max(0, highest - size + 1), lowest])
            for lowest, highest, size in zip(
                parts[visited].min(0), parts[visited].max(0), shape, strict=False
            )
        ]
        for offsets in product(*choices):
            yield list(map(tuple, (parts - offsets).tolist()))
