"""Reading a world as other libraries hold it: pymdptoolbox's arrays P and R, or Gymnasium's table P.

Either may be a Python object, or be written out in a file.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np
from msgspec import structs
lazy from scipy import sparse

from tdlab.envs.description import Outcome, Table
from tdlab.envs.readers.brackets import ParsedCall, is_container, parse_statements
from tdlab.envs.readers.readings import WORLD_FILES
from tdlab.envs.readers.rows import SAMPLE_CHARACTERS
from tdlab.envs.readers.tables import DEFAULT_ACTION, check_has_reward, in_numerical_order
from tdlab.envs.table import SUM_TOLERANCE, TransitionError, check_transitions
from tdlab.envs.world import Floats, check_size
from tdlab.errors import InputError, at_line, quote, unknown
from tdlab.options import number
from tdlab.words import plural

# These describe the two forms to the user.
ARRAYS_FORM = "P by action, state and next state"
GYMNASIUM_FORM = "Gymnasium's P"

_MAX_CHARACTERS = 20_000_000
_ROUGH_SUM_TOLERANCE = 0.01
_TRUE_SPELLINGS = ("true", "1", "1.0")
_FALSE_SPELLINGS = ("false", "0", "0.0")
_VARIABLE_NAME_PATTERNS = {
    "P": "p|t|transitions",
    "R": "r|rewards",
    "gamma": "γ|gamma|discount.*",
    "terminal_states": "(terminal|absorbing|end|goal)(_?states?|s)?",
}

# These are quick tests of whether a file is worth parsing. They match the start of each form.
_ARRAY_ASSIGNMENT = re.compile(
    r"""(?i)\b(?:p|t|transitions)["']?\s*[=:]\s*(?:[\w.]+\(\s*)?(?:\[\s*(?:#.*\s*)*){2,3}[\d.]"""
)
_DICT_OF_STATES = re.compile(
    r"""\{\s*[^{}\[\]:]{1,40}:\s*\{\s*[^{}\[\]:]{1,40}:\s*(?:\[\s*[\[(]|\{\s*[^{}:]{1,40}:\s*[01]?\.\d)"""
)
_DICT_OF_ACTIONS = re.compile(r"""\{\s*["']?\d+["']?\s*:\s*\[\s*[\[(]""")


def read_arrays(text: str) -> tuple[Table, str] | None:
    """Return the world that a file defines with P, and the name of its form. Return None if it has no P."""
    if len(text) > _MAX_CHARACTERS or not _may_define_transitions(text):
        return None
    variables = _find_variables(text)
    if "P" not in variables:
        return None
    P = variables["P"]
    if is_listed_table(P):
        P = dict(enumerate(P))
    gamma = _parse_number(variables["gamma"]) if "gamma" in variables else 1.0

    if isinstance(P, dict):
        table = from_table(P, gamma)
        form = GYMNASIUM_FORM
    elif "R" in variables:
        table = from_arrays(_parse_array(P, "P"), _parse_array(variables["R"], "R"), gamma)
        form = ARRAYS_FORM
    elif _is_stochastic(P):
        raise InputError("It has P and no R, so nothing in it pays. Add R, by state and action.")
    else:
        return None
    if "terminal_states" in variables:
        table = _with_terminal_states(table, variables["terminal_states"])
    return table, form


def _may_define_transitions(text: str) -> bool:
    """Return whether the text has something that begins like an array P or like Gymnasium's table."""
    sample = text[:SAMPLE_CHARACTERS]
    return bool(
        _DICT_OF_STATES.search(sample) or _DICT_OF_ACTIONS.search(sample) or _ARRAY_ASSIGNMENT.search(text)
    )


def _with_terminal_states(table: Table, states: Any) -> Table:
    """Make one state, or a list of states, terminal by removing the transitions that leave them."""
    if not isinstance(states, list):
        states = [states]
    terminal_names = dict.fromkeys(map(_key_to_name, states))
    all_names = set(table.states)
    for name in terminal_names:
        if name not in all_names:
            raise unknown("terminal state", name, table.states)
    remaining = []
    for outcome in table.transitions:
        if outcome.origin not in terminal_names:
            remaining.append(outcome)
        elif outcome.reward:
            raise InputError(
                f"State {outcome.origin} is terminal, so its value is 0, but leaving it has a reward."
            )
    return structs.replace(table, transitions=tuple(remaining))


