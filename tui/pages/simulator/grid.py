"""A world with a map: a column for each panel, with its signal above its estimates."""

import math
from functools import lru_cache, partial

from tdlab.envs.world import DIRECTIONS, World
from tdlab.lab.spec import Spec
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot
from tdlab.tui.drawing.glyphs import centred, clip, fitting, width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.drawing.tiles import DOWN, UP, Window, draw_tiles
from tdlab.tui.motion import Beat
from tdlab.tui.pages.simulator import maps
from tdlab.tui.pages.simulator.actions import draw_actions, fits_actions
from tdlab.tui.pages.simulator.layout import Grid
from tdlab.tui.pages.simulator.maps import Map
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.signal_map import signal_map
from tdlab.tui.pages.simulator.world_map import landmarks, world_map
from tdlab.tui.wording import current_spec, settings_of, short_name


def draw_grid(canvas: Canvas, area: Rect, scene: Scene, grid: Grid) -> None:
    lead, has_world = scene.lead, "world" in grid.references
    for slot, reference in enumerate(grid.references):
        column = _Column(canvas, area, slot, scene, grid, lead)
        whose = (
            f" of {short_name(lead.learner.spec)}"
            if lead.learner.method.purpose.chooses_actions and len(scene.panels) > 1
            else ""
        )
        column.title(
            fitting(column.area.width, f"World{whose}", "World") if reference == "world" else "Truth"
        )
        if reference == "world":
            x, y, window = column.place(world_map, upper=grid.paired)
            draw_names(canvas, x, y, window, scene, lead)
            draw_travel(canvas, x, y, window, scene, lead)
        if reference == "truth" or grid.paired:
            column.place(maps.truth_map)
    for slot, panel in enumerate(scene.panels, len(grid.references)):
        column = _Column(canvas, area, slot, scene, grid, panel)
        column.title()
        if grid.paired or scene.display.maps == "signals":
            x, y, window = column.place(signal_map, upper=grid.paired)
        if scene.display.maps != "signals":
            x, y, window = column.place(partial(maps.estimate_map, alone=not has_world))
            if (
                panel.learner.method.estimates.are_per_action
                and scene.display.layer == "values"
                and fits_actions(scene, window)
            ):
                draw_actions(canvas, x, y, window, scene, panel)
                continue
        if panel.learner.method.purpose.chooses_actions or not has_world:
            draw_agent(canvas, x, y, window, scene, panel)


def window_for(scene: Scene, panel: Panel, *sizes: int) -> Window:
    return Window.around(scene.world.layout, scene.followed(panel), *sizes)


def draw_title(
    canvas: Canvas, area: Rect, scene: Scene, panel: Panel, settings: bool = True, kinds: bool = True
) -> int:
    """Its number is the key that focuses it, in the colour of its curves."""
    number, name, values = _title(current_spec(panel.learner), panel.index, area.width, settings, kinds)
    focused = scene.look.focus == panel.index
    canvas.spots.append(Spot(area.cut_top(1)[0], str(panel.index + 1)))
    runs = [(number, s.series(panel.index) | s.BOLD), (name, s.BOLD | (s.on(s.CHOSEN) if focused else 0))]
    return canvas.spans(area.x, area.y, [*runs, (f" {values}".rstrip(), s.DIM)], area.right)


@lru_cache(maxsize=64)
def _title(spec: Spec, index: int, width: int, settings: bool, kinds: bool) -> tuple[str, str, str]:
    """Number, name and settings, as fully as there is room for."""
    names = spec.method.title, short_name(spec)
    ways = [(name, " ".join(settings_of(spec, every, kinds))) for every in (True, False) for name in names]
    ways += [(names[1], " ".join(settings_of(spec, False, kinds)[:count])) for count in (2, 1, 0)]
    ways = ways if settings else [(name, "") for name in names]
    number = f"{index + 1} " if width_of(names[1]) + 2 <= width else ""
    return number, *next((way for way in ways if width_of(" ".join(way).strip()) + 2 <= width), ways[-1])


