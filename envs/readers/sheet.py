"""A file's rows of cells, held as arrays, whatever form they were written in.

Each distinct text gets an integer code and is parsed only once, which keeps files of millions of rows quick.
"""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.errors import InputError, at_line, quote
from tdlab.files import FORMULA_STARTS
from tdlab.options import LARGEST_NUMBER, number

MAX_TRANSITIONS = 5_000_000
EMPTY_CELL = 0  # This is the code of the empty text.
SPREADSHEET_ERROR = re.compile(r"[#](?:[A-Z][A-Z/0_]+[!?]|N/?[AVD]\b)")  # Examples are #REF! and #N/A.

# These are the kinds of break that can separate a row from the one above it.
NO_BREAK, BLANK_LINE, EPISODE_HEADING, REPEATED_HEADER = range(4)

# A row is its line number, the break above it, and its cells. A named tuple is too slow for millions of rows.
type Row = tuple[int, int, Sequence[str]]

_ROWS_PER_BATCH = 500
_NOT_BOOLEAN = -1
_TRUE_WORDS = ("true", "yes", "t", "y", "wahr", "vrai")
_FALSE_WORDS = ("false", "no", "f", "n", "falsch", "faux", "")
_BOOLEAN_OF_WORD = dict.fromkeys(_TRUE_WORDS, 1) | dict.fromkeys(_FALSE_WORDS, 0)
_NUMPY_SCALAR = re.compile(r"(?:np|numpy)\.\w+\(([^()]*)\)|np\.(True|False)_")


class Header(NamedTuple):
    line: int
    names: list[str]


