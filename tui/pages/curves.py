"""The simulator's learning curves: one for each panel, in its colour."""

import math
from functools import partial

import numpy as np

from tdlab.experiments.charts import return_range
from tdlab.lab.greedy import from_start, greedy_curve
from tdlab.lab.learner import Learner
from tdlab.learning.loop import AT_EPISODE, AT_STEP, EARNED, ERROR
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Span
from tdlab.tui.drawing.numbers import figure, statistic
from tdlab.tui.drawing.plot import Axis, Line, draw_plot, y_axis_for


def draw_error_curves(canvas: Canvas, area: Rect, desk: Desk) -> None:
    learners = desk.shown
    unit = "step" if learners[0].by_step else "episode"
    if not desk.view.truth:
        canvas.paragraph(
            canvas.rule(area, ("RMS error", s.BOLD)).inset(1), "Hidden with the truth: t shows it.", s.DIM
        )
        return
    errors = [learner.rms for learner in learners]
    figures = [
        figure(round(error, 6), missing="diverged" if learner.diverged else "none")
        for learner, error in zip(learners, errors, strict=True)
    ]
    inside = canvas.rule(area, *heading(area.width, (f"RMS error by {unit}", "RMS error"), desk, figures))
    if all(math.isnan(error) for error in errors) and (why := learners[0].task.no_value):
        canvas.paragraph(inside.inset(1), why[0].upper() + why[1:] + ".", s.DIM)
        return
    lines = [
        _line(learner, error, i) for i, (learner, error) in enumerate(zip(learners, errors, strict=True))
    ]
    y = y_axis_for(lines)
    if y.high > 4 * max(desk.lead.task.scale, *np.nan_to_num([line.y[0] for line in lines if len(line.y)])):
        y = Axis.over(0, 4 * desk.lead.task.scale) if any(x.diverged for x in learners) else y
    draw_plot(canvas, inside, lines, x_axis(lines), y)


def draw_return_curves(canvas: Canvas, area: Rect, desk: Desk) -> None:
    """What each agent earns, beside what its greedy policy is worth, and the most that any could."""
    lead, truth, lines, figures = (
        desk.shown[desk.lead_index],
        desk.view.truth and desk.lab.world.modelled,
        [],
        [],
    )
    for index, learner in enumerate(desk.shown):
        lines.append(earned := _earned(learner, index))
        figures.append(statistic(earned.y[-1]) if len(earned.y) else "none yet")
        if truth and learner.method.control and not learner.by_step:
            x, y = (
                desk.find(("greedy", index, learner.steps), partial(greedy_curve, learner), hurry=True).latest
                or (earned.x[:0],) * 2
            )
            lines.append(Line(x, y, s.series(index), dotted=True))
            if learner.episodes and len(y):
                worth = "loops" if np.isnan(y[-1]) else statistic(y[-1])
                figures[-1] += f"{', greedy' if area.width > 40 * len(desk.shown) - 10 else ''} ··{worth}"
    x_range, best = x_axis(lines), from_start(lead.task, lead.task.truth)
    solid = [line.y for line in lines if not line.dotted] + [np.array([best] * truth)]
    y_range = return_range(solid)
    y_axis = y_axis_for([Line(y, y, 0) for y in solid])
    titles: tuple[str, ...] = ("Mean reward by step",) if lead.by_step else ("Return by episode",)
    if truth and not lead.by_step:
        lines.insert(0, Line(np.array([0, x_range.high]), np.array([best, best]), s.TEXT, dotted=True))
        top = f"best {statistic(best)}"
        titles = (f"Return by episode ({top})", f"Return ({top})")
    inside = canvas.rule(area, *heading(area.width, titles, desk, figures))
    draw_plot(canvas, inside, lines, x_range, Axis.over(*y_range) if y_range else y_axis)


def _earned(learner: Learner, index: int) -> Line:
    """The mean over the latest tenth, and at least ten, since single episodes are all noise."""
    x, total = learner.figures[:, AT_STEP if learner.by_step else AT_EPISODE], learner.figures[:, EARNED]
    since = np.minimum(np.searchsorted(x, np.minimum(0.9 * x, x - 10)), np.arange(len(x)) - 1)[1:]
    return Line(x[1:], (total[1:] - total[since]) / (x[1:] - x[since]), s.series(index), str(index + 1))


def x_axis(lines: list[Line]) -> Axis:
    return Axis.over(0, max([10.0, *(float(line.x[-1]) for line in lines if len(line.x))]), ticks=5)


def heading(width: int, titles: tuple[str, ...], desk: Desk, figures: list[str]) -> list[Span]:
    """A title, then each learner's figure: by name if there is room, else by number."""
    named = [f"  {learner.method.title} {text}" for learner, text in zip(desk.shown, figures, strict=True)]
    numbered = [f"  {index}: {text}" for index, text in enumerate(figures, 1)]
    alike = len({learner.method for learner in desk.shown}) < len(figures)
    options = [*([] if alike else [(titles[0], named)]), *((title, numbered) for title in titles)]
    title, parts = next((o for o in options if len(o[0]) + sum(map(len, o[1])) + 3 <= width), options[-1])
    return [(title, s.BOLD), *((text, s.series(index)) for index, text in enumerate(parts))]


def _line(learner: Learner, error: float, index: int) -> Line:
    figures = learner.figures
    x, y = figures[:, AT_STEP if learner.by_step else AT_EPISODE], figures[:, ERROR]
    now = learner.steps if learner.by_step else learner.episodes
    if not len(x) or now > x[-1]:
        x, y = np.append(x, now), np.append(y, error)
    return Line(x, y, s.series(index), str(index + 1))
