"""Listing the ways in which a sheet can be read as recorded experience."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from tdlab.envs.readers.columns import (
    EPISODE_SEQUENCES,
    IGNORED,
    REPEAT,
    REQUIRED_COLUMNS,
    Columns,
    parse_columns_option,
)
from tdlab.envs.readers.headers import (
    explain_unclear_columns,
    header_candidates,
    header_columns,
    observation_follows_action,
    orders_completing_header,
)
from tdlab.envs.readers.plausibility import (
    Candidates,
    column_could_be,
    is_plausible,
    is_poor_fit,
    keep_best_supported,
    link_score,
    most_likely_first,
    without_duplicates,
)
from tdlab.envs.readers.readings import Hints, Reading
from tdlab.envs.readers.sheet import Sheet
from tdlab.envs.readers.written import Written, read_transitions
from tdlab.errors import InputError, LineError

# This raises InputError if the world that the user named cannot have produced the transitions.
type WorldCheck = Callable[[Written], object]

# A row with no header is assumed to be some counters, then a step, and then some flags.
_COUNTER_ORDERS = ("", "episode", "step", "episode step")
_STEP_ORDERS = (
    "state action next_state reward",
    "state action reward next_state",
    "state action reward",
    "state reward next_state",
    "state next_state reward",
    "state reward",
    "state action reward next_state -",
)
_FLAG_ORDERS = ("", "done", "terminated truncated")

_CLEAR_FAVOURITE_SCORE = 0.5
_MAX_RUNNERS_UP = 2


def episode_readings(
    sheet: Sheet, columns_option: str = "", check_world: WorldCheck | None = None
) -> list[Reading[Written]]:
    """Return the readings of a sheet as experience, the most likely first. Raise an error if none fits.

    The columns come from `--columns` if it was given, or else from the header, or else are guessed.
    """
    if columns_option:
        columns = _with_implied_repeat(sheet, parse_columns_option(columns_option))
        return [_make_reading(columns, read_transitions(sheet, columns), is_confident=True)]
    named_columns = header_columns(sheet)
    if REQUIRED_COLUMNS.issubset(named_columns):
        candidates = header_candidates(sheet)
        is_confident = not observation_follows_action(sheet, named_columns)
        return [_make_reading(columns, log, is_confident) for columns, log in reversed(candidates.items())]
    return _guess_readings(sheet, named_columns, check_world)


def _make_reading(columns: Columns, log: Written, is_confident: bool) -> Reading[Written]:
    return Reading(log, Hints(columns=",".join(columns)), log.summary, log.preview, is_confident)


def _with_implied_repeat(sheet: Sheet, columns: Columns) -> Columns:
    """Add the final `...` that the user left out, if some row holds at least two steps."""
    repeating = (*columns, REPEAT)
    if repeating in EPISODE_SEQUENCES and sheet.widths.max(initial=0) >= 2 * len(columns):
        return repeating
    return columns


def _guess_readings(
    sheet: Sheet, named_columns: Columns, check_world: WorldCheck | None
) -> list[Reading[Written]]:
    """Try the usual orders of columns, and return readings for those that the evidence supports best."""
    readable = _read_in_every_order(sheet, named_columns)
    plausible = {columns: log for columns, log in readable.items() if is_plausible(sheet, columns, log)}
    best = keep_best_supported(sheet, plausible)
    if check_world:
        candidates = _possible_in_world(best or readable, check_world)
        is_confident = not sheet.header
    elif sheet.header or all(is_poor_fit(sheet, columns, log) for columns, log in best.items()):
        candidates = plausible or readable
        is_confident = False
    else:
        candidates = best
        is_confident = True
    orders = _shortlist(without_duplicates(candidates))
    return [_make_reading(columns, candidates[columns], is_confident) for columns in orders]


def _read_in_every_order(sheet: Sheet, named_columns: Columns) -> Candidates:
    """Return the transitions for each order of columns that can be read. Raise an error if none can."""
    candidates: Candidates = {}
    errors = []
    for columns in _orders_to_try(sheet, named_columns):
        try:
            candidates[columns] = read_transitions(sheet, columns)
        except InputError as error:
            errors.append(error)
    if candidates:
        return candidates
    if sheet.header:
        raise InputError(explain_unclear_columns(sheet))
    if errors:
        raise _latest_in_file(errors)
    raise InputError("Its lists are too short to be steps. A step needs at least a state and a reward.")


def _orders_to_try(sheet: Sheet, named_columns: Columns) -> Iterator[Columns]:
    """Yield the orders of columns that suit the sheet's width and cells, and agree with its header."""
    if any(column != IGNORED for column in named_columns):
        yield from orders_completing_header(sheet, named_columns)
    else:
        for columns in EPISODE_SEQUENCES:
            cells_per_step = len(columns) - 1
            has_row_of_two_steps = sheet.widths.max(initial=0) >= 2 * cells_per_step
            if has_row_of_two_steps or not sheet.is_list:
                yield columns

    for parts in product(_COUNTER_ORDERS, _STEP_ORDERS, _FLAG_ORDERS):
        columns = tuple(" ".join(parts).split())
        fits_most_rows = np.count_nonzero(sheet.widths == len(columns)) > len(sheet) / 2
        pairs = zip(named_columns, columns, strict=False)
        agrees_with_header = all(named in (IGNORED, column) for named, column in pairs)
        if not (fits_most_rows and agrees_with_header):
            continue
        if all(column_could_be(sheet, position, column) for position, column in enumerate(columns)):
            yield columns


def _possible_in_world(candidates: Candidates, check_world: WorldCheck) -> Candidates:
    """Return the candidates that the world could have produced. Raise an error if there are none."""
    if len(candidates) == 1:
        return candidates  # It will be checked when it is used.
    possible = {}
    errors = []
    for columns in most_likely_first(candidates):
        log = candidates[columns]
        try:
            check_world(log)
        except InputError as error:
            error.args = (f"{error} The file was read as {log.how}; no other order of columns fits.",)
            errors.append(error)
        else:
            possible[columns] = log
    if not possible:
        raise _latest_in_file(errors)
    return possible


def _shortlist(candidates: Candidates) -> list[Columns]:
    """Rank the candidates. After a clear favourite, keep a few, preferring those with the state first."""
    favourite, *runners_up = most_likely_first(candidates)
    if link_score(favourite, candidates[favourite]) > _CLEAR_FAVOURITE_SCORE:
        state_first = [columns for columns in runners_up if columns[0] == "state"]
        runners_up = (state_first or runners_up)[:_MAX_RUNNERS_UP]
    return [favourite, *runners_up]


def _latest_in_file(errors: list[InputError]) -> InputError:
    """Return the error from the attempt that got furthest. One with no line, such as a size limit, wins."""
    return max(errors, key=lambda error: error.line if isinstance(error, LineError) else np.inf)
