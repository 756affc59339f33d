"""The view of a world that has a map."""

from tdlab.tui.drawing import sizes
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.pages.simulator.grid import draw_grid
from tdlab.tui.pages.simulator.layout import Needs
from tdlab.tui.pages.simulator.map_key import draw_key
from tdlab.tui.pages.simulator.map_layout import arrange
from tdlab.tui.pages.simulator.scene import Scene
from tdlab.tui.pages.simulator.view import Placement
lazy from tdlab.tui.pages.simulator.weights import draw_weights

WEIGHT_ROWS = 3
TALL_WEIGHT_ROWS = 5


def draw_map_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    """Draw a column of maps for each panel, then a key, then the weights of any panel that has features."""
    weight_rows = 0
    if scene.has_features and needs.maps == "both":
        weight_rows = TALL_WEIGHT_ROWS if area.height >= sizes.TALL else WEIGHT_ROWS
    grid, below, key_rows = arrange(scene.world.layout, needs, area.width, area.height - weight_rows)
    draw_grid(canvas, area, scene, grid, has_key=key_rows > 0)
    rest = area.cut_top(grid.height)[1]
    key, rest = rest.cut_top(key_rows)
    if key.height:
        draw_key(canvas, key, scene, grid)

    columns: tuple[Rect, ...] = ()
    if grid.down == 1:
        first = len(grid.plan.references)
        columns = tuple(grid.column(area, first + index) for index in range(needs.panels))
    if weight_rows:
        width = area.width // needs.panels
        for index, panel in enumerate(scene.panels):
            column = columns[index] if columns else Rect(area.x + index * width, 0, width - 1, 0)
            draw_weights(canvas, column._replace(y=rest.y, height=weight_rows), scene, panel)
    marks_sources = not grid.touching and grid.pitch_y > 1
    return Placement(
        grid.height + key_rows + weight_rows, below, columns=columns, marks_sources=marks_sources
    )
