"""The page for many runs."""

from tdlab.experiments.figures import Study
from tdlab.learning.engine import ENGINE
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot, fitting
from tdlab.tui.drawing.numbers import plural
from tdlab.tui.pages.charts import draw_chart


def extent(study: Study) -> str:
    experiment = study.experiment
    return f"{plural(experiment.runs, 'run')} of {plural(experiment.length, experiment.unit)}"


def draw_compare(canvas: Canvas, area: Rect, desk: Desk) -> None:
    study, view = desk.study, desk.view
    assert study
    comparison, count = study.comparison, len(study.makers)
    top, body = area.cut_top(1)
    done = min(result.runs for result in comparison.results)
    if comparison.running:
        state = "esc stops" if ENGINE.compiling else f"{comparison.progress:.0%} done, esc stops"
    else:
        state = "" if comparison.complete else f"stopped after {plural(done, 'run')}"
    across = min(count, 2 if area.width >= 150 else 1)
    down = 2 if area.height >= 44 and count > across else 1
    shown = min(count, across * down)
    state = state or (f"chart {view.chart % count + 1} of {count} (v)" if shown < count else "")
    room = top.width - len(state) - 4
    title = f"{study.title or 'Compare'}: {extent(study)}"
    canvas.write(top.x + 1, top.y, fitting(room, title, study.title or extent(study), extent(study)), s.BOLD)
    canvas.write(top.right - len(state) - 1, top.y, state, s.KEY)
    canvas.spots.append(Spot(top, "v"))

    if caveat := comparison.caveat:
        body = canvas.paragraph(body.inset(1), caveat, s.BAD).inset(-1)
    if not done and comparison.running:
        words = (
            "Compiling these methods. That takes some seconds, and happens only once."
            if ENGINE.compiling
            else "Running..."
        )
        canvas.paragraph(canvas.rule(body).inset(2).cut_top(1)[1], words, s.KEY)
        return
    for slot in range(shown):
        row, column = divmod(slot, across)
        columns = min(across, shown - row * across)
        width, height = body.width // columns, body.height // down
        place = Rect(body.x + column * width, body.y + row * height, width - (column + 1 < columns), height)
        draw_chart(canvas, place, study.chart((view.chart + slot) % count), view.log)
