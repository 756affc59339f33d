"""Worlds and episodes, written in any form, are read back unchanged or asked about, and never misread."""

import ast
import json
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse

from tdlab import InputError, Lab, load_world
from tdlab.envs.grid import cells_of
from tdlab.envs.readers.readings import AmbiguousError
from tdlab.envs.world import GOES_ON
from tdlab.lab.opening import open_setup

FIELDS = ("state", "action", "reward", "next_state", "done")


class Naming(NamedTuple):
    """One style of naming states and actions."""

    states: list[str]
    terminal_state: str
    actions: list[str]


NAMINGS = (
    Naming(["0", "1", "2", "7"], "9", ["0", "1", "2"]),
    Naming(["A", "B", "Été", "home"], "end", ["left", "right", "wait"]),
    Naming(["(0,0)", "(0,1)", "(2,1)", "(1,1)"], "(3,3)", ["0", "1", "2"]),
)


@st.composite
def random_episodes(draw):
    """Generate a few episodes. Each is a list of steps, and each step is a dictionary of FIELDS."""
    naming = draw(st.sampled_from(NAMINGS))
    rewards = st.sampled_from([0, 0, 1, 2, -2.5])
    move = st.tuples(st.sampled_from(naming.states), st.sampled_from(naming.actions), rewards)
    episodes = []
    for moves in draw(st.lists(st.lists(move, min_size=1, max_size=5), min_size=1, max_size=4)):
        next_states = [state for state, _, _ in moves[1:]] + [naming.terminal_state]
        steps = []
        for (state, action, reward), next_state in zip(moves, next_states, strict=True):
            done = next_state == naming.terminal_state
            steps.append(dict(zip(FIELDS, (state, action, reward, next_state, done), strict=True)))
        episodes.append(steps)
    return episodes


def as_python_value(cell):
    """Turn a name such as "7" or "(0,1)" into the integer or tuple that a program would hold."""
    is_literal = isinstance(cell, str) and cell[0] in "(0123456789"
    return ast.literal_eval(cell) if is_literal else cell


def steps_as_tuples(episode, columns):
    return [tuple(as_python_value(step[column]) for column in columns) for step in episode]


