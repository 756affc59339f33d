"""TD(0): after each step, move the estimate toward one reward plus the next estimate (section 6.1)."""

from tdlab.compilable import compilable
from tdlab.exact.fixed_points import Backup
from tdlab.learning.episodes import Transition
from tdlab.learning.method import Method, Rule, Variant, has_behaviour_policy
from tdlab.learning.parameters import ALPHA, FEATURES, RATIO, GammaAndAlpha
from tdlab.learning.purposes import Prediction
from tdlab.learning.values import ValueFunction


@compilable
def td0(V: ValueFunction, step: Transition, p: GammaAndAlpha) -> None:
    """Update the state that was just left (6.2). With features, this is semi-gradient TD(0) (section 9.3)."""
    target = step.reward + p.gamma * V.after(step)
    V.move_toward(step.state, target, p.alpha)


@compilable
def off_policy_td0(V: ValueFunction, step: Transition, p: GammaAndAlpha) -> None:
    """Update as TD(0) does, with the step multiplied by the importance-sampling ratio ρ (11.2)."""
    target = step.reward + p.gamma * V.after(step)
    V.move_toward(step.state, target, p.alpha, rho=step.rho)


ON_POLICY = Rule(
    function=td0,
    parameters=GammaAndAlpha,
    equation="V(S) ← V(S) + α [R + γ V(S′) − V(S)]",
    equation_with_features="w ← w + α [R + γ V(S′) − V(S)] x(S)",
)
OFF_POLICY = Rule(
    function=off_policy_td0,
    parameters=GammaAndAlpha,
    equation="V(S) ← V(S) + α ρ [R + γ V(S′) − V(S)]",
    equation_with_features="w ← w + α ρ [R + γ V(S′) − V(S)] x(S)",
)
METHOD = Method(
    name="td0",
    title="TD(0)",
    summary="One reward, then trust the next estimate",
    section=(6, 1),
    purpose=Prediction(extra_options=(RATIO, *FEATURES), backup_for=lambda p: Backup()),
    options=(ALPHA,),
    rule=ON_POLICY,
    variants=(Variant(has_behaviour_policy, OFF_POLICY),),
)
