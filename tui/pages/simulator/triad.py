"""Which of the deadly triad's three causes a panel has (Sutton and Barto, section 11.3)."""

from enum import Enum
from typing import NamedTuple

from tdlab.lab.learner import Learner
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run
from tdlab.tui.pages.simulator.scene import Panel, Scene

# For each cause, the words for a method that has it and for one that does not.
CAUSE_WORDS = (("shares w", "has a table"), ("bootstraps", "does not bootstrap"), ("off-policy", "on-policy"))
WHY_IT_DIVERGES = "w grows on average"
# The true values on the screen are π's, which a method that has no ratio does not approach.
ON_POLICY_NOTES = ("With no ρ, it learns b's values, not π's.", "No ρ: learns b's values.")


class Outlook(Enum):
    """Where a method's estimates are heading, with the words for one method and for several."""

    DIVERGED = "has diverged", "have diverged", s.WARNING | s.BOLD
    DIVERGES = "will diverge", "will diverge", s.WARNING | s.BOLD
    STABLE = "is stable", "are stable", s.TEXT

    def __init__(self, singular: str, plural: str, style: int) -> None:
        self.singular = singular
        self.plural = plural
        self.style = style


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


def outlook(scene: Scene, panel: Panel) -> Outlook | None:
    """Return a panel's outlook, or None if that is not known or is hidden."""
    if scene.hides_verdicts:
        return None
    if panel.shown.diverged:
        return Outlook.DIVERGED
    if not scene.options.shows_truth:
        return None
    # A diagram has few states, so this is quick. Worked out in slices, it would be missing from some frames.
    fixed_point = panel.learner.fixed_point
    if fixed_point and not fixed_point.stable:
        return Outlook.DIVERGES
    lacks_a_cause = panel.learner.method.is_built_in and not all(causes_of(panel.learner))
    return Outlook.STABLE if fixed_point or lacks_a_cause else None


def outlook_in_words(scene: Scene, panel: Panel) -> list[list[Run]]:
    """Return ways to give a panel's outlook and the reason for it, longest first.

    If the outlook is not known, they give only its causes.
    """
    verdict = outlook(scene, panel)
    causes = list(zip(causes_of(panel.learner), CAUSE_WORDS, strict=True))
    missing = [without for is_present, (_, without) in causes if is_present is False]
    if verdict is Outlook.STABLE and missing:
        reasons = missing
    elif verdict is Outlook.STABLE and panel.learner.method.has_gradient_correction:
        reasons = ["a gradient term corrects it"]
    else:
        known = [(is_present, words) for is_present, words in causes if is_present is not None]
        reasons = [present if is_present else absent for is_present, (present, absent) in known]
    reason = ", ".join(reasons)
    brief = [(verdict.singular, verdict.style), (f": {reason}", s.DIM)] if verdict else [(reason, s.DIM)]
    if verdict is Outlook.DIVERGES:
        return [[(f"{verdict.singular}: {WHY_IT_DIVERGES}", verdict.style), (f" ({reason})", s.DIM)], brief]
    if not causes_of(panel.learner).off_policy:
        return [[*brief, (f". {note}", s.DIM)] for note in ON_POLICY_NOTES] + [brief]
    return [brief]
