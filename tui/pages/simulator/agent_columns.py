"""Explains a step in columns, one under each map, for control methods that each have their own agent."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from tdlab.explain.explanation import Equation, Role, Term
from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing import sums
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import wrap
from tdlab.tui.drawing.numbers import in_prose
from tdlab.tui.drawing.precision import SMALLEST_PLAIN
from tdlab.tui.drawing.sums import ROWS_PER_EQUATION, EquationLine
from tdlab.tui.pages.simulator.outcome import (
    describe_changes,
    describe_update,
    equations_to_show,
    has_useful_arithmetic,
)
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.session.animation import Beat
from tdlab.tui.wording import first_that_fits, move_words, short_name

ROWS_FOR_SEVERAL_PANELS = 6  # the move, the method, an equation, the change, and the recent return
ROWS_FOR_ONE_PANEL = 3  # Its move is in the heading, and its equations stand side by side.
EXTRA_ROWS = 3  # With these, a column has room for a second equation and for blank rows.
EQUATIONS_PER_LINE = 2  # for a lone panel
NARROWEST_COLUMN = 18
WIDTH_FOR_EQUATION = 36
GAP = 2  # between columns
MARGIN = 1  # at the left of a column that stands under a map

type TextLine = list[Run]


class _Paragraphs(NamedTuple):
    """The words in a column, from top to bottom. The equations go after `approach`."""

    move: list[TextLine]
    approach: list[TextLine]
    change: list[TextLine]
    planning: list[TextLine]

    @property
    def height(self) -> int:
        return sum(map(len, self))


def each_has_an_agent(panels: Sequence[Panel]) -> bool:
    return all(panel.learner.method.purpose.chooses_actions for panel in panels)


def rows_needed(panels: Sequence[Panel]) -> int:
    return ROWS_FOR_ONE_PANEL if len(panels) == 1 else ROWS_FOR_SEVERAL_PANELS


def rows_for_whole_step(panel: Panel) -> int:
    """Return the rows that a lone panel takes for its approach, its equations and its recent return."""
    equation_lines = math.ceil(panel.explanation.essential / EQUATIONS_PER_LINE)
    return 1 + ROWS_PER_EQUATION * equation_lines + 1


def draw_columns(
    canvas: Canvas,
    area: Rect,
    scene: Scene,
    panels: Sequence[Panel],
    map_columns: Sequence[Rect],
    has_diagram: bool,
) -> None:
    """Draw a column for each panel. If some must be left out, the first in `panels` are kept.

    If `has_diagram`, a backup diagram above them already says what changed.
    """
    count = max(1, min(len(panels), (area.width + GAP) // (NARROWEST_COLUMN + GAP)))
    shown = sorted(panels[:count], key=lambda panel: panel.index)
    columns = list(zip(shown, _place_columns(area, count, map_columns), strict=True))
    with_move = len(panels) > 1
    fewest_rows_for_step = ROWS_FOR_SEVERAL_PANELS - 1 if with_move else ROWS_FOR_ONE_PANEL
    rows_for_return = 1 if area.height > fewest_rows_for_step else 0

    end_of_steps = area.y
    for panel, column in columns:
        step_area = column.cut_bottom(rows_for_return)[0]
        text, lines = _choose_contents(step_area, scene, panel, with_move, has_diagram)
        end_of_step = _draw_step(canvas, step_area, scene, panel, text, lines)
        end_of_steps = max(end_of_steps, end_of_step)
        canvas.click_targets.append(ClickTarget(column, str(panel.index + 1)))

    # The returns share a row, so that they are easy to compare. A blank row comes first if there is room.
    return_y = min(end_of_steps + 1, area.y + area.height - 1)
    for panel, column in columns:
        row = column._replace(y=return_y, height=rows_for_return)
        canvas.lines(row, [_recent_return(panel, row.width)])
        scene.spotlight.mark(row, Part.RETURNS, panel)


def _place_columns(area: Rect, count: int, map_columns: Sequence[Rect]) -> list[Rect]:
    """Put each column under its map, unless only sharing the width equally leaves room for equations."""
    equal_width = (area.width + GAP) // count - GAP
    if len(map_columns) == count > 1:
        narrowest = min(column.width for column in map_columns)
        if narrowest >= min(WIDTH_FOR_EQUATION, equal_width):
            return [area._replace(x=column.x + MARGIN, width=column.width - MARGIN) for column in map_columns]
    starts = [area.x + index * (equal_width + GAP) for index in range(count)]
    return [area._replace(x=start, width=equal_width) for start in starts]


def _draw_step(
    canvas: Canvas, area: Rect, scene: Scene, panel: Panel, text: _Paragraphs, lines: Sequence[EquationLine]
) -> int:
    """Draw one panel's words and equations, and return the y of the row after them."""
    spare_rows = area.height - text.height - ROWS_PER_EQUATION * len(lines)
    gap_before_equations = 1 if lines and spare_rows > 1 else 0
    gap_after_equation = 1 if spare_rows > len(lines) else 0

    opening = text.move + text.approach
    canvas.lines(area, opening)
    scene.spotlight.mark(area.cut_top(len(opening))[0], Part.DIAGRAM, panel)
    area = area.cut_top(len(opening) + gap_before_equations)[1]
    for line in lines:
        if not scene.hides_sums:
            _draw_equations(canvas, area, line)
            scene.spotlight.mark(area.cut_top(ROWS_PER_EQUATION)[0], Part.SUMS, panel)
        area = area.cut_top(ROWS_PER_EQUATION + gap_after_equation)[1]
    closing = text.change + text.planning
    canvas.lines(area, closing)
    scene.spotlight.mark(area.cut_top(len(closing))[0], Part.DIAGRAM, panel)
    return area.y + len(closing) if closing else area.y - gap_after_equation


