"""Decides how each style and character looks on a terminal: dark or light, with many colours or few."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np
from rich.color import Color, blend_rgb
from rich.style import Style

from tdlab.options import Option
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.glyphs import IN_ASCII, IN_COLOUR, IN_FEW_COLOURS, WITHOUT_COLOUR, with_clusters

Depth = Literal["full", "256", "16", "none"]  # How many colours a terminal can show.
THEME = Option("theme", "dark", "", words=("dark", "light"))
RICH_DEPTHS: dict[Depth, Literal["truecolor", "256", "standard"]] = {
    "full": "truecolor",
    "256": "256",
    "16": "standard",
    "none": "standard",
}
_TERMINALS_WITHOUT_COLOUR = ("dumb", "vt100", "vt220")
_SIGNS_OF_256_COLOURS = ("256", "kitty", "alacritty", "ghostty", "foot")


class _ByTerminal[Value](NamedTuple):
    """A value for each theme, on a terminal with 256 colours and on one with 16."""

    dark: Value
    light: Value
    dark_16: Value
    light_16: Value


# The numbers in these tables are xterm's colour numbers.
_TEXT_COLOUR = _ByTerminal(254, 233, 15, 0)
_SERIES_COLOURS = (
    _ByTerminal(215, 130, 11, 1),
    _ByTerminal(111, 25, 12, 4),
    _ByTerminal(149, 22, 10, 2),
    _ByTerminal(218, 125, 7, 8),
    _ByTerminal(230, 58, 3, 0),
    _ByTerminal(159, 24, 14, 6),
    _ByTerminal(137, 88, 9, 9),
    _ByTerminal(104, 55, 13, 5),
    _ByTerminal(71, 28, 2, 10),
    _ByTerminal(252, 238, 15, 0),
)
_COLOURS = {
    s.BACK: _ByTerminal(233, 231, 0, 15),
    s.DIM: _ByTerminal(249, 240, 7, 0),
    s.FAINT: _ByTerminal(245, 243, 7, 8),
    s.LINE: _ByTerminal(240, 249, 7, 8),
    s.BAR: _ByTerminal(235, 255, 0, 15),
    s.TILE: _ByTerminal(236, 254, 7, 8),
    s.END: _ByTerminal(234, 255, 7, 8),
    s.BAND: _ByTerminal(237, 253, 7, 8),
    s.TRUTH: _ByTerminal(244, 247, 7, 8),
    s.AGENT: _ByTerminal(231, 16, 15, 0),
    s.CREDIT: _ByTerminal(171, 129, 13, 5),
    s.CREDIT_TEXT: _ByTerminal(183, 91, 13, 5),
    s.REWARD: _ByTerminal(221, 94, 11, 0),
    s.NEGATIVE: _ByTerminal(210, 160, 9, 1),
    s.CHOSEN: _ByTerminal(39, 26, 12, 4),
    s.WARNING: _ByTerminal(208, 124, 9, 1),
    s.WALL: _ByTerminal(246, 242, 7, 8),
    s.GOAL: _ByTerminal(221, 220, 11, 11),
    s.HAZARD: _ByTerminal(124, 160, 1, 1),
    s.DIM_WALL: _ByTerminal(240, 247, 7, 8),
    s.DIM_GOAL: _ByTerminal(94, 222, 3, 11),
    s.DIM_HAZARD: _ByTerminal(52, 174, 1, 1),
    **dict(zip(s.SERIES, _SERIES_COLOURS, strict=True)),
}
_BLACK_OF_16 = 0
_WHITE_OF_16 = 15
_DARK_COLOURS_OF_16 = (0, 1, 4, 5, 8, 12)
_BLACK_OF_256 = 16
_WHITE_OF_256 = 231
_EQUAL_CONTRAST_LUMINANCE = 0.179  # Black and white text are equally readable on this luminance (WCAG).

TINT_STRENGTH = 0.22  # An error band is this much its curve's colour, and otherwise the background's.

DIMMED_STRENGTH = 0.22  # A dimmed tile or bar is this much its own colour, and otherwise the background's.
_DIMMED_TEXT_COLOUR = _ByTerminal(245, 243, 8, 8)
_GREYS_OF_256 = range(232, 256)  # These are xterm's colour numbers.

type _Rgb = tuple[int, int, int]


class _ColourRamp(NamedTuple):
    """The colours of a scale, from zero outwards.

    With full colour, they are interpolated from those at zero, half way and the end. Other terminals use
    `steps`, which are picked by hand because rounding the smooth colours would leave few distinct ones.
    """

    smooth_dark: tuple[_Rgb, _Rgb, _Rgb]
    smooth_light: tuple[_Rgb, _Rgb, _Rgb]
    steps: _ByTerminal[tuple[int, ...]]


_TEAL = _ColourRamp(
    smooth_dark=((48, 48, 48), (10, 140, 140), (120, 232, 226)),
    smooth_light=((228, 228, 228), (110, 210, 205), (0, 122, 125)),
    steps=_ByTerminal((23, 30, 37, 44, 87), (195, 152, 116, 73, 37), (6, 14), (14, 6)),
)
_SALMON = _ColourRamp(
    smooth_dark=((48, 48, 48), (178, 88, 82), (255, 140, 125)),
    smooth_light=((228, 228, 228), (248, 150, 138), (184, 48, 40)),
    steps=_ByTerminal((95, 131, 167, 210), (224, 217, 210, 167, 131), (1, 9), (9, 1)),
)
_VIOLET = _ColourRamp(
    smooth_dark=((48, 48, 48), (132, 92, 184), (215, 175, 255)),
    smooth_light=((228, 228, 228), (200, 160, 245), (122, 50, 200)),
    steps=_ByTerminal((60, 98, 141, 183), (189, 183, 141, 98), (5, 13), (13, 5)),
)
_GREY = _ColourRamp(
    smooth_dark=((48, 48, 48), (110, 110, 110), (190, 190, 190)),
    smooth_light=((228, 228, 228), (175, 175, 175), (100, 100, 100)),
    steps=_ByTerminal((238, 240, 242, 244, 247, 250), (253, 251, 249, 247, 244, 241), (7,), (7,)),
)
_FIRST_COLOURED_LEVEL = 2  # Without full colour, the levels nearer to zero are the grey of a plain tile.

# Many terminals with 16 colours have no grey background, so there these papers are left out.
_GREY_PAPERS = {
    *(s.TILE, s.END, s.BAND, s.LINE),
    *(s.HEAT - 1, s.HEAT, s.HEAT + 1),
    *(s.GLOW, s.GLOW + 1),
    *(s.GREY, s.GREY + 1),
    *s.TINTS,
}
# Without colour, these papers are shown as reverse video.
_HIGHLIGHT_PAPERS = (s.AGENT, s.CHOSEN, s.CREDIT, s.WARNING)

# Each ASCII character, with the characters that it stands for.
_ASCII_STANDS_FOR = {
    ">": "»▸→▶►",
    "<": "«◂←◀◄",
    "^": "▲↑▴",
    "v": "▼↓▾",
    "*": "●◆×•★",
    "o": "○◇□",
    "/": "÷",
    "X": "✗",
    ".": "┄·",
    "-": "─−–—⁻₋",
    "=": "━╸╺▃▄═",
    "_": "▁▂",
    "|": "│┃▌▐╹╻╵╷┆┊║↕",
    "+": "┌┐└┘├┤┬┴┼╭╮╰╯┛┗┻┓┏┳┫┣╋",
    "#": "▅▆▇█▀■░▒▓",
    "~": "…±≈∞",
    "'": "′‘’",
    '"': "“”",
}
_ASCII_FORMS = {
    **{character: plain for plain, characters in _ASCII_STANDS_FOR.items() for character in characters},
    **dict(zip("αβγδεηθλμπρΠΔΣ", "abgdehtlmprPDS", strict=True)),
}

_BRAILLE_CODES = range(0x2800, 0x2900)  # The last eight bits of a code say which dots are raised.
_BRAILLE_UPPER_DOTS = 0x1B
_BRAILLE_LOWER_DOTS = 0xE4
_DOTS_THAT_LOOK_SOLID = 6


def _braille_in_ascii(code: int) -> str:
    """Return the ASCII character that looks most like the braille pattern with this code."""
    dots = code - _BRAILLE_CODES.start
    if dots.bit_count() >= _DOTS_THAT_LOOK_SOLID:
        return "#"
    if dots & _BRAILLE_UPPER_DOTS:
        return ":" if dots & _BRAILLE_LOWER_DOTS else "'"
    return "." if dots else " "


def _in_ascii(character: str) -> str:
    """Return ASCII text that is as wide as this character. It is question marks if nothing looks like it."""
    if ord(character) in _BRAILLE_CODES:
        return _braille_in_ascii(ord(character))
    if unicodedata.combining(character):
        return ""
    if character in _ASCII_FORMS:
        return _ASCII_FORMS[character]
    without_accent = unicodedata.normalize("NFKD", character)[0]
    if without_accent.isascii():
        return without_accent
    is_wide = unicodedata.east_asian_width(character) in ("W", "F")
    return "??" if is_wide else "?"


class _AsciiTable(dict[int, str]):
    """A table for `str.translate` that works out each character's ASCII form when it is first needed."""

    def __missing__(self, code: int) -> str:
        self[code] = _in_ascii(chr(code))
        return self[code]


