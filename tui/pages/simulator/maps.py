"""What the tiles of a map of values say: the truth, or a method's estimates and actions."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tdlab.envs.world import WALL, Floats, World
from tdlab.exact import best_values
from tdlab.lab.greedy import greedy_route
from tdlab.lab.learner import Learner
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.glyphs import fitting, width_of
from tdlab.tui.drawing.numbers import figure, in_width, statistic
from tdlab.tui.drawing.tiles import Tiles, Window, digits_needed, heat_tiles, tile_number
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.wording import diverged_words, route_words, sign_of

DIFFERS = "✗"
WORDS = {"S": "start", "G": "goal", "H": "hole", "C": "cliff"}


@dataclass
class Map:
    captions: tuple[str, ...]  # longest first
    tiles: Tiles
    figures: tuple[str, ...] = ("",)  # to stand at the caption's right
    alarming: bool = False


Maker = Callable[[Scene, Window, Panel], Map]


def end_ink(mark: str) -> int:
    if mark in ("H", "C") or mark.lstrip("~").startswith("-"):
        return s.NEGATIVE
    return s.DIM if mark in ("", "0") else s.REWARD | s.BOLD


def finished(scene: Scene, window: Window, tiles: Tiles, ends: bool = False) -> Tiles:
    """With `ends`, goals and cliffs say what they are, as they must on a map that stands for the world."""
    world = scene.world
    for state, mark in world.layout.marks.items() if ends and len(world.layout.titles) == 1 else ():
        if not world.nonterminal[state] and (cell := window.cell_of(state)) is not None:
            mark = mark.lstrip("~")
            tiles.put(
                window, cell, fitting(window.tile_width, WORDS.get(mark, mark), mark, mark[:1]), end_ink(mark)
            )
    tiles.chosen = None if scene.look.selected is None else window.cell_of(scene.look.selected)
    return tiles


def put_walls(window: Window, tiles: Tiles) -> None:
    for cell in np.flatnonzero(window.states == WALL).tolist() if window.tile_width > 1 else ():
        tiles.put(window, cell, "wall" if window.tile_width >= 4 else "#" * window.tile_width, s.LINE)


def put_fall(world: World, window: Window, tiles: Tiles, panel: Panel) -> None:
    visits = panel.explanation.visits
    fell = visits and visits[-1].mishap == "fell"
    if fell and (cliff := window.cell_of(cliff_beside(world, visits[-1].pair))) is not None:
        tiles.put(window, cliff, fitting(window.tile_width, "fell", "×"), s.BOLD)
        tiles.colours[cliff] = s.HEAT - s.LEVELS


def cliff_beside(world: World, pair: int) -> int:
    """The one that this move fell from."""
    pairs = [pair, *world.pairs(int(world.state_of[pair]))]
    aims = (world.aimed_at(each) for each in pairs)
    return next((aim for aim in aims if aim is not None and world.layout.marks.get(aim) == "C"), WALL)


def truth_map(scene: Scene, window: Window, panel: Panel) -> Map:
    world, learner = scene.world, panel.learner
    if not world.has_model:
        return visits_map(scene, window, panel, ("visits (no truth is known)", "visits (no truth)", "visits"))
    if not scene.look.truth:
        tiles = heat_tiles(window, np.full(len(world.states), np.nan), world.nonterminal, 1.0, missing="?")
        return Map(("truth hidden: t shows it", "hidden: t"), finished(scene, window, tiles))
    task, name = learner.task, learner.method.purpose.truth_name
    tiles = heat_tiles(window, task.truth, world.nonterminal, scene.scale, missing="none")
    if learner.method.purpose.chooses_actions and not task.no_value and len(window.grid) > 1:
        put_policy(panel.shown, window, tiles, task.probabilities, task.truth, scene.scale)
    tiles = finished(scene, window, tiles, ends=learner.method.purpose.chooses_actions)
    return Map((name, name.split()[0]), tiles, (*reading_for(scene, panel, tiles, task.truth), ""))


def visits_map(scene: Scene, window: Window, panel: Panel, captions: tuple[str, ...] = ("visits",)) -> Map:
    visits = panel.shown.visits.astype(np.float64)
    tiles = heat_tiles(window, visits, scene.world.nonterminal, max(visits.max(), 9), zero=s.GREY)
    for cell in np.flatnonzero(tiles.colours >= s.GREY).tolist() if tiles.shades is None else ():
        tiles.put(window, cell, in_width(visits[window.states[cell]], window.tile_width, 0))
    return Map(captions, finished(scene, window, tiles))


def error_figures(scene: Scene, panel: Panel) -> tuple[str, ...]:
    if panel.shown.diverged:
        return (diverged_words(panel.shown), "diverged")
    error = panel.shown.rms
    if not scene.look.truth or error != error:
        return ("",)
    if error < 1e-3:
        text = "0" if error < 1e-9 else "<.001"
    else:
        text = in_width(error, 6, max(0, 1 - math.floor(math.log10(error))))
    by = " by visits" if panel.learner.setup.weighting == "visits" else ""
    return f"RMS error{by} {text}", f"RMS {text}", ""


def estimate_map(scene: Scene, window: Window, panel: Panel, alone: bool = False) -> Map:
    """`alone`, with no World map beside it, it has to stand for the world too."""
    world, layer, learner = scene.world, scene.display.layer, panel.shown
    if layer == "visits":
        return visits_map(scene, window, panel)
    if layer == "error" and not (scene.look.truth and world.has_model):
        return truth_map(scene, window, panel)
    if layer in ("best fit", "fixed point"):
        return _limit_map(scene, window, panel)
    values, symbol = learner.values, learner.method.estimates.state_value_name
    captions: tuple[str, ...] = (f"estimate {symbol}", symbol)
    if layer == "error":
        values, captions = values - learner.task.truth, (f"error: {symbol} - true", "error")
    tiles = heat_tiles(
        window, values, world.nonterminal, scene.scale, missing="diverged" if learner.diverged else "none"
    )
    found = Map(captions, tiles, error_figures(scene, panel), learner.diverged)
    if learner.method.purpose.chooses_actions and layer != "error" and len(window.grid) > 1:
        _add_actions(scene, window, panel, found)
    elif len(window.grid) > 1 and (reading := reading_for(scene, panel, tiles, values)):
        found.figures = (*(f"{reading[0]}  {error}" for error in found.figures if error), *reading, "")
    add_marks(window, tiles, panel)
    _mark_differences(scene, window, panel, tiles)
    is_world = alone or learner.method.purpose.chooses_actions
    finished(scene, window, tiles, ends=is_world)
    if is_world:
        put_fall(world, window, tiles, panel)
        if window.tile_width >= 4:  # any smaller, and a gap says it better
            put_walls(window, tiles)
        if page := world.layout.titles[window.page]:  # each agent may be on a page of its own
            found.captions = page, page.removeprefix("passenger ")
    return found


def _mark_differences(scene: Scene, window: Window, panel: Panel, tiles: Tiles) -> None:
    if panel.learner.method.is_built_in:
        return
    for cell in np.flatnonzero((window.states >= 0) & scene.differing(panel)[window.states]).tolist():
        shown = tiles.lines[window.middle][cell].strip() if tiles.shades is None else ""
        fits = width_of(shown) + 2 <= window.tile_width or not shown  # with room for the way that it moved
        tiles.put(window, cell, DIFFERS + shown if fits else shown, s.BOLD | s.UNDERLINE)
        tiles.colours[cell] = s.WARNING


def _limit_map(scene: Scene, window: Window, panel: Panel) -> Map:
    """The values at the best that its features could do, or where it will settle."""
    world, learner, best = scene.world, panel.shown, scene.display.layer == "best fit"
    fit = scene.limits(panel)[0 if best else 1]
    if not (fit and fit.stable):
        why = "it diverges" if fit else "a table has none" if learner.weights is None else "none is known"
        tiles = heat_tiles(window, np.full(len(world.states), np.nan), world.nonterminal, 1.0)
        return Map((f"{scene.display.layer}: {why}", why), finished(scene, window, tiles))
    error = statistic(round(learner.error_of(fit.values), 6))
    tiles = finished(scene, window, heat_tiles(window, fit.values, world.nonterminal, scene.scale))
    captions = (
        ("the best fit, by visits", "the best fit", "best fit")
        if best
        else ("the fixed point", "fixed point")
    )
    return Map(captions, tiles, (f"RMS error {error}", f"RMS {error}", ""))


def add_marks(window: Window, tiles: Tiles, panel: Panel) -> None:
    marks, there = panel.marks, window.states >= 0
    borrowed = np.zeros(len(marks.change), np.bool_)
    borrowed[[source.state for source in marks.sources]] = True
    alias = panel.learner.setup.world.alias
    borrowed = borrowed if panel.learner.method.schedule.uses_model else borrowed[alias]
    tiles.change = np.where(there, marks.change[window.states], np.nan)
    tiles.planned, tiles.borrowed = marks.planned[window.states], there & borrowed[window.states]
    if panel.learner.method.estimates.are_per_action and marks.pair_change is not None:
        world, q = panel.learner.setup.world, np.nan_to_num(panel.shown.q, nan=-np.inf)
        was = best_values(world, q - np.nan_to_num(marks.pair_change))
        tiles.aside = (was == best_values(world, q))[window.states]
    marked = np.isfinite(tiles.change) | tiles.borrowed
    tiles.inks[marked & ~tiles.planned] = s.BOLD
    if marks.flash is not None and (cell := window.cell_of(marks.flash)) is not None:
        tiles.colours[cell] = s.CREDIT


def _add_actions(scene: Scene, window: Window, panel: Panel, found: Map) -> None:
    world, learner, tiles = scene.world, panel.shown, found.tiles
    symbol = found.captions[-1]
    numbered = put_policy(learner, window, tiles, learner.greedy, learner.values, scene.scale)
    if (
        not learner.method.estimates.are_per_action and numbered and window.tile_height > 1
    ):  # an actor's chances, over its critic's values
        chances, symbol = learner.behaviour, "V"
        for cell in np.flatnonzero(tiles.colours > s.END).tolist():
            state = int(window.states[cell])
            best = max(world.pairs(state), key=chances.__getitem__)
            words = f"{best_actions(learner, learner.greedy, state, 1)} {chances[best]:.0%}"
            tiles.put(
                window,
                cell,
                fitting(window.tile_width, words, words.replace(" ", ""), words[0]),
                row=window.middle - 1,
            )
    found.captions = (
        (f"best action, and {symbol}", f"best, {symbol}")
        if numbered
        else (f"best action; colour is {symbol}", "best action")
    )
    if scene.display.layer == "route" and world.has_model:
        route = greedy_route(learner)
        off_route = ~np.isin(window.states, [*world.state_of[route.pairs], route.last]) & (
            tiles.colours > s.END
        )
        tiles.colours[off_route], tiles.inks[off_route] = s.TILE, s.FAINT
        on_route = np.isin(window.states, world.state_of[route.pairs])
        tiles.colours[on_route], tiles.inks[on_route] = s.CHOSEN, s.BOLD
        found.captions, found.alarming = route_words(world, route), route.ending == "loops"
        found.figures = ("",)


def best_actions(learner: Learner, policy: Floats, state: int, room: int) -> str:
    """Nothing where all actions tie, or more of them than there is room for."""
    world = learner.setup.world
    pairs = learner.open_pairs(state)
    best = [sign_of(world.action_name(pair)) for pair in pairs if policy[pair]]
    if len(best) == len(pairs) > 1:
        return ""
    if len(best) == 1:
        return fitting(room, best[0], best[0][:4], best[0][0].upper())
    text = "".join(best) if all(len(sign) == 1 for sign in best) else "/".join(best)
    return text if width_of(text) <= room else ""


def put_policy(
    learner: Learner, window: Window, tiles: Tiles, policy: Floats, values: Floats, scale: float
) -> bool:
    """Arrows come before numbers. Returns whether there was room for both."""
    width, tall = window.tile_width, window.tile_height > 1
    numbered = width >= digits_needed(scale) + (0 if tall else 2)
    decimals = 2 if scale <= 1 else 1 if scale < 10 or width > 6 else 0
    for cell in np.flatnonzero(tiles.colours > s.END).tolist():
        state = int(window.states[cell])
        if numbered and tall:
            tiles.put(window, cell, best_actions(learner, policy, state, width), row=window.middle - 1)
        elif numbered:
            number = tile_number(values[state], max(width - 3, digits_needed(scale)), decimals)
            best = best_actions(learner, policy, state, min(2, width - len(number) - 1))
            tiles.put(window, cell, best + number.rjust(min(width, 7) - len(best)))
        else:
            best = best_actions(learner, policy, state, min(width, 2))
            tied = s.DIM if abs(tiles.colours[cell] - s.HEAT) < 2 else s.TEXT
            tiles.put(window, cell, best, s.BOLD if len(best) == 1 else tied)
    return numbered


def reading_for(scene: Scene, panel: Panel, tiles: Tiles, values: Floats) -> tuple[str, ...]:
    """Where tiles have no room for numbers, the one for the state in question."""
    state = scene.subject(panel)
    if tiles.shades is None or not np.isfinite(values[state]):
        return ()
    return (f"{scene.world.label(state)}: {figure(values[state], 2) if values[state] else 0}",)
