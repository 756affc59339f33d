"""The text under the maps says where the agent went, what it was paid, and what each method changed."""

import re
from dataclasses import replace

import numpy as np
import pytest
from student import Student

from tdlab.explain.names import state_noun
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.pages.simulator.below import draw_below
from tdlab.tui.pages.simulator.layout import Below
from tdlab.tui.pages.simulator.scene import Display, Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.wording import move_words

pytestmark = pytest.mark.usefixtures("never_compile")


def explanation_in(student, rows, width=80):
    """Return the heading and the text under it, when the maps leave this many rows below the heading."""
    canvas = Canvas(width, 1 + rows)
    draw_below(canvas, canvas.area, Scene(student.session, Display()), Placement(0, Below(0, rows, 0)))
    return str(canvas)


def two_columns(text):
    """Return the words in the left half of 80 columns, and those in the right half."""
    lines = text.splitlines()[1:]
    left = " ".join(line[:40] for line in lines)
    right = " ".join(line[40:] for line in lines)
    return " ".join(left.split()), " ".join(right.split())


def test_a_sum_of_zeros_gives_way_to_words():
    text = explanation_in(Student("frozenlake8x8", steps=300), rows=6, width=100)
    assert "slipped from s23 to s22" in text
    assert "Nothing changes: both squares are still worth 0." in text
    assert "×" not in text


def test_a_sum_in_powers_of_ten_gives_way_to_words_but_stays_in_the_inspector():
    student = Student("walk", "td0", init=3e-6).press("left left left")
    assert "V(A) falls by less than .001." in student.screen
    assert "e-" not in student.explanation
    assert "2.7e-6" in student.press("i").screen


def test_only_estimates_that_really_moved_are_counted():
    student = Student("corridor", ["mc", "tdlambda", "nstep:n=3"], steps=8)
    assert student.lab.learners[1].explain().who.gist == "changes nothing: 0 stays 0"

    student = Student("corridor", "dp", steps=1)
    assert np.count_nonzero(student.lab.learners[0].values) == 1
    assert student.lab.learners[0].explain().who.gist == "raises 1 square in sweep 1"


def test_three_rows_give_each_method_a_sentence():
    heading, monte_carlo, td, traces = explanation_in(Student(steps=7), rows=3).splitlines()
    assert "The agent went up from s4 to s0 and got -.04" in heading
    assert "No change yet: 7 visits must wait for the episode to end." in monte_carlo
    assert "It lowers only the square it left: V(s4) goes from -.008 to -.012." in td
    assert "It lowers 3 squares on its trail, s4 most." in traces


@pytest.mark.parametrize("rows", [2, 4])
def test_methods_share_rows_where_they_must(rows):
    text = explanation_in(Student(steps=7), rows)
    assert "MC waits for the episode to end" in text
    assert "TD(0) lowers only the square it left" in text
    assert "TD(λ) lowers 3 squares, s4 most" in text
    assert ("V(s0)" in text) == (rows == 4)


def test_each_control_method_has_its_own_column_in_six_rows():
    student = Student("cliff", steps=500)
    sarsa, q_learning = two_columns(explanation_in(student, rows=6))
    assert "from s13 to s14, got -1 SARSA uses the move it makes next." in sarsa
    assert "Q(s13,→) goes from -2.786 to -3.080." in sarsa
    assert "from s18 to s17, got -1 Q-learning uses the best move there." in q_learning
    assert "max Q(s17)" in q_learning


def test_a_column_ends_with_the_mean_of_the_recent_returns():
    student = Student("corridor", ["sarsa", "q-learning"], gamma=1).press("e e")
    for column in two_columns(explanation_in(student, rows=6)):
        assert column.endswith("Recent average return: 10")


def test_planning_counts_the_squares_that_it_changed():
    student = Student("corridor", ["dyna-q:planning=30", "q-learning"]).press("e")
    learner = student.lab.learners[0]
    before = learner.q.copy()
    learner = student.press("space").lab.learners[0]
    changed_states = set(student.lab.world.state_of[learner.q != before].tolist())
    dyna, _ = two_columns(explanation_in(student, rows=6))
    assert "Dyna-Q also replays 30 past moves." in dyna
    assert int(re.search(r"Replaying raises (\d+) square", dyna)[1]) == len(changed_states) > 0


def test_a_change_that_would_be_rounded_away_gives_way_to_words():
    student = Student("frozenlake", "td0", steps=3001)
    assert "V(s4) falls by less than .001." in student.explanation
    assert "×" not in student.explanation


def test_a_method_with_traces_says_how_the_pair_just_left_moved():
    text = explanation_in(Student("maze", steps=3000), rows=12, width=100)
    assert re.search(r"Q\(s42,→\) (rises|falls|goes from)", text)
    *_, last_of_step, gap, returns = text.rstrip().splitlines()
    assert last_of_step.strip()
    assert not gap.strip()
    assert "Recent average return: under .001" in returns


def test_a_ratio_of_zero_is_explained():
    text = explanation_in(Student("baird", steps=50), rows=3)
    assert "Nothing changes, because π would never make this move (ρ = 0)." in text


