"""When the teacher's code fails, the teacher sees why, and students see none of the code or its paths."""

from functools import partial
from pathlib import Path

import pytest
from student import Student

from tdlab.classroom.work import handout_of
from tdlab.engine.engine import Engine
from tdlab.experiments.experiment import plan
from tdlab.lessons.script import load_lesson
from tdlab.tui.frame import draw_frame
from tdlab.tui.modes.lesson.mode import begin_lesson
from tdlab.tui.session.classroom import Classroom, Guest
from tdlab.user_methods.loading import _load

METHOD_HEADER = "def update(V, state, reward):\n"
FAILING_METHOD = METHOD_HEADER + "    open(__file__ + '.secret')\n"
PRINTING_METHOD = METHOD_HEADER + "    print('secret', __file__)\n"
FAILING_ENVIRONMENT = """import gymnasium as gym, os
class Env(gym.Env):
    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.Discrete(3)
    def reset(self, seed=None, options=None):
        return 0, {}
    def step(self, action):
        if os.path.exists("broken"):
            open("/secret/rewards.txt")
        return 1, 1.0, True, False, {}
gym.register("Breaks-v0", Env)
"""


def write_method_file(text):
    """Write a method in a folder named "secret", and return its absolute path."""
    path = Path("secret/mine.py").absolute()
    path.parent.mkdir()
    path.write_text(text)
    return str(path)


def student_with_copy_of(teacher):
    """Return a student in a copy of the teacher's lab, with a list of the errors that it reports."""
    student = Student.from_handout(handout_of(teacher.session))
    student.size = (200, 50)
    student.reported_errors = []
    student.session.guest = Guest(1, print, print, None)
    student.session.report_error = student.reported_errors.append
    return student


def assert_private(screen):
    """Check that the screen shows neither the method's folder nor the line at which it failed."""
    assert "secret" not in screen
    assert "line 2" not in screen


@pytest.mark.parametrize("text", [FAILING_METHOD, PRINTING_METHOD], ids=["fails", "prints"])
@pytest.mark.parametrize("keys", ["", "z", "> > > >", "i", "Q", "c"])
def test_only_the_teacher_sees_a_methods_failure_or_output(text, keys, monkeypatch):
    monkeypatch.setattr("tdlab.tui.pages.compare.plan", partial(plan, runs=2))  # Printing is slow.
    engine = Engine(
        in_background=True, uses_compiler_process=False
    )  # As in the app, printed text is captured.
    teacher = Student("walk", [write_method_file(text), "td0"], size=(200, 50), engine=engine)
    teacher.session.classroom = Classroom("ssh", "1", "SHA256", False)
    student = student_with_copy_of(teacher)
    assert "secret" in teacher.press("space").screen
    student_sees_failure = "mine.py has stopped" in student.press("space").screen
    assert student_sees_failure == (text == FAILING_METHOD)
    for key in keys.split():
        teacher.press(key)
        assert_private(student.press(key).screen)
        assert_private(str(draw_frame(teacher.session, 200, 50, audience=True)))
    assert_private(student.screen)
    assert_private(str(draw_frame(teacher.session, 200, 50, audience=True)))


def test_a_failure_in_a_copy_is_reported_for_the_teacher():
    student = student_with_copy_of(Student("walk", [write_method_file(FAILING_METHOD)])).press("space")
    assert "mine.py line 2" in student.reported_errors[0]


def test_a_copy_names_a_method_without_its_folder():
    student = (
        student_with_copy_of(Student("walk", [write_method_file(PRINTING_METHOD)]))
        .press("O")
        .choose("uniform")
    )
    assert student.notice.startswith("mine.py cannot")


def test_a_lessons_method_that_cannot_load_shows_the_student_only_a_summary():
    path = write_method_file("open('secret/table.txt').close()\n" + PRINTING_METHOD)
    Path("secret/table.txt").touch()
    Path("lesson.toml").write_text(
        'title = "x"\n[[pages]]\ntext = "a"\nlab = { world = "walk" }\n'
        f'[[pages]]\ntext = "b"\nlab = {{ world = "walk", methods = ["{path}"] }}'
    )
    teacher = Student()
    begin_lesson(teacher.session, load_lesson("lesson.toml", True))
    teacher.wait()
    student = student_with_copy_of(teacher)
    Path("secret/table.txt").unlink()
    _load.cache_clear()  # A real copy is another process, which runs the file again.
    assert student.press("enter").notice == "Page 2 of the lesson could not be prepared. Tell the teacher."
    assert "secret/table.txt" in student.reported_errors[0]


def test_an_environment_that_fails_shows_the_student_only_a_summary():
    Path("breaks.py").write_text(FAILING_ENVIRONMENT)
    student = student_with_copy_of(Student("breaks:Breaks-v0", "td0"))
    Path("broken").touch()
    assert student.press("space").notice == "The environment has failed. Tell the teacher."
    assert "/secret/rewards.txt" in student.reported_errors[0]
