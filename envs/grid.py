"""Building a world from a map. A state's number counts the cells row by row, walls included.

The actions are left, down, right and up. A move goes sideways with probability `slip`, half each way,
and a move into a wall stays put. It pays `step`, plus the reward of any terminal cell that it enters.
With `pay="exit"`, a terminal cell is instead a state whose only action pays its reward.
"""

from collections.abc import Iterator

import numpy as np

from tdlab.envs.description import Grid
from tdlab.envs.world import DIRECTIONS, WALL, Layout, PolicyTable, Row, World, check_size
from tdlab.errors import InputError, quote
from tdlab.options import LARGEST_NUMBER, check_range, number

ARROWS = "<v>^"  # These are in the order of the actions.
MOVES = tuple(DIRECTIONS.values())
EXIT_ACTION = len(MOVES)
NONTERMINAL_SYMBOLS = frozenset(".S#C")  # Floor, start, wall and cliff.
JUMP_LETTERS = "ABDEFJKLMN"  # These leave out the letters that have another meaning on a map.
MAX_MARKED_STARTS = 4
# Each of four neighbours can enter a cliff cell by three actions: directly, or by slipping either way.
WAYS_INTO_A_CELL = 12


def cells_of(text: str) -> list[list[str]]:
    """Split a map's text into rows of cells, at line ends and spaces. Blank lines are skipped."""
    return [line.split() for line in text.splitlines() if line.strip()]


def text_of(cells: list[list[str]]) -> str:
    """Join rows of cells into a map's text, with the columns aligned."""
    width = max(len(cell) for row in cells for cell in row)
    return "".join(" ".join(cell.rjust(width) for cell in row) + "\n" for row in cells)


def end_reward(cell: str, goal: float = 1.0) -> float | None:
    """Return the reward of a map's cell if it is terminal, or else None. `goal` is the reward of `G`."""
    if cell in NONTERMINAL_SYMBOLS:
        return None
    if cell == "G":
        return goal
    if cell == "H":
        return 0.0
    return number(cell)


def build_grid(grid: Grid) -> World:
    """Build the world that a map describes, or raise InputError if the description is invalid."""
    rows = cells_of(grid.map)
    _check_grid(grid, rows)
    dynamics = _GridDynamics(grid, rows)
    actions = list(DIRECTIONS)
    if grid.pay == "exit":
        actions.append("exit")
    return World(
        grid,
        states=[str(state) for state in range(len(dynamics.cells))],
        actions=actions,
        rows=list(dynamics.all_outcomes()),
        start=dict.fromkeys(dynamics.starts, 1 / len(dynamics.starts)),
        layout=_make_layout(grid, rows, dynamics.starts),
        policies={"arrows": _read_arrows(grid.arrows, rows)} if grid.arrows else {},
    )


class _GridDynamics:
    """The rules of movement on one map."""

    def __init__(self, grid: Grid, rows: list[list[str]]) -> None:
        self.grid = grid
        self.height = len(rows)
        self.width = len(rows[0])
        self.cells = [cell for row in rows for cell in row]
        self.starts = [state for state, cell in enumerate(self.cells) if cell == "S"]
        self.end_rewards = [end_reward(cell, grid.goal) for cell in self.cells]
        self.jumps = {jump.origin: jump for jump in grid.jumps}
        # The probability that a move is turned by each number of quarter turns.
        turns = {0: 1 - grid.slip, 1: grid.slip / 2, -1: grid.slip / 2}
        self.turn_probabilities = {turn: probability for turn, probability in turns.items() if probability}

    def all_outcomes(self) -> Iterator[Row]:
        """Yield every outcome of every action in every cell. Saved labs depend on this order."""
        for state, cell in enumerate(self.cells):
            reward = self.end_rewards[state]
            if reward is not None and self.grid.pay == "exit":
                yield Row(state, EXIT_ACTION, 1.0, next_state=state, reward=reward, terminal=True)
            elif cell in (".", "S"):
                yield from self._move_outcomes(state)

    def _move_outcomes(self, state: int) -> Iterator[Row]:
        """Yield the outcomes of the four moves from a floor cell, including those in which the move slips."""
        landings_by_direction = [self._landings(state, down, right) for down, right in MOVES]
        ends_on_entry = self.grid.pay == "entry"
        for action in range(len(MOVES)):
            for turn, turn_probability in self.turn_probabilities.items():
                landings = landings_by_direction[(action + turn) % len(MOVES)]
                probability = turn_probability / len(landings)
                for next_state, move_reward in landings:
                    final_reward = self.end_rewards[next_state] if ends_on_entry else None
                    is_terminal = final_reward is not None
                    reward = move_reward + (final_reward or 0)
                    yield Row(state, action, probability, next_state, reward, is_terminal)

    def _landings(self, state: int, down: int, right: int) -> list[tuple[int, float]]:
        """Return the equally likely (next state, reward) results of a move, after any jump, wind or fall."""
        grid = self.grid
        if state in self.jumps:
            jump = self.jumps[state]
            return [(jump.to, jump.reward)]

        # The wind and a vertical move are added together before a wall or the edge can stop them.
        upward_wind = grid.wind[state % self.width] if grid.wind else 0
        net_down = down - upward_wind
        next_state = self._neighbour(state, down=0, right=right)
        for _ in range(abs(net_down)):
            next_state = self._neighbour(next_state, down=1 if net_down > 0 else -1, right=0)

        if self.cells[next_state] == "C":
            return [(start, grid.fall) for start in self.starts]
        bump_reward = grid.bump if next_state == state else 0.0
        return [(next_state, grid.step + bump_reward)]

    def _neighbour(self, state: int, down: int, right: int) -> int:
        """Return the cell at this offset from `state`, or `state` itself if that is a wall or off the map."""
        row = state // self.width + down
        column = state % self.width + right
        if not (0 <= row < self.height and 0 <= column < self.width):
            return state
        neighbour = row * self.width + column
        return state if self.cells[neighbour] == "#" else neighbour


