"""The view of a corridor: its states in a line, and for each panel, bars beside the true values.

A list of states that is too large for a diagram is drawn this way too, with one state's transitions in words.
"""

from functools import lru_cache

from tdlab.envs.world import Layout, World
from tdlab.explain.explanation import ARROWS
from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, flow, length_of
from tdlab.tui.drawing.glyphs import centred, fitting, width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.parameters import draw_with_parameters
from tdlab.tui.pages.simulator import columns, maps
from tdlab.tui.pages.simulator.agent import draw_travel
from tdlab.tui.pages.simulator.arrows import arrows_from
from tdlab.tui.pages.simulator.columns import BOX_ROWS, Column
from tdlab.tui.pages.simulator.corridor_layout import Corridor, arrange_corridor
from tdlab.tui.pages.simulator.headings import draw_title
from tdlab.tui.pages.simulator.layout import Needs
from tdlab.tui.pages.simulator.policy_arrows import best_actions
from tdlab.tui.pages.simulator.policy_captions import policy_lines, short_policy
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.pages.simulator.world_map import TRAIL
from tdlab.tui.wording import current_spec, settings_of

NAMES_MEASURED = 100  # The width of a long list's names is judged from this many of them.
KEY_GAP = 3  # The fewest columns between a caption and the key to the bars.
ACTION_LIST_PITCH = 14  # From this pitch, each action's value is listed in place of the bars.


def is_line(world: World) -> bool:
    """Return whether the world is a list of states, or a map with one row."""
    return world.layout.is_list or world.layout.cells.shape[1] == 1


@lru_cache(maxsize=4)
def in_a_row(layout: Layout) -> Layout:
    """Return a list's layout turned on its side. A map's layout is returned as it is."""
    if not layout.is_list:
        return layout
    return Layout(layout.cells.reshape(1, 1, -1), layout.marks, is_list=True)


def draw_corridor_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    world = scene.world
    panels = [scene.lead] if scene.display.zoomed else scene.panels
    captions = policy_lines(scene, area.width)
    name_width = 0
    if world.layout.is_list:
        name_width = max(map(width_of, world.labels[:NAMES_MEASURED]))
        if world.has_model:
            captions.append(_transitions_in_words(scene))
    states = world.layout.cells[0].size
    policy = short_policy(scene)
    has_both_signs = bool(world.reward.min(initial=0) < 0 < world.reward.max(initial=0))
    corridor, below = arrange_corridor(
        states, name_width, len(captions), bool(policy), has_both_signs, needs, area.width, area.height
    )

    area = area.cut_bottom(below.height)[0]
    indent = max(0, area.width - corridor.label_width - states * corridor.pitch) // 2
    body = area.cut_left(indent)[1]
    state_columns = draw_states(canvas, body, scene, corridor.label_width, corridor.pitch)
    margin = Rect(body.x, area.y + 1, corridor.label_width - 1, 1)
    if not columns.has_room_for_numbers(scene, state_columns):
        canvas.fill(margin)
        canvas.lines(margin, [[(_move_in_names(scene, margin.width), s.DIM)]])
        if corridor.bars and captions:
            captions[0] = _with_bar_key(captions[0], scene, area.width)
    elif not corridor.captions:
        canvas.lines(margin, [[(fitting(margin.width, *policy, ""), s.DIM)]])
    has_bars = corridor.bars > 0 and not _lists_actions(scene, scene.lead, corridor)
    y = area.y + BOX_ROWS
    if corridor.has_truth_row:
        scene.spotlight.mark(area._replace(y=y, height=1), Part.TRUTH)
        canvas.write(body.x, y, fitting(corridor.label_width - 1, *columns.truth_names(scene)), s.DIM)
        columns.draw_truth_row(canvas, y, scene, state_columns)
        if has_bars and _has_truth_bars(scene):
            canvas.write(margin.right, y, s.TRUTH_BAR, s.TRUTH)
        y += 1
    canvas.lines(area._replace(y=y, height=corridor.captions), captions)
    scene.spotlight.mark(area._replace(y=y, height=corridor.captions), Part.WORLD)
    y += corridor.captions + corridor.world_gap
    for panel in panels:
        if y + corridor.band > area.bottom:
            message = f"There is no room for panel {panel.index + 1}. z shows one at a time."
            canvas.lines(area.cut_top(y - area.y)[1], [[(message, s.DIM)]])
            break
        band = body._replace(y=y, height=corridor.band)
        _draw_band(canvas, band, scene, panel, corridor, state_columns)
        y += corridor.band + corridor.band_gap
    height = min(corridor.height(len(panels)), area.height)
    return Placement(height, below, has_bars=has_bars and not corridor.has_truth_row)


