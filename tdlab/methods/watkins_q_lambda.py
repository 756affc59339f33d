"""Watkins's Q(λ): Q-learning with traces, which are cut whenever the agent explores (section 12.10)."""

from tdlab.compilable import compilable
from tdlab.learning.agents import EpsilonGreedyAhead
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import ALPHA, EXPLORATION, LAMBDA, TRACE
from tdlab.learning.purposes import Control
from tdlab.learning.traces import Traces
from tdlab.learning.values import ValueFunction
from tdlab.methods.td_lambda import TraceParameters


@compilable
def watkins_q_lambda(Q: ValueFunction, z: Traces, step: Transition, p: TraceParameters) -> None:
    """Share Q-learning's error among the pairs taken since the agent last explored.

    What follows an action that is not greedy says nothing about the greedy policy before that action.
    """
    if step.time == 0 or not step.is_greedy:
        z.clear()
    z.decay(p.gamma * p.lam)
    if p.replacing:
        z.replace(step.pair)
    else:
        z.add(step.pair)
    target = step.reward + p.gamma * Q.best_after(step)
    delta = Q.error(step.pair, target)
    Q.move_along(z, p.alpha, delta)


METHOD = Method(
    name="q-lambda",
    title="Q(λ)",
    summary="Watkins: Q-learning with traces, cut by exploring",
    section=(12, 10),
    # The next action is chosen before the update, so whether it is greedy is judged then, as Watkins does.
    purpose=Control(agent=EpsilonGreedyAhead),
    options=(ALPHA, LAMBDA, TRACE, *EXPLORATION),
    rule=Rule(
        function=watkins_q_lambda,
        parameters=TraceParameters,
        memory=MemoryBuilder.traces,
        traces=lambda traces: traces.z,
        equation="Q ← Q + α δ z, with Q-learning's δ; exploring cuts the traces",
    ),
)
