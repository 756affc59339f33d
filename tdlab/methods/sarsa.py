"""SARSA: on-policy TD control, which bootstraps from the action that it takes next (section 6.4)."""

from tdlab.compilable import compilable
from tdlab.learning.agents import EpsilonGreedyAhead
from tdlab.learning.episodes import Transition
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import ALPHA, EXPLORATION, GammaAndAlpha
from tdlab.learning.purposes import OnPolicyControl
from tdlab.learning.values import ValueFunction


@compilable
def sarsa(Q: ValueFunction, step: Transition, p: GammaAndAlpha) -> None:
    """Update the pair that was just taken, once the next action A′ has been chosen (6.7)."""
    target = step.reward + p.gamma * Q.chosen_after(step)
    Q.move_toward(step.pair, target, p.alpha)


METHOD = Method(
    name="sarsa",
    title="SARSA",
    summary="TD(0) on actions: trusts the one it takes next",
    section=(6, 4),
    purpose=OnPolicyControl(agent=EpsilonGreedyAhead),
    options=(ALPHA, *EXPLORATION),
    rule=Rule(
        function=sarsa, parameters=GammaAndAlpha, equation="Q(S,A) ← Q(S,A) + α [R + γ Q(S′,A′) − Q(S,A)]"
    ),
)
