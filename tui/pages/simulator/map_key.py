"""The key under the maps, which says what their colours and marks mean."""

import numpy as np

from tdlab.envs.description import Grid
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, length_of
from tdlab.tui.drawing.colour_scale import ColourScale
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.pages.simulator import map_layout
from tdlab.tui.pages.simulator.last_move import ORIGIN_COLOUR
from tdlab.tui.pages.simulator.route import LINE, has_routes
from tdlab.tui.pages.simulator.scene import Scene
from tdlab.tui.pages.simulator.taxi import PASSENGER, trip_on
from tdlab.tui.pages.simulator.terrain import START, terrain_of
from tdlab.tui.pages.simulator.world_map import TRAIL_COLOUR

SWATCH = "▆▆"  # It is lower than a row, so that it does not join the map above it.
SWATCHES = 7
GAP = "  "


def draw_key(canvas: Canvas, area: Rect, scene: Scene, grid: map_layout.Grid) -> None:
    """Draw as many items of the key as fit on one row. The most useful come first."""
    touching = grid.touching
    has_world_map = "world" in grid.plan.references
    items = _jumps(scene)
    # The ends of the scale are true values, which the user may have hidden.
    if touching and scene.options.shows_truth:
        items.append(colour_ramp(scene.colour_scale, "value"))
    items += _changes_on_both_pages(scene)
    items += _places(scene, grid)
    shows_routes = not has_world_map and scene.session.lab.setup.all_control and has_routes(scene.world)
    route: list[Run] = [(LINE, s.REWARD | s.BOLD), (" best route", s.DIM)]
    if shows_routes and scene.world.layout.titles[0]:  # The caption names the page, and not the route.
        items.append(route)
    has_agents = any(not panel.learner.method.schedule.uses_model for panel in scene.panels)
    if touching and has_agents and not has_world_map and has_routes(scene.world):
        items.append([(" → ", s.on(ORIGIN_COLOUR) | s.BOLD), (" last move", s.DIM)])
    if has_world_map and not merges_truth(scene, grid):
        items.append([(SWATCH, TRAIL_COLOUR), (" visited lately", s.DIM)])
    elif shows_routes:
        items.append([("→", s.TEXT), (" best move", s.DIM)])
        if not touching and route not in items:  # A heat map's caption says what its line is.
            items.append(route)
    if trip_on(scene.world.layout, 0):  # Its tile says "to G", so this can come late.
        items.append([(SWATCH, s.GOAL), (" destination", s.DIM)])
    if touching and scene.session.lab.setup.all_control and scene.colour_scale.high <= 0:
        # On any other scale, grey is simply the colour of values near 0.
        items.append([(" not learned ", s.on(s.HEAT))])

    runs: list[Run] = []
    for item in items:
        if length_of(runs) + length_of(item) <= area.width - 1:
            runs += [*item, (GAP, s.TEXT)]
    canvas.spans(area.x + 1, area.y, runs[:-1], area.right)


def merges_truth(scene: Scene, grid: map_layout.Grid) -> bool:
    """Return whether the world's map is coloured by the true values, for want of room for their own map."""
    return scene.options.shows_truth and scene.world.has_model and grid.touching and not grid.plan.paired


def colour_ramp(scale: ColourScale, name: str, count: int = SWATCHES) -> list[Run]:
    """Return a name and then `count` colours of the values, from the lowest to the highest."""
    values = np.linspace(scale.low, scale.high or scale.low / 100, count)  # Exactly 0 would be grey.
    levels = scale.levels(values)
    swatches = [(chr(s.BLOCK + level), s.HEAT + level) for level in levels.tolist()]
    low = brief(float(f"{scale.low:.2g}"))
    high = brief(float(f"{scale.high:.2g}"))
    if scale.high and scale.largest > max(scale.high, -scale.low):
        high += " or more" if count == SWATCHES else "+"
    return [(f"{name} {low} ", s.DIM), *swatches, (f" {high}", s.DIM)]


def _changes_on_both_pages(scene: Scene) -> list[list[Run]]:
    """Return an item if a method has just changed both pages of a map, since only one is on view."""
    layout = scene.world.layout
    if len(layout.titles) != 2:
        return []
    for panel in scene.panels:
        is_changed = np.isfinite(panel.marks.change)[layout.cells] & (layout.cells >= 0)
        if is_changed.any(axis=(1, 2)).all():
            pages = " and ".join(title.rpartition(", ")[2] for title in layout.titles)
            return [[(f"{panel.name} changed both maps: {pages}", s.CREDIT_TEXT)]]
    return []


def _jumps(scene: Scene) -> list[list[Run]]:
    """Return an item for each jump, which says where it leads and what it pays."""
    world = scene.world
    if not isinstance(world.description, Grid):
        return []
    marks = world.layout.marks
    return [
        [
            (marks[jump.origin], s.BOLD),
            (" jumps to ", s.DIM),
            (marks[jump.to], s.BOLD),
            (" for ", s.DIM),
            (brief(jump.reward, sign=True), s.REWARD | s.BOLD),
        ]
        for jump in world.description.jumps
        if jump.origin in marks and jump.to in marks
    ]


def _places(scene: Scene, grid: map_layout.Grid) -> list[list[Run]]:
    """Return an item for each kind of place whose tiles may be too small to name it."""
    terrain = terrain_of(scene.world)
    touching = grid.touching
    items: list[list[Run]] = []
    if scene.world.groups:
        items.append([("=a", s.BOLD), (" these look alike to the agent", s.DIM)])
    if terrain.has_walls and touching:
        items.append([(SWATCH, s.WALL), (" wall", s.DIM)])
    if "H" in terrain.marks and terrain.places and touching:
        items.append([("H", s.NEGATIVE | s.BOLD), (" hole", s.DIM)])
    if scene.world.layout.fences:
        items.append([("█", s.WALL), (" wall", s.DIM)])
    if trip_on(scene.world.layout, 0):
        items.append([(PASSENGER, s.BOLD), (" passenger", s.DIM)])
    if len(scene.world.layout.titles) > 1 and terrain.landmarks:
        items.append([(" ".join(sorted(terrain.marks)), s.BOLD), (" stops", s.DIM)])
    if START in terrain.landmarks.values() and touching:
        items.append([(START, s.BOLD), (" start", s.DIM)])
    goals = {place for place in terrain.places.values() if place.colour == s.GOAL}
    if touching and any(fitting(grid.pitch_x, *goal.labels) == "G" for goal in goals):
        items.append([("G", s.REWARD | s.BOLD), (" goal", s.DIM)])
    return items
