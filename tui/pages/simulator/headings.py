"""The words around a map: its panel's title, its caption, and the labels of its rows and columns."""

from functools import lru_cache

from tdlab.envs.world import World
from tdlab.lab.spec import Spec
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect
from tdlab.tui.drawing.glyphs import centred, width_of
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.parameters import draw_with_parameters, separate_words
from tdlab.tui.pages.simulator.maps import Map
from tdlab.tui.pages.simulator.route import LINE
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.panel_names import panel_colours, panel_differences
from tdlab.tui.wording import current_spec, settings_of, short_name


def draw_title(
    canvas: Canvas, area: Rect, scene: Scene, panel: Panel, settings: bool = True, kinds: bool = True
) -> int:
    """Draw a panel's number, name and settings in the colour of its curves. Return the column after them.

    The number is the key that focuses the panel. With `kinds`, the settings include its features and ratio.
    """
    specs = scene.session.lab.setup.specs
    difference = panel_differences(specs)[panel.index]
    spec = current_spec(panel.learner)
    name, values = _title(spec, difference, area.width, settings, kinds)
    number = f"{panel.index + 1} "
    if width_of(number + name) > area.width:
        number = ""
    style = panel_colours(specs)[panel.index] | s.BOLD
    name_style = s.on(s.CHOSEN) | s.BOLD if scene.options.focus == panel.index else style
    canvas.click_targets.append(ClickTarget(area.cut_top(1)[0], str(panel.index + 1)))
    scene.spotlight.mark_title(area.cut_top(1)[0], panel)
    runs = [(number, style), (name, name_style), *separate_words(values)]
    return draw_with_parameters(canvas, area._replace(height=1), [runs], scene.session, spec, panel.index)


@lru_cache(maxsize=64)
def _title(spec: Spec, difference: str, width: int, settings: bool, kinds: bool) -> tuple[str, str]:
    """Return the fullest name and settings that fit after a panel's number.

    `difference` has the settings that set the panel apart from others, which are the last to be left out.
    """
    full_name = spec.method.title
    name = short_name(spec)
    choices = []
    if settings:
        every_setting = " ".join(settings_of(spec, True, kinds))
        main_settings = settings_of(spec, False, kinds)
        for values in (every_setting, " ".join(main_settings)):
            choices += [(full_name, values), (name, values)]
        if difference and kinds:
            choices.append((name, difference))
        choices += [(name, " ".join(main_settings[:count])) for count in (2, 1)]
    else:
        choices.append((full_name, ""))
    room = width - len("1 ")
    return next((choice for choice in choices if width_of(" ".join(choice).strip()) <= room), (name, ""))


def draw_caption(canvas: Canvas, area: Rect, content: Map, window: Window) -> None:
    """Draw the longest caption that fits, with a figure at its right if there is room for one."""
    figures = content.figures
    if not window.is_whole and not any(figures):
        figures = ("part of the map", "a part")
    choices = [(caption, figure) for caption in content.captions for figure in figures if figure]
    choices += [(caption, "") for caption in content.captions]
    if content.keeps_caption:
        choices.sort(key=lambda choice: content.captions.index(choice[0]))
    fits = (choice for choice in choices if width_of(" ".join(choice).strip()) <= area.width)
    caption, figure = next(fits, choices[-1])

    warning = s.WARNING | s.BOLD
    end = canvas.write(area.x, area.y, caption, warning if content.alarming else s.DIM, area.right)
    if content.route and caption.startswith(LINE):
        canvas.write(area.x, area.y, LINE, s.REWARD | s.BOLD)
    right = end + 1 + width_of(figure)
    if not content.figure_follows:
        right = max(right, min(area.right, area.x + window.width))
    canvas.write(right - width_of(figure), area.y, figure, warning if content.alarming else s.DIM, area.right)


def draw_labels(canvas: Canvas, x: int, y: int, window: Window, world: World) -> None:
    """Label the rows and columns, in a world that has labels: Blackjack's sums and cards, or the wind."""
    layout = window.layout
    wind = getattr(world.description, "wind", ())
    if layout.column_labels:
        for slot, column in enumerate(window.columns):
            label = _wind_label(wind[column], window.tile_width) if wind else layout.column_labels[column]
            style = s.BOLD if wind else s.FAINT
            canvas.paste_text(x + slot * window.pitch_x, y - 1, centred(label, window.tile_width), style)
    if wind and canvas.text_at(Rect(x, y - 1, len("wind "), 1)).isspace():
        canvas.write(x, y - 1, "wind", s.BOLD)
    if layout.row_labels:
        for slot, row in enumerate(window.rows):
            label = layout.row_labels[window.page][row]
            canvas.write(x - 1 - width_of(label), y + slot * window.pitch_y + window.middle, label, s.FAINT)


def _wind_label(strength: int, width: int) -> str:
    """Return an arrow for each square that the wind pushes, or one arrow and a number if those do not fit."""
    arrow = "↑" if strength > 0 else "↓"
    if abs(strength) < width:
        return arrow * abs(strength)
    return f"{arrow}{abs(strength)}"[-width:]
