"""Going through a lesson. Each page's lab follows from the pages before, so any can be returned to."""

import math
from collections.abc import Callable, Iterator

from tdlab.errors import InputError, PrivateError, quote, unknown
from tdlab.tui.asking import Choice
from tdlab.tui.course import Course
from tdlab.tui.drawing.numbers import in_prose
from tdlab.tui.keys import Key
from tdlab.tui.pages.compare import show_study
from tdlab.tui.pages.forward import Forward
from tdlab.tui.pages.inspector import Inspector
from tdlab.tui.pages.page import Page as View
from tdlab.tui.pages.simulator.page import simulator_of
from tdlab.tui.pages.simulator.scene import Display
from tdlab.tui.pages.targets import Targets
from tdlab.tui.questions import Question
from tdlab.tui.session import Session
lazy from tdlab.lessons.facts import Facts, evaluate, fill
lazy from tdlab.lessons.script import BUILT_IN, TOPICS, Lesson, Page, load_lesson, titles
lazy from tdlab.lessons.staging import answer_of, catch_up, perform, study_for

CLOSE = " close"
Then = Callable[[], None] | None
VIEWS: dict[str, Callable[[Session], View]] = {"inspector": Inspector, "targets": Targets, "forward": Forward}


def pick_lesson(session: Session) -> None:
    def chosen(name: str) -> None:
        if name == CLOSE:
            session.stop_job()
            session.course = None
        elif session.trusted or name in BUILT_IN:
            begin(session, load_lesson(name))
        else:
            raise unknown("lesson", name, BUILT_IN)

    choices = [Choice(CLOSE, "close", "leave this lesson, and keep its lab")] if session.course else []
    title = titles()
    choices += [
        Choice(name, name, title[name], topic=topic) for topic, names in TOPICS.items() for name in names
    ]
    session.dialogs.pick("Lesson", choices, chosen, other="or a lesson file" if session.trusted else "")


def begin(session: Session, lesson: Lesson, page: int = 0, then: Then = None) -> None:
    if session.room and session.room.visit:
        session.room.visit.come_back()
    if session.lab.steps and not session.course:
        session.remember(session.lab.setup, session.lab.steps)
    session.course = Course(lesson)
    turn_to(session, page, then=then)


def go_on(session: Session, then: Then = None) -> None:
    """To the next page, or back to this one after experimenting."""
    course = session.course
    assert course
    if session.off_script:
        turn_to(session, course.page)
    elif course.page + 1 < len(course.lesson.pages):
        _hand_in(session, course)
        turn_to(session, course.page + 1, session.guessing.typed, then)
    else:
        session.course = None
        session.tell("That is the end of the lesson. The lab is yours; H has more lessons.", public=True)


def _where(lesson: Lesson, page: int) -> str:
    """The gateway matches an answer to its solution by this."""
    return f"{lesson.title}, page {page + 1}"


def _hand_in(session: Session, course: Course) -> None:
    """At once, since the next page may never be reached. Passing a question by is an attempt too."""
    if session.guest and course.question:
        typed = session.guessing.typed
        where = _where(course.lesson, course.page)
        session.guest.answered(where, course.question, typed if course.question.accepts(typed) else "")


def go_back(session: Session) -> None:
    assert session.course
    turn_to(session, max(session.course.page - 1, 0))


def scroll(session: Session, by: int) -> None:
    assert session.course
    session.course.scrolled = max(0, session.course.scrolled + by)


def note_key(session: Session, key: Key) -> None:
    """Whatever a key that the page suggests does to the lab is part of the script."""
    course = session.course
    if not course or session.page.SCOPE == "general":
        return
    if course.lesson.pages[course.page].suggested_keys & key.actions.keys():
        course.trying = not session.off_script
    elif course.trying and session.playback.mode == "paused" and not session.lab.finishing:
        course.trying, course.suggested = False, (session.lab.setup, session.lab.steps)


def turn_to(session: Session, page: int, guess: str = "", then: Then = None) -> None:
    """`then` is done once the page is ready, or has been given up."""
    course = session.course
    assert course
    session.stop_job()
    asked, session.guessing.typed = course.question if guess else None, ""
    session.course = Course(course.lesson, page, stages=course.stages)
    session.begin("preparing", _prepare(session, session.course, asked, guess, then))


def _prepare(
    session: Session, course: Course, asked: Question | None, guess: str, then: Then
) -> Iterator[float]:
    try:
        yield from _stage(session, course)
        page = course.lesson.pages[course.page]
        _set_view(session, page)
        if (study := study_for(session.lab, page)) and page.compare:
            show_study(session, study, page.compare.chart - 1)
            while not study.comparison.wait(0.002):
                yield study.comparison.progress
        facts = Facts(session.lab, study.comparison if study else None)
        if false := next((claim for claim in page.claims if not evaluate(facts, claim)), None):
            session.tell(f"Page {course.page + 1} claims {quote(false)}, which is not so.", alarm=True)
        if (last := course.lesson.pages[course.page - 1]).ask:  # the last page of all cannot ask
            answer = answer_of(last, facts)
            course.verdict = asked._replace(answer=answer).verdict(guess) if asked else ""
            if session.guest:
                session.guest.solved(_where(course.lesson, course.page - 1), answer)
        course.text = fill(page.text, facts, in_prose) or " "
        if page.ask:
            choices = tuple(" ".join(fill(choice, facts, in_prose).split()) for choice in page.choices)
            course.question = Question(course.text, math.nan, choices=choices)
    except InputError as error:
        session.course = None
        where = f"Page {course.page + 1} of the lesson"
        raise PrivateError(f"{where}: {error}", f"{where} could not be prepared.") from error
    finally:
        if then:
            then()


def _set_view(session: Session, page: Page) -> None:
    world, look = session.lab.world, session.look
    if page.focus is not None and not 1 <= page.focus <= len(session.lab.learners):
        raise InputError(f"There is no panel {page.focus} to focus.")
    session.pop(down_to=1)
    simulator_of(session).display = Display(page.layer, page.maps, page.zoom)
    look.truth, look.focus = page.truth, None if page.focus is None else page.focus - 1
    look.selected = None if page.highlight is None else world.find_state(page.highlight)
    if page.view in VIEWS:
        look.selected = (
            look.selected if look.selected is not None and world.nonterminal[look.selected] else None
        )
        session.push(VIEWS[page.view](session))


def _stage(session: Session, course: Course) -> Iterator[float]:
    """Bring the lab to this page, from the latest one whose lab is known."""
    lesson = course.lesson
    first = max(page for page in (*lesson.labs, *course.stages) if page <= course.page)
    done = first in course.stages
    setup, step = course.stages[first] if done else lesson.lab(first)
    session.open(setup, step, undoable=False)
    lab = session.lab
    yield from catch_up(lab)
    for page in range(first + done, course.page + 1):
        yield from perform(lab, lesson.pages[page])
        course.stages[page] = lab.setup, lab.steps
    session.keeper.on_file(lab.setup)  # the lesson's own driven moves need no saving
