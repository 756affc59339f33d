"""The text of a lesson: to the left of the lab on a wide terminal, and above it on a narrow one."""

from functools import lru_cache
from inspect import cleandoc
from typing import NamedTuple

from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import clip, width_of, wrap
from tdlab.tui.modes.lesson.progress import Progress
from tdlab.tui.pages.polls import choice_lines
from tdlab.tui.questions import Question, answer_box
from tdlab.tui.session import Session
lazy from tdlab.lessons.facts import PLACEHOLDER
lazy from tdlab.lessons.typesetting import NO_BREAK_SPACE, keep_equations_whole, typeset

PAPER = s.on(s.BAR)
PROMPT_STYLE = s.CHOSEN | s.BOLD
LAB_WIDTH = 80  # The columns that the lab keeps when the lesson is beside it.
MIN_SIDEBAR_WIDTH = 38
TYPICAL_NUMBER = "0000"
EXPLORING = "Explore as you like. Enter takes you back to this page."
NUMBERS_ARE_OLDER = "The text gives the earlier numbers. Enter goes on."

type Lines = list[list[Run]]


class _PageText(NamedTuple):
    """All of a page that takes rows in the box."""

    text: str
    choices: tuple[str, ...]
    has_verdict_and_question: bool


def draw_lesson(canvas: Canvas, area: Rect, progress: Progress, audience: bool) -> Rect:
    """Draw the current page of a lesson, and return the area that is left for the lab."""
    if area.width >= sizes.MIN_COLUMNS_FOR_SIDEBAR:
        return _draw_beside(canvas, area, progress, audience)
    return _draw_above(canvas, area, progress, audience)


