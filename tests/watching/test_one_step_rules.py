import pytest
from watching.programs import run_program

from tdlab.watching.rules import identify

PROGRAM = """
class Ring(gym.Env):
    observation_space = gym.spaces.Discrete(6)
    action_space = gym.spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.state, self.time = random.randrange(2), 0
        return self.state, dict()

    def step(self, action):
        self.state = max(0, min(5, self.state + action - (random.random() < 0.6)))
        self.time += 1
        return self.state, self.state - 3.5 + action / 4, self.state == 5, self.time == 9, dict()

class Sparse(Ring):
    def step(self, action):
        state, _, done, cut, info = super().step(action)
        return state, float(done), done, cut, info

def act(s):
    return random.randrange(3) if random.random() < epsilon else int(np.argmax(Q[s]))

def softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()

env = watch(Ring())
alpha, gamma, epsilon = 0.3, 0.9, 0.4
Q = np.zeros((6, 3))
visits = np.zeros((6, 3))
memory = []
{setup}
for episode in range(1000):
    {reset}
    a = act(s)
    while True:
        s2, r, done, cut, _ = env.step(a)
        a2 = act(s2)
        visits[s, a] += 1
        {before}
        {update}
        {advance}
        if done or cut:
            break
"""
PARTS = {
    "setup": "",
    "reset": "s, _ = env.reset()",
    "before": "",
    "update": "Q[s, a] += alpha * (r + gamma * Q[s2].max() - Q[s, a])",
    "advance": "s, a = s2, a2",
}
RANDOM_START = "Q = np.random.rand(6, 3)"
DOUBLE = {
    "setup": "Q2 = np.zeros((6, 3))",
    "before": "flip = random.random() < 0.5; i = (Q, Q2)[flip][s2].argmax()",
}


def towards(later, step_size="alpha", reward="r", **parts):
    return {"update": f"Q[s, a] += {step_size} * ({reward} + gamma * {later} - Q[s, a])", **parts}


def double(second):
    first = "Q[s, a] += alpha * (r + gamma * Q2[s2, i] - Q[s, a])"
    return {**DOUBLE, "update": f"if flip: Q2[s, a] += alpha * ({second})\n        else: {first}"}


def identified(parts, steps=160):
    return identify(run_program(PROGRAM.format(**PARTS | parts), steps))


BEST = "Q[s2].max()"
RIGHT = [
    ("q-learning", ".3", {}),
    ("q-learning", ".3", {"setup": "Q = np.zeros((6, 3), np.float32)"}),
    ("q-learning", ".3", towards(f"{BEST} * (not (done or cut))", setup=RANDOM_START)),
    ("q-learning", ".3", towards(BEST, step_size="(episode % 3 < 2) * alpha")),
    ("q-learning", "1/N", towards(BEST, step_size="1 / visits[s, a]")),
    ("q-learning", "falling from 1", towards(BEST, step_size="visits[s, a] ** -0.7")),
    ("q-learning", "falling from .3", towards(BEST, step_size="alpha / (1 + episode / 9)")),
    ("q-learning", "falling from .29", towards(BEST, step_size="alpha * 0.999 ** visits.sum()")),
    ("q-learning", "falling from .297", {"before": "alpha *= 0.99"}),
    ("q-learning", ".3", towards(BEST, step_size="(1 if done else alpha)")),
    ("sarsa", ".3", towards("Q[s2, a2]")),
    (
        "sarsa",
        ".3",
        {
            "reset": "s, _ = env.reset(); last = None",
            "before": "if last: Q[last[0]] += alpha * (last[1] + gamma * Q[s, a] - Q[last[0]])",
            "update": "last = (s, a), r; Q[s, a] += done * alpha * (r - Q[s, a])",
        },
    ),
    ("expected-sarsa", ".3", towards(f"((1 - epsilon) * {BEST} + epsilon * Q[s2].mean())")),
    ("expected-sarsa", ".3", towards("(softmax(Q[s2] * (1 + episode / 9)) @ Q[s2])")),
    ("double-q", ".3", double("r + gamma * Q[s2, i] - Q2[s, a]")),
    ("td0", ".3", {"setup": "V = np.zeros(6)", "update": "V[s] += alpha * (r + gamma * V[s2] - V[s])"}),
    (
        "dyna-q",
        ".3",
        {
            "before": "memory.append((s, a, r, s2))",
            "update": "for x, u, c, x2 in [memory[-1], *random.choices(memory, k=2)]: "
            "Q[x, u] += alpha * (c + gamma * Q[x2].max() - Q[x, u])",
        },
    ),
]


