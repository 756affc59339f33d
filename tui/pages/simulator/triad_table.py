"""A table of the deadly triad, with a row for each method: its causes, its estimates and its weight."""

from collections.abc import Sequence

from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run
from tdlab.tui.drawing.glyphs import fitting, width_of
from tdlab.tui.pages.simulator import backup, columns, maps, triad
from tdlab.tui.pages.simulator.columns import Column
from tdlab.tui.pages.simulator.policy_captions import first_fitting
from tdlab.tui.pages.simulator.scene import Panel, Scene
lazy from tdlab.tui.pages.simulator.weights import OLD_AND_NEW_WIDTH, old_and_new_weight

HEADING_ROWS = 2  # The title and the names of the columns take a row each.
TITLE = "Three causes together can make estimates diverge"
NOTE = "  to bootstrap is to learn from estimates"
TITLE_MARGINS = 6
CAUSE_HEADINGS = tuple(heading for heading, _ in triad.CAUSE_WORDS)
GAP = 2
NUMBER_WIDTH = 7
ERROR_WIDTH = 10


class TriadTable:
    """The table's columns, which hold still from step to step."""

    def __init__(self, scene: Scene, panels: Sequence[Panel], area: Rect) -> None:
        self.scene = scene
        self.panels = panels
        self.area = area
        x = area.x + max(width_of(f"{panel.index + 1} {panel.name}") for panel in panels) + GAP
        self.cause_xs = []
        for word in CAUSE_HEADINGS:
            self.cause_xs.append(x)
            x += len(word) + GAP
        x -= 1  # Each number has a margin of its own.
        self.columns = []
        for state in scene.world.nonterminal.nonzero()[0].tolist():
            self.columns.append(Column(state, x, NUMBER_WIDTH))
            x += NUMBER_WIDTH + 1
        self.weight_x = x
        self.error_x = x + OLD_AND_NEW_WIDTH + GAP
        self.height = HEADING_ROWS + len(panels) + 2  # The true values and the outlook take a row each.

    @property
    def suits(self) -> bool:
        """Whether there are methods to compare, and all that each must show fits on one row."""
        return (
            triad.shows_triad(self.scene)
            and len(self.panels) > 1
            and self.scene.display.maps != "signals"
            and self.weight_x <= self.area.right
            and all(panel.shown.weights is None or len(panel.shown.weights) == 1 for panel in self.panels)
            and not any(panel.learner.method.estimates.are_per_action for panel in self.panels)
        )

    @property
    def _has_weights(self) -> bool:
        return self.weight_x + OLD_AND_NEW_WIDTH <= self.area.right

    @property
    def _has_errors(self) -> bool:
        return self.scene.options.shows_truth and self.error_x + ERROR_WIDTH <= self.area.right

    def draw(self, canvas: Canvas, top: int) -> None:
        self._draw_headings(canvas, top)
        y = top + HEADING_ROWS
        for panel in self.panels:
            self._draw_row(canvas, y, panel)
            self._mark_row(top, y, panel)
            y += 1
        self.scene.spotlight.mark(self.area._replace(y=y, height=1), Part.TRUTH)
        label = columns.truth_names(self.scene)[0]
        label_x = self.columns[0].x - GAP - len(label)
        canvas.write(label_x, y, label, s.DIM)
        canvas.write(self.area.x, y, self._on_policy_note(label_x - self.area.x - GAP), s.DIM)
        columns.draw_truth_row(canvas, y, self.scene, self.columns)
        outlooks = first_fitting(
            self.area.width, self._outlooks(f": {triad.WHY_IT_DIVERGES}"), self._outlooks()
        )
        canvas.spans(self.area.x, y + 1, outlooks, self.area.right)

    def _mark_row(self, top: int, y: int, panel: Panel) -> None:
        """Tell the spotlight where a panel's row is. The table's headings go with any row."""
        spotlight = self.scene.spotlight
        spotlight.mark_title(self.area._replace(y=top, height=HEADING_ROWS), panel)
        for part in (Part.ESTIMATES, Part.WEIGHTS):
            spotlight.mark(self.area._replace(y=y, height=1), part, panel)

    def _draw_headings(self, canvas: Canvas, y: int) -> None:
        note = fitting(self.area.width - len(TITLE) - TITLE_MARGINS, NOTE, "")
        canvas.rule(self.area._replace(y=y, height=1), (TITLE, s.BOLD), (note, s.DIM))
        headings = list(zip(self.cause_xs, CAUSE_HEADINGS, strict=True))
        symbol = columns.layer_quantity(self.scene, self.scene.lead).names[-1]
        for column in self.columns:
            name = self.scene.world.label(column.state)
            headings.append((column.x, fitting(NUMBER_WIDTH, f"{symbol}({name})", name).center(NUMBER_WIDTH)))
        if self._has_weights:
            headings.append((self.weight_x, "weight w".rjust(OLD_AND_NEW_WIDTH)))
        if self._has_errors:
            headings.append((self.error_x, "error"))
        for x, heading in headings:
            canvas.write(x, y + 1, heading, s.DIM)

    def _draw_row(self, canvas: Canvas, y: int, panel: Panel) -> None:
        key = str(panel.index + 1)
        is_focused = self.scene.options.focus == panel.index
        style = s.on(s.CHOSEN) | s.BOLD if is_focused else backup.name_style(panel)
        end = canvas.write(self.area.x, y, f"{key} {panel.name}", style)
        canvas.click_targets.append(ClickTarget(Rect(self.area.x, y, end - self.area.x, 1), key))
        causes = zip(self.cause_xs, CAUSE_HEADINGS, triad.causes_of(panel.learner), strict=True)
        for x, word, is_present in causes:
            canvas.write(x + (len(word) - len("yes")) // 2, y, *triad.answer(is_present))
        columns.draw_estimate_row(canvas, y, self.scene, panel, self.columns, is_coloured=False)
        for column in self.columns:
            columns.make_clickable(canvas, column.rect(y), column.state)
        if self._has_weights:
            canvas.spans(self.weight_x, y, old_and_new_weight(panel), self.area.right)
        if self._has_errors:
            error = fitting(ERROR_WIDTH, *maps.error_figures(self.scene, panel))
            canvas.write(self.error_x, y, error, s.DIM)

    def _on_policy_note(self, width: int) -> str:
        """Say which methods are not heading for the true values, because they learn those of b."""
        numbers = [panel.index + 1 for panel in self.panels if not triad.causes_of(panel.learner).off_policy]
        if not numbers:
            return ""
        by_number = [f"With no ρ, {numbers[0]} learns b's values, not π's."] if len(numbers) == 1 else []
        return fitting(width, *by_number, *triad.ON_POLICY_NOTES)

    def _outlooks(self, divergence_note: str = "") -> list[Run]:
        """Say which methods diverge and which are stable, as far as that is known."""
        outlooks = [(str(panel.index + 1), triad.outlook(self.scene, panel)) for panel in self.panels]
        runs: list[Run] = []
        for outlook in triad.Outlook:
            numbers = [number for number, each in outlooks if each is outlook]
            note = divergence_note if outlook is triad.Outlook.DIVERGES else ""
            if len(numbers) > 1:
                subject = f"Methods {', '.join(numbers[:-1])} and {numbers[-1]}"
                runs.append((f"{subject} {outlook.plural}{note}. ", outlook.style))
            elif numbers:
                runs.append((f"Method {numbers[0]} {outlook.singular}{note}. ", outlook.style))
        return runs
