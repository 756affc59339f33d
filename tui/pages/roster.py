"""Who is exploring what, and whose lab is on offer. Names stay off until they are asked for."""

from functools import partial

from tdlab.errors import InputError
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot
from tdlab.tui.drawing.glyphs import clip, width_of
from tdlab.tui.keys import at_once
from tdlab.tui.pages.page import Page
from tdlab.tui.room import Explorer
from tdlab.tui.session import Session


class Roster(Page):
    TITLE, SCOPE, OVERLAY = "Students' labs", "general", True
    FOOTER = "up enter n escape"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        assert session.room
        self.room, self.names = session.room, False
        self._seat: int | None = None  # the one marked, who stays so as the list changes

    @property
    def _listed(self) -> list[Explorer]:
        return sorted(self.room.explorers, key=lambda explorer: (not explorer.offers, explorer.seat))

    @property
    def _index(self) -> int:
        return next((index for index, x in enumerate(self._listed) if x.seat == self._seat), 0)

    def scroll(self, by: int) -> None:
        if listed := self._listed:
            self._mark(listed[max(0, min(self._index + by, len(listed) - 1))].seat)

    def _mark(self, seat: int) -> None:
        self._seat = seat

    def toggle_names(self) -> None:
        self.names = not self.names

    def show(self) -> None:
        if not (self._listed and (explorer := self._listed[self._index]).offers):
            raise InputError("You can show only a lab that is offered. A student offers theirs with Y.")
        self.room.fetch(explorer.seat)

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        listed, room = self._listed, self.room
        counts = f"  {room.exploring} exploring, {room.offers} on offer"
        rest = canvas.rule(area, ("Students' labs", s.BOLD), (counts, s.DIM)).inset(1).cut_top(1)[1]
        if not listed:
            advice = "Nobody is exploring. A student takes a copy with y, and offers it to the class with Y."
            canvas.paragraph(rest.inset(1), advice)
            return
        rest, foot = rest.cut_bottom(1)
        canvas.write(
            foot.x + 1, foot.y, "Only an offered lab can be shown. A student offers theirs with Y.", s.DIM
        )
        named = self.names and not audience
        who = [f"seat {x.seat}" + (f"  {clip(x.name, 20)}" if named else "") for x in listed]
        column = rest.x + max(map(width_of, who)) + 5
        top = max(0, min(self._index - rest.height // 2, len(listed) - rest.height))
        for index, y in zip(range(top, len(listed)), range(rest.y, rest.bottom), strict=False):
            explorer, marked, row = listed[index], index == self._index, rest._replace(y=y, height=1)
            paper = s.on(s.BAND) if marked else 0
            canvas.fill(row, style=paper)
            canvas.write(rest.x, y, f"{'>' if marked else ' '} {who[index]}", paper | s.BOLD)
            if explorer.offers:
                canvas.write(column, y, "offered", paper | s.CHOSEN | s.BOLD)
            canvas.write(column + (9 if room.offers else 0), y, explorer.about, paper, rest.right)
            canvas.spots.append(Spot(row, action=partial(self._mark, explorer.seat)))


Roster.KEYS = [
    at_once(
        {"up": partial(Roster.scroll, by=-1), "down": partial(Roster.scroll, by=1)},
        "Choose a student",
        "choose",
        "↑ ↓",
    ),
    at_once({"enter": Roster.show}, "Put an offered lab on the screen for all", "show it to all"),
    at_once({"n": Roster.toggle_names}, "Show or hide the names. Followers never see them.", "show names"),
]
