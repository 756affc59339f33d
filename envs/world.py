"""A finite Markov decision process as flat arrays, which serve sampling, exact values and Gymnasium alike.

Each state has a consecutive range of *pairs* (a state with one of its actions), and each pair has a
consecutive range of *outcomes*. A state with no pairs is a wall or a terminal state.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched, chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.description import Description, LongWalk, Table, Unmodelled
from tdlab.errors import InputError, quote, unknown
from tdlab.options import LARGEST_NUMBER

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
PolicyTable = Mapping[tuple[int, int], float]  # The probability of each (state, action).

MAX_STATES = 40_000
MAX_OUTCOMES = 1_000_000
MAX_ACTIONS = 64

# The cells of a layout that hold no state.
WALL = -1
VOID = -2

# What a transition does to its episode.
GOES_ON = 0
TERMINAL = 1
CUT = 2  # The episode is truncated, as by a time limit.

# The change of (row, column) that each move makes.
DIRECTIONS = {"left": (0, -1), "down": (1, 0), "right": (0, 1), "up": (-1, 0)}

_ROWS_PER_BATCH = 10_000
_ACTIONS_IN_REPR = 12
_serial_numbers = count()


class Row(NamedTuple):
    """One outcome of taking an action in a state. States and actions are given by index."""

    state: int
    action: int
    probability: float
    next_state: int
    reward: float
    terminal: bool
    noise: float = 0.0  # The standard deviation of the reward.


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each state is drawn. `cells[page, row, column]` is a state, WALL or VOID."""

    cells: Ints
    marks: Mapping[int, str] = field(default_factory=dict)  # The label that is drawn on a state.
    titles: tuple[str, ...] = ("",)  # The title of each page.
    fences: frozenset[tuple[int, int]] = frozenset()  # Each (row, column) with a thin wall to its right.
    row_labels: tuple[tuple[str, ...], ...] = ()  # The labels of each page's rows.
    column_labels: tuple[str, ...] = ()
    is_list: bool = False  # The world has no map, so its states are listed one to a row.

    @cached_property
    def places(self) -> dict[int, tuple[int, int, int]]:
        """The page, row and column of each state that is drawn."""
        holds_state = self.cells >= 0
        states = self.cells[holds_state].tolist()
        pages, rows, columns = (indices.tolist() for indices in np.nonzero(holds_state))
        return dict(zip(states, zip(pages, rows, columns, strict=True), strict=True))


