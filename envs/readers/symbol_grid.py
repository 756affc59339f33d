"""A map as a rectangle of symbols, and the checks of whether it makes sense under a legend."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from tdlab.envs.grid import MOVES, end_reward
from tdlab.envs.readers.layouts import MapRow
from tdlab.envs.readers.legends import FLOOR_CELLS, SPACE, Legend, normalise_symbol
from tdlab.envs.world import check_size
from tdlab.errors import InputError, at_line, quote, unknown
from tdlab.options import number

# Other people's maps often use these symbols. They are never assumed, but only guide what is offered.
CUSTOMARY_SYMBOLS = {
    "start": "P A @ R M I X 2 START AGENT",
    "goal": "E T F X . $ * R D B Z ! 3 9 🏁 GOAL END EXIT",
    "wall": "% W 1 -1 B + | - = * █ ■ ⬛ NAN WALL BLOCK",
    "floor": "0 - O ~ · ⬜ FLOOR EMPTY FREE OPEN",
    "hole": "O L T ! HOLE PIT TRAP LAVA",
}
_LEGEND_ADVICE = "Say what its symbols are, as in --legend '0=floor 1=wall P=start E=goal'."
_REWARD_ADVICE = "Mark a goal with G, or give each move a cost, as --set step=-1 does."
_MAX_REWARDS_OF_ZERO_OR_ONE = 2  # Any more 0s or 1s than this probably stand for floor or walls.

type Cells = list[list[str]]


class MapProblem(NamedTuple):
    """Why a map makes no sense, how to fix it, and the line that the message names, if it names one."""

    message: str
    advice: str = _LEGEND_ADVICE
    line: int | None = None


class SymbolGrid:
    """The symbols of a map, row by row, with the legend that the user gave for them."""

    def __init__(self, rows: list[MapRow], legend: Legend) -> None:
        self.legend = legend
        as_written = {symbol for row in rows for symbol in row.symbols}
        self.has_standard_spelling = "S" in as_written and all(
            legend.cell_for(symbol) == symbol for symbol in as_written
        )
        self._rows = [MapRow(row.line, list(map(normalise_symbol, row.symbols))) for row in rows]
        self.counts = Counter(symbol for row in self._rows for symbol in row.symbols)
        self.unrecognised = [symbol for symbol in self.counts if not legend.recognises(symbol)]

    @property
    def looks_like_map(self) -> bool:
        """Return whether most cells are recognised, or the rest are single characters or customary words."""
        unrecognised_count = sum(self.counts[symbol] for symbol in self.unrecognised)
        if unrecognised_count < self.counts.total() / 2:
            return True
        customary = " ".join(CUSTOMARY_SYMBOLS.values()).split()
        return all(len(symbol) == 1 or symbol.upper() in customary for symbol in self.unrecognised)

    @property
    def has_only_map_symbols(self) -> bool:
        """Return whether every symbol is recognised, and at least one is neither a number nor blank."""
        return not self.unrecognised and any(symbol and number(symbol) is None for symbol in self.counts)

    def check_shape(self) -> None:
        """Raise an error if the map is empty, too large, or not a rectangle."""
        if not self.counts:
            raise InputError("There is no map in it.")
        check_size(self.counts.total())
        widths = Counter(len(row.symbols) for row in self._rows)
        commonest_width, _ = widths.most_common(1)[0]
        for row in self._rows:
            if len(row.symbols) != commonest_width:
                message = f"this row has {len(row.symbols)} cells, but the others have {commonest_width}."
                raise at_line(row.line, message)

    def check_legend_for_typos(self) -> None:
        """Raise an error if the map has an unrecognised symbol while the legend defines an absent one.

        An absent symbol is otherwise allowed, because one legend may serve many maps.
        """
        if not self.unrecognised:
            return
        present = {symbol.upper() for symbol in self.counts}
        for symbol in self.legend.meanings:
            if symbol.upper() not in present:
                raise unknown("symbol in the legend:", symbol, [other or SPACE for other in self.counts])

    def has_floor(self, legend: Legend) -> bool:
        return any(legend.cell_for(symbol) in FLOOR_CELLS for symbol in self.counts)

    @property
    def has_start(self) -> bool:
        return any(self.legend.cell_for(symbol) == "S" for symbol in self.counts)

    def to_cells(self, legend: Legend) -> Cells:
        """Translate the symbols into standard cells. With no start or cliff, all floor becomes a start."""
        cell_of_symbol = {symbol: legend.cell_for(symbol) or "" for symbol in self.counts}
        has_start_or_cliff = any(cell in ("S", "C") for cell in cell_of_symbol.values())
        for symbol, cell in cell_of_symbol.items():
            if cell in FLOOR_CELLS:
                cell_of_symbol[symbol] = "." if has_start_or_cliff else "S"
        return [[cell_of_symbol[symbol] for symbol in row.symbols] for row in self._rows]

    def find_problem(
        self, legend: Legend, options: Mapping[str, object], needs_reward: bool = True
    ) -> MapProblem | None:
        """Return why the map makes no sense with this legend and these `--set` options, or else None."""
        for symbol in self.unrecognised:
            if not legend.recognises(symbol):
                line = self._first_line_with(symbol)
                return MapProblem(f"Line {line}: {quote(symbol)} is not a map symbol.", line=line)

        cells = self.to_cells(legend)
        if misread_number := self._number_misread_as_terminal(cells, legend):
            line = self._first_line_with(misread_number)
            message = (
                f"Line {line}: a number such as {misread_number} is an end, "
                "so most cells would be ends, and some could never be reached."
            )
            return MapProblem(message, line=line)

        cell_counts = count_cells(cells)
        if "S" not in cell_counts:
            line = self._rows[0].line
            return MapProblem(f"Lines {line}-{self._rows[-1].line}: the map has no start.", line=line)
        return self._find_reward_problem(cell_counts, legend, options) if needs_reward else None

    def _number_misread_as_terminal(self, cells: Cells, legend: Legend) -> str | None:
        """Return the commonest number, if the numbers seem to stand for floor and walls and not rewards.

        The signs are that most open cells would be terminal, and some of those could never be reached.
        """
        number_counts = Counter[str]()
        for symbol, count in self.counts.items():
            if number(symbol) is not None and not legend.defines(symbol):
                number_counts[symbol] = count
        has_many_zeros_or_ones = max(number_counts["0"], number_counts["1"]) > _MAX_REWARDS_OF_ZERO_OR_ONE
        if self.has_floor(legend) and not has_many_zeros_or_ones:
            return None

        cell_counts = count_cells(cells)
        terminal_count = count_terminal_cells(cell_counts)
        open_count = cell_counts.total() - cell_counts["#"]
        if terminal_count <= open_count / 2 or number_counts.total() < terminal_count / 2:
            return None
        if count_terminal_cells(count_reachable_cells(cells)) == terminal_count:
            return None
        commonest_number, _ = number_counts.most_common(1)[0]
        return commonest_number

    def _find_reward_problem(
        self, cell_counts: Counter[str], legend: Legend, options: Mapping[str, object]
    ) -> MapProblem | None:
        """Return a problem if there is nothing to learn, because no cell or move has a useful reward."""
        if "C" in cell_counts or any(end_reward(cell) for cell in cell_counts):
            return None
        moves_have_rewards = any(
            number(str(value)) for key, value in options.items() if key.lower() in ("step", "bump")
        )
        if not moves_have_rewards:
            return MapProblem("Nothing in it pays.", _REWARD_ADVICE)
        # With both kinds of floor and no terminal cell, F probably means "finish".
        has_both_floors = {legend.cell_for(symbol) for symbol in self.counts}.issuperset(FLOOR_CELLS)
        if has_both_floors and count_terminal_cells(cell_counts) == 0:
            return MapProblem("Nothing in it ends an episode.", _REWARD_ADVICE)
        return None

    def _first_line_with(self, symbol: str) -> int:
        return next(row.line for row in self._rows if symbol in row.symbols)


def count_cells(cells: Cells) -> Counter[str]:
    return Counter(cell for row in cells for cell in row)


def count_terminal_cells(cell_counts: Counter[str]) -> int:
    return sum(count for cell, count in cell_counts.items() if end_reward(cell) is not None)


def count_reachable_cells(cells: Cells) -> Counter[str]:
    """Count, by kind, the cells that an agent can step on or bump into by walking from a start."""
    height = len(cells)
    width = len(cells[0])
    frontier = [
        (row, column) for row in range(height) for column in range(width) if cells[row][column] == "S"
    ]
    reached = set(frontier)
    while frontier:
        from_row, from_column = frontier.pop()
        for down, right in MOVES:
            row = from_row + down
            column = from_column + right
            if 0 <= row < height and 0 <= column < width and (row, column) not in reached:
                reached.add((row, column))
                if cells[row][column] == ".":
                    frontier.append((row, column))
    return Counter(cells[row][column] for row, column in reached)
