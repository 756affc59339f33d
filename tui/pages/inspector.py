"""The page about one state: its estimate and its trace over time, and the updates that it has had."""

from functools import partial
from typing import NamedTuple

import numpy as np

from tdlab.errors import InputError
from tdlab.explain.explanation import Working
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing import sums
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run
from tdlab.tui.drawing.glyphs import fitting, width_of
from tdlab.tui.drawing.numbers import brief, count, figure
from tdlab.tui.drawing.tiles import draw_tiles
from tdlab.tui.drawing.window import Window
from tdlab.tui.keys import Key
from tdlab.tui.pages.selecting import CHOOSE_STATE, AboutAState
from tdlab.tui.pages.simulator.scene import Display, Panel, Scene
from tdlab.tui.pages.simulator.world_map import world_map
from tdlab.tui.pages.update_table import action_values_line, draw_update_table, is_skipped, returns_line
from tdlab.tui.session import Session
from tdlab.tui.session.jobs import Calculation
from tdlab.tui.wording import current_spec, title
from tdlab.words import plural
lazy from tdlab.lab.searching import explained_at, latest_updates, trace_history
lazy from tdlab.tui.drawing.axes import Span
lazy from tdlab.tui.drawing.plot import Line, draw_plot, span_of, time_span

# How many updates to look back for.
UPDATES_OF_EACH_PANEL = 12
UPDATES_WITH_SKIPPED_RETURNS = 96  # First-visit Monte Carlo may have skipped most of those that are found.
UPDATES_OF_A_SINGLE_PANEL = 400

TRACE_STEPS = 40  # The trace's chart covers this many of the latest steps.

# The dimensions of the page's parts, in cells.
MIN_CHART_ROWS = 6
ROWS_PER_TABLE = 3  # A heading, the rule, and one update.
FULL_UPDATE_ROWS = 3
LIST_TILE_WIDTH = 16
MIN_TILE_WIDTH = 2
MAX_TILE_WIDTH = 6
TWO_CHARTS_WIDTH = 40
SPELLED_OUT_CHART_WIDTH = 40  # A narrower chart says V for "estimate".
MAX_NAME_IN_NARROW_CHART = 6
TRACE_NOTE_HEIGHT = 9


class ListedUpdate(NamedTuple):
    panel: int
    update: Working


