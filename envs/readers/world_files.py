"""Reading a world file, which is TOML that holds a map with its options or a list of transitions."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypedDict

from msgspec import structs

from tdlab.envs.description import Description, Grid, Table
from tdlab.envs.documents import MAX_TOML, InvalidTomlError, parse_toml, shaped
from tdlab.envs.readers.legends import SPACE
from tdlab.envs.readers.maps import read_map
from tdlab.envs.readers.readings import AmbiguousError, Hints
from tdlab.envs.table import TransitionError
from tdlab.errors import InputError, LineError, at_line, quote, unknown
from tdlab.options import number

type _TomlTable = dict[str, Any]

# A policy that is written out in place gets the name that is given here for its key.
_INLINE_POLICY_NAMES = {"policy": "own", "behaviour": "own-behaviour"}
_NUMERIC_WORLD_KEYS = ("gamma", "step", "slip", "goal", "bump", "fall", "init")
_NUMERIC_TRANSITION_KEYS = ("p", "reward", "noise")
# These keys are also everyday words, so an error that mentions one may not be about it.
_EVERYDAY_KEYS = ("map", "to", "from", "state", "name")

_TRANSITIONS_KEY = re.compile(r"(?im)^(\[\[transitions\]\]|transitions *= *\[\s*(#.*\s*)*\{)")
_MAP_KEY = re.compile(r"(?im)^[ \t]*map\s*=\s*(\"\"\"\n|'''\n|\[\n)?")
_FROM_KEY = re.compile(r"(?i)\bfrom\"?\s*=")
_TYPESET_MINUS = re.compile(r"[−–](?=[\d.])")
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*#.*")


# Each of these validates one key on its own, so that an error names that key.
class _HasRewards(TypedDict):
    rewards: dict[str, float]


class _HasPolicies(TypedDict, total=False):
    policies: dict[str, Any]


class _HasLegend(TypedDict):
    legend: str | dict[str, str | float]


class _HasTransitions(TypedDict):
    transitions: list[dict[str, Any]]


def is_world_file(text: str) -> bool:
    """Return whether the text has a TOML list of transitions, whatever the file's suffix is."""
    return bool(_TRANSITIONS_KEY.search(text[:MAX_TOML]))


def read_world_file(text: str, hints: Hints) -> Description:
    """Read the text of a world file. Its keys may be in any case, and its numbers may be in quotes."""
    data = _with_lower_case_keys(parse_toml(_TYPESET_MINUS.sub("-", text)))
    if "behavior" in data:
        data["behaviour"] = data.pop("behavior")
    if ("map" in data) == ("transitions" in data):
        raise InputError("A world file needs either a map or a list of transitions.")
    _unquote_numbers_at(data, _NUMERIC_WORLD_KEYS)
    if "map" in data:
        return _read_grid(data, hints, _first_line_of_map(text))
    if hints.legend:
        raise InputError("--legend is for a map, and this world is a list of transitions.")
    return _read_table(data)


def _first_line_of_map(text: str) -> int:
    """Return the line of a world file on which the map's first row stands."""
    key = _MAP_KEY.search(text)
    return _line_at(text, key.end()) if key else 1


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _read_grid(data: _TomlTable, hints: Hints, first_line: int) -> Grid:
    """Build a grid from a world file that has a map. A `--legend` replaces the file's legend."""
    file_legend = shaped({"legend": data.pop("legend", "")}, _HasLegend)["legend"]
    if not isinstance(file_legend, str):
        file_legend = " ".join(
            f"{symbol.strip() or SPACE}={meaning}" for symbol, meaning in file_legend.items()
        )
    hints = replace(hints, legend=hints.legend or file_legend)

    drawing = data["map"]
    is_list_of_lines = isinstance(drawing, list) and all(isinstance(row, str) for row in drawing)
    map_text = "\n".join(drawing) if is_list_of_lines else str(drawing)
    grid = read_map(map_text, hints, first_line, in_world_file=True)

    defaults: _TomlTable = {"slip": grid.slip, "gamma": grid.gamma}
    if "arrows" in data:
        defaults["policy"] = "arrows"
    if isinstance(data.get("pay"), str):
        data["pay"] = data["pay"].lower()
    return shaped(defaults | data | {"map": grid.map}, Grid)


def _with_lower_case_keys(table: _TomlTable) -> _TomlTable:
    return {key.lower(): value for key, value in table.items()}


def _unquote_numbers(value: Any) -> Any:
    """Convert a number in quotes, such as "1/3", or each such value in a table. Leave anything else alone."""
    if isinstance(value, dict):
        return {key: _unquote_numbers(item) for key, item in value.items()}
    if isinstance(value, str) and number(value) is not None:
        return number(value)
    return value


def _unquote_numbers_at(table: _TomlTable, keys: Iterable[str]) -> None:
    """Convert, in place, any quoted numbers that the table has under these keys."""
    for key in keys:
        if key in table:
            table[key] = _unquote_numbers(table[key])


def _integer_to_name(value: Any) -> Any:
    """Convert a state or an action that is written as a bare integer to text. Leave anything else alone."""
    return str(value) if type(value) is int else value


