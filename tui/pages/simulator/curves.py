"""The simulator's learning curves: one for each panel, in its colour."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tdlab.envs.world import Floats
from tdlab.experiments.charts import return_range
from tdlab.lab.greedy import from_start, greedy_curve
from tdlab.lab.learner import Learner
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.plot import Line, Span, draw_plot, span_of, time_span
from tdlab.tui.jobs import aside
from tdlab.tui.pages.simulator.scene import Scene
from tdlab.tui.session import LARGE


def draw_curves(canvas: Canvas, area: Rect, scene: Scene) -> None:
    lead = scene.lead.shown
    unit = "step" if lead.by_step else "episode"
    if (
        lead.method.purpose.chooses_actions
        and not lead.method.schedule.uses_model
        and scene.display.layer != "error"
    ):
        title, lines, y = "Mean reward" if lead.by_step else "Return", *_returns(scene)
    elif scene.look.truth and not lead.task.no_value:
        is_control = all(panel.shown.method.purpose.chooses_actions for panel in scene.panels)
        title = f"RMS error against the {'optimal values' if is_control else 'truth'}"
        lines, y = _errors(scene)
    else:  # with nothing to judge by, one state's estimates still show the learning
        state = scene.subject(scene.lead)
        title = f"Estimates of {scene.world.label(state)}"
        lines = [Line(*p.shown.history_of(state), p.colour, p.name) for p in scene.panels]
        y = span_of(lines)
    dotted = (
        ": earned, and dotted, what the greedy policy is worth"
        if sum(line.dotted for line in lines) > 1
        else ""
    )
    inside = canvas.rule(area, (f"{title}, by {unit}", s.BOLD), (dotted, s.DIM))
    if max(len(line.x) for line in lines if not line.dotted) < 2:
        canvas.paragraph(
            inside.inset(2).cut_top(1)[1],
            f"The curves begin when the first {unit} ends.",
            s.FAINT,
        )
    else:
        draw_plot(canvas, inside, lines, time_span(lines), y)


def _errors(scene: Scene) -> tuple[list[Line], Span]:
    lines = [Line(*p.shown.error_curve, p.colour, p.name) for p in scene.panels]
    y, most = span_of(lines), 4 * max(scene.scale, *np.nan_to_num([line.y[0] for line in lines]))
    return lines, Span(0, most) if y.high > most and any(p.shown.diverged for p in scene.panels) else y


def _greedy_curve(learner: Learner, is_large: bool) -> Iterator[tuple[Floats, Floats] | None]:
    """Each of its points is a linear solve."""
    curves, latest = greedy_curve(learner), None
    while (
        found := (yield from aside(partial(next, curves, None), latest)) if is_large else next(curves, None)
    ):
        yield (latest := found)


def _returns(scene: Scene) -> tuple[list[Line], Span]:
    """What each agent earns, beside what its greedy policy is worth, and the most that any could."""
    lead = scene.lead.shown
    lines = [Line(*p.shown.return_curve, p.colour, p.name) for p in scene.panels]
    solid = [line.y for line in lines]
    if scene.look.truth and scene.world.has_model and not lead.by_step:
        best, end = from_start(lead.task, lead.task.truth), time_span(lines).high
        solid.append(np.array([best]))
        lines.append(Line(np.array([0, end]), np.array([best, best]), s.TRUTH, "best", dotted=True))
        for panel in (panel for panel in scene.panels if panel.learner.method.purpose.chooses_actions):
            key, is_large = ("greedy", panel.index, panel.shown.steps), len(scene.world.pair_of) > LARGE
            start = partial(_greedy_curve, panel.shown, is_large)
            if worth := scene.session.find(key, start, hurry=not is_large).latest:
                lines.append(Line(*worth, panel.colour, dotted=True))
    capped = return_range(solid)
    return lines, Span(*capped) if capped else span_of([Line(y, y, 0) for y in solid])
