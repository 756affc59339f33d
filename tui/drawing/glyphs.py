"""Measures text and fits it into a terminal's cells.

A canvas stores exactly one character in each cell. So a wide character is followed by the filler COVERED,
and a letter with combining marks is stored as one private character, which CLUSTERS translates back.
"""

import re
import textwrap
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, get_character_cell_size

from tdlab.tui.drawing import styles as s

COVERED = 0  # The character code in the second cell of a wide character.

# This matches text in which every character is printable and is known to be one cell wide.
NARROW = re.compile(r"[ -~¡-¬®-˿Α-ω…•′−←-↕─-▟▲▼▸◂◆○●⠀-⣿\ue000-\ue107]*")

MIN_WIDTH_FOR_ELLIPSIS = 3


class _Forms(NamedTuple):
    """The character that stands for a placeholder on each kind of terminal."""

    in_colour: str
    in_few_colours: str
    in_ascii: str
    without_colour: str


_PLACEHOLDERS = {
    ord(s.FOOT): _Forms("▀", "─", "-", "─"),
    ord(s.UPDATED): _Forms("▀", "▀", "=", "━"),
    ord(s.BORROWED): _Forms("▀", "▀", "~", "~"),
    ord(s.STIPPLE): _Forms(" ", "·", ".", "·"),
    ord(s.TRUTH_BAR): _Forms("█", "█", "|", "│"),
    ord(s.UPDATED_INSIDE): _Forms("▃", "▃", "=", "▃"),
    ord(s.SOLID): _Forms(" ", " ", "#", "█"),
}
_LEVELS = range(-s.LEVELS, s.LEVELS + 1)

# Where colours are too few to show a value's level, these characters do, from most negative to most positive.
_SHADING = dict(zip(_LEVELS, "====-------   ..::++**###", strict=True))

# These tables are for `str.translate`. IN_ASCII is applied on top of one of the tables for colour.
IN_COLOUR = {
    COVERED: "",
    **{code: forms.in_colour for code, forms in _PLACEHOLDERS.items()},
    **{s.SHADE + level: " " for level in _LEVELS},
    **{s.BLOCK + level: "▆" for level in _LEVELS},
}
IN_FEW_COLOURS = {
    **IN_COLOUR,
    **{code: forms.in_few_colours for code, forms in _PLACEHOLDERS.items()},
    **{s.SHADE + level: _SHADING[level] for level in _LEVELS},
}
IN_ASCII = {
    **{code: forms.in_ascii for code, forms in _PLACEHOLDERS.items()},
    **{s.BLOCK + level: "#" for level in _LEVELS},
}
WITHOUT_COLOUR = {
    COVERED: "",
    **{code: forms.without_colour for code, forms in _PLACEHOLDERS.items()},
    **{s.SHADE + level: _SHADING[level] for level in _LEVELS},
    **{s.BLOCK + level: _SHADING[level].replace(" ", "·") for level in _LEVELS},
}

# A cluster is a letter with combining marks that has no composed form, such as x̄.
FIRST_CLUSTER = 0xF0000  # The start of one of Unicode's private use areas.
MAX_CLUSTERS = 60_000
MAX_MARKS = 4  # Further marks on one letter are dropped.
CLUSTERS: dict[int, str] = {}
_CLUSTER_CODES: dict[str, int] = {}
_MARK_CATEGORIES = ("Mn", "Mc", "Me")


def with_clusters(cells: str) -> str:
    """Replace each private character that stands for a letter with combining marks by the real text."""
    return cells.translate(CLUSTERS) if CLUSTERS else cells


def _as_one_character(letter: str) -> str:
    """Return one character that stands for a letter and its combining marks, registering it if it is new."""
    if len(letter) == 1:
        return letter
    if letter not in _CLUSTER_CODES and len(CLUSTERS) == MAX_CLUSTERS:
        return letter[0]  # The table is full, so the marks are dropped.
    code = _CLUSTER_CODES.setdefault(letter, FIRST_CLUSTER + len(CLUSTERS))
    CLUSTERS[code] = letter
    return chr(code)


def printable(text: str) -> str:
    """Replace each unprintable character with "?", so that the text cannot send commands to a terminal."""
    composed = unicodedata.normalize("NFC", text)
    return "".join(character if character.isprintable() else "?" for character in composed)


def _split_into_letters(text: str) -> list[str]:
    """Return each visible character with its combining marks. Other characters of no width are dropped."""
    letters: list[str] = []
    for character in text:
        if get_character_cell_size(character):
            letters.append(character)
            continue
        is_mark = unicodedata.category(character) in _MARK_CATEGORIES
        if is_mark and letters and len(letters[-1]) <= MAX_MARKS:
            letters[-1] += character
    return letters


@lru_cache(maxsize=4096)
def as_cells(text: str) -> str:
    """Return text as a canvas stores it: printable, and with exactly one character for each cell."""
    if NARROW.fullmatch(text):
        return text
    cells = []
    for letter in _split_into_letters(printable(text)):
        extra_cells = get_character_cell_size(letter[0]) - 1
        cells.append(_as_one_character(letter) + chr(COVERED) * extra_cells)
    return "".join(cells)


@lru_cache(maxsize=4096)
def width_of(text: str) -> int:
    """Return the number of cells that the text takes."""
    return len(as_cells(text))


def clip(text: str, width: int) -> str:
    """Return the text, shortened with an ellipsis if it takes more than `width` cells."""
    cells = as_cells(text)
    if len(cells) <= max(width, 0):
        return text
    if width <= 0:
        return ""
    cut = width - 1
    if cells[cut] == chr(COVERED):
        cut -= 1  # A wide character cannot be cut in half.
    return with_clusters(cells[:cut].replace(chr(COVERED), "")) + "…"


@lru_cache(maxsize=4096)
def centred(text: str, width: int) -> str:
    """Return exactly `width` cells with the text in the middle, shortened if it is too long."""
    shortened = text[:width] if width < MIN_WIDTH_FOR_ELLIPSIS else clip(text, width)
    cells = as_cells(shortened)
    if len(cells) > width:
        return " " * width
    left_margin = (width - len(cells) + 1) // 2
    return (" " * left_margin + cells).ljust(width)


@lru_cache(maxsize=4096)
def fitting(width: int, *choices: str) -> str:
    """Return the first wording that fits in `width` cells, or else the last one, clipped."""
    first_that_fits = next((text for text in choices if width_of(text) <= width), None)
    return first_that_fits or clip(choices[-1], width)


def wrap(text: str, width: int) -> list[str]:
    """Break text into lines of `width` cells. With wide characters in it, the width is approximate."""
    characters_per_cell = min(len(text) / max(cell_len(text), 1), 1)
    characters_per_line = max(1, int(width * characters_per_cell))
    return textwrap.wrap(text, characters_per_line, break_on_hyphens=False)