def format_rows(rows, separator=", "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def one_per_line(values):
    return "".join(f"{value}\n" for value in values)


def episode_texts(episodes, columns, separator):
    """Yield the episodes written in each form that can hold them, with the correct `--columns` for it."""
    rows_by_episode = [steps_as_tuples(episode, columns) for episode in episodes]
    rows = [row for episode_rows in rows_by_episode for row in episode_rows]
    rows_show_episode_ends = "next_state" in columns or "done" in columns

    if rows_show_episode_ends or len(episodes) == 1:
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        yield format_rows([columns, *rows], separator), columns
        yield format_rows(rows, separator), columns
        yield one_per_line(rows), columns
        yield repr(rows), columns
        yield json.dumps(rows, indent=1), columns
        yield json.dumps(records), columns
        yield one_per_line(map(json.dumps, records)), columns
        yield one_per_line(records), columns

    yield one_per_line(rows_by_episode), columns
    yield f"data = {rows_by_episode}", columns

    if "done" not in columns:
        sections = [
            f"Episode {number}\n{format_rows(episode_rows, separator)}"
            for number, episode_rows in enumerate(rows_by_episode)
        ]
        yield "".join(sections), columns

    if not rows_show_episode_ends:
        sequences = [[cell for row in episode_rows for cell in row] for episode_rows in rows_by_episode]
        yield format_rows(sequences, separator), (*columns, "...")
        # A list of one-step episodes would look exactly like a list of steps.
        if any(len(episode) > 1 for episode in episodes):
            yield repr(sequences), (*columns, "...")


class Step(NamedTuple):
    state: str
    action: str | None
    reward: float
    ends_episode: bool


def steps_in_recording(recording, has_actions):
    """Return a recording's steps, with a state that is a pair spelt as `(0,1)`."""
    world = recording.world
    steps = []
    for pair, reward, ending in zip(recording.pair, recording.reward, recording.ending, strict=True):
        state = world.states[world.state_of[pair]]
        state = state.replace(" ", "").replace("[", "(").replace("]", ")")
        action = world.action_name(pair) if has_actions else None
        steps.append(Step(state, action, reward, ending != GOES_ON))
    return steps


COLUMN_ORDERS = [
    ("state", "action", "reward"),
    ("state", "action", "reward", "next_state"),
    ("state", "action", "next_state", "reward"),
    ("state", "action", "reward", "next_state", "done"),
    ("state", "action", "reward", "done"),
    ("state", "reward", "next_state"),
]


@settings(max_examples=120)
@given(random_episodes(), st.sampled_from(COLUMN_ORDERS), st.sampled_from([", ", ",", ";", "\t", " "]))
def test_episodes_in_any_form_are_read_back_unchanged(episodes, columns, separator):
    has_actions = "action" in columns
    expected_steps = [
        Step(step["state"], step["action"] if has_actions else None, step["reward"], step["done"])
        for episode in episodes
        for step in episode
    ]
    for text, correct_columns in episode_texts(episodes, columns, separator):
        Path("log.txt").write_text(text)
        for file_argument in ({"episodes_file": "log.txt"}, {"world": "log.txt"}):
            try:
                setup = open_setup(**file_argument)[0]
            except AmbiguousError:
                setup = open_setup(**file_argument, columns=correct_columns)[0]
            assert setup.recording, text
            assert steps_in_recording(setup.recording, has_actions) == expected_steps, text


@st.composite
def random_mdps(draw):
    """Generate P by action, state and next state, and R by state and action. The last state is terminal."""
    state_count = draw(st.integers(2, 4))
    action_count = draw(st.integers(1, 3))
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    uniform = [1 / state_count] * state_count
    P = random.multinomial(4, uniform, (action_count, state_count)) / 4  # Quarters are printed exactly.
    R = random.integers(1, 5, (state_count, action_count)) * random.choice([-1.0, 0.5], (state_count, 1))
    P[:, -1] = np.eye(state_count)[-1]
    R[-1] = 0
    return P, R


def gymnasium_table(P, R):
    """Convert arrays to Gymnasium's table: [state][action] lists (probability, next state, reward, done)."""
    state_count, action_count = R.shape
    terminal_state = state_count - 1
    table = {state: {} for state in range(state_count)}
    for state, action in np.ndindex(state_count, action_count):
        reward = float(R[state, action])
        table[state][action] = [
            (probability, next_state, reward, next_state == terminal_state)
            for next_state, probability in enumerate(P[action, state].tolist())
            if probability > 0
        ]
    return table


def transition_list_texts(table, separator):
    """Write Gymnasium's table as a row for each transition, in two orders of columns."""
    textbook_order = [("state", "action", "next_state", "probability", "reward")]
    gymnasium_order = [("s", "a", "prob", "s'", "r", "done")]
    for state, actions in table.items():
        for action, outcomes in actions.items():
            for probability, next_state, reward, done in outcomes:
                textbook_order.append((state, action, next_state, probability, reward))
                gymnasium_order.append((state, action, probability, next_state, reward, done))
    return [format_rows(textbook_order, separator), format_rows(gymnasium_order, separator)]


def matrix_text(P, R, state_names, reward_heading, separator):
    """Write the Markov chain of the uniform random policy as a labelled matrix with a reward column."""
    rows = [["", *state_names, reward_heading]]
    for name, probabilities, reward in zip(state_names, P.mean(axis=0), R.mean(axis=1), strict=True):
        rows.append([name, *probabilities, reward])
    return format_rows(rows, separator)


@given(random_mdps(), st.sampled_from([",", ";", "\t"]))
def test_an_mdp_in_any_form_has_the_values_that_solve_its_bellman_equations(mdp, separator):
    P, R = mdp
    states = range(len(R))
    expected_values = np.linalg.solve(np.eye(len(R)) - 0.9 * P.mean(axis=0), R.mean(axis=1))
    table = gymnasium_table(P, R)
    rewards_shaped_like_P = np.broadcast_to(R.T[:, :, None], P.shape)
    texts = [
        *transition_list_texts(table, separator),
        matrix_text(P, R, [f"Class {state}" for state in states], "Reward", separator),
        matrix_text(P, R, states, "reward", separator),
        f"P = {P.tolist()}\nR = {R.tolist()}",
        f"import numpy as np\n\nP = np.{P!r}\nR = np.{R!r}  # by state and action",
        f"P = {P}\nR = {R}",
        json.dumps({"P": P.tolist(), "R": rewards_shaped_like_P.tolist()}, indent=2),
        json.dumps(table),
        f"P = {table}",
    ]
    for text in texts:
        Path("world.txt").write_text(text)
        try:
            lab = Lab("world.txt", gamma=0.9)
        except AmbiguousError as question:
            lab = Lab("world.txt", gamma=0.9, columns=question.readings[0].hints.columns)
        assert lab.true_values == approx(expected_values), text
        assert not lab.world.nonterminal[-1]

    sparse_P = [sparse.csr_matrix(matrix) for matrix in P]
    for python_object in ((P, R), (sparse_P, R), {"P": P.tolist(), "R": R.tolist()}, table):
        assert Lab(python_object, gamma=0.9).true_values == approx(expected_values)


MEANING_OF_CELL = {"S": "start", "G": "goal", ".": "floor", "#": "wall"}
# Each alphabet has a symbol for each of those cells, in the same order.
ALPHABETS = ("S G . #", "S G 0 1", "P E - W", "@ $ . %", "2 3 0 1", "S G 1 0", "A T O *")


@st.composite
def random_mazes(draw):
    """Generate the cells of a maze, with a start and some floor at the top left and a goal at the far end."""
    width = draw(st.integers(3, 5))
    row = st.text("...#", min_size=width, max_size=width)
    cells = [list(text) for text in draw(st.lists(row, min_size=2, max_size=4))]
    cells[0][:3] = "S.."
    cells[1][:2] = ".."
    cells[-1][-1] = "G"
    return cells


@given(random_mazes(), st.sampled_from(ALPHABETS), st.sampled_from(["", " ", ",", ";", None]))
def test_a_maze_in_any_alphabet_is_read_correctly_or_asks_for_a_legend(cells, alphabet, separator):
    symbol_of_cell = dict(zip(MEANING_OF_CELL, alphabet.split(), strict=True))
    symbols = [[symbol_of_cell[cell] for cell in row] for row in cells]
    Path("map.txt").write_text(repr(symbols) if separator is None else format_rows(symbols, separator))
    try:
        world = load_world("map.txt")
    except InputError as error:
        assert "--legend" in str(error)
        legend = {symbol_of_cell[cell]: MEANING_OF_CELL[cell] for row in cells for cell in row}
        world = load_world("map.txt", legend=legend)
    assert cells_of(world.description.map) == cells


def test_a_gymnasium_environment_or_its_table_can_be_the_world():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    assert Lab(lake, policy="optimal", gamma=0.9).true_values[0] == approx(0.9**5)
    assert Lab(lake.unwrapped.P, policy="optimal", gamma=0.9).true_values[0] == approx(0.9**5)


def test_an_environment_object_learns_as_its_id_does_but_cannot_be_saved():
    from_object = Lab(gymnasium.make("Blackjack-v1")).step(300)
    from_id = Lab("Blackjack-v1").step(300)
    assert np.array_equal(from_object.learners[1].values, from_id.learners[1].values)
    with pytest.raises(InputError, match="cannot be saved"):
        from_object.save("lab.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P = [[[1, 0]], [[0, 1]]]\nR = [1, 0]", "P is 2×1×2. It must be by action"),
        ("P = [[[0, 1], [0, 1]]]\nR = [1, 0, 0]", "R does not fit"),
        ("P = [[[0, 1], [0, 1]]]\nR = [1, 0]\nR[0] = 5", "Line 3: R must be written out once"),
        ("P = [[[0, 1], [0, 1]]]\nR = np.array([[1, 0]]).T", "Line 2: R must be written out once"),
        ("P = [[[0, 1],\n [1 - p, p]]]\nR = [1, 0]", "Line 2: P holds '-'"),
        ("P = [[[0, 1], [0, 1]]]\nR = [0, 0]", "Nothing in it pays"),
        ('{"0": {"0": [\n[0.5, 1, 3, true]]}}', "Line 2: The probabilities from '0' sum to 0.5"),
        ("s,sp,p,r\nA,B,1,1\nB,A,.5,0\nB,C,.4,0", "Line 3: The probabilities from 'B' sum to 0.9"),
    ],
)
def test_an_error_in_a_table_gives_its_cause(text, message):
    Path("world.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        Lab("world.txt")


def test_a_state_that_only_leads_to_itself_is_terminal():
    rows = '[{ from = "Work", to = "Rest", reward = 4 }, { from = "Rest", to = "Rest" }]'
    Path("mine.toml").write_text(f'policy = {{ Rest = "go" }}\ntransitions = {rows}')
    lab = Lab("mine.toml", "mc:alpha=1").run(episodes=1)
    assert lab.learners[0].values.tolist() == [4, 0]


def test_a_map_with_no_start_may_start_on_any_floor_cell():
    Path("map.txt").write_text("FFF\nFHG")
    assert Lab("map.txt").world.start.tolist() == [0.25] * 4 + [0, 0]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("state,action,next_state,T,R\nA,x,A,0.5,1\nA,x,B,0.5,3", 4),
        ("s\ta\ts'\tT(s,a,s')\tR(s,a,s')\nA\tx\tB\t1\t4", 4),
        ("From/To,Sun,Night,reward\nSun,50%,50%,2\nNight,0%,100%,0", 4),
        ("P = [[0,1,0],[0,0,1],[0,0,1]]\nR = [1,2,0]\ndiscount_factor = 0.5", 2),
        ('{"P": [[0,1,0],[0,0,1],[1,0,0]], "R": [1,2,0], "terminal_states": [2]}', 3),
    ],
)
def test_tables_in_the_notations_of_courses_give_the_right_value(text, value):
    Path("world.txt").write_text(text)
    assert Lab("world.txt").true_values[0] == approx(value)


KEYS = st.sampled_from([*FIELDS, "P", "R", "steps", "0", "probability", "map", ""])
ANY_JSON = st.recursive(
    st.sampled_from([0, 1, 0.5, True, None, "A", ""]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=150)
@given(ANY_JSON.map(json.dumps), st.integers(1, 2))
@example("{}", 1)
@example("[[0], {}]", 1)
@example("[[1], [2]]", 1)
@example('{"P": "B", "next_state": "A"}', 1)
@example('{"a":' * 700 + "1" + "}" * 700, 2)
def test_any_json_is_read_or_refused_with_a_message(line, copies):
    Path("any.json").write_text(f"{line}\n" * copies)
    try:
        assert Lab("any.json").world.nonterminal.any()
    except InputError as error:
        assert "any.json" in str(error)
