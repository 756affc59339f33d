"""Worlds whose states stand in a line: state diagrams, the deadly triad, and corridors."""

import re

import pytest
from student import Student

from tdlab.lab.lab import Lab
from tdlab.tui.drawing import styles as s
from tdlab.tui.pages.simulator.arrows import percent
from tdlab.tui.pages.simulator.triad import causes_of

SIZES = [(80, 24), (100, 30)]
STUDENT_LIFE = """state,action,next,probability,reward
class1,study,class2,1,-2
class1,phone,social,1,-1
social,phone,social,1,-1
social,quit,class1,1,0
class2,study,class3,1,-2
class2,sleep,asleep,1,0
class3,study,asleep,1,10
class3,pub,class1,0.2,1
class3,pub,class2,0.4,1
class3,pub,class3,0.4,1
"""


def style_of(student, text):
    """Return the style of the first place under the header where `text` is drawn."""
    for y, line in enumerate(student.screen.splitlines()):
        if y > 0 and text in line:
            return int(student.canvas.styles[y, line.index(text)])
    raise AssertionError(f"{text!r} is not on the screen")


def paper_of(student, text):
    return style_of(student, text) >> 8 & 0xFF


def picture(student):
    """Return the lines above the explanation of the step."""
    return student.screen.split("\n─")[0].splitlines()


def cells_marked_updated(student):
    styles = student.canvas.styles[: len(picture(student))]
    return int((styles & s.PAPER_BITS == s.on(s.CREDIT)).sum() + (styles & s.INK_BITS == s.CREDIT).sum())


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("world", "phrases"),
    [
        ("maxbias", ["any of 10 bets", "pays -.1 on average, ±1", "start", "estimate Q", "bet0"]),
        ("oneloop", ["left, 90%", "10%, pays +1", "won", "π: always left", "left 50%, right 50%"]),
        (
            "doubling",
            ["V = w", "V = 2w", "stay", "ρ = π/b", "shares w bootstraps off-policy", "raises its own target"],
        ),
        (
            "baird",
            [
                "dashed, from any state",
                "1 in 6 │",
                "┄┄┄",
                "shared weights w",
                "solid and dashed",
                "any state can start",
                "2w1+w8",
                "w7+2w8",
                "π: always solid",
            ],
        ),
        ("driving", ["office", "start", "15 min", "home", "estimate", "minutes still to go"]),
    ],
)
def test_a_small_world_shows_its_actions_chances_rewards_and_features(world, phrases, size):
    student = Student(world, size=size)
    for phrase in phrases:
        assert phrase in student.words


def test_driving_has_minutes_old_errors_and_no_policy():
    words = Student("driving", size=(100, 30), steps=4).words
    assert "took 10 min" in words
    assert "grey: old" in words
    assert "uniform" not in words


def test_each_list_of_actions_is_headed_by_its_state():
    assert Student("maxbias").words.count("TD error δ in B in A") == 2


def test_the_triad_does_not_mark_an_estimate_that_stays_nearly_zero():
    student = Student("doubling", steps=96)
    assert paper_of(student, "17.93") == s.CREDIT
    for y, line in enumerate(picture(student)):
        if "≈0" in line:
            assert not (student.canvas.styles[y] & s.PAPER_BITS == s.on(s.CREDIT)).any()
    assert student.screen.count("≈0") == 4


def test_an_actions_name_does_not_decide_how_its_arrow_is_drawn(tmp_path):
    path = tmp_path / "life.csv"
    path.write_text(STUDENT_LIFE.replace("study", "dashed"))
    drawing = "\n".join(picture(Student(str(path), "td0", size=(120, 36))))
    assert "dashed" in drawing
    assert "┄" not in drawing


def test_a_users_table_has_an_arrow_for_every_transition(tmp_path):
    path = tmp_path / "life.csv"
    path.write_text(STUDENT_LIFE)
    student = Student(str(path), "td0", size=(120, 36))
    drawing = "\n".join(picture(student))
    assert sum(map(drawing.count, "▼▸◂")) == 10
    assert "pub, 20%, pays +1" in drawing


def test_a_crowded_diagram_says_that_it_leaves_arcs_out(tmp_path):
    path = tmp_path / "life.csv"
    path.write_text(STUDENT_LIFE)
    assert "some arrows hidden" in Student(str(path), size=(80, 20)).words


def test_a_long_list_gives_one_states_transitions_in_words(tmp_path):
    path = tmp_path / "chain.csv"
    rows = [f"n{number},on,n{number + 1},1,2" for number in range(20)]
    path.write_text("\n".join(["state,action,next,probability,reward", *rows]))
    student = Student(str(path))
    here = student.lab.learners[0].state
    assert f"From n{here}: to n{here + 1} (pays +2)" in student.words


