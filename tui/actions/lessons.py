"""Going through a lesson. Each page's lab follows from the pages before, so any can be returned to."""

from collections.abc import Iterator

from tdlab.errors import InputError, quote, unknown
from tdlab.lab.lab import Lab
from tdlab.lab.saving import read_lab
from tdlab.lessons.facts import Facts, evaluate, fill
from tdlab.lessons.script import BUILT_IN, Lesson, load_lesson, titles
from tdlab.lessons.staging import catch_up, perform, study_for
from tdlab.tui.course import Course
from tdlab.tui.desk import Choice, Desk
from tdlab.tui.drawing.numbers import in_prose
from tdlab.tui.questions import Question

CLOSE = " close"


def pick_lesson(desk: Desk) -> None:
    def chosen(name: str) -> None:
        if name == CLOSE:
            desk.stop_job()
            desk.course = None
        elif desk.trusted or name in BUILT_IN:
            begin(desk, load_lesson(name))
        else:
            raise unknown("lesson", name, BUILT_IN)

    choices = [Choice(CLOSE, "close", "leave this lesson, and keep its lab")] * bool(desk.course)
    choices += [Choice(name, name, title) for name, title in titles().items()]
    desk.dialogs.pick("Lesson", choices, chosen, other="or a lesson file" * desk.trusted)


def begin(desk: Desk, lesson: Lesson, page: int = 0) -> None:
    if desk.lab.steps and not desk.course:
        desk.remember(desk.lab.setup, desk.lab.steps)
    desk.course = Course(lesson)
    turn_to(desk, page)


def go_on(desk: Desk) -> None:
    """To the next page, or back to this one after experimenting."""
    course = desk.course
    assert course
    if desk.off_script:
        turn_to(desk, course.page)
    elif course.page + 1 < len(course.lesson.pages):
        turn_to(desk, course.page + 1, desk.view.typed)
    else:
        desk.course = None
        desk.tell("That is the end of the lesson. The lab is yours; H has more lessons.", public=True)


def go_back(desk: Desk) -> None:
    assert desk.course
    turn_to(desk, max(desk.course.page - 1, 0))


def turn_to(desk: Desk, page: int, guess: str = "") -> None:
    course = desk.course
    assert course
    desk.stop_job()
    course.page, course.text, course.verdict, desk.view.typed = page, "", "", ""
    desk.begin("preparing", _prepare(desk, course, guess))


def _prepare(desk: Desk, course: Course, guess: str) -> Iterator[float]:
    try:
        yield from _stage(desk, course)
        page, view = course.lesson.pages[course.page], desk.view
        if page.focus is not None and not 1 <= page.focus <= len(desk.lab.learners):
            raise InputError(f"There is no panel {page.focus} to focus.")
        desk.close_study()
        view.page, view.layer, view.truth, view.cursor = page.view, page.layer, page.truth, 0
        view.focus = None if page.focus is None else page.focus - 1
        view.selected = None if page.highlight is None else desk.lab.world.find_state(page.highlight)
        if view.selected is not None and page.view != "simulator" and not desk.lab.world.live[view.selected]:
            view.selected = None
        if (study := study_for(desk.lab, page)) and page.compare:
            desk.open_study(study, page.compare.chart - 1)
            while not study.comparison.wait(0.002):
                yield study.comparison.progress
        facts = Facts(desk.lab, study.comparison if study else None)
        if false := next((claim for claim in page.claims if not evaluate(facts, claim)), None):
            desk.tell(f"Page {course.page + 1} claims {quote(false)}, which is not so.", alarm=True)
        if guess and (asked := course.lesson.pages[course.page - 1].ask):
            course.verdict = Question("", evaluate(facts, asked)).verdict(guess)
        course.text = fill(page.text, facts, in_prose)
    except InputError as error:
        desk.course = None
        raise InputError(f"Page {course.page + 1} of the lesson: {error}") from error


def _stage(desk: Desk, course: Course) -> Iterator[float]:
    """Bring the lab to this page, from the latest one whose lab is known."""
    lesson = course.lesson
    first = max(page for page in (*lesson.labs, *course.stages) if page <= course.page)
    done = first in course.stages
    setup, step = course.stages[first] if done else read_lab(lesson.labs[first])
    desk.put(desk.lab.adopt(setup, step) if setup.world is desk.lab.world else Lab(setup), undoable=False)
    lab = desk.lab.go_to(step)
    yield from catch_up(lab)
    for page in range(first + done, course.page + 1):
        yield from perform(lab, lesson.pages[page])
        course.stages[page] = lab.setup, lab.steps
    desk.keeper.on_file(lab.setup)  # the lesson's own driven moves need no saving
