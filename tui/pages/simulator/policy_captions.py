"""The policy that is being evaluated, and any behaviour policy, in words."""

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run, length_of
from tdlab.tui.pages.simulator.arrows import percent
from tdlab.tui.pages.simulator.scene import Scene
from tdlab.tui.panel_names import panel_names


def first_fitting(width: int, *choices: list[Run]) -> list[Run]:
    """Return the first line that fits in `width`, or else the last."""
    return next((line for line in choices if length_of(line) <= width), choices[-1])


def policy_lines(scene: Scene, width: int, is_brief: bool = False) -> list[list[Run]]:
    """Return a line for the target policy and one for any behaviour policy, or none if there is no choice.

    With `is_brief`, the two policies share a line if they fit.
    """
    world = scene.world
    learner = scene.lead.learner
    if world.action_counts.max() < 2:
        return []
    if learner.method.purpose.chooses_actions:
        return [_control_line(scene, width)]

    task = learner.task
    target = _describe(scene, task.probabilities)
    if not task.behaviour:
        openings = ("The agent follows the policy π being evaluated: ", "Policy π: ")
        return [first_fitting(width, *([(opening, s.DIM), target] for opening in openings))]
    behaviour = _describe(scene, task.behaviour_probabilities)
    both = [("Evaluates π: ", s.DIM), target, (" Follows b: ", s.DIM), behaviour, (" Ratio ρ = π/b.", s.DIM)]
    if is_brief and length_of(both) <= width:
        return [both]
    openings = ("The policy to evaluate, π: ", "Policy π: ")
    target_line = first_fitting(width, *([(opening, s.DIM), target] for opening in openings))
    behaviour_line = first_fitting(
        width,
        [
            ("The agent follows b instead: ", s.DIM),
            behaviour,
            (" The ratio ρ = π/b corrects for that.", s.DIM),
        ],
        [("The agent follows b: ", s.DIM), behaviour, (" Ratio ρ = π/b corrects for it.", s.DIM)],
        [("The agent follows b: ", s.DIM), behaviour, (" ρ = π/b corrects.", s.DIM)],
        [("Behaviour b: ", s.DIM), behaviour],
    )
    return [target_line, behaviour_line]


def short_policy(scene: Scene) -> tuple[str, ...]:
    """Return ways to give a corridor's policy in a few words, longest first, or none if it needs more."""
    world = scene.world
    learner = scene.lead.learner
    if world.layout.is_list or learner.task.behaviour or learner.method.purpose.chooses_actions:
        return ()
    policy = learner.task.probabilities
    if world.action_counts.max() != 2 or not _is_same_everywhere(world, policy):
        return ()
    rarer, likelier = sorted(world.pairs(int(world.action_counts.argmax())), key=lambda pair: policy[pair])
    if policy[rarer] == policy[likelier]:
        return "moves at random", "random moves", "at random"
    action = world.action_name(likelier)
    if policy[rarer] == 0:
        return f"always {action}", f"goes {action}"
    chance = percent(policy[likelier])
    return f"goes {action} {chance}", f"{action} {chance}"


def _control_line(scene: Scene, width: int) -> list[Run]:
    if len(scene.panels) == 1:
        return [("The agent looks for the actions that pay most.", s.DIM)]
    specs = scene.session.lab.setup.specs
    whose = f"The @ above belongs to {panel_names(specs, short=False)[scene.lead.index]}."
    return first_fitting(
        width,
        [(f"Each method has its own agent, which looks for what pays most. {whose}", s.DIM)],
        [(f"Each method has its own agent. {whose}", s.DIM)],
        [("Each method has its own agent.", s.DIM)],
    )


def _describe(scene: Scene, policy: Floats) -> Run:
    """Say what a policy does everywhere, or if that varies, in the state that the agent has just left."""
    world = scene.world
    has_choice = world.action_counts > 1
    state = scene.subject(scene.lead)
    if not has_choice[state]:
        state = int(has_choice.argmax())
    chances = _chances_in(world, policy, state)
    if world.nonterminal.sum() == 1 or (has_choice.sum() > 1 and _is_same_everywhere(world, policy)):
        return f"{chances}.", s.TEXT
    if has_choice.sum() > 1 and np.allclose(policy * world.action_counts[world.state_of], 1):
        return "any action, at random.", s.TEXT
    return f"in {world.label(state)}, {chances}.", s.TEXT


def _is_same_everywhere(world: World, policy: Floats) -> bool:
    """Return whether every state with a choice takes each action with the same probability."""
    table = np.zeros((len(world.states), len(world.actions)))
    table[world.state_of, world.action_of] = policy
    rows = table[world.action_counts > 1]
    return bool((rows == rows[0]).all())


def _chances_in(world: World, policy: Floats, state: int) -> str:
    pairs = [pair for pair in world.pairs(state) if policy[pair] > 0]
    if len(pairs) == 1:
        return f"always {world.action_name(pairs[0])}"
    if len(pairs) > 2 and np.ptp(policy[pairs]) == 0 and len(pairs) == world.action_counts[state]:
        return f"any of {len(pairs)} actions at random"
    return ", ".join(f"{world.action_name(pair)} {percent(policy[pair])}" for pair in pairs)
