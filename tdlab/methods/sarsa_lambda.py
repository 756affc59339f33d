"""SARSA(λ): traces share each of SARSA's errors among the pairs that were taken lately (section 12.7)."""

from tdlab.compilable import compilable
from tdlab.learning.agents import EpsilonGreedyAhead
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import ALPHA, EXPLORATION, LAMBDA, TRACE
from tdlab.learning.purposes import OnPolicyControl
from tdlab.learning.traces import Traces
from tdlab.learning.values import ValueFunction
from tdlab.methods.td_lambda import TraceParameters


@compilable
def sarsa_lambda(Q: ValueFunction, z: Traces, step: Transition, p: TraceParameters) -> None:
    """Update every recently taken pair from one TD error, once the next action A′ has been chosen."""
    if step.time == 0:
        z.clear()
    z.decay(p.gamma * p.lam)
    if p.replacing:
        z.replace(step.pair)
    else:
        z.add(step.pair)
    target = step.reward + p.gamma * Q.chosen_after(step)
    delta = Q.error(step.pair, target)
    Q.move_along(z, p.alpha, delta)


METHOD = Method(
    name="sarsa-lambda",
    title="SARSA(λ)",
    summary="TD(λ) on actions",
    section=(12, 7),
    purpose=OnPolicyControl(agent=EpsilonGreedyAhead),
    options=(ALPHA, LAMBDA, TRACE, *EXPLORATION),
    rule=Rule(
        function=sarsa_lambda,
        parameters=TraceParameters,
        memory=MemoryBuilder.traces,
        traces=lambda traces: traces.z,
        equation="z ← γλz;  z(S,A) ← z(S,A) + 1;  Q ← Q + α δ z",
    ),
)
