"""One state: its estimate and its trace over time, and the updates that made it."""

from functools import partial

import numpy as np

from tdlab.errors import InputError
from tdlab.explain.explanation import Working
from tdlab.lab.learner import Learner
from tdlab.lab.searching import explained_at, latest_updates, trace_history
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing import sums
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, Spot, length_of
from tdlab.tui.drawing.glyphs import width_of
from tdlab.tui.drawing.numbers import brief, count, figure, rounded
from tdlab.tui.drawing.plot import Line, Span, draw_plot, span_of, time_span
from tdlab.tui.drawing.tiles import Window, draw_tiles
from tdlab.tui.jobs import Job
from tdlab.tui.keys import Key
from tdlab.tui.pages.selecting import CHOOSE_STATE, AboutAState
from tdlab.tui.pages.simulator.scene import Display, Panel, Scene
from tdlab.tui.pages.simulator.world_map import world_map
from tdlab.tui.panel_names import panel_colours
from tdlab.tui.session import Session
from tdlab.tui.wording import current_spec, sign_of, title
from tdlab.words import plural

FEW, MANY = 12, 400  # updates to look back for: of each panel, and of one in focus
TRACE_STEPS = 40
REMARKS = {"planned": "planned", "correction": "correction", "shared": "from another state"}


