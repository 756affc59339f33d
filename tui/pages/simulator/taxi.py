"""Marking Taxi's passenger and destination, which the title of each page of its map names."""

import re
from typing import NamedTuple

from tdlab.envs.world import Layout

PASSENGER = "◆"
_TITLE = re.compile(r"passenger (?:at (?P<stop>\w)|aboard), going to (?P<destination>\w)")


class Trip(NamedTuple):
    """The letters of the stops between which the passenger travels."""

    stop: str | None  # It is None once the passenger is aboard.
    destination: str

    def labels(self, stop: str) -> tuple[str, ...]:
        """Return what the tile of a stop may say, longest first."""
        if stop == self.stop:
            return f"{PASSENGER} at {stop}", PASSENGER + stop, PASSENGER
        if stop == self.destination:
            return f"to {stop}", stop
        return (stop,)


def trip_on(layout: Layout, page: int) -> Trip | None:
    """Return the trip that a page shows, or None if the map is not Taxi's."""
    match = _TITLE.fullmatch(layout.titles[page])
    return Trip(match["stop"], match["destination"]) if match else None
