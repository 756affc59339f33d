"""What each method would aim at from one state, over all the ways that an episode can go on."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from tdlab.lab.learner import Learner
from tdlab.learning import exact
from tdlab.learning import targets as kinds
from tdlab.tui.actions.tuning import turn_dial
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.charts import Sample, draw_samples
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.pages.selecting import CHOOSE_STATE, AboutAState


def _samples(learner: Learner, state: int, n: int, lam: float) -> Iterator[list[Sample] | None]:
    world, gamma, policy = learner.setup.world, learner.task.gamma, learner.behaviour
    values, truth = learner.values, learner.task.truth
    if learner.method.control:  # the values of the policy that it follows, exploring and all
        values = np.bincount(world.state_of, policy * learner.q, len(values)).astype(float)
        truth = exact.evaluate(world, policy, gamma)
    targets, moments = kinds.Targets(world, policy, gamma, values, state), []
    for work, dial in (
        (targets.lambda_moments, 1),
        (targets.n_step_moments, 1),
        (targets.n_step_moments, n),
        (targets.lambda_moments, lam),
    ):
        moments.append(work(dial))  # type: ignore[arg-type]
        yield None
    labels = ("MC", "TD(0)", f"{n}-step", f"λ={setting(lam)}")
    for drawn in targets.sample(n, lam, truth):
        rows = np.zeros((4, 0)) if drawn is None else drawn
        yield [
            Sample(
                label,
                s.DIM,
                row,
                float(truth[state]),
                *pair,
                "" if math.isfinite(pair[0]) else "no finite return",
            )
            for label, row, pair in zip(labels, rows, moments, strict=True)
        ]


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
            (whose, s.series(session.lead_index) | s.BOLD),
        )
        if not session.lab.world.modelled:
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
        if (inside.height - 8) % 4 or inside.height > 24:  # a row that the four histograms cannot use
            note, inside = inside.cut_top(1)
            words = "Bias comes from trusting a wrong V, and variance from chance."
            longer = f"{words} The figures are exact; the bars are sampled."
            canvas.write(note.x + 1, note.y, fitting(note.width - 2, longer, words), s.DIM)
        if samples:
            draw_samples(canvas, inside, samples, ratios=False, truth=session.look.truth)
        else:
            canvas.paragraph(inside.inset(1), "Working...", s.DIM)
