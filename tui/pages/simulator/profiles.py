"""The view of a line of states that are too many for boxes, or that share features.

Each panel has a column, with a curve of its estimates against the true values. If the states are few,
`bar_lists.py` lists them instead.
"""

import math
from typing import NamedTuple

import numpy as np

from tdlab.envs.description import LongWalk
from tdlab.envs.world import Flags, Floats, World
from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.braille import draw_dots
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import clip, fitting, width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.pages.simulator import columns
from tdlab.tui.pages.simulator.corridor import is_line
from tdlab.tui.pages.simulator.corridor_layout import Backup, below_for
from tdlab.tui.pages.simulator.layout import Needs
from tdlab.tui.pages.simulator.panel_columns import (
    TEXT_ROWS,
    draw_panel_text,
    nonterminal_states,
    panel_column,
)
from tdlab.tui.pages.simulator.policy_captions import first_fitting, policy_lines
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.pages.simulator.world_map import TRAIL
lazy from tdlab.tui.pages.simulator.bar_lists import draw_lists
lazy from tdlab.tui.pages.simulator.weights import (
    draw_weights,
    limits_drawn,
)

MOST_BOXES = 60  # A longer corridor is drawn as a curve.
STRIP_ROWS = 2
ONE_LIMIT_WIDTH = 30  # In a narrower plot, the dots of a limit could not be told from the true values.
TWO_LIMITS_WIDTH = 36  # From this width, a curve shows both the fixed point and the best fit.
STRIP_NAME_WIDTH = 12
NAME_GAP = 3  # The fewest columns between two names under the strip.


class ProfileLayout(NamedTuple):
    name: str
    backup: Backup
    curve: int  # The fewest rows for each panel's curve.
    weights: int  # The rows for each panel's weights, where there are features.
    has_captions: bool = True
    sums: int = 1  # The number of panels whose sums are written out.


# The first layout that fits is used.
LAYOUTS = (
    ProfileLayout("spacious", "diagram", curve=12, weights=7, sums=2),
    ProfileLayout("tall", "diagram", curve=8, weights=5),
    ProfileLayout("short weights", "diagram", curve=8, weights=3),
    ProfileLayout("backup in words", "in words", curve=7, weights=3),
    ProfileLayout("no captions", "in words", curve=6, weights=3, has_captions=False),
    ProfileLayout("no backup", "none", curve=4, weights=3, has_captions=False),
    ProfileLayout("curves alone", "none", curve=0, weights=0, has_captions=False),
)


def has_profiles(scene: Scene) -> bool:
    world = scene.world
    is_long_corridor = not world.layout.is_list and len(world.states) > MOST_BOXES
    return is_line(world) and (scene.has_features or is_long_corridor)


def draw_profile_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    panels = [scene.lead] if scene.display.zoomed else scene.panels
    captions = _captions(scene, area.width)
    if placement := draw_lists(canvas, area, scene, panels, needs, captions):
        return placement

    for layout in LAYOUTS:
        below = below_for(needs, layout.backup)._replace(sums=min(len(panels), layout.sums) * needs.sums)
        caption_rows = len(captions) if layout.has_captions else 0
        weight_rows = layout.weights if scene.has_features else 0
        if STRIP_ROWS + caption_rows + TEXT_ROWS + layout.curve + weight_rows + below.height <= area.height:
            break
    area = area.cut_bottom(below.height)[0]
    strip, rest = area.cut_top(STRIP_ROWS)
    _draw_strip(canvas, strip, scene)
    caption_area, rest = rest.cut_top(caption_rows)
    canvas.lines(caption_area, captions)
    scene.spotlight.mark(area.cut_top(STRIP_ROWS + caption_rows)[0], Part.WORLD)
    for slot, panel in enumerate(panels):
        body = draw_panel_text(canvas, panel_column(rest, slot, len(panels)), scene, panel)
        curve, weights = body.cut_bottom(weight_rows)
        _draw_curve(canvas, curve, scene, panel)
        scene.spotlight.mark(curve, Part.SIGNAL if scene.display.maps == "signals" else Part.ESTIMATES, panel)
        scene.spotlight.mark(curve, Part.TRUTH)
        if weights.height:
            draw_weights(canvas, weights, scene, panel)
    return Placement(area.height, below)


