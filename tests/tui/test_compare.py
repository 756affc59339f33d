from student import Student

from tdlab.tui import dispatch


def test_c_shows_curves_then_spread_and_goes_back():
    student = Student("walk").press("space c")
    assert "100 runs of 100 episodes" in student.screen
    assert "V(D) after 100 episodes" in student.press("] right").screen
    assert "variance" in student.screen
    assert "log scale" in student.press("] *").screen
    assert student.press("escape").page == "Simulator"
    assert student.lab.steps == 1


def test_tuning_runs_the_comparison_again():
    assert (
        Student("walk", "td0").press("c A").session.page.study.comparison.results[0].parameters["alpha"]
        == 0.2
    )


def test_one_key_takes_the_best_setting_back():
    student = Student("corridor", ["td0", "dp"]).press("space S").choose("alpha=.1,.5,1")
    assert "Best: TD(0) at α=1" in student.screen
    student.press("u")
    assert (str(student.lab.setup.specs[0]), student.page, student.lab.steps) == (
        "td0:alpha=1",
        "Simulator",
        1,
    )


def test_a_figure_opens_and_its_best_becomes_the_lab():
    student = Student().press("B").choose("figure-12.6")
    assert "diverged" in student.screen
    assert student.press("u").lab.world.name == "walk19"


def test_escape_stops_the_work_first():
    student = Student("walk19", "td0").press("c s")
    student.asked[2]({"runs": "100000", "episodes": "1000"})
    dispatch.press(student.session, "escape")
    student.wait()
    assert "stopped after" in student.screen


def test_tuning_a_large_world_reruns_the_comparison_once_it_is_solved(monkeypatch):
    monkeypatch.setattr("tdlab.tui.session.session.MANY_OUTCOMES", 0)
    student = Student("driving", "td0").press("c g")
    assert student.session.page.setup.gamma == student.lab.now.gamma == 0.999
