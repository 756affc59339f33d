"""What the tiles of a map of values say: the true values, or a method's estimates and best actions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tdlab.envs.world import Floats
from tdlab.exact import best_values
from tdlab.lab.greedy import Route, greedy_route
from tdlab.learning.task import Task
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.colour_scale import ColourScale
from tdlab.tui.drawing.glyphs import centred, fitting, width_of
from tdlab.tui.drawing.numbers import NOTHING, figure, in_width, statistic
from tdlab.tui.drawing.tile_numbers import digits_needed, tile_number
from tdlab.tui.drawing.tiles import Tiles, heat_tiles
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator.actions import shows_each_action
from tdlab.tui.pages.simulator.last_move import ORIGIN_COLOUR, origin_cell
from tdlab.tui.pages.simulator.policy_arrows import likeliest_actions
from tdlab.tui.pages.simulator.route import has_routes, route_captions
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.terrain import cliff_beside, paint_terrain, put_landmarks, terrain_of
from tdlab.tui.wording import diverged_words

DIFFERS = "✗"
NO_REWARD_YET = "goal not reached yet: nothing learned"


@dataclass
class Map:
    """A map's tiles, with the words above them. Each choice of wordings has the longest first."""

    captions: tuple[str, ...]
    tiles: Tiles
    figures: tuple[str, ...] = ("",)  # These stand at the right of the caption.
    alarming: bool = False
    keeps_caption: bool = False  # The figure is left out before the caption is shortened.
    figure_follows: bool = False  # The figure continues the caption, and does not stand at the right.
    route: Route | None = None
    notice: str = ""  # Words to write across a map that has nothing to show.


type MapMaker = Callable[[Scene, Window, Panel], Map]


def finish(scene: Scene, window: Window, tiles: Tiles, labelled: bool = False) -> Tiles:
    """Add the terrain and the user's selection to the tiles, and return them."""
    paint_terrain(scene.world, window, tiles, labelled)
    if scene.options.selected is not None:
        tiles.chosen = window.cell_of(scene.options.selected)
    return tiles


def put_fall(scene: Scene, window: Window, tiles: Tiles, panel: Panel) -> None:
    """If the agent has just fallen from a cliff, mark the place."""
    visits = panel.explanation.visits
    if not visits or visits[-1].mishap != "fell":
        return
    cell = window.cell_of(cliff_beside(scene.world, visits[-1].pair))
    if cell is None:
        return
    tiles.colours[cell] = s.WARNING
    tiles.put(window, cell, fitting(window.tile_width, "fell", "×"), s.BOLD)
    # The cliff's label makes way for the mark, and takes the longer part of what is left.
    for index, (cells, text) in enumerate(tiles.banners):
        if cell in cells:
            rest = max(range(cells.start, cell), range(cell + 1, cells.stop), key=len)
            if len(rest) * window.pitch_x > width_of(text):
                tiles.banners[index] = (rest, text)
            else:
                del tiles.banners[index]
            break


def _empty_tiles(scene: Scene, window: Window, missing: str = "") -> Tiles:
    nothing = np.full(len(scene.world.states), np.nan)
    return heat_tiles(window, nothing, scene.world.nonterminal, ColourScale.up_to(1.0), missing)


@lru_cache(maxsize=4)
def _true_value_tiles(task: Task, window: Window, scale: ColourScale) -> Tiles:
    """Return the tiles of a task's true values. They are cached, so copy them before adding to them."""
    return heat_tiles(window, task.truth, task.world.nonterminal, scale, missing="none")


