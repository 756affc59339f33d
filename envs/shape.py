"""Laying out the states of a table, an environment or a recording as a map of a given shape."""

import re
from collections import defaultdict
from itertools import batched

from msgspec import structs

from tdlab.envs.description import Page, Picture, Table, Unmodelled
from tdlab.envs.grid import MAX_MARKED_STARTS, text_of
from tdlab.envs.layouts import without_spaces
from tdlab.envs.world import check_size
from tdlab.errors import InputError, quote
from tdlab.options import Option
from tdlab.words import plural

SHAPE = Option("shape", "", "ROWSxCOLUMNS, to draw the states as a map")
SHAPE_PATTERN = re.compile(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*")
DIGITS = re.compile(r"[0-9]{1,18}")
EMPTY_CELL = "-"


def parse_shape(text: str) -> tuple[int, int]:
    """Return the rows and columns in text such as `4x12`, or raise InputError."""
    match = SHAPE_PATTERN.fullmatch(text)
    if not match:
        raise InputError(f"shape must be ROWSxCOLUMNS, as in 4x12, not {quote(text)}.")
    return int(match[1]), int(match[2])


def with_shape[Named: Table | Unmodelled](description: Named, rows: int, columns: int) -> Named:
    """Return the description with a picture in which its states fill a rectangle, row by row.

    Raise InputError if the rectangle does not have one square for each state.
    """
    square_count = rows * columns
    states = _states_to_draw(description)
    is_recording = isinstance(description, Unmodelled) and not description.environment
    if is_recording and len(states) < square_count:
        check_size(square_count)
        cells = _with_unvisited_squares(states, square_count)
    else:
        cells = _in_reading_order(states)

    if len(cells) != square_count:
        raise InputError(
            f"shape={rows}x{columns} has {plural(square_count, 'square')}, but {description.name} has "
            f"{plural(len(cells), 'state')}. Rows times columns must equal the number of states."
        )

    page = Page(
        rows=text_of([list(row) for row in batched(map(without_spaces, cells), columns, strict=True)])
    )
    marks = _marks(description) if isinstance(description, Table) else {}
    if description.picture:
        marks |= description.picture.marks
    drawn_states = set(states)
    marks = {state: mark for state, mark in marks.items() if state in drawn_states}
    return structs.replace(description, picture=Picture(pages=(page,), marks=marks))


def _states_to_draw(description: Table | Unmodelled) -> list[str]:
    """Return the states in the order of first mention, without terminal ones that are named like `(end)`."""
    if isinstance(description, Table):
        nonterminal = dict.fromkeys(outcome.origin for outcome in description.transitions)
        names = [*description.states, *nonterminal, *(outcome.to for outcome in description.transitions)]
    else:
        nonterminal = dict.fromkeys(description.states)
        names = [*description.states, *description.ends]

    def has_a_place(name: str) -> bool:
        return name in nonterminal or not name.startswith("(") or bool(DIGITS.search(name))

    return [name for name in dict.fromkeys(names) if has_a_place(name)]


def _in_reading_order(states: list[str]) -> list[str]:
    """Sort states that differ only in their numbers, as `s2` and `s10` or `(0,1)` and `(1,0)` do.

    Any other states keep their order.
    """
    patterns = {DIGITS.sub("0", state) for state in states}
    if len(patterns) > 1:
        return states
    return sorted(states, key=lambda state: [int(digits) for digits in DIGITS.findall(state)])


def _with_unvisited_squares(states: list[str], square_count: int) -> list[str]:
    """Put each of a recording's states on the square with its number, and leave the other squares empty.

    The states are returned as they are if they are not all numbers of squares, counted from 0.
    """
    numbers = [str(square) for square in range(square_count)]
    visited = set(states)
    if not visited <= set(numbers):
        return states
    return [name if name in visited else EMPTY_CELL for name in numbers]


def _marks(table: Table) -> dict[str, str]:
    """Label the starts if they are few, and each terminal state that always pays the same on entry."""
    nonterminal = {outcome.origin for outcome in table.transitions}
    entry_rewards = defaultdict(set)
    for outcome in table.transitions:
        if outcome.to not in nonterminal and outcome.p > 0:
            entry_rewards[outcome.to].add(outcome.reward)

    marks = {}
    for state, rewards in entry_rewards.items():
        if len(rewards) == 1:
            (reward,) = rewards
            marks[state] = f"{reward:+g}" if reward else "0"
    starts = [table.start] if isinstance(table.start, str) else list(table.start)
    if len(starts) <= MAX_MARKED_STARTS:
        marks |= dict.fromkeys(starts, "S")
    return marks
