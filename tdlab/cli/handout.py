"""`tdlab lesson --out`, which plays a lesson with no terminal and writes its pages as a handout."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tdlab.cli import output
from tdlab.cli.handout_html import HandoutPage, Picture, handout_html
from tdlab.cli.headless import draw_when_finished, make_headless
from tdlab.cli.shared import say
from tdlab.errors import InputError, quote
from tdlab.files import check_folder, write_text
from tdlab.outputs import check_outputs
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.palette import Palette
from tdlab.tui.drawing.svg import svg_of
from tdlab.tui.header import draw_header
from tdlab.tui.modes.lesson.mode import TakingLesson
from tdlab.tui.pages.compare import Compare
from tdlab.tui.session import Session
from tdlab.tui.wording import title

SUFFIXES = (".html", ".htm")
# At this size the text in a picture can be read on paper, and two pages of a lesson fit on a sheet.
PICTURE_COLUMNS = 100
PICTURE_ROWS = 28


def write_handout(session: Session, path: Path, ascii_only: bool) -> None:
    """Write the handout for the lesson that the session has just begun."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"A handout's name must end in .html, unlike {quote(path)}.")
    check_folder(path)
    check_outputs(path)

    palette = Palette("full", False, ascii_only)
    make_headless(session, palette.dark)
    mode = session.modes.find(TakingLesson)
    assert mode
    with output.progress("drawing") as show_progress:
        pages = _play_pages(mode, palette, show_progress)
    write_text(path, handout_html(mode.lesson.title, pages))
    say(f"Saved {path}.")


def _play_pages(
    mode: TakingLesson, palette: Palette, show_progress: Callable[[float], None]
) -> list[HandoutPage]:
    """Turn to each page of the lesson in order, and return what each one shows."""
    session = mode.session
    page_count = len(mode.lesson.pages)
    fraction_done = 0.0

    def show_page_progress(index: int, fraction_of_page: float) -> None:
        """Move the bar, but never backwards. A page may have several jobs, which each count from zero."""
        nonlocal fraction_done
        fraction_done = max(fraction_done, (index + fraction_of_page) / page_count)
        show_progress(fraction_done)

    pages: list[HandoutPage] = []
    for index, lesson_page in enumerate(mode.lesson.pages):
        mode.turn_to(index)
        canvas = draw_when_finished(session, partial(_draw_lab, session), partial(show_page_progress, index))
        progress = mode.progress
        if pages and pages[-1].question:  # A question's answer is known only on the page after it.
            pages[-1].question = pages[-1].question._replace(answer=progress.previous_answer)

        page = HandoutPage(index + 1, progress.text)
        if progress.guess:
            page.question = progress.guess.question
        if lesson_page.view != "text":
            page.picture = Picture(svg_of(canvas, palette), _describe_picture(session))
        pages.append(page)
    return pages


def _draw_lab(session: Session) -> Canvas:
    """Draw the header and the present view as a class would see them, with no lesson box and no footer."""
    canvas = Canvas(PICTURE_COLUMNS, PICTURE_ROWS)
    header, body = canvas.area.cut_top(1)
    session.page.draw(canvas, body, audience=True)
    draw_header(canvas, header, session, audience=True)
    return canvas


def _describe_picture(session: Session) -> str:
    """Return the alt text for a picture of the present view. It has no results, which could be an answer."""
    view = session.page
    methods = "; ".join(title(spec) for spec in view.setup.specs)
    subject = f"World: {view.setup.world.name}. Methods: {methods}."
    if isinstance(view, Compare):
        return f"{view.study.title or view.TITLE}: a chart of {view.study.experiment.extent}. {subject}"
    return f"{view.TITLE} at step {session.lab.steps:,}. {subject}"