def truth_map(scene: Scene, window: Window, panel: Panel) -> Map:
    """Return the map of the values that a panel is trying to learn, or of its visits if none are known."""
    world = scene.world
    if not world.has_model:
        return visits_map(scene, window, panel, ("visits (no truth is known)", "visits (no truth)", "visits"))
    if not scene.options.shows_truth:
        tiles = finish(scene, window, _empty_tiles(scene, window, missing="?"))
        return Map(("truth hidden: t shows it", "hidden; t shows it"), tiles)

    task = panel.learner.task
    purpose = panel.learner.method.purpose
    tiles = _true_value_tiles(task, window, scene.colour_scale).copy()
    if purpose.chooses_actions and not task.no_value and len(window.grid) > 1:
        put_policy(scene, window, tiles, task.probabilities, task.truth, scene.scale)
    finish(scene, window, tiles, labelled=window.tile_width > 1)
    captions = (purpose.truth_name, purpose.truth_name.split()[0])
    return Map(captions, tiles, (*reading_for(scene, panel, tiles, task.truth), ""))


def visits_map(scene: Scene, window: Window, panel: Panel, captions: tuple[str, ...] = ("visits",)) -> Map:
    """Return the map of how often each state has been visited."""
    visits = panel.shown.visits.astype(np.float64)
    scale = ColourScale.up_to(max(visits.max(), 9))
    tiles = heat_tiles(window, visits, scene.world.nonterminal, scale, zero=s.GREY)
    if tiles.shades is None:
        for cell in np.flatnonzero(tiles.colours >= s.GREY).tolist():
            tiles.put(window, cell, in_width(visits[window.states[cell]], window.tile_width, 0))
    return Map(captions, finish(scene, window, tiles))


def error_figures(scene: Scene, panel: Panel) -> tuple[str, ...]:
    """Return ways to say how far a panel's estimates are from the truth, longest first."""
    if panel.shown.diverged:
        return diverged_words(panel.shown), "diverged"
    error = panel.shown.rms
    if not scene.options.shows_truth or math.isnan(error):
        return ("",)
    if error < NOTHING:
        text = "0"
    elif error < 0.001:
        text = "<.001"
    else:
        decimals_for_two_figures = max(0, 1 - math.floor(math.log10(error)))
        text = in_width(error, 6, decimals_for_two_figures)
    weighting = " by visits" if panel.learner.setup.weighting == "visits" else ""
    return f"RMS error{weighting} {text}", f"RMS {text}", ""


def estimate_map(scene: Scene, window: Window, panel: Panel, alone: bool = False) -> Map:
    """Return the map of a panel's estimates, or of the layer that the user has chosen in their place.

    A map that is `alone` has no world map beside it, so it labels the world's places itself.
    """
    world = scene.world
    layer = scene.display.layer
    learner = panel.shown
    if layer == "visits":
        return visits_map(scene, window, panel)
    if layer == "error" and not (scene.options.shows_truth and world.has_model):
        return truth_map(scene, window, panel)
    if layer in ("best fit", "fixed point"):
        return _limit_map(scene, window, panel)

    symbol = learner.method.estimates.state_value_name
    if layer == "error":
        values = learner.values - learner.task.truth
        scale = ColourScale.up_to(scene.scale)
        captions = (f"error: {symbol} - true", "error")
    else:
        values = learner.values
        scale = scene.colour_scale
        captions = (f"estimate {symbol}", symbol)
    has_diverged = learner.diverged
    tiles = heat_tiles(window, values, world.nonterminal, scale, "diverged" if has_diverged else "none")
    result = Map(captions, tiles, error_figures(scene, panel), has_diverged)

    chooses_actions = learner.method.purpose.chooses_actions
    if len(window.grid) > 1:
        if chooses_actions and layer != "error":
            _add_actions(scene, window, panel, result)
        elif reading := reading_for(scene, panel, tiles, values):
            result.figures = (*(f"{reading[0]}  {error}" for error in result.figures[:2]), *reading, "")
    add_marks(window, tiles, panel)
    _mark_differences(scene, window, panel, tiles)
    finish(scene, window, tiles, labelled=alone or chooses_actions)
    if alone or chooses_actions:
        put_fall(scene, window, tiles, panel)
        if window.touching and (origin := origin_cell(window, panel)) is not None:
            tiles.colours[origin] = ORIGIN_COLOUR
        if window.touching or window.has_feet:
            put_landmarks(world, window, tiles)
        if page := world.layout.titles[window.page]:  # Each agent may be on a different page.
            result.captions = (page, page.removeprefix("passenger "))
            result.keeps_caption = True
    if window.touching and layer == "values" and _awaits_first_reward(panel):
        if alone or chooses_actions:  # The agent walks on this map, so the words must not cover it.
            result.captions = (NO_REWARD_YET, "goal not reached yet", *result.captions)
            result.keeps_caption = True
        else:
            result.notice = NO_REWARD_YET
    return result


