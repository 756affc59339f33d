"""A canvas as escape sequences, sending only the cells that differ from the last one."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from tdlab.tui.drawing.canvas import Canvas, text_of
from tdlab.tui.drawing.glyphs import COVERED
from tdlab.tui.drawing.palette import Palette, rich_style

RESET = "\x1b[0m"


@lru_cache(maxsize=1 << 14)
def _switch(palette: Palette, old: int | None, new: int) -> str:
    """The shortest sequence that takes the pen from one style to another."""

    def parts(style: int) -> tuple[str, str, str]:
        look = rich_style(palette, style)
        return (
            ";".join(
                code for code, on in (("1", look.bold), ("4", look.underline), ("7", look.reverse)) if on
            ),
            ";".join(look.color.get_ansi_codes(True)) if look.color else "",
            ";".join(look.bgcolor.get_ansi_codes(False)) if look.bgcolor else "",
        )

    wanted = parts(new)
    if old is None or parts(old)[0] != wanted[0]:
        return f"\x1b[{';'.join(filter(None, ('0', *wanted)))}m"
    codes = [code for code, had in zip(wanted, parts(old), strict=True) if code != had]
    return f"\x1b[{';'.join(codes)}m" if codes else ""


def pen(palette: Palette, style: int) -> str:
    return _switch(palette, None, style)


def encode(palette: Palette, canvas: Canvas, shown: Canvas | None = None) -> str:
    """What turns a terminal that shows `shown` into one that shows `canvas`."""
    if shown is None or shown.area != canvas.area:
        dirty = np.ones(canvas.glyphs.shape, np.bool_)
    else:
        dirty = (canvas.glyphs != shown.glyphs) | (canvas.styles != shown.styles)
        dirty[:, :-1] |= dirty[:, 1:] & (canvas.glyphs[:, 1:] == COVERED)
        dirty[:, 1:-1] |= dirty[:, :-2] & dirty[:, 2:]  # one cell is cheaper to write than to skip
    cells = np.flatnonzero(dirty)
    if not len(cells):
        return ""
    styles, text = canvas.styles.ravel()[cells], text_of(canvas.glyphs.ravel()[cells])
    jumps = np.append(True, np.diff(cells) != 1) | (cells % canvas.width == 0)
    starts = np.flatnonzero(jumps | np.append(True, np.diff(styles) != 0))

    pieces, held = [], None
    runs = zip(
        pairwise([*starts.tolist(), len(cells)]),
        *(a[starts].tolist() for a in (cells, jumps, styles)),
        strict=True,
    )
    for (start, stop), cell, jump, style in runs:
        if jump:
            pieces.append(f"\x1b[{cell // canvas.width + 1};{cell % canvas.width + 1}H")
        if style != held:
            pieces.append(_switch(palette, held, style))
        pieces.append(text[start:stop])
        held = style
    return palette.spell("".join(pieces)) + RESET


def runs_of(palette: Palette, canvas: Canvas, y: int) -> Iterator[tuple[str, int]]:
    """One row as runs of text in one style."""
    styles, text = canvas.styles[y], text_of(canvas.glyphs[y])
    edges = [0, *(np.flatnonzero(np.diff(styles)) + 1).tolist(), canvas.width]
    return ((palette.spell(text[start:stop]), int(styles[start])) for start, stop in pairwise(edges) if stop)
