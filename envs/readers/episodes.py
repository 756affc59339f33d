"""Recorded episodes, in the three forms that they are written in.

- One episode a line: state, reward, state, reward.
- One transition a line: state, action, next state, reward; a heading or a blank line ends an episode.
- Named columns in any order, as a Gymnasium loop or tdlab itself logs them.
"""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter

import numpy as np

from tdlab.envs.readers.rows import Row, filled, is_heading, is_title, rows_of
from tdlab.envs.world import CUT, GOES_ON, MOST_STATES, TERMINAL, Floats, Ints, check_size
from tdlab.errors import InputError, at_line, quote
from tdlab.files import FORMULA_STARTS
from tdlab.options import LARGEST_NUMBER, number

MOST_TRANSITIONS = 5_000_000
OVER = 3  # beside GOES_ON, TERMINAL and CUT: the episode stops here, and the file does not say how
UNSAID = -1
_COLUMNS = {
    "state": "state s st obs observation currentstate from",
    "action": "action a at act",
    "reward": "reward r rt rew",
    "next": "nextstate s' s′ s2 st1 nextobs nextobservation newstate newobs next to",
    "terminated": "terminated terminal done isterminal isdone isterminated",
    "truncated": "truncated",
    "episode": "episode ep episodeid episodenum episodenumber episodeno trial",
    "panel": "panel",
    "step": "step t time",
}
_COLUMN_OF = {word: column for column, words in _COLUMNS.items() for word in words.split()}
_TRUTH = dict.fromkeys(["true", "1", "1.0", "yes", "t", "y", "wahr", "vrai"], True)
_TRUTH |= dict.fromkeys(["false", "0", "0.0", "no", "f", "n", "falsch", "faux", ""], False)

# Line, state, action, reward, next state, and how the episode goes on.
Step = tuple[int, str, str, str, str, int]


@dataclass(frozen=True)
class Written:
    """Transitions as a file has them. Names are numbered; one that is left out is UNSAID."""

    names: list[str]
    action_names: list[str]
    line: Ints
    state: Ints
    action: Ints
    reward: Floats
    next_state: Ints
    ending: Ints


def read_episodes(text: str, exact: bool = False) -> Written:
    """Names that differ only in case are one name, unless `exact` or in a file that tdlab wrote."""
    if text.count("\n") > MOST_TRANSITIONS or len(text) > 40 * MOST_TRANSITIONS:
        raise InputError(f"It has over {MOST_TRANSITIONS:,} lines, which is the limit.")
    rows = rows_of(text, tidy=not (exact or text.startswith("panel,method,")))
    opening = list(islice(rows, 200))
    for index, (line, cells) in enumerate(opening):
        names = [re.sub(r"[^\w'′]|_", "", cell.lower()) for cell in cells]
        known = [_COLUMN_OF.get(name) or _COLUMN_OF.get(name.removesuffix("s")) for name in names]
        columns = {column: at for at, column in reversed([*enumerate(known)])}
        if {"state", "reward"} <= columns.keys() and all(number(cell) is None for cell in cells):
            strange = [cell for cell, column in zip(cells, known, strict=True) if cell.strip() and not column]
            if strange and not columns.keys() & {"episode", "terminated", "truncated"}:
                advice = "Name it episode or terminated if it says where episodes end, or else delete it."
                raise at_line(line, f"the column {quote(strange[0])} is not known. {advice}")
            done = "terminated" in columns and "done" in names[columns["terminated"]]
            return _collect(
                _logged(chain(opening[index + 1 :], rows), columns, cells, done), exact or "panel" in columns
            )
    while opening and is_title(opening[0][1]):
        line, cells = opening.pop(0)
        matches = opening and all(len(filled(row)) in (0, len(filled(cells))) for _, row in opening)
        one_word_each = all(len(cell.split()) == 1 for cell in filled(cells))
        if (
            matches
            and one_word_each
            and len(filled(cells)) > 1
            and re.search(r"[,;\t]", text.split("\n", line)[line - 1])
        ):
            raise at_line(line, "this looks like a header, but a table needs columns named state and reward.")
    if not opening:
        raise InputError("There are no episodes in it. A table needs columns named state and reward.")
    if _one_transition_a_line(opening):
        return _collect(
            _logged(chain(opening, rows), {"state": 0, "action": 1, "next": 2, "reward": 3}, [], False), exact
        )
    return _collect(_one_episode_a_line(chain(opening, rows)), exact)


def _one_transition_a_line(opening: list[Row]) -> bool:
    rows = [(line, filled(cells)) for line, cells in opening if len(filled(cells)) > 1]
    fours = [cells for _, cells in rows if len(cells) == 4]
    if 2 * sum(number(cells[1]) is None for cells in fours) > len(rows) - 1 > -1 and any(
        number(c[1]) is None for c in fours
    ):
        return True
    if len(fours) < len(rows) or len(rows) < 2:
        return False
    if 0 < sum(is_heading(cells) for _, cells in opening) < len(rows):
        return True
    if all(cell.isdigit() for cells in fours for cell in cells[:3]):
        header = "state,action,next_state,reward"
        raise at_line(
            rows[0][0],
            f"four numbers may be one transition or a two-step episode. Add a header, such as {header}.",
        )
    return False