def _standard_variable_name(name: object) -> str | None:
    """Return the standard name for a variable, such as `gamma` for `self.discount`, or else None."""
    word = str(name).lower().removeprefix("env.").removeprefix("self.")
    for standard_name, pattern in _VARIABLE_NAME_PATTERNS.items():
        if re.fullmatch(pattern, word):
            return standard_name
    return None


def _find_variables(text: str) -> dict[str, Any]:
    """Return the values that Python or JSON text gives to P, R, gamma and the terminal states."""
    variables: dict[str, Any] = {}
    assigned = set()
    other_tables = []  # These have the shape of Gymnasium's P, but some other name or none.
    for statement in parse_statements(text):
        first, *rest = statement.items
        name = None if is_container(first) else _standard_variable_name(first)
        if isinstance(first, dict) and not rest:
            variables |= _variables_in_dict(first)
        elif name:
            value = statement.items[-1]
            is_literal_assignment = (
                statement.assigned_name and len(rest) == 2 and not isinstance(value, ParsedCall)
            )
            if not is_literal_assignment or name in assigned:
                message = f"{first} must be written out once, as numbers. Code is never run."
                raise at_line(statement.line, message)
            assigned.add(name)
            variables[name] = value
        elif _is_gymnasium_table(statement.items[-1]):
            other_tables.append(statement)

    if other_tables and "P" not in assigned:
        if len(other_tables) > 1:
            message = "this is a second table. Keep only one, or name one of them P."
            raise at_line(other_tables[1].line, message)
        variables["P"] = other_tables[0].items[-1]
    return variables


def _variables_in_dict(dictionary: dict[str, Any]) -> dict[str, Any]:
    """Return the variables in a dictionary such as `{"P": ..., "R": ...}`. Any other is P itself."""
    variables = {}
    for key, value in dictionary.items():
        if name := _standard_variable_name(key):
            variables[name] = value
    if "P" in variables and len(variables) > 1:
        return variables
    return {"P": dictionary.get("P", dictionary)}


def is_listed_table(value: object) -> TypeGuard[Sequence[Any]]:
    """Return whether a value is Gymnasium's P, with a list of states in place of the outer dictionary."""
    return isinstance(value, list | tuple) and _is_gymnasium_table(value)


def _is_gymnasium_table(value: object) -> bool:
    """Return whether each state maps numbered actions to lists of outcomes, as Gymnasium's P does.

    The probabilities in the first list must also sum to 1.
    """
    states = list(value.values()) if isinstance(value, Mapping) else value
    if not isinstance(states, list | tuple) or not all(isinstance(state, Mapping) for state in states):
        return False
    actions = [action for state in states for action in state]
    outcome_lists = [entries for state in states for entries in state.values()]
    if not actions or not all(str(action).isdigit() for action in actions):
        return False
    if not all(map(_is_list, outcome_lists)):
        return False
    try:
        total = sum(_parse_outcome("", "", entry).p for entry in outcome_lists[0])
    except InputError:
        return False
    return abs(total - 1) <= SUM_TOLERANCE


def _number_or_none(value: object) -> float | None:
    return None if is_container(value) else number(str(value))


def _parse_number(value: object) -> float:
    parsed = _number_or_none(value)
    if parsed is None:
        raise InputError(f"{quote(value)} is not a finite number.")
    return parsed


def _parse_array(nested_lists: Any, name: str) -> Floats:
    """Convert parsed lists to an array of numbers. `name` is what error messages call the array."""

    def to_numbers(item: Any, line: int) -> Any:
        if isinstance(item, list) and not isinstance(item, ParsedCall):
            item_line = getattr(item, "line", line)
            return [to_numbers(inner, item_line) for inner in item]
        value = _number_or_none(item)
        if value is None:
            raise at_line(line, f"{name} holds {quote(item)}, which is not a number. Code is never run.")
        return value

    first_line = getattr(nested_lists, "line", 1)
    numbers = to_numbers(nested_lists, first_line)
    try:
        return np.array(numbers, np.float64)
    except ValueError as error:
        raise at_line(first_line, f"the rows of {name} differ in length.") from error


