"""One state: its estimate over time, and the updates that made it."""

from functools import partial

import numpy as np

from tdlab.lab.learner import Learner
from tdlab.lab.searching import latest_updates
from tdlab.learning.tables import Update
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Span, Spot
from tdlab.tui.drawing.maps import Window, draw_map
from tdlab.tui.drawing.numbers import brief, figure, plural
from tdlab.tui.drawing.plot import Line, draw_plot, y_axis_for
from tdlab.tui.jobs import Job
from tdlab.tui.pages.arithmetic import equation
from tdlab.tui.pages.curves import x_axis
from tdlab.tui.pages.panels import Panels
from tdlab.tui.pages.story import ARROWS, title

FEW, MANY = 12, 400  # updates to look back for: of each panel, and of one in focus


def _panels(desk: Desk) -> list[int]:
    return list(range(len(desk.lab.learners))) if desk.view.focus is None else [desk.view.focus]


def _updates(desk: Desk, panel: int) -> Job[list[Update]]:
    most, state = FEW if len(_panels(desk)) > 1 else MANY, desk.inspected
    if desk.lab.learners[panel].method.signal == "return":  # most of its returns may be skipped ones
        most = max(most, 8 * FEW)
    return desk.find((panel, state, most), partial(latest_updates, desk.lab.learners[panel], state, most))


def _rows(desk: Desk, job: Job[list[Update]]) -> list[Update]:
    """Skipped returns get lines of their own only where a panel has the page to itself."""
    updates = job.latest or []
    return updates if len(_panels(desk)) == 1 else [update for update in updates if update.trace][:FEW]


def listed_updates(desk: Desk) -> list[tuple[int, Update]]:
    """Panel and update, in the order that the cursor goes through them."""
    return [(panel, update) for panel in _panels(desk) for update in _rows(desk, _updates(desk, panel))]


