"""The view of a line of states that are too many for boxes, or that share features.

Each panel has a column. Many states are a curve against the truth, and a few are a list of bars.
"""

import math
from typing import NamedTuple

import numpy as np

from tdlab.envs.description import LongWalk
from tdlab.envs.world import Flags, Floats, Ints, World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.braille import draw_dots
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import clip, fitting, width_of
from tdlab.tui.drawing.numbers import brief, statistic
from tdlab.tui.drawing.tile_numbers import tile_number
from tdlab.tui.pages.simulator import columns, maps
from tdlab.tui.pages.simulator.columns import BOX_ROWS
from tdlab.tui.pages.simulator.corridor import draw_states, is_line
from tdlab.tui.pages.simulator.corridor_layout import LABEL_WIDTH, Backup, below_for
from tdlab.tui.pages.simulator.headings import draw_title
from tdlab.tui.pages.simulator.layout import Below, Needs, with_spare
from tdlab.tui.pages.simulator.policy_captions import first_fitting, policy_lines
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.pages.simulator.world_map import TRAIL
from tdlab.tui.wording import kind_words
lazy from tdlab.tui.pages.simulator.weights import (
    BEST_FIT_INK,
    FIXED_POINT_INK,
    changed_weights,
    draw_weights,
    limits_drawn,
)

MOST_BOXES = 60  # A longer corridor is drawn as a curve.
MOST_LISTED = 8  # Up to this many states and weights are listed, each with its number.
STRIP_ROWS = 2
TEXT_ROWS = 3  # A panel's title, its features and its errors take a row each.
COLUMN_GAP = 2
BOX_PITCHES = range(6, 13)
SIDE_BY_SIDE_WIDTH = 30  # From this width, a panel lists its weights beside its estimates.
TWO_LIMITS_WIDTH = 36  # From this width, a curve shows both the fixed point and the best fit.
LIST_NAME_WIDTH = 6
LIST_NUMBER_WIDTH = 6
STRIP_NAME_WIDTH = 12
NAME_GAP = 3  # The fewest columns between two names under the strip.
BAR_HEADROOM = 1.2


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
    if placement := _draw_lists(canvas, area, scene, panels, needs, captions):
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
    for slot, panel in enumerate(panels):
        body = _draw_panel_text(canvas, _panel_column(rest, slot, len(panels)), scene, panel)
        curve, weights = body.cut_bottom(weight_rows)
        _draw_curve(canvas, curve, scene, panel)
        if weights.height:
            draw_weights(canvas, weights, scene, panel)
    return Placement(area.height, below, has_bars=True)


def _captions(scene: Scene, width: int) -> list[list[Run]]:
    """Return the lines about the policy, and in a world of jumps, say how far a move goes."""
    walk = scene.world.description
    if not isinstance(walk, LongWalk) or walk.reach == 1:
        return policy_lines(scene, width)
    jumps = f" Each move jumps 1 to {walk.reach:,} states, at random."
    first, *others = policy_lines(scene, width - len(jumps))
    return [first_fitting(width, [*first, (jumps, s.TEXT)], first), *others]


def _nonterminal_states(world: World) -> Ints:
    """Return the states that have estimates, from left to right."""
    cells = world.layout.cells[0].ravel()
    states: Ints = cells[(cells >= 0) & world.nonterminal[cells]]
    return states


def _panel_column(area: Rect, slot: int, count: int) -> Rect:
    start = (area.width + COLUMN_GAP) * slot // count
    stop = (area.width + COLUMN_GAP) * (slot + 1) // count - COLUMN_GAP
    return area._replace(x=area.x + start, width=max(stop - start, 1))


def _draw_panel_text(canvas: Canvas, area: Rect, scene: Scene, panel: Panel) -> Rect:
    """Write a panel's title and features at the top and its errors at the bottom. Return the rows between."""
    draw_title(canvas, area, scene, panel, kinds=False)
    features, body = area.cut_top(1)[1].cut_top(1)
    canvas.lines(features, [[(fitting(area.width, *kind_words(panel.learner)), s.TEXT)]])
    body, errors = body.cut_bottom(1)
    canvas.lines(errors, [_error_line(scene, panel, area.width)])
    return body


def _error_line(scene: Scene, panel: Panel, width: int) -> list[Run]:
    """Return a panel's error, and then the errors at its limits, in the colours that those are drawn in."""
    learner = panel.shown
    best_fit, fixed_point = scene.limits(panel)
    long_limits: list[Run] = []
    short_limits: list[Run] = []
    if fixed_point and not learner.diverged:
        if fixed_point.stable:
            error = statistic(round(learner.error_of(fixed_point.values), 6))
            long_limits.append((f"  fixed point {error}", FIXED_POINT_INK))
            short_limits.append((f"  fixed pt {error}", FIXED_POINT_INK))
        else:
            long_limits.append(("  will diverge", s.WARNING))
            short_limits.append(("  diverges", s.WARNING))
    if best_fit:
        error = statistic(round(learner.error_of(best_fit.values), 6))
        long_limits.append((f"  best possible {error}", BEST_FIT_INK))
        short_limits.append((f"  at best {error}", BEST_FIT_INK))

    ink = s.WARNING | s.BOLD if learner.diverged else s.DIM
    wordings = maps.error_figures(scene, panel)[:2]
    long_error = wordings[0], ink
    short_error = wordings[-1], ink
    choices = []
    for count in range(len(long_limits), -1, -1):
        choices.append([long_error, *long_limits[:count]])
        choices.append([short_error, *long_limits[:count]])
        choices.append([short_error, *short_limits[:count]])
    return first_fitting(width, *choices)


