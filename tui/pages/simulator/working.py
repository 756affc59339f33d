"""Draws this step's arithmetic across the page: each method's equations, and with room, a number line."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tdlab.explain.explanation import Equation, Explanation, Working
from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import sizes, sums
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.sums import ROWS_PER_EQUATION, EquationLine
from tdlab.tui.pages.simulator import agent_columns
from tdlab.tui.pages.simulator.backup import name_style, name_width
from tdlab.tui.pages.simulator.outcome import describe_update, equations_to_show, has_useful_arithmetic
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.session.animation import Beat

NUMBER_LINE_WIDTH = 30
NUMBER_LINE_MARGIN = 2
WIDTH_WITH_NUMBER_LINE = 112  # a name, two equations and the number line
PANEL_NUMBER_WIDTH = 3  # A label such as "2:" takes the place of a name that leaves too little room.
WIDEST_GAP = 8  # between two equations
MORE_HINT = "tab: more"
PLANNED_LABEL = "planned"


class _Point(NamedTuple):
    """A value that is marked on the number line."""

    label: str
    value: float
    mark: str
    style: int


def rows_needed(panels: Sequence[Panel], width: int) -> int:
    """Return the fewest rows in which these panels' step can be explained without a backup diagram."""
    if agent_columns.each_has_an_agent(panels):
        return agent_columns.rows_needed(panels)
    return max(_rows_for_equations(panel, width) for panel in panels)


def _rows_for_equations(panel: Panel, width: int) -> int:
    equations_per_line = 3 if width >= sizes.VERY_WIDE else 2
    return ROWS_PER_EQUATION * math.ceil(panel.explanation.essential / equations_per_line)


def draw_workings(canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel]) -> None:
    """Draw the arithmetic of as many panels as fit. They get room in the order given."""
    if scene.hides_sums:
        return
    first, *others = panels

    def is_wanted(panel: Panel) -> bool:
        return panel is first or area.width >= WIDTH_WITH_NUMBER_LINE or _has_something_to_add(panel, scene)

    rows_by_panel: dict[int, int] = {}
    spare_rows = area.height
    for panel in panels:
        rows = _rows_for_equations(panel, area.width)
        # Equations that stop part of the way would end on a number that is not the new estimate.
        fewest_rows = ROWS_PER_EQUATION if panel is first else rows
        if spare_rows >= fewest_rows and is_wanted(panel):
            rows_by_panel[panel.index] = min(rows, spare_rows)
            spare_rows -= rows_by_panel[panel.index]

    gap = 1 if spare_rows >= len(rows_by_panel) - 1 else 0
    if rows_by_panel:  # The lowest panel may run on into the free rows, which moves nothing else.
        rows_by_panel[max(rows_by_panel)] += spare_rows - gap * (len(rows_by_panel) - 1)
    remaining = area
    for index, rows in sorted(rows_by_panel.items()):
        _draw_panel(canvas, remaining.cut_top(rows)[0], scene, scene.panels[index])
        scene.spotlight.mark(remaining.cut_top(rows)[0], Part.SUMS, scene.panels[index])
        remaining = remaining.cut_top(rows + gap)[1]

    left_out = [panel for panel in others if panel.explanation.workings and panel.index not in rows_by_panel]
    if _has_room_for_hint(canvas, area, scene) and any(map(is_wanted, left_out)):
        canvas.write(area.right - len(MORE_HINT), area.y, MORE_HINT, s.FAINT)


def _has_something_to_add(panel: Panel, scene: Scene) -> bool:
    """Return whether a panel has arithmetic that says more than its summary does."""
    workings = panel.explanation.workings
    if not scene.has_come(Beat.CHANGE):
        return bool(workings)
    return any(has_useful_arithmetic(working) or not working.equations for working in workings)


def _has_room_for_hint(canvas: Canvas, area: Rect, scene: Scene) -> bool:
    """Return whether the corner is free, and the reader can press the key for other panels' arithmetic."""
    if scene.audience or scene.held or scene.guidance is not None or not area.height:
        return False
    width_with_margin = len(MORE_HINT) + 2
    return canvas.text_at(Rect(area.right - width_with_margin, area.y, width_with_margin, 1)).isspace()


