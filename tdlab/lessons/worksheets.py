"""Finding an exercise that is short enough to work by hand."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from tdlab.envs.world import GOES_ON, TERMINAL
from tdlab.errors import InputError
from tdlab.lab.by_hand import can_be_worked_by_hand
from tdlab.lab.lab import Lab
from tdlab.lab.searching import first_moves
from tdlab.lab.setup import SEED, Setup
from tdlab.learning.first_estimates import FirstEstimates
from tdlab.learning.parameters import ALPHA
from tdlab.learning.policies import Policy
from tdlab.lessons.blinding import secret_number

MAX_SHEETS = 2000
SMALLER = {"corridor": {"length": "5"}, "room": {"size": "3"}}  # options that bring an end within reach

# The lengths of these lists share no factor, so 5 × 4 × 7 = 140 seeds in a row all get different settings.
ROUND_ALPHAS = (0.5, 0.2, 0.4, 0.1, 0.25)
ROUND_GAMMAS = (0.9, 1.0, 0.5, 0.8)
ROUND_FIRST_ESTIMATES = (0.0, 2.0, 0.5, -1.0, 3.0, -2.0, 5.0)
NONZERO_FIRST_ESTIMATE = 4.0

# An exercise has up to MAX_EPISODES episodes, with this many moves in all.
MIN_MOVES = 4
MAX_MOVES = 16
MAX_EPISODES = 3
MAX_RECORDED_EPISODES = 5
# If no seed gives such episodes, it has this many that are truncated at this length.
TRUNCATED_EPISODES = 2
TRUNCATED_LENGTH = 5

SEED_COUNT = 2**32
MAX_ATTEMPTS = 400
ATTEMPTS_BEFORE_SETTLING = 40  # After this many seeds, one episode fewer is good enough.


@dataclass(frozen=True)
class Exercise:
    """A setup, and how many of its episodes the student is to work through."""

    setup: Setup
    episodes: int


class _Quality(NamedTuple):
    """How well a seed's first episodes suit an exercise. As tuples compare, a reward matters most."""

    has_reward: bool
    episodes: int


UNUSABLE = _Quality(has_reward=False, episodes=0)
IDEAL = _Quality(has_reward=True, episodes=MAX_EPISODES)
GOOD_ENOUGH = _Quality(has_reward=True, episodes=MAX_EPISODES - 1)


def read_seeds(text: str) -> list[int]:
    """Return the seeds that text such as `7`, `1-30` or `1-10,15` lists, in order and without repeats."""
    seeds: dict[int, None] = {}
    for part in text.split(","):
        range_match = re.fullmatch(r"\s*(\d+)\s*[-\N{EN DASH}]\s*(\d+)\s*", part)
        if range_match:
            first = int(SEED.read(range_match[1]))
            last = int(SEED.read(range_match[2]))
        else:
            first = last = int(SEED.read(part))
        if last < first:
            raise InputError(f"The seeds {first}-{last} run backward. Write {last}-{first}.")
        new_seeds = range(first, last + 1)
        if len(seeds) + len(new_seeds) > MAX_SHEETS:
            raise InputError(f"That is more than {MAX_SHEETS:,} seeds, which is the limit.")
        seeds |= dict.fromkeys(new_seeds)
    return list(seeds)


def find_exercise(setup: Setup, fixed: Collection[str], secret: bytes | None = None) -> Exercise:
    """Return an exercise with round numbers and short episodes, both of which the setup's seed picks.

    The settings named in `fixed` keep their values. With a `secret`, someone who does not have it cannot
    find the exercise by trying seeds.
    """
    _check_can_be_worked_by_hand(setup)
    if setup.recording:
        return Exercise(setup, min(setup.recording.episodes, MAX_RECORDED_EPISODES))

    variant, first_seed = _variant_and_first_seed(setup, secret)
    may_change_init = "init" not in fixed and not setup.init.named
    if may_change_init:
        setup = replace(setup, init=FirstEstimates(_pick(ROUND_FIRST_ESTIMATES, variant)))
    if "gamma" not in fixed:
        setup = replace(setup, gamma=_pick(ROUND_GAMMAS, variant))
    if "alpha" not in fixed:
        setup = _replace_default_alphas(setup, _pick(ROUND_ALPHAS, variant))
    if "policy" not in fixed:
        setup = replace(setup, policy=_short_and_varied_policy(setup))

    setup, quality = _find_best_seed(setup, first_seed)
    is_every_number_zero = not quality.has_reward and not setup.init.rest
    if is_every_number_zero and may_change_init:
        setup = replace(setup, init=FirstEstimates(NONZERO_FIRST_ESTIMATE))

    if quality == UNUSABLE:
        max_steps = min(setup.max_steps or TRUNCATED_LENGTH, TRUNCATED_LENGTH)
        return Exercise(replace(setup, max_steps=max_steps), TRUNCATED_EPISODES)
    return Exercise(setup, quality.episodes)


