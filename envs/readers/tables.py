"""A world in a spreadsheet: a row for each transition with its probability, or a labelled matrix."""

import numpy as np

from tdlab.envs.description import Outcome, Table
from tdlab.envs.readers.columns import Columns, column_called
from tdlab.envs.readers.sheet import EMPTY, Sheet
from tdlab.envs.readers.written import named_actions, named_states
from tdlab.envs.table import SUM_TOLERANCE, TransitionError, check_transitions
from tdlab.envs.world import Floats, Ints, check_size
from tdlab.errors import InputError, at_line, quote
from tdlab.options import number
from tdlab.words import plural


def read_transitions(sheet: Sheet, columns: Columns) -> Table:
    at, lines = {column: index for index, column in enumerate(columns)}, sheet.lines
    check_size(0, len(sheet))
    if not len(sheet) or not {"state", "next_state"} <= at.keys():
        raise InputError(
            "A table with probabilities needs state and next_state columns, and a row for each transition."
        )
    sheet.check_widths(max(at["state"], at["next_state"], at["probability"]) + 1, len(columns))
    onward = sheet.column(at["next_state"])
    sheet.refuse(onward == EMPTY, onward, lines, "the next state is missing.")
    names, state, next_state = named_states(sheet, sheet.column(at["state"]), onward, lines)
    actions, action = named_actions(sheet, sheet.column(at.get("action")), lines)
    chances = _or_zero(sheet, sheet.column(at["probability"]), lines, "probability")
    rewards = _or_zero(sheet, sheet.column(at.get("reward")), lines, "reward")
    ends = sheet.flags(at.get("terminated", at.get("done")))
    rows = zip(
        *(column.tolist() for column in (state, action, next_state, chances, rewards, ends)), strict=True
    )
    outcomes = [
        Outcome(
            origin=names[s], action=actions[a] if actions else "go", to=names[to], p=p, reward=r, ends=end
        )
        for s, a, to, p, r, end in rows
    ]
    numbered = sorted(names, key=lambda name: (len(name), name)) if all(map(str.isdigit, names)) else []
    return _table(outcomes, lines, numbered, "reward" in at, "each transition")


def matrix_labels(sheet: Sheet) -> list[str]:
    """The states of a labelled matrix, or none if it is not one: the top row names what the side does."""
    if not 0 < len(sheet) <= 2000:
        return []
    corner, top, side = _margins(sheet)
    labels = [name for name in top if column_called(name) != "reward" or name.casefold() in side]
    if not (len(labels) == len(set(labels)) > 1 and len(side) == len(set(side)) >= len(labels) / 2):
        return []
    if len(side) == 1 and corner and column_called(corner) != "state":
        return []
    numbered = any(number(name) is not None for name in labels)
    if numbered and (number(corner) is not None or all(number(name) is None for name in side)):
        return []  # the top row is only a row of numbers
    inner = sheet.numbers[np.delete(sheet.cells, sheet.starts)[0 if sheet.header else sheet.sizes[0] - 1 :]]
    chances = 2 * np.count_nonzero((inner >= 0) & (inner <= 1)) > np.count_nonzero(~np.isnan(inner))
    return labels if chances and set(side) <= {name.casefold() for name in labels} else []


def _margins(sheet: Sheet) -> tuple[str, list[str], list[str]]:
    """The corner, the rest of the top row, and the names down the side."""
    side = [sheet.texts[code].casefold() for code in sheet.column(0)]
    if sheet.header:
        top = [name.strip() for name in sheet.header.names]
    else:
        top, side = [sheet.texts[code] for code in sheet.cells[: sheet.sizes[0]]], side[1:]
    if len(top) < sheet.sizes.max():  # typed with spaces, it has no cell in the corner
        return top[0], top, side
    return top[0], top[1:], side


def read_matrix(sheet: Sheet) -> Table:
    """A row's reward is paid on leaving its state."""
    labels, (_, top, _) = matrix_labels(sheet), _margins(sheet)
    rows, spelling = slice(0 if sheet.header else 1, None), {name.casefold(): name for name in labels}
    lines, origins = (
        sheet.lines[rows],
        [spelling[sheet.texts[code].casefold()] for code in sheet.column(0)[rows]],
    )
    sheet.check_widths(1, len(top) + 1)
    columns = {name: sheet.column(at)[rows] for at, name in enumerate(top, 1)}
    chances = np.column_stack([_or_zero(sheet, columns.pop(name), lines, "probability") for name in labels])
    rewards = _or_zero(sheet, next(iter(columns.values()), 0 * lines), lines, "reward")
    if _sum_to_one(chances.T) and not _sum_to_one(chances):
        raise at_line(int(lines[0]), "its columns sum to 1, and its rows do not. Give each state a row.")
    for row in np.flatnonzero((rewards != 0) & ~chances.any(axis=1)):
        raise at_line(
            int(lines[row]), f"a reward is paid on leaving, and nothing leaves {quote(origins[row])}."
        )
    at, to = np.nonzero(chances)
    outcomes = [
        Outcome(
            origin=origins[row], to=labels[column], p=float(chances[row, column]), reward=float(rewards[row])
        )
        for row, column in zip(at.tolist(), to.tolist(), strict=True)
    ]
    return _table(outcomes, lines[at], labels, bool(columns), "leaving each state")


def is_bare_matrix(sheet: Sheet) -> bool:
    """A square of probabilities, some of them fractions, with no labels."""
    if sheet.header or len(sheet) < 2 or (sheet.sizes != len(sheet)).any():
        return False
    square = sheet.numbers[sheet.cells].reshape(len(sheet), -1)
    return _sum_to_one(square) and bool((square >= 0).all() and (square % 1).any())


def _sum_to_one(rows: Floats) -> bool:
    return bool((np.abs(rows.sum(axis=1) - 1) <= SUM_TOLERANCE).all())


def _or_zero(sheet: Sheet, codes: Ints, lines: Ints, what: str) -> Floats:
    amounts, said = np.zeros(len(codes)), codes != EMPTY
    amounts[said] = sheet.amounts(codes[said], lines[said], what)
    return amounts


def check_pays(outcomes: list[Outcome]) -> None:
    if not any(outcome.reward for outcome in outcomes):
        raise InputError("Nothing in it pays: every reward is 0.")


def _table(outcomes: list[Outcome], lines: Ints, states: list[str], rewarded: bool, paid_for: str) -> Table:
    try:
        check_transitions(outcomes)
    except TransitionError as error:
        raise at_line(int(lines[error.index]), str(error)) from error
    if not rewarded:
        names = {name for outcome in outcomes for name in (outcome.origin, outcome.to)}
        raise InputError(
            f"It is a chain of {plural(len(names), 'state')}, but it has no reward column, "
            f"so nothing in it pays. Add one named reward, with what is paid for {paid_for}."
        )
    check_pays(outcomes)
    return Table(transitions=tuple(outcomes), states=tuple(states))
