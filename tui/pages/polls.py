"""A poll under the lab, and the page of all the polls so far.

The teacher's screen is the projector. So until the reveal it shows only how many have answered.
"""

from collections import Counter
from functools import partial

import numpy as np

from tdlab.options import number
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.axes import Axis, Span, draw_x_axis
from tdlab.tui.drawing.bars import draw_bars
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, flow
from tdlab.tui.drawing.glyphs import clip, width_of, wrap
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.keys import Key, at_once
from tdlab.tui.pages.page import Page
from tdlab.tui.questions import Question
from tdlab.tui.room import Poll, Room
from tdlab.tui.session import Session
from tdlab.words import plural

HISTOGRAM_ROWS = 5
CHOSEN = s.CHOSEN | s.BOLD


def choice_lines(question: Question, width: int, typed: str = "", stacked: bool = False) -> list[list[Run]]:
    """Side by side if they are short. The one that is typed is marked."""
    items: list[list[list[Run]]] = []
    for place, text in enumerate(question.choices, 1):
        picked = typed == str(place)
        key: Run = (f"[{place}]" if picked else f" {place} ", s.on(s.CHOSEN) | s.BOLD if picked else CHOSEN)
        first, *more = wrap(text, width - 4) or [""]
        style = CHOSEN if picked else s.BOLD
        items.append([[key, (f" {first}", style)], *([(f"    {line}", style)] for line in more)])
    if stacked or any(len(item) > 1 for item in items):
        return [line for item in items for line in item]
    return flow([item[0] for item in items], width)


def _prompt_lines(poll: Poll, width: int, most: int) -> list[list[Run]]:
    prompt = " ".join(poll.question.prompt.split())
    lines = wrap(prompt, width)
    if poll.in_lesson and most <= 2:  # its question comes last
        lines = wrap(prompt.rpartition(". ")[2], width)
    return [[(line, s.BOLD)] for line in lines[:most]]


