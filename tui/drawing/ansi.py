"""Turns a canvas into ANSI escape sequences, sending only the cells that have changed."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.tui.drawing.canvas import Canvas, text_of
from tdlab.tui.drawing.glyphs import COVERED, NARROW
from tdlab.tui.drawing.palette import Palette, rich_style

RESET = "\x1b[0m"

# These are parameters of the SGR ("select graphic rendition") escape sequence.
_RESET_ALL = "0"
_BOLD = "1"
_FAINT = "2"
_UNDERLINE = "4"
_REVERSE = "7"
_NOT_BOLD = "22"


class Pen(NamedTuple):
    """The style in which a terminal writes the next character, as SGR parameters."""

    attributes: str
    foreground: str
    background: str


@lru_cache(maxsize=1 << 12)
def _pen_for(palette: Palette, style: int) -> Pen:
    """Return the SGR parameters of a style."""
    appearance = rich_style(palette, style)
    attributes = {
        _BOLD: appearance.bold,
        _FAINT: appearance.dim,
        _UNDERLINE: appearance.underline,
        _REVERSE: appearance.reverse,
    }
    foreground = appearance.color.get_ansi_codes(foreground=True) if appearance.color else ()
    background = appearance.bgcolor.get_ansi_codes(foreground=False) if appearance.bgcolor else ()
    return Pen(
        attributes=";".join(code for code, is_set in attributes.items() if is_set),
        foreground=";".join(foreground),
        background=";".join(background),
    )


def _change_pen(palette: Palette, current: Pen | None, style: int, is_blank: bool = False) -> tuple[str, Pen]:
    """Return the shortest escape sequence that changes to a style, and the terminal's pen afterwards.

    `current` is None if the pen is unknown. `is_blank` says that only spaces will be written in the style.
    """
    wanted = _pen_for(palette, style)
    if current is None:
        return _reset_to(wanted), wanted
    is_plain_or_bold = {current.attributes, wanted.attributes} <= {"", _BOLD}
    if is_blank and is_plain_or_bold:
        wanted = current._replace(background=wanted.background)  # A space shows only its background.
    if current.attributes != wanted.attributes and not is_plain_or_bold:
        return _reset_to(wanted), wanted
    codes = [new or _NOT_BOLD for new, old in zip(wanted, current, strict=True) if new != old]
    return (_sgr_sequence(codes) if codes else ""), wanted


@cache
def _cached_change_pen(palette: Palette) -> Callable[[Pen | None, int, bool], tuple[str, Pen]]:
    """Return `_change_pen` with a cache for one palette, which spares hashing the palette for every run."""
    return lru_cache(maxsize=1 << 14)(partial(_change_pen, palette))


def _reset_to(wanted: Pen) -> str:
    """Return the escape sequence that sets this pen, whatever the pen was before."""
    return _sgr_sequence([_RESET_ALL, *filter(None, wanted)])


def _sgr_sequence(codes: list[str]) -> str:
    return f"\x1b[{';'.join(codes)}m"


def pen(palette: Palette, style: int) -> str:
    """Return the escape sequence that makes a terminal write in this style."""
    sequence, _ = _change_pen(palette, None, style)
    return sequence


def _cells_to_send(canvas: Canvas, shown: Canvas | None) -> NDArray[np.intp]:
    """Return the flat indices of the cells to write, on a terminal that now shows `shown`."""
    if shown is None or shown.area != canvas.area:
        return np.arange(canvas.glyphs.size)
    is_dirty = (canvas.glyphs != shown.glyphs) | (canvas.styles != shown.styles)
    # The second half of a wide character can only be drawn by writing its first half.
    is_dirty[:, :-1] |= is_dirty[:, 1:] & (canvas.glyphs[:, 1:] == COVERED)
    # A single unchanged cell takes fewer bytes to write again than to skip.
    is_dirty[:, 1:-1] |= is_dirty[:, :-2] & is_dirty[:, 2:]
    return np.flatnonzero(is_dirty)


def encode(palette: Palette, canvas: Canvas, shown: Canvas | None = None) -> str:
    """Return the output that makes a terminal show `canvas`, given that it now shows `shown`.

    The cells are sent in runs. A run is a stretch of neighbouring cells in one row and one style.
    """
    cells = _cells_to_send(canvas, shown)
    if not len(cells):
        return ""
    styles = canvas.styles.ravel()[cells]
    text = text_of(canvas.glyphs.ravel()[cells])
    follows_gap = cells % canvas.width == 0
    follows_gap[0] = True
    follows_gap[1:] |= cells[1:] != cells[:-1] + 1
    starts_run = follows_gap.copy()
    starts_run[1:] |= styles[1:] != styles[:-1]
    run_starts = np.flatnonzero(starts_run)
    runs = zip(
        pairwise([*run_starts.tolist(), len(cells)]),
        cells[run_starts].tolist(),
        follows_gap[run_starts].tolist(),
        styles[run_starts].tolist(),
        strict=True,
    )
    # After a wide or unusual character, a terminal may disagree with us about where its cursor is.
    can_move_relatively = bool(NARROW.fullmatch(text))

    change_pen = _cached_change_pen(palette)
    pieces: list[str] = []
    current_pen = None
    cursor = -1
    for (start, stop), first_cell, must_move, style in runs:
        if must_move:
            row, column = divmod(first_cell, canvas.width)
            if can_move_relatively and cursor > row * canvas.width:
                pieces.append(f"\x1b[{first_cell - cursor}C")  # Move right along the same row.
            else:
                pieces.append(f"\x1b[{row + 1};{column + 1}H")  # Move to a row and a column.
        run = text[start:stop]
        is_blank = not run.strip(" ")
        sequence, current_pen = change_pen(current_pen, style, is_blank)
        pieces += sequence, run
        cursor = first_cell + len(run)
    return palette.spell("".join(pieces)) + RESET


def runs_of(palette: Palette, canvas: Canvas, y: int) -> Iterator[tuple[str, int]]:
    """Split row `y` of a canvas wherever its style changes, and return each piece of text with its style."""
    styles = canvas.styles[y]
    text = text_of(canvas.glyphs[y])
    style_changes = np.flatnonzero(np.diff(styles)) + 1
    edges = [0, *style_changes.tolist(), canvas.width]
    return ((palette.spell(text[start:stop]), int(styles[start])) for start, stop in pairwise(edges) if stop)
