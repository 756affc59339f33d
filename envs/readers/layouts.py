"""Splitting a map's text into rows of symbols, for each way in which people lay a map out."""

import csv
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tdlab.envs.readers.brackets import ParsedCall, ParsedList, is_container, parse_statements
from tdlab.envs.readers.legends import FLOOR_CELLS, FROZEN_LAKE_SYMBOLS, Legend
from tdlab.envs.readers.rows import NUMBERED_TITLE, with_decimal_points
from tdlab.errors import at_line
from tdlab.options import number

# This matches a border, a Markdown rule or fence, or Excel's separator line.
_DECORATION_LINE = re.compile(r"\s*\+[-+]*\+\s*|sep=.|\|\|+|```\w*|\|?( *:?---+:? *\|)+")
# This finds the row in a line that has a Python string's quotes around it, or a comment after it.
_ROW_IN_CODE = re.compile(
    r"""(?:.*?(?:\"\"\"|'''))?(?:[ ]*(["'])(?P<quoted>[^"',;]{2,})\1,?[ ]*|(?P<bare>.*?))
    (?:(?<=\S)[ ]+\#[ ]+[a-z][a-z ]{2,})?""",
    re.VERBOSE,
)
_LIST_OF_ROWS = re.compile(r"\[\s*+(#.*+\s*+)*+(b?[\"'“‘]|[\[(]|[\w.]+\()")
_SIZE_CAPTION = re.compile(r"\s*\d+[x×]\d+\s*")
_WORD = re.compile(r"[^\W\d_]{3,}")
_TOKEN = re.compile(r"[^\s,;|\"]+")


class MapRow(NamedTuple):
    line: int
    symbols: list[str]


class _Line(NamedTuple):
    number: int
    text: str


def split_map(text: str, legend: Legend, first_line: int = 1) -> list[MapRow]:
    """Split a map into rows of symbols.

    If several layouts are possible, this picks the rectangular one with the fewest unrecognised symbols.
    If none is rectangular, it picks the most likely.
    """
    if rows := _rows_from_code(text, legend, first_line):
        return rows
    lines = _map_lines(text.replace("\N{NO-BREAK SPACE}", " "), legend, first_line)
    if not any(line.text.strip() for line in lines):
        return []

    def badness(rows: list[MapRow]) -> float:
        is_ragged = len({len(row.symbols) for row in rows}) > 1
        if is_ragged:
            return float("inf")
        symbols = {symbol for row in rows for symbol in row.symbols}
        return sum(not legend.recognises(symbol) for symbol in symbols)

    return min(_possible_layouts(lines, legend), key=badness)


def _possible_layouts(lines: list[_Line], legend: Legend) -> Iterator[list[MapRow]]:
    """Yield each reasonable way to split the lines into symbols, the most likely first."""
    filled_lines = [line for line in lines if line.text.strip()]
    texts = [line.text for line in filled_lines]
    has_side_borders = any(re.fullmatch(r"\s*\|.*\|\s*", text) for text in texts)
    has_spaces_inside = any(len(text.split()) > 1 for text in texts)

    if has_side_borders and not legend.defines("|"):
        yield _split_between_pipes(filled_lines)
    elif separator := _detect_separator(texts, legend):
        table_lines = [line for line in lines if line.text.strip() or separator in line.text]
        yield _split_at_separator(table_lines, separator)
    elif has_spaces_inside:
        if any(_is_run_of_symbols(word, legend) for text in texts for word in text.split()):
            # Each character is a symbol. A space is floor, so a full-width blank line is a row too.
            maze_lines = [line for line in lines if line.text.strip() or len(line.text) == len(texts[0])]
            yield [MapRow(line.number, list(line.text)) for line in maze_lines]
        yield [MapRow(line.number, line.text.split()) for line in filled_lines]
    else:
        yield [MapRow(line.number, list(line.text.strip())) for line in filled_lines]
        # The map may instead be a single column, whose numbers can have several digits.
        cells = {legend.cell_for(text.strip()) for text in texts}
        if None not in cells and not cells.isdisjoint(["S", *FLOOR_CELLS]):
            yield [MapRow(line.number, [line.text.strip()]) for line in filled_lines]


def _is_run_of_symbols(word: str, legend: Legend) -> bool:
    """Return whether a word is several symbols with no space between them, such as a stretch of wall."""
    if len(word) < 2:
        return False
    if legend.recognises(word):  # A number such as 101 is one symbol, unless the legend defines its digits.
        return word.isdigit() and all(map(legend.defines, word)) and not legend.defines(word)
    return not set(word) <= set("._F")


def _split_between_pipes(lines: list[_Line]) -> list[MapRow]:
    """Split lines that have a `|` at each side: at the pipes within them, or else at every character."""
    interiors = {line.number: line.text.strip().removeprefix("|").removesuffix("|") for line in lines}
    if all("|" in text for text in interiors.values()):
        return [MapRow(line, text.split("|")) for line, text in interiors.items()]
    return [MapRow(line, list(text)) for line, text in interiors.items()]


