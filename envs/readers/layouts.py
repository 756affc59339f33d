"""A map's text as rows of cells. There is a reader for each way of laying one out."""

import csv
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tdlab.envs.readers.brackets import Call, is_group, statements
from tdlab.envs.readers.legends import LAKE, Legend
from tdlab.envs.readers.rows import TITLE, decimal_points
from tdlab.errors import at_line
from tdlab.options import number

# A line of a map may be a rule or a fence, or have a Python string's quotes or a comment around it.
_RULE = re.compile(r"\s*\+[-+]*\+\s*|sep=.|\|\|+|```\w*|\|?( *:?---+:? *\|)+")
_LINE = re.compile(
    r"""(?:.*?(?:\"\"\"|'''))?(?:[ ]*(["'])(?P<quoted>[^"',;]{2,})\1,?[ ]*|(?P<bare>.*?))
    (?:(?<=\S)[ ]+\#[ ]+[a-z][a-z ]{2,})?""",
    re.VERBOSE,
)
FLOOR = {".", "F"}
WALKABLE = FLOOR | {"S"}


class Line(NamedTuple):
    number: int
    cells: list[str]


class _Text(NamedTuple):
    number: int
    text: str


def map_lines(text: str, legend: Legend, first_line: int = 1) -> list[Line]:
    """The layout that makes a rectangle with the fewest strange symbols. If none does, the likeliest."""
    if pasted := _pasted(text, legend, first_line):
        return pasted
    rows = _drawn_rows(text.replace("\xa0", " "), legend, first_line)

    def misfit(lines: list[Line]) -> tuple[bool, int]:
        if len({len(line.cells) for line in lines}) > 1:
            return True, 0
        return False, sum(legend.cell(cell) is None for cell in {c for line in lines for c in line.cells})

    return min(_layouts(rows, legend), key=misfit) if any(row.text.strip() for row in rows) else []


def _layouts(rows: list[_Text], legend: Legend) -> Iterator[list[Line]]:
    drawn = [row for row in rows if row.text.strip()]
    texts = [row.text for row in drawn]
    if any(re.fullmatch(r"\s*\|.*\|\s*", text) for text in texts) and not legend.names("|"):
        yield _between_pipes(drawn)
    elif separator := _separator(texts, legend):
        yield _separated([row for row in rows if row.text.strip() or separator in row.text], separator)
    elif not any(len(text.split()) > 1 for text in texts):
        yield [Line(at, list(text.strip())) for at, text in drawn]
        meanings = {legend.cell(text.strip()) for text in texts}
        if None not in meanings and meanings & WALKABLE:  # one column, whose numbers may have several digits
            yield [Line(at, [text.strip()]) for at, text in drawn]
    else:
        if any(_touch(word, legend) for text in texts for word in text.split()):
            yield [Line(at, list(text)) for at, text in rows if text.strip() or len(text) == len(texts[0])]
        yield [Line(at, text.split()) for at, text in drawn]


def _touch(word: str, legend: Legend) -> bool:
    """Whether it is several symbols with no space between, as in a maze whose spaces are floor."""
    if legend.cell(word) is not None:
        return len(word) > 1 and word.isdigit() and all(map(legend.names, word)) and not legend.names(word)
    return len(word) > 1 and not set(word) <= set("._F")


def _between_pipes(rows: list[_Text]) -> list[Line]:
    inner = [_Text(at, text.strip().removeprefix("|").removesuffix("|")) for at, text in rows]
    parted = all("|" in text for _, text in inner)
    return [Line(at, text.split("|") if parted else list(text)) for at, text in inner]


def _separator(rows: list[str], legend: Legend) -> str:
    if any(";" in row for row in rows) and not legend.names(";"):
        return ";"
    if any("\t" in row.strip(" ") for row in rows) and len({row.count("\t") for row in rows}) == 1:
        return "\t"
    spaced = any(re.search(r"[^\s,]\s+[^\s,]", row) for row in rows)  # then a comma is a decimal one
    return "," if any("," in row for row in rows) and not spaced and not legend.names(",") else ""


