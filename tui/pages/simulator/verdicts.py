"""A line for each method of the user's own: whether it has failed, or differs from its twin."""

import numpy as np

from tdlab.lab.twins import differing_pairs
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import fitting, wrap
from tdlab.tui.drawing.numbers import figure
from tdlab.tui.drawing.sums import places_to_show
from tdlab.tui.pages.simulator.maps import DIFFERS
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.wording import short_name
from tdlab.words import plural


def draw_verdicts(canvas: Canvas, area: Rect, scene: Scene) -> Rect:
    """Along the bottom. Returns what is left above them."""
    for panel in reversed([panel for panel in scene.panels if not panel.learner.method.is_built_in]):
        if failure := panel.shown.failure:
            message = failure.message
            if scene.is_for_students:
                message = f"{panel.learner.method.title} has stopped with an error at step {failure.step:,}."
            lines, ink = wrap(message, area.width)[:3], s.WARNING | s.BOLD
        else:
            ways, ink = _comparison(scene, panel)
            lines = [fitting(area.width, *ways)]
        area, place = area.cut_bottom(len(lines))
        canvas.lines(place, [[(line, ink)] for line in lines])
    return area


def _comparison(scene: Scene, panel: Panel) -> tuple[list[str], int]:
    """Longest first."""
    own, name, twin = panel.shown, panel.learner.method.title, scene.twin(panel)
    if not twin:
        return [f"{name} has no twin to be held against. M adds a built-in method."], s.DIM
    other, states = short_name(twin.learner.spec), int(scene.differing(panel).sum())
    if not states:
        return [f"{name} agrees with {other} at this step."], s.DIM
    pairs = np.flatnonzero(differing_pairs(own, twin.shown))
    here = pairs[scene.world.state_of[pairs] == scene.subject(panel)]
    pair = int(here[0] if len(here) else pairs[0])
    ours, theirs = float(own.q[pair]), float(twin.shown.q[pair])
    places = places_to_show(ours, theirs)
    example = f"{own.name_of(pair)} is {figure(ours, places)}, not {figure(theirs, places)}."
    settings = twin.learner.spec.settings
    unlike = [option.symbol for option, value in own.spec.chosen if settings.get(option.name, value) != value]
    cause = f" Their {unlike[0] or 'settings'} differs." if unlike else ""
    head = f"{DIFFERS} {name} differs from {other}"
    whole = f"{head} in {plural(states, 'state')}: {example}{cause}"
    return [
        f"{whole} Press ! for the first difference.",
        whole,
        f"{head}: {example}{cause}",
        f"{DIFFERS} {example}",
    ], s.WARNING | s.BOLD
