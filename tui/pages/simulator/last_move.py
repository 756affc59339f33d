"""Showing a control method's latest move on its own heat map, in the colours that the text gives it.

The square that the agent left is violet and holds the move that it made. The agent's square is white. Both
are named, inside their tiles if there is a row for that, and otherwise beside the map.
"""

from tdlab.envs.world import DIRECTIONS
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import centred, width_of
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
        tile = window.tile(x, y, cell)
        if visit.action in DIRECTIONS:
            _draw_arrow(canvas, tile, window.middle, sign_of(visit.action))
        visibly_changed = panel.explanation.visibly_changed
        is_updated = visibly_changed is not None and visibly_changed[visit.state] and not scene.hidden
        paper = s.CREDIT if is_updated else ORIGIN_COLOUR
        names.append((tile, world.label(visit.state), s.on(paper) | s.BOLD))
    if (cell := window.cell_of(panel.agent)) is not None and world.nonterminal[panel.agent]:
        names.append((window.tile(x, y, cell), world.label(panel.agent), AGENT_STYLE))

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


def _draw_arrow(canvas: Canvas, tile: Rect, middle: int, arrow: str) -> None:
    """Write the move in the middle of a tile, where any route runs on through it. A label there stays."""
    if not any(map(str.isalnum, canvas.text_at(tile._replace(y=tile.y + middle)))):
        canvas.restyle(tile.x + tile.width // 2, tile.y + middle, arrow, s.BOLD)


def _draw_name_inside(canvas: Canvas, tile: Rect, name: str, style: int) -> bool:
    """Write a name along the bottom of a tile, and return whether there was room for it."""
    bottom_row = tile._replace(y=tile.bottom - 1)
    has_label = any(map(str.isalnum, canvas.text_at(bottom_row)))
    if tile.height == 1 or has_label or width_of(name) > tile.width:
        return False
    has_fence = canvas.holds_glyph(tile.right - 1, tile.y, "█")
    width = max(tile.width - has_fence, width_of(name))
    canvas.paste_text(tile.x, bottom_row.y, centred(name, width), style)
    return True
