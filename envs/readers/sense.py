"""What speaks for one reading of some experience, and against another."""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from tdlab.envs.readers.columns import (
    AND_SO_ON,
    SAY_ENDS,
    SEQUENCES,
    SKIP,
    Columns,
)
from tdlab.envs.readers.readings import Hints, Reading
from tdlab.envs.readers.sheet import BLANK, HEADING, Sheet
from tdlab.envs.readers.written import UNSAID, Written
from tdlab.envs.world import GOES_ON, MAX_ACTIONS, Flags, Ints
from tdlab.options import number

COMMONEST = (("state", "action", "reward"), ("state", "action", "reward", "next_state"), SEQUENCES[0])
END_NAMES = {"end", "(end)", "terminal", "t", "x", "done", "none"}


def could_be(sheet: Sheet, at: int, column: str) -> bool:
    """Whether these cells count, or are flags, as such a column's would."""
    codes = sheet.column(at)
    numbers = sheet.numbers[codes]
    rises = np.diff(numbers)
    if column == "episode":
        return bool((rises >= 0).all() and (rises == 0).any() and (rises > 0).any() and numbers[0] in (0, 1))
    if column == "step":
        return bool(
            numbers[0] in (0, 1) and (rises == 1).any() and ((rises == 1) | (numbers[1:] == numbers[0])).all()
        )
    flags = sheet.truths[codes]
    if column == "done" and not (flags > 0).any() and not np.isnan(numbers).all():
        return False  # a column of zeros could be anything
    return column not in SAY_ENDS or 2 * int((flags >= 0).sum()) > len(sheet)


def could_name_episodes(sheet: Sheet, at: int) -> bool:
    """Whether it has names or whole numbers that never come back."""
    codes = sheet.column(at)
    runs = 1 + np.count_nonzero(codes[1:] != codes[:-1])
    return runs == len(sheet.distinct(codes)) and not (sheet.numbers[codes] % 1 > 0).any()


def is_likely(sheet: Sheet, columns: Columns, written: Written) -> bool:
    """Whether each kind of cell is as people write it."""
    states, actions = _Kinds(written.names), _Kinds(written.action_names)
    if states.fractions or states.truths or actions.fractions or actions.truths:
        return False
    if actions.words and (actions.numbers or actions.words <= END_NAMES or actions.words <= states.words):
        return False
    if not (actions.numbers <= set(range(MAX_ACTIONS)) or actions.numbers <= {-1, 0, 1}):
        return False
    if states.numbers and not _Kinds(written.left).numbers:
        return False  # named states do not lead to numbered ones
    if AND_SO_ON in columns:  # with actions, either every line names its last state or none does
        return "action" not in columns or (len(set(sheet.sizes % 3)) == 1 and sheet.sizes.max() != 4)
    if (sheet.sizes != len(columns)).any():
        return False
    if SKIP in columns and not sheet.header:  # the next action
        follows = sheet.column(columns.index(SKIP))[:-1] == sheet.column(columns.index("action"))[1:]
        return bool(follows[written.ending[:-1] == GOES_ON].all())
    return True


class _Kinds:
    """Some names, sorted into numbers and words."""

    def __init__(self, names: list[str]) -> None:

        values = {name.casefold(): None if name[:1] in "([" else number(name) for name in names}
        self.words = {name for name, value in values.items() if value is None}
        self.numbers = {value for value in values.values() if value is not None}
        self.fractions = any(value % 1 for value in self.numbers)
        self.truths = bool(self.words & {"true", "false"})


