"""Tiles that are large enough to give each action a number and a colour of its own."""

import numpy as np

from tdlab.envs.world import DIRECTIONS, World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.colour_scale import levels
from tdlab.tui.drawing.glyphs import centred, clip, width_of
from tdlab.tui.drawing.numbers import in_width
from tdlab.tui.drawing.tile_numbers import digits_needed, tile_number
from tdlab.tui.drawing.tiles import direction, frame
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator.policy_arrows import best_actions
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.wording import sign_of

ROOMY_TILE = 14  # In a tile of this width, each move has a patch of colour and not just a line.
LONGEST_NAME = 9
LONGEST_NUMBER = 6


def _is_compass(world: World) -> bool:
    """Return whether the moves can stand around a tile's middle, with any other actions in its corners."""
    others = set(world.actions) - set(DIRECTIONS)
    return len(others) <= 2 and len(others) < len(world.actions)


def least_pitch(scene: Scene) -> tuple[int, int]:
    """Return the fewest columns and rows from one tile to the next, for tiles that hold every action."""
    world = scene.world
    number_width = digits_needed(scene.scale) + 1
    if not _is_compass(world):
        name_width = min(max(map(width_of, world.actions)), LONGEST_NAME)
        return name_width + number_width + 4, int(world.action_counts.max()) + 2
    uses_corners = not set(world.actions) <= {*DIRECTIONS, "exit"}
    numbers_across = 3 if uses_corners else 2
    return numbers_across * (number_width + 1), 4


def shows_each_action(scene: Scene, window: Window, panel: Panel) -> bool:
    """Return whether a panel's tiles give every action's value, as they do if they have room to spare."""
    if not panel.learner.method.estimates.are_per_action or scene.display.layer != "values":
        return False
    pitch_x, pitch_y = least_pitch(scene)
    return not window.touching and window.pitch_x >= pitch_x + 2 and window.pitch_y >= pitch_y


def _patch_width(tile: Rect) -> int:
    return (tile.width - 2) // 3 if tile.width >= ROOMY_TILE else (tile.width - 1) // 2


def _places(world: World, tile: Rect, pairs: list[int]) -> list[tuple[Rect, str]]:
    """Return where in the tile each pair's number goes, and the label that it needs there."""
    names = [world.action_name(pair) for pair in pairs]
    if not _is_compass(world):
        return [(Rect(tile.x, y, tile.width, 1), sign_of(name)) for y, name in enumerate(names, tile.y + 1)]

    width = _patch_width(tile)
    is_roomy = tile.width >= ROOMY_TILE
    end_height = (tile.height - 1) // 2 if is_roomy else 1
    side_height = 3 if is_roomy and tile.height >= 5 else 1
    side_y = tile.y + tile.height // 2 - side_height // 2
    centre_x = tile.x + (tile.width - width) // 2
    compass = {
        "left": Rect(tile.x, side_y, width, side_height),
        "right": Rect(tile.right - width, side_y, width, side_height),
        "up": Rect(centre_x, tile.y, width, end_height),
        "down": Rect(centre_x, tile.bottom - end_height, width, end_height),
    }
    corners = (Rect(x, tile.bottom - 1, width, 1) for x in (tile.x, tile.right - width))
    return [(compass[name], "") if name in compass else (next(corners), name[0].upper()) for name in names]


def draw_actions(canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel) -> None:
    """Draw each action's value, or an actor's probability of it, over a map that is already drawn."""
    painter = _ActionPainter(canvas, scene, panel)
    for cell, state in enumerate(window.states.tolist()):
        if state >= 0 and scene.world.nonterminal[state]:
            painter.draw_tile(window.tile(x, y, cell), state)


