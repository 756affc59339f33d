"""How the rows are shared out when the states stand in a line."""

from functools import lru_cache
from typing import NamedTuple

from tdlab.tui.pages.simulator.layout import Below, Needs, belows, with_spare

FEW_STATES = 6


class Rows(NamedTuple):
    """A corridor: the states in a line, and a band of rows for each panel."""

    label: int  # columns, at the left
    pitch_x: int
    world: int  # the rows of its tiles
    transitions: int
    bars: int
    numbers: bool
    gap: int  # before the first band
    band: int
    listed: bool  # the rows for bars list each action's value

    def height(self, panels: int) -> int:
        return self.world + self.transitions + int(self.numbers) + self.gap + panels * self.band


@lru_cache(maxsize=64)
def arrange_rows(
    states: int, names: int, ways: int, needs: Needs, width: int, height: int
) -> tuple[Rows, Below]:
    """For named states, `names` is the widest, and `ways` the rows of a diagram of the transitions."""
    label = max(10 if width < 100 else 14, min(needs.name + 3, 16))
    pitch_x = max(min(max(names + 2, 6), 10) if names else 2, min((width - label + 1) // states, 16))
    numbers, whole = pitch_x > needs.digits, pitch_x * states <= width - label + 1
    fixed = int(numbers and needs.maps != "signals") + 1 + int(needs.maps != "estimates") + int(needs.acting)
    found = []
    # Bars tell a corridor's story. Named states, or actions, are better served by tiles and a diagram.
    tiled = numbers and (names or needs.acting)
    worths = (-2.5, -0.2, 1.3, 2.0, 2.3, 2.45, 2.55, 2.6)  # by the rows for bars
    listed = needs.acting and states <= FEW_STATES and pitch_x > 10
    if listed:  # a few bars show no shape, and there the choice between actions is the story
        worths = (0.0, -0.5, 0.9, 1.1, 1.2, 1.25, 1.3, 1.35)
    elif tiled:
        worths = (0.0, -0.5, -0.3, 0.2, 0.4, 0.5, 0.55, 0.6)
    for below, merit in belows(needs, worth=0.4):
        for transitions in {min(ways, 1), ways if whole else min(ways, 1)}:
            room = height - below.height - 2 - transitions - int(numbers)
            most = max(0, min(room // needs.panels - fixed, 7))
            bars = max(range(most + 1), key=worths.__getitem__)
            spare = room - needs.panels * (fixed + bars)
            rows = Rows(
                label,
                pitch_x,
                3 if spare > 1 else 2,
                transitions,
                bars,
                numbers,
                int(spare > 0),
                fixed + bars,
                listed and bars > 1,
            )
            worth = merit + worths[bars] + (1.2 if transitions > 1 else 0)
            found.append(((spare >= 0, worth if spare >= 0 else spare), rows, below))
    _, rows, below = max(found, key=lambda option: option[0])
    return rows, with_spare(below, needs, max(0, height - rows.height(needs.panels) - below.height))
