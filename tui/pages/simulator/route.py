"""Drawing a control method's greedy route as a line across its map."""

from collections import defaultdict
from itertools import pairwise

from tdlab.envs.world import DIRECTIONS, World
from tdlab.lab.greedy import Route
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.window import Window
from tdlab.words import plural

LINE = "━"
_LEFT, _RIGHT, _UP, _DOWN = 1, 2, 4, 8
_LINES = " ╸╺━╹┛┗┻╻┓┏┳┃┫┣╋"  # These are indexed by the sum of the sides that a line touches.
_REPLACEABLE = " ←↓→↑"

type Point = tuple[int, int]  # A column and a row of the screen.


def has_routes(world: World) -> bool:
    """Return whether the world's actions move the agent across a map, so that a route can be drawn."""
    moves = any(action in DIRECTIONS for action in world.actions)
    return moves and world.has_model and world.layout.cells.shape[1] > 1 and not world.layout.is_list


def route_captions(route: Route, explores: bool = False) -> tuple[str, ...]:
    """Return what a map's caption may say about its route, longest first."""
    if route.ending == "ends":
        steps = plural(len(route.pairs), "step")
        return f"{LINE} its best route: {steps}", f"{LINE} route: {steps}", steps
    if route.ending == "loops" and explores:
        return "best moves loop; exploring escapes", "loops until it explores", "best moves loop", "no route"
    if route.ending == "loops":
        return "its best moves loop for now", "best moves loop", "no route"
    return "no best route yet", "no route yet", "no route"


def draw_route(canvas: Canvas, x: int, y: int, window: Window, world: World, route: Route) -> None:
    """Draw the route over the arrows of a map at `x`, `y`. It passes behind numbers, labels and the ends."""
    states = [*world.state_of[route.pairs].tolist(), route.last]
    jump_origins = {jump.origin for jump in getattr(world.description, "jumps", ())}
    sides: dict[Point, int] = defaultdict(int)
    for state, next_state in pairwise(states):
        if state in jump_origins or next_state not in world.layout.places:
            continue
        _, row, column = world.layout.places[state]
        _, next_row, next_column = world.layout.places[next_state]
        if abs(next_column - column) <= 1:  # Any longer move is a fall, which returns the agent to the start.
            _connect(sides, _centre(x, y, window, row, column), _centre(x, y, window, next_row, next_column))

    area = Rect(x, y, window.width, window.height)
    for (column, row), touched in sides.items():
        if not area.holds(column, row) or canvas.paper_at(column, row) in (s.GOAL, s.HAZARD, s.AGENT):
            continue
        if canvas.text_at(Rect(column, row, 1, 1)) in _REPLACEABLE:
            # In a tile's foot, the line takes the tile's colour with it, so that it leaves no notch.
            is_foot = window.has_feet and (row - y) % window.pitch_y == window.tile_height
            paper = canvas.paper_at(column, row - 1 if is_foot else row)
            canvas.write(column, row, _LINES[touched], s.on(paper) | s.REWARD | s.BOLD)


def _centre(x: int, y: int, window: Window, row: int, column: int) -> Point:
    """Return where the arrow of a tile stands, even if the tile is out of view."""
    arrow_row = window.middle if window.touching else max(window.middle - 1, 0)
    return (
        x + (column - window.columns.start) * window.pitch_x + window.tile_width // 2,
        y + (row - window.rows.start) * window.pitch_y + arrow_row,
    )


def _connect(sides: dict[Point, int], start: Point, end: Point) -> None:
    """Record a line that runs across from `start`, and then up or down to `end`, as wind blows a move."""
    for column in range(min(start[0], end[0]), max(start[0], end[0])):
        sides[column, start[1]] |= _RIGHT
        sides[column + 1, start[1]] |= _LEFT
    for row in range(min(start[1], end[1]), max(start[1], end[1])):
        sides[end[0], row] |= _DOWN
        sides[end[0], row + 1] |= _UP
