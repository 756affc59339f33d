"""The view of a small world of named states: its diagram, and under that a band of numbers for each panel."""

from typing import NamedTuple

import numpy as np

from tdlab.envs.rules import rules_of
from tdlab.envs.world import DIRECTIONS
from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, flow
from tdlab.tui.drawing.glyphs import fitting, width_of
from tdlab.tui.drawing.numbers import statistic
from tdlab.tui.pages.parameters import draw_with_parameters
from tdlab.tui.pages.simulator import columns, maps, triad
from tdlab.tui.pages.simulator.columns import Column
from tdlab.tui.pages.simulator.corridor import draw_corridor_view, is_line
from tdlab.tui.pages.simulator.corridor_layout import Backup, below_for
from tdlab.tui.pages.simulator.diagram import diagram_height, draw_diagram
from tdlab.tui.pages.simulator.diagram_layout import Diagram, Spacing, box_name, place_diagram
from tdlab.tui.pages.simulator.headings import draw_title
from tdlab.tui.pages.simulator.layout import Below, Needs, with_spare
from tdlab.tui.pages.simulator.policy_captions import first_fitting, policy_lines
from tdlab.tui.pages.simulator.policy_table import (
    POLICY_TABLE_ROWS,
    POLICY_TABLE_WIDTH,
    draw_policy_table,
    has_policy_table,
)
from tdlab.tui.pages.simulator.profiles import draw_profile_view
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.triad_table import TriadTable
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.wording import current_spec, settings_of
lazy from tdlab.tui.drawing.bars import doubling_span, draw_horizontal_bar
lazy from tdlab.tui.pages.simulator.weights import draw_weights, weights_in_words

MOST_STATES = 10
MOST_OUTCOMES = 400
NAME_WIDTHS = range(9, 19)  # A panel's number and name get this many columns.
LABEL_WIDTHS = (11, 9, 3)  # These hold a row's label: "estimate V", "estimate", or only "V".
NUMBER_WIDTH = 7
ACTION_WIDTH = 20  # This holds an action's name and its value.
ERROR_WIDTH = 10
WEIGHTS_WIDTH = 34  # This holds a few weights and an error.
NAME_ROWS = 2  # A panel's name and its settings take a row each.
SHORTEST_CURVE = 7  # rows
WEIGHTS_CAPTIONS = (
    "Each estimate V is made from weights w that the states share.",
    "Each estimate V is made of shared weights w.",
)
SHORTEST_HORIZONTAL_BAR = 12  # columns
SPACINGS = (
    Spacing(8, False),
    Spacing(4, False),
    Spacing(2, False),
    Spacing(2, True),
    Spacing(1, True),
    Spacing(0, True),
)


class DiagramLayout(NamedTuple):
    """One way to share out the rows."""

    name: str
    backup: Backup
    bars: int = 0  # The rows for each panel's bars.
    actions: int = 3  # The most rows for each panel's list of actions.
    has_curve: bool = False  # It is used only off-policy, where what happens over time is the point.
    every_arrow: bool = True
    has_captions: bool = True
    has_signals: bool = True
    lists_weights: bool = True  # Without it, the triad gives a weight only if it is the only one.


# The first layout that fits is used.
LAYOUTS = (
    DiagramLayout("everything", "diagram", bars=4, actions=10, has_curve=True),
    DiagramLayout("curve", "diagram", has_curve=True),
    DiagramLayout("curve and backup in words", "in words", has_curve=True),
    DiagramLayout("tall bars", "diagram", bars=4, actions=10),
    DiagramLayout("short bars", "diagram", bars=2, actions=4),
    DiagramLayout("numbers", "diagram"),
    DiagramLayout("backup in words", "in words"),
    DiagramLayout("no backup", "none"),
    DiagramLayout("no list of weights", "none", lists_weights=False),
    DiagramLayout("one state's arrows", "in words", every_arrow=False),
    DiagramLayout("one state's arrows and no backup", "none", every_arrow=False),
    DiagramLayout("no captions", "none", every_arrow=False, has_captions=False),
    DiagramLayout("estimates alone", "none", every_arrow=False, has_captions=False, has_signals=False),
)


class Placed(NamedTuple):
    """A diagram that fits the width, with the columns of the bands under it."""

    diagram: Diagram
    name_width: int
    label_width: int
    notes_x: int | None  # Where each panel's notes start, if there is room for them beside its numbers.
    has_policy_table: bool = False  # The policies stand in a table at the diagram's right.


