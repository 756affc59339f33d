"""Experience in brackets, as rows: lists of steps or of episodes, records, and a list for each column."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from tdlab.envs.readers.brackets import EQUALS, Call, Items, Statement, is_group, statements
from tdlab.envs.readers.columns import column_called
from tdlab.envs.readers.rows import HEADING_WORDS
from tdlab.envs.readers.sheet import HEADING, NOTHING, Header, Row, Sheet
from tdlab.errors import at_line

_BEGINS = re.compile(
    r"""(?mx) ^(?:[\w .]{1,40}[:=.)])?[ ]*(?:[\w.]{1,40}\()?[\[{]  # a list or a dictionary
    | ^(?:[\w .]{1,40}[:=.)])?[ ]*\(.{1,200}?\)[ ,]*\(  # tuples side by side
    | ^\w{1,40}\(\w+=  # a named tuple"""
)
_Cell = str | int | float | bool | None
_FlatRecord = dict[str, _Cell | list[_Cell] | dict[str, _Cell]]


class _NotNestedError(Exception):
    """There are cells outside the brackets, so those only hold states together."""


def nested_sheet(text: str) -> Sheet | None:
    if not _BEGINS.search(text, 0, 20_000):
        return None
    walk = _Walk()
    try:
        sheet = Sheet(walk.rows(text), Header(1, walk.names))
    except _NotNestedError:
        return None
    sheet.listed = walk.listed
    return sheet if len(sheet) else None


def _json_records(text: str) -> Iterator[Statement] | None:
    """Flat records, one a line or all on one, which a JSON parser reads in half the time."""
    lines = text.count("\n")
    try:
        if text.startswith('{"') and text.count("}\n{") + 2 >= lines > 0:
            records = msgspec.json.Decoder(_FlatRecord).decode_lines(text)
            return (Statement(line, [record]) for line, record in enumerate(records, 1))
        if text.startswith('[{"') and lines == text.endswith("\n"):
            return iter([Statement(1, [msgspec.json.decode(text, type=list[_FlatRecord])])])
    except msgspec.DecodeError:
        pass  # it is nested further, or is not JSON
    return None


class _Walk:
    def __init__(self) -> None:
        self.names: list[str] = []  # of the records' fields, as they are met
        self.listed = False
        self._before, self._begun = NOTHING, False
        self._reward_key = ""

    def rows(self, text: str) -> Iterator[Row]:
        columns: dict[str, Any] = {}
        for statement in _json_records(text) or statements(text):
            if len(statement.items) == 1 and (row := self._as_row(statement.items[0], statement.line)):
                yield row
                continue
            groups = self._groups(statement)
            if len(groups) == 1 and column_called(statement.name) not in ("-", "episode", "step"):
                yield from self._of_columns(columns, statement.line) if statement.name in columns else ()
                columns = ({} if statement.name in columns else columns) | {statement.name: groups[0]}
            elif groups:
                yield from self._of(groups if len(groups) > 1 else groups[0], statement.line)
        if columns:
            yield from self._of_columns(columns, 1)

    def _groups(self, statement: Statement) -> list[Any]:
        """What follows its label."""
        items = statement.items
        first = next((at for at, item in enumerate(items) if is_group(item)), len(items))
        label, groups = " ".join(map(str, items[:first])), items[first:]
        if re.fullmatch(HEADING_WORDS, label, re.IGNORECASE):
            self._before = HEADING
        elif not groups and self._begun and EQUALS not in items and not label.startswith("```"):
            raise _NotNestedError
        if not all(map(is_group, groups)):
            raise _NotNestedError
        return groups

    def _as_row(self, value: Any, line: int) -> Row | None:
        """A short cut for nearly every value: a step, or a record like the one before."""
        if type(value) is Items and value and type(value[-1]) is str:
            return self._row(value.line, value)
        if (
            isinstance(value, dict)
            and [*value] == self.names
            and not is_group(value.get(self._reward_key, []))
        ):
            return self._row(getattr(value, "line", line), value.values())
        return None

    def _of(self, value: Any, line: int) -> Iterator[Row]:
        line = getattr(value, "line", line)
        if isinstance(value, Call):
            raise at_line(line, "only lists, numbers and names are read. Code in a file is never run.")
        if isinstance(value, dict):
            yield from self._of_fields(value, line)
        elif value and is_group(value[-1]) and all(map(is_group, value)):
            self.listed = True
            self._part()
            for item in value:
                if row := self._as_row(item, line):
                    yield row
                else:
                    yield from self._of(item, line)
        elif value:
            yield self._row(line, value)

    def _of_fields(self, fields: dict[str, Any], line: int) -> Iterator[Row]:
        if self._reward_key not in fields:
            self._reward_key = next((key for key in fields if column_called(key) == "reward"), "")
        reward = fields.get(self._reward_key)
        if is_group(reward):  # with no states beside it, it is only a list
            yield from self._of_columns(fields, line)
        elif "steps" not in fields and reward is not None:
            yield self._record(line, fields)
        elif inner := [value for value in fields.values() if is_group(value)]:
            for value in inner:
                yield from self._of(value, line)
        elif fields:
            yield self._record(line, fields)

    def _of_columns(self, fields: dict[str, Any], line: int) -> Iterator[Row]:
        lists = {
            key: list(value.values()) if isinstance(value, dict) else value
            for key, value in fields.items()
            if is_group(value)
        }
        keys = {column_called(key): key for key in lists}
        if not {"state", "reward"} <= keys.keys():
            for value in filter(is_group, fields.values()):
                yield from self._of(value, line)
            return
        if lists[keys["reward"]] and all(map(is_group, lists[keys["reward"]])):  # a list for each episode
            if len({len(lists[key]) for column, key in keys.items() if column != "-"}) > 1:
                raise at_line(line, "its lists do not all have the same number of episodes.")
            known = [key for column, key in keys.items() if column != "-"]
            for episode in zip(*(lists[key] for key in known), strict=True):
                yield from self._of_columns(dict(zip(known, episode, strict=True)), line)
            return
        states, steps = lists[keys["state"]], len(lists[keys["reward"]])
        if len(states) == steps + 1 and "next_state" not in keys:
            lists |= {keys["state"]: states[:-1], "next_state": states[1:]}
        for key in [key for key, values in lists.items() if len(values) != steps]:
            if column_called(key) != "-":
                raise at_line(line, f"{keys['reward']} has {steps:,}, but {key} has {len(lists[key]):,}.")
            del lists[key]
        self._part()
        for values in zip(*lists.values(), strict=True):
            yield self._record(line, dict(zip(lists, values, strict=True)))

    def _part(self) -> None:
        """Each list of steps is an episode, unless it is the only one."""
        if self._begun:
            self._before = HEADING

    def _record(self, line: int, fields: dict[str, Any]) -> Row:
        self.names += [key for key in fields if key not in self.names]
        if len(self.names) > 100:
            raise at_line(line, "its records have over 100 fields, which is the limit.")
        return self._row(line, [fields.get(name, "") for name in self.names])

    def _row(self, line: int, values: Any) -> Row:
        row = line, self._before, [*map(str, values)]
        self._before, self._begun = NOTHING, True
        return row
