"""The simulator as a page: its keys, and the order in which its parts are laid out and drawn."""

from functools import partial
from typing import get_args

from tdlab.envs.catalogue.blackjack import is_blackjack
from tdlab.lab.on_policy import scoring_note
from tdlab.lessons.spotlight import Part
from tdlab.tui.actions import moving
from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import width_of, wrap
from tdlab.tui.drawing.tile_numbers import digits_needed
from tdlab.tui.keys import Key, Timing, arrows
from tdlab.tui.modes import predicting, slow_step
from tdlab.tui.pages.page import Page
from tdlab.tui.pages.simulator import backup, working
from tdlab.tui.pages.simulator.below import draw_below
from tdlab.tui.pages.simulator.cards import draw_cards_view
from tdlab.tui.pages.simulator.corridor import draw_corridor_view, is_line
from tdlab.tui.pages.simulator.diagram_view import draw_diagram_view, has_diagram
from tdlab.tui.pages.simulator.layout import CURVE_ROWS, Needs
from tdlab.tui.pages.simulator.map_view import draw_map_view
from tdlab.tui.pages.simulator.profiles import draw_profile_view, has_profiles
from tdlab.tui.pages.simulator.scene import Display, Layer, Maps, Scene
from tdlab.tui.pages.simulator.verdicts import draw_verdicts
from tdlab.tui.pages.simulator.view import View
from tdlab.tui.pages.simulator.zoom import draw_zoom_view
from tdlab.tui.session import Session
from tdlab.tui.wording import short_name
lazy from tdlab.tui.pages.inspector import Inspector
lazy from tdlab.tui.pages.simulator.curves import draw_curves

# The page uses the first view that suits the scene.
VIEWS = (
    View(has_diagram, draw_diagram_view),
    View(has_profiles, draw_profile_view),
    View(lambda scene: scene.display.zoomed, draw_zoom_view),
    View(lambda scene: is_blackjack(scene.world), draw_cards_view),
    View(lambda scene: is_line(scene.world), draw_corridor_view),
    View(lambda scene: True, draw_map_view),
)
CURVE_SHARE = 0.4  # The share of the page that the learning curves take, when the user asks for them.
_MAPS_NOTICES = {
    "both": "Signals and estimates.",
    "estimates": "Only the estimates.",
    "signals": "Only the signals.",
}
# A key that only changes the display acts at once, and does not reveal a step that is hidden.
_display_key = partial(Key, keeps_mode=True, timing=Timing.AT_ONCE)


def _scoring_note(scene: Scene) -> str:
    """Explain the RMS error of any on-policy control method, if that error is shown."""
    if not (scene.options.shows_truth and scene.world.has_model):
        return ""
    return scoring_note(panel.shown.spec for panel in scene.panels)


