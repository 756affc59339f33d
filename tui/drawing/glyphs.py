"""Text as cells: exactly one character for each cell that it takes."""

import re
import textwrap
import unicodedata
from functools import lru_cache

from rich.cells import cell_len, get_character_cell_size

from tdlab.tui.drawing import styles as s

COVERED = 0  # the second cell of a wide character
NARROW = re.compile(r"[ -~¡-¬®-˿Α-ω…•′−←-↕─-▟▲▼▸◂◆○●⠀-⣿\ue000-\ue107]*")
_LEVELS = range(-s.LEVELS, s.LEVELS + 1)
_SHADES = "====------- " + " " + " ..::++**###"  # from most negative to most positive


def _table(marks: str, shades: dict[int, str]) -> dict[int, str]:
    cues = s.FOOT, s.UPDATED, s.PLANNED, s.BORROWED, s.STIPPLE, s.TRUTH_BAR, s.UPDATED_INSIDE, s.SOLID
    return {ord(cue): mark for cue, mark in zip(cues, marks, strict=True)} | shades


_BLANK = {s.SHADE + level: " " for level in _LEVELS} | {COVERED: ""}
_SHADED = {first + level: _SHADES[level + s.LEVELS] for first in (s.SHADE, s.BLOCK) for level in _LEVELS}
IN_COLOUR = _table("▀▀┄▀ █▃ ", _BLANK | {s.BLOCK + level: "▆" for level in _LEVELS})
IN_FEW_COLOURS = IN_COLOUR | _table(
    "─▀┄▀·█▃ ", {s.SHADE + level: _SHADED[s.SHADE + level] for level in _LEVELS}
)
IN_ASCII = _table("-=:~.|=#", {s.BLOCK + level: "#" for level in _LEVELS})
WITHOUT_COLOUR = _table("─━┄~·│▃█", _BLANK | _SHADED | {s.BLOCK + level: "·" for level in (-1, 0, 1)})

# A letter with marks that have no composed form, such as x̄, stands in its cell as one private character.
FIRST_CLUSTER, MAX_CLUSTERS, MAX_MARKS = 0xF0000, 60_000, 4
CLUSTERS: dict[int, str] = {}
_CLUSTER_CODES: dict[str, int] = {}


def with_clusters(cells: str) -> str:
    return cells.translate(CLUSTERS) if CLUSTERS else cells


def _cluster(text: str) -> str:
    if len(text) == 1 or (text not in _CLUSTER_CODES and len(CLUSTERS) == MAX_CLUSTERS):
        return text[0]
    code = _CLUSTER_CODES.setdefault(text, FIRST_CLUSTER + len(CLUSTERS))
    CLUSTERS[code] = text
    return chr(code)


def harmless(text: str) -> str:
    """Text with nothing in it that a terminal would obey."""
    return "".join(c if c.isprintable() else "?" for c in unicodedata.normalize("NFC", text))


@lru_cache(maxsize=4096)
def spaced(text: str) -> str:
    """Harmless text with exactly one character for each cell that it takes."""
    if NARROW.fullmatch(text):
        return text
    letters: list[str] = []
    for character in harmless(text):
        if get_character_cell_size(character):
            letters.append(character)
        elif (
            letters
            and len(letters[-1]) <= MAX_MARKS
            and unicodedata.category(character) in ("Mn", "Mc", "Me")
        ):
            letters[-1] += character
    return "".join(
        _cluster(letter) + chr(COVERED) * (get_character_cell_size(letter[0]) - 1) for letter in letters
    )


@lru_cache(maxsize=4096)
def width_of(text: str) -> int:
    return len(spaced(text))


def clip(text: str, width: int) -> str:
    """Text shortened with an ellipsis, if need be, to `width` cells."""
    if len(cells := spaced(text)) <= max(width, 0):
        return text
    kept = cells[: max(width - 1, 0)]
    kept = kept[:-1] if cells[len(kept)] == chr(COVERED) else kept
    return with_clusters(kept.replace(chr(COVERED), "")) + "…" if width > 0 else ""


@lru_cache(maxsize=4096)
def centred(text: str, width: int) -> str:
    """Exactly `width` cells."""
    cells = spaced(
        text if len(text) <= width and text.isascii() else text[:width] if width < 3 else clip(text, width)
    )
    return (
        (" " * ((width - len(cells) + 1) // 2) + cells).ljust(width) if len(cells) <= width else " " * width
    )


@lru_cache(maxsize=4096)
def fitting(width: int, *choices: str) -> str:
    """The first wording that fits, or the last one clipped."""
    return next((text for text in choices if width_of(text) <= width), None) or clip(choices[-1], width)


def wrap(text: str, width: int) -> list[str]:
    narrowing = len(text) / max(cell_len(text), 1)  # for text in wide characters
    return textwrap.wrap(text, max(1, int(width * min(narrowing, 1) if text else 1)), break_on_hyphens=False)
