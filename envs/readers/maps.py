"""The readings of a map: as it is written if that makes sense, and else under the legends that would."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice, product

from tdlab.envs.description import Grid
from tdlab.envs.grid import MOVES, end_reward, text_of
from tdlab.envs.readers.layouts import Line, map_lines
from tdlab.envs.readers.legends import LAKE, SPACE, Legend, read_legend, symbol_of
from tdlab.envs.readers.readings import Hints, Reading
from tdlab.envs.world import check_size
from tdlab.errors import InputError, at_line, quote, unknown
from tdlab.options import number
from tdlab.words import plural

MAX_MAP_TEXT = 1_000_000
MAX_GUESSED, MAX_TRIED, MAX_OFFERED = 6, 60, 3
# The symbols that other people's maps use for each meaning. These only rank the legends that are offered.
CUSTOMARY = {
    "start": "P A @ R M I X 2 START AGENT",
    "goal": "E T F X . $ * R D B Z ! 3 9 🏁 GOAL END EXIT",
    "wall": "% W 1 -1 B + | - = * █ ■ ⬛ NAN WALL BLOCK",
    "floor": "0 - O ~ · ⬜ FLOOR EMPTY FREE OPEN",
    "hole": "O L T ! HOLE PIT TRAP LAVA",
}
Cells = list[list[str]]


class Map:
    """A rectangle of symbols, and what can be made of it."""

    def __init__(self, text: str, hints: Hints, first_line: int = 1) -> None:
        if len(text) > MAX_MAP_TEXT:
            raise InputError(f"It has {len(text):,} characters; the limit for a map is {MAX_MAP_TEXT:,}.")
        self.legend, self._options = read_legend(hints.legend), hints.options
        lines = map_lines(text, self.legend, first_line)
        written = {cell for line in lines for cell in line.cells}
        self._as_saved = "S" in written and all(self.legend.cell(cell) == cell for cell in written)
        self._lines = [Line(at, [symbol_of(cell) for cell in cells]) for at, cells in lines]
        self._counts = Counter(symbol for line in self._lines for symbol in line.cells)
        self._strange = [symbol for symbol in self._counts if self.legend.cell(symbol) is None]

    @property
    def is_plausible(self) -> bool:
        """Whether a fault in it is better told as a map's than as something else's."""
        known = sum(self._counts.values()) - sum(self._counts[symbol] for symbol in self._strange)
        words = " ".join(CUSTOMARY.values()).split()
        return 2 * known > self._counts.total() or all(
            len(s) == 1 or s.upper() in words for s in self._strange
        )

    @property
    def kinds(self) -> int:
        return len(self._counts)

    @property
    def has_symbols(self) -> bool:
        """Whether it has a map's own letters, and no others."""
        return not self._strange and any(symbol and number(symbol) is None for symbol in self._counts)

    def readings(self, deliberate: bool = False) -> tuple[list[Reading[Grid]], str]:
        """With the doubt about it, if there is one. It raises that if no legend would settle it.

        A world file is deliberate: nothing need pay, and a map spelt as the editor saves it is as it says.
        """
        self._check_shape()
        doubt = "" if deliberate and self._as_saved else self._doubt(self.legend, self._options, deliberate)
        if not doubt:
            return [self._reading(self.legend, {})], ""
        if self.is_plausible and (offers := list(islice(self._guesses(), MAX_OFFERED))):
            aimless = self._counts.keys() <= {"0", "1", "S"}
            return offers, doubt + (" If it is a maze, first mark its goal with G." if aimless else "")
        advice = "Say what its symbols are, as in --legend '0=floor 1=wall P=start E=goal'."
        idle = "Mark a goal with G, or give each move a cost, as --set step=-1 does."
        raise InputError(f"{doubt} {idle if doubt.startswith('Nothing') else advice}")

    def _check_shape(self) -> None:
        if not self._counts:
            raise InputError("There is no map in it.")
        check_size(self._counts.total())
        usual = Counter(len(line.cells) for line in self._lines).most_common(1)[0][0]
        for line in self._lines:
            if len(line.cells) != usual:
                raise at_line(
                    line.number, f"this row has {len(line.cells)} cells, but the others have {usual}."
                )
        present = {symbol.upper() for symbol in self._counts}
        if self._strange:  # a legend may serve many maps, so a symbol that is not here matters only now
            for symbol in (symbol for symbol in self.legend.named if symbol.upper() not in present):
                raise unknown("symbol in the legend:", symbol, [symbol or SPACE for symbol in self._counts])

    def _cells(self, legend: Legend) -> Cells:
        meant = {symbol: legend.cell(symbol) or "" for symbol in self._counts}
        meant = {symbol: "." if cell == "F" else cell for symbol, cell in meant.items()}
        if not {"S", "C"} & set(meant.values()):  # any cell may start
            meant = {symbol: "S" if cell == "." else cell for symbol, cell in meant.items()}
        return [[meant[symbol] for symbol in line.cells] for line in self._lines]

    def _line_of(self, symbol: str) -> int:
        return next(line.number for line in self._lines if symbol in line.cells)

    def _doubt(self, legend: Legend, options: Mapping[str, object], may_be_idle: bool = False) -> str:
        """Why it makes no sense under this legend, or nothing if it does."""
        for symbol in (symbol for symbol in self._strange if legend.cell(symbol) is None):
            return f"Line {self._line_of(symbol)}: {quote(symbol)} is not a map symbol."
        cells = self._cells(legend)
        flat = Counter(cell for row in cells for cell in row)
        ends = {cell: count for cell, count in flat.items() if end_reward(cell) is not None}
        numbers = Counter(
            {s: n for s, n in self._counts.items() if number(s) is not None and not legend.names(s)}
        )
        mostly_ends = 2 * sum(ends.values()) > flat.total() - flat["#"] and 2 * numbers.total() >= sum(
            ends.values()
        )
        # Beside a floor of its own, a number is a reward, unless it is one that stands for walls.
        plain = self._has(".", "F", legend=legend) and not any(numbers[symbol] > 2 for symbol in "01")
        if mostly_ends and not plain and sum(_reached(cells)[cell] for cell in ends) < sum(ends.values()):
            commonest = numbers.most_common(1)[0][0]
            return (
                f"Line {self._line_of(commonest)}: a number such as {commonest} is an end, "
                "so most cells would be ends, and some could never be reached."
            )
        if "S" not in flat:
            return f"Lines {self._lines[0].number}-{self._lines[-1].number}: the map has no start."
        costs = any(number(str(value)) for key, value in options.items() if key.lower() in ("step", "bump"))
        two_floors = len({legend.cell(symbol) for symbol in self._counts} & {"F", "."}) == 2
        if not (
            may_be_idle or "C" in flat or any(map(end_reward, ends)) or (costs and (ends or not two_floors))
        ):
            return "Nothing in it ends an episode." if costs else "Nothing in it pays."
        return ""

    def _guesses(self) -> Iterator[Reading[Grid]]:
        """Legends under which the agent has floor to cross, and can reach what pays."""
        symbols = self._doubtful()
        choices = [self._meanings(symbol) for symbol in symbols] if len(symbols) <= MAX_GUESSED else [{}]

        def oddness(meanings: tuple[str, ...]) -> int:
            total = sum(costs[meaning] for costs, meaning in zip(choices, meanings, strict=True))
            startless = "start" not in meanings and not self._has("S")
            twice = meanings.count("floor") + self._has(".", "F") > 1 or meanings.count("wall") > 1
            return total + 2 * startless + 2 * twice

        tried = sorted((m for m in product(*choices) if m.count("start") <= 1), key=oddness)[:MAX_TRIED]
        least = None
        for meanings in tried:
            named = {symbol: meaning for symbol, meaning in zip(symbols, meanings, strict=True) if meaning}
            steps = {s for s, meaning in named.items() if meaning == "floor" and (number(s) or 0) < 0}
            options = {"step": min(steps)} if len(steps) == 1 and "step" not in self._options else {}
            if not named:  # as it is written, which naming its numbers confirms
                named = {symbol: symbol for symbol in symbols if number(symbol) is not None}
            legend = Legend(self.legend.named | named)
            if least is not None and oddness(meanings) > least + 2:
                return
            if self._doubt(legend, {**self._options, **options}) or not self._has(".", "F", legend=legend):
                continue
            if any(end_reward(cell) for cell in _reached(self._cells(legend))):
                least = oddness(meanings) if least is None else least
                yield self._reading(legend, options, sure=False)

    def _has(self, *cells: str, legend: Legend | None = None) -> bool:
        return any((legend or self.legend).cell(symbol) in cells for symbol in self._counts)

    def _doubtful(self) -> list[str]:
        """The strange symbols; the numbers, if there is little else; and rare ones that may mark a goal."""
        free = [symbol for symbol in self._counts if not self.legend.names(symbol)]
        numbers = [symbol for symbol in free if number(symbol) is not None]
        floor = sum(count for symbol, count in self._counts.items() if self.legend.cell(symbol) in (".", "F"))
        if sum(self._counts[symbol] for symbol in numbers) <= floor:
            numbers = []
        pays = any(end_reward(self.legend.cell(symbol) or ".") for symbol in self._counts)
        goals = [] if pays else [s for s in free if s.upper() in ("F", ".", "X") and self._counts[s] <= 2]
        if "%" in self._strange and "" in self._counts:  # in Pacman's mazes, . is food and G a ghost
            goals = [s for s in free if s in (".", "G")]
        return [symbol for symbol in free if symbol in (*self._strange, *numbers, *goals)]

    def _meanings(self, symbol: str) -> dict[str, int]:
        """What it might mean, and how odd each would be. "" leaves it as it is."""
        count, value = self._counts[symbol], number(symbol)
        costs = {meaning: 0 if symbol.upper() in usual.split() else 3 for meaning, usual in CUSTOMARY.items()}
        if count > 1 or self._has("S"):
            del costs["start"]
        if count > 4:
            del costs["goal"]
        if value is None and symbol not in self._strange:
            usual = {"hole": 0} if symbol == "G" else {"goal": 0}
            return {"": 1} | usual | ({"start": 0} if symbol.upper() == "X" and "start" in costs else {})
        if value is None:
            return costs
        commonest = count == max(self._counts.values())
        if value % 1 or (value < 0 and commonest):
            return {"": 1, "floor": 0 if commonest else 4}
        if count == 1 and value:  # a prize, unless the map lacks a start
            return {"": 1} | {m: costs[m] for m in ("start", "goal") if m in costs and not self._has("S")}
        return {"": 2, "floor": min(costs["floor"], 1), "wall": min(costs["wall"], 1)}

    def _reading(self, legend: Legend, options: dict[str, str], sure: bool = True) -> Reading[Grid]:
        cells = self._cells(legend)
        is_lake = not legend.named and {symbol.upper() for symbol in self._counts} <= LAKE
        drawn = text_of(cells)
        grid = Grid(map=drawn, slip=2 / 3, gamma=0.99) if is_lake else Grid(map=drawn, gamma=0.9)
        flat = Counter(cell for row in cells for cell in row)
        ends = sum(count for cell, count in flat.items() if end_reward(cell) is not None)
        counted = f"{plural(flat['#'], 'wall')} and {plural(ends, 'end')}"
        summary = f"a {len(cells)}×{len(cells[0])} map with {counted}"
        preview = [*drawn.splitlines()[:9], "S start   . floor   # wall   G goal   H hole   a number: an end"]
        return Reading(grid, Hints(legend=str(legend), options=options), summary, preview, sure)


def _reached(cells: Cells) -> Counter[str]:
    """The cells that can be reached from a start, by kind."""
    waiting = [(y, x) for y, row in enumerate(cells) for x, cell in enumerate(row) if cell == "S"]
    seen = set(waiting)
    while waiting:
        row, column = waiting.pop()
        for y, x in ((row + down, column + right) for down, right in MOVES):
            if 0 <= y < len(cells) and 0 <= x < len(cells[0]) and (y, x) not in seen:
                seen.add((y, x))
                if cells[y][x] == ".":
                    waiting.append((y, x))
    return Counter(cells[y][x] for y, x in seen)
