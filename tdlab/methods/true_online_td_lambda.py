"""True online TD(λ), whose dutch traces give exactly the online λ-return algorithm (section 12.5)."""

from typing import NamedTuple

import numpy as np

from tdlab.compilable import compilable
from tdlab.envs.world import Floats
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import CONSTANT_ALPHA, LAMBDA
from tdlab.learning.purposes import Prediction
from tdlab.learning.traces import Traces
from tdlab.learning.values import ValueFunction
from tdlab.methods.lambda_return import LambdaParameters


class DutchTraces(NamedTuple):
    z: Traces
    V_old: Floats  # one number: the V(S′) that the last step bootstrapped from


def dutch_traces(build: MemoryBuilder) -> DutchTraces:
    return DutchTraces(build.traces(), np.zeros(1))


@compilable
def true_online_td_lambda(
    V: ValueFunction, memory: DutchTraces, step: Transition, p: LambdaParameters
) -> None:
    """Update as TD(λ) does, but allow for Δ = V(S) − V_old, which is how far the last step moved V(S)."""
    z = memory.z
    if step.time == 0:
        z.clear()
        drift = 0.0
    else:
        drift = V.at(step.state) - memory.V_old[0]

    decay = p.gamma * p.lam
    dutch_trace = (1 - p.alpha.constant) * decay * z.at(step.state) + 1
    z.decay(decay)
    z.replace(step.state, dutch_trace)

    next_value = V.after(step)
    delta = V.error(step.state, step.reward + p.gamma * next_value)
    V.move_along(z, p.alpha, delta + drift)
    V.take_back(step.state, p.alpha, drift)
    memory.V_old[0] = next_value


METHOD = Method(
    name="true-online",
    title="True online TD(λ)",
    short_title="True TD(λ)",
    summary="Dutch traces: the online λ-return, exactly",
    section=(12, 5),
    purpose=Prediction(),
    options=(CONSTANT_ALPHA, LAMBDA),
    rule=Rule(
        function=true_online_td_lambda,
        parameters=LambdaParameters,
        memory=dutch_traces,
        traces=lambda memory: memory.z.z,
        equation="z ← γλz;  z(S) ← (1 − α) z(S) + 1;  V ← V + α (δ + Δ) z;  V(S) ← V(S) − α Δ",
    ),
)
