"""One panel, with the whole screen."""

from dataclasses import replace

import numpy as np

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import in_width
from tdlab.tui.drawing.tiles import Tiles, Window, digits_needed, draw_tiles
from tdlab.tui.pages.simulator import maps
from tdlab.tui.pages.simulator.actions import draw_actions, least_pitch
from tdlab.tui.pages.simulator.corridor import in_a_row
from tdlab.tui.pages.simulator.grid import (
    draw_agent,
    draw_caption,
    draw_labels,
    draw_names,
    draw_title,
    draw_travel,
)
from tdlab.tui.pages.simulator.layout import Below, Needs
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.signal_map import signal_map
from tdlab.tui.pages.simulator.view import Placement


def _window(scene: Scene, panel: Panel, area: Rect, with_actions: bool) -> Window:
    """Tiles as large as show the whole map, but never too small for their numbers: then it pans."""
    layout = in_a_row(scene.world.layout)
    _, rows, columns = layout.cells.shape
    least_x, least_y = least_pitch(scene) if with_actions else (digits_needed(scene.scale) + 2, 2)
    pitch_x = max(least_x, min((area.width + 1) // columns, 26))
    pitch_y = min(max(least_y, min(area.height // rows, (pitch_x + 1) // 2, 8)), max(area.height, 1))
    followed = scene.followed(panel)
    return Window.around(
        layout, followed, area.width, area.height, min(pitch_x, max(4 * pitch_y + 2, least_x)), pitch_y
    )


def draw_zoom_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    below = Below(2 if area.height >= 30 else 0, needs.sums, needs.curve)
    draw_zoom(canvas, area.cut_bottom(below.height)[0], scene)
    return Placement(area.height - below.height, below)


def draw_zoom(canvas: Canvas, area: Rect, scene: Scene) -> None:
    panel, layout = scene.lead, scene.world.layout
    signals = scene.display.maps == "signals"
    with_actions = (
        panel.learner.method.purpose.chooses_actions and scene.display.layer == "values" and not signals
    )
    heading, body = area.cut_top(1)
    body = body.cut_top(1 if layout.column_labels else 0)[1].cut_left(3 if layout.row_labels else 0)[1]
    window = _window(scene, panel, body, with_actions)
    x, y = body.x + max(0, body.width - window.width) // 2, body.y + max(0, body.height - window.height) // 2
    drawn = signal_map(scene, window, panel) if signals else maps.estimate_map(scene, window, panel, True)
    if with_actions:
        what = (
            "Q of each action" if panel.learner.method.estimates.are_per_action else "chance of each action"
        )
        page = layout.titles[window.page]
        drawn.captions = (f"{what}; the arrow is the best{'; ' if page else ''}{page}", page or what)
    elif not panel.learner.method.purpose.chooses_actions:
        _add_details(scene, window, panel, drawn.tiles, signals)
    if not window.is_whole:
        drawn = replace(drawn, figures=("part of the map: it follows the agent", "part of the map", ""))
    end = draw_title(canvas, heading.inset(1), scene, panel)
    draw_caption(
        canvas, heading.cut_left(end + 2 - heading.x)[1].inset(1), drawn, replace(window, pitch_x=area.width)
    )
    draw_tiles(canvas, x, y, window, drawn.tiles)
    draw_labels(canvas, x, y, window, scene.world)
    if with_actions:
        draw_actions(canvas, x, y, window, scene, panel)
        draw_names(canvas, x, y, window, scene, panel)
        draw_travel(canvas, x, y, window, scene, panel)
        if not scene.world.nonterminal[panel.agent]:
            draw_agent(canvas, x, y, window, scene, panel)
    elif window.tile_height < 3 or panel.learner.method.purpose.chooses_actions:
        draw_agent(canvas, x, y, window, scene, panel)
    else:
        draw_travel(canvas, x, y, window, scene, panel)
        if (cell := window.cell_of(panel.agent)) is not None:
            tile = window.tile(x, y, cell)
            canvas.write(tile.right - 3, tile.y, " @ ", s.on(s.AGENT) | s.BOLD)


def _add_details(scene: Scene, window: Window, panel: Panel, tiles: Tiles, signals: bool) -> None:
    """Each state's name, and with the rows for it, its true value and the method's signal."""
    world, width, signal = scene.world, window.tile_width, panel.signal
    if window.tile_height < 3:
        return
    for cell in np.flatnonzero((window.states >= 0) & world.nonterminal[window.states]).tolist():
        state = int(window.states[cell])
        tiles.put(
            window, cell, fitting(width, f" {world.label(state)}".ljust(width), world.label(state)), row=0
        )
        facts = [("true", panel.learner.task.truth[state] if scene.look.truth else np.nan)]
        facts += [] if signals else [(signal.symbol, signal.values[state])]
        words = [f"{name} {in_width(value, 5, 2)}" for name, value in facts if np.isfinite(value)]
        if window.tile_height >= 4 and words:
            row = window.middle + 1 if window.tile_height >= 5 else 1
            tiles.put(window, cell, fitting(width, "   ".join(words), words[0], ""), row=row)
