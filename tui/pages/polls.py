"""Draws the current poll below the lab, and the page that reviews all the polls so far.

The teacher's screen is projected. So until a poll is revealed, it shows only how many students have answered.
"""

import math
from collections import Counter
from functools import partial

import numpy as np

from tdlab.envs.world import Floats
from tdlab.options import number
from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, flow
from tdlab.tui.drawing.glyphs import clip, width_of, wrap
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.keys import Key, at_once
from tdlab.tui.pages.page import Page
from tdlab.tui.questions import Question
from tdlab.tui.session import Session
from tdlab.tui.session.classroom import Classroom, Poll
from tdlab.words import plural
lazy from tdlab.tui.drawing.axes import Axis, Span, draw_x_axis
lazy from tdlab.tui.drawing.bars import draw_bars

HIGHLIGHT = s.CHOSEN | s.BOLD
CHOICE_INDENT = 4  # The columns taken by a choice's number, as in "[1] ".

# These apply to a poll that is drawn below the lab.
MAX_PROMPT_LINES_BELOW_LAB = 2
HISTOGRAM_ROWS = 5

# These apply to the page of earlier polls.
MAX_PROMPT_LINES_ON_PAGE = 6
MAX_RESULT_ROWS_ON_PAGE = 20

# These apply to the bars that count the votes for each choice.
COLUMNS_AROUND_LABEL = 5  # They hold the choice's number before its label, and a gap after it.
COLUMNS_FOR_COUNT = 18  # They hold text such as "12 votes, correct".

# These apply to the histogram of numerical answers.
BAR_WIDTH = 3
MIN_BAR_HEIGHT = 0.1  # This is a share of the tallest bar, so that a single vote is still visible.
AXIS_ROWS = 2
TICK_SPACING = 7
LARGEST_ANSWER = 1e12
OUTLIER_DEVIATIONS = 6  # An answer is an outlier if it is this many median deviations from the median.


def choice_lines(question: Question, width: int, typed: str = "", stacked: bool = False) -> list[list[Run]]:
    """Return a question's numbered choices as lines, highlighting the one whose number was typed.

    The choices are side by side, unless `stacked` is set or one of them needs more than a line.
    """
    choices = [
        _lines_of_choice(choice_number, text, width, is_picked=typed == str(choice_number))
        for choice_number, text in enumerate(question.choices, 1)
    ]
    if stacked or any(len(lines) > 1 for lines in choices):
        return [line for lines in choices for line in lines]
    return flow([lines[0] for lines in choices], width)


def _lines_of_choice(choice_number: int, text: str, width: int, is_picked: bool) -> list[list[Run]]:
    """Return one choice, wrapped to `width`, with its number at the start of the first line."""
    if is_picked:
        key = (f"[{choice_number}]", s.on(s.CHOSEN) | s.BOLD)
        style = HIGHLIGHT
    else:
        key = (f" {choice_number} ", HIGHLIGHT)
        style = s.BOLD
    first_line, *other_lines = wrap(text, width - CHOICE_INDENT) or [""]
    lines = [[key, (f" {first_line}", style)]]
    lines += [[(" " * CHOICE_INDENT + line, style)] for line in other_lines]
    return lines


def _prompt_lines(poll: Poll, width: int, max_lines: int) -> list[list[Run]]:
    """Return a poll's question, wrapped to `width` and cut off after `max_lines`."""
    prompt = " ".join(poll.question.prompt.split())
    if poll.in_lesson and max_lines <= MAX_PROMPT_LINES_BELOW_LAB:
        _, _, prompt = prompt.rpartition(". ")  # In a lesson, the last sentence is the question itself.
    return [[(line, s.BOLD)] for line in wrap(prompt, width)[:max_lines]]


