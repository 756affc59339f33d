"""Reading a map: as it is written if that makes sense, and otherwise by offering legends that would."""

from itertools import islice
from typing import NamedTuple

from tdlab.envs.description import Grid
from tdlab.envs.grid import text_of
from tdlab.envs.readers.layouts import split_map
from tdlab.envs.readers.legend_guesses import guess_legends
from tdlab.envs.readers.legends import FROZEN_LAKE_SYMBOLS, Legend, parse_legend
from tdlab.envs.readers.readings import Hints, Reading, choose_reading
from tdlab.envs.readers.symbol_grid import MapProblem, SymbolGrid, count_cells, count_terminal_cells
from tdlab.errors import InputError, LineError
from tdlab.words import plural

MAX_MAP_CHARACTERS = 1_000_000
_MAX_LEGENDS_OFFERED = 3
_PREVIEW_ROWS = 9
_PREVIEW_KEY = "S start   . floor   # wall   G goal   H hole   a number: an end"

_DEFAULT_GAMMA = 0.9
_FROZEN_LAKE_GAMMA = 0.99
_FROZEN_LAKE_SLIP = 2 / 3


class MapReadings(NamedTuple):
    """Either one confident reading, or some guesses and the problem that made guessing necessary."""

    readings: list[Reading[Grid]]
    problem: str = ""


def read_map(text: str, hints: Hints, first_line: int = 1, in_world_file: bool = False) -> Grid:
    """Read text that is known to be a map. Raise AmbiguousError if the user must choose a legend."""
    symbols = parse_map(text, hints, first_line)
    readings, problem = map_readings(symbols, hints, in_world_file)
    return choose_reading(readings, problem)


def parse_map(text: str, hints: Hints, first_line: int = 1) -> SymbolGrid:
    """Split a map's text into symbols. `first_line` is where the text begins in its file."""
    if len(text) > MAX_MAP_CHARACTERS:
        raise InputError(f"It has {len(text):,} characters; the limit for a map is {MAX_MAP_CHARACTERS:,}.")
    legend = parse_legend(hints.legend)
    return SymbolGrid(split_map(text, legend, first_line), legend)


def map_readings(symbols: SymbolGrid, hints: Hints, in_world_file: bool = False) -> MapReadings:
    """Return the readings of a map, or raise an error if it has a problem that no legend would solve.

    A map in a world file is trusted more. It needs no reward, and is not questioned at all if it is spelt
    as the editor saves it.
    """
    symbols.check_shape()
    symbols.check_legend_for_typos()
    problem = None
    if not (in_world_file and symbols.has_standard_spelling):
        problem = symbols.find_problem(symbols.legend, hints.options, needs_reward=not in_world_file)
    if problem is None:
        return MapReadings([_make_reading(symbols, symbols.legend, {}, is_confident=True)])

    if not symbols.looks_like_map:
        raise _problem_error(problem)
    guesses = islice(guess_legends(symbols, hints.options), _MAX_LEGENDS_OFFERED)
    readings = [_make_reading(symbols, legend, options, is_confident=False) for legend, options in guesses]
    if not readings:
        raise _problem_error(problem)
    if symbols.counts.keys() <= {"0", "1", "S"}:
        return MapReadings(readings, f"{problem.message} If it is a maze, first mark its goal with G.")
    return MapReadings(readings, problem.message)


def _problem_error(problem: MapProblem) -> InputError:
    """Return the error that reports a problem and its fix. It is a LineError if the problem has a line."""
    message = f"{problem.message} {problem.advice}"
    if problem.line is None:
        return InputError(message)
    error = LineError(message)
    error.line = problem.line
    return error


def _make_reading(
    symbols: SymbolGrid, legend: Legend, options: dict[str, str], is_confident: bool
) -> Reading[Grid]:
    """Build the grid that a legend gives. A map in FrozenLake's letters is slippery, as in Gymnasium."""
    cells = symbols.to_cells(legend)
    map_text = text_of(cells)
    is_frozen_lake = (
        not legend.meanings and {symbol.upper() for symbol in symbols.counts} <= FROZEN_LAKE_SYMBOLS
    )
    if is_frozen_lake:
        grid = Grid(map=map_text, slip=_FROZEN_LAKE_SLIP, gamma=_FROZEN_LAKE_GAMMA)
    else:
        grid = Grid(map=map_text, gamma=_DEFAULT_GAMMA)

    cell_counts = count_cells(cells)
    walls = plural(cell_counts["#"], "wall")
    ends = plural(count_terminal_cells(cell_counts), "end")
    summary = f"a {len(cells)}×{len(cells[0])} map with {walls} and {ends}"
    preview = [*map_text.splitlines()[:_PREVIEW_ROWS], _PREVIEW_KEY]
    return Reading(grid, Hints(legend=str(legend), options=options), summary, preview, is_confident)
