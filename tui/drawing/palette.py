"""What each style looks like, for each depth of colour, dark and light."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np
from rich.color import Color
from rich.style import Style

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import NO_SHADES

Depth = Literal["full", "256", "16", "none"]

# Colours are xterm's numbers. Each row is: dark, light, and both again in 16 colours.
_INKS = {
    s.TEXT: (254, 233, 15, 0),
    s.DIM: (248, 240, 7, 8),
    s.LINE: (240, 249, 7, 8),
    s.KEY: (222, 19, 11, 4),
    s.BAD: (210, 160, 9, 1),
    **dict(
        zip(
            s.SERIES,
            [
                (114, 22, 10, 2),
                (213, 127, 13, 5),
                (87, 25, 14, 4),
                (227, 94, 11, 1),
                (210, 160, 9, 6),
                (111, 55, 12, 3),
                (215, 58, 3, 8),
                (158, 23, 2, 0),
                (183, 89, 5, 9),
                (252, 238, 7, 12),
            ],
            strict=True,
        )
    ),
}
_PAPERS = {
    s.BACK: (233, 231, 0, 15),
    s.FLOOR: (235, 255, 0, 15),
    s.WALL: (239, 248, 7, 7),
    s.BAR: (236, 254, 0, 15),
    s.AGENT: (231, 16, 15, 0),
    s.PRIZE: (22, 157, 2, 10),
    s.PERIL: (52, 217, 1, 9),
    s.CHOSEN: (48, 48, 10, 10),
}
# Ramps away from zero, picked by hand for each depth: rounding a smooth one leaves few colours.
_WARM = ((94, 130, 166, 208, 214, 220), (230, 223, 222, 215, 214, 208), (3, 11), (11, 3))
_COOL = ((17, 18, 25, 26, 33, 75), (195, 153, 117, 111, 75, 33), (4, 12), (14, 12))
_GLOW = ((53, 54, 91, 127, 170, 213), (225, 219, 183, 177, 171, 165), (5, 13), (13, 5))
_SMOOTH: dict[object, tuple[tuple[tuple[int, ...], ...], ...]] = {
    _WARM: (
        ((48, 42, 36), (170, 90, 16), (255, 176, 48)),
        ((246, 240, 230), (253, 200, 130), (240, 130, 20)),
    ),
    _COOL: (
        ((36, 42, 52), (28, 88, 170), (104, 180, 255)),
        ((232, 239, 246), (150, 196, 240), (50, 130, 230)),
    ),
    _GLOW: (
        ((46, 36, 50), (135, 50, 160), (245, 140, 255)),
        ((244, 234, 246), (222, 170, 235), (190, 80, 220)),
    ),
}
_SHADES = "==----" + ".:+*%#"  # from most negative to most positive

_PLAIN = {"»": ">", "√": "v"} | dict(
    zip(
        "αγδελπΔΣ×−–…·′─│┌┐└┘├┤┬┴┼╭╮╰╯▸◂▴▾←→↑↓±≈²▔▁▎▊▌▐█▂▃▄▅▆▇▀╱",
        "agdelpDS*--~.'-|+++++++++++++><^v<>^v+~2-_||||#######/",
        strict=False,
    )
)


class _Ascii(dict[int, str]):
    """A translation to ASCII, cell for cell."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if 0x2800 <= code <= 0x28FF:  # braille: is the ink high, low or both?
            high, low, dots = bool(code & 0x1B), bool(code & 0xE4), (code & 0xFF).bit_count()
            plain = "#" if dots > 5 else " .':"[2 * high + low]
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
    def _shades(self) -> dict[int, str]:
        if self.depth in ("full", "256"):
            return NO_SHADES
        levels = [level for level in range(-s.LEVELS, s.LEVELS + 1) if level]
        marks = {s.SHADE + level: _SHADES[i * len(_SHADES) // len(levels)] for i, level in enumerate(levels)}
        return NO_SHADES | marks

    def spell(self, cells: str) -> str:
        """A canvas's characters as this terminal should get them."""
        text = cells.translate(self._shades)
        return text.translate(ASCII) if self.ascii else text

    def colours(self, style: int) -> tuple[Color, Color]:
        """Ink and paper. On coloured paper the ink is black or white, whichever reads better."""
        column = (not self.dark) + 2 * (self.depth == "16")
        ink, paper = Color.from_ansi(_INKS[style & s.INK_BITS][column]), style & s.PAPER_BITS
        if paper == s.SOLID:
            behind = ink
        elif paper in _PAPERS:
            behind = Color.from_ansi(_PAPERS[paper][column])
        else:
            level = (paper - (s.GLOW if paper >= s.GLOW else s.HEAT)) >> 8
            behind = self._heat(
                _GLOW if paper >= s.GLOW else _WARM if level > 0 else _COOL, abs(level), column
            )
        if paper == s.WALL:
            ink = Color.from_ansi((244, 243, 0, 0)[column])
        elif paper not in (s.BACK, s.FLOOR, s.BAR):
            black, white = (0, 15) if self.depth == "16" else (16, 231)
            ink = Color.from_ansi(black if luminance(behind) > 0.179 else white)
        return ink, behind

    def _heat(self, ramp: tuple[tuple[int, ...], ...], level: int, column: int) -> Color:
        if level == 0:
            return Color.from_ansi(_PAPERS[s.FLOOR][column])
        if self.depth == "full":
            stops = np.array(_SMOOTH[ramp][column])
            return Color.from_rgb(
                *(round(np.interp(level / s.LEVELS, (0, 0.5, 1), stops[:, i])) for i in range(3))
            )
        steps = ramp[column]
        return Color.from_ansi(steps[(level - 1) * len(steps) // s.LEVELS])

    def attributes(self, style: int) -> dict[str, bool]:
        stands_out = self.depth == "none" and style & s.PAPER_BITS in (s.AGENT, s.CHOSEN, s.SOLID)
        return {
            "bold": bool(style & s.BOLD) or (self.depth == "none" and style & s.INK_BITS in (s.KEY, s.BAD)),
            "underline": bool(style & s.UNDERLINE),
            "reverse": bool(style & s.REVERSE) or stands_out,
        }


@cache
def rich_style(palette: Palette, style: int) -> Style:
    ink, paper = (None, None) if palette.depth == "none" else palette.colours(style)
    on = palette.attributes(style)
    return Style(color=ink, bgcolor=paper, bold=on["bold"], underline=on["underline"], reverse=on["reverse"])
