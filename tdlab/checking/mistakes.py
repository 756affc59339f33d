"""Methods as they are often miswritten. A function has made a mistake if it gives that mistake's numbers."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tdlab.checking.variants import TimeLimit, Variant
from tdlab.envs.world import Floats
from tdlab.lab.spec import Spec
from tdlab.user_methods.function import UserFunction
from tdlab.user_methods.method import method_of


class Seen(NamedTuple):
    """What `update` is given, with V or Q as the table, and a state or a pair as a key."""

    table: Floats
    z: Floats
    episode: list[tuple[Any, float]]  # key and reward
    next_state: int
    next_action: int
    terminated: bool
    truncated: bool
    gamma: float
    alpha: float
    lam: float
    n: int
    epsilon: float


def _onward(s: Seen, variant: Variant, slip: str) -> float:
    """What the method borrows from the next state. An end's estimates are 0."""
    spec = variant.spec
    name, row = spec.method.name, s.table[s.next_state]
    if name in ("q-learning", "q-lambda"):
        return float(row.argmax() if slip == "argmax for max" else row.max())
    if name == "expected-sarsa":
        best = row[row == row.max()]
        greedy = best.sum() if slip == "ties" else best.mean()
        return float((1 - s.epsilon) * greedy + s.epsilon * row.mean())
    return float(row[s.next_action] if spec.method.estimates.are_per_action else row)


def _step_size(s: Seen, variant: Variant, key: Any) -> float:
    """Count an update and return its step size. A method with no traces keeps its counts in z."""
    s.z[key] += 1
    return 1 / float(s.z[key]) if variant.built_in.settings["alpha"] == "1/n" else s.alpha


def _one_step(s: Seen, variant: Variant, slip: str) -> None:
    (key, R), onward = s.episode[-1], _onward(s, variant, slip)
    old, alpha, gamma = s.table[key], _step_size(s, variant, key), s.gamma
    usual = old + alpha * (R + gamma * onward - old)
    s.table[key] = {
        "misplaced bracket: γ": old + alpha * (R + gamma * (onward - old)),
        "misplaced bracket: reward": old + alpha * (gamma * (R + onward) - old),
        "misplaced bracket: α": alpha * (R + gamma * onward),
        "misplaced bracket: none": alpha * R + gamma * onward,
        "old estimate not subtracted": old + alpha * (R + gamma * onward),
        "old estimate dropped": usual - old,
        "wrong sign": 2 * old - usual,
        "last step skipped": old if s.terminated else usual,
    }.get(slip, usual)


def _monte_carlo(s: Seen, variant: Variant, slip: str) -> None:
    learns_from_cut = s.truncated and variant.time_limit is not TimeLimit.DISCARD
    if not (s.terminated or learns_from_cut):
        return
    keys, returns = [key for key, _ in s.episode], list[float]()
    G = _onward(s, variant, slip) if variant.time_limit is TimeLimit.BOOTSTRAP else 0.0
    for _, reward in reversed(s.episode):
        G = s.gamma * (reward + G) if slip == "misplaced bracket: reward" else reward + s.gamma * G
        returns.insert(0, G)
    seen = [key[0] for key in keys] if slip == "first visit by state" else keys
    times = list(range(len(keys) - 1 if slip == "last step skipped" else len(keys)))
    for t in reversed(times) if variant.backward else times:
        others = seen[t + 1 :] if slip == "last visit for first" else seen[:t]
        if variant.spec.settings["visit"] == "every" or seen[t] not in others:
            alpha = _step_size(s, variant, keys[t])
            s.table[keys[t]] += alpha * (returns[0 if slip == "one return for all" else t] - s.table[keys[t]])


def _lambda_return(s: Seen, variant: Variant, slip: str) -> None:
    """Backward, which matters only to a state that is visited twice."""
    before, onward = s.table.copy(), _onward(s, variant, slip)
    for key, reward in reversed(s.episode) if s.terminated or s.truncated else ():
        G = reward + s.gamma * onward
        s.table[key] += s.alpha * (G - s.table[key])
        onward = (1 - s.lam) * before[key] + s.lam * G


