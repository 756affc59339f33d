"""How a lab and a comparison show themselves, in Jupyter and in print."""

import io
from copy import copy

from tdlab.experiments.charts import usual_charts
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.pictures import figure_of
from tdlab.lab.lab import Lab
from tdlab.tui.drawing.glyphs import harmless
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.drawing.sums import in_line
from tdlab.tui.drawing.svg import svg_of
from tdlab.tui.frame import draw_frame
from tdlab.tui.look import MAX_PANELS
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session
from tdlab.tui.wording import current_spec, move_words, title
from tdlab.words import plural

SIZE = (100, 32)
MAX_WORKINGS = 3


def lab_svg(lab: Lab) -> str | None:
    """The simulator's screen. None if it has more learners than that has panels."""
    if len(lab.learners) > MAX_PANELS:
        return None
    lab.work()
    session = Session(copy(lab), Simulator, trusted=False)  # a session sets how its lab works
    draw_frame(session, *SIZE, audience=True)
    while finding := session.findings.unfinished:
        finding.work(1.0)
    return svg_of(draw_frame(session, *SIZE, audience=True), Palette("full", dark=False))


def comparison_png(comparison: Comparison) -> bytes:
    charts, file = [make(comparison) for make in usual_charts(comparison)], io.BytesIO()
    with figure_of(charts, comparison.heading, comparison.caveat) as figure:
        figure.savefig(file, format="png", dpi=100)
    return file.getvalue()


def last_step(lab: Lab) -> str:
    lines = []
    for learner in lab.learners:
        told = learner.explain(every=True)
        lines += [f"{title(current_spec(learner))}:  {told.rule}"]
        if told.visits:
            move = "".join(text for text, _ in move_words(lab.world, told, 99))
            lines += [f"  Step {learner.steps:,}: {move}. {told.who.sentence}"]
        workings = [working for working in told.workings if working.sums and working.origin != "skipped"]
        sums = [one for working in workings[:MAX_WORKINGS] for one in working.sums]
        if workings and workings[0].origin == "by trace":  # one δ for all
            sums = list(dict.fromkeys(sums))
        for one in sums:
            lines += ["", *(f"    {line}" for line in in_line(one, 4))]
        if more := workings[MAX_WORKINGS:]:
            lines += ["", f"  And {plural(len(more), 'more update')}; updates() has them all."]
        lines.append("")
    return "\n".join(map(harmless, lines[:-1]))
