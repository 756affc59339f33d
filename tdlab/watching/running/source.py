"""Reading a program or a notebook, and what can be told from its text without running it."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tdlab.errors import InputError
from tdlab.files import read_text

NOTEBOOK_SUFFIX = ".ipynb"
_TIMED_LINE = re.compile(r"^(\s*)%time\s+")
_MAGIC_LINE = re.compile(r"(\s*)(?:[!%?]|\w+\s*=\s*[!%]|(?:pip3?|conda) install |[\w.]+\?+\s*$)")
_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun")
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


class Cell(NamedTuple):
    """A piece of code that is compiled by itself: a whole file, or one cell of a notebook."""

    name: str  # For example "train.py", or "train.ipynb cell 3".
    text: str


def read_cells(file: str) -> list[Cell]:
    """Return a file's code. A notebook's cells are counted from 1, and those that hold text count too."""
    text = read_text(Path(file))
    if Path(file).suffix.lower() != NOTEBOOK_SUFFIX:
        return [Cell(file, text)]
    try:
        return [
            Cell(f"{file} cell {number}", _without_magics("".join(cell["source"])))
            for number, cell in enumerate(json.loads(text)["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except ValueError, LookupError, TypeError:
        raise InputError("It is not a notebook in Jupyter's format.") from None


def _without_magics(text: str) -> str:
    """Replace a cell's shell and magic lines with `pass`, so that the other lines keep their numbers."""
    if text.lstrip().startswith("%%") and not text.lstrip().startswith(_PYTHON_CELL_MAGICS):
        return ""
    lines: list[str] = []
    is_continued = False
    for line in text.split("\n"):
        line = _TIMED_LINE.sub(r"\1", line)
        magic = _MAGIC_LINE.match(line)
        # Inside brackets, a line of Python can begin with % or != too.
        if is_continued or (magic and _parse("\n".join([*lines, f"{magic[1]}pass"]))):
            lines.append(f"{magic[1]}pass" if magic and not is_continued else "")
            is_continued = line.endswith("\\")
        else:
            lines.append(line)
    return "\n".join(lines)


def _parse(text: str) -> ast.Module | None:
    try:
        return ast.parse(text)
    except SyntaxError, ValueError:
        return None


def _statements(cells: Iterable[Cell]) -> Iterator[ast.stmt]:
    for cell in cells:
        if tree := _parse(cell.text):
            yield from tree.body


def _nodes(statements: Iterable[ast.stmt]) -> Iterator[ast.AST]:
    for statement in statements:
        yield from ast.walk(statement)


def _called_name(node: ast.AST) -> str | None:
    """Return the name of the function or method that this node calls, if it is a call."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)):
            return name
    return None


def definitions(cells: list[Cell]) -> list[ast.FunctionDef | ast.ClassDef]:
    return [statement for statement in _statements(cells) if isinstance(statement, _DEFINITIONS)]


def only_defines(cells: list[Cell]) -> bool:
    """Return whether the code has no loop outside its definitions, and calls none of its own functions."""
    own_names = {node.name for node in _nodes(definitions(cells)) if isinstance(node, ast.FunctionDef)}
    others = (statement for statement in _statements(cells) if not isinstance(statement, _DEFINITIONS))
    return not any(
        isinstance(node, ast.For | ast.While) or _called_name(node) in own_names for node in _nodes(others)
    )


def is_update_function(cells: list[Cell]) -> bool:
    """Return whether the code offers an `update` function for tdlab to call, and does no training itself."""
    names: set[str] = {definition.name for definition in definitions(cells)}
    others = (statement for statement in _statements(cells) if not isinstance(statement, _DEFINITIONS))
    for node in _nodes(others):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name)
    called = set(map(_called_name, _nodes(_statements(cells))))
    uses_environment = {"reset", "step"} <= called or bool({"make", "watch"} & called)
    if uses_environment:
        return "update" in names and only_defines(cells)
    return bool({"update", "*"} & names)


def expects_old_api(cells: list[Cell]) -> bool | None:
    """Return whether the code expects four values from `step` and not five, or None if it does not show."""
    sizes = set()
    expects_info_from_reset = False
    for node in _nodes(_statements(cells)):
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=names) | ast.List(elts=names)], value=value):
                if _called_name(value) == "step" and not any(isinstance(name, ast.Starred) for name in names):
                    sizes.add(len(names))
                expects_info_from_reset |= _called_name(value) == "reset" and len(names) == 2
            case ast.Subscript(value=value):
                expects_info_from_reset |= _called_name(value) == "reset"
    if sizes & {4, 5}:
        return 5 not in sizes
    return False if expects_info_from_reset else None
