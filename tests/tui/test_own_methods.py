"""A method of one's own, in a panel."""

import os
from pathlib import Path

import numpy as np
import pytest
from student import Student

from tdlab import InputError, Lab, compare, open_lab
from tdlab.lessons.script import load_lesson
from tdlab.tui.actions.reloading import reload_saved_files

EXAMPLES = Path(__file__).parents[2] / "examples"
RIGHT, WRONG = ((EXAMPLES / f"my_td0{end}.py").read_text() for end in ("", "_wrong"))
AVERAGES = """def update(V, state, reward, next_state, memory, gamma):
    memory[state] = memory.get(state, 0) + 1
    V[state] += (reward + gamma * V[next_state] - V[state]) / memory[state]
"""


def student_of(text, world="walk", twin="td0", **settings):
    Path("mine.py").write_text(text)
    return Student(world, ["mine.py", twin], **settings)


def agree(lab):
    ours, theirs = lab.learners
    return np.allclose(ours.values, theirs.values) and ours.values.any()


def test_it_steps_goes_back_and_is_tuned_like_its_twin():
    student = student_of(RIGHT, steps=200).press("space b b A")
    assert student.lab.now.specs[0].settings["alpha"] != 0.1
    assert agree(student.lab)
    assert "mine.py agrees with TD(0)" in student.words
    assert student.press("i").page == "Inspector"
    assert "mine.py" in student.screen


def test_memory_is_rewound():
    lab = student_of(AVERAGES, twin="td0:alpha=1/n", steps=3000).lab
    assert agree(lab.go_to(1234))
    assert agree(lab.back(1))


def test_one_key_goes_to_the_first_step_that_differs_and_the_cell_is_marked():
    student = student_of(WRONG, "gridworld", gamma=0.9, steps=500).press("!")
    step = student.lab.steps
    assert f"Step {step} is the first" in student.notice
    assert "✗" in student.screen
    assert not agree(student.lab)
    assert agree(student.press("b").lab)
    assert "✗" not in student.screen


def test_saving_the_file_reloads_it_and_a_broken_save_keeps_the_last_version():
    student = student_of(WRONG, "gridworld", gamma=0.9, steps=300)
    assert not agree(student.lab)
    assert not reload_saved_files(student.session)
    for stamp, text, told in ((1, RIGHT, "loaded again"), (2, "def update(:", "keeps the last version")):
        Path("mine.py").write_text(text)
        os.utime("mine.py", (stamp, stamp))
        assert reload_saved_files(student.session)
        student.wait()
        assert told in student.notice
        assert student.lab.steps == 300
        assert agree(student.lab)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("V[state] = 1 / reward", "line 2, `V[state] = 1 / reward`: ZeroDivisionError"),
        ("while True: pass", "never returned"),
        ("raise SystemExit", "SystemExit"),
        ("input()", "cannot ask for input"),
    ],
)
def test_a_failure_shows_its_line_and_transition_and_the_twin_goes_on(body, said):
    Path("mine.py").write_text(f"def update(V, state, reward):\n    {body}\n")
    student = Student("walk", "td0").press("M").choose("mine.py")
    student.lab.shows_failures = True
    student.press("space space")
    assert said in student.words
    assert "at step 1: C," in student.words
    assert student.lab.learners[0].steps == 2


def test_in_python_a_failure_is_raised():
    with pytest.raises(InputError, match="IndexError"):
        Lab("walk", lambda V: V[99]).step()


@pytest.mark.parametrize("result", ["'text'", "V", "[1, 2]", "float('nan')", "True", "10**400"])
def test_nonsense_returned_is_not_drawn_and_does_no_harm(result):
    assert agree(student_of(RIGHT.replace("return delta", f"return {result}")).press("space e").lab)


def test_python_and_compare_take_the_function_itself():
    def update(V, state, reward, next_state, alpha, gamma):
        V[state] += alpha * (reward + gamma * V[next_state] - V[state])

    assert agree(Lab("walk", [update, "td0"]).run(episodes=20))
    ours, theirs = compare("walk", [update, "td0"], runs=3, episodes=5).results
    assert np.allclose(ours.rms, theirs.rms)


def test_a_saved_lab_runs_nothing_unless_allowed_and_replays_the_code_that_it_had():
    student_of(RIGHT + "\nopen('ran', 'w').close()\n", steps=50).lab.save("lab.toml")
    Path("ran").unlink()
    Path("lab.toml").write_text(Path("lab.toml").read_text().replace("TD(0)", "TD"))  # so, a new text
    with pytest.raises(InputError, match="--allow-import"):
        open_lab("lab.toml")
    with pytest.raises(InputError, match="--allow-import"):
        Lab("lab.toml", "td0")
    assert not Path("ran").exists()
    Path("mine.py").write_text(WRONG.replace("gamma *", "0.5 *"))
    assert agree(open_lab("lab.toml", allow_import=True))


def test_a_world_file_a_lesson_and_a_guest_cannot_run_one():
    Path("mine.py").write_text("open('ran', 'w').close()\n" + RIGHT)
    Path("world.toml").write_text('methods = ["mine.py"]\nstart = "A"\ntransitions = [{from="A", to="end"}]')
    with pytest.raises(InputError, match="--allow-import"):
        Lab("world.toml")
    Path("lesson.toml").write_text(
        'title = "x"\n[[pages]]\ntext = "y"\nlab = { world = "walk", methods = ["mine.py"] }'
    )
    with pytest.raises(InputError, match="--allow-import"):
        load_lesson("lesson.toml")
    guest = Student("walk", "td0")
    guest.session.trusted = False
    assert "method" in guest.press("m").choose("mine.py").notice
    assert not Path("ran").exists()
    assert load_lesson("lesson.toml", True)
    assert Path("ran").exists()


def test_undo_does_not_bring_back_an_old_version_of_the_file():
    student = student_of(WRONG, "gridworld", gamma=0.9, steps=300)
    reload_saved_files(student.session)
    student.press("r")
    Path("mine.py").write_text(RIGHT)
    os.utime("mine.py", (1, 1))
    assert reload_saved_files(student.session)
    student.press("ctrl+z")
    assert student.lab.steps == 300
    assert agree(student.lab)


@pytest.mark.parametrize(
    "text",
    [
        "import helper\ndef update(V, state):\n    V[state] = helper.number()",
        "from helper import number\ndef update(V, state):\n    V[state] = number()",
        "def update(V, state):\n    import parts.numbers\n    V[state] = parts.numbers.NUMBER",
    ],
)
def test_each_file_imports_its_own_neighbours(text):
    for number in (1, 2):
        Path(f"student{number}/parts").mkdir(parents=True)
        Path(f"student{number}/mine.py").write_text(text)
        Path(f"student{number}/parts/numbers.py").write_text(f"NUMBER = {number}")
        Path(f"student{number}/helper.py").write_text(
            "def number():\n    from parts import numbers\n    return numbers.NUMBER"
        )
    lab = Lab("walk", ["student1/mine.py", "student2/mine.py"]).step()
    assert [learner.values[3] for learner in lab.learners] == [1, 2]
