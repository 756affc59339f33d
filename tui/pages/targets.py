"""The page that shows what each method would aim at from one state, over all the ways an episode can go."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats
from tdlab.exact import targets as exact_targets
from tdlab.lab.learner import Learner
from tdlab.tui.actions.tuning import tune_fallback
from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.pages.selecting import CHOOSE_STATE, AboutAState
from tdlab.tui.panel_names import method_colour, panel_colours, panel_names
from tdlab.tui.session.jobs import run_in_thread
lazy from tdlab.tui.drawing.histograms import Sample, draw_samples

type Moments = tuple[float, float]  # A mean and a variance.

# The methods whose targets are shown, in order. Each histogram is in its method's colour.
METHODS = ("mc", "td0", "nstep", "tdlambda")


class _ExactAnswers(NamedTuple):
    """What the model says about the targets. Each list has an item for each of METHODS."""

    true_values: Floats
    moments: list[Moments]
    on_policy_moments: list[Moments]


def _moments(targets: exact_targets.Targets, n: int, lam: float) -> list[Moments]:
    """Return the mean and variance of the full return, and of the one-step, n-step and λ-returns."""
    return [
        targets.return_moments(),
        targets.n_step_moments(1),
        targets.n_step_moments(n),
        targets.lambda_moments(lam),
    ]


def _sample_targets(learner: Learner, state: int, n: int, lam: float) -> Iterator[list[Sample] | None]:
    """Yield a growing sample of each method's targets from a state, with their exact means and variances."""
    # These are read now, because the learner may move on while the other thread works.
    targets = learner.targets_from(state)
    task = learner.task
    is_corrected = learner.corrects
    is_control = learner.method.purpose.chooses_actions

    def solve() -> _ExactAnswers:
        # A control method is judged by the values of the policy that it follows, exploration included.
        truth = exact.evaluate(targets.world, targets.policy, targets.gamma) if is_control else task.truth
        on_policy_moments = _moments(replace(targets, behaviour=None), n, lam)
        moments = _moments(targets, n, lam) if is_corrected else on_policy_moments
        return _ExactAnswers(truth, moments, on_policy_moments)

    answers = yield from run_in_thread(solve, None)
    labels = ["MC", "TD(0)", f"{n}-step", f"λ={setting(lam)}"]
    for values_by_method in targets.sample(n, lam, answers.true_values):
        samples = []
        for index, method in enumerate(METHODS):
            mean, variance = answers.moments[index]
            _, on_policy_variance = answers.on_policy_moments[index]
            sample = Sample(
                label=labels[index],
                style=method_colour(method),
                values=np.zeros(0) if values_by_method is None else values_by_method[index],
                truth=float(answers.true_values[state]),
                mean=mean,
                variance=variance,
                warning="" if math.isfinite(mean) else "no finite return",
                on_policy_variance=on_policy_variance if is_corrected else None,
            )
            samples.append(sample)
        yield samples


def _explanation(learner: Learner) -> str:
    """Return a sentence that says where the bias and variance of a learner's targets come from."""
    if learner.corrects:
        return "Each is V + ρ×(target − V). ρ adds no bias, but a product of many adds variance."
    if learner.task.behaviour:
        return "With no ρ these are the behaviour's targets, so they miss π's true value."
    return "Bias comes from trusting a wrong V, and variance from chance."


class Targets(AboutAState):
    """Histograms of four methods' targets from the chosen state, with their bias and variance."""

    TITLE = "Targets"
    FOOTER = "left n l"
    WIDE_FOOTER = "tab space"
    KEYS = [CHOOSE_STATE]  # noqa: RUF012

    def tune(self, name: str, up: bool) -> bool:
        return tune_fallback(self.session, name, up)

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        session = self.session
        lead = session.lead
        inside = self._draw_heading(canvas, area)
        if not session.lab.world.has_model:
            message = "Targets are worked out from a world's table, and this one has none."
            canvas.paragraph(inside.inset(1), message)
            return
        if lead.diverged:
            message = "These estimates have diverged, so they give no targets."
            canvas.paragraph(inside.inset(1), message, s.WARNING)
            return

        if inside.height >= sizes.MIN_ROWS_FOR_TARGETS_NOTE or lead.task.behaviour:
            note_row, inside = inside.cut_top(1)
            note = _explanation(lead)
            longer_note = f"{note} The figures are exact; the bars are sampled."
            canvas.write(note_row.x + 1, note_row.y, fitting(note_row.width - 2, longer_note, note), s.DIM)

        state = session.inspected
        n = int(session.parameter("n"))
        lam = float(session.parameter("lambda"))
        job = session.calculate(
            (session.lead_index, state, n, lam), partial(_sample_targets, lead, state, n, lam)
        )
        if job.latest:
            draw_samples(canvas, inside, job.latest, show_truth=session.options.shows_truth)
        else:
            canvas.paragraph(inside.inset(1), "Working...", s.DIM)

    def _draw_heading(self, canvas: Canvas, area: Rect) -> Rect:
        """Name the state, and the panel whose estimates the targets use. Return the area below."""
        session = self.session
        specs = session.lab.now.specs
        return canvas.rule(
            area,
            ("Targets from ", s.BOLD),
            (session.lab.world.label(session.inspected), s.on(s.CHOSEN) | s.BOLD),
            (": what each method aims at, using the V of ", s.TEXT),
            (panel_names(specs)[session.lead_index], panel_colours(specs)[session.lead_index] | s.BOLD),
        )
