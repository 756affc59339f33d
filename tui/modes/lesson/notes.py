"""The lecturer's notes on a page, which are drawn only when asked for."""

from inspect import cleandoc

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import wrap

PAPER = s.on(s.BAR)
HEADING = "Notes"
MIN_ROWS_LEFT = 6  # The notes leave this many rows for the rest of the screen.


def draw_notes(canvas: Canvas, area: Rect, notes: str) -> Rect:
    """Draw the notes along the bottom of an area, and return the part above them."""
    lines = [[(HEADING, s.CHOSEN | s.BOLD | PAPER)]]
    for paragraph in cleandoc(notes).splitlines():
        lines += [[(line, s.TEXT | PAPER)] for line in wrap(paragraph, area.inset(1).width) or [""]]

    rows = max(0, min(len(lines), area.height - MIN_ROWS_LEFT))
    if 0 < rows < len(lines):
        lines[rows - 1] = [("A taller window shows the rest.", s.DIM | PAPER)]
    rest, box = area.cut_bottom(rows)
    canvas.fill(box, style=PAPER)
    canvas.lines(box.inset(1), lines)
    return rest