def draw_states(canvas: Canvas, area: Rect, scene: Scene, label_width: int, pitch: int) -> list[Column]:
    """Draw as many states as fit around the agent, and return the columns of those that have estimates."""
    world = scene.world
    lead = scene.lead
    x = area.x + label_width
    followed = scene.followed(lead)
    window = Window.around(in_a_row(world.layout), followed, area.right - x, BOX_ROWS, pitch, BOX_ROWS)
    canvas.write(area.x, area.y, "World", s.BOLD)
    scene.spotlight.mark(area.cut_top(BOX_ROWS)[0], Part.WORLD)
    if not window.is_whole:
        canvas.write(area.x, area.y + 1, "(a part)", s.FAINT)

    trail = {visit.state: ARROWS.get(visit.action, "•") for visit in lead.explanation.visits[-TRAIL:]}
    state_columns = []
    for place, state in enumerate(window.states.tolist()):
        column = Column(state, x + place * pitch, pitch - 1)
        box = column.rect(area.y, BOX_ROWS)
        if state < 0:
            canvas.fill(box, " ", s.on(s.WALL))
            continue
        sign = "@" if columns.holds_agent(scene, state) else trail.get(state, "")
        columns.draw_box(canvas, box, scene, state, _box_lines(world, state, sign, column.width))
        if world.nonterminal[state]:
            state_columns.append(column)
    draw_travel(canvas, x, area.y, window, scene, lead)
    return state_columns


def _box_lines(world: World, state: int, sign: str, width: int) -> list[str]:
    """Return a state's name or an end's reward, and under it the agent or its trail, and the state's role."""
    name = world.label(state)
    if not world.nonterminal[state]:
        mark = world.layout.marks.get(state, "").lstrip("~")
        title = mark if world.layout.is_list or mark.isalpha() else fitting(width, f"pays {mark or 0}", mark)
        return [title, fitting(width, f"end {sign}".strip(), sign)]
    if not world.layout.is_list:
        has_room_for_prefix = width > len(str(len(world.states)))  # If s10 does not fit, s9 is written as 9.
        name = fitting(width, name if has_room_for_prefix else world.states[state], "")
    if not world.start[state]:
        return [name, sign]
    return [name, fitting(width, f"start {sign}".strip(), f"S{sign}", sign if sign == "@" else "S")]


def _move_in_names(scene: Scene, width: int) -> str:
    """Name the states of the last move as the sums do, for boxes that are too narrow for whole names."""
    world = scene.world
    states = dict.fromkeys((scene.subject(scene.lead), scene.lead.agent))
    names = [world.label(state) for state in states if world.nonterminal[state]]
    return fitting(width, " to ".join(names), " ".join(names))


def _has_truth_bars(scene: Scene) -> bool:
    quantity = columns.plotted_quantity(scene, scene.lead)
    return quantity.is_estimate and quantity.truth is not None


def _with_bar_key(caption: list[Run], scene: Scene, width: int) -> list[Run]:
    """Add what the bars mean at the right of the first caption, if it fits. Bars without numbers need it."""
    if scene.display.maps == "signals" or scene.display.layer == "visits":
        return caption  # Each panel then has a scale of its own.
    scale = columns.layer_quantity(scene, scene.lead).scale
    low, high = (brief(float(f"{edge:.2g}")) for edge in (scale.low, scale.high))
    key: list[Run] = [(f"Bars: {low} to {high} ", s.DIM)]
    if _has_truth_bars(scene):
        key += [(f"  {s.TRUTH_BAR}", s.TRUTH), (" true value ", s.DIM)]
    room = width - length_of(key)
    for line in (caption, *policy_lines(scene, room - KEY_GAP)[:1]):
        if length_of(line) + KEY_GAP <= room:
            return [*line, (" " * (room - length_of(line)), s.TEXT), *key]
    return caption


def _transitions_in_words(scene: Scene) -> list[Run]:
    """Say where each action leads from the selected state, or else from the agent's."""
    world = scene.world
    state = scene.lead.learner.state if scene.options.selected is None else scene.options.selected
    runs: list[Run] = [("From ", s.DIM), (world.label(state), s.BOLD), (":", s.DIM)]
    for arrow in arrows_from(world, state, world.pairs(state)):
        runs += [
            (f"  {arrow.action} to " if arrow.action else "  to ", s.DIM),
            (world.label(arrow.targets[0]), s.TEXT),
        ]
        if details := arrow.details():
            runs += [(" (", s.DIM), *details, (")", s.DIM)]
    return runs


def _lists_actions(scene: Scene, panel: Panel, corridor: Corridor) -> bool:
    has_room = corridor.pitch >= ACTION_LIST_PITCH and corridor.bars > 1
    return has_room and columns.lists_actions(scene, panel)


