"""What each method would aim at from one state, over all the ways that an episode can go on."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from tdlab.lab.learner import Learner
from tdlab.learning import exact
from tdlab.learning.targets import Targets
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, fitting
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.pages.charts import Sample, draw_samples


def _samples(learner: Learner, state: int, n: int, lam: float) -> Iterator[list[Sample] | None]:
    world, gamma, policy = learner.setup.world, learner.task.gamma, learner.behaviour
    values, truth = learner.values, learner.task.truth
    if learner.method.control:  # the values of the policy that it follows, exploring and all
        values = np.bincount(world.state_of, policy * learner.q, len(values)).astype(float)
        truth = exact.evaluate(world, policy, gamma)
    targets, moments = Targets(world, policy, gamma, values, state), []
    for work, dial in (
        (targets.lambda_moments, 1),
        (targets.n_step_moments, 1),
        (targets.n_step_moments, n),
        (targets.lambda_moments, lam),
    ):
        moments.append(work(dial))  # type: ignore[arg-type]
        yield None
    labels = ("MC", "TD(0)", f"{n}-step", f"λ {setting(lam)}")
    for drawn in targets.sample(n, lam, truth):
        rows = np.zeros((4, 0)) if drawn is None else drawn
        yield [
            Sample(
                label,
                s.series(i + 4),
                row,
                float(truth[state]),
                *pair,
                "" if math.isfinite(pair[0]) else "no finite return",
            )
            for i, (label, row, pair) in enumerate(zip(labels, rows, moments, strict=True))
        ]


def draw_targets(canvas: Canvas, area: Rect, desk: Desk) -> None:
    lead, state = desk.lead, desk.inspected
    name, whose = desk.lab.world.label(state), f"{desk.lead_index + 1} {lead.method.title}"
    inside = canvas.rule(
        area,
        ("Targets from ", s.BOLD),
        (name, s.CHOSEN | s.BOLD),
        (" under the V of ", s.TEXT),
        (whose, s.series(desk.lead_index) | s.BOLD),
    )
    if not desk.lab.world.modelled:
        canvas.paragraph(
            inside.inset(1), "Targets are worked out from a world's table, and this one has none.", s.KEY
        )
        return
    if lead.diverged:
        canvas.paragraph(inside.inset(1), "These estimates have diverged, so they give no targets.", s.BAD)
        return
    n, lam = int(desk.dial("n")), float(desk.dial("lambda"))
    samples = desk.find((desk.lead_index, state, n, lam), partial(_samples, lead, state, n, lam)).latest
    note, inside = inside.cut_top(1)
    words = "Bias comes from trusting a wrong V, and variance from chance."
    canvas.write(
        note.x + 1,
        note.y,
        fitting(note.width - 2, f"{words} The figures are exact; the bars are sampled.", words),
        s.DIM,
    )
    if samples:
        draw_samples(canvas, inside, samples, ratios=False, truth=desk.view.truth)
    else:
        canvas.paragraph(inside.inset(1), "Working...", s.DIM)
