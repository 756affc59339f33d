"""The rules of the built-in tables and of Gymnasium's toy-text worlds, whose stories the data cannot tell."""

import re
from collections.abc import Callable

import numpy as np

from tdlab.envs.catalogue import WORLDS
from tdlab.envs.catalogue.blackjack import BEST_SUM, is_blackjack
from tdlab.envs.description import LongWalk
from tdlab.envs.rules.wording import SQUARE, Rules, amounts, pays, percentage, signed, unsigned
from tdlab.envs.world import WALL, Flags, World
from tdlab.options import read_options

GYMNASIUM_VERSION = re.compile(r"-v\d+$")


def known_rules(world: World) -> Rules | None:
    """Return the rules of a world that is recognised, or None for any other.

    A user's file may have any name, so a name alone is never enough.
    """
    if isinstance(world.description, LongWalk):
        return _long_walk(world, world.description)
    if is_blackjack(world):
        return _blackjack(world)
    if world.source or not world.has_model:
        return None
    was_loaded_by_name = world.options is not None
    if was_loaded_by_name and world.name in _BUILT_IN_RULES:
        return _BUILT_IN_RULES[world.name](world)
    family = GYMNASIUM_VERSION.sub("", world.name)
    if family != world.name and family in _TOY_TEXT_RULES and not world.layout.is_list:
        return _TOY_TEXT_RULES[family](world)
    return None


def _outcomes_of(world: World, state: str, action: str) -> slice:
    """Return the range of the outcomes that can follow an action in a state, both given by name."""
    pair = world.pair(world.index[state], world.actions.index(action))
    assert pair is not None
    outcomes = world.outcomes(pair)
    return slice(outcomes.start, outcomes.stop)


def _enters(world: World, mark: str) -> Flags:
    """Return whether each outcome leads to a state that has this mark on the map."""
    marked = [state for state, text in world.layout.marks.items() if text == mark]
    return np.isin(world.next_state, marked)


def _slip_clause(world: World) -> str:
    """Say how often a move on a map misses the square that it aims at, or return "" if it never does."""
    for pair in range(len(world.state_of)):
        target = world.aimed_at(pair)
        if target is None or target == WALL or world.layout.marks.get(target) == "C":
            continue
        outcomes = world.outcomes(pair)
        misses = world.next_state[outcomes] != target
        slip = float(world.probability[outcomes][misses].sum())
        return f", and {percentage(slip)} of its moves slip sideways" if slip else ""
    return ""


def _corridor(world: World) -> Rules:
    options = read_options(world.name, WORLDS[world.name].all_options, world.options or {})
    prize = float(options["prize"])
    step = float(options["step"])
    slip = float(options["slip"])

    sentences = f"The agent @ walks a corridor of {options['length']} squares"
    sentences += f", and {percentage(slip)} of its moves go nowhere. " if slip else ". "
    if step:
        sentences += f"Each move {pays(step)}. "
    sentences += f"The door at the right end {pays(prize)}, and ends the episode."

    move = f", each move {signed(step)}" if step else ""
    door = signed(prize)
    phrases = (f"the door on the right pays {door}{move}", f"the door {door}{move}", f"door {door}")
    return Rules(sentences, phrases, SQUARE)


def _walk(world: World, movement: str = "steps left or right") -> Rules:
    left = signed(world.reward[world.next_state == world.index["(left)"]][0])
    right = signed(world.reward[world.next_state == world.index["(right)"]][0])
    sentences = (
        f"The agent @ {movement} along a row of {world.nonterminal.sum():,} states, from the middle. "
        f"An episode ends off the left end, which pays {left}, or off the right, which pays {right}."
    )
    phrases = (
        f"the left end pays {left}, the right end {right}",
        f"left end {left}, right end {right}",
        f"ends {left}, {right}",
    )
    return Rules(sentences, phrases)


