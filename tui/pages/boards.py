"""Laying the panels out: in a grid for a map, or in rows for a corridor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tdlab.lab.learner import Learner
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot, clip, fitting
from tdlab.tui.drawing.maps import Window, centred, draw_map, number_width
from tdlab.tui.drawing.plot import Axis, draw_bars
from tdlab.tui.pages.arrangement import NARROWEST_PANEL, Arrangement, arrange
from tdlab.tui.pages.panels import Map, Panels, drawn_position
from tdlab.tui.pages.story import title

GUTTER = 17  # the least room for a row's name


def shown_learners(desk: Desk, most: int) -> range:
    """As many as there is room for, the focused one among them."""
    most = max(1, min(most, len(desk.lab.learners)))
    first = max(0, desk.lead_index - most + 1)
    return range(first, first + most)


def draw_panels(canvas: Canvas, area: Rect, panels: Panels, usual: int) -> int:
    """Draw in `usual` rows, or in more of `area` if the map needs them. Returns the rows used."""
    desk, layout = panels.desk, panels.world.layout
    if layout.cells.shape[1] == 1 and not desk.lab.setup.any_control:
        return _draw_rows(canvas, area, panels, usual)
    indexes = shown_learners(desk, (area.width + 1) // (NARROWEST_PANEL + 1) - 1)
    legible = next((width for width in range(4, 7) if number_width(width, panels.scale, panels.signed)), 6)
    legible += desk.lab.setup.any_control  # room for an arrow
    plan = arrange(
        layout, len(indexes) + 1, area.width, usual, area.height, 10 if layout.is_list else legible
    )
    for slot, index in enumerate([None, *indexes]):
        place = plan.panel(area, slot)
        learner = desk.lead if index is None else desk.lab.learners[index]
        window = _window(panels, learner, plan.map_width, plan.map_height, plan.cell_width, plan.cell_height)
        canvas.rule(place)
        _draw_title(canvas, place, desk, index, window)
        if place.right < area.right - 1:
            canvas.divider(place.right, place.y, place.bottom)
        subject = panels.world.label(panels.subject(learner))
        if index is None and layout.is_list:  # the names need more room than their values
            names, rest = place.cut_top(1)[1].cut_left(place.width - min(9, max(6, place.width // 3)))
            for half, draw in ((names, panels.agent), (rest, panels.truth)):
                column = replace(window, cell_width=max(half.width, 1), trim=0)
                _draw_half(canvas, half, plan, column, draw(column, learner), subject)
            continue
        for half, drawn in zip(plan.halves(place), _maps(panels, window, learner, index), strict=True):
            _draw_half(canvas, half, plan, window, drawn, subject)
    return plan.height


def _window(panels: Panels, learner: Learner, *sizes: int) -> Window:
    followed = drawn_position(learner) if panels.view.selected is None else panels.view.selected
    return Window.around(panels.world.layout, followed, *sizes)


def _maps(panels: Panels, window: Window, learner: Learner, index: int | None) -> Sequence[Map]:
    if index is None:
        return panels.agent(window, learner), panels.truth(window, learner)
    shown = panels.desk.shown[index]
    return panels.signal(window, shown), panels.estimate(window, shown)


def _draw_title(canvas: Canvas, place: Rect, desk: Desk, index: int | None, window: Window) -> int:
    if index is None:
        rows, columns = window.rows, window.columns
        part = f"row {rows.start}-{rows.stop - 1}, col {columns.start}-{columns.stop - 1}"
        wordings = (
            [] if window.is_whole else [f"World, {part} ", "World, a part "][bool(window.layout.row_labels) :]
        )
        return canvas.write(place.x, place.y, fitting(place.width, *wordings, "World "), s.BOLD)
    spec, style = desk.lab.learners[index].spec, s.series(index) | s.BOLD
    full, short = title(spec), title(spec, short=True)
    lean = short.replace(spec.method.title, spec.method.short or spec.method.title)
    wordings = [f"{index + 1} {text}{gap}" for text in (full, short, lean) for gap in (" ", "")]
    text = fitting(place.width, *wordings, lean)
    canvas.spots.append(Spot(place._replace(height=1), str(index + 1)))
    return canvas.write(place.x, place.y, text, style | (s.REVERSE if desk.view.focus == index else 0))


def _draw_half(
    canvas: Canvas, half: Rect, plan: Arrangement, window: Window, drawn: Map, subject: str
) -> None:
    x = half.x + plan.left + max(0, half.width - plan.left - window.width) // 2
    left = max(half.x, min(x - plan.left, half.right - 26))
    room = half.right - left
    if drawn.reading and (drawn.content.texts is None or not drawn.numbered or not window.is_whole):
        readings = [f"{caption}  {subject} {drawn.reading}" for caption in drawn.captions]
        short = f"{drawn.symbol} {drawn.reading}"
        caption = fitting(
            room, *readings, f"{drawn.symbol}({subject}) {drawn.reading}", short, drawn.captions[-1]
        )
    else:
        caption = fitting(room, *drawn.captions)
    canvas.write(
        left,
        half.y,
        caption,
        s.BAD if any(word in caption for word in ("diverged", "loops", "cut")) else s.DIM,
    )
    top, layout = half.y + 1 + plan.top, window.layout
    draw_map(canvas, x, top, window, drawn.content)
    if plan.top:
        labels = (centred(layout.column_labels[column], window.cell_width) for column in window.columns)
        canvas.write(x, top - 1, "".join(labels), s.DIM)
    if plan.left:
        for line, row in enumerate(window.rows):
            y = top + line * window.cell_height + window.inner_height // 2
            canvas.write(x - plan.left, y, layout.row_labels[window.page][row].rjust(plan.left), s.DIM)


def _draw_rows(canvas: Canvas, area: Rect, panels: Panels, usual: int) -> int:
    """States lined up from row to row, with bars against the truth."""
    desk, world = panels.desk, panels.world
    indexes = shown_learners(desk, (area.height - 3) // 2)
    count, columns = len(indexes), world.layout.cells.shape[2]
    height = min(area.height, max(usual, 3 + 3 * count))
    cell_width = max(2, min((area.width - GUTTER) // columns, 26))
    if cell_width > 6:
        cell_width = max(6, min(cell_width, (area.width - 28) // columns))
    window = _window(panels, desk.lead, area.width - GUTTER, 1, cell_width, 1)
    gutter = max(0, min(area.width - window.width, 36))
    tall = 3 if height >= 8 + 6 * count else 1  # the agent's row
    each = (height - 2 - tall) // count
    ruled = each >= 5
    bars = min(each - 2 - ruled, 8)

    def row(y: int, drawn: Map, start: int = area.x, shown: Window = window) -> None:
        reading = f" {drawn.reading}" if drawn.reading and drawn.content.texts is None else ""
        room = area.x + gutter - start - 2
        text = fitting(
            room, *(caption + reading for caption in drawn.captions), drawn.symbol + reading, drawn.symbol
        )
        canvas.write(area.x + gutter - 1 - len(text), y + shown.inner_height // 2, text, s.DIM)
        draw_map(canvas, area.x + gutter, y, shown, drawn.content)

    canvas.rule(area)
    _draw_title(canvas, area._replace(width=gutter), desk, None, window)
    every = -(
        -(max(len(world.labels[state]) for state in window.states.clip(0)[1:-1].tolist() or [0]) + 1)
        // cell_width
    )
    for cell, state in enumerate(window.states.tolist()):
        if state >= 0 and world.live[state] and cell % every == 0:
            name = clip(world.labels[state], cell_width * every)
            canvas.write(
                area.x + gutter + cell * cell_width + max(0, window.inner_width - len(name) + 1) // 2,
                area.y,
                name,
                s.DIM,
            )
    large = _window(panels, desk.lead, area.width - GUTTER, tall, cell_width, tall)
    row(area.y + 1, panels.agent(large, desk.lead), shown=large)
    row(area.y + 1 + tall, panels.truth(window, desk.lead))

    y = area.y + 2 + tall
    for index in indexes:
        learner = desk.shown[index]
        if ruled:
            canvas.rule(Rect(area.x, y, area.width, 1))
        end = _draw_title(
            canvas, Rect(area.x, y, area.width if ruled else gutter - 3, 1), desk, index, window
        )
        y += ruled
        row(y, panels.signal(window, learner), area.x if ruled else end - 1)
        row(y + 1, panels.estimate(window, learner))
        if bars > 0:
            label = fitting(gutter - 2, "bar: V   line: truth", "V beside truth") if desk.view.truth else "V"
            canvas.write(area.x + gutter - 1 - len(label), y + 1 + bars, label, s.DIM)
            _draw_bars(canvas, Rect(area.x + gutter, y + 2, window.width, bars), panels, window, index)
        y += 2 + max(bars, 0)
    return y - area.y


def _draw_bars(canvas: Canvas, area: Rect, panels: Panels, window: Window, index: int) -> None:
    learner = panels.desk.shown[index]
    states, within = np.repeat(window.states, window.cell_width), np.arange(area.width) % window.cell_width
    live, axis = (states >= 0) & panels.world.live[states], Axis(*panels.range)
    flank = max(1, window.inner_width // 4)
    bar = (within >= flank) & (within < window.inner_width - flank * (window.cell_width > 4))
    if panels.view.truth and panels.world.modelled:
        beside = live & ~bar & (within < window.inner_width) & ((within > 0) | (window.cell_width != 6))
        draw_bars(
            canvas, area, np.where(beside, learner.task.truth[states], np.nan), axis, s.TEXT, level=True
        )
    draw_bars(canvas, area, np.where(live & bar, learner.values[states], np.nan), axis, s.series(index))
