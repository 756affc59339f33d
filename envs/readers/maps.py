"""A map in any of the forms that courses use, as a Grid. Pasted code is parsed, and never run."""

import ast
import csv
import re
from typing import NamedTuple

from tdlab.envs.description import Grid
from tdlab.envs.grid import text_of
from tdlab.envs.readers.rows import TITLE, decimal_points
from tdlab.envs.world import check_size
from tdlab.errors import InputError, at_line, quote
from tdlab.options import LARGEST_NUMBER, number, spell

MOST_MAP_TEXT = 1_000_000
LAKE = set("SFHG")
SYMBOLS = {"": ".", "_": ".", ".": ".", "#": "#", "X": "#", "NONE": "#", "NULL": "#", "C": "C"} | {
    c: c for c in LAKE
}
_CODE = re.compile(r"""#[^\n]*|"[^"\n]*"|'[^'\n]*'|[\[\]]""")
_NEXT_VALUE = re.compile(r"""\s*(#[^\n]*\n\s*)*b?["'\[]""")
_QUOTES = str.maketrans("“”‘’−–", "\"\"''--")


class Line(NamedTuple):
    number: int
    cells: list[str]


def _symbol(cell: str) -> str | None:
    value = number(cell)
    if value is not None and abs(value) <= LARGEST_NUMBER:
        return "+" * (value > 0) + spell(value + 0.0)
    return SYMBOLS.get(cell.strip().upper())


def read_map(text: str, first_line: int = 1) -> Grid:
    if len(text) > MOST_MAP_TEXT:
        raise InputError(f"It has {len(text):,} characters; the limit for a map is {MOST_MAP_TEXT:,}.")
    text = "\n" * (first_line - 1) + text.translate(_QUOTES)
    lines = _pasted(text) or _typed(text)
    if not lines:
        raise InputError("There is no map in it.")
    check_size(sum(len(line.cells) for line in lines))
    usual = max((len(line.cells) for line in lines), key=[len(line.cells) for line in lines[:99]].count)
    for line in lines:
        if strange := next((cell for cell in line.cells if _symbol(cell) is None), None):
            known = "S, G, H, F, C, _ or . for floor, # or X for a wall, or a finite number"
            raise at_line(line.number, f"{quote(strange)} is not a map symbol. Use {known}.")
        if len(line.cells) != usual or not usual:
            raise at_line(line.number, f"this row has {len(line.cells)} cells, but the others have {usual}.")
    cells = [[_symbol(cell) or "." for cell in line.cells] for line in lines]
    used = {cell for row in cells for cell in row}
    if "S" not in used:
        raise InputError(
            f"Lines {lines[0].number}-{lines[-1].number}: the map has no start. Mark one or more with S."
        )
    floors = text_of([["." if cell == "F" else cell for cell in row] for row in cells])
    return Grid(map=floors, slip=2 / 3, gamma=0.99) if used <= LAKE else Grid(map=floors, gamma=0.9)


