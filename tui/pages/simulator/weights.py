"""A panel's weights, as numbers or as bars beside their best fit and their fixed point."""

from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.exact.fixed_points import Fit
from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import NOTHING, brief, figure
from tdlab.tui.drawing.tile_numbers import tile_number
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.words import plural
lazy from tdlab.tui.drawing.bars import draw_signed_bars

BEST_FIT_INK = s.DIM
FIXED_POINT_INK = s.TEXT
AXIS_WIDTH = 5
ALWAYS_AXIS_WIDTH = 31  # From this width, the bars have an axis even if some weights must share a column.
WIDEST_PITCH = 8
PITCH_PER_LIMIT = 2  # Each limit's thin bar is drawn only if a weight has this many more columns.
MOST_WEIGHTS_LISTED = 12
WEIGHT_WIDTH = 5
OLD_AND_NEW_WIDTH = 2 * WEIGHT_WIDTH + len(" → ")


class Limit(NamedTuple):
    """Weights that a panel's own are compared with."""

    name: str
    fit: Fit
    ink: int


def limits_drawn(scene: Scene, panel: Panel) -> list[Limit]:
    """Return a panel's fixed point and best fit, where they exist. The one it is heading for is first."""
    best_fit, fixed_point = scene.limits(panel)
    limits = []
    if fixed_point and fixed_point.stable and not panel.shown.diverged:
        limits.append(Limit("fixed pt", fixed_point, FIXED_POINT_INK))
    if best_fit:
        limits.append(Limit("best", best_fit, BEST_FIT_INK))
    return limits


def changed_weights(panel: Panel, count: int) -> Flags:
    """Return whether each of a panel's weights has just moved."""
    change = panel.marks.weight_change
    return np.zeros(count, np.bool_) if change is None else np.abs(change) > NOTHING


def old_and_new_weight(panel: Panel) -> list[Run]:
    """Return a panel's only weight, after its old value if it has just moved."""
    weights = panel.shown.weights
    if weights is None:
        return [("none".center(OLD_AND_NEW_WIDTH), s.DIM)]
    change = panel.marks.weight_change
    new = tile_number(weights[0], WEIGHT_WIDTH, 2)
    old = new if change is None else tile_number(weights[0] - change[0], WEIGHT_WIDTH, 2)
    if old == new:
        return [(" " * (OLD_AND_NEW_WIDTH - WEIGHT_WIDTH) + new, s.TEXT)]
    return [(f"{old:>{WEIGHT_WIDTH}} → ", s.TEXT), (new, s.CREDIT_TEXT | s.BOLD)]


def weights_in_words(panel: Panel) -> list[list[Run]]:
    """Return ways to write a panel's weights, longest first. The last is empty."""
    weights = panel.shown.weights
    if weights is None or len(weights) > MOST_WEIGHTS_LISTED:
        return [[]]
    is_changed = changed_weights(panel, len(weights))
    name = "w =" if len(weights) == 1 else f"w1 to w{len(weights)}:"
    choices = []
    for width, decimals in ((6, 2), (4, 1)):
        runs: list[Run] = [(name, s.DIM)]
        for weight, has_moved in zip(weights.tolist(), is_changed, strict=True):
            style = s.CREDIT_TEXT | s.BOLD if has_moved else s.TEXT
            runs.append((f" {tile_number(weight, width, decimals)}", style))
        choices.append([*runs, ("  ", s.TEXT)])
    return [*choices, []]


