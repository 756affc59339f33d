"""Drawing columns of maps: the world over its true values, and each panel's signal over its estimates."""

from functools import partial
from typing import NamedTuple

from tdlab.lessons.spotlight import SHARED_PARTS, Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, length_of
from tdlab.tui.drawing.glyphs import centred, fitting, width_of, wrap
from tdlab.tui.drawing.tiles import draw_tiles
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator import maps
from tdlab.tui.pages.simulator.actions import draw_actions, shows_each_action
from tdlab.tui.pages.simulator.agent import draw_agent, draw_travel
from tdlab.tui.pages.simulator.headings import draw_caption, draw_labels, draw_title
from tdlab.tui.pages.simulator.jumps import draw_jumps
from tdlab.tui.pages.simulator.last_move import draw_last_move
from tdlab.tui.pages.simulator.map_key import SWATCHES, colour_ramp, merges_truth
from tdlab.tui.pages.simulator.map_layout import Grid, Reference
from tdlab.tui.pages.simulator.route import draw_route
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.signal_map import latest_signal, signal_map
from tdlab.tui.pages.simulator.world_map import world_and_truth_map, world_map
from tdlab.tui.panel_names import panel_names

CAPTION_WIDTH = 28  # A narrow map is centred as if it were this wide, to leave room for its caption.
TITLE_GAP = 2
CLEAR_GAP = 4  # Maps that are closer than this have a line between them.


class DrawnMap(NamedTuple):
    """Where a map's tiles were drawn."""

    x: int
    y: int
    window: Window


def draw_grid(canvas: Canvas, area: Rect, scene: Scene, grid: Grid, has_key: bool) -> None:
    """Draw every column of the grid. Unless it `has_key` under it, a caption gives the scale of colours."""
    references = grid.plan.references
    for slot, reference in enumerate(references):
        _draw_reference(_Column(canvas, area, slot, scene, grid, scene.lead), reference, has_key)
    for slot, panel in enumerate(scene.panels, len(references)):
        _draw_panel(_Column(canvas, area, slot, scene, grid, panel))


def _draw_reference(column: _Column, reference: Reference, has_key: bool) -> None:
    """Draw the world, or its true values, or one above the other."""
    scene = column.scene
    paired = column.grid.plan.paired
    if reference == "truth":
        column.write_title("Truth")
        column.add_map(maps.truth_map, Part.TRUTH)
        column.mark_all(Part.TRUTH)
        return
    titles = ["The world", "World"] if column.grid.plan.header == 2 else ["World"]
    if scene.lead.learner.method.purpose.chooses_actions and len(scene.panels) > 1:
        titles.insert(0, f"World of {panel_names(scene.session.lab.setup.specs)[scene.lead.index]}")
    shows_truth = scene.options.shows_truth and scene.world.has_model
    is_merged = merges_truth(scene, column.grid)
    if is_merged:
        titles = ["True values", "Truth"]
    column.write_title(*titles)
    drawn = column.add_map(world_and_truth_map if is_merged else world_map, Part.WORLD, upper=paired)
    column.mark_all(Part.WORLD)
    if is_merged:
        column.mark_all(Part.TRUTH)
    draw_jumps(column.canvas, *drawn, scene.world)
    draw_travel(column.canvas, *drawn, scene, scene.lead)
    if paired:
        needs_scale = shows_truth and column.grid.touching and not has_key and scene.options.selected is None
        drawn = column.add_map(maps.truth_map, Part.TRUTH)
        if needs_scale:
            _draw_scale(column.canvas, column.area._replace(y=drawn.y - column.grid.top - 1, height=1), scene)


def _draw_scale(canvas: Canvas, caption: Rect, scene: Scene) -> None:
    """Replace the caption of the true values by one that also gives the scale of colours, if that fits."""
    for name, count in (("true value", SWATCHES), ("true value", 5), ("true V", 5), ("true", 4)):
        runs = colour_ramp(scene.colour_scale, name, count)
        if length_of(runs) <= caption.width:
            canvas.fill(caption)
            canvas.lines(caption, [runs])
            return


