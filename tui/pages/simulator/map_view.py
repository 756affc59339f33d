"""The view of a world that has a map."""

from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.pages.simulator.grid import draw_grid
from tdlab.tui.pages.simulator.layout import Needs, arrange
from tdlab.tui.pages.simulator.scene import Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.pages.simulator.weights import draw_weights


def draw_map_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    strip = (3 if area.height < 30 else 5) if scene.has_features and needs.maps == "both" else 0
    grid, below = arrange(scene.world.layout, needs, area.width, area.height - strip)
    draw_grid(canvas, area, scene, grid)
    for slot, panel in enumerate(scene.panels if strip else ()):
        place = grid.column(area, slot + len(grid.references))
        if grid.down > 1:  # the columns are in rows, so the weights are simply in the panels' order
            place = Rect(area.x + slot * area.width // needs.panels, 0, area.width // needs.panels - 1, 0)
        draw_weights(canvas, place._replace(y=area.y + grid.height, height=strip), scene, panel)
    numbered = grid.pitch_x > needs.digits + (2 if needs.acting and grid.pitch_y < 3 else 0)
    columns = tuple(grid.column(area, slot + len(grid.references)) for slot in range(needs.panels))
    if grid.down > 1:
        columns = ()
    return Placement(grid.height + strip, below, needs_colour_key=not numbered, columns=columns)
