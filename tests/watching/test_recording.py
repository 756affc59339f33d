"""The recorder must find the same table, changes and line however a program keeps its estimates."""

import textwrap

import numpy as np
import pytest
from watching.programs import record_program, run_program

from tdlab.watching.recording.assembling import run_of
from tdlab.watching.recording.choosing import SeveralTablesError

SETUP = """
from collections import defaultdict
from gymnasium.envs.toy_text import BlackjackEnv
env = watch(gym.wrappers.TimeLimit(gym.envs.toy_text.CliffWalkingEnv(), 20))
rng = random.Random(1)

def play(learn, episodes=6, env=env):
    for episode in range(episodes):
        s, _ = env.reset(seed=episode)
        done = False
        while not done:
            a = rng.randrange(env.action_space.n)
            s2, r, terminated, truncated, _ = env.step(a)
            learn(s, a, r, s2)
            s, done = s2, terminated or truncated
"""
STEPS = 120


def program(*parts):
    return "\n".join([SETUP, *map(textwrap.dedent, parts)])


def learner(make, entry="Q[s, a]", extra="pass"):
    """Return a program that moves an entry halfway to each reward."""
    return program(
        make,
        f"def learn(s, a, r, s2):\n    {extra}\n    {entry} += 0.5 * (r - {entry})",
        "play(learn)",
    )


def expected_values(run, first=0.0, per_action=True):
    values = np.full((len(run.states), len(run.actions) if per_action else 1), first)
    steps = run.steps
    for state, action, reward in zip(steps.state, steps.action * per_action, steps.reward, strict=True):
        values[state, action] += 0.5 * (reward - values[state, action])
    return values


def assert_learned(run, first=0.0, per_action=True):
    (table,) = run.tables
    assert table.per_action == per_action
    assert (table.first == first).all()
    np.testing.assert_allclose(table.last, expected_values(run, first, per_action), rtol=1e-6)
    assert (table.changes.state == run.steps.state[table.changes.step]).all()
    assert all("0.5 *" in table.lines[step].text for step in table.changes.step)


@pytest.mark.parametrize(
    ("make", "entry"),
    [
        ("Q = np.zeros((48, 4), np.float32)", "Q[s, a]"),
        ("Q = np.zeros((4, 48))", "Q[a, s]"),
        ("Q = np.zeros((4, 12, 4))", "Q[s // 12, s % 12, a]"),
        ("Q = np.zeros((12, 4, 4))", "Q[s % 12, s // 12, a]"),
        ("Q = [[0] * 4 for _ in range(48)]", "Q[s][a]"),
        ("Q = [dict.fromkeys(range(4), 0) for _ in range(48)]", "Q[s][a]"),
        ("Q = defaultdict(float)", "Q[s, a]"),
        ("Q = defaultdict(lambda: np.zeros(4))", "Q[divmod(s, 12)][a]"),
        ("Q = defaultdict(lambda: [0.0] * 4)", "Q[str(s)][a]"),
        ("Q = defaultdict(lambda: defaultdict(float))", "Q[s][a]"),
        (
            "class Agent: __slots__ = ('_table',)\nagent = Agent()\nagent._table = np.zeros((48, 4))",
            "agent._table[s, a]",
        ),
        ("def make():\n    Q = np.zeros((48, 4))\n    return lambda s: Q[s]\nrow = make()", "row(s)[a]"),
    ],
)
def test_every_shape_of_action_values_is_read_alike(make, entry):
    assert_learned(run_program(learner(make, entry)))


@pytest.mark.parametrize(
    ("make", "entry", "first"),
    [
        ("V = [0.0] * 48", "V[s]", 0),
        ("V = np.zeros((4, 12))", "V[divmod(s, 12)]", 0),
        ("V = defaultdict(lambda: 2.0)", "V[s]", 2),
    ],
)
def test_every_shape_of_state_values_is_read_alike(make, entry, first):
    assert_learned(run_program(learner(make, entry)), float(first), per_action=False)


def test_the_default_of_get_is_the_first_value():
    text = program("""
        Q = {}
        def learn(s, a, r, s2):
            Q[s, a] = 0.5 * (r + Q.get((s, a), 3.0))
        play(learn)
    """)
    assert_learned(run_program(text), first=3.0)


def test_a_table_like_a_data_frame_is_read_by_its_index():
    make = """
        class DataFrame:
            __slots__ = ()
            index = property(lambda self: list(rows()))
            shape = property(lambda self: (len(rows()), 4))
            def to_numpy(self): return np.array(list(rows().values()))
            def __getitem__(self, s): return rows()[str(s)]
        rows = __import__("functools").cache(lambda: defaultdict(lambda: np.zeros(4)))
        Q = DataFrame()
    """
    assert_learned(run_program(learner(make, "Q[s][a]")))


