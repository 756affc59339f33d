"""What each method would aim at from one state, over all the ways that an episode can go on."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats
from tdlab.exact import targets as kinds
from tdlab.lab.learner import Learner
from tdlab.tui.actions.tuning import turn_dial
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.charts import Sample, draw_samples
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.jobs import aside
from tdlab.tui.pages.selecting import CHOOSE_STATE, AboutAState
from tdlab.tui.panel_names import panel_colours

Moments = tuple[float, float]  # mean and variance


def _samples(learner: Learner, state: int, n: int, lam: float) -> Iterator[list[Sample] | None]:
    targets, task, corrected = learner.targets_from(state), learner.task, learner.corrects
    acts, labels = learner.method.purpose.chooses_actions, ["MC", "TD(0)", f"{n}-step", f"λ={setting(lam)}"]

    def solve() -> tuple[Floats, list[Moments], list[Moments]]:
        # For control, the values of the policy that it follows, exploring and all.
        truth = exact.evaluate(targets.world, targets.policy, targets.gamma) if acts else task.truth
        on_policy = _moments(replace(targets, behaviour=None), n, lam)
        return truth, on_policy, _moments(targets, n, lam) if corrected else on_policy

    truth, on_policy, moments = yield from aside(solve, None)
    for drawn in targets.sample(n, lam, truth):
        rows = np.zeros((4, 0)) if drawn is None else drawn
        yield [
            Sample(
                label,
                s.DIM,
                row,
                float(truth[state]),
                mean,
                variance,
                "" if math.isfinite(mean) else "no finite return",
                plain[1] if corrected else None,
            )
            for label, row, (mean, variance), plain in zip(labels, rows, moments, on_policy, strict=True)
        ]


def _moments(targets: kinds.Targets, n: int, lam: float) -> list[Moments]:
    one_step, n_step = targets.n_step_moments(1), targets.n_step_moments(n)
    return [targets.return_moments(), one_step, n_step, targets.lambda_moments(lam)]


class Targets(AboutAState):
    TITLE = "Targets"
    FOOTER = "escape left tab n l i space"
    KEYS = [CHOOSE_STATE]  # noqa: RUF012

    def tune(self, name: str, up: bool) -> bool:
        return turn_dial(self.session, name, up)

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        session = self.session
        lead, state = session.lead, session.inspected
        name, whose = session.lab.world.label(state), f"{session.lead_index + 1} {lead.method.title}"
        inside = canvas.rule(
            area,
            ("Targets from ", s.BOLD),
            (name, s.on(s.CHOSEN) | s.BOLD),
            (" under the V of ", s.TEXT),
            (whose, panel_colours(session.lab.now.specs)[session.lead_index] | s.BOLD),
        )
        if not session.lab.world.has_model:
            canvas.paragraph(
                inside.inset(1), "Targets are worked out from a world's table, and this one has none.", s.TEXT
            )
            return
        if lead.diverged:
            canvas.paragraph(
                inside.inset(1), "These estimates have diverged, so they give no targets.", s.WARNING
            )
            return
        n, lam = int(session.dial("n")), float(session.dial("lambda"))
        samples = session.find(
            (session.lead_index, state, n, lam), partial(_samples, lead, state, n, lam)
        ).latest
        # A row that the four histograms cannot use; or one that they must give up.
        if (inside.height - 8) % 4 or inside.height > 24 or lead.task.behaviour:
            note, inside = inside.cut_top(1)
            words = "Bias comes from trusting a wrong V, and variance from chance."
            if lead.corrects:
                words = "Each is V + ρ×(target − V). ρ adds no bias, but a product of many adds variance."
            elif lead.task.behaviour:
                words = "With no ρ these are the behaviour's targets, so they miss π's true value."
            longer = f"{words} The figures are exact; the bars are sampled."
            canvas.write(note.x + 1, note.y, fitting(note.width - 2, longer, words), s.DIM)
        if samples:
            draw_samples(canvas, inside, samples, truth=session.look.truth)
        else:
            canvas.paragraph(inside.inset(1), "Working...", s.DIM)
