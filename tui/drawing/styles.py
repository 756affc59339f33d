"""Styles by meaning. A style is an ink, a paper and attributes, or-ed into one number.

A palette decides what each looks like on a particular terminal.
"""

INK_BITS, PAPER_BITS = 0xFF, 0xFF00

TEXT, DIM, LINE, KEY, BAD = range(5)
SERIES = tuple(range(5, 15))  # one for each learner or curve

BACK, FLOOR, WALL, BAR, AGENT, PRIZE, PERIL, CHOSEN = (paper << 8 for paper in range(8))
SOLID = 8 << 8  # filled with the ink's colour
LEVELS = 16  # of heat, on each side of zero
_FIRST_HEAT, _FIRST_GLOW = 16, 64

BOLD, UNDERLINE, REVERSE = 1 << 16, 1 << 17, 1 << 18

HEAT = (_FIRST_HEAT + LEVELS) << 8  # the paper of zero; add (level << 8), from -LEVELS to LEVELS
GLOW = _FIRST_GLOW << 8  # a trace or a count; add (level << 8), from 0 to LEVELS

# Add a level to this for a cell with no number. It is blank in colour, and a shade without.
SHADE = 0xE000 + LEVELS


def series(index: int) -> int:
    return SERIES[index % len(SERIES)]
