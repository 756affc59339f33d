"""What on-policy control methods learn, which is not the optimal values that they are scored against.

A method that keeps exploring, and learns about the policy that it follows, settles on the values of the best
ε-greedy policy (Sutton and Barto, section 5.4). Its error against the optimal values then stays above 0.
"""

from collections.abc import Iterable
from functools import lru_cache

from tdlab import exact
from tdlab.envs.world import Floats
from tdlab.exact import epsilon_greedy
from tdlab.lab.learner import Learner
from tdlab.lab.spec import Spec
from tdlab.learning.task import Task

LONGEST_NOTE = 80  # one row of a standard terminal


def learns_exploring_policy(spec: Spec) -> bool:
    """Return whether this is an on-policy control method that explores.

    Nothing is known of what a user's own method learns, so it does not count.
    """
    return spec.method.purpose.learns_exploring_policy and spec.settings.get("epsilon") != 0


def scoring_note(specs: Iterable[Spec], measure: str = "RMS error") -> str:
    """Say in one row why `measure` may stay above 0 for the on-policy methods among these, or return ""."""
    on_policy_titles = [spec.method.title for spec in specs if learns_exploring_policy(spec)]
    titles = list(dict.fromkeys(on_policy_titles))
    if not titles:
        return ""
    names = " and ".join(titles)
    ending = "s" if len(titles) == 1 else ""
    consequence = f"so {measure} may stay above 0."
    for note in (
        f"{names} learn{ending} the values of an exploring policy, {consequence}",
        f"{names} evaluate{ending} an exploring policy, {consequence}",
    ):
        if len(note) <= LONGEST_NOTE:
            return note
    return f"On-policy methods evaluate an exploring policy, {consequence}"


@lru_cache(maxsize=16)
def best_epsilon_greedy_q(task: Task, epsilon: float) -> Floats:
    """Return the action values of the best ε-greedy policy. The search starts from the optimal policy."""
    return epsilon_greedy.best_action_values(task.world, task.gamma, epsilon, task.probabilities, task.scale)


def best_epsilon_greedy_values(task: Task, epsilon: float) -> Floats:
    """Return what max Q settles on, by state, for an on-policy method with this ε."""
    return exact.best_values(task.world, best_epsilon_greedy_q(task, epsilon))


def on_policy_values(learner: Learner) -> Floats | None:
    """Return the exact values that an on-policy control learner aims at now, or None for any other."""
    task = learner.task
    if not (task.world.has_model and learns_exploring_policy(learner.spec)):
        return None
    if not learner.method.takes("epsilon"):  # An actor explores by its own policy.
        return exact.evaluate(task.world, learner.behaviour, task.gamma)
    return best_epsilon_greedy_values(task, learner.epsilon)


def on_policy_rms(learner: Learner) -> float | None:
    """Return the learner's RMS error against `on_policy_values`, weighted as its RMS error is."""
    limit_values = on_policy_values(learner)
    if limit_values is None:
        return None
    # `error_of` subtracts the optimal values, so they are added here to cancel.
    return learner.error_of(learner.values - limit_values + learner.task.truth)