class Inspector(AboutAState):
    TITLE = "The inspector"
    FOOTER = "escape left [ enter tab T space"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._cursor, self._about = 0, self._subject

    @property
    def _subject(self) -> object:
        return self.session.look.selected, self.session.look.focus

    @property
    def cursor(self) -> int:
        """The chosen update. It goes back to the top for another state or panel."""
        return self._cursor if self._about == self._subject else 0

    @property
    def _panels(self) -> list[int]:
        focus = self.session.look.focus
        return list(range(len(self.session.lab.learners))) if focus is None else [focus]

    def _search(self, panel: int) -> Job[list[Working]]:
        learner, state = self.session.lab.learners[panel], self.session.inspected
        most = (
            MANY if len(self._panels) == 1 else 8 * FEW if learner.method.schedule.waits_for_episode else FEW
        )  # many may be skipped
        return self.session.find((panel, state, most), partial(latest_updates, learner, state, most))

    def _rows(self, panel: int) -> list[Working]:
        """Skipped returns get lines of their own only where a panel has the page to itself."""
        found = self._search(panel).latest or []
        return found if len(self._panels) == 1 else [one for one in found if one.origin != "skipped"][:FEW]

    @property
    def _listed(self) -> list[tuple[int, Working]]:
        return [(panel, working) for panel in self._panels for working in self._rows(panel)]

    def move_cursor(self, by: int) -> None:
        self._cursor, self._about = max(0, min(self.cursor + by, len(self._listed) - 1)), self._subject

    def scroll(self, by: int) -> None:
        self.move_cursor(by)

    def go_to_update(self, row: int | None = None) -> None:
        """To the step that made it, with its state still selected."""
        session, listed, row = self.session, self._listed, self.cursor if row is None else row
        if row >= len(listed):
            raise InputError("This state has had no update yet.")
        was, state = session.lab.steps, session.inspected
        session.pop(down_to=1)
        session.playback.pause()
        session.look.selected = state
        session.lab.go_to(listed[row][1].step)
        if was != session.lab.steps:
            session.remember(session.lab.setup, was)
            session.tell(f"This is the step that made it. ctrl+z returns to step {was:,}.")

    KEYS = [  # noqa: RUF012
        CHOOSE_STATE,
        Key(
            {"[": partial(move_cursor, by=-1), "]": partial(move_cursor, by=1)},
            "Choose an update",
            "update",
            variants=("the one above", "the one below"),
        ),
        Key({"enter": go_to_update}, "Go to the step that made the chosen update", "go to it"),
    ]

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        scene, panels = Scene(self.session, Display()), self._panels
        top, rest = area.cut_top(max(area.height * 3 // 8, 6))
        self._draw_plots(canvas, self._draw_map(canvas, top, scene), scene)
        lists, chosen = rest.cut_bottom(3 if rest.height >= 3 * len(panels) + 3 else 0)
        first = 0
        for order, panel in enumerate(panels):
            place, lists = lists.cut_top(lists.height // (len(panels) - order))
            self._draw_updates(canvas, place, panel, first)
            first += len(self._rows(panel))
        self._draw_chosen(canvas, chosen, scene)

    def _draw_map(self, canvas: Canvas, area: Rect, scene: Scene) -> Rect:
        """For choosing the state. Returns the rest of `area`."""
        world, state = scene.world, self.session.inspected
        _, rows, columns = world.layout.cells.shape
        room, height = area.width // 3, max(area.height - 1, 1)
        pitch_x = min(room, 16) if world.layout.is_list else max(2, min(room // columns, 8))
        pitch_y = 1 if world.layout.is_list else max(1, min(height // rows, (pitch_x + 1) // 2))
        window = Window.around(world.layout, state, room, height, pitch_x, pitch_y)
        left, rest = area.cut_left(max(window.width, width_of(world.label(state)) + 9) + 3)
        inside = canvas.rule(
            left._replace(width=left.width - 1),
            ("State ", s.BOLD),
            (world.label(state), s.on(s.CHOSEN) | s.BOLD),
        )
        draw_tiles(canvas, inside.x + 1, inside.y, window, world_map(scene, window, scene.lead).tiles)
        return rest

    def _draw_plots(self, canvas: Canvas, area: Rect, scene: Scene) -> None:
        session, state, lead = self.session, self.session.inspected, self.session.lead
        traced = [p for p in scene.panels if p.learner.method.rule.traces and p.index in self._panels]
        area, beside = area.cut_left(area.width * 4 // 7 if traced and area.width >= 50 else area.width)
        lines = [Line(*p.learner.history_of(state), p.colour, p.name) for p in scene.panels]
        x, truth = time_span(lines), lead.task.truth[state]
        what = "Estimate" if area.width > 38 else "V"
        heading: list[Run] = [(f"{what} by {'step' if lead.by_step else 'episode'}", s.BOLD)]
        if session.look.truth and scene.world.has_model:
            lines.append(
                Line(np.array([x.low, x.high]), np.array([truth, truth]), s.TRUTH, "true", dotted=True)
            )
            heading.append((f"  true {figure(truth, missing='none')}", s.DIM))
        draw_plot(
            canvas, canvas.rule(area._replace(width=area.width - 1), *heading), lines, x, span_of(lines)
        )
        if beside.width:
            self._draw_traces(canvas, beside, scene, traced)

    def _draw_traces(self, canvas: Canvas, area: Rect, scene: Scene, traced: list[Panel]) -> None:
        session, lines = self.session, []
        start = max(session.lab.steps - TRACE_STEPS, 0)
        # Late in a run, ticks would all look alike, so they count back from now.
        origin, spell = (0, count) if start < 10_000 else (session.lab.steps, _steps_ago)
        for panel in traced:
            history = partial(trace_history, panel.learner, session.inspected, TRACE_STEPS)
            if curve := session.find(("trace", panel.index), history).latest:
                name = panel.name if traced[1:] else ""
                lines.append(Line(curve.x - origin, curve.y, panel.colour, name))
        steps = Span(start - origin, start - origin + TRACE_STEPS, whole=True, spell=spell)
        inside = canvas.rule(area, ("Trace z by step", s.BOLD))
        draw_plot(canvas, inside, lines, steps, Span(0, max(1.0, span_of(lines).high)))

    def _draw_updates(self, canvas: Canvas, area: Rect, panel: int, first: int) -> None:
        session = self.session
        learner, state, rows = session.lab.learners[panel], session.inspected, self._rows(panel)
        value = f"{learner.method.estimates.state_value_name} = {figure(learner.values[state])}"
        facts = f"  {value}  after {plural(int(learner.visits[state]), 'visit')}"
        if learner.method.schedule.learns_from_returns:
            facts += f", {plural(learner.updates_of(state), 'return')} used"
        heading = (
            (f"{panel + 1} ", panel_colours(session.lab.now.specs)[panel] | s.BOLD),
            (title(current_spec(learner)), s.BOLD),
            (facts, s.DIM),
        )
        body = canvas.rule(area, *heading).inset(1)
        canvas.spots.append(
            Spot(area._replace(height=1), "0" if session.look.focus is not None else str(panel + 1))
        )
        if learner.caveat:
            body = canvas.paragraph(body, learner.caveat, s.WARNING)
        for extra in (
            _action_values(learner, state),
            _returns(learner, self._search(panel).latest or [], body.width),
        ):
            if extra and body.height > 2:
                canvas.lines(body, [extra])
                body = body.cut_top(1)[1]
        if not rows:
            canvas.paragraph(
                body, "No update yet." if self._search(panel).done else "Looking back...", s.FAINT
            )
            return
        cursor, room = self.cursor - first, max(body.height - 1, 1)
        skip = max(0, cursor - room + 1) if cursor < len(rows) else 0
        self._draw_table(canvas, body, rows[skip : skip + room], first + skip)

    def _draw_table(self, canvas: Canvas, area: Rect, rows: list[Working], first: int) -> None:
        """The rule once, over the numbers of each update that follows it."""
        tables = [
            sums.columns_of(row.sums[0]) if row.sums and row.origin != "skipped" else [] for row in rows
        ]
        head = next(filter(None, tables), [])
        alike = [[c.symbol for c in columns[1:]] == [c.symbol for c in head[1:]] for columns in tables]
        widths = [
            max(c.width for c in column)
            for column in zip(*(t for t, same in zip(tables, alike, strict=True) if same), strict=True)
        ]
        several = len({row.name for row in rows}) > 1
        x = (
            area.x
            + len(f"{rows[0].step:,}")
            + 9
            + (max(width_of(row.name) for row in rows) + 2 if several else 0)
        )
        if several and head:
            head = [head[0]._replace(symbol="new"), *head[1:]]
        if area.height > 1:
            sums.draw_row(canvas, x, area.y, head, widths, numbers=False)
            area = area.cut_top(1)[1]
        for y, index, row, columns, same in zip(
            range(area.y, area.bottom), range(first, first + len(rows)), rows, tables, alike, strict=False
        ):
            chosen = index == self.cursor
            canvas.write(
                area.x,
                y,
                f"{'▸' if chosen else ' '}step {row.step:,}",
                s.on(s.CHOSEN) | s.BOLD if chosen else s.DIM,
            )
            if several:
                canvas.write(x - 2 - width_of(row.name), y, row.name, s.CREDIT_TEXT)
            if row.origin == "skipped":
                canvas.write(
                    x, y, f"return {figure(row.target)} at t={row.time} skipped: not the first visit", s.FAINT
                )
            elif not columns:
                canvas.write(x, y, "diverged", s.WARNING)
            else:
                end = sums.draw_row(
                    canvas, x, y, columns, widths if same else [c.width for c in columns], numbers=True
                )
                canvas.write(end + 3, y, REMARKS.get(row.origin, ""), s.FAINT)
            canvas.spots.append(
                Spot(Rect(area.x, y, area.width, 1), action=partial(self.go_to_update, index))
            )

    def _draw_chosen(self, canvas: Canvas, area: Rect, scene: Scene) -> None:
        """Where the chosen update's target or error came from."""
        listed = self._listed
        if not area.height or self.cursor >= len(listed):
            return
        panel, chosen = listed[self.cursor]
        learner = scene.panels[panel].learner
        explanation = self.session.find(
            ("explanation", panel, chosen.step), partial(explained_at, learner, chosen.step, chosen.state)
        ).latest
        inside = canvas.rule(
            area, (f"Step {chosen.step:,} of {scene.panels[panel].name}, in full", s.BOLD)
        ).inset(1)
        same = [
            w
            for w in (explanation.workings if explanation else ())
            if (w.name, w.time, w.origin, w.old) == (chosen.name, chosen.time, chosen.origin, chosen.old)
        ]
        x = inside.x
        for columns in next(iter(sums.flowed(same[0].sums if same else (), inside.width, 1)), []):
            x = sums.draw_sum(canvas, x, inside.y, columns) + 3


def _steps_ago(step: float) -> str:
    return brief(step) if step else "now"


def _action_values(learner: Learner, state: int) -> list[Run]:
    if not learner.method.purpose.chooses_actions:
        return []
    world, numbers = (
        learner.setup.world,
        learner.q if learner.method.estimates.are_per_action else learner.behaviour,
    )
    pairs, runs = (
        learner.open_pairs(state),
        [("Q: " if learner.method.estimates.are_per_action else "π: ", s.DIM)],
    )
    best = max(numbers[pairs])
    return runs + [
        (
            f"{sign_of(world.action_name(pair))} {figure(numbers[pair])}   ",
            s.BOLD if numbers[pair] == best else s.DIM,
        )
        for pair in pairs
    ]


def _returns(learner: Learner, updates: list[Working], width: int) -> list[Run]:
    """MC's list of returns, newest first, as far as it fits."""
    updates = [
        update for update in updates if not np.isnan(update.target)
    ]  # the rest came by a shared weight
    if not learner.method.schedule.learns_from_returns or not updates:
        return []

    def run(update: Working) -> Run:
        text = brief(rounded(update.target, 3))
        return (f"({text}) ", s.FAINT) if update.origin == "skipped" else (f"{text} ", s.BOLD)

    used = [update for update in updates if update.origin != "skipped"]
    runs: list[Run] = [("returns, newest first (skipped): ", s.DIM), *map(run, updates)]
    if len(used) == len(updates) or length_of(runs) > width - 3:
        runs = [("returns used, newest first: ", s.DIM), *map(run, used)]
    more = len(used) < learner.updates_of(updates[0].state)
    while len(runs) > 1 and length_of(runs) > width - 3:
        more = bool(runs.pop())
    return [*runs, ("...", s.DIM)] if more else runs
