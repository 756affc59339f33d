"""What the gateway knows of one student, and the words that it shows them."""

import time
from collections import Counter
from dataclasses import dataclass, field

from tdlab.classroom.broadcast import Picture
from tdlab.classroom.copies import Copy
from tdlab.classroom.follower import Follower
from tdlab.classroom.messages import Answered, Asking, Progress
from tdlab.classroom.shelf import Kept, Owner
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Run, length_of
from tdlab.tui.drawing.glyphs import clip
from tdlab.tui.questions import answer_box

KEY, PLAIN = s.on(s.BAR) | s.KEY, s.on(s.BAR)


@dataclass
class Menu:
    """The kept labs on offer, a page at a time."""

    labs: list[Kept]
    skipped: int
    has_more: bool


@dataclass(eq=False)
class Student:
    owner: Owner
    follower: Follower
    words: tuple[Run, ...] = ()  # on their bottom line
    message: str = ""
    typed: str = ""
    answers: dict[int, str] = field(default_factory=dict)  # by poll
    poll_attempts: Counter[int] = field(default_factory=Counter)  # by poll
    answer_count: int = 0  # in polls and lessons together
    unsolved: Answered | None = None  # in a lesson, until the next page has found the right answer
    menu: Menu | None = None
    wants_copy: bool = False
    copy: Copy | None = None
    # Of their copy, or the last that they had:
    materials: bytes = b""
    progress: Progress | None = None
    resumed: int | None = None  # the kept lab that it began from, or was last kept as

    @property
    def offers(self) -> bool:
        return bool(self.progress and self.progress.offered)


def _keys(*keys: tuple[str, str]) -> tuple[Run, ...]:
    return tuple(span for name, word in keys for span in ((name, KEY), (f" {word}  ", PLAIN)))


def bottom_line(student: Student, asking: Asking, can_follow: bool) -> tuple[Run, ...]:
    question, answer, width = asking.question, student.answers.get(asking.poll), student.follower.size[0]
    if student.wants_copy or student.message:
        return ((student.message or "Opening your own copy...", KEY),)
    if student.menu:
        back = [("esc", "follow the teacher")] if can_follow else []
        return _keys(("enter", "open lab 1"), *back, ("q", "leave"))
    if question and not asking.revealed:
        advice = f"type {question.wanted}, then enter"
        if answer:
            advice = f"sent {question.choice(answer) or answer}. To change it, type another and enter"
        return ("Your answer: ", KEY), answer_box(student.typed), (f"  {advice}", PLAIN)
    copy, leave = ("y", "your own copy"), ("q", "leave")
    if question and answer:
        return (question.verdict(answer) + "   ", KEY), *_keys(copy)
    shade = ("d", "light" if student.follower.palette.dark else "dark")
    named = f"Following as {clip(student.owner.name, max(12, width - 70))}. Answers are recorded.  "
    lines = [
        ((lead, KEY), *_keys(*keys))
        for lead, keys in (
            (named, (copy, shade, leave)),
            (named, (copy, leave)),
            ("Answers are recorded.  ", (copy, leave)),
            ("", (copy, shade, leave)),
        )
    ]
    return next((line for line in lines if length_of(line) - 2 < width), lines[-1])


def menu_rows(rows: int) -> int:
    """How many kept labs a terminal of this height lists at once."""
    return max(1, min(9, rows - 12))


def menu_picture(student: Student, can_follow: bool) -> Picture:
    assert student.menu
    columns, rows = student.follower.size
    canvas, chosen = Canvas(columns, rows - 1), s.CHOSEN | s.BOLD
    lines: list[list[Run]] = [[], [("Go on with a lab that was left under your name:", s.TEXT)], []]
    for number, lab in enumerate(student.menu.labs, 1):
        when = time.strftime("%a %H:%M", time.localtime(lab.time))
        lines.append([(f"  {number}  ", chosen), (f"{when}  ", s.DIM), (lab.about, s.BOLD)])
    if student.menu.has_more or student.menu.skipped:
        lines.append([("  m  ", chosen), ("more", s.TEXT)])
    fresh = "a fresh copy of the teacher's lab" if can_follow else "a fresh lab"
    lines += [
        [],
        [("Or start again, and those are still kept:", s.TEXT)],
        [],
        [("  n  ", chosen), (fresh, s.BOLD)],
    ]
    area = canvas.rule(canvas.area, (f"Welcome back, {student.owner.name}", s.BOLD)).inset(2)
    canvas.lines(area, lines if len(lines) <= area.height else [line for line in lines[2:] if line])
    return Picture(canvas, None)
