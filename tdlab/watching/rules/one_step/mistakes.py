"""The known mistakes in a one-step update, each as the formula that the program would then be following."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats
from tdlab.watching.rules.one_step.formulas import RIGHT, Quantities, Quantity
from tdlab.watching.rules.one_step.observations import Observations
from tdlab.watching.rules.one_step.parameters import possible_values
from tdlab.watching.rules.one_step.targets import EXPECTATION, at_action, at_best_action, epsilon_greedy_mean
from tdlab.watching.rules.past_values import PastValues
from tdlab.watching.rules.source import (
    Sign,
    adds_bare_reward,
    discounts_reward,
    names_a_next_action,
    omits_reward,
)
from tdlab.watching.run import Run


class Mistake(NamedTuple):
    kind: str
    message: str
    formula: str = RIGHT
    replaced: Quantities | None = None  # These take the place of the right formula's quantities.
    scope: Flags | None = None  # These are the updates that it affects, if not all.
    method: str | None = None  # This is the method that must have been meant, if the mistake shows it.


class Rescaling(NamedTuple):
    """A wrong formula's effect, if it only rescales the reward, as a program might on purpose."""

    scale: str  # This is a formula.
    sign: Sign


TERMINAL_BOOTSTRAP = "bootstraps-from-terminal"
_NOT_SUBTRACTED = (
    "The old estimate is not subtracted from the target, so estimates pile up and never settle. "
    "The TD error is the target minus the old estimate."
)
_DROPPED = (
    "The update overwrites the old estimate, so what was learned before is lost. "
    "Add α times the TD error to the old estimate, with += in place of =."
)
_BRACKET = "A bracket is misplaced: {}. α should multiply the whole TD error, and γ the next value alone."
_SIGN = "A sign is wrong: {}. The estimate should move towards R + γ × the next value."

_UNWEIGHTED_REWARD = "old + R + α * (γ * later - old)"
_DISCOUNTED_REWARD = "old + α * (γ * (R + later) - old)"
_NO_REWARD = "old + α * (γ * later - old)"
RESCALINGS = {
    _UNWEIGHTED_REWARD: Rescaling("1 / α", adds_bare_reward),
    _DISCOUNTED_REWARD: Rescaling("γ", discounts_reward),
    _NO_REWARD: Rescaling("0 * γ", omits_reward),
}

ARITHMETIC = [
    Mistake(kind, message, formula)
    for kind, formula, message in [
        ("old-not-subtracted", "old + α * (R + γ * later)", _NOT_SUBTRACTED),
        ("old-dropped", "α * (R + γ * later - old)", _DROPPED),
        (
            "old-dropped",
            "α * (R + γ * later)",
            _BRACKET.format("the old estimate is subtracted outside it, or is left out, so it is lost"),
        ),
        (
            "misplaced-bracket",
            "old + α * (R + γ * (later - old))",
            _BRACKET.format("γ multiplies the old estimate too"),
        ),
        (
            "misplaced-bracket",
            _DISCOUNTED_REWARD,
            _BRACKET.format("γ multiplies the reward too"),
        ),
        (
            "misplaced-bracket",
            "old + α * R + γ * later - old",
            _BRACKET.format("α multiplies only the reward"),
        ),
        (
            "misplaced-bracket",
            "(1 - α) * old + α * R + γ * later",
            _BRACKET.format("α does not multiply the next value"),
        ),
        (
            "misplaced-bracket",
            _UNWEIGHTED_REWARD,
            _BRACKET.format("α does not multiply the reward"),
        ),
        (
            "wrong-sign",
            "old - α * (R + γ * later - old)",
            _SIGN.format("the update moves away from its target"),
        ),
        ("wrong-sign", "old + α * (R - γ * later - old)", _SIGN.format("the next value is subtracted")),
        ("wrong-sign", "old + α * (R + γ * later + old)", _SIGN.format("the old estimate is added")),
        (
            "old-subtracted-twice",
            "(1 - α) * old + α * (R + γ * later - old)",
            "The old estimate is subtracted twice, since two forms of the update are mixed. "
            "Write old + α × (target - old), or else (1 - α) × old + α × target.",
        ),
        (
            "old-added-twice",
            "old + old + α * (R + γ * later - old)",
            "The old estimate is added twice, so estimates double at each visit. Use = in place of +=.",
        ),
        (
            "discounts-old",
            "old + α * (R + later - γ * old)",
            "γ multiplies the old estimate. It should multiply the next state's value.",
        ),
        (
            "estimates-swapped",
            "old + α * (R + γ * old - later)",
            "The old estimate and the next state's value have changed places in the TD error.",
        ),
        (
            "missing-reward",
            _NO_REWARD,
            "The reward is left out of the target, so nothing can be learned about it.",
        ),
        (
            "no-bootstrap",
            "old + α * (R - old)",
            "The target is the reward alone, so value never passes back to earlier states. Add γ times the "
            "next state's value. If you multiply that by done, it should be 1 - done. "
            "If you search for the largest value, start from -inf and not from 0.",
        ),
    ]
]


