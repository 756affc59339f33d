"""Showing a control method's latest move on its own heat map, in the colours that the text gives it.

The square that the agent left is violet and holds the move that it made. The agent's square is white. Both
are named, inside their tiles if there is room, and otherwise beside the map.
"""

import math
import re

from tdlab.envs.world import DIRECTIONS
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import centred, fitting, width_of
from tdlab.tui.drawing.tiles import inside_fence, mark_centre
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.wording import sign_of

ORIGIN_COLOUR = s.GLOW + 5  # It is darker than the mark of an update, which must show on it.
AGENT_STYLE = s.on(s.AGENT) | s.BOLD


def origin_cell(window: Window, panel: Panel) -> int | None:
    """Return the cell that the agent has just left, or None if it is out of view or the agent stayed."""
    visits = panel.explanation.visits
    if not visits or panel.learner.method.schedule.uses_model:
        return None
    cell = window.cell_of(visits[-1].state)
    return None if cell == window.cell_of(panel.agent) else cell


def draw_last_move(
    canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel, column: Rect
) -> None:
    """Draw the move and the names over a finished map at `x`, `y`. Nothing is drawn outside `column`."""
    visits = panel.explanation.visits
    if not visits or panel.learner.method.schedule.uses_model or scene.travelling:
        return
    world = scene.world
    visit = visits[-1]
    names: list[tuple[Rect, str, int]] = []
    if (cell := origin_cell(window, panel)) is not None:
        if visit.action in DIRECTIONS:
            _draw_arrow(canvas, window.tile(x, y, cell), window.middle, sign_of(visit.action))
        paper = s.CREDIT if _is_marked(panel, visit.state) else ORIGIN_COLOUR
        names.append((inside_fence(window, x, y, cell), world.label(visit.state), s.on(paper) | s.BOLD))
    agent_tile = None
    if (cell := window.cell_of(panel.agent)) is not None and world.nonterminal[panel.agent]:
        agent_tile = inside_fence(window, x, y, cell)
        names.append((agent_tile, world.label(panel.agent), AGENT_STYLE))

    # A name that stands beside the map takes the side that is nearer to its tile, if that is free.
    free_sides = {"left", "right"}
    for index, (tile, name, style) in enumerate(sorted(names)):
        if _draw_name_inside(canvas, tile, name, style):
            continue
        is_left = index == 0 if len(names) > 1 else tile.x < x + window.width // 2
        starts = {"left": x - width_of(name) - 1, "right": x + window.width + 1}
        for side in ("left", "right") if is_left else ("right", "left"):
            place = Rect(starts[side], tile.y + window.middle, width_of(name), 1)
            is_inside = column.x <= place.x and place.right <= column.right
            if side in free_sides and is_inside and canvas.text_at(place).isspace():
                canvas.write(place.x, place.y, name, style)
                free_sides.remove(side)
                break

    if agent_tile and agent_tile.width >= 3 and _is_marked(panel, panel.agent):
        mark_centre(canvas, agent_tile, agent_tile.y + window.middle)  # The agent has covered the mark.


def _is_marked(panel: Panel, state: int) -> bool:
    """Return whether a state has the mark of an update, at this moment of the step."""
    visibly_changed = panel.explanation.visibly_changed
    return visibly_changed is not None and visibly_changed[state] and math.isfinite(panel.marks.change[state])


def _draw_arrow(canvas: Canvas, tile: Rect, middle: int, arrow: str) -> None:
    """Write the move in the middle of a tile, where any route runs on through it. A label there stays."""
    if not any(map(str.isalnum, canvas.text_at(tile._replace(y=tile.y + middle)))):
        canvas.restyle(tile.x + tile.width // 2, tile.y + middle, arrow, s.BOLD)


def _draw_name_inside(canvas: Canvas, tile: Rect, name: str, style: int) -> bool:
    """Write a name along the bottom of a tile, after any label, and return whether there was room for it."""
    bottom_row = tile._replace(y=tile.bottom - 1)
    label = canvas.text_at(bottom_row).strip()
    if any(map(str.isalnum, label)):
        text = f"{label} {name}"
    elif tile.height == 1:  # The name shares its row with the agent or the arrow, so s58 may shrink to 58.
        sign = canvas.text_at(Rect(tile.x + tile.width // 2, tile.y, 1, 1)) if "@" not in label else "@"
        text = fitting(tile.width, f"{sign} {name}", sign + name, sign + re.sub(r"^s(?=\d)", "", name))
    else:
        text = name
    if width_of(text) > tile.width:
        return False
    canvas.paste_text(tile.x, bottom_row.y, centred(text, tile.width), style)
    return True
