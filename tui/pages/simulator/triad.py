"""Which of the deadly triad's three causes a panel has (Sutton and Barto, section 11.3)."""

from typing import NamedTuple

from tdlab.lab.learner import Learner
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.pages.simulator.scene import Panel, Scene

HEADINGS = ("shares w", "bootstraps", "off-policy")
DIVERGED: Run = ("has diverged", s.WARNING | s.BOLD)
DIVERGES: Run = ("will diverge", s.WARNING | s.BOLD)
STABLE: Run = ("is stable", s.TEXT)
STABLE_BY_CORRECTION = (
    "is stable: a gradient term corrects it",
    "stable: gradient term",
    STABLE[0],
)


class Causes(NamedTuple):
    function_approximation: bool
    bootstrapping: bool | None  # It is None for a user's method, which does not say.
    off_policy: bool


def shows_triad(scene: Scene) -> bool:
    """Return whether the lab has features and a behaviour policy, so that all three causes could meet."""
    return scene.has_features and scene.lead.learner.task.behaviour is not None


def causes_of(learner: Learner) -> Causes:
    """Return which causes a learner has.

    Without the ratio ρ, a learner evaluates the policy that it follows, which is on-policy learning.
    """
    method = learner.method
    bootstraps = not method.schedule.learns_from_returns and learner.spec.settings.get("lambda") != 1
    return Causes(
        function_approximation=learner.weights is not None,
        bootstrapping=bootstraps if method.is_built_in else None,
        off_policy=learner.corrects or method.schedule.uses_model,
    )


def answer(is_present: bool | None) -> Run:
    """Say whether a cause is present."""
    if is_present is None:
        return "?", s.DIM
    return ("yes", s.BOLD) if is_present else ("no", s.DIM)


def causes_in_words(panel: Panel) -> list[Run]:
    """Return each cause by name, with a yes or a no."""
    runs: list[Run] = []
    for heading, is_present in zip(HEADINGS, causes_of(panel.learner), strict=True):
        runs += [(f"{heading}: ", s.DIM), answer(is_present), ("  ", s.TEXT)]
    return runs


def outlook(scene: Scene, panel: Panel) -> Run | None:
    """Return DIVERGED, DIVERGES or STABLE, or None if that is not known or the truth is hidden."""
    if panel.shown.diverged:
        return DIVERGED
    if not scene.look.truth:
        return None
    _, fixed_point = scene.limits(panel)
    if fixed_point and not fixed_point.stable:
        return DIVERGES
    lacks_a_cause = panel.learner.method.is_built_in and not all(causes_of(panel.learner))
    return STABLE if fixed_point or lacks_a_cause else None


def outlook_in_words(scene: Scene, panel: Panel, width: int) -> Run:
    """Return a panel's outlook, with the reason if a correction keeps it stable despite all three causes."""
    verdict = outlook(scene, panel)
    is_corrected = "correction" in panel.learner.method.summary
    if verdict == STABLE and is_corrected and all(causes_of(panel.learner)):
        return fitting(width, *STABLE_BY_CORRECTION), s.TEXT
    return verdict or ("", s.TEXT)