def known_mistakes(run: Run, seen: Observations) -> Iterator[Mistake]:
    """Yield each mistake that a program with these tables could make."""
    history = PastValues(run.tables[0], len(run.steps))
    yield from _at_ends(run, seen, history)
    anywhere = [*ARITHMETIC, *_in_rewards(run, seen)]
    if len(run.tables) > 1:
        anywhere += _in_double_learning(run, seen)
    else:
        anywhere += _in_next_value(run, seen, history)
    yield from anywhere
    if len(run.tables) > 1:  # Each table has its own line, and only one may be wrong.
        for table in range(len(run.tables)):
            yield from (mistake._replace(scope=seen.table == table) for mistake in anywhere)


def _at_ends(run: Run, seen: Observations, history: PastValues) -> Iterator[Mistake]:
    message = (
        "The step that ends an episode is never learned from, so its reward is lost. "
        "Update the estimate before leaving the loop, with the reward alone as the target."
    )
    yield Mistake("last-update-skipped", message, "old", scope=seen.is_terminal)

    message = (
        "Only the last step of an episode ever changes an estimate, so value never passes back. Check that "
        "the update is inside the loop over steps, and that its target includes the next state's value."
    )
    yield Mistake("only-last-step-updated", message, "old", scope=~seen.is_terminal)

    advice = "Nothing follows the end of an episode, so the target there should be the reward alone."
    message = f"The target includes the terminal state's estimate, which is not 0. {advice}"
    yield Mistake(TERMINAL_BOOTSTRAP, message, scope=seen.is_terminal)

    new_start = run.steps.state[np.minimum(seen.step + 1, len(run.steps) - 1)]
    later = Quantity("value of the start", history.rows(seen.step, new_start).max(axis=1))
    message = f"The last update of an episode uses the state from reset() as its next state. {advice}"
    yield Mistake("bootstraps-from-reset", message, replaced={"later": later}, scope=seen.is_terminal)


def _in_rewards(run: Run, seen: Observations) -> Iterator[Mistake]:
    steps = run.steps
    total = np.cumsum(steps.reward)
    start = np.searchsorted(steps.episode, steps.episode)
    so_far = total - (total - steps.reward)[start]
    for rewards in (so_far, so_far - steps.reward):
        message = "The target uses the episode's total reward so far. It should use this step's reward alone."
        yield Mistake("total-reward", message, replaced={"R": Quantity("total", rewards[seen.step])})


def _using(
    seen: Observations, kind: str, symbol: str, values: Floats, message: str, method: str | None = None
) -> Mistake:
    """Return the mistake of using these values for the next state's."""
    later = Quantity(symbol, np.where(seen.is_terminal, 0, values))
    return Mistake(kind, message, replaced={"later": later}, method=method)


def _in_next_value(run: Run, seen: Observations, history: PastValues) -> Iterator[Mistake]:
    row = history.rows(seen.step, seen.state)
    next_row = seen.next_row
    using = partial(_using, seen)

    message = "The target uses the state that was left, so value never passes back. Use the next state."
    if not run.tables[0].per_action:
        yield using("same-state", "V(S)", seen.old, message)
        return
    yield using("same-state", "max Q(S,·)", row.max(axis=1), message, "q-learning")
    yield using("same-state", "Q(S,A′)", at_action(row, seen.next_action), message, "sarsa")
    yield using("same-state", "Q(S,A)", seen.old, message)

    yield from _in_expectation(run, seen, row)

    advice = "Q-learning uses the largest of the next state's values."
    same_action = partial(using, "same-action", "Q(S′,A)", at_action(next_row, seen.action))
    message = "The target uses the same action in the next state."
    if names_a_next_action(run):
        yield same_action(f"{message} SARSA uses the action that it will take next.", "sarsa")
    yield same_action(f"{message} {advice}", "q-learning")

    for kind, symbol, values, seen_to_use in [
        ("argmax-for-max", "argmax Q(S′,·)", next_row.argmax(axis=1), "argmax, an action's number, for max"),
        ("min-for-max", "min Q(S′,·)", next_row.min(axis=1), "the smallest of the next state's values"),
        ("sum-for-max", "Σ Q(S′,·)", next_row.sum(axis=1), "the sum of the next state's values"),
        (
            "max-of-keys",
            "largest key",
            np.full(len(seen), next_row.shape[1] - 1),
            "the largest action number, as max() of a dict does, where its values() were meant",
        ),
        (
            "max-starts-at-zero",
            "max(0, Q(S′,·))",
            next_row.max(axis=1, initial=0),
            "0 whenever all the next state's values are negative, as when a search for the best starts at 0",
        ),
        (
            "stale-best-action",
            "Q(S′,best in S)",
            at_best_action(next_row, judged_by=row),
            "the action that is best in the state that was left",
        ),
    ]:
        yield using(kind, symbol, values, f"The target uses {seen_to_use}. {advice}", "q-learning")

    for columns, which in ((slice(None, -1), "last"), (slice(1, None), "first")):
        if next_row.shape[1] > 1 and seen.is_ever_taken.any(axis=0).all():
            message = f"The largest of the next state's values is sought without the {which} action."
            largest = next_row[:, columns].max(axis=1)
            yield using("action-left-out", "max of some Q(S′,·)", largest, message, "q-learning")


