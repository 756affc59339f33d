"""A world as other libraries hold it: pymdptoolbox's P and R, or Gymnasium's P. In a file, or in Python."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np
from msgspec import structs

from tdlab.envs.description import Outcome, Table
from tdlab.envs.readers.brackets import Call, is_group, statements
from tdlab.envs.readers.readings import WORLD_FILES
from tdlab.envs.readers.tables import check_pays
from tdlab.envs.table import SUM_TOLERANCE, TransitionError, check_transitions
from tdlab.envs.world import Floats, check_size
from tdlab.errors import InputError, at_line, quote, unknown
from tdlab.options import number
from tdlab.words import plural

ARRAYS = "P by action, state and next state"
TABLE = "Gymnasium's P"
MAX_TEXT = 20_000_000
_NAMES = {
    "P": "p|t|transitions",
    "R": "r|rewards",
    "γ": "γ|gamma|discount.*",
    "ends": "(terminal|absorbing|end|goal)(_?states?|s)?",
}
_ARRAYS = re.compile(
    r"""(?i)\b(?:p|t|transitions)["']?\s*[=:]\s*(?:[\w.]+\(\s*)?(?:\[\s*(?:#.*\s*)*){2,3}[\d.]"""
)
_TABLE = re.compile(
    r"""\{\s*[^{}\[\]:]{1,40}:\s*\{\s*[^{}\[\]:]{1,40}:\s*(?:\[\s*[\[(]|\{\s*[^{}:]{1,40}:\s*[01]?\.\d)"""
)
_LISTED_TABLE = re.compile(r"""\{\s*["']?\d+["']?\s*:\s*\[\s*[\[(]""")


def read_arrays(text: str) -> tuple[Table, str] | None:
    """The world, and which form it has. None if it has neither."""
    if len(text) > MAX_TEXT:
        return None
    if not (_TABLE.search(text, 0, 20_000) or _LISTED_TABLE.search(text, 0, 20_000) or _ARRAYS.search(text)):
        return None
    given = dict(_assignments(text))
    if "P" not in given:
        return None
    if is_listed_table(given["P"]):
        given["P"] = dict(enumerate(given["P"]))
    gamma = {"gamma": _number(given["γ"])} if "γ" in given else {}
    if isinstance(given["P"], dict):
        table, form = from_table(given["P"], **gamma), TABLE
    elif "R" in given:
        table, form = from_arrays(_floats(given["P"], "P"), _floats(given["R"], "R"), **gamma), ARRAYS
    elif _is_stochastic(given["P"]):
        raise InputError("It has P and no R, so nothing in it pays. Add R, by state and action.")
    else:
        return None
    return _ending_at(table, given["ends"]) if "ends" in given else table, form


def _ending_at(table: Table, given: Any) -> Table:
    ends = {_name(state) for state in (given if isinstance(given, list) else [given])}
    for name in ends - set(table.states):
        raise unknown("terminal state", name, table.states)
    for outcome in (outcome for outcome in table.transitions if outcome.origin in ends and outcome.reward):
        raise InputError(
            f"State {outcome.origin} is terminal, and so is worth 0; but leaving it pays a reward."
        )
    return structs.replace(table, transitions=tuple(o for o in table.transitions if o.origin not in ends))


def _meaning(name: object) -> str:
    word = str(name).lower().removeprefix("env.").removeprefix("self.")
    return next((meaning for meaning, names in _NAMES.items() if re.fullmatch(names, word)), "")