def without_rivals_that_lose(sheet: Sheet, readings: dict[Columns, Written]) -> dict[Columns, Written]:
    """Where the layout of the file, or its own flags, speak for some readings against the others."""

    def prefer(wanted: Callable[[Columns], bool]) -> None:
        nonlocal readings
        readings = {columns: one for columns, one in readings.items() if wanted(columns)} or readings

    def joins(columns: Columns) -> int:
        return joins_in(columns, readings[columns])

    headings, blanks = sheet.before == HEADING, sheet.before[1:] == BLANK
    if headings.any() and not headings[1:].all():  # so a line is not an episode
        prefer(lambda columns: AND_SO_ON not in columns)
        if not sheet.listed and any(joins(columns) for columns in readings if not SAY_ENDS & set(columns)):
            prefer(lambda columns: not SAY_ENDS & set(columns) or joins(columns) > 0)
    elif sheet.sizes.max() == 2 and blanks.sum() in (0, len(blanks)):  # `A, 0` and `B, 1` are two episodes
        prefer(lambda columns: AND_SO_ON in columns)
    lettered = SEQUENCES[0] in readings and all(name[0].isalpha() for name in readings[SEQUENCES[0]].names)
    if lettered and not sheet.listed:  # `A, 0, B, 1` is an episode, unless the next line starts in B
        prefer(lambda columns: columns == SEQUENCES[0] or joins(columns) > 0 or sheet.sizes.max() == 2)
    if np.isnan(sheet.numbers[sheet.column(1)]).all():  # an action, unless the next row starts there
        prefer(lambda columns: columns[1] != "next_state" or joins(columns) > 0)
    flagged = [columns for columns in readings if {"done", "terminated"} & set(columns)]
    whole = [
        columns
        for columns in flagged
        # With no action column, a few actions may pass for next states by chance.
        if joins(columns) > (1 if "action" in columns else 7) and not readings[columns].cut[:-1].any()
    ]
    if whole:  # every row leads to the next, except where it says that it does not
        prefer(lambda columns: columns not in flagged or columns in whole)
    return readings


def is_doubtful(sheet: Sheet, readings: dict[Columns, Written]) -> bool:
    """Whether all that fits is a poor fit: rows that do not join up, or episodes in what may be a log."""
    return all(
        _is_a_chain(sheet)
        if AND_SO_ON in columns
        else evidence_for(columns, written) < 0 and not _is_named(written)
        for columns, written in readings.items()
    )


def _is_named(written: Written) -> bool:
    return any(number(name) is None for name in written.action_names)


def _is_a_chain(sheet: Sheet) -> bool:
    """Whether one column mostly has what another has in the next row, as in a log of some unusual order."""
    if len(sheet) < 4 or not sheet.sizes.min() == sheet.sizes.max() <= 12:
        return False
    columns = [sheet.column(at)[:1000] for at in range(sheet.sizes[0])]
    return any(
        np.mean((one[:-1] == other[1:]) & (one[:-1] != one[1:])) > 0.5
        for one, other in permutations(columns, 2)
    )


def joins_in(columns: Columns, written: Written) -> int:
    """How many rows lead to where the next one starts."""
    return int((written.ending == GOES_ON).sum()) if "next_state" in columns else 0


def evidence_for(columns: Columns, written: Written) -> float:
    """Rows that join up speak for a reading, and episodes that are cut short against it."""
    return (joins_in(columns, written) - int(written.cut[:-1].sum())) / len(written.state)


def by_likelihood(readings: dict[Columns, Written]) -> list[Columns]:
    def rank(columns: Columns) -> tuple[float, bool, bool]:
        return -evidence_for(columns, readings[columns]), columns[0] != "state", columns not in COMMONEST

    return sorted(readings, key=rank)


def distinct_ones(readings: dict[Columns, Written]) -> dict[Columns, Written]:
    """Without those that come to the same as an earlier one."""

    def same(one: Written, other: Written) -> bool:
        def facts(w: Written) -> tuple[Ints | Flags, ...]:
            return w.state, w.action, w.ending == GOES_ON, w.cut, np.where(w.cut, w.next_state, UNSAID)

        return (
            np.array_equal(one.reward, other.reward)
            and (one.left, one.action_names) == (other.left, other.action_names)
            and all(map(np.array_equal, facts(one), facts(other), strict=False))
        )

    kept: dict[Columns, Written] = {}
    for columns, written in readings.items():
        if not any(same(written, other) for other in kept.values()):
            kept[columns] = written
    return kept


def reading_of(columns: Columns, written: Written, sure: bool = True) -> Reading[Written]:
    return Reading(written, Hints(columns=",".join(columns)), written.summary, written.preview, sure)
