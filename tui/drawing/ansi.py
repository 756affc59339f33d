"""A canvas as escape sequences, sending only the cells that differ from the last one."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from tdlab.tui.drawing.canvas import Canvas, text_of
from tdlab.tui.drawing.glyphs import COVERED, NARROW
from tdlab.tui.drawing.palette import Palette, rich_style

RESET = "\x1b[0m"


Pen = tuple[str, str, str]  # the codes of attributes, ink and paper


@lru_cache(maxsize=1 << 14)
def _switch(palette: Palette, held: Pen | None, style: int, blank: bool = False) -> tuple[str, Pen]:
    """The shortest sequence that readies the pen for this style, and the pen then. Blanks need only paper."""
    look = rich_style(palette, style)
    wanted = (
        ";".join(code for code, on in (("1", look.bold), ("4", look.underline), ("7", look.reverse)) if on),
        ";".join(look.color.get_ansi_codes(True)) if look.color else "",
        ";".join(look.bgcolor.get_ansi_codes(False)) if look.bgcolor else "",
    )
    if blank and held and {held[0], wanted[0]} <= {"", "1"}:
        wanted = (held[0], held[1], wanted[2])
    if held is None or (held[0] != wanted[0] and {held[0], wanted[0]} != {"", "1"}):
        return f"\x1b[{';'.join(filter(None, ('0', *wanted)))}m", wanted
    codes = [code or "22" for code, had in zip(wanted, held, strict=True) if code != had]  # 22 ends bold
    return f"\x1b[{';'.join(codes)}m" if codes else "", wanted


def pen(palette: Palette, style: int) -> str:
    return _switch(palette, None, style)[0]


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

    pieces: list[str] = []
    held, at, is_narrow = None, -1, bool(NARROW.fullmatch(text))
    runs = zip(
        pairwise([*starts.tolist(), len(cells)]),
        *(a[starts].tolist() for a in (cells, jumps, styles)),
        strict=True,
    )
    for (start, stop), cell, jump, style in runs:
        if jump:
            row, column = divmod(cell, canvas.width)
            # After wide or foreign characters, a terminal may disagree about where the cursor is.
            is_ahead = at > row * canvas.width and is_narrow
            pieces.append(f"\x1b[{cell - at}C" if is_ahead else f"\x1b[{row + 1};{column + 1}H")
        run, at = text[start:stop], cell + stop - start
        switch, held = _switch(palette, held, style, not run.strip(" "))
        pieces += switch, run
    return palette.spell("".join(pieces)) + RESET


def runs_of(palette: Palette, canvas: Canvas, y: int) -> Iterator[tuple[str, int]]:
    """One row as runs of text in one style."""
    styles, text = canvas.styles[y], text_of(canvas.glyphs[y])
    edges = [0, *(np.flatnonzero(np.diff(styles)) + 1).tolist(), canvas.width]
    return ((palette.spell(text[start:stop]), int(styles[start])) for start, stop in pairwise(edges) if stop)