def _detect_separator(texts: list[str], legend: Legend) -> str:
    """Return the semicolon, tab or comma that separates the symbols, or an empty string if none does."""
    if any(";" in text for text in texts) and not legend.defines(";"):
        return ";"
    tab_counts = {text.count("\t") for text in texts}
    if len(tab_counts) == 1 and 0 not in tab_counts:
        return "\t"
    # If spaces separate the symbols, then any comma is a decimal comma.
    spaces_separate = any(re.search(r"[^\s,]\s+[^\s,]", text) for text in texts)
    if any("," in text for text in texts) and not spaces_separate and not legend.defines(","):
        return ","
    return ""


def _split_at_separator(lines: list[_Line], separator: str) -> list[MapRow]:
    """Split lines as CSV, and remove the labels and padding that pandas or a spreadsheet adds."""
    may_have_decimal_commas = all(", " in line.text for line in lines)
    rows = []
    for line in lines:
        text = with_decimal_points(line.text) if may_have_decimal_commas else line.text
        try:
            symbols = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise at_line(line.number, f"{error}.") from error
        rows.append(MapRow(line.number, [symbol.strip() for symbol in symbols]))
    return _without_padding(_without_pandas_labels(rows))


def _without_pandas_labels(rows: list[MapRow]) -> list[MapRow]:
    """Remove the column numbers that pandas writes along the top, and any row numbers down the side."""
    top, *body = rows
    body_is_numbered = all(row.symbols[:1] == [str(index)] for index, row in enumerate(body))
    has_row_numbers = top.symbols[:1] == [""] and body_is_numbered
    first_column = 1 if has_row_numbers else 0
    labels = top.symbols[first_column:]
    top_is_numbered = len(labels) >= 2 and labels == [str(index) for index in range(len(labels))]
    if not body or not top_is_numbered:
        return rows

    body_is_frozen_lake = {symbol.upper() for row in body for symbol in row.symbols} <= FROZEN_LAKE_SYMBOLS
    if has_row_numbers or body_is_frozen_lake:
        return [MapRow(row.line, row.symbols[first_column:]) for row in body]
    if len(labels) == 2:  # The row `0,1` is too ordinary to question.
        return rows
    raise at_line(top.line, "these may be column numbers or cells. Delete them, or write +1 for 1.")


def _without_padding(rows: list[MapRow]) -> list[MapRow]:
    """Remove empty rows and outer columns, if the map has its own symbol for floor.

    If it has none, then empty cells are floor, and an empty outer row or column is ambiguous and an error.
    """
    filled_rows = [row for row in rows if any(row.symbols)]
    if not filled_rows:
        return []
    filled_columns = [column for row in filled_rows for column, symbol in enumerate(row.symbols) if symbol]
    start = min(filled_columns)
    stop = max(filled_columns) + 1
    trimmed = [MapRow(row.line, row.symbols[start:stop]) for row in filled_rows]

    symbols = {symbol.upper() for row in trimmed for symbol in row.symbols}
    has_floor_symbol = not symbols.isdisjoint(["_", *FLOOR_CELLS])
    needs_no_blanks = "" not in symbols and (symbols <= FROZEN_LAKE_SYMBOLS or "0" in symbols)
    if has_floor_symbol or needs_no_blanks:
        return trimmed
    for row in (rows[0], rows[-1]):
        if not any(row.symbols) or start > 0 or stop < len(row.symbols):
            message = "an outer row or column is all empty. Put _ in it if it is floor, or delete it."
            raise at_line(row.line, message)
    return rows


def _rows_from_code(text: str, legend: Legend, first_line: int) -> list[MapRow]:
    """Return the rows of a map that is a list in Python or JSON, or no rows if the text has no such list."""
    if not _LIST_OF_ROWS.search(text):
        return []
    statements = parse_statements(text, first_line)
    lists = [parsed for statement in statements for parsed in _outermost_lists(statement.items)]
    # A flat list of numbers is some other setting, unless there is nothing else.
    lists = [parsed for parsed in lists if any(number(str(item)) is None for item in parsed)] or lists
    if not lists:
        return []

    maps = [parsed for parsed in lists if not _is_list_of_coordinates(parsed)]
    coordinate_lists = [parsed for parsed in lists if _is_list_of_coordinates(parsed)]
    if not maps:  # What looked like coordinates is a map of two columns.
        maps = coordinate_lists
        coordinate_lists = []
    if len(maps) > 1:
        raise at_line(maps[1].line, "this is a second map. Keep only one.")

    rows = [_row_from_list_item(item, text, first_line) for item in maps[0]]
    for coordinates in coordinate_lists:
        _check_coordinates_are_marked(coordinates, rows, legend)
    return rows


