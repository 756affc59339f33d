"""What each style looks like, for each depth of colour, dark and light."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np
from rich.color import Color, blend_rgb
from rich.style import Style

from tdlab.options import Option
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.glyphs import IN_ASCII, IN_COLOUR, IN_FEW_COLOURS, WITHOUT_COLOUR, with_clusters

Depth = Literal["full", "256", "16", "none"]
THEME = Option("theme", "dark", "", words=("dark", "light"))
RICH_DEPTHS: dict[Depth, Literal["truecolor", "256", "standard"]] = {
    "full": "truecolor",
    "256": "256",
    "16": "standard",
    "none": "standard",
}

# Colours are xterm's numbers. Each row is: dark, light, and both again in 16 colours.
_TEXT = (254, 233, 15, 0)
_COLOURS = {
    s.BACK: (233, 231, 0, 15),
    s.DIM: (249, 240, 7, 0),
    s.FAINT: (245, 243, 7, 8),
    s.LINE: (240, 249, 7, 8),
    s.BAR: (235, 255, 0, 15),
    s.TILE: (236, 254, 7, 8),
    s.END: (234, 255, 7, 8),
    s.BAND: (237, 253, 7, 8),
    s.TRUTH: (244, 247, 7, 8),
    s.AGENT: (231, 16, 15, 0),
    s.CREDIT: (171, 129, 13, 5),
    s.CREDIT_TEXT: (183, 91, 13, 5),
    s.REWARD: (221, 94, 11, 0),
    s.NEGATIVE: (210, 160, 9, 1),
    s.CHOSEN: (39, 26, 12, 4),
    s.WARNING: (208, 124, 9, 1),
    s.WALL: (246, 242, 7, 8),
    s.GOAL: (221, 220, 11, 11),
    s.HAZARD: (124, 160, 1, 1),
    s.DIM_WALL: (240, 247, 7, 8),
    s.DIM_GOAL: (94, 222, 3, 11),
    s.DIM_HAZARD: (52, 174, 1, 1),
    **dict(
        zip(
            s.SERIES,
            [
                (215, 130, 11, 1),
                (111, 25, 12, 4),
                (149, 22, 10, 2),
                (218, 125, 7, 8),
                (230, 58, 3, 0),
                (159, 24, 14, 6),
                (137, 88, 9, 9),
                (104, 55, 13, 5),
                (71, 28, 2, 10),
                (252, 238, 15, 0),
            ],
            strict=True,
        )
    ),
}
# Ramps away from zero, picked by hand for each depth: rounding a smooth one leaves few colours.
_RAMPS = {
    "teal": ((23, 30, 37, 44, 87), (195, 152, 116, 73, 37), (6, 14), (14, 6)),
    "salmon": ((95, 131, 167, 210), (224, 217, 210, 167, 131), (1, 9), (9, 1)),
    "violet": ((60, 98, 141, 183), (189, 183, 141, 98), (5, 13), (13, 5)),
    "grey": ((238, 240, 242, 244, 247, 250), (253, 251, 249, 247, 244, 241), (7,), (7,)),
}
_GREYS = {s.TILE, s.END, s.BAND, s.LINE, s.HEAT - 1, s.HEAT, s.HEAT + 1}
_GREYS |= {s.GLOW, s.GLOW + 1, s.GREY, s.GREY + 1, *s.TINTS}
TINT_STRENGTH = 0.22  # An error band is this much its curve's colour, and otherwise the background's.
_DARK_OF_16 = (0, 1, 4, 5, 8, 12)
_SMOOTH = {
    "teal": (
        ((48, 48, 48), (10, 140, 140), (120, 232, 226)),
        ((228, 228, 228), (110, 210, 205), (0, 122, 125)),
    ),
    "salmon": (
        ((48, 48, 48), (178, 88, 82), (255, 140, 125)),
        ((228, 228, 228), (248, 150, 138), (184, 48, 40)),
    ),
    "violet": (
        ((48, 48, 48), (132, 92, 184), (215, 175, 255)),
        ((228, 228, 228), (200, 160, 245), (122, 50, 200)),
    ),
    "grey": (
        ((48, 48, 48), (110, 110, 110), (190, 190, 190)),
        ((228, 228, 228), (175, 175, 175), (100, 100, 100)),
    ),
}
_PLAIN = {"»": ">", "÷": "/", "▸": ">", "◂": "<", "▲": "^", "▼": "v", "●": "*", "○": "o", "◆": "*", "┄": "."}
_PLAIN |= dict(zip("✗αβγδελπρΠΔΣ×−–…·•′±≈²←→↑↓", "XabgdelprPDS*--~.*'~~2<>^v", strict=True))
_PLAIN |= (
    dict.fromkeys("┌┐└┘├┤┬┴┼╭╮╰╯┛┗┻┓┏┳┫┣╋", "+")
    | dict.fromkeys("│┃▌▐╹╻", "|")
    | dict.fromkeys("╸╺", "=")
    | dict.fromkeys("▅▆▇█▀", "#")
)
_PLAIN |= {"─": "-", "━": "=", "▁": "_", "▂": "_", "▃": "=", "▄": "="}


class _Ascii(dict[int, str]):
    """A translation to ASCII, cell for cell."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if 0x2800 <= code <= 0x28FF:  # braille: is the ink high, low or both?
            high, low, dots = bool(code & 0x1B), bool(code & 0xE4), (code & 0xFF).bit_count()
            plain = "#" if dots > 5 else " .':"[2 * high + low]
        elif unicodedata.combining(character):
            plain = ""
        else:
            plain = _PLAIN.get(character) or unicodedata.normalize("NFKD", character)[0]
        self[code] = (
            plain if plain.isascii() else "??" if unicodedata.east_asian_width(character) in "WF" else "?"
        )
        return self[code]


