"""Textual's own widgets, in the palette's colours."""

from dataclasses import replace

from textual.theme import BUILTIN_THEMES, Theme

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.palette import Palette


def theme_for(palette: Palette) -> Theme:
    shade = "dark" if palette.dark else "light"
    if palette.depth in ("16", "none"):
        ink, paper = (
            ("ansi_bright_white", "ansi_black") if palette.dark else ("ansi_black", "ansi_bright_white")
        )
        return replace(
            BUILTIN_THEMES[f"ansi-{shade}"],
            name=f"tdlab-{shade}",
            foreground=ink,
            background=paper,
            surface=paper,
            panel=paper,
            primary="ansi_bright_blue" if palette.dark else "ansi_blue",
        )

    def colour(meaning: int) -> str:
        return palette.colour(meaning).get_truecolor().hex

    return Theme(
        name=f"tdlab-{shade}",
        dark=palette.dark,
        primary=colour(s.CHOSEN),
        secondary=colour(s.DIM),
        error=colour(s.WARNING),
        foreground=palette.colours(s.TEXT)[0].get_truecolor().hex,
        background=colour(s.BACK),
        surface=colour(s.BAR),
        panel=colour(s.BACK),
    )
