"""The inspector's account of one panel: the updates that it has made to a state, newest first."""

from collections.abc import Sequence

import numpy as np

from tdlab.explain.explanation import Working
from tdlab.lab.learner import Learner
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing import sums
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import width_of
from tdlab.tui.drawing.numbers import brief, figure, rounded
from tdlab.tui.wording import sign_of

# What is written after an update that did not come directly from a visit, by its origin.
REMARKS = {"planned": "planned", "correction": "correction", "shared": "from another state"}
COLUMN_GAP = 3
MORE = "..."


def is_skipped(update: Working) -> bool:
    """Return whether this is a return that first-visit Monte Carlo did not use."""
    return update.origin == "skipped"


def draw_update_table(canvas: Canvas, area: Rect, updates: Sequence[Working], chosen: int) -> list[Rect]:
    """Draw the update rule once, above each update's numbers, and return the row that each update is on.

    The update at index `chosen` is highlighted, if there is one.
    """
    equations = [_columns_of(update) for update in updates]
    rule = next((columns for columns in equations if columns), [])
    # Updates that follow the same rule are aligned in columns.
    aligned = [columns for columns in equations if _symbols(columns) == _symbols(rule)]
    widths = [max(cell.width for cell in column) for column in zip(*aligned, strict=True)]

    x = area.x + len(f" step {updates[0].step:,}") + COLUMN_GAP
    has_several_actions = len({update.name for update in updates}) > 1
    if has_several_actions:
        x += max(width_of(update.name) for update in updates) + 2
        if rule:
            rule = [rule[0]._replace(symbol="new"), *rule[1:]]
    if area.height > 1:
        sums.draw_row(canvas, x, area.y, rule, widths, numbers=False)
        _, area = area.cut_top(1)

    rows = []
    for index, update in enumerate(updates[: area.height]):
        y = area.y + index
        columns = equations[index]
        if index == chosen:
            canvas.write(area.x, y, f"▸step {update.step:,}", s.on(s.CHOSEN) | s.BOLD)
        else:
            canvas.write(area.x, y, f" step {update.step:,}", s.DIM)
        if has_several_actions:
            canvas.write(x - 2 - width_of(update.name), y, update.name, s.CREDIT_TEXT)

        if is_skipped(update):
            text = f"return {figure(update.target)} at t={update.time} skipped: not the first visit"
            canvas.write(x, y, text, s.FAINT)
        elif not columns:
            canvas.write(x, y, "diverged", s.WARNING)
        else:
            is_aligned = _symbols(columns) == _symbols(rule)
            row_widths = widths if is_aligned else [cell.width for cell in columns]
            end = sums.draw_row(canvas, x, y, columns, row_widths, numbers=True)
            canvas.write(end + COLUMN_GAP, y, REMARKS.get(update.origin, ""), s.FAINT)
        rows.append(Rect(area.x, y, area.width, 1))
    return rows


def _columns_of(update: Working) -> list[sums.Column]:
    """Return the terms of the equation that gave an update's new value, or none if it has no equation."""
    if is_skipped(update) or not update.equations:
        return []
    return sums.columns_of(update.equations[0])


def _symbols(columns: Sequence[sums.Column]) -> list[str]:
    """Return the symbols on the right of an equation, which are the same for all uses of one rule."""
    return [column.symbol for column in columns[1:]]


def action_values_line(learner: Learner, state: int) -> list[Run]:
    """Return a line with each action's value in a state, or with its probability if there is no Q.

    The line is empty for a method that does not choose actions.
    """
    if not learner.method.purpose.chooses_actions:
        return []
    if learner.method.estimates.are_per_action:
        symbol, numbers = "Q", learner.q
    else:
        symbol, numbers = "π", learner.behaviour
    pairs = learner.open_pairs(state)
    largest = max(numbers[pairs])
    line = [(f"{symbol}: ", s.DIM)]
    for pair in pairs:
        action = sign_of(learner.setup.world.action_name(pair))
        line.append((f"{action} {figure(numbers[pair])}   ", s.BOLD if numbers[pair] == largest else s.DIM))
    return line


def returns_line(learner: Learner, updates: Sequence[Working], width: int) -> list[Run]:
    """Return a line of the returns that Monte Carlo has seen from a state, newest first, as far as they fit.

    The line is empty for any other method.
    """
    # An update has no target if it came from another state, through a weight that they share.
    returns = [update for update in updates if not np.isnan(update.target)]
    if not learner.method.schedule.learns_from_returns or not returns:
        return []
    room = width - len(MORE)
    used = [update for update in returns if not is_skipped(update)]
    line = [("returns, newest first (skipped): ", s.DIM), *map(_return_text, returns)]
    if len(used) == len(returns) or length_of(line) > room:
        line = [("returns used, newest first: ", s.DIM), *map(_return_text, used)]

    has_more = len(used) < learner.updates_of(returns[0].state)
    while len(line) > 1 and length_of(line) > room:
        line.pop()
        has_more = True
    if has_more:
        line.append((MORE, s.DIM))
    return line


def _return_text(update: Working) -> Run:
    """Return an update's return in bold, or in faint brackets if it was skipped."""
    text = brief(rounded(update.target, 3))
    if is_skipped(update):
        return f"({text}) ", s.FAINT
    return f"{text} ", s.BOLD
