"""Turning a sheet into transitions, once its columns are known. A row is one transition or one episode."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tdlab.envs.readers.columns import (
    REPEAT,
    TERMINAL_FLAG_COLUMNS,
    Columns,
    column_positions,
    describe_columns,
)
from tdlab.envs.readers.sheet import (
    BLANK_LINE,
    EMPTY_CELL,
    EPISODE_HEADING,
    MAX_TRANSITIONS,
    REPEATED_HEADER,
    SPREADSHEET_ERROR,
    Sheet,
)
from tdlab.envs.world import CUT, GOES_ON, MAX_STATES, TERMINAL, Flags, Floats, Ints, check_size, loosely
from tdlab.errors import InputError, at_line, quote
from tdlab.words import plural

# A transition in a file can end in two more ways than GOES_ON, TERMINAL and CUT.
UNEXPLAINED_END = 3  # The episode stops here, and the file does not say why.
FLAGGED_DONE = (
    4  # The file says `done`. That means terminal, unless the world shows that it was a time limit.
)

NOT_GIVEN = -1  # This is the index of a state or an action that the file does not give.

PREVIEW_ROWS = 5
_PREVIEW_COLUMN_WIDTH = 12
_MAX_ROUTE_STATES = 6
_DECIMAL_NUMBER = re.compile(r"\d+\.\d*(e[-+]\d+)?")


@dataclass(frozen=True)
class Written:
    """Transitions as a file gives them, before they are matched to a world.

    Each array has one item per transition. `state` and `next_state` are indices into `names`, and `action`
    into `action_names`. `how` tells the user how the file was read, as in "rows of state, reward".
    """

    names: list[str]
    action_names: list[str]
    line: Ints
    state: Ints
    action: Ints
    reward: Floats
    next_state: Ints
    ending: Ints
    how: str

    @property
    def origin_names(self) -> list[str]:
        """Return the names of the states that some transition starts from."""
        return [self.names[state] for state in np.flatnonzero(np.bincount(self.state))]

    @cached_property
    def is_cut(self) -> Flags:
        """Mark where an episode is cut short: by a flag, or by stopping in a state that is not terminal."""
        is_origin = np.zeros(len(self.names) + 1, np.bool_)  # The extra item is for the index NOT_GIVEN.
        is_origin[self.state] = True
        stops_in_nonterminal = (self.ending == UNEXPLAINED_END) & is_origin[self.next_state]
        is_cut: Flags = (self.ending == CUT) | stops_in_nonterminal
        return is_cut

    @property
    def cut_count(self) -> int:
        """Count the episodes that are cut short, except the last, since a log may stop at any point."""
        return int(self.is_cut[:-1].sum())

    @property
    def summary(self) -> str:
        """Describe in one line how many episodes there are, and the route and total reward of the first."""
        episode_ends = np.flatnonzero(self.ending != GOES_ON)
        last_step = episode_ends[0]
        first_episode = slice(last_step + 1)
        states = [*self.state[first_episode][:_MAX_ROUTE_STATES], self.next_state[last_step]]
        route = [self._state_name(state)[:_PREVIEW_COLUMN_WIDTH] for state in states]
        if len(route) > _MAX_ROUTE_STATES:
            route = [*route[: _MAX_ROUTE_STATES - 2], "...", route[-1]]
        total_reward = self.reward[first_episode].sum()
        which = "of which the first goes" if len(episode_ends) > 1 else "which goes"
        return (
            f"{plural(len(episode_ends), 'episode')}, {which} {' > '.join(route)} and earns {total_reward:g}"
        )

    @property
    def preview(self) -> list[str]:
        """Return the lines of a table that shows the first few transitions."""
        table = [["line", "state", "action", "reward", "next state", ""]]
        table += [self._preview_cells(index) for index in range(min(len(self.state), PREVIEW_ROWS))]
        width = _PREVIEW_COLUMN_WIDTH
        return ["".join(cell[: width - 1].ljust(width) for cell in row).rstrip() for row in table]

    def _preview_cells(self, index: int) -> list[str]:
        """Return one transition's line number, state, action, reward, next state and ending, as text."""
        if self.is_cut[index]:
            ending = "cut short"
        elif self.ending[index] == GOES_ON:
            ending = ""
        else:
            ending = "ends"
        action = self.action[index]
        return [
            str(self.line[index]),
            self._state_name(self.state[index]),
            "-" if action == NOT_GIVEN else self.action_names[action],
            f"{self.reward[index]:g}",
            self._state_name(self.next_state[index]),
            ending,
        ]

    def _state_name(self, state: int) -> str:
        return "(end)" if state == NOT_GIVEN else self.names[state]