def _is_stochastic(nested_lists: Any) -> bool:
    """Return whether parsed lists form an array whose rows each sum to about 1."""
    try:
        row_sums = _parse_array(nested_lists, "P").sum(axis=-1)
    except InputError:
        return False
    return bool(np.allclose(row_sums, 1, atol=_ROUGH_SUM_TOLERANCE))


def from_arrays(P: Any, R: Any, gamma: float = 1.0) -> Table:
    """Build a world from arrays, which may be dense or sparse.

    P is indexed by action, state and next state. R is indexed by state, by state and action, or like P.
    """
    transition_matrices = _read_transition_matrices(P)
    action_count = len(transition_matrices)
    state_count = transition_matrices[0].shape[-1]

    pair_rewards = _rewards_by_state_and_action(R, state_count, action_count)
    reward_matrices = _read_reward_matrices(R, state_count, action_count) if pair_rewards is None else []

    outcomes = []
    for action, matrix in enumerate(transition_matrices):
        states, next_states = matrix.nonzero()
        if len(states) == 0:
            continue
        probabilities = matrix[states, next_states]
        if pair_rewards is None:
            rewards = reward_matrices[action][states, next_states]
        else:
            rewards = pair_rewards[states, action]
        action_name = str(action) if action_count > 1 else DEFAULT_ACTION
        rows = zip(
            states.tolist(), next_states.tolist(), probabilities.tolist(), rewards.tolist(), strict=True
        )
        outcomes += [
            Outcome(origin=str(state), action=action_name, to=str(next_state), p=probability, reward=reward)
            for state, next_state, probability, reward in rows
        ]
    if pair_rewards is not None:
        _check_rewards_can_be_paid(pair_rewards, outcomes)
    return _checked_table(outcomes, [str(state) for state in range(state_count)], gamma)


def _read_transition_matrices(P: Any) -> list[Any]:
    """Return P as one square sparse matrix per action, or raise an error if its shape or size is wrong."""
    matrices = _matrix_per_action(P)
    if not matrices:
        raise InputError("P must be an array of numbers, by action, state and next state.")
    state_count = matrices[0].shape[-1]
    if any(matrix.shape != (state_count, state_count) for matrix in matrices):
        shape = "×".join(map(str, (len(matrices), *matrices[0].shape)))
        raise InputError(f"P is {shape}. It must be by action, state and next state, as pymdptoolbox has it.")
    check_size(state_count, sum(matrix.nnz for matrix in matrices), len(matrices))
    return matrices


def _read_reward_matrices(R: Any, state_count: int, action_count: int) -> list[Any]:
    """Return R as one sparse matrix per action, or raise an error if it does not have the shape of P."""
    matrices = _matrix_per_action(R)
    expected_shapes = [(state_count, state_count)] * action_count
    if [matrix.shape for matrix in matrices] != expected_shapes:
        size = f"{plural(state_count, 'state')} and {plural(action_count, 'action')}"
        raise InputError(
            f"R does not fit P's {size}. It must be {state_count} long, "
            f"{state_count}×{action_count} (by state and action), or shaped as P."
        )
    return matrices


def _matrix_per_action(array: Any) -> list[Any]:
    """Convert an array to one sparse matrix per action, or to an empty list if that cannot be done.

    A single matrix stands for a world with one action.
    """
    try:
        is_single_matrix = sparse.issparse(array) or (
            not sparse.issparse(array[0]) and np.ndim(array[0]) == 1
        )
        matrices: list[Any] = [array] if is_single_matrix else list(array)
        return [sparse.csr_array(matrix, dtype=np.float64) for matrix in matrices]
    except TypeError, ValueError, LookupError:
        return []


