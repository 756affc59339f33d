"""Monte Carlo, n-step and trace methods are identified, and so are the usual mistakes in them.

Each case edits the text of a right program, in the way that a student might have written it.
"""

import pytest
from watching.programs import run_program

from tdlab.watching.rules import identify as identify_rule
from tdlab.watching.rules.sums import figure

WORLD = """
class Ring(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(6), gym.spaces.Discrete(2)

    def reset(self, **options):
        self.place, self.time = random.randrange(5), 0
        return self.place, {}

    def step(self, action):
        self.place = (self.place + random.choice([1, 2] if action else [-1, 1])) % 5
        self.time += 1
        reward = float(self.place - 2.5 + action)
        if self.time > 1 and random.random() < 0.2:
            return 5, reward, True, False, {}
        return self.place, reward, False, self.time == 9, {}

env = watch(Ring())
alpha, gamma = 0.25, 0.9
Q = np.zeros((6, 2))

def choose(s):
    return random.randrange(2) if random.random() < 0.5 else int(Q[s].argmax())
"""

MONTE_CARLO = """
N, total = np.zeros((6, 2)), np.zeros((6, 2))
visits, rewards, G = [], [], 0
for episode in range(25):
    (s, _), done = env.reset(), False
    visits, rewards = [], []  # new lists
    while not done:
        a = choose(s)
        s2, r, terminated, truncated, _ = env.step(a)
        visits.append((s, a))
        rewards.append(r)
        s, done = s2, terminated or truncated
        if not done:
            continue
        G = 0
        for t in reversed(range(len(visits))):
            G = rewards[t] + gamma * G
            pair = visits[t]
            if pair not in visits[:t]:
                N[pair] += 1
                total[pair] += G
                Q[pair] += (G - Q[pair]) / N[pair]
# at the end
"""
FIRST_VISIT = "pair not in visits[:t]"
AVERAGE = "Q[pair] += (G - Q[pair]) / N[pair]"
EVERY_VISIT = {FIRST_VISIT: "True"}
CONSTANT_ALPHA = {AVERAGE: "Q[pair] += alpha * (G - Q[pair])"}

N_STEP = """
n = 3
window = []
while True:
    (s, _), done = env.reset(), False
    a = choose(s)
    window.clear()
    while not done:
        s2, r, terminated, truncated, _ = env.step(a)
        a2, done = choose(s2), terminated or truncated
        window.append(((s, a), r))
        while len(window) == n or (done and window):
            G = sum(gamma**k * reward for k, (_, reward) in enumerate(window))
            if not terminated:
                G += gamma ** len(window) * Q[s2, a2]
            pair, _ = window.pop(0)
            Q[pair] += alpha * (G - Q[pair])
        s, a = s2, a2
"""

TRACES = """
lam = 0.7
z = np.zeros_like(Q)
while True:
    (s, _), done = env.reset(), False
    a = choose(s)
    z[:] = 0
    while not done:
        s2, r, terminated, truncated, _ = env.step(a)
        a2, done = choose(s2), terminated or truncated
        explores = Q[s2, a2] < Q[s2].max()
        delta = r + gamma * Q[s2, a2] * (not terminated) - Q[s, a]
        z[s, a] += 1
        Q += alpha * delta * z
        z *= gamma * lam
        s, a = s2, a2
"""
MARK, DECAY = "z[s, a] += 1", "z *= gamma * lam"
BEST_NEXT = {"gamma * Q[s2, a2]": "gamma * Q[s2].max()"}
PREDICTION = {
    "np.zeros((6, 2))": "np.zeros(6)",
    "random.random() < 0.5": "True",
    "Q[s2].max()": "0",
    "[s2, a2]": "[s2]",
    "[s, a]": "[s]",
    "(s, a)": "s",
}
OPTIMISTIC = {"Q = np.zeros((6, 2))": "Q = np.full((6, 2), 5.0)"}


def identify(program, edits):
    text = WORLD + program
    for old, new in edits.items():
        assert old in text or old in PREDICTION
        text = text.replace(old, new)
    run = run_program(text, steps=130)
    return run, identify_rule(run)


