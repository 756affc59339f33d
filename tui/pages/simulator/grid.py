"""Drawing columns of maps: the world over its true values, and each panel's signal over its estimates."""

from functools import lru_cache, partial
from typing import NamedTuple

from tdlab.envs.world import DIRECTIONS, World
from tdlab.lab.spec import Spec
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot
from tdlab.tui.drawing.glyphs import centred, fitting, width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.drawing.tiles import Window, draw_tiles
from tdlab.tui.motion import Beat
from tdlab.tui.pages.simulator import maps
from tdlab.tui.pages.simulator.actions import draw_actions, shows_each_action
from tdlab.tui.pages.simulator.map_layout import Grid, Reference
from tdlab.tui.pages.simulator.maps import Map
from tdlab.tui.pages.simulator.route import LINE, draw_route
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.signal_map import signal_map
from tdlab.tui.pages.simulator.terrain import cliff_beside
from tdlab.tui.pages.simulator.world_map import world_map
from tdlab.tui.panel_names import panel_colours, panel_differences, panel_names
from tdlab.tui.wording import current_spec, settings_of, short_name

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
        state = self.scene.followed(self.panel)
        layout = self.scene.world.layout
        height = grid.map_rows * pitch_y
        return Window.around(layout, state, grid.map_width, height, grid.pitch_x, pitch_y, grid.touching)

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


def draw_title(
    canvas: Canvas, area: Rect, scene: Scene, panel: Panel, settings: bool = True, kinds: bool = True
) -> int:
    """Draw a panel's number, name and settings in the colour of its curves. Return the column after them.

    The number is the key that focuses the panel. With `kinds`, the settings include its features and ratio.
    """
    specs = scene.session.lab.setup.specs
    difference = panel_differences(specs)[panel.index]
    name, values = _title(current_spec(panel.learner), difference, area.width, settings, kinds)
    number = f"{panel.index + 1} "
    if width_of(number + name) > area.width:
        number = ""
    style = panel_colours(specs)[panel.index] | s.BOLD
    name_style = s.on(s.CHOSEN) | s.BOLD if scene.look.focus == panel.index else style
    canvas.spots.append(Spot(area.cut_top(1)[0], str(panel.index + 1)))
    runs = [(number, style), (name, name_style), (f" {values}".rstrip(), s.DIM)]
    return canvas.spans(area.x, area.y, runs, area.right)


@lru_cache(maxsize=64)
def _title(spec: Spec, difference: str, width: int, settings: bool, kinds: bool) -> tuple[str, str]:
    """Return the fullest name and settings that fit after a panel's number.

    `difference` has the settings that set the panel apart from others, which are the last to be left out.
    """
    full_name = spec.method.title
    name = short_name(spec)
    choices = []
    if settings:
        every_setting = " ".join(settings_of(spec, True, kinds))
        main_settings = settings_of(spec, False, kinds)
        for values in (every_setting, " ".join(main_settings)):
            choices += [(full_name, values), (name, values)]
        if difference and kinds:
            choices.append((name, difference))
        choices += [(name, " ".join(main_settings[:count])) for count in (2, 1)]
    else:
        choices.append((full_name, ""))
    room = width - len("1 ")
    return next((choice for choice in choices if width_of(" ".join(choice).strip()) <= room), (name, ""))


def draw_caption(canvas: Canvas, area: Rect, content: Map, window: Window) -> None:
    """Draw the longest caption that fits, with a figure at its right if there is room for one."""
    figures = content.figures
    if not window.is_whole and not any(figures):
        figures = ("part of the map", "a part")
    choices = [(caption, figure) for caption in content.captions for figure in figures if figure]
    choices += [(caption, "") for caption in content.captions]
    if content.keeps_caption:
        choices.sort(key=lambda choice: content.captions.index(choice[0]))
    fits = (choice for choice in choices if width_of(" ".join(choice).strip()) <= area.width)
    caption, figure = next(fits, choices[-1])

    warning = s.WARNING | s.BOLD
    end = canvas.write(area.x, area.y, caption, warning if content.alarming else s.DIM, area.right)
    if content.route and caption.startswith(LINE):
        canvas.write(area.x, area.y, LINE, s.REWARD | s.BOLD)
    right = end + 1 + width_of(figure)
    if not content.figure_follows:
        right = max(right, min(area.right, area.x + window.width))
    canvas.write(
        right - width_of(figure), area.y, figure, warning if content.alarming else s.FAINT, area.right
    )


