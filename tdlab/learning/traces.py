"""A vector of eligibility traces, kept so that a step costs only what is still lit."""

from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.learning.chance import Index
from tdlab.learning.compilable import compilable
from tdlab.learning.values import StepSize, Transition, Values, give_credit

CUTOFF = 1e-12  # a fainter trace is dropped


class Traces(NamedTuple):
    z: Floats
    lit: Index  # the entries whose trace is not 0
    lit_count: Ints


def no_traces(entries: int) -> Traces:
    return Traces(np.zeros(entries), np.zeros(entries, np.uint32), np.zeros(1, np.int64))


@compilable
def credit_traces(
    V: Values, traces: Traces, step: Transition, fade: float, visited: float, error: float, alpha: StepSize
) -> None:
    """z ← fade × z, except that z(S) ← visited;  then V(s) ← V(s) + α × error × z(s), for every s.

    It is one pass over the lit traces, since each pass costs as much as the rest of a step.
    """
    lit = 0
    for slot in range(traces.lit_count[0]):
        entry = traces.lit[slot]
        z = traces.z[entry] * fade
        if entry == step.entry or z < CUTOFF:
            traces.z[entry] = 0.0
        else:
            traces.z[entry], traces.lit[np.uint32(lit)] = z, entry
            lit += 1
            give_credit(V, entry, error, z, alpha, step.time)
    traces.z[step.entry], traces.lit[lit] = visited, step.entry
    traces.lit_count[0] = lit + 1
    V.counts[step.entry] += 1
    give_credit(V, step.entry, error, visited, alpha, step.time)
