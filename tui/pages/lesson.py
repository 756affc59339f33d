"""A lesson's page, which leads: to the left of the lab on a wide terminal, and above it on a narrow one."""

import re
from functools import lru_cache

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, Spot
from tdlab.tui.drawing.glyphs import clip, wrap
from tdlab.tui.session import Session

BESIDE = 120  # columns
PAPER = s.on(s.BAR)


@lru_cache(maxsize=8)
def _rows_needed(texts: tuple[str, ...], width: int) -> int:
    """For the longest page, so that the lab stays where it is from one to the next."""
    return max(len(wrap(" ".join(re.sub(r"\{[^{}]*\}", "00000", text).split()), width)) for text in texts)


def draw_lesson(canvas: Canvas, area: Rect, session: Session) -> Rect:
    """Returns what is left for the lab."""
    course = session.course
    assert course
    beside, pages = area.width >= BESIDE, course.lesson.pages
    width = min(area.width - 81, max(38, area.width // 4)) if beside else area.width
    text = wrap(course.text or "Running the lab...", width - 2)
    if beside:
        box, rest = area.cut_left(width)
        rest = rest.cut_left(1)[1]
    else:
        rows = max(_rows_needed(tuple(page.text for page in pages), width - 2), len(text))
        box, rest = area.cut_top(min(rows + 1, area.height // 2))

    place = f"{course.page + 1}/{len(pages)}"
    heading: list[Run] = [(clip(course.lesson.title, width - len(place) - 4), s.BOLD), (f"  {place}", s.DIM)]
    prompt: list[Run] = []
    if session.off_script:
        prompt = [("You are off the script.", s.CHOSEN | s.BOLD)]
    elif course.asking:
        prompt = [("Your guess: ", s.BOLD), (f" {session.guessing.typed}_".ljust(9), s.on(s.CHOSEN) | s.BOLD)]
    body: list[list[Run]] = [[(line, s.TEXT)] for line in text]
    if beside:
        verdict = [[(line, s.CHOSEN | s.BOLD)] for line in wrap(course.verdict, width - 2)]
        title = [[(line, s.BOLD)] for line in wrap(f"{course.lesson.title}  {place}", width - 2)]
        lines = [[], *title, [], *verdict, *([[]] if verdict else []), *body, [], prompt]
    else:  # one line serves for the title, and for whatever is more pressing
        news: list[Run] = [
            (course.verdict, s.CHOSEN | s.BOLD),
            ("  " if course.verdict else "", s.TEXT),
            *prompt,
        ]
        lines = [[(f"{place}  ", s.DIM), *news] if course.verdict or prompt else heading, *body]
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