def _draw_equations(canvas: Canvas, area: Rect, line: EquationLine) -> None:
    """Draw equations side by side at the top of the area."""
    x = area.x
    for columns in line:
        x = sums.draw_sum(canvas, x, area.y, columns) + sums.NARROWEST_GAP


def _choose_contents(
    area: Rect, scene: Scene, panel: Panel, with_move: bool, has_diagram: bool
) -> tuple[_Paragraphs, list[EquationLine]]:
    """Return the fullest words that leave room for an equation, or else the fullest words that fit."""
    full = _paragraphs(scene, panel, area.width, with_move, brief=False)
    brief = _paragraphs(scene, panel, area.width, with_move, brief=True)
    equations = equations_to_show(scene, panel.explanation)

    def lines_beside(text: _Paragraphs) -> list[EquationLine]:
        return _equation_lines(panel, equations, area.width, area.height - text.height)

    if _is_told_by_equations(scene, panel, has_diagram):
        without_change = full._replace(change=[])
        for text in (full, without_change, _on_one_row(without_change, area.width)):
            lines = lines_beside(text)
            if sum(map(len, lines)) == len(panel.explanation.workings[0].equations):
                return text, lines
    for text in (full, brief, _on_one_row(brief, area.width)):
        if lines := lines_beside(text):
            return text, lines
    for text in (*(_with_main_update(text, scene, panel, area.width) for text in (full, brief)), brief):
        if text.height <= area.height:
            return text, []
    return brief._replace(approach=[]), []


def _with_main_update(text: _Paragraphs, scene: Scene, panel: Panel, width: int) -> _Paragraphs:
    """Add how the main estimate moved, if the words only count the estimates that changed."""
    explanation = panel.explanation
    if not (scene.has_come(Beat.CHANGE) and explanation.changed_count and explanation.workings):
        return text
    working = explanation.workings[0]
    if working.name in " ".join(words for line in text.change for words, _ in line):
        return text
    sentence = _best_sentence(describe_update(panel, working), width, brief=True)
    return text._replace(change=text.change + _lines_of(sentence, width, s.TEXT))


def _on_one_row(text: _Paragraphs, width: int) -> _Paragraphs:
    """Join all the sentences that follow the move, if one row is wide enough for them."""
    row: TextLine = []
    for line in text.approach + text.change + text.planning:
        row += [(" ", s.TEXT), *line] if row else line
    if not row or length_of(row) > width:
        return text
    return _Paragraphs(text.move, approach=[row], change=[], planning=[])


def _is_told_by_equations(scene: Scene, panel: Panel, has_diagram: bool) -> bool:
    """Return whether the main update's equations leave nothing for a sentence on the change to add."""
    explanation = panel.explanation
    if not scene.has_come(Beat.CHANGE) or not explanation.workings:
        return False
    if not has_useful_arithmetic(explanation.workings[0]) or panel.learner.method.schedule.uses_model:
        return False
    return has_diagram or explanation.changed_count == 1 or bool(explanation.planning)