def _assignments(text: str) -> Iterator[tuple[str, Any]]:
    seen, unnamed = set(), []
    for statement in statements(text):
        first, *rest = statement.items
        if isinstance(first, dict) and not rest:
            named = {_meaning(key): value for key, value in first.items() if _meaning(key)}
            yield from named.items() if "P" in named and len(named) > 1 else [("P", first.get("P", first))]
        elif not is_group(first) and (name := _meaning(first)):
            if not statement.name or len(rest) != 2 or name in seen or isinstance(rest[1], Call):
                raise at_line(
                    statement.line, f"{first} must be written out once, as numbers. Code is never run."
                )
            seen.add(name)
            yield name, rest[1]
        elif _is_table(statement.items[-1]):  # its shape says that it is P, whatever it is called
            unnamed.append(statement)
    if unnamed and "P" not in seen:
        if len(unnamed) > 1:
            raise at_line(unnamed[1].line, "this is a second table. Keep only one, or name one of them P.")
        yield "P", unnamed[0].items[-1]


def is_listed_table(value: object) -> TypeGuard[Sequence[Any]]:
    """Whether it is Gymnasium's P with a list of states in place of the outer dictionary."""
    return isinstance(value, list | tuple) and _is_table(value)


def _is_table(value: object) -> bool:
    """Whether each state has a dictionary of numbered actions, and the first action's chances sum to 1."""
    rows = list(value.values()) if isinstance(value, Mapping) else value
    if not (isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows)):
        return False
    choices = [choice for row in rows for choice in row.items()]
    if not choices or not all(str(action).isdigit() and _is_list(entries) for action, entries in choices):
        return False
    try:
        total = sum(_outcome("", "", entry).p for entry in choices[0][1])
    except InputError:
        return False
    return abs(total - 1) <= SUM_TOLERANCE


def _number(value: object) -> float:
    found = None if is_group(value) else number(str(value))
    if found is None:
        raise InputError(f"{quote(value)} is not a finite number.")
    return found


def _floats(value: Any, name: str) -> Floats:
    def numbers(item: Any, line: int) -> Any:
        if isinstance(item, list) and not isinstance(item, Call):
            return [numbers(inner, getattr(item, "line", line)) for inner in item]
        if is_group(item) or (found := number(str(item))) is None:
            raise at_line(line, f"{name} holds {quote(item)}, which is not a number. Code is never run.")
        return found

    line = getattr(value, "line", 1)
    nested = numbers(value, line)
    try:
        return np.array(nested, np.float64)
    except ValueError as error:
        raise at_line(line, f"the rows of {name} differ in length.") from error


def _is_stochastic(value: Any) -> bool:
    try:
        return bool(np.allclose(_floats(value, "P").sum(axis=-1), 1, atol=0.01))
    except InputError:
        return False


def from_arrays(P: Any, R: Any, gamma: float = 1.0) -> Table:
    """P[action][state][next state], dense or sparse; and R by state, by state and action, or shaped as P."""
    chances = _by_action(P)
    if not chances:
        raise InputError("P must be an array of numbers, by action, state and next state.")
    actions, states = len(chances), chances[0].shape[-1]
    if any(one.shape != (states, states) for one in chances):
        shape = "×".join(map(str, (actions, *chances[0].shape)))
        raise InputError(f"P is {shape}. It must be by action, state and next state, as pymdptoolbox has it.")
    check_size(states, sum(one.nnz for one in chances), actions)
    by_pair = _by_pair(R, states, actions)
    by_outcome = _by_action(R) if by_pair is None else []
    if by_pair is None and [one.shape for one in by_outcome] != [(states, states)] * actions:
        raise InputError(
            f"R does not fit P's {plural(states, 'state')} and {plural(actions, 'action')}. It must be "
            f"{states} long, {states}×{actions} (by state and action), or shaped as P."
        )
    outcomes = []
    for action, matrix in enumerate(chances):
        (origin, to), name = matrix.nonzero(), str(action) if actions > 1 else "go"
        if len(origin):
            paid = by_outcome[action][origin, to] if by_pair is None else by_pair[origin, action]
            rows = zip(origin.tolist(), to.tolist(), matrix[origin, to].tolist(), paid.tolist(), strict=True)
            outcomes += [Outcome(origin=str(s), action=name, to=str(t), p=p, reward=r) for s, t, p, r in rows]
    paying = [] if by_pair is None else np.flatnonzero(by_pair.any(axis=1)).tolist()
    if stuck := set(paying) - {int(outcome.origin) for outcome in outcomes}:
        raise InputError(f"R is paid on leaving a state, and P has no way to leave state {min(stuck)}.")
    return _table(outcomes, [str(state) for state in range(states)], gamma)


