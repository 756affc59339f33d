"""The readings of recorded experience: which orders of columns fit a sheet, and which of those make sense."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from tdlab.envs.readers.columns import (
    AND_SO_ON,
    SAY_ENDS,
    SEQUENCES,
    SKIP,
    Columns,
    columns_in,
    read_columns,
)
from tdlab.envs.readers.readings import Hints, Reading
from tdlab.envs.readers.sheet import BLANK, HEADING, Sheet
from tdlab.envs.readers.written import UNSAID, Written, transitions
from tdlab.envs.world import GOES_ON, MOST_ACTIONS, Flags, Ints
from tdlab.errors import InputError, LineError, quote
from tdlab.options import number

# A row with no header is taken to be one of each of these, side by side.
COUNTERS = ("", "episode", "step", "episode step")
STEPS = (
    "state action next_state reward",
    "state action reward next_state",
    "state action reward",
    "state reward next_state",
    "state next_state reward",
    "state reward",
    "state action reward next_state -",
)
FLAGS = ("", "done", "terminated truncated")
COMMONEST = (("state", "action", "reward"), ("state", "action", "reward", "next_state"), SEQUENCES[0])
END_NAMES = {"end", "(end)", "terminal", "t", "x", "done", "none"}
Check = Callable[[Written], object]  # raises if a world cannot have given these transitions


def episode_readings(sheet: Sheet, given: str, check: Check | None = None) -> list[Reading[Written]]:
    """At least one, the likeliest first. If there is none, it raises the fault that was found furthest on."""
    if given:
        columns = _as_given(sheet, read_columns(given))
        return [_reading(columns, transitions(sheet, columns))]
    named = _named_columns(sheet)
    if {"state", "reward"} <= set(named):
        return _by_header(sheet, named)
    fitting: dict[Columns, Written] = {}
    faults: list[InputError] = []
    for columns in _orders(sheet, named):
        try:
            fitting[columns] = transitions(sheet, columns)
        except InputError as fault:
            faults.append(fault)
    if not fitting:
        raise _furthest(faults)
    likely = {columns: one for columns, one in fitting.items() if _is_likely(sheet, columns, one)}
    sure = _without_rivals_that_lose(sheet, likely)
    if check:
        sure = likely = _possible(sure or fitting, check)
    if sheet.header or (not check and _is_doubtful(sheet, sure)):
        sure = {}
    found = _distinct(sure or likely or fitting)
    ranked = _ranked(found)
    if _evidence(ranked[0], found[ranked[0]]) > 0.5:  # of the rest, list only the plainest
        ranked = ranked[:1] + ([c for c in ranked[1:] if c[0] == "state"] or ranked[1:])[:2]
    return [_reading(columns, found[columns], bool(sure)) for columns in ranked]


def doubt_about(sheet: Sheet) -> str:
    if not sheet.header:
        return "It has no header to say what its cells are."
    line, names = sheet.header
    named = _named_columns(sheet)
    if not {"state", "reward"} <= set(named):
        return f"Line {line}: this looks like a header, but it does not name both state and reward."
    strange = [
        quote(name) for name, column in zip(names, named, strict=True) if column == SKIP and name.strip()
    ]
    return f"Line {line}: {' or '.join(strange[:3])} is not a known column, and may say where episodes end."


def _named_columns(sheet: Sheet) -> Columns:
    """A `t` that is only ever 0 or 1 may be a time, or may mean terminal."""
    names = sheet.header.names if sheet.header else []
    return tuple(
        SKIP if name.strip().lower() == "t" and (sheet.truths[sheet.column(at)] >= 0).all() else column
        for at, (name, column) in enumerate(zip(names, columns_in(names), strict=True))
    )


def _as_given(sheet: Sheet, columns: Columns) -> Columns:
    """The dots may be left out, where a line plainly goes round the columns more than once."""
    repeats = (*columns, AND_SO_ON) in SEQUENCES and sheet.sizes.max(initial=0) >= 2 * len(columns)
    return (*columns, AND_SO_ON) if repeats else columns


def _by_header(sheet: Sheet, named: Columns) -> list[Reading[Written]]:
    """A column that is not known is left out, unless it could be what says where episodes end."""
    assert sheet.header
    columns = tuple(SKIP if column == "probability" else column for column in named)
    plain = transitions(sheet, columns)
    strange = [at for at, name in enumerate(sheet.header.names) if columns[at] == SKIP and name.strip()]
    if strange and not sheet.exact:
        ignored = ", ".join(quote(sheet.header.names[at]) for at in strange[:3]) + ", ..." * (
            len(strange) > 3
        )
        plain = replace(plain, how=f"{plain.how}, leaving out {ignored}")
    found = {columns: plain}
    for at, column in product(strange[:20], ("next_state", "done", "episode", "step")):
        other = (*columns[:at], column, *columns[at + 1 :])
        fits = _could_name_episodes(sheet, at) if column == "episode" else _could_be(sheet, at, column)
        if fits and column not in columns and not SAY_ENDS & set(columns):
            try:
                written = transitions(sheet, other)
            except InputError:
                continue
            if _evidence(other, written) >= 0 and (column != "next_state" or _joins(other, written)):
                found[other] = written
    found = _distinct(found)
    return [_reading(columns, found[columns]) for columns in reversed(found)]


def _orders(sheet: Sheet, named: Columns) -> Iterator[Columns]:
    """Those that have the sheet's shape, and agree with any names in its header."""
    widest = int(sheet.sizes.max(initial=0))
    yield from (columns for columns in SEQUENCES if not (sheet.listed and widest < 2 * len(columns) - 2))
    for parts in product(COUNTERS, STEPS, FLAGS):
        columns = tuple(" ".join(parts).split())
        usual = 2 * np.count_nonzero(sheet.sizes == len(columns)) > len(sheet)
        agrees = all(name in (SKIP, column) for name, column in zip(named, columns, strict=False))
        if usual and agrees and all(_could_be(sheet, at, column) for at, column in enumerate(columns)):
            yield columns