@pytest.mark.parametrize("size", SIZES)
def test_actions_named_left_and_right_point_that_way(size):
    assert re.search(r"won +◂─+ left ─+ +A +─+ right ─*▸ +lost", Student("oneloop", size=size).screen)
    assert re.search(r"B +◂─+ left ─+ +A +─+ right ─*▸ +end", Student("maxbias", size=size).screen)


def test_the_true_values_bar_has_a_key_only_where_there_is_one():
    assert re.search(r"true value +1\.00 +│▆+", Student("oneloop", steps=30).screen)
    assert " true value " not in Student("driving", steps=3, size=(120, 36)).screen.split("There is no")[0]


def test_a_lone_states_bars_are_in_proportion_to_its_values():
    bars = re.findall(r"([\d.]+) +│(▆+)", Student("oneloop", steps=30).screen)
    assert [number for number, _ in bars] == ["1.00", "1.57", "1.00"]
    truth, ordinary, weighted = (len(bar) for _, bar in bars)
    assert ordinary == pytest.approx(1.57 * truth, abs=1)
    assert weighted == truth


@pytest.mark.parametrize("world", ["doubling", "baird"])
def test_the_triad_has_blank_rows_between_its_parts(world):
    lines = Student(world, steps=50).screen.splitlines()
    assert sum(not line.strip() for line in lines[:19]) >= 3


def test_a_larger_terminal_lists_the_triads_weights():
    assert "w1 to w8:" in Student("baird", size=(100, 30)).words
    assert "1.10 2.20 1.00 → 1.10" in Student("doubling", size=(100, 30)).press("space").words


def test_minutes_are_not_called_pay_and_equations_have_no_markup():
    screen = Student("driving", size=(120, 36)).screen
    assert "V(S) ← V(S) + α [G − V(S)]" in screen
    assert "pays" not in screen


def test_control_methods_say_whose_agent_is_drawn():
    words = Student("maxbias", steps=50).words
    assert "The @ above belongs to Q-learning." in words
    assert "1 Q-learning" in words
    assert "left ≈0" in words
    assert "at the end" in words


def test_only_the_arrow_just_taken_is_lit():
    student = Student("oneloop").press("right")
    assert style_of(student, "right") & s.INK_BITS == s.CREDIT_TEXT
    assert style_of(student, "left,") & s.INK_BITS == s.TEXT
    assert paper_of(student, "lost") == s.AGENT


def test_the_triads_table_says_when_a_method_has_diverged():
    assert "Method 1 has diverged. Methods 2, 3 and 4 are stable." in Student("doubling", steps=3000).words


def test_each_of_the_triads_other_panels_lacks_one_cause():
    causes = [tuple(causes_of(learner)) for learner in Lab("doubling").learners]
    assert causes == [(True, True, True), (False, True, True), (True, True, False), (True, False, True)]


@pytest.mark.parametrize(("method", "bootstraps"), [("tdlambda:lambda=1", False), ("tdlambda", True)])
def test_td_lambda_bootstraps_unless_lambda_is_one(method, bootstraps):
    assert causes_of(Lab("doubling", method).learners[0]).bootstrapping is bootstraps


def test_a_negative_weights_bar_points_left():
    student = Student("walk", "td0:features=groups,count=2", init=-1, size=(100, 30))
    assert re.search(r"w1 +-1\.00 +▆+│", student.screen)


def test_a_corridor_shows_its_ends_its_start_and_its_policy():
    student = Student("walk19", steps=3)
    assert paper_of(student, "-1") == s.HAZARD
    assert paper_of(student, "+1") == s.GOAL
    assert "S" in picture(student)[2]
    assert "left 50%, right 50%" in student.words


def test_the_walk_keeps_its_backup_diagram_and_its_policy_at_80_by_24():
    student = Student("walk").press("right")
    assert "at random" in student.screen
    assert "●◂─" in student.screen


def test_only_an_estimate_that_changed_is_marked():
    student = Student("walk19", "td0").press("right " * 9)
    assert cells_marked_updated(student) == 0
    assert cells_marked_updated(student.press("right")) == 2


def test_a_chance_is_never_rounded_to_impossible_or_certain():
    assert [percent(chance) for chance in (0.001, 6 / 7, 0.999, 1)] == ["0.1%", "86%", "99.9%", "100%"]


@pytest.mark.parametrize("world", ["maxbias", "doubling", "baird", "walk", "walk1000"])
def test_the_agent_is_drawn_in_small_terminals(world):
    student = Student(world, steps=7)
    for size in [(30, 8), (45, 12), (60, 16), (70, 40)]:
        student.size = size
        assert "@" in student.screen
