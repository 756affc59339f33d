import re

from student import Student


def test_the_arithmetic_names_the_next_action():
    screen = Student("cliff").press("e " * 30 + "space").screen
    assert all(
        words in screen
        for words in ("SARSA uses the move it makes next", "Q-learning uses the best move there")
    )
    assert re.search(r"δ += R +\+ γ ?× ?Q\(s24,↑\) - Q\(s36,↑\)", screen)
    assert re.search(r"δ += R +\+ γ ?× ?max Q\(s32\) - Q\(s31,→\)", screen)


def test_exploring_and_watkinss_cut_are_seen():
    student = Student("maze", "q-lambda:epsilon=.5").press("e e e e")
    screens = [student.press("space").screen for _ in range(60)]
    assert any("explored, so it cuts its traces" in screen for screen in screens)


def test_the_route_says_how_it_ends():
    student = Student("cliff", "value-iteration").press("v")
    assert "no best route yet" in student.screen
    assert "route: 13 steps" in student.press("space " * 20).screen
    assert (
        "its best moves loop for now" in Student("jumps", "value-iteration").press("v " + "space " * 9).screen
    )


def test_policy_iteration_shows_its_turns():
    student = Student("corners", "policy-iteration:sweeps=2")
    assert "evaluates the policy π0. Sweep 2" in student.press("space space").screen
    assert "improve" in student.press("space").screen
    assert student.screen.splitlines()[3][40:].split() == ["←"]  # along the top row, only s1 has a best yet


def test_one_key_evaluates_the_greedy_policy():
    student = Student("cliff", "value-iteration").press("space " * 20 + "u e")
    assert [learner.method.name for learner in student.lab.learners] == ["mc", "td0"]
    assert (student.lab.steps, student.lab.true_values[36]) == (13, -13)
    assert student.press("X").lab.true_values[36] < -13


def test_worlds_bring_their_methods_and_taxi_its_page():
    student = Student().press("w").choose("taxi")
    assert student.lab.learners[0].method.purpose.chooses_actions
    assert re.search("passenger at ., going to .", student.screen)
    assert student.press("w").choose("walk").lab.learners[0].method.name == "mc"


def test_all_action_values_show_in_the_inspector_and_in_large_cells():
    student = Student("gridworld", "value-iteration").press("space " * 80)
    student.options.select(8)
    assert "← .671 ↓ .660 → .631 ↑ .705" in student.press("i").words
    student.size = (160, 50)
    assert re.search(r"\.67 +↑ +\.63", student.press("i").screen)
