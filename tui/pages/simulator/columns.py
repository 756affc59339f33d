"""Drawing states that stand in a line: a box for each, and rows of numbers or bars under the boxes.

The corridor and the state diagram place their columns differently, but fill them alike.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats, World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect
from tdlab.tui.drawing.colour_scale import FAINTEST_LEVEL, ColourScale, levels
from tdlab.tui.drawing.glyphs import centred, clip, fitting, width_of
from tdlab.tui.drawing.numbers import NOTHING
from tdlab.tui.drawing.precision import SMALLEST_PLAIN
from tdlab.tui.drawing.tile_numbers import digits_needed, number_texts, tile_number
from tdlab.tui.pages.simulator.backup import WAITS
from tdlab.tui.pages.simulator.maps import DIFFERS
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.terrain import terrain_of
lazy from tdlab.tui.drawing.bars import draw_signed_bars

BOX_ROWS = 2
FAINTEST_BAR_LEVEL = 4  # A bar is thinner than a tile, so it needs a stronger colour to be seen.
WIDE_COLUMN = 9  # From this width, the bars in a column are twice as thick.
ESTIMATE_TO_TRUTH = 4  # An estimate's bar is up to this many times as thick as the true value's.
BEST_TAG = " (best)"
ROUNDED_TO_ZERO = re.compile(r"-?\.0+|-0")
NEARLY_ZERO = "≈0"
ACTION_NUMBER_WIDTH = 6


class Column(NamedTuple):
    """The columns of the screen that belong to one state."""

    state: int
    x: int
    width: int

    def rect(self, y: int, height: int = 1) -> Rect:
        return Rect(self.x, y, self.width, height)


class Quantity(NamedTuple):
    """A number for each state, as the chosen layer shows it."""

    names: tuple[str, ...]  # The longest comes first.
    values: Floats
    truth: Floats | None  # What the values should be, if that may be shown.
    scale: ColourScale
    is_estimate: bool = False


def layer_quantity(scene: Scene, panel: Panel) -> Quantity:
    """Return a panel's estimates, or its errors or visit counts if the user has chosen that layer."""
    learner = panel.shown
    truth = learner.task.truth if scene.options.shows_truth and scene.world.has_model else None
    if scene.display.layer == "visits":
        visits = learner.visits.astype(np.float64)
        return Quantity(("visits",), visits, None, ColourScale.spanning(visits))
    if scene.display.layer == "error" and truth is not None:
        scale = ColourScale.up_to(scene.scale)
        return Quantity(("V - true", "error"), learner.values - truth, np.zeros(len(truth)), scale)
    symbol = learner.method.estimates.state_value_name
    names = (f"estimate {symbol}", "estimate", symbol)
    if learner.method.estimates.are_per_action:
        names = (f"estimate {symbol}", symbol, "Q")
    return Quantity(names, learner.values, truth, scene.colour_scale, is_estimate=True)


def plotted_quantity(scene: Scene, panel: Panel) -> Quantity:
    """Return what a panel's bars or curve show, which is its signal if only signals were asked for."""
    if scene.display.maps != "signals":
        return layer_quantity(scene, panel)
    signal = panel.signal
    scale = scene.colour_scale
    if signal.kind != "value":
        scale = ColourScale.spanning(np.append(signal.values, 1.0))
    return Quantity(signal_names(panel), signal.values, None, scale)


def signal_names(panel: Panel) -> tuple[str, ...]:
    """Return ways to name a panel's signal, longest first."""
    name = panel.signal.name
    symbol = panel.signal.symbol
    last_words = name.partition(" ")[2]
    return name, last_words if symbol in last_words else f"{symbol} {last_words}".strip(), symbol


def has_old_signals(panel: Panel) -> bool:
    """Return whether a panel still shows, in grey, the TD errors of earlier steps."""
    signal = panel.signal
    if signal.fresh is None or signal.symbol != "δ":
        return False
    return bool((np.isfinite(signal.values) & ~signal.fresh).any())


def changed_states(panel: Panel) -> Flags:
    """Return whether each state's estimate has just visibly moved, or in a slowed step, is about to."""
    is_reached = np.isfinite(panel.marks.change)
    visibly_changed = panel.explanation.visibly_changed
    if visibly_changed is None:
        return np.zeros_like(is_reached)
    return is_reached & visibly_changed


@lru_cache(maxsize=32)
def end_paper(world: World, state: int) -> int:
    """Return gold for an end that pays to reach, red for one that costs, and grey for any other."""
    if not world.layout.is_list:
        colour = int(terrain_of(world).colours[state])
        return colour if colour in (s.GOAL, s.HAZARD) else s.TILE
    reward = float(world.reward[world.next_state == state].sum())
    if reward == 0:
        return s.TILE
    return s.GOAL if reward > 0 else s.HAZARD


