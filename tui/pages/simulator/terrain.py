"""Making a map look like the place that it is: solid walls, gold goals, and red holes and cliffs."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from tdlab.envs.description import Grid
from tdlab.envs.world import WALL, Ints, World
from tdlab.options import number
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.glyphs import fitting, width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.drawing.tiles import Tiles
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator.taxi import trip_on

START = "S"
CLIFF = "C"
_DIMMED = {s.WALL: s.DIM_WALL, s.GOAL: s.DIM_GOAL, s.HAZARD: s.DIM_HAZARD, s.END: s.END}


class Place(NamedTuple):
    """How an end or a cliff is drawn."""

    colour: int
    labels: tuple[str, ...]  # The longest comes first.


def place_marked(mark: str, goal_reward: float = 0.0, step_reward: float = 0.0) -> Place:
    """Return how to draw a cell that has this mark on a map, such as `G`, `H`, `C` or a reward."""
    if mark == "H":
        return Place(s.HAZARD, ("hole", "H"))
    if mark == CLIFF:
        return Place(s.HAZARD, ("cliff", CLIFF))
    if mark == "G" and goal_reward:
        reward = brief(goal_reward, sign=True)
        return Place(s.GOAL, (f"goal {reward}", reward, "G"))
    if mark == "G":
        return Place(s.GOAL, ("goal", "G"))

    text = mark.lstrip("~")  # A tilde says that the reward is noisy.
    reward_at_end = number(text)
    if reward_at_end is None:
        return Place(s.END, (text, text[:1]))
    if reward_at_end == 0:  # Where every move costs something, to reach any end is the aim.
        return Place(s.GOAL, ("end", "0")) if step_reward < 0 else Place(s.END, ("0",))
    return Place(s.GOAL if reward_at_end > 0 else s.HAZARD, (text, text[0]))


class Terrain:
    """What is fixed about each state of a map."""

    def __init__(self, world: World) -> None:
        layout = world.layout
        grid = world.description if isinstance(world.description, Grid) else None
        self.places: dict[int, Place] = {}
        self.landmarks: dict[int, str] = {}  # The marks on states that have estimates, such as the start.
        self.cliff_labels: tuple[str, ...] = ("the cliff", "cliff", "")
        if grid:
            cost = brief(grid.fall)
            self.cliff_labels = (f"the cliff: {cost}", f"cliff {cost}", cost, "")

        entry_rewards = np.zeros(len(world.states))
        if world.has_model:
            entry_rewards[world.next_state[world.terminal]] = world.reward[world.terminal]
        for state, mark in layout.marks.items():
            # Where there are several pages, the marks name fixed places, such as the taxi's stands.
            if world.nonterminal[state] or len(layout.titles) > 1:
                if not layout.is_list and mark != world.label(state):
                    self.landmarks[state] = mark
            elif grid:
                self.places[state] = place_marked(mark, grid.goal, grid.step)
            else:
                self.places[state] = place_marked(mark, float(entry_rewards[state]))
        for state, group in world.groups.items():
            self.landmarks[state] = f"={ascii_lowercase[group % len(ascii_lowercase)]}"

        self.colours: Ints = np.zeros(len(world.states), np.int64)  # These are 0 for the floor.
        self.colours[list(self.places)] = [place.colour for place in self.places.values()]
        self.has_walls = bool((layout.cells == WALL).any())
        paying_states = world.next_state[world.reward != 0]
        self.only_goals_pay = len(paying_states) > 0 and bool((self.colours[paying_states] == s.GOAL).all())
        self.marks = set(layout.marks.values())


@lru_cache(maxsize=2)
def terrain_of(world: World) -> Terrain:
    return Terrain(world)


def paint_terrain(world: World, window: Window, tiles: Tiles, labelled: bool) -> None:
    """Colour the walls, ends and cliffs.

    A map that stands for the world is `labelled`. On any other they are dimmed, so that its values stand out.
    """
    terrain = terrain_of(world)
    cells, colours = _terrain_on_view(terrain, window, labelled)
    tiles.colours[cells] = colours
    tiles.inks[cells] = s.TEXT
    if not labelled:
        return

    cliffs = []
    for cell in cells.tolist():
        state = int(window.states[cell])
        if state == WALL:
            if window.has_feet and window.tile_width >= len("wall"):
                tiles.put(window, cell, "wall")
            continue
        if world.layout.marks[state] == CLIFF:
            cliffs.append(cell)
        tiles.put(window, cell, fitting(window.tile_width, *terrain.places[state].labels), s.BOLD)
    for run in _runs_in_a_row(cliffs, len(window.columns)):
        label = fitting(len(run) * window.pitch_x - 1, *terrain.cliff_labels)
        if label:
            tiles.banners.append((run, label))


@lru_cache(maxsize=16)
def _terrain_on_view(terrain: Terrain, window: Window, labelled: bool) -> tuple[Ints, Ints]:
    """Return the cells of a window that are not floor, and their colours."""
    colours = np.where(window.states >= 0, terrain.colours[window.states], 0)
    colours[window.states == WALL] = s.WALL
    cells = np.flatnonzero(colours)
    if labelled:
        return cells, colours[cells]
    return cells, np.array([_DIMMED[colour] for colour in colours[cells].tolist()], np.int64)


def _runs_in_a_row(cells: list[int], row_length: int) -> Iterator[range]:
    """Yield each run of neighbouring cells that lie in one row. `cells` must be in increasing order."""
    for _, run in groupby(enumerate(cells), key=lambda item: (item[1] - item[0], item[1] // row_length)):
        members = [cell for _, cell in run]
        yield range(members[0], members[-1] + 1)


def landmark_label(mark: str, width: int) -> str:
    """Return the fullest form of a landmark that fits in `width` columns."""
    return fitting(width, "start", mark) if mark == START else fitting(width, mark, mark[-1])


def put_landmarks(world: World, window: Window, tiles: Tiles) -> None:
    """Label the start, the jumps, Taxi's stops and any states that look alike, inside their own tiles."""
    width = window.tile_width
    trip = trip_on(world.layout, window.page)
    for state, mark in terrain_of(world).landmarks.items():
        cell = window.cell_of(state)
        if cell is None:
            continue
        label = landmark_label(mark, width)
        if trip:
            label = fitting(width - 1, *trip.labels(mark))
            if 1 < width_of(label) == width - 1:
                label += " "  # The last column may hold a fence.
            if mark == trip.destination and tiles.colours[cell] != s.AGENT:
                tiles.colours[cell] = s.GOAL
                tiles.inks[cell] = s.BOLD
        if window.has_feet:
            tiles.foot_labels[cell] = label
        elif window.touching and window.tile_height > 1:
            tiles.put(window, cell, label, s.BOLD, row=window.tile_height - 1)
        elif tiles.colours[cell] != s.AGENT:
            tiles.put(window, cell, label, s.BOLD)
        elif width_of(label) < width:
            tiles.put(window, cell, f"{label}@")


def cliff_beside(world: World, pair: int) -> int:
    """Return the cliff cell that a move fell from: the one that it aimed at, or else any next to it."""
    for candidate in (pair, *world.pairs(int(world.state_of[pair]))):
        target = world.aimed_at(candidate)
        if target is not None and world.layout.marks.get(target) == CLIFF:
            return target
    return WALL