class _ActionPainter:
    """Draws the tiles of one panel, from arrays that it works out once."""

    def __init__(self, canvas: Canvas, scene: Scene, panel: Panel) -> None:
        self.canvas = canvas
        self.scene = scene
        self.panel = panel
        learner = panel.shown
        self.shows_values = learner.method.estimates.are_per_action
        if self.shows_values:
            self.numbers = learner.q
            self.colours = s.HEAT + scene.colour_scale.levels(self.numbers)
        else:
            self.numbers = learner.behaviour
            self.colours = s.GREY + levels(self.numbers, 1.0)
        self.decimals = 1 if self.shows_values and scene.scale >= 10 else 2
        self.greedy = learner.greedy
        self.state_values = learner.values
        change = panel.marks.pair_change
        self.change = np.zeros(len(self.numbers)) if change is None else np.nan_to_num(change)
        self.used_pairs = {source.pair for source in panel.marks.sources}

    def draw_tile(self, tile: Rect, state: int) -> None:
        canvas = self.canvas
        canvas.fill(tile, " ", s.on(s.TILE))
        foot = Rect(tile.x, tile.bottom, tile.width, 1)
        if canvas.holds_glyph(foot.x, foot.y, s.FOOT):
            canvas.fill(foot, s.FOOT, s.TILE)
        pairs = self.panel.shown.open_pairs(state)
        for pair, (place, label) in zip(pairs, _places(self.scene.world, tile, pairs), strict=True):
            if place.y >= tile.bottom:
                continue
            style = self._style(state, pair)
            canvas.fill(place, " ", style)
            # In a patch of even height, the text keeps to the edge of the tile.
            row = place.y + (place.height - 1 if place.y == tile.y else place.height) // 2
            canvas.paste_text(place.x, row, centred(self._text(pair, label, place.width), place.width), style)
        self._draw_middle(tile, state)
        if state == self.scene.options.selected:
            frame(canvas, tile)

    def _text(self, pair: int, label: str, width: int) -> str:
        """Return an action's label, the way that its number has just moved, and the number."""
        arrow = direction(self.change[pair])
        gap = " " if len(label) > 1 or label.isdigit() else ""  # A digit would read as part of the number.
        room = width - len(arrow) - min(width_of(label + gap), width // 2)
        number = arrow + tile_number(self.numbers[pair], min(room, LONGEST_NUMBER), self.decimals)
        if gap:
            label = clip(label, width - len(number) - 1)
        return label + gap + number

    def _style(self, state: int, pair: int) -> int:
        paper = int(self.colours[pair])
        if direction(self.change[pair]) and not self.panel.marks.planned[state]:
            paper = s.CREDIT
        elif pair in self.used_pairs:
            paper = s.AGENT
        if self.numbers[pair] == 0:
            return s.on(paper) | (s.FAINT if paper == s.HEAT else s.TEXT)
        return s.on(paper) | (s.BOLD if self.greedy[pair] else s.TEXT)

    def _draw_middle(self, tile: Rect, state: int) -> None:
        """Draw the state's name, the agent, the best action, and a critic's value."""
        canvas = self.canvas
        name = self.scene.world.label(state)
        is_compass = _is_compass(self.scene.world)
        has_agent = state == self.panel.agent
        patch_width = _patch_width(tile)
        corner_width = (tile.width - patch_width) // 2 if is_compass else tile.width - 2
        style = s.on(s.AGENT) | s.BOLD if has_agent else s.on(s.TILE) | s.DIM
        if width_of(name) < corner_width or not is_compass:
            canvas.write(tile.x, tile.y, clip(name, tile.width - 2), style)
        if has_agent:
            width = min(corner_width, 3)
            canvas.write(tile.right - width, tile.y, centred("@", width), style)
        if not is_compass:
            return

        room = tile.width - 2 * patch_width
        best = best_actions(self.panel.shown, self.greedy, state, 2)[:room]
        middle = tile.y + tile.height // 2
        canvas.paste_text(tile.x + patch_width, middle, centred(best, room), s.on(s.TILE) | s.BOLD)
        if not self.shows_values:
            value = f"V {in_width(np.nan_to_num(self.state_values[state]), 4, 2)}"
            if width_of(value) <= corner_width:
                canvas.write(tile.x, tile.bottom - 1, value, s.on(s.TILE))
