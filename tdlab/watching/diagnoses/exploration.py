"""Faults in how actions are chosen.

Softmax, UCB and fixed behaviour policies are legal. So where no variable has a usual name for ε, a diagnosis
needs other evidence, from the actions themselves or from the program's text.
"""

import numpy as np

from tdlab.watching.diagnoses.choices import Choices
from tdlab.watching.diagnoses.evidence import Evidence
from tdlab.watching.findings import Finding
from tdlab.watching.wording import short

MIN_EXPECTED = 25  # Something that never happens is suspect only if it should have happened this often.
UNNAMED_MARGIN = 1.5  # With no declared ε, another explanation must need this many times less exploring.
MIN_DIFFERENCE = 0.15  # A smaller gap between the declared and the measured ε is not worth a warning.


def _is_epsilon_greedy(evidence: Evidence) -> bool:
    return evidence.has_action_values and bool(evidence.epsilon or evidence.source.line_that_explores())


def action_is_not_advanced(evidence: Evidence) -> Finding | None:
    if not evidence.has_action_values:
        return None
    steps = evidence.run.steps
    later = np.flatnonzero(evidence.is_learning & ~evidence.is_first)
    if np.any(steps.action[later] != steps.action[later - 1]):
        return None
    varies_by_episode = len(np.unique(steps.action[evidence.is_learning])) > 1
    if not (varies_by_episode or _is_epsilon_greedy(evidence)):  # It may be evaluating a constant policy.
        return None
    random_count = evidence.epsilons[0].values[later].sum() if evidence.epsilons else 0
    should_have_explored = varies_by_episode and random_count > 2 * MIN_EXPECTED
    if not should_have_explored and evidence.choices.took_worse[later].sum() < MIN_EXPECTED:
        return None
    message = (
        "Each episode repeats its first action until it ends, whatever the table says. Choose an action at "
        "every step. In SARSA, set `action = next_action` beside `state = next_state`."
    )
    return Finding(
        "error", "action-not-advanced", message, int(later[0]), evidence.source.line_that_calls("step")
    )


def epsilon_is_reversed(evidence: Evidence) -> Finding | None:
    if evidence.epsilon:
        return None
    for variable in evidence.epsilons[:1]:
        values = variable.values[evidence.is_learning]
        # Some tutorials call the chance of the greedy action ε. Theirs is high, or rises.
        means_exploring = values[-1] < values[0] or values.max() < 0.5
        if means_exploring and evidence.choices.fits(1 - variable.values):
            measured = evidence.choices.measured_epsilon()
            # A random behaviour policy is legal, and is hard to tell from a small ε that is reversed.
            could_be_all_random = evidence.choices.fits(np.ones_like(variable.values)) and (
                measured > 1 - values.mean() / 2
            )
            message = (
                f"`{variable.name}` is {short(values.mean(), 2)} on average, but about "
                f"{measured:.0%} of actions are random: it explores with "
                f"probability 1 − ε. Reverse the comparison, to explore when `random() < {variable.name}`."
            )
            line = evidence.source.line_that_explores()
            return Finding(
                "warning" if could_be_all_random else "error", "epsilon-reversed", message, line=line
            )
    return None


def _explains_better(evidence: Evidence, other: Choices) -> bool:
    """Return whether an ε-greedy policy accounts for these other choices, though not for the real ones."""
    if not other.explores_less_than(np.ones(len(other.action))):  # They are no better than chance.
        return False
    if not evidence.epsilons:
        return evidence.choices.explores_more_than(UNNAMED_MARGIN * other.measured_schedule())
    return any(
        evidence.choices.explores_more_than(variable.values) and other.fits(variable.values)
        for variable in evidence.epsilons
    )


def takes_the_worst_action(evidence: Evidence) -> Finding | None:
    if evidence.epsilon or not evidence.has_action_values:
        return None
    line = evidence.source.line_that_calls("argmin", "idxmin")
    if not (evidence.epsilons or line):  # A fixed policy's action is also the lowest, if rewards are costs.
        return None
    table = evidence.run.tables[0]
    may_hold_costs = np.nansum(table.last - table.first) * evidence.run.steps.reward.sum() < 0
    if may_hold_costs or not _explains_better(evidence, evidence.choices.negated()):
        return None
    message = "When it is not exploring, it takes the action with the lowest value. Use argmax, not argmin."
    return Finding("error", "acts-on-argmin", message, int(evidence.choices.took_worse.argmax()), line)


