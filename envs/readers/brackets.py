"""Lists, tuples and dictionaries, as Python, numpy or JSON prints them. Nothing is ever run.

`ast` would refuse numpy's rows, which have no commas, and takes too long over a million tuples.
"""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from tdlab.errors import at_line

DEEPEST = 8
EQUALS = "="
_TEXT = r"""b?(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)"""
_LEAF = re.compile(rf"""{_TEXT}|[^\s,:=;()\[\]{{}}#"'][^\s,:=;()\[\]{{}}#"]*+""")
_TOKEN = re.compile(
    rf"""(?P<record>\{{\s*"(?:[^{{}}\[\]]++|\[[-\d., ]{{0,40}}\])*+\}})
    | (?P<flat>[(\[](?:[^()\[\]{{}}#"'=]++|{_TEXT})*+[)\]])
    | (?P<open>[A-Za-z_][\w.]*+\(|[(\[{{])
    | (?P<close>[)\]}}])
    | (?P<leaf>{_LEAF.pattern}|=)
    | \#.*""",
    re.VERBOSE,
)
_WRAPPER = re.compile(r"(\w+\.)*((as)?array|matrix|tensor|deque|list|tuple|(u?int|float|bool|str)\d*_?)\(")
_TYPESET = str.maketrans("“”‘’−–", "\"\"''--")


class Items(list[Any]):
    """A list or a tuple."""

    __slots__ = ("line",)
    line: int

    def __str__(self) -> str:
        """As one cell of a table: `(0,1)` for a state that is a pair."""
        return f"({','.join(map(str, self))})"


class Call(Items):
    """The arguments of a function that is not known."""


class Fields(dict[str, Any]):
    """A dictionary, or a named tuple."""

    __slots__ = ("line",)
    line: int


class Statement(NamedTuple):
    """The words and the bracketed values that begin on one line, outside any bracket."""

    line: int
    items: list[Any]

    @property
    def name(self) -> str:
        """What is assigned to, if anything."""
        return str(self.items[0]) if self.items[1:2] == [EQUALS] else ""


def is_group(value: object) -> bool:
    return isinstance(value, (list, dict))


def statements(text: str, line: int = 1) -> Iterator[Statement]:
    text = text if text.isascii() else text.translate(_TYPESET)
    opened: list[tuple[str, int, list[Any]]] = []
    items: list[Any] = []
    began, ended, counted = line, line, 0
    for token in _TOKEN.finditer(text):
        kind, found, start = token.lastgroup, token[0], token.start()
        line, counted = line + text.count("\n", counted, start), start
        if not opened and line > ended:
            if items:
                yield Statement(began, items)
            began, items = line, []
        if kind == "record":
            items.append(_record(found, line))
        elif kind == "flat":
            quoted = "'" in found or '"' in found
            leaves = map(_unquoted, _LEAF.findall(found)) if quoted else found[1:-1].replace(",", " ").split()
            items.append(_items(leaves, line))
        elif kind == "leaf":
            items.append(_unquoted(found))
        elif kind == "open":
            opened.append((found, line, items))
            items = []
            if len(opened) > DEEPEST:
                raise at_line(line, "brackets are nested too deeply.")
        elif kind == "close" and opened:
            opener, first, outer = opened.pop()
            outer.append(_group(opener, items, first))
            items = outer
        if not opened:
            ended = line + found.count("\n")
    if opened:
        raise at_line(opened[0][1], "this bracket is never closed.")
    if items:
        yield Statement(began, items)


@lru_cache(maxsize=4096)
def _unquoted(leaf: str) -> str:
    if not leaf.removeprefix("b").startswith(("'", '"')):
        return leaf
    try:
        return str(ast.literal_eval(leaf.removeprefix("b")))
    except SyntaxError, ValueError:
        return leaf


def _items(values: Any, line: int, kind: type[Items] = Items) -> Items:
    items = kind(values)
    items.line = line
    return items


def _fields(pairs: Any, line: int) -> Fields:
    fields = Fields(pairs)
    fields.line = line
    return fields


def _record(found: str, line: int) -> Any:
    try:
        return _fields(msgspec.json.decode(found), line)
    except msgspec.DecodeError:  # it is Python's
        return _group("{", [item for part in statements(found[1:-1], line) for item in part.items], line)


def _group(opener: str, items: list[Any], line: int) -> Any:
    if opener in ("[", "("):
        return _items(items, line)
    if opener == "{" and len(items) % 2 == 0:
        return _fields(zip(map(str, items[::2]), items[1::2], strict=True), line)
    if items and _WRAPPER.fullmatch(opener):
        return items[0]
    if len(items) % 3 == 0 and items[1::3] and all(item == EQUALS for item in items[1::3]):
        return _fields(zip(map(str, items[::3]), items[2::3], strict=True), line)
    return _items(items, line, Call)
