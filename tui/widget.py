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
    """Textual paints it after a resize or a dialog. Otherwise only changed cells are sent, directly."""

    ALLOW_SELECT = False

    def __init__(self, draw: Callable[[int, int], Canvas], palette: Palette) -> None:
        super().__init__()
        self._draw, self.palette = draw, palette
        self.canvas = Canvas(0, 0)

    def redraw(self, palette: Palette) -> None:
        if not self.size.area:
            return
        shown, self.canvas = self.canvas, self._draw(*self.size)
        if palette == self.palette and self.screen.is_active:
            terminal.send(self.app, encode(palette, self.canvas, shown))
        else:
            self.palette = palette
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        if (self.canvas.width, self.canvas.height) != self.size:
            self.canvas = self._draw(*self.size)
        return [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        if y >= self.canvas.height:
            return Strip.blank(self.size.width)
        runs = runs_of(self.palette, self.canvas, y)
        return Strip(
            [Segment(text, rich_style(self.palette, style)) for text, style in runs], self.canvas.width
        )
