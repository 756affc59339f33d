"""One episode seen forward, as a ladder of n-step returns, and backward, as errors shared by traces."""

from functools import partial

import numpy as np

from tdlab.envs.world import Floats
from tdlab.lab.held_episode import HeldEpisode
from tdlab.lab.searching import HELD_MOVES, held_episode
from tdlab.tui.actions.tuning import turn_dial
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run
from tdlab.tui.drawing.glyphs import clip, fitting, wrap
from tdlab.tui.drawing.numbers import brief, in_width, rounded, setting
from tdlab.tui.keys import arrows
from tdlab.tui.pages.page import Page
from tdlab.tui.session import Session

CELL = 8
FORWARD = (
    "Looking ahead from one visit: G(n) takes n rewards, and then trusts V. The λ-return blends them all, "
    "so it is known only when the episode has ended."
)
BACKWARD = (
    "Looking back from each step: its error δ is shared among the states already visited, by their traces z. "
    "No waiting is needed, and yet each state's shares add up to the same."
)


def _cell(value: float) -> str:
    return (in_width(round(value, 9), CELL - 1, 3) if np.isfinite(value) else "div").rjust(CELL)


class Forward(Page):
    TITLE = "The forward view"
    FOOTER = "escape left l e tab space"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.time = 0
        session.playback.pause()

    def tune(self, name: str, up: bool) -> bool:
        return turn_dial(self.session, name, up)

    def move_time(self, direction: str) -> None:
        by = {"left": -1, "right": 1, "up": -10, "down": 10}[direction]
        self.time = max(0, min(self.time + by, min(self.session.lead.episode_length, HELD_MOVES) - 1))

    KEYS = [arrows(move_time, "Choose the time; up and down go ten at once", "time")]  # noqa: RUF012

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        session = self.session
        lead, lam = session.lead, float(session.dial("lambda"))
        if lead.corrects or lead.weights is not None:
            what = "features" if lead.weights is not None else "a behaviour policy"
            words = f"The forward view is for a table that learns on-policy, and this panel has {what}."
            canvas.paragraph(
                canvas.rule(area, ("Forward view", s.BOLD)).inset(1), f"{words} tab picks another."
            )
            return
        episode = (
            session.find((session.lead_index, lam), partial(held_episode, lead, lam)).latest
            if lead.steps
            else None
        )
        if episode is None:
            inside = canvas.rule(area, ("Forward view", s.BOLD)).inset(1)
            canvas.paragraph(
                inside, "Working..." if lead.steps else "There is no episode yet. Press e to run one."
            )
            return
        t = min(self.time, len(episode.rewards) - 1)
        held = f"  V of {session.lead_index + 1} {lead.method.title}, held as it was at t={episode.first}"
        title = f"Episode {lead.episode:,}{'' if episode.ended else ' so far'}"
        strip, inside = canvas.rule(
            area, (title, s.BOLD), (held, s.DIM), (f"  λ={setting(lam)}", s.BOLD)
        ).cut_top(2)
        _draw_strip(canvas, strip, episode, t)
        inside = inside.cut_top(1 if inside.height > len(episode.rewards) + 6 else 0)[1]
        left, right = inside.cut_left(inside.width * 19 // 40)
        _draw_ladder(canvas, left, episode, t)
        _draw_credits(canvas, right.cut_left(1)[1], episode, t)


def _window(total: int, at: int, room: int) -> range:
    start = max(0, min(at - room // 3, total - room))
    return range(start, min(start + max(room, 0), total))


def _draw_strip(canvas: Canvas, area: Rect, episode: HeldEpisode, t: int) -> None:
    """States above, with the reward that followed each below."""
    canvas.lines(area.inset(1), [[(f"t={episode.first + t}", s.BOLD)], [("reward", s.DIM)]])
    for slot, time in enumerate(_window(len(episode.rewards), t, (area.width - 11) // 7)):
        x = area.x + 10 + 7 * slot
        name = clip(episode.names[int(episode.entries[time])], 6)
        canvas.write(x, area.y, name, s.on(s.CHOSEN) | s.BOLD if time == t else s.TEXT if time > t else s.DIM)
        canvas.write(
            x,
            area.y + 1,
            clip(brief(rounded(episode.rewards[time], 2), sign=True), 6),
            s.REWARD if time >= t else s.FAINT,
        )


def _draw_ladder(canvas: Canvas, area: Rect, episode: HeldEpisode, t: int) -> None:
    inside = canvas.rule(
        area, ("Forward", s.BOLD), (f"  returns from {episode.names[int(episode.entries[t])]}", s.DIM)
    ).inset(1)
    returns, weights = episode.n_step_returns(t), episode.weights(t)
    room, total = max(inside.height - 3, 3), len(returns)
    alone = total - 1 if total <= room else room - 2
    rungs = [(str(n + 1), returns[n], weights[n]) for n in range(alone)]
    if total > room:  # the rungs that do not fit, as one with their weighted mean
        rest = weights[alone:-1]
        mean = rest @ returns[alone:-1] / rest.sum() if rest.sum() else returns[alone:-1].mean()
        rungs.append((f"{alone + 1}-{total - 1}", mean, rest.sum()))
    rungs.append((f"{total} {'full' if episode.ended else 'last'}", returns[-1], weights[-1]))

    names = max(6, *(len(rung[0]) for rung in rungs))
    bars = max(inside.width - names - CELL - 8, 1) / max(0.25, *(rung[2] for rung in rungs))
    formula = fitting(inside.width - names - CELL - 2, "weight (1-λ)λ^(n-1)", "weight")
    lines: list[list[Run]] = [[(f"{'n':>{names}}{'G(n)':>{CELL}}  {formula}", s.DIM)]]
    for label, value, weight in rungs:
        whole, half = divmod(round(weight * bars * 2), 2)
        text = f"{label:>{names}}{_cell(value)}  {in_width(weight, 5, 3):>5} "
        lines.append([(text, s.TEXT), ("▇" * (whole + half), s.GLOW + 9)])
    result = episode.lambda_return(t)
    lines.append([(f"{'Gλ':>{names}}{_cell(result)}", s.BOLD), ("  = Σ weight × G(n)", s.DIM)])
    lines.append(
        [(f"{'Gλ - V':>{names}}{_cell(result - episode.values[t])}", s.TEXT), ("  this visit's error", s.DIM)]
    )
    canvas.lines(inside, lines)
    _explain(canvas, inside.cut_top(len(lines) + 2)[1], FORWARD)


def _explain(canvas: Canvas, area: Rect, text: str) -> None:
    if len(wrap(text, area.width)) <= area.height:
        canvas.paragraph(area, text, s.DIM)


def _draw_credits(canvas: Canvas, area: Rect, episode: HeldEpisode, t: int) -> None:
    inside = canvas.rule(area, ("Backward", s.BOLD), ("  what each δ gave: δ × z", s.DIM))
    total, names = len(episode.rewards), max(4, len(str(episode.first + len(episode.rewards))))
    order = dict.fromkeys([*episode.entries[t:].tolist(), *episode.entries[:t][::-1].tolist()])
    entries = list(order)[: max(1, (inside.width - names - CELL) // CELL)]
    credits = np.array([episode.credits(entry) for entry in entries])
    room = max(inside.height - 4, 3)
    times = range(total) if total <= room else _window(total, t, room - 2)

    def row(label: str, amounts: Floats, style: int, blank: bool = True) -> list[Run]:
        cells = "".join(
            "·".rjust(CELL) if blank and amount == 0 else _cell(amount) for amount in amounts.tolist()
        )
        return [(label.rjust(names + CELL) + cells, style)]

    heads = "".join(clip(episode.names[entry], CELL - 1).rjust(CELL) for entry in entries)
    lines: list[list[Run]] = [[(f"{'t':>{names}}{'δ':>{CELL}}", s.DIM), (heads, s.BOLD)]]
    lines += [row("earlier", credits[:, : times.start].sum(axis=1), s.DIM)] if times.start else []
    for time in times:
        lines.append(
            row(
                f"{episode.first + time}{_cell(episode.deltas[time])}",
                credits[:, time],
                s.BOLD if time == t else s.TEXT,
            )
        )
    lines += [row("later", credits[:, times.stop :].sum(axis=1), s.DIM)] if times.stop < total else []
    backward, forward = credits.sum(axis=1), np.array([episode.forward_total(entry) for entry in entries])
    lines += [
        row("Σ δ × z", backward, s.BOLD, False),
        row("Σ (Gλ - V)", forward, s.BOLD, False),
    ]
    if np.allclose(backward, forward, atol=1e-9):
        agree = fitting(inside.width - 1, " With V held fixed, the totals agree.", " The totals agree.")
        lines.append([(agree, s.TEXT)])
    canvas.lines(inside, lines)
    _explain(canvas, inside.inset(1).cut_top(len(lines) + 1)[1], BACKWARD)
