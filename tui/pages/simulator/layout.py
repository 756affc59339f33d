"""How the rows under the maps are shared between the backup diagram, the sums and a learning curve."""

from typing import NamedTuple

from tdlab.tui.pages.simulator.scene import Maps

CURVE_ROWS = 9  # A curve cannot be read in fewer.
BRIEF_ROWS = 3  # An explanation with no diagram has this many, which is a line for each of three methods.


class Needs(NamedTuple):
    """All that a layout depends on. None of it changes from step to step, so the screen holds still."""

    panels: int
    name: int  # The width of the longest name of a panel.
    acting: bool  # Every panel has an agent of its own.
    digits: int  # The width of the narrowest tile that holds a number.
    maps: Maps
    has_truth: bool
    diagram: int  # The rows of a backup diagram that shows every panel.
    sums: int  # The fewest rows that one panel's sums need.
    curve: int  # The rows that the user has asked for, for a learning curve, or 0.
    has_note: bool = False  # A note at the bottom takes the place of the blank row under the diagram.
    prefers_maps: bool = False  # A lesson would rather lose the backup diagram than have smaller maps.


class Below(NamedTuple):
    """The rows for each part of the explanation. A heading takes one more."""

    diagram: int
    sums: int
    curve: int

    @property
    def height(self) -> int:
        return 1 + self.diagram + self.sums + self.curve


def explanation_and_curve(needs: Needs) -> Below:
    """Return the rows for a roomy explanation, and for a learning curve even if none was asked for."""
    return roomy_explanation(needs)._replace(curve=needs.curve or CURVE_ROWS)


def roomy_explanation(needs: Needs) -> Below:
    """Return the rows for the diagram, a blank row, and the sums of two panels."""
    gap = 0 if needs.has_note else 1
    panels_stacked = 1 if needs.acting else min(needs.panels, 2)  # Control panels' sums stand side by side.
    return Below(needs.diagram + gap, panels_stacked * needs.sums, needs.curve)


def full_explanation(needs: Needs) -> Below:
    """Return the rows for the diagram and one panel's sums."""
    return Below(needs.diagram, needs.sums, needs.curve)


def short_explanation(needs: Needs) -> Below:
    """Return the rows for one panel's sums alone."""
    return Below(0, needs.sums, needs.curve)


def brief_explanation(needs: Needs) -> Below:
    """Return the rows for a few lines of words, with no diagram."""
    return Below(0, BRIEF_ROWS, needs.curve)


def with_spare(below: Below, needs: Needs, spare: int) -> Below:
    """Give the rows that the maps cannot use to more sums, and to a curve if there are enough for one."""
    gap = min(spare, 1) if 0 < below.diagram == needs.diagram else 0
    spare -= gap
    adds_curve = not below.curve and spare >= CURVE_ROWS and needs.maps == "both"
    if not (below.curve or adds_curve):
        return Below(below.diagram + gap, below.sums + spare, 0)

    wanted = max(0, needs.panels * needs.sums - below.sums)
    available = spare - CURVE_ROWS if adds_curve else spare
    more_sums = min(wanted, available // 2 * 2)  # A sum takes two rows: its symbols, and its numbers.
    return Below(below.diagram + gap, below.sums + more_sums, below.curve + spare - more_sums)
