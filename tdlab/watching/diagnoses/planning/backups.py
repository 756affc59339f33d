"""The Bellman backup over Gymnasium's table `P`, both as it should be and as it is often miswritten."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.wording import short


class Outcomes(NamedTuple):
    """The table `P` as arrays by state, action and outcome. Shorter lists are padded at the front."""

    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Floats


def outcomes_of(table: Any) -> Outcomes:
    lists = [[table[state][action] for action in range(len(table[state]))] for state in range(len(table))]
    width = max(len(outcomes) for row in lists for outcomes in row)
    padded = [
        [[(0, 0, 0, True)] * (width - len(outcomes)) + list(outcomes) for outcomes in row] for row in lists
    ]
    probability, next_state, reward, terminated = np.moveaxis(np.array(padded, float), -1, 0)
    return Outcomes(probability, next_state.astype(np.int64), reward, terminated)


@dataclass(frozen=True)
class Backup:
    """A way to work out a state's new value. By default it is the right one."""

    outcomes: Outcomes
    gamma: float
    policy: Floats | None = None  # With no policy to evaluate, the actions' values go to `combine`.
    combine: Callable[..., Floats] = np.max
    heeds_terminated: bool = True
    looks_ahead: bool = True  # It uses the next state's value, and not the state's own.
    # Given p, r and γ V(s′) for each outcome, this returns the terms that add up to an action's value.
    terms: Callable[[Floats, Floats, Floats], Floats] = lambda p, r, future: p * (r + future)

    def action_values(self, values: Floats, states: slice = slice(None)) -> Floats:
        outcomes = self.outcomes
        ahead = values[outcomes.next_state[states]] if self.looks_ahead else values[states, None, None]
        future = self.gamma * ahead
        if self.heeds_terminated:
            future = future * (1 - outcomes.terminated[states])
        terms = self.terms(outcomes.probability[states], outcomes.reward[states], future)
        return np.asarray(terms.sum(axis=-1))

    def __call__(self, values: Floats, states: slice = slice(None)) -> Floats:
        q = self.action_values(values, states)
        if self.policy is None:
            return self.combine(q, axis=-1)
        return np.asarray((self.policy[states] * q).sum(axis=-1))

    def sweeps(self, in_place: bool) -> Iterator[tuple[Floats, Floats]]:
        """Starting from zeros, yield the values after each sweep, and how each of them changed."""
        values = np.zeros(len(self.outcomes.reward))
        while True:
            old, values = values, values.copy()
            if in_place:
                for state in range(len(values)):
                    values[state] = self(values, slice(state, state + 1))[0]
            else:
                values = self(old)
            yield values, values - old


class Mistake(NamedTuple):
    kind: str
    message: str
    backup: Backup


def mistakes_in(right: Backup) -> Iterator[Mistake]:
    """Yield the usual wrong forms of a backup."""
    yield Mistake(
        "ignores-terminated",
        "It ignores `terminated`, and adds the next state's value even when the episode has ended. Use "
        "`p * (r + gamma * V[next_state] * (not terminated))`.",
        replace(right, heeds_terminated=False),
    )
    yield Mistake(
        "gamma-missing",
        f"The next state's value is not discounted, although γ is {short(right.gamma)}. Multiply it by γ.",
        replace(right, gamma=1.0),
    )
    yield Mistake(
        "last-outcome-only",
        "Only each action's last outcome counts. Add the outcomes up with +=, not =.",
        replace(right, terms=lambda p, r, future: (p * (r + future))[..., -1:]),
    )
    yield Mistake(
        "wrong-backup",
        "Each outcome adds the value of the state itself. It should add that of the next state.",
        replace(right, looks_ahead=False),
    )
    wrong_terms: dict[str, Callable[[Floats, Floats, Floats], Floats]] = {
        "r + γ V(s′), with no probability": lambda p, r, future: (p > 0) * (r + future),
        "r + p γ V(s′)": lambda p, r, future: (p > 0) * r + p * future,
        "p r + γ V(s′)": lambda p, r, future: p * r + (p > 0) * future,
        "p γ (r + V(s′))": lambda p, r, future: p * (right.gamma * r + future),
    }
    for formula, terms in wrong_terms.items():
        message = f"Each outcome adds {formula}. It should add p (r + γ V(s′))."
        yield Mistake("wrong-backup", message, replace(right, terms=terms))
    if right.policy is None:
        combinations: dict[str, Callable[..., Floats]] = {"sum": np.sum, "mean": np.mean, "minimum": np.min}
        for name, combine in combinations.items():
            message = f"A state's value is the {name} of its actions' values. It should be their maximum."
            yield Mistake("not-the-maximum", message, replace(right, combine=combine))
    elif right.policy.max() < 1:
        is_last_action = np.arange(right.policy.shape[1]) == right.policy.shape[1] - 1
        yield Mistake(
            "last-action-only",
            "Only each state's last action counts. Add the actions up with +=, not =.",
            replace(right, policy=right.policy * is_last_action),
        )