ASCII = _Ascii()


def depth_of(environment: Mapping[str, str]) -> Depth:
    term = environment.get("TERM", "")
    if environment.get("NO_COLOR") or term in ("dumb", "vt100", "vt220"):
        return "none"
    if environment.get("COLORTERM", "").lower() in ("truecolor", "24bit") or "WT_SESSION" in environment:
        return "full"
    return "256" if any(word in term for word in ("256", "kitty", "alacritty", "ghostty", "foot")) else "16"


@cache
def luminance(colour: Color) -> float:
    channels = np.array(colour.get_truecolor().normalized)
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return float(linear @ (0.2126, 0.7152, 0.0722))


@dataclass(frozen=True)
class Palette:
    depth: Depth = "256"
    dark: bool = True
    ascii: bool = False

    @cached_property
    def _marks(self) -> dict[int, str]:
        marks = {"none": WITHOUT_COLOUR, "16": IN_FEW_COLOURS}.get(self.depth, IN_COLOUR)
        return marks | IN_ASCII if self.ascii and self.depth != "none" else marks

    def spell(self, cells: str) -> str:
        """A canvas's characters as this terminal should get them."""
        text = with_clusters(cells.translate(self._marks))
        return text.translate(ASCII) if self.ascii else text

    @property
    def _column(self) -> int:
        return (0 if self.dark else 1) + (2 if self.depth == "16" else 0)

    def colour(self, colour: int) -> Color:
        if colour in _COLOURS:
            return Color.from_ansi(_COLOURS[colour][self._column])
        if colour in s.TINTS:
            return self._tint(s.SERIES[s.TINTS.index(colour)])
        if colour >= s.GREY:
            ramp, level = "grey", colour - s.GREY
        elif colour >= s.GLOW:
            ramp, level = "violet", colour - s.GLOW
        else:
            ramp, level = "salmon" if colour < s.HEAT else "teal", abs(colour - s.HEAT)
        if self.depth == "full":
            stops = np.array(_SMOOTH[ramp][self._column]).T
            return Color.from_rgb(*(round(np.interp(level / s.LEVELS, (0, 0.5, 1), stop)) for stop in stops))
        if level < 2:
            return self.colour(s.TILE)
        steps = _RAMPS[ramp][self._column]
        return Color.from_ansi(steps[(level - 2) * len(steps) // (s.LEVELS - 1)])

    def _tint(self, colour: int) -> Color:
        """Return a faint version of a colour, or grey on a terminal that has no faint colours."""
        if self.depth != "full":
            return self.colour(s.BAND)
        background = self.colour(s.BACK).get_truecolor()
        return Color.from_triplet(blend_rgb(background, self.colour(colour).get_truecolor(), TINT_STRENGTH))

    def colours(self, style: int) -> tuple[Color, Color]:
        """Ink and paper. Plain text on coloured paper is black or white, whichever reads better."""
        ink, paper = style & s.INK_BITS, self.colour((style & s.PAPER_BITS) >> 8)
        if self.depth == "16" and (style & s.PAPER_BITS) >> 8 in _GREYS:
            paper = self.colour(s.BACK)  # many such terminals have no grey paper
        if ink != s.TEXT and self.colour(ink) != paper:
            return self.colour(ink), paper
        if paper in (self.colour(s.BACK), self.colour(s.BAR)):
            return Color.from_ansi(_TEXT[self._column]), paper
        if self.depth == "16":
            return Color.from_ansi(15 if paper.number in _DARK_OF_16 else 0), paper
        return Color.from_ansi(16 if luminance(paper) > 0.179 else 231), paper

    def hex_colours(self, style: int) -> tuple[str, str]:
        """Ink and paper, for a picture."""
        return _hex_colours(self, style)


@cache
def _hex_colours(palette: Palette, style: int) -> tuple[str, str]:
    ink, paper = (colour.get_truecolor().hex for colour in palette.colours(style))
    return (paper, ink) if style & s.REVERSE else (ink, paper)


@cache
def rich_style(palette: Palette, style: int) -> Style:
    bold, underline, reverse = (bool(style & bit) for bit in (s.BOLD, s.UNDERLINE, s.REVERSE))
    if palette.depth == "none":
        stands_out = (style & s.PAPER_BITS) >> 8 in (s.AGENT, s.CHOSEN, s.CREDIT, s.WARNING)
        return Style(
            bold=bold or style & s.INK_BITS == s.WARNING, underline=underline, reverse=reverse or stands_out
        )
    ink, paper = palette.colours(style)
    return Style(color=ink, bgcolor=paper, bold=bold, underline=underline, reverse=reverse)
