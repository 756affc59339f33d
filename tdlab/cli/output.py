"""Printing: JSON, tables, maps and progress."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.style import Style
from rich.table import Table
from rich.text import Text

from tdlab.cli.shared import aside
from tdlab.envs.world import WALL, Floats, World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.ansi import runs_of
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.glyphs import harmless
from tdlab.tui.drawing.palette import RICH_DEPTHS, Palette, rich_style
from tdlab.tui.drawing.tiles import Window, draw_tiles, heat_tiles


def strict(value: Any) -> Any:
    """The same data, with None for every number that is not finite."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(data: object) -> None:
    print(json.dumps(strict(data), allow_nan=False), flush=True)


def by_name(world: World, values: Floats) -> dict[str, float]:
    return {world.states[state]: float(values[state]) for state in world.reported_states}


class Printer:
    def __init__(self, palette: Palette) -> None:
        self.palette = palette
        depth = RICH_DEPTHS[palette.depth] if sys.stdout.isatty() else None
        self.console = Console(highlight=False, markup=False, emoji=False, color_system=depth)

    def text(self, words: str, style: str = "") -> Text:
        return Text(self.palette.spell(harmless(words)), style)

    def line(self, words: str = "", style: str = "") -> None:
        self.console.print(self.text(words, style))

    def table(self, headings: Sequence[str], rows: Iterable[Sequence[str]], numbers: bool = True) -> None:
        table = Table(
            box=box.ASCII2 if self.palette.ascii else box.SIMPLE_HEAD, show_edge=False, pad_edge=False
        )
        for index, heading in enumerate(headings):
            table.add_column(
                self.text(heading), justify="right" if numbers and index else "left", overflow="fold"
            )
        for row in rows:
            table.add_row(*map(self.text, row))
        self.console.print(table)

    def canvas(self, canvas: Canvas) -> None:
        """On the terminal's own background, where the canvas has no colour of its own."""
        marks = self.palette if self.console.is_terminal else replace(self.palette, depth="none")
        for y in range(canvas.height):
            line = Text()
            for text, style in runs_of(marks, canvas, y):
                look = rich_style(self.palette, style)
                if style & s.PAPER_BITS == s.BACK:
                    ink = None if style & s.INK_BITS == s.TEXT else look.color
                    look = Style(color=ink, bold=look.bold, reverse=look.reverse)
                line.append(text, look)
            if not self.console.is_terminal:
                line.rstrip()
            self.console.print(line, no_wrap=True, crop=False)

    def maps(self, world: World, columns: Sequence[tuple[str, Floats, str]], scale: float) -> bool:
        """Titled maps side by side, each with its word for NaN. False if the world has none that fits."""
        pages, height, width = world.layout.cells.shape
        cell = min(9, self.console.width // width)
        if pages > 1 or world.layout.is_list or cell < 6 or height == 1:
            return False
        cell = min(cell, 8) if len(columns) > 1 else cell
        pitch_y = 2 if self.console.is_terminal and height <= 12 else 1  # plain text needs no gutters
        window = Window.around(world.layout, 0, cell * width, height * pitch_y, cell, pitch_y)
        each = max(window.width, *(len(title) for title, _, _ in columns)) + 2
        across = max(1, (self.console.width + 2) // each)
        for first in range(0, len(columns), across):
            canvas = Canvas(self.console.width, window.height + 2)
            for slot, (title, values, missing) in enumerate(columns[first : first + across]):
                canvas.write(slot * each, 1, title, s.BOLD)
                tiles = heat_tiles(window, values, world.nonterminal, scale, missing, finer=2)
                for state, mark in world.layout.marks.items():
                    if not world.nonterminal[state]:
                        tiles.put(window, window.cell_of(state), f"[{mark}]", s.DIM)
                for wall in np.flatnonzero(window.states == WALL).tolist():
                    tiles.put(window, wall, "wall", s.FAINT)
                draw_tiles(canvas, slot * each, 2, window, tiles)
            self.canvas(canvas)
        return True


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A function to call with the share done. A bar appears on standard error once the work proves long."""
    began = perf_counter()
    updates: list[Callable[[float], None]] = []

    def show(share: float) -> None:
        if not updates and perf_counter() - began > 0.2 and sys.stderr.isatty():
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            task = bar.add_task(label, total=1.0)
            updates.append(lambda done: bar.update(task, completed=done))
        for update in updates:
            update(share)

    with ExitStack() as stack, aside():
        yield show
