"""What the tiles of a method's upper map say: its returns, TD errors, traces or action probabilities."""

import numpy as np

from tdlab.envs.world import Flags, Floats
from tdlab.explain.explanation import Signal
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.colour_scale import FAINTEST_LEVEL, ColourScale, levels
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import NOTHING, brief, figure
from tdlab.tui.drawing.tile_numbers import tile_number, without_false_zero
from tdlab.tui.drawing.tiles import Tiles, heat_tiles
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator.backup import WAITS
from tdlab.tui.pages.simulator.maps import Map, finish, put_policy, reading_for
from tdlab.tui.pages.simulator.scene import Panel, Scene

VISIBLE_TRACE = 0.01
FADED_TRACE = 0.005
ROOM_FOR_MARK_AND_NUMBER = 6
_ZERO_COLOURS = {"value": s.HEAT, "credit": s.GLOW, "chance": s.GREY}


def signal_map(scene: Scene, window: Window, panel: Panel) -> Map:
    """Return the map of the quantity that a panel's method learns by."""
    world = scene.world
    signal = panel.signal
    scale = scene.scale if signal.kind == "value" else 1.0
    zero = _ZERO_COLOURS[signal.kind]
    shown = signal.values
    if signal.kind == "credit":  # A trace that has faded to .00 would only be clutter.
        shown = np.where(np.abs(shown) < FADED_TRACE, np.nan, shown)
    tiles = heat_tiles(window, shown, world.nonterminal, ColourScale.up_to(scale), zero=zero)
    is_live = window.has_state & world.nonterminal[window.states]
    values = np.where(is_live, signal.values[window.states], np.nan)

    if signal.kind == "value":
        _colour_values(window, tiles, signal, values, scale)
    elif signal.kind == "credit":
        is_visible = values > VISIBLE_TRACE
        tiles.colours[is_visible] = s.GLOW + np.maximum(levels(values[is_visible], scale), FAINTEST_LEVEL)
    elif signal.chances is not None:
        _put_probabilities(scene, window, tiles, panel, signal.chances)
    if signal.waiting is not None:
        _mark_waiting(window, tiles, is_live & signal.waiting[window.states])
    if panel.marks.flash is not None and (cell := window.cell_of(panel.marks.flash)) is not None:
        tiles.colours[cell] = s.CREDIT
        tiles.inks[cell] = s.BOLD

    readings = reading_for(scene, panel, tiles, signal.values) or _latest_value(tiles, signal)
    return Map(_captions(signal, tiles), finish(scene, window, tiles), (*readings, ""), figure_follows=True)


def latest_signal(scene: Scene, panel: Panel) -> tuple[str, ...]:
    """Return ways to give the return or error of the state just left or selected, longest first."""
    signal = panel.signal
    if signal.kind == "chance" or not panel.explanation.visits:
        return ()
    state = scene.subject(panel)
    if signal.waiting is not None and signal.waiting[state]:
        return f"{WAITS} awaits its return", f"{WAITS} awaits {signal.symbol}"
    value = float(signal.values[state])
    if not np.isfinite(value):
        return ()
    number = brief(value) if value.is_integer() else figure(value)
    return f"{signal.name} = {number}", f"{signal.symbol} = {number}", f"{signal.symbol}={number}"


def _latest_value(tiles: Tiles, signal: Signal) -> tuple[str, ...]:
    """Return this step's error, for the caption of a map that has no room for its one new number."""
    if tiles.shades is None or signal.kind != "value" or signal.fresh is None:
        return ()
    values = signal.values[signal.fresh & np.isfinite(signal.values)]
    if len(values) != 1:
        return ()
    value = float(values[0])
    number = without_false_zero(tile_number(value, 6, 3), value).strip()
    return (number if number.startswith("≈") else f"= {number}",)


def _colour_values(window: Window, tiles: Tiles, signal: Signal, values: Floats, scale: float) -> None:
    """Make this step's returns or errors show however small they are, and turn older ones grey."""
    is_known = np.isfinite(values)
    signs = (values > NOTHING).astype(np.int64) - (values < -NOTHING)
    strengths = np.maximum(np.abs(levels(values, scale)), FAINTEST_LEVEL)
    tiles.colours[is_known] = s.HEAT + (signs * strengths)[is_known]
    tiles.inks[is_known] = s.BOLD
    if signal.fresh is None:
        return
    is_fresh = signal.fresh[window.states]
    tiles.colours[is_known & ~is_fresh] = s.TILE
    tiles.inks[is_known & ~is_fresh] = s.FAINT
    if tiles.shades is not None:  # There is no room for numbers, so the symbol shows where this step's are.
        tiles.shades[~is_fresh] = 0
        for cell in np.flatnonzero(is_known & is_fresh).tolist():
            tiles.put(window, cell, signal.symbol[0])


def _mark_waiting(window: Window, tiles: Tiles, is_waiting: Flags) -> None:
    """Mark the cells whose returns are still incomplete."""
    tiles.colours[is_waiting] = s.TILE
    tiles.inks[is_waiting] = s.CREDIT_TEXT
    for cell in np.flatnonzero(is_waiting).tolist():
        number = tiles.text(window, cell) if tiles.shades is None else ""
        if not number:
            tiles.put(window, cell, WAITS)
        elif window.tile_width >= ROOM_FOR_MARK_AND_NUMBER:
            tiles.put(window, cell, fitting(window.tile_width, f"{WAITS} {number}", WAITS + number, number))


def _captions(signal: Signal, tiles: Tiles) -> tuple[str, ...]:
    """Return what the map's caption may say, longest first."""
    name = signal.name
    has_numbers = tiles.shades is None
    longer: tuple[str, ...] = ()
    if signal.kind == "credit":
        longer = (f"{name}: its share of δ", f"{name}: share of δ")
    elif signal.waiting is not None and signal.waiting.any() and not has_numbers:
        longer = (f"{WAITS} awaits its return {signal.symbol}", f"{WAITS} awaits return")
    elif signal.kind == "value" and signal.fresh is not None and has_numbers:
        longer = (f"{name} (grey: earlier steps)", f"{name} (grey: old)")
    return *longer, name, signal.symbol


def _put_probabilities(scene: Scene, window: Window, tiles: Tiles, panel: Panel, policy: Floats) -> None:
    """Write each state's likeliest action and its probability.

    In the state that the agent has just left, write the action that it took instead.
    """
    world = scene.world
    probabilities = panel.signal.values.copy()
    shown_actions = (policy == probabilities[world.state_of]).astype(np.float64)
    change = panel.marks.pair_change
    if change is not None and panel.explanation.visits:
        visit = panel.explanation.visits[-1]
        shown_actions[world.pairs(visit.state)] = 0.0
        shown_actions[visit.pair] = 1.0
        probabilities[visit.state] = policy[visit.pair]
        if abs(change[visit.pair]) > NOTHING:
            tiles.change = np.where(window.states == visit.state, change[visit.pair], np.nan)
        tiles.lines |= heat_tiles(window, probabilities, world.nonterminal, ColourScale.up_to(1.0)).lines
    put_policy(scene, window, tiles, shown_actions, probabilities, 1.0)
