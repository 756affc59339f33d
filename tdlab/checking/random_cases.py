"""The cases that every file is tried on. They are drawn from a fixed seed, so they are always the same.

Most have few states, which makes repeat visits common, and few distinct numbers, which makes ties common. The
last few are large, to catch code that only fits small worlds or short episodes.
"""

from random import Random

import numpy as np

from tdlab.checking.cases import SETTING_VALUES, STATE_NAMES, Case, Episode, Move

CASE_COUNT = 48
LARGE_CASE_COUNT = 3
FULL_CASE_COUNT = 8  # This many of the first cases have MAX_EPISODES episodes.
MAX_EPISODES = 3
SMALL_STATE_COUNT = 3
EPISODE_LENGTHS = (1, 2, 3, 4, 7)
LONG_EPISODE_LENGTH = 24  # A large case begins with an episode of this length.
CHANCE_OF_TIME_LIMIT = 0.25
REWARDS = (0.0, 1.0, -1.0, 2.5)
TINY_REWARDS = (0.0, 0.0005)  # The last case has these, to catch code that ignores small errors.
FAR_REACHING_SETTINGS = {"gamma": 0.9, "lambda": 0.8}  # In a large case, credit must reach the early visits.
# Successive cases take turns at each of these.
ACTION_COUNTS = (3, 2, 5)
FIRST_ESTIMATE_CHOICES = ((1.0, 2.0, -1.0, 0.0), (2.0, 2.0, 0.0), (-1.0, -2.0), (0.0,))


def generate_cases(per_action: bool) -> list[Case]:
    """Return the cases for a method that learns Q if `per_action` is set, or else for one that learns V."""
    random = Random(0)
    return [_draw_case(random, index, per_action) for index in range(CASE_COUNT)]


def _draw_case(random: Random, index: int, per_action: bool) -> Case:
    """Return a random case, of the size and kind that belong at this position in the list."""
    is_large = index >= CASE_COUNT - LARGE_CASE_COUNT
    state_count = len(STATE_NAMES) if is_large else SMALL_STATE_COUNT
    action_count = ACTION_COUNTS[index % len(ACTION_COUNTS)] if per_action else 1
    rewards = TINY_REWARDS if index == CASE_COUNT - 1 else REWARDS
    episode_count = MAX_EPISODES if index < FULL_CASE_COUNT else random.randint(1, MAX_EPISODES)

    episodes: list[Episode] = []
    for _ in range(episode_count):
        length = LONG_EPISODE_LENGTH if is_large and not episodes else random.choice(EPISODE_LENGTHS)
        moves = tuple(
            Move(random.randrange(state_count), random.randrange(action_count), random.choice(rewards))
            for _ in range(length)
        )
        is_truncated = random.random() < CHANCE_OF_TIME_LIMIT and not is_large
        truncated_in = random.randrange(state_count) if is_truncated else None
        episodes.append(Episode(moves, truncated_in))

    choices = FIRST_ESTIMATE_CHOICES[index % len(FIRST_ESTIMATE_CHOICES)]
    estimates = [random.choice(choices) for _ in range(state_count * action_count)]
    settings = {name: random.choice(values) for name, values in SETTING_VALUES.items()}
    if is_large:
        settings |= FAR_REACHING_SETTINGS
    return Case(tuple(episodes), np.reshape(estimates, (state_count, action_count)), settings)