ASCII = _AsciiTable()


def depth_of(environment: Mapping[str, str]) -> Depth:
    """Return how many colours a terminal can show, judging by its environment variables."""
    terminal = environment.get("TERM", "")
    if environment.get("NO_COLOR") or terminal in _TERMINALS_WITHOUT_COLOUR:
        return "none"
    is_windows_terminal = "WT_SESSION" in environment
    if is_windows_terminal or environment.get("COLORTERM", "").lower() in ("truecolor", "24bit"):
        return "full"
    if any(word in terminal for word in _SIGNS_OF_256_COLOURS):
        return "256"
    return "16"


@cache
def luminance(colour: Color) -> float:
    """Return a colour's relative luminance, from 0 for black to 1 for white, by the formula in WCAG 2."""
    channels = np.array(colour.get_truecolor().normalized)
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return float(linear @ (0.2126, 0.7152, 0.0722))


@dataclass(frozen=True)
class Palette:
    """What one terminal can show, and so which colours and characters it should be sent."""

    depth: Depth = "256"
    dark: bool = True
    ascii: bool = False

    @cached_property
    def _placeholder_table(self) -> dict[int, str]:
        """The character that this terminal shows for each of the placeholders in `styles.py`."""
        if self.depth == "none":
            return WITHOUT_COLOUR
        table = IN_FEW_COLOURS if self.depth == "16" else IN_COLOUR
        return table | IN_ASCII if self.ascii else table

    def spell(self, cells: str) -> str:
        """Translate a canvas's characters into the text that this terminal should be sent."""
        text = with_clusters(cells.translate(self._placeholder_table))
        return text.translate(ASCII) if self.ascii else text

    def _select[Value](self, values: _ByTerminal[Value]) -> Value:
        """Return the value for this terminal's theme and number of colours."""
        if self.depth == "16":
            return values.dark_16 if self.dark else values.light_16
        return values.dark if self.dark else values.light

    def colour(self, colour: int) -> Color:
        """Return how one of the colours in `styles.py` looks on this terminal."""
        if colour in _COLOURS:
            return Color.from_ansi(self._select(_COLOURS[colour]))
        if colour in s.TINTS:
            return self._tint(s.SERIES[s.TINTS.index(colour)])
        if colour >= s.GREY:
            return self._ramp_colour(_GREY, colour - s.GREY)
        if colour >= s.GLOW:
            return self._ramp_colour(_VIOLET, colour - s.GLOW)
        if colour >= s.HEAT:
            return self._ramp_colour(_TEAL, colour - s.HEAT)
        return self._ramp_colour(_SALMON, s.HEAT - colour)

    def _ramp_colour(self, ramp: _ColourRamp, level: int) -> Color:
        """Return a colour scale's colour at a level from 0 to LEVELS."""
        if self.depth == "full":
            stops = ramp.smooth_dark if self.dark else ramp.smooth_light
            channels = [np.interp(level / s.LEVELS, (0, 0.5, 1), channel) for channel in np.array(stops).T]
            return Color.from_rgb(*(round(channel) for channel in channels))
        if level < _FIRST_COLOURED_LEVEL:
            return self.colour(s.TILE)
        steps = self._select(ramp.steps)
        coloured_levels = s.LEVELS - _FIRST_COLOURED_LEVEL + 1
        return Color.from_ansi(steps[(level - _FIRST_COLOURED_LEVEL) * len(steps) // coloured_levels])

    def _tint(self, colour: int) -> Color:
        """Return a faint version of a colour, or grey on a terminal that has no faint colours."""
        if self.depth != "full":
            return self.colour(s.BAND)
        background = self.colour(s.BACK).get_truecolor()
        return Color.from_triplet(blend_rgb(background, self.colour(colour).get_truecolor(), TINT_STRENGTH))

    def colours(self, style: int) -> tuple[Color, Color]:
        """Return a style's foreground and background. An ink that would be invisible is replaced."""
        if style & s.DIMMED:
            return self._dimmed_colours(style)
        ink = style & s.INK_BITS
        paper = s.paper_of(style)
        if self.depth == "16" and paper in _GREY_PAPERS:
            paper = s.BACK
        background = self.colour(paper)
        if ink == s.TEXT or self.colour(ink) == background:
            return self._text_colour_on(background), background
        return self.colour(ink), background

    def _dimmed_colours(self, style: int) -> tuple[Color, Color]:
        """Return grey for text, on a faded background. With 16 colours, only a wall keeps a background."""
        grey = Color.from_ansi(self._select(_DIMMED_TEXT_COLOUR))
        if self.depth == "16":
            is_wall = s.paper_of(style) in (s.WALL, s.DIM_WALL)
            background = self.colour(s.BACK)
            return (background, grey) if is_wall else (grey, background)
        foreground, background = self.colours(style & ~s.DIMMED)
        if style & s.SHAPE:
            foreground = self._faded(foreground)
        elif (style & s.INK_BITS) != s.LINE:  # Dividing lines are fainter than the grey already.
            foreground = grey
        return foreground, self._faded(background)

    def _faded(self, colour: Color) -> Color:
        """Return a colour blended with the background. Of 256 colours, only the greys are faint enough."""
        background = self.colour(s.BACK)
        if colour == background:
            return background
        faded = Color.from_triplet(
            blend_rgb(background.get_truecolor(), colour.get_truecolor(), DIMMED_STRENGTH)
        )
        if self.depth == "full":
            return faded
        greys = map(Color.from_ansi, _GREYS_OF_256)
        return min(greys, key=lambda grey: abs(luminance(grey) - luminance(faded)))

    def _text_colour_on(self, background: Color) -> Color:
        """Return the colour for plain text. On a coloured background, it is black or white for contrast."""
        if background in (self.colour(s.BACK), self.colour(s.BAR)):
            return Color.from_ansi(self._select(_TEXT_COLOUR))
        if self.depth == "16":
            is_dark = background.number in _DARK_COLOURS_OF_16
            return Color.from_ansi(_WHITE_OF_16 if is_dark else _BLACK_OF_16)
        is_dark = luminance(background) <= _EQUAL_CONTRAST_LUMINANCE
        return Color.from_ansi(_WHITE_OF_256 if is_dark else _BLACK_OF_256)

    def hex_colours(self, style: int) -> tuple[str, str]:
        """Return a style's foreground and background as "#rrggbb", for a saved picture."""
        return _hex_colours(self, style)


@cache
def _hex_colours(palette: Palette, style: int) -> tuple[str, str]:
    """Return a style's foreground and background as "#rrggbb", swapped if the style is reversed."""
    ink, paper = (colour.get_truecolor().hex for colour in palette.colours(style))
    return (paper, ink) if style & s.REVERSE else (ink, paper)


@cache
def rich_style(palette: Palette, style: int) -> Style:
    """Convert a style to Rich's form. Without colour, warnings are bold and highlights are reversed."""
    if style & s.DIMMED and palette.depth == "none":
        return Style(dim=True)
    bold = bool(style & s.BOLD)
    underline = bool(style & s.UNDERLINE)
    reverse = bool(style & s.REVERSE)
    if palette.depth == "none":
        is_warning = (style & s.INK_BITS) == s.WARNING
        is_highlighted = s.paper_of(style) in _HIGHLIGHT_PAPERS
        return Style(bold=bold or is_warning, underline=underline, reverse=reverse or is_highlighted)
    ink, paper = palette.colours(style)
    return Style(color=ink, bgcolor=paper, bold=bold, underline=underline, reverse=reverse)