def _n_step(s: Seen, variant: Variant, slip: str) -> None:
    now = len(s.episode)
    dropped = slip == "last visits dropped" or (slip == "episode shorter than n" and now < s.n)
    stop = now if (s.terminated or s.truncated) and not dropped else now - s.n + 1
    for t in range(max(now - s.n, 0), stop):
        G = sum(s.gamma**k * reward for k, (_, reward) in enumerate(s.episode[t:]))
        G += s.gamma ** (1 if slip == "γ for γ^n" else now - t) * _onward(s, variant, slip)
        key = s.episode[t][0]
        s.table[key] += _step_size(s, variant, key) * (G - s.table[key])


def _traces(s: Seen, variant: Variant, slip: str) -> None:
    spec = variant.spec
    ahead = not variant.cuts_when_taken  # Watkins's cut judges the next action before this update
    (key, reward), z, table, watkins = s.episode[-1], s.z, s.table, spec.method.name == "q-lambda"

    def explores(state: int, action: int) -> bool:
        row = table[state]
        return bool(action != row.argmax() if slip == "ties: cut" else row[action] < row.max())

    cut_now = watkins and explores(*key)
    cut_next = watkins and explores(s.next_state, s.next_action)
    late = slip.startswith("cut on the wrong action")
    if (cut_now and not (late or ahead or slip == "traces never cut")) or (
        slip == "traces cleared early" and s.terminated
    ):
        z[...] = 0.0
    if variant.clears_other_actions:
        z[key[0]] = 0.0
    z[key] = 1.0 if spec.settings["trace"] == "replacing" else z[key] + 1.0
    fade = s.lam if slip == "missing γ: traces" else s.gamma * s.lam
    target = reward + s.gamma * _onward(s, variant, slip)
    error = target - (table if slip == "no shared δ" else table[key])
    table[...] += s.alpha * error * z * (fade if slip == "traces faded early" else 1.0)
    z[...] *= fade
    over = s.terminated or (s.truncated and slip != "traces carried over: cut")
    cut_late = late and (explores(*key) if slip.endswith("after") else cut_now)
    if (over and slip != "traces carried over") or cut_late or (ahead and cut_next):
        z[...] = 0.0


