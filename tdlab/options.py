"""Named settings and the values that they accept: a world's options and a method's parameters."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from tdlab.errors import InputError, quote, unknown

Value = float | int | str
LARGEST_NUMBER = 1e9


@lru_cache(maxsize=1024)
def number(text: str) -> float | None:
    """Parse a finite number as people type it, or return None if the text is not one.

    Fractions (1/2), decimal commas (0,5) and typeset minus signs are accepted.
    """
    if "_" in text:  # Python's `float` would read 1_0 as 10.
        return None
    normalised = text.replace("−", "-").replace("–", "-").replace(",", ".")
    numerator, slash, denominator = normalised.partition("/")
    try:
        value = float(numerator)
        if slash:
            value /= float(denominator)
    except ValueError, ZeroDivisionError:
        return None
    return value if math.isfinite(value) else None


def spell(value: Value) -> str:
    """Return the shortest text that reads back as exactly this value."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value)


@dataclass(frozen=True)
class Option:
    """A setting that accepts a number from `low` to `high`, or one of `words`.

    If `low` is None it accepts no number. If it has no `words` either, it accepts any text.
    """

    name: str
    default: Value
    meaning: str
    low: float | None = None
    high: float = LARGEST_NUMBER
    whole: bool = False  # Only whole numbers are accepted.
    words: tuple[str, ...] = ()
    symbol: str = ""  # The textbook's letter for it, such as α.

    @property
    def allowed(self) -> str:
        """A phrase for the accepted values, such as "a number from 0 to 1"."""
        alternatives = []
        if self.low == -LARGEST_NUMBER:
            alternatives.append("a number (within ±1e9)")
        elif self.low is not None:
            kind = "a whole number" if self.whole else "a number"
            alternatives.append(f"{kind} from {self.low:,.0f} to {self.high:,.0f}")
        alternatives.extend(self.words)
        return " or ".join(alternatives) or "text"

    def read(self, given: object) -> Value:
        """Convert what the user gave to a value of this option, or raise InputError if it is not accepted."""
        text = str(given).strip()
        if self.low is None and not self.words:
            return text
        if text.lower() in self.words:
            return text.lower()
        value = self._parse_number(text)
        if value is not None and self.low is not None and self.low <= value <= self.high:
            if not self.whole:
                return value + 0.0  # This turns -0.0 into 0.0.
            if value.is_integer():
                return int(value)
        raise InputError(f"{self.name} must be {self.allowed}, not {quote(text)}.")

    def _parse_number(self, text: str) -> float | None:
        """Parse a number. In a whole number, a comma before three digits is a thousands separator."""
        groups_after_commas = text.split(",")[1:]
        if self.whole and all(len(group) == 3 for group in groups_after_commas):
            text = text.replace(",", "").replace("_", "")
        return number(text)


def check_range(name: str, value: float, low: float = -LARGEST_NUMBER, high: float = LARGEST_NUMBER) -> None:
    """Raise InputError, which calls the value `name`, unless it is a number from `low` to `high`."""
    Option(name, default=0.0, meaning="", low=low, high=high).read(value)


def assignments(texts: Iterable[str]) -> dict[str, str]:
    """Parse texts of the form `KEY=VALUE` into a dictionary. Blank texts are skipped."""
    values = {}
    for text in texts:
        if not text.strip():
            continue
        key, equals_sign, value = text.partition("=")
        if not equals_sign:
            raise InputError(f"Expected KEY=VALUE, not {quote(text)}.")
        values[key.strip()] = value.strip()
    return values


def read_options(owner: str, options: Iterable[Option], given: Mapping[str, object]) -> dict[str, Value]:
    """Return every option's value by name: the one that is given, once checked, or else its default.

    `owner` is the name of the world or method, for the error about an option that it does not have.
    """
    options_by_name = {option.name: option for option in options}
    values = {name: option.default for name, option in options_by_name.items()}
    for key, value in given.items():
        name = key.lower()
        if name not in options_by_name:
            raise unknown(f"option of {owner}:", key, options_by_name)
        values[name] = options_by_name[name].read(value)
    return values
