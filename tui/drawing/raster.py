"""Saves canvases as PNG or GIF pictures.

Each distinct cell is drawn once, as a small image called a tile, and the frames are assembled from those.
"""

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

PNG_SCALE = 2  # Pixels for each unit of a cell's size. Two keep the picture sharp on a projector.
GIF_COLOURS = 255  # A GIF has 256, and one is left to mark the pixels that have not changed.
_STYLE_BITS = 32

type Pixels = NDArray[np.uint8]


@cache
def _load_font(scale: int, bold: bool) -> ImageFont.FreeTypeFont:
    """Load the monospaced font that comes with matplotlib, without the delay of importing matplotlib."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    folder = Path(spec.origin).parent / "mpl-data/fonts/ttf"
    name = "DejaVuSansMono-Bold.ttf" if bold else "DejaVuSansMono.ttf"
    return ImageFont.truetype(folder / name, FONT_SIZE * scale)


def _draw_tile(text: str, style: int, palette: Palette, scale: int) -> Pixels:
    """Return the RGB pixels of one cell that shows this character in this style."""
    ink, paper = palette.hex_colours(style)
    tile = Image.new("RGB", (CELL_WIDTH * scale, CELL_HEIGHT * scale), paper)
    drawing = ImageDraw.Draw(tile)
    shapes = shapes_of(text)
    if shapes is None:
        font = _load_font(scale, bold=bool(style & s.BOLD))
        drawing.text((0, BASELINE * scale), text, ink, font, anchor="ls")
        shapes = ()
    if style & s.UNDERLINE:
        shapes = (*shapes, UNDERLINE)
    for shape in shapes:
        left = int(shape.x * scale)
        top = int(shape.y * scale)
        right = int((shape.x + shape.width) * scale) - 1
        bottom = int((shape.y + shape.height) * scale) - 1
        draw_shape = drawing.ellipse if shape.is_dot else drawing.rectangle
        draw_shape((left, top, right, bottom), ink)
    return np.asarray(tile)


def _draw_tiles(canvases: Sequence[Canvas], palette: Palette, scale: int) -> tuple[Pixels, NDArray[np.intp]]:
    """Return a tile for each distinct cell, and the index of the tile at each (canvas, row, column)."""
    # Packing a cell's character and style into one integer lets numpy find the distinct cells.
    cells = np.array([canvas.glyphs.astype(np.int64) << _STYLE_BITS | canvas.styles for canvas in canvases])
    distinct_cells, tile_indices = np.unique(cells, return_inverse=True)
    tiles = []
    for cell in distinct_cells.tolist():
        glyph, style = divmod(cell, 1 << _STYLE_BITS)
        tiles.append(_draw_tile(palette.spell(chr(glyph)), style, palette, scale))
    return np.array(tiles), tile_indices.reshape(cells.shape)


def _assemble_image(tiles: Pixels, tile_indices: NDArray[np.intp]) -> Image.Image:
    """Return the image that has the tile `tile_indices[row, column]` at each row and column."""
    rows, columns = tile_indices.shape
    _, tile_height, tile_width, *channels = tiles.shape
    pixels = tiles[tile_indices].swapaxes(1, 2)
    return Image.fromarray(pixels.reshape(rows * tile_height, columns * tile_width, *channels))


def write_png(canvas: Canvas, palette: Palette, file: IO[bytes]) -> None:
    tiles, tile_indices = _draw_tiles([canvas], palette, PNG_SCALE)
    _assemble_image(tiles, tile_indices[0]).save(file, "PNG")


def write_gif(
    canvases: Sequence[Canvas], seconds: Sequence[float], palette: Palette, file: IO[bytes]
) -> None:
    """Write a looping animation that shows each canvas for its number of seconds.

    The frames share one colour table, so that each needs to store only the pixels that have changed.
    """
    tiles, tile_indices = _draw_tiles(canvases, palette, scale=1)
    stacked_tiles = Image.fromarray(tiles.reshape(-1, CELL_WIDTH, 3))
    quantised = stacked_tiles.quantize(GIF_COLOURS, dither=Image.Dither.NONE)
    quantised_tiles = np.asarray(quantised).reshape(tiles.shape[:3])

    def assemble_frame(indices: NDArray[np.intp]) -> Image.Image:
        image = _assemble_image(quantised_tiles, indices)
        image.putpalette(quantised.getpalette() or [])
        return image

    milliseconds = [round(1000 * duration) for duration in seconds]
    assemble_frame(tile_indices[0]).save(
        file,
        "GIF",
        save_all=True,
        append_images=map(assemble_frame, tile_indices[1:]),
        duration=milliseconds,
        loop=0,
        optimize=True,
    )
