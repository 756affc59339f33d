"""Comparing a user's method with its twin, which is the built-in method that it should agree with."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.lab.learner import Learner
from tdlab.lab.spec import Spec
from tdlab.learning.records import MAIN_TABLE, UPDATE, Rows
lazy from tdlab.envs.recording.program import RecordedProgram

HORIZON = 200_000  # A search for a difference covers this many steps, or more if the lab is further on.
# After this many steps, the search takes longer strides, and misses a difference that lasts less than one.
STEPS_CHECKED_SINGLY = 2000
MAX_STRIDE = 512
RELATIVE_TOLERANCE = 1e-5
ABSOLUTE_TOLERANCE = 1e-6


def twin_of(specs: Sequence[Spec], index: int) -> int | None:
    """Return the index of the learner to compare a user's method with, or None if there is none.

    It is the next built-in method, wrapping around, that estimates the same thing (V or Q) for the same
    purpose (prediction or control). A built-in method has no twin.
    """
    method = specs[index].method
    if method.is_built_in:
        return None
    for other_index in chain(range(index + 1, len(specs)), range(index)):
        other = specs[other_index].method
        has_same_estimates = other.estimates.are_per_action == method.estimates.are_per_action
        has_same_purpose = other.purpose.chooses_actions == method.purpose.chooses_actions
        if other.is_built_in and has_same_estimates and has_same_purpose:
            return other_index
    return None


def differ(first: Floats, second: Floats, tolerance: float = ABSOLUTE_TOLERANCE) -> Flags:
    """Return where two arrays differ by more than rounding could explain, even in single precision."""
    is_close: Flags = np.isclose(first, second, rtol=RELATIVE_TOLERANCE, atol=tolerance, equal_nan=True)
    return ~is_close


def differing_pairs(learner: Learner, twin: Learner) -> Flags:
    """Return which state-action pairs have different estimates. For V, a state's pairs all count alike."""
    return differ(learner.q, twin.q, _tolerance_for(learner.setup.program))


@lru_cache(maxsize=1)
def _tolerance_for(program: RecordedProgram | None) -> float:
    """Return the absolute tolerance. In single precision, small estimates inherit large ones' rounding."""
    if not (program and program.is_single_precision and len(program.change_value)):
        return ABSOLUTE_TOLERANCE
    typical_size = float(np.median(np.nan_to_num(np.abs(program.change_value))))
    return max(ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE * typical_size)


def first_departure(twin: Learner, step_count: int) -> int | None:
    """Return the index of the first of these steps after which a twin differs from the recorded table.

    Unlike `first_parting`, this misses no step. It compares each time the length of the twin's log doubles.
    """
    batches = [np.zeros(0, UPDATE)]
    compared_until = 0
    for moves, updates in twin.replay(0, step_count):
        batches.append(updates[updates["table"] == MAIN_TABLE])
        reached = int(moves["step"].max(initial=0))
        if reached > 2 * compared_until or reached == step_count:
            departures = _steps_that_differ(twin, np.concatenate(batches), reached)
            if len(departures):
                return int(departures.min())
            compared_until = reached
    return None


def _steps_that_differ(twin: Learner, updates: Rows, step_count: int) -> Ints:
    """Return the steps at which the twin or the program wrote an entry, and they then disagreed about it."""
    program = twin.setup.program
    assert program
    is_reached = program.change_step < step_count
    # A key orders writes by entry, and then by step.
    program_keys = (program.change_entry * step_count + program.change_step)[is_reached]
    twin_keys = updates["entry"].astype(np.int64) * step_count + updates["step"] - 1
    keys = np.concatenate([program_keys, twin_keys])

    def values_after(written_keys: Ints, values: Floats) -> Floats:
        all_keys = np.concatenate([np.arange(len(program.first)) * step_count, written_keys])
        order = np.argsort(all_keys, kind="stable")
        latest = order[np.searchsorted(all_keys[order], keys, side="right") - 1]
        return np.concatenate([program.first, values])[latest]

    recorded = values_after(program_keys, program.change_value[is_reached])
    expected = values_after(twin_keys, updates["new"])
    return keys[differ(recorded, expected, _tolerance_for(program))] % step_count


def first_parting(learner: Learner, twin: Learner) -> Iterator[tuple[int, bool]]:
    """Search copies of two learners, from step 0, for the first step at which their estimates differ.

    Yield the step that the search has reached, and whether they differ there. A step at which the user's
    function fails counts as a difference.
    """
    current_step = learner.steps
    horizon = min(HORIZON, learner.setup.last_step)
    search_end = min(max(HORIZON, current_step), learner.setup.last_step)
    learner_copy = learner.copy()
    twin_copy = twin.copy()

    checked_step = 0
    stride = 1
    while checked_step < search_end:
        step = min(checked_step + stride, search_end)
        for duplicate in (learner_copy, twin_copy):
            while not duplicate.seek_briefly(step):
                yield checked_step, False

        do_differ = bool(learner_copy.failure or differing_pairs(learner_copy, twin_copy).any())
        if do_differ and stride > 1:
            # The first difference is somewhere in this stride, so go through it again one step at a time.
            search_end = step
            stride = 1
            continue

        yield step, do_differ
        checked_step = step
        is_narrowing_down = search_end < max(horizon, current_step)
        if step >= STEPS_CHECKED_SINGLY and not is_narrowing_down:
            stride = min(2 * stride, MAX_STRIDE)
