"""What a map's symbols mean: the usual ones, and any that a legend names."""

import re
from collections.abc import Mapping

from tdlab.errors import InputError, quote, unknown
from tdlab.options import LARGEST_NUMBER, number, spell

MEANINGS = {"floor": ".", "wall": "#", "start": "S", "goal": "G", "hole": "H", "cliff": "C"}
LAKE = set("SFHG")
USUAL = {"": ".", "_": ".", ".": ".", "X": "#", "NONE": "#", "NULL": "#"} | {c: c for c in "SFHGC#"}
SPACE = "space"  # how a legend names a blank cell
_ENTRY = re.compile(r"[\s,;]*(\S+?)\s*[=:]\s*([-+−]?\d+,\d+(?=\s|$)|[^\s,;]+)")


def symbol_of(cell: str) -> str:
    """One spelling for each number."""
    value = number(cell)
    return cell.strip() if value is None else spell(value + 0.0)


def _reward(text: str) -> str | None:
    value = number(text)
    if value is None or abs(value) > LARGEST_NUMBER:
        return None
    return f"+{spell(value)}" if value > 0 else spell(value + 0.0)


class Legend:
    def __init__(self, named: Mapping[str, str] = {}) -> None:
        self.named = dict(named)
        self._cells = {symbol: MEANINGS.get(meaning) or _reward(meaning) for symbol, meaning in named.items()}
        self._cells = {symbol.upper(): cell for symbol, cell in self._cells.items()} | self._cells

    def __str__(self) -> str:
        return " ".join(f"{symbol or SPACE}={meaning}" for symbol, meaning in self.named.items())

    def names(self, symbol: str) -> bool:
        return symbol in self._cells or symbol.upper() in self._cells

    def cell(self, written: str) -> str | None:
        """As a Grid spells it, except that F stays F. None if it has no meaning."""
        symbol = symbol_of(written)
        named = self._cells.get(symbol) or self._cells.get(symbol.upper())
        return named or USUAL.get(symbol.upper()) or _reward(symbol)


def read_legend(text: str) -> Legend:
    """From `0=floor 1=wall P=start`."""
    named: dict[str, str] = {}
    rest = text.strip(" ,;")
    while rest:
        if not (entry := _ENTRY.match(rest)):
            raise InputError(f"A legend is written as '0=floor 1=wall', unlike {quote(rest.strip())}.")
        symbol = "" if entry[1].lower() == SPACE else symbol_of(entry[1])
        meaning, rest = entry[2].lower(), rest[entry.end() :]
        if meaning not in MEANINGS and _reward(meaning) is None:
            raise unknown("meaning in the legend:", meaning, MEANINGS, "A number is an end that pays it.")
        if named.setdefault(symbol, meaning) != meaning:
            raise InputError(f"The legend gives {quote(entry[1])} two meanings.")
    return Legend(named)
