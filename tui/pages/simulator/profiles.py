"""States in a line that are too many for tiles, or that share features: a column for each panel.

Many states are a curve against the truth. A few are bars with their numbers, beside the weights.
"""

import math
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints, World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, Spot, length_of
from tdlab.tui.drawing.glyphs import clip, fitting, width_of
from tdlab.tui.drawing.numbers import brief, statistic
from tdlab.tui.drawing.plot import draw_dots
from tdlab.tui.drawing.tiles import direction, tile_number
from tdlab.tui.pages.simulator import maps
from tdlab.tui.pages.simulator.corridor import draw_world, is_line
from tdlab.tui.pages.simulator.corridor_layout import Rows
from tdlab.tui.pages.simulator.grid import draw_title
from tdlab.tui.pages.simulator.layout import Below, Needs
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.pages.simulator.weights import BEST, SETTLES, draw_weights, limits_drawn
from tdlab.tui.pages.simulator.world_map import TRAIL
from tdlab.tui.wording import kind_words, policies_at

MANY_STATES, FEW = 60, 8
WORLD_ROWS, SHORT_CURVE = 4, 7
SIDE_BY_SIDE = 30  # columns, for the bars of the estimates and of the weights


class Profiles(NamedTuple):
    few: bool
    across: int
    down: int
    world: int  # rows
    column: int

    @property
    def height(self) -> int:
        return self.world + self.down * self.column


def has_profiles(scene: Scene) -> bool:
    world = scene.world
    if not is_line(world):
        return False
    if world.layout.is_list:
        return scene.has_features or bool(
            scene.lead.learner.task.behaviour and world.nonterminal.sum() <= FEW
        )
    return scene.has_features or len(world.states) > MANY_STATES


def _states(world: World) -> Ints:
    order = world.layout.cells[0].ravel()
    states: Ints = order[(order >= 0) & world.nonterminal[order]]
    return states


def arrange_profiles(scene: Scene, panels: list[Panel], needs: Needs, area: Rect) -> tuple[Profiles, Below]:
    states = len(_states(scene.world))
    weights = max((len(p.shown.weights) for p in panels if p.shown.weights is not None), default=0)
    whole, short = (
        Below(diagram, needs.sums, needs.curve) for diagram in (needs.diagram, min(needs.diagram, 2))
    )
    if max(states, weights) <= FEW:
        beside = area.width // len(panels) >= SIDE_BY_SIDE and states + weights > 4
        plan = Profiles(
            True, len(panels), 1, WORLD_ROWS, 3 + (max(states, weights) if beside else states + weights)
        )
        # What grows or settles over time is the story here, so a curve comes before the rest of the diagram.
        for below in (whole._replace(sums=min(len(panels), 2) * needs.sums), whole, short):
            spare = area.height - plan.height - below.height + below.curve
            if spare >= SHORT_CURVE + (0 if below is short else 2):
                gap = min(2, spare - SHORT_CURVE) // 2
                return plan._replace(world=plan.world + gap), below._replace(curve=spare - 2 * gap)
        if (
            below := whole if area.height >= plan.height + whole.height else short
        ).height + plan.height <= area.height:
            return plan, below
    below = whole if area.height - whole.height >= (17 if scene.has_features else 12) else short
    if area.height >= 34:
        below = whole._replace(diagram=needs.diagram + 1, sums=min(len(panels), 2) * needs.sums)
    world = 1 if area.height < 26 else 2
    return Profiles(False, len(panels), 1, world, area.height - below.height - world), below


