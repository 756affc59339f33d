"""The names by which a lesson's page points to parts of the screen, such as "panel 2 estimates"."""

import re
from enum import StrEnum, auto
from typing import NamedTuple

from tdlab.errors import InputError, quote, unknown


class Part(StrEnum):
    WORLD = auto()
    TRUTH = auto()
    SIGNAL = auto()  # Whatever a method learns from. The next three are kinds of it.
    RETURNS = auto()
    ERRORS = auto()
    TRACES = auto()
    ESTIMATES = auto()
    WEIGHTS = auto()
    DIAGRAM = auto()
    SUMS = auto()
    CURVES = auto()


SIGNALS = (Part.RETURNS, Part.ERRORS, Part.TRACES)
SHARED_PARTS = (Part.WORLD, Part.TRUTH, Part.CURVES)  # These belong to no one panel.
_PANEL_PREFIX = re.compile(r"panel ([0-9]{1,6})(?: |$)")


class Spot(NamedTuple):
    """One item of a page's `spotlight`."""

    part: Part | None  # None stands for every part of the panel.
    panel: int | None  # This counts from 0. None stands for every panel.

    def covers(self, part: Part, panel: int | None) -> bool:
        """Return whether this names a part of a panel, or with `panel` None, a part that panels share."""
        if self.panel not in (None, panel):
            return False
        return self.part in (None, part) or (self.part is Part.SIGNAL and part in SIGNALS)


def read_spot(name: str) -> Spot:
    """Return what a name such as "truth", "panel 2" or "panel 2 signal" means, or raise InputError."""
    part_name = " ".join(name.lower().split())
    panel = None
    if prefix := _PANEL_PREFIX.match(part_name):
        panel = int(prefix[1]) - 1
        part_name = part_name[prefix.end() :]
        if not part_name:
            return Spot(None, panel)
    if part_name not in Part:
        names = [part.value for part in Part]
        raise unknown(
            "part to spotlight", part_name, names, 'You can also write "panel 2" or "panel 2 estimates".'
        )
    part = Part(part_name)
    if panel is not None and part in SHARED_PARTS:
        raise InputError(f'The panels share the {part}, so write "{part}" in place of {quote(name)}.')
    return Spot(part, panel)


def check_spotlight(names: tuple[str, ...], panel_count: int) -> None:
    """Raise InputError if a name is unknown, or refers to a panel that the lab does not have."""
    for spot in map(read_spot, names):
        if spot.panel is not None and not 0 <= spot.panel < panel_count:
            raise InputError(f"There is no panel {spot.panel + 1} to spotlight.")
