"""A whole frame: the status line, the page, and the keys or a notice."""

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, Spot, length_of
from tdlab.tui.drawing.glyphs import clip, wrap
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.footer import draw_footer
from tdlab.tui.pages.classroom import draw_banner, draw_visit
from tdlab.tui.pages.lesson import draw_lesson
from tdlab.tui.pages.polls import draw_poll
from tdlab.tui.session import Session
from tdlab.tui.wording import policy_words
from tdlab.words import plural

SMALLEST = (30, 8)
BAR = s.on(s.BAR)


def draw_frame(session: Session, width: int, height: int, audience: bool = False) -> Canvas:
    """For an `audience`, the bottom line is left off: each follower has one of their own."""
    canvas = Canvas(width, height - 1 if audience else height)
    status, rest = canvas.area.cut_top(1)
    if (room := session.room) and room.visit:
        banner, rest = rest.cut_top(1)
        draw_visit(canvas, banner, room.visit, audience)
    elif room and not audience:
        banner, rest = rest.cut_top(1)
        draw_banner(canvas, banner, room)
    body, footer = rest.cut_bottom(0 if audience else 1)
    if width < SMALLEST[0] or canvas.height < SMALLEST[1]:
        canvas.paragraph(rest, "This terminal is too small. 80×24 shows everything.", s.DIM)
    else:
        if session.course and session.page.SCOPE != "general":
            body = draw_lesson(canvas, body, session, audience)
        if room and room.poll and session.page.SCOPE != "general":
            body = draw_poll(canvas, body, session, room.poll)
        session.page.draw(canvas, body, audience)
        if not audience:
            draw_footer(canvas, footer, session)
    _draw_status(canvas, status, session)
    notice = session.notice
    if notice.text and (notice.public or not audience):
        lines = wrap(notice.text, width - 2)[:6]
        place, style = (
            canvas.area.cut_bottom(len(lines))[1],
            s.on(s.WARNING if notice.alarm else s.CHOSEN) | s.BOLD,
        )
        canvas.fill(place, style=style)
        canvas.lines(place.inset(1), [[(line, style)] for line in lines])
    return canvas


def _activity(session: Session) -> str:
    playback, lab = session.playback, session.lab
    if playback.mode == "fast":
        return "warming up" if any(lab.engine.can_be_compiled(x.algorithm) for x in lab.learners) else "fast"
    if playback.mode == "playing":
        return f"playing {playback.speed:,}/s"
    if session.job:
        return session.job.label + (f" {session.job.latest:.0%}" if session.job.latest else "...")
    waiting = f", {plural(session.waiting_keys, 'key')} to go" if session.waiting_keys else ""
    return f"working {lab.progress:.0%}{waiting}" if lab.busy else "paused"


def _settings(session: Session, short: bool = False) -> list[tuple[list[Run], str, int]]:
    """Each is: its text, the key that a click presses, and how soon it gives way."""
    now = session.page.setup
    parts: list[tuple[list[Run], str, int]] = [([(clip(now.world.name, 24), s.BOLD)], "w", 0)]
    if not now.all_control and (now.world.has_model or not now.recording or now.behaviour):
        parts.append(([("π " if short else "policy ", s.DIM), (policy_words(now.policy), s.TEXT)], "o", 2))
        if now.behaviour:
            parts.append(
                ([("b " if short else "behaviour ", s.DIM), (policy_words(now.behaviour), s.TEXT)], "O", 2)
            )
    parts.append(([("γ=", s.DIM), (setting(now.gamma), s.TEXT)], "s", 1))
    if now.recording:
        parts.append(([(plural(len(now.recording), "recorded step"), s.DIM)], "j", 2))
    else:
        parts.append(([(f"seed {now.seed}", s.DIM)], "s", 3))
    if session.guessing.hiding:
        parts.append(([("predicting", s.CHOSEN | s.BOLD)], "h", 1))
    if session.look.from_now:
        parts.append(([("from now on", s.CHOSEN | s.BOLD)], "k", 1))
    return parts


def _on_bar(runs: list[Run]) -> list[Run]:
    return [(text, style | BAR) for text, style in runs]


def _draw_status(canvas: Canvas, area: Rect, session: Session) -> None:
    canvas.fill(area, style=BAR)
    activity = _activity(session)
    runs = [
        ("episode ", s.DIM),
        (f"{session.lead.episode:,}", s.BOLD),
        ("  step ", s.DIM),
        (f"{session.lab.steps:,}", s.BOLD),
    ]
    if length_of(runs) + len(activity) + 4 <= area.width:
        runs.append((f"  {activity} ", s.DIM if activity == "paused" else s.BOLD))
        canvas.spots.append(Spot(Rect(area.right - len(activity) - 1, area.y, len(activity), 1), "p"))
    right = max(0, area.right - length_of(runs))
    canvas.spans(right, area.y, _on_bar(runs))

    parts = _settings(session)
    if session.page.setup.behaviour and sum(length_of(part[0]) + 2 for part in parts[:4]) >= right:
        parts = _settings(session, short=True)
    while parts and sum(length_of(part[0]) + 2 for part in parts) >= right:
        parts.remove(max(parts, key=lambda part: part[2]))
    x, gap = area.x + 1, 3 if sum(length_of(part[0]) + 3 for part in parts) < right else 2
    for runs, key, _ in parts:
        end = canvas.spans(x, area.y, _on_bar(runs))
        canvas.spots.append(Spot(Rect(x, area.y, end - x, 1), key))
        x = end + gap
