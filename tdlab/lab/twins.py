"""A method of one's own, beside the built-in one that it is meant to be."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from tdlab.envs.world import Flags, Floats
from tdlab.lab.learner import Learner
from tdlab.lab.spec import Spec

HORIZON = 200_000  # steps to look through, unless the lab is further on
ONE_BY_ONE = 2000  # after these, a difference that has gone again within a stride is missed


def twin_of(specs: Sequence[Spec], index: int) -> int | None:
    """The next built-in panel that learns the same kind of table, if this one is the user's own."""
    own = specs[index].method
    if own.is_built_in:
        return None
    for other in chain(range(index + 1, len(specs)), range(index)):
        method = specs[other].method
        if method.is_built_in and (method.estimates.are_per_action, method.purpose.chooses_actions) == (
            own.estimates.are_per_action,
            own.purpose.chooses_actions,
        ):
            return other
    return None


def differ(ours: Floats, theirs: Floats) -> Flags:
    """By more than rounding, even in single precision."""
    close: Flags = np.isclose(ours, theirs, rtol=1e-5, atol=1e-6, equal_nan=True)
    return ~close


def differing_pairs(own: Learner, twin: Learner) -> Flags:
    """For a table of V, all the pairs of a state that differs."""
    return differ(own.q, twin.q)


def first_parting(own: Learner, twin: Learner) -> Iterator[tuple[int, bool]]:
    """The step that the search has reached, and whether they part there."""
    pair, last = (own.copy(), twin.copy()), min(max(HORIZON, own.steps), own.setup.last_step)
    step = agreed = 0
    stride = 1
    while step < last:
        step = min(agreed + stride, last)
        for learner in pair:
            while not learner.seek_briefly(step):
                yield agreed, False
        parted = bool(pair[0].failure or differing_pairs(*pair).any())
        if parted and stride > 1:
            last, step, stride = step, agreed, 1
            continue
        yield step, parted
        agreed = step
        if step >= ONE_BY_ONE and last >= min(HORIZON, own.setup.last_step) and last >= own.steps:
            stride = min(2 * stride, 512)
