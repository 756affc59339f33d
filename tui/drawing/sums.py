"""A rule over its numbers, term under term."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tdlab.explain.explanation import Equation, Role, Term
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.glyphs import width_of
from tdlab.tui.drawing.numbers import NOTHING, brief, figure, with_figures
from tdlab.tui.drawing.precision import MULTIPLIERS, Precision, precision_of

MULTIPLIER_PLACES = 3  # at least, however few the values that it multiplies have
INKS = {
    Role.PARAMETER: s.TEXT,
    Role.REWARD: s.REWARD,
    Role.BORROWED: s.on(s.AGENT),
    Role.UPDATED: s.CREDIT_TEXT,
    Role.CREDIT: s.CREDIT_TEXT,
    Role.FACTOR: s.CREDIT_TEXT,
    Role.RESULT: s.TEXT,
}


class Column(NamedTuple):
    symbol: str
    number: str
    role: Role | None  # None for a sign
    gap: int = 1  # before it

    @property
    def width(self) -> int:
        return max(width_of(self.symbol), len(self.number))


def written(term: Term, precision: Precision) -> str:
    """Write a term of a sum. A setting or a reward that is exact as it stands is not padded with zeros."""
    if exact := exactly(term):
        return exact
    if term.role in MULTIPLIERS:
        return with_figures(term.number, max(precision.places, MULTIPLIER_PLACES))
    return precision.write(term.number)


def exactly(term: Term) -> str | None:
    """Write a zero, a setting or a reward in its short form, or return None if that would round it."""
    if term.fraction:
        return term.fraction
    if abs(term.number) < NOTHING:
        return "0"
    is_whole_credit = term.role is Role.CREDIT and term.number == 1
    if is_whole_credit or term.role in (Role.PARAMETER, Role.REWARD, Role.FACTOR):
        short = brief(term.number)
        if math.isclose(float(short), term.number):
            return short
    return None


def columns_of(one: Equation, decimals: int = 3, tight: bool = False) -> list[Column]:
    """`tight` leaves out the spaces round ×, and the state's name from the result."""
    result = one.result.symbol.partition("(")[0] if tight else one.result.symbol
    precision = precision_of(one, decimals)
    columns = [Column(result, written(one.result, precision), one.result.role, 0), Column("=", "=", None)]
    for part in one.parts:
        before = columns[-1].symbol
        gap = 0 if before == "(" or part == ")" or (tight and "×" in (before, part)) else 1
        if isinstance(part, Term):
            number = written(part, precision)
            if number.startswith("-") and before not in ("=", "("):
                number = f"({number})"  # as in the book, it is not folded into the sign before it
            columns.append(Column(part.symbol, number, part.role, gap))
        else:
            columns.append(Column(part, part, None, gap))
    return columns


def width(columns: Sequence[Column]) -> int:
    return sum(column.gap + column.width for column in columns)


def in_line(one: Equation, decimals: int = 3) -> tuple[str, str]:
    """The symbols and the numbers as plain text, lined up."""
    columns = columns_of(one, decimals)
    symbols = "".join(" " * c.gap + _centred(c.symbol, c.width) for c in columns).rstrip()
    numbers = "".join(" " * c.gap + _centred(c.number, c.width) for c in columns).rstrip()
    return symbols, numbers


def _centred(text: str, width: int) -> str:
    spare = width - width_of(text)
    return " " * (spare // 2) + text + " " * (spare - spare // 2)


def draw_row(
    canvas: Canvas, x: int, y: int, columns: Sequence[Column], widths: Sequence[int], numbers: bool
) -> int:
    """Their symbols, or their numbers. Returns the column after them."""
    for column, room in zip(columns, widths, strict=True):
        text = column.number if numbers else column.symbol
        if column.role is None or (not numbers and INKS[column.role] == s.TEXT):
            style = s.DIM
        elif numbers:
            style = INKS[column.role] | s.BOLD
        else:
            style = s.AGENT if column.role is Role.BORROWED else INKS[column.role]
        canvas.write(x + column.gap + (room - width_of(text)) // 2, y, text, style)
        x += column.gap + room
    return x


def draw_sum(canvas: Canvas, x: int, y: int, columns: Sequence[Column]) -> int:
    widths = [column.width for column in columns]
    draw_row(canvas, x, y, columns, widths, numbers=False)
    return draw_row(canvas, x, y + 1, columns, widths, numbers=True)


def places_to_show(old: float, new: float) -> int:
    """Three; or up to five, if it takes them to give two figures, or to see that the estimate moved."""
    enough = (4, 5) if 0.001 <= max(abs(old), abs(new)) < 0.01 else (3, 4, 5)
    return next((places for places in enough if figure(old, places) != figure(new, places)), enough[0])


def flowed(
    sums: Sequence[Equation], room: int, most_lines: int, decimals: int = 3, gap: int = 3
) -> list[list[list[Column]]]:
    """Side by side on few lines, made tighter if that saves one. What cannot fit is left out."""

    def lines_at(decimals: int, tight: bool) -> list[list[list[Column]]]:
        lines: list[list[list[Column]]] = []
        for columns in (columns_of(one, decimals, tight) for one in sums):
            if not lines or sum(width(each) + gap for each in lines[-1]) + width(columns) > room:
                lines.append([])
            lines[-1].append(columns)
        return lines

    def fault(lines: list[list[list[Column]]]) -> tuple[bool, int]:
        return any(width(line[0]) > room for line in lines), len(lines)

    best = lines_at(decimals, False)
    if fault(best) > (False, 1):
        best = min((best, lines_at(decimals, True), lines_at(3, True)), key=fault)
    if fault(best) > (False, most_lines):
        best = min((best, lines_at(2, True)), key=lambda lines: (*fault(lines), -len(lines[0])))
    return best[:most_lines]
