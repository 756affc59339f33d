"""What the tiles of a method's upper map say: its returns, errors, traces or chances."""

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.colour_scale import levels
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import NOTHING
from tdlab.tui.drawing.tiles import Tiles, Window, heat_tiles
from tdlab.tui.pages.simulator.backup import WAITS
from tdlab.tui.pages.simulator.maps import (
    Map,
    finished,
    put_policy,
    reading_for,
)
from tdlab.tui.pages.simulator.scene import Panel, Scene


def signal_map(scene: Scene, window: Window, panel: Panel) -> Map:
    world, signal, states = scene.world, panel.signal, window.states
    scale, zero = {"value": (scene.scale, s.HEAT), "credit": (1.0, s.GLOW), "chance": (1.0, s.GREY)}[
        signal.kind
    ]
    tiles = heat_tiles(window, signal.values, world.nonterminal, scale, zero=zero)
    live = (states >= 0) & world.nonterminal[states]
    here = np.where(live, signal.values[states], np.nan)
    known = np.isfinite(here)
    waiting = live & (False if signal.waiting is None else signal.waiting[states])
    stale = known & (False if signal.fresh is None else ~signal.fresh[states])

    # However small, what is this step's must show, and what is not must recede.
    if signal.kind == "value":
        sign = (here > NOTHING).astype(np.int64) - (here < -NOTHING)
        tiles.colours[known] = s.HEAT + (sign * np.maximum(np.abs(levels(here, scale)), 2))[known]
        tiles.inks[known] = s.BOLD
        tiles.colours[stale], tiles.inks[stale] = s.TILE, s.FAINT
    elif signal.kind == "credit":
        tiles.colours[known] = s.GLOW + np.maximum(levels(here, scale), np.where(here > 0.01, 2, 0))[known]
    elif signal.chances is not None:
        _put_chances(world, window, tiles, panel, signal.chances)
    tiles.colours[waiting], tiles.inks[waiting] = s.TILE, s.CREDIT_TEXT
    for cell in np.flatnonzero(waiting).tolist():
        number = tiles.lines[window.middle][cell].strip() if tiles.shades is None else ""
        if not number or window.tile_width >= 6:
            tiles.put(
                window, cell, fitting(window.tile_width, f"{WAITS} {number}".strip(), WAITS + number, number)
            )
    if panel.marks.flash is not None and (flashed := window.cell_of(panel.marks.flash)) is not None:
        tiles.colours[flashed], tiles.inks[flashed] = s.CREDIT, s.BOLD
    glosses = (
        [f"{signal.name} (grey: earlier steps)", f"{signal.name} (grey: old)"]
        if signal.fresh is not None and signal.kind == "value"
        else []
    )
    glosses += (
        [f"{signal.name}: its share of δ", f"{signal.name}: share of δ"] if signal.kind == "credit" else []
    )
    readings = reading_for(scene, panel, tiles, signal.values)
    return Map((*glosses, signal.name, signal.symbol), finished(scene, window, tiles), (*readings, ""))


def _put_chances(world: World, window: Window, tiles: Tiles, panel: Panel, chances: Floats) -> None:
    """In each state the likeliest action's; but where the agent has just acted, that of the action taken."""
    shown, change = panel.signal.values.copy(), panel.marks.pair_change
    chosen = (chances == shown[world.state_of]).astype(np.float64)
    if change is not None and panel.explanation.visits:
        visit = panel.explanation.visits[-1]
        chosen[world.pairs(visit.state)], shown[visit.state] = 0.0, chances[visit.pair]
        chosen[visit.pair] = 1.0
        tiles.change = np.where(window.states == visit.state, change[visit.pair], np.nan)
        tiles.lines |= heat_tiles(window, shown, world.nonterminal, 1.0).lines
    put_policy(panel.shown, window, tiles, chosen, shown, 1.0)