def test_a_shared_estimate_does_not_read_as_a_sum():
    assert "V(s2 or s10)" in Student("aliased", steps=50).screen


def test_look_alike_squares_are_counted_apart_from_those_visited():
    words = Student("aliased", size=(80, 24), steps=50).press("space").words
    assert "raises 3 squares, 1 look-alike" in words
    assert "raises 1 square, 1 look-alike" in words


def test_a_corridor_marks_as_many_states_as_visibly_changed():
    student = Student("walk19", ["tdlambda"], size=(80, 24), steps=700).press("space")
    [row] = [line for line in student.screen.splitlines() if line.strip().startswith("updated")]
    assert "▀▀ main change" in student.words
    assert row.count("▀▀") == 2


@pytest.mark.parametrize(
    ("world", "noun"),
    [
        ("gridworld", "square"),
        ("corridor", "square"),
        ("frozenlake", "square"),
        ("driving", "state"),
        ("blackjack", "state"),
        ("walk", "state"),
        ("baird", "state"),
    ],
)
def test_only_grids_and_corridors_have_squares(world, noun):
    assert state_noun(Student(world).lab.world) == noun


@pytest.mark.parametrize("mishap", ["bumped", "slipped", "blown", "fell"])
@pytest.mark.parametrize("landed", [36, 24])
def test_a_move_that_goes_astray_names_the_chosen_move_at_every_width(mishap, landed):
    lab = Student("cliff", "sarsa").press("left").lab
    explanation = lab.learners[0].explain()
    visit = explanation.visits[-1]._replace(mishap=mishap, landed=landed)
    for width in range(18, 100):
        runs = move_words(lab.world, replace(explanation, visits=(visit,)), width)
        assert re.search("[Aa]imed (left|←)", "".join(text for text, _ in runs))


def test_a_named_action_that_ends_the_episode_reads_as_a_sentence():
    heading = explanation_in(Student("blackjack", steps=52), rows=6, width=110).splitlines()[0]
    assert "The agent chose hit in (19,10,0), ended the episode and got -1" in heading


def test_an_error_of_zero_gives_way_to_words():
    text = explanation_in(Student("blackjack", steps=51), rows=6)
    assert "Nothing changes: V(18,10,0) already equals its target, -.098." in text
    assert "×" not in text


def test_equations_keep_their_spacing_in_a_narrow_column():
    assert "-7.295 = -6.306 + .5 × (-1.978) × 1" in explanation_in(Student("windy", steps=300), rows=9)


def test_equations_take_free_rows_before_they_lose_places():
    text = explanation_in(Student("walk19", "tdlambda", steps=701), rows=9)
    assert "-.0120 = 0 + 1 × (-.0189) - (-.0069)" in text
    assert "-.0096 = -.0069 + .1 × (-.0120)" in " ".join(text.split())


def test_an_estimate_near_zero_is_not_written_as_a_row_of_zeros():
    text = explanation_in(Student("walk1000", steps=300), rows=3, width=100)
    assert "V(s836) goes from nearly 0 to .0025. That also raises 99 other values." in text


@pytest.mark.parametrize(("method", "credited"), [("sarsa", 1), ("sarsa-lambda", 4)])
def test_a_lone_control_method_has_a_backup_diagram(method, credited):
    text = explanation_in(Student("cliff", method, steps=500), rows=6)
    _, path, diagram, *_ = text.splitlines()
    assert path.startswith("path")
    assert diagram.count("●◂") == credited
    assert "new Q" in text


def test_an_agent_that_bumped_has_not_left_its_square():
    text = explanation_in(Student("cliff", "sarsa").press("left"), rows=9)
    assert "lowers only the square it is in" in text
    assert "it left" not in text


def test_the_key_does_not_promise_credit_when_nothing_changes():
    text = explanation_in(Student("frozenlake8x8", steps=300), rows=6, width=100)
    assert "● credit is 0" in text
    assert "gets credit" not in text


def test_a_second_method_shows_all_of_its_equations_or_none():
    student = Student("baird", steps=53)
    assert "3.809" not in explanation_in(student, rows=8, width=100)
    assert "so far" in explanation_in(student, rows=11, width=100)


def test_the_only_other_estimate_that_shares_a_weight_is_named():
    assert "That also lowers V(A)." in explanation_in(Student("doubling", steps=30), rows=4)


def test_the_words_say_how_many_changes_are_too_slight_to_mark():
    assert "lowers 3 marked, 17 more a bit" in Student("jumps", steps=207).words


@pytest.mark.parametrize(
    "method", ["mc", "td0", "tdlambda", "nstep:n=3", "dp", "q-learning", "double-q", "dyna-q"]
)
def test_every_method_gives_the_direction_of_changes_that_all_go_one_way(method):
    student = Student("corners", method)
    while not student.lab.learners[0].explain().changed_count:
        student.press("space")
    who = student.lab.learners[0].explain().who
    assert "lowers" in who.gist  # Every estimate starts at 0, and every move costs 1.
    assert "lowers" in who.sentence
