"""What the columns of a table are: by the names in its header, or as `--columns` gives them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tdlab.errors import InputError, quote, unknown

SKIP, AND_SO_ON = "-", "..."
_NAMES = {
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
_COLUMN_OF = {
    word: name for name, words in _NAMES.items() for word in (name.replace("_", ""), *words.split())
}
_EARLIER = re.compile(r"(?i)(prev(ious)?|last|old)[ _]?(s|state|obs|observation)|(s|state|obs)_(prev|old)")
SAY_ENDS = {"episode", "done", "terminated", "truncated"}
Columns = tuple[str, ...]


@lru_cache(maxsize=256)
def column_called(name: str) -> str:
    """SKIP, for a name that is not known."""
    if function := re.fullmatch(r"([tpr])\(s.*\)", name.strip().lower()):  # T(s,a,s′) and R(s,a,s′)
        return "reward" if function[1] == "r" else "probability"
    primed = re.sub(r"[′’]|_$", "'", name.strip().lower())
    word = re.sub(r"^'|[^\w']|_", "", primed)
    return _COLUMN_OF.get(word) or _COLUMN_OF.get(word.removesuffix("s"), SKIP)


def columns_in(header: Sequence[str]) -> Columns:
    """Of two columns that would be the same one, a word counts before a letter, and else the first."""
    found = [column_called(name) for name in header]
    earlier = [at for at, name in enumerate(header) if _EARLIER.fullmatch(name.strip())]
    if earlier and "next_state" not in found:  # beside `prev_state`, `state` is the next one
        found = ["next_state" if column == "state" else column for column in found]
        found[earlier[0]] = "state"
    ranked = sorted(range(len(header)), key=lambda at: len(header[at].strip()) < 3)
    firsts = {found[at]: at for at in reversed(ranked)}
    return tuple(column if firsts[column] == at else SKIP for at, column in enumerate(found))


def read_columns(text: str) -> Columns:
    columns = []
    for name in re.split(r"\s*[,;\s]\s*", text.replace("…", AND_SO_ON).strip(" ()")):
        column = name if name in (SKIP, AND_SO_ON) else column_called(name)
        if column == SKIP != name:
            raise unknown("column", name, [*_NAMES, SKIP])
        if column != SKIP and column in columns:
            raise InputError(f"--columns names {column} twice. For an episode a line, write state,reward,...")
        columns.append(column)
    if not {"state", "reward"} <= set(columns):
        raise InputError(f"--columns must name a state and a reward, unlike {quote(text)}.")
    if AND_SO_ON in columns and tuple(columns) not in SEQUENCES:
        raise InputError("An episode a line is --columns state,reward,... or state,action,reward,...")
    return tuple(columns)


def in_words(columns: Columns) -> str:
    return ", ".join(column.replace("_", " ") for column in columns if column != SKIP)


SEQUENCES = (("state", "reward", AND_SO_ON), ("state", "action", "reward", AND_SO_ON))
