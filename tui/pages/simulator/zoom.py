"""The zoom, in which one panel fills the screen."""

from dataclasses import replace

import numpy as np

from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import in_width
from tdlab.tui.drawing.tile_numbers import digits_needed
from tdlab.tui.drawing.tiles import Tiles, draw_tiles
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator import maps
from tdlab.tui.pages.simulator.actions import draw_actions, least_pitch
from tdlab.tui.pages.simulator.agent import draw_agent, draw_travel
from tdlab.tui.pages.simulator.corridor import in_a_row
from tdlab.tui.pages.simulator.headings import draw_caption, draw_labels, draw_title
from tdlab.tui.pages.simulator.layout import Below, Needs
from tdlab.tui.pages.simulator.maps import Map
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.signal_map import signal_map
from tdlab.tui.pages.simulator.view import Placement

WIDEST_TILE = 26
TALLEST_TILE = 8
ROW_LABEL_WIDTH = 3
ROWS_FOR_NAME = 3  # A tile of this height also shows its state's name.
ROWS_FOR_FACTS = 4  # One of this height also shows the true value and the method's signal.


def draw_zoom_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    """Draw the leading panel's map as large as it can be."""
    below = Below(needs.diagram if area.height > sizes.TALL else 0, needs.sums, needs.curve)
    heading, body = area.cut_bottom(below.height)[0].cut_top(1)
    layout = scene.world.layout
    if layout.column_labels:
        body = body.cut_top(1)[1]
    if layout.row_labels:
        body = body.cut_left(ROW_LABEL_WIDTH)[1]

    panel = scene.lead
    shows_estimates = scene.display.layer == "values" and scene.display.maps != "signals"
    with_actions = panel.learner.method.purpose.chooses_actions and shows_estimates
    window = _window(scene, panel, body, with_actions)
    content = _content(scene, window, panel, with_actions)
    end = draw_title(canvas, heading.inset(1), scene, panel)
    caption = heading.cut_left(end + 2 - heading.x)[1].inset(1)
    draw_caption(canvas, caption, content, replace(window, pitch_x=area.width))

    x = body.x + max(0, body.width - window.width) // 2
    y = body.y + max(0, body.height - window.height) // 2
    draw_tiles(canvas, x, y, window, content.tiles)
    draw_labels(canvas, x, y, window, scene.world)
    if with_actions:
        draw_actions(canvas, x, y, window, scene, panel)
    _draw_agent(canvas, x, y, window, scene, with_actions)
    view_area = area.cut_bottom(below.height)[0]
    scene.spotlight.mark(view_area, Part.WORLD)
    scene.spotlight.mark(view_area, Part.SIGNAL if scene.display.maps == "signals" else Part.ESTIMATES, panel)
    return Placement(area.height - below.height, below)


def _window(scene: Scene, panel: Panel, area: Rect, with_actions: bool) -> Window:
    """Return the window with the largest tiles that show the whole map.

    Tiles are never too small for their numbers, so a large map is shown in part, and follows the agent.
    """
    layout = in_a_row(scene.world.layout)
    _, rows, columns = layout.cells.shape
    least_x, least_y = least_pitch(scene) if with_actions else (digits_needed(scene.scale) + 2, 2)
    pitch_x = max(least_x, min((area.width + 1) // columns, WIDEST_TILE))
    pitch_y = max(least_y, min(area.height // rows, (pitch_x + 1) // 2, TALLEST_TILE))
    pitch_y = min(pitch_y, max(area.height, 1))
    pitch_x = min(pitch_x, max(4 * pitch_y + 2, least_x))  # A tile is at most twice as wide as it looks tall.
    return Window.around(layout, scene.followed(panel), area.width, area.height, pitch_x, pitch_y)


def _content(scene: Scene, window: Window, panel: Panel, with_actions: bool) -> Map:
    """Return the zoomed map, with its captions."""
    method = panel.learner.method
    shows_signal = scene.display.maps == "signals"
    if shows_signal:
        content = signal_map(scene, window, panel)
    else:
        content = maps.estimate_map(scene, window, panel, alone=True)
    if with_actions:
        what = "Q of each action" if method.estimates.are_per_action else "probability of each action"
        caption = f"{what}; the arrow is the best"
        page = scene.world.layout.titles[window.page]
        content.captions = (f"{caption}; {page}", page) if page else (caption, what)
    elif not method.purpose.chooses_actions and window.tile_height >= ROWS_FOR_NAME:
        _add_details(scene, window, panel, content.tiles, with_signal=not shows_signal)
    if not window.is_whole:
        content.figures = ("part of the map: it follows the agent", "part of the map", "")
    return content


def _draw_agent(canvas: Canvas, x: int, y: int, window: Window, scene: Scene, with_actions: bool) -> None:
    """Draw the agent without covering the numbers of its tile."""
    panel = scene.lead
    if with_actions and scene.world.nonterminal[panel.agent]:
        draw_travel(canvas, x, y, window, scene, panel)  # The actions' tile already shows it at rest.
    elif window.tile_height < ROWS_FOR_NAME or panel.learner.method.purpose.chooses_actions:
        draw_agent(canvas, x, y, window, scene, panel)
    else:
        draw_travel(canvas, x, y, window, scene, panel)
        if (cell := window.cell_of(panel.agent)) is not None:
            tile = window.tile(x, y, cell)
            canvas.write(tile.right - len(" @ "), tile.y, " @ ", s.on(s.AGENT) | s.BOLD)


def _add_details(scene: Scene, window: Window, panel: Panel, tiles: Tiles, with_signal: bool) -> None:
    """Write each state's name on its tile and, if there is room, its true value and the method's signal."""
    world = scene.world
    width = window.tile_width
    sources = [("true", panel.learner.task.truth)] if scene.options.shows_truth else []
    if with_signal:
        sources.append((panel.signal.symbol, panel.signal.values))
    facts_row = window.middle + 1 if window.tile_height > ROWS_FOR_FACTS else 1

    for cell in np.flatnonzero((window.states >= 0) & world.nonterminal[window.states]).tolist():
        state = int(window.states[cell])
        name = world.label(state)
        tiles.put(window, cell, fitting(width, f" {name}".ljust(width), name), row=0)
        facts = [
            f"{word} {in_width(values[state], 5, 2)}"
            for word, values in sources
            if np.isfinite(values[state])
        ]
        if facts and window.tile_height >= ROWS_FOR_FACTS:
            tiles.put(window, cell, fitting(width, "   ".join(facts), facts[0], ""), row=facts_row)
