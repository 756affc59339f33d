"""Judging how plausible each order of columns is, for experience that has no usable header.

Two rows are *linked* when the next state of one is the state of the row below. Links are the main evidence
that the columns have been identified correctly.
"""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from tdlab.envs.readers.columns import (
    EPISODE_END_COLUMNS,
    IGNORED,
    REPEAT,
    STATE_REWARD_SEQUENCE,
    TERMINAL_FLAG_COLUMNS,
    Columns,
    marks_episode_ends,
)
from tdlab.envs.readers.sheet import BLANK_LINE, EPISODE_HEADING, Sheet
from tdlab.envs.readers.written import Written
from tdlab.envs.world import GOES_ON, MAX_ACTIONS
from tdlab.options import number

# This holds the transitions that result from each order of columns under consideration.
type Candidates = dict[Columns, Written]

_COMMON_ORDERS = (
    ("state", "action", "reward"),
    ("state", "action", "reward", "next_state"),
    STATE_REWARD_SEQUENCE,
)
_TERMINAL_STATE_NAMES = {"end", "(end)", "terminal", "t", "x", "done", "none"}

# More links are needed when no column is read as the action, since actions can match states by chance.
_MIN_LINKS_WITH_ACTIONS = 2
_MIN_LINKS_WITHOUT_ACTIONS = 8

_MIN_LOG_ROWS = 4
_MAX_LOG_WIDTH = 12
_LOG_SAMPLE_ROWS = 1000


def column_could_be(sheet: Sheet, position: int, column: str) -> bool:
    """Return whether the cells at a position suit a column: a counter must count, and a flag be boolean."""
    numbers = sheet.column_numbers(position)
    increments = np.diff(numbers)
    if column == "episode":
        never_falls = (increments >= 0).all()
        repeats_and_rises = (increments == 0).any() and (increments > 0).any()
        return bool(never_falls and repeats_and_rises and numbers[0] in (0, 1))
    if column == "step":
        if numbers[0] not in (0, 1):
            return False
        counts_up = increments == 1
        restarts = numbers[1:] == numbers[0]
        return bool(counts_up.any() and (counts_up | restarts).all())
    if column not in EPISODE_END_COLUMNS:
        return True

    booleans = sheet.booleans[sheet.column(position)]
    if column == "done" and not (booleans == 1).any() and not np.isnan(numbers).all():
        return False  # A column of zeros could be anything.
    return bool(np.count_nonzero(booleans >= 0) > len(sheet) / 2)


def could_identify_episodes(sheet: Sheet, position: int) -> bool:
    """Return whether a column has names or whole numbers that each fill one unbroken block of rows."""
    codes = sheet.column(position)
    block_count = 1 + np.count_nonzero(codes[1:] != codes[:-1])
    has_fractions = (sheet.numbers[codes] % 1 > 0).any()
    return block_count == len(sheet.distinct_codes(codes)) and not has_fractions


class _NameKinds:
    """The names of some states or actions, sorted into numbers and words."""

    def __init__(self, names: list[str]) -> None:
        # A pair such as (0, 1) counts as a word.
        values = {name.casefold(): None if name[:1] in "([" else number(name) for name in names}
        self.words = {name for name, value in values.items() if value is None}
        self.numbers = {value for value in values.values() if value is not None}

    @property
    def resemble_rewards_or_flags(self) -> bool:
        has_fractions = any(value % 1 for value in self.numbers)
        has_booleans = "true" in self.words or "false" in self.words
        return has_fractions or has_booleans


def is_plausible(sheet: Sheet, columns: Columns, log: Written) -> bool:
    """Return whether reading the sheet with these columns gives a log such as people really write."""
    if not _has_plausible_names(log):
        return False
    if REPEAT in columns:
        if "action" not in columns:
            return True
        # A step has three cells. Either every row adds a final state, or none does.
        ends_consistently = len(set(sheet.widths % 3)) == 1
        is_one_transition_per_row = sheet.widths.max() == 4
        return ends_consistently and not is_one_transition_per_row
    if (sheet.widths != len(columns)).any():
        return False
    if IGNORED in columns and not sheet.header:  # The ignored column should be SARSA's next action.
        next_actions = sheet.column(columns.index(IGNORED))[:-1]
        actions_below = sheet.column(columns.index("action"))[1:]
        episode_continues = log.ending[:-1] == GOES_ON
        return bool((next_actions == actions_below)[episode_continues].all())
    return True


def _has_plausible_names(log: Written) -> bool:
    """Return whether the log's states look like states, and its actions like actions."""
    states = _NameKinds(log.names)
    actions = _NameKinds(log.action_names)
    if states.resemble_rewards_or_flags or actions.resemble_rewards_or_flags:
        return False
    if actions.words:
        resemble_states = actions.words <= _TERMINAL_STATE_NAMES or actions.words <= states.words
        if actions.numbers or resemble_states:
            return False
    are_indices = actions.numbers <= set(range(MAX_ACTIONS))
    are_directions = actions.numbers <= {-1, 0, 1}
    if not (are_indices or are_directions):
        return False
    names_lead_to_numbers = bool(states.numbers) and not _NameKinds(log.origin_names).numbers
    return not names_lead_to_numbers


def keep_best_supported(sheet: Sheet, candidates: Candidates) -> Candidates:
    """Narrow down the candidates, using the file's layout, the kinds of its cells, and its terminal flags."""
    candidates = _narrow_by_layout(sheet, candidates)
    candidates = _narrow_by_words(sheet, candidates)
    return _narrow_by_terminal_flags(candidates)


def _prefer(candidates: Candidates, is_preferred: Callable[[Columns], bool]) -> Candidates:
    """Return the candidates that pass a test, or all of them if none does."""
    preferred = {columns: log for columns, log in candidates.items() if is_preferred(columns)}
    return preferred or candidates


