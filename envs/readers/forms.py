"""Deciding what a file holds (a world file, arrays, a map, a table or experience), and reading it."""

import gc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tdlab.envs.description import Description, Grid, Table
from tdlab.envs.readers.arrays import read_arrays
from tdlab.envs.readers.columns import (
    IGNORED,
    Columns,
    columns_in,
    describe_columns,
    marks_episode_ends,
    parse_columns_option,
    with_column,
)
from tdlab.envs.readers.episodes import WorldCheck, episode_readings
from tdlab.envs.readers.headers import (
    describe_ignored,
    explain_unclear_columns,
    header_columns,
    ignored_names,
)
from tdlab.envs.readers.legends import Legend
from tdlab.envs.readers.maps import MAX_MAP_CHARACTERS, map_readings, parse_map, read_map
from tdlab.envs.readers.nested import read_nested_sheet
from tdlab.envs.readers.readings import WORLD_FILES, AmbiguousError, Hints, Reading, choose_reading
from tdlab.envs.readers.rows import read_text_sheet
from tdlab.envs.readers.sheet import EMPTY_CELL, EPISODE_HEADING, MAX_TRANSITIONS, Sheet
from tdlab.envs.readers.symbol_grid import SymbolGrid
from tdlab.envs.readers.tables import is_unlabelled_matrix, matrix_labels, read_matrix, read_transition_table
from tdlab.envs.readers.world_files import is_world_file, read_world_file
from tdlab.envs.readers.written import PREVIEW_ROWS, Written
from tdlab.envs.world import GOES_ON
from tdlab.errors import InputError, at_line
from tdlab.words import plural

_HEADERLESS_TABLE_ORDERS = (
    ("state", "action", "next_state", "probability", "reward"),
    ("state", "action", "probability", "next_state", "reward"),
    ("state", "action", "probability", "next_state", "reward", "done"),
    ("state", "action", "next_state", "reward", "probability"),
)
_NOT_EPISODES = "It holds a world, and not episodes. Name it as the world, in place of --from."
_MAX_MAZE_SYMBOLS = 4  # A maze of numbers needs only a wall, a floor, a start and a goal.
_MAX_MAPS_OFFERED_WITH_LOGS = 2
_MAX_WORDS_SAMPLED = 1000


class DescribedWorld(NamedTuple):
    """A world's description, and the form that it was read in, where that is worth telling the user."""

    description: Description
    form: str = ""


@dataclass(frozen=True)
class _MapAttempt:
    """The result of trying to read a file as a map.

    `error` is what to report if the file turns out to be nothing else. `symbols` is None if the text could
    not even be split into cells. `problem` says why the `readings`, if any, are only guesses.
    """

    error: InputError
    symbols: SymbolGrid | None = None
    readings: Sequence[Reading[Grid]] = ()
    problem: str = ""


def read_world_or_episodes(text: str, hints: Hints, toml: bool = False) -> DescribedWorld | Written:
    """Read a file that the user named as the world. It may hold episodes instead, which imply a world."""
    if toml or is_world_file(text):
        return DescribedWorld(read_world_file(text, hints))
    if hints.legend:
        return DescribedWorld(read_map(text, hints))
    if hints.columns:
        sheet = _read_sheet(text, hints.columns)
        return _read_world_table(sheet, hints.columns) or _read_experience(sheet, hints.columns)
    if arrays := read_arrays(text):
        return DescribedWorld(*arrays)
    return _read_map_or_sheet(text, hints)


def read_episodes(text: str, columns: str = "", check: WorldCheck | None = None) -> Written:
    """Read a file that the user said holds experience.

    `columns` is the value of `--columns`. `check` rules out readings that the user's world cannot produce.
    """
    if is_world_file(text) or (not columns and read_arrays(text)):
        raise InputError(_NOT_EPISODES)
    sheet = _read_sheet(text, columns)
    could_be_world = not columns or "probability" in columns
    if could_be_world and _holds_world(sheet, columns):
        raise InputError(_NOT_EPISODES)
    return choose_reading(episode_readings(sheet, columns, check), explain_unclear_columns(sheet))


def _holds_world(sheet: Sheet, columns_option: str) -> bool:
    """Return whether a sheet that should be a log is really a table of transitions or a matrix."""
    with suppress(InputError):
        if _read_world_table(sheet, columns_option, expect_log=True):
            return True
    return bool(matrix_labels(sheet)) or is_unlabelled_matrix(sheet)


