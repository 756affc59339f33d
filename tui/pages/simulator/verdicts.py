"""Reports on each method that the user wrote: whether it has failed, or differs from a built-in one."""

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

MAX_ERROR_LINES = 3
ALERT = s.WARNING | s.BOLD


def draw_verdicts(canvas: Canvas, area: Rect, scene: Scene) -> Rect:
    """Draw the reports along the bottom of the area, and return what is left above them."""
    user_panels = [panel for panel in scene.panels if not panel.learner.method.is_built_in]
    for panel in reversed(user_panels):
        lines, style = _verdict(scene, panel, area.width)
        area, place = area.cut_bottom(len(lines))
        if panel.shown.failure or not scene.hides_verdicts:
            canvas.lines(place, [[(line, style)] for line in lines])
    return area


def _verdict(scene: Scene, panel: Panel, width: int) -> tuple[list[str], int]:
    """Return the lines of the report on a user's method, and their style."""
    name = panel.learner.method.title
    if failure := panel.shown.failure:
        message = failure.message
        if scene.is_for_students:  # The message may quote the teacher's code.
            message = f"{name} has stopped with an error at step {failure.step:,}."
        return wrap(message, width)[:MAX_ERROR_LINES], ALERT

    reference = scene.twin(panel)
    if not reference:
        return [fitting(width, f"Press M to add a built-in method to compare {name} with.")], s.DIM
    if not scene.differing(panel).any():
        agreement = f"{name} agrees with {short_name(reference.learner.spec)} at this step."
        return [fitting(width, agreement)], s.DIM
    return [fitting(width, *_describe_difference(scene, panel, reference))], ALERT


def _describe_difference(scene: Scene, panel: Panel, reference: Panel) -> list[str]:
    """Say how a user's method differs from the built-in one, longest first."""
    example = _example_of_difference(scene, panel, reference)
    cause = _differing_setting(panel, reference)
    states = plural(int(scene.differing(panel).sum()), "state")
    opening = f"{DIFFERS} {panel.learner.method.title} differs from {short_name(reference.learner.spec)}"
    in_full = f"{opening} in {states}: {example}{cause}"
    return [
        f"{in_full} Press ! for the first difference.",
        in_full,
        f"{opening}: {example}{cause}",
        f"{DIFFERS} {example}",
    ]


def _example_of_difference(scene: Scene, panel: Panel, reference: Panel) -> str:
    """Quote one estimate that differs, if possible in the state that is selected or was just left."""
    pairs = np.flatnonzero(differing_pairs(panel.shown, reference.shown))
    pairs_in_subject = pairs[scene.world.state_of[pairs] == scene.subject(panel)]
    pair = int(pairs_in_subject[0] if len(pairs_in_subject) else pairs[0])
    actual = float(panel.shown.q[pair])
    expected = float(reference.shown.q[pair])
    places = places_to_show(actual, expected)
    return f"{panel.shown.name_of(pair)} is {figure(actual, places)}, not {figure(expected, places)}."


def _differing_setting(panel: Panel, reference: Panel) -> str:
    """Return a sentence that names a setting in which the two methods differ, or "" if there is none."""
    reference_settings = reference.learner.spec.settings
    for option, value in panel.shown.spec.chosen:
        if reference_settings.get(option.name, value) != value:
            return f" Their {option.symbol} differs." if option.symbol else " Their settings differ."
    return ""
