"""Drawing a small world as a state diagram, with the agent and the arrow that it has just taken."""

from tdlab.envs.rules import rules_of
from tdlab.envs.world import World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, length_of
from tdlab.tui.drawing.glyphs import fitting, width_of
from tdlab.tui.pages.simulator.arrows import Arrow
from tdlab.tui.pages.simulator.columns import BOX_ROWS, draw_box, holds_agent
from tdlab.tui.pages.simulator.diagram_layout import Arc, Diagram, Straight, box_name, formula
from tdlab.tui.pages.simulator.scene import Scene

TAKEN = s.CREDIT_TEXT | s.BOLD
ROOM_AROUND_ACTION = 4  # An action stands on its arrow if that leaves two columns at each side.


def diagram_height(diagram: Diagram, every_arrow: bool) -> int:
    """Return the rows for the lanes, the arrowheads under them, and the boxes."""
    return diagram.lanes(every_arrow) + 1 + BOX_ROWS


def draw_diagram(canvas: Canvas, area: Rect, scene: Scene, diagram: Diagram, every_arrow: bool) -> None:
    """Draw the diagram at the top of `area`. Unless `every_arrow`, only one state's arcs are drawn."""
    top = area.y + diagram_height(diagram, every_arrow) - BOX_ROWS
    for straight in diagram.straights:
        _draw_straight(canvas, area.x, top, scene, straight, diagram.is_brief)
    for state, box in diagram.boxes.items():
        rect = Rect(area.x + box.x, top, box.width, BOX_ROWS)
        _draw_state(canvas, rect, scene, state, diagram.is_brief)

    margin = next(iter(diagram.boxes.values())).x - 1
    if _starts_anywhere(scene.world):
        canvas.write(area.x, top + 1, fitting(margin, "any state can start", "starts anywhere", ""), s.DIM)

    arcs = diagram.arcs
    if not every_arrow:
        subject = scene.subject(scene.lead)
        arcs = diagram.arcs_by_state.get(subject, ())
        if len(arcs) < len(diagram.arcs):
            words = f"only {scene.world.label(subject)}'s long arrows", "some arrows hidden", ""
            canvas.write(area.x, top - 1, fitting(margin, *words), s.DIM)
    for arc in sorted(arcs, key=lambda arc: _was_taken(scene, arc.arrow)):
        _draw_arc(canvas, area.x, top, scene, arc)
    for arc in arcs:  # Labels come last, so that no line runs through one.
        style = TAKEN if _was_taken(scene, arc.arrow) else s.TEXT
        label = [(text, ink or style) for text, ink in arc.label]
        canvas.spans(area.x + arc.label_x, _lane_row(top, arc), label, area.right)
        if arc.tail is None:
            canvas.write(area.x, _lane_row(top, arc), f"{arc.arrow.action} ", style)


def _starts_anywhere(world: World) -> bool:
    return bool(world.nonterminal.sum() > 1 and world.start[world.nonterminal].all())


def _was_taken(scene: Scene, arrow: Arrow) -> bool:
    visits = scene.lead.explanation.visits
    if not visits:
        return False
    move = visits[-1]
    pays_the_same = arrow.noise > 0 or arrow.reward == move.reward
    return move.pair in arrow.pairs and move.landed in arrow.targets and pays_the_same


def _stroke(scene: Scene, arrow: Arrow) -> str:
    """Return the character of an arrow's line, which is dashed if the world's rules ask for that."""
    if scene.world.action_name(min(arrow.pairs)) in rules_of(scene.world, None).dashed_actions:
        return "┄"
    return "━" if _was_taken(scene, arrow) else "─"


def _draw_state(canvas: Canvas, box: Rect, scene: Scene, state: int, is_brief: bool) -> None:
    """Draw a state's name, and under it its features, or else whether episodes start or end there."""
    world = scene.world
    name = box_name(world, state)
    role = ""
    if world.start[state] and not _starts_anywhere(world):
        role = "start"
    elif not world.nonterminal[state] and name != "end":
        role = "end"
    agent = "@" if holds_agent(scene, state) else ""
    uses_features = any(panel.learner.spec.features == "own" for panel in scene.panels)
    if uses_features and world.nonterminal[state]:
        lines = [fitting(box.width, f"{name} {agent}".strip(), name), formula(world, state, is_brief)]
        canvas.write(box.x, box.y - 1, role, s.DIM)
    else:
        lines = [name, f"{role} {agent}".strip()]
    draw_box(canvas, box, scene, state, lines)


def _draw_straight(
    canvas: Canvas, left: int, y: int, scene: Scene, straight: Straight, is_brief: bool
) -> None:
    """Draw an arrow between neighbours, with its action on it or above it, and its chance and reward."""
    arrow = straight.arrow
    was_taken = _was_taken(scene, arrow)
    x = left + straight.x
    shaft = _stroke(scene, arrow) * (straight.width - 1)
    canvas.write(x, y, f"{shaft}▸" if straight.points_right else f"◂{shaft}", TAKEN if was_taken else s.DIM)
    action_x = x + (straight.width - width_of(arrow.action)) // 2
    action_style = TAKEN if was_taken else s.TEXT
    if arrow.action and straight.width >= width_of(arrow.action) + ROOM_AROUND_ACTION:
        canvas.write(action_x - 1, y, f" {arrow.action} ", action_style)
    else:
        canvas.write(action_x, y - 1, arrow.action, action_style)
    details = arrow.details(is_brief)
    details_y = y - 1 if straight.has_details_above else y + 1
    canvas.spans(x + (straight.width - length_of(details)) // 2, details_y, details)
    if was_taken and scene.travelling:
        canvas.write(x + straight.width // 2, y, "@", s.on(s.AGENT) | s.BOLD)


def _lane_row(boxes_top: int, arc: Arc) -> int:
    return boxes_top - 2 - arc.lane


def _draw_arc(canvas: Canvas, left: int, boxes_top: int, scene: Scene, arc: Arc) -> None:
    was_taken = _was_taken(scene, arc.arrow)
    style = TAKEN if was_taken else s.DIM
    y = _lane_row(boxes_top, arc)
    ends = sorted(arc.heads if arc.tail is None else (arc.tail, *arc.heads))
    start = 0 if arc.tail is None else ends[0]
    canvas.fill(Rect(left + start, y, ends[-1] - start, 1), _stroke(scene, arc.arrow), style)
    corners = {start: "╭", ends[-1]: "╮"}
    for x in ends:
        canvas.fill(Rect(left + x, y, 1, boxes_top - y), "│", style)
        canvas.write(left + x, y, corners.get(x, "┬"), style)
    for x in arc.heads:
        canvas.write(left + x, boxes_top - 1, "▼", style)
    if was_taken and scene.travelling:
        canvas.write(left + ends[0], y, "@", s.on(s.AGENT) | s.BOLD)
