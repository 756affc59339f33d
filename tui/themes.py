"""Themes that give Textual's own widgets, in the dialogs, the colours of the palette."""

from dataclasses import replace

from textual.theme import BUILTIN_THEMES, Theme

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.palette import Palette


def theme_for(palette: Palette) -> Theme:
    if palette.depth in ("16", "none"):
        return _ansi_theme(palette.dark)

    def hex_colour(meaning: int) -> str:
        return palette.colour(meaning).get_truecolor().hex

    text_colour = palette.colours(s.TEXT)[0]
    return Theme(
        name=_theme_name(palette.dark),
        dark=palette.dark,
        primary=hex_colour(s.CHOSEN),
        secondary=hex_colour(s.DIM),
        error=hex_colour(s.WARNING),
        foreground=text_colour.get_truecolor().hex,
        background=hex_colour(s.BACK),
        surface=hex_colour(s.BAR),
        panel=hex_colour(s.BACK),
    )


def _ansi_theme(is_dark: bool) -> Theme:
    """Return a theme that uses only the 16 colours that every terminal has."""
    background = "ansi_black" if is_dark else "ansi_bright_white"
    base = BUILTIN_THEMES["ansi-dark" if is_dark else "ansi-light"]
    return replace(
        base,
        name=_theme_name(is_dark),
        foreground="ansi_bright_white" if is_dark else "ansi_black",
        background=background,
        primary="ansi_bright_blue" if is_dark else "ansi_blue",
        # In such a theme, Textual makes these two transparent unless they are given as variables.
        variables=base.variables | {"surface": background, "panel": background},
    )


def _theme_name(is_dark: bool) -> str:
    return "tdlab-dark" if is_dark else "tdlab-light"