class Band(NamedTuple):
    """The rows that each panel has, from top to bottom."""

    signal: int
    bars: int
    estimates: int
    weight_bars: int
    notes: int


def has_diagram(scene: Scene) -> bool:
    """Return whether the world is small, has no map, and is not simply a corridor to walk along."""
    world = scene.world
    is_small = len(world.states) <= MOST_STATES and len(world.pair_of) <= MOST_OUTCOMES
    is_corridor = not world.layout.is_list and set(world.actions) <= DIRECTIONS.keys()
    return is_small and world.has_model and is_line(world) and not is_corridor


def draw_diagram_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    """Draw the diagram in the first layout that fits, or if none does, draw the states without arrows."""
    panels = [scene.lead] if scene.display.zoomed else scene.panels
    triad_table = TriadTable(scene, panels, area)
    table = triad_table if triad_table.suits else None
    placed = _place_beside_policies(scene, area.width) if table else None
    if placed := placed or _place(scene, panels, needs, area.width):
        captions = _captions(scene, area.width, placed)
        for layout, needs_gaps in _layouts_to_try(scene):
            view = _View(canvas, area, scene, panels, placed, layout, captions, table)
            below = below_for(needs, layout.backup)
            if layout.has_curve:
                below = below._replace(curve=max(below.curve, SHORTEST_CURVE))
            if view.height + (view.gaps if needs_gaps else 0) + below.height <= area.height:
                return view.draw(needs, below)
    draw_instead = draw_profile_view if scene.has_features else draw_corridor_view
    return draw_instead(canvas, area, scene, needs)


def _layouts_to_try(scene: Scene) -> list[tuple[DiagramLayout, bool]]:
    """Return the layouts in order, each with whether it must leave blank rows between its parts.

    The triad is nearly all text, so it gives up detail for blank rows, as long as its diagram stays whole.
    """
    layouts = [layout for layout in LAYOUTS if scene.lead.learner.task.behaviour or not layout.has_curve]
    spaced = [(layout, True) for layout in layouts if layout.every_arrow and triad.shows_triad(scene)]
    return [*spaced, *((layout, False) for layout in layouts)]


def _place_beside_policies(scene: Scene, width: int) -> Placed | None:
    """Return a diagram with no bands under it that leaves room for a table of the policies, if one does."""
    if not has_policy_table(scene):
        return None
    for spacing in SPACINGS:
        diagram = place_diagram(scene.world, width - POLICY_TABLE_WIDTH - 2, 0, NUMBER_WIDTH, spacing)
        if diagram and diagram_height(diagram, every_arrow=False) >= POLICY_TABLE_ROWS:
            return Placed(diagram, name_width=0, label_width=0, notes_x=None, has_policy_table=True)
    return None


def _place(scene: Scene, panels: list[Panel], needs: Needs, width: int) -> Placed | None:
    """Return the roomiest diagram that fits, preferring one that leaves room for notes beside the numbers."""
    name_width = needs.name + 4
    if needs.acting:  # The explanations under control methods give their full titles, so the bands do too.
        titles = [width_of(f"1 {panel.learner.method.title} ") for panel in panels]
        name_width = max([name_width, *(title for title in titles if title in NAME_WIDTHS)])
    name_width = min(max(name_width, NAME_WIDTHS[0]), NAME_WIDTHS[-1])
    has_actions = any(panel.learner.method.estimates.are_per_action for panel in panels)
    column_width = ACTION_WIDTH if has_actions else NUMBER_WIDTH
    notes_width = WEIGHTS_WIDTH if scene.has_features else ERROR_WIDTH
    for label_width in LABEL_WIDTHS:
        margin = name_width + label_width
        attempts = (place_diagram(scene.world, width, margin, column_width, spacing) for spacing in SPACINGS)
        diagrams = [diagram for diagram in attempts if diagram is not None]
        for diagram in [] if triad.shows_triad(scene) else diagrams:  # The triad's notes need whole rows.
            notes_x = diagram.columns[-1].x + column_width + 2
            if notes_x + notes_width <= width and diagram.is_brief == diagrams[0].is_brief:
                return Placed(diagram, name_width, label_width, notes_x)
        if diagrams:
            return Placed(diagrams[0], name_width, label_width, None)
    return None


