"""Finding the states of a program that turns continuous observations into discrete states by itself.

One of its variables names the row that each step updates, and another holds the state that came next.
"""

from collections import defaultdict
from collections.abc import Iterable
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
        variables = sorted(self.variables, key=repr)
        # The observation itself is a small array that changes at each step.
        tables = [
            each for each in trackers if each.is_changed_in_place and len(each.places) > MAX_STATE_LENGTH
        ]
        fits = [
            (self._fit(variable, tracker, transitions), variable)
            for tracker in tables
            for variable in variables
        ]
        fit, state = max(fits, key=lambda pair: pair[0], default=(0, None))
        if not fit or state is None:
            return None
        states = [values.get(state) for values in self._before]
        next_states = self._next_states(variables, states, transitions)
        if not next_states or None in states:
            return None
        return [
            transition._replace(state=key or (), next_state=next_key or key or ())
            for transition, key, next_key in zip(transitions, states, next_states, strict=False)
        ]

    def _values(self) -> Values:
        return {variable: _state_in(self._scopes.value_of(variable)) for variable in self.variables}

    def _fit(self, variable: Variable, tracker: Tracker, transitions: list[Transition]) -> int:
        """Score a variable by the updates to the row that it names. Those at the same step count twice."""
        length = len(self._before[0].get(variable) or ())
        if not length or len(next(iter(tracker.places))) - length not in (0, 1):
            return 0
        writes = tracker.writes()
        updates = writes.where(~writes.is_appearance() & (writes.step < len(transitions)))
        places = list(tracker.places)
        rows = [places[entry][:length] for entry in updates.entry[:SAMPLE_SIZE]]
        steps = updates.step[:SAMPLE_SIZE].tolist()
        visited = defaultdict(set)
        for transition, values in zip(transitions[: max(steps, default=0) + 1], self._before, strict=False):
            visited[transition.episode].add(values.get(variable))
        pairs = list(zip(steps, rows, strict=True))
        in_episode = sum(row in visited[transitions[step].episode] for step, row in pairs)
        at_step = sum(row == self._before[step].get(variable) for step, row in pairs)
        return in_episode + at_step if in_episode >= MIN_SHARE_OF_UPDATES * len(pairs) else 0

    def _next_states(
        self, variables: list[Variable], states: list[Key | None], transitions: list[Transition]
    ) -> list[Key | None] | None:
        """Return the values of the variable that holds the next state after a step, even after the last."""
        continues = [
            step
            for step in range(len(transitions) - 1)
            if transitions[step].episode == transitions[step + 1].episode
        ]
        matches = []
        for variable in variables:
            right = sum(
                self._after[step].get(variable) == states[step + 1] for step in continues[:SAMPLE_SIZE]
            )
            if right >= MIN_SHARE_OF_NEXT_STATES * len(continues[:SAMPLE_SIZE]):
                matches.append([values.get(variable) for values in self._after])

        def moves(next_states: list[Key | None]) -> int:
            """The state's own variable matches too, but may be left behind when an episode ends."""
            return sum(new not in (old, None) for old, new in zip(states, next_states, strict=False))

        best = max(matches, key=moves, default=None)
        return best if best and moves(best) else None


def _state_in(value: Any) -> Key | None:
    """Return a value as a key if it could be a discrete state: a whole number, or a few numbers."""
    if isinstance(value, np.ndarray):
        is_state = value.dtype.kind in "iu" and value.size <= MAX_STATE_LENGTH
    elif isinstance(value, tuple | list):
        is_state = 0 < len(value) <= MAX_STATE_LENGTH and all(isinstance(part, NUMBERS) for part in value)
    else:
        is_state = isinstance(value, int | np.integer)
    return key_of(value) if is_state else None
