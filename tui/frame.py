"""A whole frame: the header, the page, the footer and any notice."""

from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import SPACE, Canvas, Rect
from tdlab.tui.drawing.glyphs import width_of, wrap
from tdlab.tui.footer import draw_footer
from tdlab.tui.header import draw_header
from tdlab.tui.pages.classroom import draw_banner, draw_visit
from tdlab.tui.pages.polls import draw_poll
from tdlab.tui.pages.simulator.maps import DIFFERS
from tdlab.tui.session import Session
from tdlab.tui.session.session import Notice

MAX_NOTICE_ROWS = 6


def draw_frame(
    session: Session, width: int, height: int, audience: bool = False, with_footer: bool = True
) -> Canvas:
    """Draw everything that a terminal of this size shows.

    A frame for an `audience` has no footer and is one row shorter, because each student has their own.
    Without `with_footer`, as in a saved picture, the page takes the footer's room.
    """
    canvas = Canvas(width, height - 1 if audience else height)
    header, rest = canvas.area.cut_top(1)
    body = _draw_class_banner(canvas, rest, session, audience)
    min_width, min_height = sizes.TOO_SMALL_BELOW
    if width < min_width or canvas.height < min_height:
        canvas.paragraph(body, "This terminal is too small. 80×24 shows everything.", s.DIM)
    elif audience or not with_footer:
        _draw_page(canvas, body, session, audience)
    else:
        body, footer = body.cut_bottom(1)
        _draw_page(canvas, body, session, audience)
        draw_footer(canvas, footer, session)
    header_settings = draw_header(canvas, header, session, audience or not with_footer)
    if session.notice.text and (session.notice.public or not audience):
        _draw_notice(canvas, session.notice, body, header_settings)
    return canvas


def _draw_class_banner(canvas: Canvas, area: Rect, session: Session, audience: bool) -> Rect:
    """In a class, say whose lab is shown or tell the teacher how to join. Return the area that is left."""
    classroom = session.classroom
    banner, rest = area.cut_top(1)
    if classroom and classroom.visit:
        draw_visit(canvas, banner, classroom.visit, audience)
        return rest
    if classroom and not audience:
        draw_banner(canvas, banner, classroom)
        return rest
    return area


def _draw_page(canvas: Canvas, area: Rect, session: Session, audience: bool) -> None:
    """Draw the current page. If it is about the lab, any lesson or poll takes its room first."""
    if session.page.shows_mode:
        for mode in session.modes:
            area = mode.draw(canvas, area, audience)
        if session.classroom and session.classroom.poll:
            area = draw_poll(canvas, area, session, session.classroom.poll)
    session.page.draw(canvas, area, audience)


def _draw_notice(canvas: Canvas, notice: Notice, body: Rect, header_settings: Rect) -> None:
    """Draw a notice where it hides least.

    It goes in the last rows of the page if they are blank. They often hold the sums, so otherwise a notice
    that is short enough covers the world's name and rules instead.
    """
    lines = wrap(notice.text, canvas.width - 2)[:MAX_NOTICE_ROWS]
    above, last_row = body.cut_bottom(1)
    if canvas.text_at(last_row).lstrip().startswith(DIFFERS):  # A recorded run is opened to see this line.
        body = above
    _, area = body.cut_bottom(len(lines))
    is_blank = (canvas.glyphs[area.y : area.bottom] == SPACE).all()
    if not is_blank and len(lines) == 1 and width_of(lines[0]) + 2 <= header_settings.width:
        area = header_settings
    style = s.on(s.WARNING if notice.alarm else s.CHOSEN) | s.BOLD
    canvas.fill(area, style=style)
    canvas.lines(area.inset(1), [[(line, style)] for line in lines])