def draw_box(canvas: Canvas, box: Rect, scene: Scene, state: int, lines: Sequence[str]) -> None:
    """Draw a state as a box of text, which is white while the agent is in it."""
    paper = s.TILE if scene.world.nonterminal[state] else end_paper(scene.world, state)
    if holds_agent(scene, state):
        paper = s.AGENT
    for row, line in enumerate(lines):
        weight = s.BOLD if row == 0 else 0
        canvas.paste_text(box.x, box.y + row, centred(line, box.width), s.on(paper) | weight)
    if state == scene.options.selected:
        canvas.fill(Rect(box.x - 1, box.y, 1, box.height), "▐", s.CHOSEN)
        canvas.fill(Rect(box.right, box.y, 1, box.height), "▌", s.CHOSEN)
    make_clickable(canvas, box, state)


def holds_agent(scene: Scene, state: int) -> bool:
    return state == scene.lead.agent and not scene.travelling


def make_clickable(canvas: Canvas, area: Rect, state: int) -> None:
    canvas.click_targets.append(ClickTarget(area, states=np.array([[state]])))


def has_room_for_numbers(scene: Scene, columns: Sequence[Column]) -> bool:
    return all(column.width >= digits_needed(scene.scale) for column in columns)


def _numbers(scene: Scene, columns: Sequence[Column], values: Floats, missing: str = "") -> list[str]:
    """Return each column's number as text, or blanks if the columns are too narrow for numbers."""
    if not columns or not has_room_for_numbers(scene, columns):
        return [""] * len(columns)
    states = [column.state for column in columns]
    return number_texts(values[states], columns[0].width, scene.scale, missing)


def _mark_nearly_zero(text: str) -> str:
    """Write ≈0 in place of a number such as -.00, whose digits have all been rounded away."""
    number = text.strip()
    if not ROUNDED_TO_ZERO.fullmatch(number):
        return text
    return text.replace(number, NEARLY_ZERO.rjust(len(number)))


def _write_cell(canvas: Canvas, column: Column, y: int, text: str, style: int) -> None:
    canvas.paste_text(column.x, y, centred(text, column.width), style)


def draw_truth_row(canvas: Canvas, y: int, scene: Scene, columns: Sequence[Column]) -> None:
    """Write each state's true value, or a question mark while the truth is hidden."""
    truth = scene.lead.learner.task.truth
    texts = (
        _numbers(scene, columns, truth, missing="none") if scene.options.shows_truth else ["?"] * len(columns)
    )
    for column, text in zip(columns, texts, strict=True):
        _write_cell(canvas, column, y, _mark_nearly_zero(text), s.DIM)
        make_clickable(canvas, column.rect(y), column.state)


def truth_names(scene: Scene) -> tuple[str, ...]:
    """Return ways to label the row of true values, longest first."""
    if not scene.options.shows_truth:
        return "hidden: t shows it", "hidden (t)"
    name = scene.lead.learner.method.purpose.truth_name
    return name, name.split()[0]


def draw_signal_row(canvas: Canvas, y: int, scene: Scene, panel: Panel, columns: Sequence[Column]) -> None:
    """Draw a panel's returns, TD errors or traces. Those of this step are coloured, and older ones faint."""
    signal = panel.signal
    magnitude = scene.scale if signal.kind == "value" else 1.0
    heat = levels(signal.values, magnitude)
    texts = map(_mark_nearly_zero, _numbers(scene, columns, signal.values))
    for column, text in zip(columns, texts, strict=True):
        state = column.state
        value = float(signal.values[state])
        level = int(math.copysign(max(abs(heat[state]), FAINTEST_LEVEL), value))
        if state == panel.marks.flash:
            style = s.on(s.CREDIT) | s.BOLD
        elif signal.waiting is not None and signal.waiting[state]:
            number = text.strip()
            text = fitting(column.width, f"{WAITS} {number}".strip(), WAITS + number, number)
            style = s.CREDIT_TEXT
        elif math.isnan(value):
            continue
        elif signal.fresh is not None and not signal.fresh[state]:
            style = s.FAINT
        elif abs(value) <= NOTHING:
            style = s.TEXT
        else:
            zero_colour = {"value": s.HEAT, "credit": s.GLOW, "chance": s.GREY}[signal.kind]
            style = s.on(zero_colour + level) | s.BOLD
            text = text or chr(s.SHADE + level) * column.width
        _write_cell(canvas, column, y, text, style)


