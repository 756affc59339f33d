"""The ways in which a command prints: JSON, tables, maps and a progress bar."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from rich import box
from rich.console import Console
from rich.style import Style
from rich.table import Table
from rich.text import Text
lazy from rich.progress import Progress, TaskID

from tdlab.cli.shared import redirect_prints_to_stderr
from tdlab.envs.world import WALL, Floats, World
from tdlab.tui.drawing import styles
from tdlab.tui.drawing.ansi import runs_of
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.colour_scale import ColourScale
from tdlab.tui.drawing.glyphs import printable
from tdlab.tui.drawing.palette import RICH_DEPTHS, Palette, rich_style
from tdlab.tui.drawing.tiles import draw_tiles, heat_tiles
from tdlab.tui.drawing.window import Window

SECONDS_BEFORE_PROGRESS_BAR = 0.2
# The sizes of a printed map are in characters.
MIN_CELL_WIDTH = 6
MAX_CELL_WIDTH = 9
MAX_CELL_WIDTH_SIDE_BY_SIDE = 8
MAX_DOUBLE_SPACED_ROWS = 12
GAP_BETWEEN_MAPS = 2
MAP_TITLE_HEIGHT = 2  # There is a blank line, and then the title.


class ValueColumn(NamedTuple):
    """A value for each state, to be printed as a map or as a column of a table."""

    title: str
    values: Floats
    nan_text: str  # what to print in place of NaN


def print_json(data: object) -> None:
    """Print the data as strict JSON, in which NaN and infinity become null."""
    print(json.dumps(_replace_non_finite(data), allow_nan=False), flush=True)


def _replace_non_finite(data: Any) -> Any:
    """Return a copy of nested data, with None for every number that is not finite."""
    if isinstance(data, dict):
        return {key: _replace_non_finite(item) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [_replace_non_finite(item) for item in data]
    if isinstance(data, float) and not math.isfinite(data):
        return None
    return data


def values_by_state_name(world: World, values: Floats) -> dict[str, float]:
    return {world.states[state]: float(values[state]) for state in world.reported_states}


class Printer:
    """Prints to standard output, with only the colours and characters that the palette allows."""

    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        color_system = RICH_DEPTHS[palette.depth] if sys.stdout.isatty() else None
        self.console = Console(highlight=False, markup=False, emoji=False, color_system=color_system)

    def print_line(self, text: str = "", style: str = "") -> None:
        self.console.print(self._printable(text, style))

    def print_table(
        self, headings: Sequence[str], rows: Iterable[Sequence[str]], is_numeric: bool = True
    ) -> None:
        """Print a table. In a numeric one, every column but the first is aligned to the right."""
        borders = box.ASCII2 if self.palette.ascii else box.SIMPLE_HEAD
        table = Table(box=borders, show_edge=False, pad_edge=False)
        for index, heading in enumerate(headings):
            holds_numbers = is_numeric and index > 0
            table.add_column(
                self._printable(heading), justify="right" if holds_numbers else "left", overflow="fold"
            )
        for row in rows:
            table.add_row(*map(self._printable, row))
        self.console.print(table)

    def print_canvas(self, canvas: Canvas) -> None:
        """Print a canvas line by line. Output that is not for a terminal is drawn to need no colour."""
        palette = self.palette if self.console.is_terminal else replace(self.palette, depth="none")
        for y in range(canvas.height):
            line = Text()
            for text, style in runs_of(palette, canvas, y):
                line.append(text, self._rich_style(style))
            if not self.console.is_terminal:
                line.rstrip()
            self.console.print(line, no_wrap=True, crop=False)

    def can_print_maps(self, world: World) -> bool:
        """Return whether the world is a single two-dimensional grid that fits the width of the output."""
        pages, rows, columns = world.layout.cells.shape
        if pages > 1 or rows == 1 or world.layout.is_list:
            return False
        cell_width: int = self.console.width // columns
        return cell_width >= MIN_CELL_WIDTH

    def print_maps(self, world: World, columns: Sequence[ValueColumn], scale: float) -> None:
        """Print a titled map of each column's values, with as many side by side as fit.

        `scale` is the absolute value that gets the strongest colour.
        """
        window = self._map_window(world, len(columns))
        longest_title = max(len(column.title) for column in columns)
        map_width = max(window.width, longest_title) + GAP_BETWEEN_MAPS
        maps_across = max(1, (self.console.width + GAP_BETWEEN_MAPS) // map_width)
        for first in range(0, len(columns), maps_across):
            canvas = Canvas(self.console.width, window.height + MAP_TITLE_HEIGHT)
            for position, column in enumerate(columns[first : first + maps_across]):
                _draw_map(canvas, position * map_width, window, world, column, scale)
            self.print_canvas(canvas)

    def _map_window(self, world: World, map_count: int) -> Window:
        """Return a window on the world's whole grid, with cells as wide as the output allows."""
        _, rows, columns = world.layout.cells.shape
        max_cell_width = MAX_CELL_WIDTH_SIDE_BY_SIDE if map_count > 1 else MAX_CELL_WIDTH
        cell_width = min(max_cell_width, self.console.width // columns)
        # Coloured cells need a gap between their rows, and plain text does not.
        is_double_spaced = self.console.is_terminal and rows <= MAX_DOUBLE_SPACED_ROWS
        cell_height = 2 if is_double_spaced else 1
        return Window.around(
            world.layout, 0, cell_width * columns, cell_height * rows, cell_width, cell_height
        )

    def _printable(self, text: str, style: str = "") -> Text:
        """Return the text with no control characters, and in ASCII if the palette requires that."""
        return Text(self.palette.spell(printable(text)), style)

    def _rich_style(self, canvas_style: int) -> Style:
        """Convert a canvas's style for Rich, using the terminal's own colours for the default ones."""
        style = rich_style(self.palette, canvas_style)
        has_default_background = canvas_style & styles.PAPER_BITS == styles.BACK
        if not has_default_background:
            return style
        has_default_foreground = canvas_style & styles.INK_BITS == styles.TEXT
        foreground = None if has_default_foreground else style.color
        return Style(color=foreground, bold=style.bold, reverse=style.reverse)


def _draw_map(
    canvas: Canvas, x: int, window: Window, world: World, column: ValueColumn, scale: float
) -> None:
    """Draw a title and a heat map of the values, with walls and terminal states labelled."""
    canvas.write(x, MAP_TITLE_HEIGHT - 1, column.title, styles.BOLD)
    tiles = heat_tiles(
        window, column.values, world.nonterminal, ColourScale.up_to(scale), column.nan_text, finer=2
    )
    for state, symbol in world.layout.marks.items():
        if not world.nonterminal[state]:
            tiles.put(window, window.cell_of(state), f"[{symbol}]", styles.DIM)
    for cell in np.flatnonzero(window.states == WALL).tolist():
        tiles.put(window, cell, "wall", styles.FAINT)
    draw_tiles(canvas, x, MAP_TITLE_HEIGHT, window, tiles)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the fraction of the work that is done.

    A bar appears on standard error once the work proves slow. Whatever the work prints goes there too.
    """
    began = perf_counter()
    bar: Progress | None = None
    task: TaskID

    def show_progress(fraction_done: float) -> None:
        """Move the bar, starting it first if the work has been going for long enough."""
        nonlocal bar, task
        if bar is None:
            is_slow = perf_counter() - began > SECONDS_BEFORE_PROGRESS_BAR
            if not (is_slow and sys.stderr.isatty()):
                return
            bar = cleanup.enter_context(Progress(console=Console(stderr=True), transient=True))
            task = bar.add_task(label, total=1.0)
        bar.update(task, completed=fraction_done)

    with ExitStack() as cleanup, redirect_prints_to_stderr():
        yield show_progress
