"""States in a line: a corridor as bars beside the truth, and named states over their transitions."""

from collections import defaultdict
from functools import lru_cache, partial

import numpy as np

from tdlab.envs.world import Floats, Layout, World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, flow
from tdlab.tui.drawing.colour_scale import levels
from tdlab.tui.drawing.glyphs import centred, clip, fitting, width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.drawing.plot import draw_signed_bars
from tdlab.tui.drawing.tiles import Tiles, Window, direction, draw_marks, draw_tiles, tile_number
from tdlab.tui.pages.simulator import maps
from tdlab.tui.pages.simulator.corridor_layout import Rows, arrange_rows
from tdlab.tui.pages.simulator.grid import draw_names, draw_title, draw_travel
from tdlab.tui.pages.simulator.layout import Needs
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.signal_map import signal_map
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.pages.simulator.world_map import world_map
from tdlab.tui.wording import current_spec, policies_at, settings_of, sign_of


def is_line(world: World) -> bool:
    return world.layout.is_list or world.layout.cells.shape[1] == 1


@lru_cache(maxsize=4)
def in_a_row(layout: Layout) -> Layout:
    return Layout(layout.cells.reshape(1, 1, -1), layout.marks, is_list=True) if layout.is_list else layout


def _window(scene: Scene, area: Rect, rows: Rows, pitch_y: int) -> Window:
    layout, followed = in_a_row(scene.world.layout), scene.followed(scene.lead)
    return Window.around(layout, followed, area.width - rows.label, pitch_y, rows.pitch_x, pitch_y)


def draw_world(canvas: Canvas, area: Rect, scene: Scene, rows: Rows) -> int:
    """Its tiles, the ways between them, and the truth. Returns the row after those."""
    lead, x, y = scene.lead, area.x + rows.label, area.y
    top, flat = _window(scene, area, rows, rows.world), _window(scene, area, rows, 1)
    canvas.write(area.x, y + top.middle, "World", s.BOLD)
    canvas.write(area.x, y + top.middle + 1, "" if top.is_whole else "(a part)", s.FAINT)
    draw_tiles(canvas, x, y, top, world_map(scene, top, lead).tiles)
    draw_names(canvas, x, y, top, scene, lead)
    draw_travel(canvas, x, y, top, scene, lead)
    y += rows.world
    if rows.transitions:
        _draw_transitions(canvas, Rect(area.x, y, area.width, rows.transitions), x, top, scene)
        y += rows.transitions
    if rows.numbers:
        truth = maps.truth_map(scene, flat, lead)
        _label(canvas, area.x, y, rows, *(caption.split(" (")[0].split(":")[0] for caption in truth.captions))
        draw_tiles(canvas, x, y, flat, _as_text(scene, flat, truth.tiles, s.DIM))
        y += 1
    return y