def _long_walk(world: World, walk: LongWalk) -> Rules:
    return _walk(world, f"jumps left or right, by up to {walk.reach:,},")


def _driving(world: World) -> Rules:
    sentences = (
        f"The agent @ drives home from the office, in {world.nonterminal.sum()} stages. "
        "A reward is the minutes that a stage took, so a value is the time still to go."
    )
    phrases = ("driving home; a reward is the minutes taken", "a reward is the minutes taken", "R = minutes")
    caption = (
        "Each number on an arrow is minutes taken, so V estimates the minutes still to go.",
        "A reward is minutes taken, so V estimates the minutes still to go.",
        "V is the minutes still to go.",
    )
    return Rules(sentences, phrases, "stage", has_aim=False, caption=caption, reward_unit="min")


def _lake(world: World) -> Rules:
    slip = _slip_clause(world)
    goal_rewards = world.reward[_enters(world, "G")]
    hole_rewards = world.reward[_enters(world, "H")]
    move_rewards = world.reward[~world.terminal]

    sentences = f"The agent @ crosses a frozen lake{slip}."
    clauses = []
    endings = []
    if move_rewards.any():
        sentences += f" Each move pays {amounts(move_rewards)}."
        clauses.append(f"move {amounts(move_rewards)}")
    if len(goal_rewards):
        endings.append(f"at the goal, which pays {amounts(goal_rewards)}")
        clauses.append(f"goal {amounts(goal_rewards)}")
    if len(hole_rewards):
        endings.append(f"in a hole, which pays {amounts(hole_rewards)}")
        clauses.append(f"hole {amounts(hole_rewards)}" if hole_rewards.any() else "holes end it")
    sentences += f" An episode ends {', or '.join(endings)}." if endings else " It never ends."

    rewards = ", ".join(clauses) or "every reward is 0"
    ice = "slippery" if slip else "ice"
    shorter = [f"{ice}: {clause}" for clause in clauses[:1]]
    return Rules(sentences, (f"{ice}: {rewards}", *shorter, *clauses[:1]), SQUARE)


def _cliff(world: World) -> Rules:
    move = float(world.reward.max())
    fall = float(world.reward.min())
    sentences = (
        f"The agent @ walks beside a cliff{_slip_clause(world)}. Each move {pays(move)}; "
        f"a fall {pays(fall)} and sends it back to the start. An episode ends at the goal."
    )
    phrases = (f"each move {signed(move)}, a fall {signed(fall)}", f"fall {signed(fall)}")
    return Rules(sentences, phrases, SQUARE)


def _taxi(world: World) -> Rules:
    delivery = float(world.reward[world.terminal].max())
    step = float(world.reward[~world.terminal].max())
    mistake = float(world.reward.min())
    sentences = (
        f"The taxi @ fetches a passenger from one lettered stop, and delivers them to another for "
        f"{signed(delivery)}, which ends the episode. Each step {pays(step)}"
    )
    sentences += f", and a wrong pickup or dropoff {pays(mistake)}." if mistake < step else "."
    phrases = (
        f"deliver the passenger {signed(delivery)}, each step {signed(step)}",
        f"delivery {signed(delivery)}, step {signed(step)}",
    )
    return Rules(sentences, phrases)


def _blackjack(world: World) -> Rules:
    sentences = (
        f"Hit to take a card, or stick, to end nearer to {BEST_SUM} than the dealer without going over."
    )
    aim = f"beat the dealer without passing {BEST_SUM}"
    if not world.has_model:
        return Rules(sentences, (aim, "beat the dealer"), "hand")
    win = signed(world.reward.max())
    loss = signed(world.reward.min())
    sentences += f" An episode is one game: a win pays {win}, and a loss {loss}."
    rewards = f"win {win}, lose {loss}"
    return Rules(sentences, (f"{aim}: {rewards}", f"best up to {BEST_SUM}: {rewards}", rewards), "hand")


