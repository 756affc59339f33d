"""A run's estimates beside the truth, with each greedy route, through matplotlib."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import DIRECTIONS, WALL, Floats, World
from tdlab.experiments.charts import labels_of
from tdlab.experiments.pictures import new_figure, save
from tdlab.lab.greedy import greedy_route
from tdlab.lab.learner import Learner
from tdlab.lab.on_policy import scoring_note

MAX_PAGES, MAX_ACROSS = 2, 3  # a world of more pages, such as Taxi, is drawn by state
MAX_NUMBERS, MAX_ARROWS, MAX_NAMES = 150, 900, 25  # cells
COLOURS = ("#b83028", "#f8968a", "#f2f2f2", "#6ed2cd", "#007a7d")  # the screen's salmon and teal
ROUTE, ASIDE = "#7a32c8", 0.25  # moves are drawn off centre, clear of the numbers


class Column(NamedTuple):
    title: str
    values: Floats
    learner: Learner | None = None  # None for the truth


def save_estimates(learners: Sequence[Learner], heading: str, path: Path) -> None:
    world = learners[0].setup.world
    truths = {x.method.purpose.truth_name: x.true_values for x in learners}
    columns = [Column(name, truth) for name, truth in truths.items() if world.has_model]
    for label, learner in zip(labels_of([x.spec for x in learners]), learners, strict=True):
        error = "diverged" if learner.diverged else f"RMS {learner.rms:.3g}" if learner.rms >= 0 else ""
        columns.append(Column(", ".join(filter(None, (label, error))), learner.values, learner))
    pages, rows, across = world.layout.cells.shape
    caveat = " ".join(dict.fromkeys(learner.caveat for learner in learners))
    if world.has_model:
        caveat += " " + scoring_note(learner.spec for learner in learners)
    with new_figure(heading, caveat.strip()) as figure:
        if world.layout.is_list or pages > MAX_PAGES or 1 in (rows, across):
            _draw_by_state(figure.add_subplot(), world, columns)
        else:
            _draw_maps(figure, world, columns)
        save(figure, path)


def _draw_by_state(axes: Any, world: World, columns: list[Column]) -> None:
    live = np.flatnonzero(world.nonterminal)
    in_a_line, few = not world.layout.is_list and len(world.layout.cells) == 1, len(live) <= MAX_NAMES
    for title, values, learner in columns:
        marker = ("o" if few else "" if in_a_line else ".") if learner else "" if in_a_line else "_"
        style = ("" if learner else "k") + marker + (("-" if learner else ":") if in_a_line else "")
        axes.plot(values[live], style, label=title, markersize=6 if learner or not few else 24)
    named = np.unique(np.linspace(0, len(live) - 1, len(live) if few else 6).round().astype(int))
    names = [world.label(state)[:20] for state in live[named].tolist()]
    axes.set_xticks(named, names, rotation=30 if sum(map(len, names)) > 60 else 0)
    axes.set(xlabel="state", ylabel="value")
    axes.legend(fontsize="small")


def _draw_maps(figure: Any, world: World, columns: list[Column]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    pages, rows, cells_across = world.layout.cells.shape
    is_wide = cells_across > 2 * rows
    across = 1 if is_wide else 2 if len(columns) == 4 else min(len(columns), MAX_ACROSS)
    across = len(columns) if pages > 1 else across
    down, width = -(-len(columns) * pages // across), 9.0 if is_wide else 4.4
    figure.set_size_inches(width * across + 1, (width * min(rows / cells_across, 2) + 0.6) * down + 0.5)
    scale = max(np.abs(values[np.isfinite(values)]).max(initial=0.0) for _, values, _ in columns) or 1.0
    colours = LinearSegmentedColormap.from_list("value", COLOURS).with_extremes(bad="white")
    for slot in range(len(columns) * pages):
        (title, values, learner), page = columns[slot % len(columns)], slot // len(columns)
        axes, cells = figure.add_subplot(down, across, slot + 1), world.layout.cells[page]
        shown = np.where((cells >= 0) & world.nonterminal[cells], values[cells], np.nan)
        image = axes.imshow(shown, colours, vmin=-scale, vmax=scale)
        axes.imshow(np.where(cells == WALL, 0.6, np.nan), "Greys", vmin=0, vmax=1)
        _label_cells(axes, world, page, values, scale)
        if learner and learner.method.purpose.chooses_actions and world.has_model and pages == 1:
            title += _draw_greedy(axes, learner)
        row_labels = world.layout.row_labels[page] if world.layout.row_labels else ()
        for set_ticks, labels in (
            (axes.set_xticks, world.layout.column_labels),
            (axes.set_yticks, row_labels),
        ):
            set_ticks(range(len(labels)), labels)
        axes.spines[:].set_visible(True)
        axes.set_title(f"{title}\n{world.layout.titles[page]}" if pages > 1 else title, fontsize="medium")
    figure.colorbar(image, ax=figure.axes, label="value", shrink=0.8)


def _label_cells(axes: Any, world: World, page: int, values: Floats, scale: float) -> None:
    cells = world.layout.cells[page]
    size = "small" if cells.shape[1] <= 6 or len(cells) <= 4 else "xx-small"
    for (row, column), state in np.ndenumerate(cells) if cells.size <= MAX_ARROWS else ():
        if state >= 0 and not world.nonterminal[state]:
            axes.text(column, row, world.layout.marks.get(state, ""), ha="center", va="center", weight="bold")
        elif state >= 0 and cells.size <= MAX_NUMBERS:
            ink = "white" if abs(values[state]) > 0.8 * scale else "black"
            text = f"{values[state]:.2f}" if scale < 10 else f"{values[state]:.3g}"
            axes.text(column - 0.45, row - 0.42, text.replace("nan", "?"), va="top", size=size, color=ink)


def _draw_greedy(axes: Any, learner: Learner) -> str:
    """Each state's best move, if it has one, and the route that they make. Returns the route in words."""
    world, places, route = learner.setup.world, learner.setup.world.layout.places, greedy_route(learner)
    for pair in np.flatnonzero(learner.greedy == 1).tolist() if len(places) <= MAX_ARROWS else ():
        if move := DIRECTIONS.get(world.action_name(pair)):
            (_, row, column), (down, right) = places[int(world.state_of[pair])], move
            x, y, half = column + ASIDE, row + ASIDE, 0.12
            axes.arrow(
                x - half * right, y - half * down, half * right, half * down, head_width=half, color="0.25"
            )
    states = [*world.state_of[route.pairs].tolist(), route.last]
    _, rows, columns = np.array([places[state] for state in states if state in places]).T
    axes.plot(columns + ASIDE, rows + ASIDE, color=ROUTE, linewidth=4, alpha=0.6)
    axes.plot(columns[0] + ASIDE, rows[0] + ASIDE, "o", color=ROUTE)
    return (
        f"\ngreedy route of {len(route.pairs)} steps"
        if route.ending == "ends"
        else "\nits greedy route does not end"
    )
