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
_HEADS = {_LEFT: "◂", _RIGHT: "▸", _UP: "▲", _DOWN: "▼"}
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
        return "best moves loop, so it must explore", "best moves form a loop", "best moves loop", "no route"
    if route.ending == "loops":
        return "its best moves loop for now", "best moves loop", "no route"
    return "no best route yet", "no route yet", "no route"


def draw_route(canvas: Canvas, x: int, y: int, window: Window, world: World, route: Route) -> None:
    """Draw the route over the arrows of a map at `x`, `y`. It passes behind numbers, labels and the ends."""
    states = [*world.state_of[route.pairs].tolist(), route.last]
    jump_origins = {jump.origin for jump in getattr(world.description, "jumps", ())}
    path: list[tuple[Point, Point]] = []  # Each step of the line, from one character to the next.
    for state, next_state in pairwise(states):
        if state in jump_origins or next_state not in world.layout.places:
            continue
        _, row, column = world.layout.places[state]
        _, next_row, next_column = world.layout.places[next_state]
        if abs(next_column - column) <= 1:  # Any longer move is a fall, which returns the agent to the start.
            start = _centre(x, y, window, row, column)
            path += pairwise(_points_between(start, _centre(x, y, window, next_row, next_column)))

    area = Rect(x, y, window.width, window.height)
    sides: dict[Point, int] = defaultdict(int)
    for point, next_point in path:
        sides[point] |= _side_toward(point, next_point)
        sides[next_point] |= _side_toward(next_point, point)
    glyphs = {point: _LINES[touched] for point, touched in sides.items() if _is_free(canvas, area, point)}
    last_step = next((step for step in reversed(path) if step[0] in glyphs), None)
    if last_step and route.ending == "ends":
        glyphs[last_step[0]] = _HEADS[_side_toward(*last_step)]

    for (column, row), glyph in glyphs.items():
        # In a tile's foot, the line takes the tile's colour with it, so that it leaves no notch.
        is_foot = window.has_feet and (row - y) % window.pitch_y == window.tile_height
        paper = canvas.paper_at(column, row - 1 if is_foot else row)
        if canvas.holds_glyph(column, row, s.UPDATED_INSIDE):  # The line passes over the mark of an update.
            paper = s.CREDIT
        underline = s.UNDERLINE if paper == s.CREDIT else 0  # This shows the mark where there is no colour.
        ink = s.REWARD if glyph in _LINES else s.TEXT  # Gold is too faint for a lone arrowhead.
        canvas.write(column, row, glyph, s.on(paper) | ink | s.BOLD | underline)


def _is_free(canvas: Canvas, area: Rect, point: Point) -> bool:
    """Return whether the line may cover this character of a map."""
    if not area.holds(*point) or canvas.paper_at(*point) in (s.GOAL, s.HAZARD, s.AGENT):
        return False
    return canvas.text_at(Rect(*point, 1, 1)) in _REPLACEABLE


def _centre(x: int, y: int, window: Window, row: int, column: int) -> Point:
    """Return where the arrow of a tile stands, even if the tile is out of view."""
    arrow_row = window.middle if window.touching else max(window.middle - 1, 0)
    return (
        x + (column - window.columns.start) * window.pitch_x + window.tile_width // 2,
        y + (row - window.rows.start) * window.pitch_y + arrow_row,
    )


def _points_between(start: Point, end: Point) -> list[Point]:
    """Return a line that runs across from `start`, and then up or down to `end`, as wind blows a move."""
    across = [(column, start[1]) for column in range(start[0], end[0], 1 if start[0] < end[0] else -1)]
    along = [(end[0], row) for row in range(start[1], end[1], 1 if start[1] < end[1] else -1)]
    return [*across, *along, end]


def _side_toward(point: Point, neighbour: Point) -> int:
    if point[1] == neighbour[1]:
        return _RIGHT if point[0] < neighbour[0] else _LEFT
    return _DOWN if point[1] < neighbour[1] else _UP
