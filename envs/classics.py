"""The built-in worlds. "The book" is Sutton and Barto, Reinforcement Learning, 2nd edition."""

from collections.abc import Sequence
from typing import Literal

from tdlab.envs.description import Grid, Jump, LongWalk, Outcome, Page, Picture, Table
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


def driving() -> Table:
    """One trip home; a reward is the minutes it took (example 6.1)."""
    stops = ("office", "car", "highway", "road", "street", "(home)")
    minutes, guesses = (5, 15, 10, 10, 3), (30, 35, 15, 10, 3)
    legs = [
        Outcome(origin=stop, to=to, reward=float(taken))
        for stop, to, taken in zip(stops, stops[1:], minutes, strict=False)
    ]
    return Table(
        states=stops,
        start=stops[0],
        transitions=tuple(legs),
        picture=Picture(pages=(Page(rows=" ".join(stops)),), marks={"(home)": "home"}),
        init={stop: float(guess) for stop, guess in zip(stops, guesses, strict=False)},
        methods=("mc:alpha=1", "td0:alpha=1"),
        is_sample=True,
    )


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


def cliff(slip: float) -> Grid:
    """A fall costs 100 and returns to the start (example 6.6)."""
    cells = [*[["."] * 12] * 3, ["S", *"C" * 10, "G"]]
    methods = ("sarsa:alpha=0.5", "q-learning:alpha=0.5")
    return Grid(map=text_of(cells), goal=0.0, step=-1.0, slip=slip, policy="optimal", methods=methods)


def windy(slip: float) -> Grid:
    """Wind pushes the agent up, by column (example 6.5)."""
    cells = [["."] * 10 for _ in range(7)]
    cells[3][0], cells[3][7] = "S", "G"
    wind, methods = (
        (0, 0, 0, 1, 1, 1, 2, 2, 1, 0),
        ("sarsa:alpha=0.5", "sarsa-lambda:alpha=0.5,trace=replacing"),
    )
    return Grid(
        map=text_of(cells), goal=0.0, step=-1.0, slip=slip, wind=wind, policy="optimal", methods=methods
    )


def maze(slip: float) -> Grid:
    """A small maze with a +1 goal (example 8.1)."""
    cells = """
        . . . . . . . # G
        . . # . . . . # .
        S . # . . . . # .
        . . # . . . . . .
        . . . . . # . . .
        . . . . . . . . .
    """
    methods = ("q-learning:alpha=0.5", "q-lambda:alpha=0.5,trace=replacing")
    return Grid(map=cells, slip=slip, gamma=0.95, policy="optimal", methods=methods)


def maxbias() -> Table:
    """Ten noisy, losing bets that fool a maximum (example 6.7)."""
    moves = [Outcome(origin="A", action="left", to="B"), Outcome(origin="A", action="right", to="(right)")]
    bets = [Outcome(origin="B", action=f"bet{n}", to="(left)", reward=-0.1, noise=1.0) for n in range(10)]
    picture = Picture(
        pages=(Page(rows="(left) B A (right)"),), marks={"(left)": "~-.1", "B": "B", "A": "A", "(right)": "0"}
    )
    methods = ("q-learning", "double-q")
    return Table(start="A", transitions=(*moves, *bets), picture=picture, policy="optimal", methods=methods)


def walk1000() -> LongWalk:
    """1,000-state walk with jumps of up to 100 (example 9.1)."""
    methods = (
        "td0:alpha=0.05",
        "td0:alpha=0.05,features=groups",
        "mc:visit=every,alpha=0.002,features=groups",
    )
    return LongWalk(length=1000, reach=100, methods=methods)


def oneloop() -> Table:
    """A loop that gives ordinary sampling infinite variance (ex. 5.5)."""
    moves = (
        Outcome(origin="A", action="left", to="A", p=0.9),
        Outcome(origin="A", action="left", to="(won)", p=0.1, reward=1.0),
        Outcome(origin="A", action="right", to="(lost)"),
    )
    methods = ("mc:alpha=1/n,ratio=ordinary", "mc:alpha=1/n,ratio=weighted")
    return Table(start="A", transitions=moves, policy="left", behaviour="uniform", methods=methods)


def doubling() -> Table:
    """w to 2w: TD(0) diverges, unless one of three causes goes."""
    moves = (
        Outcome(origin="A", to="B"),
        Outcome(origin="B", action="stay", to="B"),
        Outcome(origin="B", action="leave", to="(end)"),
    )
    return Table(
        start="A",
        transitions=moves,
        policies={"stays": {"B": {"stay": 0.9, "leave": 0.1}}, "leaves": {"B": {"stay": 0.1, "leave": 0.9}}},
        policy="stays",
        behaviour="leaves",
        features={"A": (1.0,), "B": (2.0,)},
        weights=(1.0,),
        methods=("td0:alpha=0.1", "td0:features=table", "td0:ratio=off", "mc"),
    )


def baird() -> Table:
    """Baird's counterexample: off-policy TD diverges (figure 11.1)."""
    states = "1234567"
    moves = [Outcome(origin=s, action="dashed", to=to, p=1 / 6) for s in states for to in states[:6]]
    moves += [Outcome(origin=s, action="solid", to="7") for s in states]
    features = {s: (*(2.0 * (s == other) for other in states), 1.0) for s in states[:6]}
    return Table(
        transitions=tuple(moves),
        gamma=0.99,
        policies={"mostly-dashed": {s: {"dashed": 6 / 7, "solid": 1 / 7} for s in states}},
        policy="solid",
        behaviour="mostly-dashed",
        features=features | {"7": (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 2.0)},
        weights=(1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 10.0, 1.0),
        methods=("td0:alpha=0.01", "tdc:alpha=0.005,beta=0.05"),
    )
