"""Comparing a user's method with its twin, which is the built-in method that it should agree with."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from tdlab.envs.world import Flags, Floats
from tdlab.lab.learner import Learner
from tdlab.lab.spec import Spec

HORIZON = 200_000  # A search for a difference covers this many steps, or more if the lab is further on.
# After this many steps, the search takes longer strides, and misses a difference that lasts less than one.
STEPS_CHECKED_SINGLY = 2000
MAX_STRIDE = 512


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


def differ(first: Floats, second: Floats) -> Flags:
    """Return where two arrays differ by more than rounding could explain, even in single precision."""
    is_close: Flags = np.isclose(first, second, rtol=1e-5, atol=1e-6, equal_nan=True)
    return ~is_close


def differing_pairs(learner: Learner, twin: Learner) -> Flags:
    """Return which state-action pairs have different estimates. For V, a state's pairs all count alike."""
    return differ(learner.q, twin.q)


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