def _equation_lines(panel: Panel, equations: Sequence[Equation], width: int, rows: int) -> list[EquationLine]:
    """Lay out the main update's equations, as far as they fit whole. Other updates are left to the words."""
    if not equations or rows < ROWS_PER_EQUATION:
        return []
    working = panel.explanation.workings[0]
    places = sums.places_to_show(working.old, working.new)
    wanted = [equation for equation in equations if equation in working.equations]
    if wanted and sums.width(sums.columns_of(wanted[0], places, tight=True)) > width:
        wanted[0] = _calling_it_old(wanted[0])
    max_lines = rows // ROWS_PER_EQUATION
    if len(wanted) <= max_lines:  # Each has a line to itself, so none is squeezed to save one.
        lines = [sums.flowed([equation], width, 1, places)[0] for equation in wanted]
    else:
        lines = sums.flowed(wanted, width, max_lines, places)
    return list(takewhile(lambda line: sums.width(line[0]) <= width, lines))


def _calling_it_old(equation: Equation) -> Equation:
    """Write "old" in place of the name of the estimate that is being updated, which saves room."""
    parts = list(equation.parts)
    for index, part in enumerate(parts):
        if isinstance(part, Term) and part.role is Role.UPDATED:
            parts[index] = part._replace(symbol="old")
    return equation._replace(parts=tuple(parts))


def _paragraphs(scene: Scene, panel: Panel, width: int, with_move: bool, brief: bool) -> _Paragraphs:
    """Write a column's words, as far as this beat may show them. If `brief`, each part takes one row."""
    explanation = panel.explanation
    move = []
    if with_move and not panel.learner.method.schedule.uses_model:
        move = [move_words(scene.world, explanation, width, with_reward=scene.has_come(Beat.REWARD))]

    approach = _approach(panel, width, brief) if scene.has_come(Beat.TARGET) else []
    if not scene.has_come(Beat.CHANGE):
        return _Paragraphs(move, approach, change=[], planning=[])

    if explanation.planning and explanation.workings:
        sentences = describe_update(panel, explanation.workings[0])
    else:
        sentences = describe_changes(panel)
    has_diverged = bool(explanation.workings) and not explanation.workings[0].equations
    change = _lines_of(_best_sentence(sentences, width, brief), width, s.WARNING if has_diverged else s.TEXT)
    return _Paragraphs(move, approach, change, _lines_of(explanation.planning, width, s.TEXT))


def _best_sentence(sentences: Sequence[str], width: int, brief: bool) -> str:
    """Choose the first wording that takes at most two rows, or one if `brief`. The last is the shortest."""
    max_rows = 1 if brief else 2
    return next((text for text in sentences if len(wrap(text, width)) <= max_rows), sentences[-1])


def _lines_of(text: str, width: int, style: int) -> list[TextLine]:
    return [[(line, style)] for line in wrap(text, width)]


def _approach(panel: Panel, width: int, brief: bool) -> list[TextLine]:
    """Name the method, and say what sets its update apart."""
    method = panel.learner.method
    explanation = panel.explanation
    if explanation.approach:
        action = explanation.approach
    elif method.schedule.uses_model:
        action = "plans from the world's rules"
    elif method.schedule.waits_for_episode:
        action = "learns from whole episodes"
    elif explanation.ending == "ends":
        action = "knows that nothing follows"
    else:
        action = "learns as it goes"

    has_plain_name = panel.name == short_name(panel.learner.spec)
    names = (method.title, panel.name) if has_plain_name else (panel.name,)
    ways = [[(name, panel.colour | s.BOLD), (f" {action}.", s.TEXT)] for name in names]
    line = first_that_fits(width, ways)
    if length_of(line) <= width or brief:
        return [line]
    name, name_style = line[0]
    first, *rest = wrap(f"{name} {action}.", width)
    if not first.startswith(name):
        return [line]
    return [[(name, name_style), (first.removeprefix(name), s.TEXT)], *([(row, s.TEXT)] for row in rest)]


def _recent_return(panel: Panel, width: int) -> TextLine:
    """Say what the agent has earned lately, which is the last point of its learning curve."""
    learner = panel.shown
    if learner.method.schedule.uses_model:
        return []
    _, returns = learner.return_curve
    if not len(returns):
        return [] if learner.by_step else [("No episode has ended yet.", s.DIM)]
    if learner.by_step:
        labels = ("Recent reward per step: ", "Per step: ")
    else:
        labels = ("Recent average return: ", "Return: ")
    value = (_write_return(float(returns[-1])), s.BOLD)
    return first_that_fits(width, [[(label, s.DIM), value] for label in labels])


def _write_return(value: float) -> str:
    """Write a return with no power of ten. Discounting can make that of a long episode tiny."""
    if not 0 < abs(value) < SMALLEST_PLAIN:
        return in_prose(value)
    bound = in_prose(SMALLEST_PLAIN)
    return f"under {bound}" if value > 0 else f"-{bound} to 0"