def _draw_panel(column: _Column) -> None:
    """Draw a method's title, its signal and its estimates."""
    canvas = column.canvas
    scene = column.scene
    panel = column.panel
    plan = column.grid.plan
    method = panel.learner.method
    is_alone = "world" not in plan.references
    title_end = column.write_panel_title()
    if not plan.paired and scene.display.maps == "both" and not method.purpose.chooses_actions:
        # There is no room for a map of the signal, so the title's row gives its latest number.
        room = column.area.right - title_end - TITLE_GAP
        text = next((text for text in latest_signal(scene, panel) if width_of(text) <= room), "")
        canvas.write(title_end + TITLE_GAP, column.area.y, text, s.CREDIT_TEXT | s.BOLD)
        scene.spotlight.mark(column.area.cut_top(1)[0], Part.SIGNAL, panel)
    if scene.display.maps == "signals":
        drawn = column.add_map(signal_map, Part.SIGNAL)
    else:
        if plan.paired:
            column.add_map(signal_map, Part.SIGNAL, upper=True)
        drawn = column.add_map(partial(maps.estimate_map, alone=is_alone), Part.ESTIMATES)
        if is_alone:  # The estimates are drawn on the only map of the world.
            column.mark_all(Part.WORLD)
        if shows_each_action(scene, drawn.window, panel):
            draw_actions(canvas, *drawn, scene, panel)
            return
    if method.purpose.chooses_actions or is_alone:
        draw_agent(canvas, *drawn, scene, panel)
        if drawn.window.touching and scene.display.maps != "signals":
            draw_last_move(canvas, *drawn, scene, panel, column.whole_area)


def _draw_notice(canvas: Canvas, area: Rect, notice: str) -> None:
    """Write words across the middle of a map, if they fit with a margin of one column."""
    lines = wrap(notice, area.width - 2)
    if " ".join(lines) != notice or len(lines) > area.height:
        return
    width = max(map(width_of, lines)) + 2
    left = area.x + (area.width - width) // 2
    for y, line in enumerate(lines, area.y + (area.height - len(lines)) // 2):
        canvas.paste_text(left, y, centred(line, width), s.TEXT)


class _Column:
    """One column of the grid, which is filled from the top down."""

    def __init__(
        self, canvas: Canvas, whole: Rect, slot: int, scene: Scene, grid: Grid, panel: Panel
    ) -> None:
        self.canvas = canvas
        self.scene = scene
        self.grid = grid
        self.panel = panel
        area = self.whole_area = grid.column(whole, slot)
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

    def write_panel_title(self) -> int:
        """Write the panel's title, and return the column after it."""
        area = self.area
        if self.grid.plan.header == 1:
            area = area._replace(width=area.width // 2)
        end = draw_title(self.canvas, area, self.scene, self.panel, self.grid.plan.header == 2)
        self._after_title(end)
        return end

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

    def mark_all(self, part: Part) -> None:
        """Tell the spotlight that all that the column has so far, with its title, shows a shared part."""
        self.scene.spotlight.mark(self.area.cut_top(self._next_caption.y - self.area.y)[0], part)

    def add_map(self, make_map: maps.MapMaker, part: Part, upper: bool = False) -> DrawnMap:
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
        if content.notice:
            _draw_notice(self.canvas, Rect(x, y, window.width, window.height), content.notice)
        draw_labels(self.canvas, x, y, window, world)
        top = self._next_caption.y
        map_area = Rect(self.area.x, top, self.area.width, y + window.height - top)
        self.scene.spotlight.mark(map_area, part, None if part in SHARED_PARTS else self.panel)
        self._next_caption = self.area._replace(y=y + window.height + grid.gap)
        return DrawnMap(x, y, window)
