"""How long to watch a program. Work is counted, not timed, so that every machine gives the same verdict.

A unit of work is about a microsecond on a laptop.
"""

from typing import Any

import numpy as np

from tdlab.watching.recording.tables import is_data_frame

MAX_WORK = 650_000  # Every step is recorded until this much has been done.
LATER_SHARE = 0.7  # This share of it is then spent again on following the program with checkpoints.
MIN_EPISODES = 30  # Exploration cannot be judged from fewer, so twice the work may be spent on reaching them.

# These are for the program itself and its environment.
WORK_PER_STEP = 25
WORK_PER_CONTINUOUS_STEP = 50
WORK_PER_EPISODE = 100
WORK_PER_ASSIGNMENT = 1
WORK_PER_STEP_WITH_PANDAS = 400

# These are for recording.
WORK_PER_RECORDED_STEP = 15
WORK_PER_VARIABLE = 1
WORK_PER_SEARCHED_VARIABLE = 5
WORK_PER_CHANGE = 0.2


def work_per_step(tables: list[Any], is_continuous: bool) -> int:
    if any(map(is_data_frame, tables)):
        return WORK_PER_STEP_WITH_PANDAS
    return WORK_PER_CONTINUOUS_STEP if is_continuous else WORK_PER_STEP


def work_to_read(table: Any, size: int) -> float:
    if isinstance(table, np.ndarray):
        return 5 + size / 700
    if is_data_frame(table):
        return 30
    return 7 + size / 35


def work_to_find_entries(key_count: int) -> float:
    return 20 + key_count / 20