def _captions(scene: Scene, width: int) -> list[list[Run]]:
    """Return the lines about the policy, and in a world of jumps, say how far a move goes."""
    walk = scene.world.description
    if not isinstance(walk, LongWalk) or walk.reach == 1:
        return policy_lines(scene, width)
    jumps = f" Each move jumps 1 to {walk.reach:,} states, at random."
    first, *others = policy_lines(scene, width - len(jumps))
    return [first_fitting(width, [*first, (jumps, s.TEXT)], first), *others]


def _draw_strip(canvas: Canvas, area: Rect, scene: Scene) -> None:
    """Draw the whole line as one strip with the agent and its trail, and under it name the main states."""
    world = scene.world
    lead = scene.lead
    cells = world.layout.cells[0].ravel()
    left_end = _end_label(world, int(cells[0]))
    right_end = _end_label(world, int(cells[-1]))
    x = canvas.spans(area.x, area.y, [("World ", s.BOLD), left_end])
    strip = Rect(x, area.y, max(1, area.right - x - width_of(right_end[0])), 1)
    canvas.fill(strip, " ", s.on(s.TILE))
    canvas.spans(strip.right, area.y, [right_end])
    canvas.click_targets.append(ClickTarget(strip, states=nonterminal_states(world)[None, :]))

    def column_of(state: int) -> int:
        _, row, column = world.layout.places.get(state, (0, 0, 0))
        return strip.x + max(row, column) * strip.width // len(cells)

    for visit in lead.explanation.visits[-TRAIL:]:
        canvas.write(column_of(visit.state), area.y, "•", s.on(s.TILE) | s.DIM)
    names = []
    start = None
    if np.count_nonzero(world.start) == 1:
        start = int(world.start.argmax())
        canvas.write(column_of(start), area.y, "S", s.on(s.TILE) | s.BOLD)
    subject = scene.subject(lead)
    if subject != lead.agent:
        ink = s.BOLD | (s.CREDIT_TEXT if scene.options.selected is None else s.CHOSEN)
        canvas.write(column_of(subject), area.y, "•", s.on(s.TILE) | ink)
        role = "from" if scene.options.selected is None else "selected"
        names.append((column_of(subject), _state_with_role(world, subject, role, ink)))
    canvas.write(column_of(lead.agent), area.y, "@", s.on(s.AGENT) | s.BOLD)
    if world.nonterminal[lead.agent]:
        names.append((column_of(lead.agent), _state_with_role(world, lead.agent, "now", s.BOLD)))

    taken = _write_names(canvas, area.cut_top(1)[1], names)
    if start is not None:
        x = column_of(start) - len("start") // 2
        if all(x + len("start") + NAME_GAP <= span.start or span.stop + NAME_GAP <= x for span in taken):
            canvas.write(x, area.y + 1, "start", s.DIM, area.right)


def _state_with_role(world: World, state: int, role: str, ink: int) -> list[Run]:
    return [(f"{role} ", s.DIM), (clip(world.label(state), STRIP_NAME_WIDTH), ink)]


