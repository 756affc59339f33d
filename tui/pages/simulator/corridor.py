"""The view of a corridor: its states in a line, and for each panel, bars beside the true values.

A list of states that is too large for a diagram is drawn this way too, with one state's transitions in words.
"""

from functools import lru_cache

from tdlab.envs.world import Layout, World
from tdlab.explain.explanation import ARROWS
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, flow
from tdlab.tui.drawing.glyphs import centred, fitting, width_of
from tdlab.tui.drawing.tiles import Window
from tdlab.tui.pages.simulator import columns, maps
from tdlab.tui.pages.simulator.arrows import arrows_from
from tdlab.tui.pages.simulator.columns import BOX_ROWS, Column
from tdlab.tui.pages.simulator.corridor_layout import Corridor, arrange_corridor
from tdlab.tui.pages.simulator.grid import draw_title, draw_travel
from tdlab.tui.pages.simulator.layout import Needs
from tdlab.tui.pages.simulator.policy_captions import policy_lines, short_policy
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.pages.simulator.world_map import TRAIL
from tdlab.tui.wording import current_spec, settings_of

NAMES_MEASURED = 100  # The width of a long list's names is judged from this many of them.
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
    corridor, below = arrange_corridor(
        states, name_width, len(captions), bool(policy), needs, area.width, area.height
    )

    area = area.cut_bottom(below.height)[0]
    indent = max(0, area.width - corridor.label_width - states * corridor.pitch) // 2
    body = area.cut_left(indent)[1]
    state_columns = draw_states(canvas, body, scene, corridor.label_width, corridor.pitch)
    margin = Rect(body.x, area.y + 1, corridor.label_width - 1, 1)
    if not columns.has_room_for_numbers(scene, state_columns):
        canvas.fill(margin)
        canvas.lines(margin, [[(_move_in_names(scene, margin.width), s.DIM)]])
    elif not corridor.captions:
        canvas.lines(margin, [[(fitting(margin.width, policy, policy.removeprefix("π "), ""), s.DIM)]])
    y = area.y + BOX_ROWS
    if corridor.has_truth_row:
        canvas.write(body.x, y, fitting(corridor.label_width - 1, *columns.truth_names(scene)), s.DIM)
        columns.draw_truth_row(canvas, y, scene, state_columns)
        y += 1
    canvas.lines(area._replace(y=y, height=corridor.captions), captions)
    y += corridor.captions + corridor.world_gap
    for panel in panels:
        if y + corridor.band > area.bottom:
            message = f"There is no room for panel {panel.index + 1}. z shows one at a time."
            canvas.lines(area.cut_top(y - area.y)[1], [[(message, s.DIM)]])
            break
        band = body._replace(y=y, height=corridor.band)
        _draw_band(canvas, band, scene, panel, corridor, state_columns)
        y += corridor.band + corridor.band_gap
    has_bars = corridor.bars > 0 and not _lists_actions(scene, scene.lead, corridor)
    return Placement(min(corridor.height(len(panels)), area.height), below, has_bars=has_bars)


def draw_states(canvas: Canvas, area: Rect, scene: Scene, label_width: int, pitch: int) -> list[Column]:
    """Draw as many states as fit around the agent, and return the columns of those that have estimates."""
    world = scene.world
    lead = scene.lead
    x = area.x + label_width
    followed = scene.followed(lead)
    window = Window.around(in_a_row(world.layout), followed, area.right - x, BOX_ROWS, pitch, BOX_ROWS)
    canvas.write(area.x, area.y, "World", s.BOLD)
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


def _transitions_in_words(scene: Scene) -> list[Run]:
    """Say where each action leads from the selected state, or else from the agent's."""
    world = scene.world
    state = scene.lead.learner.state if scene.look.selected is None else scene.look.selected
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
    """Draw one panel: its signal, any best actions, its bars and its estimates, from top to bottom."""
    labels = area._replace(width=corridor.label_width - 1)
    canvas.fill(Rect(labels.right, area.y, 1, area.height), "│", panel.colour)
    y = area.y
    if scene.display.maps != "estimates":
        canvas.write(area.x, y, fitting(labels.width, *columns.signal_names(panel)), s.DIM)
        columns.draw_signal_row(canvas, y, scene, panel, state_columns)
        y += 1
    if scene.session.lab.setup.all_control:
        canvas.write(area.x, y, fitting(labels.width, "best action", "best"), s.DIM)
        _draw_best_actions(canvas, y, scene, panel, state_columns)
        y += 1
    if _lists_actions(scene, panel, corridor):
        columns.draw_action_rows(canvas, y, corridor.bars, scene, panel, state_columns)
    else:
        columns.draw_bar_rows(canvas, y, corridor.bars, scene, panel, state_columns)

    last_row = area.bottom - 1
    if scene.display.maps != "signals":
        columns.draw_estimate_row(canvas, last_row, scene, panel, state_columns, not corridor.bars)
        has_numbers = columns.has_room_for_numbers(scene, state_columns)
        names = columns.layer_quantity(scene, panel).names if has_numbers else ("updated",)
        if corridor.bars:
            canvas.write(area.x, last_row, fitting(labels.width, *names), s.DIM)
    for column in state_columns:
        columns.make_clickable(canvas, column.rect(area.y, area.height), column.state)
    _draw_name(canvas, labels._replace(y=y, height=max(corridor.bars, 1)), scene, panel, state_columns)


def _draw_name(canvas: Canvas, area: Rect, scene: Scene, panel: Panel, state_columns: list[Column]) -> None:
    """Write a panel's name and settings beside its bars, and its error wherever there is room."""
    draw_title(canvas, area, scene, panel, settings=False)
    settings = settings_of(current_spec(panel.learner), every=False)
    lines = flow([[(word, s.DIM)] for word in settings], area.width, gap=1)
    errors = maps.error_figures(scene, panel)
    ink = s.WARNING | s.BOLD if panel.shown.diverged else s.DIM
    error: Run = fitting(area.width, *errors), ink
    right = state_columns[-1].x + state_columns[-1].width + 1 if state_columns else area.right
    if len(lines) + 1 < area.height:
        lines.append([error])
    elif right + width_of(error[0]) <= canvas.width:
        canvas.spans(right, area.y, [error])
    elif area.height > 1:
        canvas.fill(Rect(area.x, area.bottom, area.width, 1))
        canvas.spans(area.x, area.bottom, [error])
    canvas.lines(area.cut_top(1)[1], lines)


def _draw_best_actions(
    canvas: Canvas, y: int, scene: Scene, panel: Panel, state_columns: list[Column]
) -> None:
    """Write each state's greedy action, and mark where the panel's own agent is."""
    greedy = panel.shown.greedy
    for column in state_columns:
        text = maps.best_actions(panel.shown, greedy, column.state, column.width)
        style = s.BOLD
        if column.state == panel.agent:
            text = fitting(column.width, f"@ {text}".strip(), "@")
            style |= s.on(s.AGENT)
        canvas.paste_text(column.x, y, centred(text, column.width), style)
