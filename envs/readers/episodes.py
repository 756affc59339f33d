"""The readings of recorded experience: which orders of columns fit a sheet, and which of those make sense."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from tdlab.envs.readers.columns import (
    AND_SO_ON,
    SEQUENCES,
    SKIP,
    Columns,
    read_columns,
)
from tdlab.envs.readers.headers import doubt_about, header_readings, named_columns, with_the_missing
from tdlab.envs.readers.readings import Reading
from tdlab.envs.readers.sense import (
    by_likelihood,
    could_be,
    distinct_ones,
    evidence_for,
    is_doubtful,
    is_likely,
    reading_of,
    without_rivals_that_lose,
)
from tdlab.envs.readers.sheet import Sheet
from tdlab.envs.readers.written import Written, transitions
from tdlab.errors import InputError, LineError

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
Check = Callable[[Written], object]  # raises if a world cannot have given these transitions


def episode_readings(sheet: Sheet, given: str, check: Check | None = None) -> list[Reading[Written]]:
    """At least one, the likeliest first. If there is none, it raises the fault that was found furthest on."""
    if given:
        columns = _as_given(sheet, read_columns(given))
        return [reading_of(columns, transitions(sheet, columns))]
    named = named_columns(sheet)
    if {"state", "reward"} <= set(named):
        return header_readings(sheet)
    fitting: dict[Columns, Written] = {}
    faults: list[InputError] = []
    for columns in _orders(sheet, named):
        try:
            fitting[columns] = transitions(sheet, columns)
        except InputError as fault:
            faults.append(fault)
    if not fitting and sheet.header:
        raise InputError(doubt_about(sheet))
    if not fitting and not faults:
        raise InputError("Its lists are too short to be steps. A step needs at least a state and a reward.")
    if not fitting:
        raise _furthest(faults)
    likely = {columns: one for columns, one in fitting.items() if is_likely(sheet, columns, one)}
    sure = without_rivals_that_lose(sheet, likely)
    if check:
        sure = likely = _possible(sure or fitting, check)
    if sheet.header or (not check and is_doubtful(sheet, sure)):
        sure = {}
    found = distinct_ones(sure or likely or fitting)
    ranked = by_likelihood(found)
    if evidence_for(ranked[0], found[ranked[0]]) > 0.5:  # of the rest, list only the plainest
        ranked = ranked[:1] + ([c for c in ranked[1:] if c[0] == "state"] or ranked[1:])[:2]
    return [reading_of(columns, found[columns], bool(sure)) for columns in ranked]


def _as_given(sheet: Sheet, columns: Columns) -> Columns:
    """The dots may be left out, where a line plainly goes round the columns more than once."""
    repeats = (*columns, AND_SO_ON) in SEQUENCES and sheet.sizes.max(initial=0) >= 2 * len(columns)
    return (*columns, AND_SO_ON) if repeats else columns


def _orders(sheet: Sheet, named: Columns) -> Iterator[Columns]:
    """Those that have the sheet's shape, and agree with any names in its header."""
    widest = int(sheet.sizes.max(initial=0))
    if set(named) - {SKIP}:
        yield from with_the_missing(sheet, named)
    else:
        yield from (columns for columns in SEQUENCES if not (sheet.listed and widest < 2 * len(columns) - 2))
    for parts in product(COUNTERS, STEPS, FLAGS):
        columns = tuple(" ".join(parts).split())
        usual = 2 * np.count_nonzero(sheet.sizes == len(columns)) > len(sheet)
        agrees = all(name in (SKIP, column) for name, column in zip(named, columns, strict=False))
        if usual and agrees and all(could_be(sheet, at, column) for at, column in enumerate(columns)):
            yield columns


def _possible(readings: dict[Columns, Written], check: Check) -> dict[Columns, Written]:
    if len(readings) == 1:
        return readings  # and it is checked when it is used
    possible, faults = {}, []
    for columns in by_likelihood(readings):
        try:
            check(readings[columns])
            possible[columns] = readings[columns]
        except InputError as fault:
            fault.args = (f"{fault} That is as {readings[columns].how}; no other reading fits either.",)
            faults.append(fault)
    if not possible:
        raise _furthest(faults)
    return possible


def _furthest(faults: list[InputError]) -> InputError:
    """A limit that was passed holds for the whole file."""
    return max(faults, key=lambda fault: fault.line if isinstance(fault, LineError) else np.inf)