def _rewards_by_state_and_action(R: Any, state_count: int, action_count: int) -> Floats | None:
    """Return R as an array by state and action, or None if it is given neither by state nor by both."""
    try:
        is_narrow_sparse_matrix = hasattr(R, "toarray") and R.shape[-1] <= action_count
        rewards = np.array(R.toarray() if is_narrow_sparse_matrix else R, np.float64)
    except TypeError, ValueError:
        return None
    if rewards.shape not in ((state_count,), (state_count, 1), (state_count, action_count)):
        return None
    return np.broadcast_to(rewards.reshape(state_count, -1), (state_count, action_count))


def _check_rewards_can_be_paid(pair_rewards: Floats, outcomes: list[Outcome]) -> None:
    """Raise an error if a state has a reward for leaving it, but no transition leaves it."""
    rewarded_states = set(np.flatnonzero(pair_rewards.any(axis=1)).tolist())
    dead_ends = rewarded_states - {int(outcome.origin) for outcome in outcomes}
    if dead_ends:
        raise InputError(f"R is paid on leaving a state, and P has no way to leave state {min(dead_ends)}.")


def from_table(P: Mapping[Any, Any], gamma: float = 1.0) -> Table:
    """Build a world from Gymnasium's P[state][action], a list of (probability, next state, reward, done)."""
    check_size(len(P))
    outcomes = []
    lines: list[int | None] = []  # An entry has a line only if it was parsed from a file.
    for state, actions in P.items():
        state_name = _key_to_name(state)
        for action, entry in _entries_of_state(state, actions):
            line = getattr(entry, "line", None)
            try:
                outcomes.append(_parse_outcome(state_name, _key_to_name(action), entry))
            except InputError as error:
                cause = f"P[{state_name}] must list (probability, next state, reward, terminated): {error}"
                if line is None:
                    raise InputError(cause) from error
                raise at_line(line, cause) from error
            lines.append(line)

    state_names = [_key_to_name(state) for state in P]
    if all(name.isdigit() for name in state_names):  # JSON may have sorted its keys as text.
        state_names = in_numerical_order(state_names)
    try:
        return _checked_table(outcomes, state_names, gamma)
    except TransitionError as error:
        line = lines[error.index]
        if line is None:
            raise
        raise at_line(line, str(error)) from None


def _entries_of_state(state: object, actions: object) -> Iterator[tuple[object, object]]:
    """Yield each action in P[state] with each entry in its list, after checking that they are lists."""
    if not isinstance(actions, Mapping) or not all(map(_is_list, actions.values())):
        raise InputError(
            f"P[{quote(state)}] must give a list for each action, as Gymnasium's does. {WORLD_FILES}"
        )
    for action, entries in actions.items():
        for entry in entries:
            yield action, entry


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | ParsedCall)


def _key_to_name(key: object) -> str:
    """Return the name of a state or action. A pair becomes `(0,1)`, from a tuple, a list or text."""
    name = f"({','.join(map(_key_to_name, key))})" if isinstance(key, list | tuple) else str(key)
    return name.replace(" ", "") if name.startswith("(") else name


def _parse_outcome(state: str, action: str, entry: Any) -> Outcome:
    """Convert Gymnasium's (probability, next state, reward, terminated), whose last item is optional."""
    if not _is_list(entry) or len(entry) not in (3, 4):
        raise InputError("this entry is not a list of three or four values.")
    probability, next_state, reward, *optional = entry
    terminated = optional[0] if optional else False
    spelling = str(terminated).lower()
    if spelling not in _TRUE_SPELLINGS and spelling not in _FALSE_SPELLINGS:
        raise InputError(f"{quote(terminated)} is not true or false.")
    return Outcome(
        origin=state,
        action=action,
        to=_key_to_name(next_state).removesuffix(".0"),
        p=_parse_number(probability),
        reward=_parse_number(reward),
        ends=spelling in _TRUE_SPELLINGS,
    )


def _checked_table(outcomes: list[Outcome], states: list[str], gamma: float) -> Table:
    check_transitions(outcomes)
    check_has_reward(outcomes)
    return Table(transitions=tuple(outcomes), states=tuple(states), gamma=gamma)