def _make_layout(grid: Grid, rows: list[list[str]], starts: list[int]) -> Layout:
    """Return a map's layout, with labels on its terminal cells, cliffs, starts and jumps."""
    cells = [cell for row in rows for cell in row]
    marks = {}
    for state, cell in enumerate(cells):
        if cell not in (".", "#", "S"):
            reward = number(cell)
            marks[state] = f"{reward:+g}" if reward else cell
    if len(starts) <= MAX_MARKED_STARTS:
        marks |= dict.fromkeys(starts, "S")
    for letter, jump in zip(JUMP_LETTERS, grid.jumps, strict=False):
        marks[jump.origin] = letter
        marks[jump.to] = f"{letter}'"
    states = np.where(np.array(cells) == "#", WALL, np.arange(len(cells)))
    return Layout(states.reshape(1, len(rows), -1), marks, column_labels=tuple(map(str, grid.wind)))


def _read_arrows(text: str, map_rows: list[list[str]]) -> PolicyTable:
    """Return the policy that arrows draw. It picks evenly among a cell's arrows, or among all four moves."""
    arrow_rows = cells_of(text)
    if [len(row) for row in arrow_rows] != [len(row) for row in map_rows]:
        raise InputError("arrows must have one entry for each cell of the map.")
    policy = {}
    for state, cell in enumerate(cell for row in arrow_rows for cell in row):
        if not set(cell) <= set(ARROWS + ".#"):
            raise InputError(f"arrows: {quote(cell)} is not made of < v > ^, or . for any way.")
        actions = [action for action, arrow in enumerate(ARROWS) if arrow in cell]
        if not actions:
            actions = list(range(len(ARROWS)))
        for action in actions:
            policy[state, action] = 1 / len(actions)
        policy[state, EXIT_ACTION] = 1.0  # A cell that has this action has no other.
    return policy


def _check_grid(grid: Grid, rows: list[list[str]]) -> None:
    """Raise InputError at the first mistake in a grid's size, numbers, map, wind or jumps."""
    cells = [cell for row in rows for cell in row]
    # A fall leads to every start, so a map with many cliffs and starts has very many outcomes.
    fall_outcomes = WAYS_INTO_A_CELL * cells.count("C") * cells.count("S")
    check_size(len(cells), fall_outcomes)

    check_range("slip", grid.slip, low=0, high=1)
    check_range("goal", grid.goal)
    check_range("step", grid.step)
    check_range("bump", grid.bump)
    check_range("fall", grid.fall)
    for jump in grid.jumps:
        check_range("The reward in jumps", jump.reward)

    for row_number, row in enumerate(rows, start=1):
        _check_row(row, row_number, width=len(rows[0]))
    if "S" not in cells:
        raise InputError("The map has no start: mark one or more cells with S.")

    height = len(rows)
    width = len(rows[0])
    if grid.wind and (len(grid.wind) != width or max(map(abs, grid.wind)) > height):
        raise InputError(f"wind needs a number for each of the {width} columns, none above the height.")
    floor = {state for state, cell in enumerate(cells) if cell in (".", "S")}
    for jump in grid.jumps:
        if jump.origin not in floor or jump.to not in floor:
            raise InputError(f"The jump from {jump.origin} to {jump.to} must join two floor cells.")


def _check_row(row: list[str], row_number: int, width: int) -> None:
    """Raise InputError unless a row of a map has `width` cells, each a known symbol or a reward in range."""
    if len(row) != width:
        raise InputError(f"Row {row_number} of the map has {len(row)} cells, but the first has {width}.")
    for cell in set(row) - NONTERMINAL_SYMBOLS:
        reward = end_reward(cell)
        if reward is None or abs(reward) > LARGEST_NUMBER:
            raise InputError(
                f"Row {row_number} of the map has {quote(cell)}: "
                "use S, ., #, C, G, H or a number within ±1e9."
            )