@pytest.mark.parametrize(("method", "alpha", "parts"), RIGHT)
def test_a_right_rule_is_identified(method, alpha, parts):
    found = identified(parts)
    assert (found.method, found.gamma, found.errors, found.rewards) == (method, 0.9, (), None)
    assert found.alpha_in_words.startswith(alpha)
    assert found.confirmed > 0.9 * found.tested > 50


@pytest.mark.parametrize("reward", ["(r - 1)", "(7 if done else r)", "(7 if done else 0)", "(r / 10 + s2)"])
def test_shaped_rewards_are_no_error(reward):
    found = identified(towards(BEST, reward=reward, setup="epsilon = 1"))
    assert (found.method, found.errors, found.confirmed) == ("q-learning", (), found.tested)
    assert found.rewards is not None


WRONG = [
    ("same-action", towards("Q[s2, a]")),
    ("same-state", towards("Q[s].max() * (not done)")),
    ("same-state", towards("Q[s].max()")),
    ("argmax-for-max", towards("Q[s2].argmax()")),
    ("argmax-for-max", towards("Q[s2].argmax()", reward="(-9 if r == -3.5 else r)")),
    ("max-starts-at-zero", towards("max(0, *Q[s2])")),
    ("action-left-out", towards("Q[s2, :2].max()")),
    ("wrong-probabilities", towards("Q[s2].mean()")),
    ("only-last-step-updated", towards(BEST, step_size="alpha * done", setup="epsilon = 1")),
    ("missing-reward", towards(BEST, reward="0", setup="Q[:5] = 1")),
    ("min-for-max", towards("Q[s2].min()")),
    ("no-bootstrap", towards(f"{BEST} * done")),
    ("bootstraps-from-terminal", {"setup": RANDOM_START}),
    ("bootstraps-from-terminal", towards("Q[s2, a2]", setup=RANDOM_START)),
    ("last-update-skipped", {"before": "if done: break"}),
    ("next-action-not-taken", towards("Q[s2, a2]", advance="s, a = s2, act(s2)")),
    ("probabilities-do-not-sum", towards(f"((1 - epsilon) * {BEST} + epsilon * Q[s2].sum())")),
    ("old-not-subtracted", {"update": f"Q[s, a] += alpha * (r + gamma * {BEST})"}),
    ("old-dropped", {"update": f"Q[s, a] = alpha * (r + gamma * {BEST} - Q[s, a])"}),
    ("misplaced-bracket", {"update": f"Q[s, a] += alpha * (r + gamma * ({BEST} - Q[s, a]))"}),
    (
        "misplaced-bracket",
        {
            "update": f"Q[s, a] += alpha * (r + gamma * ({BEST} - Q[s, a]))",
            "setup": "epsilon = 1; env = watch(Sparse())",
        },
    ),
    ("wrong-sign", {"update": f"Q[s, a] -= alpha * (r + gamma * {BEST} - Q[s, a])"}),
    ("wrong-update", {"update": f"Q[s, a] = Q[s, a] + alpha * r + gamma * {BEST} - alpha * Q[s, a] / 2"}),
    ("missing-gamma", {"update": f"Q[s, a] += alpha * (r + {BEST} - Q[s, a])"}),
    ("missing-alpha", towards(BEST, step_size="1")),
    ("alpha-gamma-swapped", {"update": f"Q[s, a] += gamma * (r + alpha * {BEST} - Q[s, a])"}),
    ("tables-mixed-up", double("r + gamma * Q[s2, i] - Q[s, a]")),
    ("tables-mixed-up", double("r + gamma * Q2[s2, i] - Q2[s, a]")),
    ("state-not-advanced", {"advance": "a = a2"}),
    ("stale-first-state", {"setup": "s = 0", "reset": "env.reset()"}),
    ("wrong-entry", {"before": "s = s2"}),
    ("wrong-entry", {"before": "a = a2"}),
    ("whole-row-updated", {"update": f"Q[s] += alpha * (r + gamma * {BEST} - Q[s, a])"}),
]


