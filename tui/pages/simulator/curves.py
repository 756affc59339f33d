"""The simulator's learning curves: one for each panel, in that panel's colour."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.lab.greedy import from_start, greedy_curve
from tdlab.lab.learner import Learner
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import fitting, width_of
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.session.jobs import run_in_thread
from tdlab.tui.session.session import MANY_OUTCOMES
lazy from tdlab.experiments.charts import return_range
lazy from tdlab.tui.drawing.axes import Span
lazy from tdlab.tui.drawing.plot import Line, draw_plot, span_of, time_span

# When a panel has diverged, errors are shown only up to this many times their usual size.
DIVERGED_ERROR_LIMIT = 4
HEADING_MARGINS = 6


class CurveChart(NamedTuple):
    subject: str  # What the y axis measures.
    lines: list[Line]
    y_span: Span
    notes: tuple[str, ...] = ()  # Wordings of how to read the chart, longest first.


def draw_curves(canvas: Canvas, area: Rect, scene: Scene) -> None:
    """Draw the chart that best shows the panels' progress so far, under a heading."""
    chart = _choose_chart(scene)
    unit = "step" if scene.lead.shown.by_step else "episode"
    title = f"{chart.subject}, by {unit}"
    notes = [f"  {note}" for note in chart.notes]
    note = fitting(area.width - width_of(title) - HEADING_MARGINS, *notes, "")
    inside = canvas.rule(area, (title, s.BOLD), (note, s.DIM))

    most_points = max(len(line.x) for line in chart.lines if not line.dotted)
    if most_points < 2:
        _, below_blank_row = inside.inset(2).cut_top(1)
        canvas.paragraph(below_blank_row, f"The curves begin when the first {unit} ends.", s.FAINT)
    else:
        draw_plot(canvas, inside, chart.lines, time_span(chart.lines), chart.y_span)


def _choose_chart(scene: Scene) -> CurveChart:
    """Return a chart of returns for an agent that acts, or else of errors if the true values may be shown."""
    lead = scene.lead.shown
    earns_rewards = lead.method.purpose.chooses_actions and not lead.method.schedule.uses_model
    if earns_rewards and scene.display.layer != "error":
        return _return_chart(scene)
    if scene.options.shows_truth and not lead.task.no_value:
        return _error_chart(scene)
    return _estimate_chart(scene)


def _estimate_chart(scene: Scene) -> CurveChart:
    """Chart one state's estimates, which show the learning even when there is no truth to judge it by."""
    state = scene.subject(scene.lead)
    lines = [Line(*panel.shown.history_of(state), panel.colour, panel.name) for panel in scene.panels]
    return CurveChart(f"Estimates of {scene.world.label(state)}", lines, span_of(lines))


def _error_chart(scene: Scene) -> CurveChart:
    """Chart each panel's RMS error, on a scale that a diverging panel cannot flatten."""
    lines = [Line(*panel.shown.error_curve, panel.colour, panel.name) for panel in scene.panels]
    y_span = span_of(lines)
    if any(panel.shown.diverged for panel in scene.panels):
        first_errors = np.nan_to_num([line.y[0] for line in lines])
        limit = DIVERGED_ERROR_LIMIT * max(scene.scale, *first_errors)
        y_span = Span(0, min(y_span.high, limit))
    is_control = all(panel.shown.method.purpose.chooses_actions for panel in scene.panels)
    reference = "optimal values" if is_control else "truth"
    return CurveChart(f"RMS error against the {reference}", lines, y_span, ("lower is better",))


def _return_chart(scene: Scene) -> CurveChart:
    """Chart what each agent earns, beside what its greedy policy is worth and the most that any could be."""
    lead = scene.lead.shown
    lines = [Line(*panel.shown.return_curve, panel.colour, panel.name) for panel in scene.panels]
    lines_to_fit = list(lines)
    notes: tuple[str, ...] = ("smoothed; higher is better", "smoothed")

    if scene.options.shows_truth and scene.world.has_model and not lead.by_step:
        best_return = from_start(lead.task, lead.task.truth)
        times = np.array([0, time_span(lines).high])
        optimal_line = Line(times, np.full(2, best_return), s.TRUTH, "optimal", dotted=True)
        lines_to_fit.append(optimal_line)
        lines.append(optimal_line)
        for panel in scene.panels:
            if greedy_line := _greedy_line(scene, panel):
                lines.append(greedy_line)
        notes = (
            "solid: earned while exploring, smoothed.  dotted: what the greedy policy would earn",
            "solid: earned, smoothed.  dotted: if always greedy",
            "smoothed. dotted: if greedy",
            "smoothed",
        )

    capped_range = return_range([line.y for line in lines_to_fit])
    y_span = Span(*capped_range) if capped_range else span_of(lines_to_fit)
    return CurveChart("Mean reward" if lead.by_step else "Return", lines, y_span, notes)


def _greedy_line(scene: Scene, panel: Panel) -> Line | None:
    """Return the exact value of a panel's greedy policy over time, as far as it has been worked out."""
    if not panel.learner.method.purpose.chooses_actions:
        return None
    is_large = len(scene.world.pair_of) > MANY_OUTCOMES
    key = ("greedy", panel.index, panel.shown.steps)
    start_job = partial(_solve_greedy_curve, panel.shown, is_large)
    curve = scene.session.calculate(key, start_job, is_quick=not is_large).latest
    return Line(*curve, panel.colour, dotted=True) if curve else None


def _solve_greedy_curve(learner: Learner, is_large: bool) -> Iterator[tuple[Floats, Floats] | None]:
    """Yield the greedy policy's curve as it fills in.

    Each point takes a linear solve, so in a large world that is done in another thread.
    """
    solve_next_point = partial(next, greedy_curve(learner), None)
    curve = None
    while True:
        if is_large:
            curve = yield from run_in_thread(solve_next_point, curve)
        else:
            curve = solve_next_point()
        if curve is None:
            return
        yield curve