def _awaits_first_reward(panel: Panel) -> bool:
    """Return whether every estimate is still 0 because only a goal pays, and none has been reached."""
    learner = panel.shown
    world = learner.setup.world
    if not learner.steps or learner.method.schedule.uses_model or learner.earned:
        return False
    return terrain_of(world).only_goals_pay and not np.nan_to_num(learner.values).any()


def _mark_differences(scene: Scene, window: Window, panel: Panel, tiles: Tiles) -> None:
    """Mark the states in which a user's own method differs from the built-in one beside it."""
    if panel.learner.method.is_built_in:
        return
    differs = (window.states >= 0) & scene.differing(panel)[window.states]
    for cell in np.flatnonzero(differs).tolist():
        text = tiles.text(window, cell) if tiles.shades is None else ""
        if width_of(text) < window.tile_width:
            text = DIFFERS + text
        tiles.put(window, cell, text, s.BOLD | s.UNDERLINE)
        tiles.colours[cell] = s.WARNING


def _limit_map(scene: Scene, window: Window, panel: Panel) -> Map:
    """Return the map of the best values that a panel's features allow, or of those where it settles."""
    best_fit, fixed_point = scene.limits(panel)
    captions: tuple[str, ...]
    if scene.display.layer == "best fit":
        fit = best_fit
        captions = ("the best fit, by visits", "the best fit", "best fit")
    else:
        fit = fixed_point
        captions = ("the fixed point", "fixed point")

    if fit and fit.stable:
        error = statistic(round(panel.shown.error_of(fit.values), 6))
        tiles = heat_tiles(window, fit.values, scene.world.nonterminal, scene.colour_scale)
        return Map(captions, finish(scene, window, tiles), (f"RMS error {error}", f"RMS {error}", ""))
    if fit:
        reason = "it diverges"
    elif panel.shown.weights is None:
        reason = "a table has none"
    else:
        reason = "none is known"
    return Map(
        (f"{scene.display.layer}: {reason}", reason), finish(scene, window, _empty_tiles(scene, window))
    )


def add_marks(window: Window, tiles: Tiles, panel: Panel) -> None:
    """Mark the tiles whose estimates visibly changed, and those whose estimates the update used."""
    marks = panel.marks
    learner = panel.learner
    world = learner.setup.world
    is_state = window.has_state

    visibly_changed = panel.explanation.visibly_changed
    if visibly_changed is None:
        return
    is_marked = is_state & visibly_changed[window.states]
    change = marks.change
    if learner.method.estimates.are_per_action and marks.pair_change is not None:
        # A tile shows the best action's value, which may not be the one that moved.
        now = np.nan_to_num(panel.shown.q, nan=-np.inf)
        before = now - np.nan_to_num(marks.pair_change)
        with np.errstate(invalid="ignore"):
            best_change = np.nan_to_num(best_values(world, now) - best_values(world, before))
        change = np.where(np.isfinite(change), best_change, np.nan)
    tiles.change = np.where(is_marked, change[window.states], np.nan)
    tiles.inks[np.isfinite(tiles.change)] = s.BOLD

    is_source = np.zeros(len(world.states), np.bool_)
    is_source[[source.state for source in marks.sources]] = True
    if not learner.method.schedule.uses_model:
        is_source = is_source[world.alias]
    tiles.borrowed = is_state & is_source[window.states]
    if marks.flash is not None and (cell := window.cell_of(marks.flash)) is not None:
        tiles.colours[cell] = s.CREDIT
        tiles.inks[cell] = s.BOLD


