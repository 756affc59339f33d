"""Explains the latest step under the maps: where the agent went, and what each method changed and how."""

import math
from collections.abc import Sequence

from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import fitting, wrap
from tdlab.tui.drawing.sums import ROWS_PER_EQUATION
from tdlab.tui.pages.polls import choice_lines
from tdlab.tui.pages.simulator import agent_columns, backup
from tdlab.tui.pages.simulator.beats import draw_beat, narrated_panel
from tdlab.tui.pages.simulator.columns import has_old_signals
from tdlab.tui.pages.simulator.corridor import is_line
from tdlab.tui.pages.simulator.opening import draw_opening
from tdlab.tui.pages.simulator.outcome import describe_changes, gists
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.pages.simulator.working import draw_workings
from tdlab.tui.questions import answer_box
from tdlab.tui.session.animation import Beat
from tdlab.tui.wording import join_what_fits, move_words

WIDTH_FOR_MOVE = 44  # The legend leaves this much of the heading for the agent's move.
HEADING_MARGINS = 7  # the line and the spaces around the title and the legend


def draw_below(canvas: Canvas, area: Rect, scene: Scene, placement: Placement) -> None:
    if not scene.lead.explanation.visits:
        draw_opening(canvas, area, scene)
        scene.spotlight.mark(area, Part.WORLD)
        return
    heading, body = area.cut_top(1)
    if area.width >= sizes.WIDE:
        body = body.inset(1)

    panels = _panels_by_priority(scene)
    _draw_heading(canvas, heading, scene, panels, _legend(scene, placement))
    scene.spotlight.mark(heading, Part.DIAGRAM)
    scene.spotlight.mark(heading, Part.WORLD)
    if scene.hidden:
        _draw_question(canvas, body, scene)
        return
    if scene.held:
        draw_beat(canvas, heading, scene)

    if agent_columns.each_has_an_agent(panels):
        rest = _draw_lone_backup(canvas, body, scene, panels)
        agent_columns.draw_columns(canvas, rest, scene, panels, placement.columns, has_diagram=rest != body)
    else:
        rest = _draw_overview(canvas, body, scene, sorted(panels, key=lambda panel: panel.index))
        draw_workings(canvas, rest, scene, panels)


def _panels_by_priority(scene: Scene) -> list[Panel]:
    """Return the panels to explain, starting with the one whose arithmetic most deserves the room."""
    if scene.hidden and (guess := scene.session.modes.guess):
        question = guess.question
        return [scene.panels[question.panel]]
    if scene.display.zoomed:
        return [scene.lead]
    if scene.held:
        narrated = narrated_panel(scene)
        return [narrated, *(panel for panel in scene.worked if panel is not narrated)]
    return scene.worked


def _draw_heading(
    canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel], legend: Sequence[list[Run]]
) -> None:
    """Draw a line with the legend at its right. Its title is the agent's move, if there is just one."""
    width = area.width - HEADING_MARGINS
    has_one_agent = len(backup.group_by_trajectory(panels)) == 1
    only_plans = all(panel.learner.method.schedule.uses_model for panel in panels)
    if has_one_agent and not only_plans:
        legend_runs = join_what_fits(legend, width - WIDTH_FOR_MOVE)
        title = move_words(scene.world, panels[0].explanation, width - length_of(legend_runs))
    else:
        title = [("This step", s.BOLD)]
        legend_runs = join_what_fits(legend, width - length_of(title))

    canvas.rule(area, *title)
    if legend_runs and area.height:
        padded = [(" ", s.TEXT), *legend_runs, (" ", s.TEXT)]
        canvas.spans(area.right - 1 - length_of(padded), area.y, padded)


def _legend(scene: Scene, placement: Placement) -> list[list[Run]]:
    """Return the meanings of the marks on the maps, the most needed first."""
    if scene.hidden:
        return []
    has_traces = any(panel.explanation.signal.kind == "credit" for panel in scene.panels)
    has_sweeps = any(panel.learner.method.schedule.uses_model for panel in scene.panels)
    # These change many estimates at once, some by too little to be marked.
    marks_only_some = has_traces or has_sweeps or scene.has_features
    items = [[(s.UPDATED * 2, s.CREDIT), (" main change" if marks_only_some else " updated", s.DIM)]]
    map_marks_target = placement.marks_sources and any(panel.marks.sources for panel in scene.panels)
    line_marks_target = is_line(scene.world) and any(_marks_targets(panel) for panel in scene.panels)
    if has_sweeps:
        items.append([(s.BORROWED * 2, s.AGENT), (" used in the sum", s.DIM)])
    elif map_marks_target or line_marks_target:
        items.append([(s.BORROWED * 2, s.AGENT), (" in target", s.DIM)])
    if placement.has_bars and scene.options.shows_truth and scene.world.has_model:
        items.append([(s.TRUTH_BAR, s.TRUTH), (" true value", s.DIM)])
    if is_line(scene.world) and any(map(has_old_signals, scene.panels)):
        items.append([("grey δ", s.FAINT), (" old", s.DIM)])
    items.append([("@", s.on(s.AGENT) | s.BOLD), (" agent", s.DIM)])
    if any(panel.signal.waiting is not None and panel.signal.waiting.any() for panel in scene.panels):
        items.append(backup.DIAGRAM_KEY["waiting"])
    if scene.world.groups:
        items.append([("=a", s.TEXT), (" look alike", s.DIM)])
    return items


