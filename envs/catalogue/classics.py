"""The textbook worlds.

Examples and figures are those of Sutton and Barto, Reinforcement Learning, 2nd edition.
In every grid, a move into a wall or off the edge stays put, and `slip` is the probability that a move goes
sideways, half each way.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from tdlab.envs.description import Grid, Jump, LongWalk, Outcome, Page, Picture, Table
from tdlab.envs.grid import text_of


def gridworld(step: float, slip: float, pay: Literal["entry", "exit"]) -> Grid:
    """Describe Russell and Norvig's 4×3 grid.

    Actions: left, down, right and up.
    Rewards: `step` for every move, and +1 or -1 at the two exits.
    Ending: the agent enters an exit. With `pay="exit"` it must then take an exit action to be paid and end.
    """
    cells = """
        . . . +1
        . # . -1
        S . . .
    """
    return Grid(map=cells, step=step, slip=slip, pay=pay, policy="optimal:epsilon=0.2")


def corridor(length: int, prize: float, step: float, slip: float) -> Table:
    """Describe a row of `length` cells, with the start at the left and a door in the last cell.

    Actions: left and right. A move stays put with probability `slip`.
    Rewards: `step` for every move, plus `prize` for entering the door.
    Ending: the agent enters the door.
    """
    door = length - 1
    transitions = []
    for cell in range(door):
        targets = {"left": max(cell - 1, 0), "right": cell + 1}
        for action, target in targets.items():
            for next_cell, probability in ((target, 1 - slip), (cell, slip)):
                if probability == 0:
                    continue
                reward = step + (prize if next_cell == door else 0)
                transitions.append(
                    Outcome(origin=str(cell), action=action, to=str(next_cell), p=probability, reward=reward)
                )
    states = tuple(str(cell) for cell in range(length))
    return Table(
        states=states,
        start="0",
        transitions=tuple(transitions),
        picture=_draw_row(states, marks={"0": "S", str(door): f"{prize:+g}"}),
        gamma=0.95,
        policy="right",
    )


def walk() -> Table:
    """Describe the five-state random walk, which starts in the middle (example 6.2).

    Actions: left and right, by one state.
    Rewards: +1 for leaving by the right end, and otherwise 0.
    Ending: the agent leaves by either end.
    """
    return _random_walk("ABCDE", left_reward=0.0, first_estimate=0.5)


def walk19() -> Table:
    """Describe the 19-state random walk, which starts in the middle (example 7.1).

    Actions: left and right, by one state.
    Rewards: -1 for leaving by the left end, +1 for leaving by the right end, and otherwise 0.
    Ending: the agent leaves by either end.
    """
    names = [str(number) for number in range(1, 20)]
    return _random_walk(names, left_reward=-1.0, first_estimate=0.0)


def _random_walk(names: Sequence[str], left_reward: float, first_estimate: float) -> Table:
    """Describe a row of named states between two terminal ones, of which the right one pays +1."""
    states = ("(left)", *names, "(right)")
    end_rewards = {"(left)": left_reward, "(right)": 1.0}
    transitions = []
    for position, state in enumerate(names, start=1):
        neighbours = {"left": states[position - 1], "right": states[position + 1]}
        for action, neighbour in neighbours.items():
            reward = end_rewards.get(neighbour, 0.0)
            transitions.append(Outcome(origin=state, action=action, to=neighbour, reward=reward))
    marks = {end: f"{reward:+g}" if reward else "0" for end, reward in end_rewards.items()}
    return Table(
        states=states,
        start=names[len(names) // 2],
        transitions=tuple(transitions),
        picture=_draw_row(states, marks),
        init=first_estimate,
    )


def driving() -> Table:
    """Describe one observed drive home from the office (example 6.1).

    Actions: only one, which goes on to the next stage.
    Rewards: the minutes that each stage took, so a state's value is the time still to go.
    Ending: the driver arrives home.
    """
    states = ("office", "car", "highway", "road", "street", "(home)")
    minutes_taken = (5.0, 15.0, 10.0, 10.0, 3.0)
    predicted_minutes_to_go = {"office": 30.0, "car": 35.0, "highway": 15.0, "road": 10.0, "street": 3.0}
    transitions = tuple(
        Outcome(origin=state, to=next_state, reward=minutes)
        for (state, next_state), minutes in zip(pairwise(states), minutes_taken, strict=True)
    )
    return Table(
        states=states,
        start="office",
        transitions=transitions,
        picture=_draw_row(states, marks={"(home)": "home"}),
        init=dict(predicted_minutes_to_go),
        methods=("mc:alpha=1", "td0:alpha=1"),
        is_sample=True,
    )


def room(size: int, step: float, slip: float) -> Grid:
    """Describe an empty square, `size` cells a side, with the start and the goal in opposite corners.

    Actions: left, down, right and up.
    Rewards: `step` for every move, plus 1 for entering the goal.
    Ending: the agent enters the goal.
    """
    cells = [["."] * size for _ in range(size)]
    cells[0][0] = "S"
    cells[-1][-1] = "G"
    return Grid(map=text_of(cells), step=step, slip=slip, gamma=0.95, policy="optimal:epsilon=0.5")


def corners(step: float, slip: float) -> Grid:
    """Describe the 4×4 grid of figure 4.1, in which any nonterminal cell may start.

    Actions: left, down, right and up.
    Rewards: `step` for every move.
    Ending: the agent enters the top left or the bottom right corner.
    """
    cells = """
        0 S S S
        S S S S
        S S S S
        S S S 0
    """
    return Grid(map=cells, step=step, slip=slip)


def jumps(slip: float) -> Grid:
    """Describe the 5×5 grid of figure 3.2.

    Actions: left, down, right and up. In cell A every action jumps to A', and in cell B to B'.
    Rewards: +10 for the jump from A, +5 for the jump from B, -1 for moving off the edge, and otherwise 0.
    Ending: none, since this is a continuing task.
    """
    cells = """
        . . . . .
        . . . . .
        . . S . .
        . . . . .
        . . . . .
    """
    from_a = Jump(origin=1, to=21, reward=10.0)
    from_b = Jump(origin=3, to=13, reward=5.0)
    return Grid(map=cells, slip=slip, bump=-1.0, jumps=(from_a, from_b), gamma=0.9)


def aliased() -> Grid:
    """Describe two lanes whose last cells look alike, so that they share an estimate and mislead TD(0).

    Actions: left, down, right and up. Either lane may start, and a wall separates them.
    Rewards: +1 at the end of the top lane, -1 at the end of the bottom lane, and otherwise 0.
    Ending: the agent reaches the end of its lane.
    """
    cells = """
        S . . +1
        # # # #
        S . . -1
    """
    return Grid(map=cells, alias="2+10", policy="right")


def cliff(slip: float) -> Grid:
    """Describe the cliff walk (example 6.6).

    Actions: left, down, right and up.
    Rewards: -100 for stepping off the cliff, which returns the agent to the start, and -1 for any other move.
    Ending: the agent enters the goal. A fall does not end the episode.
    """
    cells = """
        . . . . . . . . . . . .
        . . . . . . . . . . . .
        . . . . . . . . . . . .
        S C C C C C C C C C C G
    """
    methods = ("sarsa:alpha=0.5", "q-learning:alpha=0.5")
    return Grid(map=cells, goal=0.0, step=-1.0, slip=slip, policy="optimal", methods=methods)


def windy(slip: float) -> Grid:
    """Describe the windy gridworld (example 6.5).

    Actions: left, down, right and up. The wind of the column that a move leaves also pushes the agent up.
    Rewards: -1 for every move.
    Ending: a move finishes on the goal.
    """
    cells = """
        . . . . . . . . . .
        . . . . . . . . . .
        . . . . . . . . . .
        S . . . . . . G . .
        . . . . . . . . . .
        . . . . . . . . . .
        . . . . . . . . . .
    """
    wind = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)
    methods = ("sarsa:alpha=0.5", "sarsa-lambda:alpha=0.5,trace=replacing")
    return Grid(map=cells, goal=0.0, step=-1.0, slip=slip, wind=wind, policy="optimal", methods=methods)


def maze(slip: float) -> Grid:
    """Describe the Dyna maze (example 8.1).

    Actions: left, down, right and up.
    Rewards: +1 for entering the goal, and otherwise 0.
    Ending: the agent enters the goal.
    """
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
    """Describe the example of maximization bias (example 6.7).

    Actions: in the start A, right, or left to B. In B, any of ten bets.
    Rewards: a bet pays a normally distributed amount with mean -0.1 and variance 1. Moves from A pay 0.
    Ending: the agent goes right from A, or makes a bet.
    """
    moves = [Outcome(origin="A", action="left", to="B"), Outcome(origin="A", action="right", to="(right)")]
    bets = [
        Outcome(origin="B", action=f"bet{number}", to="(left)", reward=-0.1, noise=1.0)
        for number in range(10)
    ]
    marks = {"(left)": "~-.1", "B": "B", "A": "A", "(right)": "0"}
    return Table(
        start="A",
        transitions=(*moves, *bets),
        picture=_draw_row(("(left)", "B", "A", "(right)"), marks),
        policy="optimal",
        methods=("q-learning", "double-q"),
    )


def walk1000() -> LongWalk:
    """Describe the 1,000-state random walk, which starts in state 500 (example 9.1).

    Actions: left and right, by 1 to 100 states with equal probability.
    Rewards: -1 for passing the left end, +1 for passing the right end, and otherwise 0.
    Ending: the agent passes either end.
    """
    methods = (
        "td0:alpha=0.05",
        "td0:alpha=0.05,features=groups",
        "mc:visit=every,alpha=0.002,features=groups",
    )
    return LongWalk(length=1000, reach=100, methods=methods)


def oneloop() -> Table:
    """Describe the one-state loop in which ordinary importance sampling has infinite variance (example 5.5).

    Actions: left, which returns to the state with probability 0.9, and right.
    Rewards: +1 when left ends the episode, and otherwise 0.
    Ending: right always ends the episode, and left does so with probability 0.1.
    """
    transitions = (
        Outcome(origin="A", action="left", to="A", p=0.9),
        Outcome(origin="A", action="left", to="(won)", p=0.1, reward=1.0),
        Outcome(origin="A", action="right", to="(lost)"),
    )
    methods = ("mc:alpha=1/n,ratio=ordinary", "mc:alpha=1/n,ratio=weighted")
    return Table(start="A", transitions=transitions, policy="left", behaviour="uniform", methods=methods)


def doubling() -> Table:
    """Describe two states whose estimates are w and 2w, on which off-policy TD(0) diverges (section 11.2).

    Actions: the start A has one, which leads to B. B has stay and leave. The target policy mostly stays,
        and the behaviour policy mostly leaves.
    Rewards: always 0.
    Ending: the agent leaves B.
    """
    transitions = (
        Outcome(origin="A", to="B"),
        Outcome(origin="B", action="stay", to="B"),
        Outcome(origin="B", action="leave", to="(end)"),
    )
    return Table(
        start="A",
        transitions=transitions,
        policies={"stays": {"B": {"stay": 0.9, "leave": 0.1}}, "leaves": {"B": {"stay": 0.1, "leave": 0.9}}},
        policy="stays",
        behaviour="leaves",
        features={"A": (1.0,), "B": (2.0,)},
        weights=(1.0,),
        methods=("td0:alpha=0.1", "td0:features=table", "td0:ratio=off", "mc"),
    )


def baird() -> Table:
    """Describe Baird's counterexample, on which off-policy TD with linear features diverges (figure 11.1).

    Actions: dashed leads to one of the six upper states at random, and solid leads to the seventh state.
    Rewards: always 0.
    Ending: none, since this is a continuing task.
    """
    upper_states = ("1", "2", "3", "4", "5", "6")
    lower_state = "7"
    states = (*upper_states, lower_state)
    dashed = [
        Outcome(origin=state, action="dashed", to=next_state, p=1 / 6)
        for state in states
        for next_state in upper_states
    ]
    solid = [Outcome(origin=state, action="solid", to=lower_state) for state in states]
    features: dict[str, tuple[float, ...]] = {
        "1": (2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0),
        "2": (0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0),
        "3": (0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.0, 1.0),
        "4": (0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 1.0),
        "5": (0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 1.0),
        "6": (0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0, 1.0),
        "7": (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 2.0),
    }
    return Table(
        transitions=(*dashed, *solid),
        gamma=0.99,
        policies={"mostly-dashed": {state: {"dashed": 6 / 7, "solid": 1 / 7} for state in states}},
        policy="solid",
        behaviour="mostly-dashed",
        features=features,
        weights=(1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 10.0, 1.0),
        methods=("td0:alpha=0.01", "tdc:alpha=0.005,beta=0.05"),
    )


def _draw_row(states: Sequence[str], marks: dict[str, str]) -> Picture:
    """Return a picture with the states in one row, and with `marks` as the labels of some of them."""
    return Picture(pages=(Page(rows=" ".join(states)),), marks=marks)
