"""The teacher's list of the students who are exploring, and of the labs that they offer to show.

Students appear as seat numbers until the teacher asks for names, since this screen may be projected.
"""

from functools import partial

from tdlab.errors import InputError
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect
from tdlab.tui.drawing.glyphs import clip, width_of
from tdlab.tui.keys import at_once
from tdlab.tui.pages.page import Page
from tdlab.tui.session import Session
from tdlab.tui.session.classroom import Explorer

MAX_NAME_WIDTH = 20
COLUMN_GAP = 3
OFFERED_LABEL = "offered"
HOW_TO_OFFER = "You can show a lab once its student offers it, by pressing ^."
NOBODY_EXPLORING = (
    "Nobody is exploring yet. Students press y to get their own copy of the lab, "
    "and ^ to offer it to the class."
)


class Roster(Page):
    """A list of students, from which the teacher picks a lab to show to the class."""

    TITLE = "Students' labs"
    SCOPE = "general"
    OVERLAY = True
    FOOTER = "up enter @"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        assert session.classroom
        self.classroom = session.classroom
        self.shows_names = False
        self._selected_seat: int | None = None  # Unlike an index, a seat stays right as the list changes.

    @property
    def _students(self) -> list[Explorer]:
        """The students in order of seat, except that those who offer their lab come first."""
        return sorted(self.classroom.explorers, key=lambda student: (not student.offers, student.seat))

    @property
    def _selected_index(self) -> int:
        """The selected student's place in the list, or 0 if that student is not in it."""
        seats = [student.seat for student in self._students]
        return seats.index(self._selected_seat) if self._selected_seat in seats else 0

    def scroll(self, by: int) -> None:
        """Move the selection this many rows down the list, stopping at its ends."""
        students = self._students
        if students:
            index = max(0, min(self._selected_index + by, len(students) - 1))
            self._select_seat(students[index].seat)

    def _select_seat(self, seat: int) -> None:
        self._selected_seat = seat

    def toggle_names(self) -> None:
        self.shows_names = not self.shows_names

    def show_selected_lab(self) -> None:
        """Request the selected student's lab, which goes on the screen when it arrives."""
        students = self._students
        if not students or not students[self._selected_index].offers:
            raise InputError("You can show only a lab that is offered. Ask the student to press ^.")
        self.classroom.fetch(students[self._selected_index].seat)

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        """Draw the heading and the list of students. The audience never sees names."""
        counts = f"  {self.classroom.exploring} exploring, {self.classroom.offers} offered to the class"
        below_heading = canvas.rule(area, (self.TITLE, s.BOLD), (counts, s.DIM))
        _, body = below_heading.inset(1).cut_top(1)
        if not self.classroom.explorers:
            canvas.paragraph(body.inset(1), NOBODY_EXPLORING)
            return
        list_area, last_row = body.cut_bottom(1)
        canvas.write(last_row.x + 1, last_row.y, HOW_TO_OFFER, s.DIM)
        self._draw_list(canvas, list_area, with_names=self.shows_names and not audience)

    def _draw_list(self, canvas: Canvas, area: Rect, with_names: bool) -> None:
        """Draw a row for each student, scrolled to keep the selected one near the middle."""
        students = self._students
        selected = self._selected_index
        labels = [
            _student_label(student, with_names, is_selected=index == selected)
            for index, student in enumerate(students)
        ]
        offer_x = area.x + max(map(width_of, labels)) + COLUMN_GAP
        description_x = offer_x + len(f"{OFFERED_LABEL}  ") if self.classroom.offers else offer_x
        first_visible = max(0, min(selected - area.height // 2, len(students) - area.height))
        for index, y in zip(range(first_visible, len(students)), range(area.y, area.bottom), strict=False):
            student = students[index]
            row = area._replace(y=y, height=1)
            paper = s.on(s.BAND if index == selected else s.BACK)
            canvas.fill(row, style=paper)
            canvas.write(area.x, y, labels[index], paper | s.BOLD)
            if student.offers:
                canvas.write(offer_x, y, OFFERED_LABEL, paper | s.CHOSEN | s.BOLD)
            canvas.write(description_x, y, student.about, paper, area.right)
            canvas.click_targets.append(ClickTarget(row, action=partial(self._select_seat, student.seat)))


def _student_label(student: Explorer, with_name: bool, is_selected: bool) -> str:
    """Return the start of a student's row, such as "> seat 7"."""
    pointer = ">" if is_selected else " "
    name = f"  {clip(student.name, MAX_NAME_WIDTH)}" if with_name else ""
    return f"{pointer} seat {student.seat}{name}"


Roster.KEYS = [
    at_once(
        {"up": partial(Roster.scroll, by=-1), "down": partial(Roster.scroll, by=1)},
        "Choose a student",
        "choose",
        "↑ ↓",
    ),
    at_once({"enter": Roster.show_selected_lab}, "Show an offered lab to the whole class", "show the class"),
    at_once({"@": Roster.toggle_names}, "Show or hide the names, on your screen only", "show names"),
]
