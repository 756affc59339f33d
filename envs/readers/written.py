"""A sheet as transitions, once it is known what its cells are: a transition a row, or an episode a row."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdlab.envs.readers.columns import AND_SO_ON, Columns, in_words
from tdlab.envs.readers.sheet import BLANK, BROKEN_CELL, EMPTY, HEADER, HEADING, MAX_TRANSITIONS, Sheet
from tdlab.envs.world import CUT, GOES_ON, MAX_STATES, TERMINAL, Flags, Floats, Ints, check_size, loosely
from tdlab.errors import InputError, at_line, quote
from tdlab.words import plural

# Beside GOES_ON, TERMINAL and CUT:
OVER = 3  # the episode stops here, and the file does not say how
DONE = 4  # it is terminal, unless a world shows that it was a time limit
UNSAID = -1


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
    how: str  # it was read, in words

    @property
    def left(self) -> list[str]:
        """The states that some transition leaves."""
        return [self.names[state] for state in np.flatnonzero(np.bincount(self.state))]

    @cached_property
    def cut(self) -> Flags:
        """Where an episode stops short: by a flag, or at a state that episodes go on from."""
        left = np.zeros(len(self.names) + 1, np.bool_)
        left[self.state] = True
        cut: Flags = (self.ending == CUT) | ((self.ending == OVER) & left[self.next_state])
        return cut

    @property
    def summary(self) -> str:
        ends, names = np.flatnonzero(self.ending != GOES_ON), [*self.names, "(end)"]
        first = slice(ends[0] + 1)
        route = [names[state][:12] for state in (*self.state[first][:6], self.next_state[ends[0]])]
        way = " > ".join(route if ends[0] < 5 else [*route[:4], "...", route[-1]])
        which = "of which the first goes" if len(ends) > 1 else "which goes"
        return f"{plural(len(ends), 'episode')}, {which} {way} and earns {self.reward[first].sum():g}"

    @property
    def preview(self) -> list[str]:
        names, actions, cut = [*self.names, "(end)"], [*self.action_names, "-"], self.cut
        table = [("line", "state", "action", "reward", "next state", "")]
        for at in range(min(len(self.state), 5)):
            ending = "cut short" if cut[at] else "" if self.ending[at] == GOES_ON else "ends"
            state, action, onward = (
                names[self.state[at]],
                actions[self.action[at]],
                names[self.next_state[at]],
            )
            table.append((str(self.line[at]), state, action, f"{self.reward[at]:g}", onward, ending))
        return ["".join(f"{cell[:11]:12}" for cell in row).rstrip() for row in table]


def transitions(sheet: Sheet, columns: Columns) -> Written:
    if not len(sheet):
        raise InputError("There are no episodes in it.")
    return _an_episode_a_row(sheet, columns) if AND_SO_ON in columns else _a_transition_a_row(sheet, columns)


def _an_episode_a_row(sheet: Sheet, columns: Columns) -> Written:
    stride = len(columns) - 1
    steps, spare = np.divmod(sheet.sizes, stride)
    if steps.sum() > MAX_TRANSITIONS:
        raise InputError(f"It has {steps.sum():,} transitions; the limit is {MAX_TRANSITIONS:,}.")
    row = np.repeat(np.arange(len(sheet)), steps)
    time = np.arange(len(row)) - (np.cumsum(steps) - steps)[row]
    at, lines, last = sheet.starts[row] + stride * time, sheet.lines[row], time == steps[row] - 1
    reward = sheet.amounts(sheet.cells[at + stride - 1], lines)
    complaint = f"the episode from {{}} stops part-way through {in_words(columns[:-1])}."
    sheet.refuse((steps == 0) | (spare > 1), sheet.column(0), sheet.lines, complaint)
    onward = np.where(last & (spare[row] == 0), EMPTY, sheet.cells.take(at + stride, mode="clip"))
    names, state, next_state = named_states(sheet, sheet.cells[at], onward, lines)
    actions, action = named_actions(sheet, sheet.cells[at + 1] if "action" in columns else 0 * at, lines)
    ending, how = np.where(last, OVER, GOES_ON), f"an episode a line ({in_words(columns)})"
    return Written(names, actions, lines, state, action, reward, next_state, ending, how)


def _a_transition_a_row(sheet: Sheet, columns: Columns) -> Written:
    at = {column: index for index, column in enumerate(columns)}
    sheet = _in_order(sheet, at)
    lines = sheet.lines
    sheet.check_widths(max(at["state"], at["reward"], at.get("action", 0)) + 1, len(columns))
    reward = sheet.amounts(sheet.column(at["reward"]), lines)
    names, state, onward = named_states(
        sheet, sheet.column(at["state"]), sheet.column(at.get("next_state")), lines
    )
    actions, action = named_actions(sheet, sheet.column(at.get("action")), lines)

    ending = np.full(len(sheet), GOES_ON)
    if "terminated" not in at:
        ending[sheet.flags(at.get("done"))] = DONE
    ending[sheet.flags(at.get("truncated"))] = CUT
    ending[sheet.flags(at.get("terminated"))] = TERMINAL
    following = np.append(state[1:], UNSAID)
    stops = _stops(sheet, at, joins=onward == following)
    breaks = (ending == GOES_ON) & ~stops & (onward != UNSAID) & (onward != following)
    if breaks.any() and _marks_every_end(sheet, at, stops, breaks):
        row = int(breaks.argmax())
        here, before = quote(names[following[row]]), quote(names[onward[row]])
        raise at_line(
            int(lines[row + 1]), f"this starts in {here}, but the transition before it led to {before}."
        )
    ending[(ending == GOES_ON) & (stops | breaks)] = CUT if at.keys() & {"done", "terminated"} else OVER
    onward = np.where((ending == GOES_ON) & (onward == UNSAID), following, onward)
    return Written(
        names, actions, lines, state, action, reward, onward, ending, f"rows of {in_words(columns)}"
    )


def _in_order(sheet: Sheet, at: dict[str, int]) -> Sheet:
    """Rows that were sorted otherwise, or logged by several agents at once, go by their episode and step."""
    if not {"episode", "step"} <= at.keys():
        return sheet
    episodes, steps = (sheet.numbers[sheet.column(at[column])] for column in ("episode", "step"))
    parts = 1 + np.count_nonzero((np.diff(episodes) != 0) | (np.diff(steps) != 1))
    order = np.lexsort((steps, episodes))
    same = np.diff(episodes[order]) == 0
    whole = (np.diff(steps[order])[same] == 1).all() and not np.isnan(episodes + steps).any()
    return sheet.with_rows(order) if whole and parts > 1 + np.count_nonzero(~same) else sheet


def _stops(sheet: Sheet, at: dict[str, int], joins: Flags) -> Flags:
    """The rows after which the file itself begins a new episode."""
    begins, flagged = sheet.before == HEADING, at.keys() & {"done", "terminated"}
    for column in at.keys() & {"episode", "run"}:
        begins |= _changes(sheet, sheet.column(at[column]))
    steps, blank = sheet.numbers[sheet.column(at.get("step"))], sheet.before == BLANK
    if not flagged:
        begins[1:] |= (steps[1:] < steps[:-1]) | ((steps[1:] == steps[:-1]) & (steps[1:] <= 1))
    if not flagged and "episode" not in at:
        double_spaced = blank[int(not sheet.header) :].all() and "next_state" not in at
        begins[1:] |= blank[1:] & ~joins[:-1] & (not double_spaced)
    if not (flagged or at.keys() & {"step", "next_state"}):
        unclear = (sheet.before == HEADER) & ~begins & (np.arange(len(sheet)) > 0)
        complaint = "the header comes again above. Delete it, or if an episode begins, write `Episode`."
        sheet.refuse(unclear, sheet.column(0), sheet.lines, complaint)
    return np.append(begins[1:], True)


def _marks_every_end(sheet: Sheet, at: dict[str, int], stops: Flags, breaks: Flags) -> bool:
    """If so, a break in the chain is a slip. Otherwise it is where an episode stopped."""
    by_blanks = stops[:-1].sum() >= breaks.sum()
    return bool(at.keys() & {"episode", "truncated"} or (sheet.before == HEADING).any() or by_blanks)


def _changes(sheet: Sheet, codes: Ints) -> Flags:
    """Where the episode's number changes. An empty cell goes on with the one above."""
    said = np.flatnonzero(codes != EMPTY)
    numbers, changes = sheet.numbers[codes[said]], np.zeros(len(codes), np.bool_)
    if np.isnan(numbers).all():
        numbers = _named(sheet, codes, sheet.lines, most=len(codes))[1][said].astype(np.float64)
    sheet.refuse(np.isnan(numbers), codes[said], sheet.lines[said], "{} is not an episode's number.")
    changes[said[1:]] = numbers[1:] != numbers[:-1]
    return changes


