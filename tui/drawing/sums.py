"""Writes an equation in two rows, with each symbol over the number that it stands for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tdlab.explain.explanation import Equation, Role, Term
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.glyphs import width_of
from tdlab.tui.drawing.numbers import NOTHING, brief, figure, with_figures
from tdlab.tui.drawing.precision import MAX_PLACES, MULTIPLIERS, Precision, precision_of

ROWS_PER_EQUATION = 2
NARROWEST_GAP = 3  # between equations that stand side by side
MULTIPLIER_PLACES = 3  # A multiplier has at least this many, even beside values that have fewer.
STYLES = {
    Role.PARAMETER: s.TEXT,
    Role.REWARD: s.REWARD,
    Role.BOOTSTRAP: s.on(s.AGENT),
    Role.UPDATED: s.CREDIT_TEXT,
    Role.CREDIT: s.CREDIT_TEXT,
    Role.FACTOR: s.CREDIT_TEXT,
    Role.RESULT: s.TEXT,
}


class Column(NamedTuple):
    """A symbol over its number, or an operator that is the same in both rows."""

    symbol: str
    number: str
    role: Role | None  # An operator or a bracket has none.
    gap: int = 1  # the spaces before it

    @property
    def width(self) -> int:
        return max(width_of(self.symbol), len(self.number))


type EquationLine = list[list[Column]]  # equations that stand side by side


class _Cost(NamedTuple):
    """How badly a layout of equations fits. A smaller one is better."""

    overflows: bool
    line_count: int


def _write_term(term: Term, precision: Precision) -> str:
    """Write a term's number. A setting or a reward that is exact as it stands is not padded with zeros."""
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


def columns_of(equation: Equation, decimals: int = 3, tight: bool = False) -> list[Column]:
    """Write an equation as columns. If `tight`, the result does not name its state."""
    result = equation.result
    result_symbol = result.symbol.partition("(")[0] if tight else result.symbol
    precision = precision_of(equation, decimals)
    columns = [
        Column(result_symbol, _write_term(result, precision), result.role, gap=0),
        Column("=", "=", None),
    ]
    for part in equation.parts:
        previous = columns[-1].symbol
        touches_bracket = previous == "(" or part == ")"
        gap = 0 if touches_bracket else 1
        if isinstance(part, Term):
            number = _write_term(part, precision)
            if number.startswith("-") and previous not in ("=", "("):
                number = f"({number})"  # As in the book, its sign is not merged with the operator before it.
            columns.append(Column(part.symbol, number, part.role, gap))
        else:
            columns.append(Column(part, part, None, gap))
    return columns


def width(columns: Sequence[Column]) -> int:
    return sum(column.gap + column.width for column in columns)


def in_line(equation: Equation, decimals: int = 3) -> tuple[str, str]:
    """Return an equation's symbols and its numbers as two lines of plain text that line up."""
    symbols = ""
    numbers = ""
    for column in columns_of(equation, decimals):
        symbols += " " * column.gap + _centred(column.symbol, column.width)
        numbers += " " * column.gap + _centred(column.number, column.width)
    return symbols.rstrip(), numbers.rstrip()


def _centred(text: str, width: int) -> str:
    spare = width - width_of(text)
    return " " * (spare // 2) + text + " " * (spare - spare // 2)


def draw_row(
    canvas: Canvas, x: int, y: int, columns: Sequence[Column], widths: Sequence[int], numbers: bool
) -> int:
    """Draw the columns' numbers, or else their symbols, centred in `widths`. Return the x after them."""
    for column, column_width in zip(columns, widths, strict=True):
        text = column.number if numbers else column.symbol
        indent = column.gap + (column_width - width_of(text)) // 2
        canvas.write(x + indent, y, text, _style_of(column.role, is_number=numbers))
        x += column.gap + column_width
    return x


def _style_of(role: Role | None, is_number: bool) -> int:
    """Return the style of a number, or the quieter style of its symbol."""
    if role is None:
        return s.DIM
    if is_number:
        return STYLES[role] | s.BOLD
    if role is Role.BOOTSTRAP:
        return s.AGENT
    return s.DIM if STYLES[role] == s.TEXT else STYLES[role]


def draw_sum(canvas: Canvas, x: int, y: int, columns: Sequence[Column]) -> int:
    """Draw an equation's symbols with its numbers under them, and return the x after it."""
    widths = [column.width for column in columns]
    draw_row(canvas, x, y, columns, widths, numbers=False)
    return draw_row(canvas, x, y + 1, columns, widths, numbers=True)


def places_to_show(old: float, new: float) -> int:
    """Return three places, or up to five if they are needed for two figures or to see the estimate move."""
    is_small = 0.001 <= max(abs(old), abs(new)) < 0.01
    fewest = 4 if is_small else 3
    for places in range(fewest, MAX_PLACES + 1):
        if figure(old, places) != figure(new, places):
            return places
    return fewest


def flowed(
    equations: Sequence[Equation], max_width: int, max_lines: int, decimals: int = 3
) -> list[EquationLine]:
    """Put equations side by side on few lines, leaving out those that need more than `max_lines`.

    They are written more tightly if that saves a line, and with two places only if they would not fit.
    """

    def cost(lines: list[EquationLine]) -> _Cost:
        return _Cost(any(width(line[0]) > max_width for line in lines), len(lines))

    best = _break_into_lines(equations, max_width, decimals, tight=False)
    if cost(best) > _Cost(overflows=False, line_count=1):
        tighter = [_break_into_lines(equations, max_width, places, tight=True) for places in (decimals, 3)]
        best = min(best, *tighter, key=cost)
    if cost(best) > _Cost(overflows=False, line_count=max_lines):
        tightest = _break_with_fewer_places(equations, max_width)
        best = min(best, tightest, key=lambda lines: (cost(lines), -len(lines[0])))
    return best[:max_lines]


def _break_with_fewer_places(equations: Sequence[Equation], max_width: int) -> list[EquationLine]:
    """Break equations into lines at two places, but keep three on each line that has room for them."""
    lines = []
    start = 0
    for line in _break_into_lines(equations, max_width, decimals=2, tight=True):
        on_line = equations[start : start + len(line)]
        start += len(line)
        finer, *overflow = _break_into_lines(on_line, max_width, decimals=3, tight=True)
        lines.append(line if overflow or width(finer[0]) > max_width else finer)
    return lines


def _break_into_lines(
    equations: Sequence[Equation], max_width: int, decimals: int, tight: bool
) -> list[EquationLine]:
    lines: list[EquationLine] = []
    used = 0
    for equation in equations:
        columns = columns_of(equation, decimals, tight)
        if not lines or used + width(columns) > max_width:
            lines.append([])
            used = 0
        lines[-1].append(columns)
        used += width(columns) + NARROWEST_GAP
    return lines
