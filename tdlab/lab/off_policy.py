"""Checking that a behaviour policy can be used with a lab's world, methods and recorded episodes."""

from collections.abc import Sequence

from tdlab.envs.world import World
from tdlab.errors import InputError, quote
from tdlab.lab.spec import Spec
from tdlab.learning.policies import read_policy
from tdlab.learning.task import Task
from tdlab.methods import METHODS
lazy from tdlab.envs.recording import Recording


def check_behaviour(task: Task, specs: Sequence[Spec], recording: Recording | None) -> None:
    """Raise InputError unless these learners can evaluate the task's policy while following its behaviour."""
    for spec in specs:
        _check_method(spec, task)
    if getattr(task.world.description, "masked", False):
        raise InputError(
            f"{task.world.name} masks its actions, so the ratios for a behaviour policy are not known."
        )
    _check_coverage(task)
    if recording:
        _check_recording(task, recording)


def _check_method(spec: Spec, task: Task) -> None:
    """Raise InputError if this method cannot be run beside the task's behaviour policy."""
    method = spec.method
    if spec.ratio:  # It corrects for the behaviour by importance sampling.
        return

    if method.purpose.chooses_actions:
        # A control method ignores the world's default behaviour, since the user did not ask for it.
        default_behaviour = task.world.description.behaviour
        if not default_behaviour or task.behaviour != read_policy(task.world, default_behaviour):
            raise InputError(
                f"{method.name} chooses its own actions, so it cannot follow a behaviour policy."
            )
    elif not method.schedule.uses_model:
        alternatives = ", ".join(name for name, other in METHODS.items() if other.takes("ratio"))
        raise InputError(
            f"{method.name} cannot correct for a behaviour policy. Use {alternatives}, or the behaviour none."
        )


def _check_coverage(task: Task) -> None:
    """Raise InputError if the target policy takes an action that the behaviour policy never takes."""
    assert task.policy and task.behaviour
    if task.uncovered is None:
        return
    action = _describe_pair(task.world, task.uncovered)
    raise InputError(
        f"The behaviour policy {quote(task.behaviour.name)} never takes {action}, "
        f"and the policy {quote(task.policy.name)} does, so its values cannot be learned. "
        f"Give the behaviour some chance, as in {task.behaviour.name}:epsilon=0.1."
    )


def _check_recording(task: Task, recording: Recording) -> None:
    """Raise InputError unless the behaviour policy could have taken every recorded action."""
    assert task.behaviour
    if not recording.has_actions:
        raise InputError("A behaviour policy needs the actions, and these episodes do not give them.")
    is_impossible = task.behaviour_probabilities[recording.pair] == 0
    if is_impossible.any():
        first_impossible = int(is_impossible.argmax())
        action = _describe_pair(task.world, int(recording.pair[first_impossible]))
        raise InputError(
            f"Step {first_impossible + 1:,} of the episodes takes {action}, "
            f"which the behaviour policy {quote(task.behaviour.name)} never does."
        )


def _describe_pair(world: World, pair: int) -> str:
    """Return a phrase for a state-action pair, such as "'left' in s3"."""
    state = int(world.state_of[pair])
    return f"{quote(world.action_name(pair))} in {world.label(state)}"
