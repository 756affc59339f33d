"""What a map's symbols mean, by default or according to the user's legend.

A *symbol* is what the file has, such as `%` or `1`. A *cell* is the standard spelling of its meaning: one of
`.`, `#`, `S`, `G`, `H` and `C`, or the reward of a terminal state. FrozenLake's `F` is a second floor cell.
"""

import re
from collections.abc import Mapping

from tdlab.errors import InputError, quote, unknown
from tdlab.options import LARGEST_NUMBER, number, spell

FLOOR_CELLS = (".", "F")
FROZEN_LAKE_SYMBOLS = frozenset("SFHG")
SPACE = "space"  # This is how a legend refers to a blank symbol.

_CELL_OF_MEANING = {"floor": ".", "wall": "#", "start": "S", "goal": "G", "hole": "H", "cliff": "C"}
_CELL_OF_STANDARD_SYMBOL = {
    **{symbol: symbol for symbol in "SFHGC#."},
    **dict.fromkeys(["", "_"], "."),
    **dict.fromkeys(["X", "NONE", "NULL"], "#"),
}
_LEGEND_ENTRY = re.compile(r"[\s,;]*(\S+?)\s*[=:]\s*([-+−]?\d+,\d+(?=\s|$)|[^\s,;]+)")


def normalise_symbol(text: str) -> str:
    """Strip a symbol of spaces, and give each number one spelling, so that `+1` and `1.0` are both `1`."""
    value = number(text)
    if value is None:
        return text.strip()
    return spell(value + 0.0)  # Adding 0.0 turns -0.0 into 0.0.


def _reward_cell(text: str) -> str | None:
    """Return the cell for a terminal state with this reward, or None if the text is not a valid reward."""
    value = number(text)
    if value is None or abs(value) > LARGEST_NUMBER:
        return None
    sign = "+" if value > 0 else ""
    return sign + normalise_symbol(text)


class Legend:
    """The meanings that the user gave to symbols, such as `{"1": "wall"}`, on top of the standard ones."""

    def __init__(self, meanings: Mapping[str, str] = {}) -> None:
        self.meanings = dict(meanings)
        cells = {
            symbol: _CELL_OF_MEANING.get(meaning) or _reward_cell(meaning)
            for symbol, meaning in meanings.items()
        }
        # A symbol matches in either case, unless the legend gives each case its own meaning.
        self._cells = {symbol.upper(): cell for symbol, cell in cells.items()} | cells

    def __str__(self) -> str:
        return " ".join(f"{symbol or SPACE}={meaning}" for symbol, meaning in self.meanings.items())

    def defines(self, symbol: str) -> bool:
        """Return whether the user gave this symbol a meaning."""
        return symbol in self._cells or symbol.upper() in self._cells

    def cell_for(self, text: str) -> str | None:
        """Return the standard cell that a symbol stands for, or None if it has no meaning."""
        symbol = normalise_symbol(text)
        users_cell = self._cells.get(symbol) or self._cells.get(symbol.upper())
        return users_cell or _CELL_OF_STANDARD_SYMBOL.get(symbol.upper()) or _reward_cell(symbol)

    def recognises(self, text: str) -> bool:
        """Return whether a symbol has any meaning, whether the user's or a standard one."""
        return self.cell_for(text) is not None


def parse_legend(text: str) -> Legend:
    """Parse the value of `--legend`, such as `0=floor 1=wall P=start`."""
    meanings: dict[str, str] = {}
    remaining = text.strip(" ,;")
    while remaining:
        entry = _LEGEND_ENTRY.match(remaining)
        if not entry:
            raise InputError(f"A legend is written as '0=floor 1=wall', unlike {quote(remaining.strip())}.")
        symbol = "" if entry[1].lower() == SPACE else normalise_symbol(entry[1])
        meaning = entry[2].lower()
        if meaning not in _CELL_OF_MEANING and _reward_cell(meaning) is None:
            raise unknown(
                "meaning in the legend:",
                meaning,
                _CELL_OF_MEANING,
                "A number means a terminal state with that reward.",
            )
        if symbol in meanings and meanings[symbol] != meaning:
            raise InputError(f"The legend gives {quote(entry[1])} two meanings.")
        meanings[symbol] = meaning
        remaining = remaining[entry.end() :]
    return Legend(meanings)
