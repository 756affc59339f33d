"""The built-in worlds. "The book" is Sutton and Barto, Reinforcement Learning, 2nd edition."""

from collections.abc import Sequence
from typing import Literal

from tdlab.envs.description import Grid, Jump, Outcome, Page, Picture, Table
from tdlab.envs.grid import text_of


def gridworld(step: float, slip: float, pay: Literal["entry", "exit"]) -> Grid:
    """Russell and Norvig's 4×3 grid, with a +1 and a -1 exit."""
    cells = """
        . . . +1
        . # . -1
        S . . .
    """
    return Grid(map=cells, step=step, slip=slip, pay=pay, policy="optimal:epsilon=0.2")


def corridor(length: int, prize: float, step: float, slip: float) -> Table:
    """A row of cells; the door at the far right pays a prize."""
    door = length - 1
    transitions = [
        Outcome(origin=str(cell), action=action, to=str(to), p=p, reward=step + (prize if to == door else 0))
        for cell in range(door)
        for action, target in (("left", max(cell - 1, 0)), ("right", cell + 1))
        for to, p in ((target, 1 - slip), (cell, slip))
        if p > 0
    ]
    cells = tuple(str(cell) for cell in range(length))
    picture = Picture(pages=(Page(rows=" ".join(cells)),), marks={"0": "S", str(door): f"{prize:+g}"})
    return Table(
        states=cells, start="0", transitions=tuple(transitions), picture=picture, gamma=0.95, policy="right"
    )


def _walk(names: Sequence[str], left_pays: float, init: float) -> Table:
    cells = ("(left)", *names, "(right)")
    pays = {"(left)": left_pays, "(right)": 1.0}
    transitions = [
        Outcome(origin=cell, action=action, to=to, reward=pays.get(to, 0.0))
        for index, cell in enumerate(names)
        for action, to in (("left", cells[index]), ("right", cells[index + 2]))
    ]
    marks = {end: f"{reward:+g}" if reward else "0" for end, reward in pays.items()}
    picture = Picture(pages=(Page(rows=" ".join(cells)),), marks=marks)
    return Table(
        states=cells, start=names[len(names) // 2], transitions=tuple(transitions), picture=picture, init=init
    )


def walk() -> Table:
    """Five-state random walk; right end pays 1 (example 6.2)."""
    return _walk("ABCDE", left_pays=0.0, init=0.5)


def walk19() -> Table:
    """19-state random walk; ends pay -1 and +1 (example 7.1)."""
    return _walk([str(cell) for cell in range(1, 20)], left_pays=-1.0, init=0.0)


def room(size: int, step: float, slip: float) -> Grid:
    """An empty square, with a +1 goal in the far corner."""
    cells = [["."] * size for _ in range(size)]
    cells[0][0], cells[-1][-1] = "S", "G"
    return Grid(map=text_of(cells), step=step, slip=slip, gamma=0.95, policy="optimal:epsilon=0.5")


def corners(step: float, slip: float) -> Grid:
    """4×4 grid, ends in two corners, -1 a move (figure 4.1)."""
    cells = """
        0 S S S
        S S S S
        S S S S
        S S S 0
    """
    return Grid(map=cells, step=step, slip=slip)


def jumps(slip: float) -> Grid:
    """5×5 grid that never ends; two jumps pay (figure 3.2)."""
    cells = [["."] * 5 for _ in range(5)]
    cells[2][2] = "S"
    leaps = (Jump(origin=1, to=21, reward=10.0), Jump(origin=3, to=13, reward=5.0))
    return Grid(map=text_of(cells), slip=slip, bump=-1.0, jumps=leaps, gamma=0.9)


def aliased() -> Grid:
    """Two lanes whose last cells look alike: MC beats TD(0)."""
    cells = """
        S . . +1
        # # # #
        S . . -1
    """
    return Grid(map=cells, alias="2+10", policy="right")