def _by_action(value: Any) -> list[Any]:
    """A sparse matrix for each action, or none if it is no such thing. A lone matrix is for one action."""
    from scipy import sparse

    try:
        lone = sparse.issparse(value) or (not sparse.issparse(value[0]) and np.ndim(value[0]) == 1)
        matrices: list[Any] = [value] if lone else list(value)
        return [sparse.csr_array(one, dtype=np.float64) for one in matrices]
    except TypeError, ValueError, LookupError:
        return []


def _by_pair(R: Any, states: int, actions: int) -> Floats | None:
    """The rewards by state and action, unless they depend on the next state too."""
    try:
        rewards = np.array(R.toarray() if hasattr(R, "toarray") and R.shape[-1] <= actions else R, np.float64)
    except TypeError, ValueError:
        return None
    if rewards.shape not in ((states,), (states, 1), (states, actions)):
        return None
    return np.broadcast_to(rewards.reshape(states, -1), (states, actions))


def from_table(P: Mapping[Any, Any], gamma: float = 1.0) -> Table:
    """P[state][action] is a list of (probability, next state, reward, terminated)."""
    check_size(len(P))
    outcomes, lines = [], []
    for state, action, entry in _entries(P):
        lines.append(getattr(entry, "line", 0))
        try:
            outcomes.append(_outcome(_name(state), _name(action), entry))
        except InputError as error:
            cause = f"P[{_name(state)}] must list (probability, next state, reward, terminated): {error}"
            raise (at_line(lines[-1], cause) if lines[-1] else InputError(cause)) from error
    names = [_name(state) for state in P]
    if all(name.isdigit() for name in names):  # JSON may have sorted its keys as text
        names.sort(key=lambda name: (len(name), name))
    try:
        return _table(outcomes, names, gamma)
    except TransitionError as error:
        raise (at_line(lines[error.index], str(error)) if lines[error.index] else error) from None


def _entries(P: Mapping[Any, Any]) -> Iterator[tuple[object, object, object]]:
    for state, choices in P.items():
        if not isinstance(choices, Mapping) or not all(map(_is_list, choices.values())):
            raise InputError(
                f"P[{quote(state)}] must give a list for each action, as Gymnasium's does. {WORLD_FILES}"
            )
        yield from ((state, action, entry) for action, entries in choices.items() for entry in entries)


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | Call)


def _name(key: object) -> str:
    """A state that is a pair has one name, whether it was a tuple, a list, or the text of one."""
    name = f"({','.join(map(_name, key))})" if isinstance(key, list | tuple) else str(key)
    return name.replace(" ", "") if name.startswith("(") else name


def _outcome(state: str, action: str, entry: Any) -> Outcome:
    if not _is_list(entry) or len(entry) not in (3, 4):
        raise InputError("it has something else.")
    p, to, reward, ends = (*entry, False)[:4]
    if str(ends).lower() not in ("true", "false", "0", "1", "0.0", "1.0"):
        raise InputError(f"{quote(ends)} is not true or false.")
    ended = str(ends).lower() in ("true", "1", "1.0")
    to = _name(to).removesuffix(".0")
    return Outcome(origin=state, action=action, to=to, p=_number(p), reward=_number(reward), ends=ended)


def _table(outcomes: list[Outcome], states: list[str], gamma: float) -> Table:
    check_transitions(outcomes)
    check_pays(outcomes)
    return Table(transitions=tuple(outcomes), states=tuple(states), gamma=gamma)
