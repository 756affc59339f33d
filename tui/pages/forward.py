"""The page that shows one episode in two ways: forward as n-step returns, and backward as traces."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.tui.actions.tuning import tune_fallback
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run
from tdlab.tui.drawing.glyphs import clip, fitting, width_of, wrap
from tdlab.tui.drawing.numbers import brief, in_width, rounded, setting
from tdlab.tui.keys import arrows
from tdlab.tui.pages.page import Page
from tdlab.tui.panel_names import panel_names
from tdlab.tui.session import Session
lazy from tdlab.lab.held_episode import HeldEpisode
lazy from tdlab.lab.searching import HELD_MOVES, held_episode

TIME_STEPS = {"left": -1, "right": 1, "up": -10, "down": 10}

# The dimensions of the page's parts, in cells.
NUMBER_WIDTH = 8
WEIGHT_WIDTH = 5
STRIP_LABEL_WIDTH = 10
STRIP_COLUMN_WIDTH = 7
MIN_TABLE_ROWS = 3
FORWARD_SHARE_OF_WIDTH = 0.475

MIN_FULL_BAR_WEIGHT = 0.25  # A bar of full length stands for at least this weight, so small ones look small.
BAR_COLOUR = s.GLOW + 9

# Each explanation has a long wording, and a short one for a small terminal.
FORWARD_EXPLANATIONS = (
    "The forward view looks ahead from one visit. G(n) adds up n rewards, and then uses V for the rest. "
    "The λ-return Gλ is their weighted average, so it is known only when the episode has ended.",
    "G(n) is n rewards, then V for the rest. Gλ is their weighted average.",
)
BACKWARD_EXPLANATIONS = (
    "The backward view shares each step's TD error δ among the states already visited, in proportion to "
    "their traces z. It never waits, and yet each state's shares add up to the same total.",
    "Each TD error δ is shared among earlier states by their traces z.",
)


class Forward(Page):
    """The forward and backward views of the current episode, side by side."""

    TITLE = "The forward view"
    FOOTER = "left l e"
    WIDE_FOOTER = "tab space"

    def __init__(self, session: Session, time: int = 0) -> None:
        super().__init__(session)
        self.time = time  # The chosen step, counted from the first one that is shown.
        session.playback.pause()

    def tune(self, name: str, up: bool) -> bool:
        return tune_fallback(self.session, name, up)

    def move_time(self, direction: str) -> None:
        """Choose an earlier or later step of the episode."""
        last_time = min(self.session.lead.episode_length, HELD_MOVES) - 1
        self.time = max(0, min(self.time + TIME_STEPS[direction], last_time))

    KEYS = [arrows(move_time, "Choose the time; up and down go ten at once", "time")]  # noqa: RUF012

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        if obstacle := self._obstacle():
            _draw_message(canvas, area, obstacle)
            return
        session = self.session
        lam = float(session.parameter("lambda"))
        episode = session.calculate(
            (session.lead_index, lam), partial(held_episode, session.lead, lam)
        ).latest
        if episode is None:
            _draw_message(canvas, area, "Working...")
            return

        t = min(self.time, len(episode.rewards) - 1)
        strip, tables = self._draw_heading(canvas, area, episode).cut_top(2)
        _draw_episode_strip(canvas, strip, episode, t)
        left, right = tables.cut_left(int(tables.width * FORWARD_SHARE_OF_WIDTH))
        _, right = right.cut_left(1)
        _draw_forward_view(canvas, left, episode, t)
        _draw_backward_view(canvas, right, episode, t)

    def _obstacle(self) -> str:
        """Return the reason why the two views cannot be shown, or "" if they can."""
        lead = self.session.lead
        if lead.corrects or lead.weights is not None:
            cause = "features" if lead.weights is not None else "a behaviour policy"
            return (
                f"The forward view is for a table that learns on-policy, and this panel has {cause}. "
                "Press tab to choose another panel."
            )
        if not lead.steps:
            return "There is no episode yet. Press e to run one."
        return ""

    def _draw_heading(self, canvas: Canvas, area: Rect, episode: HeldEpisode) -> Rect:
        """Say which episode is shown and whose estimates it uses, and return the area below."""
        session = self.session
        title = f"Episode {session.lead.episode:,}" + ("" if episode.ended else " so far")
        title += f", λ={setting(episode.lam)}"
        name = panel_names(session.lab.now.specs)[session.lead_index]
        source = f"  V is {name}'s estimate, held as it was at t={episode.first}"
        return canvas.rule(area, (title, s.BOLD), (source, s.DIM))


def _draw_message(canvas: Canvas, area: Rect, message: str) -> None:
    inside = canvas.rule(area, ("Forward view", s.BOLD))
    canvas.paragraph(inside.inset(1), message)


def _number_cell(value: float) -> str:
    """Return a number right-aligned in a table's column, or "div" if it has diverged."""
    if not np.isfinite(value):
        return "div".rjust(NUMBER_WIDTH)
    return in_width(round(value, 9), NUMBER_WIDTH - 1, 3).rjust(NUMBER_WIDTH)