def draw_caption(canvas: Canvas, area: Rect, drawn: Map, window: Window) -> None:
    captions, figures = drawn.captions, drawn.figures
    if not window.is_whole and not any(figures):
        figures = "part of the map", "a part", ""
    ways = [(caption, figure) for caption in captions for figure in figures if figure]
    ways += [(caption, "") for caption in captions]
    caption, figure = next((way for way in ways if width_of("  ".join(way).strip()) <= area.width), ways[-1])
    ink = s.WARNING | s.BOLD if drawn.alarming else s.DIM
    canvas.write(area.x, area.y, caption, ink, area.right)
    right = max(min(area.right, area.x + window.width), area.x + width_of(caption) + 2 + width_of(figure))
    canvas.write(right - width_of(figure), area.y, figure, ink if drawn.alarming else s.FAINT, area.right)


class _Column:
    """Filled from the top down."""

    def __init__(
        self, canvas: Canvas, whole: Rect, slot: int, scene: Scene, grid: Grid, panel: Panel
    ) -> None:
        area, left = grid.column(whole, slot), whole.x
        self.canvas, self.scene, self.grid, self.panel = canvas, scene, grid, panel
        width = grid.left + window_for(scene, panel, grid.map_width, 1, grid.pitch_x, 1).width
        room = grid.left + grid.map_width  # the same in every column, so that all are drawn alike
        margin = max(0, room - max(width, 28)) // 2
        self.area = self._caption = Rect(area.x + margin, area.y, room - margin, area.height)
        if area.x != left and room - width < 4:  # with no room to spare, a line tells the columns apart
            canvas.fill(Rect(area.x - 1, area.y, 1, area.height), "│", s.LINE)

    def title(self, text: str = "") -> None:
        area, canvas = self.area, self.canvas
        room = area._replace(width=area.width - (0 if self.grid.header == 2 else 13))
        end = (
            canvas.write(area.x, area.y, text, s.BOLD)
            if text
            else draw_title(canvas, room, self.scene, self.panel)
        )
        self._caption = area.cut_top(1)[1] if self.grid.header == 2 else area.cut_left(end - area.x + 2)[1]

    def place(self, make: maps.Maker, upper: bool = False) -> tuple[int, int, Window]:
        """A captioned map. Returns where its tiles are."""
        grid, canvas = self.grid, self.canvas
        pitch_y = grid.upper_pitch_y if upper else grid.pitch_y
        window = window_for(
            self.scene, self.panel, grid.map_width, grid.map_rows * pitch_y, grid.pitch_x, pitch_y
        )
        drawn = make(self.scene, window, self.panel)
        draw_caption(canvas, self._caption, drawn, window)
        x, y = self.area.x + grid.left, self._caption.y + 1 + grid.top
        draw_tiles(canvas, x, y, window, drawn.tiles)
        draw_labels(canvas, x, y, window, self.scene.world)
        self._caption = self.area._replace(y=y + window.height + grid.gap)
        return x, y, window


def draw_labels(canvas: Canvas, x: int, y: int, window: Window, world: World) -> None:
    """Of the rows and columns, where the world has them: Blackjack's sums and cards, or the wind."""
    layout, wind = window.layout, getattr(world.description, "wind", ())
    for slot, column in enumerate(window.columns if layout.column_labels else ()):
        label = layout.column_labels[column]
        if wind:
            label = (
                f"{'↑' if wind[column] > 0 else '↓'}{abs(wind[column])}"[-window.tile_width :]
                if wind[column]
                else ""
            )
        canvas.paste_text(x + slot * window.pitch_x, y - 1, centred(label, window.tile_width), s.FAINT)
    if wind and canvas.text_at(Rect(x, y - 1, 5, 1)).isspace():
        canvas.write(x, y - 1, "wind", s.FAINT)
    for slot, row in enumerate(window.rows if layout.row_labels else ()):
        label = layout.row_labels[window.page][row]
        canvas.write(x - 1 - width_of(label), y + slot * window.pitch_y + window.middle, label, s.FAINT)


def draw_agent(canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel) -> None:
    """On a map of numbers, for an agent that has no World map of its own."""
    cell = window.cell_of(panel.agent)
    walks = not panel.learner.method.schedule.uses_model  # a planner pays no heed to any agent
    if walks and cell is not None and not scene.travelling:
        tile = window.tile(x, y, cell)
        row = tile.y + max(window.middle - 1, 0)
        words = canvas.text_at(tile._replace(y=row)).strip(" ←↓→↑·") if window.tile_height == 1 else ""
        text = fitting(tile.width, f"@ {words}".strip(), f"@{words}", "@")
        canvas.paste_text(tile.x, row, centred(text, tile.width), s.on(s.AGENT) | s.BOLD)
    draw_names(canvas, x, y, window, scene, panel, with_agent=walks)
    if walks:
        draw_travel(canvas, x, y, window, scene, panel)


