"""Interpreting a log's header, including any columns whose names are not recognised."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np

from tdlab.envs.readers.columns import IGNORED, Columns, columns_in, marks_episode_ends, with_column
from tdlab.envs.readers.plausibility import (
    Candidates,
    column_could_be,
    could_identify_episodes,
    count_links,
    link_score,
    without_duplicates,
)
from tdlab.envs.readers.sheet import Sheet
from tdlab.envs.readers.written import read_transitions
from tdlab.errors import InputError, quote

_MAX_NAMES_QUOTED = 3
# These limit the number of unrecognised columns that are tried as an optional or a required column.
_MAX_TRIED_AS_OPTIONAL = 20
_MAX_TRIED_AS_REQUIRED = 6


def header_columns(sheet: Sheet) -> Columns:
    """Return the columns that the sheet's header names, or none if it has no header.

    A column called `t` may be a time step, a transition probability or a terminal flag, so its cells decide.
    """
    names = [name.strip() for name in sheet.header_names]
    columns = list(columns_in(names))
    for position, name in enumerate(names):
        if name.lower() != "t" or columns[position] != "step":
            continue
        numbers = sheet.column_numbers(position)
        could_be_probabilities = ((numbers > 0) & (numbers <= 1)).all()
        if could_be_probabilities and "next_state" in columns and "probability" not in columns:
            is_probability = name == "T" or (numbers < 1).any()
            columns[position] = "probability" if is_probability else IGNORED
        elif sheet.is_boolean_column(position):
            columns[position] = IGNORED
    return tuple(columns)


def ignored_names(sheet: Sheet, columns: Columns) -> dict[int, str]:
    """Return, by position, the names in the header whose columns are not read."""
    return {
        position: name
        for position, name in enumerate(sheet.header_names)
        if columns[position] == IGNORED and name.strip()
    }


def describe_ignored(names: Iterable[str]) -> str:
    """Return a clause such as `, leaving out 'info'`, or an empty string if there are no names."""
    quoted = [quote(name) for name in names]
    if not quoted:
        return ""
    if len(quoted) > _MAX_NAMES_QUOTED:
        quoted = [*quoted[:_MAX_NAMES_QUOTED], "..."]
    return f", leaving out {', '.join(quoted)}"


def explain_unclear_columns(sheet: Sheet) -> str:
    """Return a sentence that tells the user why the sheet's columns could not be identified."""
    if not sheet.header:
        return "It has no header to say what its cells are."
    line = sheet.header.line
    columns = header_columns(sheet)
    if missing := _missing_required_columns(columns):
        return f"Line {line}: this looks like a header, but it names no {' and no '.join(missing)}."
    if observation_follows_action(sheet, columns):
        return (
            f"Line {line}: the observation stands after the action, as env.step returns it, so it may be "
            "the state that was reached. If it is, the log needs the state before each step as well."
        )
    names = list(ignored_names(sheet, columns).values())[:_MAX_NAMES_QUOTED]
    unrecognised = " or ".join(map(quote, names))
    return f"Line {line}: {unrecognised} is not a known column, and may change how the rest are read."


def _missing_required_columns(columns: Columns) -> list[str]:
    return [column for column in ("state", "reward") if column not in columns]


def observation_follows_action(sheet: Sheet, columns: Columns) -> bool:
    """Return whether the header runs `action, obs, reward`, where `obs` may really be the next state."""
    position = columns.index("state")
    is_called_observation = sheet.header_names[position].strip().lower().startswith("obs")
    is_between_action_and_reward = "action" in columns[:position] and "reward" in columns[position:]
    return is_called_observation and is_between_action_and_reward and "next_state" not in columns


def header_candidates(sheet: Sheet) -> Candidates:
    """Return the ways to read a log whose header names a state and a reward.

    The first ignores every unrecognised column. The rest each give one such column a meaning that fits.
    """
    columns = tuple(IGNORED if column == "probability" else column for column in header_columns(sheet))
    ignored = ignored_names(sheet, columns)
    as_named = read_transitions(sheet, columns)
    if not sheet.is_export:
        as_named = replace(as_named, how=as_named.how + describe_ignored(ignored.values()))
    candidates = {columns: as_named}

    positions = list(ignored)[:_MAX_TRIED_AS_OPTIONAL]
    alternatives = [
        *_orders_with_extra_column(sheet, columns, positions),
        *_orders_with_previous_state(sheet, columns, positions),
    ]
    for alternative in alternatives:
        try:
            log = read_transitions(sheet, alternative)
        except InputError:
            continue
        adds_next_state = "next_state" in alternative and "next_state" not in columns
        if adds_next_state and count_links(alternative, log) == 0:
            continue
        if link_score(alternative, log) >= 0:
            candidates[alternative] = log
    return without_duplicates(candidates)


def _orders_with_extra_column(sheet: Sheet, columns: Columns, positions: list[int]) -> Iterator[Columns]:
    """Yield each order in which the unrecognised column at one of `positions` shows where episodes end."""
    if marks_episode_ends(columns):
        return
    for position in positions:
        for column in ("next_state", "done", "episode", "step"):
            if column in columns:
                continue
            if column == "episode":
                fits = could_identify_episodes(sheet, position)
            else:
                fits = column_could_be(sheet, position, column)
            if fits:
                yield with_column(columns, position, column)


def _orders_with_previous_state(sheet: Sheet, columns: Columns, positions: list[int]) -> Iterator[Columns]:
    """Yield each order in which an unrecognised column is the state, and `state` is really the next state.

    The sign of this is a column that, in over a third of the rows, repeats `state` from the row above.
    """
    if "next_state" in columns:
        return
    state_position = columns.index("state")
    reached = sheet.column(state_position)
    renamed = with_column(columns, state_position, "next_state")
    for position in positions:
        origins = sheet.column(position)
        repeats_row_above = origins[1:] == reached[:-1]
        moves = origins[1:] != reached[1:]
        if np.count_nonzero(repeats_row_above & moves) > (len(sheet) - 1) / 3:
            yield with_column(renamed, position, "state")


def orders_completing_header(sheet: Sheet, columns: Columns) -> Iterator[Columns]:
    """Yield each way to take the missing state or reward from the columns that are not recognised."""
    missing = _missing_required_columns(columns)
    free_positions = list(ignored_names(sheet, columns))[:_MAX_TRIED_AS_REQUIRED]
    for positions in permutations(free_positions, len(missing)):
        replacements = dict(zip(positions, missing, strict=True))
        yield tuple(replacements.get(position, column) for position, column in enumerate(columns))
