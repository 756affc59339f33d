"""A lesson's page: beside the panels on a wide terminal, and under them on a narrow one."""

from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Span, Spot, clip, wrap

BESIDE = 120  # columns


def draw_lesson(canvas: Canvas, area: Rect, desk: Desk) -> Rect:
    """Returns what is left for the lab."""
    course = desk.course
    assert course
    beside = area.width >= BESIDE
    width = min(area.width - 81, max(39, area.width // 4)) if beside else area.width
    paragraphs: list[Span] = [(course.verdict, s.KEY | s.BOLD), (course.text, s.TEXT)]
    if desk.off_script:
        paragraphs[0] = ("You are off the script. Enter returns to it.", s.KEY | s.BOLD)
    elif not course.text:
        paragraphs = [("Running the lab...", s.DIM)]
    lines: list[list[Span]] = []
    for text, style in (paragraph for paragraph in paragraphs if paragraph[0]):
        lines += [[(line, style)] for line in wrap(text, width - 2)] + [[]] * beside
    if course.asking and not desk.off_script:
        lines.append(
            [
                ("Your guess: ", s.KEY | s.BOLD),
                (f" {desk.view.typed}_".ljust(9), s.AGENT),
                ("  then enter", s.DIM),
            ]
        )

    if beside:
        rest, box = area.cut_left(area.width - width - 1)
        canvas.divider(box.x, box.y, box.bottom)
        box = box.cut_left(1)[1]
    else:
        rest, box = area.cut_top(max(area.height - max(len(lines), 3) - 1, area.height // 2))
    place = f"  {course.page + 1}/{len(course.lesson.pages)}"
    if beside and len(course.lesson.title) > width - len(place) - 3:  # it goes inside, whole
        lines = [*([(line, s.KEY | s.BOLD)] for line in wrap(course.lesson.title, width - 2)), [], *lines]
    heading = (
        course.lesson.title if not beside or len(course.lesson.title) <= width - len(place) - 3 else "Lesson"
    )
    inside = canvas.rule(box, (clip(heading, width - len(place) - 3), s.KEY | s.BOLD), (place, s.DIM))
    canvas.lines(inside.cut_top(beside)[1].inset(1), lines)
    canvas.spots.append(Spot(box, "enter"))
    return rest
