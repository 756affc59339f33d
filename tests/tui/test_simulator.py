import copy
from itertools import groupby

import pytest
from helpers import assert_same
from student import Student

from tdlab import InputError, Lab
from tdlab.envs.catalogue import WORLDS
from tdlab.experiments.figures import FIGURES
from tdlab.lessons.script import BUILT_IN, load_lesson
from tdlab.methods import METHODS
from tdlab.tui import dispatch
from tdlab.tui.keymap import PAGES, SHARED
from tdlab.tui.modes.lesson.mode import TakingLesson
from tdlab.tui.session.classroom import Classroom, Guest, Visit


def test_the_first_episode_of_the_corridor_is_written_out():
    student = Student("corridor").press("space")
    assert "episode 1  step 1" in student.screen
    assert "G so far │ ○ 0" in student.words
    assert "went right from s8 to the end" in student.press("e").screen
    assert "δ = R + γ × V(end) - V(s8) new V(s8) = old + α × δ" in student.words
    assert "TD(0) 10.00 = 10 + .95 × 0 - 0 1.00 = 0 + .1 × 10.00" in student.words
    assert "return G │ 6.63 6.98 7.35 7.74 8.15 8.57 9.03 9.50 10.00" in student.words
    student.options.select(7)
    assert ".76 = 0 + .1 × 10.00 × .760" in student.words


def test_back_restores_the_screen():
    student = Student().press("e space space")
    before = student.screen
    assert student.press("space b").screen == before


def test_parameter_keys_act_on_the_focused_panel_or_on_all():
    student = Student().press("e A 3 l A 0 g x")
    expected = ["mc:alpha=.2", "td0:alpha=.2", "tdlambda:alpha=.3,lambda=.7"]
    lab = Lab("gridworld", expected, gamma=0.999, policy="optimal:epsilon=0.1")
    assert_same(student.lab, lab.go_to(student.lab.steps))
    assert "TD(0) has no λ" in student.press("2 l").screen


def test_from_now_on_keeps_the_estimates():
    student = Student("corridor").press("e k A")
    assert student.lab.learners[1].values[8] == 1
    assert "from now on" in student.screen.splitlines()[0]


def test_pickers_change_method_world_and_policy():
    student = Student().press("e 2 m").choose("nstep:n=2").press("M").choose("dp")
    assert [str(spec) for spec in student.lab.setup.specs] == ["mc", "nstep:n=2", "tdlambda", "dp"]
    student.press("w").choose("corridor").press("o").choose("uniform").press("W").fill({"length": "4"})
    assert (len(student.lab.world.states), str(student.lab.setup.policy)) == (4, "uniform")
    assert "Unknown world" in student.press("w").choose("nowhere").screen


def test_the_form_takes_exact_values_or_none_of_them():
    student = Student().press("s").fill({"0 visit": "every", "1 alpha": "1/n", "gamma": "0,87", "seed": "7"})
    assert student.lab.setup.gamma == 0.87
    assert [str(spec) for spec in student.lab.setup.specs[:2]] == ["mc:visit=every", "td0:alpha=1/n"]
    with pytest.raises(InputError):
        student.press("s").fill({"seed": "8", "2 lambda": "4"})
    assert student.lab.setup.seed == 7


def test_hiding_the_truth_hides_all_that_would_give_it_away():
    screen = Student().press("t v").screen
    assert ".74" not in screen
    assert ".64" not in screen
    assert ".87" not in Student(size=(140, 40), steps=1).press("t").screen  # the end of the colour scale


def test_trouble_is_put_into_words():
    assert "no finite value" in Student("jumps", gamma=1).screen
    assert "never come" in Student("jumps").press("space").screen
    assert "may never finish" in Student("jumps").press("e").screen
    assert "MC drops cut episodes" in Student("corridor", max_steps=3).press("e").screen
    assert "diverged" in Student("walk19", "tdlambda:alpha=1,lambda=1").press("e " * 30).screen


def test_a_click_selects_a_state_or_presses_a_key():
    student = Student().click("TD(0)").click("space step").click(".19")
    assert (student.options.selected, student.options.focus, student.lab.steps) == (11, 1, 1)
    assert student.page == "Inspector"


def test_a_large_map_pans_with_the_agent():
    student = Student("room", options={"size": 100})
    student.lab.go_to(150)
    assert "@" in student.press("space").screen.split("true")[0]


@pytest.mark.parametrize("world", WORLDS)
def test_every_world_is_whole_at_80_by_24_and_survives_any_size(world):
    student = Student(world).press("space space space")
    assert "…" not in student.screen
    assert "@" in student.screen
    for student.size in [(1, 1), (12, 3), (30, 8), (31, 40), (200, 9), (61, 19), (300, 90)]:
        assert len(student.screen.split("\n")) == student.size[1]


def test_help_explains_every_key():
    student = Student("gridworld", ["mc", "tdlambda", lambda V: None], size=(240, 300))
    student.session.classroom, student.session.guest = (
        Classroom("ssh", "1", "SHA256", True),
        Guest(1, print, print, print),
    )
    student.session.classroom.visit = Visit(1, print)
    tour = load_lesson("tour")
    page_with_notes = copy.replace(tour.pages[0], notes="The key for notes works only on such a page.")
    student.session.modes.enter(TakingLesson(student.session, copy.replace(tour, pages=[page_with_notes])))
    seen = ""
    for opener in ("", "i", "T", "F", "E", "c"):
        seen += student.press(f"{opener} ?").words
        student.session.pages.return_to_first()
    tables = [*(keys for _, _, keys in SHARED), *(page.KEYS for page in PAGES if page.SCOPE != "general")]
    tables.append(TakingLesson.KEYS)
    assert [key.name for keys in tables for key in keys if key.meaning not in seen] == []


def test_a_large_world_is_solved_aside_while_keys_wait_and_escape_stops_it():
    student = Student("room", "td0", options={"size": 40}, steps=5)
    gamma = student.lab.now.gamma
    dispatch.press(student.session, "g")
    assert "solving..." in student.screen
    assert (dispatch.must_wait(student.session, "g"), dispatch.must_wait(student.session, "?")) == (
        True,
        False,
    )
    assert student.press("escape").lab.now.gamma == gamma
    assert student.press("g").lab.now.gamma < gamma
    assert (student.notice[:2], student.lab.steps) == ("γ=", 5)


def test_the_first_screen_offers_the_main_keys_and_the_pickers_have_topics():
    student = Student()
    assert student.words.endswith("i why c compare H lessons / find q quit")
    for keys, names in (("w", WORLDS), ("M", METHODS), ("B", FIGURES), ("H", BUILT_IN)):
        choices = student.press(keys).asked[1]
        topics = [topic for topic, _ in groupby(choice.topic for choice in choices)]
        assert sorted(choice.value for choice in choices) == sorted(names)
        assert all(topics) and 3 < len(topics) == len(set(topics))