def _one_episode_a_line(rows: Iterator[Row]) -> Iterator[Step]:
    for line, cells in rows:
        if (cells := filled(cells)) and not is_heading(cells):
            if len(cells) < 2:
                raise at_line(
                    line, f"{quote(cells[0])} is not an episode: expected state, reward, state, reward."
                )
            cells = [*cells, "", ""]
            for at in range(0, len(cells) - 3, 2):
                yield (
                    line,
                    cells[at],
                    "",
                    cells[at + 1],
                    cells[at + 2],
                    GOES_ON if at + 5 < len(cells) else OVER,
                )


def _logged(
    rows: Iterator[Row], columns: dict[str | None, int], header: list[str], done: bool
) -> Iterator[Step]:
    """A row's ending can depend on the row after, so each is held until that is seen."""
    ours = "panel" in columns and "step" in columns  # tdlab's own log has a row for each update of each panel
    needed = max(at for name, at in columns.items() if name in ("state", "action", "reward")) + 1
    width = len(header) or 4
    pick = itemgetter(*(columns.get(name, width) for name in _COLUMNS))
    flagged, padding = "terminated" in columns, [""] * (width + 1)
    held: Step | None = None
    episode = panel = step = ""
    parted = gap = False
    for line, cells in rows:
        if len(cells) != width or not cells[needed - 1]:
            size = len(filled(cells))
            if size == 0 or is_heading(cells):
                gap, parted = True, parted or size > 0
                continue
            if not needed <= size <= width:
                raise at_line(line, f"this row has {size} cells, where {width} are expected.")
        elif cells == header:
            continue
        state, action, reward, onward, terminated, truncated, its_episode, its_panel, its_step = pick(
            cells[:width] + padding
        )
        if ours and held and (its_panel != panel or its_step == step):
            continue
        ending = GOES_ON
        if terminated or truncated:
            ended, cut = _TRUTH.get(terminated.strip().lower()), _TRUTH.get(truncated.strip().lower())
            if ended is None or cut is None:
                raise at_line(
                    line, f"{quote(truncated if cut is None else terminated)} is not true or false."
                )
            ending = TERMINAL if ended and not (done and cut) else CUT if cut else GOES_ON
        if its_episode != episode and its_episode.strip():
            old, new = number(episode), number(its_episode)
            if episode and (old is None) != (new is None):
                raise at_line(
                    line - (old is None),
                    f"{quote(episode if old is None else its_episode)} is not an episode's number.",
                )
            parted |= bool(episode) and (
                old != new if old is not None else episode.strip() != its_episode.strip()
            )
            episode = its_episode
        if held:
            # A blank line between two transitions that join up is only a blank line.
            apart = (
                gap
                and not flagged
                and "episode" not in columns
                and held[4].strip().casefold() != state.strip().casefold()
            )
            if held[5] == GOES_ON and (parted or apart):
                held = (*held[:5], CUT if flagged else OVER)
            yield held if held[4] or held[5] else (*held[:4], state, GOES_ON)
        held, parted, gap = (line, state, action, reward, onward, ending), False, False
        panel, step = its_panel, its_step
    if held:
        yield held if held[5] else (*held[:5], CUT if flagged else OVER)


class _Names(dict[str, int]):
    """Numbers each name as it is first met, however it is spelt from then on."""

    def __init__(self, exact: bool) -> None:
        super().__init__()
        self.names: list[str] = []
        self._exact, self._numbers = exact, {"": UNSAID}

    def __missing__(self, written: str) -> int:
        name = written if self._exact else written.strip()
        name = name[1:] if name[:1] == "'" and name[1:].startswith(FORMULA_STARTS) else name
        key = name if self._exact else re.sub(r"^(\d+)\.0$", r"\1", name.casefold())
        if key not in self._numbers:
            self._numbers[key] = len(self.names)
            self.names.append(key if key.isdigit() else name)
            if len(self.names) > MOST_STATES:
                check_size(len(self.names))
        self[written] = self._numbers[key]
        return self[written]


def _collect(steps: Iterator[Step], exact: bool) -> Written:
    states, actions, whole, rewards = _Names(exact), _Names(exact), array("q"), array("d")
    for line, state, action, reward, onward, ending in steps:
        try:
            value: float | None = float(reward)
        except ValueError:
            value = number(reward)
        if value is None or not abs(value) <= LARGEST_NUMBER:
            raise at_line(line, f"the reward {quote(reward.strip())} is not a finite number within ±1e9.")
        whole.extend((line, states[state], actions[action], states[onward], ending))
        rewards.append(value)
    if not 0 < len(rewards) <= MOST_TRANSITIONS:
        raise InputError(
            f"It has {len(rewards):,} transitions; there must be from 1 to {MOST_TRANSITIONS:,}."
        )
    lines, origins, taken, landings, endings = np.frombuffer(whole, np.int64).reshape(-1, 5).T
    for missing, what in ((origins == UNSAID, "state"), ((taken == UNSAID) & bool(actions.names), "action")):
        if missing.any():
            raise at_line(int(lines[missing.argmax()]), f"the {what} is missing.")
    broken = (endings[:-1] == GOES_ON) & (landings[:-1] != origins[1:])
    if broken.any():
        at = int(broken.argmax())
        here, before = quote(states.names[origins[at + 1]]), quote([*states.names, ""][landings[at]])
        raise at_line(
            int(lines[at + 1]), f"this starts in {here}, but the transition before it led to {before}."
        )
    return Written(
        states.names, actions.names, lines, origins, taken, np.frombuffer(rewards), landings, endings
    )
