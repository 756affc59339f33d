"""Playing the built-in lessons, and loading and playing a lesson that a teacher has written."""

from pathlib import Path

import pytest
from student import Student

from tdlab import InputError
from tdlab.classroom.work import handout_of
from tdlab.lessons.script import BUILT_IN, LessonPage, load_lesson
from tdlab.tui.session.classroom import Guest

LESSON_TEXT = """title = "Mine [/x]"
[[pages]]
lab = { world = "lake.txt", methods = ["td0"], options = { slip = 0 }, policy = "right", gamma = 0.5 }
text = "It is worth {true(0)}."
ask = "V(1, 1)"
[[pages]]
do = ["episode"]
text = "Now {V(1, 1)}."
claims = ["V(1, 1) == 0.1"]
"""


def collapse_spaces(text):
    return " ".join(text.split())


def write_lesson(*replacements):
    """Write mine.toml and its map. The lesson is LESSON_TEXT with each (old, new) replacement made."""
    text = LESSON_TEXT
    for old, new in replacements:
        text = text.replace(old, new)
    Path("lake.txt").write_text("SFG")
    Path("mine.toml").write_text(text)


def start_lesson(*replacements, size=(80, 24)):
    """Write the lesson with these replacements, and return a student who is on its first page."""
    write_lesson(*replacements)
    return Student(size=size).press("H").choose("mine.toml")


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_lesson_plays_to_its_end_and_its_claims_hold(name):
    student = Student().press("H").choose(name)
    pages = student.lesson.lesson.pages
    assert sum(len(page.claims) for page in pages) >= 3
    for index, page in enumerate(pages):
        assert not student.notice, student.notice  # A false claim would appear as a notice.
        course = student.lesson
        assert course.page == index
        assert "none" not in course.text.replace("has none", "")  # That is how NaN would be shown.
        assert collapse_spaces(course.text) in collapse_spaces(student.screen), student.screen
        follows_question = index > 0 and bool(pages[index - 1].ask)
        assert bool(course.verdict) == follows_question
        student.press("1 enter" if page.ask else "enter")
    if name == BUILT_IN[-1]:
        assert student.lesson is None
    else:
        assert (student.lesson.lesson.name, student.lesson.page) == (BUILT_IN[BUILT_IN.index(name) + 1], 0)
    assert student.press("q").left


def test_a_student_can_guess_go_back_experiment_and_return():
    student = Student(size=(140, 40)).press("H").choose("td").press("enter enter . 5 5 enter")
    third_page = student.screen
    assert "Right: it is .55" in third_page
    assert "Explore as you like" in student.press("e A").screen
    assert student.press("enter").lesson.page == 3
    assert "What will" in student.press("backspace").screen
    assert student.press(". 5 5 enter").screen == third_page
    assert student.press("escape").lesson is None


def test_a_teachers_own_lesson_needs_no_files_once_handed_out():
    Path("week").mkdir()
    Path("week/lake.txt").write_text("SFG")
    Path("week/mine.toml").write_text(LESSON_TEXT)
    teacher = Student().press("H").choose("week/mine.toml")
    assert "It is worth .5." in teacher.screen
    Path("week/lake.txt").unlink()
    guest = Student.from_handout(handout_of(teacher.session))
    assert "Right: it is .1" in guest.press(". 1 enter").screen


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{true(0)}", "{__import__('os')}", "Page 1: Unknown function"),
        ("{true(0)}", "{true(}", "not an expression"),
        ("{true(0)}", "{" + "1 + " * 100 + "1 1}", "not an expression"),
        ("{true(0)}", "{" + "(" * 900 + "1" + ")" * 900 + "}", "not an expression"),
        ("{true(0)}", "{" + "-" * 9000 + "1}", "not an expression"),
        ("{true(0)}", "{" + "1+" * 2000 + "1}", "not an expression"),
        ("{true(0)}", "{" + "1+" * 10**5 + "1}", "not an expression"),
        ('"episode"', '"dance"', "Page 2: 'dance' must begin"),
        ('"episode"', '""', "Page 2: '' must begin"),
        ("lake.txt", "os:Path-v0", "may not import"),
        ("{V(1, 1)}", "{V(3, 1)}", "Page 2: There is no panel 3"),
        ("{V(1, 1)}", "{V(1, 'Z')}", "Page 2: Unknown state"),
        ('ask = "V(1, 1)"', 'ask = "TD"\nchoices = ["MC", "TD"]', "number of the right one, from 1 to 2"),
        ('ask = "V(1, 1)"', 'ask = 3\nchoices = ["MC", "TD"]', "number of the right one"),
        ('ask = "V(1, 1)"', 'choices = ["MC", "TD"]', "number of the right one"),
        ('ask = "V(1, 1)"', 'ask = 1\nchoices = ["MC"]', "2 to 9 choices"),
        ("claims", "clams", "unknown field `clams`"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_lesson_is_refused(old, new, message):
    write_lesson((old, new))
    with pytest.raises(InputError, match=message):
        load_lesson("mine.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("== 0.1", "== 0.2", "which is not so"),
        ("{V(1, 1)}", "{V.__self__}", "cannot be worked"),
    ],
)
def test_a_page_that_is_wrong_says_so(old, new, message):
    student = start_lesson((old, new))
    assert message in student.press("enter").notice


