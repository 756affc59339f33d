"""Writes numbers as the screen shows them: with no zero before the point, and no wider than their place."""

import math
from functools import lru_cache

from tdlab.options import Value, number, spell

NOTHING = 1e-12  # A difference this small is only left over from rounding.
LARGEST_PLAIN = 1e7  # A number this large is written with a power of ten.
DIVERGED = 1e15  # An estimate this large is not worth writing.
ROUNDS_TO_A_THOUSAND = 950
ROUNDS_TO_A_HUNDRED = 99.95  # at three significant figures


def _without_leading_zero(text: str) -> str:
    if text.lstrip("+-").startswith("0."):
        return text.replace("0.", ".", 1)
    return text


def _scientific(value: float, decimals: int) -> str:
    """Write a number with a power of ten, as in `2.5e-4`."""
    digits, exponent = f"{value:.{decimals}e}".split("e")
    return f"{digits}e{int(exponent)}"


def fixed(value: float, places: int) -> str:
    """Write a number to this many places. It keeps its sign even if all its digits are zero."""
    return _without_leading_zero(f"{value if abs(value) >= NOTHING else 0:.{places}f}")


def rounded(value: float, places: int) -> float:
    """Round a number to this many places, or to one figure if that would leave nothing of it."""
    if abs(value) < NOTHING:
        return 0.0
    return round(value, places) or float(f"{value:.0e}")


def places_for(size: float, decimals: int) -> int:
    """Give a large number fewer than `decimals` places, so that it takes about as much room."""
    places_dropped = sum(size >= threshold for threshold in (10, 100, 10_000))
    return max(0, decimals - places_dropped)


def last_place(text: str) -> float:
    """Return what one unit of a written number's last digit is worth: .01 for both `.25` and `2.5e-1`."""
    if "/" in text:
        return 1.0
    digits, _, exponent = text.lower().partition("e")
    places = len(digits.replace(",", ".").partition(".")[2])
    return float(f"1e{int(number(exponent) or 0) - places}")


@lru_cache(maxsize=1 << 14)
def in_width(value: float, width: int, decimals: int) -> str:
    """Write a number in at most `width` characters, with as many of `decimals` places as fit.

    One that is too large is written in thousands, or with a power of ten, or at worst as `>>` or `<<`.
    """
    for places in range(decimals, -1, -1):
        text = fixed(value, places)
        if len(text) <= width:
            return text
    if abs(value) >= ROUNDS_TO_A_THOUSAND:
        for text in (f"{value / 1e3:.0f}k", _scientific(value, 0)):
            if len(text) <= width:
                return text
    overflow_mark = "<<" if value < 0 else ">>"
    return overflow_mark[:width]


def figure(value: float, decimals: int = 3, missing: str = "diverged") -> str:
    """Write an estimate to about `decimals` places, with a power of ten if it would round to nothing.

    Return `missing` for NaN, or for an estimate that has diverged.
    """
    size = abs(value)
    if math.isnan(size) or size >= DIVERGED:
        return missing
    if size >= LARGEST_PLAIN or 0 < size < 10.0**-decimals:
        return _scientific(value, 1)
    return fixed(value, places_for(size, decimals))


def significant(value: float, figures: int) -> str:
    """Write a number to this many significant figures, with a power of ten if it is very large or small."""
    text = f"{value:#.{figures}g}"
    if "e" in text:
        return _scientific(value, figures - 1)
    return _without_leading_zero(text.removesuffix("."))


def with_figures(value: float, places: int) -> str:
    """Write a number to about this many places, or to `places - 1` significant figures if that says more."""
    size = abs(value)
    if size < NOTHING:
        return figure(0.0, places)
    if size < 0.01 or LARGEST_PLAIN <= size < math.inf:
        return significant(value, places - 1)
    return figure(value, places)


@lru_cache(maxsize=1024)
def brief(value: float, sign: bool = False) -> str:
    """Write a reward, a weight or an axis label with no trailing zeros. `sign` puts + before a gain."""
    if not math.isfinite(value):
        return "?"
    text = f"{value:.0f}" if 1000 <= abs(value) < LARGEST_PLAIN else f"{value:z.4g}"
    if "e" in text:
        text = _scientific(value, 1).replace(".0e", "e")
    prefix = "+" if sign and value > 0 else ""
    return prefix + _without_leading_zero(text)


def statistic(value: float) -> str:
    """Write a mean, a variance or an error to three significant figures."""
    if not math.isfinite(value):
        return "none"
    size = abs(value)
    if size <= 1e-14:
        return "0"
    if not 1e-3 <= size < 1e6:
        return _scientific(value, 1)
    if size >= ROUNDS_TO_A_HUNDRED:
        return f"{value:.0f}"
    return _without_leading_zero(f"{value:#.3g}")


def in_prose(value: float) -> str:
    """Write a number for a sentence: an integer in full, and any other to at most three figures."""
    if isinstance(value, int):
        return f"{value:,}"
    text = statistic(value)
    if "." in text and "e" not in text:
        return text.rstrip("0").rstrip(".")
    return text


@lru_cache(maxsize=256, typed=True)
def setting(value: Value) -> str:
    """Write an option's value, without the rounding error that tuning it may have left."""
    if not isinstance(value, float):
        return str(value)
    if value == 0:
        return _without_leading_zero(spell(0.0))  # It may be -0.0.
    return _without_leading_zero(spell(round(value, 6) or value))


def count(value: float) -> str:
    """Write a number of episodes or steps for an axis, as in `5000`, `20k` or `1.5M`."""
    if abs(value) >= 1e9:
        return brief(value / 1e9) + "G"
    if abs(value) >= 1e6:
        return brief(value / 1e6) + "M"
    if abs(value) >= 10_000:
        return brief(value / 1e3) + "k"
    return brief(value)
