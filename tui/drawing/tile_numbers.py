"""Writing numbers in the few columns that a tile has."""

import math
import re
from functools import lru_cache

from tdlab.envs.world import Floats
from tdlab.tui.drawing.numbers import in_width

MOST_DECIMALS = 3


def digits_needed(scale: float) -> int:
    """Return the width of the narrowest tile that can usefully show numbers up to this size."""
    return 3 if 0.3 <= scale < 100 else 4


@lru_cache(maxsize=4096)
def tile_number(value: float, width: int, decimals: int, missing: str = "?") -> str:
    """Return a number in at most `width` characters. Only zero is written as 0, and NaN is `missing`."""
    if math.isnan(value):
        return missing
    if value == 0:
        return "0"
    if abs(value) < 0.95:
        decimals = max(decimals, 1)
    return in_width(value, width, decimals)


def number_texts(values: Floats, width: int, scale: float, missing: str = "", finer: int = 0) -> list[str]:
    """Return each value in exactly `width` characters, with the decimal points aligned.

    `scale` is the size of the largest values, and `finer` asks for more decimals than a screen needs.
    """
    if scale > 1:
        whole_digits = len(str(int(scale * 0.99)))
        decimals = max(0, 3 - whole_digits) + finer
        room_for_decimals = width - whole_digits - (2 if width > 3 else 1)
    else:
        whole_digits = 0
        leading_zeros = max(0, min(2, -math.floor(math.log10(scale * 3))))
        decimals = 2 + leading_zeros + finer
        if not finer and width >= decimals + 6:
            decimals += 1
        room_for_decimals = width - 1
    decimals = max(0, min(decimals, room_for_decimals))

    longest = min(width, whole_digits + decimals + 2)  # This allows for a sign and a point.
    right_edge = width - (width - longest) // 2
    if len(missing) > width:
        missing = "?"
    # One object stands for every NaN, because the cache finds a NaN only by its identity.
    numbers = [math.nan if math.isnan(value) else value for value in values.tolist()]
    return [_aligned_number(number, width, decimals, missing, right_edge) for number in numbers]


def without_false_zero(text: str, value: float) -> str:
    """Return a tile's text, unless rounding has made it look like zero, as in `-.00`.

    Then the value gets as many decimals as the tile holds, or is written `≈0` if those are still too few.
    """
    if not _is_rounded_away(text):
        return text
    width = len(text)
    finer = tile_number(value, width, min(width - 1, MOST_DECIMALS))
    if _is_rounded_away(finer):
        finer = "≈0"
    return finer.rjust(len(text.rstrip())).ljust(width)


@lru_cache(maxsize=4096)
def _is_rounded_away(text: str) -> bool:
    return bool(re.fullmatch(r" *-?\.0+ *", text))


@lru_cache(maxsize=4096)
def _aligned_number(value: float, width: int, decimals: int, missing: str, right_edge: int) -> str:
    return tile_number(value, width, decimals, missing).rjust(right_edge).ljust(width)
