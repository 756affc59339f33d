"""What the tiles of the World map say: names, the agent and its trail."""

from functools import lru_cache

from tdlab.envs.world import World
from tdlab.explain.explanation import ARROWS
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.glyphs import fitting, width_of
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.drawing.tiles import Tiles, Window
from tdlab.tui.pages.simulator.maps import (
    WORDS,
    Map,
    end_ink,
    finished,
    put_fall,
    put_walls,
)
from tdlab.tui.pages.simulator.scene import Panel, Scene

TRAIL = 24  # moves
GROUP_MARKS = "abcdefghijklmnopqrstuvwxyz"


def world_map(scene: Scene, window: Window, panel: Panel) -> Map:
    """Names, the agent and its trail."""
    world, width, tall = scene.world, window.tile_width, window.tile_height > 1
    tiles = Tiles.plain(window)
    tiles.colours[(window.states >= 0) & ~world.nonterminal[window.states]] = s.END
    signs: dict[int, tuple[str, int]] = {}
    visits = panel.explanation.visits[-TRAIL:]
    for age, visit in zip(range(len(visits), 0, -1), visits, strict=True):
        signs[visit.state] = (
            ARROWS.get(visit.action, "•"),
            s.CREDIT_TEXT | s.BOLD if age == 1 else s.TEXT | s.BOLD,
        )
    if not scene.travelling:
        signs[panel.agent] = "@", s.BOLD

    named, special = _names_fit(world, window), landmarks(world)
    cells = (
        range(len(window.states))
        if named
        else map(window.cell_of, {*signs, *world.layout.marks, *world.groups})
    )
    for cell in (cell for cell in cells if cell is not None and window.states[cell] >= 0):
        state = int(window.states[cell])
        sign, ink = signs.get(state, ("", s.DIM))
        name = world.label(state) if named and world.nonterminal[state] else ""
        mark = "" if world.layout.is_list and name else world.layout.marks.get(state, "").lstrip("~")
        mark = special.get(state, "" if mark == name else mark)
        if not world.nonterminal[state] and not sign:
            ink = end_ink(mark)
        if tall and name:
            tiles.put(window, cell, name, row=window.middle - 1)
            tiles.put(window, cell, sign or fitting(width, WORDS.get(mark, mark), mark), ink)
        else:
            rest = (
                [f"{name} {sign or mark}".strip(), name + sign]
                if name
                else [f"{mark} {sign}".strip(), mark + sign]
            )
            ways = [WORDS.get(mark, mark)] if not name and not sign and width > 1 else []
            tiles.put(
                window,
                cell,
                fitting(width, *ways, *rest, name if name and sign != "@" else sign or mark[:1]),
                ink,
            )
        if sign == "@":
            tiles.colours[cell] = s.AGENT
    put_walls(window, tiles)
    put_fall(world, window, tiles, panel)
    captions: tuple[str, ...] = ("agent @ and its trail", "agent @ and trail", "agent @")
    if cost := getattr(world.description, "step", 0):  # or an end marked +1 seems to pay the wrong amount
        each = brief(cost, sign=True)
        captions = f"agent @; each move pays {each}", f"agent @, move {each}", "agent @"
    if window.pitch_y == 1 and not named:  # there is nowhere else to name them
        here, there = world.label(panel.agent), world.label(panel.learner.departed)
        captions = (f"agent @ in {here}, from {there}", f"@ {here}, from {there}", f"@ {here}")[
            0 if visits else 2 :
        ]
    if page := world.layout.titles[window.page]:
        captions = page, page.removeprefix("passenger "), page.rpartition(", ")[2]
    return Map(captions, finished(scene, window, tiles))


@lru_cache(maxsize=2)
def landmarks(world: World) -> dict[int, str]:
    """Marks on states that have estimates, such as where a jump begins, or which states look alike."""
    marks = {} if world.layout.is_list else world.layout.marks
    own = {
        state: mark
        for state, mark in marks.items()
        if world.nonterminal[state] and mark not in ("S", world.label(state))
    }
    return own | {state: f"={GROUP_MARKS[group % 26]}" for state, group in world.groups.items()}


def _names_fit(world: World, window: Window) -> bool:
    if len(window.states) > 1000:
        return False
    return world.layout.is_list or all(
        width_of(world.label(state)) <= window.tile_width
        for state in window.states.tolist()
        if state >= 0 and world.nonterminal[state]
    )
