"""Building a world from a map.

The actions are left, down, right and up. A move goes sideways with chance `slip`, half each way;
one into a wall stays put. It pays `step`, plus the reward of an end that it enters. With
`pay="exit"` an end is instead a state whose only action pays its reward.
"""

from collections.abc import Iterator

import numpy as np

from tdlab.envs.description import Grid
from tdlab.envs.world import DIRECTIONS, WALL, Layout, Row, World, check_size
from tdlab.errors import InputError, quote
from tdlab.options import LARGEST_NUMBER, Option, number

ARROWS = "<v>^"
MOVES = tuple(DIRECTIONS.values())
EXIT = len(MOVES)


def cells_of(text: str) -> list[list[str]]:
    return [line.split() for line in text.splitlines() if line.strip()]


def text_of(cells: list[list[str]]) -> str:
    width = max(len(cell) for row in cells for cell in row)
    return "".join(" ".join(cell.rjust(width) for cell in row) + "\n" for row in cells)


def end_reward(cell: str, goal: float = 1.0) -> float | None:
    """What this cell pays if it ends the episode, else None."""
    return None if cell in (".", "S", "#", "C") else {"G": goal, "H": 0.0}.get(cell, number(cell))


def build_grid(grid: Grid) -> World:
    cells = cells_of(grid.map)
    _check(grid, cells)
    flat = [cell for row in cells for cell in row]
    starts = [state for state, cell in enumerate(flat) if cell == "S"]
    rows = list(_outcomes(grid, flat, len(cells[0]), starts))

    marks = {state: cell for state, cell in enumerate(flat) if cell not in (".", "#", "S")}
    marks |= {state: f"{float(number(cell) or 0):+g}" for state, cell in marks.items() if number(cell)}
    if len(starts) <= 4:
        marks |= dict.fromkeys(starts, "S")
    for letter, jump in zip("ABDEFJKLMN", grid.jumps, strict=False):
        marks |= {jump.origin: letter, jump.to: letter + "'"}
    places = np.where(np.array(flat) == "#", WALL, np.arange(len(flat)))
    layout = Layout(
        places.reshape(1, len(cells), -1), marks, column_labels=tuple(str(wind) for wind in grid.wind)
    )
    return World(
        grid,
        states=[str(state) for state in range(len(flat))],
        actions=[*DIRECTIONS, "exit"] if grid.pay == "exit" else list(DIRECTIONS),
        rows=rows,
        start=dict.fromkeys(starts, 1 / len(starts)),
        layout=layout,
        policies={"arrows": _arrow_policy(grid, cells)} if grid.arrows else {},
    )


def _outcomes(grid: Grid, flat: list[str], width: int, starts: list[int]) -> Iterator[Row]:
    height = len(flat) // width
    ends = [end_reward(cell, grid.goal) for cell in flat]
    jumps = {jump.origin: jump for jump in grid.jumps}
    veers = [(turn, p) for turn, p in ((0, 1 - grid.slip), (1, grid.slip / 2), (3, grid.slip / 2)) if p]

    def go(state: int, down: int, right: int) -> int:
        row, column = state // width + down, state % width + right
        inside = 0 <= row < height and 0 <= column < width
        return row * width + column if inside and flat[row * width + column] != "#" else state

    def landings(state: int, direction: int) -> list[tuple[int, float]]:
        """Where a move may end, each as likely as the next, with its reward."""
        if state in jumps:
            return [(jumps[state].to, jumps[state].reward)]
        down, right = MOVES[direction]
        wind = grid.wind[state % width] if grid.wind else 0
        # Wind and move add up before the edge stops them, so they are taken in that order.
        landing = go(state, 0, right)
        for _ in range(abs(down - wind)):
            landing = go(landing, 1 if down > wind else -1, 0)
        if flat[landing] == "C":
            return [(start, grid.fall) for start in starts]
        return [(landing, grid.step + (grid.bump if landing == state else 0.0))]

    for state, cell in enumerate(flat):
        if (prize := ends[state]) is not None:
            if grid.pay == "exit":
                yield Row(state, EXIT, 1.0, state, prize, True)
        elif cell not in ("#", "C"):
            moves = [landings(state, direction) for direction in range(len(MOVES))]
            for action in range(len(MOVES)):
                for turn, p in veers:
                    places = moves[(action + turn) % len(MOVES)]
                    for landing, reward in places:
                        prize = ends[landing] if grid.pay == "entry" else None
                        yield Row(
                            state, action, p / len(places), landing, reward + (prize or 0), prize is not None
                        )


def _arrow_policy(grid: Grid, cells: list[list[str]]) -> dict[tuple[int, int], float]:
    arrows = cells_of(grid.arrows)
    if [len(row) for row in arrows] != [len(row) for row in cells]:
        raise InputError("arrows must have one entry for each cell of the map.")
    chances: dict[tuple[int, int], float] = {}
    for state, cell in enumerate(cell for row in arrows for cell in row):
        if set(cell) - set(ARROWS + ".#"):
            raise InputError(f"arrows: {quote(cell)} is not made of < v > ^, or . for any way.")
        actions = [action for action, arrow in enumerate(ARROWS) if arrow in cell] or range(len(ARROWS))
        chances |= {(state, action): 1 / len(actions) for action in actions} | {(state, EXIT): 1.0}
    return chances


def _check(grid: Grid, cells: list[list[str]]) -> None:
    flat = [cell for row in cells for cell in row]
    check_size(len(flat), 12 * flat.count("C") * flat.count("S"))
    Option("slip", 0.0, "", 0, 1).read(grid.slip)
    rewards = [(name, getattr(grid, name)) for name in ("goal", "step", "bump", "fall")]
    for name, amount in (*rewards, *(("The reward in jumps", jump.reward) for jump in grid.jumps)):
        Option(name, 0.0, "", -LARGEST_NUMBER).read(amount)
    for line, row in enumerate(cells, 1):
        if len(row) != len(cells[0]):
            raise InputError(
                f"Row {line} of the map has {len(row)} cells, but the first has {len(cells[0])}."
            )
        for cell in set(row) - {".", "S", "#", "C"}:
            reward = end_reward(cell)
            if reward is None or abs(reward) > LARGEST_NUMBER:
                raise InputError(
                    f"Row {line} of the map has {quote(cell)}: use S, ., #, C, G, H or a number within ±1e9."
                )
    if "S" not in flat:
        raise InputError("The map has no start: mark one or more cells with S.")
    if grid.wind and (len(grid.wind) != len(cells[0]) or max(map(abs, grid.wind)) > len(cells)):
        raise InputError(
            f"wind needs a number for each of the {len(cells[0])} columns, none above the height."
        )
    for jump in grid.jumps:
        if not all(0 <= state < len(flat) and flat[state] in (".", "S") for state in (jump.origin, jump.to)):
            raise InputError(f"The jump from {jump.origin} to {jump.to} must join two floor cells.")
