"""What a file is: each form's reader is tried, and the one rule decides between those that fit."""

import gc
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tdlab.envs.description import Description, Table
from tdlab.envs.readers.arrays import read_arrays
from tdlab.envs.readers.columns import SAY_ENDS, SKIP, Columns, columns_in, in_words, read_columns
from tdlab.envs.readers.episodes import Check, episode_readings
from tdlab.envs.readers.headers import doubt_about, leaving_out, named_columns, strange_in
from tdlab.envs.readers.legends import Legend
from tdlab.envs.readers.maps import MAX_MAP_TEXT, Map
from tdlab.envs.readers.nested import nested_sheet
from tdlab.envs.readers.readings import WORLD_FILES, AmbiguousError, Hints, Reading, choose
from tdlab.envs.readers.rows import typed_sheet
from tdlab.envs.readers.sheet import EMPTY, HEADING, MAX_TRANSITIONS, Sheet
from tdlab.envs.readers.tables import is_bare_matrix, matrix_labels, read_matrix, read_transitions
from tdlab.envs.readers.world_files import is_world_file, read_world_file
from tdlab.envs.readers.written import Written
from tdlab.envs.world import GOES_ON
from tdlab.errors import InputError, at_line
from tdlab.words import plural

TABLE_ORDERS = (
    "state action next_state probability reward",
    "state action probability next_state reward",
    "state action probability next_state reward done",
    "state action next_state reward probability",
)
NOT_EPISODES = "It holds a world, and not episodes. Name it as the world, in place of --from."


class Described(NamedTuple):
    description: Description
    form: str = ""  # what it was read as, where that is not plain


def read_any(text: str, hints: Hints, toml: bool = False) -> Described | Written:
    """A file that is named as the world. It may also hold episodes, which then make a world of their own."""
    if toml or is_world_file(text):
        return Described(read_world_file(text, hints))
    if hints.legend:
        return Described(choose(*Map(text, hints).readings()))
    if not hints.columns and (arrays := read_arrays(text)):
        return Described(*arrays)
    drawn, maps, doubt, fault = _as_map(text, hints)
    if maps and maps[0].sure:
        return Described(maps[0].result)
    if drawn and drawn.has_symbols and not maps:
        raise fault
    try:
        sheet = _sheet(text, hints.columns)
    except InputError:
        if not maps:
            raise
        raise AmbiguousError(doubt, maps) from None
    if found := _as_table(sheet, hints.columns):
        return found
    tables = [] if hints.columns else _bare_tables(sheet)
    if hints.columns or (_is_plainly_experience(sheet) and not tables):
        return _as_episodes_alone(sheet, hints.columns)
    try:
        logs = [] if _has_only_map_letters(sheet) else episode_readings(sheet, "")
    except InputError:
        logs = []
    if logs or tables:
        maps = maps[:2] if drawn and drawn.kinds <= 4 else []  # a maze of numbers needs no more
        doubt = f"It could be a map, or experience. {doubt}" if maps else doubt_about(sheet)
    if maps or logs or tables:
        raise AmbiguousError(doubt, [*tables, *maps, *logs])
    if drawn is None or drawn.is_plausible:
        raise fault
    raise InputError(
        f"It is not a map, a table of transitions or experience, in any form that is known. {WORLD_FILES}"
    )


def read_episodes(text: str, columns: str = "", check: Check | None = None) -> Written:
    """A file that is said to hold experience."""
    if is_world_file(text) or (not columns and read_arrays(text)):
        raise InputError(NOT_EPISODES)
    sheet = _sheet(text, columns)
    if "probability" in columns or not columns:
        try:
            world = _as_table(sheet, columns, is_log=True)
        except InputError:
            world = None
        if world or matrix_labels(sheet) or is_bare_matrix(sheet):
            raise InputError(NOT_EPISODES)
    return choose(episode_readings(sheet, columns, check), doubt_about(sheet))


def _as_map(text: str, hints: Hints) -> tuple[Map | None, list[Reading[Description]], str, InputError]:
    drawn, fault = (
        None,
        InputError(f"It is too long for a map, and is no other form that is known. {WORLD_FILES}"),
    )
    if hints.columns or len(text) > MAX_MAP_TEXT:
        return drawn, [], "", fault
    try:
        drawn = Map(text, hints)
        readings, doubt = drawn.readings()
    except InputError as error:
        return drawn, [], "", error
    return drawn, [*readings], doubt, fault


def _sheet(text: str, columns: str) -> Sheet:
    """With `columns` given, a first row that has no number is a header, whatever its words."""
    sheet = _rows(text)
    if columns and len(sheet) > 1 and np.isnan(sheet.numbers[sheet.cells[: sheet.sizes[0]]]).all():
        return sheet.with_rows(np.arange(1, len(sheet)))
    return sheet


def _rows(text: str) -> Sheet:
    if text.count("\n") > MAX_TRANSITIONS:
        raise InputError(f"It has over {MAX_TRANSITIONS:,} lines, which is the limit.")
    collecting = gc.isenabled()
    gc.disable()  # it would go through a long list's rows again and again, and double the time
    try:
        return nested_sheet(text) or typed_sheet(text)
    finally:
        if collecting:
            gc.enable()