def _maxbias(world: World) -> Rules:
    bet = _outcomes_of(world, "B", "bet0")
    mean = signed(world.reward[bet][0])
    spread = unsigned(world.noise[bet][0])
    right = signed(world.reward[_outcomes_of(world, "A", "right")][0])
    sentences = (
        f"From A, the agent @ can go right and end with {right}, or go left to B and end with one of "
        f"{world.action_counts[world.index['B']]} bets. A bet pays {mean} on average, give or take {spread}."
    )
    phrases = (
        f"right pays {right}; left leads to noisy bets that average {mean}",
        f"right pays {right}, noisy bets average {mean}",
        f"right {right}, bets average {mean}",
        f"bets average {mean}",
    )
    return Rules(sentences, phrases)


def _oneloop(world: World) -> Rules:
    left = _outcomes_of(world, "A", "left")
    wins = world.terminal[left]
    chance = percentage(float(world.probability[left][wins].sum()))
    prize = signed(world.reward[left][wins][0])
    right = signed(world.reward[_outcomes_of(world, "A", "right")][0])
    sentences = (
        f"The agent @ has one state, A. Going left wins {prize} and ends the episode {chance} of the time, "
        f"and otherwise loops back to A. Going right ends it with {right}."
    )
    phrases = (
        f"left loops until it wins {prize}, right ends with {right}",
        f"left may win {prize}, right {right}",
        f"won {prize}, lost {right}",
    )
    return Rules(sentences, phrases)


def _doubling(world: World) -> Rules:
    assert world.features is not None
    factor = unsigned(world.features[world.index["B"], 0] / world.features[world.index["A"], 0])
    reward = amounts(world.reward)
    sentences = (
        f"The agent @ goes from A to B, and stays until it leaves, which ends the episode. Every reward is "
        f"{reward}. With features, one weight w gives both estimates: w for A, and {factor}w for B."
    )
    phrases = (f"every reward is {reward}, so every true value is too", f"every reward is {reward}")
    caption = (
        "One weight w makes both estimates, so raising V(A) raises its own target V(B).",
        "Raising A's estimate raises its own target.",
    )
    return Rules(sentences, phrases, has_aim=False, caption=caption)


def _baird(world: World) -> Rules:
    assert world.features is not None
    first_state = world.states[0]
    upper_count = len(world.next_state[_outcomes_of(world, first_state, "dashed")])
    lower_state = world.label(world.next_state[_outcomes_of(world, first_state, "solid")][0])
    reward = amounts(world.reward)
    sentences = (
        f"The dashed action takes the agent @ to any of {upper_count} states, and the solid one to "
        f"{lower_state}. Every reward is {reward}, and it never ends. "
        f"The estimates share {world.features.shape[1]} weights."
    )
    phrases = (
        f"every reward is {reward}, and it never ends",
        f"every reward is {reward}",
        f"rewards {reward}",
    )
    caption = (
        "The actions are solid and dashed. Each box gives V from shared weights w, which can grow forever.",
        "The actions are solid and dashed. Each box gives its V from shared weights w.",
        "Nothing pays, yet estimates can grow forever.",
    )
    return Rules(sentences, phrases, has_aim=False, caption=caption, dashed_actions=("dashed",))


_BUILT_IN_RULES: dict[str, Callable[[World], Rules]] = {
    "corridor": _corridor,
    "walk": _walk,
    "walk19": _walk,
    "driving": _driving,
    "frozenlake": _lake,
    "frozenlake8x8": _lake,
    "taxi": _taxi,
    "maxbias": _maxbias,
    "oneloop": _oneloop,
    "doubling": _doubling,
    "baird": _baird,
}
# The keys are Gymnasium ids without their versions.
_TOY_TEXT_RULES: dict[str, Callable[[World], Rules]] = {
    "FrozenLake": _lake,
    "FrozenLake8x8": _lake,
    "CliffWalking": _cliff,
    "CliffWalkingSlippery": _cliff,
    "Taxi": _taxi,
}