class Simulator(Page):
    TITLE = "The simulator"
    FOOTER = "space w m s i c H / q b p e a z - > f v V Z"  # The keys up to q fill 80 columns.

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.display = Display()

    def show(self, display: Display) -> None:
        self.display = display

    def footer_keys(self) -> dict[str, str]:
        return super().footer_keys() | {"s": "α"}

    def next_layer(self) -> None:
        """Show the next of the layers that this lab has."""
        setup = self.session.lab.setup
        layers = list(get_args(Layer))
        if not setup.any_control:
            layers.remove("route")
        has_features = any(spec.features != "table" for spec in setup.specs)
        if not has_features or is_line(setup.world):  # States in a line show these beside their estimates.
            layers.remove("best fit")
            layers.remove("fixed point")
        self.display.layer = _next_in_cycle(self.display.layer, layers)

    def next_maps(self) -> None:
        self.display.maps = _next_in_cycle(self.display.maps, list(get_args(Maps)))
        self.session.tell(f"{_MAPS_NOTICES[self.display.maps]} Z changes that.", public=True)

    def toggle_zoom(self) -> None:
        self.display.zoomed = not self.display.zoomed

    def toggle_curves(self) -> None:
        self.display.curves = not self.display.curves

    def toggle_motion(self) -> None:
        animation = self.session.animation
        animation.enable(not animation.enabled)
        self.session.tell(f"Motion is {'on' if animation.enabled else 'off'}.")

    def click(self, state: int) -> None:
        """Open the inspector on a state that has an estimate."""
        if self.session.lab.world.nonterminal[state]:
            self.session.options.select(state)
            self.session.pages.open(Inspector(self.session))

    def escape(self) -> None:
        """Stop any work, or else leave the zoom, or else clear the selection and the focus."""
        if self.session.is_running:
            self.session.stop_running()
        elif self.display.zoomed:
            self.display.zoomed = False
        else:
            self.session.options.clear_selection()

    KEYS = [  # noqa: RUF012
        Key(
            {">": lambda page: slow_step.next_beat(page.session)},
            "Walk through a step, beat by beat",
            "slowly",
            keeps_mode=True,
        ),
        arrows(
            lambda page, direction: moving.drive(page.session, direction),
            "Drive: choose the agent's move yourself",
        ),
        Key(
            {"h": lambda page: predicting.toggle_hiding(page.session)},
            "Hide each step's updates until you have predicted them",
            "stop hiding",
        ),
        _display_key(
            {"z": toggle_zoom}, "Zoom: one panel fills the screen, with each action's value", "zoom"
        ),
        _display_key({"Z": next_maps}, "Only the estimates, only the signals, or both", "one map"),
        _display_key({"v": next_layer}, "Next layer: estimates, route, errors, visits, best fit", "layer"),
        _display_key({"V": toggle_curves}, "Show the learning curves, whatever the room", "curves"),
        Key({"P": toggle_motion}, "Motion on or off", timing=Timing.AT_ONCE),
    ]

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        """Draw the view of the world, then the explanation of the step, then any curve and notes."""
        scene = Scene(self.session, self.display, audience)
        area = _draw_notes(canvas, area, scene)
        needs = _needs(scene, area)
        margin = 1 if area.height >= sizes.VERY_TALL else 0
        area = area.cut_top(margin)[1]
        view = next(view for view in VIEWS if view.suits(scene))
        # Two more margins are kept for later: one under the view, and one above a curve.
        placement = view.draw(canvas, area.cut_bottom(2 * margin)[0], scene, needs)

        has_spare_row = area.height > placement.height + placement.below.height
        rest = area.cut_top(placement.height + int(has_spare_row))[1]
        explanation, curve = rest.cut_bottom(placement.below.curve)
        draw_below(canvas, explanation, scene, placement)
        if curve.height:
            draw_curves(canvas, curve, scene)
            scene.spotlight.mark(curve, Part.CURVES)
        scene.spotlight.dim_the_rest(canvas, area)


def _draw_notes(canvas: Canvas, area: Rect, scene: Scene) -> Rect:
    """Draw any verdicts, warning and note along the bottom of the area, and return what is above them."""
    area = draw_verdicts(canvas, area, scene)
    if scene.warning:
        area, lines = area.cut_bottom(1 if width_of(scene.warning) <= area.width else 2)
        canvas.paragraph(lines, scene.warning, s.WARNING)
    if note := _scoring_note(scene):
        area, lines = area.cut_bottom(len(wrap(note, area.width)))
        canvas.paragraph(lines, note, s.FAINT)
    return area


def _needs(scene: Scene, area: Rect) -> Needs:
    """Return all that the layout of a scene depends on."""
    panels = [scene.lead] if scene.display.zoomed else scene.panels
    curve_rows = max(CURVE_ROWS, int(area.height * CURVE_SHARE)) if scene.display.curves else 0
    return Needs(
        panels=len(panels),
        name=max(width_of(short_name(panel.learner.spec)) for panel in panels),
        acting=scene.session.lab.setup.all_control,
        digits=digits_needed(scene.scale),
        maps=scene.display.maps,
        has_truth=scene.world.has_model,
        diagram=backup.rows_needed(panels),
        sums=working.rows_needed(panels, area.width),
        curve=curve_rows,
        has_note=bool(_scoring_note(scene)),
        prefers_maps=scene.guidance is not None and scene.guidance.prefers_maps,
    )


def simulator_of(session: Session) -> Simulator:
    assert isinstance(session.pages.first, Simulator)
    return session.pages.first


def _next_in_cycle[Item](item: Item, items: list[Item]) -> Item:
    """Return the item that follows `item`. After the last, or one that is not listed, comes the first."""
    return items[(items.index(item) + 1) % len(items)] if item in items else items[0]
