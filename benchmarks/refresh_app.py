"""The second baseline for the screen: tdlab's own canvas, painted through Textual's public `refresh`.

Only the changed span of each row is marked dirty, which is the least that Textual can be asked to paint.
"""

import sys

import numpy as np
from textual.geometry import Region

from tdlab.cli.main import main
from tdlab.tui.widget import CanvasWidget


def redraw(self, palette):
    shown, self.canvas = self.canvas, self._draw(*self.size)
    if shown.glyphs.shape != self.canvas.glyphs.shape:
        self.refresh()
        return
    changed = (shown.glyphs != self.canvas.glyphs) | (shown.styles != self.canvas.styles)
    for y in np.flatnonzero(changed.any(axis=1)).tolist():
        left, right = np.flatnonzero(changed[y])[[0, -1]].tolist()
        self.refresh(Region(left, y, right - left + 1, 1))


CanvasWidget.redraw = redraw
main(sys.argv[1:])