def _draw_beside(canvas: Canvas, area: Rect, progress: Progress, audience: bool) -> Rect:
    """Draw the lesson as a column on the left, and return the area to its right."""
    box_width = min(area.width - LAB_WIDTH - 1, max(MIN_SIDEBAR_WIDTH, area.width // 4))
    box, rest = area.cut_left(box_width)
    _, lab_area = rest.cut_left(1)
    width = box.inset(1).width

    heading = [[], *_wrapped(f"{progress.lesson.title}  {_page_number(progress)}", width, s.BOLD), []]
    body = text_and_question(progress, progress.text or _waiting_message(progress.session), width, audience)
    _draw_box(
        canvas, box, progress, [*heading, *visible_lines(body, box.height - len(heading), progress, audience)]
    )
    return lab_area


def text_and_question(progress: Progress, text: str, width: int, audience: bool) -> Lines:
    """Return any verdict, then the text, then any choices and how to answer, with blank lines between."""
    lines: Lines = []
    if progress.verdict:
        lines += [*_wrapped(progress.verdict, width, PROMPT_STYLE), []]
    lines += _wrapped(text, width)
    if choices := _choices(progress, width, audience, stacked=True):
        lines += [[], *choices]
    if advice := _advice(progress):
        lines += [[], *_wrapped(advice, width, PROMPT_STYLE)]
    elif prompt := _answer_prompt(progress, audience):
        lines += [[], prompt]
    return lines


def _draw_above(canvas: Canvas, area: Rect, progress: Progress, audience: bool) -> Rect:
    """Draw the lesson across the top, and return the area under it."""
    width = area.inset(1).width
    body = _wrapped(progress.text or _waiting_message(progress.session), width)
    body += _choices(progress, width, audience, stacked=False)
    body_rows = max(_rows_for_longest_page(_page_texts(progress), width), len(body))
    box, lab_area = area.cut_top(min(1 + body_rows, area.height // 2))

    # The answer is typed under its question, on the row that the heading would have had.
    prompt = _answer_prompt(progress, audience)
    top = [_heading(progress, width)] if progress.verdict or not prompt else []
    bottom = [_with_page_number(prompt, progress, width)] if prompt else []
    rows = box.height - len(top) - len(bottom)
    _draw_box(canvas, box, progress, [*top, *visible_lines(body, rows, progress, audience), *bottom])
    return lab_area


def _heading(progress: Progress, width: int) -> list[Run]:
    """Return the lesson's title and the page's number, unless advice or a verdict is more pressing."""
    page_number = _page_number(progress)
    if message := _advice(progress) or progress.verdict:
        return [(f"{page_number}  ", s.DIM), (message, PROMPT_STYLE)]
    title = clip(progress.lesson.title, width - len(page_number) - 2)
    return [(title, s.BOLD), (f"  {page_number}", s.DIM)]


def _with_page_number(line: list[Run], progress: Progress, width: int) -> list[Run]:
    """Add the page's number at the right of a line, unless the heading has it."""
    if progress.verdict:
        return line
    return [*line, (f" {_page_number(progress)}".rjust(width - length_of(line)), s.DIM)]


def _draw_box(canvas: Canvas, box: Rect, progress: Progress, lines: Lines) -> None:
    """Write lines on the lesson's background. A click anywhere on it goes on to the next page."""
    canvas.fill(box, style=PAPER)
    lines_on_paper = [[(text, _on_paper(style)) for text, style in line] for line in lines]
    canvas.lines(box.inset(1), lines_on_paper)
    canvas.click_targets.append(ClickTarget(box, "enter", scroll=progress.scroll))


def _on_paper(style: int) -> int:
    """Give a style the lesson's background, unless it has one of its own."""
    return style if style & s.PAPER_BITS else style | PAPER


def _page_number(progress: Progress) -> str:
    return f"{progress.page + 1}/{len(progress.lesson.pages)}"


def _wrapped(text: str, width: int, style: int = s.TEXT) -> Lines:
    """Wrap text to a width, keeping its own line breaks and blank lines."""
    lines: Lines = []
    for paragraph in text.splitlines():
        for line in _wrap_around_equations(paragraph, width) or [""]:
            lines.append([(line, style)])
    return lines


@lru_cache(maxsize=256)
def _wrap_around_equations(paragraph: str, width: int) -> list[str]:
    """Wrap a paragraph so that a line ends inside an equation only if that is longer than a whole line."""
    pieces = []
    for piece in keep_equations_whole(paragraph).split(" "):
        is_too_long = width_of(piece) > width
        pieces.append(piece.replace(NO_BREAK_SPACE, " ") if is_too_long else piece)
    return [line.replace(NO_BREAK_SPACE, " ") for line in wrap(" ".join(pieces), width)]


def _page_texts(progress: Progress) -> tuple[_PageText, ...]:
    texts = []
    follows_question = False
    for page in progress.lesson.pages:
        if page.view != "text":
            texts.append(_PageText(page.text, page.choices, follows_question and bool(page.ask)))
        follows_question = bool(page.ask)
    return tuple(texts)


@lru_cache(maxsize=8)
def _rows_for_longest_page(pages: tuple[_PageText, ...], width: int) -> int:
    """Estimate the rows of a lesson's longest page, so that the lab stays put from one page to the next."""
    most_rows = 0
    for text, choices, has_verdict_and_question in pages:
        rows = len(_wrapped(_with_typical_numbers(text), width))
        if has_verdict_and_question:
            rows += 1
        if choices:
            question = Question("", 0, choices=tuple(map(_with_typical_numbers, choices)))
            rows += len(choice_lines(question, width))
        most_rows = max(most_rows, rows)
    return most_rows


def _with_typical_numbers(template: str) -> str:
    return typeset(cleandoc(PLACEHOLDER.sub(TYPICAL_NUMBER, template)).strip())


def _choices(progress: Progress, width: int, audience: bool, stacked: bool) -> Lines:
    """Return the choices of the page's question, if it has any and no separate poll is open."""
    poll = progress.session.open_poll
    guess = progress.guess
    if not (guess and guess.question.choices) or (poll and not poll.in_lesson):
        return []
    typed = "" if audience else guess.typed
    return choice_lines(guess.question, width, typed, stacked=stacked)


def _waiting_message(session: Session) -> str:
    """Return what stands in for a page's text while the lab runs to the point that the page describes."""
    lab = session.lab
    if any(lab.engine.can_be_compiled(learner.algorithm) for learner in lab.learners):
        return "Running the lab... That takes longest the first time."
    return "Running the lab..."


def _advice(progress: Progress) -> str:
    """Say how to carry on with the lesson, if the student has changed the lab since the page set it up."""
    if progress.has_wandered:
        return EXPLORING
    if progress.guess or progress.is_turning or progress.is_as_staged:
        return ""
    quotes_numbers = PLACEHOLDER.search(progress.lesson.pages[progress.page].text)
    return NUMBERS_ARE_OLDER if quotes_numbers else ""


def _answer_prompt(progress: Progress, audience: bool) -> list[Run]:
    """Say how to answer the page's question, if it is for this reader to answer now."""
    guess = progress.guess
    if not guess or progress.has_wandered or audience or progress.session.open_poll:
        return []
    if guess.question.choices:
        return [(f"Type {guess.question.wanted}, then enter.", PROMPT_STYLE)]
    return [("Your guess: ", s.BOLD), answer_box(guess.typed)]


def visible_lines(body: Lines, rows: int, progress: Progress, audience: bool) -> Lines:
    """Return the part of a page that is scrolled into view, and a line that says how to see the rest."""
    fits = len(body) <= rows or rows < 2
    text_rows = len(body) if fits else rows - 1
    hidden_rows = len(body) - text_rows
    if not audience:  # A student's terminal, which may be taller, must not limit the teacher's scrolling.
        progress.fit_text(text_rows, hidden_rows)
    if fits:
        return body
    first_line = min(progress.scrolled, hidden_rows)
    if audience:  # A follower's keys do not scroll.
        hint = "A larger window shows the rest."
    elif first_line < hidden_rows:
        hint = "PgDn for more"
    else:
        hint = "PgUp scrolls back up"
    return [*body[first_line : first_line + text_rows], [(hint, PROMPT_STYLE)]]
