"""Tiles that are large enough to give each action a number and a colour of its own."""

import numpy as np

from tdlab.envs.world import DIRECTIONS, Floats, World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.colour_scale import levels
from tdlab.tui.drawing.glyphs import centred, clip, width_of
from tdlab.tui.drawing.numbers import in_width
from tdlab.tui.drawing.tiles import Window, digits_needed, direction, frame, tile_number
from tdlab.tui.pages.simulator.maps import best_actions
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.wording import sign_of


def _is_compass(world: World) -> bool:
    """Whether its actions can stand round the middle of a tile, with any others in the lower corners."""
    others = set(world.actions) - set(DIRECTIONS)
    return len(others) <= 2 and len(others) < len(world.actions)


def least_pitch(scene: Scene) -> tuple[int, int]:
    """For a tile that holds every action."""
    world, digits = scene.world, digits_needed(scene.scale) + 1
    if _is_compass(world):
        return (2 * digits + 2 if set(world.actions) <= {*DIRECTIONS, "exit"} else 3 * digits + 3), 4
    return min(max(map(width_of, world.actions)), 9) + digits + 4, int(world.action_counts.max()) + 2


def fits_actions(scene: Scene, window: Window) -> bool:
    pitch_x, pitch_y = least_pitch(scene)
    return window.pitch_x >= pitch_x + 2 and window.pitch_y >= pitch_y


def _places(world: World, tile: Rect, pairs: list[int]) -> list[tuple[Rect, str]]:
    """Where each action goes, and the name that it needs there."""
    names = [world.action_name(pair) for pair in pairs]
    if not _is_compass(world):
        return [
            (Rect(tile.x, tile.y + 1 + row, tile.width, 1), sign_of(name)) for row, name in enumerate(names)
        ]
    side = (tile.width - 1) // 2 if tile.width < 14 else (tile.width - 2) // 3
    middle, centre = tile.y + tile.height // 2, tile.x + (tile.width - side) // 2
    deep = (tile.height - 1) // 2 if tile.width >= 14 else 1  # with the room, each is a patch and not a line
    reach = 1 if tile.height >= 5 and tile.width >= 14 else 0
    compass = {
        "left": Rect(tile.x, middle - reach, side, 1 + 2 * reach),
        "right": Rect(tile.right - side, middle - reach, side, 1 + 2 * reach),
        "up": Rect(centre, tile.y, side, deep),
        "down": Rect(centre, tile.bottom - deep, side, deep),
    }
    corners = iter(Rect(left, tile.bottom - 1, side, 1) for left in (tile.x, tile.right - side))
    return [(compass[name], "") if name in compass else (next(corners), name[0].upper()) for name in names]


def draw_actions(canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel) -> None:
    """Over a map that is drawn already: Q, or an actor's chances."""
    world, learner, marks = scene.world, panel.shown, panel.marks
    on_pairs, greedy, values = learner.method.estimates.are_per_action, learner.greedy, learner.values
    numbers: Floats = learner.q if on_pairs else learner.behaviour
    colours = s.HEAT + levels(numbers, scene.scale) if on_pairs else s.GREY + levels(numbers, 1.0)
    change = np.full(len(numbers), np.nan) if marks.pair_change is None else marks.pair_change
    borrowed = {source.pair for source in marks.sources}
    for cell, state in enumerate(window.states.tolist()):
        if state < 0 or not world.nonterminal[state]:
            continue
        tile, pairs = window.tile(x, y, cell), learner.open_pairs(state)
        canvas.fill(tile, " ", s.on(s.TILE))
        if canvas.text_at(tile._replace(y=tile.bottom)).isspace() and not np.isfinite(marks.change[state]):
            unmarked = all(source.state != state for source in marks.sources)
            canvas.fill(
                Rect(tile.x, tile.bottom, tile.width, 1),
                *((s.FOOT, s.TILE) if unmarked else (s.BORROWED, s.AGENT)),
            )
        for pair, (place, name) in zip(pairs, _places(world, tile, pairs), strict=True):
            way = direction(change[pair])
            gap = " " if len(name) > 1 or name.isdigit() else ""  # a digit would read as part of the number
            room = place.width - len(way) - min(width_of(name + gap), place.width // 2)
            number = tile_number(numbers[pair], min(room, 6), 2 if scene.scale < 10 or not on_pairs else 1)
            text = (
                f"{clip(name, place.width - len(way + number) - 1)} {way}{number}"
                if gap
                else name + way + number
            )
            updated = np.isfinite(change[pair]) and not (marks.planned[state] and not change[pair])
            paper, ink = int(colours[pair]), s.TEXT
            if updated and not marks.planned[state]:
                paper = s.CREDIT
            elif pair in borrowed:
                paper = s.AGENT
            if greedy[pair] and numbers[pair]:
                ink = s.BOLD
            elif not numbers[pair] and paper == s.HEAT:
                ink = s.FAINT
            if place.y < tile.bottom:
                canvas.fill(place, " ", s.on(paper))
                row = place.y + (place.height - (0 if place.y > tile.y else 1)) // 2
                canvas.paste_text(place.x, row, centred(text, place.width), s.on(paper) | ink)
        _draw_middle(
            canvas,
            tile,
            scene,
            panel,
            state,
            best_actions(learner, greedy, state, 2),
            "" if on_pairs else f"V {in_width(np.nan_to_num(values[state]), 4, 2)}",
        )
        if state == scene.look.selected:
            frame(canvas, tile)


def _draw_middle(
    canvas: Canvas, tile: Rect, scene: Scene, panel: Panel, state: int, best: str, value: str
) -> None:
    """The state's name, the agent, and the best action."""
    name, here = scene.world.label(state), state == panel.agent
    side = (tile.width - 1) // 2 if tile.width < 14 else (tile.width - 2) // 3
    corner = (tile.width - side) // 2 if _is_compass(scene.world) else tile.width - 2
    style = s.on(s.AGENT) | s.BOLD if here else s.on(s.TILE) | s.DIM
    if width_of(name) < corner or not _is_compass(scene.world):
        canvas.write(tile.x, tile.y, clip(name, tile.width - 2), style)
    if here:
        canvas.write(tile.right - min(corner, 3), tile.y, centred("@", min(corner, 3)), style)
    if _is_compass(scene.world):
        room = tile.width - 2 * side
        canvas.paste_text(
            tile.x + side, tile.y + tile.height // 2, centred(best[:room], room), s.on(s.TILE) | s.BOLD
        )
        if value and width_of(value) <= corner:
            canvas.write(tile.x, tile.bottom - 1, value, s.on(s.TILE))