@pytest.mark.parametrize(
    ("shape", "entry"),
    [("32, 11, 2", "s"), ("18, 10, 2", "s[0] - 4, s[1] - 1, s[2]"), ("2, 22, 10", "s[2], s[0], s[1] - 1")],
)
def test_blackjack_arrays_may_have_offsets(shape, entry):
    text = learner(f"V = np.zeros(({shape}))", f"V[{entry}]")
    run = run_program(text.replace("play(learn)", "play(learn, 60, watch(BlackjackEnv()))"))
    assert_learned(run, per_action=False)


def test_integers_and_shared_rows_are_facts_of_a_table():
    integers = run_program(learner("Q = np.zeros((48, 4), int)")).tables[0]
    shared = run_program(learner("Q = [[0.0] * 4] * 48", "Q[s][a]")).tables[0]
    assert (integers.holds_integers, integers.shares_rows) == (True, False)
    assert (shared.holds_integers, shared.shares_rows) == (False, True)


def test_a_table_may_be_made_anew_at_each_step():
    text = program("""
        V = np.zeros(48)
        def learn(s, a, r, s2):
            global V
            V = V + 0.5 * (r - V[s]) * np.eye(48)[s]
        play(learn)
    """)
    assert_learned(run_program(text), per_action=False)


def test_the_line_is_the_whole_update_and_not_the_making_of_a_row():
    text = program("""
        Q = {}
        def learn(s, a, r, s2):
            if s not in Q:
                Q[s] = [0.0] * 4
            Q[s][a] += 0.5 * (
                r - Q[s][a]
            )
        play(learn)
    """)
    assert {line.text for line in run_program(text).tables[0].lines} == {"Q[s][a] += 0.5 * ( r - Q[s][a] )"}


@pytest.mark.parametrize(
    "extra",
    [
        "other[s, a] += 1",
        "other[:] *= 0.9; other[s, a] = 1",
        "other[s] = np.eye(4)[table[s].argmax()]",
        "other[:] = table",
    ],
    ids=["counts", "traces", "policy", "copy"],
)
def test_other_tables_are_told_apart_without_their_names(extra):
    make = "other = np.zeros((48, 4))\nmemory = np.zeros((48, 4))"
    run = run_program(learner(make, "memory[s, a]", extra.replace("table", "memory")))
    assert [table.name for table in run.tables] == ["memory"]


@pytest.mark.parametrize(
    ("make", "entry"),
    [
        ("A, B = np.zeros((48, 4)), np.zeros((48, 4))", "(A if heads else B)[s, a]"),
        ("Q = np.zeros((2, 48, 4))", "Q[heads, s, a]"),
        ("Q = [defaultdict(float), defaultdict(float)]", "Q[heads][s, a]"),
        ("Q = {'a': np.zeros((48, 4)), 'b': np.zeros((48, 4))}", "Q['ab'[heads]][s, a]"),
    ],
)
def test_double_learning_has_two_tables(make, entry):
    first, second = run_program(learner(make, entry, "heads = random.randrange(2)")).tables
    assert sorted([*first.changes.step, *second.changes.step]) == list(range(STEPS))


def test_sums_and_counts_stand_in_for_values_that_are_not_yet_computed():
    text = program("""
        V, returns_sum, counts = np.zeros(48), defaultdict(float), defaultdict(int)
        def learn(s, a, r, s2):
            returns_sum[s] += r
            counts[s] += 1
        play(learn)
    """)
    run = run_program(text)
    assert run.tables[0].name == "returns_sum / counts"
    assert run.tables[0].last[36, 0] == pytest.approx(run.steps.reward[run.steps.state == 36].mean())

    finished = run_program(text + "for s in counts: V[s] = returns_sum[s] / counts[s]")
    assert finished.tables[0].name == "V"
    np.testing.assert_allclose(finished.tables[0].last, run.tables[0].last)


@pytest.mark.parametrize(("restart", "steps"), [("Q = np.zeros((48, 4))", STEPS), ("Q[:] = 0", STEPS - 20)])
def test_only_the_first_of_several_runs_is_kept(restart, steps):
    run = run_program(learner("Q = np.zeros((48, 4))") + f"\n{restart}\nplay(learn)")
    assert (len(run.steps), run.is_restarted, run.is_complete) == (steps, True, True)
    assert_learned(run)


def test_a_copy_for_printing_is_not_an_update():
    assert_learned(run_program(learner("Q = np.zeros((48, 4))") + "\nQ = Q.round(1)"))


def test_two_methods_are_a_real_choice():
    recorder = record_program(
        program("""
            def learn(Q):
                def update(s, a, r, s2):
                    Q[s, a] += 0.5 * (r - Q[s, a])
                return update
            first, second = np.zeros((48, 4)), np.zeros((48, 4))
            play(learn(first))
            play(learn(second), 4)
        """)
    )
    with pytest.raises(SeveralTablesError, match="first or second"):
        run_of(recorder)
    for name, steps in [("first", STEPS), ("second", 80)]:
        run = run_of(recorder, name)
        assert len(run.steps) == steps
        assert_learned(run)