def _read_map_or_sheet(text: str, hints: Hints) -> DescribedWorld | Written:
    """Read a file as a map if it clearly is one, and otherwise as a table or experience."""
    as_map = _try_map(text, hints)
    if as_map.readings and as_map.readings[0].is_confident:
        return DescribedWorld(as_map.readings[0].result)
    if as_map.symbols and as_map.symbols.has_only_map_symbols and not as_map.readings:
        raise as_map.error

    try:
        sheet = _read_sheet(text)
    except InputError:
        if not as_map.readings:
            raise
        raise AmbiguousError(as_map.problem, as_map.readings) from None
    if world := _read_world_table(sheet):
        return world
    tables = _headerless_table_readings(sheet)
    if not tables and _is_clearly_experience(sheet):
        return _read_experience(sheet)
    raise _unidentified_file_error(sheet, as_map, tables)


def _try_map(text: str, hints: Hints) -> _MapAttempt:
    """Try to read the text as a map, and return any error instead of raising it."""
    fallback_error = InputError(
        f"It is too long for a map, and is no other form that is known. {WORLD_FILES}"
    )
    if len(text) > MAX_MAP_CHARACTERS:
        return _MapAttempt(fallback_error)
    symbols = None
    try:
        symbols = parse_map(text, hints)
        readings, problem = map_readings(symbols, hints)
    except InputError as error:
        return _MapAttempt(error, symbols)
    return _MapAttempt(fallback_error, symbols, readings, problem)


def _unidentified_file_error(sheet: Sheet, as_map: _MapAttempt, tables: list[Reading[Table]]) -> InputError:
    """Return the error for a file of no certain form. It offers every reading that fits, if any does."""
    logs: list[Reading[Written]] = []
    if not _words_are_all_map_symbols(sheet):
        with suppress(InputError):
            logs = episode_readings(sheet)

    if logs or tables:
        could_be_maze = as_map.symbols is not None and len(as_map.symbols.counts) <= _MAX_MAZE_SYMBOLS
        if could_be_maze and as_map.readings:
            maps = as_map.readings[:_MAX_MAPS_OFFERED_WITH_LOGS]
            return AmbiguousError(
                f"It could be a map, or experience. {as_map.problem}", [*tables, *maps, *logs]
            )
        return AmbiguousError(explain_unclear_columns(sheet), [*tables, *logs])
    if as_map.readings:
        return AmbiguousError(as_map.problem, as_map.readings)
    if as_map.symbols is None or as_map.symbols.looks_like_map:
        return as_map.error
    return InputError(
        f"It is not a map, a table of transitions or experience, in any form that is known. {WORLD_FILES}"
    )


def _read_sheet(text: str, columns_option: str = "") -> Sheet:
    """Split text into rows of cells. With `--columns`, a first row with no numbers is skipped."""
    if text.count("\n") > MAX_TRANSITIONS:
        raise InputError(f"It has over {MAX_TRANSITIONS:,} lines, which is the limit.")
    # The garbage collector would scan a long list's rows again and again, which doubles the time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        sheet = read_nested_sheet(text) or read_text_sheet(text)
    finally:
        if was_collecting:
            gc.enable()
    if columns_option and len(sheet) > 1 and np.isnan(sheet.numbers[sheet.first_row()]).all():
        return sheet.with_rows(np.arange(1, len(sheet)))
    return sheet


def _read_world_table(
    sheet: Sheet, columns_option: str = "", expect_log: bool = False
) -> DescribedWorld | None:
    """Read a sheet as a matrix or a table of transitions. Return None if it is neither.

    A log may have a probability column too, such as Gymnasium's info["prob"]. With `expect_log`, a sheet
    that could be either is taken to be a log.
    """
    if columns_option:
        columns = parse_columns_option(columns_option)
        if "probability" not in columns:
            return None
        return DescribedWorld(read_transition_table(sheet, columns), f"rows of {describe_columns(columns)}")

    if matrix_labels(sheet):
        return DescribedWorld(read_matrix(sheet), "a transition matrix, whose rewards are paid on leaving")
    if is_unlabelled_matrix(sheet):
        raise InputError(
            "It is a transition matrix with no rewards. Name its states along the top and down the side, "
            "and add a column named reward."
        )

    columns = header_columns(sheet)
    if "probability" not in columns or "next_state" not in columns:
        return None
    if not marks_episode_ends(columns) and not expect_log:
        _ask_about_possible_terminal_flag(sheet, columns)
    could_be_log = marks_episode_ends(columns) and "reward" in columns
    if could_be_log and (expect_log or "episode" in columns or "truncated" in columns):
        return None
    table = _read_table_unless_log(sheet, columns) if could_be_log else read_transition_table(sheet, columns)
    if table is None:
        return None
    ignored = describe_ignored(ignored_names(sheet, columns).values())
    return DescribedWorld(table, f"rows of {describe_columns(columns)}{ignored}")


def _ask_about_possible_terminal_flag(sheet: Sheet, columns: Columns) -> None:
    """Raise AmbiguousError if a column that is not recognised has booleans, since it may mean `done`."""
    for position in ignored_names(sheet, columns):
        if sheet.is_boolean_column(position) and sheet.read_booleans(position).any():
            orders = (with_column(columns, position, "done"), columns)
            readings = [_table_reading(read_transition_table(sheet, order), order) for order in orders]
            raise AmbiguousError(explain_unclear_columns(sheet), readings)