def named_states(sheet: Sheet, states: Ints, onward: Ints, lines: Ints) -> tuple[list[str], Ints, Ints]:
    sheet.refuse(states == EMPTY, states, lines, "the state is missing.")
    names, both = _named(sheet, np.column_stack((states, onward)).ravel(), np.repeat(lines, 2))
    return names, both[::2], both[1::2]


def named_actions(sheet: Sheet, actions: Ints, lines: Ints) -> tuple[list[str], Ints]:
    sheet.refuse((actions == EMPTY) & actions.any(), actions, lines, "the action is missing.")
    return _named(sheet, actions, lines)


def _named(sheet: Sheet, codes: Ints, lines: Ints, most: int = MAX_STATES) -> tuple[list[str], Ints]:
    """Each name is numbered, and spelt, as it is first met."""
    names: list[str] = []
    numbers, number_of = {"": UNSAID}, np.zeros(len(sheet.texts), np.int64)
    for code in sheet.distinct(codes).tolist():
        name = key = sheet.texts[code]
        if not sheet.exact:
            if BROKEN_CELL.match(name):
                sheet.refuse(codes == code, codes, lines, "{} is a spreadsheet's error.")
            key = loosely(name) if name[:1] in "([" else name.casefold()
            if re.fullmatch(r"\d+\.\d*(e[-+]\d+)?", key) and sheet.numbers[code] % 1 == 0:
                key = f"{sheet.numbers[code]:.0f}"  # as numpy writes a whole number
        if key not in numbers:
            numbers[key] = len(names)
            names.append(key if key.isdigit() else name)
            if len(names) > most:
                check_size(len(names))
        number_of[code] = numbers[key]
    return names, number_of[codes]