def draw_estimate_row(
    canvas: Canvas, y: int, scene: Scene, panel: Panel, columns: Sequence[Column], is_coloured: bool
) -> None:
    """Write a panel's estimates: on violet if they visibly changed, and on white if a target used them.

    With `is_coloured` the others stand on the colour of their value, as they must where there are no bars.
    """
    quantity = layer_quantity(scene, panel)
    texts = _numbers(scene, columns, quantity.values, "diverged" if panel.shown.diverged else "none")
    is_changed = changed_states(panel)
    differs = scene.differing(panel)
    heat = quantity.scale.levels(quantity.values)
    borrowed = {source.state for source in panel.marks.sources}
    for column, text in zip(columns, texts, strict=True):
        state = column.state
        text = _mark_nearly_zero(text)
        if scene.has_features and NEARLY_ZERO in text:  # Shared weights keep on changing as they decay to 0.
            is_changed[state] &= abs(panel.explanation.change[state]) >= SMALLEST_PLAIN
        if differs[state]:
            text = fitting(column.width, DIFFERS + text.strip(), text)
            style = s.on(s.WARNING) | s.BOLD | s.UNDERLINE
        elif is_changed[state]:
            style = s.on(s.CREDIT) | s.BOLD if text else s.CREDIT
            text = text or s.UPDATED * column.width
        elif state in borrowed:
            style = s.on(s.AGENT) if text else s.AGENT
            text = text or s.BORROWED * column.width
        else:
            style = s.on(s.HEAT + int(heat[state])) if is_coloured else s.TEXT
        _write_cell(canvas, column, y, text, style)


def bar_ink(value: float) -> int:
    """Return the colour of a horizontal bar, which shows only the sign of its value."""
    return s.HEAT + (s.LEVELS if value > 0 else -s.LEVELS) * 2 // 3


def draw_bar_rows(
    canvas: Canvas, y: int, height: int, scene: Scene, panel: Panel, columns: Sequence[Column]
) -> None:
    """Draw a bar for each state in the colour of its value, with a thin grey bar for the true value."""
    if not columns or height < 1:
        return
    quantity = plotted_quantity(scene, panel)
    heat = quantity.scale.levels(quantity.values)
    colours = s.HEAT + np.where(heat < 0, -1, 1) * np.maximum(np.abs(heat), FAINTEST_BAR_LEVEL)
    if scene.display.maps == "signals" and panel.signal.kind != "value":
        colours[:] = s.CREDIT
    colours[scene.differing(panel)] = s.WARNING

    area = Rect(columns[0].x, y, columns[-1].x + columns[-1].width + 1 - columns[0].x, height)
    heights = np.full(area.width, np.nan)
    inks = np.full(area.width, s.TRUTH)
    is_truth = np.zeros(area.width, np.bool_)
    for column in columns:
        room = max(column.width, 2)
        truth_width = 1 if room < WIDE_COLUMN else 2
        margin = max(0, room - ESTIMATE_TO_TRUTH * truth_width - 1) // 2
        start = column.x - area.x + margin
        stop = column.x - area.x + room - margin
        split = stop - truth_width
        heights[start:split] = quantity.values[column.state]
        inks[start:split] = colours[column.state]
        is_truth[split:stop] = True
        if quantity.truth is not None:
            heights[split:stop] = quantity.truth[column.state]
    draw_signed_bars(canvas, area, heights, inks, quantity.scale.low, quantity.scale.high, thin=is_truth)


def lists_actions(scene: Scene, panel: Panel) -> bool:
    """Return whether a panel has a number for each action, and the user has not asked for something else."""
    is_wanted = scene.display.maps != "signals" and scene.display.layer == "values"
    return is_wanted and panel.learner.method.estimates.are_per_action


def draw_action_rows(
    canvas: Canvas, y: int, height: int, scene: Scene, panel: Panel, columns: Sequence[Column]
) -> None:
    """List each action's Q under its state. If some do not fit, keep the one just updated and the best."""
    q = panel.shown.q
    change = panel.marks.pair_change
    is_changed = np.zeros(len(q), np.bool_) if change is None else np.abs(change) > NOTHING
    is_changed &= changed_states(panel)[scene.world.state_of]
    is_greedy = panel.shown.greedy > 0
    heat = scene.colour_scale.levels(q)
    for column in columns:
        pairs = panel.shown.open_pairs(column.state)
        all_tie = bool(is_greedy[pairs].all())
        if len(pairs) > height:
            left_out = len(pairs) - height + 1
            _write_cell(canvas, column, y + height - 1, f"and {left_out} more", s.FAINT)
            pairs = sorted(pairs, key=lambda pair: (not is_changed[pair], -q[pair]))[: height - 1]
        for row, pair in enumerate(pairs, y):
            tag = BEST_TAG if is_greedy[pair] and not all_tie else ""
            name_width = column.width - ACTION_NUMBER_WIDTH - 2
            name = scene.world.action_name(pair)
            name = fitting(name_width, name + tag, name)
            number = _mark_nearly_zero(tile_number(q[pair], ACTION_NUMBER_WIDTH - 1, 3))
            text = f" {name}{number.rjust(column.width - width_of(name) - 2)} "
            paper = s.CREDIT if is_changed[pair] else s.HEAT + int(heat[pair])
            canvas.write(column.x, row, clip(text, column.width), s.on(paper) | (s.BOLD if tag else 0))