class World:
    """States, actions and outcomes, with their names and a layout to draw them by."""

    def __init__(
        self,
        description: Description,
        states: Sequence[str],
        actions: Sequence[str],
        rows: Sequence[Row] | Floats,
        start: Mapping[int, float],
        layout: Layout,
        policies: Mapping[str, PolicyTable],
    ) -> None:
        """Index a world's outcomes by state and by pair.

        `rows` has every outcome, as `Row`s or as an array with the same columns. `start` has the probability
        of beginning in each state, and `policies` has the world's own policies by name.
        """
        check_size(len(states), len(rows), len(actions))
        self.description = description
        self.serial = next(_serial_numbers)  # A key for caches that must not keep the world alive.
        self.name = description.name
        self.states = tuple(states)
        self.actions = tuple(actions)
        self.layout = layout
        self.has_model = not isinstance(description, Unmodelled)  # Without one, outcomes are placeholders.
        is_sample = isinstance(description, Table) and description.is_sample
        self.has_true_values = self.has_model and not is_sample

        # The code that loads the world fills these in.
        self.note = ""  # A message that tells the user how their input was interpreted.
        self.source = ""  # The path of the file that the world was read from.
        self.hints: list[str] = []  # The command-line arguments that said how to read that file.
        self.max_steps: int | None = None  # A time limit that the user asked for.
        self.options: Mapping[str, object] | None = None  # The options, if it was loaded by name or path.

        # These arrays have an element for each outcome.
        state, action, probability, next_state, reward, terminal, noise = _sorted_columns(rows)
        pair_keys, pair_of = np.unique((state * len(actions) + action).astype(np.int64), return_inverse=True)
        self.pair_of: Ints = pair_of
        self.probability: Floats = probability.copy()
        self.next_state: Ints = next_state.astype(np.int64)
        self.reward: Floats = reward.copy()
        self.terminal: Flags = terminal > 0
        self.noise: Floats = noise.copy()

        # These have an element for each pair. `first_outcome` has one more, where the last pair's range ends.
        self.state_of: Ints = pair_keys // len(actions)
        self.action_of: Ints = pair_keys % len(actions)
        self.first_outcome: Ints = np.searchsorted(pair_of, np.arange(len(pair_keys) + 1))
        self.policies = {name: self._policy_array(policy) for name, policy in policies.items()}

        # These have an element for each state. `first_pair` has one more, where the last state's range ends.
        self.first_pair: Ints = np.searchsorted(self.state_of, np.arange(len(states) + 1))
        self.action_counts: Ints = np.diff(self.first_pair)
        self.nonterminal: Flags = self.action_counts > 0
        self.start: Floats = np.zeros(len(states))
        self.start[list(start)] = list(start.values())
        self.alias: Ints = self._parse_aliases(description.alias)
        self.features = self._feature_matrix(description.features, description.weights)

    def __repr__(self) -> str:
        actions = ", ".join(self.actions[:_ACTIONS_IN_REPR])
        return f"<World {self.name}: {len(self.reported_states):,} states, actions {actions}>"

    @cached_property
    def index(self) -> dict[str, int]:
        """Each state's index, by its exact name."""
        return {name: state for state, name in enumerate(self.states)}

    @cached_property
    def reported_states(self) -> list[int]:
        """The states that tables and JSON report: no walls, and no terminal states named like `(end)`."""
        return [
            state
            for state, name in enumerate(self.states)
            if self.nonterminal[state] or (state in self.layout.places and not name.startswith("("))
        ]

    @cached_property
    def groups(self) -> dict[int, int]:
        """For each state that shares its estimate with others, the number of its group, counting from 0."""
        representatives = np.flatnonzero(np.bincount(self.alias) > 1)
        members = np.flatnonzero(np.isin(self.alias, representatives))
        group_numbers = np.searchsorted(representatives, self.alias[members])
        return dict(zip(members.tolist(), group_numbers.tolist(), strict=True))

    @cached_property
    def labels(self) -> list[str]:
        """The states' names as sentences use them, in which the state numbered 3 is `s3`."""
        return [f"s{name}" if name.isdigit() else name for name in self.states]

    def label(self, state: int) -> str:
        """Return a state's name as sentences use it, such as `s3`."""
        return self.labels[state]

    def state_called(self, name: str) -> int | None:
        """Return the index of the state that a user means by `name`, or None if there is no such state.

        Case and spacing are ignored. A label such as `s3` is accepted, and so is a `(row, column)` on a map.
        """
        if name in self.index:
            return self.index[name]
        return self._states_by_spelling.get(loosely(name))

    def find_state(self, name: str) -> int:
        """Return the index of the state that a user means by `name`, or raise InputError."""
        state = self.state_called(name)
        if state is None:
            raise unknown("state", name, self.states)
        return state

    def pairs(self, state: int) -> range:
        """Return the indices of the state's pairs, one for each of its actions."""
        return range(self.first_pair[state], self.first_pair[state + 1])

    def outcomes(self, pair: int) -> range:
        """Return the indices of the outcomes that can follow a state-action pair."""
        return range(self.first_outcome[pair], self.first_outcome[pair + 1])

    def pair(self, state: int, action: int) -> int | None:
        """Return the index of a state-action pair, or None if the state does not have that action."""
        for pair in self.pairs(state):
            if self.action_of[pair] == action:
                return pair
        return None

    def action_name(self, pair: int) -> str:
        return self.actions[int(self.action_of[pair])]

    def aimed_at(self, pair: int) -> int | None:
        """Return the neighbouring state that a pair's move points at, or WALL if the way is blocked.

        Return None if the action is not a move of one cell on a map.
        """
        layout = self.layout
        action = self.action_name(pair)
        if action not in DIRECTIONS or layout.is_list or isinstance(self.description, Unmodelled | LongWalk):
            return None
        page, row, column = layout.places[int(self.state_of[pair])]
        down, right = DIRECTIONS[action]
        next_row = row + down
        next_column = column + right
        _, height, width = layout.cells.shape
        is_on_map = 0 <= next_row < height and 0 <= next_column < width
        crosses_fence = right != 0 and (row, min(column, next_column)) in layout.fences
        if crosses_fence or not is_on_map:
            return WALL
        cell = int(layout.cells[page, next_row, next_column])
        return WALL if cell == VOID else cell

    @cached_property
    def _states_by_spelling(self) -> dict[str, int]:
        """Each state's index, by the normalised form of its name, its label and its place on the map."""
        spellings = {}
        is_single_map = len(self.layout.cells) == 1 and not self.layout.is_list
        names_look_like_places = self.states[0].startswith("(")
        if is_single_map and not names_look_like_places:
            for state, (_, row, column) in self.layout.places.items():
                spellings[f"({row},{column})"] = state
        for names in (self.labels, self.states):
            for state, name in enumerate(names):
                spellings[loosely(name)] = state
        return spellings

    def _policy_array(self, policy: PolicyTable) -> Floats:
        """Return a policy's probability for each pair, which is 0 where the policy has none."""
        pairs = zip(self.state_of.tolist(), self.action_of.tolist(), strict=True)
        return np.array([policy.get(state_and_action, 0.0) for state_and_action in pairs])

    def _feature_matrix(
        self, features: Mapping[str, Sequence[float]], weights: Sequence[float]
    ) -> Floats | None:
        """Check the description's features and initial weights, and return a row of features for each state.

        A terminal state's row is zero. Return None if the world has no features of its own.
        """
        if not features:
            if weights:
                raise InputError("weights need features to go with them.")
            return None
        vectors = {self.find_state(name): vector for name, vector in features.items()}
        length = len(next(iter(features.values())))
        if not 0 < length * len(self.states) <= MAX_OUTCOMES:
            raise InputError(f"features must have from 1 to {MAX_OUTCOMES:,} numbers over all the states.")
        for state in np.flatnonzero(self.nonterminal).tolist():
            if state not in vectors:
                raise InputError(f"features has none for the state {quote(self.states[state])}.")
        for name, vector in features.items():
            _check_vector(f"features for {quote(name)}", vector, length)
        if weights:
            _check_vector("weights", weights, length)

        matrix = np.zeros((len(self.states), length))
        matrix[list(vectors)] = list(vectors.values())
        matrix[~self.nonterminal] = 0.0
        return matrix

    def _parse_aliases(self, text: str) -> Ints:
        """Return, for each state, the lowest-numbered state that it shares an estimate with.

        `text` has groups such as `1+3 5+6`. Semicolons separate the groups if the names contain spaces.
        """
        alias = np.arange(len(self.states))
        groups = text.split(";") if ";" in text else text.split()
        for group in groups:
            members = [self.find_state(name) for name in group.split("+") if name.strip()]
            if not members:
                continue
            self._check_alias_group(group, members)
            joins_group = np.isin(alias, alias[members])  # This merges any earlier groups that overlap it.
            alias[joins_group] = alias[members].min()
        return alias

    def _check_alias_group(self, group: str, members: list[int]) -> None:
        """Raise InputError unless the members are two or more nonterminal states with the same actions."""
        if len(set(members)) == 1:
            raise InputError(f"alias joins states with +, as in 1+3: {quote(group)} is only one.")
        first_actions = self.action_of[self.pairs(members[0])]
        for state in members:
            if not self.nonterminal[state]:
                name = quote(self.states[state])
                raise InputError(f"alias: {name} has no estimate: it is a wall or an end.")
            if not np.array_equal(self.action_of[self.pairs(state)], first_actions):
                raise InputError(f"alias: the states of {quote(group)} must have the same actions.")