def draw_poll(canvas: Canvas, area: Rect, session: Session, poll: Poll) -> Rect:
    """Draw a poll along the bottom of an area, and return the part above it that is left for the lab."""
    assert session.classroom
    lines = _question_lines(area, session, poll)
    rows_for_votes = 1
    if poll.revealed:
        rows_for_votes = len(poll.question.choices) or HISTOGRAM_ROWS
    max_height = area.height * 3 // 5
    lab_area, poll_area = area.cut_bottom(min(1 + len(lines) + rows_for_votes, max_height))
    heading = [(f"Poll {poll.number}  ", s.BOLD), (_summarise_votes(poll, session.classroom), HIGHLIGHT)]
    body = canvas.rule(poll_area, *heading).inset(2)
    canvas.lines(body, lines)
    _, votes_area = body.cut_top(len(lines))
    _draw_votes(canvas, votes_area, poll, session.classroom)
    return lab_area


def _question_lines(area: Rect, session: Session, poll: Poll) -> list[list[Run]]:
    """Return the question to show above a poll's votes, or no lines if it need not be shown there."""
    width = area.inset(2).width
    prompt = _prompt_lines(poll, width, MAX_PROMPT_LINES_BELOW_LAB)
    if poll.revealed:
        # On a short screen, a histogram and the lab's explanation of the answer need all the rows.
        has_room = poll.question.choices or area.height >= sizes.MIN_ROWS_FOR_QUESTION_WITH_HISTOGRAM
        return prompt if has_room else []
    if poll.in_lesson or session.modes.withheld_step:
        return []  # The lesson or the lab is already showing the question.
    return prompt + choice_lines(poll.question, width)


def _summarise_votes(poll: Poll, classroom: Classroom) -> str:
    """Say how many have answered and, once a poll with an answer is revealed, how many were correct."""
    vote_count = len(poll.votes)
    question = poll.question
    if not poll.revealed:
        return f"{vote_count} of {max(vote_count, classroom.watching)} have answered"
    if not question.solution:
        return f"{vote_count} answered"
    correct_count = sum(question.is_right(vote.typed) for vote in poll.votes.values())
    return f"{correct_count} of {vote_count} correct. The answer is {question.solution}"


def _draw_votes(canvas: Canvas, area: Rect, poll: Poll, classroom: Classroom) -> None:
    """Draw a poll's results if it has been revealed, and otherwise a bar of how many have answered."""
    if not area.height:
        return
    if not poll.revealed:
        share_answered = len(poll.votes) / max(len(poll.votes), classroom.watching, 1)
        _draw_progress_bar(canvas, area, share_answered)
    elif poll.question.choices:
        _draw_votes_by_choice(canvas, area, poll)
    elif poll.votes and area.height > AXIS_ROWS:
        _draw_histogram(canvas, area, poll)


def _draw_progress_bar(canvas: Canvas, area: Rect, share: float) -> None:
    """Draw a dotted line along an area's top row, and fill this share of it."""
    row, _ = area.cut_top(1)
    filled, _ = row.cut_left(round(share * row.width))
    canvas.fill(row, "·", s.LINE)
    canvas.fill(filled, "━", HIGHLIGHT)


