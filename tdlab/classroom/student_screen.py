"""What the gateway itself draws for a student: the status line, and the menu of kept labs."""

import time

from tdlab.classroom.broadcast import Picture
from tdlab.classroom.messages import PollState
from tdlab.classroom.student import LabMenu, Student
from tdlab.tui.drawing import styles
from tdlab.tui.drawing.canvas import Canvas, Run, length_of
from tdlab.tui.drawing.glyphs import clip
from tdlab.tui.questions import Question, answer_box

PLAIN = styles.on(styles.BAR)
HIGHLIGHTED = styles.on(styles.BAR) | styles.KEY
MENU_KEY = styles.CHOSEN | styles.BOLD

HINT_GAP = "  "
# A student's name gets the columns that the rest of the status line leaves, but never fewer than the minimum.
COLUMNS_BESIDE_NAME = 70
MIN_NAME_COLUMNS = 12
# A lab in the menu is chosen with one digit.
MAX_LABS_PER_PAGE = 9
ROWS_AROUND_LABS = 12


def _key_hint(key: str, action: str) -> tuple[Run, ...]:
    """Return the styled text that names a key and what it does."""
    return (key, HIGHLIGHTED), (f" {action}{HINT_GAP}", PLAIN)


COPY_HINT = _key_hint("y", "your own copy")
LEAVE_HINT = _key_hint("q", "leave")


def status_line(student: Student, poll: PollState, can_follow: bool) -> tuple[Run, ...]:
    """Return the styled text of the bottom row, for a student who has no copy open."""
    if student.notice:
        return ((student.notice, HIGHLIGHTED),)
    if student.awaits_handout:
        return (("Opening your own copy...", HIGHLIGHTED),)
    if student.menu:
        follow_hint = _key_hint("esc", "follow the teacher") if can_follow else ()
        return *_key_hint("enter", "open lab 1"), *follow_hint, *LEAVE_HINT
    sent_answer = student.poll_answers.get(poll.number)
    if poll.question and not poll.revealed:
        return _answer_prompt(poll.question, student.typed_answer, sent_answer)
    if poll.question and sent_answer:
        return (poll.question.verdict(sent_answer) + "   ", HIGHLIGHTED), *COPY_HINT
    return _following_line(student)


def _answer_prompt(question: Question, typed_answer: str, sent_answer: str | None) -> tuple[Run, ...]:
    """Return the status line during a poll, with a box for the answer that is being typed."""
    if sent_answer:
        advice = f"sent {question.choice(sent_answer) or sent_answer}. To change it, type another and enter"
    else:
        advice = f"type {question.wanted}, then enter"
    return ("Your answer: ", HIGHLIGHTED), answer_box(typed_answer), (f"  {advice}", PLAIN)


def _following_line(student: Student) -> tuple[Run, ...]:
    """Return the fullest status line that fits the terminal of a student who is following the teacher."""
    columns, _ = student.terminal.size
    name = clip(student.identity.name, max(MIN_NAME_COLUMNS, columns - COLUMNS_BESIDE_NAME))
    long_notice = (f"Following as {name}. Answers are recorded.  ", HIGHLIGHTED)
    short_notice = ("Answers are recorded.  ", HIGHLIGHTED)
    no_notice = ("", HIGHLIGHTED)
    theme_hint = _key_hint("d", "light" if student.terminal.palette.dark else "dark")
    candidates = [
        (long_notice, *COPY_HINT, *theme_hint, *LEAVE_HINT),
        (long_notice, *COPY_HINT, *LEAVE_HINT),
        (short_notice, *COPY_HINT, *LEAVE_HINT),
    ]
    for line in candidates:
        if length_of(line) - len(HINT_GAP) < columns:
            return line
    return no_notice, *COPY_HINT, *theme_hint, *LEAVE_HINT


def labs_per_page(terminal_rows: int) -> int:
    """Return how many kept labs the menu lists at once on a terminal of this height."""
    return max(1, min(MAX_LABS_PER_PAGE, terminal_rows - ROWS_AROUND_LABS))


def menu_picture(student: Student, can_follow: bool) -> Picture:
    """Draw the student's menu of kept labs, leaving the last row for the status line."""
    assert student.menu
    columns, rows = student.terminal.size
    canvas = Canvas(columns, rows - 1)
    area = canvas.rule(canvas.area, (f"Welcome back, {student.identity.name}", styles.BOLD)).inset(2)

    heading: list[Run] = [("Go on with a lab that was left under your name:", styles.TEXT)]
    choices = _menu_choices(student.menu, can_follow)
    lines = [[], heading, [], *choices]
    if len(lines) > area.height:
        # A short terminal does without the heading and the blank lines.
        lines = [line for line in choices if line]
    canvas.lines(area, lines)
    return Picture(canvas, previous=None)


def _menu_choices(menu: LabMenu, can_follow: bool) -> list[list[Run]]:
    """Return the menu's lines of styled text: the kept labs, then the choice of starting again."""
    lines: list[list[Run]] = []
    for number, lab in enumerate(menu.labs, 1):
        kept_at = time.strftime("%a %H:%M", time.localtime(lab.kept_at))
        lines.append([(f"  {number}  ", MENU_KEY), (f"{kept_at}  ", styles.DIM), (lab.summary, styles.BOLD)])
    if menu.has_more or menu.offset:
        lines.append([("  m  ", MENU_KEY), ("more", styles.TEXT)])
    fresh_lab = "a fresh copy of the teacher's lab" if can_follow else "a fresh lab"
    lines += [
        [],
        [("Or start again, and those are still kept:", styles.TEXT)],
        [],
        [("  n  ", MENU_KEY), (fresh_lab, styles.BOLD)],
    ]
    return lines
