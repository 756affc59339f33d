"""What a behaviour policy needs of the world, the methods and any recording."""

from collections.abc import Sequence

from tdlab.envs.recording import Recording
from tdlab.errors import InputError, quote
from tdlab.lab.spec import Spec
from tdlab.learning.policies import read_policy
from tdlab.learning.task import Task
from tdlab.methods import METHODS


def check_behaviour(task: Task, specs: Sequence[Spec], recording: Recording | None) -> None:
    world, usual = task.world, task.world.description.behaviour
    assert task.policy and task.behaviour
    is_usual = bool(usual) and task.behaviour == read_policy(world, usual)
    for method in (spec.method for spec in specs if not spec.ratio):
        if method.purpose.chooses_actions and not is_usual:
            raise InputError(
                f"{method.name} chooses its own actions, so it cannot follow a behaviour policy."
            )
        if not (method.purpose.chooses_actions or method.schedule.uses_model):
            able = ", ".join(name for name, other in METHODS.items() if other.takes("ratio"))
            raise InputError(
                f"{method.name} cannot correct for a behaviour policy. Use {able}, or the behaviour none."
            )
    if getattr(world.description, "masked", False):
        raise InputError(
            f"{world.name} masks its actions, so the ratios for a behaviour policy are not known."
        )
    name = quote(task.behaviour.name)

    def move(pair: int) -> str:
        return f"{quote(world.action_name(pair))} in {world.label(int(world.state_of[pair]))}"

    if (pair := task.uncovered) is not None:
        raise InputError(
            f"The behaviour policy {name} never takes {move(pair)}, and the policy {quote(task.policy.name)} "
            f"does, so its values cannot be learned. Give the behaviour some chance, as in "
            f"{task.behaviour.name}:epsilon=0.1."
        )
    if recording and not recording.has_actions:
        raise InputError("A behaviour policy needs the actions, and these episodes do not give them.")
    if recording and (never := task.behaviour_probabilities[recording.pair] == 0).any():
        step = int(never.argmax())
        taken = move(int(recording.pair[step]))
        raise InputError(
            f"Step {step + 1:,} of the episodes takes {taken}, which the behaviour policy {name} never does."
        )