def draw_corridor(canvas: Canvas, area: Rect, scene: Scene, rows: Rows) -> None:
    spare = area.width - rows.label - scene.world.layout.cells[0].size * rows.pitch_x
    area = area.cut_left(max(spare, 0) // 2)[1]
    y, window = draw_world(canvas, area, scene, rows) + rows.gap, partial(_window, scene, area, rows)
    for panel in scene.panels:
        if y + rows.band <= area.bottom:
            _draw_band(
                canvas, Rect(area.x, y, area.width, rows.band), scene, panel, rows, window(1), window(2)
            )
        elif y < area.bottom:
            canvas.write(
                area.x, y, f"There is no room for panel {panel.index + 1}. z shows one at a time.", s.DIM
            )
        y += rows.band


def _label(canvas: Canvas, x: int, y: int, rows: Rows, *choices: str, ink: int = s.DIM) -> None:
    canvas.write(x, y, fitting(rows.label - 1, *choices), ink)


def _as_text(scene: Scene, window: Window, tiles: Tiles, ink: int) -> Tiles:
    """Numbers alone, where the bars carry the colour."""
    kept = np.isin(tiles.colours, (s.CREDIT, s.WARNING))
    tiles.colours, tiles.inks = (
        np.where(kept, tiles.colours, s.BACK),
        np.where(tiles.inks == s.TEXT, ink, tiles.inks),
    )
    for cell in np.flatnonzero((window.states < 0) | ~scene.world.nonterminal[window.states]).tolist():
        tiles.put(window, cell, "")
    return tiles


def _draw_band(
    canvas: Canvas, area: Rect, scene: Scene, panel: Panel, rows: Rows, flat: Window, footed: Window
) -> None:
    """As in a column of maps, the signal stands above the estimates."""
    x, y, shown = area.x + rows.label, area.y, scene.display.maps
    canvas.fill(Rect(x - 1, y, 1, area.height - 1), "│", s.series(panel.index))  # binds its rows together
    if shown != "estimates":
        signal = signal_map(scene, flat, panel)
        colours = np.where(
            np.isin(signal.tiles.colours, (s.TILE, s.END, s.HEAT, s.GLOW)), s.BACK, signal.tiles.colours
        )
        _as_text(scene, flat, signal.tiles, s.TEXT).colours = colours
        name = panel.signal.name
        shorter = name.replace("return G", "G").replace("return", "G").removeprefix("TD ")
        _label(canvas, area.x, y, rows, name, shorter, panel.signal.symbol)
        draw_tiles(canvas, x, y, flat, signal.tiles)
        y += 1
    if scene.session.lab.setup.all_control:
        _label(canvas, area.x, y, rows, "best action", "best")
        draw_tiles(canvas, x, y, flat, _best_actions(scene, flat, panel))
        y += 1

    bars, estimates = Rect(x, y, flat.width + 1, rows.bars), maps.estimate_map(scene, footed, panel)
    tiles, numbered = estimates.tiles, rows.numbers and shown != "signals"
    foot = bars.bottom + (1 if numbered else 0)
    if numbered:
        if rows.bars:
            _as_text(scene, footed, tiles, s.TEXT)
            if tiles.change is not None:
                tiles.inks[np.isfinite(tiles.change) & (tiles.colours != s.WARNING)] = s.CREDIT_TEXT | s.BOLD
            caption = estimates.captions[0]
            caption = "max Q" if caption.startswith("estimate max") else caption
            _label(canvas, area.x, bars.bottom, rows, caption, caption.split()[0].rstrip(":"))
        draw_tiles(canvas, x, bars.bottom, footed, tiles)
    else:  # only the marks, at the foot of the bars
        tiles.chosen = None
        canvas.fill(Rect(x, foot, flat.width, 1))
        _label(canvas, area.x, foot, rows, "updated", ink=s.FAINT)
        draw_marks(canvas, x, foot - 1, footed, tiles)
    if (
        rows.listed
        and panel.learner.method.estimates.are_per_action
        and shown != "signals"
        and scene.display.layer == "values"
    ):
        _draw_action_values(canvas, bars, scene, panel, flat)
    elif rows.bars:
        _draw_bars(canvas, bars, scene, panel, flat)

    ink = s.WARNING | s.BOLD if estimates.alarming else s.FAINT
    error: Run = fitting(rows.label - 1, *estimates.figures), ink
    labels = Rect(area.x, y, rows.label - 1, max(rows.bars, 1))
    if not _draw_labels(canvas, labels, scene, panel, error):
        last = flat.tile(x, area.y, len(flat.states) - 1)  # the end has no signal and no bar
        over_end = not scene.world.nonterminal[flat.states[-1]] and canvas.width - last.x >= len(error[0])
        canvas.spans(*((last.x, last.y) if over_end else (area.x, foot)), [error])


def _draw_labels(canvas: Canvas, area: Rect, scene: Scene, panel: Panel, error: Run) -> bool:
    """The method's name and settings, beside its bars. Returns whether there was a row for its error too."""
    lines = flow(
        [[(word, s.DIM)] for word in settings_of(current_spec(panel.learner), False)], area.width, gap=1
    )
    roomy = area.height > len(lines) + 1
    lines += [[error]] if roomy else []
    area = area.cut_top(max(0, area.height - len(lines) - 1) // 2)[1]
    draw_title(canvas, area, scene, panel, settings=False)
    canvas.lines(area.cut_top(1)[1], lines)
    return roomy


def _draw_action_values(canvas: Canvas, area: Rect, scene: Scene, panel: Panel, window: Window) -> None:
    """Q for each action; or where there are too many, for the best."""
    world, q, change = scene.world, panel.shown.q, panel.marks.pair_change
    for cell, state in enumerate(window.states.tolist()):
        if state < 0 or not world.nonterminal[state]:
            continue
        pairs, tile = panel.shown.open_pairs(state), window.tile(area.x, area.y, cell)
        if len(pairs) > area.height:
            more = len(pairs) - area.height + 1
            canvas.paste_text(tile.x, area.bottom - 1, centred(f"and {more} more", tile.width), s.FAINT)
            pairs = sorted(pairs, key=lambda pair: -q[pair])[: area.height - 1]
        for y, pair in enumerate(pairs, area.y):
            updated = change is not None and np.isfinite(change[pair])
            way = direction(change[pair]) if change is not None else ""
            number = way + tile_number(q[pair], 5, 3)
            name = clip(world.action_name(pair), tile.width - len(number) - 3)
            text = f" {name}{number.rjust(tile.width - width_of(name) - 2)} "
            paper = s.CREDIT if updated else s.HEAT + int(levels(q[pair : pair + 1], scene.scale)[0])
            canvas.write(tile.x, y, text, s.on(paper) | (s.BOLD if panel.shown.greedy[pair] else 0))


def _best_actions(scene: Scene, window: Window, panel: Panel) -> Tiles:
    tiles, greedy = Tiles.plain(window, s.BACK), panel.shown.greedy
    for cell, state in enumerate(window.states.tolist()):
        best = (
            maps.best_actions(panel.shown, greedy, state, window.tile_width)
            if state >= 0 and scene.world.nonterminal[state]
            else ""
        )
        if state == panel.agent:
            tiles.colours[cell], best = s.AGENT, fitting(window.tile_width, f"@ {best}".strip(), "@")
        tiles.put(window, cell, best, s.BOLD)
    return tiles


def _draw_bars(canvas: Canvas, area: Rect, scene: Scene, panel: Panel, window: Window) -> None:
    """In each cell the estimate, in the colour of its value, and a thin grey bar for the truth."""
    world, (low, high), learner = scene.world, scene.range, panel.shown
    values, truth, colours = learner.values, learner.task.truth, None
    if scene.display.maps == "signals":
        values, truth = panel.signal.values, np.full(len(truth), np.nan)
        if panel.signal.kind != "value":
            (low, high), colours = (
                (0.0, max(1.0, float(np.nanmax(values, initial=0)))),
                np.full(len(values), s.CREDIT),
            )
    if colours is None:
        colours = s.HEAT + np.where(values < 0, -1, 1) * np.maximum(np.abs(levels(values, scene.scale)), 4)
    colours = np.where(scene.differing(panel), s.WARNING, colours)
    states, within = np.repeat(window.states, window.pitch_x), np.arange(area.width) % window.pitch_x
    live, room = (states >= 0) & world.nonterminal[states], max(window.tile_width, 2)
    thin = 1 if room < 9 else 2
    margin = (room - min(room, 4 * thin + 1)) // 2
    is_truth = (within >= room - margin - thin) & (within < room - margin)
    is_estimate = (within >= margin) & (within < room - margin - thin)
    heights: Floats = np.where(live & is_estimate, values[states], np.nan)
    if scene.look.truth:
        heights = np.where(live & is_truth, truth[states], heights)
    inks = np.where(is_truth, s.TRUTH, colours[states])

    draw_signed_bars(canvas, area, heights, inks, low, high, thin=is_truth)


def _ways_out(world: World, panel: Panel, state: int) -> dict[int, str]:
    """Where a state leads: by which actions for an agent that chooses, else with what chance."""
    policy, actions, chances = (
        panel.learner.task.behaviour_probabilities,
        defaultdict(list),
        defaultdict[int, float](float),
    )
    for pair in world.pairs(state):
        for outcome in world.outcomes(pair):
            target, chance = int(world.next_state[outcome]), float(world.probability[outcome])
            actions[target].append(
                sign_of(world.action_name(pair)) + (f" {brief(round(chance, 2))}" if chance < 1 else "")
            )
            chances[target] += chance * policy[pair]
    if panel.learner.method.purpose.chooses_actions:
        return {target: "/".join(dict.fromkeys(names)) for target, names in actions.items()}
    return {target: brief(float(f"{chance:.2g}")) for target, chance in chances.items() if chance}


def _draw_transitions(canvas: Canvas, area: Rect, x: int, window: Window, scene: Scene) -> None:
    """A row of arrows for each state; or if there is one row, the ways out of the present state in words."""
    world, lead = scene.world, scene.lead
    if area.height == 1 and lead.learner.task.behaviour:
        canvas.lines(area, [policies_at(lead.learner, scene.subject(lead), area.width)])
        return
    if area.height == 1:
        state = lead.learner.state if scene.look.selected is None else scene.look.selected
        runs: list[Run] = [("from ", s.DIM), (world.label(state), s.BOLD), (":", s.DIM)]
        for target, label in _ways_out(world, lead, state).items():
            runs += [(f"  {label} to ", s.DIM), (world.label(target), s.TEXT)]
        canvas.lines(area, [runs])
        return
    canvas.paragraph(
        area._replace(width=x - area.x - 1),
        "ways out, by action" if lead.learner.method.purpose.chooses_actions else "ways out, by chance",
        s.DIM,
    )

    def middle(state: int) -> int:
        return x + (window.cell_of(state) or 0) * window.pitch_x + window.tile_width // 2

    last = lead.explanation.visits[-1] if lead.explanation.visits else None
    for y, state in enumerate(np.flatnonzero(world.nonterminal).tolist(), area.y):
        ways, here = _ways_out(world, lead, state), middle(state)
        columns = [here, *map(middle, ways)]
        canvas.fill(Rect(min(columns), y, max(columns) - min(columns) + 1, 1), "─", s.LINE)
        canvas.write(here, y, "●", s.CREDIT_TEXT if last and last.state == state else s.DIM)
        for target, label in ways.items():
            label, taken = (
                clip(label, window.tile_width - 1),
                last and (last.state, last.landed) == (state, target),
            )
            if target == state:
                text = f"●stays {label}"[: window.tile_width]
            else:
                text = f"▸{label}" if middle(target) > here else f"{label}◂"
            left = middle(target) - (0 if target == state else width_of(text) // 2)
            canvas.write(left, y, text, s.AGENT | s.BOLD if taken else s.DIM)


def draw_corridor_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    world = scene.world
    ways = max(int(world.nonterminal.sum()), 2) if world.layout.is_list and world.has_model else 0
    names = max(map(width_of, world.labels[:100])) if world.layout.is_list else 0
    rows, below = arrange_rows(world.layout.cells[0].size, names, ways, needs, area.width, area.height)
    draw_corridor(canvas, area.cut_bottom(below.height)[0], scene, rows)
    height = min(rows.height(needs.panels), area.height - below.height)
    return Placement(height, below, has_bars=bool(rows.bars) and not rows.listed)