def _draw_votes_by_choice(canvas: Canvas, area: Rect, poll: Poll) -> None:
    """Draw a horizontal bar of the votes for each choice, highlighting the correct choice."""
    question = poll.question
    counts = Counter(vote.typed for vote in poll.votes.values())
    largest_count = max(counts.values(), default=1)
    label_width = min(max(map(width_of, question.choices)), area.width // 2)
    bars_x = area.x + label_width + COLUMNS_AROUND_LABEL
    longest_bar = max(area.right - bars_x - COLUMNS_FOR_COUNT, 1)
    rows_per_choice = 2 if area.height >= 2 * len(question.choices) else 1
    rows = range(area.y, area.bottom, rows_per_choice)
    for choice_number, (text, y) in enumerate(zip(question.choices, rows, strict=False), 1):
        count = counts[str(choice_number)]
        is_correct = question.is_right(str(choice_number))
        style = HIGHLIGHT if is_correct else s.TEXT
        canvas.write(area.x, y, f"{choice_number}  {clip(text, label_width)}", style)
        bar = Rect(bars_x, y, math.ceil(count * longest_bar / largest_count), 1)
        canvas.fill(bar, "▇", s.CHOSEN if is_correct else s.TRUTH)
        caption = plural(count, "vote") + (", correct" if is_correct else "")
        caption_x = bar.right + 1 if count else bars_x
        canvas.write(caption_x, y, caption, style, area.right)


def _clip_outliers(answers: Floats) -> Floats:
    """Limit answers to a range around their median, so that a wild one cannot squeeze the rest together."""
    median = float(np.quantile(answers, 0.5, method="lower"))
    median_deviation = float(np.median(np.abs(answers - median)))
    radius = max(OUTLIER_DEVIATIONS * median_deviation, abs(median)) or 1.0
    return np.clip(answers, median - radius, median + radius)


def _draw_histogram(canvas: Canvas, area: Rect, poll: Poll) -> None:
    """Draw a histogram of a poll's numerical answers, and mark the correct answer on its axis."""
    answers = np.array([number(vote.typed) for vote in poll.votes.values()], np.float64)
    answers = answers.clip(-LARGEST_ANSWER, LARGEST_ANSWER)
    clipped = _clip_outliers(answers)
    correct_answers = [poll.question.answer] if poll.question.solution else []

    above_axis, _ = area.cut_bottom(AXIS_ROWS)
    chart = above_axis.inset(2)
    on_axis = np.append(clipped, correct_answers)
    span = Span(float(on_axis.min()), float(on_axis.max()))
    axis = Axis.fitted(span, max(chart.width - 2, 2), TICK_SPACING)
    bin_of_answer = (axis.place(clipped) // BAR_WIDTH).astype(np.int64)
    counts = np.bincount(bin_of_answer)
    heights = np.where(counts, np.maximum(counts / counts.max(), MIN_BAR_HEIGHT), 0)
    rows_for_top_count = 1 if chart.height > 2 else 0
    _, bars = chart.cut_top(rows_for_top_count)
    draw_bars(canvas, bars, np.repeat(heights, BAR_WIDTH), s.DIM)
    draw_x_axis(canvas, chart.x, chart.bottom, axis, brief, area.inset(-2))

    for index in np.flatnonzero(counts).tolist():
        excess = (answers - clipped)[bin_of_answer == index]
        label, offset = _bar_label(int(counts[index]), excess)
        bar_rows = math.ceil(counts[index] / counts.max() * bars.height)
        y = chart.y if excess.any() else max(chart.y, chart.bottom - 1 - bar_rows)
        canvas.write(max(chart.x + BAR_WIDTH * index + offset, area.x), y, label, s.BOLD)
    for column in axis.place(np.array(correct_answers)).tolist():
        canvas.write(chart.x + int(column), chart.bottom, "▲", HIGHLIGHT)


def _bar_label(count: int, excess: Floats) -> tuple[str, int]:
    """Return the label of a histogram's bar, and its offset in columns from the bar's left edge.

    `excess` says how far each of the bar's answers lies beyond the scale, and is zero for those on it.
    """
    if not excess.any():
        return f"{count:^{BAR_WIDTH}}", 0
    if excess.min() < 0:
        return f"◂ {count} off the scale", 0
    label = f"{count} off the scale ▸"
    return label, BAR_WIDTH - len(label)


class Polls(Page):
    """The page on which the teacher looks back through the class's polls, one at a time."""

    TITLE = "Earlier polls"
    SCOPE = "general"
    OVERLAY = True
    FOOTER = "left enter @"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        assert session.classroom
        self.classroom = session.classroom
        self.shows_names = False
        self.index = len(self.classroom.polls) - 1

    def scroll(self, by: int) -> None:
        """Move this many polls later, stopping at the first and the last."""
        self.index = max(0, min(self.index + by, len(self.classroom.polls) - 1))

    def toggle_names(self) -> None:
        self.shows_names = not self.shows_names

    def return_to_poll(self) -> None:
        """Close this page and, if the selected poll was revealed, reopen the lab at that poll's answer."""
        self.session.pages.close_top()
        if not self.classroom.polls:
            return
        poll = self.classroom.polls[self.index]
        if not poll.revealed:
            return
        if self.classroom.visit:
            self.classroom.visit.come_back()
        self.session.open(poll.setup, poll.step)
        self.classroom.show_poll(poll)

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        """Draw the selected poll's question, and its votes or its voters. The audience never sees names."""
        if not self.classroom.polls:
            _, body = canvas.rule(area, ("Polls", s.BOLD)).inset(2).cut_top(1)
            canvas.paragraph(body, "There are no polls yet. To ask the class a question, press Q or #.")
            return
        poll = self.classroom.polls[self.index]
        title = f"Poll {poll.number} of {len(self.classroom.polls)}  "
        body = canvas.rule(area, (title, s.BOLD), (_summarise_votes(poll, self.classroom), HIGHLIGHT)).inset(
            2
        )
        prompt = _prompt_lines(poll, body.width, MAX_PROMPT_LINES_ON_PAGE)
        given_facts = [[(line, s.DIM)] for line in wrap(poll.question.given, body.width)]
        lines = [[], *prompt, *given_facts, []]
        if not poll.revealed:
            lines += choice_lines(poll.question, body.width)
        canvas.lines(body, lines)
        _, below = body.cut_top(len(lines))
        if self.shows_names and not audience:
            _draw_names(canvas, below, poll)
        else:
            votes_area, _ = below.cut_top(min(below.height - 1, MAX_RESULT_ROWS_ON_PAGE))
            _draw_votes(canvas, votes_area, poll, self.classroom)


def _names_by_answer(poll: Poll) -> dict[tuple[str, bool], list[str]]:
    """Group a poll's voters by their answer and whether it is correct. Before the reveal, all are together.

    Students who typed the same name are told apart by their seat numbers.
    """
    question = poll.question
    votes = sorted(poll.votes.values(), key=lambda vote: vote.name.casefold())
    name_counts = Counter(vote.name.casefold() for vote in votes)
    groups: dict[tuple[str, bool], list[str]] = {}
    for vote in votes:
        name = vote.name
        if name_counts[name.casefold()] > 1:
            name += f" (seat {vote.seat})"
        if poll.revealed:
            answer = question.choice(vote.typed) or brief(number(vote.typed) or 0.0)
            group = (answer, question.is_right(vote.typed))
        else:
            group = ("Answered", False)
        groups.setdefault(group, []).append(name)
    return groups


def _draw_names(canvas: Canvas, area: Rect, poll: Poll) -> None:
    """List the students who gave each answer, with the most common answer first."""
    lines: list[list[Run]] = [[("Names appear only on this screen, and not on the students'.", s.DIM)], []]
    largest_first = sorted(_names_by_answer(poll).items(), key=lambda group: -len(group[1]))
    for (answer, is_correct), names in largest_first:
        heading = (f"{answer}  correct", HIGHLIGHT) if is_correct else (answer, s.BOLD)
        lines.append([heading])
        lines += [[(f"  {line}", s.TEXT)] for line in wrap(", ".join(names), area.width - 2)]
    if len(lines) > area.height:
        lines = lines[: max(area.height - 1, 0)]
        lines.append([("The other names are in the class record.", s.DIM)])
    canvas.lines(area, lines)


Polls.KEYS = [
    at_once(
        {"left": partial(Polls.scroll, by=-1), "right": partial(Polls.scroll, by=1)},
        "Show the previous or next poll",
        "other polls",
        "← →",
    ),
    Key({"enter": Polls.return_to_poll}, "Reopen the lab at this poll's step", "go back to that step"),
    at_once({"@": Polls.toggle_names}, "Show or hide who answered what, on your screen only", "show names"),
]
