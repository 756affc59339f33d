"""A whole frame: the status line, the page, and the keys or a notice."""

from collections.abc import Callable
from dataclasses import replace

from tdlab.learning.engine import ENGINE
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot, clip, spaced, wrap
from tdlab.tui.drawing.numbers import plural, setting
from tdlab.tui.keys import footer_keys
from tdlab.tui.pages.classroom import draw_banner, draw_code
from tdlab.tui.pages.compare import draw_compare
from tdlab.tui.pages.editor import draw_editor
from tdlab.tui.pages.forward import draw_forward
from tdlab.tui.pages.help import draw_help
from tdlab.tui.pages.inspector import draw_inspector
from tdlab.tui.pages.lesson import draw_lesson
from tdlab.tui.pages.simulator import draw_simulator
from tdlab.tui.pages.story import policy_words
from tdlab.tui.pages.targets import draw_targets
from tdlab.tui.view import Page

PAGES: dict[Page, Callable[[Canvas, Rect, Desk], None]] = {
    "simulator": draw_simulator,
    "help": draw_help,
    "compare": draw_compare,
    "inspector": draw_inspector,
    "targets": draw_targets,
    "forward": draw_forward,
    "code": draw_code,
    "editor": draw_editor,
}
SMALLEST = (30, 8)


def draw_frame(desk: Desk, width: int, height: int, audience: bool = False) -> Canvas:
    """For an `audience`, the bottom line is left off: each follower has one of their own."""
    if not audience:
        return _draw(desk, width, height)
    own = desk.view
    desk.view = replace(own, audience=True, notice=own.notice if own.public else "")
    try:
        return _draw(desk, width, height - 1)
    finally:
        desk.view = own


def _draw(desk: Desk, width: int, height: int) -> Canvas:
    canvas, audience = Canvas(width, height), desk.view.audience
    status, rest = canvas.area.cut_top(1)
    if desk.room and not audience:
        banner, rest = rest.cut_top(1)
        draw_banner(canvas, banner, desk.room)
    body, footer = rest.cut_top(rest.height - (not audience))
    if width < SMALLEST[0] or height < SMALLEST[1]:
        canvas.paragraph(rest, "This terminal is too small. 80×24 shows everything.", s.DIM)
    else:
        if desk.course and desk.view.page not in ("help", "code", "editor"):
            body = draw_lesson(canvas, body, desk)
        PAGES[desk.view.page](canvas, body, desk)
        canvas.join_lines()
        _draw_keys(canvas, footer, desk)
    _draw_status(canvas, status, desk)
    if desk.view.notice:
        lines = wrap(desk.view.notice, width - 2)[:6]
        place = Rect(0, height - len(lines), width, len(lines))
        style = (s.PERIL if desk.view.alarm else s.BAR | s.KEY) | s.BOLD
        canvas.fill(place, style=style)
        canvas.lines(place.inset(1), [[(line, style)] for line in lines])
    return canvas


def _motion(desk: Desk) -> str:
    view, lab = desk.view, desk.lab
    if view.motion == "fast":
        return "warming up" if ENGINE.compiling else "fast"
    if view.motion == "playing":
        return f"playing {view.speed}/s"
    if desk.job:
        return f"{desk.job.label} {desk.job.latest or 0:.0%}"
    waiting = f", {plural(desk.waiting_keys, 'key')} to go" if desk.waiting_keys else ""
    return f"working {lab.progress:.0%}{waiting}" if lab.busy else "paused"


def _draw_status(canvas: Canvas, area: Rect, desk: Desk) -> None:
    now, view = desk.study.experiment.setup if desk.study else desk.lab.now, desk.view
    canvas.fill(area, style=s.BAR)
    counts, motion = f"episode {desk.lead.episode}  step {desk.lab.steps}", _motion(desk)
    motion = f"  {motion} " if len(counts) + len(motion) + 3 <= area.width else ""
    right = max(0, area.right - len(counts) - len(motion))
    end = canvas.write(right, area.y, counts, s.BAR | s.BOLD)
    canvas.write(end, area.y, motion, s.BAR | (s.DIM if "paused" in motion else s.KEY | s.BOLD))
    canvas.spots.append(Spot(Rect(end, area.y, len(motion), 1), "p"))

    # Each is: text, the key that a click presses, and how soon it gives way.
    parts = [
        (clip(now.world.name, 24), "w", 0),
        (f"γ {setting(now.gamma)}", "s", 1),
        (f"seed {now.seed}", "s", 3),
    ]
    if now.recording:
        parts[2] = (f"{len(now.recording):,} recorded steps", "j", 2)
    if not now.all_control and (now.world.modelled or not now.recording):
        parts.insert(1, (f"policy {policy_words(now.policy)}", "o", 2))
    if view.predicting:
        parts.append(("predicting", "h", 1))
    if view.from_now:
        parts.append(("from now on", "k", 1))
    if sum(len(spaced(part[0])) + 2 for part in parts) > right:
        parts = [(text.removeprefix("policy "), key, rank) for text, key, rank in parts]
    while parts and sum(len(spaced(part[0])) + 2 for part in parts) > right:
        parts.remove(max(parts, key=lambda part: part[2]))
    x = area.x + 1
    gap = 3 if sum(len(spaced(part[0])) + 3 for part in parts) < right else 2
    for text, key, rank in parts:
        end = canvas.write(
            x, area.y, text, s.BAR | (s.BOLD if rank == 0 else s.KEY if key in "kh" else s.TEXT)
        )
        canvas.spots.append(Spot(Rect(x, area.y, end - x, 1), key))
        x = end + gap


def _draw_keys(canvas: Canvas, area: Rect, desk: Desk) -> None:
    canvas.fill(area, style=s.BAR)
    *hints, last = footer_keys(desk)
    while hints and sum(len(label) + len(word) + 3 for label, word, _ in (*hints, last)) > area.width + 1:
        hints.pop()
    x = area.x + 1
    for label, word, key in (*hints, last):
        end = canvas.spans(x, area.y, [(label, s.BAR | s.KEY | s.BOLD), (f" {word}", s.BAR)])
        canvas.spots.append(Spot(Rect(x, area.y, end - x, 1), key))
        x = end + 2
