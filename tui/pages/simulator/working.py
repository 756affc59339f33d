"""This step's sums: each method's rule over its numbers, and with room, a number line."""

import math
from collections.abc import Sequence

from tdlab.explain.explanation import Equation, Working
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing import sums
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import wrap
from tdlab.tui.motion import Beat
from tdlab.tui.pages.simulator.backup import name_of, name_width
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.wording import diverged_words

NUMBER_LINE = 30  # columns
MORE = "tab: more"


def rows_needed(panels: Sequence[Panel], width: int) -> int:
    """Two sums stand side by side, or three on a wide screen."""
    return 2 * max(-(-panel.explanation.essential // (3 if width >= 130 else 2)) for panel in panels)


def draw_workings(canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel]) -> None:
    """`panels` come in the order of their claim to the room, and are drawn in their own."""
    panels = [panels[0], *(panel for panel in panels[1:] if panel.explanation.workings or area.width >= 112)]
    rows, spare = {}, area.height
    for panel in panels:
        if spare >= 2:
            rows[panel.index] = min(rows_needed([panel], area.width), spare)
            spare -= rows[panel.index]
    rest, gap = area, 1 if spare >= len(rows) - 1 else 0
    for index in sorted(rows):
        _draw_panel(canvas, rest.cut_top(rows[index])[0], scene, scene.panels[index])
        rest = rest.cut_top(rows[index] + gap)[1]
    left_out = any(panel.explanation.workings and panel.index not in rows for panel in panels)
    corner = Rect(area.right - len(MORE) - 2, area.y, len(MORE) + 2, 1)
    if (
        left_out
        and not (scene.audience or scene.held or scene.session.course)
        and canvas.text_at(corner).isspace()
    ):
        canvas.write(corner.x + 2, corner.y, MORE, s.FAINT)


def _distinct_sums(workings: Sequence[Working]) -> list[Equation]:
    return list(dict.fromkeys(one for working in workings for one in working.sums))


def _draw_panel(canvas: Canvas, area: Rect, scene: Scene, panel: Panel) -> None:
    explanation, name = panel.explanation, name_of(scene, panel)
    body = area.cut_left(name_width(scene))[1]
    # A first sum of several gives the target. One that stands alone gives the answer away.
    due = Beat.TARGET if explanation.workings and len(explanation.workings[0].sums) > 1 else Beat.CHANGE
    if not explanation.workings or not scene.has_come(due):
        canvas.write(area.x, area.y + 1, name, s.BOLD)
        canvas.write(body.x, body.y, explanation.rule, s.DIM, body.right)
        if scene.has_come(Beat.FLOW):
            canvas.lines(
                body.cut_top(1)[1], [[(line, s.TEXT)] for line in wrap(explanation.who.sentence, body.width)]
            )
        return
    first = explanation.workings[0]
    if not first.sums:
        canvas.spans(
            area.x,
            area.y + 1,
            [(name, s.BOLD), (f"  {first.name} has {diverged_words(panel.learner)}.", s.WARNING)],
        )
        return
    wanted = _distinct_sums(explanation.workings) if scene.has_come(Beat.CHANGE) else list(first.sums[:1])
    lined = area.width >= 112 and explanation.essential <= 2 and scene.has_come(Beat.CHANGE)
    room = body.width - (NUMBER_LINE + 2 if lined else 0)
    places = sums.places_to_show(first.old, first.new)
    lines = sums.flowed(wanted[: max(explanation.essential, len(first.sums))], room, area.height // 2, places)
    # The numbers matter more than the name, or the line.
    if sum(map(len, lines)) < min(explanation.essential, len(wanted), area.height):
        lined, body = False, body if area.width >= 112 else area.cut_left(3)[1]
        lines = sums.flowed(wanted[: explanation.essential], body.width, area.height // 2, places)
        name = name if area.width >= 112 else f"{panel.index + 1}:"
    canvas.write(area.x, area.y + 1, name, s.BOLD | (s.series(panel.index) if name.endswith(":") else s.TEXT))
    for row, line in enumerate(lines):
        x, y = body.x, body.y + 2 * row
        gap = max(3, min(8, (room - sum(map(sums.width, line))) // len(line)))
        for columns in line:
            x = sums.draw_sum(canvas, x, y, columns) + gap
        if (
            row
            and any(working.origin == "planned" for working in explanation.workings[1:])
            and body.x - area.x > 7
        ):
            canvas.write(area.x, y + 1, "planned", s.CREDIT_TEXT)
    if lined:
        truth = (
            panel.learner.true_q[first.pair]
            if first.pair is not None
            else panel.learner.task.truth[first.state]
        )
        _draw_number_line(
            canvas, area.cut_left(area.width - NUMBER_LINE)[1], first, truth if scene.look.truth else math.nan
        )


def _draw_number_line(canvas: Canvas, area: Rect, working: Working, truth: float) -> None:
    """The estimate, moving α of the way to its target."""
    points = [("old", working.old, "○", s.CREDIT_TEXT), ("true", truth, "│", s.DIM)]
    points += [("target", working.target, "◆", s.TEXT), ("new", working.new, "●", s.CREDIT | s.BOLD)]
    points = [point for point in points if math.isfinite(point[1])]
    low, high = min(point[1] for point in points), max(point[1] for point in points)

    def column(value: float) -> int:
        return area.x + 2 + round((area.width - 6) * ((value - low) / (high - low) if high > low else 0.5))

    y = area.y + 1
    canvas.write(area.x, y, "─" * (area.width - 1), s.LINE)
    left, right = sorted((column(working.old), column(working.new)))
    canvas.write(left, y, "━" * (right - left), s.CREDIT)
    for _, value, sign, ink in points:
        canvas.write(column(value), y, sign, ink)
    for label, value, _, ink in reversed(points):
        start = max(area.x, min(column(value) - len(label) // 2, area.right - len(label)))
        if canvas.text_at(Rect(start - 1, area.y, len(label) + 2, 1)).isspace():
            canvas.write(start, area.y, label, ink & s.INK_BITS)