def _draw_band(
    canvas: Canvas, area: Rect, scene: Scene, panel: Panel, corridor: Corridor, state_columns: list[Column]
) -> None:
    """Draw one panel from top to bottom: its name, bars, estimates, signal and any best actions."""
    label_width = corridor.label_width - 1
    if corridor.has_heading_row:
        canvas.fill(area.cut_top(1)[0].cut_left(label_width)[1], "─", panel.colour)
    canvas.fill(Rect(area.x + label_width, area.y, 1, area.height), "│", panel.colour)
    y = area.y + corridor.has_heading_row
    if _lists_actions(scene, panel, corridor):
        columns.draw_action_rows(canvas, y, corridor.bars, scene, panel, state_columns)
    else:
        columns.draw_bar_rows(canvas, y, corridor.bars, scene, panel, state_columns)
    y += corridor.bars

    if scene.display.maps != "signals":
        columns.draw_estimate_row(canvas, y, scene, panel, state_columns, not corridor.bars)
        has_numbers = columns.has_room_for_numbers(scene, state_columns)
        names = columns.layer_quantity(scene, panel).names if has_numbers else ("updated",)
        if corridor.bars:
            canvas.write(area.x, y, fitting(label_width, *names), s.DIM)
    if scene.display.maps != "signals" or not corridor.bars:
        y += 1
    upper_part = Part.SIGNAL if scene.display.maps == "signals" else Part.ESTIMATES
    scene.spotlight.mark(area.cut_top(y - area.y)[0], upper_part, panel)
    if corridor.bars and not corridor.has_truth_row:  # The true values are shown only among the bars.
        scene.spotlight.mark(area.cut_top(y - area.y)[0], Part.TRUTH)
    if scene.display.maps != "estimates":
        scene.spotlight.mark(area._replace(y=y, height=1), Part.SIGNAL, panel)
        canvas.write(area.x, y, fitting(label_width, *columns.signal_names(panel)), s.DIM)
        columns.draw_signal_row(canvas, y, scene, panel, state_columns)
        y += 1
    if scene.session.lab.setup.all_control:
        canvas.write(area.x, y, fitting(label_width, "best action", "best"), s.DIM)
        _draw_best_actions(canvas, y, scene, panel, state_columns)
        scene.spotlight.mark(area._replace(y=y, height=1), Part.ESTIMATES, panel)

    for column in state_columns:
        columns.make_clickable(canvas, column.rect(area.y, area.height), column.state)
    margin = Rect(area.x, area.y, label_width, max(corridor.has_heading_row + corridor.bars, 1))
    if corridor.has_heading_row:
        canvas.write(margin.right, area.y, "┌", panel.colour)
    bars_end = state_columns[-1].x + state_columns[-1].width if state_columns else area.right
    _draw_name(canvas, margin, margin._replace(x=bars_end, width=area.right - bars_end), scene, panel)


def _draw_name(canvas: Canvas, left: Rect, right: Rect, scene: Scene, panel: Panel) -> None:
    """Write a panel's name and settings left of its bars, and its error on whichever side has room."""
    draw_title(canvas, left, scene, panel, settings=False)
    spec = current_spec(panel.learner)
    settings = settings_of(spec, every=False)
    lines = flow([[(word, s.DIM)] for word in settings], left.width, gap=1)
    wordings = maps.error_figures(scene, panel)
    error = fitting(left.width, *wordings)
    short_error = min(filter(None, wordings), key=len, default="")
    ink = s.WARNING | s.BOLD if panel.shown.diverged else s.DIM
    if len(lines) + 1 < left.height:
        lines.append([(error, ink)])
    elif width_of(error) < right.width:
        canvas.write(right.right - width_of(error), right.bottom - 1, error, ink)
    elif right.height > 1 and max(map(width_of, short_error.split()), default=0) < right.width:
        words = [[(word, ink)] for word in short_error.split()]
        canvas.lines(right.cut_left(1)[1], flow(words, right.width - 1, gap=1))
    elif error and left.height > 1:
        lines[left.height - 2 :] = [[(error, ink)]]
    draw_with_parameters(canvas, left.cut_top(1)[1], lines, scene.session, spec, panel.index)


def _draw_best_actions(
    canvas: Canvas, y: int, scene: Scene, panel: Panel, state_columns: list[Column]
) -> None:
    """Write each state's greedy action, and mark where the panel's own agent is."""
    greedy = panel.shown.greedy
    for column in state_columns:
        text = best_actions(panel.shown, greedy, column.state, column.width)
        style = s.BOLD
        if column.state == panel.agent:
            text = fitting(column.width, f"@ {text}".strip(), "@")
            style |= s.on(s.AGENT)
        canvas.paste_text(column.x, y, centred(text, column.width), style)
