"""Drawing columns of maps: the world over its true values, and each panel's signal over its estimates."""

from functools import partial
from typing import NamedTuple

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.tiles import draw_tiles
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator import maps
from tdlab.tui.pages.simulator.actions import draw_actions, shows_each_action
from tdlab.tui.pages.simulator.agent import draw_agent, draw_travel
from tdlab.tui.pages.simulator.headings import draw_caption, draw_labels, draw_title
from tdlab.tui.pages.simulator.map_layout import Grid, Reference
from tdlab.tui.pages.simulator.route import draw_route
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.signal_map import signal_map
from tdlab.tui.pages.simulator.world_map import world_map
from tdlab.tui.panel_names import panel_names

CAPTION_WIDTH = 28  # A narrow map is centred as if it were this wide, to leave room for its caption.
CLEAR_GAP = 4  # Maps that are closer than this have a line between them.


class DrawnMap(NamedTuple):
    """Where a map's tiles were drawn."""

    x: int
    y: int
    window: Window


def draw_grid(canvas: Canvas, area: Rect, scene: Scene, grid: Grid) -> None:
    """Draw every column of the grid."""
    references = grid.plan.references
    for slot, reference in enumerate(references):
        _draw_reference(_Column(canvas, area, slot, scene, grid, scene.lead), reference)
    for slot, panel in enumerate(scene.panels, len(references)):
        _draw_panel(_Column(canvas, area, slot, scene, grid, panel))


def _draw_reference(column: _Column, reference: Reference) -> None:
    """Draw the world, or its true values, or one above the other."""
    scene = column.scene
    paired = column.grid.plan.paired
    if reference == "truth":
        column.write_title("Truth")
        column.add_map(maps.truth_map)
        return
    titles = ["The world", "World"] if column.grid.plan.header == 2 else ["World"]
    if scene.lead.learner.method.purpose.chooses_actions and len(scene.panels) > 1:
        titles.insert(0, f"World of {panel_names(scene.session.lab.setup.specs)[scene.lead.index]}")
    column.write_title(*titles)
    draw_travel(column.canvas, *column.add_map(world_map, upper=paired), scene, scene.lead)
    if paired:
        column.add_map(maps.truth_map)


def _draw_panel(column: _Column) -> None:
    """Draw a method's title, its signal and its estimates."""
    canvas = column.canvas
    scene = column.scene
    panel = column.panel
    plan = column.grid.plan
    method = panel.learner.method
    is_alone = "world" not in plan.references
    column.write_panel_title()
    if scene.display.maps == "signals":
        drawn = column.add_map(signal_map)
    else:
        if plan.paired:
            column.add_map(signal_map, upper=True)
        drawn = column.add_map(partial(maps.estimate_map, alone=is_alone))
        if shows_each_action(scene, drawn.window, panel):
            draw_actions(canvas, *drawn, scene, panel)
            return
    if method.purpose.chooses_actions or is_alone:
        draw_agent(canvas, *drawn, scene, panel)


class _Column:
    """One column of the grid, which is filled from the top down."""

    def __init__(
        self, canvas: Canvas, whole: Rect, slot: int, scene: Scene, grid: Grid, panel: Panel
    ) -> None:
        self.canvas = canvas
        self.scene = scene
        self.grid = grid
        self.panel = panel
        area = grid.column(whole, slot)
        room = grid.left + grid.map_width  # This is the same in every column, so that all are drawn alike.
        self._followed = scene.followed(panel)
        width = grid.left + self._window(grid.pitch_y).width
        margin = max(0, room - max(width, CAPTION_WIDTH) + 1) // 2
        self.area = Rect(area.x + margin, area.y, room - margin, area.height)
        self._next_caption = self.area.cut_top(1)[1]
        if area.x != whole.x and room - width < CLEAR_GAP and not grid.touching:
            canvas.fill(Rect(area.x - 1, area.y, 1, area.height), "│", s.LINE)

    def write_title(self, *choices: str) -> None:
        """Write the first of these titles that fits."""
        area = self.area
        self._after_title(self.canvas.write(area.x, area.y, fitting(area.width, *choices), s.BOLD))

    def write_panel_title(self) -> None:
        area = self.area
        if self.grid.plan.header == 1:
            area = area._replace(width=area.width // 2)
        self._after_title(draw_title(self.canvas, area, self.scene, self.panel, self.grid.plan.header == 2))

    def _after_title(self, end: int) -> None:
        if self.grid.plan.header == 1:
            self._next_caption = self.area.cut_left(end - self.area.x + 1)[1]

    def _window(self, pitch_y: int) -> Window:
        grid = self.grid
        layout = self.scene.world.layout
        height = grid.map_rows * pitch_y
        return Window.around(
            layout, self._followed, grid.map_width, height, grid.pitch_x, pitch_y, grid.touching
        )

    def add_map(self, make_map: maps.MapMaker, upper: bool = False) -> DrawnMap:
        """Draw a map and its caption under what the column has already."""
        grid = self.grid
        world = self.scene.world
        window = self._window(grid.upper_pitch_y if upper else grid.pitch_y)
        content = make_map(self.scene, window, self.panel)
        draw_caption(self.canvas, self._next_caption, content, window)
        x = self.area.x + grid.left
        y = self._next_caption.y + 1 + grid.top
        draw_tiles(self.canvas, x, y, window, content.tiles)
        if content.route:
            draw_route(self.canvas, x, y, window, world, content.route)
        draw_labels(self.canvas, x, y, window, world)
        self._next_caption = self.area._replace(y=y + window.height + grid.gap)
        return DrawnMap(x, y, window)
