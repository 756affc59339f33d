"""Drawing each jump of a grid as a line from the square where it starts to the one where it lands."""

from tdlab.envs.world import World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.window import Window


def draw_jumps(canvas: Canvas, x: int, y: int, window: Window, world: World) -> None:
    """Draw the jumps that stay in one column, along its right edge. Any others have only their letters."""
    for jump in getattr(world.description, "jumps", ()):
        start_cell = window.cell_of(jump.origin)
        end_cell = window.cell_of(jump.to)
        if start_cell is None or end_cell is None or start_cell == end_cell:
            continue
        start = window.tile(x, y, start_cell)
        end = window.tile(x, y, end_cell)
        edge = start.x + window.pitch_x - 1
        if start.x != end.x or edge >= x + window.width or window.pitch_x <= len("A'") + 1:
            continue
        top, bottom = sorted((start.y, end.y))
        for row in range(top + 1, bottom):
            canvas.restyle(edge, row, "│", s.REWARD | s.BOLD)
        canvas.restyle(edge, start.y, "┐" if start.y < end.y else "┘", s.REWARD | s.BOLD)
        canvas.restyle(edge, end.y, "▼" if start.y < end.y else "▲", s.REWARD | s.BOLD)
