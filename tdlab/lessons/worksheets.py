"""Finding an exercise that is short enough to work by hand."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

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

MAX_MOVES = 16
MAX_SHEETS = 2000
TRIES = 400
CUT_AT = 5
SMALLER = {"corridor": {"length": "5"}, "room": {"size": "3"}}  # options that bring an end within reach
ROUND_NUMBERS = {
    "alpha": (0.5, 0.2, 0.4, 0.1, 0.25),
    "gamma": (0.9, 1.0, 0.5, 0.8),
    "init": (0.0, 2.0, 0.5, -1.0, 3.0, -2.0, 5.0),
}


@dataclass(frozen=True)
class Exercise:
    setup: Setup
    episodes: int


def read_seeds(text: str) -> list[int]:
    """`7`, `1-30` or `1-10,15`."""
    seeds: dict[int, None] = {}
    for part in text.split(","):
        span = re.fullmatch(r"\s*(\d+)\s*[-\u2013]\s*(\d+)\s*", part)
        first, last = (int(SEED.read(end)) for end in (span.groups() if span else (part, part)))
        if last < first:
            raise InputError(f"The seeds {first}-{last} run backward. Write {last}-{first}.")
        if len(seeds) + last - first >= MAX_SHEETS:
            raise InputError(f"That is more than {MAX_SHEETS:,} seeds, which is the limit.")
        seeds |= dict.fromkeys(range(first, last + 1))
    return list(seeds)


def find_exercise(setup: Setup, fixed: Collection[str], secret: bytes | None = None) -> Exercise:
    """The setup's seed picks round numbers for the settings not `fixed`, and a seed with short episodes.

    With a `secret`, neither choice can be repeated by someone who does not have it.
    """
    for method in (spec.method for spec in setup.specs):
        if not can_be_worked_by_hand(method):
            raise InputError(
                f"{method.name} cannot be worked by hand from a few episodes. Choose others with -m."
            )
    if setup.behaviour and not setup.all_control:
        raise InputError("A worksheet does not give the ratios for a behaviour policy. Add --behaviour none.")
    if with_features := [spec for spec in setup.specs if spec.features != "table"]:
        name = with_features[0].method.name
        raise InputError(
            f"A worksheet does not give features. Ask for a table, as in -m {name}:features=table."
        )
    if setup.recording:
        return Exercise(setup, min(setup.recording.episodes, 5))
    number, first_seed = _choices(setup, secret)
    # The lists' lengths share no factor, so 140 seeds in a row all differ, whatever their episodes.
    alpha, gamma, init = (choices[number % len(choices)] for choices in ROUND_NUMBERS.values())
    keeps_init = "init" in fixed or bool(setup.init.named)
    setup = replace(
        setup,
        gamma=setup.gamma if "gamma" in fixed else gamma,
        init=setup.init if keeps_init else FirstEstimates(init),
    )
    if "alpha" not in fixed:
        specs = (
            s.with_settings({"alpha": alpha}) if s.settings["alpha"] == ALPHA.default else s
            for s in setup.specs
        )
        setup = replace(setup, specs=tuple(specs))
    if "policy" not in fixed and setup.world.has_model and setup.task().episode_length > MAX_MOVES:
        setup = replace(setup, policy=Policy("optimal", 0.1))
    elif "policy" not in fixed and not setup.policy.epsilon and setup.policy.name != "uniform":
        setup = replace(setup, policy=replace(setup.policy, epsilon=0.3))

    acting = any(spec.method.purpose.chooses_actions for spec in setup.specs)
    best, most = replace(setup, seed=first_seed % 2**32), (False, 0)
    for attempt in range(0 if acting else TRIES):
        candidate = replace(setup, seed=(first_seed + attempt) % 2**32)
        if (merit := _merit(candidate)) > most:
            best, most = candidate, merit
        if most >= (True, 3) or (most >= (True, 2) and attempt > 40):
            break
    rewarded, episodes = most
    if not rewarded and not best.init.rest and not keeps_init:  # else every number would be 0
        best = replace(best, init=FirstEstimates(4.0))
    return (
        Exercise(best, episodes)
        if episodes
        else Exercise(replace(best, max_steps=min(best.max_steps or CUT_AT, CUT_AT)), 2)
    )


def _choices(setup: Setup, secret: bytes | None) -> tuple[int, int]:
    """Return the number that picks the settings, and the first seed to try for the episodes."""
    if secret is None:
        return setup.seed, setup.seed * TRIES
    # One offset serves a whole class, so that seeds in a row still get different settings.
    offset = secret_number(secret, "settings")
    # A key shows the seed of its episodes, which must say nothing of another student's or another exercise's.
    methods = [spec.method.name for spec in setup.specs]
    return setup.seed + offset, secret_number(secret, "episodes", setup.seed, setup.world.name, *methods)


def _merit(setup: Setup) -> tuple[bool, int]:
    """Whether the episodes that fit hold a reward, and how many they are."""
    moves = first_moves(Lab(setup.only(0)).learners[0], MAX_MOVES)
    ends = [time for time, move in enumerate(moves) if move.ending != GOES_ON][:3]
    if not ends or ends[-1] < 3 or all(moves[time].ending != TERMINAL for time in ends):
        return False, 0
    return any(move.reward for move in moves[: ends[-1] + 1]), len(ends)
