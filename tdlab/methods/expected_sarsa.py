"""Expected SARSA, which bootstraps from the mean over the actions that it might take next (section 6.6)."""

from tdlab.compilable import compilable
from tdlab.learning.episodes import Transition
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import ALPHA, EXPLORATION, GammaAndAlpha
from tdlab.learning.purposes import OnPolicyControl
from tdlab.learning.values import ValueFunction


@compilable
def expected_sarsa(Q: ValueFunction, step: Transition, p: GammaAndAlpha) -> None:
    """Update the pair that was just taken, with the expectation under the agent's ε-greedy policy (6.9)."""
    target = step.reward + p.gamma * Q.expected_after(step, step.epsilon)
    Q.move_toward(step.pair, target, p.alpha)


METHOD = Method(
    name="expected-sarsa",
    title="Expected SARSA",
    short_title="Exp. SARSA",
    summary="Trusts the mean over what it might do next",
    section=(6, 6),
    purpose=OnPolicyControl(),
    options=(ALPHA, *EXPLORATION),
    rule=Rule(
        function=expected_sarsa,
        parameters=GammaAndAlpha,
        equation="Q(S,A) ← Q(S,A) + α [R + γ Σ π(a|S′) Q(S′,a) − Q(S,A)]",
    ),
)
