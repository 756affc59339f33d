"""A lesson's page that is text alone, centred on the screen with no lab beside it."""

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, length_of
from tdlab.tui.drawing.glyphs import wrap
from tdlab.tui.drawing.large_text import LETTER_PITCH, LETTER_ROWS, draw_large_text, has_large_letters
from tdlab.tui.modes.lesson.box import Lines, text_and_question, visible_lines
from tdlab.tui.modes.lesson.progress import Progress
from tdlab.tui.pages.page import Page

MAX_LINE_WIDTH = 64
MARGIN = 2
LARGE_LINE_ROWS = LETTER_ROWS + 1  # A blank row follows each line of large letters.
MAX_LARGE_LINES = 2
DOT_WIDTHS = (2, 1)  # In columns. The first makes square dots.


class TextPage(Page):
    """The text has the whole screen. If its first line stands alone, that is a heading in large letters."""

    TITLE = "A page of text"
    SCOPE = "settings"
    FOOTER = ""

    def __init__(self, progress: Progress) -> None:
        super().__init__(progress.session)
        self._progress = progress

    @property
    def heading(self) -> str:
        progress = self._progress
        return f"{progress.lesson.title}  {progress.page + 1}/{len(progress.lesson.pages)}"

    def tune(self, name: str, up: bool) -> bool:
        """Ignore the tuning keys, which would change a lab that cannot be seen."""
        return True

    def follow_setup(self) -> None:
        """Show the lab that the user has just changed, such as by picking a world."""
        self.session.pages.return_to_first()

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        progress = self._progress
        canvas.click_targets.append(ClickTarget(area, "enter", scroll=progress.scroll))
        width = min(MAX_LINE_WIDTH, area.width - 2 * MARGIN)

        title, _, rest = progress.text.partition("\n\n")
        lines = text_and_question(progress, rest, width, audience)
        large_lines, dot_width = _large_lines(title, area.width - 2 * MARGIN, area.height - len(lines))
        if not large_lines:
            lines = text_and_question(progress, progress.text, width, audience)
        lines = visible_lines(lines, area.height, progress, audience)

        spare_rows = area.height - len(lines) - LARGE_LINE_ROWS * len(large_lines)
        _, area = area.cut_top(max(0, spare_rows) // 2)
        for line in large_lines:
            line_width = dot_width * (LETTER_PITCH * len(line) - 1)
            first_dot = Rect(area.x + (area.width - line_width) // 2, area.y, dot_width, 1)
            draw_large_text(canvas, line, first_dot)
            _, area = area.cut_top(LARGE_LINE_ROWS)
        _draw_centred(canvas, area, lines)


def _large_lines(title: str, width: int, rows: int) -> tuple[list[str], int]:
    """Return a title's lines in large letters and the width of their dots, or no lines if it does not fit."""
    capitals = title.upper()
    if not (capitals.strip() and has_large_letters(capitals)):
        return [], 0
    for dot_width in DOT_WIDTHS:
        letters_per_line = width // (dot_width * LETTER_PITCH)
        if max(map(len, capitals.split())) > letters_per_line:
            continue
        lines = wrap(capitals, letters_per_line)
        if len(lines) <= min(MAX_LARGE_LINES, rows // LARGE_LINE_ROWS):
            return lines, dot_width
    return [], 0


def _draw_centred(canvas: Canvas, area: Rect, lines: Lines) -> None:
    """Draw lines in bold as one centred block, so that a list or a table in them stays lined up."""
    block_width = max(map(length_of, lines), default=0)
    _, block = area.cut_left(max(0, area.width - block_width) // 2)
    canvas.lines(block, [[(text, style | s.BOLD) for text, style in line] for line in lines])