def _in_expectation(run: Run, seen: Observations, row: Floats) -> Iterator[Mistake]:
    next_row = seen.next_row
    using = partial(_using, seen)
    count = next_row.shape[1]
    best = next_row.max(axis=1)
    ties = (next_row == best[:, None]).sum(axis=1)
    advice = "Each action should have ε/n, where n is the number of actions, and the best should share 1 - ε."
    for values in possible_values(run, "epsilon"):
        epsilon = values[seen.step]
        right = epsilon_greedy_mean(next_row, epsilon)
        undivided = (1 - epsilon) * best + epsilon * next_row.sum(axis=1)
        for expectation, fault in [
            (right - epsilon / count * best, "the best action's share of ε is left out"),
            (
                right + (ties - 1) * (1 - epsilon) * best,
                "each of several tied actions gets the whole of 1 - ε",
            ),
            (undivided, "ε is not divided among the actions"),
            (undivided - epsilon * best, "ε is not divided among the actions"),
            ((1 - epsilon) * best, "the exploring actions are left out"),
            (right + epsilon * best, "the best action gets 1 in place of 1 - ε"),
        ]:
            message = f"The probabilities in the expected value do not sum to 1, because {fault}. {advice}"
            yield using("probabilities-do-not-sum", EXPECTATION, expectation, message, "expected-sarsa")
    for values in (variable.values for variable in run.declared_as("epsilon")):
        epsilon = values[seen.step]
        uniform = next_row.mean(axis=1)
        for expectation, fault in [
            (epsilon_greedy_mean(next_row, 1 - epsilon), "has ε and 1 - ε the wrong way round"),
            (uniform, "is a plain mean, as if every action were random"),
            (
                (1 - epsilon) * at_best_action(next_row, judged_by=row) + epsilon * uniform,
                "takes its probabilities from the state that was left, and not from the next one",
            ),
        ]:
            message = f"The next state's expected value {fault}. {advice}"
            yield using("wrong-probabilities", EXPECTATION, expectation, message, "expected-sarsa")


def _in_double_learning(run: Run, seen: Observations) -> Iterator[Mistake]:
    yield Mistake(
        "tables-mixed-up",
        "The TD error subtracts the other table's estimate. Subtract that of the table being updated.",
        "old + α * (R + γ * later - other)",
        {"other": Quantity("Q_other(S,A)", seen.other_old)},
    )
    yield Mistake(
        "tables-mixed-up",
        "The update starts from the other table's estimate. Start from that of the table being updated.",
        "other + α * (R + γ * later - old)",
        {"other": Quantity("Q_other(S,A)", seen.other_old)},
    )
    own = seen.next_row
    other = seen.other_next_row
    rows = np.array([PastValues(table, len(run.steps)).rows(seen.step, seen.state) for table in run.tables])
    row = rows[seen.table, np.arange(len(seen))]
    advice = "The table being updated should choose the next state's best action, and the other value it."
    bias = "which brings back the bias that double learning removes"
    for symbol, values, fault in [
        ("max Q(S′,·)", own.max(axis=1), f"One table both chooses the action and values it, {bias}"),
        (
            "max Q_other(S′,·)",
            other.max(axis=1),
            f"The other table both chooses the action and values it, {bias}",
        ),
        ("Q(S′,other's best)", at_best_action(own, judged_by=other), "The tables' roles are swapped"),
        (
            "Q_other(S′,best in S)",
            at_best_action(other, judged_by=row),
            "The action is chosen in the old state",
        ),
        ("Q_other(S′,A)", at_action(other, seen.action), "The target uses the action that was just taken"),
    ]:
        yield _using(seen, "tables-mixed-up", symbol, values, f"{fault}. {advice}")