# Many states.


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
    canvas.click_targets.append(ClickTarget(strip, states=_nonterminal_states(world)[None, :]))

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
        ink = s.BOLD | (s.CREDIT_TEXT if scene.look.selected is None else s.CHOSEN)
        canvas.write(column_of(subject), area.y, "•", s.on(s.TILE) | ink)
        role = "from" if scene.look.selected is None else "selected"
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
    states = _nonterminal_states(scene.world)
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
        draw_dots(canvas, plot, heights(quantity.truth), s.TRUTH, dotted=True)
    if quantity.is_estimate:
        limits = limits_drawn(scene, panel)[: 1 if plot.width < TWO_LIMITS_WIDTH else 2]
        for limit in reversed(limits):
            draw_dots(canvas, plot, heights(limit.fit.values), limit.ink, dotted=True, stepped=True)
    has_moved = _by_column(columns.changed_states(panel)[states], plot.width)
    inks = np.where(has_moved, s.CREDIT, panel.colour)
    inks[_by_column(scene.differing(panel)[states], plot.width)] = s.WARNING
    draw_dots(canvas, plot, heights(quantity.values), inks | s.BOLD, stepped=True)
    canvas.click_targets.append(ClickTarget(plot, states=states[None, :]))
    canvas.write(plot.x + 1, plot.y, fitting(plot.width // 2, *quantity.names), s.DIM)
    _draw_state_axis(canvas, Rect(plot.x, plot.bottom, plot.width, 1), scene, panel, has_moved)


def _by_column(flags: Flags, width: int) -> Flags:
    """Spread a flag for each state over `width` columns. A column is flagged if any of its states is."""
    first_state = np.arange(width) * len(flags) // width
    by_column: Flags = np.logical_or.reduceat(flags, first_state)
    return by_column


def _draw_state_axis(canvas: Canvas, axis: Rect, scene: Scene, panel: Panel, has_moved: Flags) -> None:
    """Name the first and last states, and mark those that moved and the one that the target used."""
    states = _nonterminal_states(scene.world)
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


# A few states.


class _Entry(NamedTuple):
    """One row of a list of bars."""

    name: Run
    value: float
    has_moved: bool
    ink: int


def _draw_lists(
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
    span = _bar_span(panels)
    for slot, panel in enumerate(panels):
        body = _draw_panel_text(canvas, _panel_column(rest, slot, len(panels)), scene, panel)
        if is_side_by_side and panel.shown.weights is not None:
            estimates_area, weights_area = body.cut_left(body.width // 2 + 1)
            estimates_area = estimates_area._replace(width=estimates_area.width - 1, height=states)
        else:
            estimates_area, weights_area = body.cut_top(states)
        _draw_entries(canvas, estimates_area, _estimate_entries(scene, panel), span)
        _draw_entries(canvas, weights_area, _weight_entries(panel), span)
        canvas.click_targets.append(
            ClickTarget(estimates_area, states=_nonterminal_states(scene.world)[:, None])
        )
    return Placement(height, with_spare(below, needs, area.height - height - below.height))


def _bar_span(panels: list[Panel]) -> tuple[float, float]:
    """Return one range for all the bars. It doubles when a bar outgrows it, so that growth can be seen."""
    arrays = [panel.shown.values for panel in panels]
    arrays += [panel.shown.weights for panel in panels if panel.shown.weights is not None]
    numbers = np.concatenate(arrays)
    largest = np.nanmax(np.abs(numbers), initial=panels[0].shown.task.scale)
    high = float(2.0 ** math.ceil(math.log2(largest * BAR_HEADROOM)))
    return (-high if (numbers < 0).any() else 0.0), high


def _estimate_entries(scene: Scene, panel: Panel) -> list[_Entry]:
    quantity = columns.plotted_quantity(scene, panel)
    has_moved = columns.changed_states(panel)
    borrowed = {source.state for source in panel.marks.sources}
    entries = []
    for state in _nonterminal_states(scene.world).tolist():
        name = f"{quantity.names[-1]}({clip(scene.world.label(state), LIST_NAME_WIDTH)})"
        style = s.on(s.AGENT) if state in borrowed else s.DIM
        value = float(quantity.values[state])
        ink = s.HEAT + (s.LEVELS if value > 0 else -s.LEVELS) * 2 // 3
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
    low, high = span
    name_width = max((width_of(entry.name[0]) for entry in entries), default=0)
    bars = area.cut_left(name_width + LIST_NUMBER_WIDTH + 2)[1]
    cells_per_unit = (bars.width - 1) / (high - low)
    zero = bars.x + int(-low * cells_per_unit)
    for y, entry in zip(range(area.y, area.bottom), entries, strict=False):
        canvas.spans(area.x, y, [entry.name], area.right)
        number = tile_number(entry.value, LIST_NUMBER_WIDTH - 1, 2, missing="-").rjust(LIST_NUMBER_WIDTH)
        canvas.write(area.x + name_width, y, number, s.CREDIT_TEXT | s.BOLD if entry.has_moved else s.TEXT)
        if bars.width < 1 or math.isnan(entry.value):
            continue
        canvas.write(zero, y, "│", s.LINE)
        length = math.ceil(round(min(abs(entry.value), high) * cells_per_unit, 1))
        ink = s.CREDIT if entry.has_moved else entry.ink
        if entry.value < 0:
            length = min(length, zero - bars.x)
            canvas.write(zero - length, y, "▆" * length, ink)
        else:
            canvas.write(zero + 1, y, "▆" * length, ink, area.right)
