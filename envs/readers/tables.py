"""Reading a world from a sheet: a row for each transition with its probability, or a labelled matrix."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tdlab.envs.description import Outcome, Table
from tdlab.envs.readers.columns import Columns, column_positions, standard_column_name
from tdlab.envs.readers.sheet import EMPTY_CELL, Sheet
from tdlab.envs.readers.written import index_actions, index_states
from tdlab.envs.table import SUM_TOLERANCE, TransitionError, check_transitions
from tdlab.envs.world import Floats, Ints, check_size
from tdlab.errors import InputError, at_line, quote
from tdlab.options import number
from tdlab.words import plural

DEFAULT_ACTION = "go"
_MAX_MATRIX_ROWS = 2000


class _MatrixEdges(NamedTuple):
    """A matrix's top left cell, the rest of its top row, and the rest of its first column in lower case."""

    corner: str
    top: list[str]
    side: list[str]


def read_transition_table(sheet: Sheet, columns: Columns) -> Table:
    """Read a world from a sheet that has one row for each transition, with its probability."""
    positions = column_positions(columns)
    lines = sheet.line_numbers
    check_size(0, len(sheet))
    if not len(sheet) or "state" not in positions or "next_state" not in positions:
        raise InputError(
            "A table with probabilities needs state and next_state columns, and a row for each transition."
        )
    last_required = max(positions["state"], positions["next_state"], positions["probability"])
    sheet.check_widths(last_required + 1, len(columns))

    next_state_codes = sheet.column(positions["next_state"])
    sheet.reject_cells(next_state_codes == EMPTY_CELL, next_state_codes, lines, "the next state is missing.")
    states = index_states(sheet, sheet.column(positions["state"]), next_state_codes, lines)
    actions = index_actions(sheet, sheet.column(positions.get("action")), lines)
    probabilities = _numbers_or_zero(sheet, sheet.column(positions["probability"]), lines, "probability")
    rewards = _numbers_or_zero(sheet, sheet.column(positions.get("reward")), lines, "reward")
    terminal_flags = sheet.read_booleans(positions.get("terminated", positions.get("done")))

    arrays = (states.state, actions.indices, states.next_state, probabilities, rewards, terminal_flags)
    rows = zip(*(array.tolist() for array in arrays), strict=True)
    outcomes = [
        Outcome(
            origin=states.names[state],
            action=actions.names[action] if actions.names else DEFAULT_ACTION,
            to=states.names[next_state],
            p=probability,
            reward=reward,
            ends=is_terminal,
        )
        for state, action, next_state, probability, reward, is_terminal in rows
    ]
    _check_outcomes(outcomes, lines)
    if "reward" not in positions:
        raise _no_reward_column_error(outcomes, "each transition")
    check_has_reward(outcomes)
    # Numbered states go in numerical order. Others keep the default, which is the order of first mention.
    are_numbered = all(name.isdigit() for name in states.names)
    state_order = in_numerical_order(states.names) if are_numbered else []
    return Table(transitions=tuple(outcomes), states=tuple(state_order))


def in_numerical_order(digit_strings: Iterable[str]) -> list[str]:
    return sorted(digit_strings, key=lambda digits: (len(digits), digits))


def matrix_labels(sheet: Sheet) -> list[str]:
    """Return the states of a labelled transition matrix, or an empty list if the sheet is not one.

    Such a matrix has the same names along its top and down its side, and may add a reward column.
    """
    if not 0 < len(sheet) <= _MAX_MATRIX_ROWS:
        return []
    corner, top, side = _matrix_edges(sheet)
    labels = [name for name in top if standard_column_name(name) != "reward" or name.casefold() in side]
    has_repeats = len(set(labels)) < len(labels) or len(set(side)) < len(side)
    if has_repeats or len(labels) < 2 or len(side) < len(labels) / 2:
        return []
    if len(side) == 1 and corner and standard_column_name(corner) != "state":
        return []
    if any(number(name) is not None for name in labels):
        side_has_numbers = any(number(name) is not None for name in side)
        if number(corner) is not None or not side_has_numbers:
            return []  # The top row is only a row of data.
    side_repeats_top = set(side) <= {name.casefold() for name in labels}
    return labels if side_repeats_top and _entries_are_mostly_probabilities(sheet) else []


def _entries_are_mostly_probabilities(sheet: Sheet) -> bool:
    """Return whether most of the numbers below the top row and right of the first column are from 0 to 1."""
    codes = np.delete(sheet.cells, sheet.starts)
    if not sheet.header:
        codes = codes[sheet.widths[0] - 1 :]
    entries = sheet.numbers[codes]
    probability_count = np.count_nonzero((entries >= 0) & (entries <= 1))
    return bool(probability_count > np.count_nonzero(~np.isnan(entries)) / 2)