def test_the_first_screen_offers_the_tour():
    student = Student()
    assert "H for a one-minute tour" in student.screen
    offered_lessons = student.press("H").asked[1]
    assert offered_lessons[0].value == "tour"


def test_a_choice_is_one_digit_and_is_recorded_with_its_question():
    student = start_lesson(('ask = "V(1, 1)"', 'ask = 2\nchoices = ["{true(1)}", "less"]'))
    reports = []  # Each starts with the page's name, and ends with a guess or with the right answer.

    def record(*report):
        reports.append(report)

    student.session.guest = Guest(1, record, record, None)
    assert "1 1 [2] less" in student.press("1 7 2").words
    assert "You are right: less." in student.press("enter").screen
    assert "You chose 1; the answer is less." in student.press("backspace 1 enter").screen
    student.press("backspace enter")

    assert {report[0] for report in reports} == {"Mine [/x], page 1"}
    assert [report[-1] for report in reports] == ["2", 2.0, "1", 2.0, "", 2.0]
    question = reports[0][1]
    assert (question.prompt, question.choices) == ("It is worth .5.", ("1", "less"))


def test_true_or_false_is_not_accepted_as_the_number_of_a_choice():
    student = start_lesson(('ask = "V(1, 1)"', 'ask = "V(1, 1) > 0"\nchoices = ["yes", "no"]'))
    assert "not the number of a choice" in student.press("1 enter").notice


@pytest.mark.parametrize("size", [(80, 24), (140, 30)])
def test_text_keeps_its_line_breaks_and_a_long_one_scrolls(size):
    lines = ["First:", "  a  1", "", *(f"line {n}." for n in range(40))]
    student = start_lesson(('"It is worth {true(0)}."', '"""\n' + "\n".join(lines) + '"""'), size=size)
    shown_lines = [line[1:30].rstrip() for line in student.screen.splitlines()]
    top = shown_lines.index("First:")
    assert shown_lines[top : top + 4] == lines[:4]
    assert "PgDn for more" in student.screen
    assert "line 39." in "".join(student.press("pagedown").screen for _ in range(4))


def test_only_keys_that_the_page_does_not_suggest_count_as_leaving_the_lesson():
    student = start_lesson(("It is worth {true(0)}.", "Press A, or press e and then space."))
    assert not student.press("A A a space i escape").lesson.has_wandered
    assert student.press("G").lesson.has_wandered
    assert student.press("A").lesson.has_wandered
    assert student.press("enter A enter").lesson.page == 1


@pytest.mark.parametrize(
    ("text", "keys"),
    [("Press N or n to slide", "N n"), ("press e a few times", "e"), ("Press the key. An express b", "")],
)
def test_the_keys_that_a_text_suggests(text, keys):
    assert LessonPage(text=text).suggested_keys == set(keys.split())
