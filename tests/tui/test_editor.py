from pathlib import Path

from pytest import approx
from student import Student

from tdlab import Lab
from tdlab.classroom.work import handout_of
from tdlab.tui import dispatch


def test_true_values_follow_each_edit_and_undo():
    student = Student("gridworld", policy="optimal").press("E")
    assert ".8116" in student.screen
    assert ".812" in student.press("right").screen
    assert ".812" not in student.press("#").screen
    assert ".812" in student.press("ctrl+z").screen
    assert "no start" in student.press("down down left .").screen


def test_a_painted_map_is_saved_as_the_world_that_it_showed():
    student = Student("walk").press("E s").fill({"rows": "1", "columns": "3", "step": "-1", "gamma": "1"})
    student.press("S > right > < < right $").fill({"reward": "10"}).press("ctrl+s").fill({})
    assert Lab("my-world.toml").true_values == approx([8, 9, 0])
    assert student.press("enter").lab.true_values == approx([8, 9, 0])
    assert student.press("q").left


def test_a_lake_keeps_its_slip_and_the_mouse_paints():
    student = Student("frozenlake").press("E")
    assert student.press("enter").lab.true_values[14] == approx(0.433579, abs=1e-6)
    canvas = student.press("E").click("G goal").canvas
    tiles = next(target.area for target in canvas.click_targets if target.states is not None)
    dispatch.click(student.session, canvas, tiles.x + tiles.width // 4 + 1, tiles.y)
    assert student.session.documents.draft.cells[0][:2] == ["S", "G"]
    assert student.press(") }").session.documents.draft.cells[4] == ["."] * 5


def test_an_edit_can_be_resumed_from_another_world():
    student = Student().press("E # escape w").choose("room").press("E").choose("resume")
    assert student.session.documents.draft.cells[0][0] == "#"


def test_the_file_picker_opens_maps_and_episodes():
    Path("week").mkdir()
    Path("week/lake.txt").write_text("SFF\nFHG")
    Path("hw.csv").write_text("C, 0, D, 0, E, 1")
    student = Student("walk").press("ctrl+o").choose("hw.csv").choose("here").press("e")
    assert (student.lab.world.name, student.lab.steps) == ("walk", 3)
    assert "Read a 2×3 map" in student.press("ctrl+o").choose("week").choose("lake.txt").screen
    assert "Cannot read" in student.press("ctrl+o").choose("nothing.txt").screen
    assert student.lab.world.name == "lake"


def test_a_guest_can_copy_the_teachers_own_world_but_has_no_picker():
    Path("lake.txt").write_text("SFF\nFHG")
    teacher = Student("lake.txt").press("space space")
    handout = handout_of(teacher.session)
    Path("lake.txt").unlink()
    guest = Student.from_handout(handout)
    guest.session.use_dialogs(guest)
    assert guest.press("ctrl+o ctrl+s").screen == teacher.screen
    assert guest.asked is None
    assert "Unknown world" in guest.press("w").choose("os:Path-v0").screen


def test_an_edit_never_erases_learning_under_the_words_from_now_on():
    student = Student("gridworld", steps=200).press("k E right # enter")
    learned = Lab("gridworld").step(200).learners[1].values
    assert student.asked[0] == "A new map cannot apply from now on"
    assert student.choose("cancel").lab.learners[1].values == approx(learned)
    assert student.press("enter").choose("start again").lab.steps == 0
    assert "from now on" not in student.screen
    assert student.press("ctrl+z").lab.learners[1].values == approx(learned)


def test_other_changes_that_start_again_ask_too():
    student = Student("gridworld", steps=200).press("k")
    setup = student.lab.setup
    assert "cannot apply" in student.press("s").fill({"seed": "4"}).asked[0]
    assert "cannot apply" in student.press("W").fill({"slip": "0"}).asked[0]
    assert "cannot apply" in student.press("2 ~").choose("groups,count=2").asked[0]
    assert student.lab.setup == setup