def test_a_demonstration_before_training_is_left_out():
    run = run_program(learner("Q = np.zeros((48, 4))\nenv.reset()\nfor _ in range(7): env.step(0)"))
    assert len(run.steps) == STEPS
    assert_learned(run)


def test_evaluation_in_another_environment_is_left_out():
    make = "Q = np.zeros((48, 4))\nother = watch(gym.wrappers.TimeLimit(env.unwrapped, 50))"
    run = run_program(learner(make) + "\nplay(lambda *_: None, 4, other)")
    assert len(run.steps) == STEPS
    assert_learned(run)


def test_the_users_wrapper_may_change_the_observations():
    make = """
        class Cells(gym.ObservationWrapper):
            def observation(self, s): return divmod(s, 12)
        Q = defaultdict(lambda: np.zeros(4))
    """
    assert_learned(run_program(learner(make, "Q[s][a]").replace("play(learn)", "play(learn, 6, Cells(env))")))


def test_a_parameter_is_given_once_and_may_be_an_integer():
    make = "class Settings: pass\nfirst = second = Settings()\nfirst.gamma = gamma = 1\nQ = np.zeros((48, 4))"
    run = run_program(learner(make))
    (gamma,) = run.declared
    assert (gamma.values == 1).all()
    assert run.numbers == (0.5, 1.0)


def test_recording_changes_nothing_and_survives_odd_variables():
    odd = """
        class Hostile:
            def __getattribute__(self, name): raise RuntimeError
        class Lazy:
            def __getattr__(self, name): random.random()
        hostile, lazy, loop, ring = Hostile(), Lazy(), [], {}
        loop.append(loop); ring[0] = ring
        odd = [np.array(["a"] * 48), np.full(48, None), np.zeros(48, complex), [[1], []] * 24, np.array(1)]
        words, nothing, imaginary, ragged, scalar = odd
        huge, mixed, inside, alpha = {0: 10**400}, {0: {1: 2}, 1: 3}, {0: hostile}, None
        Q = defaultdict(lambda: random.random())
    """
    text = learner(odd)
    watched, alone = {}, {}
    run = run_program(text, variables=watched)
    record_program(text.replace("watch(", "("), variables=alone)
    assert run.tables[0].name == "Q"
    assert watched["Q"] == alone["Q"]


def test_checkpoints_follow_the_program_after_the_steps():
    text = learner("Q = np.zeros((48, 4))\nepsilon = 1.0", extra="global epsilon; epsilon *= 0.99")
    variables = {}
    run = run_program(text, variables=variables, max_work=3000)
    last = run.checkpoints[-1]
    assert len(run.steps) < last.step == STEPS
    assert (run.is_complete, run.is_last_checkpoint_final, last.episode) == (False, True, 5)
    assert (last.tables[0] == variables["Q"]).all()
    assert last.declared == {"epsilon": variables["epsilon"]}


def test_an_endless_program_is_stopped_sooner_if_its_table_is_costly():
    def steps(make, entry):
        text = learner(make, entry).replace("play(learn)", "play(learn, 10**9)")
        return len(run_program(text, 10**9, max_work=5000).steps)

    costly = "Q = {(s, a): 0.0 for s in range(500) for a in range(4)}"
    assert 0 < steps(costly, "Q[s, a]") < steps("Q = np.zeros((48, 4))", "Q[s, a]")


MOUNTAIN_CAR = """
    env = gym.make("MountainCar-v0", max_episode_steps=40)
    Q = np.zeros((37, 29, 3))
    def discretise(x):
        return tuple(((x - env.observation_space.low) / [0.05, 0.005]).astype(int))
    seen = []
    for episode in range(4):
        s = discretise(env.reset()[0])
        while True:
            a = random.randrange(3)
            x, r, terminated, truncated, _ = env.step(a)
            s2 = discretise(x)
            seen.append((s, s2))
            Q[s][a] += 0.5 * (r - Q[s][a])
            if terminated or truncated:
                break
            s = s2
"""


WITH_A_VARIABLE_FOR_EACH_AXIS = (
    MOUNTAIN_CAR.replace("Q[s][a]", "Q[i, j, a]")
    .replace("(s, s2)", "((i, j), (i2, j2))")
    .replace("s2", "i2, j2")
    .replace(" s = ", " i, j = ")
)


@pytest.mark.parametrize("text", [MOUNTAIN_CAR, WITH_A_VARIABLE_FOR_EACH_AXIS], ids=["tuple", "axes"])
def test_a_program_may_discretise_its_observations(text):
    variables = {}
    run = run_program(text, variables=variables)
    pairs = zip(run.steps.state, run.steps.next_state, strict=True)
    assert [(run.states[state], run.states[after]) for state, after in pairs] == variables["seen"]
    assert_learned(run)


def test_a_run_says_why_it_has_no_table():
    assert "continuous" in run_program(MOUNTAIN_CAR.replace("Q[s][a] +=", "error ="), 50).why_no_table
    assert "No variable" in run_program(program("walls = np.ones(48)\nplay(lambda *_: None)")).why_no_table