class IndexedNames(NamedTuple):
    names: list[str]
    indices: Ints


class IndexedStates(NamedTuple):
    names: list[str]
    state: Ints
    next_state: Ints


def read_transitions(sheet: Sheet, columns: Columns) -> Written:
    """Read the transitions in a sheet, given what each column holds."""
    if not len(sheet):
        raise InputError("There are no episodes in it.")
    if REPEAT in columns:
        return _read_episode_per_row(sheet, columns)
    return _read_transition_per_row(sheet, columns)


def _read_episode_per_row(sheet: Sheet, columns: Columns) -> Written:
    """Read rows such as `A, 0, B, 1`, where the columns repeat for each step and a final state may follow."""
    step_columns = columns[:-1]
    cells_per_step = len(step_columns)
    step_counts, leftover_cells = np.divmod(sheet.widths, cells_per_step)
    if step_counts.sum() > MAX_TRANSITIONS:
        raise InputError(f"It has {step_counts.sum():,} transitions; the limit is {MAX_TRANSITIONS:,}.")

    # Each of these arrays has one item per transition.
    row = np.repeat(np.arange(len(sheet)), step_counts)
    steps_in_earlier_rows = (np.cumsum(step_counts) - step_counts)[row]
    time_step = np.arange(len(row)) - steps_in_earlier_rows
    first_cell = sheet.starts[row] + cells_per_step * time_step
    lines = sheet.line_numbers[row]
    is_last_step = time_step == step_counts[row] - 1

    rewards = sheet.read_numbers(sheet.cells[first_cell + cells_per_step - 1], lines)
    is_incomplete = (step_counts == 0) | (leftover_cells > 1)
    message = f"the episode from {{}} stops part-way through {describe_columns(step_columns)}."
    sheet.reject_cells(is_incomplete, sheet.column(0), sheet.line_numbers, message)

    next_state_codes = sheet.cells.take(first_cell + cells_per_step, mode="clip")
    next_state_codes[is_last_step & (leftover_cells[row] == 0)] = EMPTY_CELL
    states = index_states(sheet, sheet.cells[first_cell], next_state_codes, lines)
    action_codes = sheet.cells[first_cell + 1] if "action" in columns else np.full(len(row), EMPTY_CELL)
    actions = index_actions(sheet, action_codes, lines)
    return Written(
        names=states.names,
        action_names=actions.names,
        line=lines,
        state=states.state,
        action=actions.indices,
        reward=rewards,
        next_state=states.next_state,
        ending=np.where(is_last_step, UNEXPLAINED_END, GOES_ON),
        how=f"an episode a line ({describe_columns(columns)})",
    )


def _read_transition_per_row(sheet: Sheet, columns: Columns) -> Written:
    """Read a log that has one transition in each row. A missing next state is taken from the row below."""
    positions = column_positions(columns)
    sheet = _sort_by_episode_and_step(sheet, positions)
    lines = sheet.line_numbers
    last_required = max(positions["state"], positions["reward"], positions.get("action", 0))
    sheet.check_widths(last_required + 1, len(columns))

    rewards = sheet.read_numbers(sheet.column(positions["reward"]), lines)
    states = index_states(
        sheet, sheet.column(positions["state"]), sheet.column(positions.get("next_state")), lines
    )
    actions = index_actions(sheet, sheet.column(positions.get("action")), lines)

    state_below = np.append(states.state[1:], NOT_GIVEN)
    endings = _find_endings(sheet, positions, states, state_below)
    needs_next_state = (endings == GOES_ON) & (states.next_state == NOT_GIVEN)
    return Written(
        names=states.names,
        action_names=actions.names,
        line=lines,
        state=states.state,
        action=actions.indices,
        reward=rewards,
        next_state=np.where(needs_next_state, state_below, states.next_state),
        ending=endings,
        how=f"rows of {describe_columns(columns)}",
    )