class Sheet:
    """Rows of cells, which may differ in width, with an optional header.

    Attributes:
        cells: The code of every cell, row after row.
        texts, numbers, booleans: What each code stands for. A text that is not a number has NaN in
            `numbers`, and one that is neither true (1) nor false (0) has -1 in `booleans`.
        line_numbers, breaks, widths, starts: For each row, its line in the file, the break above it, its
            number of cells, and the index of its first cell in `cells`.
        is_list: The rows were the items of a bracketed list, rather than lines of text.
        is_export: tdlab wrote the file, so names that differ in any way are different names.
    """

    def __init__(self, rows: Iterable[Row], header: Header | None = None, *, is_export: bool = False) -> None:
        self.is_list = False
        self.is_export = is_export
        raw_texts = self._store_rows(iter(rows))
        # Some readers discover the header's names while they yield rows, so this must come afterwards.
        self.header = header if header and header.names else None

        self.texts = [_clean_cell(text, is_export) for text in raw_texts]
        is_empty = np.array([not text for text in self.texts])
        self.cells[is_empty[self.cells]] = EMPTY_CELL

        self.numbers: Floats = np.array([_number_or_nan(text) for text in self.texts])
        self.booleans: Ints = np.array(
            [_BOOLEAN_OF_WORD.get(text.lower(), _NOT_BOOLEAN) for text in self.texts]
        )
        self.booleans[self.numbers == 0] = 0
        self.booleans[self.numbers == 1] = 1

    def _store_rows(self, rows: Iterator[Row]) -> list[str]:
        """Fill the arrays from an iterator of rows, and return the distinct cell texts, indexed by code."""
        unused_codes = count(EMPTY_CELL + 1)
        code_of_text: dict[str, int] = defaultdict(unused_codes.__next__, {"": EMPTY_CELL})
        codes = array("i")
        line_numbers = array("q")
        breaks = array("q")
        widths = array("q")
        while batch := list(islice(rows, _ROWS_PER_BATCH)):
            batch_lines, batch_breaks, batch_cells = zip(*batch, strict=True)
            codes.fromlist(list(map(code_of_text.__getitem__, chain.from_iterable(batch_cells))))
            line_numbers.fromlist(list(batch_lines))
            breaks.fromlist(list(batch_breaks))
            widths.fromlist(list(map(len, batch_cells)))
        if len(line_numbers) > MAX_TRANSITIONS:
            raise InputError(f"It has over {MAX_TRANSITIONS:,} rows, which is the limit.")

        self.cells: Ints = np.frombuffer(codes, np.int32).astype(np.int64)
        self.line_numbers: Ints = np.frombuffer(line_numbers, np.int64)
        self.breaks: Ints = np.frombuffer(breaks, np.int64)
        self.widths: Ints = np.frombuffer(widths, np.int64)
        self.starts: Ints = np.cumsum(self.widths) - self.widths
        return list(code_of_text)

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    def header_names(self) -> list[str]:
        return self.header.names if self.header else []

    def with_rows(self, row_indices: Ints) -> Sheet:
        """Return a copy that has only the given rows, in the given order."""
        sheet = copy(self)
        sheet.line_numbers = self.line_numbers[row_indices]
        sheet.breaks = self.breaks[row_indices]
        sheet.widths = self.widths[row_indices]
        sheet.starts = self.starts[row_indices]
        return sheet

    def first_row(self) -> Ints:
        """Return the codes of the cells in the file's first row."""
        return self.cells[: self.widths[0]]

    def column(self, position: int | None) -> Ints:
        """Return the code of each row's cell at a position. A missing cell or column counts as empty."""
        if position is None:
            return np.full(len(self), EMPTY_CELL)
        codes = self.cells.take(self.starts + position, mode="clip")
        return np.where(self.widths > position, codes, EMPTY_CELL)

    def column_numbers(self, position: int | None) -> Floats:
        """Return a column as numbers, with NaN for each cell that is not one."""
        return self.numbers[self.column(position)]

    def is_boolean_column(self, position: int) -> bool:
        return bool((self.booleans[self.column(position)] != _NOT_BOOLEAN).all())

    def distinct_codes(self, codes: Ints) -> Ints:
        """Return the codes without repeats, in order of first appearance."""
        absent = len(codes)
        first_index = np.full(len(self.texts), absent)
        np.minimum.at(first_index, codes, np.arange(len(codes)))
        distinct: Ints = codes[np.sort(first_index[first_index < absent])]
        return distinct

    def reject_cells(self, is_wrong: Flags, codes: Ints, line_numbers: Ints, message: str) -> None:
        """Raise an error at the first wrong cell, if any. Its text replaces `{}` in the message."""
        if is_wrong.any():
            index = int(is_wrong.argmax())
            cell_text = self.texts[codes[index]]
            raise at_line(int(line_numbers[index]), message.format(quote(cell_text)))

    def read_numbers(self, codes: Ints, line_numbers: Ints, quantity: str = "reward") -> Floats:
        """Return cells as numbers, or raise an error that calls the first bad one a `quantity`."""
        values = self.numbers[codes]
        in_range = np.abs(values) <= LARGEST_NUMBER
        message = f"the {quantity} {{}} is not a finite number within ±1e9."
        self.reject_cells(~in_range, codes, line_numbers, message)
        return values

    def read_booleans(self, position: int | None) -> Flags:
        """Return a column as booleans, or raise an error at the first cell that is not true or false."""
        codes = self.column(position)
        values = self.booleans[codes]
        self.reject_cells(values == _NOT_BOOLEAN, codes, self.line_numbers, "{} is not true or false.")
        flags: Flags = values == 1
        return flags

    def check_widths(self, minimum: int, maximum: int) -> None:
        """Raise an error at the first row that has too few or too many cells."""
        is_wrong = (self.widths < minimum) | (self.widths > maximum)
        if is_wrong.any():
            row = int(is_wrong.argmax())
            message = f"this row has {self.widths[row]} cells filled, where {maximum} are expected."
            raise at_line(int(self.line_numbers[row]), message)


def _clean_cell(text: str, is_export: bool) -> str:
    """Strip the quotes and numpy types that Python prints, and the apostrophe that escapes a formula."""
    if text[-1:].isdigit() and text[0] not in " '":
        return text  # This is a short cut for numbers, which most cells are.
    if not is_export:
        if "np." in text or "numpy." in text:
            text = _NUMPY_SCALAR.sub(r"\1\2", text)
        text = text.strip()
        if len(text) > 1 and text.startswith("'") and text.endswith("'"):
            return text[1:-1]
    if text.startswith("'") and text[1:].startswith(FORMULA_STARTS):
        return text[1:]
    return text


def _number_or_nan(text: str) -> float:
    """Parse a finite number, which may be a fraction or a percentage. Return NaN for anything else."""
    if "_" in text:  # Python would read the name 1_2 as twelve.
        return math.nan
    value: float | None
    try:
        value = float(text)
    except ValueError:
        value = number(text.removesuffix("%"))
        if value is not None and text.endswith("%"):
            value /= 100
    if value is None or not math.isfinite(value):
        return math.nan
    return value
