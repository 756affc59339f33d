"""Finding the states of a program that turns continuous observations into discrete states by itself.

Some of its variables name the row that each step updates, and others hold the state that came next.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import ne
from typing import Any

import numpy as np

from tdlab.watching.recording.tables import NUMBERS, key_of
from tdlab.watching.recording.tracker import Tracker
from tdlab.watching.recording.transitions import Transition
from tdlab.watching.recording.variables import Scopes, Variable
from tdlab.watching.run import Key

MAX_VARIABLES = 60
MAX_STATE_LENGTH = 8
SAMPLE_SIZE = 500
MIN_SHARE_OF_UPDATES = 0.9
MIN_SHARE_OF_NEXT_STATES = 0.99

type Values = dict[Variable, Key | None]
type Column = list[Key]  # This has a variable's value at each step, which is empty if it had none.


def is_continuous(observation: Any) -> bool:
    return any(isinstance(part, float) and not part.is_integer() for part in key_of(observation))


class StateVariables:
    """The values, before and after each step, of every variable that could hold a discrete state."""

    def __init__(self, scopes: Scopes) -> None:
        self.variables: set[Variable] = set()
        self._scopes = scopes
        self._before: list[Values] = []
        self._after: list[Values] = []

    def consider(self, variable: Variable, value: Any) -> None:
        if len(self.variables) < MAX_VARIABLES and _state_in(value) is not None:
            self.variables.add(variable)

    def before_step(self) -> None:
        values = self._values()
        if len(self._after) < len(self._before):
            self._after.append(values)
        self._before.append(values)

    def after_episode(self) -> None:
        if len(self._after) < len(self._before):
            self._after.append(self._values())

    def with_discrete_states(
        self, transitions: list[Transition], trackers: Iterable[Tracker]
    ) -> list[Transition] | None:
        """Return the transitions with the program's own states, or None if no variables hold them."""
        count = len(transitions)
        columns = {
            variable: _column(self._before[:count], variable) for variable in sorted(self.variables, key=repr)
        }
        before = [column for column in columns.values() if len(set(map(len, column))) == 1 and column[0]]
        after = [_column(self._after[:count], variable) for variable in columns]
        for tracker in trackers:
            # The observation itself is a small array that changes at each step.
            if not tracker.is_changed_in_place or len(tracker.places) <= MAX_STATE_LENGTH:
                continue
            parts = _parts_of_state(tracker, before, transitions)
            next_parts = [_next_values(part, after, transitions) for part in parts]
            if parts and all(next_parts) and parts != next_parts:
                return [
                    transition._replace(state=state, next_state=next_state)
                    for transition, state, next_state in zip(
                        transitions, _joined(parts), _joined(next_parts), strict=True
                    )
                ]
        return None

    def _values(self) -> Values:
        return {variable: _state_in(self._scopes.value_of(variable)) for variable in self.variables}


def _column(values: list[Values], variable: Variable) -> Column:
    return [each.get(variable) or () for each in values]


def _joined(parts: list[Column]) -> Column:
    return [sum(keys, ()) for keys in zip(*parts, strict=True)]


def _parts_of_state(tracker: Tracker, columns: list[Column], transitions: list[Transition]) -> list[Column]:
    """Return the variables that index a table's rows. That may be one tuple, or a number for each axis."""
    writes = tracker.writes()
    writes = writes.where(~writes.is_appearance() & (writes.step < len(transitions)))
    places = list(tracker.places)
    updates = [
        (int(writes.step[index]), places[writes.entry[index]]) for index in _sample(range(len(writes.step)))
    ]
    episodes = [transition.episode for transition in transitions]
    parts: list[Column] = []
    start = 0
    while start < len(places[0]) and columns:
        scores = [_score(column, start, updates, episodes) for column in columns]
        if not max(scores):
            break
        parts.append(columns[scores.index(max(scores))])
        start += len(parts[-1][0])
    if start < len(places[0]) - 1:  # Only the action's axis may be left over.
        return []
    actions = [transition.action for transition in transitions]
    return [part for part in parts if part != actions]


def _score(column: Column, start: int, updates: list[tuple[int, Key]], episodes: list[int]) -> int:
    """Score a variable as the part of the updated places from `start` on. It should have had those values."""
    length = len(column[0])
    visited = set(zip(episodes, column, strict=True))
    in_episode = sum((episodes[step], place[start : start + length]) in visited for step, place in updates)
    at_step = sum(column[step] == place[start : start + length] for step, place in updates)
    return (in_episode + at_step) * length if in_episode >= MIN_SHARE_OF_UPDATES * len(updates) else 0


def _next_values(part: Column, columns: list[Column], transitions: list[Transition]) -> Column:
    """Return the variable that holds a part of the next state after each step, or else an empty list."""
    pairs = enumerate(pairwise(transitions))
    sample = _sample([step for step, (first, second) in pairs if first.episode == second.episode])
    matches = [
        column
        for column in columns
        if all(column)
        and sum(column[step] == part[step + 1] for step in sample) >= MIN_SHARE_OF_NEXT_STATES * len(sample)
    ]
    # The state's own variable matches too, but may be left behind when an episode ends.
    return max(matches, key=lambda column: sum(map(ne, column, part, strict=True)), default=[])


def _sample(indices: Sequence[int]) -> Sequence[int]:
    return indices[:: len(indices) // SAMPLE_SIZE + 1]


def _state_in(value: Any) -> Key | None:
    """Return a value as a key if it could be a discrete state: a whole number, or a few numbers."""
    if isinstance(value, np.ndarray):
        is_state = value.dtype.kind in "iu" and value.size <= MAX_STATE_LENGTH
    elif isinstance(value, tuple | list):
        is_state = 0 < len(value) <= MAX_STATE_LENGTH and all(isinstance(part, NUMBERS) for part in value)
    else:
        is_state = isinstance(value, int | np.integer)
    return key_of(value) if is_state else None