class Inspector(AboutAState):
    """A map for choosing a state, charts of that state's history, and a table of each panel's updates."""

    TITLE = "Why (the inspector)"
    FOOTER = "left ["
    WIDE_FOOTER = "enter tab T space"

    def __init__(self, session: Session, cursor: int = 0) -> None:
        super().__init__(session)
        self._cursor = cursor
        self._selection_at_cursor = self._selection

    @property
    def _selection(self) -> tuple[int | None, int | None]:
        """The state and the panel that the user has chosen."""
        return self.session.options.selected, self.session.options.focus

    @property
    def cursor(self) -> int:
        """The index of the chosen update. It goes back to the top for another state or panel."""
        return self._cursor if self._selection_at_cursor == self._selection else 0

    @property
    def _listed_panels(self) -> list[int]:
        """The panel in focus, or all of them if none is."""
        focus = self.session.options.focus
        if focus is None:
            return list(range(len(self.session.lab.learners)))
        return [focus]

    def _search_for_updates(self, panel: int) -> Calculation[list[Working]]:
        """Return the job that replays a panel's past to find its latest updates to the inspected state."""
        learner = self.session.lab.learners[panel]
        state = self.session.inspected
        if len(self._listed_panels) == 1:
            limit = UPDATES_OF_A_SINGLE_PANEL
        elif learner.method.schedule.waits_for_episode:
            limit = UPDATES_WITH_SKIPPED_RETURNS
        else:
            limit = UPDATES_OF_EACH_PANEL
        return self.session.calculate((panel, state, limit), partial(latest_updates, learner, state, limit))

    def _updates_of(self, panel: int) -> list[Working]:
        """Return the updates in a panel's table. It lists skipped returns only if it is the only table."""
        updates = self._search_for_updates(panel).latest or []
        if len(self._listed_panels) == 1:
            return updates
        return [update for update in updates if not is_skipped(update)][:UPDATES_OF_EACH_PANEL]

    @property
    def _listed_updates(self) -> list[ListedUpdate]:
        """The rows of all the tables, from the top."""
        return [
            ListedUpdate(panel, update) for panel in self._listed_panels for update in self._updates_of(panel)
        ]

    def move_cursor(self, by: int) -> None:
        """Choose the update that is this many rows further down."""
        last_row = len(self._listed_updates) - 1
        self._cursor = max(0, min(self.cursor + by, last_row))
        self._selection_at_cursor = self._selection

    def scroll(self, by: int) -> None:
        self.move_cursor(by)

    def go_to_update(self, row: int | None = None) -> None:
        """Show the simulator at the step that made an update, which by default is the chosen one."""
        if row is None:
            row = self.cursor
        listed_updates = self._listed_updates
        if row >= len(listed_updates):
            raise InputError("This state has had no update yet.")
        session = self.session
        step_before = session.lab.steps
        state = session.inspected
        session.pages.return_to_first()
        session.playback.pause()
        session.options.select(state)
        session.lab.go_to(listed_updates[row].update.step)
        if session.lab.steps != step_before:
            session.history.record(session.lab.setup, step_before)
            session.tell(f"This is the step that made it. ctrl+z returns to step {step_before:,}.")

    KEYS = [  # noqa: RUF012
        CHOOSE_STATE,
        Key(
            {"[": partial(move_cursor, by=-1), "]": partial(move_cursor, by=1)},
            "Choose an update",
            "row",
            variants=("the one above", "the one below"),
        ),
        Key({"enter": go_to_update}, "Go to the step that made the chosen update", "go to that step"),
    ]

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        scene = Scene(self.session, Display())
        panels = [scene.panels[index] for index in self._listed_panels]
        # The charts take up to half of the page, as long as that leaves each table its rows and one to spare.
        rows_below = ROWS_PER_TABLE * len(panels) + FULL_UPDATE_ROWS
        chart_rows = min(area.height // 2, area.height - rows_below - 1)
        top, tables = area.cut_top(max(chart_rows, area.height // 3, MIN_CHART_ROWS))
        beside_map = self._draw_map(canvas, top, scene)
        self._draw_charts(canvas, beside_map, scene, panels)

        if tables.height >= rows_below:
            tables, bottom = tables.cut_bottom(FULL_UPDATE_ROWS)
            self._draw_update_in_full(canvas, bottom, scene)
        first_row = 0
        for position, panel in enumerate(panels):
            table, tables = tables.cut_top(tables.height // (len(panels) - position))
            self._draw_panel(canvas, table, panel, first_row, scene.hides_sums)
            first_row += len(self._updates_of(panel.index))

    def _draw_map(self, canvas: Canvas, area: Rect, scene: Scene) -> Rect:
        """Draw the world around the inspected state in the left third of `area`, and return the rest."""
        layout = scene.world.layout
        state = self.session.inspected
        _, rows, columns = layout.cells.shape
        width = area.width // 3
        height = max(area.height - 1, 1)
        if layout.is_list:
            tile_width = min(width, LIST_TILE_WIDTH)
            tile_height = 1
        else:
            tile_width = max(MIN_TILE_WIDTH, min(width // columns, MAX_TILE_WIDTH))
            tile_height = max(1, min(height // rows, (tile_width + 1) // 2))
        window = Window.around(layout, state, width, height, tile_width, tile_height)

        name = scene.world.label(state)
        map_area, rest = area.cut_left(max(window.width, width_of(f"─ State {name} ")) + 2)
        inside = canvas.rule(map_area, ("Why: state ", s.BOLD), (name, s.on(s.CHOSEN) | s.BOLD))
        draw_tiles(canvas, inside.x + 1, inside.y, window, world_map(scene, window, scene.lead).tiles)
        return rest.cut_left(1)[1]

    def _draw_charts(self, canvas: Canvas, area: Rect, scene: Scene, panels: list[Panel]) -> None:
        """Draw the chart of the state's estimates, beside that of its traces if any of `panels` has them."""
        panels_with_traces = [panel for panel in panels if panel.learner.method.rule.traces]
        if panels_with_traces and area.width >= TWO_CHARTS_WIDTH:
            area, right = area.cut_left(area.width // 2)
            self._draw_trace_chart(canvas, right.cut_left(1)[1], panels_with_traces)
        self._draw_estimate_chart(canvas, area, scene)

    def _draw_estimate_chart(self, canvas: Canvas, area: Rect, scene: Scene) -> None:
        """Draw every panel's estimate of the state over time, against its true value."""
        state = self.session.inspected
        lead = self.session.lead
        lines = [
            Line(*panel.learner.history_of(state), panel.colour, _curve_name(panel, area))
            for panel in scene.panels
        ]
        times = time_span(lines)
        quantity = "Estimate" if area.width >= SPELLED_OUT_CHART_WIDTH else "V"
        unit = "step" if lead.by_step else "episode"
        heading: list[Run] = [(f"{quantity} by {unit}", s.BOLD)]
        if self.session.options.shows_truth and scene.world.has_model:
            truth = lead.task.truth[state]
            lines.append(
                Line(np.array([times.low, times.high]), np.full(2, truth), s.TRUTH, "true", dotted=True)
            )
            heading.append((f" true {figure(truth, missing='none')}", s.DIM))
        draw_plot(canvas, canvas.rule(area, *heading), lines, times, span_of(lines))

    def _draw_trace_chart(self, canvas: Canvas, area: Rect, panels: list[Panel]) -> None:
        """Draw these panels' eligibility traces for the state, over the latest steps."""
        session = self.session
        if session.lab.steps <= TRACE_STEPS:
            origin = 0
            steps = Span(0, TRACE_STEPS, whole=True, spell=count)
        else:  # The steps are counted back from now, so that the axis holds still and the curve fills it.
            origin = session.lab.steps
            steps = Span(-TRACE_STEPS, 0, whole=True, spell=_steps_from_now)

        lines = []
        for panel in panels:
            start_job = partial(trace_history, panel.learner, session.inspected, TRACE_STEPS)
            if curve := session.calculate(("trace", panel.index), start_job).latest:
                name = _curve_name(panel, area) if len(panels) > 1 else ""
                lines.append(Line(curve.x - origin, curve.y, panel.colour, name))

        inside = canvas.rule(area, ("Trace z by step", s.BOLD))
        if area.height >= TRACE_NOTE_HEIGHT:
            note_row, inside = inside.cut_top(1)
            note = fitting(
                note_row.width - 1,
                "A visit raises z, and each step shrinks it by γλ.",
                "A visit raises z; it then fades.",
                "up at a visit, then fades",
                "",
            )
            canvas.write(note_row.x + 1, note_row.y, note, s.DIM)
        draw_plot(canvas, inside, lines, steps, Span(0, max(1.0, span_of(lines).high)))

    def _draw_panel(self, canvas: Canvas, area: Rect, panel: Panel, first_row: int, hides_sums: bool) -> None:
        """Draw what one panel has done to the state. Its first update is `first_row` of the page."""
        learner = panel.learner
        search = self._search_for_updates(panel.index)
        body = self._draw_panel_heading(canvas, area, panel).inset(1)
        if learner.caveat:
            body = canvas.paragraph(body, learner.caveat, s.WARNING)
        summaries = (
            action_values_line(learner, self.session.inspected),
            returns_line(learner, search.latest or [], body.width),
        )
        for summary in summaries:
            if summary and body.height >= ROWS_PER_TABLE:
                summary_row, body = body.cut_top(1)
                canvas.lines(summary_row, [summary])

        updates = self._updates_of(panel.index)
        if not updates:
            canvas.paragraph(body, "No update yet." if search.done else "Looking back...", s.FAINT)
            return
        if hides_sums:
            canvas.paragraph(body, "This page of the lesson hides the sums.", s.FAINT)
            return
        # The table scrolls only as far as it must to show the chosen update.
        chosen = self.cursor - first_row
        room = max(body.height - 1, 1)
        scrolled = max(0, chosen - room + 1) if chosen < len(updates) else 0
        rows = draw_update_table(canvas, body, updates[scrolled : scrolled + room], chosen - scrolled)
        for index, row in enumerate(rows, first_row + scrolled):
            canvas.click_targets.append(ClickTarget(row, action=partial(self.go_to_update, index)))

    def _draw_panel_heading(self, canvas: Canvas, area: Rect, panel: Panel) -> Rect:
        """Name a panel and give its estimate of the state, and return the area below.

        A click on the heading gives the panel the whole page, or brings the others back.
        """
        learner = panel.learner
        state = self.session.inspected
        estimate = f"{learner.method.estimates.state_value_name} = {figure(learner.values[state])}"
        summary = f"  {estimate}  after {plural(int(learner.visits[state]), 'visit')}"
        if learner.method.schedule.learns_from_returns:
            summary += f", {plural(learner.updates_of(state), 'return')} used"
        number = str(panel.index + 1)
        canvas.click_targets.append(
            ClickTarget(area._replace(height=1), number if self.session.options.focus is None else "0")
        )
        name = f"{number} {title(current_spec(learner))}"
        return canvas.rule(area, (name, panel.colour | s.BOLD), (summary, s.DIM))

    def _draw_update_in_full(self, canvas: Canvas, area: Rect, scene: Scene) -> None:
        """Draw all the equations of the chosen update, which show where its target or error came from."""
        listed_updates = self._listed_updates
        if self.cursor >= len(listed_updates) or scene.hides_sums:
            return
        panel_index, chosen = listed_updates[self.cursor]
        panel = scene.panels[panel_index]
        inside = canvas.rule(area, (f"Step {chosen.step:,} of {panel.name}, in full", s.BOLD)).inset(1)

        start_job = partial(explained_at, panel.learner, chosen.step, chosen.state)
        explanation = self.session.calculate(("explanation", panel_index, chosen.step), start_job).latest
        if not explanation:
            return
        update = next((update for update in explanation.workings if _is_same_update(update, chosen)), None)
        if update is None:
            return
        for line in sums.flowed(update.equations, inside.width, 1):
            x = inside.x
            for equation in line:
                x = sums.draw_sum(canvas, x, inside.y, equation) + 3


def _curve_name(panel: Panel, chart: Rect) -> str:
    """Return a panel's name, or if that would crowd the chart, the number that heads its table."""
    has_room = chart.width >= SPELLED_OUT_CHART_WIDTH or len(panel.name) <= MAX_NAME_IN_NARROW_CHART
    return panel.name if has_room else f"#{panel.index + 1}"


def _steps_from_now(steps: float) -> str:
    return brief(steps) if steps else "now"


def _is_same_update(first: Working, second: Working) -> bool:
    """Return whether two accounts of the same step are about the same update within it."""
    return (
        first.name == second.name
        and first.time == second.time
        and first.origin == second.origin
        and first.old == second.old
    )
