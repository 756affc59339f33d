"""One rendering for many followers."""

from collections.abc import Collection

from tdlab.classroom.wire import Size
from tdlab.tui.drawing.ansi import encode
from tdlab.tui.drawing.canvas import Canvas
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

    def __init__(self, canvas: Canvas, earlier: "Picture | None") -> None:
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