def _could_be(sheet: Sheet, at: int, column: str) -> bool:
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


def _could_name_episodes(sheet: Sheet, at: int) -> bool:
    """Whether it has names or whole numbers that never come back."""
    codes = sheet.column(at)
    runs = 1 + np.count_nonzero(codes[1:] != codes[:-1])
    return runs == len(sheet.distinct(codes)) and not (sheet.numbers[codes] % 1 > 0).any()


def _is_likely(sheet: Sheet, columns: Columns, written: Written) -> bool:
    """Whether each kind of cell is as people write it."""
    states, actions = _Kinds(written.names), _Kinds(written.action_names)
    if states.fractions or states.truths or actions.fractions or actions.truths:
        return False
    if actions.words and (actions.numbers or actions.words <= END_NAMES or actions.words <= states.words):
        return False
    if not all(0 <= action < MOST_ACTIONS for action in actions.numbers) and not actions.numbers <= {
        -1,
        0,
        1,
    }:
        return False
    if states.numbers and not _Kinds(written.left).numbers:
        return False  # named states do not lead to numbered ones
    if AND_SO_ON in columns:  # with actions, either every line names its last state or none does
        return "action" not in columns or (len(set(sheet.sizes % 3)) == 1 and sheet.sizes.max() != 4)
    if (sheet.sizes != len(columns)).any():
        return False
    if SKIP in columns:  # the next action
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


def _possible(readings: dict[Columns, Written], check: Check) -> dict[Columns, Written]:
    if len(readings) == 1:
        return readings  # and it is checked when it is used
    possible, faults = {}, []
    for columns in _ranked(readings):
        try:
            check(readings[columns])
            possible[columns] = readings[columns]
        except InputError as fault:
            fault.args = (f"{fault} That is as {readings[columns].how}; no other reading fits either.",)
            faults.append(fault)
    if not possible:
        raise _furthest(faults)
    return possible


def _without_rivals_that_lose(sheet: Sheet, readings: dict[Columns, Written]) -> dict[Columns, Written]:
    """Where the layout of the file, or its own flags, speak for some readings against the others."""

    def prefer(wanted: Callable[[Columns], bool]) -> None:
        nonlocal readings
        readings = {columns: one for columns, one in readings.items() if wanted(columns)} or readings

    def joins(columns: Columns) -> int:
        return _joins(columns, readings[columns])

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


def _is_doubtful(sheet: Sheet, readings: dict[Columns, Written]) -> bool:
    """Whether all that fits is a poor fit: rows that do not join up, or episodes in what may be a log."""
    return all(
        _is_a_chain(sheet)
        if AND_SO_ON in columns
        else _evidence(columns, written) < 0 and not _is_named(written)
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


def _joins(columns: Columns, written: Written) -> int:
    """How many rows lead to where the next one starts."""
    return int((written.ending == GOES_ON).sum()) if "next_state" in columns else 0


def _evidence(columns: Columns, written: Written) -> float:
    """Rows that join up speak for a reading, and episodes that are cut short against it."""
    return (_joins(columns, written) - int(written.cut[:-1].sum())) / len(written.state)


def _ranked(readings: dict[Columns, Written]) -> list[Columns]:
    def rank(columns: Columns) -> tuple[float, bool, bool]:
        return -_evidence(columns, readings[columns]), columns[0] != "state", columns not in COMMONEST

    return sorted(readings, key=rank)


def _distinct(readings: dict[Columns, Written]) -> dict[Columns, Written]:
    """Without those that come to the same as an earlier one."""

    def same(one: Written, other: Written) -> bool:
        def facts(w: Written) -> tuple[Ints | Flags, ...]:
            return w.state, w.action, w.ending == GOES_ON, w.cut, np.where(w.cut, w.next_state, UNSAID)

        return (
            np.array_equal(one.reward, other.reward)
            and (one.left, one.action_names) == (other.left, other.action_names)
            and all(map(np.array_equal, facts(one), facts(other)))
        )

    kept: dict[Columns, Written] = {}
    for columns, written in readings.items():
        if not any(same(written, other) for other in kept.values()):
            kept[columns] = written
    return kept


def _furthest(faults: list[InputError]) -> InputError:
    """A limit that was passed holds for the whole file."""
    return max(faults, key=lambda fault: fault.line if isinstance(fault, LineError) else np.inf)


def _reading(columns: Columns, written: Written, sure: bool = True) -> Reading[Written]:
    return Reading(written, Hints(columns=",".join(columns)), written.summary, written.preview, sure)