def _with_links(candidates: Candidates) -> set[Columns]:
    """Return the orders of columns under which at least one row leads to the row below."""
    return {columns for columns, log in candidates.items() if count_links(columns, log) > 0}


def _narrow_by_layout(sheet: Sheet, candidates: Candidates) -> Candidates:
    """Use episode headings and blank lines to decide whether a row is one step or a whole episode."""
    follows_heading = sheet.breaks == EPISODE_HEADING
    headings_group_rows = follows_heading.any() and not follows_heading[1:].all()
    if headings_group_rows:
        candidates = _prefer(candidates, lambda columns: REPEAT not in columns)
        linked = _with_links(candidates)
        if not sheet.is_list and any(not marks_episode_ends(columns) for columns in linked):
            # The headings already mark the ends, so a column that also does must be backed up by links.
            return _prefer(candidates, lambda columns: not marks_episode_ends(columns) or columns in linked)
        return candidates

    follows_blank = sheet.breaks[1:] == BLANK_LINE
    is_evenly_spaced = follows_blank.all() or not follows_blank.any()
    if sheet.widths.max() == 2 and is_evenly_spaced:  # The lines `A, 0` and `B, 1` are two episodes.
        return _prefer(candidates, lambda columns: REPEAT in columns)
    return candidates


def _narrow_by_words(sheet: Sheet, candidates: Candidates) -> Candidates:
    """Prefer the usual meanings of cells that are words, unless links between rows show otherwise."""
    linked = _with_links(candidates)
    as_episodes = candidates.get(STATE_REWARD_SEQUENCE)
    has_lettered_states = as_episodes is not None and all(name[0].isalpha() for name in as_episodes.names)
    if has_lettered_states and not sheet.is_list and sheet.widths.max() != 2:
        # `A, 0, B, 1` is a whole episode, unless the next line starts in B.
        candidates = _prefer(
            candidates, lambda columns: columns == STATE_REWARD_SEQUENCE or columns in linked
        )
    if np.isnan(sheet.column_numbers(1)).all():
        # A word in the second column is an action, unless the next row starts there.
        candidates = _prefer(candidates, lambda columns: columns[1] != "next_state" or columns in linked)
    return candidates


def _narrow_by_terminal_flags(candidates: Candidates) -> Candidates:
    """Among candidates with a terminal flag, prefer those whose rows are linked wherever it is false."""
    flagged = {columns for columns in candidates if not TERMINAL_FLAG_COLUMNS.isdisjoint(columns)}
    consistent = set()
    for columns in flagged:
        log = candidates[columns]
        min_links = _MIN_LINKS_WITH_ACTIONS if "action" in columns else _MIN_LINKS_WITHOUT_ACTIONS
        if count_links(columns, log) >= min_links and log.cut_count == 0:
            consistent.add(columns)
    if not consistent:
        return candidates
    return _prefer(candidates, lambda columns: columns not in flagged or columns in consistent)


def is_poor_fit(sheet: Sheet, columns: Columns, log: Written) -> bool:
    """Return whether a candidate is too doubtful to use without asking, even if it is the only one left."""
    if REPEAT in columns:
        return _looks_like_transition_log(sheet)
    has_named_actions = any(number(name) is None for name in log.action_names)
    return link_score(columns, log) < 0 and not has_named_actions


def _looks_like_transition_log(sheet: Sheet) -> bool:
    """Return whether some column mostly matches another column's next row, as a next state would."""
    width = sheet.widths.max(initial=0)
    if len(sheet) < _MIN_LOG_ROWS or width > _MAX_LOG_WIDTH or (sheet.widths != width).any():
        return False
    samples = [sheet.column(position)[:_LOG_SAMPLE_ROWS] for position in range(width)]
    for next_states, states in permutations(samples, 2):
        is_linked = next_states[:-1] == states[1:]
        changes = next_states[:-1] != next_states[1:]
        if np.mean(is_linked & changes) > 0.5:
            return True
    return False


def count_links(columns: Columns, log: Written) -> int:
    """Count the rows whose next-state cell leads to the row below. With no such column, there are none."""
    if "next_state" not in columns:
        return 0
    return int((log.ending == GOES_ON).sum())


def link_score(columns: Columns, log: Written) -> float:
    """Score a candidate from -1 to 1. Linked rows count for it, and episodes that are cut short against."""
    return (count_links(columns, log) - log.cut_count) / len(log.state)


def most_likely_first(candidates: Candidates) -> list[Columns]:
    """Sort by link score. Ties go to orders that begin with the state, and then to the common orders."""

    def rank(columns: Columns) -> tuple[float, bool, bool]:
        score = link_score(columns, candidates[columns])
        return -score, columns[0] != "state", columns not in _COMMON_ORDERS

    return sorted(candidates, key=rank)


def without_duplicates(candidates: Candidates) -> Candidates:
    """Drop each candidate that gives the same experience as an earlier one."""
    distinct: Candidates = {}
    for columns, log in candidates.items():
        if not any(_is_same_experience(log, earlier) for earlier in distinct.values()):
            distinct[columns] = log
    return distinct


def _is_same_experience(first: Written, second: Written) -> bool:
    """Return whether a learner would see no difference. The names of terminal states do not matter."""
    return (
        np.array_equal(first.reward, second.reward)
        and first.origin_names == second.origin_names
        and first.action_names == second.action_names
        and np.array_equal(first.state, second.state)
        and np.array_equal(first.action, second.action)
        and np.array_equal(first.ending == GOES_ON, second.ending == GOES_ON)
        and np.array_equal(first.is_cut, second.is_cut)
        and np.array_equal(first.next_state[first.is_cut], second.next_state[second.is_cut])
    )