def _visible_times(total: int, chosen: int, room: int) -> range:
    """Return as many consecutive times as there is room for, with the chosen one a third of the way in."""
    start = max(0, min(chosen - room // 3, total - room))
    return range(start, min(start + max(room, 0), total))


def _name_at(episode: HeldEpisode, t: int) -> str:
    """Return the name of the state, or state and action, that was visited at time t."""
    return episode.names[int(episode.entries[t])]


def _draw_episode_strip(canvas: Canvas, area: Rect, episode: HeldEpisode, t: int) -> None:
    """Draw the states that were visited in a row, each above the reward that followed it."""
    canvas.lines(area.inset(1), [[("state", s.DIM)], [("reward", s.DIM)]])
    room = (area.width - STRIP_LABEL_WIDTH - 1) // STRIP_COLUMN_WIDTH
    for column, time in enumerate(_visible_times(len(episode.rewards), t, room)):
        if time < t:
            name_style, reward_style = s.DIM, s.FAINT
        elif time == t:
            name_style, reward_style = s.on(s.CHOSEN) | s.BOLD, s.REWARD
        else:
            name_style, reward_style = s.TEXT, s.REWARD
        x = area.x + STRIP_LABEL_WIDTH + STRIP_COLUMN_WIDTH * column
        reward = brief(rounded(episode.rewards[time], 2), sign=True)
        canvas.write(x, area.y, clip(_name_at(episode, time), STRIP_COLUMN_WIDTH - 1), name_style)
        canvas.write(x, area.y + 1, clip(reward, STRIP_COLUMN_WIDTH - 1), reward_style)


def _draw_explanation(canvas: Canvas, area: Rect, wordings: tuple[str, ...]) -> Rect:
    """Write the first wording that takes at most a quarter of the rows, and return the area below it."""
    for text in wordings:
        if len(wrap(text, area.width)) <= area.height // 4:
            return canvas.paragraph(area, text, s.DIM)
    return area


class _WeightedReturn(NamedTuple):
    """A row of the forward view."""

    label: str  # The n of this n-step return, or a range of them.
    value: float
    weight: float


def _weighted_returns(episode: HeldEpisode, t: int, room: int) -> list[_WeightedReturn]:
    """Return the n-step returns from time t in at most `room` rows.

    Those that do not fit share one row, which has their total weight and their weighted mean.
    """
    returns = episode.n_step_returns(t)
    weights = episode.weights(t)
    total = len(returns)
    single_rows = total - 1 if total <= room else room - 2
    rows = [_WeightedReturn(str(index + 1), returns[index], weights[index]) for index in range(single_rows)]
    if total > room:
        other_returns = returns[single_rows:-1]
        other_weights = weights[single_rows:-1]
        weight = other_weights.sum()
        mean = other_weights @ other_returns / weight if weight else other_returns.mean()
        rows.append(_WeightedReturn(f"{single_rows + 1}-{total - 1}", float(mean), weight))
    last_label = f"{total} full" if episode.ended else f"{total} last"
    return [*rows, _WeightedReturn(last_label, returns[-1], weights[-1])]


def _draw_forward_view(canvas: Canvas, area: Rect, episode: HeldEpisode, t: int) -> None:
    """Draw the n-step returns from time t, with their weights as bars, and the λ-return that they make."""
    subject = f"  from {_name_at(episode, t)} at t={episode.first + t}"
    inside = canvas.rule(area, ("Forward", s.BOLD), (subject, s.DIM)).inset(1)
    inside = _draw_explanation(canvas, inside, FORWARD_EXPLANATIONS)
    heading_and_total_rows = 3
    rows = _weighted_returns(episode, t, room=max(inside.height - heading_and_total_rows, MIN_TABLE_ROWS))

    label_width = max(len("Gλ - V"), *(len(row.label) for row in rows))
    weights_width = inside.width - label_width - NUMBER_WIDTH - 2
    longest_bar = max(weights_width - WEIGHT_WIDTH - 1, 1)
    full_bar_weight = max(MIN_FULL_BAR_WEIGHT, *(row.weight for row in rows))

    def start_of_line(label: str, value: float) -> str:
        return f"{label:>{label_width}}{_number_cell(value)}  "

    weight_heading = fitting(weights_width, "weight (1-λ)λ^(n-1)", "weight")
    lines: list[list[Run]] = [[(f"{'n':>{label_width}}{'G(n)':>{NUMBER_WIDTH}}  {weight_heading}", s.DIM)]]
    for row in rows:
        weight = in_width(row.weight, WEIGHT_WIDTH, 3).rjust(WEIGHT_WIDTH)
        bar = "▇" * round(longest_bar * row.weight / full_bar_weight)
        lines.append([(f"{start_of_line(row.label, row.value)}{weight} ", s.TEXT), (bar, BAR_COLOUR)])
    lambda_return = episode.lambda_return(t)
    error = lambda_return - episode.values[t]
    lines.append([(start_of_line("Gλ", lambda_return), s.BOLD), ("= Σ weight × G(n)", s.DIM)])
    lines.append([(start_of_line("Gλ - V", error), s.TEXT), ("this visit's error", s.DIM)])
    canvas.lines(inside, lines)


def _entries_near(episode: HeldEpisode, t: int) -> list[int]:
    """Return each visited state once: those from time t onward, and then those before it, latest first."""
    later = episode.entries[t:].tolist()
    earlier = episode.entries[:t][::-1].tolist()
    return list(dict.fromkeys([*later, *earlier]))


def _draw_backward_view(canvas: Canvas, area: Rect, episode: HeldEpisode, t: int) -> None:
    """Draw a table of δ × z, with a row for each time and a column for each state, and its totals."""
    inside = canvas.rule(area, ("Backward", s.BOLD), ("  each state's share, δ × z", s.DIM)).inset(1)
    inside = _draw_explanation(canvas, inside, BACKWARD_EXPLANATIONS)
    total = len(episode.rewards)
    time_width = max(4, len(str(episode.first + total)))
    label_width = time_width + NUMBER_WIDTH
    entries = _entries_near(episode, t)[: max(1, (inside.width - label_width) // NUMBER_WIDTH)]
    shares = np.array([episode.credits(entry) for entry in entries])  # by state, and then by time

    heading_and_total_rows = 4
    room = max(inside.height - heading_and_total_rows, MIN_TABLE_ROWS)
    # If some times do not fit, two rows are kept for the sums of the earlier and the later ones.
    times = range(total) if total <= room else _visible_times(total, t, room - 2)

    def share_row(label: str, amounts: Floats, style: int) -> list[Run]:
        cells = [_number_cell(amount) if amount else "·".rjust(NUMBER_WIDTH) for amount in amounts.tolist()]
        return [(label.rjust(label_width) + "".join(cells), style)]

    def total_row(label: str, amounts: Floats) -> list[Run]:
        return [(label.rjust(label_width) + "".join(map(_number_cell, amounts.tolist())), s.BOLD)]

    names = [clip(episode.names[entry], NUMBER_WIDTH - 1) for entry in entries]
    headings = "".join(" " * (NUMBER_WIDTH - width_of(name)) + name for name in names)
    lines: list[list[Run]] = [[(f"{'t':>{time_width}}{'δ':>{NUMBER_WIDTH}}", s.DIM), (headings, s.BOLD)]]
    if times.start > 0:
        lines.append(share_row("earlier", shares[:, : times.start].sum(axis=1), s.DIM))
    for time in times:
        label = f"{episode.first + time}{_number_cell(episode.deltas[time])}"
        lines.append(share_row(label, shares[:, time], s.BOLD if time == t else s.TEXT))
    if times.stop < total:
        lines.append(share_row("later", shares[:, times.stop :].sum(axis=1), s.DIM))

    backward_totals = shares.sum(axis=1)
    forward_totals = np.array([episode.forward_total(entry) for entry in entries])
    lines.append(total_row("Σ δ × z", backward_totals))
    lines.append(total_row("Σ (Gλ - V)", forward_totals))
    if np.allclose(backward_totals, forward_totals, atol=1e-9):
        verdict = fitting(inside.width, "With V held fixed, the totals agree.", "The totals agree.")
        lines.append([(verdict, s.TEXT)])
    canvas.lines(inside, lines)
