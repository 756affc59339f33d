"""Flattening experience that is written in brackets into a sheet, with one row for each step or episode.

The text may hold lists of steps, lists of episodes, records (a dictionary for each step), or a list for
each column.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from tdlab.envs.readers.brackets import (
    EQUALS,
    ParsedCall,
    ParsedList,
    Statement,
    is_container,
    parse_statements,
)
from tdlab.envs.readers.columns import IGNORED, REQUIRED_COLUMNS, standard_column_name
from tdlab.envs.readers.rows import EPISODE_HEADING_PATTERN, MAX_FIELDS, SAMPLE_CHARACTERS
from tdlab.envs.readers.sheet import EPISODE_HEADING, NO_BREAK, Header, Row, Sheet
from tdlab.errors import at_line

_BRACKETED_LINE = re.compile(
    r"""(?mx) ^(?:[\w .]{1,40}[:=.)])?[ ]*(?:[\w.]{1,40}\()?[\[{]  # a list or a dictionary
    | ^(?:[\w .]{1,40}[:=.)])?[ ]*\(.{1,200}?\)[ ,]*\(  # tuples side by side
    | ^\w{1,40}\(\w+=  # a named tuple"""
)
_JsonScalar = str | int | float | bool | None
_FlatRecord = dict[str, _JsonScalar | list[_JsonScalar] | dict[str, _JsonScalar]]


class _NotNestedError(Exception):
    """There are cells outside the brackets, so the brackets only enclose states such as (0, 1)."""


def read_nested_sheet(text: str) -> Sheet | None:
    """Return the rows in bracketed text, or None if the text is not in that form."""
    if not _BRACKETED_LINE.search(text, 0, SAMPLE_CHARACTERS):
        return None
    flattener = _Flattener()
    try:
        sheet = Sheet(flattener.rows(text), Header(1, flattener.field_names))
    except _NotNestedError:
        return None
    sheet.is_list = flattener.found_list_of_rows
    return sheet if len(sheet) else None


def _parse_json_records(text: str) -> Iterator[Statement] | None:
    """Parse flat JSON records, one per line or all on one line. Return None for any other text.

    This is only a short cut: a JSON parser takes half the time of `parse_statements`.
    """
    line_breaks = text.count("\n")
    try:
        if text.startswith('{"') and 0 < line_breaks <= text.count("}\n{") + 2:
            records = msgspec.json.Decoder(_FlatRecord).decode_lines(text)
            return (Statement(line, [record]) for line, record in enumerate(records, 1))
        is_one_line = line_breaks == 0 or (line_breaks == 1 and text.endswith("\n"))
        if text.startswith('[{"') and is_one_line:
            records = msgspec.json.decode(text, type=list[_FlatRecord])
            return iter([Statement(1, [records])])
    except msgspec.DecodeError:
        pass  # The text is nested more deeply, or is not JSON.
    return None


class _Flattener:
    """Walks through nested values, yielding rows and collecting the field names of any records."""

    def __init__(self) -> None:
        self.field_names: list[str] = []
        self.found_list_of_rows = False
        self._pending_break = NO_BREAK
        self._has_rows = False
        self._reward_field = ""

    def rows(self, text: str) -> Iterator[Row]:
        """Yield the rows in the text. Assignments such as `states = [...]` are gathered up as columns."""
        column_lists: dict[str, Any] = {}
        for statement in _parse_json_records(text) or parse_statements(text):
            if len(statement.items) == 1:
                row = self._simple_row(statement.items[0], statement.line)
                if row:
                    yield row
                    continue
            containers = self._containers_after_label(statement)
            name = statement.assigned_name
            if len(containers) == 1 and standard_column_name(name) not in (IGNORED, "episode", "step"):
                if name in column_lists:  # A name that is assigned again begins another episode.
                    yield from self._rows_of_columns(column_lists, statement.line)
                    column_lists = {}
                column_lists[name] = containers[0]
            elif len(containers) == 1:
                yield from self._rows_of_container(containers[0], statement.line)
            elif containers:
                yield from self._rows_of_container(containers, statement.line)
        if column_lists:
            yield from self._rows_of_columns(column_lists, 1)

    def _containers_after_label(self, statement: Statement) -> list[Any]:
        """Return a statement's bracketed values. A label such as `Episode 2:` also begins an episode."""
        items = statement.items
        label_length = next((index for index, item in enumerate(items) if is_container(item)), len(items))
        label = " ".join(map(str, items[:label_length]))
        containers = items[label_length:]
        if re.fullmatch(EPISODE_HEADING_PATTERN, label, re.IGNORECASE):
            self._pending_break = EPISODE_HEADING
        elif self._has_rows and not containers:
            is_code = EQUALS in items or label.startswith("```")
            if not is_code:
                raise _NotNestedError
        if not all(map(is_container, containers)):
            raise _NotNestedError
        return containers

    def _simple_row(self, value: Any, line: int) -> Row | None:
        """Return the row for a flat tuple, or a record with the same fields as before; otherwise None.

        Nearly every value is one of these, so this short cut saves the cost of a generator for each.
        """
        if type(value) is ParsedList and value and type(value[-1]) is str:
            return self._make_row(value.line, value)
        if isinstance(value, dict) and list(value) == self.field_names:
            reward = value.get(self._reward_field, [])
            if not is_container(reward):
                return self._make_row(getattr(value, "line", line), value.values())
        return None

    def _rows_of_container(self, container: Any, line: int) -> Iterator[Row]:
        """Yield the rows in a dictionary, in a list of lists, or the single row that a flat list makes."""
        line = getattr(container, "line", line)
        if isinstance(container, ParsedCall):
            raise at_line(line, "only lists, numbers and names are read. Code in a file is never run.")
        if isinstance(container, dict):
            yield from self._rows_of_dict(container, line)
        elif container and all(map(is_container, container)):
            self.found_list_of_rows = True
            self._begin_episode()
            for item in container:
                if row := self._simple_row(item, line):
                    yield row
                else:
                    yield from self._rows_of_container(item, line)
        elif container:
            yield self._make_row(line, container)

    def _rows_of_dict(self, fields: dict[str, Any], line: int) -> Iterator[Row]:
        """Yield the rows in a dictionary, which may hold columns, one step, or further containers."""
        if self._reward_field not in fields:
            self._reward_field = next((key for key in fields if standard_column_name(key) == "reward"), "")
        reward = fields.get(self._reward_field)
        containers = [value for value in fields.values() if is_container(value)]
        if is_container(reward):
            yield from self._rows_of_columns(fields, line)
        elif reward is not None and "steps" not in fields:
            yield self._make_record_row(line, fields)
        elif containers:
            for container in containers:
                yield from self._rows_of_container(container, line)
        elif fields:
            yield self._make_record_row(line, fields)

    def _rows_of_columns(self, fields: dict[str, Any], line: int) -> Iterator[Row]:
        """Yield the rows in data that is stored by column, as in `{"states": [...], "rewards": [...]}`."""
        lists = {
            key: list(value.values()) if isinstance(value, dict) else value
            for key, value in fields.items()
            if is_container(value)
        }
        key_of_column = {standard_column_name(key): key for key in lists}
        if not REQUIRED_COLUMNS.issubset(key_of_column):  # These are not columns after all.
            for container in filter(is_container, fields.values()):
                yield from self._rows_of_container(container, line)
            return

        rewards = lists[key_of_column["reward"]]
        has_list_per_episode = rewards and all(map(is_container, rewards))
        if has_list_per_episode:
            for episode in _split_by_episode(lists, key_of_column, line):
                yield from self._rows_of_columns(episode, line)
            return

        lists = _with_equal_lengths(lists, key_of_column, line)
        self._begin_episode()
        for values in zip(*lists.values(), strict=True):
            yield self._make_record_row(line, dict(zip(lists, values, strict=True)))

    def _begin_episode(self) -> None:
        """Mark the next row as the start of an episode. A file with only one list of steps gets no mark."""
        if self._has_rows:
            self._pending_break = EPISODE_HEADING

    def _make_record_row(self, line: int, fields: dict[str, Any]) -> Row:
        """Make a row with a cell for each field name seen so far, adding any names that are new."""
        self.field_names += [key for key in fields if key not in self.field_names]
        if len(self.field_names) > MAX_FIELDS:
            raise at_line(line, f"its records have over {MAX_FIELDS} fields, which is the limit.")
        return self._make_row(line, [fields.get(name, "") for name in self.field_names])

    def _make_row(self, line: int, values: Iterable[Any]) -> Row:
        """Make a row of the values as text, attaching the break that was waiting for the next row."""
        row = (line, self._pending_break, list(map(str, values)))
        self._pending_break = NO_BREAK
        self._has_rows = True
        return row


def _split_by_episode(
    lists: dict[str, Any], key_of_column: dict[str, str], line: int
) -> Iterator[dict[str, Any]]:
    """Yield each episode's columns, from recognised columns that each hold one list per episode."""
    keys = [key for column, key in key_of_column.items() if column != IGNORED]
    if len({len(lists[key]) for key in keys}) > 1:
        raise at_line(line, "its lists do not all have the same number of episodes.")
    for episode in zip(*(lists[key] for key in keys), strict=True):
        yield dict(zip(keys, episode, strict=True))


def _with_equal_lengths(lists: dict[str, Any], key_of_column: dict[str, str], line: int) -> dict[str, Any]:
    """Return the column lists that have one item per reward.

    If there is one more state than rewards, the states also give a `next_state` column. Any other list of
    the wrong length is dropped if its name is not recognised, and is an error if it is.
    """
    state_key = key_of_column["state"]
    reward_key = key_of_column["reward"]
    states = lists[state_key]
    step_count = len(lists[reward_key])
    if len(states) == step_count + 1 and "next_state" not in key_of_column:
        lists = lists | {state_key: states[:-1], "next_state": states[1:]}
    for key, values in lists.items():
        if len(values) != step_count and standard_column_name(key) != IGNORED:
            raise at_line(line, f"{reward_key} has {step_count:,}, but {key} has {len(values):,}.")
    return {key: values for key, values in lists.items() if len(values) == step_count}
