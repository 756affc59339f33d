"""What a cell looks like in a picture. Blocks, lines and dots are shapes, since a font's own leave seams."""

from functools import cache
from typing import NamedTuple

WIDE, TALL = 10, 20  # a cell, in a picture's units
FONT_SIZE, BASELINE = 16.6, 15.5  # at that size, the usual fonts are one cell wide


class Shape(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    is_dot: bool = False


UNDERLINE = Shape(0, TALL - 2, WIDE, 1)
_ARMS = {"l": Shape(0, 9, 5, 1), "r": Shape(4, 9, 6, 1), "u": Shape(4, 0, 1, 10), "d": Shape(4, 9, 1, 11)}
_CORNERS = dict(zip("┌┐└┘╭╮╰╯├┤┬┴┼", "dr dl ur ul dr dl ur ul udr udl lrd lru lrud".split(), strict=True))  # noqa: SIM905
_WHOLE = {
    "─": Shape(0, 9, WIDE, 1),
    "━": Shape(0, 8, WIDE, 3),
    "│": Shape(4, 0, 1, TALL),
    "┃": Shape(3, 0, 3, TALL),
    "▀": Shape(0, 0, WIDE, TALL / 2),
    "▌": Shape(0, 0, WIDE / 2, TALL),
    "▐": Shape(WIDE / 2, 0, WIDE / 2, TALL),
    **{block: Shape(0, TALL * (8 - n) / 8, WIDE, TALL * n / 8) for n, block in enumerate("▁▂▃▄▅▆▇█", 1)},
}
_BRAILLE, _DOT_BITS = 0x2800, (0, 3, 1, 4, 2, 5, 6, 7)  # left and right, from the top


@cache
def shapes_of(text: str) -> tuple[Shape, ...] | None:
    """None if the cell is text."""
    if text in _WHOLE:
        return (_WHOLE[text],)
    if text in _CORNERS:
        return tuple(_ARMS[arm] for arm in _CORNERS[text])
    if text == "┄":
        return Shape(1, 9, 3, 1), Shape(6, 9, 3, 1)
    if len(text) == 1 and 0 <= (dots := ord(text) - _BRAILLE) < 256:
        places = (divmod(place, 2) for place, bit in enumerate(_DOT_BITS) if dots >> bit & 1)
        return tuple(Shape(0.5 + 5 * column, 0.5 + 5 * row, 4, 4, is_dot=True) for row, column in places)
    return None
