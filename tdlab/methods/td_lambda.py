"""TD(λ): eligibility traces share each TD error among the states that were visited lately (section 12.2)."""

from dataclasses import replace
from typing import NamedTuple

from tdlab.compilable import compilable
from tdlab.exact.fixed_points import Backup
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule, Variant, has_behaviour_policy
from tdlab.learning.parameters import ALPHA, FEATURES, LAMBDA, RATIO, TRACE
from tdlab.learning.purposes import Prediction
from tdlab.learning.traces import Traces
from tdlab.learning.values import StepSize, ValueFunction


class TraceParameters(NamedTuple):
    gamma: float
    alpha: StepSize
    lam: float
    replacing: bool  # True for trace=replacing


@compilable
def td_lambda(V: ValueFunction, z: Traces, step: Transition, p: TraceParameters) -> None:
    """Update every recently visited state from one TD error (12.5 to 12.7)."""
    if step.time == 0:
        z.clear()
    z.decay(p.gamma * p.lam)
    if p.replacing:  # Replacing traces (12.12) are an alternative to the box's accumulating ones.
        z.replace(step.state)
    else:
        z.add(step.state)
    target = step.reward + p.gamma * V.after(step)  # V(S′) is 0 if S′ is terminal.
    delta = V.error(step.state, target)  # This is target − V(S), which is also kept for the screen.
    V.move_along(z, p.alpha, delta)


@compilable
def off_policy_td_lambda(V: ValueFunction, z: Traces, step: Transition, p: TraceParameters) -> None:
    """Update as TD(λ) does, with the whole trace multiplied by the importance-sampling ratio ρ (12.25)."""
    if step.time == 0:
        z.clear()
    z.decay(step.rho * (p.gamma * p.lam))
    if p.replacing:
        z.replace(step.state, step.rho)
    else:
        z.add(step.state, step.rho)
    target = step.reward + p.gamma * V.after(step)
    delta = V.error(step.state, target)
    V.move_along(z, p.alpha, delta)


def backup_for(p: TraceParameters) -> Backup | None:
    """Return what exact/fixed_points.py needs to find the fixed point, or None for replacing traces."""
    return None if p.replacing else Backup(lam=p.lam)


ON_POLICY = Rule(
    function=td_lambda,
    parameters=TraceParameters,
    memory=MemoryBuilder.traces,
    traces=lambda traces: traces.z,
    equation="z ← γλz;  z(S) ← z(S) + 1;  V ← V + α δ z",
    equation_with_features="z ← γλz + x(S);  w ← w + α δ z",
)
OFF_POLICY = replace(
    ON_POLICY,
    function=off_policy_td_lambda,
    equation="z ← ρ (γλz + x(S));  V ← V + α δ z",
    equation_with_features="z ← ρ (γλz + x(S));  w ← w + α δ z",
)
METHOD = Method(
    name="tdlambda",
    title="TD(λ)",
    summary="Backward view: traces share out each error",
    section=(12, 2),
    purpose=Prediction(extra_options=(RATIO, *FEATURES), backup_for=backup_for),
    options=(ALPHA, LAMBDA, TRACE),
    rule=ON_POLICY,
    variants=(Variant(has_behaviour_policy, OFF_POLICY),),
)
