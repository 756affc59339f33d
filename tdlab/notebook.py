"""How a lab and a comparison show themselves, in Jupyter and in print."""

import io
from collections.abc import Iterator
from copy import copy

from tdlab.experiments.comparison import Comparison
from tdlab.experiments.comparison_charts import default_charts
from tdlab.experiments.pictures import figure_of
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.tui.drawing.glyphs import printable
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.drawing.sums import in_line
from tdlab.tui.drawing.svg import svg_of
from tdlab.tui.frame import draw_frame
from tdlab.tui.modes.exploring import Exploring
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session
from tdlab.tui.session.options import MAX_PANELS
from tdlab.tui.wording import current_spec, move_words, title
from tdlab.words import plural

COLUMNS = 100
ROWS = 32
DOTS_PER_INCH = 100
MAX_UPDATES_SHOWN = 3
MAX_MOVE_WIDTH = 99
DECIMALS = 4


def lab_as_svg(lab: Lab) -> str | None:
    """Return the simulator's screen as SVG, or None if the lab has more learners than fit on it."""
    if len(lab.learners) > MAX_PANELS:
        return None
    lab.work()
    # A session changes how its lab handles long jobs and failures, so it gets a copy.
    session = Session(copy(lab), Simulator, Exploring, trusted=False)

    # The first drawing starts the slow calculations whose results the second one shows.
    draw_frame(session, COLUMNS, ROWS, audience=True)
    while calculation := session.calculations.unfinished:
        calculation.work(1.0)
    frame = draw_frame(session, COLUMNS, ROWS, audience=True)
    return svg_of(frame, Palette("full", dark=False))


def comparison_as_png(comparison: Comparison) -> bytes:
    """Return a PNG image of the comparison's default charts."""
    charts = [make_chart(comparison) for make_chart in default_charts(comparison)]
    image = io.BytesIO()
    with figure_of(charts, comparison.heading, comparison.caveat) as figure:
        figure.savefig(image, format="png", dpi=DOTS_PER_INCH)
    return image.getvalue()


def describe_last_step(lab: Lab) -> str:
    """Return a paragraph for each learner that says what the last step did to it."""
    paragraphs = []
    for learner in lab.learners:
        printable_lines = map(printable, _lines_about_last_step(learner))
        paragraphs.append("\n".join(printable_lines))
    return "\n\n".join(paragraphs)


def _lines_about_last_step(learner: Learner) -> Iterator[str]:
    """Yield the learner's rule, its last move, and the equations of the first few updates that followed."""
    explanation = learner.explain(every=True)
    yield f"{title(current_spec(learner))}:  {explanation.rule}"
    if explanation.visits:
        styled_words = move_words(learner.setup.world, explanation, MAX_MOVE_WIDTH)
        move = "".join(text for text, _style in styled_words)
        yield f"  Step {learner.steps:,}: {move}. {explanation.who.sentence}"

    updates = [update for update in explanation.workings if update.equations and update.origin != "skipped"]
    equations = [equation for update in updates[:MAX_UPDATES_SHOWN] for equation in update.equations]
    if updates and updates[0].origin == "by trace":
        equations = list(dict.fromkeys(equations))  # These updates share one δ, which is shown once.
    for equation in equations:
        yield ""
        for line in in_line(equation, DECIMALS):
            yield f"    {line}"

    if len(updates) > MAX_UPDATES_SHOWN:
        yield ""
        yield f"  And {plural(len(updates) - MAX_UPDATES_SHOWN, 'more update')}; updates() has them all."
