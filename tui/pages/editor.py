"""The map editor: the map beside its true values, which follow each edit."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from tdlab.envs.description import Grid
from tdlab.envs.grid import ARROWS as TYPED_ARROWS
from tdlab.envs.grid import end_reward
from tdlab.envs.world import Layout
from tdlab.errors import InputError
from tdlab.learning.task import Task
from tdlab.tui.desk import Desk
from tdlab.tui.draft import BRUSHES, Draft, setup_of
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot, fitting
from tdlab.tui.drawing.maps import Content, Window, centred, draw_map, heat_content
from tdlab.tui.drawing.numbers import brief, figure
from tdlab.tui.pages.charts import flow
from tdlab.tui.pages.story import ARROWS

_DRAWN = str.maketrans(TYPED_ARROWS, "".join(ARROWS.values()))
AT_ONCE = 2500  # cells; a larger map is solved after its edit has been drawn


@lru_cache(maxsize=2)
def _layout(rows: int, columns: int) -> Layout:
    return Layout(np.arange(rows * columns).reshape(1, rows, columns))


def _solving(grid: Grid) -> Iterator[Task | str]:
    if len(grid.map.split()) > AT_ONCE:
        yield "Solving..."
    try:
        task = setup_of(grid).task()
        _ = task.truth  # so that solving it counts as this job's work
        yield task
    except InputError as error:
        yield str(error)


def draw_editor(canvas: Canvas, area: Rect, desk: Desk) -> None:
    draft = desk.draft
    assert draft
    cells, grid = draft.cells, draft.grid
    rows, columns = len(cells), len(cells[0])
    facts = f"  {rows}×{columns}  step {brief(grid.step)}  slip {brief(grid.slip)}  γ {brief(grid.gamma)}"
    inside = canvas.rule(
        area, (f"Editing {grid.name}", s.BOLD), (facts, s.TEXT), ("  not saved" * draft.unsaved, s.KEY)
    )
    inside = _draw_brushes(canvas, inside.inset(1), draft)
    left, right = inside.cut_left(inside.width // 2)
    width, height = left.width - 2, left.height - 1
    cell_width = max(2, min(width // columns, 14))
    cell_height = max(1, min(height // rows, (cell_width + 1) * 2 // 5))
    cursor = draft.row * columns + draft.column
    window = Window.around(_layout(rows, columns), cursor, width, height, cell_width, cell_height)
    canvas.write(left.x, left.y, f"map, at s{cursor}", s.DIM, left.right)
    draw_map(canvas, left.x, left.y + 1, window, _painted(draft, window, cursor))

    task = desk.find(grid, lambda: _solving(grid), patient=True).latest
    if not isinstance(task, Task):
        canvas.paragraph(right, task or "Solving...", s.KEY)
        return
    reading = f"  s{cursor} {figure(task.truth[cursor], missing='none')}" if task.world.live[cursor] else ""
    policy = grid.policy.replace(":epsilon=", " ε ")
    canvas.write(
        right.x,
        right.y,
        fitting(right.width, f"true value, policy {policy}{reading}", f"true value{reading}"),
        s.DIM,
    )
    content = heat_content(window, task.truth, task.world.live, task.scale, missing="none")
    if (cell := window.cell_of(cursor)) is not None:
        content.styles[cell] = s.CHOSEN | s.BOLD
    draw_map(canvas, right.x, right.y + 1, window, content)


def _draw_brushes(canvas: Canvas, area: Rect, draft: Draft) -> Rect:
    """Each with the key that paints it. A click picks one for the mouse."""
    brushes = [*BRUSHES.items(), ("$", "reward"), *((arrow, "") for arrow in TYPED_ARROWS)]
    brush = draft.brush if draft.brush in dict(brushes) else "$"
    items = [
        [(key, s.KEY | s.BOLD | s.REVERSE * (key == brush)), (f" {word}".rstrip(), s.TEXT)]
        for key, word in brushes
    ]
    lines = flow([*items, [("policy", s.TEXT)]], area.width, gap=1 + (area.width > 84))
    for y, line in enumerate(lines, area.y):
        x = area.x
        for text, style in line:
            if style & s.BOLD:
                canvas.spots.append(
                    Spot(Rect(x, y, 1 + len(dict(brushes)[text]), 1), "$" if text == "$" else f"brush {text}")
                )
            x = canvas.write(x, y, text, style, area.right)
    return area.cut_top(len(lines) + (area.height > 12))[1]


def _painted(draft: Draft, window: Window, cursor: int) -> Content:
    cells, arrows = draft.grid.map.split(), draft.grid.arrows.split()
    texts, styles = [], []
    for state in window.states.tolist():
        cell, reward = cells[state], end_reward(cells[state], draft.grid.goal)
        ways = arrows[state].strip(".#").translate(_DRAWN) if arrows and cell in ".S" else ""
        texts.append(
            centred(
                "#" * window.inner_width if cell == "#" else cell.strip(".") + ways or "·", window.inner_width
            )
            if reward is None
            else centred(cell, window.inner_width)
        )
        paper = (
            s.WALL
            if cell == "#"
            else s.PERIL
            if cell in "HC" or (reward or 0) < 0
            else s.FLOOR
            if reward is None
            else s.PRIZE
        )
        styles.append(s.CHOSEN | s.BOLD if state == cursor else paper | s.BOLD)
    return Content(np.array(styles), texts)
