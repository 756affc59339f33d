"""The widget that shows the canvas."""

from collections.abc import Callable

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from tdlab.tui import terminal
from tdlab.tui.drawing.ansi import encode, runs_of
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import Palette, rich_style


class CanvasWidget(Widget):
    """Textual paints this after a resize or a dialog. Otherwise it sends its changed cells itself."""

    ALLOW_SELECT = False

    def __init__(self, draw: Callable[[int, int], Canvas], palette: Palette) -> None:
        super().__init__()
        self._draw = draw  # This is given the width and the height.
        self.palette = palette
        self.canvas = Canvas(0, 0)

    def redraw(self, palette: Palette) -> None:
        """Draw a new frame, and send the terminal only what differs from the last one if that is possible."""
        if not self.size.area:
            return
        previous_canvas = self.canvas
        self.canvas = self._draw(*self.size)
        if palette == self.palette and self.screen.is_active:
            terminal.send(self.app, encode(palette, self.canvas, previous_canvas))
        else:
            self.palette = palette
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        """Return the lines for Textual to paint, drawing a new frame first if the size has changed."""
        if (self.canvas.width, self.canvas.height) != self.size:
            self.canvas = self._draw(*self.size)
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        if y >= self.canvas.height:
            return Strip.blank(self.size.width)
        runs = runs_of(self.palette, self.canvas, y)
        segments = [Segment(text, rich_style(self.palette, style)) for text, style in runs]
        return Strip(segments, self.canvas.width)