def _captions(scene: Scene, width: int, placed: Placed) -> list[list[Run]]:
    """Return the sentences under the diagram: what the world shows, the policies, and the weights."""
    lines = [] if placed.has_policy_table else policy_lines(scene, width, is_brief=triad.shows_triad(scene))
    uses_own_features = any(panel.learner.spec.features == "own" for panel in scene.panels)
    caption = rules_of(scene.world, scene.session.lab.setup.recording).caption
    if caption and (uses_own_features or scene.world.features is None):
        lines.insert(0, [(fitting(width, *caption), s.TEXT)])
    elif scene.has_features:
        lines.append([(fitting(width, *WEIGHTS_CAPTIONS), s.DIM)])
    return lines


def _whereabouts(scene: Scene, panel: Panel) -> tuple[str, ...]:
    """Return ways to say where a panel's own agent is, longest first."""
    if not scene.world.nonterminal[panel.agent]:
        return "agent at the end", "at the end", "at end"
    name = box_name(scene.world, panel.agent)
    return f"agent in {name}", f"in {name}"


def _error_ink(panel: Panel) -> int:
    return s.WARNING | s.BOLD if panel.shown.diverged else s.DIM


class _View:
    """The whole view in one layout, which knows its height before it is drawn."""

    def __init__(
        self,
        canvas: Canvas,
        area: Rect,
        scene: Scene,
        panels: list[Panel],
        placed: Placed,
        layout: DiagramLayout,
        captions: list[list[Run]],
        table: TriadTable | None,
    ) -> None:
        self.canvas = canvas
        self.area = area
        self.scene = scene
        self.panels = panels
        self.placed = placed
        self.layout = layout
        self.table = table  # If there is one, it takes the place of the bands.
        self.captions = captions if layout.has_captions else []
        self.columns = [Column(state, area.x + x, width) for state, x, width in placed.diagram.columns]
        self.has_truth_row = scene.world.has_true_values
        self.has_horizontal_bars = self._suits_horizontal_bars()
        self.band = self._plan_band()

    def _suits_horizontal_bars(self) -> bool:
        """Return whether there is one estimate in each band, and room for a bar at its right."""
        scene = self.scene
        if len(self.columns) > 1 or self.placed.notes_x is None or scene.has_features:
            return False
        if scene.display.maps != "both" or scene.display.layer != "values" or not self.layout.has_signals:
            return False
        has_room = self.area.width - self.placed.notes_x > SHORTEST_HORIZONTAL_BAR
        return has_room and not any(columns.lists_actions(scene, panel) for panel in self.panels)

    @property
    def _lists_weights(self) -> bool:
        weights = [panel.shown.weights for panel in self.panels if panel.shown.weights is not None]
        return self.layout.lists_weights or all(len(each) == 1 for each in weights)

    def _plan_band(self) -> Band:
        scene = self.scene
        shown_maps = scene.display.maps
        has_signal = shown_maps == "signals" or (shown_maps == "both" and self.layout.has_signals)
        estimates = 0 if shown_maps == "signals" else 1
        bars = 0 if self.has_horizontal_bars else self.layout.bars
        if any(columns.lists_actions(scene, panel) for panel in self.panels):
            estimates = min(int(scene.world.action_counts.max()), self.layout.actions)
            bars = 0
        weight_bars = 0
        # Estimates that may grow without limit have no scale, so the weights get the bars.
        if scene.has_features:
            weight_bars = bars + 1 if bars else 0
            bars = 0
        notes = int(scene.has_features or self.has_truth_row) + int(
            triad.shows_triad(scene) and self._lists_weights
        )
        rows = int(has_signal) + bars + estimates
        if self.placed.notes_x is not None:
            notes = max(0, notes - rows)
        elif rows > NAME_ROWS and not scene.has_features:
            notes = 0  # The error goes under the panel's name.
        return Band(int(has_signal), bars, estimates, weight_bars, notes)

    @property
    def height(self) -> int:
        """The rows that it needs, without any blank ones."""
        diagram_rows = diagram_height(self.placed.diagram, self.layout.every_arrow)
        if self.table:
            return diagram_rows + len(self.captions) + self.table.height
        return diagram_rows + len(self.captions) + self.has_truth_row + len(self.panels) * sum(self.band)

    @property
    def gaps(self) -> int:
        """The blank rows that it would like: under the diagram, the captions, and the table or each band."""
        return 2 + (1 if self.table else len(self.panels))

    def draw(self, needs: Needs, below: Below) -> Placement:
        """Draw everything, with blank rows between the parts where there are some to spare."""
        spare = self.area.height - self.height - below.height
        diagram_gap = min(spare, 1)
        band_gap = 1 if spare >= self.gaps - 1 else 0
        last_gap = 1 if spare >= self.gaps else 0
        diagram_area = self.area
        if self.placed.has_policy_table:
            diagram_area = self.area._replace(width=self.area.width - POLICY_TABLE_WIDTH)
            draw_policy_table(self.canvas, diagram_area.right, self.area.y, self.scene)
        draw_diagram(self.canvas, diagram_area, self.scene, self.placed.diagram, self.layout.every_arrow)
        y = self.area.y + diagram_height(self.placed.diagram, self.layout.every_arrow) + diagram_gap
        self.canvas.lines(self.area._replace(y=y, height=len(self.captions)), self.captions)
        y += len(self.captions) + band_gap
        self._mark_rows(self.area.y, y, Part.WORLD)
        if self.table:
            self.table.draw(self.canvas, y)
            bottom = y + self.table.height
        else:
            bottom = self._draw_bands(y, band_gap)
        height = bottom + last_gap - self.area.y
        below = with_spare(below, needs, self.area.height - height - below.height)
        return Placement(height, below)

    def _mark_rows(self, top: int, bottom: int, part: Part, panel: Panel | None = None) -> None:
        """Tell the spotlight which part these rows show."""
        self.scene.spotlight.mark(self.area._replace(y=top, height=bottom - top), part, panel)

    def _draw_bands(self, y: int, gap: int) -> int:
        """Draw the true values and each panel's band, and return the row after the last."""
        if self.has_truth_row:
            self._draw_truth(y)
            self._mark_rows(y, y + 1, Part.TRUTH)
            y += 1
        for panel in self.panels:
            self._draw_band(y, panel)
            y += sum(self.band) + gap
        return y - gap

    def _draw_truth(self, y: int) -> None:
        """Write the true values, with a sample of their grey bars if those are drawn."""
        room = self.placed.name_width + self.placed.label_width - 1
        label = fitting(room, *columns.truth_names(self.scene))
        indent = min(self.placed.name_width, room - len(label))
        self.canvas.write(self.area.x + indent, y, label, s.DIM)
        columns.draw_truth_row(self.canvas, y, self.scene, self.columns)
        if not self.band.signal and columns.lists_actions(self.scene, self.scene.lead):
            self._name_columns(y)
        has_bars = self.band.bars and columns.plotted_quantity(self.scene, self.scene.lead).truth is not None
        if has_bars and indent >= 2:
            self.canvas.write(self.area.x + indent - 2, y, s.TRUTH_BAR, s.TRUTH)
        if self.has_horizontal_bars and self.scene.options.shows_truth:
            self._draw_horizontal_bar(
                y, float(self.scene.lead.shown.task.truth[self.columns[0].state]), s.TRUTH
            )

    def _draw_horizontal_bar(self, y: int, value: float, ink: int) -> None:
        """Draw a bar at the right of the only state's number, on a scale that every row shares."""
        task = self.scene.lead.shown.task
        numbers = np.concatenate([task.truth, *(panel.shown.values for panel in self.panels)])
        x = self.columns[0].x + self.columns[0].width + 1
        row = Rect(x, y, self.area.right - x - 1, 1)
        draw_horizontal_bar(self.canvas, row, value, doubling_span(numbers, task.scale), ink)

    def _name_columns(self, y: int) -> None:
        """Head each list of actions with its state, at the left of the number that the row already has."""
        for column in self.columns:
            name = box_name(self.scene.world, column.state)
            heading = fitting((column.width - NUMBER_WIDTH) // 2, f"in {name}", name, "")
            self.canvas.write(column.x + 1, y, heading, s.on(self.canvas.paper_at(column.x + 1, y)) | s.BOLD)

    def _label_row(self, y: int, *choices: str) -> None:
        label = fitting(self.placed.label_width - 1, *choices)
        self.canvas.write(self.area.x + self.placed.name_width, y, label, s.DIM)

    def _draw_band(self, top: int, panel: Panel) -> None:
        canvas = self.canvas
        scene = self.scene
        band = self.band
        self._draw_name(top, panel)
        if band.signal:
            self._label_row(top, *columns.signal_names(panel))
            columns.draw_signal_row(canvas, top, scene, panel, self.columns)
            if columns.lists_actions(scene, panel):
                self._name_columns(top)
            if band.bars and columns.has_old_signals(panel):
                self._label_row(top + 1, "(grey: old)", "grey: old", "")
        y = top + band.signal
        columns.draw_bar_rows(canvas, y, band.bars, scene, panel, self.columns)
        y += band.bars
        if columns.lists_actions(scene, panel):
            self._label_row(y, "estimate Q", "Q")
            columns.draw_action_rows(canvas, y, band.estimates, scene, panel, self.columns)
        elif band.estimates:
            is_coloured = not (band.bars or self.has_horizontal_bars or scene.has_features)
            self._label_row(y, *columns.layer_quantity(scene, panel).names)
            columns.draw_estimate_row(canvas, y, scene, panel, self.columns, is_coloured)
        if self.has_horizontal_bars:
            self._draw_horizontal_bar(y, float(panel.shown.values[self.columns[0].state]), panel.colour)
        y += band.estimates
        self._mark_rows(top, top + band.signal, Part.SIGNAL, panel)
        self._mark_rows(top + band.signal, y + band.notes, Part.ESTIMATES, panel)
        for column in self.columns:
            columns.make_clickable(canvas, column.rect(top, y - top), column.state)

        x = self.area.x + self.placed.name_width
        if self.placed.notes_x is None:
            notes = Rect(x, y, self.area.right - x, band.notes)
        else:
            notes_x = self.area.x + self.placed.notes_x
            notes = Rect(notes_x, top, self.area.right - notes_x, y - top + band.notes)
        canvas.lines(notes, self._notes(panel, notes.width))
        scene.spotlight.mark(notes, Part.ESTIMATES, panel)
        if scene.has_features:
            scene.spotlight.mark(notes, Part.WEIGHTS, panel)
        if band.weight_bars:
            draw_weights(canvas, Rect(x, y + band.notes, self.area.right - x, band.weight_bars), scene, panel)

    def _draw_name(self, top: int, panel: Panel) -> None:
        """Write a panel's name, and under it its settings and where its own agent is."""
        area = Rect(self.area.x, top, self.placed.name_width - 1, sum(self.band))
        draw_title(self.canvas, area, self.scene, panel, settings=False)
        self.canvas.fill(Rect(area.right, top, 1, area.height), "│", panel.colour)
        spec = current_spec(panel.learner)
        words = settings_of(spec, every=False, kinds=False)
        words = [kind for kind in spec.kinds if spec.features != "own" or kind != spec.kinds[0]] + words
        lines = flow([[(word, s.DIM)] for word in words], area.width, gap=1)
        if self.placed.notes_x is None and not self.band.notes:
            lines.append([(fitting(area.width, *self._error_words(panel)), _error_ink(panel))])
        if panel.learner.method.purpose.chooses_actions:
            lines.append([(fitting(area.width, *_whereabouts(self.scene, panel)), s.DIM)])
        draw_with_parameters(self.canvas, area.cut_top(1)[1], lines, self.scene.session, spec, panel.index)

    def _notes(self, panel: Panel, width: int) -> list[list[Run]]:
        """Return a panel's outlook in the deadly triad, and a line with its weights and its error."""
        lines = []
        if triad.shows_triad(self.scene):
            outlook = first_fitting(width, *triad.outlook_in_words(self.scene, panel))
            if not self._lists_weights:
                errors = [
                    [*outlook, (f"   {error}", _error_ink(panel))] for error in self._error_words(panel)
                ]
                return [first_fitting(width, *errors, outlook)]
            lines.append(outlook)
        choices = [
            [*weights, (error, _error_ink(panel))]
            for weights in weights_in_words(panel)
            for error in self._error_words(panel)
        ]
        return [*lines, first_fitting(width, *choices)]

    def _error_words(self, panel: Panel) -> list[str]:
        """Return ways to give a panel's error. In the triad, its first error shows which way it is going."""
        words = [text for text in maps.error_figures(self.scene, panel) if text]
        errors = panel.shown.error_curve.y
        if words and triad.shows_triad(self.scene) and len(errors) > 1 and np.isfinite(errors[0]):
            words.insert(0, f"{words[0]}, from {statistic(float(errors[0]))}")
        return words or [""]
