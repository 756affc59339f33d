"""Colours by meaning. A style is an ink, a paper and attributes, or-ed into one number.

Each colour means one thing in every view, and a palette decides what it looks like on a terminal.
Any colour can be ink, or with `on`, paper.
"""

import numpy as np
from numpy.typing import NDArray

INK_BITS, PAPER_BITS = 0xFF, 0xFF00

TEXT = BACK = 0  # as ink, whatever reads best on its paper; as paper, the background
DIM, FAINT, LINE, BAR, TILE, END, BAND, TRUTH = range(1, 9)  # greys
AGENT = 9  # white: where the agent is, and so what a target borrows
CREDIT, CREDIT_TEXT = 10, 11  # violet: traces, visits that wait, and what was just updated
REWARD = 12  # gold
NEGATIVE = 14  # salmon, as ink
CHOSEN = 15  # blue: what the user has picked, or is asked for
WARNING = 16
SERIES = tuple(range(17, 27))  # one for each panel or curve
WALL, GOAL, HAZARD = 27, 28, 29  # As paper: solid grey, gold, and the red of a hole or a cliff.
DIM_WALL, DIM_GOAL, DIM_HAZARD = 30, 31, 32  # The same places, on a map whose numbers matter more.

LEVELS = 12
HEAT = 48  # a value of zero; add a level from -LEVELS to LEVELS
GLOW = 64  # no credit; add a level from 0 to LEVELS
GREY = 80  # a count or a chance of nothing; likewise
TINTS = tuple(range(96, 96 + len(SERIES)))  # As paper: a faint version of each of SERIES, for error bands.

BOLD, UNDERLINE, REVERSE = 1 << 16, 1 << 17, 1 << 18
KEY = BOLD  # the name of a key

# Characters that a palette replaces, so that each cue survives as a mark where there is no colour.
FOOT, UPDATED, PLANNED, BORROWED, STIPPLE, TRUTH_BAR, UPDATED_INSIDE, SOLID = map(chr, range(0xE100, 0xE108))
SHADE = 0xE000 + LEVELS  # add a level: inside a tile that has no number
BLOCK = 0xE040 + LEVELS  # add a level: a whole tile of one row


def on[Colour: (int, NDArray[np.int64])](colour: Colour) -> Colour:
    return colour << 8


def tint(colour: int) -> int:
    """Return the colour of the error band around a curve of this colour."""
    return TINTS[SERIES.index(colour)] if colour in SERIES else BAND


def series(index: int) -> int:
    return SERIES[index % len(SERIES)]