@pytest.mark.parametrize(
    ("program", "edits", "method", "alpha", "options"),
    [
        (MONTE_CARLO, {}, "mc-control", "1/N", {"visit": "first"}),
        (MONTE_CARLO, PREDICTION | EVERY_VISIT, "mc", "1/N", {"visit": "every"}),
        (MONTE_CARLO, EVERY_VISIT | CONSTANT_ALPHA, "mc-control", ".25", {"visit": "every"}),
        (MONTE_CARLO, {"if not done:": "if not terminated:"}, "mc-control", "1/N", {"visit": "first"}),
        (
            MONTE_CARLO,
            {"if not done:": "if not done or episode % 4 == 3:"},
            "mc-control",
            "1/N",
            {"visit": "first"},
        ),
        (
            MONTE_CARLO,
            {AVERAGE: "pass", "# at the end": "Q[:] = total / np.maximum(N, 1)", "range(25)": "range(15)"},
            "mc-control",
            "1/N",
            {"visit": "first"},
        ),
        (N_STEP, {}, "nstep-sarsa", ".25", {}),
        (N_STEP, PREDICTION | {"if not terminated": "if not done"}, "nstep", ".25", {}),
        (TRACES, OPTIMISTIC, "sarsa-lambda", ".25", {"trace": "accumulating"}),
        (TRACES, {DECAY: f"{DECAY}; z[z < 0.01] = 0"}, "sarsa-lambda", ".25", {"trace": "accumulating"}),
        (TRACES, {MARK: "z[s] = 0; z[s, a] = 1"}, "sarsa-lambda", ".25", {"trace": "replacing"}),
        (TRACES, {MARK: "z[s, a] = (1 - alpha) * z[s, a] + 1"}, "sarsa-lambda", ".25", {}),
        (TRACES, {MARK: "z[s, a] = 1"} | PREDICTION, "tdlambda", ".25", {"trace": "replacing"}),
        (
            TRACES,
            BEST_NEXT | {DECAY: f"{DECAY} * (not explores)"},
            "q-lambda",
            ".25",
            {"trace": "accumulating"},
        ),
        (
            TRACES,
            {
                "z[:] = 0": "z[:], old = 0, Q[s, a]",
                MARK: "z[s, a] = (1 - alpha) * z[s, a] + 1; drift, old = Q[s, a] - old, Q[s2, a2]",
                "alpha * delta * z": "alpha * (delta + drift) * z; Q[s, a] -= alpha * drift",
            }
            | PREDICTION,
            "true-online",
            ".25",
            {},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_right_program_is_identified(program, edits, method, alpha, options):
    _, found = identify(program, edits)
    assert (found.method, found.gamma, found.alpha_in_words) == (method, 0.9, alpha)
    assert found.n == (3 if program is N_STEP else None)
    assert found.lam == (0.7 if program is TRACES else None)
    assert dict(found.options) == options
    assert found.errors == ()
    assert found.confirmed == found.tested >= 10


RETURN = "G = rewards[t] + gamma * G"
BOOTSTRAP = "gamma ** len(window) * Q[s2, a2]"
MAY_LEAVE_UNCHANGED = ("traces-always-cleared", "only-one-entry-updated", "rewards-off-by-one")
MISTAKES = [
    ("last-visit-for-first", MONTE_CARLO, {"visits[:t]": "visits[t + 1 :]"}),
    ("first-visit-by-state", MONTE_CARLO, {FIRST_VISIT: "pair[0] not in dict(visits[:t])"}),
    ("return-accumulated-forwards", MONTE_CARLO, {"reversed(range(len(visits)))": "range(len(visits))"}),
    ("one-return-for-all", MONTE_CARLO, {RETURN: "G = sum(gamma**k * r for k, r in enumerate(rewards))"}),
    ("rewards-not-discounted", MONTE_CARLO, {RETURN: "G += rewards[t]"} | CONSTANT_ALPHA),
    ("wrong-power-of-gamma", MONTE_CARLO, {RETURN: "G += gamma**t * rewards[t]"}),
    ("rewards-off-by-one", MONTE_CARLO, {"rewards[t]": "[*rewards, 0][t + 1]"}),
    ("return-not-reset", MONTE_CARLO, {"        G = 0\n": ""}),
    ("episode-not-reset", MONTE_CARLO, {"visits, rewards = [], []  # new lists": ""} | EVERY_VISIT),
    ("updated-in-mid-episode", MONTE_CARLO, {"if not done:": "if False:"}),
    ("last-step-skipped", MONTE_CARLO, {"range(len(visits))": "range(len(visits) - 1)"}),
    (
        "wrong-count",
        MONTE_CARLO,
        {AVERAGE: "Q[pair] = total[pair] / N[pair]", "N[pair] += 1": "N[pair] += visits.count(pair)"},
    ),
    ("gamma-for-gamma-n", N_STEP, {BOOTSTRAP: "gamma * Q[s2, a2]"}),
    ("wrong-power-of-gamma", N_STEP, {"** len(window)": "** (n - 1)"}),
    ("bootstrap-off-by-one", N_STEP, {"* Q[s2, a2]": "* Q[s, a]"}),
    ("rewards-not-discounted", N_STEP, {"gamma**k * ": ""}),
    ("reward-missing", N_STEP, {"enumerate(window)": "enumerate(window[: n - 1])"}),
    ("last-visits-dropped", N_STEP, {" or (done and window)": ""}),
    ("window-carried-over", N_STEP, {" or (done and window)": "", "window.clear()": ""}),
    ("bootstraps-past-the-end", N_STEP, OPTIMISTIC | {"if not terminated": "if True"}),
    ("traces-carried-over", TRACES, {"z[:] = 0": ""}),
    ("traces-carried-over", TRACES, {"z[:] = 0": "", MARK: "z[s] = 0; z[s, a] = 1"}),
    ("missing-gamma", TRACES, {DECAY: "z *= lam"}),
    ("missing-lambda", TRACES, {DECAY: "z *= gamma"} | PREDICTION),
    ("traces-never-decay", TRACES, {DECAY: ""}),
    ("traces-faded-early", TRACES, {DECAY: "", MARK: f"{MARK}; {DECAY}"}),
    ("traces-always-cleared", TRACES, {DECAY: "z[:] = 0"}),
    ("only-one-entry-updated", TRACES, {"Q += alpha * delta * z": "Q[s, a] += alpha * delta * z[s, a]"}),
    ("no-shared-delta", TRACES, {"delta * z": "(delta + Q[s, a] - Q) * z"}),
    ("missing-gamma", TRACES, {"r + gamma *": "r +"}),
    ("wrong-sign", TRACES, {"Q += ": "Q -= "}),
    ("traces-never-cut", TRACES, BEST_NEXT),
]


@pytest.mark.parametrize(("kind", "program", "edits"), MISTAKES, ids=[case[0] for case in MISTAKES])
def test_a_mistake_is_named_with_its_line_and_both_sums(kind, program, edits):
    run, found = identify(program, edits)
    [finding] = found.errors
    assert finding.kind == kind
    assert finding.severity == ("warning" if kind == "traces-never-cut" else "error")
    assert finding.line.text.strip().startswith("Q")
    right, yours = finding.sums[finding.sums.index("Your program worked out:") - 1], finding.sums[-1]
    assert right != yours
    assert "nan" not in right
    changes = run.tables[0].changes
    stored = [figure(value) for value in changes.new[changes.step == finding.step]]
    words = yours.split()
    result = words[-1] if words[0] == "new" else words[0]
    assert result in stored or yours.endswith("no update") or kind in MAY_LEAVE_UNCHANGED
    assert found.gamma == 0.9


def test_the_first_wrong_step_is_the_first_that_the_mistake_affects():
    run, found = identify(TRACES, {"z[:] = 0": ""})
    assert found.errors[0].step == run.steps.episodes[1].start


@pytest.mark.parametrize(
    ("program", "edits"),
    [
        (MONTE_CARLO, {"rewards.append(r)": "rewards.append(r + 0.1 * s2)"}),
        (N_STEP, {"((s, a), r)": "((s, a), r - 3 * terminated)"}),
        (N_STEP, {"* Q[s2, a2]": "* Q[s2].mean()"}),
        (TRACES, {"delta = r +": "delta = 2 * r - 1 +"}),
        (TRACES, {"Q += alpha * delta * z": "Q[s, a] += alpha * delta"}),
        (
            MONTE_CARLO,
            {
                "G = 0\n        for": "G, W = 0, 1\n        for",
                "N[pair] += 1": "N[pair] += W",
                AVERAGE: "Q[pair] += W * (G - Q[pair]) / N[pair]; W *= 1.5 if pair[1] else 0.5",
            }
            | EVERY_VISIT,
        ),
    ],
    ids=["shaped MC", "shaped n-step", "expected n-step", "shaped traces", "unused λ", "importance sampling"],
)
def test_other_right_programs_are_not_accused(program, edits):
    _, found = identify(program, edits)
    assert found is None or found.errors == ()


@pytest.mark.parametrize(
    ("program", "edits", "kinds"),
    [(MONTE_CARLO, {}, []), (N_STEP, {}, []), (TRACES, {"z[:] = 0": ""}, ["traces-carried-over"])],
    ids=["MC", "n-step", "traces"],
)
def test_shaped_rewards_are_recovered(program, edits, kinds):
    shaping = {
        "float(self.place - 2.5 + action)": "0.0",
        "r, terminated, truncated, _ = env.step(a)": "_, terminated, truncated, _ = env.step(a); "
        "r = 3 if terminated else -0.5",
    }
    run, found = identify(program, shaping | edits)
    assert found.rewards.tolist() == [3 if ended else -0.5 for ended in run.steps.terminated]
    assert [finding.kind for finding in found.errors] == kinds


def test_swapped_parameters_are_found():
    _, found = identify(
        N_STEP, {"alpha * (G": "gamma * (G", "gamma**k": "alpha**k", "gamma ** ": "alpha ** "}
    )
    assert [finding.kind for finding in found.errors] == ["alpha-gamma-swapped"]


STORED, WAITING = "visits.append((s, a))", "((s, a), r)"
NEXT_ACTION = {"        a = choose(s)\n": "", "    while not done:": "    a = choose(s)\n    while not done:"}


@pytest.mark.parametrize(
    ("program", "edits", "method", "words"),
    [
        (MONTE_CARLO, {STORED: "visits.append((s2, a))"}, "mc-control", "state that was reached"),
        (MONTE_CARLO, {STORED: "visits.append(s2)"} | PREDICTION, "mc", "state that was reached"),
        (MONTE_CARLO, NEXT_ACTION | {STORED: f"a = choose(s2); {STORED}"}, "mc-control", "next action"),
        (MONTE_CARLO, {"s, done = s2, ": "done = "}, "mc-control", "never advanced"),
        (
            MONTE_CARLO,
            {"(s, _), done": "_, done", "G = [], [], 0": "G, s = [], [], 0, 0"},
            "mc-control",
            "last episode",
        ),
        (N_STEP, {WAITING: "((s2, a), r)"}, "nstep-sarsa", "state that was reached"),
        (N_STEP, {WAITING: "((s, a2), r)"}, "nstep-sarsa", "next action"),
        (N_STEP, {"s, a = s2, a2": "a = a2"}, "nstep-sarsa", "never advanced"),
        (TRACES, {MARK: "z[s2, a] += 1"}, "sarsa-lambda", "state that was reached"),
        (TRACES, {"(s, _), done": "_, done", "lam = ": "s = 0; lam = "}, "sarsa-lambda", "last episode"),
        (
            TRACES,
            {"z[:] = 0": "z[:], b = 0, a", "[s, a]": "[s, b]", "s, a = s2, a2": "s, a, b = s2, a2, a"},
            "sarsa-lambda",
            "previous action",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_credit_for_the_wrong_entry_is_found(program, edits, method, words):
    _, found = identify(program, edits)
    [error] = found.errors
    assert (found.method, error.severity) == (method, "error")
    assert words in error.message


@pytest.mark.parametrize(
    ("count", "words"),
    [
        ("(episode + 1)", "number of episodes"),
        ("N.sum()", "all entries"),
        ("N[pair[0]].sum()", "for the state"),
    ],
)
def test_an_incremental_average_with_another_count_is_a_warning(count, words):
    _, found = identify(MONTE_CARLO, {"/ N[pair]": f"/ {count}"})
    [warning] = found.errors
    assert (warning.severity, warning.kind) == ("warning", "wrong-count")
    assert words in warning.message


def test_weighted_importance_sampling_is_confirmed():
    edits = {
        "random.random() < 0.5": "True",
        "G = 0\n        for": "G, W = 0, 1\n        for",
        "N[pair] += 1": "N[pair] += W",
        AVERAGE: "Q[pair] += W / N[pair] * (G - Q[pair]); W *= 2\n"
        "            if pair[1] != Q[pair[0]].argmax(): break",
    }
    _, found = identify(MONTE_CARLO, edits | EVERY_VISIT)
    assert (found.method, found.alpha_in_words, found.errors) == ("mc-control", "W/C", ())
    assert found.confirmed == found.tested >= 20


@pytest.mark.parametrize(
    ("edits", "severities"),
    [
        ({RETURN: "G = gamma * (rewards[t] + G)"}, ["error"]),
        ({"rewards.append(r)": "rewards.append(0.9 * r)"}, []),
        ({"rewards.append(r)": "rewards.append(np.multiply(r, 0.9))"}, ["warning"]),
    ],
)
def test_the_source_tells_a_discounted_reward_from_a_scaled_one(edits, severities):
    _, found = identify(MONTE_CARLO, edits)
    assert [finding.severity for finding in found.errors] == severities


def test_q_learning_is_not_taken_for_traces_when_an_episode_begins_as_the_last_one_ended():
    program = """
        env = gym.make("Blackjack-v1")
        Q = np.zeros((32, 11, 2, 2))
        while True:
            (s, _), done = env.reset(), False
            while not done:
                a = int(Q[s].argmax())
                s2, r, done, _, _ = env.step(a)
                Q[s][a] += 0.01 * (r + (not done) * Q[s2].max() - Q[s][a])
                s = s2
    """
    found = identify_rule(run_program(program, steps=1500))
    assert (found.method, found.errors) == ("q-learning", ())
