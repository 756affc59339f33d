"""A panel is named for what makes it different, and a method keeps its colour."""

import pytest

from tdlab.lab.colours import METHOD_COLOURS
from tdlab.lab.spec import read_spec
from tdlab.methods import METHODS
from tdlab.tui.drawing.styles import SERIES
from tdlab.tui.panel_names import panel_colours, panel_names

ORANGE, BLUE, GREEN = SERIES[:3]


def specs(methods):
    return tuple(read_spec(method) for method in methods.split())


@pytest.mark.parametrize(
    ("methods", "names"),
    [
        ("mc td0:alpha=.5", ("MC", "TD(0)")),
        ("mc td0 td0:alpha=.5", ("MC", "TD(0) α=.1", "TD(0) α=.5")),
        ("tdlambda:lambda=0 tdlambda", ("TD(λ) λ=0", "TD(λ) λ=.8")),
        ("td0 td0:features=groups,count=5", ("TD(0) table", "TD(0) 5 groups")),
        ("td0 td0:ratio=off", ("TD(0) with ρ", "TD(0) no ρ")),
        ("mc mc:visit=every", ("MC first-visit", "MC every-visit")),
        ("mc td0 td0", ("MC", "2 TD(0)", "3 TD(0)")),
    ],
)
def test_a_name_gives_only_the_settings_that_differ(methods, names):
    assert panel_names(specs(methods)) == names


def test_a_method_keeps_its_colour_wherever_it_stands():
    assert panel_colours(specs("mc td0 tdlambda")) == (ORANGE, BLUE, GREEN)
    assert panel_colours(specs("tdlambda mc")) == (GREEN, ORANGE)
    assert panel_colours(specs("q-learning sarsa")) == (BLUE, ORANGE)


def test_a_repeated_method_takes_a_colour_that_no_other_panel_wants():
    colours = panel_colours(specs("td0 td0 td0 td0 td0 nstep mc"))
    assert len(set(colours)) == 7
    assert colours[0] == BLUE
    assert colours[-1] == ORANGE


def test_colours_are_given_only_to_methods_that_exist():
    assert METHOD_COLOURS.keys() <= METHODS.keys()
