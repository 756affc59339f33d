"""The class on the teacher's screen: the line to type, and the code writ large."""

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.pages.page import Page
from tdlab.tui.room import Room, Visit
from tdlab.words import plural

# Three dots by five: one octal digit a row.
_SHAPES = """
    75557 26227 71747 71717 55711 74717 74757 71122 75757 75717 25755 65656 34443 65556 74647 74644 34553
    55755 72227 11152 55655 44447 57755 65555 25552 65644 25573 65655 34216 72222 55557 55552 55775 55255
    55222 71247 00700 00000
"""
_FONT = dict(zip("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ- ", _SHAPES.split(), strict=True))
OPEN_UP = "Only this machine can join. To open it to the room, start again with: tdlab host --listen 0.0.0.0"
CHANGED_KEY = "If ssh warns that the host has changed, type:"


def draw_banner(canvas: Canvas, area: Rect, room: Room) -> None:
    counts = f"{room.watching} watching  {room.exploring} exploring "
    counts += f" {plural(room.offers, 'offer')} " if room.offers else ""
    canvas.fill(area, style=s.on(s.BAR))
    hints = ["J shows the code", "J: code"]
    if room.private:
        hints = ["J: code, and how to open it to the room", "local only: press J", *hints]
    x = canvas.write(area.x + 1, area.y, room.line, s.on(s.BAR) | s.BOLD, area.right - len(counts) - 1)
    canvas.write(x + 2, area.y, fitting(area.right - len(counts) - x - 3, *hints, ""), s.on(s.BAR) | s.CHOSEN)
    canvas.write(max(area.right - len(counts), 0), area.y, counts, s.on(s.BAR))
    canvas.spots += [Spot(area, "J"), Spot(area.cut_left(area.width - len(counts))[1], "I")]


def draw_visit(canvas: Canvas, area: Rect, visit: Visit, audience: bool) -> None:
    style = s.on(s.CHOSEN)
    canvas.fill(area, style=style)
    way_back = "" if audience else "   backspace returns to yours"
    canvas.spans(
        area.x + 1,
        area.y,
        [(f"A student's lab, copied from seat {visit.seat}", style | s.BOLD), (way_back, style)],
    )
    canvas.spots.append(Spot(area, "backspace"))


class JoinCode(Page):
    TITLE, SCOPE, OVERLAY = "The join code", "general", True
    FOOTER = "escape"

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        assert self.session.room
        _draw_code(canvas, area, self.session.room)


def _draw_code(canvas: Canvas, area: Rect, room: Room) -> None:
    code = room.code.upper()
    wide = (
        min((area.width - 2) // (4 * len(code)), 2 * max(1, (area.height - 15) // 5))
        if set(code) <= set(_FONT)
        else 0
    )
    tall = max(1, wide // 2)
    rest = canvas.rule(area, ("Join the class", s.BOLD)).inset(2)
    rest = rest.cut_top(max(0, (rest.height - 5 * tall - 14) // 2))[1]
    canvas.lines(
        rest,
        [
            [("In a terminal, type:  ", s.TEXT), (room.line, s.CHOSEN | s.BOLD)],
            [("Put your own name before the @. Your answers are recorded under it.", s.TEXT)],
            [],
            [("The password is the code:  ", s.TEXT), (room.code, s.CHOSEN | s.BOLD)],
        ],
    )
    rest = rest.cut_top(5)[1]
    if wide and rest.height >= 5 * tall:
        left = area.x + (area.width - wide * (4 * len(code) - 1)) // 2
        for place, letter in enumerate(code):
            for row, digit in enumerate(_FONT[letter]):
                for column in (column for column in range(3) if int(digit) & 4 >> column):
                    canvas.fill(
                        Rect(left + (4 * place + column) * wide, rest.y + row * tall, wide, tall),
                        " ",
                        s.on(s.AGENT),
                    )
        rest = rest.cut_top(5 * tall + 1)[1]
    rest = canvas.paragraph(
        rest, "The first time, ssh asks whether to trust this key. Say yes if it matches:", s.DIM
    )
    rest = canvas.paragraph(rest, room.fingerprint)
    rest = canvas.paragraph(canvas.paragraph(rest.cut_top(1)[1], CHANGED_KEY, s.DIM), room.other_line)
    if room.private:
        canvas.paragraph(rest.cut_top(1)[1], OPEN_UP, s.WARNING)
