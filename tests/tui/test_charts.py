"""Charts that can be read: smoothing, colours by method, error bands, arrows, and the inspector's trace."""

import re

import numpy as np
import pytest
from student import Student

from tdlab.experiments.charts import Curves, Series
from tdlab.experiments.figures import FIGURES
from tdlab.experiments.pictures import figure_of
from tdlab.experiments.smoothing import moving_average, smoothed
from tdlab.lab.colours import Colour, curve_colours
from tdlab.lab.spec import read_spec
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.axes import Span
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.charts import draw_chart
from tdlab.tui.drawing.plot import Line, draw_plot


def test_a_moving_average_starts_narrow_and_keeps_gaps():
    values = np.array([9, 0, 0, 0, 3, 0, np.nan, 4, 6, 2])
    expected = [9, 0, 0, 0, 1, 1.5, np.nan, 5, 4, 4]
    assert moving_average(values, reach=2) == pytest.approx(expected, nan_ok=True)


def test_only_a_noisy_chart_is_smoothed_and_it_says_so():
    episodes = np.arange(1.0, 201.0)
    zigzag = Series("zigzag", episodes, (-1.0) ** episodes)
    exact_chart = Curves("Returns", "episode", "return", [zigzag])
    assert smoothed(exact_chart) is exact_chart

    drawn = smoothed(Curves("Returns", "episode", "return", [zigzag], is_noisy=True))
    assert drawn.note == "Smoothed over 21 episodes."
    assert np.abs(drawn.series[0].y[40:-10]) == pytest.approx(1 / 21)
    assert np.abs(zigzag.y) == pytest.approx(1)


def test_a_comparison_of_control_methods_is_drawn_smoothed():
    assert "Smoothed over 11 episodes." in Student("maxbias", "q-learning").press("c").screen


def test_many_curves_are_coloured_by_method_unless_there_is_only_one_method():
    td = [read_spec(f"td0:alpha={alpha}") for alpha in (0.1, 0.2, 0.3, 0.4, 0.5)]
    assert curve_colours([*td, read_spec("mc")]) == [Colour.BLUE] * 5 + [Colour.ORANGE]
    assert len(set(curve_colours(td))) == 5


def test_a_band_is_unbroken_and_takes_its_curves_colour():
    x = np.arange(11.0)
    canvas = Canvas(60, 14)
    line = Line(x, x, s.series(1), band=np.full(11, 0.4))
    assert draw_plot(canvas, canvas.area, [line], Span(0, 10, whole=True), Span(0, 10))
    is_shaded = canvas.styles & s.PAPER_BITS == s.on(s.TINTS[1])
    is_on_curve = canvas.styles & s.INK_BITS == s.series(1)
    assert is_shaded.any(axis=0).tolist() == is_on_curve.any(axis=0).tolist()


@pytest.mark.parametrize(
    ("index", "arrows", "tips"),
    [(0, "▲▲▲▲", [43, 43, 43, 43]), (1, "▲▼▲▲", [40, 35, 40, 43])],
    ids=["MC", "TD(0)"],
)
def test_figure_6_1_has_an_arrow_from_each_prediction_to_its_target(index, arrows, tips):
    study = FIGURES["figure-6.1"].start()
    while not study.comparison.wait(1):
        pass
    chart = study.chart(index)

    canvas = Canvas(80, 22)
    draw_chart(canvas, canvas.area, chart)
    characters_by_column = "".join(map(chr, canvas.glyphs.T.ravel()))
    assert "".join(re.findall("[▲▼]", characters_by_column)) == arrows

    with figure_of([chart], "", "") as figure:
        annotations = figure.axes[0].texts
        assert [annotation.xyann[1] for annotation in annotations] == [30, 40, 35, 40]
        assert [annotation.xy[1] for annotation in annotations] == tips


def test_the_inspectors_trace_has_axes_that_end_now():
    screen = Student("walk", "tdlambda", steps=100).press("i").screen
    assert "Trace z by step" in screen
    assert re.search(r"-40 .*-20 .*now", screen)
