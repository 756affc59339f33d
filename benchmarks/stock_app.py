"""The baseline for the screen: four maps as Static widgets holding Rich tables. Space steps."""

import random
import sys
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import App
from textual.widgets import Static

ROWS, COLUMNS = map(int, sys.argv[1:3])


class Stock(App):
    CSS = "Screen { layout: grid; grid-size: 2; }"
    BINDINGS: ClassVar = [("space", "step")]

    def compose(self):
        self.values = [[0.0] * (ROWS * COLUMNS) for _ in range(4)]
        self.steps = 0
        self.maps = [Static(self.table(values)) for values in self.values]
        yield from self.maps

    def table(self, values):
        table = Table.grid(padding=(0, 1))
        table.title = f"step {self.steps}"
        for row in range(ROWS):
            cells = values[row * COLUMNS : (row + 1) * COLUMNS]
            table.add_row(*(Text(f"{v:.2f}", f"white on rgb({int(200 * v)},60,90)") for v in cells))
        return table

    def action_step(self):
        self.steps += 1
        for widget, values in zip(self.maps, self.values, strict=True):
            values[random.randrange(len(values))] = random.random()
            widget.update(self.table(values))


Stock().run()