def _read_table_unless_log(sheet: Sheet, columns: Columns) -> Table | None:
    """Read a sheet that has both probabilities and terminal flags as a world, or return None for a log.

    A world's probabilities sum to 1, and a log's rows lead on to each other. If both hold, the user is asked.
    """
    try:
        table = read_transition_table(sheet, columns)
    except InputError:
        log = episode_readings(sheet)[0].result
        row_count = len(log.state)
        is_mostly_unlinked = row_count > 2 and log.cut_count >= row_count / 2
        if is_mostly_unlinked:  # It is no log either, so the table's error is the useful one.
            raise
        return None

    log_reading = episode_readings(sheet)[0]
    log = log_reading.result
    if log.cut_count > 0 or not (log.ending == GOES_ON).any():
        return table
    assert sheet.header
    reason = f"Line {sheet.header.line}: it could be a table of the world, or a log."
    raise AmbiguousError(reason, [_table_reading(table, columns), log_reading])


def _table_reading(table: Table, columns: Columns) -> Reading[Table]:
    """Wrap a table with the summary and preview that are shown when the user must choose."""
    summary = f"a world of {plural(len(table.transitions), 'transition')}"
    terminal_count = sum(outcome.ends for outcome in table.transitions)
    if terminal_count:
        summary += f", {terminal_count:,} marked as ends"
    preview = [
        f"{outcome.origin} by {outcome.action} to {outcome.to}: "
        f"chance {outcome.p:g}, reward {outcome.reward:g}"
        for outcome in table.transitions[:PREVIEW_ROWS]
    ]
    return Reading(table, Hints(columns=",".join(columns)), summary, preview)


def _headerless_table_readings(sheet: Sheet) -> list[Reading[Table]]:
    """Return a reading for each usual order of columns that makes a sheet with no header a valid world."""
    if sheet.header or not len(sheet):
        return []
    readings = []
    for columns in _HEADERLESS_TABLE_ORDERS:
        if (sheet.widths == len(columns)).all():
            with suppress(InputError):
                readings.append(_table_reading(read_transition_table(sheet, columns), columns))
    return readings


def _sample_words(sheet: Sheet) -> list[str]:
    """Return the first distinct cells that are neither numbers nor empty."""
    codes = sheet.distinct_codes(sheet.cells)
    is_word = np.isnan(sheet.numbers[codes]) & (codes != EMPTY_CELL)
    return [sheet.texts[code] for code in codes[is_word][:_MAX_WORDS_SAMPLED]]


def _words_are_all_map_symbols(sheet: Sheet) -> bool:
    """Return whether the sheet has words, and each is a standard map symbol such as S, G or #."""
    words = _sample_words(sheet)
    standard_legend = Legend()
    return bool(words) and all(standard_legend.cell_for(word) for word in words)


def _is_clearly_experience(sheet: Sheet) -> bool:
    """Return whether the sheet has something that no map has.

    That is a recognised column name, an episode heading, a boolean, or named states mixed with rewards.
    """
    if not len(sheet):
        return False
    if sheet.header:
        return any(column != IGNORED for column in columns_in(sheet.header.names))
    if (sheet.breaks == EPISODE_HEADING).any() and not sheet.is_list:
        return True
    if any(word.lower() in ("true", "false") for word in _sample_words(sheet)):
        return True

    numbers_per_row = np.add.reduceat(~np.isnan(sheet.numbers[sheet.cells]), sheet.starts)
    mixes_words_and_numbers = (numbers_per_row > 0) & (numbers_per_row <= (sheet.widths + 1) / 2)
    most_rows_mix = np.count_nonzero(mixes_words_and_numbers) > len(sheet) / 2
    rows_begin_with_words = np.isnan(sheet.column_numbers(0)).all()
    return bool(most_rows_mix and rows_begin_with_words) and not _words_are_all_map_symbols(sheet)


def _read_experience(sheet: Sheet, columns_option: str = "") -> Written:
    """Read experience from a file that was named as the world, unless it looks like a list of rules."""
    log = choose_reading(episode_readings(sheet, columns_option), explain_unclear_columns(sheet))
    if columns_option or not sheet.header or marks_episode_ends(columns_in(sheet.header.names)):
        return log
    pairs = log.state * (len(log.action_names) + 1) + log.action  # Each state-action pair gets one number.
    if log.cut_count > 0 and len(pairs) > 2 and len(np.unique(pairs)) == len(pairs):
        raise at_line(
            sheet.header.line,
            "no state and action appear twice, and the rows do not form continuous episodes. "
            "If they are the world's rules, add a column named probability. "
            "If they are samples, give the file with --from.",
        )
    return log
