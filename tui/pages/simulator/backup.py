"""Draws the episode's latest moves in a row, and under them each method's backup diagram.

A backup diagram marks the visits that this step updated, and those that are still waiting for an update.
"""

from collections.abc import Sequence
from typing import NamedTuple

from tdlab.envs.world import World
from tdlab.explain.explanation import ARROWS, Explanation, Visit
from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import clip, fitting, width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.pages.simulator import agent_columns
from tdlab.tui.pages.simulator.outcome import gists
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.session.animation import Beat
from tdlab.tui.wording import join_what_fits, move_words, reached

LEARNS = "●"
WAITS = "○"
SKIPPED = "×"
CUT = "/"
ANY_ACTION = "▸"

ROWS_FOR_ONE_DIAGRAM = 2  # a trajectory, and one method's marks under it
WIDEST_TRAJECTORY = 70  # If it were wider, the words at its right would be far from a short one.
WIDTH_FOR_REWARDS = 60  # A narrower trajectory shows more visits in place of their rewards.
WIDTH_FOR_GIST = 32  # a few words on what a method did
GAP = 2
LONGEST_STATE_NAME = 12
LONGEST_ACTION_NAME = 8
FAINTEST_CREDIT = 6  # as a level of styles.GLOW

DIAGRAM_KEY: dict[str, list[Run]] = {
    "cut": [(CUT, s.WARNING | s.BOLD), (" cut by ρ=0", s.DIM)],
    "credited": [(LEARNS, s.CREDIT), (" gets credit", s.DIM)],
    "waiting": [(WAITS, s.CREDIT_TEXT), (" waiting", s.DIM)],
    "skipped": [(SKIPPED, s.DIM), (" repeat visit", s.DIM)],
}
NO_CHANGE_KEY: list[Run] = [(LEARNS, s.DIM), (" credit is 0", s.DIM)]
ZERO_WEIGHT_KEY: list[Run] = [(CUT, s.WARNING | s.BOLD), (" W (product of ρ) is 0", s.DIM)]


class Trajectory(NamedTuple):
    """The latest moves of an episode as one row of text. Columns count from the start of that text."""

    runs: list[Run]
    columns: dict[int, int]  # the column of each visit's state, by the time of the visit
    end_column: int  # the column of the state that was reached


def rows_needed(panels: Sequence[Panel]) -> int:
    """Return the rows that the diagrams take. Control panels can use a few more rows, with or without one."""
    if agent_columns.each_has_an_agent(panels):
        return agent_columns.EXTRA_ROWS
    return len(group_by_trajectory(panels)) + len(panels)


def group_by_trajectory(panels: Sequence[Panel]) -> list[list[Panel]]:
    """Group the panels that see the same moves: all prediction methods, and each control method alone."""
    predicting = [panel for panel in panels if not panel.learner.method.purpose.chooses_actions]
    groups = [[panel] for panel in panels if panel.learner.method.purpose.chooses_actions]
    return [predicting, *groups] if predicting else groups


def name_style(panel: Panel) -> int:
    return panel.colour | s.BOLD


def name_width(scene: Scene) -> int:
    """Return the width of a column of the panels' names, with the gap after it."""
    return max(width_of(panel.name) for panel in scene.panels) + GAP


