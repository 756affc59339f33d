"""Helpers for writing messages in English."""


def plural(number: int, noun: str) -> str:
    """Return a number with its noun in the singular or the plural, as in "1 step" or "1,200 steps"."""
    suffix = "" if number == 1 else "s"
    return f"{number:,} {noun}{suffix}"