def draw_poll(canvas: Canvas, area: Rect, session: Session, poll: Poll) -> Rect:
    """Along the bottom. Returns what is left for the lab."""
    assert session.room
    question, width = poll.question, area.width - 4
    is_asked_above = not poll.revealed and (poll.in_lesson or session.guessing.question is not None)
    lines = [] if is_asked_above else _prompt_lines(poll, width, 2)
    if poll.revealed:
        lines = lines if question.choices or area.height >= 24 else []  # the sums need the room more
        rows = len(question.choices) or HISTOGRAM_ROWS
    else:
        lines += [] if is_asked_above else choice_lines(question, width)
        rows = 1
    rest, box = area.cut_bottom(min(1 + len(lines) + rows, area.height * 3 // 5))
    inside = canvas.rule(box, *_heading(poll, session.room)).inset(2)
    canvas.lines(inside, lines)
    _draw_votes(canvas, inside.cut_top(len(lines))[1], poll, session.room)
    return rest


def _heading(poll: Poll, room: Room) -> list[Run]:
    votes, question = len(poll.votes), poll.question
    if not poll.revealed:
        told = f"{votes} of {max(votes, room.watching)} have answered"
    elif question.solution:
        right = sum(question.is_right(vote.typed) for vote in poll.votes.values())
        told = f"{right} of {votes} right: it is {question.solution}"
    else:
        told = f"{votes} answered"
    return [(f"Poll {poll.number}  ", s.BOLD), (told, CHOSEN)]


def _draw_votes(canvas: Canvas, area: Rect, poll: Poll, room: Room) -> None:
    if not area.height:
        return
    if not poll.revealed:
        bar = area.cut_top(1)[0]
        canvas.fill(bar, "·", s.LINE)
        share = len(poll.votes) / max(len(poll.votes), room.watching, 1)
        canvas.fill(bar.cut_left(round(share * bar.width))[0], "━", CHOSEN)
    elif poll.question.choices:
        _draw_choices(canvas, area, poll)
    elif poll.votes and area.height > 2:
        _draw_histogram(canvas, area, poll)


def _draw_choices(canvas: Canvas, area: Rect, poll: Poll) -> None:
    question, counts = poll.question, Counter(vote.typed for vote in poll.votes.values())
    label = min(max(map(width_of, question.choices)), area.width // 2)
    longest, most = max(area.width - label - 23, 1), max(counts.values(), default=1)
    pitch = 2 if area.height >= 2 * len(question.choices) else 1
    for place, y in zip(range(1, len(question.choices) + 1), range(area.y, area.bottom, pitch), strict=False):
        count, right = counts[str(place)], question.is_right(str(place))
        style = CHOSEN if right else s.TEXT
        canvas.write(area.x, y, f"{place}  {clip(question.choices[place - 1], label)}", style)
        bar = Rect(area.x + label + 5, y, -(-count * longest // most), 1)
        canvas.fill(bar, "▇", s.CHOSEN if right else s.TRUTH)
        canvas.write(
            bar.right + (1 if count else 0),
            y,
            plural(count, "vote") + (", right" if right else ""),
            style,
            area.right,
        )


def _draw_histogram(canvas: Canvas, area: Rect, poll: Poll) -> None:
    given = np.array([number(vote.typed) for vote in poll.votes.values()], np.float64).clip(-1e12, 1e12)
    # One wild answer must not squeeze the rest into a single bar: it is counted at the edge.
    middle = float(np.quantile(given, 0.5, method="lower"))
    reach = max(6 * float(np.median(np.abs(given - middle))), abs(middle)) or 1.0
    values = np.clip(given, middle - reach, middle + reach)
    truth = [poll.question.answer] if poll.question.solution else []
    bars, known = area.cut_bottom(2)[0].inset(2), np.append(values, truth)
    axis = Axis.fitted(Span(float(known.min()), float(known.max())), max(bars.width - 2, 2), 7)
    places = (axis.place(values) // 3).astype(np.int64)  # a bar is three columns wide
    counts = np.bincount(places)
    heights = np.repeat(np.where(counts, np.maximum(counts / counts.max(), 0.1), 0), 3)
    room = bars.cut_top(1)[1] if bars.height > 2 else bars  # the top row is for the tallest one's count
    draw_bars(canvas, room, heights, s.DIM)
    draw_x_axis(canvas, bars.x, bars.bottom, axis, brief, area.inset(-2))
    for place in np.flatnonzero(counts).tolist():
        row = max(bars.y, bars.bottom - 1 - int(np.ceil(counts[place] / counts.max() * room.height)))
        beyond = given[places == place] - values[places == place]
        label, x = f"{counts[place]:^3}", bars.x + 3 * place
        if beyond.any():
            label = (
                f"◂ {counts[place]} off the scale" if beyond.min() < 0 else f"{counts[place]} off the scale ▸"
            )
            x, row = x if beyond.min() < 0 else x + 3 - len(label), bars.y
        canvas.write(max(x, area.x), row, label, s.BOLD)
    for place in axis.place(np.array(truth)).tolist():
        canvas.write(bars.x + int(place), bars.bottom, "▲", CHOSEN)


class Polls(Page):
    TITLE, SCOPE, OVERLAY = "Earlier polls", "general", True
    FOOTER = "left enter n escape"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        assert session.room
        self.room, self.names = session.room, False
        self.index = len(self.room.polls) - 1

    def scroll(self, by: int) -> None:
        self.index = max(0, min(self.index + by, len(self.room.polls) - 1))

    def toggle_names(self) -> None:
        self.names = not self.names

    def bring_back(self) -> None:
        session = self.session
        session.pop()
        if self.room.polls and (poll := self.room.polls[self.index]).revealed:
            if self.room.visit:
                self.room.visit.come_back()
            session.open(poll.setup, poll.step)
            self.room.poll = poll

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        if not self.room.polls:
            inside = canvas.rule(area, ("Polls", s.BOLD)).inset(2).cut_top(1)[1]
            canvas.paragraph(inside, "There have been none yet. Q and # ask the class.")
            return
        poll = self.room.polls[self.index]
        (_, style), told = _heading(poll, self.room)
        rest = canvas.rule(area, (f"Poll {poll.number} of {len(self.room.polls)}  ", style), told).inset(2)
        lines = [[], *_prompt_lines(poll, rest.width, 6)]
        lines += [*([(line, s.DIM)] for line in wrap(poll.question.given, rest.width)), []]
        lines += [] if poll.revealed else choice_lines(poll.question, rest.width)
        canvas.lines(rest, lines)
        rest = rest.cut_top(len(lines))[1]
        if self.names and not audience:
            _draw_names(canvas, rest, poll)
        else:
            _draw_votes(canvas, rest.cut_top(min(rest.height - 1, 20))[0], poll, self.room)


def _draw_names(canvas: Canvas, area: Rect, poll: Poll) -> None:
    question, votes = poll.question, sorted(poll.votes.values(), key=lambda vote: vote.name.casefold())
    repeated = Counter(vote.name.casefold() for vote in votes)
    groups: dict[str, list[str]] = {}
    for vote in votes:
        answer = question.choice(vote.typed) or brief(number(vote.typed) or 0.0)
        answer += "  right" if question.is_right(vote.typed) else ""
        seat = f" (seat {vote.seat})" if repeated[vote.name.casefold()] > 1 else ""
        groups.setdefault(answer if poll.revealed else "Answered", []).append(vote.name + seat)
    lines: list[list[Run]] = [[("Names are on this screen alone, and not on the followers'.", s.DIM)], []]
    for answer, names in sorted(groups.items(), key=lambda group: -len(group[1])):
        lines.append([(answer, CHOSEN if answer.endswith("  right") else s.BOLD)])
        lines += [[(f"  {line}", s.TEXT)] for line in wrap(", ".join(names), area.width - 2)]
    if len(lines) > area.height:
        lines[max(area.height - 1, 0) :] = [[("The rest are in the record.", s.DIM)]]
    canvas.lines(area, lines)


Polls.KEYS = [
    at_once(
        {"left": partial(Polls.scroll, by=-1), "right": partial(Polls.scroll, by=1)},
        "The poll before, or after",
        "other polls",
        "← →",
    ),
    Key({"enter": Polls.bring_back}, "Go back to this poll's lab", "go back to that step"),
    at_once(
        {"n": Polls.toggle_names}, "Show or hide who answered what. Followers never see it.", "show names"
    ),
]
