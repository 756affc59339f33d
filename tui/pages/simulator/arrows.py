"""A small world's transitions as labelled arrows, before any thought of where they are drawn."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from string import digits
from typing import NamedTuple

import numpy as np

from tdlab.envs.rules import rules_of
from tdlab.envs.world import World
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run
from tdlab.tui.drawing.numbers import brief, rounded

MOST_ACTIONS_NAMED = 3  # An arrow that stands for more actions than this counts them instead.
FEWEST_STATES_TO_MERGE = 3  # With fewer states, separate arrows are clear enough.


class Arrow(NamedTuple):
    """Transitions that are drawn as one arrow."""

    origin: int | None  # None means that the arrow can be taken from every state.
    targets: tuple[int, ...]
    pairs: frozenset[int]
    action: str
    chance: str  # It is empty if the action always leads here.
    reward: float
    noise: float  # This is the standard deviation of the reward.
    unit: str = ""  # The unit of a reward that measures something.

    def details(self, is_brief: bool = False) -> list[Run]:
        """Return the arrow's probability and reward, leaving out a certainty and a reward of 0."""
        runs: list[Run] = [(self.chance, s.DIM)] if self.chance else []
        if not (self.reward or self.noise):
            return runs
        amount = brief(self.reward, sign=not self.unit)
        if self.noise:
            amount += f"±{brief(self.noise)}" if is_brief else f" on average, ±{brief(self.noise)}"
        if runs:
            runs.append((" " if is_brief else ", ", s.DIM))
        ink = s.NEGATIVE if self.reward < 0 else s.REWARD
        if self.unit:
            amount = f"{amount} {self.unit}"
        elif not is_brief:
            amount = f"pays {amount}"
        return [*runs, (amount, ink | s.BOLD)]


class _Effect(NamedTuple):
    """One outcome of an action, in a form that can be compared between actions and between states."""

    target: int
    probability: float
    reward: float
    noise: float


def percent(probability: float) -> str:
    """Write a probability as a percentage that is 0% or 100% only if it is exactly so."""
    if probability > 0.99:
        return f"{100 - rounded(100 * (1 - probability), 0):g}%"
    return f"{rounded(100 * probability, 0):g}%"


@lru_cache(maxsize=4)
def arrows_of(world: World) -> tuple[Arrow, ...]:
    """Return the arrows of a world's diagram.

    An action that does the same from every state is one arrow. So are actions that share an outcome.
    """
    arrows = []
    for action in range(len(world.actions)):
        if arrow := _arrow_from_every_state(world, action):
            arrows.append(arrow)
    merged_pairs = {pair for arrow in arrows for pair in arrow.pairs}
    for state in np.flatnonzero(world.nonterminal).tolist():
        pairs = [pair for pair in world.pairs(state) if pair not in merged_pairs]
        arrows += arrows_from(world, state, pairs)
    return tuple(arrow._replace(unit=rules_of(world).reward_unit) for arrow in arrows)


def arrows_from(world: World, state: int, pairs: Sequence[int]) -> list[Arrow]:
    """Return an arrow for each distinct outcome of these actions of one state."""
    pairs_by_effect = defaultdict(list)
    for pair in pairs:
        for effect in _effects(world, pair):
            pairs_by_effect[effect].append(pair)
    arrows = []
    for effect, alike in pairs_by_effect.items():
        action = _name_actions([world.action_name(pair) for pair in alike])
        if world.action_counts[state] == 1:
            action = ""  # There is no choice to name.
        chance = percent(effect.probability) if effect.probability < 1 else ""
        arrow = Arrow(state, (effect.target,), frozenset(alike), action, chance, effect.reward, effect.noise)
        arrows.append(arrow)
    return arrows


def _effects(world: World, pair: int) -> tuple[_Effect, ...]:
    """Return a pair's possible outcomes, having added up any that differ only in probability."""
    probabilities = defaultdict[tuple[int, float, float], float](float)
    for outcome in world.outcomes(pair):
        key = int(world.next_state[outcome]), float(world.reward[outcome]), float(world.noise[outcome])
        probabilities[key] += float(world.probability[outcome])
    return tuple(
        _Effect(target, round(probability, 9), reward, noise)
        for (target, reward, noise), probability in sorted(probabilities.items())
        if probability > 0
    )


def _arrow_from_every_state(world: World, action: int) -> Arrow | None:
    """Return one arrow for an action that is the same everywhere, if its outcomes differ only in target."""
    pairs = np.flatnonzero(world.action_of == action).tolist()
    if len(pairs) < max(int(world.nonterminal.sum()), FEWEST_STATES_TO_MERGE):
        return None
    effects = _effects(world, pairs[0])
    if any(_effects(world, pair) != effects for pair in pairs):
        return None
    if len({effect._replace(target=0) for effect in effects}) > 1:
        return None
    targets = tuple(effect.target for effect in effects)
    name = f"{world.actions[action]}, from any state"
    chance = f"1 in {len(targets)}" if len(targets) > 1 else ""
    return Arrow(None, targets, frozenset(pairs), name, chance, effects[0].reward, effects[0].noise)


def _name_actions(names: list[str]) -> str:
    """Return `left or right`, or for many actions such as bet0 to bet9, `any of 10 bets`."""
    if len(names) <= MOST_ACTIONS_NAMED:
        return " or ".join(names)
    stem = names[0].rstrip(digits)
    are_numbered = stem.isalpha() and all(name.rstrip(digits) == stem for name in names)
    return f"any of {len(names)} {stem if are_numbered else 'action'}s"
