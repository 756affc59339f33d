"""Any world or episodes, in any form, come back the same or are asked about, and never as something else."""

import json
from pathlib import Path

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

STATES = (["0", "1", "2", "7"], ["A", "B", "Été", "home"], ["(0,0)", "(0,1)", "(2,1)", "(1,1)"])
ENDS = ("9", "end", "(3,3)")
ACTIONS = (["0", "1", "2"], ["left", "right", "wait"], ["0", "1", "2"])
FIELDS = ("state", "action", "reward", "next_state", "done")


@st.composite
def episodes(draw):
    kind = draw(st.integers(0, 2))
    step = st.tuples(*map(st.sampled_from, (STATES[kind], ACTIONS[kind], [0, 0, 1, 2, -2.5])))
    return [
        [
            dict(zip(FIELDS, (*now, onward[0], onward[0] == ENDS[kind]), strict=True))
            for now, onward in zip(steps, [*steps[1:], (ENDS[kind],)], strict=True)
        ]
        for steps in draw(st.lists(st.lists(step, min_size=1, max_size=5), min_size=1, max_size=4))
    ]


def value(cell):
    """As a program would hold it."""
    return eval(cell) if isinstance(cell, str) and cell[0] in "(0123456789" else cell


def held(episode, columns):
    return [tuple(value(step[column]) for column in columns) for step in episode]


def records(episodes, columns):
    return [dict(zip(columns, row, strict=True)) for episode in episodes for row in held(episode, columns)]


