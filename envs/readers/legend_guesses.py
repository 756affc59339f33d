"""Guessing legends to offer for a map that makes no sense as it is written.

Each possible meaning of a symbol has a penalty, which is higher the more unusual that meaning would be.
Legends are tried in order of their total penalty.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from tdlab.envs.grid import end_reward
from tdlab.envs.readers.legends import FLOOR_CELLS, Legend
from tdlab.envs.readers.symbol_grid import CUSTOMARY_SYMBOLS, SymbolGrid, count_reachable_cells
from tdlab.options import number

_UNCHANGED = ""  # As a meaning, this leaves a symbol with its standard one.

_MAX_SYMBOLS_GUESSED = 6
_MAX_LEGENDS_TRIED = 60
_MAX_GOALS = 4
_MAX_GOALS_WITH_STANDARD_SYMBOL = 2

_NO_PENALTY = 0
_SMALL_PENALTY = 1
_MEDIUM_PENALTY = 2
_UNCUSTOMARY_PENALTY = 3
_LARGE_PENALTY = 4
_MAX_PENALTY_ABOVE_BEST = 2


class LegendGuess(NamedTuple):
    """A legend, and any `--set` options that go with it."""

    legend: Legend
    options: dict[str, str]


class _Assignment(NamedTuple):
    """A meaning for each doubtful symbol, and their total penalty."""

    meanings: dict[str, str]
    penalty: int


def guess_legends(grid: SymbolGrid, user_options: Mapping[str, object]) -> Iterator[LegendGuess]:
    """Yield legends under which the agent has floor to cross and can reach a reward, the likeliest first."""
    best_penalty = None
    for meanings, penalty in _ranked_assignments(grid):
        if best_penalty is not None and penalty > best_penalty + _MAX_PENALTY_ABOVE_BEST:
            return
        legend, options = _make_guess(grid, meanings, user_options)
        if grid.find_problem(legend, {**user_options, **options}) or not grid.has_floor(legend):
            continue
        reachable_cells = count_reachable_cells(grid.to_cells(legend))
        if any(end_reward(cell) for cell in reachable_cells):
            if best_penalty is None:
                best_penalty = penalty
            yield LegendGuess(legend, options)


def _make_guess(
    grid: SymbolGrid, meanings: dict[str, str], user_options: Mapping[str, object]
) -> LegendGuess:
    """Add guessed meanings to the user's legend. A negative number used as floor becomes the step reward."""
    changed = {symbol: meaning for symbol, meaning in meanings.items() if meaning != _UNCHANGED}
    negative_floors = [
        symbol for symbol, meaning in changed.items() if meaning == "floor" and (number(symbol) or 0) < 0
    ]
    options = {}
    if len(negative_floors) == 1 and "step" not in user_options:
        options["step"] = negative_floors[0]
    if not changed:  # A legend such as `5=5` lets the user confirm that the numbers really are rewards.
        changed = {symbol: symbol for symbol in meanings if number(symbol) is not None}
    return LegendGuess(Legend(grid.legend.meanings | changed), options)


def _ranked_assignments(grid: SymbolGrid) -> list[_Assignment]:
    """Return the least unusual ways to give each doubtful symbol a meaning, with at most one as the start."""
    symbols = _doubtful_symbols(grid)
    if len(symbols) > _MAX_SYMBOLS_GUESSED:
        return []
    penalties = {symbol: _meaning_penalties(grid, symbol) for symbol in symbols}
    has_start = grid.has_start
    existing_floors = 1 if grid.has_floor(grid.legend) else 0

    assignments = []
    for chosen in product(*penalties.values()):
        if chosen.count("start") > 1:
            continue
        meanings = dict(zip(symbols, chosen, strict=True))
        penalty = sum(penalties[symbol][meaning] for symbol, meaning in meanings.items())
        if not has_start and "start" not in chosen:
            penalty += _MEDIUM_PENALTY
        if existing_floors + chosen.count("floor") > 1 or chosen.count("wall") > 1:
            penalty += _MEDIUM_PENALTY
        assignments.append(_Assignment(meanings, penalty))
    assignments.sort(key=lambda assignment: assignment.penalty)
    return assignments[:_MAX_LEGENDS_TRIED]