def draw_names(
    canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel, with_agent: bool = True
) -> None:
    """Under tiles that have no room for them: landmarks, and the names of the states that the sums speak of.

    A name takes the place of its tile's foot, so it keeps the foot's colour, and the way that it went.
    """
    world, agent = scene.world, panel.agent
    if window.pitch_y == 1:
        return

    def lacking(state: int, word: str) -> Rect | None:
        if (cell := window.cell_of(state)) is None:
            return None
        tile = window.tile(x, y, cell)
        rows = (canvas.text_at(tile._replace(y=row)) for row in range(tile.y, tile.bottom))
        return None if any(word in text for text in rows) else tile

    for state, mark in landmarks(world).items():
        if tile := lacking(state, mark):
            canvas.write(tile.x, tile.bottom, clip(mark, tile.width), s.on(s.LINE) | s.BOLD)
    tags, spoken_of = [], {scene.subject(panel), *([agent] if with_agent else [])}
    spoken_of |= {working.state for working in panel.explanation.workings[:2] if working.origin == "planned"}
    for state in () if world.layout.is_list else spoken_of:
        if world.nonterminal[state] and (tile := lacking(state, world.label(state))):
            foot = canvas.text_at(tile._replace(y=tile.bottom))
            way = next((way for way in (UP, DOWN) if way in foot), "")
            updated = math.isfinite(panel.marks.change[state])
            colour = s.AGENT if with_agent and state == agent else s.CREDIT if updated else s.LINE
            tags.append((tile, world.label(state) + way, colour))
    free: dict[int, int] = {}
    for tile, name, colour in sorted(tags):
        left = tile.x + (tile.width - width_of(name)) // 2
        if len(tags) == 2 and tags[0][0].y == tags[1][0].y and width_of(name) > tile.width:
            left = tile.x if tile.bottom in free else tile.right - width_of(name)  # so that they part
        left = max(min(left, x + window.width - width_of(name)), x, free.get(tile.bottom, 0))
        free[tile.bottom] = canvas.write(left, tile.bottom, name, s.on(colour) | s.BOLD)


def draw_travel(canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel) -> None:
    """The agent on its way, and the reward as it arrives. A slip, a bump and a fall each go their own way."""
    if not (scene.moment and panel.explanation.visits):
        return
    visit, (beat, part) = panel.explanation.visits[-1], scene.moment
    cells = window.cell_of(visit.state), window.cell_of(panel.agent)
    if cells[0] is None or cells[1] is None:
        return
    start, end = window.tile(x, y, cells[0]), window.tile(x, y, cells[1])
    if beat == Beat.REWARD and (visit.reward or scene.held):
        text = centred(brief(visit.reward, sign=True), max(end.width, len(brief(visit.reward, sign=True))))
        canvas.paste_text(
            end.x, end.y + (window.tile_height if window.pitch_y > 1 else 0), text, s.on(s.REWARD) | s.BOLD
        )
    elif scene.travelling:
        down, right = DIRECTIONS.get(visit.action, (0, 0))
        aimed = start._replace(x=start.x + right * window.pitch_x, y=start.y + down * window.pitch_y)
        if (
            visit.mishap == "fell"
            and (cliff := window.cell_of(maps.cliff_beside(scene.world, visit.pair))) is not None
        ):
            aimed = window.tile(x, y, cliff)
        paths = {
            "bumped": ((aimed, 0.35), (aimed, 0.0)),
            "slipped": ((aimed, 0.35), (end, 0.6)),
            "blown": ((aimed, 0.5), (end, 0.7)),
            "fell": ((aimed, 0.5), (aimed, 1.0)),
        }
        toward, share = paths.get(visit.mishap, ((end, 0.35), (end, 0.7)))[part]
        left, top = (
            round(start.x + (toward.x - start.x) * share),
            round(start.y + (toward.y - start.y) * share),
        )
        sprite = start._replace(x=max(left, 0), y=top)
        colour = s.HEAT - s.LEVELS if visit.mishap == "fell" and part else s.AGENT
        canvas.fill(sprite, " ", s.on(colour))
        canvas.paste_text(
            sprite.x, sprite.y + window.middle, centred("@", sprite.width), s.on(colour) | s.BOLD
        )
