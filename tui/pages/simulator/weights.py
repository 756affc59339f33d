"""A panel's weights as bars, beside the best that they could be and where they will settle."""

import numpy as np

from tdlab.exact.fixed_points import Fit
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import brief, figure
from tdlab.tui.drawing.plot import draw_signed_bars
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.words import plural

BEST, SETTLES = s.DIM, s.TEXT  # plain, as the truth is


def limits_drawn(scene: Scene, panel: Panel) -> list[tuple[Fit, int]]:
    """The one that the panel is heading for comes first."""
    best, settled = scene.limits(panel)
    return [*([(settled, SETTLES)] if settled and settled.stable else []), *([(best, BEST)] if best else [])]


def draw_weights(canvas: Canvas, area: Rect, scene: Scene, panel: Panel) -> None:
    """A caption, and bars in the rows under it."""
    weights, change = panel.shown.weights, panel.marks.weight_change
    if weights is None:
        count = int(scene.world.nonterminal.sum())
        words = f"a table: {plural(count, 'estimate')}", "a table"
        canvas.write(area.x, area.y, fitting(area.width, *words), s.FAINT)
        return
    moved = np.zeros(len(weights), np.bool_) if change is None else np.abs(change) > 0
    name = plural(len(weights), "weight")
    captions = [name, "weights"]
    if change is not None and moved.any():
        most = int(np.nanargmax(np.abs(change)))
        news = f"w{most + 1} {'▲' if change[most] > 0 else '▼'} {figure(weights[most], 2)}"
        captions = [f"{name}: {news}", news, *captions]
    end = canvas.write(area.x, area.y, fitting(area.width, *captions), s.DIM)

    bars, limits = area.cut_top(1)[1], limits_drawn(scene, panel)
    known = np.concatenate([weights, *(fit.weights for fit, _ in limits), [0.0]])
    low, high = float(np.nanmin(known)), float(np.nanmax(known))
    if low == high:
        canvas.write(bars.x, bars.y, "diverged" if np.isnan(weights).any() else "all 0 so far", s.FAINT)
        return
    labels = [brief(float(f"{edge:.2g}")) for edge in (high, low)]
    margin = max(4, *map(len, labels)) + 1 if area.width - 5 >= len(weights) or area.width > 30 else 0
    if margin and bars.height > 1:
        canvas.write(bars.x, bars.y, labels[0].rjust(margin - 1), s.FAINT)
        canvas.write(bars.x, bars.bottom - 1, labels[1].rjust(margin - 1), s.FAINT)
    bars = bars.cut_left(margin)[1]
    pitch = min(bars.width // len(weights), 8)
    if pitch:
        limits = limits[: 0 if pitch < 3 else 1 if pitch < 5 else 2]
        which, within = np.divmod(np.arange(pitch * len(weights)), pitch)
        thick = max(1, pitch - len(limits) - (1 if pitch > 2 else 0))
    else:  # more weights than columns: each column shows the largest of its own, or one that has just moved
        parts = np.array_split(np.arange(len(weights)), max(bars.width, 1))
        rank = np.nan_to_num(np.abs(weights)) + moved * 1e18
        which, limits, thick = np.array([part[rank[part].argmax()] for part in parts]), [], 1
        within = 0 * which
    key: list[Run] = [(f"  {s.TRUTH_BAR}{'best' if ink == BEST else 'fixed pt'}", ink) for _, ink in limits]
    if key and end + length_of(key) > area.right:  # the bars must be named, before the news
        canvas.fill(area.cut_top(1)[0])
        end = canvas.write(area.x, area.y, fitting(area.width - length_of(key), *captions, "w"), s.DIM)
    canvas.spans(end, area.y, key, area.right)
    heights = np.where(within < thick, weights[which], np.nan)
    inks = np.where(moved[which], s.CREDIT, s.series(panel.index))
    for place, (fit, ink) in enumerate(limits, thick):
        heights, inks = (
            np.where(within == place, fit.weights[which], heights),
            np.where(within == place, ink, inks),
        )
    draw_signed_bars(canvas, bars, heights, inks, low, high, thin=(within >= thick))