def _write_names(canvas: Canvas, row: Rect, names: list[tuple[int, list[Run]]]) -> list[range]:
    """Write each name as near to its column as the others allow. Return the columns that they cover."""
    taken = []
    first_free = row.x
    width_needed = sum(length_of(name) + NAME_GAP for _, name in names) - NAME_GAP
    for column, name in sorted(names):
        x = max(first_free, min(column - length_of(name) // 2, row.right - width_needed))
        taken.append(range(x, canvas.spans(x, row.y, name, row.right)))
        first_free = taken[-1].stop + NAME_GAP
        width_needed -= length_of(name) + NAME_GAP
    return taken


def _end_label(world: World, state: int) -> Run:
    """Return an end's reward on its colour, or nothing if the line does not end in a terminal state."""
    if state < 0 or world.nonterminal[state]:
        return "", s.TEXT
    mark = clip(world.layout.marks.get(state, "end"), STRIP_NAME_WIDTH)
    return f" {mark} ", s.on(columns.end_paper(world, state)) | s.BOLD


def _round_range(values: Floats, low: float, high: float) -> tuple[float, float]:
    """Widen a range to hold all the values, and then to round numbers."""
    unit = 10.0 ** math.floor(math.log10((high - low) / 2))
    tolerance = 1e-9
    low = math.floor(np.nanmin(values, initial=low) / unit + tolerance) * unit
    high = math.ceil(np.nanmax(values, initial=high) / unit - tolerance) * unit
    return low, high


def _draw_curve(canvas: Canvas, area: Rect, scene: Scene, panel: Panel) -> None:
    """Plot a panel's estimates against the truth and its limits. Those that just moved are violet."""
    states = nonterminal_states(scene.world)
    quantity = columns.plotted_quantity(scene, panel)
    low, high = _round_range(quantity.values[states], quantity.scale.low, quantity.scale.high)
    labels = [brief(float(f"{edge:.2g}")) for edge in (high, low)]
    margin = max(2, *map(len, labels)) + 1
    plot = Rect(area.x + margin, area.y, area.width - margin, area.height - 1)
    if min(plot.width, plot.height) < 2:
        return
    canvas.fill(Rect(plot.x - 1, plot.y, 1, plot.height), "│", s.LINE)
    for y, label in zip((plot.y, plot.bottom - 1), labels, strict=True):
        canvas.spans(area.x, y, [(label.rjust(margin - 1), s.DIM), ("┤", s.LINE)])

    def heights(values: Floats) -> Floats:
        return (values[states] - low) / (high - low)

    if quantity.truth is not None:
        draw_dots(canvas, plot, heights(quantity.truth), s.TRUTH)
    if quantity.is_estimate and plot.width >= ONE_LIMIT_WIDTH:
        limits = limits_drawn(scene, panel)[: 1 if plot.width < TWO_LIMITS_WIDTH else 2]
        for limit in reversed(limits):
            draw_dots(canvas, plot, heights(limit.fit.values), limit.ink, dotted=True, stepped=True)
    has_moved = _by_column(columns.changed_states(panel)[states], plot.width)
    inks = np.where(has_moved, s.CREDIT, panel.colour)
    inks[_by_column(scene.differing(panel)[states], plot.width)] = s.WARNING
    draw_dots(canvas, plot, heights(quantity.values), inks | s.BOLD, stepped=True)
    canvas.click_targets.append(ClickTarget(plot, states=states[None, :]))
    canvas.write(plot.x + 1, plot.y, fitting(plot.width // 2, *quantity.names), panel.colour)
    if quantity.is_estimate and quantity.truth is not None:
        canvas.write(plot.x + 1, plot.y + 1, fitting(plot.width // 2, *columns.truth_names(scene)), s.DIM)
    _draw_state_axis(canvas, Rect(plot.x, plot.bottom, plot.width, 1), scene, panel, has_moved)


def _by_column(flags: Flags, width: int) -> Flags:
    """Spread a flag for each state over `width` columns. A column is flagged if any of its states is."""
    first_state = np.arange(width) * len(flags) // width
    by_column: Flags = np.logical_or.reduceat(flags, first_state)
    return by_column


def _draw_state_axis(canvas: Canvas, axis: Rect, scene: Scene, panel: Panel, has_moved: Flags) -> None:
    """Name the first and last states, and mark those that moved and the one that the target used."""
    states = nonterminal_states(scene.world)
    is_source = np.isin(states, [source.state for source in panel.marks.sources[:1]])
    is_borrowed = _by_column(is_source, axis.width)
    if has_moved.sum() == 1:
        is_borrowed &= ~has_moved  # The only mark of the update must not be covered.
    canvas.fill(axis, "─", s.LINE)
    first_name = scene.world.label(int(states[0]))
    last_name = scene.world.label(int(states[-1]))
    for x, name in ((0, first_name), (max(axis.width - width_of(last_name), 0), last_name)):
        if not (has_moved | is_borrowed)[x : x + width_of(name)].any():
            canvas.write(axis.x + x, axis.y, name, s.FAINT)
    for x in np.flatnonzero(has_moved).tolist():
        canvas.write(axis.x + x, axis.y, s.UPDATED, s.CREDIT)
    for x in np.flatnonzero(is_borrowed).tolist():
        canvas.write(axis.x + x, axis.y, s.BORROWED, s.AGENT)
