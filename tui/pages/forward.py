"""One episode seen forward, as a ladder of n-step returns, and backward, as errors shared by traces."""

from functools import partial

import numpy as np

from tdlab.envs.world import TERMINAL, Floats
from tdlab.lab.learner import Learner
from tdlab.lab.searching import HELD_MOVES, held_episode
from tdlab.learning.views import HeldEpisode
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Span, clip, fitting
from tdlab.tui.drawing.numbers import brief, in_width, setting
from tdlab.tui.pages.story import entry_name

CELL = 8


def _cell(value: float) -> str:
    return (in_width(round(value, 9), CELL - 1, 3) if np.isfinite(value) else "div").rjust(CELL)


def _short(learner: Learner, entry: int) -> str:
    return entry_name(learner, entry)[2:-1]


def draw_forward(canvas: Canvas, area: Rect, desk: Desk) -> None:
    lead, lam = desk.lead, float(desk.dial("lambda"))
    episode = (
        desk.find((desk.lead_index, lam), partial(held_episode, lead, lam)).latest if lead.report else None
    )
    if episode is None or lead.report is None:
        inside = canvas.rule(area, ("Forward view", s.BOLD)).inset(1)
        canvas.paragraph(
            inside, "Working..." if lead.report else "There is no episode yet. Press e to run one.", s.KEY
        )
        return
    t, first = min(desk.view.cursor, len(episode.rewards) - 1), lead.recent(HELD_MOVES).first
    ended = lead.report.move.ending == TERMINAL
    whose = f"{desk.lead_index + 1} {lead.method.title}"
    held = f"  V of {whose}, held as it was at t={first}"
    inside = canvas.rule(
        area,
        (f"Episode {lead.episode}{'' if ended else ' so far'}", s.BOLD),
        (held, s.TEXT),
        (f"  λ {setting(lam)}", s.KEY | s.BOLD),
    )
    strip, inside = inside.cut_top(2)
    _draw_strip(canvas, strip, lead, episode, t, first)
    left, right = inside.cut_left(inside.width * 19 // 40)
    _draw_ladder(canvas, left, _short(lead, int(episode.entries[t])), episode, t, ended)
    canvas.divider(right.x, right.y, right.bottom)
    _draw_credits(canvas, right.cut_left(1)[1], lead, episode, t, first)


def _window(total: int, at: int, room: int) -> range:
    start = max(0, min(at - room // 3, total - room))
    return range(start, min(start + max(room, 0), total))


def _draw_strip(canvas: Canvas, area: Rect, lead: Learner, episode: HeldEpisode, t: int, first: int) -> None:
    """States above, with the reward that followed each below."""
    canvas.lines(area.inset(1), [[(f"t={first + t}", s.KEY | s.BOLD)], [("reward", s.DIM)]])
    for slot, time in enumerate(_window(len(episode.rewards), t, (area.width - 11) // 7)):
        x = area.x + 10 + 7 * slot
        name = clip(_short(lead, int(episode.entries[time])), 6)
        canvas.write(x, area.y, name, s.CHOSEN | s.BOLD if time == t else s.TEXT if time > t else s.DIM)
        canvas.write(
            x,
            area.y + 1,
            clip(brief(round(episode.rewards[time], 2), sign=True), 6),
            s.TEXT if time >= t else s.DIM,
        )


def _draw_ladder(canvas: Canvas, area: Rect, name: str, episode: HeldEpisode, t: int, ended: bool) -> None:
    inside = canvas.rule(area, ("Forward", s.BOLD), (f"  returns from {name}", s.DIM)).inset(1)
    returns, weights = episode.n_step_returns(t), episode.weights(t)
    room, total = max(inside.height - 3, 3), len(returns)
    alone = total - 1 if total <= room else room - 2
    rungs = [(str(n + 1), returns[n], weights[n]) for n in range(alone)]
    if total > room:  # the rungs that do not fit, as one with their weighted mean
        rest = weights[alone:-1]
        mean = rest @ returns[alone:-1] / rest.sum() if rest.sum() else returns[alone:-1].mean()
        rungs.append((f"{alone + 1}-{total - 1}", mean, rest.sum()))
    rungs.append((f"{total} {'full' if ended else 'last'}", returns[-1], weights[-1]))

    names = max(6, *(len(rung[0]) for rung in rungs))
    bars = max(inside.width - names - CELL - 8, 1) / max(0.25, *(rung[2] for rung in rungs))
    formula = fitting(inside.width - names - CELL - 2, "weight (1-λ)λ^(n-1)", "weight")
    lines: list[list[Span]] = [[(f"{'n':>{names}}{'G(n)':>{CELL}}  {formula}", s.DIM)]]
    for label, value, weight in rungs:
        whole, half = divmod(round(weight * bars * 2), 2)
        text = f"{label:>{names}}{_cell(value)}  {in_width(weight, 5, 3):>5} "
        lines.append([(text, s.TEXT), (" " * whole, s.series(1) | s.SOLID), ("⡇" * half, s.series(1))])
    result = episode.lambda_return(t)
    lines.append([(f"{'Gλ':>{names}}{_cell(result)}", s.KEY | s.BOLD), ("  = Σ weight × G(n)", s.DIM)])
    lines.append(
        [(f"{'Gλ - V':>{names}}{_cell(result - episode.values[t])}", s.TEXT), ("  this visit's error", s.DIM)]
    )
    canvas.lines(inside, lines)


def _draw_credits(
    canvas: Canvas, area: Rect, lead: Learner, episode: HeldEpisode, t: int, first: int
) -> None:
    inside = canvas.rule(area, ("Backward", s.BOLD), ("  what each δ gave: δ × z", s.DIM))
    total, names = len(episode.rewards), max(4, len(str(first + len(episode.rewards))))
    order = dict.fromkeys([*episode.entries[t:].tolist(), *episode.entries[:t][::-1].tolist()])
    entries = list(order)[: max(1, (inside.width - names - CELL) // CELL)]
    credits = np.array([episode.credits(entry) for entry in entries])
    room = max(inside.height - 4, 3)
    times = range(total) if total <= room else _window(total, t, room - 2)

    def row(label: str, amounts: Floats, style: int, blank: bool = True) -> list[Span]:
        cells = "".join(
            "·".rjust(CELL) if blank and amount == 0 else _cell(amount) for amount in amounts.tolist()
        )
        return [(label.rjust(names + CELL) + cells, style)]

    heads = "".join(clip(_short(lead, entry), CELL - 1).rjust(CELL) for entry in entries)
    lines: list[list[Span]] = [[(f"{'t':>{names}}{'δ':>{CELL}}", s.DIM), (heads, s.BOLD)]]
    lines += [row("earlier", credits[:, : times.start].sum(axis=1), s.DIM)] if times.start else []
    for time in times:
        lines.append(
            row(
                f"{first + time}{_cell(episode.deltas[time])}",
                credits[:, time],
                s.BOLD if time == t else s.TEXT,
            )
        )
    lines += [row("later", credits[:, times.stop :].sum(axis=1), s.DIM)] if times.stop < total else []
    backward, forward = credits.sum(axis=1), np.array([episode.forward_total(entry) for entry in entries])
    lines += [
        row("Σ δ × z", backward, s.KEY | s.BOLD, False),
        row("Σ (Gλ - V)", forward, s.KEY | s.BOLD, False),
    ]
    if np.allclose(backward, forward, atol=1e-9):
        lines.append(
            [
                (
                    fitting(inside.width - 1, " With V held fixed, the totals agree.", " The totals agree."),
                    s.DIM,
                )
            ]
        )
    canvas.lines(inside, lines)
