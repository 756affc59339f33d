"""Reading lines of separated cells into a sheet, whether they were typed by hand or saved as CSV.

Each line is a comment, an episode's heading, or a row of cells, which may follow a bullet or a label.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter

from tdlab.envs.readers.columns import IGNORED, REQUIRED_COLUMNS, columns_in, standard_column_name
from tdlab.envs.readers.sheet import (
    BLANK_LINE,
    EPISODE_HEADING,
    NO_BREAK,
    REPEATED_HEADER,
    SPREADSHEET_ERROR,
    Header,
    Row,
    Sheet,
)
from tdlab.errors import at_line
from tdlab.options import number

# A file's form, header and separator are worked out from a sample at its start.
SAMPLE_CHARACTERS = 20_000
_SAMPLE_LINES = 200
_LABEL_SAMPLE_LINES = 10
_LABEL_SAMPLE_WIDTH = 500

MAX_FIELDS = 100
# A title such as `Homework 3` would otherwise pass for a state and a reward.
NUMBERED_TITLE = re.compile(
    r"(?i)\W*(homework|hw|week|exercise|problem|question|assignment|sheet|lab|lecture|map|maze|grid|lake)\s+\d"
)
EPISODE_HEADING_PATTERN = r"[-=*#\s]*(?:episode|épisode|trial|run)\s*\#?\d*\s*:?[-=*\s,;]*"

# This matches the part of a line that comes before its cells, which may be the whole line.
_LINE_PREFIX = re.compile(
    rf"""(?ix) (?=[-=*\#\s•`|:]|[eé][p\d. ]|tr|ru|se|st|\d+[.)][ ])  # a quick test, which most lines fail
    (?: (?P<heading>{EPISODE_HEADING_PATTERN}$)
    | [ ]*(?!(?-i:{SPREADSHEET_ERROR.pattern}))\#.*  # a comment
    | (?:```\w*|sep=.|\|?[ :]*---[-|: ]*)$  # a Markdown fence or rule, or Excel's separator line
    | [ ]*(?P<episode>(?:episode|ep|e|trial)\.?[ ]*\d+)[ ]*:[ ]*(?=[^\s,;])
    | [ ]*(?:\d+[.)][ ]|[-*•][ ]|step[ ]*\d+[ ]*:)[ ]*(?=[^\s,;|]))  # a list's number or bullet"""
)
_LINE_IN_PARENTHESES = re.compile(r" *\(([^()]*+(?:\([^()]*+\)[^()]*+)*+)\),? *")
_LABELLED_CELL = re.compile(
    r"\b([A-Za-z_'′]{1,30}(?: [A-Za-z]{1,30})?) ?[=:] *(\([^()]*\)|\[[^\[\]]*\]|[^\s,;|:=]++(?![:=]))"
)
_BRACKETED_OR_QUOTED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\"[^\"]*\"")
_FOUR_LETTERS = re.compile(r"[^\W\d_]{4}")


def read_text_sheet(text: str) -> Sheet:
    """Read lines of cells into a sheet, finding the header if there is one and skipping any titles."""
    if text.startswith("panel,method,"):
        return read_exported_sheet(text)
    if _has_labelled_cells(text):
        header = Header(1, [])
        return Sheet(_LineReader(text).labelled_rows(header.names), header)

    remaining_rows = _LineReader(text).rows()
    first_rows = list(islice(remaining_rows, _SAMPLE_LINES))
    for index, (line, _, cells) in enumerate(first_rows):
        if _is_recognised_header(cells):
            rows_below = first_rows[index + 1 :]
            names = ["", *cells] if _has_unnamed_index(cells, rows_below) else list(cells)
            return _sheet_with_header(Header(line, names), chain(rows_below, remaining_rows), is_export=False)

    possible_header = _find_commented_header(text, first_rows)
    while first_rows:
        line, _, cells = first_rows[0]
        if not _is_title(cells):
            break
        del first_rows[0]
        if first_rows and _could_be_header(cells, first_rows):
            possible_header = Header(line, list(cells))
    return Sheet(chain(first_rows, remaining_rows), possible_header)


def read_exported_sheet(text: str) -> Sheet:
    """Read a CSV table that tdlab exported, taking its cells exactly as they are written."""
    records = _csv_records(io.StringIO(text), ",")
    header_line, names = next(records, (1, []))
    rows = ((line, NO_BREAK, cells) for line, cells in records if cells)
    return _sheet_with_header(Header(header_line, names), rows, is_export=True)


def with_decimal_points(line: str) -> str:
    """Turn decimal commas into points, in a line whose cells are separated by a comma and a space."""
    return re.sub(r"(?:^|(?<=, ))([-+−]?\d+),(\d+)(?=, | *$)", r"\1.\2", line)


def _first_lines(text: str, count: int) -> list[str]:
    return text[:SAMPLE_CHARACTERS].split("\n")[:count]


def _has_labelled_cells(text: str) -> bool:
    """Return whether cells have their names beside them, as in `state=0 action=1 reward=-1`."""
    for line in _first_lines(text, _LABEL_SAMPLE_LINES):
        if line.startswith("#"):
            continue
        labels = [label for label, _ in _LABELLED_CELL.findall(line[:_LABEL_SAMPLE_WIDTH])]
        if REQUIRED_COLUMNS.issubset(columns_in(labels)):
            return True
    return False


def _has_unnamed_index(header_cells: Sequence[str], rows: list[Row]) -> bool:
    """Return whether each row begins with a number that has no name above it, as pandas prints its index."""
    width = len(header_cells) + 1
    return bool(rows) and all(len(cells) == width and cells[0].isdigit() for _, _, cells in rows)


def _sheet_with_header(header: Header, rows: Iterator[Row], is_export: bool) -> Sheet:
    """Build a sheet from the rows below a header. tdlab's log of updates is reduced to one row per step."""
    is_update_log = {"panel", "step"} <= set(header.names)
    if not is_update_log:
        return Sheet(_without_repeated_headers(rows, header.names), header, is_export=is_export)
    positions = [position for position, column in enumerate(columns_in(header.names)) if column != IGNORED]
    names = [header.names[position] for position in positions]
    steps = _steps_of_first_panel(rows, header.names, positions)
    return Sheet(steps, Header(header.line, names), is_export=True)


def _without_repeated_headers(rows: Iterator[Row], header_names: list[str]) -> Iterator[Row]:
    """Drop each row that repeats the header, and record it as a break above the next row."""
    pending_break = NO_BREAK
    for line, row_break, cells in rows:
        if cells == header_names:
            pending_break = EPISODE_HEADING if row_break == EPISODE_HEADING else REPEATED_HEADER
            continue
        if pending_break != NO_BREAK and row_break != EPISODE_HEADING:
            row_break = pending_break
        pending_break = NO_BREAK
        yield line, row_break, cells


def _steps_of_first_panel(
    rows: Iterator[Row], header_names: list[str], positions: list[int]
) -> Iterator[Row]:
    """Yield one row per step, with the cells at `positions`, from a log of every update in every panel."""
    get_panel_and_step = itemgetter(header_names.index("panel"), header_names.index("step"))
    get_wanted_cells = itemgetter(*positions)
    padding = [""] * len(header_names)
    first_panel = None
    previous_step = None
    for line, _, cells in rows:
        padded_cells = [*cells, *padding]
        panel, step = get_panel_and_step(padded_cells)
        first_panel = first_panel or panel
        if panel == first_panel and step != previous_step:
            previous_step = step
            yield line, NO_BREAK, get_wanted_cells(padded_cells)


def _csv_records(lines: Iterator[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each CSV record."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise at_line(reader.line_num, f"{error}.") from error


class _LineReader:
    """Splits text into rows, with a separator that it detects from the first lines."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._pending_break = NO_BREAK
        self._line_has_brackets = False

        # Punctuation inside brackets or quotes says nothing about the separator, so the sample omits it.
        sample = [
            _BRACKETED_OR_QUOTED.sub("", _without_outer_parentheses(line))
            for line in _first_lines(text, _SAMPLE_LINES)
            if not line.startswith("#")
        ]
        self._separator = _detect_separator(sample)
        self._has_decimal_commas = (
            self._separator == "," and _commas_are_mostly_spaced(sample) and bool(re.search(r"\d,\d", text))
        )
        self._semicolon_ends_episode = self._separator in (",", " ") and any(";" in line for line in sample)

    def rows(self) -> Iterator[Row]:
        """Yield each row that is not blank, without its trailing empty cells."""
        for line, line_cells in _csv_records(self._line_contents(), self._separator):
            if self._line_has_brackets:
                line_cells = _rejoin_bracketed_cells(line_cells)
            rows = _split_at_semicolons(line_cells) if self._semicolon_ends_episode else (line_cells,)
            for cells in rows:
                while cells and not cells[-1].strip():
                    cells.pop()
                if cells:
                    yield line, self._pending_break, cells
                    self._pending_break = NO_BREAK
                elif len(rows) == 1 and self._pending_break == NO_BREAK:
                    self._pending_break = BLANK_LINE

    def labelled_rows(self, labels: list[str]) -> Iterator[Row]:
        """Yield a row for each line such as `state=0 reward=1`, appending new labels to `labels`.

        A line that names no state, such as an episode's total, is skipped.
        """
        for line, content in enumerate(self._line_contents(), 1):
            cells = dict(_LABELLED_CELL.findall(content))
            if not cells:
                continue
            if list(cells) == labels or "state" in columns_in(list(cells)):
                new_labels = [label for label in cells if label not in labels]
                labels.extend(new_labels[: MAX_FIELDS - len(labels)])
                yield line, self._pending_break, [cells.get(label, "") for label in labels]
                self._pending_break = NO_BREAK

    def _line_contents(self) -> Iterator[str]:
        """Yield each line without its prefix, comment or enclosing marks, and note where episodes begin.

        Even an empty result is yielded, because callers count these to number the lines.
        """
        episode_label = ""
        for content in io.StringIO(self._text):
            if prefix := _LINE_PREFIX.match(content):
                has_new_label = prefix["episode"] not in (None, episode_label)
                if prefix["heading"] or has_new_label:
                    self._pending_break = EPISODE_HEADING
                    episode_label = prefix["episode"] or ""
                content = content[prefix.end() :]
            if " # " in content:
                content = content.partition(" # ")[0]
            if content.lstrip(" ").startswith(("(", "|")):
                content = _without_outer_parentheses(content.strip()).removeprefix("|")
            self._line_has_brackets = "(" in content or "[" in content
            yield with_decimal_points(content) if self._has_decimal_commas else content


def _without_outer_parentheses(line: str) -> str:
    match = _LINE_IN_PARENTHESES.fullmatch(line)
    return match[1] if match else line


def _commas_are_mostly_spaced(lines: list[str]) -> bool:
    """Return whether most of the lines that have a comma have one with a space after it."""
    return sum(", " in line for line in lines) > sum("," in line for line in lines) / 2


def _detect_separator(lines: list[str]) -> str:
    """Return the separator that most lines have, or a space if they have none.

    A comma counts half as much as the others, because it may be a decimal comma.
    """
    votes = {
        "\t": 2 * sum("\t" in line for line in lines),
        ";": 2 * sum(";" in line and not _semicolon_separates_episodes(line) for line in lines),
        "|": 2 * sum(line.count("|") > 1 for line in lines),
        ",": sum("," in line for line in lines),
    }
    if not any(votes.values()):
        return " "
    return max(votes, key=lambda separator: votes[separator])


def _semicolon_separates_episodes(line: str) -> bool:
    """Return whether both sides of the first semicolon hold several cells, as in `A 0 B 1; B 2`.

    Cells that are separated by spaces count only if the second is a number, as a reward would be.
    """
    sides = line.split(";")[:2]
    if all(len(words) > 1 and number(words[1]) is not None for words in map(str.split, sides)):
        return True
    return all(map(_has_comma_separated_cells, sides))


def _has_comma_separated_cells(text: str) -> bool:
    """Return whether commas divide the text into cells. `1, 5` is two cells, but `1,5` is one number."""
    return ", " in text or ("," in text and number(text) is None)


def _rejoin_bracketed_cells(cells: list[str]) -> list[str]:
    """Put back together any cell, such as the state (0, 1), that was split inside its brackets."""
    joined = []
    pieces = []
    depth = 0
    for cell in cells:
        pieces.append(cell)
        depth += cell.count("(") + cell.count("[") - cell.count(")") - cell.count("]")
        if depth <= 0:
            joined.append(",".join(piece.removesuffix(",") for piece in pieces))
            pieces = []
            depth = 0
    return joined + pieces


def _split_at_semicolons(cells: list[str]) -> list[list[str]]:
    """Split one line's cells into several rows, wherever a cell contains a semicolon."""
    if not any(";" in cell for cell in cells):
        return [cells]
    rows: list[list[str]] = [[]]
    for cell in cells:
        before_semicolon, *after_semicolons = cell.split(";")
        rows[-1].append(before_semicolon)
        for piece in after_semicolons:
            rows.append([piece] if piece.strip() else [])
    return rows


def _is_recognised_header(cells: Sequence[str]) -> bool:
    """Return whether the cells name the columns that a log or a table of transitions needs."""
    if any(number(cell) is not None for cell in cells):
        return False
    names = [cell.strip().lower() for cell in cells]
    if names.count("state") > 1 and names.count("reward") > 1:
        return False  # `state, reward, state, reward` is only a caption over whole episodes.
    columns = set(columns_in(cells))
    return columns >= REQUIRED_COLUMNS or columns >= {"state", "next_state", "probability"}


def _find_commented_header(text: str, rows: list[Row]) -> Header | None:
    """Return a header that is in a comment above the rows, as `numpy.savetxt` writes it."""
    if not rows:
        return None
    first_row_line, _, _ = rows[0]
    for line, comment in enumerate(_first_lines(text, first_row_line - 1), 1):
        names = re.split(r"[,;\s]+", comment.strip("# ()"))
        all_recognised = all(standard_column_name(name) != IGNORED for name in names)
        fits_rows = len(names) > 2 and all(len(cells) == len(names) for _, _, cells in rows)
        if all_recognised and fits_rows and _is_recognised_header(names):
            return Header(line, names)
    return None


def _could_be_header(cells: Sequence[str], rows_below: list[Row]) -> bool:
    """Return whether unrecognised cells are one word over each column, or the state names over a matrix."""
    names = [cell.strip().lower() for cell in cells]
    if len(names) < 2 or len(set(names)) < len(names):
        return False
    rows = [row_cells for _, _, row_cells in rows_below]
    side_repeats_top = len(rows) > 1 and all(len(row) > 1 and row[0].strip().lower() in names for row in rows)
    if side_repeats_top:
        has_distinct_labels = len({row[0] for row in rows}) == len(rows)
        entries = [cell for row in rows for cell in row[1:] if cell.strip()]
        return has_distinct_labels and all(number(entry.replace("%", "")) is not None for entry in entries)
    are_single_words = all(len(name.split()) <= 1 and number(name) is None for name in names)
    return are_single_words and all(len(row) == len(names) for row in rows)


def _is_title(cells: Sequence[str]) -> bool:
    """Return whether a row at the top is words to skip, rather than data that has a typing mistake."""
    cells = [cell.strip() for cell in cells]
    word_count = len(cells[0].split()) + len(cells) - 1
    if len(cells) == 1 or (word_count <= 2 and NUMBERED_TITLE.match(" ".join(cells))):
        return number(cells[0]) is None
    if any(cell.lower().strip("+-") in ("nan", "inf") for cell in cells):
        return False
    # In data, the rewards are in every second cell, or in every third if there are actions.
    is_number = [number(cell) is not None for cell in cells]
    if any(is_number[1::2]) or (len(cells) > 2 and all(is_number[2::3])):
        return False
    return any(_FOUR_LETTERS.search(cell) or standard_column_name(cell) == "reward" for cell in cells[1:])
