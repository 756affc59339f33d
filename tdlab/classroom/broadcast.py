"""One rendering for many followers."""

from collections.abc import Collection

import numpy as np

from tdlab.classroom.messages import Frame, Size
from tdlab.tui.drawing.ansi import encode
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.glyphs import CLUSTERS
from tdlab.tui.drawing.palette import Palette

LADDER = ((40, 12), (60, 18), (80, 24), (100, 30), (120, 36), (160, 48))
EXACT_SIZES = 3


def canvas_sizes(terminals: Collection[Size]) -> dict[Size, Size]:
    """The size to draw for each size of terminal. Many different ones share a few that fit them."""
    if len(terminals) <= EXACT_SIZES:
        return {size: size for size in terminals}
    return {
        (columns, rows): max(
            (rung for rung in LADDER if rung[0] <= columns and rung[1] <= rows), default=(20, 5)
        )
        for columns, rows in terminals
    }


class Picture:
    """The teacher's screen at one size, encoded once for each palette in use."""

    def __init__(self, canvas: Canvas, earlier: Picture | None) -> None:
        self.canvas, self.before = canvas, earlier.canvas if earlier else None
        self._encoded: dict[tuple[Palette, bool], bytes] = {}

    def bytes_for(self, palette: Palette, shown: Canvas | None) -> bytes:
        """For a terminal that shows `shown`: the changes if that is the frame before, else all of it."""
        follows = shown is not None and shown is self.before
        if (palette, follows) not in self._encoded:
            self._encoded[palette, follows] = encode(
                palette, self.canvas, shown if follows else None
            ).encode()
        return self._encoded[palette, follows]


def frame_of(size: Size, canvas: Canvas) -> Frame:
    return Frame(size, canvas.glyphs.tobytes(), canvas.styles.tobytes(), CLUSTERS)


def _canvas_of(frame: Frame) -> Canvas:
    CLUSTERS.update(frame.clusters)
    glyphs, styles = (
        np.frombuffer(cells, np.uint32).reshape(-1, frame.size[0]) for cells in (frame.glyphs, frame.styles)
    )
    canvas = Canvas(frame.size[0], len(glyphs))
    canvas.paste(0, 0, glyphs, styles)
    return canvas


class Pictures:
    """The latest picture for each size of terminal in the class."""

    def __init__(self) -> None:
        self._drawn_at: dict[Size, Size] = {}
        self._frames: dict[Size, Frame] = {}  # that nobody has looked at yet
        self._pictures: dict[Size, Picture] = {}

    @property
    def sizes(self) -> set[Size]:
        return set(self._drawn_at.values())

    @property
    def missing(self) -> set[Size]:
        return self.sizes - self._pictures.keys() - self._frames.keys()

    def serve(self, terminals: Collection[Size]) -> bool:
        """These from now on. True if that changes what any of them is sent."""
        old, self._drawn_at = self._drawn_at, canvas_sizes(terminals)
        for held in (self._frames, self._pictures):
            for size in held.keys() - self.sizes:
                del held[size]
        return old != self._drawn_at

    def add(self, frame: Frame) -> None:
        self._frames[frame.size] = frame

    def __getitem__(self, terminal: Size) -> Picture | None:
        size = self._drawn_at.get(terminal, (0, 0))
        if frame := self._frames.pop(size, None):
            self._pictures[size] = Picture(_canvas_of(frame), self._pictures.get(size))
        return self._pictures.get(size)