class _StateSpelling:
    """Corrects differences of case or spacing in state names, to match the `from` of some transition.

    Otherwise a mistyped name would be a new state that nothing leaves, and would silently end the episode.
    """

    def __init__(self, transitions: list[_TomlTable]) -> None:
        origins = [row["from"] for row in transitions if isinstance(row.get("from"), str)]
        self._origins = set(origins)
        self._origin_of_loose_name = {name.strip().casefold(): name for name in origins}

    def correct(self, name: Any) -> Any:
        """Return the name as a `from` spells it. A name that matches none is returned as it is."""
        name = _integer_to_name(name)
        if not isinstance(name, str) or name in self._origins:
            return name
        return self._origin_of_loose_name.get(name.strip().casefold(), name)

    def correct_all(self, states: Any) -> Any:
        """Correct one name, a list of names, or the keys of a table that gives a number for each state."""
        if isinstance(states, dict):
            return {self.correct(name): _unquote_numbers(value) for name, value in states.items()}
        if isinstance(states, list):
            return [self.correct(name) for name in states]
        return self.correct(states)


def _read_table(data: _TomlTable) -> Table:
    """Build a table from a world file that lists its transitions."""
    transitions = [_normalise_transition(row) for row in shaped(data, _HasTransitions)["transitions"]]
    spelling = _StateSpelling(transitions)
    for row in transitions:
        if "to" in row:
            row["to"] = spelling.correct(row["to"])
    _name_inline_policies(data, spelling)
    for key in ("start", "states", "rewards"):
        if key in data:
            data[key] = spelling.correct_all(data[key])

    state_rewards = shaped({"rewards": data.pop("rewards", {})}, _HasRewards)["rewards"]
    table = shaped(data | {"transitions": transitions}, Table)
    return _with_state_rewards(table, state_rewards)


def _normalise_transition(row: _TomlTable) -> _TomlTable:
    """Return a transition with its keys in lower case, its names as text, and its numbers out of quotes."""
    row = _with_lower_case_keys(row)
    for key in ("from", "action", "to"):
        if key in row:
            row[key] = _integer_to_name(row[key])
    _unquote_numbers_at(row, _NUMERIC_TRANSITION_KEYS)
    return row


def _name_inline_policies(data: _TomlTable, spelling: _StateSpelling) -> None:
    """Move a `policy` or `behaviour` that is written as a table into `policies`, and refer to it by name."""
    for key, policy_name in _INLINE_POLICY_NAMES.items():
        if not isinstance(data.get(key), dict):
            continue
        policy = {}
        for state, choice in data[key].items():
            has_probabilities = isinstance(choice, dict)
            action = _unquote_numbers(choice) if has_probabilities else _integer_to_name(choice)
            policy[spelling.correct(state)] = action
        other_policies = shaped(data, _HasPolicies).get("policies", {})
        data["policies"] = other_policies | {policy_name: policy}
        data[key] = policy_name


def _with_state_rewards(table: Table, state_rewards: dict[str, float]) -> Table:
    """Add each state's reward to every transition that leaves that state."""
    origins = dict.fromkeys(outcome.origin for outcome in table.transitions)
    for state, reward in state_rewards.items():
        if reward and state not in origins:
            advice = f"Rewards are paid on leaving, and nothing leaves {quote(state)}."
            raise unknown("state in rewards:", state, origins, advice)
    transitions = tuple(
        structs.replace(outcome, reward=outcome.reward + state_rewards.get(outcome.origin, 0.0))
        for outcome in table.transitions
    )
    return structs.replace(table, transitions=transitions)


def with_line_number(text: str, error: InputError) -> InputError:
    """Add the line of the world file that an error is about, if it has none and one can be found.

    The TOML parser keeps no positions, so this searches the text for the transition or key at fault.
    """
    if isinstance(error, AmbiguousError | InvalidTomlError | LineError):
        return error
    message = str(error)
    text = _COMMENT_LINE.sub("", text)
    index = _index_of_faulty_transition(error)
    match = _find_mentioned_key(text, message) if index is None else _find_transition(text, index)
    if match is None:
        return error
    return at_line(_line_at(text, match.start()), message)


def _index_of_faulty_transition(error: InputError) -> int | None:
    """Return the index of the transition that an error is about, or None if it is about something else."""
    if isinstance(error, TransitionError):
        return error.index
    path = re.search(r"transitions\[(\d+)\]", str(error))  # msgspec gives the path only in its message.
    return int(path[1]) if path else None


def _find_transition(text: str, index: int) -> re.Match[str] | None:
    """Find the `from` key of the transition that has this index."""
    matches = list(_FROM_KEY.finditer(text))
    return matches[index] if index < len(matches) else None


def _find_mentioned_key(text: str, message: str) -> re.Match[str] | None:
    """Find where the TOML text sets a key that the message mentions, trying the message's words in order."""
    for word in re.findall(r"\w+", message):
        if word in _EVERYDAY_KEYS:
            continue
        if match := re.search(rf"(?im)^[ \t]*\[?{word}\s*[=\]]", text):
            return match
    return None
