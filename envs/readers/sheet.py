"""Rows of cells, whatever form they were written in. Each distinct text is looked at only once."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.errors import InputError, at_line, quote
from tdlab.files import FORMULA_STARTS
from tdlab.options import LARGEST_NUMBER, number

MAX_TRANSITIONS = 5_000_000
NOTHING, BLANK, HEADING, HEADER = range(4)  # what stands before a row
EMPTY = 0  # the code of an empty cell
BROKEN_CELL = re.compile(r"[#](?:[A-Z][A-Z/0_]+[!?]|N/?[AVD]\b)")  # a spreadsheet's error
_TRUTH = dict.fromkeys(["true", "yes", "t", "y", "wahr", "vrai"], 1)
_TRUTH |= dict.fromkeys(["false", "no", "f", "n", "falsch", "faux", ""], 0)
_NUMPY = re.compile(r"(?:np|numpy)\.\w+\(([^()]*)\)|np\.(True|False)_")

Row = tuple[int, int, Sequence[str]]  # its line, what stands before it, and its cells


class Header(NamedTuple):
    line: int
    names: list[str]


class Sheet:
    def __init__(
        self, rows: Iterable[Row], header: Header | None = None, *, listed: bool = False, exact: bool = False
    ) -> None:
        self.listed = listed  # its rows are the items of a list, and not lines
        self.exact = exact  # tdlab wrote it, so names that differ at all are different
        code_of: dict[str, int] = defaultdict(count(EMPTY + 1).__next__, {"": EMPTY})
        codes, facts, rows = array("i"), (array("q"), array("q"), array("q")), iter(rows)
        while batch := list(islice(rows, 500)):
            lines, before, cells = zip(*batch, strict=True)
            codes.fromlist([*map(code_of.__getitem__, chain.from_iterable(cells))])
            for known, more in zip(facts, (lines, before, map(len, cells)), strict=True):
                known.fromlist([*more])
        if len(facts[0]) > MAX_TRANSITIONS:
            raise InputError(f"It has over {MAX_TRANSITIONS:,} rows, which is the limit.")
        self.header = header if header and header.names else None
        self.texts = [
            text if text[-1:].isdigit() and text[0] not in " '" else _plain(text, exact) for text in code_of
        ]
        self.cells: Ints = np.frombuffer(codes, np.int32).astype(np.int64)
        self.cells[np.array([not text for text in self.texts])[self.cells]] = EMPTY
        self.lines, self.before, self.sizes = (np.frombuffer(known, np.int64) for known in facts)
        self.starts: Ints = np.cumsum(self.sizes) - self.sizes
        self.numbers: Floats = np.array([_number(text) for text in self.texts])  # by code; NaN for a word
        self.truths: Ints = np.array([_TRUTH.get(text.lower(), -1) for text in self.texts])
        self.truths[self.numbers == 0], self.truths[self.numbers == 1] = 0, 1

    def __len__(self) -> int:
        return len(self.lines)

    def with_rows(self, rows: Ints) -> Sheet:
        """Only these, in this order."""
        sheet = copy(self)
        sheet.lines, sheet.before, sheet.sizes, sheet.starts = (
            by_row[rows] for by_row in (self.lines, self.before, self.sizes, self.starts)
        )
        return sheet

    def column(self, at: int | None) -> Ints:
        """The code of each row's cell here. With None, they are all empty."""
        if at is None:
            return np.full(len(self), EMPTY)
        return np.where(self.sizes > at, self.cells.take(self.starts + at, mode="clip"), EMPTY)

    def distinct(self, codes: Ints) -> Ints:
        """In the order in which they are first met."""
        first = np.full(len(self.texts), len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        found: Ints = codes[np.sort(first[first < len(codes)])]
        return found

    def refuse(self, wrong: Flags, codes: Ints, lines: Ints, complaint: str) -> None:
        """At the first cell that is wrong, which the complaint has as {}."""
        if wrong.any():
            at = int(wrong.argmax())
            raise at_line(int(lines[at]), complaint.format(quote(self.texts[codes[at]])))

    def amounts(self, codes: Ints, lines: Ints, what: str = "reward") -> Floats:
        amounts = self.numbers[codes]
        wrong = ~(np.abs(amounts) <= LARGEST_NUMBER)
        self.refuse(wrong, codes, lines, f"the {what} {{}} is not a finite number within ±1e9.")
        return amounts

    def flags(self, at: int | None) -> Flags:
        codes = self.column(at)
        self.refuse(self.truths[codes] < 0, codes, self.lines, "{} is not true or false.")
        flags: Flags = self.truths[codes] > 0
        return flags

    def check_widths(self, least: int, most: int) -> None:
        if (wrong := (self.sizes < least) | (self.sizes > most)).any():
            at = int(wrong.argmax())
            raise at_line(
                int(self.lines[at]), f"this row has {self.sizes[at]} cells filled, where {most} are expected."
            )


def _plain(text: str, exact: bool) -> str:
    """Without the quotes, or the type, that Python prints; nor the apostrophe that guards a formula."""
    if not exact:
        text = _NUMPY.sub(r"\1\2", text).strip() if "np." in text or "numpy." in text else text.strip()
        if len(text) > 1 and text[0] == text[-1] == "'":
            return text[1:-1]
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text


def _number(text: str) -> float:
    try:
        value = None if "_" in text else float(text)
    except ValueError:
        value = number(text.removesuffix("%"))
        value = value / 100 if value is not None and text.endswith("%") else value
    return value if value is not None and math.isfinite(value) else math.nan