def _outermost_lists(container: list[Any] | dict[str, Any]) -> Iterator[ParsedList]:
    """Yield each list that is not empty, looking inside dictionaries and calls but not inside other lists."""
    items = container.values() if isinstance(container, dict) else container
    for item in items:
        if isinstance(item, dict | ParsedCall):
            yield from _outermost_lists(item)
        elif isinstance(item, ParsedList) and item:
            yield item


def _row_from_list_item(item: Any, text: str, first_line: int) -> MapRow:
    """Convert one item of a map's list, which is a string such as "SFF" or a list of symbols, to a row."""
    if not is_container(item):
        return MapRow(_line_of_string(item, text, first_line), list(item.strip("|")))
    if isinstance(item, ParsedCall) or any(map(is_container, item)):
        raise at_line(item.line, "a map holds only strings and numbers. Code in it is never run.")
    return MapRow(item.line, list(map(str, item)))


def _line_of_string(string: str, text: str, first_line: int) -> int:
    """Return the line on which a string first appears in quotes, or the first line if it never does."""
    match = re.search(rf"""["'“‘]{re.escape(string)}["'”’]""", text)
    if not match:
        return first_line
    return first_line + text.count("\n", 0, match.start())


def _is_list_of_coordinates(items: ParsedList) -> bool:
    """Return whether every item is a pair of whole numbers, as in `terminals=[(3, 2), (3, 1)]`."""
    return all(
        isinstance(item, list) and len(item) == 2 and all(str(part).isdecimal() for part in item)
        for item in items
    )


def _check_coordinates_are_marked(coordinates: ParsedList, rows: list[MapRow], legend: Legend) -> None:
    """Refuse coordinates that point at plain floor, since ignoring them would lose a wall or a goal.

    They may be (row, column), or (x, y) with y counted from the top or from the bottom.
    """
    marked = {
        (y, x)
        for y, row in enumerate(rows)
        for x, symbol in enumerate(row.symbols)
        if legend.cell_for(symbol) not in FLOOR_CELLS
    }
    marked_from_top = {(x, y) for y, x in marked}
    marked_from_bottom = {(x, len(rows) - 1 - y) for y, x in marked}
    listed = {(number(str(first)), number(str(second))) for first, second in coordinates}
    if not (listed <= marked or listed <= marked_from_top or listed <= marked_from_bottom):
        message = "this lists cells that the map does not mark. Mark them in the map, or delete it."
        raise at_line(coordinates.line, message)


def _map_lines(text: str, legend: Legend, first_line: int) -> list[_Line]:
    """Return the lines that draw the map, without titles, borders, quotes or comments."""
    lines = []
    for line_number, content in enumerate(text.split("\n"), first_line):
        if re.search("[\"'#]", content) and (match := _ROW_IN_CODE.fullmatch(content)):
            content = match["quoted"] or match["bare"]
        is_decoration = _DECORATION_LINE.fullmatch(content) and not legend.defines("+")
        if content and not is_decoration:
            lines.append(_Line(line_number, content))

    filled_lines = [line for line in lines if line.text.strip()]
    first_map_line = first_line
    for line in filled_lines[:-1]:
        if not _is_title(line.text, filled_lines[-1].text, legend):
            break
        first_map_line = line.number + 1
    return [line for line in lines if line.number >= first_map_line]


def _is_title(text: str, last_row: str, legend: Legend) -> bool:
    """Return whether a line is a title rather than a mistyped row, by comparing it with the last row."""
    if NUMBERED_TITLE.match(text):
        return True
    if _SIZE_CAPTION.fullmatch(text) and not re.search(r"\d", last_row):
        return True
    if not any(_is_ordinary_word(word, legend) for word in _WORD.findall(text)):
        return False

    tokens = _TOKEN.findall(text)
    row_tokens = _TOKEN.findall(last_row)
    if len(tokens) == 1 and len(row_tokens) == 1:  # The map has one character for each cell.
        map_characters = FROZEN_LAKE_SYMBOLS.union(row_tokens[0].upper())
        return len(tokens[0]) != len(row_tokens[0]) or map_characters.isdisjoint(tokens[0].upper())
    shared_symbols = (set(tokens) & set(row_tokens)) - set("0123456789")
    if shared_symbols:
        return False
    is_mostly_unrecognised = sum(map(legend.recognises, tokens)) < len(tokens) / 2
    return len(tokens) != len(row_tokens) or is_mostly_unrecognised


def _is_ordinary_word(word: str, legend: Legend) -> bool:
    """Return whether some letters read as a word: they are varied, and at most half are map symbols."""
    if legend.recognises(word):
        return False
    return len(set(word)) > 2 and sum(map(legend.recognises, word)) <= len(word) / 2
