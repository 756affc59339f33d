"""The view of a few states that share features: each estimate and weight has a number and a bar."""

from typing import NamedTuple

import numpy as np

from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.bars import doubling_span, draw_horizontal_bar
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run
from tdlab.tui.drawing.glyphs import clip, fitting, width_of
from tdlab.tui.drawing.tile_numbers import tile_number
from tdlab.tui.pages.simulator import columns
from tdlab.tui.pages.simulator.columns import BOX_ROWS
from tdlab.tui.pages.simulator.corridor import draw_states
from tdlab.tui.pages.simulator.corridor_layout import LABEL_WIDTH, below_for
from tdlab.tui.pages.simulator.layout import Below, Needs, with_spare
from tdlab.tui.pages.simulator.panel_columns import (
    TEXT_ROWS,
    draw_panel_text,
    nonterminal_states,
    panel_column,
)
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.view import Placement
lazy from tdlab.tui.pages.simulator.weights import (
    changed_weights,
)

MOST_LISTED = 8  # Up to this many states and weights are listed.
BOX_PITCHES = range(6, 13)
SIDE_BY_SIDE_WIDTH = 30  # From this width, a panel lists its weights beside its estimates.
LIST_NAME_WIDTH = 6
LIST_NUMBER_WIDTH = 6


class _Entry(NamedTuple):
    """One row of a list of bars."""

    name: Run
    value: float
    has_moved: bool
    ink: int


def draw_lists(
    canvas: Canvas, area: Rect, scene: Scene, panels: list[Panel], needs: Needs, captions: list[list[Run]]
) -> Placement | None:
    """List each panel's estimates and weights as bars. Draw nothing and return None if they do not fit."""
    states = int(scene.world.nonterminal.sum())
    weights = max(
        (len(panel.shown.weights) for panel in panels if panel.shown.weights is not None), default=0
    )
    if max(states, weights) > MOST_LISTED:
        return None
    is_side_by_side = area.width // len(panels) >= SIDE_BY_SIDE_WIDTH
    list_rows = max(states, weights) if is_side_by_side else states + weights
    world_rows = BOX_ROWS + 1 + len(captions) + 1
    height = world_rows + TEXT_ROWS + list_rows
    choices: list[Below] = [below_for(needs, "diagram"), below_for(needs, "in words")]
    below = next((below for below in choices if height + below.height <= area.height), None)
    if below is None:
        return None

    pitch = (area.width - LABEL_WIDTH) // scene.world.layout.cells[0].size
    pitch = min(max(pitch, BOX_PITCHES[0]), BOX_PITCHES[-1])
    state_columns = draw_states(canvas, area, scene, LABEL_WIDTH, pitch)
    canvas.write(area.x, area.y + BOX_ROWS, fitting(LABEL_WIDTH - 1, *columns.truth_names(scene)), s.DIM)
    columns.draw_truth_row(canvas, area.y + BOX_ROWS, scene, state_columns)
    canvas.lines(area.cut_top(BOX_ROWS + 1)[1], captions)
    rest = area.cut_top(height)[0].cut_top(world_rows)[1]
    scene.spotlight.mark(area._replace(y=area.y + BOX_ROWS, height=1), Part.TRUTH)
    span = _bar_span(panels)
    for slot, panel in enumerate(panels):
        body = draw_panel_text(canvas, panel_column(rest, slot, len(panels)), scene, panel)
        if is_side_by_side and panel.shown.weights is not None:
            estimates_area, weights_area = body.cut_left(body.width // 2 + 1)
            estimates_area = estimates_area._replace(width=estimates_area.width - 1, height=states)
        else:
            estimates_area, weights_area = body.cut_top(states)
        _draw_entries(canvas, estimates_area, _estimate_entries(scene, panel), span)
        _draw_entries(canvas, weights_area, _weight_entries(panel), span)
        scene.spotlight.mark(estimates_area, Part.ESTIMATES, panel)
        scene.spotlight.mark(weights_area, Part.WEIGHTS, panel)
        canvas.click_targets.append(
            ClickTarget(estimates_area, states=nonterminal_states(scene.world)[:, None])
        )
    return Placement(height, with_spare(below, needs, area.height - height - below.height))


def _bar_span(panels: list[Panel]) -> tuple[float, float]:
    """Return one range for all the bars."""
    arrays = [panel.shown.values for panel in panels]
    arrays += [panel.shown.weights for panel in panels if panel.shown.weights is not None]
    return doubling_span(np.concatenate(arrays), panels[0].shown.task.scale)


def _estimate_entries(scene: Scene, panel: Panel) -> list[_Entry]:
    quantity = columns.plotted_quantity(scene, panel)
    has_moved = columns.changed_states(panel)
    borrowed = {source.state for source in panel.marks.sources}
    entries = []
    for state in nonterminal_states(scene.world).tolist():
        name = f"{quantity.names[-1]}({clip(scene.world.label(state), LIST_NAME_WIDTH)})"
        style = s.on(s.AGENT) if state in borrowed else s.DIM
        value = float(quantity.values[state])
        ink = columns.bar_ink(value)
        entries.append(_Entry((name, style), value, bool(has_moved[state]), ink))
    return entries


def _weight_entries(panel: Panel) -> list[_Entry]:
    weights = panel.shown.weights
    if weights is None:
        return []
    has_moved = changed_weights(panel, len(weights))
    return [
        _Entry((f"w{index + 1}", s.DIM), weight, bool(has_moved[index]), panel.colour)
        for index, weight in enumerate(weights.tolist())
    ]


def _draw_entries(canvas: Canvas, area: Rect, entries: list[_Entry], span: tuple[float, float]) -> None:
    """Draw a name, a number and a bar for each entry. A negative number's bar points left."""
    name_width = max((width_of(entry.name[0]) for entry in entries), default=0)
    bars = area.cut_left(name_width + LIST_NUMBER_WIDTH + 2)[1]
    for y, entry in zip(range(area.y, area.bottom), entries, strict=False):
        canvas.spans(area.x, y, [entry.name], area.right)
        number = tile_number(entry.value, LIST_NUMBER_WIDTH - 1, 2, missing="-").rjust(LIST_NUMBER_WIDTH)
        canvas.write(area.x + name_width, y, number, s.CREDIT_TEXT | s.BOLD if entry.has_moved else s.TEXT)
        ink = s.CREDIT if entry.has_moved else entry.ink
        draw_horizontal_bar(canvas, bars._replace(y=y, height=1), entry.value, span, ink)