def _draw_panel(canvas: Canvas, area: Rect, scene: Scene, panel: Panel) -> None:
    """Draw a panel's equations, or else its update rule over a sentence."""
    explanation = panel.explanation
    equations = equations_to_show(scene, explanation)
    if equations and has_useful_arithmetic(explanation.workings[0]):
        _draw_arithmetic(canvas, area, scene, panel, equations)
        return

    body = area.cut_left(name_width(scene))[1]
    canvas.write(area.x, area.y + 1, panel.name, name_style(panel))
    canvas.write(body.x, body.y, explanation.rule, s.DIM, body.right)
    text_area = body.cut_top(1)[1]
    if not explanation.workings and scene.has_come(Beat.FLOW):
        canvas.paragraph(text_area, explanation.who.sentence)
    elif explanation.workings and scene.has_come(Beat.CHANGE):
        working = explanation.workings[0]
        sentence = fitting(body.width, *describe_update(panel, working))
        canvas.write(body.x, text_area.y, sentence, s.TEXT if working.equations else s.WARNING)
        later_area = text_area.cut_top(1)[1]
        lines = sums.flowed(equations, body.width, later_area.height // ROWS_PER_EQUATION)
        _draw_lines(canvas, later_area, lines)


def _draw_arithmetic(
    canvas: Canvas, area: Rect, scene: Scene, panel: Panel, equations: Sequence[Equation]
) -> None:
    """Draw a panel's name and equations. The number line and the name give way if the equations need room."""
    explanation = panel.explanation
    working = explanation.workings[0]
    places = sums.places_to_show(working.old, working.new)
    max_lines = area.height // ROWS_PER_EQUATION
    is_wide = area.width >= WIDTH_WITH_NUMBER_LINE

    label = panel.name
    body = area.cut_left(name_width(scene))[1]
    has_number_line = is_wide and explanation.essential <= 2 and scene.has_come(Beat.CHANGE)
    if has_number_line:
        body = body.cut_left(body.width - NUMBER_LINE_WIDTH - NUMBER_LINE_MARGIN)[0]
    wanted = equations[: max(explanation.essential, len(working.equations))]
    lines = sums.flowed(wanted, body.width, max_lines, places)

    if sum(map(len, lines)) < min(explanation.essential, len(equations), area.height):
        has_number_line = False
        if not is_wide:
            label = f"{panel.index + 1}:"
        body = area.cut_left(name_width(scene) if is_wide else PANEL_NUMBER_WIDTH)[1]
        lines = sums.flowed(equations[: explanation.essential], body.width, max_lines, places)

    canvas.write(area.x, area.y + 1, label, name_style(panel))
    _draw_lines(canvas, body, lines)
    if _has_planned_update(explanation) and body.x - area.x > len(PLANNED_LABEL):
        for line_index in range(1, len(lines)):
            canvas.write(area.x, area.y + ROWS_PER_EQUATION * line_index + 1, PLANNED_LABEL, s.CREDIT_TEXT)
    if has_number_line:
        truth = _true_value(panel, working) if scene.options.shows_truth else math.nan
        _draw_number_line(canvas, area.cut_left(area.width - NUMBER_LINE_WIDTH)[1], working, truth)


def _has_planned_update(explanation: Explanation) -> bool:
    later_workings = explanation.workings[1:]
    return any(working.origin == "planned" and has_useful_arithmetic(working) for working in later_workings)


def _draw_lines(canvas: Canvas, area: Rect, lines: Sequence[EquationLine]) -> None:
    """Draw lines of equations, with each line's equations spread a little if there is room."""
    for line_index, line in enumerate(lines):
        spare_width = area.width - sum(map(sums.width, line))
        gap = max(sums.NARROWEST_GAP, min(WIDEST_GAP, spare_width // len(line)))
        x = area.x
        for columns in line:
            x = sums.draw_sum(canvas, x, area.y + ROWS_PER_EQUATION * line_index, columns) + gap


def _true_value(panel: Panel, working: Working) -> float:
    if working.pair is None:
        return float(panel.learner.task.truth[working.state])
    return float(panel.learner.true_q[working.pair])


def _draw_number_line(canvas: Canvas, area: Rect, working: Working, truth: float) -> None:
    """Draw the estimate moving part of the way to its target. Later points are drawn over earlier ones."""
    candidates = [
        _Point("old", working.old, "○", s.CREDIT_TEXT),
        _Point("true", truth, "│", s.DIM),
        _Point("target", working.target, "◆", s.TEXT),
        _Point("new", working.new, "●", s.CREDIT | s.BOLD),
    ]
    points = [point for point in candidates if math.isfinite(point.value)]
    low = min(point.value for point in points)
    high = max(point.value for point in points)
    span = area.width - 2 * NUMBER_LINE_MARGIN - 2

    def column_of(value: float) -> int:
        fraction = (value - low) / (high - low) if high > low else 0.5
        return area.x + NUMBER_LINE_MARGIN + round(span * fraction)

    line_y = area.y + 1
    canvas.write(area.x, line_y, "─" * (area.width - 1), s.LINE)
    left, right = sorted((column_of(working.old), column_of(working.new)))
    canvas.write(left, line_y, "━" * (right - left), s.CREDIT)
    for point in points:
        canvas.write(column_of(point.value), line_y, point.mark, point.style)

    for point in reversed(points):
        width = len(point.label)
        start = max(area.x, min(column_of(point.value) - width // 2, area.right - width))
        if canvas.text_at(Rect(start - 1, area.y, width + 2, 1)).isspace():
            canvas.write(start, area.y, point.label, point.style & s.INK_BITS)
