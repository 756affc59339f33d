"""How the rows and columns are shared out when the states stand in a line."""

from functools import lru_cache
from typing import Literal, NamedTuple

from tdlab.tui.drawing import sizes
from tdlab.tui.pages.simulator.columns import BOX_ROWS
from tdlab.tui.pages.simulator.layout import Below, Needs, brief_explanation, full_explanation, with_spare

type Backup = Literal["diagram", "in words", "none"]  # How the page shows which states learn.

BACKUP_IN_WORDS_ROWS = 2
LABEL_WIDTH = 11
WIDE_LABEL_WIDTH = 14
WIDEST_LABEL = 18
NARROWEST_PITCH = 2
WIDEST_PITCH = 16
NAMED_PITCHES = range(6, 11)  # Named states get at least a pitch from this range, even if only some then fit.


class CorridorLayout(NamedTuple):
    name: str
    bars: int  # The rows for each panel's bars.
    backup: Backup
    has_heading_row: bool = False  # Without one, a panel's name shares the top row of its bars.
    has_captions: bool = True
    needs_short_policy: bool = False  # It is used only if the policy can be written in the margin.
    needs_both_signs: bool = False  # It is used only if bars point both ways, which halves their room.


# The first layout that fits is used.
LAYOUTS = (
    CorridorLayout("tall bars", 5, "diagram", has_heading_row=True),
    CorridorLayout("bars both ways", 4, "diagram", needs_both_signs=True),
    CorridorLayout(
        "bars both ways, and policy in the margin",
        4,
        "diagram",
        has_captions=False,
        needs_short_policy=True,
        needs_both_signs=True,
    ),
    CorridorLayout("medium bars", 3, "diagram", has_heading_row=True),
    CorridorLayout("short bars", 2, "diagram", has_heading_row=True),
    CorridorLayout("names beside the bars", 2, "diagram"),
    CorridorLayout("policy in the margin", 2, "diagram", has_captions=False, needs_short_policy=True),
    CorridorLayout("backup in words", 2, "in words"),
    CorridorLayout("no backup", 2, "none"),
    CorridorLayout("flat bars", 1, "none"),
    CorridorLayout("no bars", 0, "none"),
    CorridorLayout("no captions", 0, "none", has_captions=False),
)


class Corridor(NamedTuple):
    """The measurements of a corridor: the states in a line, and a band of rows for each panel."""

    label_width: int
    pitch: int  # The columns from one state to the next.
    has_truth_row: bool
    captions: int
    bars: int
    has_heading_row: bool
    band: int
    world_gap: int = 0  # Blank rows under the world.
    band_gap: int = 0  # Blank rows between bands.

    def height(self, panels: int) -> int:
        world_rows = BOX_ROWS + self.has_truth_row + self.captions + self.world_gap
        return world_rows + panels * self.band + (panels - 1) * self.band_gap


def below_for(needs: Needs, backup: Backup) -> Below:
    """Return the fewest rows that explain a step with its backup shown in this way."""
    if backup == "none":
        return brief_explanation(needs)
    below = full_explanation(needs)
    if backup == "in words":
        return below._replace(diagram=min(below.diagram, BACKUP_IN_WORDS_ROWS))
    return below


@lru_cache(maxsize=64)
def arrange_corridor(
    states: int,
    name_width: int,
    captions: int,
    has_short_policy: bool,
    has_both_signs: bool,
    needs: Needs,
    width: int,
    height: int,
) -> tuple[Corridor, Below]:
    """Return the measurements of the first layout that fits, or else of the last.

    `name_width` is that of the longest name in a list of states, and 0 for a row of a map.
    """
    label_width = WIDE_LABEL_WIDTH if width >= sizes.WIDE else LABEL_WIDTH
    label_width = min(max(label_width, needs.name + 4), WIDEST_LABEL)
    least_pitch = NARROWEST_PITCH
    if name_width:
        least_pitch = min(max(name_width + 2, NAMED_PITCHES[0]), NAMED_PITCHES[-1])
    pitch = max(least_pitch, min((width - label_width + 1) // states, WIDEST_PITCH))
    has_truth_row = needs.has_truth and pitch > needs.digits
    signal_rows = 0 if needs.maps == "estimates" else 1
    best_action_rows = 1 if needs.acting else 0

    for layout in LAYOUTS:
        if layout.needs_short_policy and not (has_short_policy and has_truth_row):
            continue
        if layout.needs_both_signs and not has_both_signs:
            continue
        band = layout.has_heading_row + layout.bars + 1 + signal_rows + best_action_rows
        caption_rows = captions if layout.has_captions else 0
        corridor = Corridor(
            label_width, pitch, has_truth_row, caption_rows, layout.bars, layout.has_heading_row, band
        )
        below = below_for(needs, layout.backup)
        spare = height - corridor.height(needs.panels) - below.height
        if spare >= 0:
            break
    corridor = corridor._replace(world_gap=int(spare >= 1), band_gap=int(spare >= needs.panels))
    spare = max(0, height - corridor.height(needs.panels) - below.height)
    return corridor, with_spare(below, needs, spare)
