"""Explains a step in columns, one under each map, for control methods that each have their own agent."""

from collections.abc import Sequence
from typing import NamedTuple

from tdlab.explain.explanation import Equation
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing import sums
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, Spot, length_of
from tdlab.tui.drawing.glyphs import width_of, wrap
from tdlab.tui.drawing.numbers import in_prose
from tdlab.tui.drawing.sums import ROWS_PER_EQUATION, EquationLine
from tdlab.tui.motion import Beat
from tdlab.tui.pages.simulator.outcome import (
    describe_changes,
    describe_update,
    equations_to_show,
    has_useful_arithmetic,
)
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.wording import first_that_fits, move_words, short_name

ROWS_FOR_SEVERAL_PANELS = 6  # the move, the method, an equation, the change, and the recent return
ROWS_FOR_ONE_PANEL = 4  # Its move is in the heading, and its equations stand side by side.
EXTRA_ROWS = 3  # With these, a column has room for a second equation and for blank rows.
NARROWEST_COLUMN = 18
WIDTH_FOR_EQUATION = 36
GAP = 2  # between columns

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


def draw_columns(
    canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel], map_columns: Sequence[Rect]
) -> None:
    """Draw a column for each panel. If some must be left out, the first in `panels` are kept."""
    count = max(1, min(len(panels), (area.width + GAP) // (NARROWEST_COLUMN + GAP)))
    shown = sorted(panels[:count], key=lambda panel: panel.index)
    for panel, column in zip(shown, _place_columns(area, count, map_columns), strict=True):
        _draw_column(canvas, column, scene, panel, with_move=len(panels) > 1)
        canvas.spots.append(Spot(column, str(panel.index + 1)))


def _place_columns(area: Rect, count: int, map_columns: Sequence[Rect]) -> list[Rect]:
    """Put each column under its map, unless only sharing the width equally leaves room for equations."""
    equal_width = (area.width + GAP) // count - GAP
    if len(map_columns) == count > 1:
        narrowest = min(column.width for column in map_columns)
        if narrowest >= min(WIDTH_FOR_EQUATION, equal_width):
            return [area._replace(x=column.x, width=column.width) for column in map_columns]
    starts = [area.x + index * (equal_width + GAP) for index in range(count)]
    return [area._replace(x=start, width=equal_width) for start in starts]


def _draw_column(canvas: Canvas, area: Rect, scene: Scene, panel: Panel, with_move: bool) -> None:
    """Draw the words first, and then as many equations as there is room for between them."""
    if area.height >= (ROWS_FOR_SEVERAL_PANELS if with_move else ROWS_FOR_ONE_PANEL):
        area, last_row = area.cut_bottom(1)
        canvas.lines(last_row, [_recent_return(panel, area.width)])

    text = _paragraphs(scene, panel, area.width, with_move, brief=False)
    if text.height > area.height:
        text = _paragraphs(scene, panel, area.width, with_move, brief=True)
    if text.height > area.height:
        text = text._replace(approach=[])

    equations = equations_to_show(scene, panel.explanation)
    lines = _equation_lines(panel, equations, area.width, area.height - text.height)
    if _is_told_by_equations(scene, panel):
        roomier = _equation_lines(panel, equations, area.width, area.height - text.height + len(text.change))
        if sum(map(len, roomier)) >= len(panel.explanation.workings[0].sums):
            lines = roomier
            text = text._replace(change=[])

    spare_rows = area.height - text.height - ROWS_PER_EQUATION * len(lines)
    gap = 1 if lines and spare_rows > len(lines) else 0
    opening = text.move + text.approach
    canvas.lines(area, opening)
    area = area.cut_top(len(opening) + (1 if lines and spare_rows > 1 else 0))[1]
    for line in lines:
        x = area.x
        for columns in line:
            x = sums.draw_sum(canvas, x, area.y, columns) + sums.NARROWEST_GAP
        area = area.cut_top(ROWS_PER_EQUATION + gap)[1]
    canvas.lines(area, text.change + text.planning)


def _is_told_by_equations(scene: Scene, panel: Panel) -> bool:
    """Return whether the main update's equations say all that the sentence about the change would."""
    explanation = panel.explanation
    if not scene.has_come(Beat.CHANGE) or not explanation.workings:
        return False
    if not has_useful_arithmetic(explanation.workings[0]) or panel.learner.method.schedule.uses_model:
        return False
    return explanation.changed_count == 1 or bool(explanation.planning)


def _equation_lines(panel: Panel, equations: Sequence[Equation], width: int, rows: int) -> list[EquationLine]:
    """Lay out the main update's equations, as far as they fit whole. Other updates are left to the words."""
    if not equations:
        return []
    working = panel.explanation.workings[0]
    wanted = [equation for equation in equations if equation in working.sums]
    places = sums.places_to_show(working.old, working.new)
    lines = []
    for line in sums.flowed(wanted, width, max(rows, 0) // ROWS_PER_EQUATION, places):
        if sums.width(line[0]) > width:
            break
        lines.append(line)
    return lines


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
    has_diverged = bool(explanation.workings) and not explanation.workings[0].sums
    change = _lines_of(_best_sentence(sentences, width, brief), width, s.WARNING if has_diverged else s.TEXT)
    return _Paragraphs(move, approach, change, _lines_of(explanation.planning, width, s.TEXT))


def _best_sentence(sentences: Sequence[str], width: int, brief: bool) -> str:
    """Choose among wordings, which come longest first, one that takes a row or at most two."""
    one_row = [sentence for sentence in sentences if width_of(sentence) <= width]
    if one_row and (brief or len(sentences) > 2):
        return one_row[0]
    two_rows = [sentence for sentence in sentences if len(wrap(sentence, width)) <= 2]
    return two_rows[0] if two_rows and not brief else sentences[-1]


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
        action = "has no next move to use"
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
        labels = ("Average return lately: ", "Return: ")
    value = (in_prose(float(returns[-1])), s.BOLD)
    return first_that_fits(width, [[(label, s.DIM), value] for label in labels])