def lines(rows, separator=", "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def forms(episodes, columns, separator):
    """Each text, with the --columns that is true of it."""
    rows = [row for episode in episodes for row in held(episode, columns)]
    if {"next_state", "done"} & set(columns) or len(episodes) == 1:
        yield lines([columns, *rows], separator), columns
        yield lines(rows, separator), columns
        yield lines([row] for row in rows), columns
        yield repr(rows), columns
        yield json.dumps(rows, indent=1), columns
        yield json.dumps(records(episodes, columns)), columns
        yield lines([json.dumps(record)] for record in records(episodes, columns)), columns
        yield lines([record] for record in records(episodes, columns)), columns
    yield lines([held(episode, columns)] for episode in episodes), columns
    yield "data = " + repr([held(episode, columns) for episode in episodes]), columns
    if "done" not in columns:
        yield (
            "".join(f"Episode {n}\n" + lines(held(e, columns), separator) for n, e in enumerate(episodes)),
            columns,
        )
    if "done" not in columns and "next_state" not in columns:
        flat = [[cell for row in held(episode, columns) for cell in row] for episode in episodes]
        yield lines(flat, separator), (*columns, "...")
        if max(map(len, episodes)) > 1:  # else it is, letter for letter, a list of steps
            yield repr(flat), (*columns, "...")


def steps_of(recording, with_actions):
    world = recording.world
    return [
        (
            world.states[world.state_of[pair]].replace(" ", "").replace("[", "(").replace("]", ")"),
            with_actions and world.action_name(pair),
            reward,
            ending != GOES_ON,
        )
        for pair, reward, ending in zip(recording.pair, recording.reward, recording.ending, strict=True)
    ]


@settings(max_examples=120)
@given(
    episodes(),
    st.sampled_from(
        [
            ("state", "action", "reward"),
            ("state", "action", "reward", "next_state"),
            ("state", "action", "next_state", "reward"),
            ("state", "action", "reward", "next_state", "done"),
            ("state", "action", "reward", "done"),
            ("state", "reward", "next_state"),
        ]
    ),
    st.sampled_from([", ", ",", ";", "\t", " "]),
)
def test_episodes(episodes, columns, separator):
    acts = "action" in columns
    meant = [(s["state"], acts and s["action"], s["reward"], s["done"]) for e in episodes for s in e]
    for text, true_columns in forms(episodes, columns, separator):
        Path("log.txt").write_text(text)
        for how in ({"episodes_file": "log.txt"}, {"world": "log.txt"}):
            try:
                recording = open_setup(**how)[0].recording
            except AmbiguousError:
                recording = open_setup(**how, columns=true_columns)[0].recording
            assert recording, text
            assert steps_of(recording, acts) == meant, text


@st.composite
def arrays(draw):
    """P and R, of which the last state is an end."""
    states, actions = draw(st.integers(2, 4)), draw(st.integers(1, 3))
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    P = random.multinomial(4, [1 / states] * states, (actions, states)) / 4
    R = random.integers(1, 5, (states, actions)) * random.choice([-1.0, 0.5], (states, 1))
    P[:, -1], R[-1] = np.eye(states)[-1], 0
    return P, R


@given(arrays(), st.sampled_from([",", ";", "\t"]))
def test_worlds(world, separator):
    P, R = world
    true = np.linalg.solve(np.eye(len(R)) - 0.9 * P.mean(axis=0), R.mean(axis=1))
    edges = [
        (s, a, int(to), float(P[a, s, to]), float(R[s, a]))
        for s in range(len(R))
        for a in range(len(P))
        for to in np.flatnonzero(P[a, s])
    ]
    table = {s: {a: [] for a in range(len(P))} for s in range(len(R))}
    for s, a, to, p, r in edges:
        table[s][a].append((p, to, r, to == len(R) - 1))
    dumped = [(s, a, *entry) for s in table for a in table[s] for entry in table[s][a]]
    names = [f"Class {s}" for s in range(len(R))]
    chain = [[s, *row, r] for s, row, r in zip(names, P.mean(axis=0), R.mean(axis=1), strict=True)]
    texts = [
        lines([("state", "action", "next_state", "probability", "reward"), *edges], separator),
        lines([("s", "a", "prob", "s'", "r", "done"), *dumped], separator),
        lines([["", *names, "Reward"], *chain], separator),
        lines([["", *range(len(R)), "reward"], *([s, *row[1:]] for s, row in enumerate(chain))], separator),
        f"P = {P.tolist()}\nR = {R.tolist()}",
        f"import numpy as np\n\nP = np.{P!r}\nR = np.{R!r}  # by state and action",
        f"P = {P}\nR = {R}",
        json.dumps({"P": P.tolist(), "R": (R.T[:, :, None] + 0 * P).tolist()}, indent=2),
        json.dumps(table),
        f"P = {table}",
    ]
    for text in texts:
        Path("world.txt").write_text(text)
        try:
            lab = Lab("world.txt", gamma=0.9)
        except AmbiguousError as asked:
            lab = Lab("world.txt", gamma=0.9, columns=asked.readings[0].hints.columns)
        assert lab.true_values == approx(true), text
        assert not lab.world.nonterminal[-1]
    for held in ((P, R), ([sparse.csr_matrix(p) for p in P], R), {"P": P.tolist(), "R": R.tolist()}, table):
        assert Lab(held, gamma=0.9).true_values == approx(true)


ALPHABETS = ("S G . #", "S G 0 1", "P E - W", "@ $ . %", "2 3 0 1", "S G 1 0", "A T O *")


@given(
    st.integers(3, 5).flatmap(
        lambda n: st.lists(st.text("...#", min_size=n, max_size=n), min_size=2, max_size=4)
    ),
    st.sampled_from(ALPHABETS),
    st.sampled_from(["", " ", ",", ";", "list"]),
)
def test_maps_in_any_alphabet(rows, alphabet, separator):
    meant = [list(row) for row in rows]
    meant[0][:3], meant[1][:2] = "S..", ".."
    meant[-1][-1] = "G"
    symbols = dict(zip("SG.#", alphabet.split(), strict=True))
    drawn = [[symbols[cell] for cell in row] for row in meant]
    Path("map.txt").write_text(repr(drawn) if separator == "list" else lines(drawn, separator))
    try:
        world = load_world("map.txt")
    except InputError as error:
        assert "--legend" in str(error)
        used = {cell for row in meant for cell in row}
        meanings = zip("SG.#", ("start", "goal", "floor", "wall"), strict=True)
        world = load_world("map.txt", legend={symbols[cell]: word for cell, word in meanings if cell in used})
    assert cells_of(world.description.map) == meant


def test_an_environment_is_taken_as_it_is():
    lake = gymnasium.make("FrozenLake-v1", is_slippery=False)
    assert Lab(lake, policy="optimal", gamma=0.9).true_values[0] == approx(0.9**5)
    assert Lab(lake.unwrapped.P, policy="optimal", gamma=0.9).true_values[0] == approx(0.9**5)
    by_object, by_id = (Lab(world).step(300) for world in (gymnasium.make("Blackjack-v1"), "Blackjack-v1"))
    assert np.array_equal(by_object.learners[1].values, by_id.learners[1].values)
    with pytest.raises(InputError, match="cannot be saved"):
        by_object.save("lab.toml")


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
def test_a_fault_in_a_table_is_named(text, message):
    Path("world.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        Lab("world.txt")


def test_a_world_needs_no_start_and_a_state_that_only_stays_is_an_end():
    rows = '[{ from = "Work", to = "Rest", reward = 4 }, { from = "Rest", to = "Rest" }]'
    Path("mine.toml").write_text(f'policy = {{ Rest = "go" }}\ntransitions = {rows}')
    assert Lab("mine.toml", "mc:alpha=1").run(episodes=1).learners[0].values.tolist() == [4, 0]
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
def test_tables_as_courses_write_them(text, value):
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
    except InputError as fault:
        assert "any.json" in str(fault)