def _check_can_be_worked_by_hand(setup: Setup) -> None:
    """Raise InputError if a student would need more than a worksheet gives to follow these learners."""
    for spec in setup.specs:
        if not can_be_worked_by_hand(spec.method):
            raise InputError(
                f"{spec.method.name} cannot be worked by hand from a few episodes. Choose others with -m."
            )
    if setup.behaviour and not setup.all_control:
        raise InputError("A worksheet does not give the ratios for a behaviour policy. Add --behaviour none.")
    for spec in setup.specs:
        if spec.features != "table":
            raise InputError(
                "A worksheet does not give features. "
                f"Ask for a table, as in -m {spec.method.name}:features=table."
            )


def _variant_and_first_seed(setup: Setup, secret: bytes | None) -> tuple[int, int]:
    """Return the number that picks the round settings, and the first seed to try for the episodes."""
    if secret is None:
        return setup.seed, setup.seed * MAX_ATTEMPTS
    # One offset serves a whole class, so that seeds in a row still get different settings.
    offset = secret_number(secret, "settings")
    # A key shows the seed of its episodes, which must say nothing of another student's or another exercise's.
    methods = [spec.method.name for spec in setup.specs]
    first_seed = secret_number(secret, "episodes", setup.seed, setup.world.name, *methods)
    return setup.seed + offset, first_seed


def _pick(choices: tuple[float, ...], variant: int) -> float:
    return choices[variant % len(choices)]


def _replace_default_alphas(setup: Setup, alpha: float) -> Setup:
    """Return the setup with this step size for every learner that has the default one."""
    specs = [
        spec.with_settings({"alpha": alpha}) if spec.settings["alpha"] == ALPHA.default else spec
        for spec in setup.specs
    ]
    return replace(setup, specs=tuple(specs))


def _short_and_varied_policy(setup: Setup) -> Policy:
    """Return the setup's policy, or another if its episodes would be too long or all alike."""
    policy = setup.policy
    if setup.world.has_model and setup.task().episode_length > MAX_MOVES:
        return Policy("optimal", epsilon=0.1)
    if not policy.epsilon and policy.name != "uniform":
        return replace(policy, epsilon=0.3)
    return policy


def _find_best_seed(setup: Setup, first_seed: int) -> tuple[Setup, _Quality]:
    """Try seeds from `first_seed` on. Return the setup with the best one, and its episodes' quality."""
    best_setup = replace(setup, seed=first_seed % SEED_COUNT)
    best_quality = UNUSABLE
    if setup.any_control:  # Each control method makes its own episodes, so they are always truncated.
        return best_setup, best_quality

    for attempt in range(MAX_ATTEMPTS):
        candidate = replace(setup, seed=(first_seed + attempt) % SEED_COUNT)
        quality = _rate_episodes(candidate)
        if quality > best_quality:
            best_setup = candidate
            best_quality = quality
        wanted_quality = GOOD_ENOUGH if attempt > ATTEMPTS_BEFORE_SETTLING else IDEAL
        if best_quality >= wanted_quality:
            break
    return best_setup, best_quality


def _rate_episodes(setup: Setup) -> _Quality:
    """Rate the episodes that finish within MAX_MOVES. At least one must reach a terminal state."""
    (learner,) = Lab(setup.only(0)).learners
    moves = first_moves(learner, MAX_MOVES)
    episode_ends = [index for index, move in enumerate(moves) if move.ending != GOES_ON][:MAX_EPISODES]
    if not episode_ends:
        return UNUSABLE

    used_moves = moves[: episode_ends[-1] + 1]
    reaches_terminal_state = any(move.ending == TERMINAL for move in used_moves)
    if len(used_moves) < MIN_MOVES or not reaches_terminal_state:
        return UNUSABLE
    return _Quality(has_reward=any(move.reward for move in used_moves), episodes=len(episode_ends))