def _draw_lone_backup(canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel]) -> Rect:
    """Draw a backup diagram if one control method has the only trajectory. Return the room that is left."""
    has_one_trajectory = len(panels) == 1 and not panels[0].learner.method.schedule.uses_model
    spare_rows = area.height - backup.ROWS_FOR_ONE_DIAGRAM
    if not has_one_trajectory or spare_rows < agent_columns.rows_for_whole_step(panels[0]):
        return area
    backup.draw_backups(canvas, area, scene, panels)
    return area.cut_top(backup.ROWS_FOR_ONE_DIAGRAM)[1]


def _marks_targets(panel: Panel) -> bool:
    """Return whether a panel in a line of states shows in white the estimate that its target used."""
    method = panel.learner.method
    return not (method.schedule.learns_from_returns or method.estimates.are_per_action)


def _draw_overview(canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel]) -> Rect:
    """Show what each method did, in the fullest form that fits. Return the room left for the arithmetic."""
    rows_beside_equations = area.height - ROWS_PER_EQUATION
    gists_per_row = max(1, area.width // (backup.name_width(scene) + backup.WIDTH_FOR_GIST))
    rows_for_gists = math.ceil(len(panels) / gists_per_row)

    if rows_beside_equations >= backup.rows_needed(panels):
        rows = backup.rows_needed(panels)
        backup.draw_backups(canvas, area, scene, panels)
    elif rows_beside_equations >= len(panels):
        rows = len(panels)
        _draw_sentences(canvas, area, scene, panels)
    elif rows_beside_equations >= rows_for_gists:
        rows = rows_for_gists
        _draw_gists(canvas, area, scene, panels, gists_per_row)
    elif rows_beside_equations >= 0 and (len(panels) == 1 or _is_arithmetic_asked_for(scene)):
        return area
    elif area.height >= len(panels):
        rows = area.height
        _draw_sentences(canvas, area, scene, panels)
    else:
        rows = area.height
        _draw_gists(canvas, area, scene, panels, math.ceil(len(panels) / max(rows, 1)))

    # Equations take their rows in pairs, so an odd row is free to be a gap. So is one of many.
    spare_rows = area.height - rows
    has_gap = spare_rows % ROWS_PER_EQUATION or spare_rows > ROWS_PER_EQUATION * len(panels)
    return area.cut_top(rows + (1 if has_gap else 0))[1]


def _is_arithmetic_asked_for(scene: Scene) -> bool:
    """Return whether a lesson, a slow step or the user's choice points to one method's arithmetic."""
    has_chosen = scene.options.focus is not None or scene.options.selected is not None
    return scene.guidance is not None or scene.held or has_chosen


def _draw_sentences(canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel]) -> None:
    """Give each method a row, with a sentence on what it changed."""
    text_area = area.cut_left(backup.name_width(scene))[1]
    for y, panel in enumerate(panels, area.y):
        canvas.write(area.x, y, panel.name, backup.name_style(panel))
        scene.spotlight.mark(Rect(area.x, y, area.width, 1), Part.DIAGRAM, panel)
        canvas.click_targets.append(ClickTarget(Rect(area.x, y, area.width, 1), str(panel.index + 1)))
        if scene.has_come(Beat.CHANGE):
            canvas.write(text_area.x, y, fitting(text_area.width, *describe_changes(panel)))
        elif scene.has_come(Beat.FLOW):
            canvas.write(text_area.x, y, f"It {panel.explanation.who.gist}.", s.TEXT, area.right)


def _draw_gists(canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel], per_row: int) -> None:
    """Say in a few words what each method did, with several methods on a row."""
    width = (area.width + 1) // per_row
    for position, panel in enumerate(panels):
        row, column = divmod(position, per_row)
        cell = Rect(area.x + column * width, area.y + row, width - 1, min(1, area.height - row))
        runs = [(panel.name, backup.name_style(panel))]
        if scene.has_come(Beat.FLOW):
            gist = fitting(cell.width - length_of(runs) - 1, *gists(panel))
            runs.append((f" {gist}", s.TEXT))
        canvas.lines(cell, [runs])
        scene.spotlight.mark(cell, Part.DIAGRAM, panel)
        canvas.click_targets.append(ClickTarget(cell, str(panel.index + 1)))


def _draw_question(canvas: Canvas, area: Rect, scene: Scene) -> None:
    """Draw the question that is asked while a step's updates are hidden."""
    guess = scene.session.modes.guess
    assert guess
    question = guess.question
    prompt: list[Run] = [(question.prompt + " ", s.BOLD)]
    if question.choices:
        details = choice_lines(question, area.width, guess.typed)
    else:
        details = [[(line, s.TEXT)] for line in wrap(question.given, area.width)]
        if not (scene.audience or scene.session.open_poll):  # A class types on a line of its own.
            prompt.append(answer_box(guess.typed))
    if area.height > len(details) + 2:
        area = area.cut_top(1)[1]
    canvas.lines(area, [prompt, *details])