def draw_backups(canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel]) -> None:
    """Draw each trajectory, and under it a row for each method: its name, its diagram, and what it did."""
    body = area.cut_left(name_width(scene))[1]
    words_width = max(WIDTH_FOR_GIST, area.width // 3)
    diagram, words = body.cut_left(min(body.width - words_width - GAP, WIDEST_TRAJECTORY))
    words = words.cut_left(GAP)[1]
    groups = group_by_trajectory(panels)
    with_reward = scene.has_come(Beat.REWARD)

    y = area.y
    for group in groups:
        explanation = group[0].explanation
        trajectory = _write_trajectory(scene.world, explanation, diagram.width, with_reward)
        if all(panel.learner.method.schedule.uses_model for panel in group):
            canvas.write(
                body.x, y, "It plans from the world's rules, not from experience.", s.DIM, body.right
            )
        else:
            canvas.write(area.x, y, fitting(body.x - area.x - 1, "path", ""), s.DIM)
            canvas.spans(diagram.x, y, trajectory.runs, diagram.right)
            if len(groups) > 1:  # The heading has room for only one agent's move.
                remark = move_words(scene.world, explanation, words.width, with_reward)
            else:
                remark = _key_to_marks(group, words.width)
            canvas.spans(words.x, y, remark, words.right)
        path_row = Rect(area.x, y, area.width, 1)
        y += 1

        for panel in group:
            scene.spotlight.mark(path_row, Part.DIAGRAM, panel)
            scene.spotlight.mark(path_row._replace(y=y), Part.DIAGRAM, panel)
            canvas.write(area.x, y, panel.name, name_style(panel))
            canvas.click_targets.append(ClickTarget(Rect(area.x, y, area.width, 1), str(panel.index + 1)))
            if scene.has_come(Beat.TARGET) and not panel.learner.method.schedule.uses_model:
                _draw_diagram(canvas, diagram.x, y, trajectory, panel)
            if scene.has_come(Beat.FLOW):
                canvas.write(words.x, y, fitting(words.width, *gists(panel)))
            y += 1


def _has_no_effect(panel: Panel) -> bool:
    """Return whether the step's updates have been revealed, and left every estimate as it was."""
    return panel.shown is panel.learner and not panel.explanation.changed_count


def _key_to_marks(panels: Sequence[Panel], width: int) -> list[Run]:
    """Return the meanings of the marks that these panels' diagrams have."""
    standings = {
        "credited with 0" if visit.standing == "credited" and _has_no_effect(panel) else visit.standing
        for panel in panels
        for visit in panel.explanation.visits
    }
    key = DIAGRAM_KEY | {"credited with 0": NO_CHANGE_KEY}
    if all(panel.learner.method.schedule.waits_for_episode for panel in panels):
        key = key | {"cut": ZERO_WEIGHT_KEY}
    return join_what_fits([runs for standing, runs in key.items() if standing in standings], width)


def _write_trajectory(world: World, explanation: Explanation, width: int, with_reward: bool) -> Trajectory:
    """Write as many of the latest visits as fit, after a count of the earlier ones."""
    *earlier_visits, latest = explanation.visits
    destination = clip(reached(world, explanation), LONGEST_STATE_NAME)
    runs_by_time = {latest.time: _write_latest_visit(world, latest, with_reward)}
    used = length_of(runs_by_time[latest.time]) + width_of(destination)
    for visit in reversed(earlier_visits):
        visit_runs = _write_earlier_visit(world, visit, is_compact=width < WIDTH_FOR_REWARDS)
        used += length_of(visit_runs)
        if used + len(_count_of_earlier(visit.time)) > width:
            break
        runs_by_time[visit.time] = visit_runs

    runs = [(_count_of_earlier(min(runs_by_time)), s.FAINT)]
    columns = {}
    for time, visit_runs in sorted(runs_by_time.items()):
        state_name, _ = visit_runs[0]
        columns[time] = length_of(runs) + _middle_of(state_name)
        runs += visit_runs
    end_column = length_of(runs) + _middle_of(destination)
    return Trajectory([*runs, (destination, s.on(s.AGENT) | s.BOLD)], columns, end_column)


def _count_of_earlier(count: int) -> str:
    return f"{count:,} earlier  " if count else ""


def _middle_of(text: str) -> int:
    return (width_of(text) - 1) // 2


def _write_latest_visit(world: World, visit: Visit, with_reward: bool) -> list[Run]:
    return [
        (clip(world.label(visit.state), LONGEST_STATE_NAME), s.CREDIT_TEXT | s.BOLD),
        (f" {_write_action(world, visit)}", s.BOLD),
        *_write_ratio(visit, s.CREDIT_TEXT),
        (_write_reward(visit, with_reward), s.REWARD | s.BOLD),
    ]


def _write_earlier_visit(world: World, visit: Visit, is_compact: bool) -> list[Run]:
    state = (clip(world.label(visit.state), LONGEST_STATE_NAME), s.DIM)
    action = _write_action(world, visit)
    ratio = _write_ratio(visit, s.DIM)
    if not is_compact:
        return [state, (f" {action}", s.FAINT), *ratio, (_write_reward(visit, visit.reward != 0), s.FAINT)]
    if len(action) > 1:
        action = ANY_ACTION
    if action.isalnum():  # It would otherwise read as part of the state's name.
        action = f":{action}"
    return [state, (action, s.FAINT), *ratio, (_write_reward(visit, is_shown=False), s.FAINT)]


def _write_action(world: World, visit: Visit) -> str:
    if visit.action in ARROWS:
        return ARROWS[visit.action]
    if visit.action and len(world.actions) > 1:
        return clip(visit.action, LONGEST_ACTION_NAME)
    return ANY_ACTION


def _write_ratio(visit: Visit, style: int) -> list[Run]:
    """Write the visit's importance sampling ratio, if it has one."""
    if visit.ratio is None:
        return []
    ratio = brief(float(f"{visit.ratio:.2g}"))
    return [(f" ρ={ratio}", s.WARNING | s.BOLD if visit.ratio == 0 else style)]


def _write_reward(visit: Visit, is_shown: bool) -> str:
    """Write a visit's reward if it is to be shown, and the gap before the next visit."""
    has_ratio = visit.ratio is not None
    if not is_shown:
        return "  " if has_ratio else " "
    reward = brief(float(f"{visit.reward:.3g}"), sign=True)
    return f" R={reward}  " if has_ratio else f" {reward}  "


def _draw_diagram(canvas: Canvas, x: int, y: int, trajectory: Trajectory, panel: Panel) -> None:
    """Mark each visit under its place in the trajectory, with arrows that run back to the updated ones."""
    visits = panel.explanation.visits
    all_credited = panel.explanation.credited
    credited = all_credited[: panel.reach + 1]
    waiting = [visit for visit in visits if visit.standing == "waiting"]
    if panel.learner.method.schedule.waits_for_episode:  # The return has yet to run back to these.
        waiting += all_credited[panel.reach + 1 :]
    end = x + trajectory.end_column

    def is_in_view(visit: Visit) -> bool:
        return visit.time in trajectory.columns

    def column_of(visit: Visit) -> int:
        return x + trajectory.columns.get(visit.time, 0)

    if waiting:
        start = min(map(column_of, waiting))
        canvas.write(start, y, "┄" * (end - start + 1), s.FAINT)

    arrows_start = end
    for visit in credited:
        length = arrows_start - column_of(visit)
        if length > 0:
            head = f"{LEARNS}◂" if is_in_view(visit) else "◂"
            style = s.DIM if _has_no_effect(panel) else _credit_style(visit.share)
            canvas.write(column_of(visit), y, head.ljust(length, "─")[:length], style)
        arrows_start = column_of(visit)
    if credited or panel.marks.sources:
        canvas.write(end, y, "╯", (s.AGENT if panel.marks.sources else s.CREDIT) | s.BOLD)

    for visit in filter(is_in_view, waiting):
        canvas.write(column_of(visit), y, WAITS, s.CREDIT_TEXT | s.BOLD)
    if panel.reach < 0:
        return
    cut = [visit for visit in visits if visit.standing == "cut"]
    for visit in cut:
        if is_in_view(visit) or visit is cut[-1]:
            canvas.write(column_of(visit), y, CUT, s.WARNING | s.BOLD)
    for visit in filter(is_in_view, visits):
        if visit.standing == "skipped" and column_of(visit) >= arrows_start:
            canvas.write(column_of(visit), y, SKIPPED, s.DIM)


def _credit_style(share: float) -> int:
    """Return a violet that is brighter for a larger share of the step's error."""
    if share >= 1:
        return s.CREDIT | s.BOLD
    return (s.GLOW + max(FAINTEST_CREDIT, round(s.LEVELS * share))) | s.BOLD
