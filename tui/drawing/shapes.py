"""The shapes that stand for blocks, lines and braille dots in a saved picture of the screen.

They are drawn as rectangles and circles, because a font's own versions leave seams between cells.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from tdlab.tui.drawing.braille import BLANK_PATTERN, DOT_BITS

# These are in the picture's units. At this size of font, the usual monospaced fonts are one cell wide.
CELL_WIDTH = 10
CELL_HEIGHT = 20
FONT_SIZE = 16.6
BASELINE = 15.5
DOT_DIAMETER = 4
DOT_SPACING = 5
BRAILLE_PATTERNS = 256


class Shape(NamedTuple):
    """A rectangle within a cell, or with `is_dot`, the circle that fills that rectangle."""

    x: float
    y: float
    width: float
    height: float
    is_dot: bool = False


UNDERLINE = Shape(0, CELL_HEIGHT - 2, CELL_WIDTH, 1)

# Corners and junctions are made of thin arms that reach from the middle of the cell to its edges.
_LEFT = Shape(0, 9, 5, 1)
_RIGHT = Shape(4, 9, 6, 1)
_UP = Shape(4, 0, 1, 10)
_DOWN = Shape(4, 9, 1, 11)

_SHAPES: dict[str, tuple[Shape, ...]] = {
    **dict.fromkeys("┌╭", (_DOWN, _RIGHT)),
    **dict.fromkeys("┐╮", (_DOWN, _LEFT)),
    **dict.fromkeys("└╰", (_UP, _RIGHT)),
    **dict.fromkeys("┘╯", (_UP, _LEFT)),
    "├": (_UP, _DOWN, _RIGHT),
    "┤": (_UP, _DOWN, _LEFT),
    "┬": (_LEFT, _RIGHT, _DOWN),
    "┴": (_LEFT, _RIGHT, _UP),
    "┼": (_LEFT, _RIGHT, _UP, _DOWN),
    "─": (Shape(0, 9, CELL_WIDTH, 1),),
    "━": (Shape(0, 8, CELL_WIDTH, 3),),
    "┄": (Shape(1, 9, 3, 1), Shape(6, 9, 3, 1)),
    "│": (Shape(4, 0, 1, CELL_HEIGHT),),
    "┃": (Shape(3, 0, 3, CELL_HEIGHT),),
    "▀": (Shape(0, 0, CELL_WIDTH, CELL_HEIGHT / 2),),
    "▌": (Shape(0, 0, CELL_WIDTH / 2, CELL_HEIGHT),),
    "▐": (Shape(CELL_WIDTH / 2, 0, CELL_WIDTH / 2, CELL_HEIGHT),),
    **{
        block: (Shape(0, CELL_HEIGHT * (8 - eighths) / 8, CELL_WIDTH, CELL_HEIGHT * eighths / 8),)
        for eighths, block in enumerate("▁▂▃▄▅▆▇█", 1)
    },
}


@cache
def shapes_of(text: str) -> tuple[Shape, ...] | None:
    """Return the shapes that make up a cell's character, or None if it should be drawn with the font."""
    if text in _SHAPES:
        return _SHAPES[text]
    if len(text) == 1 and 0 <= ord(text) - BLANK_PATTERN < BRAILLE_PATTERNS:
        return _braille_dots(ord(text) - BLANK_PATTERN)
    return None


def _braille_dots(bits: int) -> tuple[Shape, ...]:
    """Return a circle for each dot that is set in a braille pattern."""
    margin = (DOT_SPACING - DOT_DIAMETER) / 2
    dots = []
    for row, column in np.argwhere(DOT_BITS & bits).tolist():
        x = margin + DOT_SPACING * column
        y = margin + DOT_SPACING * row
        dots.append(Shape(x, y, DOT_DIAMETER, DOT_DIAMETER, is_dot=True))
    return tuple(dots)
