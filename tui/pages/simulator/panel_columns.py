"""What panels that stand side by side share: a column each, with a title above and errors below."""

from tdlab.envs.world import Ints, World
from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import statistic
from tdlab.tui.pages.simulator import maps
from tdlab.tui.pages.simulator.headings import draw_title
from tdlab.tui.pages.simulator.policy_captions import first_fitting
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.wording import kind_words
lazy from tdlab.tui.pages.simulator.weights import (
    BEST_FIT_INK,
    FIXED_POINT_INK,
)

TEXT_ROWS = 3  # A panel's title, its features and its errors take a row each.
COLUMN_GAP = 2


def nonterminal_states(world: World) -> Ints:
    """Return the states that have estimates, from left to right."""
    cells = world.layout.cells[0].ravel()
    states: Ints = cells[(cells >= 0) & world.nonterminal[cells]]
    return states


def panel_column(area: Rect, slot: int, count: int) -> Rect:
    """Return one of `count` equal columns, each of which has a gap at its right."""
    start = area.width * slot // count
    stop = area.width * (slot + 1) // count - COLUMN_GAP
    return area._replace(x=area.x + start, width=max(stop - start, 1))


def draw_panel_text(canvas: Canvas, area: Rect, scene: Scene, panel: Panel) -> Rect:
    """Write a panel's title and features at the top and its errors at the bottom. Return the rows between."""
    draw_title(canvas, area, scene, panel, kinds=False)
    features, body = area.cut_top(1)[1].cut_top(1)
    canvas.lines(features, [[(fitting(area.width, *kind_words(panel.learner)), s.TEXT)]])
    body, errors = body.cut_bottom(1)
    canvas.lines(errors, [_error_line(scene, panel, area.width)])
    scene.spotlight.mark_title(features, panel)
    scene.spotlight.mark(errors, Part.ESTIMATES, panel)
    return body


def _error_line(scene: Scene, panel: Panel, width: int) -> list[Run]:
    """Return a panel's error, and then the errors at its limits, in the colours that those are drawn in."""
    learner = panel.shown
    best_fit, fixed_point = scene.limits(panel)
    long_limits: list[Run] = []
    short_limits: list[Run] = []
    if fixed_point and not learner.diverged:
        if fixed_point.stable:
            error = statistic(round(learner.error_of(fixed_point.values), 6))
            long_limits.append((f"  fixed point {error}", FIXED_POINT_INK))
            short_limits.append((f"  fixed pt {error}", FIXED_POINT_INK))
        else:
            long_limits.append(("  will diverge", s.WARNING))
            short_limits.append(("  diverges", s.WARNING))
    if best_fit:
        error = statistic(round(learner.error_of(best_fit.values), 6))
        long_limits.append((f"  best possible {error}", BEST_FIT_INK))
        short_limits.append((f"  at best {error}", BEST_FIT_INK))

    ink = s.WARNING | s.BOLD if learner.diverged else s.DIM
    wordings = maps.error_figures(scene, panel)[:2]
    long_error = wordings[0], ink
    short_error = wordings[-1], ink
    choices = []
    for count in range(len(long_limits), -1, -1):
        choices.append([long_error, *long_limits[:count]])
        choices.append([short_error, *long_limits[:count]])
        choices.append([short_error, *short_limits[:count]])
    return first_fitting(width, *choices)
