"""The picture that `tdlab run --plot` saves: estimates beside the true values, with any greedy routes."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.colors import LinearSegmentedColormap

from tdlab.envs.world import DIRECTIONS, WALL, Floats, World
from tdlab.experiments.charts import method_labels
from tdlab.experiments.pictures import new_figure, save_figure
from tdlab.lab.greedy import greedy_route
from tdlab.lab.learner import Learner
from tdlab.lab.on_policy import scoring_note

MAX_PAGES = 2  # A world with more pages, such as Taxi, is plotted by state and not as maps.
MAX_MAPS_ACROSS = 3
MAX_CELLS_WITH_NUMBERS = 150
MAX_CELLS_WITH_SYMBOLS = 900
MAX_STATES_ALL_NAMED = 25
TICKS_FOR_MANY_STATES = 6
MAX_NAME_LENGTH = 20
MAX_UNROTATED_CHARACTERS = 60  # the total length of the names along an axis
MAP_WIDTH = 4.4  # in inches
WIDE_MAP_WIDTH = 9.0
VALUE_COLOURS = ("#b83028", "#f8968a", "#f2f2f2", "#6ed2cd", "#007a7d")  # the screen's salmon and teal
WALL_GREY = 0.6
ROUTE_COLOUR = "#7a32c8"
MOVE_OFFSET = 0.25  # Moves are drawn this fraction of a cell off centre, to keep clear of the numbers.
ARROW_LENGTH = 0.12  # in cells, for both the shaft's length and the head's width


class Panel(NamedTuple):
    """One set of state values to draw."""

    title: str
    values: Floats
    learner: Learner | None = None  # This is None for true values.


def save_estimates(learners: Sequence[Learner], heading: str, path: Path) -> None:
    """Save a picture of the learners' estimates: as maps if the world is a grid, or else as one plot."""
    world = learners[0].setup.world
    panels = _make_panels(world, learners)
    caveat = " ".join(dict.fromkeys(learner.caveat for learner in learners))
    if world.has_model:
        caveat += " " + scoring_note(learner.spec for learner in learners)

    pages, rows, columns = world.layout.cells.shape
    is_grid = not world.layout.is_list and rows > 1 and columns > 1
    with new_figure(heading, caveat.strip()) as figure:
        if is_grid and pages <= MAX_PAGES:
            _draw_maps(figure, world, panels)
        else:
            _plot_by_state(figure.add_subplot(), world, panels)
        save_figure(figure, path)


def _make_panels(world: World, learners: Sequence[Learner]) -> list[Panel]:
    """Return a panel for each set of true values, and then one for each learner, titled with its error."""
    panels = []
    if world.has_model:
        truths = {learner.method.purpose.truth_name: learner.true_values for learner in learners}
        panels += [Panel(name, values) for name, values in truths.items()]
    labels = method_labels([learner.spec for learner in learners])
    for title, learner in zip(labels, learners, strict=True):
        if learner.diverged:
            title += ", diverged"
        elif not math.isnan(learner.rms):
            title += f", RMS {learner.rms:.3g}"
        panels.append(Panel(title, learner.values, learner))
    return panels


def _plot_by_state(axes: Any, world: World, panels: list[Panel]) -> None:
    """Plot every panel's values on one pair of axes, with the nonterminal states along the bottom."""
    states = np.flatnonzero(world.nonterminal)
    states_form_line = not world.layout.is_list and len(world.layout.cells) == 1
    has_few_states = len(states) <= MAX_STATES_ALL_NAMED
    for panel in panels:
        is_truth = panel.learner is None
        line_format = _line_format(is_truth, states_form_line, has_few_states)
        marker_size = 24 if is_truth and has_few_states else 6
        axes.plot(panel.values[states], line_format, label=panel.title, markersize=marker_size)

    tick_count = len(states) if has_few_states else TICKS_FOR_MANY_STATES
    ticks = np.unique(np.linspace(0, len(states) - 1, tick_count).round().astype(int))
    names = [world.label(state)[:MAX_NAME_LENGTH] for state in states[ticks].tolist()]
    is_crowded = sum(len(name) for name in names) > MAX_UNROTATED_CHARACTERS
    axes.set_xticks(ticks, names, rotation=30 if is_crowded else 0)
    axes.set(xlabel="state", ylabel="value")
    axes.legend(fontsize="small")


def _line_format(is_truth: bool, states_form_line: bool, has_few_states: bool) -> str:
    """Return a matplotlib format string. Points are joined only if the states lie in a line.

    True values are black, as a dotted line or as dashes. Estimates get large dots if there are few.
    """
    if is_truth:
        return "k:" if states_form_line else "k_"
    if states_form_line:
        return "o-" if has_few_states else "-"
    return "o" if has_few_states else "."