def acts_on_the_previous_state(evidence: Evidence) -> Finding | None:
    if evidence.epsilon or not _is_epsilon_greedy(evidence):
        return None
    states = evidence.run.steps.state
    previous_states = np.where(evidence.is_first, states, np.roll(states, 1))
    if not _explains_better(evidence, evidence.choices_by(previous_states)):
        return None
    message = (
        "Its greedy actions are the best ones for the state that it has just left, not for the state that "
        "it is in. Choose the next action from the next state's row."
    )
    return Finding("error", "acts-on-wrong-state", message)


def never_explores_an_action(evidence: Evidence) -> Finding | None:
    if not _is_epsilon_greedy(evidence):
        return None
    choices = evidence.choices
    action_count = len(evidence.run.actions)
    learning = evidence.is_learning
    epsilon = evidence.epsilons[0].values if evidence.epsilons else choices.measured_schedule()
    chances = (np.clip(epsilon, 0, 1) * learning) @ choices.is_worse
    explored = np.bincount(choices.action[choices.took_worse & learning], minlength=action_count)
    taken = np.bincount(choices.action[learning], minlength=action_count)
    # An action is expected as often as the others were, given the same chances.
    expected_explored = chances * explored.sum() / np.maximum(chances.sum() - chances, 1)
    expected_taken = np.sort(taken)[min(1, action_count - 1)] if action_count > 2 else 0
    is_never_taken = (taken == 0) & choices.is_available.all(axis=0) & (expected_taken > MIN_EXPECTED)
    is_missing = is_never_taken | ((explored == 0) & (expected_explored > MIN_EXPECTED))
    if not is_missing.any():
        return None
    action = is_missing.argmax()
    # If even the greedy choice passes over it, it may have been left out on purpose.
    is_only_best = (choices.is_worse.sum(axis=1) == action_count - 1) & ~choices.is_worse[:, action]
    is_left_out = taken[action] == 0 and (1 - epsilon)[is_only_best & learning].sum() > MIN_EXPECTED
    message = (
        f"Exploring never picks action {action}, so its values may never be learned. Check the bounds of the "
        f"random choice: `np.random.randint({action_count})` covers all {action_count} actions, because it "
        "leaves out its upper bound."
    )
    line = evidence.source.line_that_calls("randint", "integers", "randrange", "choice")
    return Finding("warning" if is_left_out else "error", "action-never-explored", message, line=line)


def epsilon_is_not_followed(evidence: Evidence) -> Finding | None:
    if evidence.epsilon or not evidence.epsilons:
        return None
    variable = evidence.epsilons[0]
    if variable.name == "eps" and not evidence.source.line_that_explores():  # It may be a tolerance.
        return None
    declared = np.clip(variable.values[evidence.is_learning], 0, 1).mean()
    measured = evidence.choices.measured_epsilon()
    # Exploring less than a constant says may be a schedule that is written in place, as in ε / episode.
    lately = evidence.choices.measured_schedule()[-1]  # It may begin with a spell of random actions.
    is_far_off = min(measured, lately) > 2 * declared + MIN_DIFFERENCE or measured == 0
    if not is_far_off or never_explores_an_action(evidence):
        return None
    # ε may be the chance of the greedy action, or the table may hold costs.
    if evidence.choices.fits(1 - variable.values) or evidence.choices.negated().fits(variable.values):
        return None
    message = (
        f"`{variable.name}` is {short(declared, 2)} on average, but the actions look random about "
        f"{measured:.0%} of the time. If the policy is meant to be ε-greedy, check that it compares ε with a "
        "uniform number from 0 to 1, and otherwise takes the argmax of the current state's row."
    )
    return Finding("warning", "epsilon-not-followed", message, line=evidence.source.line_that_explores())
