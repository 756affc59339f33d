"""The app's colours, named by what they mean.

A colour means the same in every view, and `palette.py` decides how it looks on a given terminal.

A style is one integer that combines, with `|`, an ink (the foreground colour), a paper (the background
colour) and attributes such as BOLD. For example, `WARNING | on(BAR) | BOLD` is a bold warning on the header.
"""

import numpy as np
from numpy.typing import NDArray

INK_BITS = 0xFF
PAPER_SHIFT = 8
PAPER_BITS = INK_BITS << PAPER_SHIFT

BOLD = 1 << 16
UNDERLINE = 1 << 17
REVERSE = 1 << 18
DIMMED = 1 << 19  # The cell is faded, because a lesson is discussing another part of the screen.
SHAPE = 1 << 20  # A dimmed cell holds part of a tile or a bar, which need not stay as readable as text.
KEY = BOLD  # The style of a key's name.

TEXT = 0  # As ink: ordinary text, in whichever colour is easiest to read on its paper.
BACK = 0  # As paper: the screen's background.

# These are shades of grey.
DIM = 1  # Captions and other secondary text.
FAINT = 2  # The least important text, such as an axis's labels.
LINE = 3  # Dividing lines and axes.
BAR = 4  # The paper of the header, the footer and other bars.
TILE = 5  # The tile of a state that has no other colour.
END = 6  # The tile of a terminal state.
BAND = 7  # A highlighted row, alternate tiles, or an error band that has no tint.
TRUTH = 8  # True values, drawn for comparison with the estimates.

AGENT = 9  # White: where the agent is, and the estimate that a target bootstraps from.
CREDIT = 10  # Violet: eligibility traces, visits that await an update, and what was just updated.
CREDIT_TEXT = 11  # A violet that is easier to read, for text about those things.
REWARD = 12  # Gold: rewards.
NEGATIVE = 14  # Salmon: negative numbers.
CHOSEN = 15  # Blue: what the user has selected, or is asked for.
WARNING = 16  # Orange or red: something is wrong or needs attention.
SERIES = tuple(range(17, 27))  # One colour for each panel or curve.
TINTS = tuple(range(96, 96 + len(SERIES)))  # As paper: a faint version of each of SERIES, for error bands.

# These are the papers of places on a map. The dim ones are for a map whose numbers matter more.
WALL = 27  # Solid grey: a wall.
GOAL = 28  # Gold: a goal.
HAZARD = 29  # Red: a hole or a cliff.
DIM_WALL = 30
DIM_GOAL = 31
DIM_HAZARD = 32

# Each of these colours is the zero of a colour scale. Add a level to it to get the scale's other colours.
LEVELS = 12
HEAT = 48  # Values, from salmon at -LEVELS to teal at LEVELS.
GLOW = 64  # Credit, from grey at 0 to violet at LEVELS.
GREY = 80  # Counts and probabilities, from 0 to LEVELS.

# These are placeholders, from Unicode's private use area. A palette replaces each with a character that
# suits the terminal, so that its meaning is still visible where there is no colour.
FOOT = "\ue100"  # The lower edge of a tile.
UPDATED = "\ue101"  # The lower edge of a state that was just updated.
BORROWED = "\ue103"  # The lower edge of a state that the target bootstrapped from.
STIPPLE = "\ue104"  # The inside of an error band.
TRUTH_BAR = "\ue105"  # A bar that shows a true value.
UPDATED_INSIDE = "\ue106"  # The mark of an update, drawn inside the tile.
SOLID = "\ue107"  # The inside of a wall.

# These are character codes of placeholders. Add a level from -LEVELS to LEVELS to them.
SHADE = 0xE000 + LEVELS  # The inside of a tile that shows no number.
BLOCK = 0xE040 + LEVELS  # A whole tile that is one row tall.


def on[Colour: (int, NDArray[np.int64])](colour: Colour) -> Colour:
    """Return the style that has this colour as its paper."""
    return colour << PAPER_SHIFT


def paper_of(style: int) -> int:
    """Return a style's background colour."""
    return (style & PAPER_BITS) >> PAPER_SHIFT


def tint(colour: int) -> int:
    """Return the colour of the error band around a curve of this colour."""
    return TINTS[SERIES.index(colour)] if colour in SERIES else BAND


def series(index: int) -> int:
    """Return the colour of the panel or curve with this index. The colours repeat when they run out."""
    return SERIES[index % len(SERIES)]
