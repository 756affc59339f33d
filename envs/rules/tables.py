"""The rules of a world of which nothing is known but its data: a table, a recording or an environment."""

import numpy as np

from tdlab.envs.rules.wording import Rules, amounts, listed
from tdlab.envs.world import TERMINAL, Flags, Floats, World
from tdlab.words import plural
lazy from tdlab.envs.recording import Recording

MAX_NAMED_ITEMS = 4  # If there are more actions or terminal states than this, they are only counted.
MAX_NAME_LENGTH = 16


def table_rules(world: World) -> Rules:
    """Describe a world by the size of its table, its rewards and its terminal states."""
    chance = " Where a step leads is partly chance." if _has_random_transitions(world) else ""
    rewards, phrases = _describe_rewards(world.reward, world.terminal)
    is_noisy = bool(world.noise.any())
    if is_noisy:
        rewards += ", on average"
        phrases = tuple(f"{phrase} on average" for phrase in phrases)
    sentences = f"The agent @ moves among {_size(world)}.{chance} {rewards}. {_ending_sentence(world)}"
    return Rules(sentences, phrases, has_aim=bool(world.reward.any()))


def recording_rules(recording: Recording) -> Rules:
    """Describe a world that has no model, by the rewards in its recorded episodes."""
    rewards, phrases = _describe_rewards(recording.reward, recording.ending == TERMINAL)
    episodes = plural(recording.episodes, "recorded episode")
    sentences = f"The agent @ replays {episodes}, among {_size(recording.world)}. {rewards}."
    return Rules(sentences, phrases, has_aim=bool(recording.reward.any()))


def live_rules(world: World) -> Rules:
    """Describe an environment that is stepped live, whose rewards are not known in advance."""
    sentences = (
        f"The agent @ moves among {_size(world)}. "
        "The environment has no table, so what pays and what ends an episode are found only by trying."
    )
    return Rules(sentences, ("its rewards are found only by trying", "rewards unknown"))


def _size(world: World) -> str:
    """Count a world's nonterminal states, and name its actions if there is a choice."""
    states = plural(int(world.nonterminal.sum()), "state")
    if len(world.actions) == 1:
        return states
    are_numbered = any(action.isdigit() for action in world.actions)
    if are_numbered or not _are_easy_to_list(list(world.actions)):
        return f"{states}, with {len(world.actions)} actions"
    return f"{states}, choosing {listed(world.actions, 'or')}"


def _are_easy_to_list(names: list[str]) -> bool:
    return len(names) <= MAX_NAMED_ITEMS and all(len(name) <= MAX_NAME_LENGTH for name in names)


def _has_random_transitions(world: World) -> bool:
    """Return whether some action can lead to more than one next state."""
    first_next_state = world.next_state[world.first_outcome[world.pair_of]]
    return bool((world.next_state != first_next_state).any())


def _describe_rewards(rewards: Floats, is_last: Flags) -> tuple[str, tuple[str, ...]]:
    """Return a sentence, without its full stop, and ever shorter phrases for the rewards of these steps.

    `is_last` says which of the steps end an episode.
    """
    if not rewards.any():
        return "Every reward is 0", ("every reward is 0",)
    every = amounts(rewards)
    if rewards.min() == rewards.max():
        return f"Each step pays {every}", (f"each step {every}",)

    short = f"rewards {every}"
    if is_last.all() or not is_last.any():
        return f"A step pays {every}", (f"a step pays {every}", short)
    last = amounts(rewards[is_last])
    if not rewards[~is_last].any():
        return f"Only an episode's last step pays: {last}", (f"the last step pays {last}", short)
    earlier = amounts(rewards[~is_last])
    phrase = f"a step {earlier}, the last {last}"
    return f"A step pays {earlier}, and an episode's last pays {last}", (phrase, short)


def _ending_sentence(world: World) -> str:
    """Say where episodes end."""
    ends = np.unique(world.next_state[world.terminal])
    if not len(ends):
        return "It never ends."
    if world.nonterminal[ends].any():
        return "Some steps end the episode."
    marks = {} if world.layout.is_list else world.layout.marks
    names = list(dict.fromkeys(marks.get(state, world.label(state)) for state in ends.tolist()))
    if _are_easy_to_list(names):
        return f"An episode ends at {listed(names, 'or')}."
    return f"An episode ends at {plural(len(ends), 'terminal state')}."