@pytest.mark.parametrize(("kind", "parts"), WRONG)
def test_a_mistake_is_named(kind, parts):
    (error,) = identified(parts).errors
    assert (error.severity, error.kind) == ("error", kind)
    assert "alpha" in error.line.text or "Q[s, a] +=" in error.line.text


def test_both_sums_are_shown_for_the_first_wrong_step():
    parts = {"update": f"Q[s, a] += alpha * (r + gamma * {BEST})", "setup": "Q[:5] = 2"}
    (error,) = identified(parts).errors
    assert error.step == 0
    assert error.sums == (
        "The reward was -3.5, and S′ was 0. Q[1, 0] should become:",
        "    new = old + α  × ( R   + γ  × max Q(S′,·) - old)",
        "    .89 =  2  + .3 × (-3.5 + .9 ×      2      -  2 )",
        "Your program worked out:",
        "    new  = old + α  × ( R   + γ  × max Q(S′,·))",
        "    1.49 =  2  + .3 × (-3.5 + .9 ×      2     )",
    )


@pytest.mark.parametrize(
    ("parts", "severities"),
    [
        ({"update": f"Q[s, a] += r + alpha * (gamma * {BEST} - Q[s, a])"}, ["error"]),
        ({"update": f"Q[s, a] += alpha * (gamma * (r + {BEST}) - Q[s, a])"}, ["error"]),
        (
            {
                "update": f"Q[s, a] += r + alpha * (gamma * {BEST} - Q[s, a])",
                "before": "rewards = 0; r / 1000",
            },
            ["error"],
        ),
        (towards(BEST, reward="r * 10"), []),
        (towards(BEST, reward="r * reward_scale", setup="reward_scale = 10"), []),
        (towards(BEST, reward="0.9 * r"), []),
        ({"before": "r *= 10"}, []),
        ({"setup": "env = gym.wrappers.TransformReward(env, lambda x: 10 * x)"}, []),
        (towards(BEST, reward="np.multiply(r, 10)"), ["warning"]),
    ],
)
def test_the_source_tells_a_misplaced_bracket_from_scaled_rewards(parts, severities):
    found = identified(parts | {"setup": f"alpha = 0.1; {parts.get('setup', '')}"})
    assert [finding.severity for finding in found.errors] == severities
    assert (found.confirmed == found.tested) == (severities != ["error"])


def test_minimising_costs_is_no_error():
    found = identified(towards("Q[s2].min()", reward="-r", setup="epsilon = 1"))
    assert found is None or found.errors == ()


def test_rare_failures_in_one_class_of_steps_are_a_warning():
    parts = towards(BEST, reward="r + (r == 0.5) * random.random()", setup="epsilon = 1")
    found = identified(parts, steps=900)
    (warning,) = found.errors
    assert found.confirmed > 0.98 * found.tested
    assert (warning.severity, warning.kind) == ("warning", "unexplained-updates")


def test_advice_fits_the_method():
    (error,) = identified(towards("Q[s2].argmax()")).errors
    assert "SARSA" not in error.message
    (error,) = identified(towards("Q[s2, a]")).errors  # This program chooses its next action, as SARSA does.
    assert "Q-learning" not in error.message