def _pasted(text: str) -> list[Line]:
    """The rows of the one list of strings or lists in some Python or JSON, if there is one."""
    found, depth, start, nested = [], 0, 0, False
    for token in _CODE.finditer(text):
        if token[0] == "[":
            start, nested, depth = start if depth else token.start(), depth > 0, depth + 1
            if depth > 2:
                raise at_line(text.count("\n", 0, token.start()) + 1, "lists are nested more than two deep.")
        elif token[0] == "]" and depth:
            depth -= 1
            found += [(start, token.end())] if nested and not depth else []
        elif depth and token[0][0] != "#":
            nested = True
    first = text.count("\n", 0, found[-1][0] if found and not depth else start)
    if depth or len(found) > 1:
        raise at_line(
            first + 1, "this list is never closed." if depth else "this is a second map. Keep only one."
        )
    if not found:
        return []
    # numpy prints no commas, and Python would join two rows that lack one.
    source = _CODE.sub(lambda token: token[0] + "," * _needs_comma(token), text[slice(*found[0])])
    check_size(source.count(",") // 2)
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise at_line(first + (getattr(error, "lineno", 1) or 1), "this is not a list of rows.") from error
    return [
        _pasted_row(row, first + row.lineno) for row in (tree.elts if isinstance(tree, ast.List) else [tree])
    ]


def _needs_comma(token: re.Match[str]) -> bool:
    return token[0][0] not in "[#" and bool(_NEXT_VALUE.match(token.string, token.end()))


def _pasted_row(row: ast.expr, line: int) -> Line:
    def plain(node: ast.expr) -> str:
        if isinstance(node, ast.Name):
            return node.id
        try:
            value = ast.literal_eval(node)
            return value.decode() if isinstance(value, bytes) else str(value)
        except (ValueError, TypeError, RecursionError) as error:
            raise at_line(line, "a map holds only strings and numbers. Code in it is never run.") from error

    if isinstance(row, ast.List | ast.Tuple):
        return Line(line, [plain(cell) for cell in row.elts])
    return Line(line, list(plain(row).strip("|")))


def _typed(text: str) -> list[Line]:
    text = re.sub(r"(?m)^.*?(\"\"\"|''')", "", text.replace("\xa0", " "))
    text = re.sub(r"(?m)(?<=\S) +# +[a-z][a-z ]{2,}$", "", text)  # a comment, where # is no wall
    text = re.sub(r"""(?m)^ *(["'])([^"',;\n]{2,})\1,? *$""", r"\2", text)  # a list's rows without their list
    rows = [
        (count, row)
        for count, row in enumerate(text.split("\n"), 1)
        if row and not re.fullmatch(r"\s*\+[-+]*\+\s*|sep=.|\|\|+|```\w*", row)
    ]
    drawn = [row for _, row in rows if row.strip()]
    while len(drawn) > 1 and _is_title(drawn[0], drawn[-1]):
        rows = rows[[row for _, row in rows].index(drawn.pop(0)) + 1 :]
    # A line of nothing but tabs or spaces is a row of floor where it has the shape of the others.
    tabs, spaces = _separator(drawn) == "\t", _spaces_are_floor(drawn)
    rows = [
        (n, row)
        for n, row in rows
        if row.strip() or (tabs and "\t" in row) or (spaces and len(row) == len(drawn[0]))
    ]
    if drawn and all(", " in row for row in drawn):
        rows = [(count, decimal_points(row)) for count, row in rows]
    body = [row for _, row in rows]
    if any(re.fullmatch(r"\s*\|.*\|\s*", row) for row in body):
        inner = [row.strip().removeprefix("|").removesuffix("|") for row in body]
        split = [row.split("|") if all("|" in other for other in inner) else list(row) for row in inner]
    elif separator := _separator(drawn):
        return _without_padding(_without_labels([Line(n, _fields(row, separator, n)) for n, row in rows]))
    elif any(len(row.split()) > 1 for row in body) and not spaces:
        split = [row.split() for row in body]
    else:
        split = [list(row if spaces else row.strip()) for row in body]
    return [Line(count, cells) for (count, _), cells in zip(rows, split, strict=True)]


def _fields(row: str, separator: str, line: int) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([row], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise at_line(line, f"{error}.") from error


def _is_title(row: str, last: str) -> bool:
    """Words, and not just a row of the map with a slip in it."""
    if TITLE.match(row) or (re.fullmatch(r"\s*\d+[x×]\d+\s*", row) and not re.search(r"\d", last)):
        return True
    words = [word for word in re.findall(r"[^\W\d_]{3,}", row.upper()) if word not in SYMBOLS]
    strange = [word for word in words if 2 * sum(letter in SYMBOLS for letter in word) <= len(word)]
    if not strange:
        return False
    cells, others = (re.findall(r"[^\s,;|\"]+", text) for text in (row, last))
    if len(cells) == 1 == len(others):
        return len(cells[0]) != len(others[0]) or (
            len(set(cells[0])) > 2 and not set(cells[0].upper()) & LAKE
        )
    return len(cells) != len(others) or 2 * sum(_symbol(cell) is not None for cell in cells) < len(cells)


def _separator(rows: list[str]) -> str:
    if any(";" in row for row in rows):
        return ";"
    if any("\t" in row.strip(" ") for row in rows) and len({row.count("\t") for row in rows}) == 1:
        return "\t"
    # A comma between digits, in cells that spaces set apart, is a decimal comma.
    return (
        ","
        if any("," in row for row in rows) and not any(re.search(r"[^\s,]\s+[^\s,]", row) for row in rows)
        else ""
    )


def _spaces_are_floor(rows: list[str]) -> bool:
    """As in a maze drawn with `#`, where symbols touch."""
    touching = any(
        _symbol(cell) is None and set(cell.upper()) <= set("#XSGH") for row in rows for cell in row.split()
    )
    return (
        touching
        and any("#" in row or "X" in row.upper() for row in rows)
        and any(" " in row.strip() for row in rows)
    )


def _without_labels(lines: list[Line]) -> list[Line]:
    """pandas numbers a table's columns along the top, and its rows down the side unless told not to."""
    top, *rest = lines
    indexed = top.cells[:1] == [""] and [line.cells[:1] for line in rest] == [
        [str(n)] for n in range(len(rest))
    ]
    heads = top.cells[indexed:]
    if not rest or len(heads) < 2 or heads != [str(n) for n in range(len(heads))]:
        return lines
    if not indexed and not {cell.upper() for line in rest for cell in line.cells} <= LAKE:
        raise at_line(
            top.number, "these may be column numbers or rewards. Delete them, or write rewards with a sign."
        )
    return [Line(line.number, line.cells[indexed:]) for line in rest]


def _without_padding(lines: list[Line]) -> list[Line]:
    """Empty rows and columns are padding where floor has a symbol, and floor where it has none."""
    filled = [line for line in lines if any(line.cells)]
    columns = [index for line in filled for index, cell in enumerate(line.cells) if cell]
    if not filled:
        return []
    first, last = min(columns), max(columns)
    used = {cell.upper() for line in filled for cell in line.cells}
    if used & {"_", ".", "F"} or (
        used <= LAKE | {""} and all(all(line.cells[first : last + 1]) for line in filled)
    ):
        return [Line(line.number, line.cells[first : last + 1]) for line in filled]
    for line in (lines[0], lines[-1]):
        if not any(line.cells) or first > 0 or last + 1 < len(line.cells):
            raise at_line(
                line.number, "an outer row or column is all empty. Put _ in it if it is floor, or delete it."
            )
    return lines
