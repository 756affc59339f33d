"""What the simulator's page and its views tell each other.

A view draws the world and the panels at the top of the page: as maps, as a corridor, and so on. The page
then explains the step in the rows that the view has left.
"""

from collections.abc import Callable
from typing import NamedTuple

from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.pages.simulator.layout import Below, Needs
from tdlab.tui.pages.simulator.scene import Scene


class Placement(NamedTuple):
    """What a view has drawn, and how the rows under it are to be shared."""

    height: int  # The rows that the view has used.
    below: Below
    has_bars: bool = False  # Values are drawn as bars or curves, so the legend must explain those.
    columns: tuple[Rect, ...] = ()  # Each panel's column, if the panels stand side by side in one row.
    marks_sources: bool = False  # A white bar stands under each estimate that the target used.


class View(NamedTuple):
    """One way to draw the world and the panels."""

    suits: Callable[[Scene], bool]
    draw: Callable[[Canvas, Rect, Scene, Needs], Placement]
