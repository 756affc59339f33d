"""A finite MDP as flat arrays. One table serves sampling, exact values and Gymnasium.

States own *pairs* (a state and an action), and pairs own *outcomes*. A state with no pairs is a
wall or an end.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.description import Description, LongWalk, Unmodelled
from tdlab.errors import InputError, quote, unknown
from tdlab.options import LARGEST_NUMBER

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

MAX_STATES = 40_000
MAX_OUTCOMES = 1_000_000
MAX_ACTIONS = 64
WALL, VOID = -1, -2
GOES_ON, TERMINAL, CUT = range(3)  # how a transition leaves its episode
DIRECTIONS = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}
_SERIALS = count()


class Row(NamedTuple):
    """One outcome, by number."""

    state: int
    action: int
    probability: float
    next_state: int
    reward: float
    terminal: bool
    noise: float = 0.0


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each state is drawn. `cells[page, row, column]` is a state, WALL or VOID."""

    cells: Ints
    marks: Mapping[int, str] = field(default_factory=dict)
    titles: tuple[str, ...] = ("",)
    fences: frozenset[tuple[int, int]] = frozenset()
    row_labels: tuple[tuple[str, ...], ...] = ()  # by page
    column_labels: tuple[str, ...] = ()
    is_list: bool = False

    @cached_property
    def places(self) -> dict[int, tuple[int, int, int]]:
        """Each drawn state's page, row and column."""
        drawn = self.cells >= 0
        places = zip(*(axis.tolist() for axis in np.nonzero(drawn)), strict=True)
        return dict(zip(self.cells[drawn].tolist(), places, strict=True))


def _as_array(rows: Sequence[Row]) -> Floats:
    """A part at a time, so that a thread that builds a large world lets the others run."""
    parts = (chain.from_iterable(rows[first : first + 10_000]) for first in range(0, len(rows), 10_000))
    return np.concatenate([np.zeros(0), *(np.fromiter(part, np.float64) for part in parts)])


