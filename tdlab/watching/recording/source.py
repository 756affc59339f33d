"""What a program's text says about its tables: which statements could update one, and any default value."""

import ast
import linecache
import math
import warnings
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from tdlab.watching.run import SourceLine

_ROW_MAKERS = frozenset(
    {
        "zeros",
        "zeros_like",
        "ones",
        "full",
        "rand",
        "randn",
        "random",
        "uniform",
        "normal",
        "defaultdict",
        "fromkeys",
    }
)


class Assignment(NamedTuple):
    line: SourceLine
    names: frozenset[str]  # For `self.Q[s, a] = ...`, these are "self" and "Q".
    is_indexed: bool
    scales: bool  # It multiplies or divides, as an update does by its step size.


def assignments_in(file: str) -> dict[int, Assignment]:
    """Return the statements of a file that could update a table, by the number of their first line."""
    return _assignments_in(file, _text_of(file))


def default_in_calls_of_get(files: Iterable[str], names: Collection[str]) -> float | None:
    """Return the 1 of `Q.get(key, 1)` for a table with one of these names. It is NaN if not a constant."""
    for file in sorted(files):
        for node in ast.walk(tree_of(file)):
            match node:
                case ast.Call(ast.Attribute(table, "get" | "setdefault"), [_, default]):
                    if not _names_in(table).isdisjoint(names) and not _makes_row(default):
                        return _number_in(default)
    return None


def tree_of(file: str) -> ast.Module:
    """Return a file's syntax tree, which is empty if the file is not Python."""
    return _parse(_text_of(file))


def _text_of(file: str) -> str:
    return "".join(linecache.getlines(file))


@lru_cache(maxsize=256)
def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python has already given them once.
            return ast.parse(text)
    except SyntaxError, ValueError:
        return ast.Module([], [])


@lru_cache(maxsize=256)
def _assignments_in(file: str, text: str) -> dict[int, Assignment]:
    lines = text.split("\n")
    assignments: dict[int, Assignment] = {}
    for node in ast.walk(_parse(text)):
        match node:
            case ast.AugAssign(target):
                pass
            case ast.Assign([target, *_], value) if _could_update(target, value):
                pass
            case _:
                continue
        statement = " ".join(
            line.strip().removesuffix("\\").strip() for line in lines[node.lineno - 1 : node.end_lineno]
        )
        on_same_line = assignments.get(node.lineno)
        assignments[node.lineno] = Assignment(
            SourceLine(file, node.lineno, statement),
            _names_in(target) | (on_same_line.names if on_same_line else frozenset()),
            is_indexed=isinstance(target, ast.Subscript),
            scales=any(isinstance(part, ast.Mult | ast.Div) for part in ast.walk(node)),
        )
    return assignments


def _could_update(target: ast.expr, value: ast.expr) -> bool:
    if isinstance(value, ast.Constant) or _makes_row(value):
        return False
    return isinstance(target, ast.Subscript) or isinstance(value, ast.BinOp)


def _makes_row(value: ast.expr) -> bool:
    """Return whether an expression makes a new row, as do `np.zeros(4)`, `[0] * 4` and `{}`."""
    match value:
        case ast.List() | ast.Dict() | ast.ListComp() | ast.DictComp():
            return True
        case ast.BinOp(left, ast.Mult(), right):
            return _makes_row(left) or _makes_row(right)
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name in _ROW_MAKERS
    return False


def _names_in(target: ast.expr) -> frozenset[str]:
    match target:
        case ast.Name(name):
            return frozenset([name])
        case ast.Attribute(owner, name) | ast.Subscript(owner, ast.Constant(str(name))):
            return _names_in(owner) | {name}
        case ast.Subscript(owner):
            return _names_in(owner)
    return frozenset()


def _number_in(expression: ast.expr) -> float:
    try:
        return float(ast.literal_eval(expression))
    except ValueError, TypeError:
        return math.nan
