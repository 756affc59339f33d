"""Adding the screen to a lesson file."""

from pathlib import Path

import pytest
from student import Student

from tdlab import InputError
from tdlab.lab.saving import lab_data
from tdlab.lessons.script import load_lesson
from tdlab.tui import dispatch
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.session.clock import tick

HANDWRITTEN = b'# My notes\r\ntitle  =  "Week 3"\r\n\r\n[[pages]]  # first\r\nview = "text"\r\ntext = "Hello"'


def add_page(lecturer, **typed):
    return lecturer.press("ctrl+n").fill({"text": "Look."} | typed)


def reopen(file="lecture.toml"):
    return Student().press("H").choose(file)


def everything_shown(student):
    lab = student.lab
    return (
        lab_data(lab.setup, lab.steps),
        student.options,
        simulator_of(student.session).display,
        student.page,
    )


@pytest.mark.parametrize(
    "keys",
    ["", "space right right space down z v 2 t", "A G space i right", "e T"],
)
def test_the_new_page_gives_the_same_screen(keys):
    lecturer = Student("gridworld", ["mc", "tdlambda"], seed=4, init=0.25, max_steps=30).press(keys)
    assert "Added page 1" in add_page(lecturer).notice
    assert everything_shown(reopen()) == everything_shown(lecturer)


def test_changes_from_a_step_on_keep_their_panel():
    lecturer = Student("walk", ["td0", "tdlambda"], steps=3)
    lecturer.lab.tune(1, from_now=True, alpha=0.5).drive("left").tune(from_now=True, gamma=0.9).step(2)
    add_page(lecturer)
    assert load_lesson("lecture.toml").pages[0].do == (
        "step 3",
        "from now panel=2 alpha=0.5",
        "drive left",
        "from now gamma=0.9",
        "step 2",
    )
    assert reopen().lab.learners[1].values.tolist() == lecturer.lab.learners[1].values.tolist()


def test_a_file_keeps_its_bytes_and_is_remembered():
    path = Path("week.toml")
    path.write_bytes(HANDWRITTEN)
    lecturer = add_page(Student("walk"), file="week", text='Say "so" \\ [pages]', notes="Pause.")
    assert "Added page 3" in add_page(lecturer.press("space")).notice
    assert path.read_bytes().startswith(HANDWRITTEN)
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    page = load_lesson("week.toml").pages[1]
    assert (page.text, page.notes) == ('Say "so" \\ [pages]', "Pause.")


def test_a_worlds_file_is_named_from_the_lessons_folder():
    Path("lake.txt").write_text("SFG")
    Path("week").mkdir()
    add_page(Student("lake.txt", options={"slip": 0}, steps=2), file="week/one.toml")
    assert load_lesson("week/one.toml").pages[0].lab.world == "../lake.txt"


def test_recorded_episodes_are_named_by_their_file():
    Path("log.csv").write_text("episode,state,reward,next_state\n1,A,0,B\n1,B,1,end\n")
    lecturer = add_page(Student("log.csv", steps=1))
    assert everything_shown(reopen()) == everything_shown(lecturer)


def test_a_comparison_becomes_a_page():
    lecturer = Student("walk", ["td0"]).press("c s").fill({"runs": "3", "episodes": "4", "state": "B"})
    add_page(lecturer)
    experiment = reopen().session.page.study.experiment
    assert (experiment.runs, experiment.length) == (3, 4)
    assert experiment.state == lecturer.session.page.study.experiment.state


def test_a_figure_becomes_a_page_whose_text_does_not_wait_for_it():
    lecturer = Student().press("B")
    lecturer.wait = lambda: None  # The figure's runs need not finish.
    lecturer.choose("figure-6.2")
    add_page(lecturer)
    while lecturer.session.jobs.current:
        tick(lecturer.session)
    title = lecturer.session.page.study.title

    dispatch.press(lecturer.session, "H")
    lecturer.choose("lecture.toml")
    while lecturer.session.jobs.current:
        tick(lecturer.session)
    assert lecturer.lesson.text == "Look."
    assert lecturer.lesson.view.study.title == title
    lecturer.session.pages.return_to_first()


@pytest.mark.parametrize(
    ("contents", "text", "message"),
    [
        (HANDWRITTEN, "", "Type what the page says"),
        (HANDWRITTEN, "{V(9, 'A')}", "no panel 9"),
        (HANDWRITTEN.decode().encode("utf-16"), "Look.", "UTF-8"),
        (b'map = "SFG"', "Look.", "not a lesson"),
        (b"Dear diary", "Look.", "not valid TOML"),
        (b'title = "T"\npages = [{view = "text", text = "A"}]', "Look.", "each of the others begins"),
    ],
    ids=range(6),
)
def test_a_refusal_leaves_the_file_as_it_was(contents, text, message):
    Path("lecture.toml").write_bytes(contents)
    with pytest.raises(InputError, match=message):
        add_page(Student("walk"), text=text)
    assert Path("lecture.toml").read_bytes() == contents


def test_a_world_whose_file_has_changed_is_refused():
    Path("lake.txt").write_text("SFG")
    lecturer = Student("lake.txt")
    Path("lake.txt").write_text("SFFG")
    assert "cannot describe this lab exactly" in add_page(lecturer).notice
    assert not Path("lecture.toml").exists()


def test_a_student_in_a_class_cannot_add_a_page():
    student = Student()
    student.session.distrust()
    assert student.press("ctrl+n").asked is None


@pytest.mark.parametrize("keys", ["i ] ]", "F right right"])
def test_the_chosen_update_or_time_comes_back(keys):
    lecturer = add_page(Student("walk", ["tdlambda"], steps=22).press(keys))
    reader = reopen()
    reader.session.modes.leave(reader.session.modes.active)  # This takes away the lesson's box.
    assert reader.press("ctrl+l").screen == lecturer.press("ctrl+l").screen


@pytest.mark.parametrize(
    "lines", ["update = 2", "time = 1", 'view = "inspector"\nupdate = 0', 'view = "forward"\ntime = -1']
)
def test_an_update_or_a_time_must_suit_the_view(lines):
    Path("week.toml").write_text(f'title = "T"\n[[pages]]\nlab = {{}}\ntext = "Look."\n{lines}')
    with pytest.raises(InputError, match="goes with view"):
        load_lesson("week.toml")


@pytest.mark.parametrize(("keys", "spotlight"), [("", ("truth",)), ("space", ())])
def test_a_page_added_during_a_lesson_hides_and_dims_what_the_screen_does(keys, spotlight):
    page = 'lab = { world = "walk" }\ntext = "Look."\nhide = ["sums"]\nspotlight = ["truth"]'
    Path("week.toml").write_text(f'title = "T"\n[[pages]]\n{page}')
    add_page(reopen("week.toml").press(keys))
    added = load_lesson("lecture.toml").pages[0]
    assert (added.hide, added.spotlight) == (("sums",), spotlight)