def _sorted_columns(rows: Sequence[Row] | Floats) -> Floats:
    """Sort outcomes by state and then by action, and return an array of values for each field of `Row`."""
    numbers = rows if isinstance(rows, np.ndarray) else _flatten_rows(rows)
    table = numbers.reshape(-1, len(Row._fields))
    state, action, *_ = table.T
    return table[np.lexsort((action, state))].T


def _flatten_rows(rows: Sequence[Row]) -> Floats:
    """Return all the rows' numbers in one flat array.

    They are converted in batches, so that a thread that builds a large world lets the other threads run.
    """
    arrays = [np.zeros(0)]
    for batch in batched(rows, _ROWS_PER_BATCH, strict=False):
        arrays.append(np.fromiter(chain.from_iterable(batch), np.float64))
    return np.concatenate(arrays)


def _check_vector(subject: str, vector: Sequence[float], length: int) -> None:
    """Raise InputError, which names `subject`, unless the vector has `length` numbers, all within range."""
    if len(vector) != length:
        raise InputError(f"{subject} has {len(vector)} numbers, and the first state has {length}.")
    if not all(abs(number) <= LARGEST_NUMBER for number in vector):
        raise InputError(f"{subject} must be finite numbers within ±1e9.")


def loosely(name: str) -> str:
    """Normalise a state's name, so that different spellings of it are equal.

    Case and spaces are dropped. `[0 1]`, `(0., 1.0)` and `(0, True)` all become `(0,1)`.
    """
    name = name.strip().casefold()
    is_tuple = name.startswith(("(", "[")) and name.endswith((")", "]"))
    if not is_tuple:
        return "".join(name.split())
    booleans = {"true": "1", "false": "0"}
    elements = []
    for word in name[1:-1].replace(",", " ").split():
        element = word.removesuffix(".0").removesuffix(".")
        elements.append(booleans.get(element, element))
    return f"({','.join(elements)})"


def check_size(states: int, outcomes: int = 0, actions: int = 0) -> None:
    """Raise InputError if a world with this many states, outcomes or actions would be too large."""
    _check_limit(states, MAX_STATES, "states")
    _check_limit(outcomes, MAX_OUTCOMES, "transitions")
    _check_limit(actions, MAX_ACTIONS, "actions")


def _check_limit(size: int, limit: int, noun: str) -> None:
    if size > limit:
        # A space of images has a number of states with thousands of digits.
        amount = f"{size:,}" if size < 10**15 else "over 1e15"
        raise InputError(f"This world has {amount} {noun}; the limit is {limit:,}.")