def _matrix_edges(sheet: Sheet) -> _MatrixEdges:
    """Return the cells that would be labels if the sheet were a matrix. Its top row may be the header."""
    side = [sheet.texts[code].casefold() for code in sheet.column(0)]
    if sheet.header:
        top = [name.strip() for name in sheet.header.names]
    else:
        top = [sheet.texts[code] for code in sheet.first_row()]
        side = side[1:]
    has_corner_cell = len(top) >= sheet.widths.max()  # A matrix that is typed with spaces has none.
    return _MatrixEdges(corner=top[0], top=top[1:] if has_corner_cell else top, side=side)


def read_matrix(sheet: Sheet) -> Table:
    """Read a world from a labelled transition matrix. A row's reward is paid on leaving its state."""
    labels = matrix_labels(sheet)
    top = _matrix_edges(sheet).top
    sheet.check_widths(1, len(top) + 1)
    body = slice(None) if sheet.header else slice(1, None)
    lines = sheet.line_numbers[body]
    spelling_at_top = {name.casefold(): name for name in labels}
    origins = [spelling_at_top[sheet.texts[code].casefold()] for code in sheet.column(0)[body]]

    codes_under = {name: sheet.column(position)[body] for position, name in enumerate(top, 1)}
    probabilities = np.column_stack(
        [_numbers_or_zero(sheet, codes_under[name], lines, "probability") for name in labels]
    )
    reward_name = next((name for name in top if name not in labels), None)
    if reward_name is None:
        rewards = np.zeros(len(lines))
    else:
        rewards = _numbers_or_zero(sheet, codes_under[reward_name], lines, "reward")

    if _rows_sum_to_one(probabilities.T) and not _rows_sum_to_one(probabilities):
        raise at_line(int(lines[0]), "its columns sum to 1, and its rows do not. Give each state a row.")
    is_never_paid = (rewards != 0) & ~probabilities.any(axis=1)
    if is_never_paid.any():
        row = int(is_never_paid.argmax())
        raise at_line(
            int(lines[row]), f"a reward is paid on leaving, and nothing leaves {quote(origins[row])}."
        )

    rows, columns = np.nonzero(probabilities)
    outcomes = [
        Outcome(
            origin=origins[row],
            to=labels[column],
            p=float(probabilities[row, column]),
            reward=float(rewards[row]),
        )
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
    ]
    _check_outcomes(outcomes, lines[rows])
    if reward_name is None:
        raise _no_reward_column_error(outcomes, "leaving each state")
    check_has_reward(outcomes)
    return Table(transitions=tuple(outcomes), states=tuple(labels))


def is_unlabelled_matrix(sheet: Sheet) -> bool:
    """Return whether the sheet is only a square of probabilities, some of which are fractions."""
    if sheet.header or len(sheet) < 2 or (sheet.widths != len(sheet)).any():
        return False
    square = sheet.numbers[sheet.cells].reshape(len(sheet), -1)
    has_fractions = (square % 1).any()
    return _rows_sum_to_one(square) and bool((square >= 0).all() and has_fractions)


def _rows_sum_to_one(matrix: Floats) -> bool:
    return bool((np.abs(matrix.sum(axis=1) - 1) <= SUM_TOLERANCE).all())


def _numbers_or_zero(sheet: Sheet, codes: Ints, lines: Ints, quantity: str) -> Floats:
    """Read cells as numbers, taking an empty cell as 0. `quantity` names them in an error message."""
    values = np.zeros(len(codes))
    is_filled = codes != EMPTY_CELL
    values[is_filled] = sheet.read_numbers(codes[is_filled], lines[is_filled], quantity)
    return values


def check_has_reward(outcomes: list[Outcome]) -> None:
    if not any(outcome.reward for outcome in outcomes):
        raise InputError("Nothing in it pays: every reward is 0.")


def _check_outcomes(outcomes: list[Outcome], lines: Ints) -> None:
    """Check that the outcomes are valid transitions, and report any error at its line in the file."""
    try:
        check_transitions(outcomes)
    except TransitionError as error:
        raise at_line(int(lines[error.index]), str(error)) from error


def _no_reward_column_error(outcomes: list[Outcome], paid_for: str) -> InputError:
    states = {state for outcome in outcomes for state in (outcome.origin, outcome.to)}
    return InputError(
        f"It is a chain of {plural(len(states), 'state')}, but it has no reward column, "
        f"so nothing in it pays. Add one named reward, with what is paid for {paid_for}."
    )