def _as_table(sheet: Sheet, given: str, is_log: bool = False) -> Described | None:
    """A log may have a probability too, such as Gymnasium's info["prob"], so it must be told from a table."""
    if not given and matrix_labels(sheet):
        return Described(read_matrix(sheet), "a transition matrix, whose rewards are paid on leaving")
    if not given and is_bare_matrix(sheet):
        raise InputError(
            "It is a transition matrix with no rewards. Name its states along the top and down the side, "
            "and add a column named reward."
        )
    columns = read_columns(given) if given else named_columns(sheet)
    if "probability" not in columns or ("next_state" not in columns and not given):
        return None
    strange = {} if given else strange_in(sheet, columns)
    form = f"rows of {in_words(columns)}{leaving_out([*strange.values()])}"
    for at in () if SAY_ENDS & set(columns) or is_log else strange:
        if (sheet.truths[sheet.column(at)] >= 0).all() and sheet.flags(at).any():
            ways = (*columns[:at], "done", *columns[at + 1 :]), columns
            raise AmbiguousError(
                doubt_about(sheet), [_as_world(read_transitions(sheet, way), way) for way in ways]
            )
    if given or not SAY_ENDS & set(columns) or "reward" not in columns:
        return Described(read_transitions(sheet, columns), form)
    if is_log or {"episode", "truncated"} & set(columns):
        return None
    try:
        table = read_transitions(sheet, columns)
    except InputError:
        if _is_mostly_cut(episode_readings(sheet, "")[0].result):
            raise
        return None
    log = episode_readings(sheet, "")[0]
    if log.result.cut[:-1].any() or not any(log.result.ending == GOES_ON):
        return Described(table, form)
    assert sheet.header
    doubt = f"Line {sheet.header.line}: it could be a table of the world, or a log."
    raise AmbiguousError(doubt, [_as_world(table, columns), log])


def _as_world(table: Table, columns: Columns) -> Reading[Table]:
    outcomes = table.transitions
    ending = sum(outcome.ends for outcome in outcomes)
    summary = f"a world of {plural(len(outcomes), 'transition')}" + (
        f", {ending:,} marked as ends" if ending else ""
    )
    preview = [
        f"{o.origin} by {o.action} to {o.to}: chance {o.p:g}, reward {o.reward:g}" for o in outcomes[:5]
    ]
    return Reading(table, Hints(columns=",".join(columns)), summary, preview)


def _bare_tables(sheet: Sheet) -> list[Reading[Table]]:
    """With no header: each order in which the probabilities sum to 1."""
    found = []
    for order in () if sheet.header or not len(sheet) else TABLE_ORDERS:
        if (sheet.sizes == len(columns := tuple(order.split()))).all():
            with suppress(InputError):
                found.append(_as_world(read_transitions(sheet, columns), columns))
    return found


def _words(sheet: Sheet) -> list[str]:
    """The first of its cells that are not numbers."""
    codes = sheet.distinct(sheet.cells)
    return [sheet.texts[code] for code in codes[np.isnan(sheet.numbers[codes]) & (codes != EMPTY)][:1000]]


def _has_only_map_letters(sheet: Sheet) -> bool:
    return bool(words := _words(sheet)) and all(map(Legend().cell, words))


def _is_plainly_experience(sheet: Sheet) -> bool:
    """It has a header or headings; or it goes from named states, by turns with rewards, as no map does."""
    if not len(sheet):
        return False
    if sheet.header:
        return set(columns_in(sheet.header.names)) != {SKIP}
    if (sheet.before == HEADING).any() and not sheet.listed:
        return True
    if {"true", "false"} & {word.lower() for word in _words(sheet)}:
        return True
    numbers = np.add.reduceat(~np.isnan(sheet.numbers[sheet.cells]), sheet.starts)
    by_turns = 2 * np.count_nonzero((numbers > 0) & (2 * numbers <= sheet.sizes + 1)) > len(sheet)
    named = np.isnan(sheet.numbers[sheet.column(0)]).all()
    return bool(by_turns and named) and not _has_only_map_letters(sheet)


def _as_episodes_alone(sheet: Sheet, given: str) -> Written:
    written = choose(episode_readings(sheet, given), doubt_about(sheet))
    if not given and sheet.header and not SAY_ENDS & set(columns_in(sheet.header.names)):
        pairs = written.state * (len(written.action_names) + 1) + written.action
        if written.cut[:-1].any() and len(np.unique(pairs)) == len(pairs) > 2:
            raise at_line(
                sheet.header.line,
                "each move is here once, and they do not join up. If they are the world's rules, "
                "add a column named probability. If they are samples, give the file with --from.",
            )
    return written


def _is_mostly_cut(written: Written) -> bool:
    return 2 * int(written.cut[:-1].sum()) >= len(written.cut) > 2
