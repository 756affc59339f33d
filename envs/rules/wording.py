"""The form that a world's rules take, and helpers for putting rewards and probabilities into words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

MAX_LISTED_REWARDS = 3  # More than this many are given as a range.
SQUARE = "square"  # What a state of a grid or a corridor is called.


class Rules(NamedTuple):
    """A world's rules, in words."""

    sentences: str  # What the place is, what pays, and what ends an episode. `@` stands for the agent.
    phrases: tuple[str, ...]  # Summaries for a header, from the fullest to the shortest.
    state_noun: str = "state"  # What to call a state, such as "square".
    has_aim: bool = True  # False if the rewards only measure something, or if all of them are 0.
    caption: tuple[str, ...] = ()  # Ways to say what its diagram shows, from the fullest to the shortest.
    reward_unit: str = ""  # Such as "min", if the rewards measure something and are not a payment.
    dashed_actions: tuple[str, ...] = ()  # The actions whose arrows a diagram draws with dashed lines.


def unsigned(value: float) -> str:
    """Write a number's magnitude with no leading zero, as in `.04`."""
    return re.sub(r"^0\.", ".", f"{abs(value):g}")


def signed(value: float) -> str:
    """Write a reward with its sign, as in `+1` or `-.04`. Zero has no sign."""
    if value == 0:
        return "0"
    return ("+" if value > 0 else "-") + unsigned(value)


def percentage(probability: float) -> str:
    """Write a probability as a percentage, to two figures unless that would make it look certain."""
    figures = 2 if probability < 0.99 else 6
    return f"{probability * 100:.{figures}g}%"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    """Join items as a sentence does, as in "a, b and c"."""
    *others, last = items
    if not others:
        return last
    return f"{', '.join(others)} {conjunction} {last}"


def amounts(rewards: ArrayLike) -> str:
    """List the distinct rewards, as in "+1 or -1", or give their range if there are many."""
    distinct = np.unique(np.asarray(rewards, np.float64)).tolist()
    if len(distinct) > MAX_LISTED_REWARDS:
        return f"{signed(distinct[0])} to {signed(distinct[-1])}"
    return listed([signed(reward) for reward in reversed(distinct)], "or")


def pays(reward: float) -> str:
    """Return a verb phrase for a reward: "pays +1", "costs .04" or "pays nothing"."""
    if reward < 0:
        return f"costs {unsigned(reward)}"
    return f"pays {signed(reward)}" if reward else "pays nothing"


def sentence(text: str) -> str:
    """Give text a capital letter and a full stop."""
    return f"{text[0].upper()}{text[1:]}."
