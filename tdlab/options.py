"""Named settings with a range: a world's options and a method's parameters."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from tdlab.errors import InputError, quote, unknown

Value = float | int | str
LARGEST_NUMBER = 1e9


@lru_cache(maxsize=1024)
def number(text: str) -> float | None:
    """A finite number as people type it (0.5, ½ as 1/2, 0,5, a typeset minus), or None."""
    top, slash, bottom = text.replace("−", "-").replace("–", "-").replace(",", ".").partition("/")
    try:
        value = float(top) / float(bottom) if slash else float(top)
    except ValueError, ZeroDivisionError:
        return None
    return value if math.isfinite(value) and "_" not in text else None


def spell(value: Value) -> str:
    """The shortest text that reads back as exactly this value."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Option:
    """A number between `low` and `high`, or one of `words`, or either."""

    name: str
    default: Value
    meaning: str
    low: float | None = None
    high: float = LARGEST_NUMBER
    whole: bool = False
    words: tuple[str, ...] = ()
    symbol: str = ""

    @property
    def allowed(self) -> str:
        forms = list(self.words)
        if self.low == -LARGEST_NUMBER:
            forms.insert(0, "a number (within ±1e9)")
        elif self.low is not None:
            kind = "a whole number" if self.whole else "a number"
            forms.insert(0, f"{kind} from {self.low:,.0f} to {self.high:,.0f}")
        return " or ".join(forms) or "text"

    def read(self, given: object) -> Value:
        text = str(given).strip()
        if self.low is None and not self.words:
            return text
        if text.lower() in self.words:
            return text.lower()
        # To a count, a comma can only be a thousands separator.
        grouped = self.whole and all(len(group) == 3 for group in text.split(",")[1:])
        value = number(text.replace(",", "").replace("_", "") if grouped else text)
        if value is not None and self.low is not None and self.low <= value <= self.high:
            if not self.whole:
                return value + 0.0
            if value.is_integer():
                return int(value)
        raise InputError(f"{self.name} must be {self.allowed}, not {quote(text)}.")


def assignments(texts: Iterable[str]) -> dict[str, str]:
    """`KEY=VALUE` texts as a dictionary."""
    found = {}
    for text in filter(str.strip, texts):
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"Expected KEY=VALUE, not {quote(text)}.")
        found[key.strip()] = value.strip()
    return found


def read_options(owner: str, options: Iterable[Option], given: Mapping[str, object]) -> dict[str, Value]:
    """Every option's value: the one given, checked, or else its default."""
    known = {option.name: option for option in options}
    values = {name: option.default for name, option in known.items()}
    for key, value in given.items():
        if key.lower() not in known:
            raise unknown(f"option of {owner}:", key, known)
        values[key.lower()] = known[key.lower()].read(value)
    return values