def draw_weights(canvas: Canvas, area: Rect, scene: Scene, panel: Panel) -> None:
    """Draw a caption, and in the rows under it a bar for each weight, which points down if it is negative."""
    scene.spotlight.mark(area, Part.WEIGHTS, panel)
    weights = panel.shown.weights
    if weights is None:
        estimates = plural(int(scene.world.nonterminal.sum()), "estimate")
        canvas.write(area.x, area.y, fitting(area.width, f"a table: {estimates}", "a table"), s.FAINT)
        return
    caption, bars = area.cut_top(1)
    has_axis = area.width >= min(len(weights) + AXIS_WIDTH, ALWAYS_AXIS_WIDTH)
    usual_pitch = min((area.width - AXIS_WIDTH * has_axis) // len(weights), WIDEST_PITCH)
    limits = _limits_that_fit(limits_drawn(scene, panel), usual_pitch)
    numbers = np.concatenate([weights, *(limit.fit.weights for limit in limits), [0.0]])
    low = float(np.nanmin(numbers))
    high = float(np.nanmax(numbers))
    if low == high:
        _draw_caption(canvas, caption, panel, weights, [])
        canvas.write(bars.x, bars.y, "diverged" if np.isnan(weights).any() else "all 0 so far", s.FAINT)
        return
    if has_axis:
        bars = _draw_axis(canvas, bars, low, high)
    pitch = min(bars.width // len(weights), WIDEST_PITCH)
    limits = _limits_that_fit(limits, pitch)  # Long labels may have widened the axis.
    _draw_caption(canvas, caption, panel, weights, limits)

    is_changed = changed_weights(panel, len(weights))
    if pitch:
        weight_of_column, offset = np.divmod(np.arange(pitch * len(weights)), pitch)
    else:
        weight_of_column = _representatives(weights, is_changed, max(bars.width, 1))
        offset = np.zeros_like(weight_of_column)
    gutter = 1 if pitch > 1 else 0
    thickness = max(1, pitch - len(limits) - gutter)
    heights = np.where(offset < thickness, weights[weight_of_column], np.nan)
    inks = np.where(is_changed[weight_of_column], s.CREDIT, panel.colour)
    for limit_offset, limit in enumerate(limits, thickness):
        heights[offset == limit_offset] = limit.fit.weights
        inks[offset == limit_offset] = limit.ink
    draw_signed_bars(canvas, bars, heights, inks, low, high, thin=offset >= thickness)


def _limits_that_fit(limits: list[Limit], pitch: int) -> list[Limit]:
    return limits[: max(0, pitch - 1) // PITCH_PER_LIMIT]


def _draw_caption(canvas: Canvas, area: Rect, panel: Panel, weights: Floats, limits: list[Limit]) -> None:
    """Count the weights, say which moved most if there is room, and name the limits' thin bars."""
    name = plural(len(weights), "weight")
    captions = [name, "weights", "w"]
    change = panel.marks.weight_change
    if change is not None and changed_weights(panel, len(weights)).any():
        index = int(np.nanargmax(np.abs(change)))
        news = f"w{index + 1} {'rose' if change[index] > 0 else 'fell'} to {figure(weights[index], 2)}"
        captions = [f"{name}: {news}", *captions]
    key: list[Run] = [(f"  {s.TRUTH_BAR}{limit.name}", limit.ink) for limit in limits]
    canvas.lines(area, [[(fitting(area.width - length_of(key), *captions), s.DIM), *key]])


def _draw_axis(canvas: Canvas, area: Rect, low: float, high: float) -> Rect:
    """Label the top and the bottom of the bars, and return the area that is left for them."""
    top_label = brief(float(f"{high:.2g}"))
    bottom_label = brief(float(f"{low:.2g}"))
    width = max(AXIS_WIDTH - 1, len(top_label), len(bottom_label))
    if area.height > 1:
        canvas.write(area.x, area.y, top_label.rjust(width), s.FAINT)
        canvas.write(area.x, area.bottom - 1, bottom_label.rjust(width), s.FAINT)
    return area.cut_left(width + 1)[1]


def _representatives(weights: Floats, is_changed: Flags, columns: int) -> Ints:
    """Choose a weight for each column to show: the largest of its share, preferring one that just moved."""
    sizes = np.nan_to_num(np.abs(weights))
    chosen = []
    for share in np.array_split(np.arange(len(weights)), columns):
        candidates = share[is_changed[share]] if is_changed[share].any() else share
        chosen.append(candidates[sizes[candidates].argmax()])
    return np.array(chosen)
