"""A lesson's page, which leads: to the left of the lab on a wide terminal, and above it on a narrow one."""

import re
from functools import lru_cache
from inspect import cleandoc

from tdlab.lessons.script import Page
from tdlab.tui.course import Course
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, Spot
from tdlab.tui.drawing.glyphs import clip, wrap
from tdlab.tui.pages.polls import choice_lines
from tdlab.tui.questions import Question, answer_box
from tdlab.tui.session import Session

BESIDE = 120  # columns
PAPER, NEWS = s.on(s.BAR), s.CHOSEN | s.BOLD
Lines = list[list[Run]]


def _wrapped(text: str, width: int, style: int = s.TEXT) -> Lines:
    return [[(line, style)] for typed in text.splitlines() for line in wrap(typed, width) or [""]]


@lru_cache(maxsize=8)
def _rows_needed(pages: tuple[tuple[str, tuple[str, ...]], ...], width: int) -> int:
    """For the longest page, so that the lab stays where it is from one to the next."""

    def rows(text: str, choices: tuple[str, ...]) -> int:
        text, *listed = (cleandoc(re.sub(r"\{[^{}]*\}", "00000", part)).strip() for part in (text, *choices))
        question = Question("", 0, choices=tuple(listed))
        return len(_wrapped(text, width)) + (len(choice_lines(question, width)) if choices else 0)

    return max(rows(*page) for page in pages)


def _said(page: Page) -> tuple[str, tuple[str, ...]]:
    return page.text, page.choices


def draw_lesson(canvas: Canvas, area: Rect, session: Session, audience: bool) -> Rect:
    """Returns what is left for the lab."""
    course = session.course
    assert course
    beside, pages = area.width >= BESIDE, course.lesson.pages
    width = (min(area.width - 81, max(38, area.width // 4)) if beside else area.width) - 2
    body = _wrapped(course.text or _while_preparing(session), width)
    poll = session.open_poll
    if course.question and course.question.choices and (not poll or poll.in_lesson):
        typed = "" if audience else session.guessing.typed
        body += [*([[]] if beside else []), *choice_lines(course.question, width, typed, stacked=beside)]
    place, prompt = f"{course.page + 1}/{len(pages)}", _prompt(session, audience)
    if beside:
        box, rest = area.cut_left(width + 2)
        rest = rest.cut_left(1)[1]
        verdict = [*_wrapped(course.verdict, width, NEWS), []] if course.verdict else []
        head = [[], *_wrapped(f"{course.lesson.title}  {place}", width, s.BOLD), [], *verdict]
        body += (
            [[], *([prompt] if len(prompt) > 1 else _wrapped(prompt[0][0], width, NEWS))] if prompt else []
        )
    else:  # one line serves for the title, and for whatever is more pressing
        rows = max(_rows_needed(tuple(map(_said, pages)), width), len(body))
        box, rest = area.cut_top(min(rows + 1, area.height // 2))
        head = [[(clip(course.lesson.title, width - len(place) - 2), s.BOLD), (f"  {place}", s.DIM)]]
        if course.verdict or prompt:
            head = [[(f"{place}  ", s.DIM), (course.verdict and f"{course.verdict}  ", NEWS), *prompt]]
    lines = [*head, *_scrolled(body, box.height - len(head), course, audience)]
    canvas.fill(box, style=PAPER)
    canvas.lines(
        box.inset(1),
        [
            [(words, style if style & s.PAPER_BITS else style | PAPER) for words, style in line]
            for line in lines
        ],
    )
    canvas.spots.append(Spot(box, "enter"))
    return rest


def _while_preparing(session: Session) -> str:
    lab = session.lab
    is_slow = any(lab.engine.can_be_compiled(learner.algorithm) for learner in lab.learners)
    return "Running the lab..." + (" That takes longest the first time." if is_slow else "")


def _prompt(session: Session, audience: bool) -> list[Run]:
    question = session.course.question if session.course else None
    if session.off_script:
        return [("You are off the script.", NEWS)]
    if not (question or session.turning_page or session.is_as_staged):
        return [("These words are from before your change.", NEWS)]
    if not question or audience or session.open_poll:
        return []
    if question.choices:
        return [(f"Type {question.wanted}, then enter.", NEWS)]
    return [("Your guess: ", s.BOLD), answer_box(session.guessing.typed)]


def _scrolled(body: Lines, rows: int, course: Course, audience: bool) -> Lines:
    if len(body) <= rows or rows < 2:
        return body
    last = len(body) - (rows - 1)
    top = min(course.scrolled, last)
    course.scrolled = course.scrolled if audience else top
    return [*body[top : top + rows - 1], [("PgDn for more" if top < last else "PgUp goes back up", NEWS)]]
