"""Who learns from this step: a tape of the episode, and under it each method's backup diagram."""

from collections.abc import Sequence
from typing import NamedTuple

from tdlab.envs.world import World
from tdlab.explain.explanation import ARROWS, Explanation, Visit
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, Spot, length_of
from tdlab.tui.drawing.glyphs import clip, fitting, width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.motion import Beat
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.wording import move_words, reached, short_name

LEARNS, WAITS, SKIPPED, CUT = "●", "○", "×", "/"
LONGEST_TAPE = 70  # columns; beyond that, the words at its right would be far from a short one


class Tape(NamedTuple):
    runs: list[Run]
    places: dict[int, int]  # the column under each visit's state, by time
    end: int  # and under the state reached


def groups_of(panels: Sequence[Panel]) -> list[list[Panel]]:
    """Those that follow the policy share a tape, and each that acts has its own."""
    followers = [panel for panel in panels if not panel.learner.method.purpose.chooses_actions]
    return [
        group
        for group in (followers, *([p] for p in panels if p.learner.method.purpose.chooses_actions))
        if group
    ]


def rows_needed(panels: Sequence[Panel]) -> int:
    return len(groups_of(panels)) + len(panels)


def name_width(scene: Scene) -> int:
    return max(width_of(name_of(scene, panel)) for panel in scene.panels) + 2


def name_of(scene: Scene, panel: Panel) -> str:
    names = [short_name(each.learner.spec) for each in scene.panels]
    return names[panel.index] if len(set(names)) == len(names) else f"{panel.index + 1} {names[panel.index]}"


def _tape(world: World, explanation: Explanation, width: int, paid: bool) -> Tape:
    """State, action, reward, state: as many of the latest as fit, and a count of the rest."""

    def item(visit: Visit) -> list[Run]:
        latest = visit is explanation.visits[-1]
        action = ARROWS.get(visit.action) or (
            clip(visit.action, 8) if visit.action and len(world.actions) > 1 else "▸"
        )
        reward = (
            f" {brief(float(f'{visit.reward:.3g}'), sign=True)}"
            if (visit.reward or latest) and (paid or not latest)
            else ""
        )
        ratio: list[Run] = []
        if visit.ratio is not None:
            ink = s.WARNING | s.BOLD if visit.ratio == 0 else s.CREDIT_TEXT if latest else s.DIM
            ratio = [(f" ρ={brief(float(f'{visit.ratio:.2g}'))}", ink)]
        if not latest and width < 60:  # more visits say more than their rewards would
            sign = action if len(action) == 1 else "▸"
            if sign.isalnum():  # or it would read as part of the state's name
                sign = f":{sign}"
            return [
                (clip(world.label(visit.state), 12), s.DIM),
                (sign, s.FAINT),
                *ratio,
                ("  " if ratio else " ", s.FAINT),
            ]
        return [
            (clip(world.label(visit.state), 12), s.CREDIT_TEXT | s.BOLD if latest else s.DIM),
            (f" {action}", s.BOLD if latest else s.FAINT),
            *ratio,
            (
                f"{reward.replace(' ', ' R=') if ratio else reward}  " if reward or ratio else " ",
                s.REWARD | s.BOLD if latest else s.FAINT,
            ),
        ]

    landed = clip(reached(world, explanation), 12)
    items: list[tuple[Visit, list[Run]]] = []
    for visit in reversed(explanation.visits):
        used = sum(length_of(runs) for _, runs in items) + length_of(item(visit)) + width_of(landed)
        if items and used + (len(f"{visit.time:,} earlier  ") if visit.time else 0) > width:
            break
        items.insert(0, (visit, item(visit)))
    hidden = items[0][0].time
    runs, places = [(f"{hidden:,} earlier  " if hidden else "", s.FAINT)], {}
    for visit, own in items:
        places[visit.time] = length_of(runs) + (width_of(own[0][0]) - 1) // 2
        runs += own
    return Tape(
        [*runs, (landed, s.on(s.AGENT) | s.BOLD)], places, length_of(runs) + (width_of(landed) - 1) // 2
    )


