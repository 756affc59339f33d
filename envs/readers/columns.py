"""Recognising what each column of a table holds, from its name in a header or in `--columns`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tdlab.errors import InputError, quote, unknown

# This gives the standard name of each column, from left to right.
type Columns = tuple[str, ...]

IGNORED = "-"  # This stands for a column that is not read.
REPEAT = "..."  # After the last column, this means that the columns repeat and each row is a whole episode.
STATE_REWARD_SEQUENCE = ("state", "reward", REPEAT)
STATE_ACTION_REWARD_SEQUENCE = ("state", "action", "reward", REPEAT)
EPISODE_SEQUENCES: tuple[Columns, ...] = (STATE_REWARD_SEQUENCE, STATE_ACTION_REWARD_SEQUENCE)

REQUIRED_COLUMNS = frozenset({"state", "reward"})
TERMINAL_FLAG_COLUMNS = frozenset({"done", "terminated"})
EPISODE_END_COLUMNS = frozenset({"episode", "done", "terminated", "truncated"})

_SYNONYMS = {
    "state": "s st obs observation currentstate from fromstate",
    "action": "a at act",
    "reward": "r rt rt1 rew",
    "next_state": "s' sp sprime s2 st1 snext nexts statenext state' state2 stateprime newstate successor "
    "obs' obs2 obsnext nextobs nextobservation newobs next to tostate",
    "done": "isdone finished",
    "terminated": "terminal isterminal isterminated terminalstate isend ends",
    "truncated": "timeout",
    "episode": "ep episodeid episodenum episodenumber episodeno trial",
    "run": "seed runid",
    "step": "t time timestep",
    "probability": "p prob chance transitionprobability",
}
_COLUMN_OF_SYNONYM = {
    synonym: column
    for column, synonyms in _SYNONYMS.items()
    for synonym in (column.replace("_", ""), *synonyms.split())
}
_PREVIOUS_STATE = re.compile(
    r"(?i)(prev(ious)?|last|old)[ _]?(s|state|obs|observation)|(s|state|obs)_(prev|old)"
)
_LONGEST_ABBREVIATION = 2


@lru_cache(maxsize=256)
def standard_column_name(name: str) -> str:
    """Return the standard name for a column, such as `next_state` for `s'`, or IGNORED if it has none."""
    name = name.strip().lower()
    function_call = re.fullmatch(r"([tpr])\(s.*\)", name)  # Courses write T(s,a,s′) and R(s,a,s′).
    if function_call:
        return "reward" if function_call[1] == "r" else "probability"
    with_plain_prime = re.sub(r"[′’]|_$", "'", name)
    word = re.sub(r"^'|[^\w']|_", "", with_plain_prime)
    singular = word.removesuffix("s")
    return _COLUMN_OF_SYNONYM.get(word) or _COLUMN_OF_SYNONYM.get(singular, IGNORED)


def columns_in(header: Sequence[str]) -> Columns:
    """Return the standard name for each name in a header.

    If several names mean the same column, the first full word is used, or else the first abbreviation.
    The others are ignored.
    """
    names = [name.strip() for name in header]
    columns = [standard_column_name(name) for name in names]

    previous_states = [position for position, name in enumerate(names) if _PREVIOUS_STATE.fullmatch(name)]
    if previous_states and "next_state" not in columns:
        # Beside a column such as `prev_state`, the one called `state` holds the next state.
        columns = ["next_state" if column == "state" else column for column in columns]
        columns[previous_states[0]] = "state"

    words_first = sorted(
        range(len(names)), key=lambda position: len(names[position]) <= _LONGEST_ABBREVIATION
    )
    used = set()
    for position in words_first:
        if columns[position] in used:
            columns[position] = IGNORED
        used.add(columns[position])
    return tuple(columns)


def parse_columns_option(text: str) -> Columns:
    """Parse the value of `--columns`, such as `s,a,r,s'`, into standard names."""
    columns = []
    for name in re.split(r"\s*[,;\s]\s*", text.replace("…", REPEAT).strip(" ()")):
        if name == IGNORED:
            columns.append(IGNORED)
            continue
        column = REPEAT if name == REPEAT else standard_column_name(name)
        if column == IGNORED:
            raise unknown("column", name, [*_SYNONYMS, IGNORED])
        if column in columns:
            raise InputError(
                f"--columns names {column} twice. For one episode per line, write state,reward,..."
            )
        columns.append(column)
    if not REQUIRED_COLUMNS.issubset(columns):
        raise InputError(f"--columns must name a state and a reward, unlike {quote(text)}.")
    if REPEAT in columns and tuple(columns) not in EPISODE_SEQUENCES:
        raise InputError(
            "For one episode per line, use --columns state,reward,... or state,action,reward,..."
        )
    return tuple(columns)


def describe_columns(columns: Columns) -> str:
    """List the columns that are read, as in `state, reward, next state`."""
    return ", ".join(column.replace("_", " ") for column in columns if column != IGNORED)


def column_positions(columns: Columns) -> dict[str, int]:
    return {column: position for position, column in enumerate(columns)}


def with_column(columns: Columns, position: int, column: str) -> Columns:
    """Return the columns with the one at `position` replaced."""
    return (*columns[:position], column, *columns[position + 1 :])


def marks_episode_ends(columns: Columns) -> bool:
    """Return whether some column, such as `done` or `episode`, shows where episodes end."""
    return not EPISODE_END_COLUMNS.isdisjoint(columns)
