"""A canvas as SVG, with its text kept as text."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, text_of
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.drawing.shapes import BASELINE, CELL_HEIGHT, CELL_WIDTH, FONT_SIZE, UNDERLINE, Shape, shapes_of

FONTS = "DejaVu Sans Mono, Menlo, Cascadia Mono, Consolas, monospace"
_WORDS = re.compile(r"[^ ]+(?: [^ ]+)*")  # a wider gap starts a new text, so that no font drifts far


def svg_of(canvas: Canvas, palette: Palette) -> str:
    width, height, back = (
        canvas.width * CELL_WIDTH,
        canvas.height * CELL_HEIGHT,
        palette.hex_colours(s.TEXT)[1],
    )
    layers: dict[str, list[str]] = {"paper": [], "shape": [], "text": []}
    for y in range(canvas.height):
        x, glyphs = 0, text_of(canvas.glyphs[y])
        for style, run in groupby(canvas.styles[y].tolist()):
            cells = [palette.spell(glyph) for glyph in glyphs[x : x + len(list(run))]]
            ink, paper = palette.hex_colours(style)
            if paper != back:
                layers["paper"].append(_drawn(Shape(0, 0, CELL_WIDTH, CELL_HEIGHT), x, y, paper, len(cells)))
            if style & s.UNDERLINE:
                layers["shape"].append(_drawn(UNDERLINE, x, y, ink, len(cells)))
            layers["shape"] += _shapes(cells, x, y, ink)
            layers["text"] += _texts(cells, x, y, ink, bool(style & s.BOLD))
            x += len(cells)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="{FONT_SIZE}">',
            '<g shape-rendering="crispEdges">',
            f'<rect width="{width}" height="{height}" fill="{back}"/>',
            *layers["paper"],
            *layers["shape"],
            "</g>",
            *layers["text"],
            "</svg>\n",
        ]
    )


def _drawn(shape: Shape, x: int, y: int, colour: str, cells: int = 1) -> str:
    rounded = ' rx="2" shape-rendering="auto"' if shape.is_dot else ""
    place = f'x="{x * CELL_WIDTH + shape.x:g}" y="{y * CELL_HEIGHT + shape.y:g}"'
    return (
        f'<rect {place} width="{shape.width * cells:g}" height="{shape.height:g}" fill="{colour}"{rounded}/>'
    )


def _shapes(cells: list[str], x: int, y: int, ink: str) -> Iterator[str]:
    for cell, run in groupby(cells):
        count = len(list(run))
        for shape in shapes_of(cell) or ():
            if shape.width == CELL_WIDTH:
                yield _drawn(shape, x, y, ink, count)
            else:
                yield from (_drawn(shape, x + offset, y, ink) for offset in range(count))
        x += count


def _texts(cells: list[str], x: int, y: int, ink: str, bold: bool) -> Iterator[str]:
    outline = "".join(" " if cell == " " or shapes_of(cell) is not None else "x" for cell in cells)
    weight = ' font-weight="bold"' if bold else ""
    for start, stop in (words.span() for words in _WORDS.finditer(outline)):
        text = escape("".join(cell if shapes_of(cell) is None else " " for cell in cells[start:stop]), False)
        place = f'x="{(x + start) * CELL_WIDTH}" y="{y * CELL_HEIGHT + BASELINE:g}"'
        place += f' textLength="{(stop - start) * CELL_WIDTH}"'
        yield f'<text {place} fill="{ink}"{weight}>{text}</text>'