def draw_backups(canvas: Canvas, area: Rect, scene: Scene, panels: Sequence[Panel]) -> None:
    left = area.x + name_width(scene)
    width = min(area.right - left - max(29, area.width // 3) - 2, LONGEST_TAPE)
    words, y = area.right - left - width - 2, area.y
    for group in groups_of(panels):
        explanation = group[0].explanation
        tape = _tape(scene.world, explanation, width, scene.has_come(Beat.REWARD))
        if all(panel.learner.method.schedule.uses_model for panel in group):
            canvas.write(left, y, "It works from the world's rules, not from experience.", s.DIM, area.right)
        else:
            canvas.spans(left, y, tape.runs, left + width)
            canvas.spans(area.right - words, y, move_words(scene.world, explanation, words), area.right)
        for y, panel in enumerate(group, y + 1):  # noqa: B020
            canvas.write(area.x, y, name_of(scene, panel), s.BOLD)
            canvas.spots.append(Spot(Rect(area.x, y, area.width, 1), str(panel.index + 1)))
            if scene.has_come(Beat.TARGET) and not panel.learner.method.schedule.uses_model:
                _draw_diagram(canvas, left, y, tape, panel)
            if scene.has_come(Beat.FLOW):
                canvas.write(area.right - words, y, fitting(words, *_gists(scene, panel)), s.TEXT)
        y += 1


def _gists(scene: Scene, panel: Panel) -> list[str]:
    explanation = panel.explanation
    gist, why = explanation.who.gist, explanation.why_borrowed
    if not why or len(explanation.workings) > 1 or len(explanation.credited) > 1:
        return [gist]
    return [f"{gist}; borrows {why}", f"borrows {why}", why, gist]


def _draw_diagram(canvas: Canvas, x: int, y: int, tape: Tape, panel: Panel) -> None:
    visits = panel.explanation.visits
    waiting = [visit for visit in visits if visit.standing == "waiting"]
    credited = panel.explanation.credited[: panel.reach + 1]
    if panel.learner.method.schedule.waits_for_episode:  # those that the return has yet to reach
        waiting += panel.explanation.credited[panel.reach + 1 :]

    def column(visit: Visit) -> int:
        return x + tape.places.get(visit.time, 0)

    if waiting:
        first = min(map(column, waiting))
        canvas.write(first, y, "┄" * (x + tape.end - first + 1), s.LINE)
    stop = x + tape.end
    for visit in credited:
        ink = s.CREDIT if visit.share >= 1 else s.GLOW + max(6, round(s.LEVELS * visit.share))
        if column(visit) < stop:
            shown = LEARNS + "◂" if visit.time in tape.places else "◂"
            canvas.write(column(visit), y, (shown + "─" * stop)[: stop - column(visit)], ink | s.BOLD)
        stop = column(visit)
    if credited or panel.marks.sources:
        canvas.write(x + tape.end, y, "╯", (s.AGENT if panel.marks.sources else s.CREDIT) | s.BOLD)
    for visit in waiting:
        if visit.time in tape.places:
            canvas.write(column(visit), y, WAITS, s.CREDIT_TEXT | s.BOLD)
    cut = [visit for visit in visits if visit.standing == "cut"] if panel.reach >= 0 else []
    for visit in cut:
        if visit.time in tape.places or visit is cut[-1]:
            canvas.write(column(visit), y, CUT, s.WARNING | s.BOLD)
    for visit in visits if credited else ():
        if visit.standing == "skipped" and visit.time in tape.places and column(visit) >= stop:
            canvas.write(column(visit), y, SKIPPED, s.DIM)


def legend(scene: Scene, with_diagram: bool, with_bars: bool) -> list[list[Run]]:
    """What the marks mean, the most needed first."""
    standings = {visit.standing for panel in scene.panels for visit in panel.explanation.visits}
    planned = any(panel.explanation.planned.any() for panel in scene.panels)
    real = bool(standings & {"credited"}) or not planned
    items: list[tuple[object, list[Run]]] = [
        (real, [(s.UPDATED * 2, s.CREDIT), (" updated ", s.DIM), ("▲▼", s.CREDIT_TEXT)]),
        (
            planned,
            [(s.PLANNED * 2, s.CREDIT | s.BOLD), (" planned", s.DIM), ("" if real else " ▲▼", s.CREDIT_TEXT)],
        ),
        (with_diagram and "cut" in standings, [(CUT, s.WARNING | s.BOLD), (" cut by ρ=0", s.DIM)]),
        (True, [(s.BORROWED * 2, s.AGENT), (" borrowed from", s.DIM)]),
        (
            with_bars and scene.look.truth and scene.world.has_model,
            [
                ("⠂⠂" if scene.has_features or len(scene.world.states) > 60 else s.TRUTH_BAR, s.TRUTH),
                (" truth", s.DIM),
            ],
        ),
        (with_diagram and "skipped" in standings, [(SKIPPED, s.DIM), (" repeat, skipped", s.DIM)]),
        ("waiting" in standings, [(WAITS, s.CREDIT_TEXT), (" waits", s.DIM)]),
        (with_diagram and "credited" in standings, [(LEARNS, s.CREDIT), (" learns", s.DIM)]),
        (scene.world.groups, [("=a", s.TEXT), (" look alike", s.DIM)]),
    ]
    return [runs for wanted, runs in items if wanted]