def _find_endings(sheet: Sheet, positions: dict[str, int], states: IndexedStates, state_below: Ints) -> Ints:
    """Return how each row's transition ends, from the flag columns, episode boundaries and gaps.

    A gap is a row whose next state is not the state in the row below. It ends the episode, unless the file
    marks all its episodes in some other way, in which case it is an error.
    """
    endings = np.full(len(sheet), GOES_ON)
    if "terminated" not in positions:
        endings[sheet.read_booleans(positions.get("done"))] = FLAGGED_DONE
    endings[sheet.read_booleans(positions.get("truncated"))] = CUT
    endings[sheet.read_booleans(positions.get("terminated"))] = TERMINAL
    is_unflagged = endings == GOES_ON

    leads_to_row_below = states.next_state == state_below
    is_boundary = _episode_boundaries(sheet, positions, leads_to_row_below)
    is_gap = is_unflagged & ~is_boundary & (states.next_state != NOT_GIVEN) & ~leads_to_row_below
    if is_gap.any() and _marks_every_episode(sheet, positions, is_boundary, is_gap):
        row = int(is_gap.argmax())
        actual = quote(states.names[state_below[row]])
        expected = quote(states.names[states.next_state[row]])
        message = f"this starts in {actual}, but the transition before it led to {expected}."
        raise at_line(int(sheet.line_numbers[row + 1]), message)

    has_terminal_flag = not TERMINAL_FLAG_COLUMNS.isdisjoint(positions)
    endings[is_unflagged & (is_boundary | is_gap)] = CUT if has_terminal_flag else UNEXPLAINED_END
    return endings


def _sort_by_episode_and_step(sheet: Sheet, positions: dict[str, int]) -> Sheet:
    """Sort rows that were shuffled, or logged by several agents at once, if that makes whole episodes."""
    if "episode" not in positions or "step" not in positions:
        return sheet
    episodes = sheet.column_numbers(positions["episode"])
    steps = sheet.column_numbers(positions["step"])
    if np.isnan(episodes + steps).any():
        return sheet

    order = np.lexsort((steps, episodes))
    same_episode = np.diff(episodes[order]) == 0
    steps_are_consecutive = (np.diff(steps[order])[same_episode] == 1).all()
    jumps_as_written = np.count_nonzero((np.diff(episodes) != 0) | (np.diff(steps) != 1))
    jumps_when_sorted = np.count_nonzero(~same_episode)
    if steps_are_consecutive and jumps_when_sorted < jumps_as_written:
        return sheet.with_rows(order)
    return sheet


def _episode_boundaries(sheet: Sheet, positions: dict[str, int], leads_to_row_below: Flags) -> Flags:
    """Mark the last row, and each row after which the file begins a new episode.

    Headings and changes of episode or run number always begin one. If there is no terminal flag, so does
    a step count that starts again, or a blank line.
    """
    begins_episode = sheet.breaks == EPISODE_HEADING
    for column in ("episode", "run"):
        if column in positions:
            begins_episode |= _identifier_changes(sheet, sheet.column(positions[column]))

    if TERMINAL_FLAG_COLUMNS.isdisjoint(positions):
        steps = sheet.column_numbers(positions.get("step"))
        count_falls = steps[1:] < steps[:-1]
        first_step_repeats = (steps[1:] == steps[:-1]) & (steps[1:] <= 1)
        begins_episode[1:] |= count_falls | first_step_repeats

        follows_blank = sheet.breaks == BLANK_LINE
        is_double_spaced = follows_blank.all() if sheet.header else follows_blank[1:].all()
        if "episode" not in positions and ("next_state" in positions or not is_double_spaced):
            begins_episode[1:] |= follows_blank[1:] & ~leads_to_row_below[:-1]

        if "step" not in positions and "next_state" not in positions:
            is_unclear = (sheet.breaks == REPEATED_HEADER) & ~begins_episode
            is_unclear[0] = False
            message = "the header comes again above. Delete it, or if an episode begins, write `Episode`."
            sheet.reject_cells(is_unclear, sheet.column(0), sheet.line_numbers, message)
    return np.append(begins_episode[1:], True)


