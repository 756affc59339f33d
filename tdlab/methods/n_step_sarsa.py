"""n-step SARSA: wait for n rewards, and then bootstrap from the action that is taken next (section 7.2)."""

from tdlab.compilable import compilable
from tdlab.learning.agents import EpsilonGreedyAhead
from tdlab.learning.episodes import Transition
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import ALPHA, EXPLORATION, N
from tdlab.learning.purposes import OnPolicyControl
from tdlab.learning.values import ValueFunction
from tdlab.methods.n_step_td import NStepParameters, Waiting, n_step_return, nothing_waiting


@compilable
def n_step_sarsa(Q: ValueFunction, waiting: Waiting, step: Transition, p: NStepParameters) -> None:
    """Move the pair that was taken n steps ago toward its n-step return (7.5)."""
    for tau in waiting.due(step, p.n):
        G = n_step_return(step, tau, p.gamma, Q.chosen_after(step))
        Q.move_toward(step.episode.pair(tau), G, p.alpha, time=tau)


METHOD = Method(
    name="nstep-sarsa",
    title="n-step SARSA",
    short_title="n-SARSA",
    summary="n-step TD on actions",
    section=(7, 2),
    purpose=OnPolicyControl(agent=EpsilonGreedyAhead),
    options=(ALPHA, N, *EXPLORATION),
    rule=Rule(
        function=n_step_sarsa,
        parameters=NStepParameters,
        memory=nothing_waiting,
        equation="Q(S,A) ← Q(S,A) + α [R1 + … + γ^(n−1) Rn + γ^n Q(Sn,An) − Q(S,A)]",
    ),
)
