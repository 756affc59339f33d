"""Numbers as the screen writes them: no leading zero, and never wider than their place."""

import math
from functools import lru_cache

from tdlab.options import Value, number, spell

NOTHING = 1e-12  # a difference this small is only rounding


def _lean(text: str) -> str:
    """Drop the zero before the point."""
    sign, digits = (text[0], text[1:]) if text[0] in "+-" else ("", text)
    return sign + (digits[1:] if digits.startswith("0.") else digits)


def _power(value: float, decimals: int) -> str:
    digits, exponent = f"{value:.{decimals}e}".split("e")
    return f"{digits}e{int(exponent)}"


def fixed(value: float, places: int) -> str:
    """Write a number to this many places. It keeps its sign even if all its digits are zero."""
    return _lean(f"{value if abs(value) >= NOTHING else 0:.{places}f}")


def rounded(value: float, places: int) -> float:
    """Round a number to this many places, or to one figure if that would leave nothing of it."""
    if abs(value) < NOTHING:
        return 0.0
    return round(value, places) or float(f"{value:.0e}")


def places_for(size: float, decimals: int) -> int:
    """Give a large number fewer than `decimals` places, so that it takes about as much room."""
    return max(0, decimals - sum(size >= power for power in (10, 100, 10_000)))


def last_place(text: str) -> float:
    """Return what one unit of a written number's last digit is worth: .01 for both `.25` and `2.5e-1`."""
    if "/" in text:
        return 1.0
    digits, _, exponent = text.lower().partition("e")
    places = len(digits.replace(",", ".").partition(".")[2])
    return float(f"1e{int(number(exponent) or 0) - places}")


@lru_cache(maxsize=1 << 14)
def in_width(value: float, width: int, decimals: int) -> str:
    """With as many of `decimals` as fit, or else in thousands, or else as an arrow."""
    for places in range(decimals, -1, -1):
        if len(text := fixed(value, places)) <= width:
            return text
    shorter = (f"{value / 1e3:.0f}k", _power(value, 0)) if abs(value) >= 950 else ()
    return next((text for text in shorter if len(text) <= width), ("<<" if value < 0 else ">>")[:width])


def figure(value: float, decimals: int = 3, missing: str = "diverged") -> str:
    """For a line of arithmetic: about three places, and a tiny number is not rounded to nothing."""
    size = abs(value)
    if not size < 1e15:
        return missing
    if size >= 1e7 or 0 < size < 10.0**-decimals:
        return _power(value, 1)
    return fixed(value, places_for(size, decimals))


def significant(value: float, figures: int) -> str:
    """Write a number to this many significant figures, with a power of ten if it is very large or small."""
    text = f"{value:#.{figures}g}"
    return _power(value, figures - 1) if "e" in text else _lean(text.removesuffix("."))


def with_figures(value: float, places: int) -> str:
    """Write a number to about this many places, or to `places - 1` significant figures if that says more."""
    if NOTHING <= abs(value) < 0.01 or 1e7 <= abs(value) < math.inf:
        return significant(value, places - 1)
    return figure(value if not abs(value) < NOTHING else 0.0, places)


@lru_cache(maxsize=1024)
def brief(value: float, sign: bool = False) -> str:
    """A reward, a weight or a tick, without trailing zeros."""
    if not math.isfinite(value):
        return "?"
    text = f"{value:.0f}" if 1000 <= abs(value) < 1e7 else f"{value:z.4g}"
    text = _lean(text) if "e" not in text else _power(value, 1).replace(".0e", "e")
    return "+" + text if sign and value > 0 else text


def statistic(value: float) -> str:
    """Three significant figures."""
    if not math.isfinite(value):
        return "none"
    if value and not 1e-3 <= abs(value) < 1e6:
        return _power(value, 1) if abs(value) > 1e-14 else "0"
    return _lean(f"{value:z.0f}" if abs(value) >= 99.95 or not value else f"{value:#.3g}")


def in_prose(value: float) -> str:
    """For a sentence: whole numbers as they are, and others to three figures."""
    if isinstance(value, int):
        return f"{value:,}"
    text = statistic(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


@lru_cache(maxsize=256, typed=True)
def setting(value: Value) -> str:
    return _lean(spell(round(value, 6) or value or 0.0)) if isinstance(value, float) else str(value)


def count(value: float) -> str:
    """A tick on an axis of episodes or steps."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size * (10 if suffix == "k" else 1):
            return brief(value / size) + suffix
    return brief(value)
