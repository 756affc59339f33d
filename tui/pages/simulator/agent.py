"""Drawing the agent on a map, at rest and in motion."""

from tdlab.envs.world import DIRECTIONS
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import centred, fitting
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.drawing.tiles import inside_fence
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator.maps import DIFFERS
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.taxi import PASSENGER, trip_on
from tdlab.tui.pages.simulator.terrain import cliff_beside
from tdlab.tui.session.animation import Beat


def draw_agent(canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel) -> None:
    """Draw the agent on a map of values. A planner has no agent."""
    if panel.learner.method.schedule.uses_model:
        return
    cell = window.cell_of(panel.agent)
    if cell is not None and not scene.travelling:
        tile = inside_fence(window, x, y, cell)
        style = s.on(s.AGENT) | s.BOLD
        has_mark = DIFFERS in canvas.text_at(tile._replace(y=tile.y + window.middle))
        symbol = fitting(tile.width, f"@{DIFFERS}", DIFFERS) if has_mark else "@"
        if window.touching:
            _draw_sprite(canvas, tile, window.middle, s.AGENT, keep_text=True)
            canvas.paste_text(tile.x, tile.y + window.middle, centred(symbol, tile.width), style)
            trip = trip_on(window.layout, window.page)
            if trip and trip.stop is None and not has_mark:
                canvas.paste_text(tile.x, tile.y + window.middle, centred(f"@{PASSENGER}", tile.width), style)
        elif window.tile_height > 1:
            canvas.paste_text(tile.x, tile.y + window.middle - 1, centred("@", tile.width), style)
        else:
            number = canvas.text_at(tile).strip(" ←↓→↑·")
            text = fitting(tile.width, f"@ {number}".strip(), f"@{number}", symbol)
            canvas.paste_text(tile.x, tile.y, centred(text, tile.width), style)
    draw_travel(canvas, x, y, window, scene, panel)


def _draw_sprite(canvas: Canvas, tile: Rect, middle: int, colour: int, keep_text: bool = False) -> None:
    """Fill a tile with the agent. With `keep_text`, a label in the tile's last row stays."""
    style = s.on(colour) | s.BOLD
    label = canvas.text_at(tile._replace(y=tile.bottom - 1))
    canvas.fill(tile, " ", style)
    if keep_text and any(map(str.isalpha, label)):
        canvas.paste_text(tile.x, tile.bottom - 1, label, style)
    canvas.paste_text(tile.x, tile.y + middle, centred("@", tile.width), style)


def draw_travel(canvas: Canvas, x: int, y: int, window: Window, scene: Scene, panel: Panel) -> None:
    """Draw one frame of a step's motion: the agent on its way, or the reward as it arrives."""
    if not (scene.moment and panel.explanation.visits):
        return
    visit = panel.explanation.visits[-1]
    start_cell = window.cell_of(visit.state)
    end_cell = window.cell_of(panel.agent)
    if start_cell is None or end_cell is None:
        return
    start = window.tile(x, y, start_cell)
    end = window.tile(x, y, end_cell)
    if scene.moment.beat == Beat.REWARD and (visit.reward or scene.held):
        reward = brief(visit.reward, sign=True)
        text = centred(reward, max(end.width, len(reward)))
        canvas.paste_text(end.x, end.y + window.pitch_y - 1, text, s.on(s.REWARD) | s.BOLD)
    if not scene.travelling:
        return

    down, right = DIRECTIONS.get(visit.action, (0, 0))
    aim = start._replace(x=start.x + right * window.pitch_x, y=start.y + down * window.pitch_y)
    fell = visit.mishap == "fell"
    if fell and (cliff := window.cell_of(cliff_beside(scene.world, visit.pair))) is not None:
        aim = window.tile(x, y, cliff)
    # A move has two frames. In each, the agent is some share of the way from the start toward a tile.
    frames_by_mishap = {
        "bumped": ((aim, 0.35), (aim, 0.0)),
        "slipped": ((aim, 0.35), (end, 0.6)),
        "blown": ((aim, 0.5), (end, 0.7)),
        "fell": ((aim, 0.5), (aim, 1.0)),
    }
    frames = frames_by_mishap.get(visit.mishap, ((end, 0.35), (end, 0.7)))
    toward, share = frames[scene.moment.part]
    sprite = start._replace(
        x=max(0, round(start.x + (toward.x - start.x) * share)),
        y=round(start.y + (toward.y - start.y) * share),
    )
    _draw_sprite(canvas, sprite, window.middle, s.WARNING if fell and scene.moment.part else s.AGENT)
