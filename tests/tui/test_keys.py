"""The footer, the header, notices, tuning where a value is shown, undo, and what each key means."""

import re
from collections import defaultdict

import pytest
from student import Student

from tdlab import InputError
from tdlab.tui.drawing import styles as s
from tdlab.tui.keymap import MODES, PAGES, SHARED
from tdlab.tui.pages.editor import Editor

FOOTER_AT_80_COLUMNS = " space step  w world  m method  s α  i why  c compare  H lessons  / find  q quit"
MOVES_SOMETHING = "Drive|Choose|Move|Scroll|previous or next"
# A key that has several rows in the key tables needs its one meaning here, as words that each row has.
MEANINGS = {
    **dict.fromkeys(("up", "down", "left", "right"), MOVES_SOMETHING),
    **dict.fromkeys(("[", "]"), "Choose an? "),
    **dict.fromkeys(("pageup", "pagedown"), "Scroll|page|reveal"),
    "space": "Step|[Rr]eveal",
    "enter": "Go to|Start|Show an offered|Reopen|Next page|[Rr]eveal",
    "backspace": "Return from|page before",
    "escape": "go back|Leave",
    "ctrl+z": "Undo",
    "ctrl+s": "Save",
    "s": "Settings",
    "o": "Pick the policy",
    "u": "Use .*(greedy|best)",
    "E": "Edit|Close the editor",
    "@": "Show or hide .*(names|who)",
}


def header(student):
    return student.screen.splitlines()[0]


def footer(student):
    return student.screen.splitlines()[-1]


def step_sizes(student):
    return [spec.settings["alpha"] for spec in student.lab.now.specs]


def test_no_key_has_two_unrelated_meanings():
    tables = [section.keys for section in SHARED] + [owner.KEYS for owner in (*PAGES, *MODES)]
    meanings = defaultdict(list)
    for key in (key for table in tables for key in table):
        is_typing = key in Editor.KEYS and re.match("Paint|Add or remove", key.meaning)
        if not is_typing:
            for name in key.actions:
                meanings[name].append(key.meaning)
    shared = {name: texts for name, texts in meanings.items() if len(texts) > 1}
    assert shared.keys() <= MEANINGS.keys()
    for name, texts in shared.items():
        assert [text for text in texts if not re.search(MEANINGS[name], text)] == [], name


@pytest.mark.parametrize("methods", [["mc", "td0", "tdlambda"], ["q-learning"], ["dp"]])
def test_the_footer_holds_still(methods):
    student = Student("gridworld", methods)
    for keys in ("", "space", "z", "z 1", "G", "!"):
        assert footer(student.press(keys)) == FOOTER_AT_80_COLUMNS
    student.size = (120, 36)
    assert footer(student).startswith(f"{FOOTER_AT_80_COLUMNS}  b back  p play")


@pytest.mark.parametrize("opener", ["i", "T", "F", "c"])
def test_other_pages_offer_the_way_back_and_the_main_keys(opener):
    student = Student("walk", steps=3).press(opener)
    assert footer(student).startswith(" esc back")
    assert "w world  m method  i why  c compare" in footer(student)
    assert student.press("m").asked
    assert student.press("w").choose("corridor").lab.world.name == "corridor"
    student.session.pages.return_to_first()


def test_the_header_shows_only_what_is_unusual():
    student = Student("corridor", size=(140, 36))
    assert not re.search("seed|paused|policy", header(student))
    assert header(student).endswith("? help")
    student.press("R o").choose("uniform").press("space")
    assert "policy uniform" in header(student)
    assert "seed 1" in header(student)


def test_a_short_notice_spares_the_sums_and_the_step():
    student = Student("gridworld", steps=9).press("g G")
    with_notice = student.screen.splitlines()
    assert re.search("γ=1 for all panels.*step 9", with_notice[0])
    assert with_notice[1:] == student.press("f13").screen.splitlines()[1:]


@pytest.mark.parametrize("world", ["gridworld", "corridor", "cliff", "baird", "walk1000", "maxbias"])
def test_the_wheel_and_a_click_tune_one_panel(world):
    student = Student(world, ["td0:alpha=0.02", "td0:alpha=0.002"], size=(120, 36), steps=2).press("1")
    assert step_sizes(student.scroll("α=.002", by=-1)) == [0.02, 0.005]
    assert "for panel 2" in student.notice
    student.press("f13").click("α=.005")
    assert student.asked[0] == "α for panel 2, TD(0)"
    assert step_sizes(student.fill({"alpha": "0.003"})) == [0.02, 0.003]


def test_the_discount_is_tuned_in_the_header_and_a_bad_value_is_refused():
    student = Student("corridor").scroll("γ=.95", by=1)
    assert student.lab.now.gamma == 0.9
    with pytest.raises(InputError, match="gamma"):
        student.press("f13").click("γ=.9").fill({"gamma": "7"})


def test_the_parameters_that_a_key_would_change_are_underlined_and_then_named():
    student = Student("gridworld", steps=3)

    def underlined():
        styles = student.canvas.styles
        return [bool(styles[y, x] & s.UNDERLINE) for x, y in student.places_of("α=.1")]

    assert underlined() == [True, True, True]
    student.press("2 f13")
    assert underlined() == [False, True, False]
    assert "tuning panel 2" in header(student)
    assert student.press("A").notice.startswith("α=.2 for panel 2")
    assert student.press("0 A").notice.startswith("α=.2, .3 for all panels")
    assert student.press("L").notice.startswith("λ=.9 for panel 3")


CHANGES = {
    "remove a panel": lambda student: student.press("D"),
    "new seed": lambda student: student.press("R"),
    "add a panel": lambda student: student.press("M").choose("nstep"),
    "method": lambda student: student.press("1 m").choose("nstep"),
    "step size": lambda student: student.press("A"),
    "discount": lambda student: student.press("g"),
    "policy": lambda student: student.press("o").choose("uniform"),
    "behaviour": lambda student: student.press("O").choose("uniform"),
    "features": lambda student: student.press("2 ~").choose("groups,count=2"),
    "world": lambda student: student.press("w").choose("walk"),
    "settings": lambda student: student.press("s").fill({"1 alpha": "0.5", "weighting": "visits"}),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_one_key_undoes_any_change_of_setup(change):
    student = Student("gridworld", ["mc:alpha=1/n", "td0:alpha=0.137"], steps=5)
    before = student.session.snapshot
    change(student)
    assert student.lab.setup != before.setup
    assert student.notice
    assert student.press("ctrl+z").session.snapshot == before
    assert "nothing to undo" in student.press("ctrl+z").notice


@pytest.mark.parametrize("key", ["D", "R", "r"])
def test_a_destructive_key_says_how_to_undo_it(key):
    assert "ctrl+z" in Student("gridworld", steps=5).press(key).notice


@pytest.mark.parametrize("key", ["e", "f", "p"])
def test_undo_returns_from_running_ahead_by_a_slip_of_the_shift_key(key):
    student = Student("gridworld", steps=2).press(key)
    student.lab.step(3)
    assert student.press("ctrl+z").lab.steps == 2
    assert student.session.playback.is_paused


def test_a_comparison_follows_tuning_and_undo_and_an_arrow_keeps_its_chart():
    student = Student("walk", "td0:alpha=0.1").press("c")
    page = student.session.page
    state = page.study.experiment.state
    assert student.press("A").session.page.setup.specs[0].settings["alpha"] == 0.2
    assert student.press("ctrl+z").session.page.setup.specs[0].settings["alpha"] == 0.1
    student.press("] left")
    assert (page.chart, page.study.experiment.state) == (1, state - 1)
    student.press("escape")