def draw_profiles(canvas: Canvas, area: Rect, scene: Scene, panels: list[Panel], plan: Profiles) -> None:
    top, rest = area.cut_top(plan.world)
    if plan.few:
        cells = scene.world.layout.cells[0].size
        pitch = max(6, min((area.width - 11) // cells, 12))
        y = draw_world(canvas, top, scene, Rows(11, pitch, 1, 0, 0, True, 0, 0, False))
        if scene.lead.learner.task.behaviour:
            canvas.spans(top.x, y, policies_at(scene.lead.learner, scene.subject(scene.lead), top.width))
    else:
        _draw_strip(canvas, top, scene)
    for slot, panel in enumerate(panels):
        start, stop = ((area.width + 2) * edge // plan.across for edge in (slot, slot + 1))
        column = Rect(area.x + start, rest.y, stop - start - (2 if stop - start > 24 else 1), plan.column)
        column = column._replace(width=min(column.width, area.right - column.x))
        end = draw_title(canvas, column, scene, panel, kinds=False)
        kinds, body = kind_words(panel.learner), column.cut_top(1)[1]
        if plan.few or area.width // plan.across < 45:
            canvas.write(body.x, body.y, fitting(body.width, *kinds), s.TEXT)
            body = body.cut_top(1)[1]
        else:
            canvas.write(end + 2, column.y, fitting(column.right - end - 2, *kinds), s.TEXT)
        body, foot = body.cut_bottom(1)
        _draw_errors(canvas, foot, scene, panel)
        if plan.few:
            _draw_few(canvas, body, scene, panel, _largest(panels))
        else:
            rows = (3 if body.height < 13 else max(5, body.height * 3 // 10)) if scene.has_features else 0
            plot, weights = body.cut_bottom(rows)
            _draw_curve(canvas, plot, scene, panel)
            if rows:
                draw_weights(canvas, weights, scene, panel)


def _draw_errors(canvas: Canvas, area: Rect, scene: Scene, panel: Panel) -> None:
    """Its own, and then the errors at its limits, in the colours that those are drawn in."""
    learner, (best, settled) = panel.shown, scene.limits(panel)
    ink = s.WARNING | s.BOLD if learner.diverged else s.DIM
    limits: list[tuple[tuple[str, str], int]] = []
    if settled and not settled.stable:
        limits += [] if learner.diverged else [(("will diverge", "diverges"), s.WARNING)]
    elif settled and not learner.diverged:
        error = statistic(round(learner.error_of(settled.values), 6))
        limits.append(((f"fixed point {error}", f"fixed pt {error}"), SETTLES))
    if best:
        error = statistic(round(learner.error_of(best.values), 6))
        limits.append(((f"best fit {error}", f"best {error}"), BEST))
    own = maps.error_figures(scene, panel)
    ways: list[list[Run]] = [
        [
            (own[min(first, len(own) - 1)], ink),
            *((f"  {words[short]}", colour) for words, colour in limits[:count]),
        ]
        for count in range(len(limits), -1, -1)
        for first, short in ((0, 0), (1, 0), (1, 1))
    ]
    canvas.lines(area, [next((way for way in ways if length_of(way) <= area.width), ways[-1])])


def _draw_strip(canvas: Canvas, area: Rect, scene: Scene) -> None:
    """The whole line, with the agent and its trail."""
    world, lead = scene.world, scene.lead
    states, cells = _states(world), world.layout.cells[0].ravel()
    ends = [
        world.layout.marks.get(int(cell), "") if not world.nonterminal[cell] else ""
        for cell in cells[[0, -1]]
    ]
    x = canvas.spans(area.x, area.y, [("World ", s.BOLD), (f"{ends[0]} ", maps.end_ink(ends[0]))])
    width = area.right - x - width_of(ends[1]) - 1
    canvas.fill(Rect(x, area.y, width, 1), " ", s.on(s.TILE))
    canvas.write(x + width + 1, area.y, ends[1], maps.end_ink(ends[1]))
    canvas.spots.append(Spot(Rect(x, area.y, width, 1), states=states[None, :]))
    place = {state: index for index, state in enumerate(cells.tolist())}

    def column(state: int) -> int:
        return x + place.get(state, 0) * width // len(cells)

    for visit in lead.explanation.visits[-TRAIL:]:
        latest = visit is lead.explanation.visits[-1]
        canvas.write(column(visit.state), area.y, "•", s.on(s.TILE) | (s.CREDIT_TEXT if latest else s.DIM))
    agent = "@ " + clip(world.label(lead.agent), 12) if world.nonterminal[lead.agent] else "@"
    left = min(column(lead.agent), x + width - width_of(agent))
    right = canvas.write(left, area.y, agent, s.on(s.AGENT) | s.BOLD)
    if (subject := scene.subject(lead)) != lead.agent:  # its name keeps clear of the agent's
        name, at = clip(world.label(subject), 12), column(subject)
        before = (at <= left and left - width_of(name) >= x) or right + width_of(name) > x + width
        at = (
            max(x, min(at, left - width_of(name)))
            if before
            else min(max(at, right), x + width - width_of(name))
        )
        canvas.write(at, area.y, name, s.on(s.CREDIT if scene.look.selected is None else s.CHOSEN) | s.BOLD)


def _shown(scene: Scene, panel: Panel) -> tuple[Floats, Floats | None, tuple[float, float], str]:
    """What the curve is of, what it is held against, its range, and its name."""
    learner, layer, (low, high) = panel.shown, scene.display.layer, scene.range
    has_truth = scene.look.truth and scene.world.has_model
    if scene.display.maps == "signals":
        return panel.signal.values, None, (min(low, 0), max(high, 1)), panel.signal.name
    if layer == "visits":
        return learner.visits.astype(np.float64), None, (0, max(1, int(learner.visits.max()))), "visits"
    if layer == "error" and has_truth:
        return (
            learner.values - learner.task.truth,
            0 * learner.task.truth,
            (-scene.scale, scene.scale),
            "error",
        )
    return learner.values, learner.task.truth if has_truth else None, (low, high), ""


def _draw_curve(canvas: Canvas, area: Rect, scene: Scene, panel: Panel) -> None:
    """The states that have just moved are violet, and are marked along the foot."""
    world, states = scene.world, _states(scene.world)
    values, truth, (low, high), name = _shown(scene, panel)
    power = 10.0 ** math.floor(math.log10(high - low) - 0.3)
    low = math.floor(min(low, np.nanmin(values[states], initial=low)) / power + 1e-9) * power
    high = math.ceil(max(high, np.nanmax(values[states], initial=high)) / power - 1e-9) * power
    labels = [brief(float(f"{edge:.2g}")) for edge in (high, low)]
    margin = max(2, *map(len, labels)) + 1
    plot = Rect(area.x + margin, area.y, area.width - margin, area.height - 1)
    if min(plot.width, plot.height) < 2:
        return
    canvas.fill(Rect(plot.x - 1, plot.y, 1, plot.height), "│", s.LINE)
    for y, label in zip((plot.y, plot.bottom - 1), labels, strict=True):
        canvas.spans(area.x, y, [(label.rjust(margin - 1), s.DIM), ("┤", s.LINE)])

    def shares(by_state: Floats) -> Floats:
        return (by_state[states] - low) / (high - low)

    if truth is not None:
        draw_dots(canvas, plot, shares(truth), s.TRUTH, dotted=True)
    for fit, ink in [] if name else limits_drawn(scene, panel)[: 1 if plot.width < 36 else 2][::-1]:
        draw_dots(canvas, plot, shares(fit.values), ink, dotted=True, stepped=True)
    column_of = np.arange(len(states)) * plot.width // len(states)
    wide = max(1, plot.width // len(states))
    moved = np.zeros(plot.width, np.bool_)
    for offset in range(wide):
        moved[column_of[np.isfinite(panel.marks.change[states])] + offset] = True
    inks = np.where(moved, s.CREDIT, s.series(panel.index))
    inks[column_of[scene.differing(panel)[states]]] = s.WARNING
    draw_dots(canvas, plot, shares(values), inks | s.BOLD, stepped=True)
    canvas.spots.append(Spot(plot, states=states[None, :]))
    canvas.write(plot.x + 1, plot.y, name, s.DIM)

    first, last = world.label(int(states[0])), world.label(int(states[-1]))
    canvas.write(plot.x, plot.bottom, "─" * plot.width, s.LINE)
    marked = moved.copy()
    marked[column_of[np.isin(states, [source.state for source in panel.marks.sources[:1]])]] = True
    for x, label in ((0, first), (max(plot.width - width_of(last), 0), last)):
        if not marked[x : x + width_of(label)].any():
            canvas.write(plot.x + x, plot.bottom, label, s.FAINT)
    for x in np.flatnonzero(moved).tolist():
        canvas.write(plot.x + x, plot.bottom, s.UPDATED, s.CREDIT)
    for source in panel.marks.sources[:1]:
        for x in column_of[states == source.state].tolist():
            canvas.write(
                plot.x + x + (wide - 1) // 2,
                plot.bottom,
                "" if moved.sum() == 1 and moved[x] else s.BORROWED,
                s.AGENT,
            )


def _largest(panels: list[Panel]) -> float:
    """One scale for all the bars. It doubles when one outgrows it, so that growth can be seen."""
    learners = [panel.shown for panel in panels]
    numbers = [x.values for x in learners] + [x.weights for x in learners if x.weights is not None]
    largest = np.nanmax(np.abs(np.concatenate(numbers)), initial=learners[0].task.scale)
    return float(2.0 ** math.ceil(math.log2(largest * 1.2)))


def _draw_few(canvas: Canvas, area: Rect, scene: Scene, panel: Panel, largest: float) -> None:
    world, states, learner = scene.world, _states(scene.world), panel.shown
    values, _, _, name = _shown(scene, panel)
    letter, borrowed = (
        panel.signal.symbol if scene.display.maps == "signals" else name[:1] or "V",
        panel.marks.sources,
    )
    names = [f"{letter}({clip(world.label(state), 6)})" for state in states.tolist()]
    inks = [s.AGENT if any(source.state == state for source in borrowed) else s.DIM for state in states]
    weights = learner.weights
    beside = weights is not None and len(states) + len(weights) > area.height
    left, right = area.cut_left(area.width // 2 + 1) if beside else area.cut_top(len(states))
    left = left._replace(width=left.width - (1 if beside else 0))
    _draw_rows(canvas, left, names, inks, values[states], panel.marks.change[states], largest)
    canvas.spots.append(Spot(left._replace(height=len(states)), states=states[:, None]))
    if weights is not None:
        change = np.zeros(len(weights)) if panel.marks.weight_change is None else panel.marks.weight_change
        labels = [f"w{index + 1}" for index in range(len(weights))] if len(weights) > 1 else ["w"]
        labels = labels if beside else [label.ljust(max(map(width_of, names))) for label in labels]
        moved = np.where(change != 0, change, np.nan)
        _draw_rows(
            canvas, right, labels, [s.DIM] * len(labels), weights, moved, largest, s.series(panel.index)
        )


def _draw_rows(
    canvas: Canvas,
    area: Rect,
    names: list[str],
    inks: list[int],
    values: Floats,
    change: Floats,
    largest: float,
    colour: int | None = None,
) -> None:
    """A name, a number and a bar for each. `change` is NaN for those that have not just been updated."""
    label = max(map(width_of, names))
    room = area.width - label - 8
    for y, name, ink, value, moved in zip(
        range(area.y, area.bottom), names, inks, values, change, strict=False
    ):
        updated = math.isfinite(moved)
        number = tile_number(value, 5, 2) if value == value else "-"
        runs: list[Run] = [
            (name.ljust(label), s.on(s.AGENT) if ink == s.AGENT else ink),
            (
                f"{(direction(moved) if updated else '') + number:>7} ",
                (s.CREDIT_TEXT if updated else s.TEXT) | s.BOLD,
            ),
        ]
        x = canvas.spans(area.x, y, runs, area.right)
        length = math.ceil(room * min(abs(value) / largest, 1) - 0.05) if value == value else 0
        own = colour or s.HEAT + (8 if value > 0 else -8)
        canvas.write(x, y, "▆" * length, s.CREDIT if updated else own, area.right)


def draw_profile_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    panels = [scene.lead] if scene.display.zoomed else scene.panels
    plan, below = arrange_profiles(scene, panels, needs, area)
    draw_profiles(canvas, area, scene, panels, plan)
    return Placement(plan.height, below, has_bars=not plan.few)