def draw_state_map(canvas: Canvas, area: Rect, desk: Desk) -> Rect:
    """A small map for choosing the state, at the left of `area`. Returns the rest."""
    world, state = desk.lab.world, desk.inspected
    _, rows, columns = world.layout.cells.shape
    room, height = area.width // 3, max(area.height - 1, 1)
    cell_width = min(room, 18) if world.layout.is_list else max(2, min(room // columns, 9))
    cell_height = 1 if world.layout.is_list else max(1, min(height // rows, cell_width // 3))
    window = Window.around(world.layout, state, room, height, cell_width, cell_height)
    left, rest = area.cut_left(max(window.width, len(world.label(state)) + 11) + 2)
    inside = canvas.rule(left, ("State ", s.BOLD), (world.label(state), s.CHOSEN | s.BOLD))
    drawn = Panels(desk).agent(window, desk.lead).content
    if (cell := window.cell_of(state)) is not None:
        drawn.styles[cell] = s.CHOSEN | s.BOLD
    draw_map(canvas, inside.x + 1, inside.y, window, drawn)
    canvas.divider(rest.x, rest.y, rest.bottom)
    return rest.cut_left(1)[1]


def draw_inspector(canvas: Canvas, area: Rect, desk: Desk) -> None:
    panels = _panels(desk)
    top, bottom = area.cut_top(max(area.height * 3 // 8, 5))
    _draw_history(canvas, draw_state_map(canvas, top, desk), desk)
    first = 0
    for order, panel in enumerate(panels):
        place, bottom = bottom.cut_top(bottom.height // (len(panels) - order))
        job = _updates(desk, panel)
        _draw_updates(canvas, place, desk, panel, job, first)
        first += len(_rows(desk, job))


def _draw_history(canvas: Canvas, area: Rect, desk: Desk) -> None:
    state, lead, lines = desk.inspected, desk.lead, []
    for index, learner in enumerate(desk.lab.learners):
        x, y = learner.history_of(state)
        lines.append(Line(x, y, s.series(index), str(index + 1)))
    axis, truth = x_axis(lines), lead.task.truth[state]
    heading: list[Span] = [(f"Estimate by {'step' if lead.by_step else 'episode'}", s.BOLD)]
    if desk.view.truth and desk.lab.world.modelled:
        lines.insert(0, Line(np.array([axis.low, axis.high]), np.array([truth, truth]), s.TEXT, dotted=True))
        heading.append(
            (
                f"  ··· {'optimal' if lead.method.control else 'true'} value {figure(truth, missing='none')}",
                s.TEXT,
            )
        )
    draw_plot(canvas, canvas.rule(area, *heading), lines, axis, y_axis_for(lines))


def _draw_updates(
    canvas: Canvas, area: Rect, desk: Desk, panel: int, job: Job[list[Update]], first: int
) -> None:
    learner, state, updates = desk.lab.learners[panel], desk.inspected, _rows(desk, job)
    value = f"{'max Q' if learner.method.control else 'V'} {figure(learner.values[state])}"
    facts = f"  {value}  {plural(int(learner.visits[state]), 'visit')}"
    if learner.method.signal == "return" and not learner.method.control:
        facts += (
            f"  {plural(int(learner.memory.tables.counts[learner.entries_of(state)].sum()), 'return')} used"
        )
    body = canvas.rule(
        area, (f"{panel + 1} {title(learner.spec)}", s.series(panel) | s.BOLD), (facts, s.TEXT)
    ).inset(1)
    canvas.spots.append(Spot(area._replace(height=1), "0" if desk.view.focus is not None else str(panel + 1)))
    if learner.caveat:
        body = canvas.paragraph(body, learner.caveat, s.BAD)
    for extra in (_action_values(learner, state), _returns(learner, job.latest or [], body.width)):
        if extra and body.height > (1 if extra[0][0].startswith("returns") else 0):
            canvas.lines(body, [extra])
            body = body.cut_top(1)[1]
    if not updates:
        canvas.paragraph(body, "No update yet." if job.done else "Looking back...", s.DIM)
        return
    cursor = desk.view.cursor - first
    skip = max(0, cursor - body.height + 1) if cursor < len(updates) else 0
    digits = len(str(updates[0].step))
    for y, (row, update) in zip(range(body.y, body.bottom), list(enumerate(updates))[skip:], strict=False):
        if update.trace == 0:
            words, style = (
                f"return {figure(update.target)} at t={update.time} skipped: not the first visit",
                s.DIM,
            )
        else:
            words, style = equation(learner, update), s.TEXT
            words += f"   {_source(learner, update)}" if len(words) + digits + 24 < body.width else ""
        chosen = row == cursor
        spans = [
            ("▸ " if chosen else "  ", s.KEY),
            (f"step {update.step:<{digits}}", s.KEY | s.BOLD if chosen else s.DIM),
        ]
        canvas.spans(body.x, y, [*spans, (f"  {words}", style)], body.right)
        canvas.spots.append(Spot(Rect(body.x, y, body.width, 1), row=first + row))


def _source(learner: Learner, update: Update) -> str:
    """What the number in the update is."""
    return {
        "return": f"G from t={update.time}",
        "λ-return": f"Gλ from t={update.time}",
        "n-step": f"G from t={update.time}",
        "error": "target R + γV′",
        "trace": "α × δ × z",
    }.get(learner.method.signal, "")


def _action_values(learner: Learner, state: int) -> list[Span]:
    if not learner.method.control:
        return []
    world = learner.setup.world
    pairs, q = world.pairs(state), learner.q
    names = (ARROWS.get(name, name + " ") for name in map(world.action_name, pairs))
    return [
        (f"{name}{figure(q[pair])}  ", s.BOLD | s.KEY if q[pair] == q[pairs].max() else s.TEXT)
        for name, pair in zip(names, pairs, strict=True)
    ]


def _returns(learner: Learner, updates: list[Update], width: int) -> list[Span]:
    """MC's list of returns, newest first, as far as it fits."""
    if learner.method.signal != "return" or not updates:
        return []
    used = [(f"{brief(round(update.target, 3))} ", s.BOLD) for update in updates if update.trace]
    every = [
        (f"({brief(round(u.target, 3))}) ", s.DIM)
        if not u.trace
        else (f"{brief(round(u.target, 3))} ", s.BOLD)
        for u in updates
    ]
    spans: list[Span] = [("returns, newest first (skipped): ", s.DIM), *every]
    if len(used) == len(every) or sum(len(text) for text, _ in spans) > width - 3:
        spans = [("returns used, newest first: ", s.DIM), *used]
    more = len(used) < learner.memory.tables.counts[sorted({update.entry for update in updates})].sum()
    while len(spans) > 1 and sum(len(text) for text, _ in spans) > width - 3:
        more = bool(spans.pop())
    return [*spans, ("...", s.DIM)] if more else spans
