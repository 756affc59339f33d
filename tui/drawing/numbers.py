"""Numbers as the screen writes them: no leading zero, and never wider than their place."""

import math
from functools import lru_cache

from tdlab.options import Value, spell

NOTHING = 1e-12  # a difference this small is only rounding


def _lean(text: str) -> str:
    if not text.strip("-+0."):
        text = text.lstrip("-+")
    sign, digits = (text[0], text[1:]) if text[0] in "+-" else ("", text)
    return sign + (digits[1:] if digits.startswith("0.") else digits)


def _power(value: float, decimals: int) -> str:
    digits, exponent = f"{value:.{decimals}e}".split("e")
    return f"{digits}e{int(exponent)}"


@lru_cache(maxsize=1 << 14)
def in_width(value: float, width: int, decimals: int) -> str:
    """With as many of `decimals` as fit, or else in thousands, or else as an arrow."""
    for places in range(decimals, -1, -1):
        if len(text := _lean(f"{value:.{places}f}")) <= width:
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
    spared = sum(size >= power for power in (10, 100, 10_000))
    return _lean(f"{value:.{max(0, decimals - spared)}f}")


@lru_cache(maxsize=1024)
def brief(value: float, sign: bool = False) -> str:
    """A reward, a weight or a tick, without trailing zeros."""
    if not math.isfinite(value):
        return "?"
    text = f"{value:.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.4g}"
    text = _lean(text) if "e" not in text else _power(value, 1).replace(".0e", "e")
    return "+" + text if sign and value > 0 else text


def statistic(value: float) -> str:
    """Three significant figures."""
    if not math.isfinite(value):
        return "none"
    if value and not 1e-3 <= abs(value) < 1e6:
        return _power(value, 1) if abs(value) > 1e-14 else "0"
    return _lean(f"{value:.0f}" if abs(value) >= 99.95 or not value else f"{value:#.3g}")


def in_prose(value: float) -> str:
    """For a sentence: whole numbers as they are, and others to three figures."""
    if isinstance(value, int):
        return f"{value:,}"
    text = statistic(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


@lru_cache(maxsize=256, typed=True)
def setting(value: Value) -> str:
    return _lean(spell(round(value, 6) or value)) if isinstance(value, float) else str(value)


def count(value: float) -> str:
    """A tick on an axis of episodes or steps."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size * (10 if suffix == "k" else 1):
            return brief(value / size) + suffix
    return brief(value)