def _separated(rows: list[_Text], separator: str) -> list[Line]:
    decimal_commas, lines = all(", " in text for _, text in rows), []
    for at, text in rows:
        row = decimal_points(text) if decimal_commas else text
        try:
            cells = next(csv.reader([row], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise at_line(at, f"{error}.") from error
        lines.append(Line(at, [cell.strip() for cell in cells]))
    return _without_padding(_without_labels(lines))


def _pasted(text: str, legend: Legend, first_line: int) -> list[Line]:
    """The rows of the one list of strings or lists in some Python or JSON, if there is one."""
    if not re.search(r"\[\s*+(#.*+\s*+)*+(b?[\"'“‘]|[\[(]|[\w.]+\()", text):
        return []
    found = [one for statement in statements(text, first_line) for one in _lists(statement.items)]
    found = [one for one in found if not all(number(str(row)) is not None for row in one)] or found
    positions = [one for one in found if _are_positions(one)] if not all(map(_are_positions, found)) else []
    found = [one for one in found if one not in positions]
    if len(found) > 1:
        raise at_line(found[1].line, "this is a second map. Keep only one.")
    lines = []
    for row in found[0] if found else ():
        at = getattr(row, "line", 0) or _line_of(row, text, first_line)
        if isinstance(row, Call) or (is_group(row) and any(map(is_group, row))):
            raise at_line(at, "a map holds only strings and numbers. Code in it is never run.")
        lines.append(Line(at, list(map(str, row if is_group(row) else row.strip("|")))))
    for listed in positions:
        _check_marked(listed, lines, legend)
    return lines


def _are_positions(items: Any) -> bool:
    """Whether it is a list of pairs of whole numbers, such as a call's `terminals=[(3, 2), (3, 1)]`."""
    return all(
        isinstance(item, list) and len(item) == 2 and all(str(part).isdecimal() for part in item)
        for item in items
    )


def _check_marked(positions: Any, lines: list[Line], legend: Legend) -> None:
    """Refuse positions that name plain floor, since leaving them out would lose a wall or an end.

    They may be (row, column), or (x, y) with y counted from the top or from the bottom.
    """
    marked = [
        (row, column)
        for row, line in enumerate(lines)
        for column, cell in enumerate(line.cells)
        if legend.cell(cell) not in FLOOR
    ]
    conventions = (
        set(marked),
        {(column, row) for row, column in marked},
        {(column, len(lines) - 1 - row) for row, column in marked},
    )
    listed = {(number(str(first)), number(str(second))) for first, second in positions}
    if not any(listed <= cells for cells in conventions):
        raise at_line(
            positions.line, "this lists cells that the map does not mark. Mark them in the map, or delete it."
        )


def _lists(items: Any) -> Iterator[Any]:
    for item in items.values() if isinstance(items, dict) else items:
        if isinstance(item, dict | Call):
            yield from _lists(item)
        elif hasattr(item, "line") and item:
            yield item


def _line_of(row: str, text: str, first_line: int) -> int:
    quoted = re.search(rf"""["'“‘]{re.escape(row)}["'”’]""", text)
    return first_line + text.count("\n", 0, quoted.start() if quoted else 0)


def _drawn_rows(text: str, legend: Legend, first_line: int) -> list[_Text]:
    rows = []
    for at, line in enumerate(text.split("\n"), first_line):
        parts = _LINE.fullmatch(line) if re.search("[\"'#]", line) else None
        row = (parts["quoted"] or parts["bare"]) if parts else line
        if row and (not _RULE.fullmatch(row) or legend.names("+")):
            rows.append(_Text(at, row))
    drawn = [row for row in rows if row.text.strip()]
    first = next((row for row in drawn[:-1] if not _is_title(row.text, drawn[-1].text, legend)), None)
    titled = drawn[: drawn.index(first) if first else -1]
    return [row for row in rows if not titled or row.number > titled[-1].number]


def _is_title(row: str, last: str, legend: Legend) -> bool:
    """Words, and not just a row of the map with a slip in it."""

    def known(cell: str) -> bool:
        return legend.cell(cell) is not None

    if TITLE.match(row) or (re.fullmatch(r"\s*\d+[x×]\d+\s*", row) and not re.search(r"\d", last)):
        return True
    words = [word for word in re.findall(r"[^\W\d_]{3,}", row) if not known(word)]
    if not any(2 * sum(map(known, word)) <= len(word) and len(set(word)) > 2 for word in words):
        return False
    cells, others = (re.findall(r"[^\s,;|\"]+", text) for text in (row, last))
    if len(cells) == 1 == len(others):
        return len(cells[0]) != len(others[0]) or not set(cells[0].upper()) & (LAKE | set(others[0].upper()))
    return not set(cells) & set(others) - set("0123456789") and (
        len(cells) != len(others) or 2 * sum(map(known, cells)) < len(cells)
    )


def _without_labels(lines: list[Line]) -> list[Line]:
    """pandas numbers a table's columns along the top, and its rows down the side unless told not to."""
    top, *rest = lines
    sides = [line.cells[:1] for line in rest]
    indexed = top.cells[:1] == [""] and sides == [[str(n)] for n in range(len(rest))]
    heads = top.cells[indexed:]
    if not rest or len(heads) < 2 or heads != [str(n) for n in range(len(heads))]:
        return lines
    if not indexed and not {cell.upper() for line in rest for cell in line.cells} <= LAKE:
        if len(heads) < 3:
            return lines
        raise at_line(top.number, "these may be column numbers or cells. Delete them, or write +1 for 1.")
    return [Line(line.number, line.cells[indexed:]) for line in rest]


def _without_padding(lines: list[Line]) -> list[Line]:
    """Empty rows and columns are padding where floor has a symbol, and floor where it has none."""
    filled = [line for line in lines if any(line.cells)]
    columns = [index for line in filled for index, cell in enumerate(line.cells) if cell]
    if not filled:
        return []
    first, last = min(columns), max(columns)
    used = {cell.upper() for line in filled for cell in line.cells}
    solid = all(all(line.cells[first : last + 1]) for line in filled)
    if used & {"_", ".", "F"} or (solid and (used <= LAKE | {""} or "0" in used)):
        return [Line(line.number, line.cells[first : last + 1]) for line in filled]
    for line in (lines[0], lines[-1]):
        if not any(line.cells) or first > 0 or last + 1 < len(line.cells):
            raise at_line(
                line.number, "an outer row or column is all empty. Put _ in it if it is floor, or delete it."
            )
    return lines
