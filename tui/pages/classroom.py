"""The class on the teacher's screen: the line to type, the code writ large, and answers arriving."""

import numpy as np

from tdlab.options import number
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.drawing.plot import Axis, Span, draw_bars, draw_x_axis
from tdlab.tui.pages.page import Page
from tdlab.tui.room import Poll, Room
from tdlab.words import plural

# Three dots by five: one octal digit a row.
_SHAPES = """
    75557 26227 71747 71717 55711 74717 74757 71122 75757 75717 25755 65656 34443 65556 74647 74644 34553
    55755 72227 11152 55655 44447 57755 65555 25552 65644 25573 65655 34216 72222 55557 55552 55775 55255
    55222 71247 00700 00000
"""
_FONT = dict(zip("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ- ", _SHAPES.split(), strict=True))
OPEN_UP = "Only this machine can join. To open it to the room, start again with: tdlab host --listen 0.0.0.0"


def draw_banner(canvas: Canvas, area: Rect, room: Room) -> None:
    counts = f"{room.watching} watching  {room.exploring} exploring "
    canvas.fill(area, style=s.on(s.BAR))
    hints = ["J: code, and how to open it to the room", "local only: see J"] * room.private + [
        "J shows the code",
        "J code",
    ]
    x = canvas.write(area.x + 1, area.y, room.line, s.on(s.BAR) | s.BOLD, area.right - len(counts) - 1)
    canvas.write(x + 2, area.y, fitting(area.right - len(counts) - x - 3, *hints, ""), s.on(s.BAR) | s.CHOSEN)
    canvas.write(max(area.right - len(counts), 0), area.y, counts, s.on(s.BAR))
    canvas.spots.append(Spot(area, "J"))


class JoinCode(Page):
    TITLE, SCOPE, OVERLAY = "The join code", "general", True
    FOOTER = "escape"

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        assert self.session.room
        _draw_code(canvas, area, self.session.room)


def _draw_code(canvas: Canvas, area: Rect, room: Room) -> None:
    code = room.code.upper()
    wide = (
        min((area.width - 2) // (4 * len(code)), 2 * max(1, (area.height - 13) // 5))
        if set(code) <= set(_FONT)
        else 0
    )
    tall = max(1, wide // 2)
    rest = canvas.rule(area, ("Join the class", s.BOLD)).inset(2)
    rest = rest.cut_top(max(0, (rest.height - 5 * tall - 11) // 2))[1]
    canvas.lines(
        rest,
        [
            [("In a terminal, type:  ", s.TEXT), (room.line, s.CHOSEN | s.BOLD)],
            [],
            [("The password is the code:  ", s.TEXT), (room.code, s.CHOSEN | s.BOLD)],
        ],
    )
    rest = rest.cut_top(4)[1]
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
    if room.private:
        canvas.paragraph(rest.cut_top(1)[1], OPEN_UP, s.WARNING)


def draw_poll(canvas: Canvas, area: Rect, poll: Poll, room: Room, audience: bool) -> None:
    """The class sees the answers only once they are revealed, so that none copies the crowd."""
    values = np.array([number(answer) for answer in poll.answers], np.float64).clip(-1e12, 1e12)
    told = f"  {plural(len(values), 'answer')} from {room.watching} watching"
    if poll.revealed:
        right = sum(map(poll.question.is_right, poll.answers))
        told = f"  {right} of {len(values)} right: it is {brief(poll.question.answer)}"
    inside = canvas.rule(area, ("The class says", s.BOLD), (told, s.CHOSEN | s.BOLD)).inset(2)
    if not len(values) or inside.height < 2 or (audience and not poll.revealed):
        canvas.paragraph(
            inside, "Type a number, then enter." if audience else "Answers appear here as they come.", s.DIM
        )
        return
    # One wild answer must not squeeze the rest into a single bar: it is counted at the edge.
    middle = float(np.quantile(values, 0.5, method="lower"))
    reach = max(6 * float(np.median(np.abs(values - middle))), abs(middle)) or 1.0
    given, values = values, np.clip(values, middle - reach, middle + reach)
    truth = [poll.question.answer] if poll.revealed and np.isfinite(poll.question.answer) else []
    bars, known = inside.cut_bottom(2)[0].inset(2), np.append(values, truth)
    axis = Axis.fitted(Span(float(known.min()), float(known.max())), max(bars.width - 2, 2), 7)
    places = (axis.place(values) // 3).astype(np.int64)  # a bar is three columns wide
    counts = np.bincount(places)
    draw_bars(canvas, bars, np.repeat(np.where(counts, np.maximum(counts / counts.max(), 0.1), 0), 3), s.DIM)
    draw_x_axis(canvas, bars.x, bars.bottom, axis, brief, area)
    for place in np.flatnonzero(counts).tolist():
        row = max(bars.y, bars.bottom - 1 - int(np.ceil(counts[place] / counts.max() * bars.height)))
        beyond = given[places == place] - values[places == place]
        label = f"{'◂' if beyond.min() < 0 else ''}{counts[place]}{'▸' if beyond.max() > 0 else ''}"
        canvas.write(bars.x + 3 * place, row, f"{label:^3}", s.BOLD)
    for place in axis.place(np.array(truth)).tolist():
        canvas.write(bars.x + int(place), bars.bottom, "▲", s.CHOSEN | s.BOLD)
