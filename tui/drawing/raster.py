"""Canvases as PNG or GIF. Each different cell is drawn once, and frames are put together from those."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.drawing.shapes import BASELINE, CELL_HEIGHT, CELL_WIDTH, FONT_SIZE, UNDERLINE, shapes_of

PNG_SCALE = 2  # pixels to a unit: sharp on a projector
Pixels = NDArray[np.uint8]


@cache
def _font(scale: int, bold: bool) -> ImageFont.FreeTypeFont:
    """The one that comes with matplotlib, found without the time that importing it takes."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    name = "DejaVuSansMono-Bold.ttf" if bold else "DejaVuSansMono.ttf"
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf" / name, FONT_SIZE * scale)


def _tile(text: str, style: int, palette: Palette, scale: int) -> Pixels:
    ink, paper = palette.hex_colours(style)
    tile = Image.new("RGB", (CELL_WIDTH * scale, CELL_HEIGHT * scale), paper)
    pen, shapes = ImageDraw.Draw(tile), shapes_of(text)
    if shapes is None:
        pen.text((0, BASELINE * scale), text, ink, _font(scale, bool(style & s.BOLD)), anchor="ls")
    for x, y, width, height, is_dot in [*(shapes or ()), *([UNDERLINE] if style & s.UNDERLINE else [])]:
        left, top, right, bottom = (int(edge * scale) for edge in (x, y, x + width, y + height))
        (pen.ellipse if is_dot else pen.rectangle)((left, top, right - 1, bottom - 1), ink)
    return np.asarray(tile)


def _tiled(canvases: Sequence[Canvas], palette: Palette, scale: int) -> tuple[Pixels, NDArray[np.intp]]:
    """The tiles, and which one each cell of each canvas has."""
    cells = np.array([canvas.glyphs.astype(np.int64) << 32 | canvas.styles for canvas in canvases])
    kinds, which = np.unique(cells, return_inverse=True)
    tiles = [
        _tile(palette.spell(chr(kind >> 32)), kind & 0xFFFFFFFF, palette, scale) for kind in kinds.tolist()
    ]
    return np.array(tiles), which.reshape(cells.shape)


def _laid(tiles: Pixels, which: NDArray[np.intp]) -> Image.Image:
    (rows, columns), (_, tall, wide, *depth) = which.shape, tiles.shape
    return Image.fromarray(tiles[which].swapaxes(1, 2).reshape(rows * tall, columns * wide, *depth))


def write_png(canvas: Canvas, palette: Palette, file: IO[bytes]) -> None:
    tiles, which = _tiled([canvas], palette, PNG_SCALE)
    _laid(tiles, which[0]).save(file, "PNG")


def write_gif(
    canvases: Sequence[Canvas], seconds: Sequence[float], palette: Palette, file: IO[bytes]
) -> None:
    """The frames share one set of colours, so that each stores only what has changed."""
    tiles, which = _tiled(canvases, palette, 1)
    atlas = Image.fromarray(tiles.reshape(-1, CELL_WIDTH, 3)).quantize(255, dither=Image.Dither.NONE)
    indexed = np.asarray(atlas).reshape(tiles.shape[:3])

    def frame(cells: NDArray[np.intp]) -> Image.Image:
        image = _laid(indexed, cells)
        image.putpalette(atlas.getpalette() or [])
        return image

    durations = [round(1000 * each) for each in seconds]
    frame(which[0]).save(
        file,
        "GIF",
        save_all=True,
        append_images=map(frame, which[1:]),
        duration=durations,
        loop=0,
        optimize=True,
    )
