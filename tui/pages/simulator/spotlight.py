"""Dims the parts of the simulator that a lesson's page is not discussing.

Views say where they draw each part, and the dimming is done once, after everything has been drawn.
"""

from typing import TYPE_CHECKING

from tdlab.lessons.spotlight import Part, Spot
from tdlab.tui.drawing.canvas import Canvas, Rect

if TYPE_CHECKING:
    from tdlab.tui.pages.simulator.scene import Panel


class Spotlight:
    """The areas of one frame that stay bright. With no spots, it records nothing and dims nothing."""

    def __init__(self, spots: tuple[Spot, ...]) -> None:
        self._spots = spots
        self._bright_areas: list[Rect] = []
        self._bright_panels: set[int] = set()
        self._titles: list[tuple[int, Rect]] = []  # Each has its panel's index.

    def mark(self, area: Rect, part: Part, panel: Panel | None = None) -> None:
        """Record where a part is drawn. A panel's signal also counts as its returns, errors or traces."""
        if not self._spots or not area.height:
            return
        if panel and part is Part.SIGNAL:
            part = _kind_of_signal(panel)
        index = panel.index if panel else None
        if any(spot.covers(part, index) for spot in self._spots):
            self._bright_areas.append(area)
            if panel and part not in (Part.DIAGRAM, Part.SUMS):  # These are drawn with their own names.
                self._bright_panels.add(panel.index)

    def mark_title(self, area: Rect, panel: Panel) -> None:
        """Record where a panel's title is drawn. It stays bright if one of the parts under it does."""
        if self._spots:
            self._titles.append((panel.index, area))

    def dim_the_rest(self, canvas: Canvas, area: Rect) -> None:
        """Dim all else in the area, unless this layout shows nothing that is under discussion."""
        if self._bright_areas:
            titles = [title for index, title in self._titles if index in self._bright_panels]
            canvas.dim(area, except_for=self._bright_areas + titles)


def _kind_of_signal(panel: Panel) -> Part:
    """Return whether a panel shows returns, TD errors or traces, or SIGNAL if it shows something else."""
    signal = panel.explanation.signal
    method = panel.learner.method
    if signal.kind == "credit":
        return Part.TRACES
    if signal.kind == "chance":
        return Part.SIGNAL
    has_n_step_returns = "n" in panel.learner.spec.settings
    if method.schedule.learns_from_returns or method.schedule.waits_for_episode or has_n_step_returns:
        return Part.RETURNS
    return Part.ERRORS
