"""Iterative policy evaluation: dynamic programming, with one sweep of the model each step (section 4.1).

This is the book's version with two arrays, so a sweep reads only the values from before it.
"""

from dataclasses import replace

from tdlab.compilable import compilable
from tdlab.exact.fixed_points import Backup
from tdlab.learning.episodes import Transition
from tdlab.learning.linear import Linear
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule, Variant
from tdlab.learning.parameters import CONSTANT_ALPHA, FEATURES, GammaAndAlpha, GammaOnly
from tdlab.learning.purposes import Prediction
from tdlab.learning.schedules import BY_SWEEPS
from tdlab.learning.sweeps import Sweep
from tdlab.learning.table import Table


@compilable
def policy_evaluation(V: Table, sweep: Sweep, step: Transition, p: GammaOnly) -> None:
    """Replace each state's value by its expected target under the policy (4.5)."""
    if not sweep.begin(V):
        return
    sweep.copy_values(V)
    for state in sweep.model.states():
        if sweep.model.is_nonterminal(state):
            change = V.assign(state, expected_under_policy(sweep, state, p.gamma))
            sweep.note_change(change)


@compilable
def semi_gradient_dp(V: Linear, sweep: Sweep, step: Transition, p: GammaAndAlpha) -> None:
    """Move the weights toward all the states' expected targets at once (11.9)."""
    if not sweep.begin(V):
        return
    sweep.copy_values(V)
    for state in sweep.model.states():
        sweep.targets[state] = expected_under_policy(sweep, state, p.gamma)
    largest_error = V.move_all_toward(sweep.targets, sweep.old_values, p.alpha)
    sweep.note_change(largest_error)


@compilable
def expected_under_policy(sweep: Sweep, state: int, gamma: float) -> float:
    """Return Σ π(a|s) Σ p(s′, r|s, a) [r + γ V(s′)]."""
    model = sweep.model
    total = 0.0
    for pair in model.pairs(state):
        total += model.policy[pair] * model.expected_target(pair, sweep.old_values, gamma)
    return total


WITH_A_TABLE = Rule(
    function=policy_evaluation,
    parameters=GammaOnly,
    memory=MemoryBuilder.sweep,
    equation="V(s) ← Σ π(a|s) Σ p(s′, r|s, a) [r + γ V(s′)], for every s at once",
)
WITH_FEATURES = Rule(
    function=semi_gradient_dp,
    parameters=GammaAndAlpha,
    memory=MemoryBuilder.sweep,
    equation="w ← w + (α / states) Σ [expected target − V(s)] x(s)",
)
METHOD = Method(
    name="dp",
    title="DP",
    summary="Dynamic programming: a sweep of the model each step",
    section=(4, 1),
    purpose=Prediction(
        extra_options=(replace(CONSTANT_ALPHA, default=0.01), *FEATURES),
        backup_for=lambda p: Backup(sweeps=True),
    ),
    schedule=BY_SWEEPS,
    rule=WITH_A_TABLE,
    variants=(Variant(lambda settings: settings["features"] != "table", WITH_FEATURES),),
)
