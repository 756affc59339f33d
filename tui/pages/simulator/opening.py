"""What stands under the maps before the first step."""

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.pages.simulator import backup
from tdlab.tui.pages.simulator.scene import Scene


def draw_opening(canvas: Canvas, area: Rect, scene: Scene) -> None:
    """Fill the rows under the maps, the heading's included, before the first step."""
    heading, area = area.cut_top(1)
    canvas.rule(heading, ("Before the first step", s.BOLD))
    panels = scene.panels
    session = scene.session
    if not session.course and not scene.audience:
        start = scene.world.label(scene.lead.learner.state)
        end = canvas.spans(
            area.x,
            area.y,
            [
                ("Press ", s.TEXT),
                ("space", s.on(s.CHOSEN) | s.BOLD),
                (f" to move the agent @ from {start}. ", s.TEXT),
            ],
            area.right,
        )
        offer = "New here? H has a one-minute tour."
        canvas.write(end, area.y, fitting(area.right - end, offer, offer[10:], ""), s.DIM)
        area = area.cut_top(2 if area.height > len(panels) + 1 else 1)[1]
    width = backup.name_width(scene)
    for y, panel in zip(
        range(area.y, area.bottom), sorted(panels, key=lambda panel: panel.index), strict=False
    ):
        canvas.spans(
            area.x,
            y,
            [(backup.name_of(scene, panel).ljust(width), s.BOLD), (panel.explanation.rule, s.DIM)],
            area.right,
        )
