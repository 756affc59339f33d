"""Parsing lists, tuples and dictionaries as Python, numpy or JSON prints them, without running any code.

The `ast` module would refuse numpy's rows, which have no commas, and is too slow for a million tuples.
Numbers and names are left as text, except in a dictionary that is valid JSON.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from tdlab.errors import at_line

MAX_NESTING = 8
EQUALS = "="

_STRING = r"""b?(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)"""
_SCALAR = re.compile(rf"""{_STRING}|[^\s,:=;()\[\]{{}}#"'][^\s,:=;()\[\]{{}}#"]*+""")
# For speed, a dictionary or a list with nothing nested in it is one token. The last branch skips a comment.
_TOKEN = re.compile(
    rf"""(?P<flat_dict>\{{\s*"(?:[^{{}}\[\]]++|\[[-\d., ]{{0,40}}\])*+\}})
    | (?P<flat_list>[(\[](?:[^()\[\]{{}}#"'=]++|{_STRING})*+[)\]])
    | (?P<open>[A-Za-z_][\w.]*+\(|[(\[{{])
    | (?P<close>[)\]}}])
    | (?P<scalar>{_SCALAR.pattern}|=)
    | \#.*""",
    re.VERBOSE,
)
# A call such as `np.array(...)` or `float(...)` stands for its first argument.
_CONVERSION_CALL = re.compile(
    r"(\w+\.)*((as)?array|matrix|tensor|deque|list|tuple|(u?int|float|bool|str)\d*_?)\("
)
_ASCII_PUNCTUATION = str.maketrans("“”‘’−–", "\"\"''--")


class ParsedList(list[Any]):
    """A list or a tuple, with the line on which it begins."""

    __slots__ = ("line",)
    line: int

    def __str__(self) -> str:
        """Write the items as one table cell, such as `(0,1)` for a state that is a pair."""
        return f"({','.join(map(str, self))})"


class ParsedCall(ParsedList):
    """The arguments in a call to a function that the parser does not recognise."""


class ParsedDict(dict[str, Any]):
    """A dictionary or a named tuple, with the line on which it begins."""

    __slots__ = ("line",)
    line: int


class Statement(NamedTuple):
    """The words and bracketed values that begin on one line, outside any bracket."""

    line: int
    items: list[Any]

    @property
    def assigned_name(self) -> str:
        """Return the name in `name = ...`, or an empty string if this is not an assignment."""
        is_assignment = self.items[1:2] == [EQUALS]
        return str(self.items[0]) if is_assignment else ""


class _OpenBracket(NamedTuple):
    text: str
    line: int
    enclosing_items: list[Any]


def is_container(value: object) -> bool:
    return isinstance(value, (list, dict))


def parse_statements(text: str, first_line: int = 1) -> Iterator[Statement]:
    """Yield the statements in Python or JSON text. A statement ends at a line break outside any bracket."""
    if not text.isascii():
        text = text.translate(_ASCII_PUNCTUATION)
    open_brackets: list[_OpenBracket] = []
    items: list[Any] = []  # These belong to the innermost open bracket, or else to the statement.
    line = statement_first_line = statement_last_line = first_line
    previous_offset = 0
    for match in _TOKEN.finditer(text):
        offset = match.start()
        line += text.count("\n", previous_offset, offset)
        previous_offset = offset
        if not open_brackets and line > statement_last_line:
            if items:
                yield Statement(statement_first_line, items)
            statement_first_line = line
            items = []

        token = match[0]
        kind = match.lastgroup
        if kind == "flat_dict":
            items.append(_parse_flat_dict(token, line))
        elif kind == "flat_list":
            items.append(_parse_flat_list(token, line))
        elif kind == "scalar":
            items.append(_unquote(token))
        elif kind == "open":
            open_brackets.append(_OpenBracket(token, line, items))
            items = []
            if len(open_brackets) > MAX_NESTING:
                raise at_line(line, "brackets are nested too deeply.")
        elif kind == "close" and open_brackets:
            bracket = open_brackets.pop()
            value = _bracketed_value(bracket.text, items, bracket.line)
            items = bracket.enclosing_items
            items.append(value)

        if not open_brackets:
            statement_last_line = line + token.count("\n")
    if open_brackets:
        raise at_line(open_brackets[0].line, "this bracket is never closed.")
    if items:
        yield Statement(statement_first_line, items)


@lru_cache(maxsize=4096)
def _unquote(token: str) -> str:
    """Return the text in a string or bytes literal. Any other token is returned unchanged."""
    literal = token.removeprefix("b")
    if not literal.startswith(("'", '"')):
        return token
    try:
        return str(ast.literal_eval(literal))
    except SyntaxError, ValueError:
        return token


def _list_at_line(values: Iterable[Any], line: int, list_type: type[ParsedList] = ParsedList) -> ParsedList:
    parsed = list_type(values)
    parsed.line = line
    return parsed


def _dict_at_line(pairs: Any, line: int) -> ParsedDict:
    parsed = ParsedDict(pairs)
    parsed.line = line
    return parsed


def _parse_flat_list(token: str, line: int) -> ParsedList:
    """Parse a list or tuple that has no brackets inside it. Commas between its items are optional."""
    if "'" in token or '"' in token:
        return _list_at_line(map(_unquote, _SCALAR.findall(token)), line)
    return _list_at_line(token[1:-1].replace(",", " ").split(), line)


def _parse_flat_dict(token: str, line: int) -> Any:
    """Parse a dictionary as JSON, which is quick, or as Python if it is not valid JSON."""
    try:
        return _dict_at_line(msgspec.json.decode(token), line)
    except msgspec.DecodeError:
        items = [item for statement in parse_statements(token[1:-1], line) for item in statement.items]
        return _bracketed_value("{", items, line)


def _bracketed_value(opening: str, items: list[Any], line: int) -> Any:
    """Build the value for the items inside a bracket. `opening` is `[`, `(`, `{`, or a call's `name(`."""
    if opening in ("[", "("):
        return _list_at_line(items, line)
    if opening == "{" and len(items) % 2 == 0:
        keys = map(str, items[::2])
        return _dict_at_line(zip(keys, items[1::2], strict=True), line)
    if items and _CONVERSION_CALL.fullmatch(opening):
        return items[0]
    # A named tuple's items come in threes: a name, an equals sign and a value.
    if items and len(items) % 3 == 0 and all(item == EQUALS for item in items[1::3]):
        names = map(str, items[::3])
        return _dict_at_line(zip(names, items[2::3], strict=True), line)
    return _list_at_line(items, line, ParsedCall)