def draw_labels(canvas: Canvas, x: int, y: int, window: Window, world: World) -> None:
    """Label the rows and columns, in a world that has labels: Blackjack's sums and cards, or the wind."""
    layout = window.layout
    wind = getattr(world.description, "wind", ())
    if layout.column_labels:
        for slot, column in enumerate(window.columns):
            label = _wind_label(wind[column], window.tile_width) if wind else layout.column_labels[column]
            style = s.BOLD if wind else s.FAINT
            canvas.paste_text(x + slot * window.pitch_x, y - 1, centred(label, window.tile_width), style)
    if wind and canvas.text_at(Rect(x, y - 1, len("wind "), 1)).isspace():
        canvas.write(x, y - 1, "wind", s.BOLD)
    if layout.row_labels:
        for slot, row in enumerate(window.rows):
            label = layout.row_labels[window.page][row]
            canvas.write(x - 1 - width_of(label), y + slot * window.pitch_y + window.middle, label, s.FAINT)


def _wind_label(strength: int, width: int) -> str:
    """Return an arrow for each square that the wind pushes, or one arrow and a number if those do not fit."""
    arrow = "↑" if strength > 0 else "↓"
    if abs(strength) < width:
        return arrow * abs(strength)
    return f"{arrow}{abs(strength)}"[-width:]


def draw_agent(canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel) -> None:
    """Draw the agent on a map of values. A planner has no agent."""
    if panel.learner.method.schedule.uses_model:
        return
    cell = window.cell_of(panel.agent)
    if cell is not None and not scene.travelling:
        tile = window.tile(x, y, cell)
        style = s.on(s.AGENT) | s.BOLD
        if window.touching:
            _draw_sprite(canvas, tile, window.middle, s.AGENT, keep_text=True)
        elif window.tile_height > 1:
            canvas.paste_text(tile.x, tile.y + window.middle - 1, centred("@", tile.width), style)
        else:
            number = canvas.text_at(tile).strip(" ←↓→↑·")
            text = fitting(tile.width, f"@ {number}".strip(), f"@{number}", "@")
            canvas.paste_text(tile.x, tile.y, centred(text, tile.width), style)
    draw_travel(canvas, x, y, window, scene, panel)


def _draw_sprite(canvas: Canvas, tile: Rect, middle: int, colour: int, keep_text: bool = False) -> None:
    """Fill a tile with the agent. With `keep_text`, a label in the tile's last row stays."""
    style = s.on(colour) | s.BOLD
    label = canvas.text_at(tile._replace(y=tile.bottom - 1))
    canvas.fill(tile, " ", style)
    if keep_text and any(map(str.isalpha, label)):
        canvas.paste_text(tile.x, tile.bottom - 1, label, style)
    canvas.paste_text(tile.x, tile.y + middle, centred("@", tile.width), style)


def draw_travel(canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel) -> None:
    """Draw one frame of a step's motion: the agent on its way, or the reward as it arrives."""
    if not (scene.moment and panel.explanation.visits):
        return
    visit = panel.explanation.visits[-1]
    start_cell = window.cell_of(visit.state)
    end_cell = window.cell_of(panel.agent)
    if start_cell is None or end_cell is None:
        return
    start = window.tile(x, y, start_cell)
    end = window.tile(x, y, end_cell)
    if scene.moment.beat == Beat.REWARD and (visit.reward or scene.held):
        reward = brief(visit.reward, sign=True)
        text = centred(reward, max(end.width, len(reward)))
        canvas.paste_text(end.x, end.y + window.pitch_y - 1, text, s.on(s.REWARD) | s.BOLD)
    if not scene.travelling:
        return

    down, right = DIRECTIONS.get(visit.action, (0, 0))
    aim = start._replace(x=start.x + right * window.pitch_x, y=start.y + down * window.pitch_y)
    fell = visit.mishap == "fell"
    if fell and (cliff := window.cell_of(cliff_beside(scene.world, visit.pair))) is not None:
        aim = window.tile(x, y, cliff)
    # A move has two frames. In each, the agent is some share of the way from the start toward a tile.
    frames_by_mishap = {
        "bumped": ((aim, 0.35), (aim, 0.0)),
        "slipped": ((aim, 0.35), (end, 0.6)),
        "blown": ((aim, 0.5), (end, 0.7)),
        "fell": ((aim, 0.5), (aim, 1.0)),
    }
    frames = frames_by_mishap.get(visit.mishap, ((end, 0.35), (end, 0.7)))
    toward, share = frames[scene.moment.part]
    sprite = start._replace(
        x=max(0, round(start.x + (toward.x - start.x) * share)),
        y=round(start.y + (toward.y - start.y) * share),
    )
    _draw_sprite(canvas, sprite, window.middle, s.WARNING if fell and scene.moment.part else s.AGENT)