def _draw_maps(figure: Any, world: World, panels: list[Panel]) -> None:
    """Draw a heat map of each panel for each page of the world, all with one colour scale."""
    pages, rows, columns = world.layout.cells.shape
    is_wide = columns > 2 * rows
    maps_across = _count_maps_across(len(panels), pages, is_wide)
    maps_down = math.ceil(len(panels) * pages / maps_across)
    map_width = WIDE_MAP_WIDTH if is_wide else MAP_WIDTH
    map_height = map_width * min(rows / columns, 2)
    # The extra inches are for the colour bar, each map's title, and the heading.
    figure.set_size_inches(map_width * maps_across + 1, (map_height + 0.6) * maps_down + 0.5)

    largest_values = [np.abs(panel.values[np.isfinite(panel.values)]).max(initial=0.0) for panel in panels]
    scale = max(largest_values) or 1.0
    for page in range(pages):
        for index, panel in enumerate(panels):
            axes = figure.add_subplot(maps_down, maps_across, page * len(panels) + index + 1)
            image = _draw_map(axes, world, page, panel, scale)
    figure.colorbar(image, ax=figure.axes, label="value", shrink=0.8)


def _count_maps_across(panel_count: int, pages: int, is_wide: bool) -> int:
    """Return how many maps to put in each row of the picture."""
    if pages > 1:
        return panel_count  # Each page gets a row.
    if is_wide:
        return 1
    if panel_count == 4:
        return 2
    return min(panel_count, MAX_MAPS_ACROSS)


def _draw_map(axes: Any, world: World, page: int, panel: Panel, scale: float) -> Any:
    """Draw one page of a panel as a heat map from −scale to +scale. Return its image, for the colour bar."""
    layout = world.layout
    cells = layout.cells[page]  # Each holds a state, or a negative number if there is none.
    has_value = (cells >= 0) & world.nonterminal[cells]
    colours = LinearSegmentedColormap.from_list("value", VALUE_COLOURS).with_extremes(bad="white")
    image = axes.imshow(np.where(has_value, panel.values[cells], np.nan), colours, vmin=-scale, vmax=scale)
    axes.imshow(np.where(cells == WALL, WALL_GREY, np.nan), "Greys", vmin=0, vmax=1)
    _label_cells(axes, world, page, panel.values, scale)

    title = panel.title
    learner = panel.learner
    if len(layout.cells) > 1:
        title += f"\n{layout.titles[page]}"
    elif learner and learner.method.purpose.chooses_actions and world.has_model:
        _draw_greedy_actions(axes, learner)
        title += f"\n{_draw_greedy_route(axes, learner)}"
    axes.set_title(title, fontsize="medium")

    row_labels = layout.row_labels[page] if layout.row_labels else ()
    axes.set_xticks(range(len(layout.column_labels)), layout.column_labels)
    axes.set_yticks(range(len(row_labels)), row_labels)
    axes.spines[:].set_visible(True)
    return image


def _label_cells(axes: Any, world: World, page: int, values: Floats, scale: float) -> None:
    """Write each terminal state's symbol and each other state's value on a map, if there is room."""
    cells = world.layout.cells[page]
    if cells.size > MAX_CELLS_WITH_SYMBOLS:
        return
    rows, columns = cells.shape
    has_large_cells = columns <= 6 or rows <= 4
    font_size = "small" if has_large_cells else "xx-small"
    number_format = ".2f" if scale < 10 else ".3g"
    for (row, column), state in np.ndenumerate(cells):
        if state < 0:
            continue
        if not world.nonterminal[state]:
            symbol = world.layout.marks.get(state, "")
            axes.text(column, row, symbol, ha="center", va="center", weight="bold")
        elif cells.size <= MAX_CELLS_WITH_NUMBERS:
            value = values[state]
            text = "?" if np.isnan(value) else format(value, number_format)
            is_dark_cell = abs(value) > 0.8 * scale
            colour = "white" if is_dark_cell else "black"
            # The number goes in the cell's top left corner.
            axes.text(column - 0.45, row - 0.42, text, va="top", size=font_size, color=colour)


def _draw_greedy_actions(axes: Any, learner: Learner) -> None:
    """Draw an arrow in each state that has a single greedy action, if that action is a direction."""
    world = learner.setup.world
    places = world.layout.places
    if len(places) > MAX_CELLS_WITH_SYMBOLS:
        return
    for pair in np.flatnonzero(learner.greedy == 1).tolist():
        direction = DIRECTIONS.get(world.action_name(pair))
        if not direction:
            continue
        _, row, column = places[int(world.state_of[pair])]
        rows_down, columns_right = direction
        dx = ARROW_LENGTH * columns_right
        dy = ARROW_LENGTH * rows_down
        tail_x = column + MOVE_OFFSET - dx
        tail_y = row + MOVE_OFFSET - dy
        axes.arrow(tail_x, tail_y, dx, dy, head_width=ARROW_LENGTH, color="0.25")


def _draw_greedy_route(axes: Any, learner: Learner) -> str:
    """Draw the path that the greedy policy takes from the start, and return a caption for it."""
    world = learner.setup.world
    places = world.layout.places
    route = greedy_route(learner)
    states = [*world.state_of[route.pairs].tolist(), route.last]
    _, rows, columns = np.array([places[state] for state in states if state in places]).T
    x = columns + MOVE_OFFSET
    y = rows + MOVE_OFFSET
    axes.plot(x, y, color=ROUTE_COLOUR, linewidth=4, alpha=0.6)
    axes.plot(x[0], y[0], "o", color=ROUTE_COLOUR)
    if route.ending == "ends":
        return f"greedy route of {len(route.pairs)} steps"
    return "its greedy route does not end"