def _doubtful_symbols(grid: SymbolGrid) -> list[str]:
    """Return the symbols whose meanings should be guessed, in order of first appearance.

    These are the unrecognised ones, the numbers if they outnumber the floor, and any that may mark a goal.
    """
    undefined = [symbol for symbol in grid.counts if not grid.legend.defines(symbol)]
    doubtful = set(grid.unrecognised)

    numbers = [symbol for symbol in undefined if number(symbol) is not None]
    floors = [symbol for symbol in grid.counts if grid.legend.cell_for(symbol) in FLOOR_CELLS]
    if sum(grid.counts[symbol] for symbol in numbers) > sum(grid.counts[symbol] for symbol in floors):
        doubtful.update(numbers)

    is_pacman_maze = "%" in grid.unrecognised and "" in grid.counts
    has_reward = any(end_reward(grid.legend.cell_for(symbol) or ".") for symbol in grid.counts)
    if is_pacman_maze:  # There, a dot is food and G is a ghost.
        doubtful.update(".", "G")
    elif not has_reward:
        rare = [symbol for symbol in undefined if grid.counts[symbol] <= _MAX_GOALS_WITH_STANDARD_SYMBOL]
        doubtful.update(symbol for symbol in rare if symbol.upper() in ("F", ".", "X"))
    return [symbol for symbol in undefined if symbol in doubtful]


def _meaning_penalties(grid: SymbolGrid, symbol: str) -> dict[str, int]:
    """Return what a symbol might mean, with a penalty for how unusual each meaning would be."""
    penalties = {
        meaning: _NO_PENALTY if symbol.upper() in customary.split() else _UNCUSTOMARY_PENALTY
        for meaning, customary in CUSTOMARY_SYMBOLS.items()
    }
    if grid.counts[symbol] > 1 or grid.has_start:
        del penalties["start"]
    if grid.counts[symbol] > _MAX_GOALS:
        del penalties["goal"]

    value = number(symbol)
    if value is not None:
        return _number_penalties(grid, symbol, value, penalties)
    if symbol in grid.unrecognised:
        return penalties

    # This is a standard symbol that other maps use differently, such as F for "finish" or G for "ghost".
    other_meaning = "hole" if symbol == "G" else "goal"
    alternatives = {_UNCHANGED: _SMALL_PENALTY, other_meaning: _NO_PENALTY}
    if symbol.upper() == "X" and "start" in penalties:
        alternatives["start"] = _NO_PENALTY
    return alternatives


def _number_penalties(
    grid: SymbolGrid, symbol: str, value: float, by_custom: dict[str, int]
) -> dict[str, int]:
    """Return the meanings and penalties for a number, adjusting those that custom alone would give."""
    count = grid.counts[symbol]
    is_commonest = count == max(grid.counts.values())
    could_be_step_reward = value % 1 != 0 or (value < 0 and is_commonest)
    if could_be_step_reward:
        return {_UNCHANGED: _SMALL_PENALTY, "floor": _NO_PENALTY if is_commonest else _LARGE_PENALTY}
    if count == 1 and value != 0:  # A lone number is a reward, unless the map has no start.
        penalties = {_UNCHANGED: _SMALL_PENALTY}
        if not grid.has_start:
            penalties["start"] = by_custom["start"]
            penalties["goal"] = by_custom["goal"]
        return penalties
    return {
        _UNCHANGED: _MEDIUM_PENALTY,
        "floor": min(by_custom["floor"], _SMALL_PENALTY),
        "wall": min(by_custom["wall"], _SMALL_PENALTY),
    }