def _add_actions(scene: Scene, window: Window, panel: Panel, result: Map) -> None:
    """Add a control method's best actions to the map of its estimates, with the route that they make."""
    world = scene.world
    learner = panel.shown
    tiles = result.tiles
    symbol = result.captions[-1]
    has_numbers = put_policy(scene, window, tiles, learner.greedy, learner.values, scene.scale)
    if has_numbers and window.tile_height > 1 and not learner.method.estimates.are_per_action:
        symbol = "V"
        _put_probabilities(scene, window, panel, tiles)
    if has_numbers:
        result.captions = (f"best action, and {symbol}", f"best, {symbol}")
    else:
        result.captions = (f"best action; colour is {symbol}", "best action")
    if shows_each_action(scene, window, panel):
        result.captions = ("Q of each action; the arrow is the best", "Q of each action", "Q")
        return
    if not has_routes(world):
        return

    route = greedy_route(learner)
    if route.ending == "ends" or scene.display.layer == "route":  # Part of a route would only be a puzzle.
        result.route = route
    if window.touching:
        explores = not learner.method.schedule.uses_model and learner.epsilon > 0
        result.captions = route_captions(route, explores)
    elif result.route:
        brief_route = route_captions(route)[1]
        result.captions = (
            f"{brief_route}; the numbers are {symbol}",
            f"{brief_route}; {symbol}",
            *result.captions,
        )
    if scene.display.layer == "route":
        result.captions = route_captions(route)
        result.figures = ("",)
        is_off_route = ~np.isin(window.states, world.state_of[route.pairs]) & (tiles.colours > s.END)
        tiles.colours[is_off_route] = s.TILE
        tiles.inks[is_off_route] = s.FAINT


def _put_probabilities(scene: Scene, window: Window, panel: Panel, tiles: Tiles) -> None:
    """Write an actor's likeliest action and its probability above each of its critic's values."""
    policy = panel.shown.behaviour
    actions = likeliest_actions(scene.world, window, panel.shown.greedy, room=1)
    highest = best_values(scene.world, policy)
    for cell in np.flatnonzero(tiles.colours > s.END).tolist():
        percentage = f"{highest[window.states[cell]]:.0%}"
        choices = (f"{actions[cell]} {percentage}", actions[cell] + percentage, actions[cell])
        tiles.put(window, cell, fitting(window.tile_width, *choices), row=window.middle - 1)


def put_policy(
    scene: Scene, window: Window, tiles: Tiles, policy: Floats, values: Floats, scale: float
) -> bool:
    """Write each state's likeliest actions on its tile, and return whether its value fitted as well."""
    world = scene.world
    width = window.tile_width
    digits = digits_needed(scale)
    if not window.touching and window.tile_height > 1 and width >= digits:
        actions = likeliest_actions(world, window, policy, width)
        tiles.lines[window.middle - 1] = [centred(text, width) for text in actions]
        return True

    if window.touching or width < digits + 2:
        actions = likeliest_actions(world, window, policy, max(1, width - 1))
        tiles.lines[window.middle] = [centred(text, width) for text in actions]
        return False

    decimals = 2 if scale <= 1 else 1
    if scale >= 10 and width <= 6:
        decimals = 0
    actions = likeliest_actions(world, window, policy, min(2, width - digits - 1))
    for cell in np.flatnonzero(tiles.colours > s.END).tolist():
        number = tile_number(values[window.states[cell]], max(width - 3, digits), decimals)
        tiles.put(window, cell, actions[cell] + number.rjust(min(width, 7) - len(actions[cell])))
    return True


def reading_for(scene: Scene, panel: Panel, tiles: Tiles, values: Floats) -> tuple[str, ...]:
    """Return the value of the selected state, for the caption of a map that has no room for numbers."""
    state = scene.options.selected
    if state is None or tiles.shades is None or not np.isfinite(values[state]):
        return ()
    text = figure(values[state], 2) if values[state] else "0"
    return (f"{scene.world.label(state)}: {text}",)