def _marks_every_episode(sheet: Sheet, positions: dict[str, int], is_boundary: Flags, is_gap: Flags) -> bool:
    """Return whether the file marks where every episode ends, so that an unmarked gap must be a mistake."""
    if "episode" in positions or "truncated" in positions:
        return True
    if (sheet.breaks == EPISODE_HEADING).any():
        return True
    return bool(is_boundary[:-1].sum() >= is_gap.sum())


def _identifier_changes(sheet: Sheet, codes: Ints) -> Flags:
    """Mark the rows where a column of episode numbers or names changes. An empty cell is no change."""
    filled_rows = np.flatnonzero(codes != EMPTY_CELL)
    identifiers = sheet.numbers[codes[filled_rows]]
    if np.isnan(identifiers).all():  # The episodes have names instead of numbers.
        episodes = _index_names(sheet, codes, sheet.line_numbers, max_names=len(codes))
        identifiers = episodes.indices[filled_rows].astype(np.float64)
    message = "{} is not an episode's number."
    sheet.reject_cells(np.isnan(identifiers), codes[filled_rows], sheet.line_numbers[filled_rows], message)

    changes = np.zeros(len(codes), np.bool_)
    changes[filled_rows[1:]] = identifiers[1:] != identifiers[:-1]
    return changes


def index_states(sheet: Sheet, state_codes: Ints, next_state_codes: Ints, lines: Ints) -> IndexedStates:
    """Give each state in the two columns an index, in order of first appearance."""
    sheet.reject_cells(state_codes == EMPTY_CELL, state_codes, lines, "the state is missing.")
    interleaved_codes = np.column_stack((state_codes, next_state_codes)).ravel()
    names, indices = _index_names(sheet, interleaved_codes, np.repeat(lines, 2))
    return IndexedStates(names, state=indices[::2], next_state=indices[1::2])


def index_actions(sheet: Sheet, action_codes: Ints, lines: Ints) -> IndexedNames:
    """Give each action an index, in order of first appearance. Either every row has one or none does."""
    is_missing = action_codes == EMPTY_CELL
    if not is_missing.all():
        sheet.reject_cells(is_missing, action_codes, lines, "the action is missing.")
    return _index_names(sheet, action_codes, lines)


def _index_names(sheet: Sheet, codes: Ints, lines: Ints, max_names: int = MAX_STATES) -> IndexedNames:
    """Return the distinct names in some cells, as they are first spelt, and each cell's index among them."""
    names: list[str] = []
    index_of_key = {"": NOT_GIVEN}
    index_of_code = np.zeros(len(sheet.texts), np.int64)
    for code in sheet.distinct_codes(codes).tolist():
        name = sheet.texts[code]
        if sheet.is_export:
            key = name
        else:
            if SPREADSHEET_ERROR.match(name):
                sheet.reject_cells(codes == code, codes, lines, "{} is a spreadsheet's error.")
            key = _comparison_key(name, sheet.numbers[code])
        if key not in index_of_key:
            index_of_key[key] = len(names)
            names.append(key if key.isdigit() else name)
            if len(names) > max_names:
                check_size(len(names))
        index_of_code[code] = index_of_key[key]
    return IndexedNames(names, index_of_code[codes])


def _comparison_key(name: str, numeric_value: float) -> str:
    """Return a key that a name's spellings share: `A` and `a`, `(0, 1)` and `[0 1]`, or `3` and `3.0`."""
    key = loosely(name) if name[:1] in "([" else name.casefold()
    if _DECIMAL_NUMBER.fullmatch(key) and numeric_value % 1 == 0:
        return f"{numeric_value:.0f}"
    return key
