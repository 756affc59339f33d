"""Turns a canvas into an SVG picture, in which its text can still be selected and searched."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import NamedTuple

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, text_of
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.drawing.shapes import BASELINE, CELL_HEIGHT, CELL_WIDTH, FONT_SIZE, UNDERLINE, Shape, shapes_of

FONTS = "DejaVu Sans Mono, Menlo, Cascadia Mono, Consolas, monospace"
_WHOLE_CELL = Shape(0, 0, CELL_WIDTH, CELL_HEIGHT)

# A phrase is words with single spaces between them. Each is placed separately, so that a font of a slightly
# different width cannot drift far from the grid.
_PHRASE = re.compile(r"[^ ]+(?: [^ ]+)*")


class _StyledCells(NamedTuple):
    """Neighbouring cells of one row that share a style. The first is at column `x` of row `y`."""

    x: int
    y: int
    cells: list[str]
    style: int


def svg_of(canvas: Canvas, palette: Palette) -> str:
    """Return the SVG document that shows a canvas. Backgrounds are drawn first, then shapes, then text."""
    width = canvas.width * CELL_WIDTH
    height = canvas.height * CELL_HEIGHT
    _, screen_colour = palette.hex_colours(s.TEXT)
    backgrounds: list[str] = []
    shapes: list[str] = []
    texts: list[str] = []
    for run in _split_by_style(canvas, palette):
        ink, paper = palette.hex_colours(run.style)
        if paper != screen_colour:
            backgrounds.append(_rect_element(_WHOLE_CELL, run.x, run.y, paper, len(run.cells)))
        if run.style & s.UNDERLINE:
            shapes.append(_rect_element(UNDERLINE, run.x, run.y, ink, len(run.cells)))
        shapes += _shape_elements(run, ink)
        texts += _text_elements(run, ink)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="{FONT_SIZE}">',
            '<g shape-rendering="crispEdges">',
            f'<rect width="{width}" height="{height}" fill="{screen_colour}"/>',
            *backgrounds,
            *shapes,
            "</g>",
            *texts,
            "</svg>\n",
        ]
    )


def _split_by_style(canvas: Canvas, palette: Palette) -> Iterator[_StyledCells]:
    """Yield the pieces of each row of a canvas, cut wherever the style changes."""
    for y in range(canvas.height):
        row = [palette.spell(glyph) for glyph in text_of(canvas.glyphs[y])]
        x = 0
        for style, group in groupby(canvas.styles[y].tolist()):
            count = len(list(group))
            yield _StyledCells(x, y, row[x : x + count], style)
            x += count


def _rect_element(shape: Shape, x: int, y: int, colour: str, cell_count: int = 1) -> str:
    """Return the <rect> for a shape in the cell at (x, y), stretched across `cell_count` cells."""
    position = f'x="{x * CELL_WIDTH + shape.x:g}" y="{y * CELL_HEIGHT + shape.y:g}"'
    size = f'width="{shape.width * cell_count:g}" height="{shape.height:g}"'
    rounding = ' rx="2" shape-rendering="auto"' if shape.is_dot else ""
    return f'<rect {position} {size} fill="{colour}"{rounding}/>'


def _shape_elements(run: _StyledCells, ink: str) -> Iterator[str]:
    """Yield the <rect> elements for the blocks, lines and dots in a run of cells."""
    x = run.x
    for character, repeats in groupby(run.cells):
        count = len(list(repeats))
        for shape in shapes_of(character) or ():
            if shape.width == CELL_WIDTH:  # Its repeats touch, so one element can draw them all.
                yield _rect_element(shape, x, run.y, ink, count)
            else:
                for offset in range(count):
                    yield _rect_element(shape, x + offset, run.y, ink)
        x += count


def _text_elements(run: _StyledCells, ink: str) -> Iterator[str]:
    """Yield a <text> element for each phrase in a run of cells, leaving out what is drawn as shapes."""
    letters = [cell if shapes_of(cell) is None else " " for cell in run.cells]
    # A cell may hold no character or several, so phrases are found in a mask with one for each cell.
    mask = "".join(" " if letter == " " else "x" for letter in letters)
    weight = ' font-weight="bold"' if run.style & s.BOLD else ""
    for phrase in _PHRASE.finditer(mask):
        start, stop = phrase.span()
        text = escape("".join(letters[start:stop]), quote=False)
        position = f'x="{(run.x + start) * CELL_WIDTH}" y="{run.y * CELL_HEIGHT + BASELINE:g}"'
        length = (stop - start) * CELL_WIDTH
        yield f'<text {position} textLength="{length}" fill="{ink}"{weight}>{text}</text>'