# By slip: the words for it. Up to any colon, a slip is the mistake's name.
WORDS = {
    "misplaced bracket: γ": "γ multiplies the old estimate as well as the next state's.",
    "misplaced bracket: reward": "γ multiplies the reward as well as what follows it.",
    "misplaced bracket: α": "The old estimate is subtracted outside α's bracket.",
    "misplaced bracket: none": "α multiplies only the reward, and not the whole error.",
    "old estimate not subtracted": "The error is the target less the old estimate.",
    "old estimate dropped": "It sets the estimate to α δ, where it should add α δ: = for +=.",
    "wrong sign": "It moves the estimate away from the target.",
    "last step skipped": "The last state before the end is taken for the end, and never learns.",
    "argmax for max": "It borrows the best action's number, and not its value.",
    "ties": "Each action that ties for best gets all of 1 − ε; they should share it.",
    "ties: cut": "An action that ties for best is taken for exploring, and cuts the traces.",
    "last visit for first": "Walking backward, the first visit that it meets is really the last.",
    "first visit by state": "A first visit is of a state and an action, and not of the state alone.",
    "one return for all": "Every state gets the whole episode's return, and not the return from its visit.",
    "last visits dropped": "When an episode is over, its last n − 1 visits are never learned from.",
    "episode shorter than n": "An episode with fewer than n steps is never learned from.",
    "γ for γ^n": "The borrowed estimate is n steps away, so it is discounted n times.",
    "traces carried over": "Traces last into the next episode. When one is over, set z[:] = 0.",
    "traces carried over: cut": "Traces last into the next episode after a cut. Clear z if truncated, too.",
    "traces cleared early": "Traces are cleared before the last reward is shared out.",
    "traces faded early": "The state just visited fades before it is used, so its trace is γλ and not 1.",
    "missing γ: traces": "Traces fade by λ, and should fade by γλ.",
    "no shared δ": "Each traced state moves toward the target. All should move by the one δ.",
    "cut on the wrong action": "Traces are cut after an exploring action's δ is shared out, and not before.",
    "cut on the wrong action: after": "Traces are cut after an exploring action's δ is shared out.",
    "traces never cut": "Watkins's Q(λ) cuts the traces when an action is not greedy.",
}
_ONE_STEP = [*(slip for slip in WORDS if slip.startswith(("misplaced", "old", "wrong"))), "last step skipped"]
_RETURNS = ["last visit for first", "one return for all", "last step skipped", "misplaced bracket: reward"]
_N_STEP = ["last visits dropped", "episode shorter than n", "γ for γ^n"]
_TRACES = [
    *(slip for slip in WORDS if slip.startswith(("traces carried", "traces cleared", "traces faded"))),
    "missing γ: traces",
    "no shared δ",
]
_WATKINS = [slip for slip in WORDS if slip.startswith(("cut on", "ties: cut", "traces never", "argmax"))]
SLIPS: dict[str, tuple[Callable[[Seen, Variant, str], None], list[str]]] = {
    "td0": (_one_step, _ONE_STEP),
    "sarsa": (_one_step, _ONE_STEP),
    "q-learning": (_one_step, [*_ONE_STEP, "argmax for max"]),
    "expected-sarsa": (_one_step, [*_ONE_STEP, "ties"]),
    "mc": (_monte_carlo, _RETURNS),
    "mc-control": (_monte_carlo, [*_RETURNS, "first visit by state"]),
    "lambda-return": (_lambda_return, []),
    "nstep": (_n_step, _N_STEP),
    "nstep-sarsa": (_n_step, _N_STEP),
    "tdlambda": (_traces, _TRACES),
    "sarsa-lambda": (_traces, _TRACES),
    "q-lambda": (_traces, _TRACES + _WATKINS),
}


def miswritten(variant: Variant) -> Iterator[tuple[str, Spec]]:
    """Yield each known mistake in this variant, with a method that makes it."""
    _, slips = SLIPS.get(variant.spec.method.name, (None, []))
    for slip in slips:
        yield slip, _written_with(variant, slip)


def correctly_written(variant: Variant) -> Spec:
    return variant.built_in if variant.is_built_in else _written_with(variant, "no mistake")


def _written_with(variant: Variant, slip: str) -> Spec:
    """Return the method as a user's own would be if it had this mistake."""
    spec = variant.spec
    rule = SLIPS[spec.method.name][0]

    def on_states(
        V: Floats, z: Floats, episode: Any, next_state: int, terminated: bool, truncated: bool,
        gamma: float, alpha: float, lam: float, n: int,
    ) -> None:  # fmt: skip
        moves = [(state, reward) for state, _, reward in episode]
        rule(
            Seen(V, z, moves, next_state, 0, terminated, truncated, gamma, alpha, lam, n, 0.0), variant, slip
        )

    def on_pairs(
        Q: Floats, z: Floats, episode: Any, next_state: int, next_action: int, terminated: bool,
        truncated: bool, gamma: float, alpha: float, lam: float, n: int, epsilon: float,
    ) -> None:  # fmt: skip
        moves = [((state, action), reward) for state, action, reward in episode]
        ahead = next_state, 0 if terminated else next_action, terminated, truncated
        rule(Seen(Q, z, moves, *ahead, gamma, alpha, lam, n, epsilon), variant, slip)

    method = method_of(
        UserFunction(on_pairs if spec.method.estimates.are_per_action else on_states, __file__), slip
    )
    return Spec(method, tuple(option.default for option in method.options))
