"""Shares each frame of the teacher's screen among many students, so that it is drawn and encoded once."""

from collections.abc import Collection

import numpy as np

from tdlab.classroom.messages import Frame, Size
from tdlab.tui.drawing.ansi import encode
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.glyphs import CLUSTERS
from tdlab.tui.drawing.palette import Palette

MAX_EXACT_SIZES = 3
STANDARD_SIZES = ((40, 12), (60, 18), (80, 24), (100, 30), (120, 36), (160, 48))
SMALLEST_SIZE = (20, 5)


def canvas_sizes(terminal_sizes: Collection[Size]) -> dict[Size, Size]:
    """Map each size of terminal to the size to draw for it.

    A few sizes are drawn exactly. When there are more, they share the standard sizes.
    """
    if len(terminal_sizes) <= MAX_EXACT_SIZES:
        return {size: size for size in terminal_sizes}
    return {size: _largest_standard_size_within(*size) for size in terminal_sizes}


def _largest_standard_size_within(columns: int, rows: int) -> Size:
    fitting = [(width, height) for width, height in STANDARD_SIZES if width <= columns and height <= rows]
    return max(fitting, default=SMALLEST_SIZE)


def canvas_to_frame(size: Size, canvas: Canvas) -> Frame:
    """Return the message that carries a canvas to the gateway, for terminals of this size."""
    return Frame(size, canvas.glyphs.tobytes(), canvas.styles.tobytes(), CLUSTERS)


def _frame_to_canvas(frame: Frame) -> Canvas:
    """Rebuild the teacher's canvas, and register its codes for letters with combining marks."""
    CLUSTERS.update(frame.clusters)
    columns, _ = frame.size
    glyphs = np.frombuffer(frame.glyphs, np.uint32).reshape(-1, columns)
    styles = np.frombuffer(frame.styles, np.uint32).reshape(-1, columns)
    canvas = Canvas(columns, len(glyphs))
    canvas.paste(0, 0, glyphs, styles)
    return canvas


class Picture:
    """A canvas, with a cache of the escape sequences that draw it in each palette."""

    def __init__(self, canvas: Canvas, previous: Picture | None) -> None:
        self.canvas = canvas
        self._previous_canvas = previous.canvas if previous else None
        self._encoded: dict[tuple[Palette, bool], bytes] = {}

    def bytes_for(self, palette: Palette, shown: Canvas | None) -> bytes:
        """Return the bytes that draw this picture on a terminal that now shows the canvas `shown`.

        If that is the previous picture, only the changes are drawn. Otherwise every cell is.
        """
        changes_only = shown is not None and shown is self._previous_canvas
        key = (palette, changes_only)
        if key not in self._encoded:
            baseline = shown if changes_only else None
            self._encoded[key] = encode(palette, self.canvas, baseline).encode()
        return self._encoded[key]


class LatestPictures:
    """The latest picture of the teacher's screen for each size of terminal in the class."""

    def __init__(self) -> None:
        self._canvas_size_by_terminal: dict[Size, Size] = {}
        self._undecoded_frames: dict[Size, Frame] = {}
        self._pictures: dict[Size, Picture] = {}

    @property
    def sizes_to_draw(self) -> set[Size]:
        return set(self._canvas_size_by_terminal.values())

    @property
    def sizes_without_frame(self) -> set[Size]:
        return self.sizes_to_draw - self._pictures.keys() - self._undecoded_frames.keys()

    def set_terminal_sizes(self, terminal_sizes: Collection[Size]) -> bool:
        """Keep pictures for these terminals only. Return whether the terminals or their canvases changed."""
        previous = self._canvas_size_by_terminal
        self._canvas_size_by_terminal = canvas_sizes(terminal_sizes)
        for by_size in (self._undecoded_frames, self._pictures):
            for unused_size in by_size.keys() - self.sizes_to_draw:
                del by_size[unused_size]
        return previous != self._canvas_size_by_terminal

    def add_frame(self, frame: Frame) -> None:
        """Store the newest frame of its size. It is decoded only if a terminal asks for it."""
        self._undecoded_frames[frame.size] = frame

    def picture_for(self, terminal_size: Size) -> Picture | None:
        """Return the latest picture for a terminal of this size, or None if there is none yet."""
        size = self._canvas_size_by_terminal.get(terminal_size)
        if size is None:
            return None
        if frame := self._undecoded_frames.pop(size, None):
            self._pictures[size] = Picture(_frame_to_canvas(frame), previous=self._pictures.get(size))
        return self._pictures.get(size)