class World:
    """States, actions and outcomes, with names and a layout."""

    def __init__(
        self,
        description: Description,
        states: Sequence[str],
        actions: Sequence[str],
        rows: Sequence[Row] | Floats,
        start: Mapping[int, float],
        layout: Layout,
        policies: Mapping[str, Mapping[tuple[int, int], float]],
    ) -> None:
        check_size(len(states), len(rows), len(actions))
        self.description = description
        self.serial = next(_SERIALS)  # a key for caches that must not keep the world alive
        self.name = description.name
        self.states = tuple(states)
        self.actions = tuple(actions)
        self.layout = layout
        self.has_model = not isinstance(description, Unmodelled)  # if not, its outcomes are placeholders
        self.has_true_values = self.has_model and not getattr(description, "is_sample", False)
        self.note = ""  # how it was read
        self.source = ""  # the file that it was read from
        self.hints: list[str] = []  # the options that said how to read that
        self.max_steps: int | None = None  # a time limit that it was asked for
        self.options: Mapping[str, object] | None = None  # those it was loaded with, if by name

        table = rows if isinstance(rows, np.ndarray) else _as_array(rows)
        table = table.reshape(-1, len(Row._fields))
        table = table[np.lexsort((table[:, 1], table[:, 0]))]
        keys = (table[:, 0] * len(actions) + table[:, 1]).astype(np.int64)
        pairs, pair_of = np.unique(keys, return_inverse=True)

        # By outcome.
        self.pair_of: Ints = pair_of
        self.probability: Floats = table[:, 2].copy()
        self.next_state: Ints = table[:, 3].astype(np.int64)
        self.reward: Floats = table[:, 4].copy()
        self.terminal: Flags = table[:, 5] > 0
        self.noise: Floats = table[:, 6].copy()
        # By pair.
        self.state_of: Ints = pairs // len(actions)
        self.action_of: Ints = pairs % len(actions)
        self.first_outcome: Ints = np.searchsorted(pair_of, np.arange(len(pairs) + 1))
        self.policies = {name: self._by_pair(chances) for name, chances in policies.items()}
        # By state.
        self.first_pair: Ints = np.searchsorted(self.state_of, np.arange(len(states) + 1))
        self.action_counts: Ints = np.diff(self.first_pair)
        self.nonterminal: Flags = self.action_counts > 0
        self.start: Floats = np.zeros(len(states))
        self.start[list(start)] = list(start.values())
        self.alias: Ints = self._aliases(description.alias)
        self.features = self._features(description.features, description.weights)

    def __repr__(self) -> str:
        actions = ", ".join(self.actions[:12])
        return f"<World {self.name}: {len(self.reported_states):,} states, actions {actions}>"

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: state for state, name in enumerate(self.states)}

    @cached_property
    def reported_states(self) -> list[int]:
        """The states that tables and JSON report: no walls, and no ends named like `(end)`."""
        return [
            state
            for state, name in enumerate(self.states)
            if self.nonterminal[state] or (state in self.layout.places and not name.startswith("("))
        ]

    @cached_property
    def groups(self) -> dict[int, int]:
        """For each state that shares its estimate, the number of its group."""
        shared = np.flatnonzero(np.bincount(self.alias) > 1)
        members = np.flatnonzero(np.isin(self.alias, shared))
        return dict(zip(members.tolist(), np.searchsorted(shared, self.alias[members]).tolist(), strict=True))

    @cached_property
    def _spellings(self) -> dict[str, int]:
        names = (*enumerate(self.labels), *enumerate(self.states))
        spellings = {loosely(name): state for state, name in names}
        if len(self.layout.cells) == 1 and not self.layout.is_list and "(" not in self.states[0][:1]:
            places = self.layout.places.items()
            return {f"({row},{column})": state for state, (_, row, column) in places} | spellings
        return spellings

    def state_called(self, name: str) -> int | None:
        """In either case, with any spacing, as the screen writes it (`s3`), or by its (row, column)."""
        return self.index.get(name, self._spellings.get(loosely(name)))

    def find_state(self, name: str) -> int:
        if (state := self.state_called(name)) is None:
            raise unknown("state", name, self.states)
        return state

    @cached_property
    def labels(self) -> list[str]:
        """The states' names as prose uses them: `s3` for a numbered one."""
        return [f"s{name}" if name.isdigit() else name for name in self.states]

    def label(self, state: int) -> str:
        return self.labels[state]

    def pairs(self, state: int) -> range:
        return range(self.first_pair[state], self.first_pair[state + 1])

    def outcomes(self, pair: int) -> range:
        return range(self.first_outcome[pair], self.first_outcome[pair + 1])

    def pair(self, state: int, action: int) -> int | None:
        """The pair for this action in this state, if the state has that action."""
        return next((pair for pair in self.pairs(state) if self.action_of[pair] == action), None)

    def aimed_at(self, pair: int) -> int | None:
        """The cell that a move on the map points at: a state, or WALL. None if it is not a move."""
        layout, action = self.layout, self.action_name(pair)
        if action not in DIRECTIONS or layout.is_list or isinstance(self.description, Unmodelled | LongWalk):
            return None
        page, row, column = layout.places[int(self.state_of[pair])]
        (down, right), (_, rows, columns) = DIRECTIONS[action], layout.cells.shape
        inside = 0 <= row + down < rows and 0 <= column + right < columns
        fenced = right and (row, min(column, column + right)) in layout.fences
        return (
            max(int(layout.cells[page, row + down, column + right]), WALL) if inside and not fenced else WALL
        )

    def action_name(self, pair: int) -> str:
        return self.actions[int(self.action_of[pair])]

    def _by_pair(self, chances: Mapping[tuple[int, int], float]) -> Floats:
        keys = zip(self.state_of.tolist(), self.action_of.tolist(), strict=True)
        return np.array([chances.get(key, 0.0) for key in keys])

    def _features(self, given: Mapping[str, Sequence[float]], weights: Sequence[float]) -> Floats | None:
        """A row for each state, if the world has features of its own."""
        if not given:
            if weights:
                raise InputError("weights need features to go with them.")
            return None
        size, named = len(next(iter(given.values()))), {self.find_state(name): x for name, x in given.items()}
        if not 0 < size * len(self.states) <= MAX_OUTCOMES:
            raise InputError(f"features must have from 1 to {MAX_OUTCOMES:,} numbers over all the states.")
        if missing := [state for state in np.flatnonzero(self.nonterminal).tolist() if state not in named]:
            raise InputError(f"features has none for the state {quote(self.states[missing[0]])}.")
        for name, vector in (*given.items(), *([("weights", weights)] if weights else [])):
            what = name if vector is weights else f"features for {quote(name)}"
            if len(vector) != size:
                raise InputError(f"{what} has {len(vector)} numbers, and the first state has {size}.")
            if not all(abs(number) <= LARGEST_NUMBER for number in vector):
                raise InputError(f"{what} must be finite numbers within ±1e9.")
        vectors = np.zeros((len(self.states), size))
        vectors[list(named)] = list(named.values())
        vectors[~self.nonterminal] = 0.0
        return vectors

    def _aliases(self, text: str) -> Ints:
        """For each state, the lowest-numbered state that it shares an estimate with."""
        alias = np.arange(len(self.states))
        for group in text.split(";") if ";" in text else text.split():
            members = [self.find_state(name) for name in group.split("+") if name.strip()]
            if len(set(members)) == 1:
                raise InputError(f"alias joins states with +, as in 1+3: {quote(group)} is only one.")
            for state in members:
                if not self.nonterminal[state]:
                    raise InputError(
                        f"alias: {quote(self.states[state])} has no estimate: it is a wall or an end."
                    )
                if not np.array_equal(
                    self.action_of[self.pairs(state)], self.action_of[self.pairs(members[0])]
                ):
                    raise InputError(f"alias: the states of {quote(group)} must have the same actions.")
            if members:
                alias[np.isin(alias, alias[members])] = alias[members].min()
        return alias


def loosely(name: str) -> str:
    """One spelling of a name, in which `[0 1]` and `(0, True)` are both `(0,1)`."""
    name = name.strip().casefold()
    if not (name.startswith(("(", "[")) and name.endswith((")", "]"))):
        return "".join(name.split())
    parts = (part.removesuffix(".0").removesuffix(".") for part in name[1:-1].replace(",", " ").split())
    return f"({','.join({'true': '1', 'false': '0'}.get(part, part) for part in parts)})"


def check_size(states: int, outcomes: int = 0, actions: int = 0) -> None:
    for size, most, things in (
        (states, MAX_STATES, "states"),
        (outcomes, MAX_OUTCOMES, "transitions"),
        (actions, MAX_ACTIONS, "actions"),
    ):
        if size > most:
            many = f"{size:,}" if size < 10**15 else "over 1e15"
            raise InputError(f"This world has {many} {things}; the limit is {most:,}.")
