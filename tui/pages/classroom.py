"""What the teacher's screen shows of a class: the banners above the lab, and the page with the join code."""

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.large_text import LETTER_PITCH, LETTER_ROWS, draw_large_text, has_large_letters
from tdlab.tui.pages.page import Page
from tdlab.tui.session.classroom import Classroom, Visit
from tdlab.words import plural

OPEN_UP = "Only this machine can join. To let others join, start again with: tdlab host --listen 0.0.0.0"
CHANGED_KEY = "If ssh warns that the host key has changed, type this instead:"
TRUST_KEY = "The first time, ssh asks whether to trust this key. Say yes if it matches:"

ROWS_FOR_TEXT = 14  # The page leaves this many rows, below its heading, for everything but the large code.


def draw_banner(canvas: Canvas, area: Rect, classroom: Classroom) -> None:
    """Draw the bar with the command that joins the class, a hint, and the numbers of students."""
    counts = f"{classroom.watching} watching  {classroom.exploring} exploring "
    if classroom.offers:
        counts += f" {plural(classroom.offers, 'offer')} "
    hints = ["J shows the code", "J: code"]
    if classroom.private:
        hints = ["J: the code, and how to let others join", "local only: press J", *hints]
    paper = s.on(s.BAR)
    counts_x = area.right - len(counts)
    canvas.fill(area, style=paper)
    command_end = canvas.write(area.x + 1, area.y, classroom.join_command, paper | s.BOLD, counts_x - 1)
    hint_x = command_end + 2
    canvas.write(hint_x, area.y, fitting(counts_x - hint_x - 1, *hints, ""), paper | s.CHOSEN)
    canvas.write(max(counts_x, 0), area.y, counts, paper)
    _, counts_area = area.cut_left(area.width - len(counts))
    canvas.click_targets += [ClickTarget(area, key="J"), ClickTarget(counts_area, key="I")]


def draw_visit(canvas: Canvas, area: Rect, visit: Visit, audience: bool) -> None:
    """Draw the bar that says that the lab on the screen is a student's, and not the teacher's."""
    paper = s.on(s.CHOSEN)
    canvas.fill(area, style=paper)
    runs = [(f"A student's lab, copied from seat {visit.seat}", paper | s.BOLD)]
    if not audience:
        runs.append(("   backspace returns to your lab", paper))
    canvas.spans(area.x + 1, area.y, runs)
    canvas.click_targets.append(ClickTarget(area, key="backspace"))


class JoinCode(Page):
    """The instructions for joining, with the code large enough to read from the back of a room."""

    TITLE = "The join code"
    SCOPE = "general"
    OVERLAY = True
    FOOTER = "escape"

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        """Draw the instructions, then the large code if it fits, and then the notes on the host's key."""
        classroom = self.session.classroom
        assert classroom
        code = classroom.code.upper()
        body = canvas.rule(area, ("Join the class", s.BOLD)).inset(2)
        dot_width = _largest_dot_width(code, area)
        dot_height = max(1, dot_width // 2)  # A cell is about twice as tall as it is wide.
        code_height = LETTER_ROWS * dot_height
        spare_rows = body.height - code_height - ROWS_FOR_TEXT
        _, body = body.cut_top(spare_rows // 2)

        instructions = _joining_instructions(classroom)
        canvas.lines(body, instructions)
        _, body = body.cut_top(len(instructions) + 1)
        if dot_width and body.height >= code_height:
            code_width = dot_width * (LETTER_PITCH * len(code) - 1)
            left = area.x + (area.width - code_width) // 2
            draw_large_text(canvas, code, first_dot=Rect(left, body.y, dot_width, dot_height))
            _, body = body.cut_top(code_height + 1)
        _draw_connection_notes(canvas, body, classroom)


def _joining_instructions(classroom: Classroom) -> list[list[Run]]:
    """Return the lines that tell a student what to type."""
    return [
        [("In a terminal, type:  ", s.TEXT), (classroom.join_command, s.CHOSEN | s.BOLD)],
        [("Put your own name before the @. Your answers are recorded under that name.", s.TEXT)],
        [],
        [("The password is the join code:  ", s.TEXT), (classroom.code, s.CHOSEN | s.BOLD)],
    ]


def _largest_dot_width(code: str, page: Rect) -> int:
    """Return how many columns each dot of the large code can take, or 0 if the code cannot be drawn large."""
    if not has_large_letters(code):
        return 0
    width_limit = (page.width - 2) // (LETTER_PITCH * len(code))
    rows_for_code = page.height - 1 - ROWS_FOR_TEXT
    largest_dot_height = max(1, rows_for_code // LETTER_ROWS)
    return min(width_limit, 2 * largest_dot_height)


def _draw_connection_notes(canvas: Canvas, area: Rect, classroom: Classroom) -> None:
    """Explain ssh's questions about the host key, and warn if other machines cannot connect."""
    area = canvas.paragraph(area, TRUST_KEY, s.DIM)
    area = canvas.paragraph(area, classroom.fingerprint)
    _, area = area.cut_top(1)
    area = canvas.paragraph(area, CHANGED_KEY, s.DIM)
    area = canvas.paragraph(area, classroom.join_command_with_alias)
    if classroom.private:
        _, area = area.cut_top(1)
        canvas.paragraph(area, OPEN_UP, s.WARNING)
