"""A vector of eligibility traces, kept so that a step costs only what is still lit."""

import math
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.learning.chance import Index
from tdlab.learning.compilable import compilable, unsigned
from tdlab.learning.features import Features, dot
from tdlab.learning.records import ESTIMATES, Kind, write_update
from tdlab.learning.values import StepSize, Transition, Values, count_visit, give_credit, step_size, value

CUTOFF = 1e-12  # a fainter trace is dropped


class Traces(NamedTuple):
    z: Floats  # by entry, or with features by feature
    lit: Index  # those whose trace is not 0
    lit_count: Ints


def no_traces(entries: int) -> Traces:
    return Traces(np.zeros(entries), np.zeros(entries, np.uint32), np.zeros(1, np.int64))


@compilable
def credit_traces(
    V: Values, traces: Traces, step: Transition, fade: float, kept: float, error: float, alpha: StepSize
) -> None:
    """z ← ρ (fade × z + x(S));  then w ← w + α × error × z.

    The traces that S adds to fade by `kept` instead: 0 makes them replacing.
    """
    _credit(V.features, V, traces, step, step.rho * fade, step.rho * kept, error, alpha)


@compilable
def _credit(
    x: Features | None,
    V: Values,
    traces: Traces,
    step: Transition,
    fade: float,
    kept: float,
    error: float,
    alpha: StepSize,
) -> None:
    """For a table it is one pass over the lit traces, since each pass costs as much as the rest of a step."""
    if x is None:
        lit, visited = 0, kept * traces.z[step.entry] + step.rho
        for slot in range(traces.lit_count[0]):
            entry = traces.lit[slot]
            z = traces.z[entry] * fade
            if entry == step.entry or z < CUTOFF:
                traces.z[entry] = 0.0
            else:
                traces.z[entry], traces.lit[unsigned(lit)] = z, entry
                lit += 1
                give_credit(V, entry, error, z, alpha, step.time)
        traces.z[step.entry], traces.lit[lit] = visited, step.entry
        traces.lit_count[0] = lit + 1
        V.counts[step.entry] += 1
        give_credit(V, step.entry, error, visited, alpha, step.time)
    else:
        _fade_and_add(x, traces, step, fade, kept)
        _credit_features(x, V, traces, step, error, alpha)


@compilable
def _fade_and_add(x: Features, traces: Traces, step: Transition, fade: float, kept: float) -> None:
    lit = 0
    for slot in range(traces.lit_count[0]):
        feature = traces.lit[slot]
        z = traces.z[feature] * fade
        traces.z[feature] = z if abs(z) >= CUTOFF else 0.0
        if traces.z[feature]:
            traces.lit[lit], lit = feature, lit + 1
    for k in range(x.first[step.entry], x.first[step.entry + 1]):
        feature = x.feature[k]
        if not x.amount[k]:  # a cosine may be 0, and then replaces nothing
            continue
        if not traces.z[feature]:
            traces.lit[lit], lit = feature, lit + 1
        traces.z[feature] = (traces.z[feature] if kept else 0.0) + step.rho * x.amount[k]
    traces.lit_count[0] = lit


@compilable
def _credit_features(
    x: Features, V: Values, traces: Traces, step: Transition, error: float, alpha: StepSize
) -> None:
    """The record is of the state just left, or of the one that an inspector watches. Its share is x·z."""
    log, size = V.log, count_visit(x, V, step.entry, alpha)
    seen = log.first if log.stop == log.first + 1 else int(step.entry)
    old = value(V, seen) if log.stop else 0.0
    for slot in range(traces.lit_count[0]):
        feature = traces.lit[slot]
        x.weights[feature] += step_size(alpha, x.counts, feature) * error * traces.z[feature]
    z = dot(x, traces.z, seen) if log.stop else 0.0
    if log.stop and (z != 0.0 or seen == step.entry):
        if x.first[seen] < x.first[seen + 1]:
            size = step_size(alpha, x.counts, x.feature[x.first[seen]])
        write_update(
            log, Kind.BY_TRACE, ESTIMATES, seen, step.time, old, math.nan, error, size, z, value(V, seen)
        )
